"""What an answer could not check, because a source is missing, old or failing."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from bot.catalog.coverage import unread_guide
from bot.catalog.support import ends_of_life, newest_patch
from bot.model import layout
from bot.model.catalog import Catalog
from bot.model.projects import Project
from bot.model.source import Freshness
from bot.model.version import minor_name
from bot.text import some

_STALE_FEED = timedelta(days=30)
_FAILURES_NAMED = 4


def patch_gaps(catalog: Catalog, minors: Iterable[int]) -> list[str]:
    """Later patches reveal the bugs of earlier ones, so their notes matter even to someone who never runs them."""
    short = []
    for minor in minors:
        read, newest = catalog.notes_up_to.get(minor), newest_patch(catalog, minor)
        if read and newest and read < newest:
            short.append(f"{read} (of {newest})")
    return [f"Notes stop at {', '.join(short)}, so faults fixed later were not checked."] if short else []


def guide_gaps(catalog: Catalog, start: int, target: int) -> list[str]:
    """The API specs show every removal, so the guide matters only for the minors that lack one."""
    specs = {minor for minor in range(start, target + 1) if (each := catalog.references.get(minor)) and each.api}
    unspecified = [minor for minor in range(start + 1, target + 1) if not {minor - 1, minor} <= specs]
    if not unspecified:
        return []
    last = max(
        (removal.removed_in for removal in catalog.api_removals if removal.source == "deprecation guide"), default=None
    )
    if last is None:
        return unread_guide(catalog)
    if unspecified[-1] > last:
        return [f"The deprecation guide ends at {minor_name(last)}, so later API removals may be missing."]
    return []


def feed_gaps(catalog: Catalog, now: datetime) -> list[str]:
    if catalog.cve_feed_date is None:
        return ["The CVE feed was not read, so CVEs are known only from the changelogs."]
    if now.date() - catalog.cve_feed_date > _STALE_FEED:
        return [f"The CVE feed dates from {catalog.cve_feed_date}, so later CVEs may be missing."]
    return []


def schedule_gaps(catalog: Catalog, minor: int) -> list[str]:
    ends = ends_of_life(catalog)
    if not ends:
        return ["The release schedule was not read, so no end of life is known."]
    if minor not in ends:
        return [f"The schedule has no end of life for {minor_name(minor)}."]
    return []


def project_gaps(catalog: Catalog, freshness: Freshness, projects: Sequence[Project]) -> list[str]:
    """What is old or missing of those projects' own tables and calendars."""
    gaps = unread_tables(catalog, projects)
    if undated := [project.name for project in projects if project.calendar and project.id not in catalog.calendars]:
        gaps.append(f"No calendar has been read for {some(undated, _FAILURES_NAMED)}.")
    names = tuple(prefix for project in projects for prefix in layout.project_files(project))
    if failed := sorted(name for name in freshness.project_failures if name.startswith(names)):
        gaps.append(f"The last sync could not read {some(failed, _FAILURES_NAMED)}, so that data is old or missing.")
    return gaps


def unread_tables(catalog: Catalog, projects: Sequence[Project]) -> list[str]:
    unread = [project.name for project in projects if project.page and not _has_own_table(catalog, project)]
    return [f"No support table has been read from {some(unread, _FAILURES_NAMED)}."] if unread else []


def _has_own_table(catalog: Catalog, project: Project) -> bool:
    """A calendar's ranges stand in until the project's own page has been read."""
    table = catalog.support_tables.get(project.id)
    return table is not None and table.rows[0].url != project.calendar_url


def sync_gaps(freshness: Freshness, now: datetime, first_minor: int) -> list[str]:
    """Files of minors before `first_minor` do not matter. Later ones do, as their fixes reveal earlier bugs."""
    gaps = []
    if freshness.synced and freshness.is_stale(now):
        gaps.append(f"Upstream was last reached on {freshness.synced.date()}. Nothing since then was checked.")
    if freshness.loading:
        gaps.append("The references, KEPs and calendars are still loading, so some of them were not checked.")
    failed = sorted(name for name in freshness.failures if (layout.minor_of(name) or first_minor) >= first_minor)
    if failed:
        gaps.append(f"The last sync could not read {some(failed, _FAILURES_NAMED)}, so that data is old or missing.")
    return gaps
