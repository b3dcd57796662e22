"""The lives of APIs, feature gates and other identifiers."""

from typing import Literal

from msgspec import Struct

from bot.model.version import Version

Category = Literal["flag", "gate", "metric", "api", "label", "field"]
Step = Literal["added", "beta", "ga", "default-changed", "deprecated", "renamed", "locked", "removed"]


class GateSpec(Struct, frozen=True, array_like=True):
    minor: int
    default: bool
    locked: bool
    stage: str  # Upstream's `preRelease`: Alpha, Beta, GA or Deprecated.


class GateList(Struct, frozen=True, tag=True):
    minor: int
    gates: dict[str, tuple[GateSpec, ...]]  # Each gate's specs, oldest first.


class Replacement(Struct, frozen=True):
    api_version: str
    since: int | None = None  # The minor that first serves it.


class ApiRemoval(Struct, frozen=True, omit_defaults=True):
    api_version: str
    kind: str  # Empty where a note removes every kind of that API version.
    removed_in: int
    url: str
    replacements: tuple[Replacement, ...] = ()  # The preferred one first.
    advice: str = ""  # What to use where no API version replaces it.
    change: str | None = None  # The id of the change that says so, where the guide does not.


class DeprecationGuide(Struct, frozen=True, tag=True):
    removals: tuple[ApiRemoval, ...]


class Event(Struct, frozen=True, omit_defaults=True, gc=False):
    """One step in an identifier's life, as a note, a gate list or the deprecation guide tells it."""

    name: str  # As upstream spells it: `--some-flag`, `SomeGate`, `policy/v1beta1 PodDisruptionBudget`.
    category: Category
    step: Step
    version: Version  # A final release.
    url: str
    components: tuple[str, ...] = ()  # Whose flag, field or gate it is; empty if the source does not say.
    replacement: str | None = None
    value: str | None = None  # The new default, or the value that it is locked to.
    change: str | None = None  # The id of the change that says so.
