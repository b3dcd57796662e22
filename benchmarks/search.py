"""Search time against SQLite FTS5, and how the index grows: python -m benchmarks.search MIRROR [QUERY_FOLDER]."""

import argparse
import random
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchmarks.baselines import FRESH_QUERIES, PlainBm25, read_cases
from benchmarks.data import load_catalog
from bot.model.catalog import Catalog
from bot.search.finder import PAGE, find
from bot.search.index import SearchIndex
from bot.search.query import LONGEST_QUERY

_ROUTINE = (
    'kubelet.go:2421] "SyncLoop (PLEG): event for pod" pod="shop/api-5c6b7d8f9-zq4wn"',
    'reconciler_common.go:253] "operationExecutor.MountVolume started for volume" pod="shop/web-7d9f8b6c4d-x2k9p"',
    "shared_informer.go:318] Caches are synced for service config",
    'httplog.go:132] "HTTP" verb="GET" URI="/healthz" latency="1.2ms" srcIP="10.0.3.17:44321" resp=200',
    "leaderelection.go:250] attempting to acquire leader lease kube-system/kube-scheduler",
)
_NAME = re.compile(r"`([^`\s]+)`")
_SHORT = 5  # Words.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mirror", type=Path)
    parser.add_argument("queries", type=Path, nargs="?")
    arguments = parser.parse_args()
    catalog = load_catalog(arguments.mirror)
    files = sorted(arguments.queries.glob("*.jsonl")) if arguments.queries else [FRESH_QUERIES]
    queries = [case.query for file in files for case in read_cases(file)]
    errors = [query for query in queries if len(query.split()) > _SHORT]
    sets = {
        "all queries": queries,
        "short lookups": [query for query in queries if query not in errors],
        "errors in a line": errors,
        "errors in a log": [_in_a_log(error) for error in errors],
    }
    index, bm25 = SearchIndex.open(catalog, None), PlainBm25(catalog.changes)
    for name, texts in sets.items():
        ours = _median_ms(lambda text: find(index, text), texts)
        theirs = _median_ms(lambda text: bm25.search(text, PAGE), texts)
        print(f"{name:18}{ours:6.2f} ms, FTS5 {theirs:6.2f} ms: {theirs / ours:.1f} times as fast")
    (seconds, memory, reopen), (more_seconds, more_memory, _) = (_built(_multiplied(catalog, n)) for n in (1, 10))
    print(f"{len(catalog.changes):,} changes: built in {seconds:.2f} s and {memory:.0f} MB, reopened in {reopen:.3f} s")
    print(f"ten times as many: {more_seconds / seconds:.1f} times the time, {more_memory / memory:.1f} the memory")


def _median_ms(search: Callable[[str], object], texts: Sequence[str]) -> float:
    """CPU time. Neither side keeps results, so the best of three runs only leaves out noise."""

    def once(text: str) -> float:
        start = time.process_time()
        search(text)
        return time.process_time() - start

    return 1000 * statistics.median(min(once(text) for _ in range(3)) for text in texts)


def _in_a_log(error: str) -> str:
    chance = random.Random(error)
    lines = [
        f"I0312 09:14:{second:02}.{chance.randrange(10**6):06} 2211 {chance.choice(_ROUTINE)}" for second in range(40)
    ]
    lines.insert(15, f"E0312 09:14:15.000001 2211 run.go:74] {error}")
    return "\n".join(lines)[:LONGEST_QUERY]


def _multiplied(catalog: Catalog, times: int) -> Catalog:
    """Each copy has identifiers of its own, so that the vocabulary grows too."""
    copies = (
        replace(change, id=f"{change.id}-{copy}", text=_NAME.sub(rf"`\g<1>{'x' * copy}`", change.text))
        for copy in range(1, times)
        for change in catalog.changes
    )
    return replace(catalog, changes=(*catalog.changes, *copies))


def _built(catalog: Catalog) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        (Path(folder) / "catalog").write_bytes(msgspec.msgpack.encode(catalog))
        return fresh.submit(_build, Path(folder)).result()


def _build(folder: Path) -> tuple[float, float, float]:
    """CPU seconds to build, the megabytes that it adds at its peak, and CPU seconds to open it again."""
    catalog = msgspec.msgpack.decode((folder / "catalog").read_bytes(), type=Catalog)
    resident, start = _megabytes("VmRSS"), time.process_time()
    SearchIndex.open(catalog, folder)
    built, peak = time.process_time(), _megabytes("VmHWM")
    SearchIndex.open(catalog, folder)
    return built - start, peak - resident, time.process_time() - built


def _megabytes(field: str) -> float:
    """Linux only. `ru_maxrss` would not do: a child inherits its parent's."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


if __name__ == "__main__":
    main()
