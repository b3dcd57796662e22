"""One digest: the changes that a channel is told of at one time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from bot.catalog.bugs import bug_order
from bot.model.change import Change, note_order
from bot.model.project_notes import ProjectNote
from bot.model.projects import Project
from bot.model.subscription import Group, Subscription, Topic
from bot.model.support import Cve
from bot.model.version import Version
from bot.notifications.selection import Interest, Reason, Selector, is_alarming, mentions

MAX_COUNTED_RELEASES = 40  # Their names must fit in a button.
_UNRATED = Cve("", "", "")
_Order = tuple[object, ...]


class DigestItem(NamedTuple):
    change: Change
    reason: Reason
    releases: tuple[Version, ...]  # Newest first. Empty for an item of the CVE feed.
    terms: tuple[str, ...] = ()  # The subscribed terms that it mentions.
    cve: Cve | None = None  # The worst of those that it names.
    again: bool = False  # It was posted before it was known to be worth a ping.
    shipped: Version | None = None  # The patch of an older line that had it before this new minor.


class Digest(NamedTuple):
    releases: tuple[Version, ...]  # Newest first.
    items: tuple[DigestItem, ...]  # The worst first.
    topics: tuple[Topic, ...]
    pings: tuple[Group, ...] = ()
    late: bool = False  # No release has landed: these notes were added to earlier ones.
    other_urgent: int = 0
    others: int = 0


class ProjectDigest(NamedTuple):
    """Another project's new upgrade notes, which are posted apart from Kubernetes'."""

    project: Project
    notes: tuple[ProjectNote, ...]  # The worst first.
    pings: tuple[Group, ...] = ()


@dataclass(slots=True)
class MatchedChange:
    """A change, and all that has asked for it so far."""

    change: Change
    reason: Reason
    releases: set[Version] = field(default_factory=set)
    subscriptions: dict[str, Subscription] = field(default_factory=dict)
    again: bool = False


class Matches(dict[str, MatchedChange]):
    """By change id, so that several releases and subscriptions make one item."""

    def add(self, change: Change, reason: Reason, release: Version | None, subscription: Subscription) -> None:
        match = self.get(change.id) or self.setdefault(change.id, MatchedChange(change, reason))
        match.reason = min(match.reason, reason)
        if release:
            match.releases.add(release)
        match.subscriptions[subscription.topic.key] = subscription


def compose(
    selector: Selector, matches: Iterable[MatchedChange], subscriptions: Sequence[Subscription], fresh: set[Version]
) -> Digest:
    """`fresh` are the releases that have just landed. An earlier one is named only for a note that they lack.

    `subscriptions` are all the channel's, due or not: a note that another will bring is no leftover.
    """
    found = list(matches)
    ranked = sorted([_item(selector, match, fresh) for match in found], key=itemgetter(0))
    items = [item for _, item in ranked]
    named = tuple(sorted(fresh.union(*(item.releases for item in items)), reverse=True))
    asking: set[str] = set()
    pings: dict[str, Group] = {}
    for match in found:
        asking.update(match.subscriptions)
        if is_alarming(match.change, match.reason):
            groups = (subscription.options.ping for subscription in match.subscriptions.values())
            pings.update((group.id, group) for group in groups if group)
    leftovers = selector.leftovers(named[:MAX_COUNTED_RELEASES], subscriptions)
    return Digest(
        releases=named,
        items=tuple(items),
        topics=tuple(each.topic for each in subscriptions if each.topic.key in asking or not found),
        pings=tuple(pings.values()),
        late=not fresh,
        other_urgent=len(leftovers.urgent),
        others=len(leftovers.others),
    )


def preview(selector: Selector, releases: Sequence[Version], subscriptions: Sequence[Subscription]) -> Digest:
    """What those releases would bring to a channel that had been sent nothing yet. It may have no items."""
    matches = Matches()
    for subscription in subscriptions:
        for release in releases:
            if subscription.options.prereleases or not release.prerelease:
                for change, reason in selector.picks(release, Interest.of(subscription)):
                    matches.add(change, reason, release, subscription)
    return compose(selector, matches.values(), subscriptions, set(releases))


def _item(selector: Selector, match: MatchedChange, fresh: set[Version]) -> tuple[_Order, DigestItem]:
    change, worst = match.change, None
    terms = tuple([each.topic.name for each in match.subscriptions.values() if each.topic.term])
    if change.cves:
        named = (cve for cve in selector.catalog.cves if cve.id in change.cves)
        worst = min(named, key=lambda cve: cve.rank, default=None)
    releases = frozenset(match.releases & fresh or match.releases)
    return _ranked_item(change, match.reason, releases, terms, worst, match.again)


@lru_cache(maxsize=2048)  # Thousands of channels hear of the same few notes.
def _ranked_item(
    change: Change, reason: Reason, releases: frozenset[Version], terms: tuple[str, ...], cve: Cve | None, again: bool
) -> tuple[_Order, DigestItem]:
    newest_first = tuple(sorted(releases, reverse=True))
    mentioned = tuple(term for term in terms if mentions(change, term))
    item = DigestItem(change, reason, newest_first, mentioned, cve, again, _earlier_patch(change, newest_first))
    return _order(item), item


def _earlier_patch(change: Change, releases: Sequence[Version]) -> Version | None:
    """For a note of a new minor, the first patch of the newest older line that already has it."""
    if not releases or any(release.patch for release in releases):
        return None
    patches = [each for each in change.releases if each.patch and each.minor < releases[-1].minor]
    return min((each for each in patches if each.minor == patches[-1].minor), default=None)


def _order(item: DigestItem) -> _Order:
    change, analysis = item.change, item.change.analysis
    return (
        analysis.developer_only,
        item.reason,
        (item.cve or _UNRATED).rank,
        not change.advisory,
        bug_order(change) if item.reason == Reason.FIX else note_order(change),
        change.id,
    )
