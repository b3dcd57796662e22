"""Judging the versions that run beside the control plane: kubelets, kube-proxy, container runtimes and add-ons."""

from collections.abc import Iterator
from datetime import date

from bot.check.finding import Finding
from bot.check.rules.add_ons import judge_project
from bot.check.upgrade import Upgrade
from bot.model.inventory import AddOn, ClusterInventory, NodeGroup, Use
from bot.model.projects import Project, project_named
from bot.model.skew import SKEW_POLICY, oldest_allowed, skew_limit
from bot.model.version import minor_name, parse_version

_Outcome = Finding | str | None  # A sentence says why something could not be judged, and None that it is fine.


def judge_versions(cluster: ClusterInventory, upgrade: Upgrade, today: date) -> Iterator[tuple[Use, Finding | str]]:
    for add_on in cluster.add_ons:
        yield from ((add_on, each) for each in _add_on(add_on, upgrade, today))
    provider = project_named(cluster.provider or "")
    for nodes in cluster.nodes:
        if nodes.is_virtual:
            continue
        if outcome := _skew("kubelet", nodes.kubelet, upgrade, provider):
            yield nodes, outcome
        yield from ((nodes, each) for each in _runtime(nodes, upgrade, today))


def _skew(program: str, version: str, upgrade: Upgrade, provider: Project | None = None) -> _Outcome:
    typed, target = parse_version(version), upgrade.target
    if typed is None:
        return f"The version of a {program} could not be read, so its skew was not checked."
    minor, subject = typed.version.minor, f"{program} {typed.version.line}"
    limit = skew_limit(program, minor, provider)
    if minor > target.minor:
        problem, advice = f"It may not be newer than an API server of {target.line}.", f"Run {target.line} or older."
        return Finding("breaks", subject, target.minor, problem, advice, SKEW_POLICY, source="skew policy")

    newest_server, oldest = minor + limit.behind, oldest_allowed(program, target.minor, provider)
    if target.minor <= newest_server:
        return None
    opening = f"On {limit.provider} it" if limit.provider else "It"
    problem = f"{opening} may trail the API server by {limit.behind} minors, "
    problem += f"so it is supported only up to {minor_name(newest_server)}."
    when = "first" if oldest <= upgrade.start.minor else "on the way"  # It may not overtake the control plane.
    advice = f"Upgrade {'these nodes' if program == 'kubelet' else 'it'} to {minor_name(oldest)} or later {when}."
    return Finding("breaks", subject, newest_server + 1, problem, advice, limit.url, source="skew policy")


def _runtime(nodes: NodeGroup, upgrade: Upgrade, today: date) -> list[Finding | str]:
    product, _, version = nodes.runtime.partition("://")
    project = project_named(product)
    if project is None or project.kind != "runtime":
        runtime = f"{product or 'of some nodes'} {version}".strip()
        return [f"No end of life is known for the container runtime {runtime}."]
    return judge_project(project, version, upgrade, today)


def _add_on(add_on: AddOn, upgrade: Upgrade, today: date) -> list[Finding | str]:
    if add_on.product == "kube-proxy":
        outcome = _skew(add_on.product, add_on.version, upgrade)
        return [outcome] if outcome else []
    project = project_named(add_on.product)
    if project is None:  # A newer k8snotes made the scan.
        return [f"The add-on {add_on.product} is not known, so it was not judged."]
    return judge_project(project, add_on.version, upgrade, today)
