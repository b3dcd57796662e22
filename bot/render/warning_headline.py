"""The first line of each warning, which is also its notification."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from bot.catalog.compatibility_text import life_sentence
from bot.model.version import minor_name
from bot.model.watch import Watch
from bot.notifications.notices import (
    AddOnEnded,
    Advisory,
    Breaks,
    Cleared,
    EndOfLife,
    FirstScan,
    Landed,
    NextMinor,
    Notice,
    Patch,
    Silence,
)
from bot.render.answer import Line, bold, link, plain
from bot.render.change import release_link
from bot.render.cluster import ScanResults, name_finding
from bot.render.cve import cve_line
from bot.render.support import dates_source
from bot.render.upgrade.priority import priority_lines
from bot.render.worst import name_bug, name_risk, others_too, shortened
from bot.reports.upgrade import UpgradeReport
from bot.text import counted, some

_CLEARED_SHOWN = 5


class Headline(NamedTuple):
    icon: str
    news: Line
    source: Line = ""


def headline(
    notice: Notice,
    watches: Sequence[Watch],
    reports: Mapping[str, UpgradeReport],
    today: date,
    scans: ScanResults | None,
) -> Headline:
    """A release's headline ends with what a scan shows it to break or, for lack of a scan, the worst of its notes."""
    general = _headline(notice, today)
    if not isinstance(notice, Patch | NextMinor):
        return general
    judgements = scans.judgements if scans else {}
    unscanned = []
    for watch in watches:
        judged = judgements.get((watch.name, notice.release.minor))
        if judged is None:
            unscanned.append(watch)
        elif judged.breaks:
            worst = judged.breaks[0]
            broken = f", and it breaks {some(worst.objects, 1) or worst.subject} in {watch.name}"
            return general._replace(news=[general.news, broken])
    if isinstance(notice, NextMinor) and unscanned and (lines := priority_lines(reports[unscanned[0].name], 1)):
        return general._replace(news=[general.news, f". The worst: {shortened(plain(lines))}"])
    return general


def _headline(notice: Notice, today: date) -> Headline:
    match notice:
        case Patch():
            return _patch_headline(notice)
        case Advisory(exposure, update, lapsed):
            opening = "More is known:" if update else "New advisory:"
            if lapsed:
                opening = f"No longer accepted, as {lapsed}:"
            return Headline("🔒 ", [bold(opening), " ", cve_line(exposure.cve)])
        case Landed():
            return _regression_headline(notice)
        case AddOnEnded():
            return _add_on_headline(notice)
        case NextMinor(release):
            source = release_link(release, "changelog")
            return Headline("📦 ", bold(f"Kubernetes {release.line} has shipped"), [" · ", source])
        case Breaks(target, findings, occasion):
            things = counted(len(findings), "new thing" if occasion == "new" else "thing")
            found = "again found" if occasion == "back" else "found"
            worst = name_finding(findings[0]) + others_too(len(findings) - 1)
            return Headline("🛑 ", [bold(f"A scan {found} {things} that {target.line} breaks:"), " ", worst])
        case Cleared(target, subjects):
            verb = "blocks" if len(subjects) == 1 else "block"
            return Headline("🧹 ", bold(f"Cleared: {some(subjects, _CLEARED_SHOWN)} no longer {verb} {target.line}"))
        case FirstScan(target, verdict):
            found = f": {verdict} for {target.line}" if target else ""
            return Headline("📡 ", bold(f"The first scan has come in{found}"))
        case Silence(since):
            advice = ". Check its CronJob; until it reports, verdicts rest on that scan."
            return Headline("🔇 ", bold(f"No inventory has come since {since.date()}"), advice)
        case EndOfLife():
            return _end_headline(notice, today)


def _patch_headline(patch: Patch) -> Headline:
    worst, *others = patch.risks
    icon = "🔒 " if patch.cves else "🚨 " if patch.urgent else "🩹 "
    late = ", made known since its release" if patch.late else ""
    return Headline(icon, [release_link(patch.release), " ", bold(name_risk(worst).as_sentence(len(others))), late])


def _regression_headline(landed: Landed) -> Headline:
    worst, *others = landed.bugs
    news = f"Now on {landed.version}, which has {name_bug(worst.change)}{others_too(len(others))}"
    return Headline("🐞 ", bold(news), f" · it ran {landed.before} before")


def _add_on_headline(ended: AddOnEnded) -> Headline:
    project = ended.project
    news = life_sentence(project, ended.life, f"{project.name} {ended.line}").removesuffix(".")
    return Headline("⏳ ", bold(news), [" · ", link("source", ended.life.url or project.page_url())])


def _end_headline(end: EndOfLife, today: date) -> Headline:
    days, day = (end.day - today).days, end.day
    when = f"today, {day}" if days == 0 else f"on {day}"
    if days > 0:
        when = f"in {counted(days, 'day')}, {when}"
    source = dates_source(end.calendar)
    if end.provider is None:
        text = bold(f"{minor_name(end.minor)} {'reaches' if days >= 0 else 'reached'} end of life {when}")
        return Headline("⏳ ", text, [" · ", "this channel's own date" if end.own else source])
    tier = "extended" if day == end.extended_end else "standard"
    text = bold(f"{end.provider} {tier} support for {minor_name(end.minor)} {'ends' if days >= 0 else 'ended'} {when}")
    then = f" · paid extended support until {end.extended_end}" if end.extended_end not in (None, day) else ""
    return Headline("⏳ ", text, [then, " · ", source])
