"""Values and fields that a note rules out, though the flag or the object that holds them stays."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from bot.check.finding import Finding, Severity
from bot.check.upgrade import Upgrade
from bot.check.usage import UNNAMED, WITH_SUBCOMMANDS, ClusterObjects, Inventory, Usage, choice_name
from bot.model.analysis import Restriction, RestrictionTopic

_HARMS = {
    "volume type": "Pods that mount it will not start: move them to a CSI driver or another volume type.",
    "admission plugin": "Delete it, or kube-apiserver will not start.",
    "proxy mode": "Choose another mode, or kube-proxy will not start.",
}
_LEFT_OVER = "the StorageClass makes no volumes even now, so the upgrade changes nothing"


def restriction_finding(
    severity: Severity, subject: str, rule: Restriction, problem: str, advice: str, upgrade: Upgrade
) -> Finding:
    change = upgrade.catalog.by_id[rule.change]
    return Finding(severity, subject, rule.version.minor, problem, advice, change.url, change)


def _choice_finding(name: str, topic: RestrictionTopic, upgrade: Upgrade) -> Finding | None:
    value, noun = upgrade.catalog.lifecycle("value", choice_name(name), topic), topic.capitalize()
    plan = "Plan to move off it."
    if "/" in name:
        noun, plan = "In-tree provisioner", "Plan to move to a StorageClass with a CSI driver."
    state, coming = value.state_at(upgrade.target), value.removal_after(upgrade.target)
    fate = f" It goes for good in {coming.version.line}." if coming else ""
    if state.removal:
        problem = f"{noun} gone since {state.removal.version.line}, and it cannot be turned back on."
        return upgrade.finding("breaks", state.removal, problem, _HARMS[topic], name)
    if state.default is False:
        turned_off = next(event for event in value.events if event.step == "default-changed")
        problem = f"{noun} off by default since {turned_off.version.line}.{fate}"
        return upgrade.finding("review", turned_off, problem, "Move off it, or see that it is turned on.", name)
    if event := coming or state.deprecation:
        standing = f"still works in {upgrade.target.line}"
        if state.deprecation:
            standing = f"deprecated since {state.deprecation.version.line}"
        return upgrade.finding("later", event, f"{noun} {standing}.{fate}", plan, name)
    return None


def judge_restricted(choices: Iterable[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    finding = cache(partial(_choice_finding, upgrade=upgrade))
    for choice in choices:
        if found := finding(choice.name, choice.kind):
            is_stored_class = "/" in choice.name and isinstance(choice.location, ClusterObjects)
            yield found.at(choice, _LEFT_OVER if is_stored_class and found.minor <= upgrade.start.minor else "")


def judge_values(flags: Iterable[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    rules = [rule for rule in upgrade.catalog.restrictions if rule.topic == "flag value"]
    for flag in flags:
        against = [rule for rule in rules if _rules_out(rule, flag)]
        is_refused = any(rule.outcome != "deprecated" and rule.version <= upgrade.start.final for rule in against)
        if is_refused and flag.component == UNNAMED:
            continue  # No component could be running with it now, so it is another program's.
        for rule in against:
            if found := _value_finding(flag, rule, upgrade):
                yield found.at(flag)


def _rules_out(rule: Restriction, flag: Usage) -> bool:
    if rule.name != flag.name or flag.component in WITH_SUBCOMMANDS:
        return False
    if flag.component == "cloud-controller-manager" and flag.component not in rule.components:
        return False  # It is the one program that must be given its cloud.
    if rule.outcome in ("limited", "disabled"):  # These list the values that stay, and the others those that go.
        return flag.value not in rule.values
    return flag.value in rule.values


def _value_finding(flag: Usage, rule: Restriction, upgrade: Upgrade) -> Finding | None:
    line, is_own = rule.version.line, flag.component in rule.components
    values = " or ".join(value or "nothing" for value in rule.values)
    if rule.outcome == "limited":
        problem = f"From {line}, {' and '.join(rule.components) or 'it'} takes only {values} for it."
        advice = f"Set it to {values}, once you no longer need the old value."
    elif rule.outcome == "disabled":
        problem = f"From {line}, any value but {values} is off by default, and stops the program."
        advice = f"Move to {values}, or see in the note how to turn yours on."
    else:
        problem = f"Its value {values} is {rule.outcome} from {line}."
        advice = "Choose another value, as the note describes."
    applies_at_target = rule.version <= upgrade.target.final
    severity: Severity
    if not flag.value:  # A variable supplies it, so only a rule that the upgrade brings is worth a look.
        if not (is_own and applies_at_target and upgrade.start.final < rule.version):
            return None
        severity, advice = "review", "Compare yours."
    elif applies_at_target and rule.outcome != "deprecated":
        severity = "breaks" if is_own and rule.outcome != "disabled" else "review"
    elif is_own and (applies_at_target or rule.outcome != "deprecated"):  # Deprecated now, or refused later.
        severity = "later"
    else:
        return None
    return restriction_finding(severity, flag.name, rule, problem, advice, upgrade)


def judge_pod_security(inventory: Inventory, upgrade: Upgrade) -> Iterator[Finding]:
    """A field that Pod Security blocks breaks only where the input shows that the pods' namespace enforces it.

    A Pod that is privileged cannot be running where Pod Security is enforced, so a new rule is nothing to it.
    """
    advice = "Delete it, or pin the namespace's enforce-version label to an earlier minor."
    for rule in upgrade.catalog.restrictions:
        if rule.topic != "pod security" or rule.version > upgrade.target.final:
            continue
        enforced = _files_enforcing(inventory, rule.version.minor)
        for field in inventory.of("field"):
            above, _, key = field.name.rpartition(".")
            if key == rule.name and not field.privileged and _is_within(above.lower(), rule.values):
                sure = field.origin in enforced
                where = "as their namespace enforces that" if sure else "where that is enforced"
                problem = f"From {rule.version.line}, Pod Security blocks it: pods are refused {where}."
                severity: Severity = "breaks" if sure else "review"
                subject = f"{field.object_kind}.{field.name}"
                yield restriction_finding(severity, subject, rule, problem, advice, upgrade).at(field)


def _files_enforcing(inventory: Inventory, minor: int) -> set[str]:
    """The files whose every workload is in a namespace that enforces that minor's rules.

    It takes every workload, since a field's usage does not say which of them has the field.
    """
    enforcing = {each.name for each in inventory.of("enforcing namespace") if int(each.value or minor) >= minor}
    workloads = inventory.of("pod namespace")
    return {each.origin for each in workloads} - {each.origin for each in workloads if each.name not in enforcing}


def _is_within(path: str, places: Sequence[str]) -> bool:
    """A note that names no place for the field means a Pod's spec or a container."""
    if not path.startswith("spec"):  # A template that was only scanned has lost its nesting.
        return False
    if places:
        return any(place in path for place in places)
    return path.endswith("spec") or "containers" in path
