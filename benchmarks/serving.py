"""A serving process under load, on Linux: `python -m benchmarks.serving MIRROR`."""

import asyncio
import json
import os
import random
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from redis.asyncio import Redis

from benchmarks.harness import PROGRAM, Installation, Server, installation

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
_IMPORTS = "import redis, tantivy, pydantic_settings, typer, rich.console"
_COMMANDS = 100_000


def _queries(mirror: Path, count: int) -> list[str]:
    """Distinct pairs of words from the newest changelog."""
    newest = max(mirror.glob("changelogs/CHANGELOG-1.??.md"))
    words, chance = sorted(set(re.findall(r"\b[a-z]{5,}\b", newest.read_text()))), random.Random(1)
    size = len(words)
    return [f"{words[pair // size]} {words[pair % size]}" for pair in chance.sample(range(size * size), count)]


def _megabytes(pid: int) -> float:
    """Resident, of a process and its children."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = [
            child for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()
        ]
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(_megabytes(int(child)) for child in children)
    return 0


async def _rate(site: Installation, ours: Server, texts: list[str]) -> None:
    answer = (await ours.ask("cert rotation"))[1].decode()
    idle = await site.start(sys.executable, "-c", _IDLE_BOLT, ANSWER=answer)
    await idle.answers("/")
    rounds = [(await ours.rate(texts[turn::5]), await idle.rate(texts[turn::5])) for turn in range(5)]
    ratio = median(searches / nothing for searches, nothing in rounds)
    print(f"{median(rate for rate, _ in rounds):.0f} searches a second: {ratio:.2f} of an idle Bolt app; target 0.6")


async def _bursts(site: Installation, ours: Server, texts: list[str]) -> None:
    """A flushed Redis makes the process read everything again, while it still holds the old generation."""
    slowest, answered = 0.0, 0
    async with Redis.from_url(site.env["REDIS_URL"], protocol=2) as redis:
        await redis.flushall()
        while not await redis.keys("*:catalog"):
            acks = await asyncio.gather(*map(ours.ask, texts[answered : answered + 200]))
            assert all(json.loads(body)["blocks"] for _, body in acks)
            slowest, answered = max(slowest, *(seconds for seconds, _ in acks)), answered + len(acks)
    print(f"slowest ack in bursts of 200 during a sync: {slowest:.2f} s, of {answered} answered; target 3")
    await asyncio.sleep(10)  # The new generation is loaded and indexed.


async def _growth(ours: Server, texts: list[str]) -> None:
    sizes = []
    for tenth in range(10):
        await ours.rate(texts[tenth::10], clients=16)
        sizes.append(f"{_megabytes(ours.process.pid):.0f}")
    print(f"MB after each tenth of {len(texts):,} searches: {', '.join(sizes)}")


def _command_line(site: Installation) -> None:
    def seconds(*command: str) -> float:
        start = time.perf_counter()
        subprocess.run(command, cwd=site.home, env=site.env, check=True, capture_output=True)
        return time.perf_counter() - start

    rounds = [(seconds(PROGRAM, "search", "cert rotation"), seconds(sys.executable, "-c", _IMPORTS)) for _ in range(15)]
    ours, imports = map(median, zip(*rounds, strict=True))
    print(f"a warm `k8snotes search` {ours:.2f} s: {ours / imports:.2f} times the imports ({imports:.2f} s); target 2")


async def _main(mirror: Path) -> None:
    texts, peak = _queries(mirror, _COMMANDS + 5000), 0.0
    async with installation(mirror) as site:
        ours = await site.start(PROGRAM, "serve")

        async def watch_memory() -> None:
            nonlocal peak
            while True:
                peak = max(peak, _megabytes(ours.process.pid))
                await asyncio.sleep(0.05)

        watching = asyncio.create_task(watch_memory())
        await ours.answers("/readyz")
        await asyncio.sleep(3)
        await _rate(site, ours, texts[:5000])
        await _bursts(site, ours, texts)
        watching.cancel()
        print(f"peak memory, with the parsing process, over two full syncs: {peak:.0f} MB; target 300")
        await asyncio.to_thread(_command_line, site)
        await _growth(ours, texts[5000:])


if __name__ == "__main__":
    asyncio.run(_main(Path(sys.argv[1]).resolve()))
