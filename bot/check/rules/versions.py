"""Judging the versions that run beside the control plane: kubelets, kube-proxy, container runtimes and add-ons."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from bot.check.finding import Finding, Severity, Upgrade
from bot.model.inventory import AddOn, ClusterInventory, NodeGroup, Use
from bot.model.support import Calendar, Cycle
from bot.model.version import parse_version

_SKEW_POLICY = "https://kubernetes.io/releases/version-skew-policy/"
_WIDER_SKEW_SINCE = 25  # An older kubelet or kube-proxy may trail the API server by two minors, and not three.
_NOTICE = timedelta(days=90)
_CYCLE = re.compile(r"v?(\d{1,4}\.\d{1,4})(?!\d)", re.ASCII)

_Outcome = Finding | str | None  # A sentence says why it could not be judged.


def judge_versions(cluster: ClusterInventory, upgrade: Upgrade, today: date) -> Iterator[tuple[Use, Finding | str]]:
    outcomes: list[tuple[Use, _Outcome]] = [(add_on, _add_on(add_on, upgrade)) for add_on in cluster.add_ons]
    for nodes in cluster.nodes:
        outcomes += (nodes, _skew("kubelet", nodes.kubelet, upgrade)), (nodes, _runtime(nodes, upgrade, today))
    return ((use, outcome) for use, outcome in outcomes if outcome)


def _skew(program: str, version: str, upgrade: Upgrade) -> _Outcome:
    typed, target = parse_version(version), upgrade.target
    if typed is None:
        return f"The version of a {program} could not be read, so its skew was not checked."
    minor, line = typed.version.minor, typed.version.line
    allowed = 3 if minor >= _WIDER_SKEW_SINCE else 2
    if minor > target.minor:
        problem, advice = f"It may not be newer than an API server of {target.line}.", f"Run {target.line} or older."
    elif minor + allowed < target.minor:
        problem = f"It may trail the API server by {allowed} minors, so it is supported only up to 1.{minor + allowed}."
        oldest = target.minor - (3 if target.minor - 3 >= _WIDER_SKEW_SINCE else 2)
        # It may not overtake the control plane either.
        when = "first" if oldest <= upgrade.start.minor else "on the way"
        advice = f"Upgrade {'these nodes' if program == 'kubelet' else 'it'} to 1.{oldest} or later {when}."
    else:
        return None
    since = min(minor + allowed + 1, target.minor)
    return Finding("breaks", f"{program} {line}", since, problem, advice, _SKEW_POLICY, basis="skew policy")


def _runtime(nodes: NodeGroup, upgrade: Upgrade, today: date) -> _Outcome:
    product, _, version = nodes.runtime.partition("://")
    calendar = upgrade.catalog.calendars.get(product)
    cycle = _cycle(calendar, version)
    if calendar is None or cycle is None:
        return f"No end of life is known for the container runtime {product or 'of some nodes'} {version}".strip() + "."
    if not cycle.ended and (cycle.end is None or cycle.end > today + _NOTICE):
        return None
    severity: Severity = "later" if cycle.end and cycle.end > today else "review"
    problem = f"{'Reaches' if severity == 'later' else 'Reached'} its end of life"
    problem += f" on {cycle.end}." if cycle.end else "."
    lasting = [each.name for each in calendar.cycles if not each.ended and (each.end or date.max) > today + _NOTICE]
    advice = f"Move these nodes to {product} {' or '.join(reversed(lasting)) or 'of a supported line'}."
    subject, minor = f"{product} {cycle.name}", upgrade.target.minor
    return Finding(severity, subject, minor, problem, advice, calendar.url, basis="support calendar")


def _add_on(add_on: AddOn, upgrade: Upgrade) -> _Outcome:
    """For review only: a pairing that its makers have not tested may well work."""
    if add_on.product == "kube-proxy":
        return _skew(add_on.product, add_on.version, upgrade)
    calendar, target = upgrade.catalog.calendars.get(add_on.product), upgrade.target
    name = calendar.title if calendar else add_on.product
    if not add_on.version:
        return f"The image of {name} names no version, so its support of {target.line} was not checked."
    cycle = _cycle(calendar, add_on.version)
    if calendar is None or cycle is None or cycle.oldest_kubernetes is None:
        return f"No calendar says which Kubernetes versions {name} {add_on.version} supports."
    newer = calendar.cycles[: calendar.cycles.index(cycle)]
    if _supports(cycle, target.minor):
        # An open range, such as 1.16+, was written long before the target.
        if cycle.newest_kubernetes is None and any((e.newest_kubernetes or target.minor) < target.minor for e in newer):
            return f"{name} {cycle.name} names no newest Kubernetes, and a later {name} stops short of {target.line}."
        return None
    span = f"to 1.{cycle.newest_kubernetes}" if cycle.newest_kubernetes else "and later"
    problem = f"Supports Kubernetes 1.{cycle.oldest_kubernetes} {span}, and not {target.line}."
    fitting = [each for each in newer if _supports(each, target.minor)]
    if target.minor < cycle.oldest_kubernetes:
        advice = f"Go on to 1.{cycle.oldest_kubernetes}, or run an older {name}."
    elif not fitting:
        advice = f"No {name} release lists {target.line} yet; the newest is {calendar.cycles[0].name}."
    else:
        advice = f"{name} {fitting[-1].name} is the first that does."
        if not _supports(fitting[-1], upgrade.start.minor):
            advice += f" It needs 1.{fitting[-1].oldest_kubernetes}, so upgrade the two in steps."
    since = min((cycle.newest_kubernetes or target.minor) + 1, target.minor)
    return Finding("review", f"{name} {cycle.name}", since, problem, advice, calendar.url, basis="support calendar")


def _cycle(calendar: Calendar | None, version: str) -> Cycle | None:
    found = _CYCLE.match(version)
    return calendar.cycle(found[1]) if calendar and found else None


def _supports(cycle: Cycle, minor: int) -> bool:
    oldest, newest = cycle.oldest_kubernetes, cycle.newest_kubernetes
    return oldest is not None and oldest <= minor <= (newest or minor)
