"""Where data comes from and where it is kept: the only settings that a lookup needs.

They are read without pydantic, whose import would add a third to the time of a `check`. `bot.settings` has the rest.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from dotenv import dotenv_values

from bot.errors import BadInput

ENV_FILE = ".env"
_REDIS_SCHEMES = ("redis://", "rediss://", "unix://", "redis+sentinel://", "rediss+sentinel://")
_TRUE, _FALSE = ("1", "true", "t", "yes", "y", "on"), ("0", "false", "f", "no", "n", "off")


@dataclass(frozen=True)
class DataSettings:
    data_dir: Path
    # These three may hold a secret, so no log or traceback shows them.
    mirror: str | None = field(default=None, repr=False)
    github_token: str | None = field(default=None, repr=False)
    redis_url: str | None = field(default=None, repr=False)
    redis_tls_unverified: bool = False


def invalid(variable: str, reason: str) -> BadInput:
    """The reason must not repeat the value, which may be a secret."""
    return BadInput(f"{variable} is not valid: {reason}.")


def has_own_env_file() -> bool:
    """Whether `.env` names any setting of k8snotes' own. Many projects have one, with a REDIS_URL or a PORT."""
    try:
        return bool(re.search(rb"(?im)^\W*(?:export )?K8SNOTES_\w+ *=", Path(ENV_FILE).read_bytes()))
    except OSError:
        return False


def load_data_settings(read_env_file: bool = True) -> DataSettings:
    variables = _variables(read_env_file)
    redis_url = variables.get("REDIS_URL")
    if redis_url and not redis_url.startswith(_REDIS_SCHEMES):
        raise invalid("REDIS_URL", f"it must start with {', '.join(_REDIS_SCHEMES)}")
    unverified = variables.get("K8SNOTES_REDIS_TLS_UNVERIFIED", "false").lower()
    if unverified not in _TRUE + _FALSE:
        raise invalid("K8SNOTES_REDIS_TLS_UNVERIFIED", "it should be true or false")
    return DataSettings(
        _data_dir(variables.get("K8SNOTES_DATA_DIR")),
        mirror=variables.get("K8SNOTES_MIRROR"),
        github_token=variables.get("GITHUB_TOKEN"),
        redis_url=redis_url,
        redis_tls_unverified=unverified in _TRUE,
    )


def _variables(read_env_file: bool) -> dict[str, str]:
    """The environment overrules `.env`. A name may be in any letter case, and an empty value counts as unset."""
    try:
        in_file = dotenv_values(ENV_FILE, encoding="utf-8-sig") if read_env_file else {}
    except (OSError, UnicodeError) as error:
        raise BadInput(f"The file .env cannot be read as UTF-8 text ({type(error).__name__}).") from None
    given = (*in_file.items(), *os.environ.items())
    return {name.upper(): text.strip() for name, text in given if text and text.strip()}


def _data_dir(chosen: str | None) -> Path:
    default = f"{os.environ.get('XDG_DATA_HOME') or '~/.local/share'}/k8snotes"
    try:
        return Path(chosen or default).expanduser().absolute()
    except RuntimeError:
        raise invalid("K8SNOTES_DATA_DIR", "the home folder that it starts with is not known") from None
