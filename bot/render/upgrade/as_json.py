"""The upgrade report as JSON."""

from typing import Any

from bot.catalog.bugs import Bug
from bot.catalog.bundled import Move
from bot.catalog.removals import RemovedApi
from bot.model.change import Change, pr_url
from bot.model.lifecycle import Event, GateChange
from bot.model.version import minor_name
from bot.render.bugs import bug_json, fix_pr
from bot.render.change import change_json
from bot.render.cve import exposure_json
from bot.render.project_notes import project_upgrade_json
from bot.render.upgrade.priority import priority_json
from bot.reports.enabled_by_default import EnabledGate
from bot.reports.route import Hop
from bot.reports.upgrade import UpgradeReport


def report_json(report: UpgradeReport) -> dict[str, Any]:
    turned_on = {enabled.gate: enabled for enabled in report.enabled_gates}
    return {
        "from": str(report.start.version),
        "to": str(report.target.version),
        "provider": report.provider,
        "assumed": [end.assumed for end in (report.start, report.target) if end.assumed],
        "worst": priority_json(report),
        "picks_patch": report.picks_patch,
        "hops": [_hop_json(hop, report) for hop in report.hops],
        "urgent": [change_json(change) for change in report.urgent],
        "projects": [project_upgrade_json(each) for each in report.other_projects],
        "removed_apis": [_api_json(api) for api in report.removed_apis],
        "departures": [_setting_change_json(event, report) for event in report.setting_changes],
        "gates": [_gate_json(gate, turned_on.get(gate)) for gate in report.gates],
        "turned_on": [change_json(each.note) for each in report.announced],
        "bundled": [_move_json(move) for move in report.bundled],
        "breaking": [change_json(change) for change in report.breaking],
        "fixes_lost": [bug_json(bug) for bug in report.lost],
        "fixes_unknown": [change_json(change) for change in report.maybe_lost],
        "fixes_gained": [change_json(change) for change in report.gained],
        "known_issues": [bug_json(bug) for bug in report.known_issues],
        "other_bugs": [_other_bug_json(bug) for bug in report.other_bugs],
        "lesser_bugs": len(report.lesser_bugs),
        "possible_issues": [bug_json(bug) for bug in report.maybe_issues],
        "cves_fixed": [exposure.cve.id for exposure in report.cves_fixed],
        "cves_open": [exposure.cve.id for exposure in report.cves_open],
        "cves_unknown": [exposure.cve.id for exposure in report.cves_unknown],
        "cves": [exposure_json(exposure) for exposure in (*report.cves_open, *report.cves_fixed, *report.cves_unknown)],
        "deprecations": [change_json(change) for change in report.deprecations],
        "inferred_deprecations": [change_json(change) for change in report.inferred_deprecations],
        "folded": [change_json(change) for change in report.left_to_provider],
        "set_aside": [
            change_json(note.change) | {"why": note.why, "topic": note.topic or None} for note in report.hidden.values()
        ],
        "extended_support_end": str(report.support.extended_end) if report.support.extended_end else None,
        "end_of_life": str(report.support.end) if report.support.end else None,
        "gaps": report.gaps,
    }


def _other_bug_json(bug: Bug) -> dict[str, Any]:
    """Such a bug is known only from its fix on the target's line, so that is the pull request to cite."""
    pr = fix_pr(bug)
    return bug_json(bug) | ({"prs": [pr], "url": pr_url(pr)} if pr else {})


def _hop_json(hop: Hop, report: UpgradeReport) -> dict[str, Any]:
    etcd = next((step for step in report.etcd_steps if step.minor == hop.version.minor), None)
    return {
        "version": str(hop.version),
        "at_least": str(hop.at_least),
        "reasons": [bug_json(bug) for bug in hop.reasons],
        "read_to": str(hop.read_to) if hop.read_to else None,
        "etcd": {"from": str(etcd.before), "to": str(etcd.after), "url": etcd.guide} if etcd else None,
    }


def _move_json(move: Move) -> dict[str, Any]:
    project, before, after = move
    return {"name": project, "from": str(before) if before else None, "to": str(after), "url": after.url}


def _api_json(api: RemovedApi) -> dict[str, Any]:
    removal, replacement = api
    return {
        "api_version": removal.api_version,
        "kind": removal.kind,
        "removed_in": minor_name(removal.removed_in),
        "replacement": replacement.name if replacement else None,
        "advice": removal.advice,
        "url": removal.url,
        "basis": removal.source,
    }


def _gate_json(gate: GateChange, enabled: EnabledGate | None) -> dict[str, Any]:
    return {
        "name": gate.name,
        "event": gate.event,
        "version": minor_name(gate.minor),
        "default": gate.value,
        "url": gate.url,
        "changes": enabled.does if enabled else None,
    } | _cites(enabled.note if enabled else None)


def _setting_change_json(event: Event, report: UpgradeReport) -> dict[str, Any]:
    return {
        "category": event.category,
        "name": event.name,
        "event": event.step,
        "version": event.version.line,
        "exact": event.exact,
        "components": list(event.commands or event.components),
        "replacement": event.replacement,
        "default": event.value,
        "default_was": event.was,
        "maybe_hidden": event.maybe_hidden,
        "basis": event.source,
        "url": event.url,
    } | _cites(report.notes_by_id.get(event.change or ""))


def _cites(note: Change | None) -> dict[str, list[int]]:
    return {"prs": list(note.prs[:1]) if note else []}
