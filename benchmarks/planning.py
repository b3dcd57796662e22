"""What planning digests costs, against the released code: `python -m benchmarks.planning MIRROR`, in a git clone.

The newest minor's `.0` and the newest patch of three older lines land at once. Each channel has two subscriptions,
drawn with a fixed seed. The cost is the CPU time of the process and of a private Redis, from reading what is due to
the last queued digest. The released code takes turns with ours, on the same subscriptions in its one workspace.
"""

import asyncio
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from benchmarks.data import load_catalog
from bot.data_settings import DataSettings
from bot.model.catalog import Catalog
from bot.model.sig import TITLES
from bot.model.subscription import ALL, Group, Options, Topic
from bot.model.version import Version
from bot.notifications.ledger import advance
from bot.notifications.subscriptions import with_topics
from bot.search.index import SearchIndex
from bot.slack.digests import DigestQueuer
from bot.store import subscriptions
from bot.store.connection import Store, open_store
from bot.sync.snapshot import Snapshot

SIZES = (1_000, 10_000)
ROUNDS = 3
MOST_GROWTH = 12
MOST_SHARE = 1 / 3
WORKSPACES = 100
_RELEASED = "c69f773"
_RELEASED_SOURCES = ("changelogs", "feature-gates", "release-notes", "website")
_TERMS = ("cgroup", "kubeadm", "nftables", "swap", "containerd", "webhook", "etcd", "DRA")
_TOPICS = [Topic(ALL), *map(Topic, TITLES), *(Topic(term, term=True) for term in _TERMS)]
_IDLE_TICKS = 200

# Runs in the released tree, with that tree's own benchmark. It answers each size that it reads with the cost.
_BASELINE = """
from benchmarks.planning import *
from benchmarks.planning import _landed, _measure

async def answer():
    snapshot = _landed(load_catalog(Path("mirror")), datetime.now(UTC))
    async with open_store(Settings.model_construct(data_dir=Path.cwd(), redis_url=None)) as store:
        for size in sys.stdin:
            print((await _measure(store, snapshot, int(size))).planning, flush=True)

asyncio.run(answer())
"""


class Cost(NamedTuple):
    planning: float
    idle: float
    longest_stall: float  # CPU time for which the event loop served nothing else.
    digests: int


def _landed(catalog: Catalog, now: datetime) -> Snapshot:
    *_, first, second, third, newest = catalog.notes_up_to.values()
    wave = {first, second, third, Version(newest.minor)}
    ledger = advance(None, catalog, now)
    ledger = replace(
        ledger,
        landed={str(release): now for release in wave},
        history=tuple(name for name in ledger.history if Version.parse(name) not in wave),
        revised=now,
    )
    return Snapshot("benchmark", catalog, ledger, lambda: SearchIndex.open(Catalog(), None))


async def _subscribe(store: Store, size: int, since: datetime) -> None:
    draw = random.Random(0)
    for number in range(size // 2):
        read = await subscriptions.load(store, f"T{number % WORKSPACES}", f"C{number}")
        # A group of its own makes every pinged digest different, so that caching flatters nothing.
        ping = Group(f"S{number}", "oncall")
        options = Options(ping=ping, breaking=draw.random() < 0.2, minimal=draw.random() < 0.2)
        subscriber = with_topics(read.subscriber, draw.sample(_TOPICS, 2), options, "U1", since)
        await subscriptions.save(store, read, subscriber)


async def _cpu(store: Store) -> float:
    used = await store.redis.info("cpu")
    return time.process_time() + float(used["used_cpu_sys"] + used["used_cpu_user"])


async def _watch_loop(stalls: list[float]) -> None:
    while True:
        before = time.thread_time()
        await asyncio.sleep(0.002)
        stalls.append(time.thread_time() - before)


async def _measure(store: Store, snapshot: Snapshot, size: int) -> Cost:
    now = snapshot.ledger.revised
    await store.redis.flushall()
    await store.redis.hset(store.key("catalog"), "generation", snapshot.version)
    await _subscribe(store, size, now - timedelta(days=1))
    planner, stalls = DigestQueuer(store), [0.0]
    watcher = asyncio.create_task(_watch_loop(stalls))
    start = await _cpu(store)
    digests = await planner.tick(snapshot, now)
    planned = await _cpu(store)
    watcher.cancel()
    for _ in range(_IDLE_TICKS):
        await planner.tick(snapshot, now)
    return Cost(planned - start, (await _cpu(store) - planned) / _IDLE_TICKS, max(stalls), digests)


def _start_released(mirror: Path, tree: Path) -> "subprocess.Popen[str]":
    (tree / "mirror").mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", _RELEASED], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x"], cwd=tree, input=archive, check=True)
    for name in _RELEASED_SOURCES:
        (tree / "mirror" / name).symlink_to((mirror / name).resolve())
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-c", _BASELINE], cwd=tree, stdin=pipe, stdout=pipe, text=True)


def _released_cost(released: "subprocess.Popen[str]", size: int) -> float:
    assert released.stdin
    assert released.stdout
    print(size, file=released.stdin, flush=True)
    return float(released.stdout.readline())


async def _run(mirror: Path, folder: Path, released: "subprocess.Popen[str]") -> tuple[float, float]:
    """Our growth with size, and our share of the released code's cost."""
    snapshot = _landed(load_catalog(mirror), datetime.now(UTC))
    costs: dict[int, list[Cost]] = {size: [] for size in SIZES}
    before = []
    # Never the configured Redis: this flushes it.
    async with open_store(DataSettings(folder)) as store:
        await _measure(store, snapshot, 100)  # Warms the Markdown parser's cache.
        _released_cost(released, 100)
        for _ in range(ROUNDS):
            for size in SIZES:
                costs[size].append(await _measure(store, snapshot, size))
            before.append(_released_cost(released, SIZES[1]))
    for size, runs in costs.items():
        planning, idle, stall, digests = map(median, zip(*runs, strict=True))
        print(
            f"{size:>6,} subscriptions: {digests:,} digests in {planning:.2f} s of CPU; "
            f"an idle tick {idle * 1000:.2f} ms; the longest stall of the event loop {stall * 1000:.0f} ms"
        )
    small, large = (median(cost.planning for cost in costs[size]) for size in SIZES)
    print(f"The released code: {median(before):.2f} s of CPU for {SIZES[1]:,}")
    return large / small, large / median(before)


def main() -> None:
    mirror = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder, _start_released(mirror, Path(folder, "released")) as released:
        growth, share = asyncio.run(_run(mirror, Path(folder), released))
    print(f"{SIZES[1] // SIZES[0]} times the subscriptions cost {growth:.1f} times as much (at most {MOST_GROWTH})")
    print(f"Over {WORKSPACES} workspaces, they cost {share:.2f} of the released code's time (at most {MOST_SHARE:.2f})")
    sys.exit(growth > MOST_GROWTH or share > MOST_SHARE)


if __name__ == "__main__":
    main()
