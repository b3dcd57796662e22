"""A sync's CPU time beside markdown-it's, and its room in Redis: `python -m benchmarks.sync MIRROR`."""

import asyncio
import os
import sys
from pathlib import Path
from statistics import median
from typing import Any

from markdown_it import MarkdownIt
from redis.asyncio import Redis

from benchmarks.data import known_files
from benchmarks.harness import installation
from bot.sources.fetch import open_origin
from bot.store.connection import Store
from bot.sync.run import sync

_ROUNDS = 3


def _cpu() -> float:
    """With that of the children that have ended, as the compiler has when a sync returns."""
    return sum(os.times()[:4])


def _baseline(mirror: Path) -> float:
    parser = MarkdownIt().disable("inline")
    start = _cpu()
    for file in mirror.glob("changelogs/CHANGELOG-*.md"):
        parser.parse(file.read_text())
    return _cpu() - start


async def _timed_sync(store: Store, mirror: Path) -> float:
    start = _cpu()
    async with open_origin(str(mirror)) as origin:
        await sync(store, origin)
    return _cpu() - start


def _touch_every_file(mirror: Path) -> None:
    for file in known_files(mirror).values():
        file.write_bytes(file.read_bytes() + b"\n")


async def _main(source: Path) -> None:
    async with installation(source) as site, Redis.from_url(site.env["REDIS_URL"], protocol=2) as redis:
        store, mirror = Store(redis), site.home / "mirror"
        rounds = []
        for _ in range(_ROUNDS):
            await redis.flushall()
            rounds.append((_baseline(mirror), await _timed_sync(store, mirror), await _timed_sync(store, mirror)))
        baseline, full, unchanged = map(median, zip(*rounds, strict=True))
        print(f"full sync {full:.2f} s: {full / baseline:.2f} times the block-only parse ({baseline:.2f} s); target 5")
        print(f"unchanged sync {unchanged:.3f} s: {unchanged / full:.3f} of a full one; target 0.1")
        _touch_every_file(mirror)
        await _timed_sync(store, mirror)
        memory: dict[str, Any] = await redis.info("memory")
        used, peak = memory["used_memory"] / 1e6, memory["used_memory_peak"] / 1e6
        print(f"Redis: {used:.1f} MB after, and {peak:.1f} MB at the peak of, replacing every file; target 25")


if __name__ == "__main__":
    asyncio.run(_main(Path(sys.argv[1]).resolve()))
