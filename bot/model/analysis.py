"""What a sync infers from a note's wording. Upstream's own labels are on the change itself."""

from typing import Literal

from msgspec import Struct

from bot.model.lifecycle import Category, Step
from bot.model.version import Version

# Priorities run from about 0 to 100, on one scale for notes, bugs and CVEs.
SEVERE = 75  # From here up, it stops a component or workloads.
SLIGHT = 30  # Below this, it is not worth a place on a report's first screen.
UNKNOWN_HARM = 35  # The priority of a bug whose fix names no symptom.

# The kind of harm that a breaking change does.
Effect = Literal[
    "start", "support", "minimum", "api", "flag", "gate", "lock", "default", "rejection", "requirement", "behavior",
    "eviction", "label", "permission", "field", "feature", "image", "metric", "command", "rename",
]  # fmt: skip

# What a note announces. "removes" is a note under upstream's Deprecation heading that takes effect at once.
# "enables" says outright that a feature is now on by default, while "promotes" only suggests it, as "now beta" does.
Role = Literal["deprecates", "removes", "enables", "promotes", "other"]

# "self-hosted" is for kubeadm and the control plane's flags, which the provider owns on a managed cluster.
# "developers" are those who write Go code or tests against Kubernetes.
Audience = Literal["operators", "self-hosted", "developers"]
Chore = Literal["go", "dependency"]


class Fix(Struct, frozen=True, omit_defaults=True, gc=False):
    """The bug that a note fixes, or that an entry under "Known Issues" describes."""

    harm: str = "a bug"  # A phrase to follow "fixes", such as "a StatefulSet regression".
    serious: str | None = None  # Why the fix is serious: "regression", "panic", "data loss"...
    regression: bool = False
    introduced_in: tuple[Version, ...] = ()  # Where the note says that the bug began. A bare minor is its `.0`.
    promised_in: tuple[Version, ...] = ()  # The patches that a "Known Issues" entry says will have the fix.
    during_upgrade: bool = False  # The upgrade itself sets the bug off, so a later patch cannot undo the harm.
    failure: bool = False  # Something failed or stopped, in a part that many clusters use.
    cosmetic: bool = False  # The bug is in a metric, a log line, an annotation or a test.
    priority: int = UNKNOWN_HARM  # For a cluster that is free of the bug today.


class Breaking(Struct, frozen=True, array_like=True, gc=False):
    effect: Effect
    reason: str  # For people, such as "removes flag --foo".

    def __str__(self) -> str:
        return self.reason


class Statement(Struct, frozen=True, array_like=True, gc=False):
    """What a note says has happened to one flag, gate, metric, API version, label or field."""

    name: str
    category: Category
    step: Step
    components: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    replacement: str | None = None
    value: str | None = None
    due: int | None = None  # The minor in which a deprecated name is to be removed.
    guessed: bool = False  # The name has the shape of a gate, but the note does not call it one.


class Mention(Struct, frozen=True, array_like=True, gc=False):
    """A name in a sentence that says something changes. Unlike a statement, it does not say what happens to it."""

    name: str  # For a plugin, a volume type or a mode, a word in lower case that may be one.
    kind: Literal["flag", "metric", "label", "field", "admission plugin", "volume type", "proxy mode"]
    values: tuple[str, ...] = ()  # For a flag, if the note speaks only of these values of it.
    reshaped: bool = False  # For a metric, whether the note speaks of labels, buckets or units.


class Update(Struct, frozen=True, array_like=True, gc=False):
    """A new version of something that Kubernetes ships with, such as etcd."""

    project: str
    number: tuple[int, ...]


# A step in a feature's life, as a note's own words announce it.
Announced = Literal["added", "alpha", "beta", "ga", "default-changed", "deprecated", "renamed", "locked", "removed"]
RETIRING_STEPS: tuple[Announced, ...] = ("removed", "deprecated")
# "retires gate" locks or removes the gate of a finished feature. "instruments" is about metrics, logs or tests.
AnnouncementKind = Literal["adds", "promotes", "ends", "retires gate", "fixes", "instruments", "other"]


# Some words of a note. Where its text has them verbatim, only their start and end are stored, which saves 2 MB.
Excerpt = str | tuple[int, int]


def excerpt_of(words: str, note_text: str) -> Excerpt:
    start = note_text.find(words)
    return words if start < 0 else (start, start + len(words))


def _words_of(excerpt: Excerpt, note_text: str) -> str:
    return excerpt if isinstance(excerpt, str) else note_text[excerpt[0] : excerpt[1]]


class Passage(Struct, frozen=True, array_like=True, gc=False):
    """One statement of a note, and the steps that it announces."""

    text: Excerpt = ""
    subject: Excerpt = ""  # Its main clause.
    steps: tuple[Announced, ...] = ()

    def text_in(self, note_text: str) -> str:
        return _words_of(self.text, note_text)

    def subject_in(self, note_text: str) -> str:
        return _words_of(self.subject, note_text)


class Announcement(Struct, frozen=True, array_like=True, gc=False):
    """What a note is mainly about, whether or not it names a flag, gate or API. Search ranks by it."""

    kind: AnnouncementKind = "other"
    opening: Passage = Passage()
    endings: tuple[Passage, ...] = ()  # Later statements that deprecate, rename or remove something.
    steps: tuple[tuple[Announced, ...], ...] = ()  # Of each statement of the text, then of its earlier wordings.
    scope: str = ""  # A tool or platform that alone is concerned, such as kubeadm or Windows.
    guide_sections: tuple[int, ...] = ()  # The minors whose part of the deprecation guide it links to.

    def announces(self, *steps: str, within: int | None = None) -> bool:
        """Whether a statement announces one of those steps. `within` counts only so many from the start."""
        return any(step in announced for announced in self.steps[:within] for step in steps)


class NoteAnalysis(Struct, frozen=True, omit_defaults=True, gc=False):
    components: tuple[str, ...] = ()  # Named as their binaries are: kubelet, kube-apiserver, kubeadm...
    role: Role = "other"
    audience: Audience = "operators"
    topics: tuple[str, ...] = ()  # Those of `topics.TOPICS` that are all that the note is about.
    chore: Chore | None = None
    update: Update | None = None
    statements: tuple[Statement, ...] = ()
    mentions: tuple[Mention, ...] = ()
    fix: Fix | None = None
    fixed_cves: tuple[str, ...] = ()  # Those of the change's CVEs that it says it fixes.
    breaking: Breaking | None = None
    announcement: Announcement = Announcement()
    stable_since: int | None = None  # The minor that a note on an old gate recalls, as in "GA since v1.20".
    description: str = ""  # The sentence that says what a feature does, in a note that names a feature gate.
    # Only a note that is urgent, breaking or a deprecation has these three.
    summary: str = ""  # Its first sentence or two, as Markdown.
    advice: str = ""  # The sentence that says what to do, as Markdown.
    priority: int = 0

    @property
    def developer_only(self) -> bool:
        return self.audience == "developers"

    @property
    def self_hosted_only(self) -> bool:
        return self.audience == "self-hosted"

    @property
    def effect(self) -> Effect | None:
        return self.breaking.effect if self.breaking else None

    @property
    def serious(self) -> str | None:
        return self.fix.serious if self.fix else None

    @property
    def regression(self) -> bool:
        return self.fix is not None and self.fix.regression

    @property
    def introduced_in(self) -> tuple[Version, ...]:
        return self.fix.introduced_in if self.fix else ()


RestrictionTopic = Literal["volume type", "admission plugin", "proxy mode", "flag value", "pod security", "permission"]
# "disabled" can be turned back on. Of a flag, both it and "limited" leave no value but `values`.
RestrictionOutcome = Literal["refused", "disabled", "deprecated", "limited"]


class Restriction(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a note says outright of a value, a field or a permission, where the name that holds it stays."""

    topic: RestrictionTopic
    name: str  # A flag, a field, a resource that a role names, or else a choice in lower case and without dashes.
    outcome: RestrictionOutcome
    version: Version
    change: str
    values: tuple[str, ...] = ()  # A flag's values; words for where a field is blocked; verbs, any of which will do.
    components: tuple[str, ...] = ()
    needed_on: str = ""  # The resource on which those verbs are needed.
