"""Judging a version of an add-on or a container runtime, whether a cluster runs it or a file pins it."""

from datetime import date

from bot.catalog.compatibility import Compatibility, answer_for, compatibility
from bot.catalog.compatibility_text import advice, life_sentence, statement
from bot.check.finding import Finding, FindingKind, Severity
from bot.check.rules.nodes import SHOW_NODES
from bot.check.upgrade import Upgrade
from bot.model.lifecycle import SourceKind
from bot.model.projects import Project


def judge_project(project: Project, version: str, upgrade: Upgrade, today: date) -> list[Finding | str]:
    """At most one finding, and a sentence if the project's word on the target settles nothing."""
    # A runtime moves together with its kubelet, so it need not fit the start as well.
    start = None if project.kind == "runtime" else upgrade.start.minor
    found = compatibility(upgrade.catalog, project, version, upgrade.target.minor, today, start)
    outcomes: list[Finding | str] = [] if found.answer == "supported" or found.is_a_risk else [statement(found)]

    subject, life = f"{project.name} {found.line}".strip(), life_sentence(project, found.life)
    if found.is_a_risk:
        # A pair that its makers have not tested may well work.
        severity: Severity = "breaks" if found.answer == "incompatible" else "review"
        source: SourceKind = "support calendar" if found.url == project.calendar_url else "support table"
        problem, minor = f"{statement(found)} {life}".strip(), _first_minor_affected(found, upgrade)
        outcomes.append(Finding(severity, subject, minor, problem, advice(found), found.url, source=source))
    elif life:
        severity = "review" if found.life.ended else "later"
        source = "support calendar" if found.life.url == project.calendar_url else "support table"
        outcomes.append(Finding(severity, subject, found.minor, life, advice(found), found.life.url, source=source))
    kind: FindingKind = "addon" if project.kind == "add-on" else "nodes"
    verify = _show_version(project) if kind == "addon" else SHOW_NODES
    return [
        each if isinstance(each, str) else each._replace(kind=kind, project=project.id, verify=verify)
        for each in outcomes
    ]


def _show_version(project: Project) -> str:
    """A command that lists its workloads with their images, or with the label that has its version."""
    workloads = "kubectl get deployments,daemonsets,statefulsets --all-namespaces"
    if project.part_of:
        return f"{workloads} -l app.kubernetes.io/part-of={project.part_of} -L app.kubernetes.io/version"
    return f"{workloads} -o wide | grep -E '{project.id.replace('-', '.?')}'"


def _first_minor_affected(found: Compatibility, upgrade: Upgrade) -> int:
    """The first minor on the way from which the answer is the same as for the target."""
    minor = found.minor
    while minor - 1 > upgrade.start.minor:
        if answer_for(upgrade.catalog, found.project, found.version, minor - 1) != found.answer:
            break
        minor -= 1
    return minor
