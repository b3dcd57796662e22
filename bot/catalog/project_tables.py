"""Joins each project's pages, calendar and chart index into one table, when a catalog is built."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.model.catalog import Catalog
from bot.model.compatibility import ChartIndex, SupportRow, SupportTable, below_floor, newest_first
from bot.model.projects import JUDGED_PROJECTS, Project
from bot.model.support import ReleaseLine
from bot.model.version import MinorRange, ProjectVersion, parse_project_version


def with_project_tables(catalog: Catalog, pages: Sequence[SupportTable], indexes: Sequence[ChartIndex]) -> Catalog:
    """Adds them to a catalog that already has the calendars' release lines."""
    tables, chart_versions, lines = {}, {}, dict(catalog.release_lines)
    for project in JUDGED_PROJECTS:
        own_pages = [page for page in pages if page.project == project.id]
        calendar = lines.get(project.id, ())
        charts = next((index.charts for index in indexes if index.project == project.id), {})
        for page in own_pages:
            charts = charts | page.charts
        if charts:
            chart_versions[project.id] = charts

        table = _from_pages(project, own_pages) if own_pages else _from_calendar(project, calendar)
        if own_pages and project.page and project.page.same_minor:
            table = _up_to_minor(table, catalog.newest_minor)
        if table.rows:
            tables[project.id] = table
            lines[project.id] = _release_lines(calendar, table, list(charts.values()))
    return replace(catalog, support_tables=tables, chart_versions=chart_versions, release_lines=lines)


def _from_pages(project: Project, pages: list[SupportTable]) -> SupportTable:
    """A line's own page is kept up to date, so it overrules what the pages of later lines say of it."""
    oldest_first = sorted(pages, key=lambda page: parse_project_version(page.line) or ProjectVersion(()))
    rows = [row for page in oldest_first for row in page.rows]
    return SupportTable(project.id, newest_first(rows), by_minor=pages[0].by_minor)


def _from_calendar(project: Project, calendar: Sequence[ReleaseLine]) -> SupportTable:
    rows = []
    for line in calendar:
        if line.kubernetes and (first := parse_project_version(line.name)):
            fits = (line.kubernetes,)
            rows.append(SupportRow(first, fits, project.calendar_url, below_floor(fits)))
    return SupportTable(project.id, newest_first(rows))


def _up_to_minor(table: SupportTable, newest_minor: int) -> SupportTable:
    """Carries a table that pairs each version with the minor of its own number on to the newest minor."""
    newest = table.rows[0]
    major, last = newest.first.numbers[:2]
    if (major, newest.fits) != (1, (MinorRange(last, last),)):  # The project has changed its rule.
        return table
    added = [
        SupportRow(ProjectVersion((1, minor)), (MinorRange(minor, minor),), newest.url)
        for minor in range(newest_minor, last, -1)
    ]
    return replace(table, rows=(*added, *table.rows), by_minor=False)


def _release_lines(calendar: Sequence[ReleaseLine], table: SupportTable, charted: list[str]) -> tuple[ReleaseLine, ...]:
    """The calendar's lines, and those that only the table or the charts name. Newest first."""
    lines = {version: line for line in calendar if (version := parse_project_version(line.name))}
    # A table may list a release to come, which nobody can move to yet.
    newest = max(lines, default=None)
    for row in table.rows:
        version = row.first.without_patch
        if any(version.numbers) and (newest is None or version <= newest):
            url = row.url if row.end_of_life else None
            lines.setdefault(version, ReleaseLine(version.line, end_of_life=row.end_of_life, calendar_url=url))
    if not calendar:
        for program in filter(None, map(parse_project_version, charted)):
            lines.setdefault(program.without_patch, ReleaseLine(program.line))
    return tuple(lines[version] for version in sorted(lines, reverse=True))
