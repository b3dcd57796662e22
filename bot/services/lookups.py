"""The commands that look one thing up: `show`, `release` and `status`."""

import re
from dataclasses import dataclass

from bot.catalog.advisories import likely_fix
from bot.catalog.coverage import gaps
from bot.catalog.cves import cve_verdict
from bot.catalog.highlights import GROUPS, Highlights, highlights
from bot.catalog.presence import has
from bot.catalog.support import newest_patch, supported_minors
from bot.errors import BadInput
from bot.model.change import Change
from bot.model.support import Cve
from bot.model.version import Version
from bot.services.context import Context
from bot.services.subjects import SUBJECT
from bot.services.verb import Verb
from bot.services.versions import choose_version, names_version
from bot.store import outbox
from bot.upgrades.gaps import sync_gaps
from bot.views.answer import Answer, Line
from bot.views.release import group_answer, newest_answer, release_answer
from bot.views.show import mentions_answer, show_answer
from bot.views.status import data_age, status_answer

_RELEASE = re.compile(
    r"(?:notes (?:for |of )?)?(?P<version>\S+)(?: section:(?P<group>\w+))?(?: page:(?P<page>\d{1,4}))?", re.ASCII
)
_NEWEST = ("", "latest", "newest")


@dataclass(frozen=True, slots=True)
class Subject:
    name: str
    changes: list[Change]  # The one most about it first.
    cve: Cve | None = None
    only_mentioned: bool = False  # An issue, or a PR with no note of its own, that those changes refer to.


def find_subject(text: str, context: Context) -> Subject:
    """A PR by its number or address, a CVE, or a change by its id."""
    catalog, match = context.catalog, SUBJECT.fullmatch(text.strip())
    if match is None:
        raise BadInput("Name a pull request or a CVE, such as #58930 or CVE-2025-5187.")
    opened = catalog.by_id.get(match["id"] or "")
    if match["cve"] or (opened and opened.advisory and opened.cves):
        name = opened.cves[0] if opened else f"CVE-{match['cve'].replace(' ', '-')}"
        named = sorted((change for change in catalog.changes if name in change.cves), key=lambda c: not c.advisory)
        subject = Subject(name, named, next((cve for cve in catalog.cves if cve.id == name), None))
    elif match["pr"]:
        pr = int(match["pr"])
        subject = Subject(f"#{pr}", sorted(catalog.by_pr.get(pr, ()), key=lambda change: change.id != str(pr)))
        if not subject.changes:
            mention = re.compile(rf"(?:kubernetes/kubernetes/(?:pull|issues)/|issues?\.k8s\.io/|(?<![\w\[])#){pr}\b")
            mentions = [change for change in reversed(catalog.changes) if mention.search(change.text)]
            subject = Subject(subject.name, mentions, only_mentioned=True)
    else:
        subject = Subject(match["id"], [opened] if opened else [])
    if not subject.changes and not subject.cve:
        unread = "It may have no release note, or be in a release that was not read (see status)."
        raise BadInput(f"Nothing that was read names {subject.name}. {unread}")
    return subject


def answer_subject(subject: Subject, context: Context) -> Answer:
    if subject.only_mentioned:
        return mentions_answer(subject.name, subject.changes)

    def presence(version: Version) -> str:
        if subject.cve:
            return cve_verdict(subject.cve, version).answer
        return has(context.catalog, version, subject.changes[0])

    clusters = [(f"{watch.name} ({watch.version})", presence(watch.version)) for watch in context.watches]
    fixes = (likely_fix(context.catalog, change) for change in subject.changes if change.advisory)
    return show_answer(subject.name, subject.changes, subject.cve, next(fixes, None), clusters)


def find_release(word: str, context: Context) -> tuple[Highlights, list[str]]:
    """The release, and what to say of how it was chosen and how far it is covered."""
    chosen, catalog = choose_version(word, context, "target"), context.catalog
    version = chosen.version
    if version not in catalog.origins:
        newest = catalog.newest.get(version.minor)
        known = f"The newest of that line that was read is {newest}." if newest else "None of that line was read."
        raise BadInput(f"The notes of {version} were not read, so nothing was checked. {known}")
    remarks = [chosen.assumed or "", *_unread_patches(context, version.minor)] if chosen.assumed else []
    if catalog.origins[version] == "json":
        remarks += gaps(catalog, Version(version.minor - 1), version)[-1:]
    return highlights(catalog, version), remarks


def newest_releases(context: Context) -> list[Highlights]:
    catalog = context.catalog
    minors = supported_minors(catalog, context.now.date()) or [max(catalog.newest)]
    return [highlights(catalog, catalog.newest[minor]) for minor in reversed(minors)]


def answer_release(rest: str, context: Context) -> Answer:
    if rest.lower() in _NEWEST:
        releases = newest_releases(context)
        unread = [remark for found in releases for remark in _unread_patches(context, found.version.minor)]
        unread += sync_gaps(context.freshness, context.now, min(found.version.minor for found in releases))
        return newest_answer(releases, [*unread, data_age(context.freshness, context.now)])
    match = _RELEASE.fullmatch(rest)
    if match is None or match["group"] not in (None, *GROUPS):
        raise BadInput(f"Name one release, such as 1.34.4, and at most one section: {', '.join(GROUPS)}.")
    found, remarks = find_release(match["version"], context)
    if match["group"]:
        return group_answer(found, match["group"], int(match["page"] or 1))
    return release_answer(found, remarks, whole=context.caller is None)


def _unread_patches(context: Context, minor: int) -> list[str]:
    named = newest_patch(context.catalog, minor)
    return [f"{named} exists, but its notes were not read."] if named and named not in context.catalog.origins else []


async def _show(rest: str, context: Context) -> Answer:
    return answer_subject(find_subject(rest, context), context)


async def _release(rest: str, context: Context) -> Answer:
    return answer_release(rest, context)


async def _status(rest: str, context: Context) -> Answer:
    delivery: list[Line] = []
    caller = context.caller
    if caller and not context.store_away and (pause := await outbox.paused(caller.store, caller.team, caller.channel)):
        delivery.append(f"⏸️ Posts to this channel are paused ({pause.reason}). They resume when I can post here.")
    catalog = context.loaded.catalog if context.loaded else None
    return status_answer(catalog, context.freshness, context.now, delivery)


def names_subject(text: str) -> bool:
    """Whether the text needs no `show` before it. A bare number may be a port, so that is a search."""
    match = SUBJECT.fullmatch(text)
    return bool(match and not match["id"] and not text.lstrip("(")[0].isdigit())


def _names_release(rest: str, context: Context) -> bool:
    match = _RELEASE.fullmatch(rest)
    return rest.lower() in _NEWEST or bool(match and names_version(match["version"], context))


SHOW = Verb("show", "#58930", "One change or CVE in full", _show, lambda rest, _: bool(SUBJECT.fullmatch(rest)))
VERBS = (
    SHOW,
    Verb("release", "release 1.34.4", "What matters in a release", _release, _names_release),
    Verb("status", "status", "What the data covers, and its age", _status),
)
