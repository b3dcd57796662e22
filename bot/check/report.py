"""Runs every rule over an inventory, and gathers the findings and the gaps into a report."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, date, datetime
from itertools import islice

from msgspec import structs

from bot.check import gaps
from bot.check.finding import WORST_FIRST, CheckReport, Finding
from bot.check.ignoring import ignoring
from bot.check.readers import limits
from bot.check.readers.files import File, read_files
from bot.check.rules.apis import judge_patch_targets, judge_resources, judge_switched
from bot.check.rules.branches import without_old_branches
from bot.check.rules.etcd import judge_etcd_flags
from bot.check.rules.fields import judge_fields, judge_unset
from bot.check.rules.flags import judge_flags, with_real_names
from bot.check.rules.gates import judge_gates
from bot.check.rules.nodes import judge_budgets, judge_node_images
from bot.check.rules.notes import NoteRules, noted_names
from bot.check.rules.restrictions import judge_pod_security, judge_restricted, judge_values
from bot.check.rules.roles import judge_grants
from bot.check.rules.versions import judge_versions
from bot.check.upgrade import Upgrade
from bot.check.usage import CHOICES, ClusterObjects, FileLine, Inventory, Usage
from bot.model.catalog import Catalog
from bot.model.version import Version

NOTHING_RECOGNISED = "Nothing of Kubernetes' own was recognised, so nothing was checked."


def check(
    catalog: Catalog,
    start: Version,
    target: Version,
    files: Iterable[File],
    today: date | None = None,
    new_only: bool = False,
) -> CheckReport:
    """Raises BadInput for input that is empty, binary or past a limit. Ends of life are as of `today`, or now.

    With `new_only`, the findings that hold on the start too are marked, and do not count towards the verdict.
    """
    upgrade = Upgrade(catalog, start, target)
    inventory = read_files(files, noted_names(catalog, upgrade.changes))
    today = today or datetime.now(UTC).date()
    report = judge_files(inventory, upgrade, today)
    if new_only:
        on_start = set(map(_identity, judge(inventory, Upgrade(catalog, start, start), today).findings))
        report = replace(report, findings=[f._replace(is_old=_identity(f) in on_start) for f in report.findings])
    return report


def _identity(finding: Finding) -> tuple[object, ...]:
    """What breaks on the start cannot break further. A lesser finding is new if it has a new cause."""
    cause = finding.change.id if finding.change and finding.severity != "breaks" else None
    return finding.file, finding.line, finding.subject, finding.severity, cause


def judge_files(inventory: Inventory, upgrade: Upgrade, today: date) -> CheckReport:
    """Adds what only files have: comments that ignore findings, and files that could not be read."""
    report = judge(inventory, upgrade, today)
    report = replace(report, unread=gaps.unread(inventory))
    if report.is_empty:
        report = replace(report, unverified=[NOTHING_RECOGNISED])
    else:
        report = replace(report, caveats=[*report.caveats, gaps.beyond_files(inventory)])
    return ignoring(report, (), inventory.ignored)


def judge(inventory: Inventory, upgrade: Upgrade, today: date) -> CheckReport:
    """Files and clusters meet here. Each finding has one usage."""
    findings, unknown_gates = judge_gates(inventory, upgrade)
    findings += _within_limit(_run_rules(inventory, upgrade))
    around, not_judged = _judge_add_ons_and_nodes(inventory, upgrade, today)
    findings = _with_fields(findings, judge_fields(inventory.of("field"), upgrade))
    findings = _worst_at_each_location(_within_limit(_one_for_each_line(findings + around)))
    findings = without_old_branches(findings, inventory.branches, upgrade)
    cited = {finding.change.id for finding in findings if finding.change}
    return CheckReport(
        upgrade.start,
        upgrade.target,
        findings,
        recognised=gaps.recognised(inventory),
        unchecked=[
            *gaps.unchecked(inventory, findings),
            *gaps.unjudged(inventory, findings, unknown_gates, upgrade),
            *not_judged,
        ],
        caveats=gaps.caveats(inventory),
        gaps=gaps.data_gaps(inventory, upgrade),
        unsettled=[change for change in upgrade.changes if change.urgent and change.id not in cited],
        unverified=gaps.missing_sources(inventory, upgrade),
    )


def _run_rules(inventory: Inventory, upgrade: Upgrade) -> Iterator[Finding]:
    """Of two equally severe findings on one usage the first is kept, so data comes before the wording of notes."""
    flags, choices, notes = with_real_names(inventory.of("flag"), upgrade), inventory.of(*CHOICES), NoteRules(upgrade)
    yield from judge_resources(inventory.of("api"), upgrade)
    yield from judge_patch_targets(inventory.of("patch target"), upgrade)
    yield from judge_switched(inventory.of("enabled api"), upgrade)
    yield from judge_values(flags, upgrade)
    yield from judge_flags(flags, upgrade)
    yield from notes.judge_flags(flags)
    yield from judge_restricted(choices, upgrade)
    yield from judge_pod_security(inventory, upgrade)
    yield from judge_grants(inventory.of("grant"), upgrade)
    yield from notes.judge_names(inventory.of("name"))
    yield from notes.judge_choices(choices)
    yield from judge_unset(inventory, upgrade)


def _judge_add_ons_and_nodes(inventory: Inventory, upgrade: Upgrade, today: date) -> tuple[list[Finding], list[str]]:
    """The findings, and sentences on what could not be judged."""
    findings = [*judge_node_images(inventory, upgrade, today), *judge_budgets(inventory.of("budget"), upgrade)]
    not_judged: dict[str, list[Usage]] = {}
    for usage, outcome in judge_versions(inventory, upgrade, today):
        if isinstance(outcome, Finding):
            findings.append(outcome.at(usage))
        else:
            not_judged.setdefault(outcome, []).append(usage)
    for outcome in judge_etcd_flags(inventory.of("etcd flag"), upgrade):
        if isinstance(outcome, Finding):
            findings.append(outcome)
        else:
            not_judged[outcome] = []
    return findings, [gaps.with_places(sentence, usages) for sentence, usages in not_judged.items()]


def _within_limit(findings: Iterable[Finding]) -> list[Finding]:
    kept = list(islice(findings, limits.FINDINGS.most + 1))
    limits.FINDINGS.enforce(len(kept))
    return kept


def _with_fields(findings: list[Finding], by_path: Iterable[Finding]) -> list[Finding]:
    """A field may be found by its path, and by the bare name that a note gives it. The note wins, unless it breaks."""
    by_name = {(finding.file, finding.subject) for finding in findings}
    kept, replaced = [], set()
    for finding in by_path:
        key = finding.file, finding.subject.rpartition(".")[2]
        if key not in by_name or finding.severity == "breaks":
            kept.append(finding)
            replaced.add(key)
    return [each for each in findings if (each.file, each.subject) not in replaced] + kept


def _one_for_each_line(findings: Iterable[Finding]) -> Iterator[Finding]:
    for finding in findings:
        (usage,) = finding.usages
        if isinstance(usage.location, FileLine) and usage.location.repeats is not None:
            for line in (usage.location.line, *usage.location.repeats):
                yield finding._replace(usages=(structs.replace(usage, location=FileLine(usage.origin, line)),))
        else:
            yield finding


def _worst_at_each_location(findings: Iterable[Finding]) -> list[Finding]:
    worst: dict[tuple[FileLine | ClusterObjects, str], Finding] = {}
    for finding in sorted(findings, key=lambda f: (WORST_FIRST.index(f.severity), f.file, f.line, f.subject)):
        worst.setdefault((finding.usages[0].location, finding.subject), finding)
    return list(worst.values())
