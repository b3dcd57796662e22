"""The commands that change and list a channel's subscriptions, and preview what they would post."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from bot.catalog.coverage import resolve
from bot.commands import channels, undo
from bot.commands.command import Command, LookupContext
from bot.commands.context import Caller, Context
from bot.commands.subscribe_dialog import Mistakes, subscribe_dialog
from bot.errors import BadInput
from bot.model.subscription import ALL, Options, Subscriber, Subscription, Timetable, Topic
from bot.model.version import Version, parse_version
from bot.notifications import digest
from bot.notifications.backups import subscriber_of
from bot.notifications.planning import News
from bot.notifications.selection import Selector
from bot.notifications.subscriptions import SubscriptionRequest, is_request, parse_request, with_topics, without_topics
from bot.render.answer import Answer
from bot.render.digest import leftovers_answer, preview_answer, topic_names
from bot.render.subscriptions import subscribed, subscriptions_answer, unsubscribed
from bot.render.thread import to_thread
from bot.store import backups, outbox, subscriptions
from bot.sync.snapshot import Snapshot

_DIGEST_LIST = re.compile(r"\b(urgent|others)(?: page:([1-9]\d{0,3}))?$", re.ASCII)


async def subscribe(request: SubscriptionRequest, context: Context) -> Answer:
    """Stores the change and queues its announcement in one step, so neither happens without the other."""
    caller = channels.editor_of(context)
    store, team, channel = caller.store, caller.team, caller.channel
    await channels.check_access(caller.slack, store, team, channel)
    options = await _options(request, caller)
    while True:
        read = await subscriptions.load(store, team, channel)
        before = {each.topic.key: each.options for each in read.subscriber.subscriptions}
        topics = [topic for topic in request.topics if before.get(topic.key) != options]
        if not topics:
            return subscriptions_answer(read.subscriber, lead="Already subscribed, so nothing has changed.")
        with _about("terms" if any(topic.term for topic in topics) else "sigs"):
            subscriber = with_topics(read.subscriber, topics, options, caller.user, context.now)
        updated = all(topic.key in before for topic in topics)
        announcement = to_thread(subscribed(caller.user, topics, options, updated))
        if await subscriptions.save(store, read, subscriber, [announcement]):
            lead = "Updated." if updated else "Subscribed, from the next release on."
            if Topic("etcd") in topics:
                lead += " That is SIG etcd's notes in Kubernetes. For etcd's own, subscribe to project:etcd."
            return subscriptions_answer(subscriber, lead=lead)


async def _options(request: SubscriptionRequest, caller: Caller) -> Options:
    timetable, ping = None, request.ping
    if when := request.when:
        with _about("zone"):
            zone = when.zone or await channels.time_zone(caller.slack, caller.user)
        timetable = Timetable(when.at, zone, when.weekday)
    if ping:
        try:
            with _about("ping"):
                ping = await channels.find_group(caller.slack, ping)
        except Mistakes:  # The dialog offers the handle of a group that Slack may not list.
            current = (await subscriptions.load(caller.store, caller.team, caller.channel)).subscriber.subscriptions
            known = {group.handle.lower(): group for each in current if (group := each.options.ping)}
            if ping.handle not in known:
                raise
            ping = known[ping.handle]
    return Options(timetable, ping, request.prereleases, request.breaking, request.minimal)


@contextmanager
def _about(field: str) -> Iterator[None]:
    """Puts a complaint under that field of the dialog."""
    try:
        yield
    except BadInput as error:
        raise Mistakes({field: str(error)}) from None


async def _subscribe(rest: str, context: Context) -> Answer | None:
    caller = channels.editor_of(context)
    if rest.strip():
        return await subscribe(parse_request(rest), context)
    if caller.trigger is None:  # A mention cannot open a dialog, but the list's button can.
        return await _list(rest, context)
    # The trigger lasts three seconds. If Slack is slow to tell, access is still checked on submission.
    with suppress(TimeoutError, channels.Refusal):
        await asyncio.wait_for(channels.check_access(caller.slack, caller.store, caller.team, caller.channel), 1.2)
    read = await subscriptions.load(caller.store, caller.team, caller.channel)
    dialog = subscribe_dialog(caller.channel, read.subscriber.subscriptions)
    try:
        await channels.ask(caller.slack.views_open(trigger_id=caller.trigger, view=dialog))
    except channels.Refusal as refusal:
        raise BadInput(f"The dialog did not open ({refusal.error}). Try again, or type: subscribe node") from None
    return None


async def _unsubscribe(rest: str, context: Context) -> Answer:
    caller = channels.editor_of(context)
    store, team, channel = caller.store, caller.team, caller.channel
    if not rest.strip():
        return await _list(rest, context, lead="Name what to unsubscribe from, or all.")
    request = parse_request(rest)
    if request != SubscriptionRequest(request.topics):
        raise BadInput("To drop an option, subscribe again without it. Unsubscribe takes only SIGs, terms or all.")
    pause = await outbox.paused(store, team, channel)
    while True:
        read = await backups.load_without_inventories(store, team, channel)
        before = subscriber_of(read.channel)
        current = {each.topic.key: each.topic for each in before.subscriptions}
        named = list(current.values()) if Topic(ALL) in request.topics else request.topics
        ended = [current[topic.key] for topic in named if topic.key in current]
        absent = [topic for topic in named if topic.key not in current]
        lead = f"There was no subscription to {topic_names(absent)}." if absent else ""
        if not ended:
            return subscriptions_answer(before, pause, lead)
        after = without_topics(before, {topic.key for topic in ended})
        kept = replace(read.channel, subscriptions=after.subscriptions, log=after.log)
        announcement = unsubscribed(caller.user, ended, after.subscriptions)
        if removal := await undo.remove(store, read, kept, context.now, announcement):
            answer = subscriptions_answer(after, pause, f"Unsubscribed from {topic_names(ended)}. {lead}".strip())
            return undo.with_undo_button(answer, removal)


async def _list(_: str, context: Context, lead: str = "") -> Answer:
    caller = channels.caller_of(context)
    read = await subscriptions.load(caller.store, caller.team, caller.channel)
    return subscriptions_answer(read.subscriber, await outbox.paused(caller.store, caller.team, caller.channel), lead)


def _fits(rest: str, _: LookupContext) -> bool:
    return is_request(rest)


async def _preview(rest: str, context: Context) -> Answer:
    """`preview [VERSION...]`. A digest's buttons add `urgent` or `others`, and then `page:N`."""
    listing = _DIGEST_LIST.search(rest := " ".join(rest.lower().split()))
    if (caller := context.caller) and not caller.outsider:
        subscriber = (await subscriptions.load(caller.store, caller.team, caller.channel)).subscriber
    else:  # The console and outsiders get what `subscribe all` would bring.
        subscriber = Subscriber("", "", (Subscription(Topic(ALL), Options(), context.now, ""),))
    if not subscriber.subscriptions:
        return subscriptions_answer(subscriber)
    prereleases = any(each.options.prereleases for each in subscriber.subscriptions)
    releases = _releases_named(_DIGEST_LIST.sub("", rest).split(), context) or _latest_releases(
        context.snapshot, prereleases
    )
    selector = Selector(context.catalog)
    if listing is None:
        shown = await asyncio.to_thread(digest.preview, selector, releases, subscriber.subscriptions)
        return preview_answer(shown, prereleases)
    leftovers = await asyncio.to_thread(selector.leftovers, releases, subscriber.subscriptions)
    urgent = listing[1] == "urgent"
    return leftovers_answer(releases, leftovers.urgent if urgent else leftovers.others, urgent, int(listing[2] or 1))


def _releases_named(words: list[str], context: Context) -> list[Version]:
    if len(words) > digest.MAX_COUNTED_RELEASES:
        raise BadInput(f"A preview takes up to {digest.MAX_COUNTED_RELEASES} releases.")
    releases = {resolve(context.catalog, typed, "start") for typed in map(parse_version, words) if typed}
    if unread := sorted(releases - context.catalog.by_release.keys()):
        raise BadInput(f"The notes of {unread[0]} have not been read, so what it would post is not known.")
    return sorted(releases, reverse=True)


def _latest_releases(snapshot: Snapshot, prereleases: bool) -> list[Version]:
    """Those that landed last, or the highest if the bot has seen none land."""
    known = [release for release in snapshot.catalog.by_release if prereleases or not release.prerelease]
    if not known:
        raise BadInput("No final release is known yet, so there is nothing to preview.")
    news = News(snapshot.catalog, snapshot.ledger)
    landed = [release for release in news.newest_first if prereleases or not release.prerelease]
    wave = [release for release in landed if news.landed[release] == news.landed[landed[0]]]
    return sorted(wave, reverse=True)[: digest.MAX_COUNTED_RELEASES] or [max(known)]


def _fits_preview(rest: str, _: LookupContext) -> bool:
    return all(map(parse_version, _DIGEST_LIST.sub("", " ".join(rest.lower().split())).split()))


COMMANDS = (
    Command(
        "subscribe",
        "subscribe node network",
        'Digests for SIGs, all, a "term" or an add-on. Options: daily 09:00, weekly mon 09:00, ping @group, '
        "prereleases, breaking, minimal",
        _subscribe,
        _fits,
        slow=True,
    ),
    Command("unsubscribe", "unsubscribe node", "Ends a subscription here, or all of them", _unsubscribe, _fits),
    Command("subscriptions", "subscriptions", "What this channel hears of", _list),
    Command(
        "preview",
        "preview",
        "What the latest release, or one you name, would have posted here",
        _preview,
        _fits_preview,
    ),
)
