"""Whether an API, a flag, a metric or an allowed value works on one minor, and what replaces it."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from bot.model.catalog import Catalog
from bot.model.lifecycle import Event, Lifecycle, Replacement, SourceKind, group_of, maturity
from bot.model.version import Version

API_VERSION = re.compile(r"(?:[a-z][a-z0-9.-]*/)?v\d{1,2}(?:(?:alpha|beta)\d{1,2})?", re.ASCII)

# Upstream's deprecation policy keeps a beta or stable API for this many minors before it removes it.
_NOTICE_OF_AN_API = 3


class Listing(NamedTuple):
    minor: int
    url: str
    source: SourceKind


class Availability(NamedTuple):
    lifecycle: Lifecycle
    # "off" can be turned on again. "not yet" is before its first release.
    # "unknown" is where no source speaks for this minor.
    status: Literal["works", "off", "removed", "not yet", "unknown"]
    removal: Event | None  # Whether it is past or still to come.
    deprecation: Event | None
    listing: Listing | None  # The reference nearest to this minor that has it.
    arrival: int | None  # Its first minor, where a source gives it.
    replacement: Replacement | None


def lifecycles_called(catalog: Catalog, words: Sequence[str]) -> list[Lifecycle]:
    """Reads `--some-flag [program]`, `group/v1 [Kind]`, a kind, a metric or an allowed value, in any letter case."""
    name, *others = (word.lower() for word in words)
    if name.startswith("--"):
        return _flags_called(catalog, name, " ".join(others))
    if API_VERSION.fullmatch(name):
        return _apis_called(catalog, name, " ".join(others))
    if others:
        return []
    return _apis_called(catalog, "", name) or [
        each for each in catalog.lifecycles_named(name) if each.category in ("metric", "value")
    ]


def _flags_called(catalog: Catalog, name: str, program: str) -> list[Lifecycle]:
    flags = [each for each in catalog.lifecycles_named(name) if each.events or each.periods]
    own = [each for each in flags if f"{each.command or each.component} ".startswith(f"{program} ")]
    if not program:
        return flags
    # A flag that a whole program lost is gone from its commands too, and some notes do not say whose flag it is.
    return own or [each for each in flags if not each.command and each.component in ("", program.split()[0])]


def _apis_called(catalog: Catalog, api_version: str, kind: str) -> list[Lifecycle]:
    found = []
    for each in catalog.lifecycles:
        own_version, _, own_kind = each.name.lower().partition(" ")
        if each.category == "api" and kind in ("", own_kind) and _is_version(api_version, own_version):
            found.append(each)
    # What is said of a whole version is said again, and more exactly, of each of its kinds.
    return [each for each in found if " " in each.name] or found


def _is_version(typed: str, api_version: str) -> bool:
    """People leave out the group, or all of it but its first word: `v1beta1`, `networking/v1beta1`."""
    group, _, version = typed.rpartition("/")
    if not typed or typed == api_version:
        return True
    return api_version.rpartition("/")[2] == version and group in ("", group_of(api_version).partition(".")[0])


def newest_described(catalog: Catalog, lifecycles: Sequence[Lifecycle]) -> int:
    """The minor to answer for when none is named. A reference comes later than its release, so it may be the last."""
    newest = catalog.newest_minor
    statuses = [availability(catalog, each, Version(newest)).status for each in lifecycles]
    listed_before = any(_listing(catalog, each, newest - 1) for each in lifecycles)
    return newest - 1 if "unknown" in statuses and listed_before else newest


def availability(catalog: Catalog, lifecycle: Lifecycle, version: Version) -> Availability:
    state, minor = lifecycle.state_at(version), version.minor
    removal = state.removal or lifecycle.removal_after(version)
    listings = [each for listed in catalog.reference_minors if (each := _listing(catalog, lifecycle, listed))]
    nearest = min(listings, key=lambda each: abs(each.minor - minor), default=None)
    arrival = _arrival(catalog, lifecycle, listings)
    found = Availability(lifecycle, "works", removal, state.deprecation, nearest, arrival, None)
    found = found._replace(replacement=lifecycle.replacement(version))
    if state.removal:
        return found._replace(status="unknown" if state.removal.maybe_hidden else "removed")
    if lifecycle.category == "value" and state.default is False:
        return found._replace(status="off")
    if arrival and minor < arrival:
        return found._replace(status="not yet")
    is_listed = nearest is not None and nearest.minor == minor
    return found if is_listed or _must_be_there(found, minor) else found._replace(status="unknown")


def _must_be_there(found: Availability, minor: int) -> bool:
    """With no reference of this minor, it must be known both to have come by then and not to have gone."""
    lifecycle, removal = found.lifecycle, found.removal
    notice = _NOTICE_OF_AN_API if lifecycle.category == "api" and "alpha" not in lifecycle.name else 1
    seen = [event.version.minor for event in lifecycle.events if event is not removal]
    seen += [found.listing.minor] if found.listing else []
    # An allowed value is known only from the notes that end it, so it has no other record.
    has_come = found.arrival is not None or any(each <= minor for each in seen) or lifecycle.category == "value"
    if removal:
        return has_come or removal.version.minor - minor <= notice
    return has_come and (lifecycle.category == "value" or any(each >= minor for each in seen))


def _listing(catalog: Catalog, lifecycle: Lifecycle, minor: int) -> Listing | None:
    reference = catalog.references.get(minor)
    if reference is None:
        return None
    if lifecycle.category == "api" and (spec := reference.api):
        if any(lifecycle.name == f"{kind.api_version} {kind.kind}" for kind in spec.kinds):
            return Listing(minor, spec.url, "API spec")
    elif lifecycle.category == "flag" and (page := reference.flags.get(lifecycle.component)):
        if lifecycle.name in page.flags:
            return Listing(minor, page.url, "flag reference")
    elif reference.metrics and lifecycle.name in reference.metrics.metrics:
        return Listing(minor, reference.metrics.url, "metrics reference")
    return None


def _arrival(catalog: Catalog, lifecycle: Lifecycle, listings: Sequence[Listing]) -> int | None:
    """From its own note, from the deprecation guide's "available since", or from the first reference to have it."""
    minors = [event.version.minor for event in lifecycle.events[:1] if event.step == "added"]
    api_version, _, kind = lifecycle.name.partition(" ")
    for removal in catalog.api_removals:
        if kind and removal.kind == kind:
            minors += [
                each.since for each in removal.replacements if each.name == api_version and each.exact and each.since
            ]
    if listings and listings[0].minor > catalog.reference_minors[0]:
        minors.append(listings[0].minor)
    return min(minors, default=None)


def worth_telling(found: Sequence[Availability], whole_kind: bool) -> list[Availability]:
    """Of a kind's versions, the most stable that works, or else the last to go. Otherwise all, the worst first."""
    if not whole_kind:
        return sorted(found, key=lambda each: ("removed", "off", "not yet", "unknown", "works").index(each.status))
    working = [each for each in found if each.status == "works"]
    if working:
        return [max(working, key=lambda each: maturity(each.lifecycle.name.partition(" ")[0]))]
    if all(each.status == "removed" for each in found):
        return [max(found, key=lambda each: each.removal.version if each.removal else Version(0))]
    left = [each for each in found if each.status != "removed"]
    return [min(left, key=lambda each: (each.status != "unknown", each.arrival or 0))]
