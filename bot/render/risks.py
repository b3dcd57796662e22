"""The answer to "are we exposed?", for one version or for a fleet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from bot.catalog.bugs import Bug
from bot.model.components import describe
from bot.model.version import Version
from bot.model.watch import Ack
from bot.render import bugs, sections
from bot.render.acks import accept_button, acceptance, ack_json
from bot.render.answer import (
    Answer,
    Aside,
    Block,
    Bullets,
    Button,
    Controls,
    Heading,
    Line,
    Menu,
    Text,
    bold,
    joined,
    link,
    plain,
)
from bot.render.bugs import bug_json, bug_line, fix_link
from bot.render.change import change_json
from bot.render.cve import exposure_json, exposure_line
from bot.render.reply import Claim, Replies, Reply
from bot.render.sections import Depth, Row, Section, rows_of, small_print
from bot.render.support import patches_behind, provider_caveat, support_line, support_phrase
from bot.render.worst import describe_bug
from bot.reports.risks import Exposure, Risks
from bot.text import ago, counted, some

_FLEET_PAGE = 10
_NAMES_SHOWN = 8
_OWN_BUTTONS = 3


def _command(risks: Risks) -> str:
    return f"risks {risks.chosen.word} {risks.scope}".strip()


def _figures(risks: Risks) -> str:
    """The counts as lower bounds: `at least 3 open CVEs (worst: High) and 2 known regressions`.

    Grave CVEs that no upgrade would fix follow apart.
    """
    fixable = risks.cves_fixable
    unpatched = [exposure for exposure in risks.cves_unpatched if exposure.belongs_in_opening]
    figures = []
    if fixable:
        figures.append(f"{counted(len(fixable), 'open CVE')} that an upgrade would fix (worst: {_severity(fixable)})")
    if risks.known_issues:
        figures.append(counted(len(risks.known_issues), "known regression"))
    apart = f"{counted(len(unpatched), 'CVE')} with no patch anywhere ({_severity(unpatched)})" if unpatched else ""
    if figures:
        return "; ".join(filter(None, (f"at least {' and '.join(figures)}", apart)))
    if apart:
        return f"{apart}; none found that an upgrade would fix"
    unaccepted = "unaccepted " if risks.accepted else ""
    return f"nothing {unaccepted}in the sources read that an upgrade would fix, which is not an all-clear"


def _severity(exposures: Sequence[Exposure]) -> str:
    """That of the worst."""
    return min(exposures, key=lambda exposure: exposure.cve.rank).cve.severity or "unrated"


def risks_screen(risks: Risks, now: datetime, acceptable: bool = False) -> Answer:
    """`acceptable` is whether the cluster is the channel's own."""
    share = sections.share_with_thread(_command(risks))
    word, newest = risks.chosen.word, risks.support.newest
    behind = risks.support.patches_behind and risks.chosen.picks_patch
    upgrade = [Button(f"Upgrade to {newest}", f"upgrade {word} {newest}")] if behind else []
    subjects = [exposure.cve.id for exposure in risks.cves_in_opening]
    subjects += [f"#{bug.change.prs[0]}" for bug in risks.known_issues if bug.change.prs]
    accept = accept_button(subjects if acceptable else [])
    return Answer(plain(_headline(risks)), [*risks_blocks(risks, now), Controls([share, *upgrade, *accept])])


def risks_blocks(risks: Risks, now: datetime, items: int = sections.SCREEN_ITEMS) -> list[Block]:
    """The first screen without its closing buttons, to be part of another answer."""
    every = _sections(risks, Depth.SCREEN)
    return [
        *_opening(risks, now, Depth.SCREEN),
        *sections.screen(every, _command(risks), items),
        *sections.nothing_found([] if risks.accepted else every),
        *_closing(risks, now, Depth.SCREEN),
    ]


def risks_shared(risks: Risks, now: datetime) -> Answer:
    details = [section for section in _sections(risks, Depth.PAGE) if section.upfront]
    return replace(risks_screen(risks, now), thread=list(sections.thread(details, _command(risks))))


def risks_page(risks: Risks, name: str, number: int | None) -> Answer:
    """One page of a section, or all of it if there is no number."""
    section = sections.named(_sections(risks, Depth.PAGE if number else Depth.WHOLE), name)
    body = sections.page(section, number, _command(risks))
    title = f"Risks of {risks.chosen} {risks.scope}".strip()
    return Answer(f"{title}: {section.label}", [Aside(title), *body])


def risks_whole(risks: Risks, now: datetime, ticket: bool = True) -> Answer:
    """Every section. A `ticket` leaves out what is folded away."""
    body = sections.whole(each for each in _sections(risks, Depth.WHOLE) if not (ticket and each.name == "managed"))
    return Answer(
        plain(_headline(risks)), [*_opening(risks, now, Depth.WHOLE), *body, *_closing(risks, now, Depth.WHOLE)]
    )


def fleet_risks(
    fleet: Sequence[Risks], now: datetime, command: str = "risks", number: int = 1, refused: Mapping[str, str] = {}
) -> Answer:
    """A line for each version, the most exposed first. `refused` says why a cluster could not be checked."""
    groups: dict[tuple[object, ...], list[Risks]] = {}
    for risks in sorted(fleet, key=exposure_order):
        chosen = risks.chosen
        lagging = frozenset((part.name, part.version) for part in chosen.components if part.version != chosen.version)
        cves = tuple(each.cve.id for each in risks.cves_open), len(risks.cves_unknown)  # Add-ons may differ.
        key = chosen.version, lagging, cves, chosen.provider, risks.support.end, risks.accepted
        groups.setdefault(key, []).append(risks)
    worst_first = [risks for group in groups.values() for risks in group]
    headline = _fleet_headline(worst_first) if fleet else "No cluster could be checked."
    blocks: list[Block] = [Text(headline)]
    if refused:
        blocks.append(Bullets([[bold(name), f" was not checked: {why}"] for name, why in refused.items()]))
    shown, pager = sections.paged(list(groups.values()), _FLEET_PAGE, number, command)
    controls: list[Button | Menu] = [Button("Share to channel", f"{command} page:{number}", "share")]
    if len(shown) <= _OWN_BUTTONS:
        blocks += [Text(_fleet_line(group), Button("Details", _command(group[0]))) for group in shown]
    else:
        blocks += [Text(_fleet_line(group)) for group in shown]
        options = [(str(group[0].chosen), group[0].chosen.word) for group in shown]
        controls.insert(0, Menu("Details of…", f"risks {fleet[0].scope}".strip(), options))
    if accepted := {ack for risks in fleet for _, ack in risks.accepted}:
        controls.append(Button(f"Accepted ({len(accepted)})", "acks"))
    blocks += pager
    blocks += small_print(provider_caveat(*(risks.chosen.provider for risks in fleet)))
    if fleet:
        blocks.append(Aside(_sources(fleet[0], now, one_line=False)))
    blocks += sections.not_checked(list(dict.fromkeys(gap for risks in fleet for gap in risks.gaps)), Depth.SCREEN)
    return Answer(plain(headline), [*blocks, Controls(controls)])


def risks_json(risks: Risks) -> dict[str, Any]:
    support = risks.support
    return {
        "cluster": risks.chosen.cluster,
        "version": str(risks.chosen.version),
        "provider": risks.chosen.provider,
        "assumed": [risks.chosen.assumed] if risks.chosen.assumed else [],
        "cves_open": [exposure.cve.id for exposure in risks.cves_open],
        "cves_unpatched": [exposure.cve.id for exposure in risks.cves_unpatched],
        "accepted": [ack_json(ack) for _, ack in risks.accepted],
        "cves_unknown": [exposure.cve.id for exposure in risks.cves_unknown],
        "cves": [exposure_json(exposure) for exposure in (*risks.cves_open, *risks.cves_unknown)],
        "known_issues": [bug_json(bug) for bug in risks.known_issues],
        "possible_issues": [bug_json(bug) for bug in risks.maybe_issues],
        "serious_fixes": [bug_json(bug) for bug in risks.serious_fixes],
        "folded": [change_json(change) for change in risks.left_to_provider],
        "newest_patch": str(support.newest),
        "patches_behind": support.patches_behind,
        "end_of_life": str(support.end) if support.end else None,
        "extended_support_end": str(support.extended_end) if support.extended_end else None,
        "days_left": support.days_left,
        "synced": risks.synced.isoformat() if risks.synced else None,
        "cve_feed_date": str(risks.feed_date) if risks.feed_date else None,
        "gaps": risks.gaps,
    }


def _sections(risks: Risks, depth: Depth) -> list[Section]:
    version = risks.chosen.version
    fixes = rows_of(bug_line, risks.serious_fixes, depth, version)
    accepted: list[Row] = [partial(_accepted_line, risk, ack, version) for risk, ack in risks.accepted]
    return [
        _cves_section(risks, depth),
        bugs.issues_section(risks.known_issues, version, depth),
        bugs.maybe_issues_section(risks.maybe_issues, version, depth),
        Section("fixes", "Serious fixes", "🩹 Other serious fixes in later patches", fixes),
        bugs.undetermined_section(risks.cves_unknown, version),
        bugs.managed_section(risks.left_to_provider, risks.chosen.provider, depth),
        Section("accepted", "Accepted", "Risks that this channel has accepted", accepted, upfront=False),
    ]


def _cves_section(risks: Risks, depth: Depth) -> Section:
    """If none belongs in the opening, that has only the section's button."""
    affected = risks.chosen.cluster if any(exposure.on for exposure in risks.cves_open) else risks.chosen.version
    upfront = bool(risks.cves_in_opening)
    listed = risks.cves_in_opening if upfront and depth is Depth.SCREEN else risks.cves_open
    rows = rows_of(exposure_line, listed)
    title, total = f"🔒 CVEs that affect {affected}", len(risks.cves_open)
    return Section("cves", "CVEs", title, rows, upfront=upfront, page_size=15, finds="CVEs", total=total)


def _accepted_line(risk: Exposure | Bug, ack: Ack, version: Version) -> Line:
    line = exposure_line(risk) if isinstance(risk, Exposure) else bug_line(risk, Depth.SCREEN, version)
    return [line, "\n     ", acceptance(ack)]


def _opening(risks: Risks, now: datetime, depth: Depth) -> Iterator[Block]:
    chosen, figures = risks.chosen, _figures(risks)
    yield Text(_headline(risks))
    undetermined = ((risks.recent_unknown, "CVE"), (risks.maybe_issues, "regression"))
    counts = " and ".join(counted(len(items), noun) for items, noun in undetermined if items)
    unknown = f" {counts} could not be determined." if counts else ""
    totals = f"{figures[0].upper()}{figures[1:]}.{unknown}"
    behind, newest = patches_behind(risks.support), risks.support.newest
    patches = f"At least {behind} {newest}." if behind else f"No newer patch of {newest.line} is known."
    yield Text([totals, f"\n{patches} ", support_line(risks.support, chosen)])
    managed = counted(len(risks.left_to_provider), "note")
    way_in = " (see section:managed)" if depth is Depth.WHOLE else ""
    yield from small_print(
        chosen.assumed,
        *(f"{subject} was accepted, but {why}." for subject, why in risks.lapsed),
        bugs.recorded(chosen, now),
        provider_caveat(chosen.provider),
        f"Folded away: {managed} on kubeadm and control-plane flags{way_in}." if risks.left_to_provider else "",
        bugs.narrowing(risks.scope, risks.out_of_scope, "CVEs are never narrowed."),
    )


def _closing(risks: Risks, now: datetime, depth: Depth) -> Iterator[Block]:
    if depth is Depth.WHOLE:
        yield Heading("Sources")
    yield Aside(_sources(risks, now, one_line=True))
    yield from sections.not_checked(risks.gaps, depth)


def _sources(risks: Risks, now: datetime, one_line: bool) -> str:
    notes = f"notes up to {risks.read_to}" if one_line and risks.read_to else "notes"
    synced = f"synced {ago(risks.synced, now)}" if risks.synced else "with no recorded sync"
    feed = f"CVE feed of {risks.feed_date}" if risks.feed_date else "no CVE feed"
    return f"From {notes}, {synced}; {feed}."


def exposure_order(risks: Risks) -> tuple[object, ...]:
    ranks = [exposure.cve.rank for exposure in risks.cves_open]
    return min(ranks, default=99), -len(risks.cves_fixable), risks.chosen.version


def _fleet_line(group: Sequence[Risks]) -> Line:
    risks = group[0]
    chosen, support = risks.chosen, risks.support
    names = [member.chosen.cluster for member in group if member.chosen.cluster]
    unknown = f"{counted(len(risks.recent_unknown), 'CVE')} undetermined" if risks.recent_unknown else ""
    name = [bold(some(names, _NAMES_SHOWN)), f" {chosen.running}"] if names else bold(chosen.running)
    return [name, "\n", joined([_figures(risks), unknown, patches_behind(support), support_phrase(support)])]


def _fleet_headline(fleet: Sequence[Risks]) -> Line:
    """Of the first that has something serious, so the most exposed should come first."""
    exposed = [risks for risks in fleet if _is_unsafe(risks)]
    if len(fleet) == 1:
        return _headline(fleet[0])
    noun = "cluster" if fleet[0].chosen.cluster else "version"
    if exposed:
        return [_headline(exposed[0]), f" In all, {len(exposed)} of {counted(len(fleet), noun)} should move."]
    if with_bug := next((risks for risks in fleet if risks.harmful_bugs), None):
        return _headline(with_bug)
    return f"No serious bug or fixable CVE is known in these {counted(len(fleet), noun)}, which is not an all-clear."


def risks_replies(fleet: Sequence[Risks]) -> Replies:
    """The lists are lower bounds, so a version is never said to be safe, or to have no CVEs or regressions."""
    replies: dict[Claim, Reply] = {"safe": Reply(False if any(map(_is_unsafe, fleet)) else None)}
    with_cves = next((risks for risks in fleet if risks.cves_fixable), None)
    if with_cves := with_cves or next((risks for risks in fleet if risks.cves_open), None):
        replies["has CVEs"] = Reply(True, _with_advice(with_cves, with_cves.cves_open[0]))
    else:
        replies["has CVEs"] = Reply(None, _none_known("CVE", fleet))
    if with_bugs := next((risks for risks in fleet if risks.known_issues), None):
        replies["has regressions"] = Reply(True, _with_advice(with_bugs, with_bugs.known_issues[0]))
    else:
        replies["has regressions"] = Reply(None, _none_known("regression", fleet))
    return replies


def _is_unsafe(risks: Risks) -> bool:
    return risks.worst is not None or risks.support.is_out_of_support


def _headline(risks: Risks) -> Line:
    chosen, support = risks.chosen, risks.support
    if risks.worst:
        ended = f" {chosen.version.line} is also past its end of life." if support.is_out_of_support else ""
        return [_with_advice(risks, risks.worst), ended]
    if support.is_out_of_support:
        return [bold(f"{chosen} gets no more fixes."), " ", support_line(support, chosen)]
    newer = f" The newest patch is {support.newest}." if support.patches_behind else ""
    if risks.harmful_bugs:
        bug = risks.harmful_bugs[0]
        lead = bold(f"No later patch of {chosen.version.line} is known to fix a serious regression or CVE")
        left = [f", but {chosen} still has {describe_bug(bug.change)} (", fix_link(bug), ")."]
        return [lead, left, _advice(risks, risks.version_with(bug), bug.fixed), newer]
    if risks.read_to and risks.read_to < chosen.version:
        return [bold(f"The notes of {chosen} were not read"), f": they stop at {risks.read_to}.", newer]
    return [_none_known(f"{'unaccepted ' if risks.accepted else ''}serious regression or fixable CVE", [risks]), newer]


def _none_known(what: str, fleet: Sequence[Risks]) -> Line:
    where = str(fleet[0].chosen) if len(fleet) == 1 else "any of them"
    return [bold(f"No {what} is known in {where}"), ", which is not an all-clear."]


def _with_advice(risks: Risks, worst: Exposure | Bug) -> Line:
    if isinstance(worst, Exposure) and worst.cve.separate:  # No version of Kubernetes fixes it.
        fixed = worst.verdict.add_on_fix
        advice = bold(f"Move {worst.cve.project} to {fixed}.") if fixed else worst.verdict.reason
        return [_cve_sentence(risks, worst), f" It runs {describe(worst.on)}. ", advice]
    if isinstance(worst, Exposure):
        return [_cve_sentence(risks, worst), _advice(risks, worst.version, worst.verdict.first_fixed)]
    return [_bug_sentence(risks, worst), _advice(risks, risks.version_with(worst), worst.fixed)]


def _cve_sentence(risks: Risks, exposure: Exposure) -> Line:
    cve, others = exposure.cve, sum(other is not exposure for other in risks.cves_in_opening)
    more = f", and {counted(others, 'other open CVE')}" if others else ""
    return [bold(f"{risks.chosen} has "), link(cve.id, cve.url), f" ({cve.severity or 'unrated'}){more}."]


def _bug_sentence(risks: Risks, bug: Bug) -> Line:
    count = len(risks.known_issues)
    more = f", one of {count} known regressions" if count > 1 and bug in risks.known_issues else ""
    return [bold(f"{risks.chosen} has {describe_bug(bug.change)}"), " (", fix_link(bug), f"){more}."]


def _advice(risks: Risks, version: Version, fixed: Version | None) -> Line:
    """`version` has the fault. It is an older one than the cluster's where only the nodes have it."""
    if fixed is None:
        return " No release is known to fix it."
    if fixed.minor != version.minor:
        is_unread = risks.read_to and risks.read_to.minor == version.minor and risks.read_to < risks.support.newest
        unread = f", whose notes stop at {risks.read_to}" if is_unread else ""
        return f" It is fixed in {fixed}, and in no known patch of {version.line}{unread}."
    if version.minor != risks.chosen.version.minor:
        return [" ", bold(f"Take {fixed} or later"), f" for what still runs {version}."]
    lowest, newest = max(fixed, risks.mended_in), risks.support.newest
    if not risks.chosen.picks_patch:
        return f" Upstream has the fixes from {lowest} on."
    left = [[f" No known patch of {version.line} fixes ", fix_link(bug), "."] for bug in risks.never_mended[:1]]
    return [" ", bold(f"Take {lowest} or later"), f"; the newest is {newest}." if newest > lowest else ".", left]
