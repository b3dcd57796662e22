"""Reads the website's `schedule.yaml` and `eol.yaml`."""

from datetime import date
from typing import Any

import yaml

from bot.errors import Unreadable
from bot.model.support import Schedule, Support
from bot.model.version import parse_version


def read_schedule(text: str) -> Schedule:
    try:
        # Every scalar stays a string: as a number, an unquoted `release: 1.30` would be 1.3.
        document = yaml.load(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise Unreadable("The release schedule is not valid YAML.") from error
    entries = _mappings(document, "schedules") + _mappings(document, "branches")
    lines = [line for entry in entries if (line := _read_line(entry))]
    if not lines:
        raise Unreadable("The release schedule names no release under `schedules` or `branches`.")
    return Schedule(tuple(sorted(lines, key=lambda line: line.minor)))


def _mappings(parent: object, key: str) -> list[dict[str, Any]]:
    items = parent.get(key) if isinstance(parent, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _read_line(entry: dict[str, Any]) -> Support | None:
    release = parse_version(_scalar(entry, "release"))
    if release is None:
        return None
    minor = release.version.minor
    # `next` is a plan, so it is not among them.
    names = [_scalar(patch, "release") for patch in _mappings(entry, "previousPatches")]
    patches = [
        typed.version for name in [*names, _scalar(entry, "finalPatchRelease")] if (typed := parse_version(name))
    ]
    try:
        end_of_life = date.fromisoformat(_scalar(entry, "endOfLifeDate"))
    except ValueError:  # "TBD", while a minor is new.
        end_of_life = None
    return Support(minor, end_of_life, max((patch for patch in patches if patch.minor == minor), default=None))


def _scalar(entry: dict[str, Any], key: str) -> str:
    value = entry.get(key)
    return value if isinstance(value, str) else ""
