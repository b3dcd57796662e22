"""`plan`: which clusters to upgrade first, and each one's steps."""

import asyncio
import hashlib
import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import msgpack
from msgspec.structs import replace

from bot.commands.arguments import (
    Question,
    choose_each,
    choose_start,
    choose_version,
    expand,
    names_version,
    read_question,
    refusals,
)
from bot.commands.command import Lookup, LookupContext, Result, StoredScan
from bot.errors import BadInput
from bot.model.catalog import Catalog
from bot.model.chosen import ChosenVersion
from bot.model.connection import is_stale
from bot.model.inventory import ClusterInventory
from bot.model.packing import unpack
from bot.model.source import Freshness
from bot.model.version import Version, parse_version
from bot.model.watch import matching
from bot.render.answer import Answer
from bot.render.plan import FleetPlan, fleet_page, fleet_screen, fleet_whole, plan_json
from bot.render.ticket import steps_screen, ticket, ticket_to_paste
from bot.reports.plan import (
    ClusterPlan,
    Scan,
    Upstream,
    by_end_of_support,
    fleet_data_gaps,
    plan_cluster,
    supported_target,
)
from bot.reports.scan_sources import accepted_calls
from bot.sync.subprocesses import check_in_subprocess

_EVERY_CLUSTER = ("all", "fleet", "everything", "clusters")
_FILLERS = ("for", "the", "our", "upgrade", "upgrades")
_MARKDOWN = re.compile(r"(?<!\S)(?:--|—)markdown(?!\S)", re.I)  # A keyboard may join the dashes.
_PLANNED_IN_PROCESS = 2  # So few cost the serving process less than handing the catalog to a child does.
_KEPT_FLEETS = 8

_Work = tuple[ChosenVersion, Version, StoredScan | None, tuple[str, ...]]  # With its target and its accepted calls.

_recent: dict[bytes, asyncio.Task[list[ClusterPlan]]] = {}  # By `_digest`, the least recently asked for first.


def _read(rest: str, context: LookupContext) -> Question:
    return read_question(_MARKDOWN.sub("section:ticket", rest), context)


def _names(words: Iterable[str], context: LookupContext) -> list[str]:
    """Without the words that only say "every cluster", unless a cluster has such a name."""
    return [word for word in words if word.lower() not in (*_EVERY_CLUSTER, *_FILLERS) or context.cluster(word)]


def _fits(rest: str, context: LookupContext) -> bool:
    try:
        words = _read(rest, context).words
    except BadInput:
        return False
    return all(names_version(word, context) for word in _names(words, context))


def is_about_fleet(rest: str, context: LookupContext) -> bool:
    """Whether the words after `upgrade` start with several clusters, which no one report can speak for."""
    first = next(iter(rest.lower().split()), "")
    is_several = first in _EVERY_CLUSTER or len(matching(first, [watch.name for watch in context.watches])) > 1
    if not is_several or context.cluster(first) or not _fits(rest, context):
        return False
    question = _read(rest, context)
    return not (question.scope or question.section)  # Only the report has filters and sections of notes.


async def _plan(rest: str, context: LookupContext) -> Result:
    question = _read(rest, context)
    if question.scope:
        raise BadInput("A plan takes no filter: it has every step that a cluster needs.")
    fleet = await plan_fleet(question.words, context)
    return Result(lambda: _answer(fleet, question, context), lambda: [_json(fleet, question.section)])


def _answer(fleet: FleetPlan, question: Question, context: LookupContext) -> Answer:
    only = fleet.plans[0] if len(fleet.plans) == 1 and not fleet.refused else None
    if question.section == "ticket" and only is None:
        raise BadInput(f"A ticket is for one cluster, as in: {fleet.steps_button(fleet.plans[0]).command} --markdown")
    if only and question.section == "ticket":
        return ticket_to_paste(only) if context.in_slack else ticket(only)
    if question.section:
        return fleet_page(fleet, question.section, question.page if context.in_slack else None)
    if only:
        return steps_screen(only, fleet.command) if context.in_slack else ticket(only)
    return fleet_screen(fleet) if context.in_slack else fleet_whole(fleet)


def _json(fleet: FleetPlan, section: str | None) -> dict[str, object]:
    document = plan_json(fleet)
    return {section: document[section], "gaps": document["gaps"]} if section in document else document


async def plan_fleet(words: Sequence[str], context: LookupContext) -> FleetPlan:
    """The words are clusters, patterns or versions, and last a target. With none of the former, it is every cluster."""
    names = _names(words, context)
    target_word = names.pop() if names and parse_version(names[-1]) else ""
    target = choose_version(target_word, context, "target") if target_word else None
    clusters, refused = _clusters(names, context)
    watches = {watch.name: watch for cluster in clusters if (watch := context.cluster(cluster.cluster or ""))}
    scans, calls = await context.stored_scans(list(watches.values())), accepted_calls(await context.acks())

    work: list[_Work] = []
    for cluster in clusters:
        name = cluster.cluster or ""
        if target and target.provider and not (name or cluster.provider):  # As in: plan 1.33 1.35-eks
            cluster = replace(cluster, provider=target.provider)
        own_calls = calls if watches.get(name) in context.watches else ()
        work.append((cluster, _target_for(cluster, target, context), scans.get(name), own_calls))
    if context.in_slack and len(work) > _PLANNED_IN_PROCESS:
        plans = await _plan_in_child(work, context)
    else:
        plans = await asyncio.to_thread(_plan_all, context.catalog, context.freshness, context.now, work)
    command = " ".join(["plan", *names, target_word]).strip()
    return FleetPlan(plans, target_word, command, refusals(refused), fleet_data_gaps(context.catalog, plans))


def _clusters(names: Sequence[str], context: LookupContext) -> tuple[list[ChosenVersion], dict[str, str]]:
    """Also gives the reason for each watched cluster whose version is not known."""
    if not names and not context.watches:
        where = "record this channel's clusters with: watch prod 1.34.2" if context.in_slack else "add --channel ID"
        raise BadInput(f"There is no cluster to plan for. Give two versions, as in: plan 1.33.4 1.36, or {where}")
    named = [name.lower() for word in names for name in expand(word, context)]
    clusters, refused = choose_each(named or [watch.name for watch in context.watches], choose_start, context)
    if not clusters:
        raise BadInput(" ".join(refusals(refused)))
    return clusters, refused


def _target_for(cluster: ChosenVersion, target: ChosenVersion | None, context: LookupContext) -> Version:
    if target is None:
        return supported_target(context.catalog, cluster, context.now.date())
    asks_for_patch = cluster.picks_patch and not target.assumed
    return target.version if asks_for_patch or target.version.minor != cluster.version.minor else cluster.version


async def _plan_in_child(work: Sequence[_Work], context: LookupContext) -> list[ClusterPlan]:
    """A plan's buttons, and people who ask at the same time, share one run for as long as nothing changes."""
    key = _digest(work, context)
    task = _recent.pop(key, None)
    if task is None or (task.done() and (task.cancelled() or task.exception())):
        run = check_in_subprocess(_plan_all, context.catalog, context.freshness, context.now, stream=work)
        task = asyncio.create_task(run)
    _recent[key] = task
    if len(_recent) > _KEPT_FLEETS:
        del _recent[next(iter(_recent))]
    return await asyncio.shield(task)


def _digest(work: Iterable[_Work], context: LookupContext) -> bytes:
    """Of all that the plans depend on. The time counts only by its day, and by what has grown stale."""
    now, freshness = context.now, context.freshness
    digest = hashlib.sha256(msgpack.encode((context.snapshot.version, freshness, freshness.is_stale(now), now.date())))
    for cluster, target, stored, calls in work:
        digest.update(msgpack.encode((cluster, target, stored, calls, stored and is_stale(stored.scanned, now))))
    return digest.digest()


def _plan_all(catalog: Catalog, freshness: Freshness, now: datetime, work: Iterable[_Work]) -> list[ClusterPlan]:
    """Only one inventory is unpacked at a time."""
    upstream, plans = Upstream(catalog, freshness, now), []
    for cluster, target, stored, calls in work:
        inventory = unpack(stored.packed, ClusterInventory) if stored else None
        scan = Scan(inventory, stored.scanned, calls) if stored and inventory else None
        plans.append(plan_cluster(upstream, cluster, target, scan))
    return by_end_of_support(plans)


PLAN = Lookup("plan", "plan 1.36", "Which clusters to upgrade first, and each one's steps", _plan, _fits)
