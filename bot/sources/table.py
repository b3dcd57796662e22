"""The table of upstream's files. Syncing, `mirror` and `doctor` know a file only by its row here."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from typing import Any, NamedTuple

from bot.errors import Unreadable
from bot.model import layout
from bot.model.projects import PROJECTS, NotesPage, Project
from bot.model.source import ChangelogListing, NotesIndex, ParsedFile
from bot.model.version import MINOR_PATTERN, Version, parse_version
from bot.sources.calendars import read_calendar, read_schedule
from bot.sources.changelog import read_changelog
from bot.sources.charts import read_chart_index
from bot.sources.cve_feed import read_cve_feed
from bot.sources.deprecation_guide import read_guide
from bot.sources.features import read_gates, read_keps
from bot.sources.formats import load_json
from bot.sources.guards import (
    Guard,
    MissingRelease,
    guard_changelog,
    guard_chart_index,
    guard_listing,
    guard_notes_index,
    guard_project_notes,
    guard_schedule,
    guard_support_table,
    indexed_release_gone,
    newest_release_gone,
    unless_cut,
    unless_fewer,
    unless_halved,
)
from bot.sources.notes import read_notes
from bot.sources.project_notes import read_project_notes
from bot.sources.references import read_api_spec, read_config, read_dependencies, read_flags, read_metrics
from bot.sources.support_tables import read_support_table
from bot.text import decode

_OLDEST_MINOR = 2  # The oldest changelog that upstream keeps.
SIZE_CAP = 16 * 2**20  # An API spec is about 4 MB.


class Round(Enum):
    """When in a sync a file is fetched."""

    FIRST = auto()  # The files that say which other files exist.
    NOTES = auto()
    LATER = auto()  # Lookups do not wait for these.
    LINES = auto()  # A file for each of a project's newest lines, which its calendar names.


class Interval(NamedTuple):
    """How long to wait before asking upstream for a file again. A mirror is asked at every sync."""

    maintained: timedelta
    finished: timedelta = timedelta(days=7)  # For a minor that gets no more patches.


ALWAYS = Interval(timedelta())
HOURLY = Interval(timedelta(hours=1))
DAILY = Interval(timedelta(days=1))
DAILY_UNTIL_FINISHED = Interval(timedelta(days=1), timedelta.max)


@dataclass(frozen=True)
class Source:
    name: str  # In the mirror. With `{minor}`, `{release}` or a project's `{line}` it stands for a file for each.
    address: str | Callable[[int], str]  # With the same placeholder, or by the minor.
    read: Callable[..., ParsedFile]  # Takes the text, and then the minor, the release or the line if the name has one.
    often: Interval
    guard: Guard
    round: Round = Round.LATER
    notes: bool = False  # An edit to it is an edit to the notes, which channels may hear of.
    lists: bool = False  # It says which files exist, or which minors are maintained.
    since: int = 0  # The first minor that has it.
    newest: str = ""  # Where the newest released minor's file is while `address` has none.
    checkout: str = ""  # Its path in a checkout of kubernetes/kubernetes that is used as a mirror.
    # Finds a release that may have been withdrawn from it.
    missing_release: Callable[[Any, Any], MissingRelease | None] | None = None
    cap: int = SIZE_CAP
    # The add-on or part of a node that it is about. Such a file is not core, and its failure fails no sync.
    project: Project | None = None
    notes_page: NotesPage | None = None  # If it holds that project's upgrade notes.

    @property
    def folder(self) -> str:
        return self.name.partition("/")[0]

    def file(self, name: str) -> "File | None":
        """None if that is not the name of one of its files."""
        found = self._pattern.fullmatch(name)
        if found is None:
            return None
        if found.lastgroup == "line":
            return File(self, line=found["line"], previous=found.groupdict().get("previous", ""))
        if found.lastgroup == "release":
            typed = parse_version(found["release"])
            return File(self, typed.version.minor, typed.version) if typed and not typed.bare else None
        return File(self, int(found["minor"]) if found.lastgroup else None)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        pattern = re.escape(self.name).replace(r"\{minor\}", "(?P<minor>[1-9][0-9]{0,2})")
        for name in ("previous", "line"):
            pattern = pattern.replace(rf"\{{{name}\}}", rf"(?P<{name}>[0-9]{{1,4}}\.[0-9]{{1,4}})")
        return re.compile(pattern.replace(r"\{release\}", "(?P<release>[^/]+)"))


class File(NamedTuple):
    source: Source
    minor: int | None = None
    release: Version | None = None
    line: str = ""
    previous: str = ""  # The line before it, for a page that is named after both.

    @property
    def name(self) -> str:
        return self.fill(self.source.name)

    @property
    def address(self) -> str:
        address = self.source.address
        return self.fill(address) if isinstance(address, str) else address(self.minor or 0)

    def fill(self, template: str) -> str:
        return template.format(minor=self.minor, release=self.release, line=self.line, previous=self.previous)

    def read(self, text: str) -> ParsedFile:
        if self.previous:
            return self.source.read(text, self.line, self.previous)
        key = self.release or self.minor or self.line
        return self.source.read(text, key) if key else self.source.read(text)


def read_listing(text: str) -> ChangelogListing:
    minors = {int(minor) for minor in re.findall(rf"CHANGELOG-{MINOR_PATTERN}\.md", text)}
    if not minors:
        raise Unreadable("it names no changelog")
    return ChangelogListing(tuple(sorted(minor for minor in minors if minor >= _OLDEST_MINOR)))


def read_index(text: str) -> NotesIndex:
    addresses = {}
    for name, address in load_json(text, dict[str, Any], "an index of release notes").items():
        if isinstance(address, str) and (typed := parse_version(name)) and not typed.bare:
            addresses[str(typed.version)] = address
    if not addresses:
        raise Unreadable("it names no release")
    return NotesIndex(addresses)


_RAW = "https://raw.githubusercontent.com"
_MASTER = f"{_RAW}/kubernetes/kubernetes/master"
_BRANCH = f"{_RAW}/kubernetes/kubernetes/release-1.{{minor}}"
_WEBSITE = f"{_RAW}/kubernetes/website/main"
_DOWNLOADS = "https://dl.k8s.io"
_OWN_ADDRESS = re.compile(r"https://(cdn\.)?dl\.k8s\.io/|https://storage\.googleapis\.com/")
_reference = partial(Source, often=DAILY_UNTIL_FINISHED, since=layout.FIRST_REFERENCE)


def _page(path: str, read: Callable[..., ParsedFile], guard: Guard) -> Source:
    path = f"content/en/docs/reference/{path}"
    address = f"{_RAW}/kubernetes/website/release-1.{{minor}}/{path}"
    name = f"reference/1.{{minor}}/{path.rpartition('/')[2]}"
    return _reference(name, address, read, guard=guard, newest=f"{_WEBSITE}/{path}")


def _flags(component: str) -> Source:
    read = partial(read_flags, component=component)
    return _page(f"command-line-tools-reference/{component}.md", read, unless_halved(attrgetter("flags")))


def _config(component: str, version: str) -> Source:
    read = partial(read_config, component=component)
    return _page(f"config-api/{component}-config.{version}.md", read, unless_cut(attrgetter("types")))


def _calendar(project: Project) -> Source:
    address = f"{_RAW}/endoflife-date/endoflife.date/master/products/{project.calendar}.md"
    read = partial(read_calendar, product=project.calendar)
    is_core = project.kind in ("kubernetes", "provider")  # These give a cluster's own support dates.
    names_pages = any(page and "{line}" in page.file for page in (project.page, *project.notes))
    return Source(
        layout.calendar_name(project), address, read, DAILY, unless_halved(attrgetter("lines")),
        lists=names_pages, project=None if is_core else project,
    )  # fmt: skip


def _project_sources() -> Iterator[Source]:
    for project in PROJECTS:
        if project.calendar:
            yield _calendar(project)
        if page := project.page:
            yield Source(
                layout.project_folder(project) + page.file, f"{_RAW}/{project.page_repository}/{page.path}",
                partial(read_support_table, project=project), DAILY_UNTIL_FINISHED, guard_support_table,
                Round.LINES if "{line}" in page.file else Round.LATER, project=project,
            )  # fmt: skip
        for notes in project.notes:
            yield Source(
                layout.project_folder(project) + notes.file, "/".join((_RAW, *project.notes_address(notes))),
                partial(read_project_notes, project=project, page=notes), DAILY_UNTIL_FINISHED, guard_project_notes,
                Round.LINES if "{line}" in notes.file else Round.LATER, project=project, notes_page=notes,
            )  # fmt: skip
        if project.chart and project.chart.index_file:
            yield Source(
                layout.chart_index_name(project), f"https://{project.chart.repositories[0]}/index.yaml",
                partial(read_chart_index, project=project), DAILY, guard_chart_index,
                cap=48 * 2**20, project=project,  # An index lists every chart that the repository ever published.
            )  # fmt: skip


CHANGELOGS = Source(
    layout.CHANGELOG, f"{_MASTER}/CHANGELOG/CHANGELOG-1.{{minor}}.md", read_changelog, ALWAYS, guard_changelog,
    Round.NOTES, notes=True, checkout="CHANGELOG/CHANGELOG-1.{minor}.md", missing_release=newest_release_gone,
)  # fmt: skip

SOURCES = (
    Source(
        layout.LISTING, f"{_MASTER}/CHANGELOG/README.md", read_listing, HOURLY, guard_listing,
        Round.FIRST, lists=True, checkout="CHANGELOG/README.md",
    ),
    Source(
        layout.INDEX, f"{_DOWNLOADS}/release/release-notes-index.json", read_index, ALWAYS, guard_notes_index,
        Round.FIRST, lists=True, missing_release=indexed_release_gone,
    ),
    Source(
        layout.SCHEDULE, f"{_WEBSITE}/data/releases/schedule.yaml", read_schedule, DAILY, guard_schedule,
        Round.FIRST, lists=True,
    ),
    Source(
        layout.END_OF_LIFE, f"{_WEBSITE}/data/releases/eol.yaml", read_schedule, DAILY, guard_schedule,
        Round.FIRST, lists=True,
    ),
    Source(
        layout.GUIDE, f"{_WEBSITE}/content/en/docs/reference/using-api/deprecation-guide.md", read_guide, DAILY,
        unless_cut(lambda guide: [(each.api_version, each.kind) for each in guide.removals]), Round.FIRST,
    ),
    Source(
        layout.CVE_FEED, "https://kubernetes.io/docs/reference/issues-security/official-cve-feed/index.json",
        read_cve_feed, ALWAYS, unless_halved(attrgetter("cves")), Round.FIRST,
    ),
    CHANGELOGS,
    Source(
        layout.GATES, lambda minor: f"{_BRANCH.format(minor=minor)}/{layout.gates_path(minor)}", read_gates, DAILY,
        unless_cut(attrgetter("gates")), Round.NOTES, since=layout.FIRST_GATE_LIST,
    ),
    Source(
        layout.NOTES, f"{_DOWNLOADS}/release/v{{release}}/release-notes.json", read_notes, ALWAYS,
        unless_halved(attrgetter("notes")), Round.NOTES, notes=True,
    ),
    _reference(
        "reference/1.{minor}/swagger.json", f"{_BRANCH}/api/openapi-spec/swagger.json", read_api_spec,
        guard=unless_halved(attrgetter("kinds")),
    ),
    _reference(
        "reference/1.{minor}/dependencies.yaml", f"{_BRANCH}/build/dependencies.yaml", read_dependencies,
        guard=unless_fewer(lambda read: read.versions.keys() & {"pause"}),  # The last one in the file.
    ),
    _flags("kube-apiserver"),
    _flags("kube-controller-manager"),
    _flags("kube-proxy"),
    _flags("kube-scheduler"),
    _flags("kubelet"),
    _config("kubelet", "v1beta1"),
    _config("kube-proxy", "v1alpha1"),
    _page("instrumentation/metrics.md", read_metrics, unless_halved(attrgetter("metrics"))),
    Source(
        "enhancements/keps.json", "https://storage.googleapis.com/k8s-keps/keps.json", read_keps, DAILY,
        unless_halved(attrgetter("keps")), cap=48 * 2**20,  # Its format has room for each KEP's whole text.
    ),
    *_project_sources(),
)  # fmt: skip


@lru_cache(maxsize=4096)  # Each sync looks up every file several times.
def find_file(name: str) -> File | None:
    return next((file for source in SOURCES if (file := source.file(name))), None)


def file_named(name: str) -> File:
    if file := find_file(name):
        return file
    raise Unreadable("it is no file of the mirror layout")


def is_core(name: str) -> bool:
    file = find_file(name)
    return file is None or file.source.project is None


def live_address(name: str, indexed: str = "") -> str:
    """`indexed` is the address that an index gives for the file. It is used only if it is on upstream's own hosts."""
    file = file_named(name)
    if indexed.startswith("gs://"):
        return f"{_DOWNLOADS}/{indexed.removeprefix('gs://').partition('/')[2]}"
    return indexed if indexed and (indexed == file.source.newest or _OWN_ADDRESS.match(indexed)) else file.address


def parse_file(name: str, content: bytes) -> ParsedFile:
    """Raises Unreadable, with the cause, if the content is not what the name promises."""
    text = decode(content).replace("\xa0", " ")
    if "\r" in text:
        text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    if not text or text.isspace():
        raise Unreadable("it is empty")
    if text[:200].lstrip().lower().startswith(("<!doctype html", "<html")):
        raise Unreadable("it is an HTML page")
    return file_named(name).read(text)
