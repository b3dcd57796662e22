"""A cluster's inventory in the terms in which `check` judges files."""

from collections.abc import Container, Iterator

from bot.catalog.gates import Gates
from bot.check.finding import Upgrade
from bot.check.readers import programs
from bot.check.readers.tree import Scalar
from bot.check.readers.words import Words
from bot.check.usage import UNNAMED, Choice, Field, Flag, Gate, Grant, Inventory, Place, Resource, Settings
from bot.model.inventory import API_SERVER, ClusterInventory, GateUse, Use

_OLD_ENTRY = "only managed fields show it, which may be years old, and no client was seen to call it"
_PROVIDERS_OWN = "the provider sets this gate, and may change it with the upgrade"
_SERVER = "kube-apiserver"


class Translation:
    """Each use stands on a line of its own, so that a finding's line leads back to its objects."""

    def __init__(self, cluster: ClusterInventory, upgrade: Upgrade, wanted: Container[str]) -> None:
        self.inventory = found = Inventory()
        self.uses: list[Use] = []
        self._apis(cluster)
        self._words(cluster, wanted)
        place = self._place
        found.choices += (Choice(use.name, use.topic, place(use)) for use in cluster.choices)
        found.grants += (Grant(use.group, use.resource, frozenset(use.verbs), place(use)) for use in cluster.grants)
        found.flags += (Flag(use.name, use.component, place(use), value=use.value) for use in cluster.flags)
        found.settings += (Settings(u.component, frozenset(u.names), place(u), u.is_file) for u in cluster.settings)
        found.gates += (Gate(use.name, use.value, use.component, place(use)) for use in cluster.gates)
        doubt = _PROVIDERS_OWN if cluster.provider else ""
        found.gates += (Gate(use.name, use.value, _SERVER, place(use, doubt)) for use in _set_gates(cluster, upgrade))

    def _place(self, use: Use, doubt: str = "") -> Place:
        self.uses.append(use)
        return Place(next(iter(use.objects), ""), len(self.uses) - 1, doubt)

    def _apis(self, cluster: ClusterInventory) -> None:
        called = {(use.api_version, use.kind) for use in cluster.apis if use.evidence == "called"}
        for use in cluster.apis:
            is_old = use.evidence == "managed" and (use.api_version, use.kind) not in called
            resource = Resource(use.api_version, use.kind, self._place(use, _OLD_ENTRY if is_old else ""))
            (self.inventory.switched if use.evidence == "switched" else self.inventory.resources).append(resource)

    def _words(self, cluster: ClusterInventory, wanted: Container[str]) -> None:
        self.inventory.rules = cluster.read.get("prometheusrules.monitoring.coreos.com", 0)
        for name in cluster.names:
            file, line, _ = self._place(name)
            Words(self.inventory, file, wanted).value(Scalar(name.name, line), name.kind, UNNAMED)
        for use in cluster.fields:
            file, line, _ = self._place(use)
            self.inventory.fields.append(Field(use.api_version, use.kind, use.path, use.value, file, "", [line]))
            *_, parent, key = ["", *use.path.split(".")]
            component = programs.by_object(use.api_version, use.kind) or programs.OTHER
            Words(self.inventory, file, wanted).key(Scalar(key, line), parent, use.kind, component)


def _set_gates(cluster: ClusterInventory, upgrade: Upgrade) -> Iterator[GateUse]:
    """The API server reports every gate. One that is off its default was set, though no flag may be visible."""
    flagged = {use.name for use in cluster.gates if use.component == _SERVER}
    if not cluster.server_gates or not flagged.isdisjoint(("AllAlpha", "AllBeta")):
        return
    gates, release = Gates(upgrade.catalog), cluster.release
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
            yield GateUse(_SERVER, gate.name, gate.enabled, count=1, objects=(API_SERVER,))
