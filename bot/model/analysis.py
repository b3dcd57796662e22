"""What we infer from a change's wording. Upstream's own labels are on the change itself.

What a note says outright of a value, a field or a permission, where the name that holds it stays.
"""

from typing import Literal

from msgspec import Struct

from bot.model.version import Version

# The kind of harm that a breaking change does.
Effect = Literal[
    "start", "support", "minimum", "api", "flag", "gate", "lock", "default", "rejection", "requirement", "behavior",
    "eviction", "label", "permission", "field", "feature", "image", "metric", "command", "rename",
]  # fmt: skip


class NoteAnalysis(Struct, frozen=True, omit_defaults=True, gc=False):
    components: tuple[str, ...] = ()  # Named as their binaries are: kubelet, kube-apiserver, kubeadm...
    breaking: str | None = None  # Why it is likely to break something.
    impact: int = 0  # Orders breaking changes: 0 touches only Go developers or tests, 100 stops a component.
    deprecates: bool = False  # Its text announces a deprecation, though upstream has not labelled it as one.
    serious: str | None = None  # Why a fix is serious: "regression", "panic", "data loss"...
    regression: bool = False  # It fixes a regression.
    introduced_in: tuple[Version, ...] = ()  # Where the note says that the fixed fault began; a bare minor is its `.0`.
    developer_only: bool = False  # It matters to Go developers or test authors alone.
    chore: Literal["go", "dependency"] | None = None  # A Go version bump or a dependency update.
    self_hosted_only: bool = False  # It is about kubeadm or a control-plane flag, which a managed provider owns.
    effect: Effect | None = None  # What `breaking` says, for code to decide on.


Topic = Literal["volume type", "admission plugin", "proxy mode", "flag value", "pod security", "permission"]
# "disabled" can be turned back on. Of a flag, both it and "limited" leave no value but `values`.
Outcome = Literal["refused", "disabled", "deprecated", "limited"]


class Restriction(Struct, frozen=True, omit_defaults=True, gc=False):
    topic: Topic
    name: str  # A flag, a field, a resource that a role names, or else a choice in lower case and without dashes.
    outcome: Outcome
    version: Version
    change: str
    values: tuple[str, ...] = ()  # A flag's values; words for where a field is blocked; verbs, any of which will do.
    components: tuple[str, ...] = ()
    needed_on: str = ""  # The resource on which those verbs are needed.
