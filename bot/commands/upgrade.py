"""`upgrade`: what lies between two versions of Kubernetes, or of another project such as cert-manager."""

import dataclasses
import re
from typing import NamedTuple

from msgspec.structs import replace

from bot.commands.arguments import Question, asks_about_versions, choose_start, choose_version, read_question
from bot.commands.command import Json, Lookup, LookupContext, Result
from bot.commands.judging import choose_target, judge_stored
from bot.commands.plan import PLAN, is_about_fleet
from bot.errors import BadInput
from bot.model.chosen import ChosenVersion
from bot.model.projects import KUBERNETES, PROVIDERS, Project, project_named
from bot.model.version import ProjectVersion, minors_in, parse_project_version, parse_version, split_range
from bot.render.answer import Answer
from bot.render.check import scan_answer
from bot.render.cluster import judgement_json
from bot.render.project_notes import project_upgrade_answer, project_upgrade_json
from bot.render.section_json import upgrade_section
from bot.render.upgrade.answer import report_page, report_screen, report_shared, report_whole, upgrade_replies
from bot.render.upgrade.as_json import report_json
from bot.reports.cluster import Judgement
from bot.reports.project_upgrade import project_upgrade
from bot.reports.upgrade import UpgradeReport, build_report

_PAGE = re.compile(r"(?<!\S)page:([1-9]\d{0,3})(?!\S)", re.ASCII)
_FILLER = re.compile(r"(?<!\S)(?:from|to)[: ]", re.I)


def make_report(question: Question, context: LookupContext, scan: Judgement | None = None) -> UpgradeReport:
    start, target = _ends(question.words, context)
    unused = scan.unused if scan else ()
    report = build_report(context.catalog, start, target, context.freshness, context.now, question.scope, unused)
    return dataclasses.replace(report, seen=scan.seen) if scan else report


async def _upgrade(rest: str, context: LookupContext) -> Result:
    if asked := _read_project_range(rest):
        return _project_upgrade(asked, context)
    if is_about_fleet(rest, context):
        return Result.of(await PLAN.run(rest, context))
    question = read_question(_with_provider_last(rest), context)
    start, target = _ends(question.words, context)
    scan = await judge_stored(context, start, target.version)
    report = make_report(question, context, scan)
    return Result(
        lambda: _answer(report, question, context, scan),
        lambda: [_json(report, question, scan)],
        lambda: upgrade_replies(report, scan),
    )


def _answer(report: UpgradeReport, question: Question, context: LookupContext, scan: Judgement | None) -> Answer:
    if question.section:
        return report_page(report, question.section, question.page if context.in_slack else None, scan)
    if not context.opening_only:
        whole = report_whole(report, context.now, ticket=context.extent == "ticket")
        return _after_verdict(whole, scan, report) if scan else whole
    return (report_shared if question.shared else report_screen)(report, context.now, scan)


def _after_verdict(whole: Answer, scan: Judgement, report: UpgradeReport) -> Answer:
    """The notes that a scan cannot settle follow, so the verdict does not point to them."""
    verdict = scan_answer(dataclasses.replace(scan, unsettled=0), report.target)
    return Answer(verdict.summary, [*verdict.blocks, *whole.blocks])


def _json(report: UpgradeReport, question: Question, scan: Judgement | None) -> Json:
    document = report_json(report) | ({"cluster": judgement_json(scan)} if scan else {})
    return upgrade_section(document, question.section) if question.section else document


def _ends(words: list[str], context: LookupContext) -> tuple[ChosenVersion, ChosenVersion]:
    if len(words) == 1 and context.cluster(words[0]):
        start = choose_start(words[0], context)
        return start, _next_minor(start, context)
    if len(words) != 2:
        for word in words:
            choose_version(word, context)  # A mistyped word is the likelier fault, and this names it.
        raise BadInput("Give the version that you run and the one that you want, as in: upgrade 1.33.8 1.34")
    start, target = choose_start(words[0], context), choose_version(words[1], context, "target")
    if start.cluster and target.cluster:  # The second only lends its version, and says nothing of who runs the first.
        target = replace(target, provider=None, end_of_life=None)
    typed = parse_version(words[1])
    if typed and typed.bare and target.version.minor == start.version.minor and target.version < start.version:
        assumed = f"No patch of {start.version.line} after {start.version} is known."
        target = replace(target, version=start.version, assumed=assumed)
    return start, target


def _next_minor(start: ChosenVersion, context: LookupContext) -> ChosenVersion:
    """Where a cluster goes next: the following minor if it has shipped, else its own line's newest patch."""
    version = choose_target(None, start.version, context).version
    return ChosenVersion(version, assumed=f"Took the target as {version}, the newest known patch of {version.line}.")


def _fits(rest: str, context: LookupContext) -> bool:
    return _read_project_range(rest) is not None or asks_about_versions(_with_provider_last(rest), context)


class _ProjectRange(NamedTuple):
    project: Project
    start: ProjectVersion
    target: ProjectVersion
    page: int


def _read_project_range(rest: str) -> _ProjectRange | None:
    """None unless the words are an add-on or a part of a node, and two versions."""
    page = _PAGE.search(rest)
    words = split_range(_FILLER.sub(" ", _PAGE.sub("", rest)).rstrip("? "))
    project = project_named(" ".join(words[:-2]))
    if project is None or _is_numbered_as_kubernetes(project):
        return None
    start, target = (parse_project_version(word.lower().removesuffix(".x")) for word in words[-2:])
    return _ProjectRange(project, start, target, int(page[1]) if page else 1) if start and target else None


def _with_provider_last(rest: str) -> str:
    """`eks 1.32 1.33` is an upgrade of Kubernetes on EKS. With one version, `eks` would be a cluster's name."""
    first, _, others = rest.partition(" ")
    return f"{others} on {first}" if first.upper() in PROVIDERS and len(minors_in(others)) == 2 else rest


def _is_numbered_as_kubernetes(project: Project) -> bool:
    return project is KUBERNETES or project.kind == "provider" or project.id == "kube-proxy"


def _project_upgrade(asked: _ProjectRange, context: LookupContext) -> Result:
    project, start, target, page = asked
    if target.numbers < start.numbers[: len(target.numbers)]:
        other_way = f"upgrade {project.id} {target} {start}"
        raise BadInput(
            f"{start} to {target} is a downgrade, which has no notes. For the other direction, use: {other_way}"
        )
    upgrade = project_upgrade(context.catalog, context.freshness, project, start, target)
    return Result(
        lambda: project_upgrade_answer(upgrade, page if context.in_slack else None),
        lambda: [project_upgrade_json(upgrade)],
    )


UPGRADE = Lookup("upgrade", "upgrade 1.33.8 1.35", "What that upgrade brings, worst first", _upgrade, _fits)
