"""How often a watch posts and pages: `python -m benchmarks.pages MIRROR`.

One cluster for each minor starts at its `.0`, and takes each patch once it has been warned of it. The changelogs have
no dates, so patches land 30 days apart from the minor's day in the calendar. The next minor and the end-of-life
reminders come on their real days. A page is a message that mentions the watch's `page` group.
"""

import sys
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchmarks.data import load_catalog
from bot.catalog.cves import cve_verdict
from bot.model.catalog import Catalog
from bot.model.chosen import ChosenVersion
from bot.model.ledger import Ledger
from bot.model.projects import KUBERNETES
from bot.model.source import Freshness
from bot.model.subscription import Group
from bot.model.version import Version
from bot.model.watch import Fleet, WarningLog, Watch
from bot.notifications.notices import NextMinor
from bot.notifications.warnings import WarningPlanner
from bot.render.cluster import ScanResults
from bot.render.thread import to_thread
from bot.render.warning import warning_answer
from bot.reports.upgrade import build_report

# The newer lines have had no High CVE, so the older ones are what shows that none goes unpaged.
_SPANS = (range(31, 37), range(24, 29))
_BETWEEN_PATCHES = timedelta(days=30)
_ON_CALL = Group("S0ONCALL", "oncall")


class _Replay(NamedTuple):
    patches: int
    years: float
    messages: list[str]
    pages: list[str]
    grave: list[str]  # The High and Critical CVEs that a patch fixed while the cluster had them.

    @property
    def unpaged(self) -> list[str]:
        return [cve for cve in self.grave if not any(cve in page for page in self.pages)]


def _born(catalog: Catalog, minor: int) -> datetime | None:
    line = catalog.release_line(KUBERNETES, Version(minor).line)
    return datetime.combine(line.released, time(), UTC) if line and line.released else None


def _replay(catalog: Catalog, minor: int, now: datetime) -> _Replay:
    patches = [release for release in catalog.by_release if release.minor == minor and release.patch]
    landings = {patch: now + _BETWEEN_PATCHES * patch.patch for patch in patches}
    start, end = now, max(landings.values(), default=now) + _BETWEEN_PATCHES
    if successor := _born(catalog, minor + 1):
        landings[Version(minor + 1)] = successor
    watch, positions = Watch("C1", "prod", Version(minor), now, page=_ON_CALL), {"prod": WarningLog()}
    messages, grave = [], []
    while now < end:
        landed = {release: moment for release, moment in landings.items() if moment <= now}
        ledger = Ledger(landed={str(release): moment for release, moment in landed.items()})
        warnings, positions = WarningPlanner(catalog, ledger, now).plan(Fleet("T1", "C1", (watch,)), positions)
        if warnings:
            target = next((ChosenVersion(each.release) for each, _ in warnings if isinstance(each, NextMinor)), None)
            report = target and build_report(catalog, ChosenVersion.of(watch), target, Freshness(), now)
            reports = {watch.name: report} if report else {}
            messages.append(str(to_thread(warning_answer(warnings, reports, now.date(), ScanResults(now, {}, set())))))
        newest = max((release for release in landed if release.minor == minor), default=watch.version)
        fixed = (cve for cve in catalog.cves if cve.grave and newest in cve.fixed)
        grave += [cve.id for cve in fixed if cve_verdict(cve, watch.version).answer == "no"]
        watch, now = replace(watch, version=newest), now + timedelta(days=1)
    pages = [message for message in messages if _ON_CALL.id in message]
    return _Replay(len(patches), (end - start).days / 365, messages, pages, grave)


def _row(name: str, replays: list[_Replay]) -> str:
    years = sum(each.years for each in replays)
    patches = sum(each.patches for each in replays)
    messages, pages, grave, unpaged = (
        sum(len(getattr(each, field)) for each in replays) for field in ("messages", "pages", "grave", "unpaged")
    )
    rates = f"{messages / years:.1f} messages and {pages / years:.1f} pages a year"
    return f"{name}: {patches} patches in {years:.1f} years; {rates}; {grave} High or Critical CVEs, {unpaged} unpaged"


def _main(mirror: Path) -> int:
    catalog, status = load_catalog(mirror), 0
    for span in _SPANS:
        replays = {minor: _replay(catalog, minor, born) for minor in span if (born := _born(catalog, minor))}
        if not replays:
            sys.exit("The mirror has no calendar of those minors.")
        print(*(_row(f"1.{minor}", [replay]) for minor, replay in replays.items()), sep="\n")
        print(_row(f"A cluster of 1.{span[0]} to 1.{span[-1]}", list(replays.values())), end="\n\n")
        status |= any(replay.unpaged for replay in replays.values())
    return status


if __name__ == "__main__":
    sys.exit(_main(Path(sys.argv[1])))
