"""What `doctor` finds."""

from typing import Literal, NamedTuple


class Diagnosis(NamedTuple):
    state: Literal["failed", "warning", "not checked", "ok"]
    subject: str
    detail: str  # Unless all is well, it ends with how to mend it.
