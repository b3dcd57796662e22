"""The commands that change and list a channel's watches."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.catalog.coverage import resolve
from bot.commands import channels, undo
from bot.commands.command import Command, LookupContext, Result
from bot.commands.context import Context
from bot.commands.risks import risks_of
from bot.errors import BadInput
from bot.model.backup import Removal
from bot.model.catalog import Catalog
from bot.model.chosen import ChosenVersion
from bot.model.subscription import Group
from bot.model.version import Version, parse_version
from bot.model.watch import Ack, Fleet, Watch, is_pattern, matching
from bot.notifications import watches as watching
from bot.notifications.backups import fleet_of
from bot.notifications.warnings import WarningPlanner
from bot.notifications.watches import WatchRequest, is_watch_request, parse_cluster_version, parse_watch, split_words
from bot.render.answer import Answer
from bot.render.fleet_status import status_json
from bot.render.risks import fleet_risks, risks_blocks
from bot.render.thread import to_thread
from bot.render.watches import announcement, watch_json, watched_answer, watches_answer, which_clusters, which_version
from bot.reports.filters import Scope
from bot.reports.fleet_status import fleet_status
from bot.store import backups, inventories, outbox, watches
from bot.store.connection import Store
from bot.text import few

if TYPE_CHECKING:
    from slack_sdk.web.async_client import AsyncWebClient

_PATCHES_OFFERED = 6
_RISKS_SHOWN = 6


async def record(store: Store, team: str, channel: str, request: WatchRequest, context: Context) -> list[Watch]:
    """Returns the watches that the request names, as they now are."""
    catalog = context.catalog
    _, fleet = await _change(
        store, team, channel, context, lambda fleet: watching.with_request(fleet, request, catalog, context.now)
    )
    return [watching.find_watch(fleet, cluster.name) for cluster in watching.expanded(fleet, request).clusters]


async def unwatch(
    store: Store, team: str, channel: str, user: str | None, words: Sequence[str], now: datetime
) -> tuple[list[str], Removal | None]:
    """Ends those clusters' watches and tokens, and drops their inventories, in one step that `undo` reverses."""
    while True:
        read = await backups.load_without_inventories(store, team, channel)
        before = read.channel
        names = watching.names_to_end(fleet_of(before), [cluster.name for cluster in before.clusters], words)
        if not names:
            return [], None
        kept = replace(
            before,
            watches=tuple(watch for watch in before.watches if watch.name not in names),
            clusters=tuple(cluster for cluster in before.clusters if cluster.name not in names),
        )
        news = announcement(user, fleet_of(before), fleet_of(kept))
        if removal := await undo.remove(store, read, kept, now, news):
            return names, removal


async def with_known_groups(slack: "AsyncWebClient", request: WatchRequest) -> WatchRequest:
    if isinstance(request.ping, Group):
        request = request._replace(ping=await channels.find_group(slack, request.ping))
    if isinstance(request.page, Group):
        request = request._replace(page=await channels.find_group(slack, request.page))
    return request


async def _change(
    store: Store, team: str, channel: str, context: Context, edit: Callable[[Fleet], Fleet]
) -> tuple[Fleet, Fleet]:
    """Stores the change and queues its announcement in one step. Returns the fleet before and after."""
    planner = WarningPlanner(context.catalog, context.snapshot.ledger, context.now)
    while True:
        read = await watches.load(store, team, channel)
        fleet = edit(read.fleet)
        if fleet.shared:
            watching.check_shared_names(read.fleet, fleet, (await watches.visible_watches(store, team, channel))[1])
        logs = planner.logs_after(read.fleet, fleet, read.logs)
        news = announcement(context.caller.user if context.caller else None, read.fleet, fleet)
        if await watches.save(store, read, fleet, logs, [to_thread(news)] if news else []):
            return read.fleet, fleet


async def _watch(rest: str, context: Context) -> Answer:
    words = split_words(rest.lower())
    if not words:
        return await _list(context)
    caller = channels.editor_of(context)
    if words[0] == "upgraded":
        return await _upgraded(words[1:], context)
    request = parse_watch(rest)
    # Only for a new cluster, so that an update goes through while Slack's API is in trouble.
    known = {watch.name for watch in context.watches}
    if any(each.version and each.name not in known and not is_pattern(each.name) for each in request.clusters):
        await channels.check_access(caller.slack, caller.store, caller.team, caller.channel)
    request = await with_known_groups(caller.slack, request)
    named = await record(caller.store, caller.team, caller.channel, request, context)
    if not named:
        return await _list(context, "Updated.")
    pause = await outbox.paused(caller.store, caller.team, caller.channel)
    risks = await asyncio.to_thread(_risks, named, await context.acks(), context)
    return watched_answer(named, assumptions(request, named), pause, risks, context.catalog)


def assumptions(request: WatchRequest, named: Sequence[Watch]) -> list[str]:
    """A sentence for each minor that was typed without its patch."""
    versions = {watch.name: watch.version for watch in named}
    sentences = []
    for cluster in request.clusters:
        if cluster.version and cluster.version.bare:
            names = matching(cluster.name, versions)
            line, taken = cluster.version.version.line, versions[names[0]]
            sentences.append(f"Took {few(names)}'s {line} as {taken}; give its patch for exact answers.")
    return sentences


def _risks(named: Sequence[Watch], acks: Sequence[Ack], context: Context) -> Answer:
    fleet = [risks_of(ChosenVersion.of(watch), Scope(), acks, context) for watch in named]
    if len(fleet) == 1:
        return Answer("", risks_blocks(fleet[0], context.now, _RISKS_SHOWN))
    return fleet_risks(fleet, context.now, " ".join(["risks", *(watch.name for watch in named)]))


async def _upgraded(words: list[str], context: Context) -> Answer:
    """`watch upgraded [NAME...] [VERSION]`, which a warning's button runs. It asks for whatever is left out.

    `all` is every cluster on that version's own line.
    """
    caller = channels.editor_of(context)
    typed = parse_cluster_version(words.pop()) if words and parse_version(words[-1]) else None
    if not words and context.watches and typed is None:
        return which_clusters(context.watches, context.catalog)
    if not words or (words == ["all"] and typed is None):
        raise BadInput("Name the clusters and their new version, as in: watch upgraded eu us 1.34.4")
    watched = [watch.name for watch in context.watches]
    matches = {word: matching(word, watched) for word in words}
    if typed and "all" in words:
        matches["all"] = [watch.name for watch in context.watches if watch.version.minor == typed.version.minor]
    names = {name for found in matches.values() for name in found}
    if not (present := [watch for watch in context.watches if watch.name in names]):
        return await _list(context, "That is not watched here, so nothing was changed.")
    if typed is None:
        return which_version([word for word in words if matches[word]], _likely_versions(present, context.catalog))
    version = resolve(context.catalog, typed, "start")
    before, after = await _change(
        caller.store,
        caller.team,
        caller.channel,
        context,
        lambda fleet: watching.with_upgrades(fleet, names, version, context.now),
    )
    moved = [watch.name for watch in after.watches if watch not in before.watches]
    lead = f"Recorded {few(moved)} at {version}." if moved else f"Already recorded at {version} or later."
    unknown = [word[:80] for word, found in matches.items() if not found]
    return await _list(context, f"{lead} Not watched here: {few(unknown)}." if unknown else lead)


def _likely_versions(present: Sequence[Watch], catalog: Catalog) -> list[Version]:
    """The newest patch of their own line, the last few of the next minor, and the newest of each one after it."""
    oldest = min(watch.version for watch in present)
    finals = [release.version for release in catalog.releases if not release.version.prerelease]
    own = [version for version in finals if version.minor == oldest.minor and version > oldest][-1:]
    patches = [version for version in finals if version.minor == oldest.minor + 1][-_PATCHES_OFFERED:]
    later = [
        newest for minor, newest in catalog.notes_up_to.items() if minor > oldest.minor + 1 and not newest.prerelease
    ]
    return own + patches + later[:_PATCHES_OFFERED]


async def _unwatch(rest: str, context: Context) -> Answer:
    caller = channels.editor_of(context)
    names = [word for word in split_words(rest.lower()) if not parse_version(word)]  # As in `unwatch prod 1.33.3`.
    if not names:
        return await _list(context, "Name the clusters to unwatch, or all.")
    ended, removal = await unwatch(caller.store, caller.team, caller.channel, caller.user, names, context.now)
    if removal is None:
        return await _list(context)
    return undo.with_undo_button(await _list(context, f"Stopped watching {few(ended)}."), removal)


async def _list(context: Context, lead: str = "") -> Answer:
    return (await _watches("", context, lead)).answer()


async def _watches(pattern: str, context: Context, lead: str = "") -> Result:
    """All at a glance or, in detail, those that match a pattern."""
    channel = channels.channel_of(context)
    fleet = (await watches.load(*channel)).fleet
    shown = fleet.watches
    if pattern:
        names = matching(pattern, [watch.name for watch in fleet.watches])
        if not names:
            raise BadInput(f"No cluster watched here matches “{pattern[:80]}”.")
        shown = tuple(watch for watch in fleet.watches if watch.name in names)
    if len(shown) < len(fleet.watches):
        lead = f"Only those that match {pattern}."
    pause, now = await outbox.paused(*channel), context.now
    catalog = context.loaded.catalog if context.loaded else Catalog()
    clusters = fleet_status(shown, (await inventories.load(*channel)).connections, catalog, now)
    return Result(
        lambda: watches_answer(fleet, clusters, context.shared_watches, now, pause, lead, in_detail=bool(pattern)),
        lambda: [{"clusters": [watch_json(each.watch) | status_json(each, now) for each in clusters]}],
    )


def _fits_list(rest: str, context: LookupContext) -> bool:
    return not rest or bool(matching(rest, [watch.name for watch in context.watches]))


def _fits_watch(rest: str, context: LookupContext) -> bool:
    return is_watch_request(rest, [watch.name for watch in context.watches])


WATCHES = Command(
    "watches", "watches", "What this channel's clusters run, and which are ready to upgrade", _watches, _fits_list
)
COMMANDS = (
    Command(
        "watch",
        "watch prod 1.33.3 page @oncall",
        "Warns this channel of CVEs, serious fixes and end of life, and pages only for cause. Options: on aks, "
        "eol 2027-03-31, ping @group (for every warning), shared",
        _watch,
        _fits_watch,
        slow=True,
    ),
    Command("unwatch", "unwatch prod", "Ends a watch here, or all of them", _unwatch, lambda *_: True),
    undo.UNDO,
    WATCHES,
)
