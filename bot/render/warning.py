"""One message for all that a channel's clusters are warned of: a line for each warning, and then the details.

One row of controls for a whole warning, however many clusters it is for.

How a release's warning opens for clusters that have sent an inventory.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

from bot.catalog.bugs import Bug
from bot.model.change import Change, release_url
from bot.model.chosen import ChosenVersion
from bot.model.connection import STALE_AFTER
from bot.model.version import Version
from bot.model.watch import Watch
from bot.notifications.notices import Advisory, Breaks, EndOfLife, NextMinor, Notice, Patch, Silence, is_cause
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
    Span,
    Text,
    bold,
    code,
    italic,
    link,
    plain,
)
from bot.render.cluster import finding_line, outcome, verdict_blocks
from bot.render.cve import cve_facts, cve_line, remedy
from bot.render.findings import fix_line, small_print
from bot.render.fleet import few
from bot.render.markdown import excerpt
from bot.render.sections import Depth, not_checked
from bot.render.support import SCHEDULE, provider_caveat
from bot.render.upgrade.answer import report_command, report_summary
from bot.render.upgrade.worst import worst_lines
from bot.render.watches import running, upgraded_command
from bot.reports.cluster import Judgement
from bot.reports.upgrade import UpgradeReport
from bot.text import ago, and_more, counted, listed, some

_FINDINGS = 5
_BLOCKED_ROWS = 6


class Scans(NamedTuple):
    now: datetime
    judgements: dict[tuple[str, int], Judgement]  # By cluster name and the target's minor.
    broken: set[str]  # The clusters in which a release breaks something that the channel has not heard of.


def verdicts(scans: Scans, watches: Sequence[Watch], release: Version) -> list[Block]:
    """One cluster's findings, or a fleet's table. Empty if none of them was scanned."""
    found = ((watch.name, scans.judgements.get((watch.name, release.minor))) for watch in watches)
    # Of several patches that land together, the newest was judged.
    judged = {name: each for name, each in found if each and (each.target == release or not release.patch)}
    if not judged:
        return []
    name, first = next(iter(judged.items()))
    if len(watches) == 1 and (first.breaks or first.target.minor > first.start.minor):
        return verdict_blocks(first, name, scans.now, _FINDINGS)
    unscanned = [watch.name for watch in watches if watch.name not in judged]
    rest: list[Line] = [["❔ ", bold(few(unscanned)), ": not scanned"]] if unscanned else []
    return [Bullets([*_rows(judged, scans.now), *rest])]


def _rows(judged: dict[str, Judgement], now: datetime) -> Iterator[Line]:
    alike: dict[object, list[str]] = {}
    for name, each in sorted(judged.items(), key=lambda pair: (-len(pair[1].breaks), pair[0])):
        alike.setdefault((outcome(each), each.target, tuple(each.breaks[:1]), _age(each, now)), []).append(name)
    for row, names in enumerate(alike.values()):
        each = judged[names[0]]
        mark = "🛑" if each.breaks else "⚠️" if each.unseen or _age(each, now) else "🔎" if each.to_review else "✅"
        line: list[Line] = [f"{mark} ", bold(f"{few(names)} → {each.target}"), f", {outcome(each)}{_age(each, now)}"]
        if each.breaks and row < _BLOCKED_ROWS:
            line += ["\n", finding_line(each.breaks[0]), and_more(len(each.breaks) - 1)]
        yield line


def _age(judgement: Judgement, now: datetime) -> str:
    received = judgement.received
    return f", last scanned {ago(received, now)}" if received and now - received >= STALE_AFTER else ""


_NAMES_FOR_A_BUTTON = 1900  # Characters. Slack takes 2,000 for its command.


def warning_controls(warnings: Sequence[tuple[Notice, Sequence[Watch]]]) -> list[Block]:
    controls = [*_upgraded(warnings), *_next_step(warnings), *accept_button(list(dict.fromkeys(_risks(warnings))))]
    return [Controls(controls)] if controls else []


def _upgraded(warnings: Sequence[tuple[Notice, Sequence[Watch]]]) -> Iterator[Button | Menu]:
    """After a minor's warning the new version is anyone's guess, so the button's answer asks for it."""
    behind = [warning for warning in warnings if isinstance(warning[0], Patch | Advisory | NextMinor | EndOfLife)]
    if not behind:
        return
    watches = {watch.name: watch for _, sharers in behind for watch in sharers}
    names = sorted(watches)
    if len({watch.version.minor for watch in watches.values()}) > 1:
        yield Button("Already upgraded…", upgraded_command([]))
        return
    patches = [notice.release for notice, _ in behind if isinstance(notice, Patch)]
    patches += [fix for notice, _ in behind if isinstance(notice, Advisory) and (fix := notice.exposure.patch)]
    release = max(patches, default=None)
    who = {1: "", 2: ": both"}.get(len(names), f": all {len(names)}")
    if len(" ".join(names)) <= _NAMES_FOR_A_BUTTON:
        yield Button(f"Already upgraded{who}", upgraded_command(names, release))
    else:
        yield Button(f"Already upgraded{who}", upgraded_command(["all"], release) if release else upgraded_command([]))
    if len(names) > 1:
        options = [(name, f"{name} {release or ''}".strip()) for name in names]
        yield Menu("Only one…", upgraded_command([]), options)


def _next_step(warnings: Sequence[tuple[Notice, Sequence[Watch]]]) -> Iterator[Button]:
    exposed = {watch.name for notice, sharers in warnings if isinstance(notice, Patch | Advisory) for watch in sharers}
    if exposed:
        yield Button("Risks", f"risks {min(exposed)}" if len(exposed) == 1 else "risks")
    if ending := [watch for notice, sharers in warnings if isinstance(notice, EndOfLife | Breaks) for watch in sharers]:
        oldest = ChosenVersion.of(min(ending, key=lambda watch: watch.version))
        yield Button("Plan the upgrade", f"upgrade {oldest.word}")


def _risks(warnings: Sequence[tuple[Notice, Sequence[Watch]]]) -> Iterator[str]:
    for notice, _ in warnings:
        if isinstance(notice, Advisory):
            yield notice.exposure.cve.id
        elif isinstance(notice, Patch):
            yield from (cve.id for cve in notice.cves)
            yield from (f"#{each.prs[0]}" for each in (*notice.urgent, *notice.fixes) if each.prs and not each.cves)


_WHOLE_NOTE = 2400
_FIX = 500
_NAMED_BY_VERSION = 6
_BREAKS_SHOWN = 5

_Warning = tuple[Notice, Sequence[Watch]]


def warning_answer(
    warnings: Sequence[_Warning], reports: Mapping[str, UpgradeReport], today: date, scans: Scans | None = None
) -> Answer:
    """`reports` has, by cluster name, the upgrade to each next minor that is warned of."""
    topics: dict[object, list[_Warning]] = {}
    for warning in warnings:
        topics.setdefault(_topic(warning[0]), []).append(warning)
    head = _mentions(warnings, today, scans.broken if scans else set())
    details: list[Block] = []
    for alike in topics.values():
        notice, watches = alike[0][0], [watch for _, sharers in alike for watch in sharers]
        head.append(Text([_headline(notice, today), "\n", _clusters(alike)]))
        if scans and isinstance(notice, Patch | NextMinor):
            head += verdicts(scans, watches, notice.release)
        details += _details(alike, reports, titled=len(topics) > 1)
    patched = (watch for notice, sharers in warnings if isinstance(notice, Patch | Advisory) for watch in sharers)
    caveats = list(small_print(provider_caveat(*(watch.provider for watch in patched))))
    first = next(iter(topics.values()))
    names = few([watch.name for _, sharers in first for watch in sharers])
    more = f" ({len(topics)} warnings in all)" if len(topics) > 1 else ""
    summary = f"{names}: {plain(_headline(first[0][0], today).news)}{_breaking(first, scans)}{more}"
    if len(topics) == 1:  # Its buttons come after what there is to read.
        return Answer(summary, [*head, *details, *caveats, *warning_controls(warnings)])
    return Answer(summary, [*head, *caveats, *warning_controls(warnings), *details])


def _topic(notice: Notice) -> object:
    """Notices with the same topic share a headline."""
    match notice:
        case Advisory(exposure):
            return exposure.cve.id
        case Patch(release):
            return release, notice.late
        case Silence(since):
            return since.date()
        case _:
            return id(notice)


def _mentions(warnings: Sequence[_Warning], today: date, broken: set[str]) -> list[Block]:
    groups = {
        group.id: group
        for notice, watches in warnings
        for watch in watches
        for group in (watch.page if is_cause(notice, today) or watch.name in broken else None, watch.ping)
        if group
    }
    return [Text([[Span(f"@{group.handle}", "group", group.id), " "] for group in groups.values()])] if groups else []


def _breaking(alike: Sequence[_Warning], scans: Scans | None) -> str:
    """For the notification, which may be all that is read."""
    notice = alike[0][0]
    if scans is None or not isinstance(notice, Patch | NextMinor):
        return ""
    for watch in (watch for _, watches in alike for watch in watches):
        if (judged := scans.judgements.get((watch.name, notice.release.minor))) and judged.breaks:
            worst = judged.breaks[0]
            return f", and it breaks {some(worst.objects, 1) or worst.subject} in {watch.name}"
    return ""


class _Headline(NamedTuple):
    icon: str
    news: Line
    source: Line = ""


def _headline(notice: Notice, today: date) -> _Headline:
    match notice:
        case Patch(release, cves, urgent, fixes):
            worst = f"{cves[0].severity or 'unrated'})" if cves else ""
            counts = [
                f"a fix for {cves[0].id} ({worst}" if len(cves) == 1 else "",
                f"fixes for {len(cves)} CVEs (worst: {worst}" if len(cves) > 1 else "",
                counted(len(urgent), "urgent note") if urgent else "",
                counted(len(others), "serious fix", "serious fixes") if (others := _without_cves(fixes)) else "",
            ]
            holds = listed([count for count in counts if count]) or "a security note"
            late = ", made known since its release" if notice.late else ""
            icon = "🔒 " if cves else "🚨 " if urgent else "🩹 "
            return _Headline(icon, [link(str(release), release_url(release)), " has ", bold(holds), late])
        case Advisory(exposure, update, lapsed):
            opening = f"No longer accepted, as {lapsed}:" if lapsed else "More is known:" if update else "New advisory:"
            return _Headline("🔒 ", [bold(opening), " ", cve_line(exposure.cve)])
        case NextMinor(release):
            source = link("changelog", release_url(release))
            return _Headline("📦 ", bold(f"Kubernetes {release.line} has shipped"), [" · ", source])
        case Breaks(target, findings, first):
            things = counted(len(findings), "thing" if first else "new thing")
            return _Headline("🛑 ", bold(f"A scan found {things} that {target.line} breaks"))
        case Silence(since):
            advice = ". Check its CronJob; until it reports, verdicts rest on that scan."
            return _Headline("🔇 ", bold(f"No inventory has come since {since.date()}"), advice)
        case EndOfLife():
            return _end_headline(notice, today)


def _end_headline(end: EndOfLife, today: date) -> _Headline:
    days, day = (end.day - today).days, end.day
    when = f"in {counted(days, 'day')}, on {day}" if days > 0 else f"on {day}" if days else f"today, {day}"
    source = link("calendar", end.calendar) if end.calendar else link("schedule", SCHEDULE)
    if end.provider is None:
        text = bold(f"1.{end.minor} {'reaches' if days >= 0 else 'reached'} end of life {when}")
        return _Headline("⏳ ", text, [" · ", "this channel's own date" if end.own else source])
    tier = "extended" if day == end.extended_end else "standard"
    text = bold(f"{end.provider} {tier} support for 1.{end.minor} {'ends' if days >= 0 else 'ended'} {when}")
    then = f" · paid extended support until {end.extended_end}" if end.extended_end not in (None, day) else ""
    return _Headline("⏳ ", text, [then, " · ", source])


def _without_cves(fixes: Sequence[Change]) -> list[Change]:
    return [change for change in fixes if not change.cves]


def _clusters(alike: Sequence[_Warning]) -> str:
    """Whom it is for and, for a CVE, what each can do."""
    rows: dict[tuple[str, str], list[Watch]] = {}
    for notice, watches in alike:
        row = "For", ""
        if isinstance(notice, Advisory):
            affected = notice.exposure.verdict.answer == "no"
            row = ("Affected:", plain(remedy(notice.exposure))) if affected else ("Unknown, so may be affected:", "")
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
            yield from _patch([patch for patch, _ in alike if isinstance(patch, Patch)], titled)
        case Advisory(exposure):
            cve = exposure.cve
            if cve.summary:
                yield Text([[bold(cve.id), ": "] if titled else "", excerpt(cve.summary, _FIX)])
            yield Aside([f"{cve.id}: " if titled and not cve.summary else "", cve_facts(cve)])
        case Breaks(target, findings):
            if titled:
                yield Text(bold(f"What {target.line} breaks in {few([watch.name for watch in watches])}"))
            yield Bullets([finding_line(finding) for finding in findings[:_BREAKS_SHOWN]])
            if left := and_more(len(findings) - _BREAKS_SHOWN):
                yield Aside([f"…{left}: ", code(f"upgrade {watches[0].name} {target.line}")])
        case NextMinor():
            yield from _next_minor(watches, reports)


def _patch(alike: Sequence[Patch], titled: bool) -> Iterator[Block]:
    """One release's notes, each once, though clusters that differ in version or provider may lack different ones."""
    release = alike[0].release
    cves = {cve.id: cve for patch in alike for cve in patch.cves}.values()
    urgent = {change.id: change for patch in alike for change in patch.urgent}.values()
    fixes = list({change.id: change for patch in alike for change in patch.fixes}.values())
    if titled:
        yield Text(bold(f"In {release}"))
    yield Bullets(
        [
            *(["🔒 ", cve_line(cve)] for cve in cves),
            *(["🔒 ", _note(change, release, _FIX)] for change in fixes if change.cves),
            *(["🚨 ", _note(change, release, _WHOLE_NOTE)] for change in urgent),
            *(
                [_note(change, release, _FIX), " · ", italic(change.analysis.serious or "regression")]
                for change in _without_cves(fixes)
            ),
        ]
    )
    folded, accepted = min(patch.folded for patch in alike), min(patch.accepted for patch in alike)
    yield from small_print(
        f"Folded away: {counted(folded, 'note')} on kubeadm and control-plane flags." if folded else "",
        f"Left out: {counted(accepted, 'risk')} that this channel has accepted (see acks)." if accepted else "",
    )


def _note(change: Change, release: Version, limit: int) -> Line:
    return fix_line(Bug(change, fixed=release), limit)


def _next_minor(watches: Sequence[Watch], reports: Mapping[str, UpgradeReport]) -> Iterator[Block]:
    """The oldest cluster's report holds all that the others' do."""
    report = min((reports[watch.name] for watch in watches), key=lambda report: report.start.version)
    command = f"upgrade {watches[0].name} {report.target.word}" if len(watches) == 1 else report_command(report)
    yield Text(report_summary(report), Button("Upgrade report", command))
    yield Bullets(worst_lines(report))
    yield from not_checked(report.gaps, Depth.SCREEN)
