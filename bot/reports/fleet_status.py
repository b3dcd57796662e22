"""How each watched cluster stands, from what is stored beside its watch. No inventory is read."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import NamedTuple

from bot.check.verdict import Verdict
from bot.model.catalog import Catalog
from bot.model.chosen import ChosenVersion
from bot.model.connection import ClusterConnection
from bot.model.watch import Watch
from bot.reports.cluster import stored_verdict
from bot.reports.support import SupportStatus, support_status


class ClusterStatus(NamedTuple):
    watch: Watch
    connection: ClusterConnection
    verdict: Verdict | None  # On its next upgrade. None if that has not been judged.
    support: SupportStatus
    # The next day on which a tier of its support ends or, if all have ended, the last. None if that is not known.
    deadline: date | None


def fleet_status(
    watches: Iterable[Watch], connections: Mapping[str, ClusterConnection], catalog: Catalog, now: datetime
) -> list[ClusterStatus]:
    """The worst first."""
    clusters, today = [], now.date()
    for watch in watches:
        connection = connections.get(watch.name, ClusterConnection())
        verdict = stored_verdict(connection, watch.upgrade_start, now)
        support = support_status(catalog, ChosenVersion.of(watch), today)
        clusters.append(ClusterStatus(watch, connection, verdict, support, _deadline(support, today)))
    return sorted(clusters, key=_worst_first)


def next_to_end(clusters: Iterable[ClusterStatus]) -> list[ClusterStatus]:
    """Those on the line whose deadline comes first, of the deadlines that are still to come."""
    coming = [each for each in clusters if each.deadline and not each.support.is_out_of_support]
    if not coming:
        return []
    first = min(coming, key=lambda each: each.deadline or date.max)
    return [each for each in coming if support_line_of(each) == support_line_of(first)]


def support_line_of(cluster: ClusterStatus) -> tuple[int, str | None, date | None]:
    """Equal for clusters on the same minor, with the same provider and dates."""
    return cluster.watch.version.minor, cluster.watch.provider, cluster.watch.end_of_life


def _deadline(support: SupportStatus, today: date) -> date | None:
    if support.undated_provider:
        return None
    if support.end and support.end < today and support.extended_end:
        return support.extended_end
    return support.end


def _worst_first(cluster: ClusterStatus) -> tuple[object, ...]:
    return (
        cluster.verdict != "blocked",
        not cluster.support.is_out_of_support,
        cluster.verdict == "ready",
        cluster.deadline or date.max,
        cluster.verdict is None,
        cluster.watch.version,
        cluster.watch.name,
    )
