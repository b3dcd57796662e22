"""Reads a minor's `versioned_feature_list.yaml`.

Reads `keps.json`.
"""

import re

from msgspec import Struct

from bot.errors import Unreadable
from bot.model.lifecycle import GateList, GateSpec
from bot.model.reference import Kep, KepList
from bot.sources.formats import load_json, load_yaml

_VERSION = re.compile(r"1\.(\d{1,3})(?:\.\d+)?", re.ASCII)
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]{0,99}")
_BOOLEANS = {"true": True, "false": False}


def read_gates(text: str, minor: int) -> GateList:
    """Refuses the whole list if any of it is malformed, since a gate that went missing would read as removed."""
    entries = load_yaml(text, f"The feature gate list of 1.{minor}")
    if not isinstance(entries, list) or not entries:
        raise Unreadable(f"The feature gate list of 1.{minor} holds no gates.")
    gates = {}
    for position, entry in enumerate(entries, 1):
        try:
            name, specs = entry["name"], [_read_spec(spec) for spec in entry["versionedSpecs"]]
            if not specs or not _NAME.fullmatch(name):
                raise ValueError(name)
        except (KeyError, TypeError, ValueError) as error:
            raise Unreadable(f"Entry {position} in the feature gate list of 1.{minor} is not a gate.") from error
        gates[name] = tuple(sorted(specs, key=lambda spec: spec.minor))
    return GateList(minor, gates)


def _read_spec(spec: dict[str, str]) -> GateSpec:
    version = _VERSION.fullmatch(spec["version"])
    stage = spec.get("preRelease") or "GA"  # Go's constant for GA is the empty string.
    if version is None or not _NAME.fullmatch(stage):
        raise ValueError(spec)
    return GateSpec(int(version[1]), _BOOLEANS[spec["default"]], _BOOLEANS[spec.get("lockToDefault", "false")], stage)


_MINOR = re.compile(r"v?1\.([0-9]{1,3})\b")
_NUMBER = re.compile(r"[0-9]{1,6}")
_GATE = re.compile(r"[A-Za-z][A-Za-z0-9]+")  # Not `n/a`, or a pattern such as `CSIMigration{vendor}`.


class _Gate(Struct):
    name: str | None = None


class _Proposal(Struct, rename="camel"):
    name: str | None = None
    title: str | None = None
    kep_number: str | int | None = None
    owning_sig: str | None = None
    status: str | None = None
    stage: str | None = None
    latest_milestone: str | None = None
    milestone: dict[str, str | None] | None = None
    feature_gates: list[_Gate] | None = None


def read_keps(text: str) -> KepList:
    keps: dict[int, Kep] = {}
    for proposal in load_json(text, list[_Proposal], "a list of KEPs"):
        # Its folder's number is that of its tracking issue, where a copied `kep-number` can be another KEP's.
        named = _NUMBER.match(proposal.name or "") or _NUMBER.fullmatch(str(proposal.kep_number))
        if named and (number := int(named[0])) and proposal.title:
            keps.setdefault(number, _kep(number, proposal))
    if not keps:
        raise Unreadable("it names no KEP")
    return KepList(tuple(kep for _, kep in sorted(keps.items())))


def _kep(number: int, proposal: _Proposal) -> Kep:
    status = (proposal.status or "").lower()
    names = [gate.name or "" for gate in proposal.feature_gates or ()]
    return Kep(
        number,
        " ".join((proposal.title or "").split()),
        f"https://github.com/kubernetes/enhancements/issues/{number}",
        (proposal.owning_sig or "").removeprefix("sig-"),
        "" if "|" in status else status.partition(" ")[0],  # The template lists them all.
        (proposal.stage or "").lower() if (proposal.stage or "").isalpha() else "",
        _minor(proposal.latest_milestone),
        {stage: minor for stage, planned in (proposal.milestone or {}).items() if (minor := _minor(planned))},
        tuple(dict.fromkeys(name[0].upper() + name[1:] for name in names if _GATE.fullmatch(name))),
    )


def _minor(milestone: str | None) -> int | None:
    found = _MINOR.match((milestone or "").strip())
    return int(found[1]) if found else None
