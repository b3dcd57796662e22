"""Decides which notes are one change.

Notes of one PR are. A backport has a PR of its own, so it is found by its wording. Two notes are then joined only if
they can be the same change: on different lines, and at about the same time, for which PR numbers are the only clock.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, product, starmap

from bot.catalog.changes import ReleasedNote
from bot.catalog.comparable_text import Similarity, Stems, is_revert, plain_words, stems
from bot.model.change import Note

# Spans of time, in PR numbers.
_SAME_WEEK = 120
_RELEASE_BRANCH = 1200  # How long a `.0` takes cherry-picks from the next minor.
_SAME_TIME = 2500  # About four months.
_SUPPORT_PERIOD = 12000  # How late a backport can come.

_DISTINCTIVE_WORDS = 8  # From this many words up, two authors do not write the same sentence by chance.
_MOST_SHARING_A_WORDING = 40  # A wording that more changes share than this identifies none of them.
_SUPPORTED_MINORS = 4  # A backport reaches no further back than this.

# How similar two wordings of one change are at least. The less other evidence there is, the closer they must be.
_BY_ONE_AUTHOR_IN_ONE_WEEK = 0.38
_CITED_BY_SUMMARY = 0.4
_AT_THE_SAME_TIME = 0.55
_WITHOUT_A_PR = 0.7
_LONG_APART = 0.85

_PICK = re.compile(r"\b(?:cherry.?pick|back.?port) (?:of )?\[?#(\d{1,9})", re.I)
_UPDATE = re.compile(r"\b(?:bump|updat|upgrad|built|build)", re.I)
_PURPOSE = re.compile(r"\b(?:fix|avoid|resolve|address)", re.I)
_KUBERNETES_VERSION = re.compile(r"1\.\d+(?:\.\d+)?")


@dataclass(eq=False, slots=True)
class _Group:
    """The notes that are so far known to be one change."""

    notes: list[ReleasedNote] = field(default_factory=list)
    wordings: list[Stems] = field(default_factory=list)  # As sets, they would take ten times the memory.
    prs: set[int] = field(default_factory=set)  # The main PR of each note.
    authors: set[str] = field(default_factory=set)  # In lower case.
    on_mainline: bool = False  # A note of it is in a `.0` or its pre-releases.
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

    def absorb(self, other: "_Group") -> None:
        self.notes += other.notes
        self.prs |= other.prs
        self.authors |= other.authors
        self.on_mainline |= other.on_mainline
        other.merged_into = self


def group_notes(notes: list[ReleasedNote]) -> list[list[ReleasedNote]]:
    """Each change's notes, oldest release first."""
    by_key = _by_citation(notes)
    groups = list(by_key.values())
    similarity = Similarity(group.vocabulary for group in groups)
    _attach_summaries(by_key, similarity)
    for pick, original in _declared_backports(by_key):
        _merge_if_possible(pick.root, original.root, _SUPPORT_PERIOD)
    for first, second, span in _same_wording(groups):
        _merge_if_possible(first.root, second.root, span)
    for first, second in _reworded(groups, similarity):
        _merge_if_possible(first.root, second.root, _SUPPORT_PERIOD)
    return [sorted(group.notes, key=lambda released: released.release) for group in groups if not group.merged_into]


def _by_citation(notes: list[ReleasedNote]) -> dict[object, _Group]:
    """The first grouping: notes that cite the same PRs."""
    groups: dict[object, _Group] = defaultdict(_Group)
    for released in notes:
        note = released.note
        group = groups[_citation(released)]
        group.notes.append(released)
        group.prs.update(note.prs[:1])
        group.authors.update(map(str.lower, note.authors))
        group.on_mainline |= released.release.patch == 0
        if note.advisory or note.known_issue or _is_essay(note):
            continue  # Without a wording, it is never joined to another group.
        for text in filter(None, (note.text, released.draft)):
            if (wording := stems(plain_words(text))) not in group.wordings:
                group.wordings.append(wording)
    return dict(groups)


def _citation(released: ReleasedNote) -> object:
    note = released.note
    if note.advisory:  # Its first word is its CVE.
        return note.text.split(maxsplit=1)[0].rstrip(":")
    if note.known_issue:  # It may cite the PR that fixes it, which is another change.
        return (plain_words(note.text),)
    return note.prs or (released.release, note.text)


def _is_essay(note: Note) -> bool:
    """A major theme, which says more than any note that it resembles."""
    return not note.prs and note.text.startswith("**") and "**\n\n" in note.text


def _attach_summaries(by_key: dict[object, _Group], similarity: Similarity) -> None:
    """A note that cites several PRs joins the one that it resembles most, and so never chains them together."""
    for summary in by_key.values():
        prs = summary.notes[0].note.prs
        if len(prs) > 1 and summary.wordings:
            members = [member for pr in prs if (member := by_key.get((pr,)))]
            best = max(members, key=lambda member: _score(summary, member, similarity), default=None)
            if best and _score(summary, best, similarity) >= _CITED_BY_SUMMARY:
                best.absorb(summary)


def _declared_backports(by_key: dict[object, _Group]) -> Iterator[tuple[_Group, _Group]]:
    """Backports whose notes name their originals, as in "Automated cherry pick of #123"."""
    for group in by_key.values():
        first = group.notes[0]
        named = _PICK.search(first.note.text) if first.release.patch and group.prs else None
        if named and (original := by_key.get((int(named[1]),))):
            yield group, original


def _same_wording(groups: list[_Group]) -> list[tuple[_Group, _Group, int]]:
    """Pairs, the closest in time first, with how far apart they may be."""
    sharing: dict[Stems, list[_Group]] = {}
    for group in groups:
        for wording in group.wordings:
            sharing.setdefault(wording, []).append(group)
    pairs = []
    for wording, holders in sharing.items():
        if not 1 < len(holders) <= _MOST_SHARING_A_WORDING:
            continue
        for first, second in combinations(holders, 2):
            is_no_accident = len(wording) >= _DISTINCTIVE_WORDS or _same_author(first, second)
            pairs.append((first, second, _SUPPORT_PERIOD if is_no_accident else _SAME_TIME))
    return sorted(pairs, key=lambda pair: _distance(pair[0], pair[1]))


def _reworded(groups: list[_Group], similarity: Similarity) -> list[tuple[_Group, _Group]]:
    """Backports and notes with no PR, each with what may be another wording of it. The most alike come first."""
    found = []
    for group in groups:
        if not group.wordings or (group.prs and not any(released.release.patch for released in group.notes)):
            continue
        for number in similarity.candidates(group.vocabulary):
            other = groups[number]
            if other.root is group.root or not other.prs:
                continue
            least = _least_similarity(group, other)
            if least and (score := _score(group, other, similarity)) >= least and not _contradict(group, other):
                found.append((score, group, other))
    return [(group, other) for _, group, other in sorted(found, key=lambda match: -match[0])]


def _least_similarity(first: _Group, second: _Group) -> float | None:
    """None where no similarity would be enough."""
    if not first.prs:
        return _WITHOUT_A_PR
    distance = _distance(first, second)
    if distance <= _SAME_WEEK:
        return _BY_ONE_AUTHOR_IN_ONE_WEEK if _same_author(first, second) else _AT_THE_SAME_TIME
    if first.on_mainline and second.on_mainline:  # The later one is most likely a follow-up.
        return _LONG_APART
    if distance <= _SAME_TIME:
        return _AT_THE_SAME_TIME
    if distance <= _SUPPORT_PERIOD and _same_author(first, second):
        return _LONG_APART
    return None


def _same_author(first: _Group, second: _Group) -> bool:
    return not first.authors.isdisjoint(second.authors)


def _score(first: _Group, second: _Group, similarity: Similarity) -> float:
    return max(starmap(similarity.score, product(first.wordings, second.wordings)), default=0)


def _contradict(first: _Group, second: _Group) -> bool:
    """A revert reads like its target, and an update to Go 1.20.5 like one to Go 1.19.10."""
    if _revert_marks(first).isdisjoint(_revert_marks(second)):
        return True
    texts = [group.notes[0].note.text for group in (first, second)]
    ours, theirs = _numbers(first), _numbers(second)
    if ours <= theirs or theirs <= ours:
        return False
    if not any(map(_UPDATE.search, texts)):  # Each backport may name its own line's releases.
        return not all(map(_KUBERNETES_VERSION.fullmatch, ours ^ theirs))
    # One fix can take a different version of a library on each line. CVE and issue numbers have no dots.
    one_fix = all(map(_PURPOSE.search, texts)) and _distance(first, second) <= _SAME_WEEK
    return not (one_fix and all("." in number for number in ours ^ theirs))


def _revert_marks(group: _Group) -> set[bool]:
    """Whether its notes are reverts. Both answers are there if only some wordings say so."""
    return {is_revert(released.note.text) for released in group.notes}


def _numbers(group: _Group) -> set[str]:
    return {word for word in group.vocabulary if word[0].isdigit()}


def _distance(first: _Group, second: _Group) -> int:
    """How far apart in time they are, in PR numbers."""
    return min((abs(ours - theirs) for ours in first.prs for theirs in second.prs), default=0)


def _merge_if_possible(first: _Group, second: _Group, span: int) -> None:
    if first is second or (distance := _distance(first, second)) > span:
        return
    if all(_compatible(ours, theirs, distance) for ours in first.notes for theirs in second.notes):
        first.absorb(second)


def _compatible(first: ReleasedNote, second: ReleasedNote, distance: int) -> bool:
    """A change reaches each line once: a line that already has it gets no second PR for it."""
    earlier, later = sorted((first.release, second.release))
    both_have_prs = bool(first.note.prs and second.note.prs)
    if set(first.note.prs) & set(second.note.prs):
        return True
    if earlier.minor == later.minor:
        # 1.33.6 lists one backport under two PRs.
        picked_twice = earlier == later and earlier.patch > 0 and first.note.text == second.note.text
        return picked_twice or (earlier.final == later.final and not both_have_prs)
    if earlier.patch == 0:  # Later minors inherit it, unless it was picked onto a branch that was about to ship.
        is_next_minor = later.patch == 0 and later.minor == earlier.minor + 1
        return is_next_minor and both_have_prs and distance <= _RELEASE_BRANCH
    return both_have_prs or later.minor - earlier.minor <= _SUPPORTED_MINORS
