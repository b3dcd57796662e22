"""Whether a change is likely to break something on upgrade, why, and how badly.

An impact of 80 or more can stop a component or a workload, 50 or more changes how a cluster behaves, and less than
that breaks dashboards, scripts or Go code.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.analysis.audience import is_for_installers
from bot.analysis.components import SERVERS
from bot.analysis.statements import Statement, read_statements
from bot.analysis.wordings import CUES, WORDINGS, Opening
from bot.model.analysis import Effect
from bot.model.change import Change
from bot.text import listed, some

_OPENING = re.compile(
    r"(?:[\w -]{0,40}: )?(?:this (?:pr )?)?(?:(?P<fix>fix|resolv|bug ?fix|correct|prevent|avoid|ensur|improv|restor)"
    r"|add|introduc|implement|creat|(?:a |one )?new\b|allow|support|expos)"
)
_TIGHTENS = re.compile(r"^.{0,50}validation|breaking change|(?:previous|old) behavio")
_NO_IMPACT = re.compile(r"\bnot? (?:have any )?user[- ](?:visible|facing)")
_HARMLESS_REMOVAL = re.compile(
    r"\b(?:remov|drop)\w+ (?:\S{1,80} ){0,3}?(?:warning|(?<!kubectl )log(?:s|ging)?\b|message|restriction"
    r"|limitation|need|check|requirement|duplicate|redundant|unnecessary|dependenc|comment|typo|doc|usage|use of"
    r"|code\b)"
    r"|\bflag \S{0,80} ?from the (?:\S{1,80} )?(?:manifest|file)"
)
_DEPRECATES = re.compile(
    r"^(?:[\w -]{0,40}: )?(?:deprecate[sd]?|marked [^.]{1,80} as deprecated)\b(?! \S+ (?:is|are|was|were|will|has)\b)"
    r"|(?<!that )(?<!which )\b(?:is|are|has been|have been) (?:now |officially |also ){0,2}(?:marked (?:as )?)?"
    r"deprecated\b(?! since| in v?1\.\d+\+)"
)
_STEP_CUES = (
    "remov", "drop", "delete", "no longer", "renam", "replace", "locked", "lock ", "locks ", "uncondition",
    "always enabled", "default", "be set to", "turned off", "->",
)  # fmt: skip
_NOUNS = {"flag": "flag", "gate": "feature gate", "metric": "metric", "api": "API", "label": "label", "field": "field"}
_REMOVAL_IMPACTS = {"flag": 95, "gate": 90, "api": 85, "label": 65, "field": 60, "metric": 45}
_CLI_IMPACT = 48
_TOP_IMPACT = 100
_NAMES_SHOWN = 2


class Breakage(NamedTuple):
    impact: int
    reason: str
    effect: Effect = "behavior"


def find_breakage(change: Change, plain_text: str, text: str, components: Sequence[str]) -> Breakage | None:
    """The worst that a note tells of. `text` is its plain text in lower case, on one line and without backticks."""
    if text.startswith('revert "'):
        return None  # It quotes what no longer happens.
    statements = read_statements(change, plain_text) if any(cue in text for cue in _STEP_CUES) else []
    breakage = max(_named_breakages(statements), default=None)
    if breakage is None and (change.prs or change.urgent or change.deprecation):
        breakage = _worded_breakage(text)  # Other notes with no PR are summaries of cited ones.
    if breakage is None or _NO_IMPACT.search(text) or (breakage.impact < 85 and is_for_installers(text)):
        return None
    if tuple(components) == ("kubectl",):
        return breakage._replace(impact=min(breakage.impact, _CLI_IMPACT))
    if change.urgent and breakage.effect == "support" and SERVERS.intersection(components):
        return breakage._replace(impact=_TOP_IMPACT)  # No edit of a flag gets round it.
    return breakage


def announces_deprecation(change: Change, text: str) -> bool:
    """Upstream files many deprecations under other headings."""
    return "deprecat" in text and bool(change.prs) and not change.deprecation and bool(_DEPRECATES.search(text))


def _worded_breakage(text: str) -> Breakage | None:
    cues = {cue for cue in CUES if cue in text}
    if not cues:
        return None
    opening = _opening(text)
    for wording in WORDINGS:
        if opening in wording.not_after or cues.isdisjoint(wording.cues) or not wording.pattern.search(text):
            continue
        if not (wording.removal and _HARMLESS_REMOVAL.search(text)):
            return Breakage(wording.impact, wording.reason, wording.effect)
    return None


def _opening(text: str) -> Opening | None:
    match = _OPENING.match(text)
    if match is None:
        return None
    if match["fix"]:
        return "fix"
    return None if _TIGHTENS.search(text) else "novelty"


def _named_breakages(statements: Sequence[Statement]) -> Iterator[Breakage]:
    """One for each kind of step that breaks users of an identifier, with the names in its reason."""
    groups: dict[tuple[int, str, Effect, str], dict[str, None]] = {}
    for statement in statements:
        if weighed := _weigh(statement):
            groups.setdefault((*weighed, _NOUNS[statement.category]), {})[statement.name] = None
    for (impact, verb, effect, noun), names in groups.items():
        shown = some(list(names), _NAMES_SHOWN) if len(names) > _NAMES_SHOWN else listed(list(names))
        yield Breakage(impact, f"{verb} {noun}{'s' if len(names) > 1 else ''} {shown}", effect)


def _weigh(statement: Statement) -> tuple[int, str, Effect] | None:
    step, category = statement.step, statement.category
    on_server = bool(SERVERS.intersection(statement.components))
    if step in ("removed", "renamed") and not statement.guessed:
        impact = 60 if category == "flag" and not on_server else _REMOVAL_IMPACTS[category]
        return impact, "removes" if step == "removed" else "renames", category
    if step == "locked" and category == "gate":
        return 70, "locks", "lock"
    if step == "default-changed" and category == "api" and statement.value == "false":
        return 80, "turns off", "api"
    if step == "default-changed" and category in ("flag", "field"):
        return 80 if on_server else 60, "changes the default of", "default"
    return None
