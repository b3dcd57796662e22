"""What becomes of a feature gate, flag, API, field, metric, label or allowed value over the releases.

Sync builds one `Lifecycle` for each of them. Commands ask it for a state or a replacement, and decide neither again.
"""

import re
from typing import Literal, get_args

from msgspec import Struct, field
from msgspec.structs import replace

from bot.model.version import Version

Category = Literal["flag", "gate", "metric", "api", "label", "field", "value"]
Step = Literal["added", "beta", "ga", "default-changed", "deprecated", "renamed", "locked", "removed"]
STEPS: tuple[Step, ...] = get_args(Step)  # In the order in which they happen within one release.
ENDINGS: tuple[Step, ...] = ("removed", "renamed")
STAGE_OF_STEP: dict[Step, str] = {"beta": "Beta", "ga": "GA", "deprecated": "Deprecated"}
# The kind of source that a fact rests on. All but the first are upstream's data.
SourceKind = Literal[
    "release note",
    "API spec",
    "flag reference",
    "configuration reference",
    "metrics reference",
    "gate list",
    "deprecation guide",
    "support calendar",
    "support table",
    "skew policy",
    "API server",
    "upgrade notes",
    "documentation",
]
ANY_LATER_MINOR = 999
_BOOLEANS: dict[str | None, bool] = {"true": True, "false": False}
# Groups under k8s.io that an add-on's definitions serve, and so no version of Kubernetes removes.
_ADD_ON_GROUPS = (
    *("gateway.", "policy.networking.", "autoscaling.", "kops.", "migration."),
    *("snapshot.", "groupsnapshot.", "populator.", "cbt."),
)


class GateSpec(Struct, frozen=True, array_like=True):
    minor: int
    default: bool
    locked: bool
    stage: str  # Upstream's `preRelease`: Alpha, Beta, GA or Deprecated.


class GateList(Struct, frozen=True, tag=True):
    minor: int
    gates: dict[str, tuple[GateSpec, ...]]  # Each gate's specs, oldest first.


class Replacement(Struct, frozen=True, omit_defaults=True, gc=False):
    """What to use instead: an API version, or the name of another flag, field or metric."""

    name: str = field(name="api_version")
    since: int | None = None  # The first minor that has it.
    until: int | None = None  # The minor that removes it in turn.
    exact: bool = True  # False if minors before `since` may have it too.

    def is_in(self, minor: int) -> bool:
        return (self.since or 0) <= minor and not self.is_removed_in(minor)

    def is_removed_in(self, minor: int) -> bool:
        return self.until is not None and self.until <= minor


def group_of(api_version: str) -> str:
    """Empty for the core group."""
    return api_version.rpartition("/")[0]


def is_custom_api(api_version: str) -> bool:
    """Whether a custom resource definition serves it, and not Kubernetes itself."""
    group = group_of(api_version)
    return "." in group and (not group.endswith(".k8s.io") or group.startswith(_ADD_ON_GROUPS))


def maturity(api_version: str) -> tuple[int, ...]:
    """Kubernetes' own order of versions: alphas, betas, then stable ones, each by their numbers."""
    version = api_version.rpartition("/")[2]
    numbers = [int(number) for number in re.findall(r"\d+", version)]
    if "alpha" in version:
        return 0, *numbers
    return (1, *numbers) if "beta" in version else (2, *numbers)


class ApiRemoval(Struct, frozen=True, omit_defaults=True):
    api_version: str
    kind: str  # Empty where a note removes every kind of that API version.
    removed_in: int
    url: str
    replacements: tuple[Replacement, ...] = ()  # As its source names them. For advice, ask its Lifecycle.
    advice: str = ""  # What to use where no API version replaces it.
    change: str | None = None  # The id of the change that says so, where the guide does not.
    in_spec: bool = False  # It is known from the API spec, and `change` only explains it.

    @property
    def name(self) -> str:
        return f"{self.api_version} {self.kind}".strip()

    @property
    def source(self) -> SourceKind:
        if self.in_spec:
            return "API spec"
        return "release note" if self.change else "deprecation guide"


class DeprecationGuide(Struct, frozen=True, tag=True):
    removals: tuple[ApiRemoval, ...]


class Event(Struct, frozen=True, omit_defaults=True, gc=False):
    """One step in a lifecycle, as upstream's data or a note tells it."""

    name: str  # As upstream spells it: `--some-flag`, `SomeGate`, `policy/v1beta1 PodDisruptionBudget`.
    category: Category
    step: Step
    version: Version  # A final release.
    url: str
    components: tuple[str, ...] = ()  # Whose flag, field or gate it is; empty if the source does not say.
    replacement: str | None = None
    value: str | None = None  # The new default, or the value that it is locked to.
    change: str | None = None  # The id of the change that says so, or that explains what the data shows.
    commands: tuple[str, ...] = ()  # If set, only these lose or gain the flag: `kubectl run`, `kubeadm upgrade node`.
    due: int | None = None  # The minor in which a deprecation says that it will be removed.
    source: SourceKind = "release note"
    maybe_hidden: bool = False  # The flag left its page, and no source says that the program refuses it.
    exact: bool = True  # False where the source dates it only to within a minor.
    was: str | None = None  # The default before.
    suffixes: tuple[str, ...] = ()  # Those of a metric's series, such as `_bucket`.


def in_order(event: Event) -> tuple[Version, int, str]:
    """The key that sorts events from oldest to newest."""
    return event.version, STEPS.index(event.step), event.name


class State(Struct, frozen=True, omit_defaults=True, gc=False):
    """How something stands in one release, with the source that says so."""

    status: Literal["present", "removed", "unknown"]
    default: bool | None = None  # Whether a gate is on by default. None where no source says.
    locked: bool = False
    stage: str = ""  # Alpha, Beta, GA or Deprecated; empty where no source says.
    since: int | None = None  # The minor that removed it, locked it, or else last changed it.
    exact: bool = True  # False if it may have been removed before `since`.
    url: str = ""
    change: str | None = None  # The id of the change that says so, where a note does.
    source: SourceKind = "release note"
    removal: Event | None = None  # The event that removed or renamed it.
    deprecation: Event | None = None  # The event that first deprecated it.

    def after(self, event: Event) -> "State":
        if self.status == "removed" and event.step != "added":
            return self
        cited = State("present", since=event.version.minor, url=event.url, change=event.change, source=event.source)
        if event.step in ENDINGS:
            return replace(cited, status="removed", exact=event.exact, removal=event)
        deprecation = None if event.step == "added" else self.deprecation
        return replace(
            self if self.locked else cited,  # A locked gate goes on citing its lock.
            default=_BOOLEANS.get(event.value, self.default),
            locked=self.locked or (event.step == "locked" and event.value in _BOOLEANS),
            stage=STAGE_OF_STEP.get(event.step, self.stage),
            deprecation=deprecation or (event if event.step == "deprecated" else None),
        )


class Period(Struct, frozen=True, array_like=True, gc=False):
    """A run of minors with one state. Both ends are included."""

    first: int
    last: int
    state: State


class Lifecycle(Struct, frozen=True, omit_defaults=True, gc=False):
    category: Category
    name: str  # As upstream spells it now.
    component: str = ""  # The program that has a flag or field, "kubeadm" for its own gates, or a value's topic.
    command: str = ""  # Set where a flag fares differently in one command, such as `kubectl run`.
    events: tuple[Event, ...] = ()  # Oldest first.
    periods: tuple[Period, ...] = ()  # What upstream's lists and references show, which overrules the events.
    replacements: tuple[Replacement, ...] = ()  # Its replacements and theirs, the preferred one first.
    old_names: tuple[str, ...] = ()  # A gate's earlier spellings.
    api_removal: ApiRemoval | None = None

    def state_at(self, version: Version) -> State:
        for period in self.periods:
            if period.first <= version.minor <= period.last:
                return period.state
        state = State("unknown")
        for event in self.events:
            if event.version <= version.final:
                state = state.after(event)
        return state

    def replacement(self, target: Version | None = None, start: Version | None = None) -> Replacement | None:
        """What to use instead on the target, or with no target on the newest release.

        It is never something that the target has removed. One that `start` has too is preferred, since it lets
        people change their files before they change their cluster.
        """
        target = target or Version(ANY_LATER_MINOR)
        usable = [each for each in self.replacements if each.is_in(target.minor)]
        if usable:
            return next((each for each in usable if start and each.is_in(start.minor)), usable[0])
        if self.state_at(target).status == "removed":
            return None
        # It still works on the target, so there is time to wait for a replacement that comes later.
        return next((each for each in self.replacements if not each.is_removed_in(target.minor)), None)

    def removal_after(self, version: Version) -> Event | None:
        """The first event that removes or renames it in a later release."""
        return next((each for each in self.events if each.step in ENDINGS and each.version > version.final), None)

    def came_back_after(self, version: Version) -> bool:
        return any(event.step == "added" and event.version > version for event in self.events)

    def stable_since(self) -> int | None:
        """The minor in which a gate's feature went GA. The gate itself may be locked and removed much later."""
        return next((period.first for period in self.periods if period.state.stage == "GA"), None)


class GateChange(Struct, frozen=True, omit_defaults=True):
    """The net change to a feature gate between two minors."""

    name: str
    event: Literal["removed", "locked", "default-changed", "new-on"]
    minor: int
    url: str
    value: bool | None = None  # Its default in the later minor.
    change: str | None = None
    kubeadm: bool = False  # One of kubeadm's own gates, which are a separate set.
