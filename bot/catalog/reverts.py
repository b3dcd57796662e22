"""Finds the notes that no longer hold.

- A note is *reverted* if a later one takes it back before its `.0`, and *reversed* if that happens after it shipped.
  The later note may call itself a revert, move a gate back, or simply say the opposite.
- A note is *retracted* if its change seems never to have shipped, though no note takes it back.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from bot.analysis.phrases import has_any
from bot.analysis.promotions import GateMove, read_gate_move
from bot.catalog.comparable_text import Similarity, Stems, is_revert, plain_words, stems
from bot.model.change import Change, Cited, Undoing
from bot.model.lifecycle import GateList
from bot.model.version import STAGES, Version
from bot.text import split_sentences

_PULL = r"(?:#|https://github\.com/kubernetes/kubernetes/pull/)"
_PR = re.compile(rf"{_PULL}(\d{{4,7}})")
_REVERTS_PRS = re.compile(rf"\brevert(?:s|ed|ing)?\b[^.#]{{0,40}}?(?:{_PULL}\d{{4,7}}(?:,? and |, )?)+", re.I)
_NOT_A_WHOLE_REVERT = re.compile(r"\b(?:un-?revert|revert\W{1,3}revert|partial(?:ly)? revert)", re.I)
_WAS_REVERTED = re.compile(r"^[^.\n]{0,200}\b(?:is|are|was|were|been) reverted\b", re.I)
_REVERT_FILLER = frozenset(stems("revert the a an of change addition previous"))
_QUOTE_SIMILARITY = 0.6
_SIMILARITY_IF_DROPPED = 0.33  # Less will do where the editors of the `.0` kept the revert and dropped its target.

_OPPOSITE_CUES = (" no longer ", " now ", " removed", " restored", "added ", "introduced ")
_NOW_OR_NO_LONGER = re.compile(r" (no longer|now) (.*)")
_REMOVED_OR_RESTORED = re.compile(
    r"(.{1,100}?) (?:ha(?:s|ve) been|is|are|was|were) (removed|restored|re ?added|re ?introduced) "
)
_SMALL_WORDS = frozenset(stems("a an the is are be will to of for in on"))
_IDENTIFYING_WORDS = 5  # Two notes that share so many words are about the same thing.
_OPENING = 200  # Characters.

# The editors of a `.0` merge or drop a lesser note now and then, but one of these only if its change was taken out.
_IMPORTANT = re.compile(
    r"\bremoved?\b|\bchanged? (?:the )?default\b|\b(?:promot|graduat)\w+ .{0,80}\bto (?:beta|GA|stable)", re.I
)
_IMPORTANT_WITHIN = 160  # Characters.
_MOST_LEFT_OUT = 0.03  # If a `.0` omits more than this share of its early notes, a missing one means nothing.

_Moves = Sequence[tuple[Change, GateMove]]


class _Reversal(NamedTuple):
    change: Change
    by: Change
    partly: bool = False


def mark_reverts(changes: list[Change], gate_lists: Sequence[GateList] = ()) -> list[Change]:
    with_prs = [change for change in changes if change.prs and not change.known_issue and not change.advisory]
    as_merged = sorted(with_prs, key=lambda change: change.prs[0])  # Backports do not disturb this order.
    moves = [(change, move) for change in as_merged if (move := read_gate_move(change))]

    reversals: dict[str, _Reversal] = {}
    for reversal in (*_declared_reverts(with_prs), *_gates_moved_back(moves, gate_lists), *_opposites(as_merged)):
        reversals.setdefault(reversal.change.id, reversal)
    undoings = {key: _undoing(reversal, reversals) for key, reversal in reversals.items()}
    for change, real in _premature_promotions(moves, gate_lists):
        undoings.setdefault(change.id, Undoing("retracted", again=_cited(real)))
    for change in _dropped_from_final_notes(with_prs):
        undoings.setdefault(change.id, Undoing("retracted"))
    return [_marked(change, undoings[change.id]) if change.id in undoings else change for change in changes]


def _undoing(reversal: _Reversal, reversals: dict[str, _Reversal]) -> Undoing:
    change, by, partly = reversal
    minor = _mainline_minor(change)
    in_one_minor = minor and minor == _mainline_minor(by) and all(release.minor >= minor for release in by.releases)
    again = _cited(reversals[by.id].by) if by.id in reversals else None  # The revert was itself taken back.
    return Undoing("reverted" if in_one_minor and not partly else "reversed", _cited(by, change), again, partly)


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


def _mainline_minor(change: Change) -> int | None:
    """The minor whose `.0` or pre-releases first list it."""
    return next((release.minor for release in change.releases if release.patch == 0), None)


def _declared_reverts(changes: list[Change]) -> Iterator[_Reversal]:
    """The changes that a revert names by PR, or quotes. Quotes are looked for in the minors that it shipped in."""
    by_pr = {change.prs[0]: change for change in reversed(changes)}
    by_minor: dict[int | None, list[Change]] = {}
    for change in changes:
        if "revert" not in change.text.lower():
            by_minor.setdefault(_mainline_minor(change), []).append(change)
    for revert in changes:
        text = "\n".join((revert.text, *revert.wordings))
        if "revert" not in text.lower() or _NOT_A_WHOLE_REVERT.search(revert.text):
            continue
        if named := {int(pr) for words in _REVERTS_PRS.findall(text) for pr in _PR.findall(words)}:
            yield from (_Reversal(by_pr[pr], revert) for pr in sorted(named) if pr in by_pr and pr < revert.prs[0])
        elif is_revert(revert.text) or _WAS_REVERTED.search(revert.text):
            earlier = []
            for minor in {release.minor for release in revert.releases}:
                earlier += [change for change in by_minor.get(minor, ()) if change.prs[0] < revert.prs[0]]
            if target := _quoted_by(revert, earlier):
                yield _Reversal(target, revert)


def _quoted_by(revert: Change, earlier: list[Change]) -> Change | None:
    quotes = [_vocabulary(text) for text in (revert.text, *revert.wordings)]
    candidates = [(_vocabulary(text), change) for change in earlier for text in (change.text, *change.wordings)]
    similarity = Similarity([*(words for words, _ in candidates), *quotes])
    scores = []
    for quote in quotes:
        alike = [candidates[place] for place in sorted(similarity.candidates(quote)) if place < len(candidates)]
        scores += [(similarity.score(quote, words), change) for words, change in alike]
    score, best = max(scores, key=lambda pair: pair[0], default=(0, None))
    if best is None:
        return None
    in_one_minor = _mainline_minor(best) == _mainline_minor(revert)
    was_dropped = in_one_minor and _in_final_notes(revert) and not _in_final_notes(best)
    if score >= (_SIMILARITY_IF_DROPPED if was_dropped else _QUOTE_SIMILARITY):
        return best
    # A long note is not similar to a short quote of it, but it holds all the quote's words.
    opening = set(_vocabulary(split_sentences(revert.text)[0]))
    if len(opening) < _IDENTIFYING_WORDS:
        return None
    return next((change for words, change in reversed(candidates) if opening.issubset(words)), None)


def _in_final_notes(change: Change) -> bool:
    return any(release.patch == 0 and not release.prerelease for release in change.releases)


@lru_cache(maxsize=2048)  # A minor's notes are the candidates of each of its reverts.
def _vocabulary(text: str) -> Stems:
    return tuple(set(stems(plain_words(text))) - _REVERT_FILLER)


def _gates_moved_back(moves: _Moves, gate_lists: Sequence[GateList]) -> Iterator[_Reversal]:
    """A gate that was promoted or turned on and then taken back, or the other way round."""
    gates = {name for listed in gate_lists for name in listed.gates}
    gates |= {move.names[0] for _, move in moves if move.backwards and len(move.names) == 1}
    moves_by_gate: dict[str, list[tuple[Change, GateMove]]] = {}
    for change, move in moves:
        for name in move.names:
            if name in gates:
                moves_by_gate.setdefault(name, []).append((change, move))
    for history in moves_by_gate.values():
        for (change, move), (later, later_move) in pairwise(history):
            if _undoes(later_move, move):
                other_gates_stand = bool(gates.intersection(move.names) - set(later_move.names))
                # Turning a gate off leaves it at the stage that it was promoted to.
                stage_stands = move.default is None and later_move.stage != "Alpha"
                yield _Reversal(change, later, partly=other_gates_stand or stage_stands)


def _undoes(later: GateMove, earlier: GateMove) -> bool:
    if later.backwards == earlier.backwards:
        return False
    if later.backwards:
        return later.stage == "Alpha" or earlier.default is not False
    # By the time of GA, a release with no note of it has turned the gate on.
    return later.stage != "GA" and (earlier.stage == "Alpha" or later.default is not False)


def _opposites(changes: Sequence[Change]) -> Iterator[_Reversal]:
    """Pairs "X no longer clears Y" with "X now clears Y", and "X was removed" with "X was restored"."""
    latest: dict[tuple[str, ...], tuple[Change, bool]] = {}
    for change in changes:
        if claim := _claim(change):
            words, holds = claim
            if words in latest and latest[words][1] != holds:
                yield _Reversal(latest[words][0], change)
            latest[words] = change, holds


def _claim(change: Change) -> tuple[tuple[str, ...], bool] | None:
    """The words that a note would share with its opposite, and which of the two it is."""
    if not has_any(change.text, _OPPOSITE_CUES):
        return None
    opening = plain_words(change.text)[:_OPENING]
    if match := _NOW_OR_NO_LONGER.search(opening):
        subject, action = _main_words(opening[: match.start()]), _main_words(match[2])[: _IDENTIFYING_WORDS - 1]
        words, holds = (*subject, *action), match[1] == "now"
    elif match := _REMOVED_OR_RESTORED.match(opening):
        words, holds = _main_words(match[1]), match[2] != "removed"
    else:
        return None
    return (words, holds) if len(words) >= _IDENTIFYING_WORDS else None


def _main_words(words: str) -> tuple[str, ...]:
    return tuple(stem for stem in stems(words) if stem not in _SMALL_WORDS)


def _premature_promotions(moves: _Moves, gate_lists: Sequence[GateList]) -> Iterator[tuple[Change, Change]]:
    """A promotion that a later minor announces again, where the gate lists side with the later one. Yields both."""
    specs = {}
    for listed in gate_lists:
        specs.update(listed.gates)
    announcements: dict[tuple[str, str], list[Change]] = {}
    for change, move in moves:
        if len(move.names) == 1 and move.stage in ("Beta", "GA"):
            announcements.setdefault((move.names[0], move.stage), []).append(change)
    for (name, stage), notes in announcements.items():
        reached = next((Version(spec.minor) for spec in specs.get(name, ()) if spec.stage == stage), None)
        if reached and (real := next((note for note in notes if reached in note.releases), None)):
            yield from ((note, real) for note in notes if note.releases[-1].minor < reached.minor)


def _dropped_from_final_notes(changes: Sequence[Change]) -> Iterator[Change]:
    """Important notes of an alpha or a beta that the `.0` omits. Its notes are drafted before any `rc`."""
    early = [change for change in changes if change.releases[0].stage < STAGES.index("rc")]
    missing = [change for change in early if all(release.prerelease for release in change.releases)]
    early_count = Counter(change.releases[0].minor for change in early)
    missing_count = Counter(change.releases[0].minor for change in missing)
    for change in missing:
        minor = change.releases[0].minor
        is_thorough = missing_count[minor] <= _MOST_LEFT_OUT * early_count[minor]
        if is_thorough and _IMPORTANT.search(change.text[:_IMPORTANT_WITHIN]):
            yield change
