"""Judging many stored inventories at once, outside the serving process."""

import asyncio
import dataclasses
import logging
import traceback
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

from bot.check.finding import Finding, Severity
from bot.check.upgrade import Upgrade
from bot.errors import Unavailable
from bot.model.catalog import Catalog
from bot.model.inventory import ClusterInventory
from bot.model.packing import unpack
from bot.model.version import Version
from bot.reports.cluster import Judgement, judge_cluster
from bot.store import inventories
from bot.store.connection import Store
from bot.sync.subprocesses import check_in_subprocess

log = logging.getLogger(__name__)

BATCH_SIZE = 50  # For one child process. Users' checks wait behind it, so it must end soon.
_JUDGED_IN_PROCESS = 2  # So few cost the serving process less than handing the catalog to a child does.
_NAMED_FINDINGS = 30  # Of one severity. No warning names more, unless they break.


class ClusterUpgrade(NamedTuple):
    """An upgrade to judge a stored inventory against."""

    team: str
    channel: str
    name: str
    start: Version
    target: Version
    scanned: datetime
    accepted_calls: tuple[str, ...]


_Packed = tuple[ClusterUpgrade, bytes | None]  # With the cluster's inventory, unless that is gone.
_Outcomes = dict[ClusterUpgrade, Judgement | str]


async def judge_upgrades(
    store: Store, catalog: Catalog, upgrades: Sequence[ClusterUpgrade], now: datetime
) -> dict[ClusterUpgrade, Judgement]:
    """Leaves out an upgrade whose inventory is gone, or cannot be judged."""
    judged: dict[ClusterUpgrade, Judgement] = {}
    for first in range(0, len(upgrades), BATCH_SIZE):
        batch = upgrades[first : first + BATCH_SIZE]
        packed = [(each, await inventories.load_packed(store, each.team, each.channel, each.name)) for each in batch]
        for each, outcome in (await _outcomes(catalog, packed, now)).items():
            if isinstance(outcome, str):
                log.error("An inventory of channel %s cannot be judged\n%s", each.channel, outcome)
            else:
                judged[each] = outcome
    return judged


async def _outcomes(catalog: Catalog, packed: Sequence[_Packed], now: datetime) -> _Outcomes:
    """A batch that a child fails on is halved, and so on down to the few that the serving process can afford.

    If no child runs at all, everything ends up here: slower acks are better than warnings that never go out.
    """
    if len(packed) <= _JUDGED_IN_PROCESS:
        return await asyncio.to_thread(_judge_all, catalog, now, packed)
    try:
        return await check_in_subprocess(_judge_all, catalog, now, stream=packed)
    except Unavailable as error:
        log.warning("%d inventories are judged again in two halves: %s", len(packed), error)
    middle = len(packed) // 2
    return await _outcomes(catalog, packed[:middle], now) | await _outcomes(catalog, packed[middle:], now)


def _judge_all(catalog: Catalog, now: datetime, packed: Iterable[_Packed]) -> _Outcomes:
    """A string is the traceback of one cluster's fault, which must not silence the others."""
    upgrade = cache(partial(Upgrade, catalog))
    outcomes: _Outcomes = {}
    for each, blob in packed:
        if (cluster := unpack(blob, ClusterInventory)) is None:
            continue
        try:
            judged = judge_cluster(cluster, upgrade(each.start, each.target), now, each.scanned, each.accepted_calls)
        except MemoryError:  # This is the batch's fault, and not the cluster's.
            raise
        except Exception:
            outcomes[each] = traceback.format_exc()
        else:
            outcomes[each] = _for_warnings(judged)
    return outcomes


def _for_warnings(judged: Judgement) -> Judgement:
    """All of a fleet's judgements are in memory at once, so each keeps only what warnings read."""
    findings: list[Finding] = []
    named: defaultdict[Severity, list[Finding]] = defaultdict(list)
    for finding in judged.findings:
        if finding.severity == "breaks" or len(named[finding.severity]) < _NAMED_FINDINGS:
            named[finding.severity].append(finding)
        # Those past the limit are only counted, so the last that is named stands in for each of them.
        findings.append(named[finding.severity][-1])
    cluster = judged.inventory
    summary = ClusterInventory(1, cluster.version, cluster.provider, unused=cluster.unused, unread=cluster.unread)
    return dataclasses.replace(judged, findings=findings, inventory=summary, versions=())
