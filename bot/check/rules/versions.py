"""Judging the versions that run beside the control plane: kubelets, kube-proxy, container runtimes and add-ons."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from bot.check.finding import Finding, Severity
from bot.check.upgrade import Upgrade
from bot.model.inventory import AddOn, ClusterInventory, NodeGroup, Use
from bot.model.projects import Project, project_named
from bot.model.support import ReleaseLine
from bot.model.version import minor_name, parse_project_version, parse_version

_SKEW_POLICY = "https://kubernetes.io/releases/version-skew-policy/"
_WIDER_SKEW_SINCE = 25  # An older kubelet or kube-proxy may trail the API server by two minors, and not three.
_NOTICE = timedelta(days=90)  # An end of life is mentioned this long before it comes.

_Outcome = Finding | str | None  # A sentence says why something could not be judged, and None that it is fine.


def judge_versions(cluster: ClusterInventory, upgrade: Upgrade, today: date) -> Iterator[tuple[Use, Finding | str]]:
    for add_on in cluster.add_ons:
        if outcome := _add_on(add_on, upgrade):
            yield add_on, outcome
    provider = project_named(cluster.provider or "")
    for nodes in cluster.nodes:
        if nodes.is_virtual:
            continue
        if outcome := _skew("kubelet", nodes.kubelet, upgrade, provider):
            yield nodes, outcome
        if outcome := _runtime(nodes, upgrade, today):
            yield nodes, outcome


def _skew(program: str, version: str, upgrade: Upgrade, provider: Project | None = None) -> _Outcome:
    typed, target = parse_version(version), upgrade.target
    if typed is None:
        return f"The version of a {program} could not be read, so its skew was not checked."
    minor, subject = typed.version.minor, f"{program} {typed.version.line}"
    if minor > target.minor:
        problem, advice = f"It may not be newer than an API server of {target.line}.", f"Run {target.line} or older."
        return Finding("breaks", subject, target.minor, problem, advice, _SKEW_POLICY, source="skew policy")

    if provider and provider.node_skew:
        allowed, url = provider.node_skew
        oldest, opening = target.minor - allowed, f"On {provider.name} it"
    else:
        allowed, url = _upstreams_skew(minor), _SKEW_POLICY
        oldest, opening = target.minor - _upstreams_skew(target.minor - 3), "It"
    newest_server = minor + allowed
    if target.minor <= newest_server:
        return None
    problem = f"{opening} may trail the API server by {allowed} minors, "
    problem += f"so it is supported only up to {minor_name(newest_server)}."
    when = "first" if oldest <= upgrade.start.minor else "on the way"  # It may not overtake the control plane.
    advice = f"Upgrade {'these nodes' if program == 'kubelet' else 'it'} to {minor_name(oldest)} or later {when}."
    return Finding("breaks", subject, newest_server + 1, problem, advice, url, source="skew policy")


def _upstreams_skew(minor: int) -> int:
    """By how many minors a kubelet or a kube-proxy of this minor may trail the API server."""
    return 3 if minor >= _WIDER_SKEW_SINCE else 2


def _runtime(nodes: NodeGroup, upgrade: Upgrade, today: date) -> _Outcome:
    product, _, version = nodes.runtime.partition("://")
    lines = upgrade.catalog.release_lines.get(product, ())
    line = _line_of(version, lines)
    if line is None:
        return f"No end of life is known for the container runtime {product or 'of some nodes'} {version}".strip() + "."
    lasting = [each for each in lines if not each.ended and (each.end_of_life or date.max) > today + _NOTICE]
    if line in lasting:
        return None
    severity: Severity = "later" if line.end_of_life and line.end_of_life > today else "review"
    problem = f"{'Reaches' if severity == 'later' else 'Reached'} its end of life"
    problem += f" on {line.end_of_life}." if line.end_of_life else "."
    choices = " or ".join(each.name for each in reversed(lasting))
    advice = f"Move these nodes to {product} {choices or 'of a supported line'}."
    subject, url = f"{product} {line.name}", line.calendar_url or ""
    return Finding(severity, subject, upgrade.target.minor, problem, advice, url, source="support calendar")


def _add_on(add_on: AddOn, upgrade: Upgrade) -> _Outcome:
    """For review only: a pairing that its makers have not tested may well work."""
    if add_on.product == "kube-proxy":
        return _skew(add_on.product, add_on.version, upgrade)
    project, target = project_named(add_on.product), upgrade.target
    name = project.name if project else add_on.product
    if not add_on.version:
        return f"The image of {name} names no version, so its support of {target.line} was not checked."
    lines = upgrade.catalog.release_lines.get(add_on.product, ())
    line = _line_of(add_on.version, lines)
    if line is None or line.kubernetes is None:
        return f"No calendar says which Kubernetes versions {name} {add_on.version} supports."
    supported = line.kubernetes
    newer = {each.name: each.kubernetes for each in lines[: lines.index(line)] if each.kubernetes}
    if supported.includes(target.minor):
        # An open range, such as 1.16+, was written long before the target.
        if supported.newest is None and any(each.newest and each.newest < target.minor for each in newer.values()):
            return f"{name} {line.name} names no newest Kubernetes, and a later {name} stops short of {target.line}."
        return None
    problem = f"Supports Kubernetes {supported}, and not {target.line}."
    first_fitting = next((each for each in reversed(newer) if newer[each].includes(target.minor)), None)
    if target.minor < supported.oldest:
        advice = f"Go on to {minor_name(supported.oldest)}, or run an older {name}."
    elif first_fitting is None:
        advice = f"No {name} release lists {target.line} yet; the newest is {lines[0].name}."
    else:
        advice = f"{name} {first_fitting} is the first that does."
        if not newer[first_fitting].includes(upgrade.start.minor):
            advice += f" It needs {minor_name(newer[first_fitting].oldest)}, so upgrade the two in steps."
    since = min((supported.newest or target.minor) + 1, target.minor)
    subject, url = f"{name} {line.name}", line.calendar_url or ""
    return Finding("review", subject, since, problem, advice, url, source="support calendar")


def _line_of(version: str, lines: Sequence[ReleaseLine]) -> ReleaseLine | None:
    parsed = parse_project_version(version)
    return next((line for line in lines if parsed and line.name == parsed.line), None)
