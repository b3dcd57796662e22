"""Judging the versions that run beside the control plane: kubelets, kube-proxy, container runtimes and add-ons."""

from collections.abc import Iterator
from datetime import date

from bot.catalog.charts import program_of_chart
from bot.check.finding import Finding
from bot.check.rules.add_ons import judge_project
from bot.check.rules.charts import judge_kube_version
from bot.check.rules.nodes import SHOW_NODES
from bot.check.upgrade import Upgrade
from bot.check.usage import Inventory, Usage
from bot.model.projects import ANOTHER_PUBLISHER, Project, project_named, project_of_chart
from bot.model.skew import SKEW_POLICY, oldest_allowed, skew_limit
from bot.model.version import minor_name, parse_version

_Outcome = Finding | str | None  # A sentence says why something could not be judged, and None that it is fine.

_SHOW_KUBE_PROXY = "kubectl get daemonset kube-proxy --namespace kube-system -o wide"


def judge_versions(inventory: Inventory, upgrade: Upgrade, today: date) -> Iterator[tuple[Usage, Finding | str]]:
    """Each usage with a finding, or with a sentence on why it could not be judged."""
    judged: dict[tuple[object, ...], list[_Outcome]] = {}  # Many workloads and nodes have the same version.
    for usage in inventory.of("version", "runtime", "chart", "kubeVersion"):
        key = usage.kind, usage.name, usage.value, usage.provider, usage.repository
        if key not in judged:
            judged[key] = _judge(usage, upgrade, today)
        yield from ((usage, outcome) for outcome in judged[key] if outcome)


def _judge(usage: Usage, upgrade: Upgrade, today: date) -> list[_Outcome]:
    name, version = usage.name, usage.value or ""
    if usage.kind == "kubeVersion":
        return [judge_kube_version(version, upgrade)]
    if usage.kind == "chart":
        return _chart(usage, upgrade, today)
    if usage.kind == "version" and name in ("kubelet", "kube-proxy"):
        return [_skew(name, version, upgrade, project_named(usage.provider))]
    project = project_named(name)
    if usage.kind == "runtime" and (project is None or project.kind != "runtime"):
        runtime = f"{name or 'of some nodes'} {version}".strip()
        return [f"No end of life is known for the container runtime {runtime}."]
    if project is None:  # A newer k8snotes made the scan.
        return [f"The add-on {name} is not known, so it was not judged."]
    return [*judge_project(project, version, upgrade, today)]


def _chart(chart: Usage, upgrade: Upgrade, today: date) -> list[_Outcome]:
    project = project_of_chart(chart.name)
    assert project
    program = program_of_chart(upgrade.catalog, project, chart.value or "", chart.repository)
    if not program.version:
        # A retired project is retired at any version.
        is_retired = project.retired and chart.repository != ANOTHER_PUBLISHER
        retirement = judge_project(project, "", upgrade, today) if is_retired else []
        return [program.remark, *(each for each in retirement if isinstance(each, Finding))]
    outcomes: list[_Outcome] = []
    for outcome in judge_project(project, program.version, upgrade, today):
        if isinstance(outcome, Finding):
            if program.version not in (chart.value or ""):
                outcome = outcome._replace(problem=f"Chart {chart.value} installs it. {outcome.problem}")
            if program.remark and outcome.severity != "breaks":  # `at` gives the reason only if it lowers the severity.
                outcome = outcome._replace(problem=f"{outcome.problem} It may not apply: {program.remark}.")
            outcome = outcome.at(chart, program.remark)
        outcomes.append(outcome)
    return outcomes


def _skew(program: str, version: str, upgrade: Upgrade, provider: Project | None = None) -> _Outcome:
    typed, target = parse_version(version), upgrade.target
    if not version:
        return f"No version of {program} is named, so its skew was not checked."
    if typed is None:
        return f"The version of a {program} could not be read, so its skew was not checked."
    minor, subject = typed.version.minor, f"{program} {typed.version.line}"
    limit = skew_limit(program, minor, provider)
    breaks = Finding("breaks", subject, target.minor, "", "", SKEW_POLICY, source="skew policy")
    if program == "kubelet":
        breaks = breaks._replace(kind="nodes", verify=SHOW_NODES)
    else:
        breaks = breaks._replace(kind="addon", project=program, verify=_SHOW_KUBE_PROXY)
    if minor > target.minor:
        problem, advice = f"It may not be newer than an API server of {target.line}.", f"Run {target.line} or older."
        return breaks._replace(problem=problem, advice=advice)

    newest_server, oldest = minor + limit.behind, oldest_allowed(program, target.minor, provider)
    if target.minor <= newest_server:
        return None
    opening = f"On {limit.provider} it" if limit.provider else "It"
    problem = f"{opening} may trail the API server by {limit.behind} minors, "
    problem += f"so it is supported only up to {minor_name(newest_server)}."
    # It may not overtake the control plane.
    if oldest == upgrade.start.minor:
        when = "first"
    else:
        when = "or later first" if oldest < upgrade.start.minor else "or later on the way"
    advice = f"Upgrade {'these nodes' if program == 'kubelet' else 'it'} to {minor_name(oldest)} {when}."
    return breaks._replace(minor=newest_server + 1, problem=problem, advice=advice, url=limit.url)
