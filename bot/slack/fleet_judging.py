"""Judging many stored inventories at once, outside the serving process."""

import asyncio
import dataclasses
import logging
import traceback
from collections.abc import Sequence
from datetime import date, datetime
from functools import cache, partial
from typing import NamedTuple

from bot.check.finding import Upgrade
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

BATCH = 50  # Cases for one child, which others' checks wait behind.
_FEW = 2  # So many cost the serving process less than handing the catalog to a child does.


class Case(NamedTuple):
    team: str
    channel: str
    name: str
    start: Version
    target: Version
    received: datetime | None


async def judge_cases(store: Store, catalog: Catalog, cases: Sequence[Case], today: date) -> dict[Case, Judgement]:
    """Leaves out a case whose inventory is gone, or cannot be judged."""
    judged: dict[Case, Judgement] = {}
    for first in range(0, len(cases), BATCH):
        batch = cases[first : first + BATCH]
        packed = {case: await inventories.load_packed(store, case.team, case.channel, case.name) for case in batch}
        for case, outcome in (await _outcomes(catalog, packed, today)).items():
            if isinstance(outcome, str):
                log.error("An inventory of channel %s cannot be judged\n%s", case.channel, outcome)
            else:
                judged[case] = outcome
    return judged


async def _outcomes(catalog: Catalog, packed: dict[Case, bytes | None], today: date) -> dict[Case, Judgement | str]:
    if len(packed) > _FEW:
        try:
            return await check_in_subprocess(
                _judge_all, catalog, packed, today, size=sum(len(b or b"") for b in packed.values())
            )
        except Unavailable as error:  # Slower acks are better than warnings that never go out.
            log.warning("Inventories are judged in the serving process: %s", error)
    return await asyncio.to_thread(_judge_all, catalog, packed, today)


def _judge_all(catalog: Catalog, packed: dict[Case, bytes | None], today: date) -> dict[Case, Judgement | str]:
    """A string is the traceback of one cluster's fault, which must not silence the others."""
    upgrade = cache(partial(Upgrade, catalog))
    outcomes: dict[Case, Judgement | str] = {}
    for case, blob in packed.items():
        if (cluster := unpack(blob, ClusterInventory)) is None:
            continue
        try:
            judged = judge_cluster(cluster, upgrade(case.start, case.target), today, case.received)
        except Exception:
            outcomes[case] = traceback.format_exc()
            continue
        # A fleet's judgements are held together, and its inventories need not be.
        summary = ClusterInventory(1, cluster.version, cluster.provider, unused=cluster.unused, unread=cluster.unread)
        outcomes[case] = dataclasses.replace(judged, inventory=summary)
    return outcomes
