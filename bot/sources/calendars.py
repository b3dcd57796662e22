"""Reads support dates: a project's page at endoflife.date, and the Kubernetes website's release schedule."""

import re
from datetime import date
from typing import Any

from bot.errors import Unreadable
from bot.model.support import Calendar, ReleaseLine, Schedule, ScheduledMinor
from bot.model.version import parse_minor_range, parse_version
from bot.sources.formats import iso_date, load_yaml, mappings, scalar

_FENCE = re.compile(r"^---[ \t]*$", re.M)
_RANGE_KEY = re.compile(r"supported(?:Kubernetes|K8s)Versions?", re.I)


def read_calendar(text: str, product: str) -> Calendar:
    parts = _FENCE.split(text, maxsplit=2)
    if len(parts) < 3:
        raise Unreadable("its front matter is missing or cut off")
    matter = load_yaml(parts[1], "its front matter")
    lines = [_release_line(entry) for entry in mappings(matter, "releases") if scalar(entry, "releaseCycle")]
    if not lines:
        raise Unreadable("it lists no release cycle")
    return Calendar(product, tuple(lines))


def _release_line(entry: dict[str, Any]) -> ReleaseLine:
    supported = next((scalar(entry, key) for key in entry if _RANGE_KEY.fullmatch(key)), "")
    return ReleaseLine(
        scalar(entry, "releaseCycle"),
        released=iso_date(scalar(entry, "releaseDate")),
        end_of_life=iso_date(scalar(entry, "eol")),
        extended_end=iso_date(scalar(entry, "eoes")),
        ended=scalar(entry, "eol").lower() == "true",
        latest=scalar(entry, "latest"),
        dates=_dates([entry], "latest", "latestReleaseDate"),
        kubernetes=parse_minor_range(supported),
    )


def _dates(entries: list[dict[str, Any]], name_key: str, date_key: str) -> dict[str, date]:
    named = (entry for entry in entries if scalar(entry, name_key))
    return {scalar(entry, name_key): day for entry in named if (day := iso_date(scalar(entry, date_key)))}


def read_schedule(text: str) -> Schedule:
    document = load_yaml(text, "The release schedule")
    entries = mappings(document, "schedules") + mappings(document, "branches")
    upcoming = mappings(document, "upcoming_releases")
    lines = [line for entry in entries if (line := _scheduled_minor(entry, upcoming))]
    if not lines:
        raise Unreadable("The release schedule names no release under `schedules` or `branches`.")
    return Schedule(tuple(sorted(lines, key=lambda line: line.minor)))


def _scheduled_minor(entry: dict[str, Any], upcoming: list[dict[str, Any]]) -> ScheduledMinor | None:
    release = parse_version(scalar(entry, "release"))
    if release is None:
        return None
    minor = release.version.minor
    # The patch under `next` is only planned, so it is left out.
    names = [scalar(patch, "release") for patch in mappings(entry, "previousPatches")]
    patches = [typed.version for name in [*names, scalar(entry, "finalPatchRelease")] if (typed := parse_version(name))]
    end_of_life = iso_date(scalar(entry, "endOfLifeDate"))
    newest = max((patch for patch in patches if patch.minor == minor), default=None)
    dates = _dates(mappings(entry, "previousPatches"), "release", "targetDate")
    # The monthly patch days are for every minor that is still supported by then.
    plans = [entry["next"], *upcoming] if isinstance(entry.get("next"), dict) else upcoming
    planned = (iso_date(scalar(plan, "targetDate")) for plan in plans)
    days = {day for day in planned if day and day <= (end_of_life or date.max)}
    return ScheduledMinor(minor, end_of_life, newest, dates, tuple(sorted(days)))
