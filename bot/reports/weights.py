"""One scale for notes and faults: the kind of harm, moved by how many clusters it reaches.

From 75 up, it stops a component or workloads. Below 30, it is not worth a paged reader's first screen.
"""

from functools import lru_cache
from typing import TYPE_CHECKING

from bot.analysis.fixes import AT_UPGRADE, COSMETIC, HARMS
from bot.analysis.phrases import plain
from bot.analysis.priority import NARROW, PREVIEW, SETTLES, WIDENING
from bot.model.analysis import Effect
from bot.model.change import Change
from bot.reports.gist import gist

if TYPE_CHECKING:
    from bot.catalog.bugs import Bug

SEVERE = 75
SLIGHT = 30
_EFFECTS: dict[Effect | None, int] = {
    "start": 72, "eviction": 72, "support": 66, "minimum": 66, "api": 64, "flag": 64, "label": 64, "default": 60,
    "behavior": 56, "requirement": 56, "image": 56, "permission": 54, "rejection": 52, "gate": 52, "field": 50,
    "feature": 50, "lock": 48, None: 46, "metric": 42, "command": 40, "rename": 40,
}  # fmt: skip
_URGENT = 16
_MOST_WIDENED = 26
_ONE_TOOL = {"kubeadm": -8, "kubectl": -16}  # Not every cluster has kubeadm, and kubectl is upgraded apart.
_IN_PASSING, _MENDS = -20, SETTLES.impact
_BACKPORTED = -6  # Upstream thought it safe enough for a patch.
_FAILURE = 55
_UNSAID = 35  # A fault whose fix names no symptom.
_OLD_BUG = -25  # No regression, so the cluster most likely lives with it already.


@lru_cache(maxsize=8192)
def lowered(markdown: str) -> str:
    """A note as the wordings read it."""
    return " ".join(plain(markdown).lower().replace("`", "").split())


def note_weight(change: Change) -> int:
    weight = _EFFECTS[change.analysis.effect] + _note_reach(change.text) + _tool(change)
    if change.urgent:
        return weight + _URGENT
    doubts = (
        (_IN_PASSING, gist(change.text, change.analysis.effect).buried),
        (_MENDS, change.analysis.regression or SETTLES.found_in(lowered(change.text))),
        (_BACKPORTED, any(release.patch for release in change.releases)),
    )
    return weight + sum(impact for impact, holds in doubts if holds)


def fault_weight(fault: "Bug", new: bool = False) -> int:
    """`new` says that the cluster is free of it today."""
    change = fault.change
    if change.advisory or change.cves:
        return SEVERE
    if change.analysis.developer_only or change.analysis.chore:
        return 0
    weight = _harm(change.text) + _tool(change)
    if change.known_issue:
        return weight + _URGENT
    is_news = new or change.analysis.regression or change.analysis.introduced_in or fails_upgrade(change)
    return weight if is_news else weight + _OLD_BUG


def names_failure(change: Change) -> bool:
    """Whether a fix says that something failed or stopped, in a part that many clusters use."""
    return bool(change.analysis.serious) or _harm(change.text) >= _FAILURE


def fails_upgrade(change: Change) -> bool:
    """Whether the upgrade itself sets the fault off, so that no later patch undoes it."""
    text = lowered(change.text)
    return "upgrad" in text and AT_UPGRADE.found_in(text) and _does_harm(change.text)


@lru_cache(maxsize=8192)
def is_harmless(markdown: str) -> bool:
    """A fault in a metric, a log line, a warning or a test."""
    text = lowered(markdown)
    return COSMETIC.found_in(text) and not any(harm.found_in(text) for harm in HARMS[1:] if harm.impact >= SEVERE)


@lru_cache(maxsize=8192)
def _does_harm(markdown: str) -> bool:
    text = lowered(markdown)
    return not is_harmless(markdown) and ("regress" in text or any(harm.found_in(text) for harm in HARMS[1:]))


@lru_cache(maxsize=8192)
def _harm(markdown: str) -> int:
    if is_harmless(markdown):
        return COSMETIC.impact
    text = lowered(markdown)
    harms = HARMS if _does_harm(markdown) else ()
    weight = next((harm.impact for harm in harms if harm.found_in(text)), _UNSAID)
    return weight + NARROW.impact if NARROW.found_in(text) else weight


@lru_cache(maxsize=8192)
def _note_reach(markdown: str) -> int:
    text = lowered(markdown)
    # A long note mentions much in passing, and says what it is about at its start.
    narrowed = min((each.impact for each in (NARROW, PREVIEW) if each.found_in(text[:200])), default=0)
    return narrowed + min(sum(each.impact for each in WIDENING if each.found_in(text)), _MOST_WIDENED)


def _tool(change: Change) -> int:
    first, *others = change.analysis.components or ("",)
    return 0 if first == "kubectl" and others else _ONE_TOOL.get(first, 0)
