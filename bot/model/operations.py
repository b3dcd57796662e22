"""What an operator is told of the bot's own health."""

from datetime import datetime
from typing import Literal, NamedTuple


class Diagnosis(NamedTuple):
    """One thing that `doctor` finds."""

    state: Literal["failed", "warning", "not checked", "ok"]
    subject: str
    detail: str  # Unless all is well, it ends with how to mend it.


class Outage(NamedTuple):
    """A time when the private Redis was down though it had users."""

    stopped: datetime  # When it last stopped, or failed to start again.
    cause: str  # A sentence, for the operator: it names paths.
    full_disk: bool
    running: bool  # Whether it has been started again.
