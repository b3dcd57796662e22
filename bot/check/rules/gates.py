"""Feature gates that are removed, locked, deprecated or unknown.

Feature gates that the target never had. Only for review: no list has client-go's, and no page the stable ones.
"""

from collections.abc import Iterator
from functools import cache

from bot.catalog.gates import Gates, list_url
from bot.check.finding import Finding, Upgrade
from bot.check.rules.nearest import nearest
from bot.check.usage import UNNAMED, ClusterObjects, Inventory, Usage
from bot.model.inventory import API_SERVER, ClusterInventory
from bot.model.lifecycle import GateState


def stranger_finding(name: str, state: GateState, gates: Gates, upgrade: Upgrade) -> Finding | None:
    """`state` is the target's, which is found whatever the case of the name. Components mind the case."""
    target = upgrade.target.minor
    listed = next((each for each in reversed(upgrade.catalog.gate_lists) if each.minor <= target), None)
    paged = [each for each in upgrade.references if each.minor <= target and gates.paged(each.minor)]
    current = {*(listed.gates if listed else ()), *(gates.paged(paged[-1].minor) if paged else ())}
    if not current or name in current or state.status == "removed":
        return None
    minors = [each.minor for each in (listed, *paged[-1:]) if each]
    if any(name in gates.paged(each.minor) for each in paged) or upgrade.is_named_after(min(minors), name):
        return None
    meant = nearest(name, current)
    is_miscased = meant is not None and meant.lower() == name.lower()
    if state.status == "present" and not is_miscased and not (listed and _is_only_noted(state, upgrade)):
        return None
    is_early = any(name in each.gates for each in upgrade.catalog.gate_lists if each.minor > target)
    if not (listed or meant or is_early):
        return None
    source = f"the gate list of 1.{listed.minor}" if listed else f"the alpha and beta gates of 1.{minors[0]}"
    problem = f"Not in {source}" + ("; it comes in a later minor." if is_early else ".")
    advice = f"Did you mean {meant}?" if meant and not is_early else "A component refuses a gate that it does not know."
    if listed:
        return Finding("review", name, listed.minor, problem, advice, list_url(listed.minor), source="gate list")
    url = paged[-1].flags["kube-apiserver"].url
    return Finding("review", name, minors[0], problem, advice, url, source="flag reference")


def _is_only_noted(state: GateState, upgrade: Upgrade) -> bool:
    """Notes misspell gates, and name some that never shipped."""
    events = upgrade.events(state.name)
    return state.basis == "release note" and not any("client-go" in event.components for event in events)


_SWITCHES = ("AllAlpha", "AllBeta")  # Every component takes these, and no list names them.
_EMULATED = "with --emulated-version, the locks are those of the version emulated"
_MAYBE_LOCKED = "It may be locked to true by the target: no gate list says."
_PREPARE = "Delete it, and prepare for the feature to be on."
_PROVIDERS_OWN = "the provider sets this gate, and may change it with the upgrade"
_SERVER = "kube-apiserver"
_LOCKED_FOR = 2  # Minors between a gate's GA and its removal, as a rule.


def judge_gates(inventory: Inventory, gates: Gates, upgrade: Upgrade) -> tuple[list[Finding], list[str]]:
    """The findings, and the names of the gates of which nothing is known in the target."""
    emulating = {(flag.origin, flag.component) for flag in inventory.of("flag") if flag.name == "--emulated-version"}

    @cache
    def states(name: str, component: str) -> tuple[GateState, GateState, bool]:
        kubeadm = component == "kubeadm"
        after = gates.state(name, upgrade.target.minor, kubeadm=kubeadm)
        if component == UNNAMED and after.status == "unknown":  # A fragment may come from kubeadm's file.
            own = gates.state(name, upgrade.target.minor, kubeadm=True)
            kubeadm, after = own.status != "unknown", own
        return gates.state(name, upgrade.start.minor, kubeadm=kubeadm), after, kubeadm

    strangers = cache(lambda name, state: stranger_finding(name, state, gates, upgrade))
    findings = []
    unknown: dict[str, None] = {}
    for use in inventory.of("gate"):
        before, after, kubeadm = states(use.name, use.component)
        is_sure = not (kubeadm or use.uncertainty or use.name in _SWITCHES)
        if is_sure and (stranger := strangers(use.name, after)):
            findings.append(stranger.at(use))
        elif after.status == "unknown":
            if use.name not in _SWITCHES:
                unknown[use.name] = None
        elif finding := _finding(use, before, after, upgrade) or _future_removal(use, after, gates, kubeadm, upgrade):
            finding = upgrade.unless_withdrawn(finding) if kubeadm else finding  # No list confirms kubeadm's.
            unlocked = after.status != "removed" and (use.origin, use.component) in emulating
            findings.append(finding.at(use, _EMULATED if unlocked else ""))
    return findings, list(unknown)


def _finding(use: Usage, before: GateState, after: GateState, upgrade: Upgrade) -> Finding | None:
    minor = after.since or upgrade.target.minor
    source = after.url, upgrade.change(after.change), after.basis
    already = upgrade.already(upgrade.start.minor)
    if after.status == "removed":
        problem = f"Gate removed {'in' if after.exact else 'by'} 1.{minor}."
        if before.status == "removed":
            problem += already
        advice = f"Delete it, or {use.component or 'the component'} will refuse to run."
        if before.default is not None and use.enabled is (not before.default) and not before.locked:
            advice += " The behaviour that you chose with it may go too."
        return Finding("breaks", use.name, minor, problem, advice, *source)
    if after.locked and after.default is not None:
        value = str(after.default).lower()
        problem = f"Gate locked to {value} since 1.{minor}."
        if use.enabled is None:
            return Finding("review", use.name, minor, problem, f"Make sure that it is {value}, or delete it.", *source)
        if use.enabled != after.default:
            if before.locked and before.default == after.default:
                problem += already
            advice = f"Delete it, and prepare for the feature to be {'on' if after.default else 'off'}."
            return Finding("breaks", use.name, minor, problem, advice, *source)
        return Finding("later", use.name, minor, problem, "It has no effect; delete it before it is removed.", *source)
    if after.stage == "GA" and _is_off_unlisted(use, after):
        return Finding("review", use.name, minor, f"Its feature is GA. {_MAYBE_LOCKED}", _PREPARE, *source)
    if after.stage == "Deprecated":
        return Finding("later", use.name, minor, f"Gate deprecated since 1.{minor}.", "Plan to do without it.", *source)
    return None


def _is_off_unlisted(use: Usage, state: GateState) -> bool:
    """A state that rests on a note, and not on a list, may miss a lock."""
    return use.enabled is False and state.change is not None


def _future_removal(use: Usage, after: GateState, gates: Gates, kubeadm: bool, upgrade: Upgrade) -> Finding | None:
    last = gates.state(use.name, max(upgrade.catalog.newest, default=0), kubeadm=kubeadm)
    if last.status != "removed" or last.since is None:
        return None
    removed = f"removed {'in' if last.exact else 'by'} 1.{last.since}."
    source = last.url, upgrade.change(last.change), last.basis
    if _is_off_unlisted(use, after) and last.since - upgrade.target.minor <= _LOCKED_FOR:
        return Finding("review", use.name, last.since, f"Gate {removed} {_MAYBE_LOCKED}", _PREPARE, *source)
    problem = f"Gate still accepted in {upgrade.target.line}, but {removed}"
    return Finding("later", use.name, last.since, problem, "Plan to delete it.", *source)


def gates_set_on_server(cluster: ClusterInventory, upgrade: Upgrade) -> Iterator[Usage]:
    """The API server reports every gate. One that is off its default was set, though no flag may be visible."""
    flagged = {use.name for use in cluster.gates if use.component == _SERVER}
    if not cluster.server_gates or not flagged.isdisjoint(("AllAlpha", "AllBeta")):
        return
    gates, release = Gates(upgrade.catalog), cluster.effective_release
    reference = upgrade.catalog.references.get(release.minor)
    page = reference.flags.get(_SERVER) if reference else None
    for gate in cluster.server_gates:
        state = gates.state(gate.name, release.minor)
        # A note may be wrong about a default, and a distribution's list may differ from upstream's page.
        defaults = {
            None if state.change else state.default,
            page.gates[gate.name].default if page and gate.name in page.gates else None,
            False if gate.stage == "ALPHA" else None,
        }
        # Both show the line's last patch.
        patched = any(e.version.minor == release.minor and e.version > release for e in upgrade.events(gate.name))
        is_set = defaults - {None} == {not gate.enabled} and not patched
        if is_set and state.status == "present" and gate.name not in flagged:
            value, uncertainty = str(gate.enabled).lower(), _PROVIDERS_OWN if cluster.provider else ""
            yield Usage("gate", gate.name, ClusterObjects((API_SERVER,), 1), _SERVER, value, uncertainty)
