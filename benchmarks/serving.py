"""A server under load, on Linux: `python -m benchmarks.serving MIRROR [SEARCHES] [--released PROGRAM]`."""

import asyncio
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

from redis.asyncio import Redis

from benchmarks.harness import PROGRAM, Installation, Server, argument_parser, installation, is_full_answer

_IDLE_BOLT = """
import json, os
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient
app = AsyncApp(client=AsyncWebClient(os.environ["SLACK_BOT_TOKEN"], os.environ["SLACK_API_URL"]))
answer = json.loads(os.environ["ANSWER"])
@app.command("/k8snotes")
async def command(ack): await ack(answer)
app.start(int(os.environ["PORT"]), host="127.0.0.1")
"""
_IMPORTS = "import redis, tantivy, typer, rich.console"
_SEARCHES = 100_000
_ROUNDS = 5
_ROUND = 1000
_BURST = 200
_SYNCS = 3
_PAUSE = 10  # Seconds.


def _newest_changelog(mirror: Path) -> Path:
    return max(mirror.glob("changelogs/CHANGELOG-1.??.md"))


def _queries(mirror: Path) -> Iterator[str]:
    """Pairs of words from the newest changelog, none twice."""
    words = sorted(set(re.findall(r"\b[a-z]{5,}\b", _newest_changelog(mirror).read_text())))
    size = len(words)
    pairs = random.Random(1).sample(range(size * size), min(size * size, 3 * _SEARCHES))
    return (f"{words[pair // size]} {words[pair % size]}" for pair in pairs)


def _take(texts: Iterator[str], count: int) -> list[str]:
    return [next(texts) for _ in range(count)]


def _megabytes(pid: int, parent_command: bytes = b"") -> float:
    """Resident, of a process and its children. Pages that they share count twice."""
    process = Path(f"/proc/{pid}")
    with suppress(OSError):
        command = (process / "cmdline").read_bytes()
        if command == parent_command:  # Between fork and exec, it has only its parent's pages.
            return 0
        own = int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        children = (child for task in process.glob("task/*/children") for child in task.read_text().split())
        return own + sum(_megabytes(int(child), command) for child in children)
    return 0


@contextmanager
def memory_samples(pid: int) -> Iterator[list[float]]:
    samples, ended = [0.0], threading.Event()

    def sample() -> None:
        while not ended.wait(0.02):
            samples.append(_megabytes(pid))

    threading.Thread(target=sample).start()
    try:
        yield samples
    finally:
        ended.set()


def _cpu_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def _rate(site: Installation, ours: Server, texts: Iterator[str]) -> None:
    answer = (await ours.ask("cert rotation"))[1].decode()
    idle = await site.start(sys.executable, "-c", _IDLE_BOLT, ANSWER=answer)
    await idle.answers("/")
    before = _cpu_seconds(ours), _cpu_seconds(idle)
    batches = [_take(texts, _ROUND) for _ in range(_ROUNDS)]
    rounds = [(await ours.rate(batch), await idle.rate(batch)) for batch in batches]
    ratio = median(searches / nothing for searches, nothing in rounds)
    print(f"{median(rate for rate, _ in rounds):.0f} searches a second: {ratio:.2f} of an idle Bolt app")
    each = [
        (_cpu_seconds(one) - used) * 1000 / _ROUNDS / _ROUND for one, used in zip((ours, idle), before, strict=True)
    ]
    print(f"CPU for each: {each[0]:.2f} ms, against {each[1]:.2f} ms")
    await _one_client(ours, idle, texts)


async def _one_client(ours: Server, idle: Server, texts: Iterator[str]) -> None:
    words = sorted({word for text in _take(texts, 3000) for word in text.lower().split() if word.isalpha()})
    pairs = [f"{first} {second}" for first, second in zip(words, words[7:], strict=False)][:1000]
    spent = []
    for server in ours, idle:
        before = _cpu_seconds(server)
        for pair in pairs:
            await server.ask(pair)
        spent.append(_cpu_seconds(server) - before)
    print(f"CPU for two plain words from one client: {spent[0] / spent[1]:.1f} times the idle app's; target 3")


async def _bursts(site: Installation, ours: Server, texts: Iterator[str]) -> float:
    """The slowest ack while an edit and a flushed Redis make the process parse and index everything again."""
    changelog = _newest_changelog(site.home / "mirror")
    acks: list[tuple[float, bytes]] = []
    async with Redis.from_url(site.env["REDIS_URL"], protocol=2) as redis, asyncio.timeout(_SYNCS * 300):
        for loaded in range(1, _SYNCS + 1):
            await ours.ask("upgrade 1.24 1.34")  # Its tables take memory too.
            changelog.write_text(changelog.read_text().replace(" ([#", ". ([#"))
            await redis.flushall()
            while ours.log.read_text().count("Loaded ") == loaded:
                acks += await asyncio.gather(*map(ours.ask, _take(texts, _BURST)))
                await asyncio.sleep(0.25)
    slowest, partial = max(seconds for seconds, _ in acks), sum(not is_full_answer(body) for _, body in acks)
    print(f"slowest ack in {len(acks) // _BURST} bursts of {_BURST}, over {_SYNCS} syncs: {slowest:.2f} s; target 3")
    print(f"acks in those bursts without a full answer: {partial}")
    return slowest


async def _without_redis(site: Installation, ours: Server, texts: Iterator[str]) -> None:
    async with Redis.from_url(site.env["REDIS_URL"], protocol=2, socket_timeout=2 * _PAUSE) as redis:
        await redis.client_pause(_PAUSE * 1000)
        acks = await asyncio.gather(*map(ours.ask, [*_take(texts, _BURST - 2), "subscriptions", "status"]))
        await redis.ping()
    slowest, silent = max(seconds for seconds, _ in acks), sum(b"Redis cannot" not in body for _, body in acks)
    print(f"slowest ack in a burst of {_BURST} while Redis hangs: {slowest:.2f} s; target 3")
    print(f"acks in that burst that do not say so: {silent}")


async def _growth(ours: Server, texts: Iterator[str], searches: int) -> None:
    sizes = []
    for _ in range(10):
        await ours.rate(_take(texts, searches // 10), clients=16)
        sizes.append(f"{_megabytes(ours.process.pid):.0f}")
    print(f"MB after each tenth of {searches:,} searches: {', '.join(sizes)}")


def _command_line(site: Installation) -> None:
    private = site.env | {"REDIS_URL": "", "K8SNOTES_DATA_DIR": str(site.home / "private")}
    search = (PROGRAM, "search", "cert rotation")

    def seconds(env: dict[str, str], *command: str) -> float:
        start = time.perf_counter()
        subprocess.run(command, cwd=site.home, env=env, check=True, capture_output=True)
        return time.perf_counter() - start

    for redis, env in ("a running Redis", site.env), ("a private Redis, started and stopped", private):
        seconds(env, *search)
        rounds = [(seconds(env, *search), seconds(env, sys.executable, "-c", _IMPORTS)) for _ in range(11)]
        ours, ratio = median(each for each, _ in rounds), median(each / imports for each, imports in rounds)
        print(f"a warm `k8snotes search` with {redis}: {ours:.2f} s, {ratio:.2f} times the imports; target 2")


async def _during_syncs(site: Installation, server: Server, texts: Iterator[str]) -> tuple[float, float]:
    """The slowest ack in seconds, and the peak memory in MB."""
    with memory_samples(server.process.pid) as samples:
        await server.answers("/readyz")
        slowest = await _bursts(site, server, texts)
    print(f"peak memory, with its child processes, over {_SYNCS + 1} full syncs: {max(samples):.0f} MB; target 300")
    return slowest, max(samples)


async def _main(mirror: Path, searches: int, released: str | None) -> None:
    baseline = None
    if released:
        print("The release:")
        async with installation(mirror) as site:
            baseline = await _during_syncs(site, await site.start(released, "serve"), _queries(mirror))
        print("This program:")
    texts = _queries(mirror)
    async with installation(mirror) as site:
        ours = await site.start(PROGRAM, "serve")
        slowest, peak = await _during_syncs(site, ours, texts)
        if baseline:
            ack_ratio, peak_ratio = slowest / baseline[0], peak / baseline[1]
            print(f"times the release's: slowest ack {ack_ratio:.2f}, peak memory {peak_ratio:.2f}; target 1")
        if searches:
            await _rate(site, ours, texts)
            await _growth(ours, texts, searches)
            await _without_redis(site, ours, texts)
            await asyncio.to_thread(_command_line, site)


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("searches", type=int, nargs="?", default=_SEARCHES, help="With 0, only syncs are measured.")
    options = parser.parse_args()
    asyncio.run(_main(options.mirror, options.searches, options.released))
