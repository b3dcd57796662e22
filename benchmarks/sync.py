"""A sync's CPU time, and its size in Redis: `python -m benchmarks.sync MIRROR [--released PROGRAM]`."""

import asyncio
import os
import subprocess
from pathlib import Path
from statistics import median
from typing import Any

from markdown_it import MarkdownIt
from redis.asyncio import Redis

from benchmarks.data import known_files
from benchmarks.harness import PROGRAM, Installation, argument_parser, installation
from bot.sources.fetch import open_origin
from bot.store.catalogs import RedisCatalogs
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
        await sync(RedisCatalogs(store), origin)
    return _cpu() - start


def _touch_every_file(mirror: Path) -> None:
    for file in known_files(mirror).values():
        file.write_bytes(file.read_bytes() + b"\n")


async def _compare_first_syncs(site: Installation, redis: Redis, released: str) -> None:
    """The two programs take turns, so that a busy moment weighs on both."""
    seconds: dict[str, list[float]] = {PROGRAM: [], released: []}
    for _ in range(_ROUNDS):
        for program, taken in seconds.items():
            await redis.flushall()
            start = _cpu()
            await asyncio.to_thread(
                subprocess.run, [program, "sync"], cwd=site.home, env=site.env, check=True, capture_output=True
            )
            taken.append(_cpu() - start)
    ours, theirs = median(seconds[PROGRAM]), median(seconds[released])
    print(f"first `k8snotes sync` {ours:.2f} s: {ours / theirs:.2f} times the release's ({theirs:.2f} s); target 1")


async def _main(source: Path, released: str | None) -> None:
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
        if released:
            await _compare_first_syncs(site, redis, released)


if __name__ == "__main__":
    options = argument_parser(__doc__).parse_args()
    asyncio.run(_main(options.mirror, options.released))
