"""Reads a minor's `versioned_feature_list.yaml`."""

import re

import yaml

from bot.errors import Unreadable
from bot.model.lifecycle import GateList, GateSpec

# The base loaders leave every scalar a string, so that an unquoted 1.30 does not become 1.3.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MAX_DEPTH = 20
_VERSION = re.compile(r"1\.(\d{1,3})(?:\.\d+)?", re.ASCII)
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]{0,99}")
_BOOLEANS = {"true": True, "false": False}


def read_gates(text: str, minor: int) -> GateList:
    """Refuses the whole list if any of it is malformed, since a gate that went missing would read as removed."""
    try:
        _refuse_deep_nesting(text)
        entries = yaml.load(text, _LOADER)
    except yaml.YAMLError as error:
        raise Unreadable(f"The feature gate list of 1.{minor} is not valid YAML.") from error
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


def _refuse_deep_nesting(text: str) -> None:
    """libyaml's composer recurses without a limit, and would crash the process."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_DEPTH:
            raise yaml.YAMLError("nested too deeply")


def _read_spec(spec: dict[str, str]) -> GateSpec:
    version = _VERSION.fullmatch(spec["version"])
    stage = spec.get("preRelease") or "GA"  # Go's constant for GA is the empty string.
    if version is None or not _NAME.fullmatch(stage):
        raise ValueError(spec)
    return GateSpec(int(version[1]), _BOOLEANS[spec["default"]], _BOOLEANS[spec.get("lockToDefault", "false")], stage)
