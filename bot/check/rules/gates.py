"""Feature gates that are removed, locked, deprecated or unknown."""

from collections.abc import Iterator
from functools import cache, partial

from bot.catalog.gate_lists import list_url
from bot.catalog.gates import gate_pages
from bot.check.finding import Finding, Severity
from bot.check.upgrade import Upgrade, nearest
from bot.check.usage import NO_PROGRAM, UNNAMED, ClusterObjects, Inventory, Usage
from bot.model.inventory import API_SERVER, ClusterInventory
from bot.model.lifecycle import ANY_LATER_MINOR, GateList, Lifecycle, State
from bot.model.reference import FlagPage
from bot.model.version import Version, minor_name

_SWITCHES = ("AllAlpha", "AllBeta")  # Every component takes these, and no list names them.
_EMULATED = "with --emulated-version, the locks are those of the version emulated"
_MAYBE_LOCKED = "It may be locked to true by the target: no gate list says."
_PREPARE = "Delete it, and prepare for the feature to be on."
_PROVIDERS_OWN = "the provider sets this gate, and may change it with the upgrade"
_SERVER = "kube-apiserver"
_LOCKED_FOR = 2  # Minors between a gate's GA and its removal, as a rule.


def judge_gates(inventory: Inventory, upgrade: Upgrade) -> tuple[list[Finding], list[str]]:
    """The findings, and the names of the gates of which nothing is known in the target."""
    emulating = {(flag.origin, flag.component) for flag in inventory.of("flag") if flag.name == "--emulated-version"}
    lifecycle = cache(partial(_lifecycle, upgrade=upgrade))
    never_had = cache(partial(_never_had, upgrade=upgrade))
    findings, unknown = [], []
    for use in inventory.of("gate"):
        if use.name in _SWITCHES:
            continue
        gate = lifecycle(use.name, use.component)
        if use.uncertainty == NO_PROGRAM and gate.state_at(upgrade.start).status == "removed":
            continue  # No component could be running with it now, so it is another program's.
        status, is_kubeadms = gate.state_at(upgrade.target).status, gate.component == "kubeadm"
        if not (is_kubeadms or use.uncertainty) and (unlisted := never_had(use.name)):
            findings.append(unlisted.at(use))
        elif status == "unknown":
            unknown.append(use.name)
        elif finding := _on_target(use, gate, upgrade) or _future_removal(use, gate, upgrade):
            if is_kubeadms:  # No list confirms what the notes say of kubeadm's gates.
                finding = upgrade.unless_withdrawn(finding)
            may_be_unlocked = status != "removed" and (use.origin, use.component) in emulating
            findings.append(finding.at(use, _EMULATED if may_be_unlocked else ""))
    return findings, list(dict.fromkeys(unknown))


def _lifecycle(name: str, component: str, upgrade: Upgrade) -> Lifecycle:
    gate = upgrade.catalog.gate(name, kubeadm=component == "kubeadm")
    if component == UNNAMED and gate.state_at(upgrade.target).status == "unknown":
        kubeadms = upgrade.catalog.gate(name, kubeadm=True)  # A fragment may come from kubeadm's file.
        if kubeadms.state_at(upgrade.target).status != "unknown":
            return kubeadms
    return gate


def _on_target(use: Usage, gate: Lifecycle, upgrade: Upgrade) -> Finding | None:
    before, after = gate.state_at(upgrade.start), gate.state_at(upgrade.target)
    minor, already = after.since or upgrade.target.minor, upgrade.already(upgrade.start.minor)

    def finding(severity: Severity, problem: str, advice: str) -> Finding:
        return upgrade.citing(after, severity, use.name, minor, problem, advice)

    if after.status == "removed":
        problem = f"Gate removed {'in' if after.exact else 'by'} {minor_name(minor)}."
        advice = f"Delete it, or {use.component or 'the component'} will refuse to run."
        if before.default is not None and use.enabled is (not before.default) and not before.locked:
            advice += " The behaviour that you chose with it may go too."
        return finding("breaks", problem + already if before.status == "removed" else problem, advice)
    if after.locked and after.default is not None:
        value = str(after.default).lower()
        problem = f"Gate locked to {value} since {minor_name(minor)}."
        if use.enabled is None:
            return finding("review", problem, f"Make sure that it is {value}, or delete it.")
        if use.enabled == after.default:
            return finding("later", problem, "It has no effect; delete it before it is removed.")
        if before.locked and before.default == after.default:
            problem += already
        advice = f"Delete it, and prepare for the feature to be {'on' if after.default else 'off'}."
        return finding("breaks", problem, advice)
    if after.stage == "GA" and _may_miss_lock(use, after):
        return finding("review", f"Its feature is GA. {_MAYBE_LOCKED}", _PREPARE)
    if after.stage == "Deprecated":
        return finding("later", f"Gate deprecated since {minor_name(minor)}.", "Plan to do without it.")
    return None


def _never_had(name: str, upgrade: Upgrade) -> Finding | None:
    """A gate that no list or page shows up to the target. It is only for review, since both omit some real gates."""
    catalog, target = upgrade.catalog, upgrade.target.minor
    gate_list = next((each for each in reversed(catalog.gate_lists) if each.minor <= target), None)
    pages = [page for page in gate_pages(catalog).values() if page.minor <= target]
    sources: list[GateList | FlagPage] = [each for each in (gate_list, *pages[-1:]) if each]
    current = {known for each in sources for known in each.gates}
    gate = catalog.gate(name)  # This finds it in any letter case, though components mind the case.
    state = gate.state_at(upgrade.target)
    if not current or name in current or state.status == "removed" or any(name in page.gates for page in pages):
        return None
    if upgrade.is_named_after(min(each.minor for each in sources), name):
        return None
    meant = nearest(name, current)
    is_miscased = meant is not None and meant.lower() == name.lower()
    # Notes misspell gates, and name some that never shipped. No list has client-go's, though.
    only_in_notes = state.source == "release note" and not any("client-go" in each.components for each in gate.events)
    if state.status == "present" and not is_miscased and not (gate_list and only_in_notes):
        return None
    comes_later = any(name in each.gates for each in catalog.gate_lists if each.minor > target)
    if not (gate_list or meant or comes_later):
        return None
    ending = "; it comes in a later minor." if comes_later else "."
    advice = "A component refuses a gate that it does not know."
    if meant and not comes_later:
        advice = f"Did you mean {meant}?"
    minor = sources[0].minor
    if gate_list:
        problem = f"Not in the gate list of {minor_name(minor)}{ending}"
        return Finding("review", name, minor, problem, advice, list_url(minor), source="gate list")
    problem = f"Not in the alpha and beta gates of {minor_name(minor)}{ending}"
    return Finding("review", name, minor, problem, advice, pages[-1].url, source="flag reference")


def _may_miss_lock(use: Usage, state: State) -> bool:
    """Whether it is turned off, and only a note tells of its state. Unlike a list, a note may omit a lock."""
    return use.enabled is False and state.change is not None


def _future_removal(use: Usage, gate: Lifecycle, upgrade: Upgrade) -> Finding | None:
    last = gate.state_at(Version(ANY_LATER_MINOR))
    if last.status != "removed" or last.since is None:
        return None
    removed = f"removed {'in' if last.exact else 'by'} {minor_name(last.since)}."
    if _may_miss_lock(use, gate.state_at(upgrade.target)) and last.since - upgrade.target.minor <= _LOCKED_FOR:
        return upgrade.citing(last, "review", use.name, last.since, f"Gate {removed} {_MAYBE_LOCKED}", _PREPARE)
    problem = f"Gate still accepted in {upgrade.target.line}, but {removed}"
    return upgrade.citing(last, "later", use.name, last.since, problem, "Plan to delete it.")


def gates_set_on_server(cluster: ClusterInventory, upgrade: Upgrade) -> Iterator[Usage]:
    """The API server reports every gate. One that is off its default was set, though no flag may be visible."""
    flagged = {use.name for use in cluster.gates if use.component == _SERVER}
    if not flagged.isdisjoint(_SWITCHES):
        return
    release, uncertainty = cluster.effective_release, _PROVIDERS_OWN if cluster.provider else ""
    reference = upgrade.catalog.references.get(release.minor)
    page = reference.flags.get(_SERVER) if reference else None
    for gate in cluster.server_gates:
        lifecycle = upgrade.catalog.gate(gate.name)
        state = lifecycle.state_at(release)
        # Lists and pages show a minor's last patch, so they say nothing of a default that a later patch changed.
        is_patched_later = any(e.version.minor == release.minor and e.version > release for e in lifecycle.events)
        if gate.name in flagged or state.status != "present" or is_patched_later:
            continue
        # A note may be wrong about a default, and a distribution's list may differ from upstream's page.
        defaults = {
            None if state.change else state.default,
            page.gates[gate.name].default if page and gate.name in page.gates else None,
            False if gate.stage == "ALPHA" else None,
        }
        if defaults - {None} == {not gate.enabled}:
            value = str(gate.enabled).lower()
            yield Usage("gate", gate.name, ClusterObjects((API_SERVER,), 1), _SERVER, value, uncertainty)
