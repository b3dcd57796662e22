"""`release`: what matters in a release."""

import re

from bot.catalog.coverage import gaps
from bot.catalog.gaps import sync_gaps
from bot.catalog.support import newest_patch, supported_minors
from bot.commands.arguments import choose_version, names_version
from bot.commands.command import Json, Lookup, LookupContext, Result
from bot.errors import BadInput
from bot.model.version import Version, parse_version
from bot.render.answer import Answer
from bot.render.release import (
    SECTIONS,
    group_answer,
    minor_answer,
    minor_json,
    minor_page,
    newest_answer,
    release_answer,
    release_json,
)
from bot.render.section_json import release_section
from bot.render.status import data_age
from bot.reports.release import GROUPS, Highlights, highlights, summarise

_RELEASE = re.compile(
    r"(?:notes (?:for |of )?)?(?P<version>\S+)(?: section:(?P<group>\w+))?(?: page:(?P<page>\d{1,4}))?", re.ASCII
)

_NEWEST = ("", "latest", "newest")


def _find(word: str, context: LookupContext) -> tuple[Highlights, list[str]]:
    """The release, and what to say of how it was chosen and how far it is covered."""
    chosen, catalog = choose_version(word, context, "target"), context.catalog
    version = chosen.version
    if version not in catalog.origins:
        newest = catalog.notes_up_to.get(version.minor)
        known = f"The newest of that line that was read is {newest}." if newest else "None of that line was read."
        raise BadInput(f"The notes of {version} were not read, so nothing was checked. {known}")
    remarks = [chosen.assumed or "", *_unread_patches(context, version.minor)] if chosen.assumed else []
    if catalog.origins[version] == "json":
        remarks += gaps(catalog, Version(version.minor - 1), version)[-1:]
    return highlights(catalog, version), remarks


async def _release(rest: str, context: LookupContext) -> Result:
    if rest.lower() in _NEWEST:
        return _newest(context)
    match = _RELEASE.fullmatch(rest)
    typed = match and parse_version(match["version"])
    is_minor = bool(typed and typed.bare)
    sections = (*GROUPS, *SECTIONS) if is_minor else GROUPS
    if match is None or match["group"] not in (None, *sections):
        raise BadInput(f"Name one release, such as 1.34.4, and at most one section: {', '.join(sections)}.")
    found, remarks = _find(match["version"], context)
    group, whole = match["group"], not context.opening_only
    page = max(int(match["page"] or 1), 1) if context.in_slack or match["page"] else None
    minor = summarise(context.catalog, found.version, context.freshness, context.now) if is_minor else None

    def answer() -> Answer:
        if group in GROUPS:
            return group_answer(found, group, page)
        if minor is None:
            return release_answer(found, remarks, whole)
        if group:
            return minor_page(minor, group, page)
        return minor_answer(minor, found, remarks, whole)

    def json() -> Json:
        if minor is None:
            return release_json(found) | {"gaps": remarks}
        return release_json(found) | minor_json(minor) | {"gaps": remarks + minor.gaps}

    return Result(answer, lambda: [release_section(json(), group) if group else json()])


def _newest(context: LookupContext) -> Result:
    catalog, freshness = context.catalog, context.freshness
    minors = supported_minors(catalog, context.now.date()) or [max(catalog.notes_up_to)]
    releases = [highlights(catalog, catalog.notes_up_to[minor]) for minor in reversed(minors)]
    unread = [remark for found in releases for remark in _unread_patches(context, found.version.minor)]
    unread += sync_gaps(freshness, context.now, min(found.version.minor for found in releases))
    # Old data is one of those gaps already.
    age = "" if freshness.is_stale(context.now) else data_age(freshness, context.now)
    newest = [newest_patch(catalog, found.version.minor) or found.version for found in releases]
    return Result(
        lambda: newest_answer(releases, newest, [*unread, age]),
        lambda: [{"releases": [release_json(found) for found in releases], "gaps": unread}],
    )


def _unread_patches(context: LookupContext, minor: int) -> list[str]:
    named = newest_patch(context.catalog, minor)
    return [f"{named} exists, but its notes were not read."] if named and named not in context.catalog.origins else []


def _fits(rest: str, context: LookupContext) -> bool:
    match = _RELEASE.fullmatch(rest)
    return rest.lower() in _NEWEST or bool(match and names_version(match["version"], context))


RELEASE = Lookup("release", "release 1.34.4", "What matters in a release, or what a minor brought", _release, _fits)
