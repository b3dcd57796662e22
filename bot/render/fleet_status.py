"""A channel's clusters at a glance and in detail, for `watches` and the Home tab."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from bot.lists import grouped
from bot.model.chosen import ChosenVersion
from bot.model.connection import is_stale
from bot.render.answer import Line, bold, code, joined, plain
from bot.render.cluster import readiness_line, verdict_mark
from bot.render.support import patches_behind, support_line, support_phrase
from bot.reports.cluster import stored_reasons
from bot.reports.fleet_status import ClusterStatus, next_to_end, support_line_of
from bot.text import ago, counted, few, some

_NAMES_IN_A_ROW = 4
_BLOCKERS_IN_A_ROW = 2
_OLD_RECORD = timedelta(days=60)  # Two patch releases, as a rule.


def tally(clusters: Sequence[ClusterStatus]) -> str:
    """As in `2 blocked, 20 ready, 3 not scanned; 1 out of support`."""
    counts = Counter(map(_state, clusters))
    states = ("blocked", "unverified", "ready", "scanned", "not scanned")
    figures = ", ".join(f"{counts[state]} {state}" for state in states if counts[state])
    ended = sum(each.support.is_out_of_support for each in clusters)
    return f"{figures}; {ended} out of support" if ended else figures


def deadline_line(clusters: Sequence[ClusterStatus]) -> Line:
    """Empty if no date that is known is still to come."""
    due = next_to_end(clusters)
    if not due:
        return ""
    watch, names = due[0].watch, few([each.watch.name for each in due], _NAMES_IN_A_ROW)
    return [f"Next deadline, for {names}: ", support_line(due[0].support, ChosenVersion.of(watch))]


def glance_rows(clusters: Sequence[ClusterStatus], now: datetime) -> list[Line]:
    """One short line for the clusters that differ only in their patch and in how much there is to review."""
    alike: dict[object, list[ClusterStatus]] = {}
    for each in clusters:
        blockers = sorted(each.connection.readiness.blockers) if each.connection.readiness else []
        key = support_line_of(each), _readiness(each, now), tuple(blockers), _is_old(each, now)
        alike.setdefault(key, []).append(each)
    rows: list[Line] = []
    for group in alike.values():
        first, names = group[0], some([each.watch.name for each in group], _NAMES_IN_A_ROW)
        old = f"⚠️ set over {_OLD_RECORD.days} days ago" if _is_old(first, now) else ""
        rows.append([bold(names), ": ", joined([_readiness(first, now), _versions(group), _support(first), old])])
    return rows


def detail_rows(clusters: Sequence[ClusterStatus], now: datetime) -> list[Line]:
    """Every name, with all that is recorded of it. Clusters share an entry only if nothing of that differs."""
    rows: list[Line] = []
    for group in grouped(clusters, lambda each: plain(_details(each, now))).values():
        rows.append([joined([code(each.watch.name) for each in group], ", "), ": ", _details(group[0], now)])
    return rows


def group_sentences(clusters: Sequence[ClusterStatus]) -> list[str]:
    """Who is paged and pinged. If only some clusters page anyone, it says how many do not."""
    sentences = []
    for verb in ("page", "ping"):
        groups = Counter(group.handle for each in clusters if (group := getattr(each.watch, verb)))
        parts = [f"@{handle} for {counted(count, 'cluster')}" for handle, count in groups.items()]
        if groups and (others := len(clusters) - groups.total()):
            parts.append(f"nobody for {others}")
        if parts:
            sentences.append(f"{verb.capitalize()}s {few(parts)}.")
    return sentences


def status_json(cluster: ClusterStatus, now: datetime) -> dict[str, Any]:
    """A cluster with no scan is unverified. The verdict is null while a scanned one has no next upgrade judged."""
    connection, support = cluster.connection, cluster.support
    readiness = connection.readiness if cluster.verdict else None
    return {
        "verdict": cluster.verdict if connection.scanned else "unverified",
        "to": str(readiness.target) if readiness else None,
        "blockers": list(readiness.blockers) if readiness else [],
        "unverified": stored_reasons(connection, now) if connection.scanned else ["It has not been scanned."],
        "scanned": connection.scanned and connection.scanned.isoformat(),
        "deadline": str(cluster.deadline) if cluster.deadline else None,
        "out_of_support": support.is_out_of_support,
        "newest_patch": str(support.newest),
        "patches_behind": support.patches_behind,
    }


def _state(cluster: ClusterStatus) -> str:
    return cluster.verdict or ("scanned" if cluster.connection.scanned else "not scanned")


def _readiness(cluster: ClusterStatus, now: datetime) -> str:
    """Without the counts and reasons that `readiness_line` gives."""
    readiness, verdict = cluster.connection.readiness, cluster.verdict
    stale = ", ⚠️ scans have stopped" if is_stale(cluster.connection.scanned, now) else ""
    if readiness is None or verdict is None:
        return _state(cluster) + stale
    words = f"{verdict_mark(verdict, readiness.review + readiness.unread)} {verdict} for {readiness.target.line}"
    if verdict == "blocked":
        words += f" by {some(readiness.blockers, _BLOCKERS_IN_A_ROW)}"
    elif readiness.unread:
        words += ", partly read"
    elif readiness.review and verdict == "ready":
        words += ", some to review"
    return words + stale


def _versions(group: Sequence[ClusterStatus]) -> str:
    oldest, *others = sorted({each.watch.version for each in group})
    first = ChosenVersion(oldest, group[0].watch.provider).running
    return f"{first} to {others[-1]}" if others else first


def _support(cluster: ClusterStatus) -> Line:
    if cluster.deadline is None:
        return support_phrase(cluster.support)
    if cluster.support.is_out_of_support:
        return bold(f"support ended {cluster.deadline}")
    tier = "extended support" if cluster.deadline == cluster.support.extended_end else "support"
    return f"{tier} until {cluster.deadline}"


def _is_old(cluster: ClusterStatus, now: datetime) -> bool:
    return now - cluster.watch.updated > _OLD_RECORD


def _details(cluster: ClusterStatus, now: datetime) -> Line:
    watch, support = cluster.watch, cluster.support
    behind = f"{patches_behind(support)} {support.newest}" if support.patches_behind else ""
    particulars = (
        f"set {ago(watch.updated, now)}",
        "⚠️ still right?" if _is_old(cluster, now) else "",
        f"pages @{watch.page.handle}" if watch.page else "",
        f"pings @{watch.ping.handle}" if watch.ping else "",
    )
    lines = (
        readiness_line(cluster.connection, watch.upgrade_start, now),
        joined([bold(ChosenVersion.of(watch).running), behind, support_phrase(support)]),
        joined(particulars, ", "),
    )
    return joined(lines, "\n     ")
