"""What one channel has yet to hear of, and what its delivery log then becomes.

When a daily or weekly digest is due.
"""

import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.catalog.cves import fixes_cve
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.ledger import NEVER, OPEN_FOR, Ledger
from bot.model.subscription import DigestLog, Mark, Subscription, Timetable
from bot.model.support import CVE_ID, Cve
from bot.model.version import Version
from bot.notifications.digest import Digest, Matches, compose
from bot.notifications.ledger import note_keys
from bot.notifications.selection import Interest, Reason, Selector, is_alarming, reason_for


def next_after(timetable: Timetable, moment: datetime) -> datetime:
    """In UTC. A local time that a clock change repeats is due once, and one that it skips is due after the gap."""
    zone = ZoneInfo(timetable.zone)
    day = moment.astimezone(zone).date() - timedelta(days=1)  # A skipped time may spill over midnight.
    while True:
        due = datetime.combine(day, timetable.at, zone).astimezone(UTC)
        if due > moment and timetable.weekday in (None, day.weekday()):
            return due
        day += timedelta(days=1)


def next_due(subscription: Subscription, position: DigestLog) -> datetime | None:
    """None if it is sent as releases land."""
    if subscription.options.timetable is None:
        return None
    start = subscription.changed.get("timetable", subscription.since)
    mark = position.marks.get(subscription.topic.key)
    return next_after(subscription.options.timetable, max(start, mark.ran) if mark else start)


_PRERELEASE = "pre:"  # Logged apart, so that the final is announced even where its candidate was.
_WITH_FIX = "fixed:"  # The feed named this CVE's fix, so a note that says the same is no news.
# A bare key says that a change was told. Behind one of these, it says only that it is no longer news for that reason.
_PREFIXES = {
    Reason.SECURITY: "urgent:",
    Reason.URGENT: "urgent:",
    Reason.DEPRECATION: "deprecation:",
    Reason.BREAKING: "breaking:",
    Reason.FIX: "fix:",
    Reason.MENTION: "mention:",
}


class _Trace(NamedTuple):
    """How a change appears in the log, among the finals or among the pre-releases."""

    known_by: frozenset[str]  # It has been heard if the log has any of these.
    logged_as: frozenset[str]
    landings: tuple[datetime, ...]  # Of its releases that are news, oldest first.

    def behind(self, prefix: str) -> "_Trace":
        known_by, logged_as = (frozenset(prefix + key for key in keys) for keys in (self.known_by, self.logged_as))
        return _Trace(known_by, logged_as, self.landings)


class _Offer(NamedTuple):
    """A change that some interest asks for, with all about it that is the same for every channel."""

    change: Change
    reason: Reason
    alarming: bool
    trace: _Trace
    for_reason: _Trace  # Behind the prefix of its reason.
    latest: int  # The Unix time of its last landing.


class _FeedItem(NamedTuple):
    cve: Cve
    change: Change  # The item as an advisory of no release.
    landed: datetime
    trace: _Trace


class News:
    """One generation's news, prepared once for all channels."""

    def __init__(self, catalog: Catalog, ledger: Ledger) -> None:
        self.ledger = ledger
        self.selector = Selector(catalog)
        self.landed = {Version.parse(name): moment for name, moment in ledger.landed.items()}
        read = catalog.by_release
        # Once a final is out, it speaks for its pre-releases.
        current = (each for each in self.landed if each in read and not (each.prerelease and each.final in read))
        self.newest_first = sorted(current, key=self.landed.__getitem__, reverse=True)
        listed = (cve for cve in catalog.cves if cve.in_feed and cve.id in ledger.cves)
        self.feed = [self._feed_item(cve) for cve in listed]
        self._traces = lru_cache(maxsize=None)(self._trace)
        self.offers = lru_cache(maxsize=65536)(self._offers)

    def trace(self, change: Change, prerelease: bool) -> _Trace:
        return self._traces(change.id, prerelease)

    def _offers(self, release: Version, interest: Interest) -> list[_Offer]:
        offers = []
        for change, reason in self.selector.picks(release, interest):
            trace = self.trace(change, release.prerelease)
            for_reason, latest = trace.behind(_PREFIXES[reason]), math.ceil(trace.landings[-1].timestamp())
            offers.append(_Offer(change, reason, is_alarming(change, reason), trace, for_reason, latest))
        return offers

    def _feed_item(self, cve: Cve) -> _FeedItem:
        landed = self.ledger.cves[cve.id]
        change = Change(cve.id, f"{cve.id}: {cve.title}\n{cve.summary}", (), (), cves=(cve.id,), advisory=True)
        known_by = frozenset({cve.id, *(f"{cve.id}@{release}" for release in cve.fixed)})
        return _FeedItem(cve, change, landed, _Trace(known_by, frozenset({cve.id}), (landed,)))

    def _trace(self, change_id: str, prerelease: bool) -> _Trace:
        change = self.selector.catalog.by_id[change_id]
        keys = {alias for key in note_keys(change) for alias in (key, *self.ledger.aliases.get(key, ()))}
        if prerelease:
            releases = {release for release in change.releases if release.prerelease}
        else:
            undone = {release for release in change.releases if release.prerelease and release.minor in change.reverted}
            releases = {release.final for release in change.releases if release not in undone}
        # An advisory is often written after its fix has shipped, and is news even to those who heard of the fix.
        # A note that named its CVE stands in for it only in the same release; another may have been a stopgap.
        named = CVE_ID.search(change.text) if change.advisory else None
        cves = {f"{cve}@{release}" for cve in ([named[0]] if named else change.cves) for release in releases}
        known_by = {named[0], *cves} if named else keys
        scope = _PRERELEASE if prerelease else ""
        return _Trace(
            frozenset(scope + key for key in known_by),
            frozenset(scope + key for key in (*keys, *known_by, *cves)),
            tuple(sorted(self.landed[release] for release in releases if release in self.landed)),
        )


class DigestPlan(NamedTuple):
    digest: Digest | None  # None if there is nothing to say.
    position: DigestLog


def plan(news: News, subscriptions: Sequence[Subscription], position: DigestLog, now: datetime) -> DigestPlan:
    """Runs the subscriptions that are due. The position must be stored in the same step that queues the digest."""
    matches, heard, marks = Matches(), dict(position.heard), dict(position.marks)
    due, waiting, fresh = [], [], set[Version]()
    for subscription in subscriptions:
        if (next_due(subscription, position) or now) > now:
            waiting.append(subscription)
            continue
        due.append(subscription)
        _run(news, subscription, position, matches, heard)
        planned = _planned(subscription, position.marks)
        fresh.update(_releases(news, subscription, max(position.settled, planned)))
        marks[subscription.topic.key] = Mark(now, max(news.ledger.revised, planned))
    for subscription in due:  # After the notes, since one of them may stand for an item.
        _run_feed(news, subscription, position, matches, heard)
    # A note appears once, so a subscription whose time has not come pings now or never.
    for subscription in waiting if matches else ():
        for release, change, reason in _asked_for(news, subscription, position.settled):
            if change.id in matches:
                matches.add(change, reason, release, subscription)
        for item in _feed_for(news, subscription, position.settled):
            if item.change.id in matches:
                matches.add(item.change, Reason.SECURITY, None, subscription)
    digest = compose(news.selector, matches.values(), subscriptions, fresh) if matches else None
    reached = (max(each.since, _planned(each, marks)) for each in subscriptions)  # Nothing older is still owed.
    settled = max(position.settled, min([now - OPEN_FOR, *reached]))
    cutoff = settled.timestamp()
    heard = {key: landed for key, landed in heard.items() if landed > cutoff}
    return DigestPlan(digest, DigestLog(position.started, settled, heard, marks))


def _run(news: News, subscription: Subscription, position: DigestLog, matches: Matches, heard: dict[str, int]) -> None:
    """Adds what it is owed to `matches`, and all that it asks for to `heard`."""
    planned, pings = _planned(subscription, position.marks), subscription.options.ping is not None
    for release in _releases(news, subscription, position.settled):
        reinterpreted = _is_reinterpreted(news, planned, release)
        offers = news.offers(release, _interest(subscription, news.landed[release]))
        for change, reason, alarming, trace, for_reason, latest in offers:
            fed = _is_told_by_feed(position, change)
            told = fed or _has_heard(position, trace)
            # What was told before it became urgent is told again only to ping a group.
            owed = not told or (alarming and not fed and pings)
            if owed and not reinterpreted and not _has_heard(position, for_reason):
                matches.add(change, reason, release, subscription)
                matches[change.id].again |= told
                told = True
            # The new members of a change that was heard are logged too, since its group may split again.
            if told:
                _log(heard, trace, latest)
            if alarming or not told:
                _log(heard, for_reason, latest)


def _log(heard: dict[str, int], trace: _Trace, landed: int) -> None:
    for key in trace.logged_as:
        if heard.get(key, 0) < landed:
            heard[key] = landed


def _run_feed(
    news: News, subscription: Subscription, position: DigestLog, matches: Matches, heard: dict[str, int]
) -> None:
    for cve, change, landed, trace in _feed_for(news, subscription, position.settled):
        if _has_heard(position, trace):
            continue
        noted = (each.change for each in matches.values() if cve.id in each.change.cves)
        told_by = next((each for each in noted if fixes_cve(each, cve.id)), change)
        matches.add(told_by, Reason.SECURITY, None, subscription)
        keys = [cve.id, _PREFIXES[Reason.SECURITY] + cve.id, *([] if cve.unpatched else [_WITH_FIX + cve.id])]
        heard |= {key: max(math.ceil(landed.timestamp()), heard.get(key, 0)) for key in keys}


def _feed_for(news: News, subscription: Subscription, settled: datetime) -> Iterator[_FeedItem]:
    for item in news.feed:
        wanted = reason_for(item.change, _interest(subscription, item.landed)) is not None
        if wanted and item.landed > max(subscription.since, settled):
            yield item


def _is_told_by_feed(position: DigestLog, change: Change) -> bool:
    """Whether an ordinary note only repeats that some CVEs are fixed."""
    if not change.cves or change.urgent or change.deprecation:
        return False
    return all(_WITH_FIX + cve in position.heard for cve in change.cves)


def _releases(news: News, subscription: Subscription, after: datetime) -> Iterator[Version]:
    """Those of the kind that it takes which have landed since it began, and after that moment."""
    for release in news.newest_first:
        landed = news.landed[release]
        if landed <= subscription.since or landed <= after:
            return
        early = subscription.options.prereleases and landed > subscription.changed.get("prereleases", NEVER)
        if early or not release.prerelease:
            yield release


def _asked_for(news: News, subscription: Subscription, settled: datetime) -> Iterator[tuple[Version, Change, Reason]]:
    for release in _releases(news, subscription, settled):
        for change, reason in news.selector.picks(release, _interest(subscription, news.landed[release])):
            yield release, change, reason


def _interest(subscription: Subscription, landed: datetime) -> Interest:
    """Widening an option replays nothing that landed before."""
    options, changed = subscription.options, subscription.changed
    return Interest(
        subscription.topic,
        breaking=options.breaking and landed > changed.get("breaking", NEVER),
        minimal=options.minimal or landed <= changed.get("minimal", NEVER),
    )


def _has_heard(position: DigestLog, trace: _Trace) -> bool:
    if not position.heard.keys().isdisjoint(trace.known_by):
        return True
    started, settled = position.started, position.settled
    return settled >= trace.landings[0] and any(started < landed <= settled for landed in trace.landings)


def _is_reinterpreted(news: News, planned: datetime, release: Version) -> bool:
    """Whether a newer parser, and not upstream, is why a release that was already planned now has this to tell."""
    edition = news.ledger.editions.get(str(release))
    return edition is not None and edition.edited <= planned < news.ledger.reparsed


def _planned(subscription: Subscription, marks: dict[str, Mark]) -> datetime:
    """The revision of the ledger that it was last planned with."""
    mark = marks.get(subscription.topic.key)
    return mark.revision if mark else NEVER
