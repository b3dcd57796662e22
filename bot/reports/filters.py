"""Which changes an answer shows.

Notes and CVEs that are true of an upgrade, and that an operator need not read.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bot.analysis.priority import TOPICS
from bot.catalog.cves import cve_verdict
from bot.catalog.gates import Gates
from bot.catalog.reverts import undone_at
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.version import Version
from bot.reports.weights import lowered


@dataclass(frozen=True, slots=True)
class Scope:
    """Any of the SIGs, and any of the components. Empty means all."""

    sigs: tuple[str, ...] = ()
    components: tuple[str, ...] = ()

    def holds(self, change: Change) -> bool:
        return (not self.sigs or any(sig in self.sigs for sig in change.sigs)) and (
            not self.components or any(component in self.components for component in change.analysis.components)
        )

    def __bool__(self) -> bool:
        return bool(self.sigs or self.components)

    def __str__(self) -> str:
        """The filters as they are typed."""
        filters = {"sig": self.sigs, "component": self.components}
        return " ".join(f"{name}:{','.join(values)}" for name, values in filters.items() if values)


class ChangeFilter:
    """Keeps the changes in scope, each only the first time, and sets aside those that a provider deals with."""

    def __init__(self, scope: Scope, managed: bool) -> None:
        self._scope = scope
        self._managed = managed
        self._seen: set[str] = set()
        self.folded: list[Change] = []
        self.out_of_scope = 0

    def keeps(self, change: Change) -> bool:
        if change.id in self._seen:
            return False
        self._seen.add(change.id)
        if not self._scope.holds(change):
            self.out_of_scope += 1
            return False
        if self._managed and change.analysis.self_hosted_only:
            self.folded.append(change)
            return False
        return True


Why = Literal["unused", "developers", "alpha", "undone", "misfiled"]

_OPENING = 160  # Characters.
GATE_SHAPED = re.compile(r"\b[A-Z]+[a-z0-9]+[A-Z]\w+")
_ANNOUNCES = re.compile(r"deprecat|will be (?:removed|dropped)|no longer recommended|maintenance mode")
_ACTS = re.compile(r"remov|drop|renam|disallow|disabl|reject|forbid|no longer")
_TAKES_BACK = re.compile(r"^(?:[\w -]{0,40}: )?(?:revert|un-?deprecat|remov|drop)")


class HiddenNotes(NamedTuple):
    change: Change
    why: Why
    topic: str = ""  # What is unused.


def fold(
    catalog: Catalog, gates: Gates, change: Change, start: Version, target: Version, unused: Collection[str]
) -> HiddenNotes | None:
    if change.cves or change.advisory:
        return None
    if undone_at(catalog, target, change):
        return HiddenNotes(change, "undone")
    if topic := unused_topic(change.text, unused):
        return HiddenNotes(change, "unused", topic)
    if change.analysis.developer_only:
        return HiddenNotes(change, "developers")
    return HiddenNotes(change, "alpha") if _is_off(change, gates, start.minor, target.minor) else None


def unused_topic(markdown: str, unused: Collection[str]) -> str:
    """The one of `unused` that a text opens with, unless it goes on to speak of something else."""
    text = lowered(markdown) if unused else ""
    for topic in sorted(unused):
        about, beyond = TOPICS[topic]
        if re.search(about.pattern, text[:_OPENING]) and not re.search(beyond.pattern, text):
            return topic
    return ""


def deprecates(change: Change) -> bool:
    """Upstream's Deprecation heading also holds removals, reverts and clean-ups."""
    text = lowered(change.text)
    return bool(_ANNOUNCES.search(text)) and not _TAKES_BACK.match(text)


def acts_now(change: Change) -> bool:
    """Whether a note under that heading takes something away at once."""
    return bool(_ACTS.search(lowered(change.text)))


def old_cves(catalog: Catalog, start: Version) -> frozenset[str]:
    """Those that no source settles for the start, and that are years older than the CVEs fixed before its minor."""
    years = {cve.id: int(cve.id.split("-")[1]) for cve in catalog.cves}
    era = max((years[cve.id] for cve in catalog.cves if cve.fixed and cve.fixed[-1].minor < start.minor), default=0)
    unsettled = (cve.id for cve in catalog.cves if cve_verdict(cve, start).answer == "unknown")
    return frozenset(name for name in unsettled if years[name] < era - 1)


def _is_off(change: Change, gates: Gates, start: int, target: int) -> bool:
    """Whether every gate that it names is an alpha one, and off at both ends."""
    if change.analysis.effect in ("gate", "flag", "lock"):
        return False  # Whoever set it must know.
    states = [gates.state(name, target) for name in set(GATE_SHAPED.findall(change.text))]
    named = [state for state in states if state.status != "unknown"]
    return bool(named) and all(
        state.stage == "Alpha" and not state.default and not gates.state(state.name, start).default for state in named
    )
