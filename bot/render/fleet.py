"""Many clusters in few words."""

from collections.abc import Sequence

from bot.model.catalog import Catalog
from bot.model.chosen import ChosenVersion
from bot.model.watch import Watch
from bot.reports.fixed import State, Subject, cluster_fix
from bot.text import listed, some

_NAMES_IN_A_LINE = 4

STATES: dict[State, tuple[str, str]] = {  # The worst first.
    "affected": ("❌", "affected"),
    "lacks": ("❌", "lacks it"),
    "unknown": ("❓", "unknown"),
    "fixed": ("✅", "fixed"),
    "has": ("✅", "has it"),
    "never": ("➖", "never had this bug"),
}


def few(names: Sequence[str], most: int = 6) -> str:
    """`a, b and c`, or the first few and a count."""
    return listed(names) if len(names) <= most else some(names, most - 1)


def by_state(catalog: Catalog, subject: Subject, watches: Sequence[Watch]) -> list[tuple[str, State]]:
    """The clusters in each state, the worst first: `eu and us (until 1.33.4)`."""
    fixes = {watch.name: cluster_fix(catalog, subject, ChosenVersion.of(watch)) for watch in watches}
    groups = []
    for state in STATES:
        if names := [name for name, fix in fixes.items() if fix.state == state]:
            patch, *others = {fixes[name].verdict.first_fixed for name in names}
            until = f" (until {patch})" if state in ("affected", "lacks") and patch and not others else ""
            groups.append((few(names, _NAMES_IN_A_LINE) + until, state))
    return groups


def states_line(groups: Sequence[tuple[str, State]]) -> str:
    return " · ".join(f"{' '.join(STATES[state])}: {names}" for names, state in groups)
