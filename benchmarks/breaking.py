"""How well breaking changes are inferred, and at what cost: `python -m benchmarks.breaking MIRROR [INCIDENTS]`.

INCIDENTS is a file of JSON lines with `query`, `prs`, `from` and `to`. The verdicts in `breaking-verdicts.jsonl` are
model-labelled. Each says whether someone who runs clusters should read that note before an upgrade that brings it,
and whether the reason shown is true of the note. After tuning a rule on them, change the seed and label afresh.
"""

import hashlib
import json
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from markdown_it import MarkdownIt

from benchmarks.data import load_catalog
from benchmarks.timing import cpu_seconds
from bot.analysis.api_removals import find_api_removals
from bot.analysis.note import analyse_note
from bot.catalog.coverage import resolve
from bot.catalog.events import find_events
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.chosen import ChosenVersion
from bot.model.source import Freshness
from bot.model.version import parse_version
from bot.reports.upgrade import build_report

_VERDICTS = Path(__file__).with_name("breaking-verdicts.jsonl")
_SEED = 20261226
_SAMPLE = 100


def sample(catalog: Catalog) -> list[Change]:
    """Flagged notes that upstream does not label. Ordering by a hash keeps the sample when a rule changes a little."""
    flagged = [c for c in catalog.changes if c.analysis.breaking and c.prs and not c.urgent and not c.deprecation]
    return sorted(flagged, key=lambda change: hashlib.sha256(f"{_SEED}:{change.prs[0]}".encode()).digest())[:_SAMPLE]


def _precision(catalog: Catalog) -> None:
    verdicts = {row["pr"]: row for row in _rows(_VERDICTS)}
    drawn = [change.prs[0] for change in sample(catalog)]
    flagged = sum(change.analysis.breaking is not None for change in catalog.changes)
    print(f"flagged: {flagged} of {len(catalog.changes)} changes")
    for key, label in (("read", "worth reading"), ("reason_right", "with a right reason")):
        print(f"{label}: {sum(verdicts[pr][key] for pr in drawn if pr in verdicts)} of {len(drawn)} sampled")
    if unjudged := [pr for pr in drawn if pr not in verdicts]:
        print(f"  counted against, for want of a verdict: {unjudged}")


def _recall(catalog: Catalog, incidents: list[dict[str, Any]]) -> None:
    missed = [incident["prs"] for incident in incidents if not _is_reported(catalog, incident)]
    print(f"incidents reported: {len(incidents) - len(missed)} of {len(incidents)}; missed: {missed}")


def _is_reported(catalog: Catalog, incident: dict[str, Any]) -> bool:
    now = datetime.now(UTC)
    start, target = _choose(catalog, incident["from"], "start"), _choose(catalog, incident["to"], "target")
    report = build_report(catalog, start, target, Freshness(now), now)
    shown = [*report.urgent, *report.breaking, *report.deprecations, *(fault.change for fault in report.known_issues)]
    if any(pr in change.prs for change in shown for pr in incident["prs"]):
        return True
    words = incident["query"].replace('"', " ").split()
    removals = [api.removal for api in report.removed_apis]
    return any(removal.kind in words and removal.api_version in words for removal in removals)


def _choose(catalog: Catalog, word: str, role: Literal["start", "target"]) -> ChosenVersion:
    typed = parse_version(word)
    if typed is None:
        raise SystemExit(f"not a version: {word}")
    return ChosenVersion(resolve(catalog, typed, role))


def _speed(catalog: Catalog, mirror: Path) -> None:
    texts = [file.read_text(encoding="utf-8") for file in mirror.glob("changelogs/CHANGELOG-*.md")]
    parser = MarkdownIt("commonmark").disable(["inline", "text_join"])

    def parse() -> None:
        for text in texts:
            parser.parse(text)

    def infer() -> None:
        for change in catalog.changes:
            analyse_note(change)
        find_api_removals(catalog.changes, None)
        find_events(catalog.changes, catalog.gate_lists)

    baseline, ours = cpu_seconds(parse), cpu_seconds(infer)
    print(f"inference: {ours:.2f} s, {ours / baseline:.2f} times markdown-it's block parse ({baseline:.2f} s)")


def _rows(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def main(mirror: Path, incidents: Path | None = None) -> None:
    catalog = load_catalog(mirror)
    _precision(catalog)
    if incidents:
        _recall(catalog, _rows(incidents))
    _speed(catalog, mirror)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
