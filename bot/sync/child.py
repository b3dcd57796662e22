"""The child's side of `run_in_subprocess`. It imports neither asyncio nor a client library, to stay small."""

import gc
import logging
import os
import pickle
import resource
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import msgpack

from bot.errors import Failure
from bot.model.catalog import Catalog

OUT_OF_MEMORY = 12  # An exit status.
_PARENT_POLL_SECONDS = 0.2
_CPU_GRACE_SECONDS = 10  # So that the parent's own timeout, which has a message, comes first.
_CHECK_NICENESS = 10  # On a single core, acks come first.


class Job(NamedTuple):
    function: Callable[..., object]
    arguments: tuple[object, ...]
    has_stream: bool
    memory_mib: int | None
    seconds: float


def call_with_catalog(function: Callable[..., Any], arguments: tuple[object, ...], inputs: Iterator[Any]) -> Any:
    """The inputs are an encoded catalog, then the items of the function's stream."""
    os.nice(_CHECK_NICENESS)
    catalog = msgpack.decode(next(inputs), type=Catalog)
    gc.freeze()
    gc.enable()  # Parsing users' files makes garbage with cycles.
    return function(catalog, *arguments, inputs)


def _end_with_parent() -> None:
    """A parent that is killed has no chance to end its child. One that died before this leaves the input cut off."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _read_stream() -> Iterator[object]:
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        yield pickle.load(sys.stdin.buffer)


def _run(job: Job) -> tuple[object, Exception | None]:
    if job.memory_mib:
        with suppress(ValueError):  # The limit is lower already, or the system, such as macOS, has none.
            resource.setrlimit(resource.RLIMIT_DATA, (job.memory_mib * 2**20,) * 2)
            # With no memory left, Python may spin while it handles the error, and then no thread of ours runs.
            # The parent ends such a child. Should the parent be gone too, the kernel does.
            resource.setrlimit(resource.RLIMIT_CPU, (int(job.seconds) + _CPU_GRACE_SECONDS,) * 2)
    arguments = (*job.arguments, _read_stream()) if job.has_stream else job.arguments
    try:
        return job.function(*arguments), None
    except MemoryError:
        raise
    except Failure as failure:
        return None, failure
    except Exception:  # The parent logs it, in its own log's format.
        return None, RuntimeError(traceback.format_exc())


def _main() -> None:
    _end_with_parent()
    logging.disable()  # Only the parent knows the log's format.
    gc.disable()  # Nearly all that is made here lives until the process ends.
    try:
        with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):  # The parent was killed.
            pickle.dump(_run(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    os._exit(0)  # Freeing a catalog object by object would only delay the parent.


if __name__ == "__main__":
    _main()
