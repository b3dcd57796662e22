"""What a channel is to hear of a cluster's stored inventory: its arrival, new blockers, cleared ones, and silence."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from bot.model.connection import ClusterConnection, UpgradeReadiness, is_stale
from bot.model.version import Version
from bot.notifications.notices import Breaks, Cleared, FirstScan, Silence
from bot.reports.accepted import Accepted
from bot.reports.cluster import Judgement


def needs_judging(
    connection: ClusterConnection, start: Version, catalog_version: str, accepted_calls: tuple[str, ...]
) -> bool:
    readiness = connection.readiness
    if readiness is None or not readiness.is_current(start):
        return True
    return readiness.catalog_version != catalog_version or readiness.accepted_calls != accepted_calls


def with_readiness(
    connection: ClusterConnection, readiness: UpgradeReadiness, judgement: Judgement, accepted: Accepted
) -> tuple[ClusterConnection, Breaks | None, Cleared | None]:
    """Takes in a judgement against the next minor."""
    target, before = judgement.target, connection.readiness
    if before and before.target.minor != target.minor:
        connection, before = replace(connection, known_blockers=()), None
    unaccepted = [each for each in judgement.breaks if not accepted.of(each.change)]
    new = [each for each in unaccepted if each.subject not in connection.known_blockers]
    breaks = cleared = None
    if before is None:
        breaks = Breaks(target, tuple(new), "first") if new else None
    else:
        # The channel was told that these had cleared, so it hears of their return, but nobody is paged twice.
        added = [each for each in unaccepted if each in new or each.subject not in before.blockers]
        breaks = Breaks(target, tuple(added), "new" if new else "back") if added else None
        gone = tuple(subject for subject in before.blockers if subject not in judgement.blockers)
        cleared = Cleared(target, gone) if gone and not _only_the_rules_changed(before) else None
    return with_known_blockers(replace(connection, readiness=readiness), judgement), breaks, cleared


def _only_the_rules_changed(before: UpgradeReadiness) -> bool:
    """An earlier k8snotes judged this same inventory, so nothing was mended."""
    return before.unverified is None and bool(before.catalog_version)


def has_new_blocker(connection: ClusterConnection, judgement: Judgement, accepted: Accepted) -> bool:
    known = connection.known_blockers
    return any(each.subject not in known and not accepted.of(each.change) for each in judgement.breaks)


def with_known_blockers(connection: ClusterConnection, judgement: Judgement) -> ClusterConnection:
    """A blocker stays known once it is mended, so that a workload that comes and goes pages once."""
    return replace(connection, known_blockers=tuple(dict.fromkeys(connection.known_blockers + judgement.blockers)))


def first_scan(start: Version, judgements: Iterable[Judgement]) -> FirstScan:
    for judgement in judgements:
        if judgement.target.minor > start.minor:
            return FirstScan(judgement.target, judgement.verdict)
    return FirstScan(None, None)


def with_silence(connection: ClusterConnection, now: datetime) -> tuple[ClusterConnection, Silence | None]:
    """A pipeline stores inventories when it pleases, so only a cluster with a token is expected to report."""
    is_expected = connection.token_hash and not connection.skip_stale_warning
    if connection.scanned and is_expected and is_stale(connection.scanned, now):
        return replace(connection, skip_stale_warning=True), Silence(connection.scanned)
    return connection, None
