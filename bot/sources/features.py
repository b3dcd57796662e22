"""Reads a minor's feature gate list, and the list of Kubernetes Enhancement Proposals (KEPs)."""

import re

from msgspec import Struct

from bot.errors import Unreadable
from bot.model.lifecycle import GateList, GateSpec
from bot.model.reference import Kep, KepList
from bot.model.version import first_minor_in, minor_name, parse_version
from bot.sources.formats import load_json, load_yaml

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]{0,99}")
_BOOLEANS = {"true": True, "false": False}
_NUMBER = re.compile(r"[0-9]{1,6}")
_GATE = re.compile(r"[A-Za-z][A-Za-z0-9]+")  # Not `n/a`, or a pattern such as `CSIMigration{vendor}`.


def read_gates(text: str, minor: int) -> GateList:
    """Refuses the whole list if any of it is malformed, since a gate that went missing would read as removed."""
    entries = load_yaml(text, f"The feature gate list of {minor_name(minor)}")
    if not isinstance(entries, list) or not entries:
        raise Unreadable(f"The feature gate list of {minor_name(minor)} holds no gates.")
    gates = {}
    for position, entry in enumerate(entries, 1):
        try:
            name, specs = entry["name"], [_read_spec(spec) for spec in entry["versionedSpecs"]]
            if not specs or not _NAME.fullmatch(name):
                raise ValueError(name)
        except (KeyError, TypeError, ValueError) as error:
            raise Unreadable(
                f"Entry {position} in the feature gate list of {minor_name(minor)} is not a gate."
            ) from error
        gates[name] = tuple(sorted(specs, key=lambda spec: spec.minor))
    return GateList(minor, gates)


def _read_spec(spec: dict[str, str]) -> GateSpec:
    typed = parse_version(spec["version"])
    stage = spec.get("preRelease") or "GA"  # Go's constant for GA is the empty string.
    if typed is None or not _NAME.fullmatch(stage):
        raise ValueError(spec)
    return GateSpec(
        typed.version.minor, _BOOLEANS[spec["default"]], _BOOLEANS[spec.get("lockToDefault", "false")], stage
    )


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
    milestones = {}
    for stage, planned in (proposal.milestone or {}).items():
        if minor := first_minor_in(planned or ""):
            milestones[stage] = minor
    return Kep(
        number,
        " ".join((proposal.title or "").split()),
        f"https://github.com/kubernetes/enhancements/issues/{number}",
        (proposal.owning_sig or "").removeprefix("sig-"),
        "" if "|" in status else status.partition(" ")[0],  # An unedited template lists every status.
        (proposal.stage or "").lower() if (proposal.stage or "").isalpha() else "",
        first_minor_in(proposal.latest_milestone or ""),
        milestones,
        tuple(dict.fromkeys(name[0].upper() + name[1:] for name in names if _GATE.fullmatch(name))),
    )
