"""Which notes one channel's next digest holds, when it is due, and what the channel's log then becomes.

The log records each change that was sent under keys: its PRs, or a hash of its text. Stores hold these keys, so any
change to how they are made would send old notes again. Only another project's keys start with its id.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.ledger import NEVER, OPEN_FOR, Ledger
from bot.model.projects import project_named
from bot.model.subscription import DigestLog, LastRun, Subscription, Timetable
from bot.model.support import CVE_ID, Cve
from bot.model.version import Version
from bot.notifications.digest import Digest, Matches, ProjectDigest, compose
from bot.notifications.ledger import note_keys
from bot.notifications.project_news import new_notes
from bot.notifications.selection import Interest, Reason, Selector, is_alarming, reason_for

_PRERELEASE = "pre:"  # Logged apart, so that the final is announced even where its candidate was.
_WITH_FIX = "fixed:"  # The feed named this CVE's fix, so a note that says the same is no news.
# A bare key says that a change was sent. With one of these prefixes, it says only that the change is no longer news for
# that reason. So a note that was sent as a deprecation can still ping a group when it is marked urgent.
_PREFIXES = {
    Reason.SECURITY: "urgent:",
    Reason.URGENT: "urgent:",
    Reason.DEPRECATION: "deprecation:",
    Reason.BREAKING: "breaking:",
    Reason.FIX: "fix:",
    Reason.MENTION: "mention:",
}


def next_after(timetable: Timetable, moment: datetime) -> datetime:
    """In UTC. A local time that a clock change repeats is due once, and one that it skips is due after the gap."""
    zone = ZoneInfo(timetable.zone)
    day = moment.astimezone(zone).date() - timedelta(days=1)  # A skipped time may spill over midnight.
    while True:
        due = datetime.combine(day, timetable.at, zone).astimezone(UTC)
        if due > moment and timetable.weekday in (None, day.weekday()):
            return due
        day += timedelta(days=1)


def next_due(subscription: Subscription, log: DigestLog) -> datetime | None:
    """None if it is sent as releases land."""
    if subscription.options.timetable is None:
        return None
    start = subscription.changed.get("timetable", subscription.since)
    last_run = log.last_runs.get(subscription.topic.key)
    return next_after(subscription.options.timetable, max(start, last_run.ran) if last_run else start)


class _LogKeys(NamedTuple):
    """How a change appears in the log, among the finals or among the pre-releases."""

    known_by: frozenset[str]  # It has been sent if the log has any of these.
    logged_as: frozenset[str]
    landings: tuple[datetime, ...]  # Of its releases that are news, oldest first.

    def with_prefix(self, prefix: str) -> "_LogKeys":
        known_by = frozenset(prefix + key for key in self.known_by)
        logged_as = frozenset(prefix + key for key in self.logged_as)
        return _LogKeys(known_by, logged_as, self.landings)


class _Offer(NamedTuple):
    """A change that some interest asks for, with all about it that is the same for every channel."""

    change: Change
    reason: Reason
    alarming: bool
    log_keys: _LogKeys
    for_reason: _LogKeys  # With the prefix of its reason.
    latest: int  # The Unix time of its last landing.


class _FeedItem(NamedTuple):
    cve: Cve
    change: Change  # The item as an advisory of no release.
    landed: datetime
    log_keys: _LogKeys


class News:
    """The new releases and CVEs of one catalog version, prepared once for all channels."""

    def __init__(self, catalog: Catalog, ledger: Ledger) -> None:
        self.ledger = ledger
        self.selector = Selector(catalog)
        self.landed = {Version.parse(name): moment for name, moment in ledger.landed.items()}
        current = []
        for release in self.landed:
            superseded = release.prerelease and release.final in catalog.by_release  # The final has its notes.
            if release in catalog.by_release and not superseded:
                current.append(release)
        self.newest_first = sorted(current, key=self.landed.__getitem__, reverse=True)
        listed = (cve for cve in catalog.cves if cve.in_feed and cve.id in ledger.cves)
        self.feed = [self._feed_item(cve) for cve in listed]
        self.project_notes = new_notes(catalog, ledger.projects)
        self._keys_of = lru_cache(maxsize=None)(self._find_keys)
        self.offers = lru_cache(maxsize=65536)(self._offers)

    def _offers(self, release: Version, interest: Interest) -> list[_Offer]:
        offers = []
        for change, reason in self.selector.picks(release, interest):
            log_keys = self._keys_of(change.id, release.prerelease)
            for_reason = log_keys.with_prefix(_PREFIXES[reason])
            latest = math.ceil(log_keys.landings[-1].timestamp())
            offers.append(_Offer(change, reason, is_alarming(change, reason), log_keys, for_reason, latest))
        return offers

    def _feed_item(self, cve: Cve) -> _FeedItem:
        landed = self.ledger.cves[cve.id]
        change = Change(cve.id, f"{cve.id}: {cve.title}\n{cve.summary}", (), (), cves=(cve.id,), advisory=True)
        known_by = frozenset({cve.id, *(f"{cve.id}@{release}" for release in cve.fixed)})
        return _FeedItem(cve, change, landed, _LogKeys(known_by, frozenset({cve.id}), (landed,)))

    def _find_keys(self, change_id: str, prerelease: bool) -> _LogKeys:
        change = self.selector.catalog.by_id[change_id]
        keys = set(note_keys(change))
        for key in note_keys(change):
            keys.update(self.ledger.aliases.get(key, ()))
        releases = _prereleases_of(change) if prerelease else _finals_of(change)
        # An advisory is often written after its fix has shipped, and is news even to those who were sent the fix.
        # A note that named its CVE stands in for it only in the same release; another may have been a stopgap.
        advised = CVE_ID.search(change.text) if change.advisory else None
        cves = [advised[0]] if advised else change.cves
        cve_keys = {f"{cve}@{release}" for cve in cves for release in releases}
        known_by = {advised[0], *cve_keys} if advised else keys
        landings = sorted(self.landed[release] for release in releases if release in self.landed)
        log_keys = _LogKeys(frozenset(known_by), frozenset(keys | known_by | cve_keys), tuple(landings))
        return log_keys.with_prefix(_PRERELEASE) if prerelease else log_keys


def _prereleases_of(change: Change) -> set[Version]:
    return {release for release in change.releases if release.prerelease}


def _finals_of(change: Change) -> set[Version]:
    """A note of a pre-release ships in its final, unless it was reverted first."""
    reverted = {release for release in _prereleases_of(change) if release.minor in change.reverted}
    return {release.final for release in change.releases if release not in reverted}


class DigestPlan(NamedTuple):
    digest: Digest | None  # None if there is nothing to say.
    log: DigestLog


def plan(news: News, subscriptions: Sequence[Subscription], log: DigestLog, now: datetime) -> DigestPlan:
    """Runs the subscriptions that are due. The log must be stored in the same step that queues the digest."""
    due = _due(subscriptions, log, now)
    matches, sent, last_runs = Matches(), dict(log.sent), dict(log.last_runs)
    fresh: set[Version] = set()
    for subscription in due:
        _match_notes(news, subscription, log, matches, sent)
        planned = _planned(subscription, log.last_runs)
        fresh.update(_releases(news, subscription, max(log.settled, planned)))
        last_runs[subscription.topic.key] = LastRun(now, max(news.ledger.revised, planned))
    for subscription in due:  # After the notes, since one of them may stand for an item.
        _match_feed(news, subscription, log, matches, sent)
    digest = None
    if matches:
        for subscription in subscriptions:
            if subscription not in due:
                _join_matches(news, subscription, log.settled, matches)
        digest = compose(news.selector, matches.values(), subscriptions, fresh)

    # Keys leave the log once their releases are closed to additions, and every subscription has got past them.
    reached = [max(each.since, _planned(each, last_runs)) for each in subscriptions]
    settled = max(log.settled, min([now - OPEN_FOR, *reached]))
    cutoff = settled.timestamp()
    sent = {key: landed for key, landed in sent.items() if landed > cutoff}
    return DigestPlan(digest, DigestLog(log.started, settled, sent, last_runs))


def plan_projects(
    news: News, subscriptions: Sequence[Subscription], log: DigestLog, now: datetime
) -> tuple[list[ProjectDigest], DigestLog]:
    """The same for other projects' notes. `plan` must follow, with this log: it records that the subscriptions ran."""
    digests, sent = [], dict(log.sent)
    for subscription in _due([each for each in subscriptions if each.topic.project], log, now):
        notes = []
        for note, seen in news.project_notes.get(subscription.topic.name, ()):
            if seen.landed > max(subscription.since, log.settled) and seen.key not in log.sent:
                notes.append(note)
                _record(sent, [seen.key], math.ceil(seen.landed.timestamp()))
        if notes and (project := project_named(subscription.topic.name)):
            ping = subscription.options.ping
            is_marked = any(note.mark in ("important", "breaking") for note in notes)
            digests.append(ProjectDigest(project, tuple(notes), (ping,) if ping and is_marked else ()))
    return digests, replace(log, sent=sent)


def _due(subscriptions: Sequence[Subscription], log: DigestLog, now: datetime) -> list[Subscription]:
    return [each for each in subscriptions if (next_due(each, log) or now) <= now]


def _match_notes(
    news: News, subscription: Subscription, log: DigestLog, matches: Matches, sent: dict[str, int]
) -> None:
    """Adds the notes that it is owed to `matches`, and the keys of all that it asks for to `sent`."""
    planned, pings = _planned(subscription, log.last_runs), subscription.options.ping is not None
    for release in _releases(news, subscription, log.settled):
        reinterpreted = _is_reinterpreted(news, planned, release)
        offers = news.offers(release, _interest(subscription, news.landed[release]))
        for change, reason, alarming, log_keys, for_reason, latest in offers:
            sent_by_feed = _was_sent_by_feed(log, change)
            was_sent = sent_by_feed or _was_sent(log, log_keys)
            # What was sent before it became urgent is sent again only to ping a group.
            owed = not was_sent or (alarming and pings and not sent_by_feed)
            if owed and not reinterpreted and not _was_sent(log, for_reason):
                matches.add(change, reason, release, subscription)
                matches[change.id].again |= was_sent
                was_sent = True
            # The new notes of a change that was sent are logged too, since its group may split again.
            if was_sent:
                _record(sent, log_keys.logged_as, latest)
            if alarming or not was_sent:
                _record(sent, for_reason.logged_as, latest)


def _match_feed(news: News, subscription: Subscription, log: DigestLog, matches: Matches, sent: dict[str, int]) -> None:
    """The same for the CVE feed's items. A matched note that fixes the CVE takes the item's place."""
    for cve, change, landed, log_keys in _feed_for(news, subscription, log.settled):
        if _was_sent(log, log_keys):
            continue
        naming = (each.change for each in matches.values() if cve.id in each.change.cves)
        shown = next((note for note in naming if cve.id in note.analysis.fixed_cves), change)
        matches.add(shown, Reason.SECURITY, None, subscription)
        keys = [cve.id, _PREFIXES[Reason.SECURITY] + cve.id]
        if not cve.unpatched:
            keys.append(_WITH_FIX + cve.id)
        _record(sent, keys, math.ceil(landed.timestamp()))


def _join_matches(news: News, subscription: Subscription, settled: datetime, matches: Matches) -> None:
    """A note is sent once, so a subscription that is not yet due must ping for it now or never."""
    for release in _releases(news, subscription, settled):
        for change, reason in news.selector.picks(release, _interest(subscription, news.landed[release])):
            if change.id in matches:
                matches.add(change, reason, release, subscription)
    for item in _feed_for(news, subscription, settled):
        if item.change.id in matches:
            matches.add(item.change, Reason.SECURITY, None, subscription)


def _record(sent: dict[str, int], keys: Iterable[str], landed: int) -> None:
    for key in keys:
        if sent.get(key, 0) < landed:
            sent[key] = landed


def _feed_for(news: News, subscription: Subscription, settled: datetime) -> Iterator[_FeedItem]:
    for item in news.feed:
        wanted = reason_for(item.change, _interest(subscription, item.landed)) is not None
        if wanted and item.landed > max(subscription.since, settled):
            yield item


def _was_sent_by_feed(log: DigestLog, change: Change) -> bool:
    """Whether an ordinary note only repeats that some CVEs are fixed."""
    if not change.cves or change.urgent or change.deprecation:
        return False
    return all(_WITH_FIX + cve in log.sent for cve in change.cves)


def _releases(news: News, subscription: Subscription, after: datetime) -> Iterator[Version]:
    """Those of the kind that it takes which have landed since it began, and after that moment."""
    for release in () if subscription.topic.project else news.newest_first:
        landed = news.landed[release]
        if landed <= subscription.since or landed <= after:
            return
        early = subscription.options.prereleases and landed > subscription.changed.get("prereleases", NEVER)
        if early or not release.prerelease:
            yield release


def _interest(subscription: Subscription, landed: datetime) -> Interest:
    """Widening an option replays nothing that landed before."""
    options, changed = subscription.options, subscription.changed
    return Interest(
        subscription.topic,
        breaking=options.breaking and landed > changed.get("breaking", NEVER),
        minimal=options.minimal or landed <= changed.get("minimal", NEVER),
    )


def _was_sent(log: DigestLog, log_keys: _LogKeys) -> bool:
    if not log.sent.keys().isdisjoint(log_keys.known_by):
        return True
    started, settled = log.started, log.settled
    return settled >= log_keys.landings[0] and any(started < landed <= settled for landed in log_keys.landings)


def _is_reinterpreted(news: News, planned: datetime, release: Version) -> bool:
    """Whether a newer parser, and not upstream, is why a release that was already planned now has this to tell."""
    edition = news.ledger.editions.get(str(release))
    return edition is not None and edition.edited <= planned < news.ledger.reparsed


def _planned(subscription: Subscription, last_runs: dict[str, LastRun]) -> datetime:
    """The revision of the ledger that it was last planned with."""
    last_run = last_runs.get(subscription.topic.key)
    return last_run.revision if last_run else NEVER
