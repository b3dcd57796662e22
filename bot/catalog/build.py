"""Builds the catalog from all the files that were parsed."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec.structs import replace

from bot.analysis.api_removals import find_api_removals
from bot.analysis.note import analysed
from bot.analysis.restrictions import find_restrictions
from bot.catalog.apis import confirm_removals
from bot.catalog.changes import make_changes, merge_sources
from bot.catalog.cves import find_cves
from bot.catalog.events import find_events
from bot.catalog.features import with_features
from bot.catalog.grouping import group_notes
from bot.catalog.lifecycles import with_lifecycles
from bot.catalog.reverts import mark_reverts
from bot.catalog.support import with_release_lines
from bot.model.catalog import Catalog, Release, pack_references
from bot.model.change import Changelog, ReleaseNotes
from bot.model.lifecycle import DeprecationGuide, GateList
from bot.model.reference import (
    ApiSpec,
    ConfigPage,
    Dependencies,
    FlagPage,
    KepList,
    MetricsPage,
    Reference,
    ReferenceFile,
)
from bot.model.source import ChangelogListing, NotesIndex, Reading
from bot.model.support import Calendar, CveFeed, Schedule
from bot.model.version import Version


def gather_references(readings: Iterable[Reading], releases: Iterable[Release]) -> dict[int, Reference]:
    """By minor, oldest first, without the pages that describe the minor before."""
    files = [reading for reading in readings if isinstance(reading, ReferenceFile)]
    newest = max((each.version.minor for each in releases if not each.version.prerelease), default=None)
    references: dict[int, Reference] = {}
    for minor in sorted({file.minor for file in files}):
        own = sorted((_linked(file, newest) for file in files if file.minor == minor), key=lambda file: file.url)
        reference = Reference(
            minor,
            next((file for file in own if isinstance(file, ApiSpec)), None),
            {file.component: file for file in own if isinstance(file, FlagPage)},
            {file.component: file for file in own if isinstance(file, ConfigPage)},
            next((file for file in own if isinstance(file, MetricsPage)), None),
            next((file for file in own if isinstance(file, Dependencies)), None),
        )
        if newest is not None and minor >= newest:
            reference = _without_stale_pages(reference, references.get(minor - 1, Reference(minor - 1)))
        references[minor] = reference
    return references


def _linked(file: ReferenceFile, newest: int | None) -> ReferenceFile:
    """The website has no branch for its newest minor."""
    if file.minor != newest:
        return file
    return replace(file, url=file.url.replace(f"/website/blob/release-1.{newest}/", "/website/blob/main/"))


def _without_stale_pages(reference: Reference, before: Reference) -> Reference:
    """Around a release the website still describes the minor before, and would overrule the notes on what went.

    The metrics page names its minor, and no two minors have the same gates. A configuration page has no such mark and
    may rightly be unchanged, so it is stale only if it is unchanged and its component's flags are stale or missing.
    """
    flags = {
        component: page
        for component, page in reference.flags.items()
        if not (
            (old := before.flags.get(component)) and page.gates and (page.gates, page.flags) == (old.gates, old.flags)
        )
    }
    configs = {
        component: page
        for component, page in reference.configs.items()
        if component in flags or not ((last := before.configs.get(component)) and page.types == last.types)
    }
    metrics = reference.metrics
    if metrics and (metrics.calls_itself or metrics.minor) < metrics.minor:
        metrics = None
    return replace(reference, flags=flags, configs=configs, metrics=metrics)


_R = TypeVar("_R")


def build_catalog(readings: Iterable[Reading]) -> Catalog:
    """The same readings give the same catalog, in whatever order they come."""
    read = list(readings)

    def of(kind: type[_R]) -> list[_R]:
        return [reading for reading in read if isinstance(reading, kind)]

    withdrawn = {version for changelog in of(Changelog) for version in changelog.withdrawn}
    withdrawn |= {Version.parse(name) for index in of(NotesIndex) for name in index.withdrawn}
    releases, notes = merge_sources(of(Changelog), of(ReleaseNotes), withdrawn)
    gate_lists = tuple(sorted(of(GateList), key=lambda gates: gates.minor))
    marked = mark_reverts(make_changes(group_notes(notes)), gate_lists)
    changes = tuple(map(analysed, marked))
    references = gather_references(read, releases)
    keps = tuple(kep for listed in of(KepList) for kep in listed.keps)
    stated = find_api_removals(changes, next(iter(of(DeprecationGuide)), None))
    removals = confirm_removals(stated, [each.api for each in references.values() if each.api])
    feed = next(iter(of(CveFeed)), None)
    catalog = Catalog(
        changes=changes,
        releases=releases,
        listed=tuple(sorted({minor for listing in of(ChangelogListing) for minor in listing.minors})),
        gate_lists=gate_lists,
        api_removals=removals,
        cves=find_cves(changes, feed),
        cve_feed_date=feed.updated if feed else None,
        packed_references=pack_references(references.values()),
        keps=keps,
        restrictions=find_restrictions(changes),
    )
    schedule = [row for each in of(Schedule) for row in each.lines]
    catalog = with_release_lines(catalog, schedule, of(Calendar))
    catalog = with_lifecycles(catalog, find_events(changes, gate_lists, list(references.values())))
    return with_features(catalog)
