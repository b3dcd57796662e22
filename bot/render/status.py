"""What the data covers, how old it is, and what failed."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from bot.catalog.coverage import gaps
from bot.catalog.gaps import unread_tables
from bot.catalog.support import ends_of_life
from bot.model.catalog import Catalog
from bot.model.operations import Outage
from bot.model.projects import JUDGED_PROJECTS
from bot.model.source import Freshness
from bot.model.version import Version, minor_name
from bot.render.answer import Answer, Block, Bullets, Heading, Line, Text, bold, code
from bot.text import ago, and_more, counted

_MOST_FAILURES = 8
_LINES_NAMED = 4


def status_answer(catalog: Catalog | None, freshness: Freshness, now: datetime, delivery: Sequence[Line]) -> Answer:
    """`delivery` is what the asking channel should know of its posts."""
    age = data_age(freshness, now)
    blocks: list[Block] = [Heading("k8snotes status"), *map(Text, delivery)]
    if freshness.all_failures:
        failures = [[code(name), f": {reason}"] for name, reason in freshness.all_failures.items()]
        more = and_more(len(failures) - _MOST_FAILURES).strip()
        kept = "; what was read from them before is still used" if catalog else ""
        blocks.append(Text([bold(f"⚠️ {counted(len(failures), 'source')} failed"), f" at the last sync{kept}."]))
        blocks.append(Bullets([*failures[:_MOST_FAILURES], more] if more else failures))
    if catalog is None:
        waiting = "K8SNOTES_MIRROR can name a local copy." if freshness.attempted else "The first sync is running."
        return Answer("No release notes are stored yet", [*blocks, Text(f"No release notes are stored yet. {waiting}")])
    first, newest = catalog.releases[0].version, catalog.notes_up_to
    extent = f"{counted(len(catalog.changes), 'change')} in {counted(len(catalog.releases), 'release')}"
    blocks.append(Text([bold(extent), f", from {first.line} to {newest[max(newest)]}. {age}"]))
    blocks.append(Bullets(_sources(catalog)))
    if freshness.loading:
        blocks.append(Text("The references, KEPs and calendars are not all loaded yet."))
    if missing := _gaps(catalog):
        blocks += [Text(bold("Not covered")), Bullets(missing)]
    return Answer(f"{extent}. {age}", blocks)


def outage_line(outage: Outage | None, away: bool, now: datetime) -> Line:
    """Names no path, since anyone in Slack may ask."""
    line: list[Line] = ["🔴 ", bold("No digest or warning is sent"), " until Redis is back. "] if away else ["⚠️ "]
    if outage:
        cause = " because its disk was full" if outage.full_disk else ""
        sequel = "was started again" if outage.running else "is down"
        line.append(f"The private Redis stopped {ago(outage.stopped, now)}{cause}, and {sequel}. ")
    return [*line, code("k8snotes doctor"), " tells the operator more."]


def data_age(freshness: Freshness, now: datetime) -> str:
    if freshness.synced is None:
        return "Never synced."
    return f"{'⚠️ Last synced' if freshness.is_stale(now) else 'Synced'} {ago(freshness.synced, now)}."


def status_json(catalog: Catalog, freshness: Freshness, outage: Outage | None = None) -> dict[str, Any]:
    return {
        "changes": len(catalog.changes),
        "releases": len(catalog.releases),
        "newest": {version.line: str(version) for version in catalog.notes_up_to.values()},
        "synced": freshness.synced and freshness.synced.isoformat(),
        "failures": freshness.all_failures,
        "gaps": _gaps(catalog),
        "outage": outage and {"stopped": outage.stopped.isoformat(), "cause": outage.cause},
    }


def _sources(catalog: Catalog) -> list[str]:
    lists = ", ".join(minor_name(gates.minor) for gates in catalog.gate_lists)
    references = ", ".join(minor_name(minor) for minor in catalog.reference_minors)
    newest = sorted(catalog.notes_up_to.values(), reverse=True)
    scheduled = max(ends_of_life(catalog), default=None)
    lines = [
        "Notes up to: " + ", ".join(map(str, newest[:_LINES_NAMED])),
        lists and f"Feature gate lists: {lists}",
        references and f"API, flag and metric references: {references}",
        counted(len(catalog.keps), "KEP") if catalog.keps else "",
        counted(len(catalog.calendars), "support calendar") if catalog.calendars else "",
        counted(len(catalog.support_tables), "add-on's table", "add-ons' tables") if catalog.support_tables else "",
        scheduled and f"Support dates: up to {minor_name(scheduled)}",
        catalog.cve_feed_date and f"CVE feed: dated {catalog.cve_feed_date}",
    ]
    return [line for line in lines if line]


def _gaps(catalog: Catalog) -> list[str]:
    first, last = min((*catalog.notes_up_to, *catalog.listed)), max((*catalog.notes_up_to, *catalog.listed))
    absent = {
        "feature gate list": not catalog.gate_lists,
        "deprecation guide": not any(removal.source == "deprecation guide" for removal in catalog.api_removals),
        "API, flag or metric reference": not catalog.packed_references,
        "KEP": not catalog.keps,
        "support calendar": not catalog.calendars,
        "release schedule": not ends_of_life(catalog),
        "CVE feed": catalog.cve_feed_date is None,
    }
    notes = gaps(catalog, Version(first), catalog.notes_up_to.get(last, Version(last)))
    missing = [f"No {source} has been read." for source, is_absent in absent.items() if is_absent]
    return notes + missing + unread_tables(catalog, JUDGED_PROJECTS)
