"""Settings, read once from the environment and `.env`.

pydantic-settings would serve, but importing it would add a quarter to the time of a `check`.
"""

import math
import os
import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, get_args

from dotenv import dotenv_values

from bot.errors import BadInput

REDIS_SCHEMES = ("redis", "rediss", "unix", "redis+sentinel", "rediss+sentinel")
ENV_FILE = ".env"
_SHORTEST_KEY = 16
_UNPREFIXED = ("SLACK_", "GITHUB_TOKEN", "REDIS_URL", "PORT")  # Other tools and hosts use these names too.


@dataclass(frozen=True)
class Secret:
    """Text that no log or traceback shows."""

    _text: str = field(repr=False)

    def get_secret_value(self) -> str:
        return self._text


# Each of these reads a variable's text. Its ValueError is shown to the user, so it must not repeat the text.


def _bot_token(text: str) -> Secret:
    if text.startswith("xapp-"):
        raise ValueError("it takes the xoxb- token, not the xapp- one")
    return Secret(text)


def _app_token(text: str) -> Secret:
    if text.startswith("xoxb-"):
        raise ValueError("it takes the xapp- token, not the xoxb- one")
    return Secret(text)


def _keys(text: str) -> Secret:
    if min(map(len, _words(text)), default=0) < _SHORTEST_KEY:
        raise ValueError(f"each key needs {_SHORTEST_KEY} characters or more, as from `openssl rand -hex 32`")
    return Secret(text)


def _web_address(text: str) -> str:
    if not text.startswith(("http://", "https://")):
        raise ValueError("it must start with https:// or http://")
    return text.rstrip("/") + "/"


def _redis_address(text: str) -> Secret:
    if text.partition("://")[0] not in REDIS_SCHEMES:
        raise ValueError("it must start with " + ", ".join(f"{scheme}://" for scheme in REDIS_SCHEMES))
    return Secret(text)


def _folder(text: str) -> Path:
    try:
        return Path(text).expanduser().absolute()
    except RuntimeError:
        raise ValueError("the home folder that it starts with is not known") from None


def _at_least_one(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("it should be a number")
    if number < 1:
        raise ValueError("it should be greater than or equal to 1")
    return number


def _port(text: str) -> int:
    number = _at_least_one(text)
    if not number.is_integer() or number > 65535:
        raise ValueError("it should be a whole number up to 65535")
    return int(number)


def _switch(text: str) -> bool:
    is_on = text.lower() in ("1", "true", "t", "yes", "y", "on")
    if not is_on and text.lower() not in ("0", "false", "f", "no", "n", "off"):
        raise ValueError("it should be true or false")
    return is_on


def _log_format(text: str) -> str:
    if text not in ("text", "json"):
        raise ValueError("it should be 'text' or 'json'")
    return text


def _user_ids(text: str) -> frozenset[str]:
    if not all(re.fullmatch(r"([TE][A-Z0-9]+:)?[UW][A-Z0-9]*", user) for user in _words(text)):
        raise ValueError("it must list Slack member ids, such as U012AB3CD, or T045EF6GH:U012AB3CD")
    return _words(text)


def _workspace_ids(text: str) -> frozenset[str]:
    if not all(re.fullmatch(r"[TE][A-Z0-9]+|\*", team) for team in _words(text)):
        raise ValueError("it must list the ids of workspaces or organisations, such as T045EF6GH, or be * for any")
    return _words(text)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.replace(",", " ").split())


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Beside each type is the function that reads it."""

    slack_bot_token: Annotated[Secret | None, _bot_token] = None
    slack_app_token: Annotated[Secret | None, _app_token] = None
    slack_signing_secret: Annotated[Secret | None, Secret] = None
    slack_client_id: Annotated[str | None, str] = None
    slack_client_secret: Annotated[Secret | None, Secret] = None
    token_key: Annotated[Secret | None, _keys] = None
    allowed_workspaces: Annotated[frozenset[str], _workspace_ids] = frozenset()
    github_token: Annotated[Secret | None, Secret] = None
    public_url: Annotated[str | None, str] = None
    cluster_token: Annotated[Secret | None, Secret] = None
    slack_api_url: Annotated[str, _web_address] = "https://slack.com/api/"
    redis_url: Annotated[Secret | None, _redis_address] = None
    port: Annotated[int, _port] = 3000
    host: Annotated[str, str] = "::"  # Every address, of IPv4 and IPv6.
    data_dir: Annotated[Path, _folder]
    mirror: Annotated[Secret | None, Secret] = None  # An address may hold a password.
    sync_interval: Annotated[float, _at_least_one] = 900
    redis_tls_unverified: Annotated[bool, _switch] = False
    editors: Annotated[frozenset[str], _user_ids] = frozenset()
    log_format: Annotated[str, _log_format] = "text"

    @property
    def mirror_address(self) -> str | None:
        return self.mirror.get_secret_value() if self.mirror else None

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


def variable_name(setting: str) -> str:
    name = setting.upper()
    return name if name.startswith(_UNPREFIXED) else f"K8SNOTES_{name}"


def has_own_env_file() -> bool:
    """Whether `.env` names any setting of k8snotes' own. Many projects have one, with a REDIS_URL or a PORT."""
    try:
        return bool(re.search(rb"(?im)^\W*(?:export )?K8SNOTES_\w+ *=", Path(ENV_FILE).read_bytes()))
    except OSError:
        return False


def load_settings(read_env_file: bool = True) -> Settings:
    """The environment overrules `.env`. A name may be in any letter case, and an empty value counts as unset."""
    try:
        in_file = dotenv_values(ENV_FILE, encoding="utf-8-sig") if read_env_file else {}
    except (OSError, UnicodeError) as error:
        raise BadInput(f"The file .env cannot be read as UTF-8 text ({type(error).__name__}).") from None
    texts = {"K8SNOTES_DATA_DIR": f"{os.environ.get('XDG_DATA_HOME') or '~/.local/share'}/k8snotes"}
    for name, text in (*in_file.items(), *os.environ.items()):
        if text and text.strip():
            texts[name.upper()] = text.strip()

    values = {}
    for setting in fields(Settings):
        name, (_, read) = variable_name(setting.name), get_args(setting.type)
        if name in texts:
            try:
                values[setting.name] = read(texts[name])
            except ValueError as error:
                raise BadInput(f"{name} is not valid: {error}.") from None
    return Settings(**values)
