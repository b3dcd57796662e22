"""Values and fields that a note rules out, though the flag or the object that holds them stays."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from bot.check.finding import Finding, Severity, Upgrade
from bot.check.readers.programs import WITH_SUBCOMMANDS
from bot.check.usage import Inventory, Usage
from bot.model.analysis import Restriction, Topic

_HARMS = {
    "volume type": "Pods that mount it will not start: move them to a CSI driver or another volume type.",
    "admission plugin": "Delete it, or kube-apiserver will not start.",
    "proxy mode": "Choose another mode, or kube-proxy will not start.",
}


def _restrictions_on(topic: Topic, name: str, upgrade: Upgrade) -> list[Restriction]:
    return [each for each in upgrade.catalog.restrictions if each.topic == topic and each.name == name]


def ruled(severity: Severity, subject: str, rule: Restriction, problem: str, advice: str, upgrade: Upgrade) -> Finding:
    change = upgrade.catalog.by_id[rule.change]
    return Finding(severity, subject, rule.version.minor, problem, advice, change.url, change)


def _choice_finding(name: str, topic: Topic, upgrade: Upgrade) -> Finding | None:
    value, noun = upgrade.catalog.lifecycle("value", name.lower(), topic), topic.capitalize()
    state, coming = value.state_at(upgrade.target), value.removal_after(upgrade.target)
    fate = f" It goes for good in {coming.version.line}." if coming else ""
    if state.removal:
        problem = f"{noun} gone since {state.removal.version.line}, and it cannot be turned back on."
        finding = upgrade.finding("breaks", state.removal, problem, _HARMS[topic])
    elif state.default is False:
        turned_off = next(event for event in value.events if event.step == "default-changed")
        problem = f"{noun} off by default since {turned_off.version.line}.{fate}"
        finding = upgrade.finding("review", turned_off, problem, "Move off it, or see that it is turned on.")
    elif state.deprecation:
        problem = f"{noun} deprecated since {state.deprecation.version.line}.{fate}"
        finding = upgrade.finding("later", coming or state.deprecation, problem, "Plan to move off it.")
    elif coming:
        problem = f"{noun} still works in {upgrade.target.line}.{fate}"
        finding = upgrade.finding("later", coming, problem, "Plan to move off it.")
    else:
        return None
    return finding._replace(subject=name)


def judge_restricted(choices: Iterable[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    finding = cache(lambda name, topic: _choice_finding(name, topic, upgrade))
    for choice in choices:
        if found := finding(choice.name, choice.kind):
            yield found.at(choice)


def judge_values(flags: Iterable[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    named = {each.name for each in upgrade.catalog.restrictions if each.topic == "flag value"}
    for flag in flags:
        if flag.name in named and flag.component not in WITH_SUBCOMMANDS:
            rules = _restrictions_on("flag value", flag.name, upgrade)
            yield from (found.at(flag) for rule in rules if (found := _value_finding(flag, rule, upgrade)))


def _value_finding(flag: Usage, rule: Restriction, upgrade: Upgrade) -> Finding | None:
    line, own = rule.version.line, flag.component in rule.components
    values = " or ".join(value or "nothing" for value in rule.values)
    if rule.outcome == "limited":
        problem = f"From {line}, {' and '.join(rule.components) or 'it'} takes only {values} for it."
        hit, advice = flag.value not in rule.values, f"Set it to {values}, once you no longer need the old value."
    elif rule.outcome == "disabled":
        problem = f"From {line}, any value but {values} is off by default, and stops the program."
        hit, advice = flag.value not in rule.values, f"Move to {values}, or see in the note how to turn yours on."
    else:
        problem = f"Its value {values} is {rule.outcome} from {line}."
        hit, advice = flag.value in rule.values, "Choose another value, as the note describes."
    if not hit:
        return None
    if not flag.value:  # A variable supplies it.
        crossed = own and upgrade.start.final < rule.version <= upgrade.target.final
        return ruled("review", flag.name, rule, problem, "Compare yours.", upgrade) if crossed else None
    if rule.version > upgrade.target.final or rule.outcome == "deprecated":
        due = rule.outcome != "deprecated" or rule.version <= upgrade.target.final
        return ruled("later", flag.name, rule, problem, advice, upgrade) if due and own else None
    sure = own and rule.outcome != "disabled"
    return ruled("breaks" if sure else "review", flag.name, rule, problem, advice, upgrade)


def judge_pod_security(inventory: Inventory, upgrade: Upgrade) -> Iterator[Finding]:
    """A field that Pod Security blocks breaks only where the input shows that the pods' namespace enforces it."""
    advice = "Delete it, or pin the namespace's enforce-version label to an earlier minor."
    for rule in upgrade.catalog.restrictions:
        if rule.topic != "pod security" or rule.version > upgrade.target.final:
            continue
        enforced = _files_enforcing(inventory, rule.version.minor)
        for field in inventory.of("field"):
            above, _, key = field.name.rpartition(".")
            if key == rule.name and _is_within(above.lower(), rule.values):
                sure = field.origin in enforced
                where = "as their namespace enforces that" if sure else "where that is enforced"
                problem = f"From {rule.version.line}, Pod Security blocks it: pods are refused {where}."
                severity: Severity = "breaks" if sure else "review"
                yield ruled(severity, f"{field.object_kind}.{field.name}", rule, problem, advice, upgrade).at(field)


def _files_enforcing(inventory: Inventory, minor: int) -> set[str]:
    """The files whose every workload is in a namespace that enforces that minor's rules.

    It takes every workload, since a field's usage does not say which of them has the field.
    """
    enforcing = {each.name for each in inventory.of("enforcing namespace") if int(each.value or minor) >= minor}
    workloads = inventory.of("pod namespace")
    return {each.origin for each in workloads} - {each.origin for each in workloads if each.name not in enforcing}


def _is_within(path: str, places: Sequence[str]) -> bool:
    return any(place in path for place in places) if places else path.endswith("spec") or "containers" in path
