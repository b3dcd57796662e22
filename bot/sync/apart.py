"""Heavy work on a catalog, such as a large check, in a queue and outside the serving process."""

import asyncio
import pickle
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

from msgspec import msgpack

from bot.errors import Unavailable
from bot.model.catalog import Catalog
from bot.render.answer import Answer, notice
from bot.sync.subprocesses import child_process

_T = TypeVar("_T")

_MOST_JOBS = 50
_MOST_BYTES = 64 * 2**20  # Of all the input in the queue.
_DEADLINE = 120  # Seconds for one job.
_BUSY = "The bot has too much heavy work waiting, so nothing was checked. Try again in a few minutes."
_SEE_TERMINAL = "so nothing was checked. Split it, or use k8snotes in a terminal."


@dataclass(slots=True)
class _Queue:
    # One child at a time bounds the memory, and leaves the other cores to those who are searching.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    sizes: list[int] = field(default_factory=list)  # Of the job that runs, and of those that wait.


@lru_cache(maxsize=1)
def _queue_of(loop: asyncio.AbstractEventLoop) -> _Queue:
    return _Queue()


async def apart(
    function: Callable[..., _T],
    catalog: Catalog,
    *arguments: object,
    size: int = 0,
    waiting: Callable[[Answer], Awaitable[object]] | None = None,
) -> _T:
    """`function(catalog, *arguments)` in a child process. All but the catalog is pickled, the function by its name.

    `size` is the bytes that the arguments hold meanwhile. `waiting` is told how many jobs are ahead.
    Raises the function's own `Failure`, or `Unavailable` if the queue is full or the child gives no result.
    """
    queue = _queue_of(asyncio.get_running_loop())
    ahead = len(queue.sizes)
    if ahead >= _MOST_JOBS or (ahead and sum(queue.sizes) + size > _MOST_BYTES):
        raise Unavailable(_BUSY)
    queue.sizes.append(size)
    try:
        if waiting:
            await waiting(_place_in_queue(ahead))
        async with queue.turn:
            result, error = await _in_child(pickle.dumps((function, msgpack.encode(catalog), arguments)))
    finally:
        queue.sizes.remove(size)
    if error:
        raise error
    return result  # type: ignore[no-any-return]


def _place_in_queue(ahead: int) -> Answer:
    if not ahead:
        return notice("Checking… The answer follows here.")
    return notice(f"Waiting behind {ahead} other check{'s' if ahead > 1 else ''}. The answer follows here.")


async def _in_child(job: bytes) -> Any:
    try:
        async with child_process("bot.sync.apart_child") as process, asyncio.timeout(_DEADLINE):
            output, _ = await process.communicate(job)
    except TimeoutError:
        raise Unavailable(f"That took longer than the limit of {_DEADLINE} seconds, {_SEE_TERMINAL}") from None
    except OSError as error:
        raise Unavailable(f"The bot could not start a process ({error.strerror}), so nothing was checked.") from None
    if process.returncode or not output:
        raise Unavailable(f"The process that did the work ended with status {process.returncode}, {_SEE_TERMINAL}")
    return pickle.loads(output)
