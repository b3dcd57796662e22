"""What an upgrade report over ten minors costs, in searches: `python -m benchmarks.upgrade MIRROR`."""

import statistics
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from benchmarks.data import load_catalog
from bot.commands.arguments import read_question
from bot.commands.context import Context
from bot.commands.search import search_result
from bot.commands.upgrade import make_report
from bot.model.ledger import Ledger
from bot.model.source import Freshness
from bot.render.slack import to_messages
from bot.render.upgrade.answer import report_screen, report_whole
from bot.search.index import SearchIndex
from bot.sync.snapshot import Snapshot

TARGET = 100
_MINORS = 10
_ROUNDS = 7
_QUERIES = (
    "cert rotation", "kubelet eviction threshold", "statefulset rollout", "watch cache", "cgroup v2", "dual stack",
    "--pod-infra-container-image", "volume expansion", "scheduler panic", "kubeadm etcd upgrade", "sidecar restart",
    "sig:node is:urgent",
)  # fmt: skip


def _search(text: str, context: Context) -> None:
    answer = search_result(text, context).answer()
    to_messages(answer.summary, answer.blocks)


def _screen(words: str, context: Context) -> None:
    answer = report_screen(make_report(read_question(words, context), context), context.now)
    to_messages(answer.summary, answer.blocks)


def _whole(words: str, context: Context) -> None:
    report_whole(make_report(read_question(words, context), context), context.now)


def _milliseconds(work: Callable[[], None]) -> float:
    began = time.process_time()
    work()
    return (time.process_time() - began) * 1000


def main(mirror: Path) -> int:
    catalog, now = load_catalog(mirror), datetime.now(UTC)
    index = SearchIndex.open(catalog, None)
    context = Context(Snapshot("benchmark", catalog, Ledger(), lambda: index), Freshness(now), now)
    ranges = [
        f"1.{minor} 1.{minor + _MINORS}" for minor in catalog.notes_up_to if minor + _MINORS in catalog.notes_up_to
    ]
    first = _milliseconds(partial(_screen, ranges[-1], context))
    searches: list[float] = []
    reports: dict[str, list[float]] = {words: [] for words in ranges}
    for _ in range(_ROUNDS):  # In turns, so that a busy machine slows both alike.
        searches += [_milliseconds(partial(_search, text, context)) for text in _QUERIES]
        for words, times in reports.items():
            times.append(_milliseconds(partial(_screen, words, context)))
    search = statistics.median(searches)
    medians = {words: statistics.median(times) for words, times in reports.items()}
    typical, slowest = statistics.median(medians.values()), max(medians, key=medians.__getitem__)
    whole = statistics.median(_milliseconds(partial(_whole, slowest, context)) for _ in range(_ROUNDS))
    print(f"one search, as a Slack message: {search:.2f} ms of CPU (median of {len(searches)})")
    for label, cost in {
        f"a report over {_MINORS} minors, as a Slack message (median of {len(ranges)} ranges)": typical,
        f"the slowest range, upgrade {slowest} (target {TARGET} searches)": medians[slowest],
        "that range with every note in full, as for a terminal": whole,
        "a first report in a terminal, which builds the tables that a server has ready": first,
    }.items():
        print(f"{label}: {cost:.1f} ms, {cost / search:.0f} searches")
    return int(medians[slowest] > TARGET * search)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
