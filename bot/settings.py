"""The settings of the bot, read once from the environment and `.env`."""

import re
from typing import Annotated, Literal

from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot import data_settings
from bot.data_settings import DataSettings, invalid, load_data_settings

_SHORTEST_KEY = 16


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="K8SNOTES_", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore",
        frozen=True, str_strip_whitespace=True,
    )  # fmt: skip

    data: Annotated[DataSettings, NoDecode]
    slack_bot_token: SecretStr | None = Field(default=None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(default=None, validation_alias="SLACK_APP_TOKEN")
    slack_signing_secret: SecretStr | None = Field(default=None, validation_alias="SLACK_SIGNING_SECRET")
    slack_client_id: str | None = Field(default=None, validation_alias="SLACK_CLIENT_ID")
    slack_client_secret: SecretStr | None = Field(default=None, validation_alias="SLACK_CLIENT_SECRET")
    token_key: SecretStr | None = None
    allowed_workspaces: Annotated[frozenset[str], NoDecode] = frozenset()
    public_url: str | None = None
    cluster_token: SecretStr | None = None
    slack_api_url: str = Field(default="https://slack.com/api/", validation_alias="SLACK_API_URL")
    port: int = Field(default=3000, ge=1, le=65535, validation_alias="PORT")
    host: str = "::"  # Every address, of IPv4 and IPv6.
    sync_interval: float = Field(default=900, ge=1, allow_inf_nan=False)
    editors: Annotated[frozenset[str], NoDecode] = frozenset()
    log_format: Literal["text", "json"] = "text"

    @property
    def many_workspaces(self) -> bool:
        return bool(self.slack_client_id and self.slack_client_secret and not self.slack_bot_token)

    def may_edit(self, user: str, *places: str | None) -> bool:
        """`places` are the ids of a workspace and of its organisation. With no entry for them, anyone may."""
        editors = set()
        for entry in self.editors:
            place, _, editor = entry.rpartition(":")
            if not place or place in places:
                editors.add(editor)
        return not editors or user in editors

    @field_validator("token_key")
    @classmethod
    def _hard_to_guess(cls, keys: SecretStr | None) -> SecretStr | None:
        if keys and min(map(len, keys.get_secret_value().replace(",", " ").split()), default=0) < _SHORTEST_KEY:
            raise ValueError(f"each key needs {_SHORTEST_KEY} characters or more, as from `openssl rand -hex 32`")
        return keys

    @field_validator("slack_bot_token", "slack_app_token")
    @classmethod
    def _not_swapped(cls, token: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        own, other = ("xoxb-", "xapp-") if info.field_name == "slack_bot_token" else ("xapp-", "xoxb-")
        if token and token.get_secret_value().startswith(other):
            raise ValueError(f"it takes the {own} token, not the {other} one")
        return token

    @field_validator("slack_api_url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        if not url.startswith(("http://", "https://")):
            raise ValueError("it must start with https:// or http://")
        return url.rstrip("/") + "/"

    @field_validator("editors", mode="before")
    @classmethod
    def _user_ids(cls, ids: str | frozenset[str]) -> frozenset[str]:
        found = frozenset(ids.replace(",", " ").split()) if isinstance(ids, str) else ids
        if not all(re.fullmatch(r"([TE][A-Z0-9]+:)?[UW][A-Z0-9]*", user) for user in found):
            raise ValueError("it must list Slack member ids, such as U012AB3CD, or T045EF6GH:U012AB3CD")
        return found

    @field_validator("allowed_workspaces", mode="before")
    @classmethod
    def _workspace_ids(cls, ids: str | frozenset[str]) -> frozenset[str]:
        found = frozenset(ids.replace(",", " ").split()) if isinstance(ids, str) else ids
        if not all(re.fullmatch(r"[TE][A-Z0-9]+|\*", team) for team in found):
            raise ValueError("it must list the ids of workspaces or organisations, such as T045EF6GH, or be * for any")
        return found


def load_settings() -> Settings:
    try:
        return Settings(data=load_data_settings(), _env_file=data_settings.ENV_FILE)  # type: ignore[call-arg]
    except ValidationError as error:
        # Pydantic's own message repeats the value, which may be a secret.
        first = error.errors()[0]
        field = str(first["loc"][0])
        name = field if field.isupper() else f"K8SNOTES_{field.upper()}"
        raise invalid(name, first["msg"].removeprefix("Value error, ").replace("Input should", "it should")) from None
