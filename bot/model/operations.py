"""What `doctor` finds.

A time when the private Redis was down though it had users.

The app as one workspace, or a whole Enterprise Grid organisation, installed it.
"""

from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct


class Diagnosis(NamedTuple):
    state: Literal["failed", "warning", "not checked", "ok"]
    subject: str
    detail: str  # Unless all is well, it ends with how to mend it.


class Outage(NamedTuple):
    stopped: datetime  # When it last stopped, or failed to start again.
    cause: str  # A sentence, for the operator: it names paths.
    full_disk: bool
    running: bool  # Whether it has been started again.


class Installation(Struct, frozen=True, omit_defaults=True):
    id: str  # The workspace's, or the organisation's if the installation is organisation-wide.
    token: str
    name: str = ""
    enterprise: str | None = None
    bot_id: str | None = None
    bot_user: str | None = None
    installed: float = 0  # A Unix time, as is `expires`.
    refresh_token: str | None = None
    expires: int | None = None

    @property
    def is_org_wide(self) -> bool:
        return self.id == self.enterprise

    def __repr__(self) -> str:
        return f"Installation({self.id})"  # Never its tokens.
