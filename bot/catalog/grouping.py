"""Decides which notes are one change.

Notes of one PR are. A backport has a PR of its own, so it is found by its wording, and then only if the two can be
the same change: on different lines, and at about the same time, for which PR numbers are the only clock.

Finds the wordings that say nearly the same, without comparing every pair.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, product
from math import log

from bot.catalog.changes import Placed
from bot.catalog.comparable_text import is_revert, plain_words, stems
from bot.model.change import Note

_RARE = 60  # A word in more wordings than this is no use for finding candidates.
_CANDIDATES = 12


class Likeness:
    """Compares sets of words, in which a rare word counts for more than a common one."""

    def __init__(self, vocabularies: Iterable[frozenset[str]]) -> None:
        self._holders: dict[str, list[int]] = {}
        number = 0
        for number, words in enumerate(vocabularies):
            for word in words:
                self._holders.setdefault(word, []).append(number)
        # The floor keeps the weights sound while only a few notes have been read.
        total = max(number + 1, 1000)
        self._weights = {word: log(total / len(holders)) + 0.1 for word, holders in self._holders.items()}

    def candidates(self, words: frozenset[str]) -> list[int]:
        """The vocabularies that share the most of its rarest words."""
        rarest = sorted(words, key=lambda word: (len(self._holders[word]), word))[:12]
        shared: Counter[int] = Counter()
        for rank, word in enumerate(rarest):
            if rank < 3 or len(self._holders[word]) <= _RARE:
                shared.update(self._holders[word][:1000])
        return [number for number, _ in shared.most_common(_CANDIDATES)]

    def score(self, first: frozenset[str], second: frozenset[str]) -> float:
        """From 0, with no word in common, to 1."""
        shared = self._weight(first & second)
        return shared and round(shared / (self._weight(first) * self._weight(second)) ** 0.5, 6)

    def _weight(self, words: Iterable[str]) -> float:
        return sum(map(self._weights.__getitem__, words))


_Wording = tuple[str, ...]

_SAME_TIME = 2500  # In PR numbers: about four months.
_SUPPORT_PERIOD = 12000  # How late a backport can come.
_RELEASE_BRANCH = 1200  # How long a `.0` takes cherry-picks from the next minor.
_DISTINCTIVE = 8  # From this many words up, two authors do not write the same sentence by chance.
_CROWD = 40  # A wording that more changes share than this identifies none of them.
_SAME_WEEK = 120
# The least likeness of two wordings of one change.
_RETOLD = 0.7  # Where one has no PR to tell its time by.
_REWORDED = 0.55
_REWORDED_LONG_AFTER = 0.85
_REWORDED_BY_AUTHOR_THAT_WEEK = 0.38
_SUMMARISED = 0.4

_PICK = re.compile(r"\b(?:cherry.?pick|back.?port) (?:of )?\[?#(\d{1,9})", re.I)
_UPDATE = re.compile(r"\b(?:bump|updat|upgrad|built|build)", re.I)
_PURPOSE = re.compile(r"\b(?:fix|avoid|resolve|address)", re.I)
_KUBERNETES = re.compile(r"1\.\d+(?:\.\d+)?")


@dataclass(eq=False, slots=True)
class _Group:
    notes: list[Placed] = field(default_factory=list)
    wordings: list[_Wording] = field(default_factory=list)  # As sets, they would take ten times the memory.
    merged_into: "_Group | None" = None

    @property
    def root(self) -> "_Group":
        group = self
        while group.merged_into:
            group = group.merged_into
        return group

    @property
    def vocabulary(self) -> frozenset[str]:
        return frozenset().union(*self.wordings)

    @property
    def prs(self) -> set[int]:
        return {placed.note.prs[0] for placed in self.notes if placed.note.prs}

    @property
    def authors(self) -> set[str]:
        return {author.lower() for placed in self.notes for author in placed.note.authors}

    def absorb(self, other: "_Group") -> None:
        self.notes += other.notes
        other.merged_into = self


def group_notes(notes: list[Placed]) -> list[list[Placed]]:
    """Each change's notes, oldest release first."""
    by_key = _by_citation(notes)
    groups = list(by_key.values())
    likeness = Likeness(group.vocabulary for group in groups)
    _attach_summaries(by_key, likeness)
    for pick, original in _declared_picks(by_key):
        _merge_if_possible(pick.root, original.root, _SUPPORT_PERIOD)
    for first, second, span in _same_wording(groups):
        _merge_if_possible(first.root, second.root, span)
    for first, second in _reworded(groups, likeness):
        _merge_if_possible(first.root, second.root, _SUPPORT_PERIOD)
    return [sorted(group.notes, key=lambda placed: placed.release) for group in groups if not group.merged_into]


def _by_citation(notes: list[Placed]) -> dict[object, _Group]:
    groups: dict[object, _Group] = {}
    read: dict[str, _Wording] = {}
    for placed in notes:
        note = placed.note
        key: object
        if note.advisory:
            key = note.text.split(maxsplit=1)[0].rstrip(":")
        elif note.known_issue:  # It may cite the PR that fixes it, which is another change.
            key = (plain_words(note.text),)
        else:
            key = note.prs or (placed.release, note.text)
        group = groups.get(key) or groups.setdefault(key, _Group())
        group.notes.append(placed)
        for text in () if note.advisory or note.known_issue or _is_story(note) else (note.text, placed.draft):
            if text and text not in read:
                read[text] = stems(plain_words(text))
            if text and read[text] not in group.wordings:
                group.wordings.append(read[text])
    return groups


def _is_story(note: Note) -> bool:
    """A major theme, which says more than any note that it resembles."""
    return not note.prs and note.text.startswith("**") and "**\n\n" in note.text


def _attach_summaries(by_key: dict[object, _Group], likeness: Likeness) -> None:
    """A note that cites several PRs joins the one that it resembles most, and so never chains them together."""
    for summary in by_key.values():
        prs = summary.notes[0].note.prs
        if len(prs) > 1 and summary.wordings:
            members = [member for pr in prs if (member := by_key.get((pr,)))]
            best = max(members, key=lambda member: _score(summary, member, likeness), default=None)
            if best and _score(summary, best, likeness) >= _SUMMARISED:
                best.absorb(summary)


def _declared_picks(by_key: dict[object, _Group]) -> Iterator[tuple[_Group, _Group]]:
    """Backports whose notes name their originals, as in "Automated cherry pick of #123"."""
    for group in by_key.values():
        first = group.notes[0]
        named = _PICK.search(first.note.text) if first.release.patch and group.prs else None
        if named and (original := by_key.get((int(named[1]),))):
            yield group, original


def _same_wording(groups: list[_Group]) -> Iterator[tuple[_Group, _Group, int]]:
    """Pairs, the closest in time first, with how far apart they may be."""
    sharing: dict[_Wording, list[_Group]] = {}
    for group in groups:
        for wording in group.wordings:
            sharing.setdefault(wording, []).append(group)
    pairs = [
        (
            first,
            second,
            _SUPPORT_PERIOD if len(wording) >= _DISTINCTIVE or _same_author(first, second) else _SAME_TIME,
        )
        for wording, holders in sharing.items()
        if 1 < len(holders) <= _CROWD
        for first, second in combinations(holders, 2)
    ]
    return iter(sorted(pairs, key=lambda pair: _distance(pair[0], pair[1])))


def _reworded(groups: list[_Group], likeness: Likeness) -> list[tuple[_Group, _Group]]:
    """Backports and notes with no PR, each with what may be another wording of it. The most alike come first."""
    found = []
    for group in groups:
        if not group.wordings or (group.prs and not any(placed.release.patch for placed in group.notes)):
            continue
        for number in likeness.candidates(group.vocabulary):
            other = groups[number]
            if other.root is group.root or not other.prs:
                continue
            least = _least_likeness(group, other)
            if least and (score := _score(group, other, likeness)) >= least and not _contradict(group, other):
                found.append((score, group, other))
    return [(group, other) for _, group, other in sorted(found, key=lambda match: -match[0])]


def _least_likeness(first: _Group, second: _Group) -> float | None:
    """None where no likeness would be enough."""
    if not first.prs:
        return _RETOLD
    distance = _distance(first, second)
    if distance > _SAME_WEEK and all(any(p.release.patch == 0 for p in group.notes) for group in (first, second)):
        return _REWORDED_LONG_AFTER  # Each has a mainline PR of its own, so the later one is most likely a follow-up.
    if distance > _SAME_TIME:
        return _REWORDED_LONG_AFTER if distance <= _SUPPORT_PERIOD and _same_author(first, second) else None
    return _REWORDED_BY_AUTHOR_THAT_WEEK if distance <= _SAME_WEEK and _same_author(first, second) else _REWORDED


def _same_author(first: _Group, second: _Group) -> bool:
    return not first.authors.isdisjoint(second.authors)


def _score(first: _Group, second: _Group, likeness: Likeness) -> float:
    pairs = product(map(frozenset, first.wordings), map(frozenset, second.wordings))
    return max((likeness.score(one, other) for one, other in pairs), default=0)


def _contradict(first: _Group, second: _Group) -> bool:
    """A revert reads like its target, and an update to Go 1.20.5 like one to Go 1.19.10."""
    texts = [group.notes[0].note.text for group in (first, second)]
    if {is_revert(p.note.text) for p in first.notes}.isdisjoint(is_revert(p.note.text) for p in second.notes):
        return True
    ours, theirs = ({word for words in g.wordings for word in words if word[0].isdigit()} for g in (first, second))
    if ours <= theirs or theirs <= ours:
        return False
    if not any(map(_UPDATE.search, texts)):  # Each backport may name its own line's releases.
        return not all(map(_KUBERNETES.fullmatch, ours ^ theirs))
    # One fix can take a different version of a library on each line. CVE and issue numbers have no dots.
    one_fix = all(map(_PURPOSE.search, texts)) and _distance(first, second) <= _SAME_WEEK
    return not (one_fix and all("." in number for number in ours ^ theirs))


def _distance(first: _Group, second: _Group) -> int:
    return min((abs(ours - theirs) for ours in first.prs for theirs in second.prs), default=0)


def _merge_if_possible(first: _Group, second: _Group, span: int) -> None:
    if first is second or (distance := _distance(first, second)) > span:
        return
    if all(_compatible(ours, theirs, distance) for ours in first.notes for theirs in second.notes):
        first.absorb(second)


def _compatible(first: Placed, second: Placed, distance: int) -> bool:
    """A change reaches each line once: a line that already has it gets no second PR for it."""
    earlier, later = sorted((first.release, second.release))
    cited = bool(first.note.prs and second.note.prs)
    if set(first.note.prs) & set(second.note.prs):
        return True
    if earlier.minor == later.minor:
        picked_twice = earlier == later and earlier.patch > 0 and first.note.text == second.note.text  # As in 1.33.6.
        return picked_twice or (earlier.final == later.final and not cited)
    if earlier.patch == 0:  # Later minors inherit it, unless it was picked onto a branch that was about to ship.
        return later.patch == 0 and later.minor == earlier.minor + 1 and cited and distance <= _RELEASE_BRANCH
    return cited or later.minor - earlier.minor <= 4
