"""Reads the pages on which projects say which Kubernetes minors they run on. There is one reader for each format.

These pages change without notice, so a cell must be understood whole. One that is not gives no row, and is reported.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime

from bot.errors import Unreadable
from bot.model.compatibility import Minors, SupportRow, SupportTable, below_floor, merged, newest_first
from bot.model.fingerprint import Fingerprint
from bot.model.projects import PageFormat, Project, SupportPage
from bot.model.version import MINOR_PATTERN, MinorRange, ProjectVersion, parse_project_version
from bot.sources.formats import load_yaml, mappings, scalar

_Grid = list[list[str]]  # The cells of a table, with its headings as the first row.

_MINOR = rf"{MINOR_PATTERN}(?:\.(?:\d+|x))?"
_BETWEEN = re.compile(rf"(?:≥ ?)?{_MINOR} ?(?:-|\N{{EN DASH}}|→|->|to|≤) ?{_MINOR}")
_FROM = re.compile(rf"≥ ?{_MINOR}|{_MINOR} ?(?:\+|- ?latest)")
_UP_TO = re.compile(rf"≤ ?{_MINOR}")
_LIST_SEPARATOR = re.compile(r" ?, ?(?:and )?| and ")
_VERSION = re.compile(r"v?(\d{1,4}\.\d{1,4})(?:\.(?:(\d{1,4})|x))?\+?(?: lts)?")
_VERSION_BOUNDS = re.compile(r"(?:≥ ?([\dvx.]+))?(?: and )?(?:≤ ?([\dvx.]+))?")
_PRERELEASE = re.compile(r"\d-(?:alpha|beta|rc)")
_FOOTNOTE_MARKS = re.compile(r"[*†‡]")
_TABLE_LINES = re.compile(r"(?:^[^|\n]*\|.*\n?){3,}", re.M)
_ASIDES = re.compile(r"<!--.*?-->|^```.*?^```|<sup>.{0,200}?</sup>", re.S | re.M)  # Comments, examples and footnotes.
_DENIAL = re.compile(r"unsupported|incompatible|untested|\bnot\b")
_PLAIN_HEADING = re.compile(r"(?:supported )?(?:kubernetes|k8s)(?: supported)?(?: versions?)?")
_OPENSHIFT = re.compile(r"/ ?[34]\..*")
_WORKS = (":white_check_mark:", ":heavy_check_mark:", "✅")
_FAILS = (":x:", "❌")
_ANY_LINE = 9999
_LONGEST_CELL = 200


class _NotUnderstood(Exception):
    """Its argument is the cell."""


@dataclass
class _Reading:
    """A page, and what has been read from it so far."""

    page: SupportPage
    url: str
    line: str
    rows: list[SupportRow] = field(default_factory=list)
    charts: dict[str, str] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)

    def attempt(self, read_row: Callable[..., None], *cells: object) -> None:
        try:
            read_row(self, *cells)
        except _NotUnderstood as error:
            self.unread.append(str(error)[:_LONGEST_CELL])


def read_support_table(text: str, line: str = "", *, project: Project) -> SupportTable:
    """`line` is the release line that the page belongs to, if each has its own."""
    assert project.page
    reading = _Reading(project.page, project.page_url(line), line)
    _READERS[project.page.format](reading, text)
    if not reading.rows:
        raise Unreadable("its table of Kubernetes versions was not found, or has changed its form")
    by_minor = project.page.format == "table by minor"
    rows, unread = newest_first(reading.rows), tuple(reading.unread)
    return SupportTable(project.id, rows, line, by_minor, reading.charts, unread, Fingerprint.of(text))


def _read_table(reading: _Reading, text: str) -> None:
    """Markdown, with a row for each version: `| 1.21 | 1.33 → 1.36 |`. The rows may be in several tables."""
    page = reading.page
    patterns = {
        "version": page.version_column,
        "kubernetes": page.kubernetes_column,
        "expected": page.expected_column,
        "end of life": page.end_of_life_column,
        "chart": page.chart_column,
    }
    for headings, *rows in _markdown_tables(text):
        if _column(headings, page.version_column) is None:
            continue
        columns = {name: at for name, pattern in patterns.items() if (at := _column(headings, pattern)) is not None}
        if "kubernetes" in columns:
            for cells in rows:
                reading.attempt(_read_version_row, {name: cells[at] for name, at in columns.items()})


def _read_version_row(reading: _Reading, cells: dict[str, str]) -> None:
    if _says_nothing(cells["version"]) or _says_nothing(cells["kubernetes"]) or _PRERELEASE.search(cells["version"]):
        return
    version, fits = _version(cells["version"]), _minors(cells["kubernetes"])
    expected = () if _says_nothing(cells.get("expected", "")) else _minors(cells["expected"])
    end_of_life = _date(cells.get("end of life", ""))
    fails = below_floor(expected or fits)
    reading.rows.append(SupportRow(version, fits, reading.url, fails, expected, end_of_life=end_of_life))

    chart = parse_project_version(cells.get("chart", "").removesuffix(".x").rstrip("."))
    program = parse_project_version(cells["version"])
    if chart and program:
        # A whole line of charts, such as `4.8.*`, holds several patches of the program.
        reading.charts.setdefault(str(chart), program.line if str(chart) == chart.line else str(program))


def _read_table_by_minor(reading: _Reading, text: str) -> None:
    """Markdown, with a row for each minor: `| 1.35 | 2.2.0+, 1.7.28+ |`. A `+` reaches only to the end of its line."""
    page = reading.page
    floors: list[tuple[ProjectVersion, Minors]] = []

    def read_row(_: _Reading, minors: str, versions: str) -> None:
        if not _says_nothing(versions):
            floors.extend([(_version(each), _minors(minors)) for each in _LIST_SEPARATOR.split(versions)])

    for headings, *rows in _markdown_tables(text):
        column = _column(headings, page.version_column)
        # Such a table names the minor before the versions.
        minor_column = _column(headings[: column or 0], page.kubernetes_column)
        if column and minor_column is not None:
            for cells in rows:
                reading.attempt(read_row, cells[minor_column], cells[column])
            break  # A later table with these headings holds examples, or versions that are long gone.

    for version, _ in floors:
        fits: list[MinorRange] = []
        for floor, minors in floors:
            if floor.line == version.line and floor <= version:
                fits += minors
        reading.rows.append(SupportRow(version, merged(fits), reading.url))


def _read_grid(reading: _Reading, text: str) -> None:
    """Markdown, with a column for each range of versions, a row for each range of minors, and a mark in each cell."""
    for headings, *rows in _markdown_tables(text):
        if _column(headings, reading.page.version_column) == 0 and rows and rows[0][0].startswith("kubernetes"):
            for column in range(1, len(headings)):
                reading.attempt(_read_grid_column, headings[column], [(cells[0], cells[column]) for cells in rows])


def _read_grid_column(reading: _Reading, heading: str, marks: list[tuple[str, str]]) -> None:
    fits: list[MinorRange] = []
    fails: list[MinorRange] = []
    for label, mark in marks:
        minors = _minors(label.removeprefix("kubernetes").strip())
        if mark in _WORKS:
            fits += minors
        elif mark in _FAILS:
            fails += minors
        else:
            raise _NotUnderstood(mark)

    bounds = _VERSION_BOUNDS.fullmatch(heading)
    if bounds and any(bounds.groups()):
        first = _version(bounds[1] or "0.0")
        # An open range ends with its major, so that a chart's 1.16 is not taken for a release after 0.18.
        last = _version(bounds[2]) if bounds[2] else ProjectVersion((first.numbers[0], _ANY_LINE))
    else:
        first = last = _version(heading)
    reading.rows.append(SupportRow(first, merged(fits), reading.url, merged(fails), last_line=last))


def _read_yaml(reading: _Reading, text: str) -> None:
    """A list of `appVersion`, `minK8sVersion` and `maxK8sVersion`."""
    for entry in mappings(load_yaml(text), "compatibility"):
        minors = f"{scalar(entry, 'minK8sVersion')} - {scalar(entry, 'maxK8sVersion')}"
        reading.attempt(_read_version_row, {"version": scalar(entry, "appVersion"), "kubernetes": minors})


def _read_list(reading: _Reading, text: str) -> None:
    """One line's page, with a bullet for each minor after "We test"."""
    bullets = re.search(r"^We test .*Kubernetes versions.*\n\s*^((?:[-*] .*\n+)+)", text, re.M)
    if bullets is None:
        return
    cell = ", ".join(_tidy(bullet[2:]) for bullet in bullets[1].splitlines() if bullet)
    too_old = re.search(rf"will not work\s+on Kubernetes {MINOR_PATTERN} or below", text)
    reading.attempt(_read_own_line, cell, (MinorRange(0, int(too_old[1])),) if too_old else ())


def _read_rst_table(reading: _Reading, text: str) -> None:
    """One line's page, with its minors in the first column of a reStructuredText table."""
    table = re.search(r"^\| (?:k8s|Kubernetes) Version.*\n\+.*\n((?:\|.*\n)+)\+", text, re.M | re.I)
    if table:
        cell = " ".join(row.split("|")[1] for row in table[1].splitlines())
        reading.attempt(_read_own_line, _tidy(cell), ())


def _read_own_line(reading: _Reading, cell: str, fails: Minors) -> None:
    reading.rows.append(SupportRow(_version(reading.line), _minors(cell), reading.url, fails))


_READERS: dict[PageFormat, Callable[[_Reading, str], None]] = {
    "table": _read_table,
    "table by minor": _read_table_by_minor,
    "grid": _read_grid,
    "yaml": _read_yaml,
    "list": _read_list,
    "rst table": _read_rst_table,
}


def _markdown_tables(text: str) -> Iterator[_Grid]:
    """Each cell is plain text in lower case. Only the lines with a pipe are parsed, since the pages are long."""
    from markdown_it import MarkdownIt  # Slow to import, and only the process that parses needs it.

    last_line = text.rpartition("\n")[2].strip()
    if last_line.startswith("|") and not last_line.endswith("|"):  # What is left of `1.7.28+` would admit 1.7.2.
        raise Unreadable("it is cut off in the middle of a table")
    parser = MarkdownIt().enable("table")
    for lines in _TABLE_LINES.findall(_ASIDES.sub("", text)):
        grid: _Grid = []
        for token in parser.parse(lines):
            if token.type == "tr_open":
                grid.append([])
            elif token.type == "inline" and grid:
                words = (part.content for part in token.children or () if part.type in ("text", "code_inline"))
                grid[-1].append(_tidy("".join(words)))
            elif token.type == "table_close":
                yield grid
                grid = []


def _tidy(cell: str) -> str:
    """Drops footnote marks, and the brackets of a link such as `[1.12 LTS][]`."""
    cell = re.sub(r"\[([^][]*)\]\[[^][]*\]", r"\1", cell[:_LONGEST_CELL])
    cell = _FOOTNOTE_MARKS.sub("", cell).replace(">=", "≥").replace("<=", "≤")
    return " ".join(cell.lower().split())


def _column(headings: list[str], pattern: str) -> int | None:
    """A column that the project adds may fit the pattern too. Reading the wrong one would give wrong advice."""
    found = [each for each in headings if pattern and re.search(pattern, each, re.I) and not _DENIAL.search(each)]
    if len(found) > 1:
        plain = [each for each in found if _PLAIN_HEADING.fullmatch(each)]
        if len(plain) != 1:
            raise Unreadable(f"its columns “{found[0]}” and “{found[1]}” cannot be told apart")
        found = plain
    return headings.index(found[0]) if found else None


def _says_nothing(cell: str) -> bool:
    """Such as `TBD` in the row of a release to come."""
    return not any(character.isdigit() for character in cell)


def _version(cell: str) -> ProjectVersion:
    found = _VERSION.fullmatch(cell)
    if found is None:
        raise _NotUnderstood(cell)
    line, patch = tuple(map(int, found[1].split("."))), int(found[2] or 0)
    return ProjectVersion((*line, patch) if patch else line)


def _minors(cell: str) -> Minors:
    """Reads `1.35, 1.34`, `1.33 → 1.36`, `1.34+` or `≥ 1.22 and ≤ 1.32`. What follows a slash is OpenShift's."""
    ranges = []
    for item in _LIST_SEPARATOR.split(_OPENSHIFT.sub("", cell).strip().replace(" and ≤", " ≤")):
        if found := re.fullmatch(_MINOR, item):
            ranges.append(MinorRange(int(found[1]), int(found[1])))
        elif (found := _BETWEEN.fullmatch(item)) and int(found[1]) <= int(found[2]):
            ranges.append(MinorRange(int(found[1]), int(found[2])))
        elif found := _FROM.fullmatch(item):
            ranges.append(MinorRange(int(found[1] or found[2])))
        elif found := _UP_TO.fullmatch(item):
            ranges.append(MinorRange(0, int(found[1])))
        else:
            raise _NotUnderstood(cell)
    return merged(ranges)


def _date(cell: str) -> date | None:
    for form in ("%b %d, %Y", "%B %d, %Y", "%Y-%m-%d"):
        with suppress(ValueError):
            return datetime.strptime(cell, form).date()  # noqa: DTZ007
    return None  # Such as "Release of 1.23".
