"""Heavy work runs in a child process, so that commands are answered meanwhile and its memory is given back.

Process pools do not serve here. Their workers stay alive between jobs, outlive a parent that is killed, and take
their input in one piece, so that both processes would hold all of upstream at once.
"""

import asyncio
import mmap
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from msgspec import msgpack

from bot.errors import Unavailable
from bot.model.catalog import Catalog
from bot.sync import child

_T = TypeVar("_T")

# The bot must stay under 450 MiB: 200 for itself, 40 for snippets, and 210 for a check with its shared libraries.
CHECK_MEMORY_MIB = 190
_MOST_QUEUED_CHECKS = 50
_CHECK_SECONDS = 120
_CAP_POLL_SECONDS = 0.5
TOO_BUSY = "The bot has too much heavy work waiting, so nothing was checked. Try again in a few minutes."


class SubprocessFailed(Unavailable):
    """The child gave no result. The message continues a sentence that starts with "The process"."""


@dataclass(slots=True)
class _Queue:
    # One child at a time bounds the memory, and leaves the other cores to those who are searching.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    checks: int = 0  # The one that runs, and those that wait.


@lru_cache(maxsize=1)
def _queue_of(loop: asyncio.AbstractEventLoop) -> _Queue:
    return _Queue()


async def run_in_subprocess(
    function: Callable[..., _T],
    *arguments: object,
    stream: Iterable[object] | None = None,
    seconds: float = 600,
    memory_mib: int | None = None,
) -> _T:
    """Waits for its turn, then returns `function(*arguments)` from a new process. Everything is pickled.

    A `stream` is sent item by item, and the function gets an iterator over it as its last argument.
    Raises the function's own `Failure`, or `SubprocessFailed`.
    """
    job = child.Job(function, arguments, stream is not None, memory_mib, seconds)
    async with _queue_of(asyncio.get_running_loop()).turn:
        process = await _start()
        guard = asyncio.create_task(_kill_at_cap(process, memory_mib))
        try:
            async with asyncio.timeout(seconds):
                await _send(process, job, stream or ())
                output, _ = await process.communicate()
        except TimeoutError:
            raise SubprocessFailed(f"took longer than the limit of {seconds} seconds") from None
        finally:
            was_at_cap = guard.done() and guard.result()
            guard.cancel()
            if process.returncode is None:
                process.kill()
                await process.wait()
    if memory_mib and (was_at_cap or process.returncode == child.OUT_OF_MEMORY):
        raise SubprocessFailed(f"needed more than the limit of {memory_mib} MiB of memory")
    if process.returncode or not output:
        raise SubprocessFailed(f"ended with status {process.returncode}")
    result: _T
    result, error = pickle.loads(output)
    if error:
        raise error
    return result


async def _kill_at_cap(process: Process, memory_mib: int | None) -> bool:
    """With no memory left, Python may spin while it handles the error, and would hold up the queue."""
    with suppress(OSError):  # The child has ended, or this is not Linux.
        while memory_mib:
            await asyncio.sleep(_CAP_POLL_SECONDS)
            data_pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[5])  # noqa: ASYNC240
            if data_pages * mmap.PAGESIZE >= (memory_mib - 1) * 2**20:  # Python asks for a MiB at a time.
                process.kill()
                return True
    return False


async def _start() -> Process:
    try:
        # In a session of its own, the child does not get Ctrl-C, which would print a second traceback.
        return await asyncio.create_subprocess_exec(
            sys.executable, "-Pm", child.__name__, stdin=PIPE, stdout=PIPE, start_new_session=True
        )
    except OSError as error:
        raise SubprocessFailed(f"could not start ({error.strerror})") from None


async def _send(process: Process, job: child.Job, stream: Iterable[object]) -> None:
    assert process.stdin
    with suppress(ConnectionError):  # The child has ended early, and its status or its output says why.
        process.stdin.write(pickle.dumps(job))
        for item in stream:
            process.stdin.write(pickle.dumps(item))
            await process.stdin.drain()
    process.stdin.close()


async def check_in_subprocess(
    function: Callable[..., _T],
    catalog: Catalog,
    *arguments: object,
    stream: Iterable[object],
    on_queued: Callable[[int], Awaitable[object]] | None = None,
) -> _T:
    """Runs `function(catalog, *arguments, stream)` on users' input, within limits on the queue, time and memory.

    The `stream` is never copied whole. `on_queued` is told how many checks are ahead.
    """

    def inputs() -> Iterator[object]:
        yield msgpack.encode(catalog)  # Only now, so that a check that waits holds no copy of the catalog.
        yield from stream

    queue = _queue_of(asyncio.get_running_loop())
    if queue.checks >= _MOST_QUEUED_CHECKS:
        raise Unavailable(TOO_BUSY)
    queue.checks += 1
    try:
        if on_queued:
            await on_queued(queue.checks - 1)
        result: _T = await run_in_subprocess(
            child.call_with_catalog,
            function,
            arguments,
            stream=inputs(),
            seconds=_CHECK_SECONDS,
            memory_mib=CHECK_MEMORY_MIB,
        )
        return result
    except SubprocessFailed as failure:
        advice = "Split the input, or use k8snotes in a terminal."
        raise Unavailable(f"The process that did the work {failure}, so nothing was checked. {advice}") from None
    finally:
        queue.checks -= 1
