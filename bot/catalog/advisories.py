"""Joins what advisories, the CVE feed and ordinary notes say of each CVE, once for each sync."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from bot.analysis.components import named_components
from bot.analysis.cves import LEADING_IDS
from bot.catalog.cves import newest_first
from bot.model.change import Change, release_url
from bot.model.support import Cve, CveFeed, cve_ids_in_heading
from bot.sources.advisories import LINK, first_of_each_line, read_advisory

_RATED = re.compile(r"\((critical|high|medium|low)\)", re.I)


def find_cves(changes: Iterable[Change], feed: CveFeed | None) -> tuple[Cve, ...]:
    """Every CVE, newest first."""
    advisories: dict[str, list[Cve]] = {}
    notes: dict[str, list[Change]] = {}
    for change in changes:
        if change.advisory:
            for text in (change.text, *change.wordings):
                for cve in _read_section(text, change):
                    advisories.setdefault(cve.id, []).append(cve)
        for cve_id in change.analysis.fixed_cves:
            notes.setdefault(cve_id, []).append(change)
    for cve in feed.cves if feed else ():
        advisories.setdefault(cve.id, []).append(cve)
    cves = [
        _merge(cve_id, advisories.get(cve_id, []), notes.get(cve_id, [])) for cve_id in advisories.keys() | notes.keys()
    ]
    return tuple(sorted(cves, key=newest_first))


def _read_section(text: str, change: Change) -> list[Cve]:
    heading, _, body = text.partition("\n")
    ids = cve_ids_in_heading(text)
    title = re.sub("|".join(ids), "", heading, flags=re.I).strip("#*:, ")
    url = release_url(change.releases[-1])
    return [read_advisory(cve_id, title, url, body) for cve_id in ids]


def _merge(cve_id: str, advisories: list[Cve], notes: list[Change]) -> Cve:
    """Starts from the fullest advisory. The notes give the fixed versions only where no advisory does."""
    noted = [release.final for change in notes for release in change.releases if release.minor not in change.reverted]
    if not advisories:
        rating = _RATED.search(notes[0].text)
        title = LEADING_IDS.sub("", LINK.sub(r"\1", notes[0].text.partition("\n")[0]))
        severity = rating[1].title() if rating else None
        fixes, components = first_of_each_line(noted), notes[0].analysis.components
        return Cve(cve_id, title, notes[0].url, severity, fixes, components=components, announced=False)
    advisories = sorted(advisories, key=lambda cve: not (cve.affected and cve.fixed))
    fixed = {version.minor: version for cve in reversed(advisories) for version in cve.fixed}
    in_feed = next((cve for cve in advisories if cve.in_feed), advisories[0])
    return replace(
        advisories[0],
        components=next((cve.components for cve in advisories if cve.components), named_components(in_feed.title)),
        in_feed=in_feed.in_feed,
        status=in_feed.status,
        summary=in_feed.summary,
        # The feed's issue is corrected as more is learnt, and a changelog's copy is not.
        mitigation=in_feed.mitigation or next((cve.mitigation for cve in advisories if cve.mitigation), ""),
        windows_only=in_feed.windows_only,
        url=next((cve.url for cve in advisories if "/issues/" in cve.url), advisories[0].url),
        # A rating that is raised later is raised in the feed, and seldom in the changelog.
        severity=min(advisories, key=lambda cve: (cve.severity is None, cve.rank)).severity,
        fixed=first_of_each_line(list(fixed.values()) or noted),
        affected=next((cve.affected for cve in advisories if cve.affected), ()),
    )
