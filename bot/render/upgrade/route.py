"""The route of an upgrade report."""

from collections.abc import Iterator, Sequence

from bot.catalog.bugs import Bug, bug_priority
from bot.catalog.bundled import EtcdStep
from bot.model.analysis import SEVERE
from bot.model.projects import project_named
from bot.model.skew import SKEW_POLICY, skew_limit
from bot.model.version import minor_name
from bot.render.answer import Block, Bullets, Button, Heading, Line, Text, bold, joined, link
from bot.render.bugs import fix_line, fix_link
from bot.render.sections import Depth, Section, rows_of
from bot.reports.route import Hop
from bot.reports.upgrade import UpgradeReport

_HOPS_EXPLAINED = 3  # A longer route has room on the first screen for its versions alone.
_REASON = 160  # Characters.


def route_on_screen(
    report: UpgradeReport, command: str, listed: Sequence[Bug] = (), brief: bool = False
) -> Iterator[Block]:
    """A reason that is `listed` above gets only its link."""
    detailed = report.bundled or any(hop.reasons for hop in report.hops)
    button = Button("Details", f"{command} section:route") if detailed else None
    if brief or len(report.hops) > _HOPS_EXPLAINED:
        stops = [[_stop(report, hop), " (", _safe_from(report, hop), ")"] for hop in report.hops]
        yield Text([bold("Route:"), " ", *joined([str(report.start.version), *stops], " → ")], button)
        lines = [_hop_line(report, hop) for hop in report.hops[-1:] if hop.at_least > hop.version]
        lines += map(_etcd_line, report.etcd_steps)
    else:
        yield Text([bold("Route:"), f" {_chain(report)}"], button)
        lines = []
        for hop in report.hops:
            lines += _etcd_lines(report, hop)
            lines.append([_hop_line(report, hop), _short_reasons(report, hop, listed)])
    if lines:
        yield Bullets(lines)


def reasons_on_screen(report: UpgradeReport, brief: bool = False) -> list[Bug]:
    """So that the rest of the screen need not repeat them."""
    hops = [] if brief or len(report.hops) > _HOPS_EXPLAINED else report.hops
    return [bug for hop in hops for bug in _main_reasons(report, hop)]


def whole_route(report: UpgradeReport) -> Iterator[Block]:
    """The reasons that no other part of the report gives. The others get a link."""
    listed = {bug.change.id for bug in (*report.lost, *report.known_issues, *report.other_bugs)}
    listed |= {change.id for change in report.maybe_lost}
    yield Heading(f"Route: {_chain(report)}")
    lines: list[Line] = []
    for hop in report.hops:
        main = _main_reasons(report, hop)
        others = [bug for bug in _unsettled_reasons(hop) if bug not in main] if _may_be_unsafe(report, hop) else []
        shown = [bug for bug in (*main, *others) if bug.change.id not in listed]
        elsewhere = [fix_link(bug) for bug in (*main, *others) if bug not in shown]
        line = [_hop_line(report, hop), *(["\n    ", _reason(bug, Depth.PAGE)] for bug in shown)]
        lines += _etcd_lines(report, hop)
        lines.append(
            [line, ["\n    Reasons that this report gives elsewhere: ", *joined(elsewhere, ", ")] if elsewhere else ""]
        )
        listed.update(bug.change.id for bug in shown)
    yield Bullets(lines)


def route_section(report: UpgradeReport, depth: Depth) -> Section:
    rows = rows_of(_reason, [bug for hop in report.hops for bug in hop.reasons], depth)
    caveat = f"Failures of the upgrade itself, and serious faults that {report.start.version} is free of."
    return Section("route", "Route", "Why the route avoids early patches", rows, caveat, upfront=False)


def order_of_components(report: UpgradeReport, depth: Depth) -> Line:
    order = link("Upgrade order", SKEW_POLICY)
    if depth is not Depth.WHOLE:
        return [order, ": control plane, then nodes."]
    control_plane = "control plane" if report.provider else "API server, then controller managers and scheduler"
    lag = skew_limit("kubelet", report.start.version.minor, project_named(report.provider or "")).behind
    skew = f"Kubelets may lag by {lag} minors, but never lead."
    return [order, f": {control_plane}, then kubelets and kube-proxy. {skew}"]


def _chain(report: UpgradeReport) -> str:
    return " → ".join([str(report.start.version), *(_stop(report, hop) for hop in report.hops)])


def _stop(report: UpgradeReport, hop: Hop) -> str:
    return str(hop.version) if report.picks_patch else hop.version.line


def _safe_from(report: UpgradeReport, hop: Hop) -> Line:
    if hop.reasons:
        floor = f"safe from {'.' if report.picks_patch else f'{hop.version.line}.'}{hop.at_least.patch}"
        return link(floor, fix_link(_deciding_reason(hop)).target)
    return "unchecked" if hop.read_to is None else "any patch"


def _etcd_lines(report: UpgradeReport, hop: Hop) -> list[Line]:
    return [_etcd_line(step) for step in report.etcd_steps if step.minor == hop.version.minor]


def _etcd_line(step: EtcdStep) -> Line:
    old, new = step.before.line, step.after.line
    move = [bold(f"{minor_name(step.minor)} moves etcd from {old} to"), " ", link(new, step.after.url)]
    return [move, f". First take a snapshot and run the newest {old} patch (", link("guide", step.guide), ")."]


def _hop_line(report: UpgradeReport, hop: Hop) -> Line:
    line = hop.version.line
    if hop.reasons and not report.picks_patch:
        return [f"{line}: ", bold(f"check that {report.provider} has reached {hop.at_least}.")]
    if hop.at_least > hop.version:
        return bold(f"⚠️ {hop.version} is below the lowest safe patch, {hop.at_least}.")
    if hop.read_to is None:
        return f"{line}: its patches' notes are missing, so none is known to be safe."
    if not hop.reasons:
        which = hop.version if hop is report.hops[-1] and report.picks_patch else "any patch"
        return f"{line}: its notes, read up to {hop.read_to}, give no reason to avoid {which}."
    floor = f"The lowest safe patch is {hop.at_least}."
    return [f"{line}: run {hop.version}. ", floor if hop is report.hops[-1] else bold(floor)]


def _may_be_unsafe(report: UpgradeReport, hop: Hop) -> bool:
    """Whether the cluster could end up on a patch of this hop that is not safe."""
    is_open = hop is not report.hops[-1] or not report.picks_patch
    return bool(hop.reasons) and (is_open or hop.at_least > hop.version)


def _unsettled_reasons(hop: Hop) -> list[Bug]:
    """The reasons that the hop's own patch does not settle, or else all of them."""
    return [bug for bug in hop.reasons if bug.fixed and bug.fixed > hop.version] or hop.reasons


def _deciding_reason(hop: Hop) -> Bug:
    return next((bug for bug in hop.reasons if bug.fixed == hop.at_least), hop.reasons[0])


def _main_reasons(report: UpgradeReport, hop: Hop) -> list[Bug]:
    """The reason that sets the lowest safe patch, after a worse one that an earlier patch has."""
    if not hop.reasons:
        return []
    deciding, worst = _deciding_reason(hop), _unsettled_reasons(hop)[0]
    is_worse = bug_priority(worst.change) > max(bug_priority(deciding.change), SEVERE)
    return [worst, deciding] if is_worse and _may_be_unsafe(report, hop) else [deciding]


def _short_reasons(report: UpgradeReport, hop: Hop, listed: Sequence[Bug]) -> Line:
    """A bug that the cluster will not meet gets only a few words, and one that is listed above only its link."""
    lines: list[Line] = []
    for bug in _main_reasons(report, hop):
        if not _may_be_unsafe(report, hop):
            harm = bug.change.analysis.fix.harm if bug.change.analysis.fix else "a security flaw"
            lines.append([" It fixes ", link(harm, fix_link(bug).target), "."])
        elif any(other.change is bug.change for other in listed):
            lines.append([f"\n    {bug.fixed}: ", fix_link(bug), ", above"])
        else:
            lines.append([f"\n    {bug.fixed}: ", fix_line(bug, _REASON)])
    return lines


def _reason(bug: Bug, depth: Depth) -> Line:
    return [f"Needs {bug.fixed}: ", fix_line(bug, depth)]
