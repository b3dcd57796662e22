"""Builds the catalog from all the files that were parsed."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec.structs import replace

from bot.analysis.api_removals import find_api_removals
from bot.analysis.note import analysed
from bot.analysis.project_notes import analysed_project_note
from bot.analysis.restrictions import find_restrictions
from bot.catalog.advisories import find_cves
from bot.catalog.apis import confirm_removals
from bot.catalog.changes import make_changes, merge_sources
from bot.catalog.events import find_events
from bot.catalog.features import with_features
from bot.catalog.grouping import group_notes
from bot.catalog.lifecycles import with_lifecycles
from bot.catalog.project_tables import with_project_tables
from bot.catalog.reverts import mark_reverts
from bot.catalog.support import with_release_lines
from bot.model.catalog import Catalog, Release, pack_references
from bot.model.change import Changelog, ReleaseNotes
from bot.model.compatibility import ChartIndex, SupportTable
from bot.model.lifecycle import DeprecationGuide, GateList
from bot.model.project_notes import NotesFile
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
from bot.model.source import ChangelogListing, NotesIndex, ParsedFile
from bot.model.support import Calendar, CveFeed, Schedule
from bot.model.version import Version, minor_name

_File = TypeVar("_File")


def build_catalog(parsed: Iterable[ParsedFile]) -> Catalog:
    """The same files give the same catalog, in whatever order they come."""
    files = list(parsed)
    gate_lists = tuple(sorted(_all(GateList, files), key=lambda gate_list: gate_list.minor))

    # The notes become changes, and each change is analysed once.
    releases, notes = merge_sources(_all(Changelog, files), _all(ReleaseNotes, files), _withdrawn_releases(files))
    changes = tuple(map(analysed, mark_reverts(make_changes(group_notes(notes)), gate_lists)))

    # Upstream's data confirms or overrules what the notes say.
    references = _references(files, releases)
    api_removals = find_api_removals(changes, _first(DeprecationGuide, files))
    api_removals = confirm_removals(api_removals, [each.api for each in references if each.api])
    feed = _first(CveFeed, files)
    catalog = Catalog(
        changes=changes,
        releases=releases,
        listed=tuple(sorted({minor for listing in _all(ChangelogListing, files) for minor in listing.minors})),
        gate_lists=gate_lists,
        api_removals=api_removals,
        cves=find_cves(changes, feed),
        cve_feed_date=feed.updated if feed else None,
        packed_references=pack_references(references),
        keps=tuple(kep for kep_list in _all(KepList, files) for kep in kep_list.keps),
        project_notes=_project_notes(_all(NotesFile, files)),
        restrictions=find_restrictions(changes),
    )

    # These steps each join parts of the catalog that is built so far.
    schedule = [row for each in _all(Schedule, files) for row in each.lines]
    catalog = with_release_lines(catalog, schedule, _all(Calendar, files))
    catalog = with_project_tables(catalog, _all(SupportTable, files), _all(ChartIndex, files))
    catalog = with_lifecycles(catalog, find_events(changes, gate_lists, references))
    return with_features(catalog)


def _all(kind: type[_File], files: Iterable[object]) -> list[_File]:
    return [file for file in files if isinstance(file, kind)]


def _first(kind: type[_File], files: Iterable[object]) -> _File | None:
    return next(iter(_all(kind, files)), None)


def _project_notes(pages: list[NotesFile]) -> dict[str, tuple[NotesFile, ...]]:
    found: dict[str, tuple[NotesFile, ...]] = {}
    for page in sorted(pages, key=lambda page: page.url):
        analysed_page = replace(page, notes=tuple(map(analysed_project_note, page.notes)))
        found[page.project] = (*found.get(page.project, ()), analysed_page)
    return found


def _withdrawn_releases(files: list[ParsedFile]) -> set[Version]:
    withdrawn = {version for changelog in _all(Changelog, files) for version in changelog.withdrawn}
    return withdrawn | {Version.parse(name) for index in _all(NotesIndex, files) for name in index.withdrawn}


def _references(parsed: list[ParsedFile], releases: Iterable[Release]) -> list[Reference]:
    """Gathers each minor's reference files, oldest minor first."""
    files = [file for file in parsed if isinstance(file, ReferenceFile)]
    newest = max((each.version.minor for each in releases if not each.version.prerelease), default=None)
    references: dict[int, Reference] = {}
    for minor in sorted({file.minor for file in files}):
        own = sorted((file for file in files if file.minor == minor), key=lambda file: file.url)
        if minor == newest:  # The website has no branch for its newest minor.
            branch = f"/website/blob/release-{minor_name(minor)}/"
            own = [replace(file, url=file.url.replace(branch, "/website/blob/main/")) for file in own]
        reference = Reference(
            minor,
            api=_first(ApiSpec, own),
            flags={page.component: page for page in _all(FlagPage, own)},
            configs={page.component: page for page in _all(ConfigPage, own)},
            metrics=_first(MetricsPage, own),
            dependencies=_first(Dependencies, own),
        )
        if newest is not None and minor >= newest:
            reference = _without_stale_pages(reference, references.get(minor - 1, Reference(minor - 1)))
        references[minor] = reference
    return list(references.values())


def _without_stale_pages(reference: Reference, previous: Reference) -> Reference:
    """Around a release the website still describes the previous minor, and would wrongly overrule the notes."""
    flags = dict(reference.flags)
    for component, page in reference.flags.items():
        old = previous.flags.get(component)
        # No two minors have the same gates, so an identical page is the old one.
        if old and page.gates and (page.gates, page.flags) == (old.gates, old.flags):
            del flags[component]

    configs = dict(reference.configs)
    for component, config in reference.configs.items():
        old_config = previous.configs.get(component)
        # A configuration page may rightly be unchanged, so it is stale only if its flag page is stale or missing.
        if component not in flags and old_config and config.types == old_config.types:
            del configs[component]

    metrics = reference.metrics
    if metrics and metrics.calls_itself and metrics.calls_itself < metrics.minor:
        metrics = None
    return replace(reference, flags=flags, configs=configs, metrics=metrics)
