"""The worst thing about a version, in one line, and what to run instead."""

from collections.abc import Sequence

from bot.catalog.bugs import Bug
from bot.model.components import describe
from bot.model.version import Version
from bot.render.answer import Line, bold, link
from bot.render.findings import fix_link
from bot.render.reply import Claim, Replies, Reply
from bot.render.support import support_line
from bot.render.worst import describe_bug
from bot.reports.risks import Exposure, Risks
from bot.text import counted


def risks_headline(fleet: Sequence[Risks]) -> Line:
    """Of the first that has something serious, so the most exposed should come first."""
    exposed = [risks for risks in fleet if _is_unsafe(risks)]
    if len(fleet) == 1:
        return _headline(fleet[0])
    noun = "cluster" if fleet[0].chosen.cluster else "version"
    if not exposed:
        if with_bug := next((risks for risks in fleet if risks.harmful_bugs), None):
            return _headline(with_bug)
        return (
            f"No serious bug or fixable CVE is known in these {counted(len(fleet), noun)}, which is not an all-clear."
        )
    return [_headline(exposed[0]), f" In all, {len(exposed)} of {counted(len(fleet), noun)} should move."]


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
