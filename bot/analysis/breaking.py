"""Whether a change is likely to break something on upgrade, and why."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from bot.analysis.text import NoteText
from bot.analysis.wordings import WORDINGS, Opening, Wording
from bot.model.analysis import Breaking, Effect, NoteAnalysis, Statement
from bot.model.lifecycle import Category
from bot.model.topics import SERVERS
from bot.text import listed, some

_OPENING = re.compile(
    r"(?:[\w -]{0,40}: )?(?:this (?:pr )?)?(?:(?P<fix>fix|resolv|bug ?fix|correct|prevent|avoid|ensur|improv|restor)"
    r"|add|introduc|implement|creat|(?:a |one )?new\b|allow|support|expos)"
)
_ADDS_A_RESTRICTION = re.compile(r"^.{0,50}validation|breaking change|(?:previous|old) behavio")
_NOT_USER_FACING = re.compile(r"\bnot? (?:have any )?user[- ](?:visible|facing)")
_HARMLESS_REMOVAL = re.compile(
    r"\b(?:remov|drop)\w+ (?:\S{1,80} ){0,3}?(?:warning|(?<!kubectl )log(?:s|ging)?\b|message|restriction"
    r"|limitation|need|check|requirement|duplicate|redundant|unnecessary|dependenc|comment|typo|doc|usage|use of"
    r"|code\b)"
    r"|\bflag \S{0,80} ?from the (?:\S{1,80} )?(?:manifest|file)"
)
# The cluster scripts, samples and fixtures in Kubernetes' own repository, which hardly anyone runs.
_ABOUT_SCRIPTS = re.compile(
    r"kube-up|\bcluster/(?:gce|addons|kube-)|hyperkube|\bjuju\b|\bcharm\b|\bsalt\b|hack/|compilation"
    r"|^.{0,60}\bgc[ei]\b(?![ -]p)|build(?:ing)? kubernetes|local-up-cluster|\bci images"
    r"|^.{0,40}\b(?:fixtures?|(?:example|sample)[ -]api ?server|upgrade tests?)\b"
)
_WORDINGS_WITH_CUES = [(wording, wording.cues) for wording in WORDINGS]
_ALL_CUES = frozenset().union(*(cues for _, cues in _WORDINGS_WITH_CUES))
_NOUNS = {"gate": "feature gate", "api": "API"}
_NAMES_SHOWN = 2

_Removable = Literal["flag", "gate", "metric", "api", "label", "field"]


class _BreakingStep(NamedTuple):
    """Something that can happen to a named identifier, and that breaks those who use it."""

    step: str
    category: Category
    verb: str
    effect: Effect
    servers_only: bool = False
    stops_cluster: bool = False  # It counts even in a note that is mainly about an installation script.


def _removal(category: _Removable, servers_only: bool = False, stops_cluster: bool = False) -> list[_BreakingStep]:
    return [
        _BreakingStep("renamed", category, "renames", category, servers_only, stops_cluster),
        _BreakingStep("removed", category, "removes", category, servers_only, stops_cluster),
    ]


# The worst come first, since the first that a note states gives its reason.
_BREAKING_STEPS = (
    *_removal("flag", servers_only=True, stops_cluster=True),
    *_removal("gate", stops_cluster=True),
    *_removal("api", stops_cluster=True),
    _BreakingStep("default-changed", "api", "turns off", "api"),
    _BreakingStep("default-changed", "flag", "changes the default of", "default", servers_only=True),
    _BreakingStep("default-changed", "field", "changes the default of", "default", servers_only=True),
    _BreakingStep("locked", "gate", "locks", "lock"),
    *_removal("label"),
    *_removal("flag"),
    *_removal("field"),
    _BreakingStep("default-changed", "flag", "changes the default of", "default"),
    _BreakingStep("default-changed", "field", "changes the default of", "default"),
    *_removal("metric"),
)


def find_breaking(note: NoteText, analysis: NoteAnalysis) -> Breaking | None:
    """The worst that a note tells of. What it says of a named identifier is surer than its general wording."""
    change, text = note.change, note.lower
    if analysis.developer_only:
        return Breaking("behavior", "breaks Go code or tests") if "breaking change" in text else None
    if analysis.chore or change.known_issue:
        return None
    if text.startswith('revert "'):  # It quotes what no longer happens.
        return None

    rule: _BreakingStep | Wording
    if found := _worst_step(analysis.statements):
        rule, names = found
        reason = _reason(rule, names)
    # Any other note with no PR is a summary of notes that have one.
    elif (change.prs or change.urgent or change.deprecation) and (wording := _worst_wording(text)):
        rule, reason = wording, wording.reason
    else:
        return None

    if _NOT_USER_FACING.search(text) or (not rule.stops_cluster and _ABOUT_SCRIPTS.search(text)):
        return None
    return Breaking(rule.effect, reason)


def _worst_step(statements: Sequence[Statement]) -> tuple[_BreakingStep, list[str]] | None:
    """Returns the step with the names that it happens to."""
    if not statements:
        return None
    for rule in _BREAKING_STEPS:
        if names := [statement.name for statement in statements if _applies(rule, statement)]:
            return rule, list(dict.fromkeys(names))
    return None


def _applies(rule: _BreakingStep, statement: Statement) -> bool:
    if (statement.step, statement.category) != (rule.step, rule.category):
        return False
    if rule.servers_only and SERVERS.isdisjoint(statement.components):
        return False
    if rule.verb == "turns off":
        return statement.value == "false"
    # A removed name that only looks like a gate is more often a Go type.
    return rule.step == "locked" or not statement.guessed


def _reason(rule: _BreakingStep, names: list[str]) -> str:
    noun = _NOUNS.get(rule.category, rule.category) + ("s" if len(names) > 1 else "")
    shown = some(names, _NAMES_SHOWN) if len(names) > _NAMES_SHOWN else listed(names)
    return f"{rule.verb} {noun} {shown}"


def _worst_wording(text: str) -> Wording | None:
    cues_present = {cue for cue in _ALL_CUES if cue in text}
    if not cues_present:
        return None
    opening = _opening(text)
    for wording, cues in _WORDINGS_WITH_CUES:
        if cues.isdisjoint(cues_present) or opening in wording.not_after or not wording.found_in(text):
            continue
        if not (wording.is_removal and _HARMLESS_REMOVAL.search(text)):
            return wording
    return None


def _opening(text: str) -> Opening | None:
    match = _OPENING.match(text)
    if match is None:
        return None
    if match["fix"]:
        return "fix"
    return None if _ADDS_A_RESTRICTION.search(text) else "addition"
