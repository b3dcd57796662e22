"""Reads the front matter of a product's page at endoflife.date.

Reads the website's `schedule.yaml` and `eol.yaml`.
"""

import re
from datetime import date
from typing import Any

from bot.errors import Unreadable
from bot.model.support import Calendar, Cycle, Schedule, Support
from bot.model.version import parse_version
from bot.sources.formats import load_yaml, mappings, scalar

_FENCE = re.compile(r"^---[ \t]*$", re.M)
_RANGE_KEY = re.compile(r"supported(?:Kubernetes|K8s)Versions?", re.I)
_MINOR = re.compile(r"(?<![\d.])1\.([0-9]{1,3})")


def read_calendar(text: str, product: str) -> Calendar:
    parts = _FENCE.split(text, maxsplit=2)
    if len(parts) < 3:
        raise Unreadable("its front matter is missing or cut off")
    matter = load_yaml(parts[1], "its front matter")
    cycles = [_cycle(entry) for entry in mappings(matter, "releases") if scalar(entry, "releaseCycle")]
    if not cycles:
        raise Unreadable("it lists no release cycle")
    return Calendar(product, scalar(matter, "title") or product, tuple(cycles))


def _cycle(entry: dict[str, Any]) -> Cycle:
    supported = next((scalar(entry, key) for key in entry if _RANGE_KEY.fullmatch(key)), "").strip()
    minors = [int(minor) for minor in _MINOR.findall(supported)]
    return Cycle(
        scalar(entry, "releaseCycle"),
        released=_date(scalar(entry, "releaseDate")),
        active_end=_date(scalar(entry, "eoas")),
        end=_date(scalar(entry, "eol")),
        extended_end=_date(scalar(entry, "eoes")),
        ended=scalar(entry, "eol").lower() == "true",
        latest=scalar(entry, "latest"),
        oldest_kubernetes=min(minors, default=None),
        newest_kubernetes=None if supported.endswith("+") else max(minors, default=None),
    )


def _date(value: str) -> date | None:
    try:
        return date.fromisoformat(value)
    except ValueError:  # `false` while there is no date yet.
        return None


def read_schedule(text: str) -> Schedule:
    document = load_yaml(text, "The release schedule")
    entries = mappings(document, "schedules") + mappings(document, "branches")
    lines = [line for entry in entries if (line := _read_line(entry))]
    if not lines:
        raise Unreadable("The release schedule names no release under `schedules` or `branches`.")
    return Schedule(tuple(sorted(lines, key=lambda line: line.minor)))


def _read_line(entry: dict[str, Any]) -> Support | None:
    release = parse_version(scalar(entry, "release"))
    if release is None:
        return None
    minor = release.version.minor
    # `next` is a plan, so it is not among them.
    names = [scalar(patch, "release") for patch in mappings(entry, "previousPatches")]
    patches = [typed.version for name in [*names, scalar(entry, "finalPatchRelease")] if (typed := parse_version(name))]
    try:
        end_of_life = date.fromisoformat(scalar(entry, "endOfLifeDate"))
    except ValueError:  # "TBD", while a minor is new.
        end_of_life = None
    return Support(minor, end_of_life, max((patch for patch in patches if patch.minor == minor), default=None))
