"""The app as one workspace, or a whole Enterprise Grid organisation, installed it."""

from datetime import timedelta

from msgspec import Struct

KEPT_AFTER_UNINSTALL = timedelta(days=30)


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
