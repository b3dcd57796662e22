"""Which of a release's changes a subscription asks for, by their SIGs, their labels or a subscribed term."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from bot.catalog.presence import shipped_in
from bot.model.catalog import Catalog
from bot.model.change import Change, note_order
from bot.model.subscription import ALL, Subscription, Topic
from bot.model.version import Version

_SHORT = 4  # Up to this length, a term must be a whole word: "IP" is not in "script".
_MARKUP = re.compile(r"\]\([^()\s]*\)|[`\[\]]")
_CAMEL_BREAK = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"  # As in Node|Lease, API|Server.
_BETWEEN_WORDS = re.compile(rf"(?<=[^\W_])[ _-](?=[^\W_])|{_CAMEL_BREAK}")
_WORD_START = rf"(?<![A-Za-z0-9])|{_CAMEL_BREAK}"
# "config" is in "kubeconfig" and "mount" in "unmount", but "lease" is not in "release", nor "event" in "prevent".
_IN_A_COMPOUND = r"(?<=[A-Za-z0-9]{3})|(?<=\b[Uu]n)"
_NUMBER_START = r"(?<!\d)(?<!\d\.)"


def mentions(change: Change, term: str) -> bool:
    """Any of its wordings counts, since the one that is shown may be a later rewording."""
    substring, pattern = _compiled(term)
    texts = map(_visible, (change.text, *change.wordings))
    return any(substring in lower and pattern.search(text) for text, lower in texts)


@lru_cache(maxsize=16384)
def _visible(markdown: str) -> tuple[str, str]:
    """The words that a reader sees: as they are, and in lower case."""
    text = " ".join(_MARKUP.sub("", markdown).split())
    return text, text.lower()


@lru_cache(maxsize=16384)
def _compiled(term: str) -> tuple[str, re.Pattern[str]]:
    """Plain text that every mention contains, which rules most notes out quickly, and the pattern of a mention."""
    term = _visible(term)[0]
    *words, last = _BETWEEN_WORDS.split(term)
    short = len(term) <= _SHORT
    # "network policy" also finds "NetworkPolicies" and "network-policy".
    stem = last if short else re.sub(r"(?<=[a-z]{3}[^aeiou])y$", "", last)
    ending = "(?:y|ies)" if stem != last else ""
    body = "".join(f"{re.escape(word)}s?[ _-]?" for word in words) + re.escape(stem) + ending
    start = end = ""
    if term[:1].isdigit():
        start = _NUMBER_START
    elif term[:1].isalpha():
        start = _WORD_START if short else f"{_WORD_START}|{_IN_A_COMPOUND}"
    if term[-1:].isdigit():
        end = r"(?!\d)"  # "1.3" is not in "1.34".
    elif short and term[-1:].isalpha():
        end = rf"(?i:e?s|v\d)?(?:(?![A-Za-z])|{_CAMEL_BREAK})"  # "IP" is in "podIPs" and "IPv6".
    return max((*words, stem), key=len).lower(), re.compile(f"(?:{start})(?i:{body}){end}")


class Reason(IntEnum):
    """Why a change is in a digest, in the order that the digest shows them."""

    SECURITY = 0
    URGENT = 1
    DEPRECATION = 2
    BREAKING = 3
    FIX = 4
    MENTION = 5


class Interest(NamedTuple):
    """The part of a subscription that decides what it hears of."""

    topic: Topic
    breaking: bool
    minimal: bool

    @classmethod
    def of(cls, subscription: Subscription) -> "Interest":
        return cls(subscription.topic, subscription.options.breaking, subscription.options.minimal)


class Leftovers(NamedTuple):
    """What some releases hold that none of a channel's subscriptions asks for."""

    urgent: tuple[Change, ...] = ()  # Of other SIGs.
    others: tuple[Change, ...] = ()  # Of the subscribed SIGs.


class _Notes(NamedTuple):
    """The changes of some releases, the worst first."""

    ordered: list[Change]
    urgent: list[Change]
    by_sig: dict[str, list[int]]  # Places in `ordered`.


class Selector:
    """Remembers its answers, since most channels ask the same questions of the same few releases."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.changes = lru_cache(maxsize=512)(self._changes)
        self.picks = lru_cache(maxsize=65536)(self._picks)
        self._notes = lru_cache(maxsize=64)(self._find_notes)

    def leftovers(self, releases: Sequence[Version], subscriptions: Iterable[Subscription]) -> Leftovers:
        interests = list(map(Interest.of, subscriptions))
        picked: set[str] = set()
        for release, interest in product(releases, interests):
            picked.update(change.id for change, _ in self.picks(release, interest))
        ordered, urgent, by_sig = self._notes(tuple(releases))
        ours: set[int] = set()
        for interest in interests:
            ours.update(by_sig.get(interest.topic.key, ()))
        return Leftovers(
            urgent=tuple(change for change in urgent if change.id not in picked),
            others=tuple([ordered[place] for place in sorted(ours) if ordered[place].id not in picked]),
        )

    def _changes(self, release: Version) -> list[Change]:
        return shipped_in(self.catalog, release)

    def _picks(self, release: Version, interest: Interest) -> tuple[tuple[Change, Reason], ...]:
        reasons = ((change, reason_for(change, interest)) for change in self.changes(release))
        return tuple((change, reason) for change, reason in reasons if reason is not None)

    def _find_notes(self, releases: tuple[Version, ...]) -> _Notes:
        changes = {change.id: change for release in releases for change in self.changes(release)}
        ordered = sorted(changes.values(), key=note_order)
        by_sig: dict[str, list[int]] = {}
        for place, change in enumerate(ordered):
            for sig in (ALL, *change.sigs):
                by_sig.setdefault(sig, []).append(place)
        return _Notes(ordered, [change for change in ordered if change.urgent], by_sig)


def is_alarming(change: Change, reason: Reason) -> bool:
    """Whether it is worth a ping."""
    return reason <= Reason.URGENT and not change.analysis.developer_only


def reason_for(change: Change, interest: Interest) -> Reason | None:
    topic = interest.topic
    if topic.project:
        return None
    ours = mentions(change, topic.name) if topic.term else topic.name == ALL or topic.name in change.sigs
    urgent = change.urgent and (ours or not change.sigs)
    if change.security and not interest.minimal:
        return Reason.SECURITY
    if not ours and not urgent:
        return None
    if urgent:
        found = Reason.URGENT
    elif change.deprecation:
        found = Reason.DEPRECATION
    elif change.analysis.breaking and interest.breaking:
        found = Reason.BREAKING
    elif change.analysis.serious and not interest.minimal:
        found = Reason.FIX
    elif topic.term:
        found = Reason.MENTION
    else:
        return None
    return Reason.SECURITY if change.security else found
