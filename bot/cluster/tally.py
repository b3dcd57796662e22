"""Counting which objects have each use, and fitting the result into what a cluster may send."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from bot.model import inventory as model
from bot.model.inventory import MAX_BYTES, MAX_TEXT, ClusterInventory, Unread, Use

_LISTS: dict[type[Use], str] = {
    model.NodeGroup: "nodes",
    model.AddOn: "add_ons",
    model.ApiUse: "apis",
    model.FieldUse: "fields",
    model.NameUse: "names",
    model.ChoiceUse: "choices",
    model.GrantUse: "grants",
    model.FlagUse: "flags",
    model.GateUse: "gates",
    model.SettingsUse: "settings",
    model.OtherAddOn: "other_add_ons",
    model.BudgetUse: "budgets",
    model.EtcdFlagUse: "etcd_flags",
}
_EXAMPLES_PER_USE = (10, 5, 2, 1)  # Tried in turn, until the inventory fits.


class Tally:
    def __init__(self) -> None:
        self._sources: defaultdict[Use, dict[str, str]] = defaultdict(dict)  # For each use, by object.

    def add(self, source: str, name: str, uses: Iterable[Use]) -> None:
        """What a Deployment and its Pods both show is counted once, for the resource that showed it first."""
        name = tidy(name)
        for use in uses:
            self._sources[use].setdefault(name, source)

    def objects_with(self, *kinds: type[Use]) -> set[str]:
        return {name for use, sources in self._sources.items() if isinstance(use, kinds) for name in sources}

    def lists(self) -> dict[str, Any]:
        """An inventory's lists, each in a fixed order, with every object named."""
        found: dict[str, list[Use]] = {name: [] for name in _LISTS.values()}
        for use in sorted(self._sources, key=repr):
            names_by_source = defaultdict(list)
            for name, source in sorted(self._sources[use].items()):
                names_by_source[source].append(name)
            for source, names in names_by_source.items():
                found[_LISTS[type(use)]].append(replace(use, count=len(names), objects=tuple(names), source=source))
        return {name: tuple(uses) for name, uses in found.items()}


def tidy(text: str) -> str:
    """A role's name, or what a kubelet says of its system, may be any text of any length."""
    return (text if text.isprintable() else "".join(filter(str.isprintable, text)))[:MAX_TEXT]


def fitted(inventory: ClusterInventory) -> ClusterInventory:
    """The inventory as it is sent, with as many examples of each use as fit within the bot's limit."""
    for most in _EXAMPLES_PER_USE:
        inventory = _with_few_examples(inventory, most)
        if _size(inventory) < MAX_BYTES:
            return inventory
    while _size(inventory) >= MAX_BYTES:
        inventory = _with_largest_list_cut(inventory)
    return inventory


def _with_few_examples(inventory: ClusterInventory, most: int) -> ClusterInventory:
    lists = {}
    for name in _LISTS.values():
        lists[name] = tuple(replace(use, objects=use.objects[:most]) for use in getattr(inventory, name))
    return replace(inventory, **lists)


def _with_largest_list_cut(inventory: ClusterInventory) -> ClusterInventory:
    """Drops a quarter of the list, and states the gap."""
    name = max(_LISTS.values(), key=lambda name: _size(getattr(inventory, name)))
    uses, gap = getattr(inventory, name), Unread(f"some {name}", "too many for one inventory")
    unread = inventory.unread if gap in inventory.unread else (*inventory.unread, gap)
    return replace(inventory, unread=unread, **{name: uses[: len(uses) * 3 // 4]})


def _size(value: object) -> int:
    return len(msgspec.json.encode(value))
