"""What the readers share: loading YAML and JSON of any shape, and finding a deprecation in a description."""

import re
from datetime import date
from typing import Any, TypeVar

import msgspec
import yaml

from bot.errors import Unreadable

_T = TypeVar("_T")

# The base loaders leave every scalar a string, so that an unquoted 1.30 does not become 1.3.
YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MAX_DEPTH = 20
# The word alone is not enough: descriptions also call values, annotations and other fields deprecated.
_DEPRECATION = re.compile(
    r"\bDeprecated[:.,]|\bDEPRECATED\b|\[Deprecated\]|\bThis (?:API|field|flag|parameter) (?:is|has been) deprecated"
    r"|^\w+ is (?:an? |the )?deprecated|\bThe field is [^.]* deprecated"
)
_LONGEST = 400


def load_yaml(text: str, what: str = "it") -> Any:
    try:
        depth = 0
        for event in yaml.parse(text, YAML_LOADER):  # libyaml's composer has no limit, and would crash the process.
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise yaml.YAMLError("nested too deeply")
        return yaml.load(text, YAML_LOADER)
    except yaml.YAMLError as error:
        raise Unreadable(f"{what} is not valid YAML") from error


def load_json(text: str, shape: type[_T], what: str) -> _T:
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Unreadable(f"it is not {what} in JSON ({error})") from None


def mappings(parent: object, key: str) -> list[dict[str, Any]]:
    items = parent.get(key) if isinstance(parent, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def scalar(entry: dict[str, Any], key: str) -> str:
    value = entry.get(key)
    return value if isinstance(value, str) else ""


def iso_date(value: str | None) -> date | None:
    """The day of a date or a timestamp."""
    try:
        return date.fromisoformat((value or "")[:10])
    except ValueError:  # It is `false` or `TBD` while there is no date yet.
        return None


def deprecation(description: str) -> str:
    """From the words that deprecate the thing described to the end of their paragraph; empty if there are none."""
    if "deprecated" not in description.lower():
        return ""
    own = description.partition("Possible enum values")[0].strip()
    found = _DEPRECATION.search(own)
    if not found:
        return ""
    words = " ".join(own[found.start() :].partition("\n\n")[0].split())
    if words.count(")") > words.count("("):  # It stood in brackets.
        words = words.rpartition(")")[0]
    return words if len(words) <= _LONGEST else words[:_LONGEST].rpartition(" ")[0] + "…"
