"""Whether reports hold the causes of upgrade failures: `python -m benchmarks.reports MIRROR [INCIDENTS...]`.

Each INCIDENTS is a file of JSON lines with `prs`, `from` and `to`. The held-out ones, which are model-labelled, are
always scored. Tune nothing on them.
"""

import json
import re
import statistics
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.data import load_catalog
from bot.commands.arguments import read_question
from bot.commands.context import Context
from bot.commands.upgrade import make_report
from bot.model.ledger import Ledger
from bot.model.source import Freshness
from bot.render.sections import word_count
from bot.render.slack import to_messages
from bot.render.upgrade.answer import report_screen
from bot.render.upgrade.as_json import report_json
from bot.search.index import SearchIndex
from bot.sync.snapshot import Snapshot

_HELD_OUT = Path(__file__).with_name("held-out-incidents.jsonl")


def _prs(value: Any) -> set[int]:
    if isinstance(value, dict):
        return set(value.get("prs", ())) | _prs(list(value.values()))
    return {pr for item in value for pr in _prs(item)} if isinstance(value, list) else set()


def _score(name: str, incidents: list[dict[str, Any]], context: Context) -> None:
    first = anywhere = words = 0
    sizes = {}
    for incident in incidents:
        span = f"{incident['from']} {incident['to']}"
        report = make_report(read_question(span, context), context)
        answer, held = report_screen(report, context.now), _prs(report_json(report))
        linked = map(int, re.findall(r"/pull/(\d+)", json.dumps(to_messages(answer.summary, answer.blocks)[0])))
        first += not set(incident["prs"]).isdisjoint(linked)
        anywhere += not held.isdisjoint(incident["prs"])
        words, sizes[span] = max(words, word_count(answer.blocks)), len(held)
    print(
        f"{name}: of {len(incidents)} causes, {first} in the first message and {anywhere} in the report; "
        f"at most {words} words, and a median of {statistics.median_high(sizes.values())} PRs"
    )


def main(mirror: Path, *files: Path) -> None:
    catalog, now = load_catalog(mirror), datetime.now(UTC)
    index = SearchIndex.open(catalog, None)
    context = Context(Snapshot("benchmark", catalog, Ledger(), lambda: index), Freshness(now), now)
    for name, group in {"held out": (_HELD_OUT,), "given": files}.items():
        lines = [line for file in group for line in file.read_text(encoding="utf-8").splitlines()]
        if lines:
            _score(name, list(map(json.loads, lines)), context)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
