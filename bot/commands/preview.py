"""`preview`: what a release would have posted in this channel."""

import asyncio
import re

from bot.catalog.coverage import resolve
from bot.commands.command import Command, LookupContext
from bot.commands.context import Context
from bot.errors import BadInput
from bot.model.subscription import ALL, Options, Subscriber, Subscription, Topic
from bot.model.version import Version, parse_version
from bot.notifications import digest
from bot.notifications.planning import News
from bot.notifications.selection import Selector
from bot.render.answer import Answer
from bot.render.digest import leftovers_answer, preview_answer
from bot.render.subscriptions import subscriptions_answer
from bot.store import subscriptions
from bot.sync.snapshot import Snapshot

_LIST = re.compile(r"\b(urgent|others)(?: page:([1-9]\d{0,3}))?$", re.ASCII)


async def _preview(rest: str, context: Context) -> Answer:
    """`preview [VERSION...]`. A digest's buttons add `urgent` or `others`, and then `page:N`."""
    listing = _LIST.search(rest := " ".join(rest.lower().split()))
    if (caller := context.caller) and not caller.outsider:
        subscriber = (await subscriptions.load(caller.store, caller.team, caller.channel)).subscriber
    else:  # The console and outsiders get what `subscribe all` would bring.
        subscriber = Subscriber("", "", (Subscription(Topic(ALL), Options(), context.now, ""),))
    if not subscriber.subscriptions:
        return subscriptions_answer(subscriber)
    prereleases = any(each.options.prereleases for each in subscriber.subscriptions)
    releases = _named(_LIST.sub("", rest).split(), context) or _latest(context.snapshot, prereleases)
    selector = Selector(context.catalog)
    if listing is None:
        shown = await asyncio.to_thread(digest.preview, selector, releases, subscriber.subscriptions)
        return preview_answer(shown, prereleases)
    leftovers = await asyncio.to_thread(selector.leftovers, releases, subscriber.subscriptions)
    urgent = listing[1] == "urgent"
    return leftovers_answer(releases, leftovers.urgent if urgent else leftovers.others, urgent, int(listing[2] or 1))


def _named(words: list[str], context: Context) -> list[Version]:
    if len(words) > digest.MAX_COUNTED_RELEASES:
        raise BadInput(f"A preview takes up to {digest.MAX_COUNTED_RELEASES} releases.")
    releases = {resolve(context.catalog, typed, "start") for typed in map(parse_version, words) if typed}
    if unread := sorted(releases - context.catalog.by_release.keys()):
        raise BadInput(f"The notes of {unread[0]} have not been read, so what it would post is not known.")
    return sorted(releases, reverse=True)


def _latest(snapshot: Snapshot, prereleases: bool) -> list[Version]:
    """Those that landed last, or the highest if the bot has seen none land."""
    known = [release for release in snapshot.catalog.by_release if prereleases or not release.prerelease]
    if not known:
        raise BadInput("No final release is known yet, so there is nothing to preview.")
    news = News(snapshot.catalog, snapshot.ledger)
    landed = [release for release in news.newest_first if prereleases or not release.prerelease]
    wave = [release for release in landed if news.landed[release] == news.landed[landed[0]]]
    return sorted(wave, reverse=True)[: digest.MAX_COUNTED_RELEASES] or [max(known)]


def _fits(rest: str, _: LookupContext) -> bool:
    return all(map(parse_version, _LIST.sub("", " ".join(rest.lower().split())).split()))


COMMANDS = (
    Command("preview", "preview", "What the latest release, or one you name, would have posted here", _preview, _fits),
)
