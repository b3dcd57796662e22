"""Finds the notes that no longer hold: reverted before their `.0`, retracted from it, or reversed later.

Finds the notes of changes that never shipped, though no note reverts them.

Finds the notes whose opposite a later note says, without calling it a revert.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from bot.analysis.promotions import Move, read_move
from bot.catalog.comparable_text import is_revert, plain_words, stems
from bot.catalog.grouping import Likeness
from bot.catalog.presence import has
from bot.model.catalog import Catalog
from bot.model.change import Change, Cited, Undoing
from bot.model.lifecycle import GateList
from bot.model.version import STAGES, Version
from bot.text import split_sentences

# The editors of a `.0` merge or drop a lesser note now and then, but not one of these unless it was taken out.
_WEIGHTY = re.compile(
    r"\bremoved?\b|\bchanged? (?:the )?default\b|\b(?:promot|graduat)\w+ .{0,80}\bto (?:beta|GA|stable)", re.I
)
_OPENING = 160
_THOROUGH = 0.97  # Of a minor's early notes, the share that its `.0` must repeat for a missing one to mean anything.


def retracted(changes: Sequence[Change], gate_lists: Sequence[GateList]) -> Iterator[tuple[Change, Change | None]]:
    """Each with the change that made it after all, if there is one."""
    yield from _denied(changes, gate_lists)
    yield from ((change, None) for change in _dropped(changes))


def _dropped(changes: Sequence[Change]) -> list[Change]:
    """Release candidates do not count: the notes of the `.0` are drafted before them."""
    early = [change for change in changes if change.releases[0].stage < STAGES.index("rc")]
    missing = [change for change in early if all(release.prerelease for release in change.releases)]
    noted, left_out = (Counter(change.releases[0].minor for change in some) for some in (early, missing))
    thorough = {minor for minor, count in noted.items() if left_out[minor] <= (1 - _THOROUGH) * count}
    return [each for each in missing if each.releases[0].minor in thorough and _WEIGHTY.search(each.text[:_OPENING])]


def _denied(changes: Sequence[Change], gate_lists: Sequence[GateList]) -> Iterator[tuple[Change, Change]]:
    """A gate's promotion that a later minor announces again, where the gate lists side with the later one."""
    specs = {
        name: specs for listed in sorted(gate_lists, key=lambda g: g.minor) for name, specs in listed.gates.items()
    }
    told: dict[tuple[str, str], list[Change]] = {}
    for change in changes:
        if (move := read_move(change)) and len(move.names) == 1 and move.stage in ("Beta", "GA"):
            told.setdefault((move.names[0], move.stage), []).append(change)
    for (name, stage), notes in told.items():
        reached = next((Version(spec.minor) for spec in specs.get(name, ()) if spec.stage == stage), None)
        if reached and (real := next((note for note in notes if reached in note.releases), None)):
            yield from ((note, real) for note in notes if note.releases[-1].minor < reached.minor)


_NO_LONGER = re.compile(r" (no longer|now) (.*)")
_REMOVED = re.compile(r"(.{1,100}?) (?:ha(?:s|ve) been|is|are|was|were) (removed|restored|re ?added|re ?introduced) ")
_CUES = (" no longer ", " now ", " removed", " restored", "added ", "introduced ")
_SMALL_WORDS = frozenset(stems("a an the is are be will to of for in on"))
_SAME_WORDS = 5


class Reversal(NamedTuple):
    change: Change
    by: Change
    partly: bool = False


def reversals(changes: Sequence[Change], gate_lists: Sequence[GateList]) -> Iterator[Reversal]:
    ordered = sorted(changes, key=lambda change: change.prs[0])  # The order of merging, whatever was backported.
    yield from _of_gates(ordered, {name for listed in gate_lists for name in listed.gates})
    yield from _of_statements(ordered)


def _of_gates(changes: Sequence[Change], listed: set[str]) -> Iterator[Reversal]:
    """A gate that was promoted or turned on and then taken back, or the other way round."""
    moves = [(change, move) for change in changes if (move := read_move(change))]
    gates = listed | {move.names[0] for _, move in moves if move.back and len(move.names) == 1}
    lives: dict[str, list[tuple[Change, Move]]] = {}
    for change, move in moves:
        for name in move.names:
            if name in gates:
                lives.setdefault(name, []).append((change, move))
    for life in lives.values():
        for (change, move), (later, next_move) in pairwise(life):
            if _undoes(next_move, move):
                several = len(gates.intersection(move.names) - set(next_move.names)) > 0
                # Turning a gate off leaves it at the stage that it was promoted to.
                stage_stands = move.default is None and next_move.stage != "Alpha"
                yield Reversal(change, later, several or stage_stands)


def _undoes(later: Move, earlier: Move) -> bool:
    if earlier.back:  # By the time of GA, a release with no note of it has turned the gate on.
        return not later.back and later.stage != "GA" and (earlier.stage == "Alpha" or later.default is not False)
    return later.back and (later.stage == "Alpha" or earlier.default is not False)


def _of_statements(changes: Sequence[Change]) -> Iterator[Reversal]:
    """ "X no longer clears Y" against "X now clears Y", and "X was removed" against "X was restored"."""
    latest: dict[tuple[str, ...], tuple[Change, bool]] = {}
    for change in changes:
        if any(cue in change.text for cue in _CUES) and (claim := _claim(plain_words(change.text)[:200])):
            words, holds = claim
            if words in latest and latest[words][1] != holds:
                yield Reversal(latest[words][0], change)
            latest[words] = change, holds


def _claim(opening: str) -> tuple[tuple[str, ...], bool] | None:
    """The words that a note and its opposite share, and which of the two this is."""
    if said := _NO_LONGER.search(opening):
        subject, rest = _telling(opening[: said.start()]), _telling(said[2])[: _SAME_WORDS - 1]
        words, holds = (*subject, *rest), said[1] == "now"
    elif said := _REMOVED.match(opening):
        words, holds = _telling(said[1]), said[2] != "removed"
    else:
        return None
    return (words, holds) if len(words) >= _SAME_WORDS else None


def _telling(words: str) -> tuple[str, ...]:
    return tuple(stem for stem in stems(words) if stem not in _SMALL_WORDS)


_PULL = r"(?:#|https://github\.com/kubernetes/kubernetes/pull/)"
_PR = re.compile(rf"{_PULL}(\d{{4,7}})")
_NAMED = re.compile(rf"\brevert(?:s|ed|ing)?\b[^.#]{{0,40}}?(?:{_PULL}\d{{4,7}}(?:,? and |, )?)+", re.I)
_RESTORES = re.compile(r"\b(?:un-?revert|revert\W{1,3}revert|partial(?:ly)? revert)", re.I)
_WAS_REVERTED = re.compile(r"^[^.\n]{0,200}\b(?:is|are|was|were|been) reverted\b", re.I)
_FILLER = frozenset(stems("revert the a an of change addition previous"))
_QUOTED = 0.6
_ALLUDED = 0.33  # Enough where the editors of the `.0` kept the revert and dropped its target.
_WHOLE_QUOTE = 5  # Words.


def mark_reverts(changes: list[Change], gate_lists: Sequence[GateList] = ()) -> list[Change]:
    cited = [change for change in changes if change.prs and not change.known_issue and not change.advisory]
    found: dict[str, Reversal] = {}
    for reversal in (*_reverts(cited), *reversals(cited, gate_lists)):
        found.setdefault(reversal.change.id, reversal)
    undoings = {key: _undoing(reversal, found) for key, reversal in found.items()}
    for change, again in retracted(cited, gate_lists):
        undoings.setdefault(change.id, Undoing("retracted", again=_cited(again) if again else None))
    return [_marked(change, undoings[change.id]) if change.id in undoings else change for change in changes]


def undone_at(catalog: Catalog, version: Version, change: Change) -> bool:
    """Whether the whole of a note had stopped holding by that version."""
    undone = change.undone
    if undone is None or undone.partly:
        return False
    if undone.how != "reversed" or undone.by is None:
        return has(catalog, version, change) != "yes"  # A patch may carry what the `.0` dropped.
    return has(catalog, version, catalog.by_id[undone.by.id]) == "yes"


def _undoing(reversal: Reversal, found: dict[str, Reversal]) -> Undoing:
    change, by, partly = reversal
    minor = _mainline(change)
    unshipped = minor and minor == _mainline(by) and not partly and all(each.minor >= minor for each in by.releases)
    again = _cited(found[by.id].by) if by.id in found else None
    return Undoing("reverted" if unshipped else "reversed", _cited(by, change), again, partly)


def _marked(change: Change, undone: Undoing) -> Change:
    if undone.how == "reversed":
        return replace(change, undone=undone)
    # The next minor's first alpha often lists the same PR again.
    minors = tuple(dict.fromkeys(release.minor for release in change.releases if release.patch == 0))
    return replace(change, reverted=minors, undone=undone)


def _cited(change: Change, undone: Change | None = None) -> Cited:
    """With its first release since what it undid."""
    since = [release for release in change.releases if not undone or release.final >= undone.releases[0].final]
    return Cited(change.id, change.url, (since or change.releases)[0].final)


def _mainline(change: Change) -> int | None:
    """The minor whose `.0` or pre-releases first list it."""
    return next((release.minor for release in change.releases if release.patch == 0), None)


def _reverts(changes: list[Change]) -> Iterator[Reversal]:
    """The changes that a later one names by PR, or quotes. Quotes are looked for in the minors that it shipped in."""
    by_pr = {change.prs[0]: change for change in reversed(changes)}
    by_minor: dict[int | None, list[Change]] = {}
    for change in changes:
        by_minor.setdefault(_mainline(change), []).append(change)
    for revert in changes:
        texts = (revert.text, *revert.wordings)
        if not any("revert" in text.lower() for text in texts) or _RESTORES.search(revert.text):
            continue
        if named := {int(pr) for text in texts for said in _NAMED.findall(text) for pr in _PR.findall(said)}:
            targets = [by_pr[pr] for pr in sorted(named) if pr in by_pr and pr < revert.prs[0]]
        elif is_revert(revert.text) or _WAS_REVERTED.search(revert.text):
            peers = (peer for minor in {r.minor for r in revert.releases} for peer in by_minor.get(minor, ()))
            earlier = [peer for peer in peers if peer.prs[0] < revert.prs[0] and "revert" not in peer.text.lower()]
            targets = _quoted(revert, earlier)
        else:
            continue
        yield from (Reversal(target, revert) for target in targets)


def _quoted(revert: Change, earlier: list[Change]) -> list[Change]:
    texts = (revert.text, *revert.wordings)
    ours = [_vocabulary(text) for text in texts]
    opening = _vocabulary(split_sentences(texts[0])[0])
    theirs = [(_vocabulary(text), peer) for peer in earlier for text in (peer.text, *peer.wordings)]
    likeness = Likeness([*ours, *(words for words, _ in theirs)])
    scores = ((likeness.score(quote, words), peer) for quote in ours for words, peer in theirs)
    score, best = max(scores, key=lambda pair: pair[0], default=(0, None))
    if best and score >= (_ALLUDED if _is_final(revert) and _is_dropped(best, revert) else _QUOTED):
        return [best]
    return [peer for words, peer in theirs if len(opening) >= _WHOLE_QUOTE and opening <= words][-1:]


def _is_final(change: Change) -> bool:
    return any(release.patch == 0 and not release.prerelease for release in change.releases)


def _is_dropped(change: Change, revert: Change) -> bool:
    return not _is_final(change) and _mainline(change) == _mainline(revert)


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(stems(plain_words(text))) - _FILLER
