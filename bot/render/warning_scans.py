"""The verdicts with which a warning opens, for clusters that have sent an inventory."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from bot.model.connection import is_stale
from bot.model.version import Version
from bot.model.watch import Watch
from bot.render.answer import Block, Bullets, Line, bold
from bot.render.cluster import finding_line, outcome, verdict_blocks, verdict_mark
from bot.reports.cluster import Judgement
from bot.text import ago, and_more, few

_FINDINGS_SHOWN = 5
_ROWS_WITH_A_FINDING = 6


class ScanResults(NamedTuple):
    now: datetime
    judgements: dict[tuple[str, int], Judgement]  # By cluster name and the target's minor.
    newly_blocked: set[str]  # The clusters in which a release breaks something that the channel has not heard of.


def release_verdicts(scans: ScanResults, watches: Sequence[Watch], release: Version) -> list[Block]:
    """One cluster's findings, or a fleet's table. Empty if none of them was scanned."""
    judged = {}
    for watch in watches:
        judgement = scans.judgements.get((watch.name, release.minor))
        # Of several patches that land together, only the newest was judged.
        if judgement and (judgement.target == release or not release.patch):
            judged[watch.name] = judgement
    if not judged:
        return []
    name, first = next(iter(judged.items()))
    if len(watches) == 1 and (first.breaks or first.target.minor > first.start.minor):
        return verdict_blocks(first, name, scans.now, _FINDINGS_SHOWN)
    rows = list(_rows(judged, scans.now))
    if unscanned := [watch.name for watch in watches if watch.name not in judged]:
        rows.append(["❔ ", bold(few(unscanned)), ": not scanned"])
    return [Bullets(rows)]


def verdict_rows(scans: ScanResults, watches: Sequence[Watch], target: Version) -> Block:
    """How clusters that were all judged against the target now stand."""
    judged = {watch.name: scans.judgements[watch.name, target.minor] for watch in watches}
    return Bullets(list(_rows(judged, scans.now)))


def _rows(judged: dict[str, Judgement], now: datetime) -> Iterator[Line]:
    """The most blocked first. Clusters that stand alike share a row."""
    alike: dict[object, list[str]] = {}
    for name in sorted(judged, key=lambda name: (-len(judged[name].breaks), not judged[name].unverified, name)):
        each = judged[name]
        alike.setdefault((outcome(each), each.target, tuple(each.breaks[:1]), _age(each, now)), []).append(name)
    for row, names in enumerate(alike.values()):
        each = judged[names[0]]
        mark = verdict_mark(each.verdict, each.to_review + len(each.unseen))
        line: list[Line] = [f"{mark} ", bold(f"{few(names)} → {each.target}"), f", {outcome(each)}{_age(each, now)}"]
        if each.breaks and row < _ROWS_WITH_A_FINDING:
            line += ["\n", finding_line(each.breaks[0]), and_more(len(each.breaks) - 1)]
        yield line


def _age(judgement: Judgement, now: datetime) -> str:
    scanned = judgement.scanned
    return f", last scanned {ago(scanned, now)}" if scanned and is_stale(scanned, now) else ""
