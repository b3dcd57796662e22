"""What a text uses. It holds names and lines, and no value that could be a secret."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bot.check.readers.namespaces import Namespaces

UNNAMED = ""  # The component of a flag or gate where the text names no program.
NO_PROGRAM = "the text does not say which program gets it"
GUARDED = "the template may leave it out for this version"


class Place(NamedTuple):
    file: str
    line: int
    doubt: str = ""  # Why what stands here may never reach Kubernetes. In doubt, nothing counts as breaking.


class Resource(NamedTuple):
    api_version: str
    kind: str
    place: Place
    last_applied: bool = False


class Flag(NamedTuple):
    name: str
    component: str
    place: Place
    subcommand: tuple[str, ...] = ()  # For kubectl and kubeadm, the first words, which start with one.
    value: str | None = None  # Only of an enumeration (see `enumerations`), and "" is a value.
    field: str = ""  # The key, where a tool spells the flag as a field, as kOps does. The name is then a guess.


class Gate(NamedTuple):
    name: str
    value: bool | None  # None where a template or a variable supplies it.
    component: str
    place: Place


class Word(NamedTuple):
    """A metric, label, annotation or field."""

    name: str
    place: Place
    kind: str = ""  # Of the object that it stands in.
    component: str = UNNAMED
    parent: str = ""  # The key above a field's.

    @property
    def is_distinctive(self) -> bool:
        """A metric or a label is Kubernetes' wherever it stands. Any file may have a key like one of its fields."""
        return "/" in self.name or "_" in self.name


class Choice(NamedTuple):
    name: str
    topic: Literal["admission plugin", "volume type", "proxy mode"]
    place: Place


class Field(NamedTuple):
    """One path in the objects of one kind in one file. A path's parents have records of their own."""

    api_version: str  # Empty in a patch that gives only the kind.
    kind: str
    path: str  # As `spec.containers.livenessProbe.httpGet.host`: the items of a list add nothing to it.
    value: str | None  # Only of an enumeration or a boolean. Each value has a record of its own.
    file: str
    doubt: str
    lines: list[int]

    @property
    def places(self) -> list[Place]:
        return [Place(self.file, line, self.doubt) for line in self.lines]


class Grant(NamedTuple):
    """What all the rules of one Role or ClusterRole allow on a resource that one of them names."""

    group: str  # Empty for the core group. It may be `*`, as may the resource and a verb.
    resource: str  # With its subresource, as in `pods/exec`.
    verbs: frozenset[str]
    place: Place


class Settings(NamedTuple):
    """One command line or configuration file of a component."""

    component: str
    names: frozenset[str]  # The flags or fields that it sets, each as `setting_name` gives it.
    place: Place
    is_file: bool


@dataclass(slots=True)
class Inventory:
    resources: list[Resource] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    gates: list[Gate] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    switched: list[Resource] = field(default_factory=list)  # API versions in `--runtime-config`, with no kind.
    settings: list[Settings] = field(default_factory=list)
    binary: list[str] = field(default_factory=list)  # Files of a folder that hold no text.
    scanned: list[str] = field(default_factory=list)  # Files that are not valid YAML.
    unrecognised: list[str] = field(default_factory=list)  # Files with nothing to check.
    untyped: list[Place] = field(default_factory=list)  # Objects whose API version or kind cannot be read.
    other_programs: int = 0
    rules: int = 0  # Prometheus rules.
    fields: list[Field] = field(default_factory=list)  # Of Kubernetes' own kinds and configuration files.
    grants: list[Grant] = field(default_factory=list)
    ignored: dict[str, list[str]] = field(default_factory=dict)  # By file, the subjects that its comments ignore.
    unparsed: list[str] = field(default_factory=list)  # Terraform files that are not valid HCL.
    namespaces: Namespaces = field(default_factory=Namespaces)

    @property
    def size(self) -> int:
        """How much has been recognised, apart from words."""
        found = len(self.resources) + len(self.flags) + len(self.gates) + len(self.settings)
        return found + self.rules + self.other_programs


def spoken(file: str) -> str:
    """On one line, so that no name can pass for a line of the report."""
    if file == "-":
        return "standard input"
    return file if file.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in file)


def setting_name(name: str) -> str:
    """The same for a flag and its field: `--fail-cgroupv1` and `failCgroupV1`."""
    return name.rpartition(".")[2].replace("-", "").lower()
