"""Many clusters in few words."""

from collections.abc import Sequence

from bot.model.catalog import Catalog
from bot.model.watch import Watch
from bot.reports.fixed import State, Subject, fix_verdict, state_of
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
    verdicts = {version: fix_verdict(catalog, subject, version) for version in {watch.version for watch in watches}}
    states = {version: state_of(subject, version, verdict) for version, verdict in verdicts.items()}
    groups = []
    for state in STATES:
        if found := [watch for watch in watches if states[watch.version] == state]:
            fix, *others = {verdicts[watch.version].first_fixed for watch in found}
            until = f" (until {fix})" if state in ("affected", "lacks") and fix and not others else ""
            groups.append((few([watch.name for watch in found], _NAMES_IN_A_LINE) + until, state))
    return groups


def states_line(groups: Sequence[tuple[str, State]]) -> str:
    return " · ".join(f"{' '.join(STATES[state])}: {names}" for names, state in groups)
