"""Whether an upgrade is ready, blocked or unverified. Every command and message asks here."""

from collections.abc import Collection
from typing import Literal

Verdict = Literal["ready", "blocked", "unverified"]

# Of `check` and `scan`. Status 2 is for bad input, which has no verdict.
EXIT_STATUS: dict[Verdict, int] = {"ready": 0, "blocked": 1, "unverified": 3}


def decide_verdict(blockers: Collection[object], unverified: Collection[str]) -> Verdict:
    """`blockers` are the findings that break, or their subjects. `unverified` says what was needed and not read.

    A blocker is certain however little else was read, so it comes first.
    """
    if blockers:
        return "blocked"
    return "unverified" if unverified else "ready"
