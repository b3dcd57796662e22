"""A sync's CPU time, and its size in Redis: `python -m benchmarks.sync MIRROR`, with baselines as in `--help`."""

import asyncio
import os
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median
from subprocess import DEVNULL
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from redis.asyncio import Redis

from benchmarks.data import known_files
from benchmarks.harness import PROGRAM, Installation, argument_parser, installation
from benchmarks.serving import memory_samples
from bot.sources.fetch import open_origin
from bot.store.catalogs import RedisCatalogs
from bot.store.connection import Store
from bot.sync.run import sync

_ROUNDS = 3


class _Cost(NamedTuple):
    """Of a command with its children."""

    seconds: float
    cpu_seconds: float
    peak_megabytes: float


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


def _first_run(site: Installation, program: str, words: list[str]) -> _Cost:
    shutil.rmtree(site.home / "index", ignore_errors=True)
    started, cpu_before = time.perf_counter(), sum(os.times()[2:4])
    with (
        subprocess.Popen([program, *words], cwd=site.home, env=site.env, stdout=DEVNULL, stderr=DEVNULL) as run,
        memory_samples(run.pid) as megabytes,
    ):
        if run.wait():
            raise SystemExit(f"{program} {words[0]} ended with status {run.returncode}.")
    return _Cost(time.perf_counter() - started, sum(os.times()[2:4]) - cpu_before, max(megabytes))


async def _compare_first_runs(site: Installation, redis: Redis, baseline: str, words: list[str], target: str) -> None:
    """The two programs take turns, so that a busy moment weighs on both."""
    costs: dict[str, list[_Cost]] = {PROGRAM: [], baseline: []}
    for _ in range(_ROUNDS):
        for program, taken in costs.items():
            await redis.flushall()
            taken.append(await asyncio.to_thread(_first_run, site, program, words))
    print(f"first `k8snotes {words[0]}` against {baseline}; target {target}")
    for name in _Cost._fields:
        ours, theirs = (median(getattr(cost, name) for cost in taken) for taken in costs.values())
        print(f"  {name}: {ours:.1f} against {theirs:.1f}, {ours / theirs:.2f} times")


async def _main(source: Path, released: str | None, before_add_ons: str | None) -> None:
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
            await _compare_first_runs(site, redis, released, ["sync"], "1 for CPU and memory")
        if before_add_ons:
            await _compare_first_runs(site, redis, before_add_ons, ["sync"], "1.3 for CPU")
            await _compare_first_runs(site, redis, before_add_ons, ["search", "rotation"], "1 for seconds")


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--before-add-ons", metavar="PROGRAM", type=os.path.abspath, help="The `k8snotes` of 12c3b1d.")
    options = parser.parse_args()
    asyncio.run(_main(options.mirror, options.released, options.before_add_ons))
