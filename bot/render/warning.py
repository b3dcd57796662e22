"""One message for all that a channel's clusters are warned of: a line for each warning, and then the details."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from bot.catalog.bugs import Bug
from bot.catalog.compatibility_text import life_sentence
from bot.lists import grouped
from bot.model.change import Change
from bot.model.chosen import ChosenVersion
from bot.model.components import describe
from bot.model.version import Version, minor_name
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
    pages,
)
from bot.render.acks import accept_button
from bot.render.answer import (
    Answer,
    Aside,
    Block,
    Bullets,
    Button,
    Controls,
    Line,
    Menu,
    Text,
    bold,
    code,
    italic,
    joined,
    link,
    plain,
)
from bot.render.bugs import bug_line, fix_line
from bot.render.change import mentions, release_link
from bot.render.cluster import ScanResults, finding_line, minor_verdicts, name_finding, patch_breaks, verdict_rows
from bot.render.cve import cve_facts, cve_line, mitigation_blocks, remedy
from bot.render.markdown import excerpt
from bot.render.sections import Depth, not_checked, small_print
from bot.render.support import dates_source, provider_caveat
from bot.render.upgrade.answer import report_command, report_summary
from bot.render.upgrade.priority import priority_lines
from bot.render.watches import running, upgraded_command
from bot.render.worst import name_bug, name_risk, others_too, shortened
from bot.reports.upgrade import UpgradeReport
from bot.text import and_more, counted, few, some

_URGENT_NOTE_LENGTH = 2400
_FIX_LENGTH = 500
_NAMED_BY_VERSION = 6  # More clusters than this get one range of versions.
_BREAKS_SHOWN = 5
_CLEARED_SHOWN = 5
_REGRESSIONS_SHOWN = 5
_ONLY_LINUX = "its last scan saw only Linux nodes, so what concerns Windows can wait"

_Warning = tuple[Notice, Sequence[Watch]]
_NAMES_FOR_A_BUTTON = 1900  # Characters. Slack takes 2,000 for its command.


def warning_answer(
    warnings: Sequence[_Warning], reports: Mapping[str, UpgradeReport], today: date, scans: ScanResults
) -> Answer:
    """`reports` has, by cluster name, the upgrade to each next minor that is warned of."""
    topics = grouped(warnings, lambda warning: _topic(warning[0]))
    head = _mentions(warnings, today, scans.newly_blocked)
    details: list[Block] = []
    for alike in topics.values():
        notice, watches = alike[0][0], _watches_of(alike)
        head.append(Text([_headline(notice, watches, reports, today, scans), "\n", _affected_clusters(alike)]))
        if isinstance(notice, Patch):
            head += patch_breaks(scans, watches, notice.release)
        elif isinstance(notice, NextMinor):
            head += minor_verdicts(scans, watches, notice.release)
        elif isinstance(notice, Cleared | FirstScan) and notice.target:
            head.append(verdict_rows(scans, watches, notice.target))
        details += _details(alike, reports, titled=len(topics) > 1)
    providers = [watch.provider for watch in _warned_of(_of_kubernetes(warnings), Patch, Advisory, Landed)]
    caveats = list(small_print(provider_caveat(*providers)))
    first = next(iter(topics.values()))
    names = few([watch.name for watch in _watches_of(first)])
    count = sum(not isinstance(alike[0][0], FirstScan) for alike in topics.values())
    more = f" ({count} warnings in all)" if count > 1 else ""
    summary = f"{names}: {plain(_headline(first[0][0], _watches_of(first), reports, today, scans).news)}{more}"
    if len(topics) == 1:  # Its buttons come after what there is to read.
        return Answer(summary, [*head, *details, *caveats, *_controls(warnings)])
    return Answer(summary, [*head, *caveats, *_controls(warnings), *details])


def _watches_of(warnings: Sequence[_Warning]) -> list[Watch]:
    return [watch for _, watches in warnings for watch in watches]


def _of_kubernetes(warnings: Sequence[_Warning]) -> list[_Warning]:
    """Without the CVEs of add-ons, which neither a provider nor a new version of Kubernetes fixes."""
    return [each for each in warnings if not (isinstance(each[0], Advisory) and each[0].exposure.cve.separate)]


def _topic(notice: Notice) -> object:
    """Notices with the same topic share a headline."""
    match notice:
        case Advisory(exposure):
            return exposure.cve.id
        case Patch(release):
            return release, notice.late
        case AddOnEnded(project, line):
            return project.id, line
        case Silence(since):
            return since.date()
        case _:
            return id(notice)


def _mentions(warnings: Sequence[_Warning], today: date, newly_blocked: set[str]) -> list[Block]:
    groups = {}
    for notice, watches in warnings:
        for watch in watches:
            if watch.page and (pages(notice, today) or watch.name in newly_blocked):
                groups[watch.page.id] = watch.page
            if watch.ping and not isinstance(notice, FirstScan):
                groups[watch.ping.id] = watch.ping
    return [Text(mentions(groups.values()))] if groups else []


def _affected_clusters(alike: Sequence[_Warning]) -> str:
    """Whom it is for and, for a CVE, what each can do."""
    rows: dict[tuple[str, str], list[Watch]] = {}
    for notice, watches in alike:
        row = "For", ""
        if isinstance(notice, Patch):
            row = "For", plain(joined([describe(notice.on), _ONLY_LINUX if notice.spared else ""]))
        elif isinstance(notice, AddOnEnded):
            row = "For", plain(joined([describe(notice.running), notice.advice]))
        elif isinstance(notice, Advisory):
            exposure = notice.exposure
            if exposure.spared:
                row = "For", _ONLY_LINUX
            elif exposure.verdict.answer == "no":
                row = "Affected:", plain(joined([describe(exposure.on), remedy(exposure)]))
            else:
                row = "Unknown, so may be affected:", describe(exposure.on)
        rows.setdefault(row, []).extend(watches)
    return "\n".join(
        f"{opening} {_running(watches)}{f' · {advice}' if advice else ''}"
        for (opening, advice), watches in rows.items()
    )


def _running(watches: Sequence[Watch]) -> str:
    ordered = sorted(watches, key=lambda watch: (watch.version, watch.name))
    by_version: dict[str, list[str]] = {}
    for watch in ordered:
        by_version.setdefault(running(watch), []).append(watch.name)
    if len(by_version) > 1 and len(ordered) > _NAMED_BY_VERSION:
        return f"{few([watch.name for watch in ordered])}, on {ordered[0].version} to {ordered[-1].version}"
    return "; ".join(f"{few(names)}, on {version}" for version, names in by_version.items())


def _details(alike: Sequence[_Warning], reports: Mapping[str, UpgradeReport], titled: bool) -> Iterator[Block]:
    notice, watches = alike[0]
    match notice:
        case Patch():
            yield from _patch_details([patch for patch, _ in alike if isinstance(patch, Patch)], titled)
        case Advisory(exposure):
            cve = exposure.cve
            if cve.summary:
                yield Text([[bold(cve.id), ": "] if titled else "", excerpt(cve.summary, _FIX_LENGTH)])
            yield Aside([f"{cve.id}: " if titled and not cve.summary else "", cve_facts(cve)])
            yield from mitigation_blocks(cve, f"Mitigation of {cve.id}" if titled else "Mitigation")
        case Landed(_, version, bugs):
            if titled:
                yield Text(bold(f"Known regressions of {version}"))
            yield Bullets([bug_line(bug, Depth.PAGE, version) for bug in bugs[:_REGRESSIONS_SHOWN]])
            if left := and_more(len(bugs) - _REGRESSIONS_SHOWN):
                yield Aside([f"…{left}: ", code(f"risks {watches[0].name}")])
        case Breaks(target, findings):
            if titled:
                yield Text(bold(f"What {target.line} breaks in {few([watch.name for watch in watches])}"))
            yield Bullets([finding_line(finding) for finding in findings[:_BREAKS_SHOWN]])
            if left := and_more(len(findings) - _BREAKS_SHOWN):
                yield Aside([f"…{left}: ", code(f"upgrade {watches[0].name} {target.line}")])
        case NextMinor():
            yield from _next_minor(watches, reports)


def _patch_details(alike: Sequence[Patch], titled: bool) -> Iterator[Block]:
    """One release's notes, each once, though clusters that differ in version or provider may lack different ones."""
    release = alike[0].release
    cves = {cve.id: cve for patch in alike for cve in patch.cves}.values()
    urgent = {change.id: change for patch in alike for change in patch.urgent}.values()
    fixes = list({change.id: change for patch in alike for change in patch.fixes}.values())
    if titled:
        yield Text(bold(f"In {release}"))
    lines: list[Line] = [["🔒 ", cve_line(cve)] for cve in cves]
    lines += [["🔒 ", _note(change, release, _FIX_LENGTH)] for change in fixes if change.cves]
    lines += [["🚨 ", _note(change, release, _URGENT_NOTE_LENGTH)] for change in urgent]
    for change in fixes:
        if not change.cves:
            lines.append([_note(change, release, _FIX_LENGTH), " · ", italic(change.analysis.serious or "regression")])
    yield Bullets(lines)
    for cve in cves:
        yield from mitigation_blocks(cve, f"Mitigation of {cve.id}")
    hidden, accepted = min(patch.hidden for patch in alike), min(patch.accepted for patch in alike)
    yield from small_print(
        f"Folded away: {counted(hidden, 'note')} on kubeadm and control-plane flags." if hidden else "",
        f"Left out: {counted(accepted, 'risk')} that this channel has accepted (see acks)." if accepted else "",
    )


def _note(change: Change, release: Version, limit: int) -> Line:
    return fix_line(Bug(change, fixed=release), limit)


def _next_minor(watches: Sequence[Watch], reports: Mapping[str, UpgradeReport]) -> Iterator[Block]:
    """The oldest cluster's report holds all that the others' do."""
    report = min((reports[watch.name] for watch in watches), key=lambda report: report.start.version)
    command = f"upgrade {watches[0].name} {report.target.word}" if len(watches) == 1 else report_command(report)
    yield Text(report_summary(report), Button("Upgrade report", command))
    yield Bullets(priority_lines(report))
    yield from not_checked(report.gaps, Depth.SCREEN)


def _controls(warnings: Sequence[_Warning]) -> list[Block]:
    controls = [*_upgraded(warnings), *_next_step(warnings), *accept_button(list(dict.fromkeys(_risks(warnings))))]
    return [Controls(controls)] if controls else []


def _warned_of(warnings: Sequence[_Warning], *kinds: type[Notice]) -> list[Watch]:
    """The clusters that have a notice of one of those kinds, each once."""
    found: dict[str, Watch] = {}
    for notice, watches in warnings:
        if isinstance(notice, kinds):
            found |= {watch.name: watch for watch in watches}
    return list(found.values())


def _upgraded(warnings: Sequence[_Warning]) -> Iterator[Button | Menu]:
    """After a minor's warning the new version is anyone's guess, so the button's answer asks for it."""
    behind = [each for each in _of_kubernetes(warnings) if not _is_for_nodes_alone(*each)]
    watches = _warned_of(behind, Patch, Advisory, NextMinor, EndOfLife)
    if not watches:
        return
    if len({watch.version.minor for watch in watches}) > 1:
        yield Button("Already upgraded…", upgraded_command([]))
        return
    names = sorted(watch.name for watch in watches)
    release = max(filter(None, (_fixing_patch(notice) for notice, _ in behind)), default=None)
    who = {1: "", 2: ": both"}.get(len(names), f": all {len(names)}")
    if len(" ".join(names)) <= _NAMES_FOR_A_BUTTON:
        yield Button(f"Already upgraded{who}", upgraded_command(names, release))
    else:
        yield Button(f"Already upgraded{who}", upgraded_command(["all"], release) if release else upgraded_command([]))
    if len(names) > 1:
        options = [(name, f"{name} {release or ''}".strip()) for name in names]
        yield Menu("Only one…", upgraded_command([]), options)


def _fixing_patch(notice: Notice) -> Version | None:
    if isinstance(notice, Advisory):
        return notice.exposure.patch
    return notice.release if isinstance(notice, Patch) else None


def _is_for_nodes_alone(notice: Notice, watches: Sequence[Watch]) -> bool:
    """The button records the control plane's version. Only a scan can tell that nodes were upgraded."""
    patch = _fixing_patch(notice)
    return patch is not None and all(patch <= watch.version for watch in watches)


def _next_step(warnings: Sequence[_Warning]) -> Iterator[Button]:
    if exposed := _warned_of(warnings, Patch, Advisory, Landed):
        yield Button("Risks", f"risks {exposed[0].name}" if len(exposed) == 1 else "risks")
    if outdated := _warned_of(warnings, AddOnEnded):
        yield Button("Add-ons", f"addons {outdated[0].name}")
    if must_upgrade := _warned_of(warnings, EndOfLife, Breaks, FirstScan):
        oldest = ChosenVersion.of(min(must_upgrade, key=lambda watch: watch.version))
        yield Button("Plan the upgrade", f"upgrade {oldest.word}")


def _risks(warnings: Sequence[_Warning]) -> Iterator[str]:
    for notice, _ in warnings:
        if isinstance(notice, Advisory):
            yield notice.exposure.cve.id
        elif isinstance(notice, Landed):
            yield from (f"#{bug.change.prs[0]}" for bug in notice.bugs if bug.change.prs)
        elif isinstance(notice, Patch):
            yield from (cve.id for cve in notice.cves)
            yield from (f"#{each.prs[0]}" for each in (*notice.urgent, *notice.fixes) if each.prs and not each.cves)


class _Headline(NamedTuple):
    icon: str
    news: Line
    source: Line = ""


def _headline(
    notice: Notice, watches: Sequence[Watch], reports: Mapping[str, UpgradeReport], today: date, scans: ScanResults
) -> _Headline:
    """A release's headline ends with what a scan shows it to break or, for lack of a scan, the worst of its notes."""
    general = _general_headline(notice, today)
    if not isinstance(notice, Patch | NextMinor):
        return general
    unscanned = []
    for watch in watches:
        judged = scans.judgements.get((watch.name, notice.release.minor))
        if judged is None:
            unscanned.append(watch)
        elif judged.breaks:
            worst = judged.breaks[0]
            broken = f", and it breaks {some(worst.objects, 1) or worst.subject} in {watch.name}"
            return general._replace(news=[general.news, broken])
    if isinstance(notice, NextMinor) and unscanned and (lines := priority_lines(reports[unscanned[0].name], 1)):
        return general._replace(news=[general.news, f". The worst: {shortened(plain(lines))}"])
    return general


def _general_headline(notice: Notice, today: date) -> _Headline:
    match notice:
        case Patch():
            return _patch_headline(notice)
        case Advisory(exposure, update, lapsed):
            opening = "More is known:" if update else "New advisory:"
            if lapsed:
                opening = f"No longer accepted, as {lapsed}:"
            return _Headline("🔒 ", [bold(opening), " ", cve_line(exposure.cve)])
        case Landed():
            return _regression_headline(notice)
        case AddOnEnded():
            return _add_on_headline(notice)
        case NextMinor(release):
            source = release_link(release, "changelog")
            return _Headline("📦 ", bold(f"Kubernetes {release.line} has shipped"), [" · ", source])
        case Breaks(target, findings, occasion):
            things = counted(len(findings), "new thing" if occasion == "new" else "thing")
            found = "again found" if occasion == "back" else "found"
            worst = name_finding(findings[0]) + others_too(len(findings) - 1)
            return _Headline("🛑 ", [bold(f"A scan {found} {things} that {target.line} breaks:"), " ", worst])
        case Cleared(target, subjects):
            verb = "blocks" if len(subjects) == 1 else "block"
            return _Headline("🧹 ", bold(f"Cleared: {some(subjects, _CLEARED_SHOWN)} no longer {verb} {target.line}"))
        case FirstScan(target, verdict):
            found = f": {verdict} for {target.line}" if target else ""
            return _Headline("📡 ", bold(f"The first scan has come in{found}"))
        case Silence(since):
            advice = ". Check its CronJob; until it reports, verdicts rest on that scan."
            return _Headline("🔇 ", bold(f"No inventory has come since {since.date()}"), advice)
        case EndOfLife():
            return _end_headline(notice, today)


def _patch_headline(patch: Patch) -> _Headline:
    worst, *others = patch.risks
    icon = "🔒 " if patch.cves else "🚨 " if patch.urgent else "🩹 "
    late = ", made known since its release" if patch.late else ""
    return _Headline(icon, [release_link(patch.release), " ", bold(name_risk(worst).as_sentence(len(others))), late])


def _regression_headline(landed: Landed) -> _Headline:
    worst, *others = landed.bugs
    news = f"Now on {landed.version}, which has {name_bug(worst.change)}{others_too(len(others))}"
    return _Headline("🐞 ", bold(news), f" · it ran {landed.before} before")


def _add_on_headline(ended: AddOnEnded) -> _Headline:
    project = ended.project
    news = life_sentence(project, ended.life, f"{project.name} {ended.line}").removesuffix(".")
    return _Headline("⏳ ", bold(news), [" · ", link("source", ended.life.url or project.page_url())])


def _end_headline(end: EndOfLife, today: date) -> _Headline:
    days, day = (end.day - today).days, end.day
    when = f"today, {day}" if days == 0 else f"on {day}"
    if days > 0:
        when = f"in {counted(days, 'day')}, {when}"
    source = dates_source(end.calendar)
    if end.provider is None:
        text = bold(f"{minor_name(end.minor)} {'reaches' if days >= 0 else 'reached'} end of life {when}")
        return _Headline("⏳ ", text, [" · ", "this channel's own date" if end.own else source])
    tier = "extended" if day == end.extended_end else "standard"
    text = bold(f"{end.provider} {tier} support for {minor_name(end.minor)} {'ends' if days >= 0 else 'ended'} {when}")
    then = f" · paid extended support until {end.extended_end}" if end.extended_end not in (None, day) else ""
    return _Headline("⏳ ", text, [then, " · ", source])
