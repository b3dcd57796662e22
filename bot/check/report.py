"""Checks files against an upgrade."""

from collections.abc import Iterable
from dataclasses import replace

from bot.catalog.coverage import gaps
from bot.catalog.gates import Gates
from bot.check import gaps as summary
from bot.check.finding import WORST_FIRST, CheckReport, LocatedFinding, Upgrade
from bot.check.gaps import unjudged, unlisted_flags, unreferenced
from bot.check.ignoring import ignoring
from bot.check.readers.files import File, read_files
from bot.check.rules.apis import judge_resources, judge_switched
from bot.check.rules.fields import judge_fields, judge_unset
from bot.check.rules.flags import judge_flags, with_real_names
from bot.check.rules.gates import judge_gates
from bot.check.rules.notes import Mentions, judge_choices, noted_names
from bot.check.rules.restrictions import judge_blocked, judge_restricted, judge_values
from bot.check.rules.roles import judge_grants
from bot.check.usage import Inventory
from bot.model.catalog import Catalog
from bot.model.version import Version


def check(catalog: Catalog, start: Version, target: Version, files: Iterable[File]) -> CheckReport:
    """Raises BadInput for input that is empty, binary or past a limit."""
    upgrade = Upgrade(catalog, start, target)
    return judge_files(read_files(files, noted_names(catalog, upgrade.changes)), upgrade)


def judge_files(inventory: Inventory, upgrade: Upgrade) -> CheckReport:
    """With what only files have: comments that ignore findings, and some that could not be read."""
    report = judge(inventory, upgrade)
    return ignoring(replace(report, unread=summary.unread(inventory, report.findings)), (), inventory.ignored)


def judge(inventory: Inventory, upgrade: Upgrade) -> CheckReport:
    catalog, start, target = upgrade.catalog, upgrade.start, upgrade.target
    mentions, gates = Mentions(upgrade), Gates(catalog)
    findings, unknown_gates = judge_gates(inventory, gates, upgrade)
    findings += judge_resources(inventory.resources, upgrade)
    findings += judge_switched(inventory.switched, upgrade)
    flags = with_real_names(inventory.flags, upgrade)
    findings += judge_values(flags, upgrade)
    findings += judge_flags(flags, upgrade)
    findings += mentions.judge_flags(flags)
    findings += judge_restricted(inventory.choices, upgrade)
    findings += judge_blocked(inventory.fields, upgrade, inventory.namespaces)
    findings += judge_grants(inventory.grants, upgrade)
    findings += mentions.judge_words(inventory.words)
    findings += judge_choices(inventory.choices, upgrade)
    findings += judge_unset(inventory, upgrade)
    findings = _worst_of_each(_with_fields(findings, judge_fields(inventory.fields, upgrade)))
    cited = {finding.verdict.change.id for finding in findings if finding.verdict.change}
    missing = gaps(catalog, start, target) + (gates.gaps(start.minor, target.minor) if inventory.gates else [])
    missing += unreferenced(inventory, upgrade)
    unchecked = summary.unchecked(inventory, findings) + unjudged(inventory, findings, unknown_gates, upgrade)
    caveats = unlisted_flags(inventory) + summary.caveats(inventory)
    unsettled = [change for change in upgrade.changes if change.urgent and change.id not in cited]
    report = CheckReport(start, target, findings, summary.recognised(inventory), unchecked, caveats, missing, unsettled)
    return replace(report, unverified=summary.missing_sources(inventory, upgrade))


def _with_fields(findings: list[LocatedFinding], by_path: Iterable[LocatedFinding]) -> list[LocatedFinding]:
    """A field may be found twice: by its path, and by the bare name that a note gives it."""
    bare = {(finding.file, finding.verdict.subject) for finding in findings}
    kept, replaced = [], set()
    for finding in by_path:
        key = finding.file, finding.verdict.subject.rpartition(".")[2]
        if key not in bare or finding.verdict.severity == "breaks":
            kept.append(finding)
            replaced.add(key)
    return [each for each in findings if (each.file, each.verdict.subject) not in replaced] + kept


def _worst_of_each(findings: list[LocatedFinding]) -> list[LocatedFinding]:
    findings.sort(key=lambda f: (WORST_FIRST.index(f.verdict.severity), f.file, f.line, f.verdict.subject))
    worst: dict[tuple[str, int, str], LocatedFinding] = {}
    for finding in findings:
        worst.setdefault((finding.file, finding.line, finding.verdict.subject), finding)
    return list(worst.values())
