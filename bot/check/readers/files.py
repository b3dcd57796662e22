"""From a file's text to what it uses, whatever its format."""

import re
from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from bot.check.ignoring import ignored_by_comments
from bot.check.readers import limits, programs
from bot.check.readers.command_lines import CommandReader
from bot.check.readers.cross_file import CrossFile
from bot.check.readers.fields import FieldReader
from bot.check.readers.names import NameReader
from bot.check.readers.objects import ObjectReader
from bot.check.readers.outline import outline
from bot.check.readers.programs import OTHER
from bot.check.readers.shell import lift_heredocs
from bot.check.readers.templates import version_branches, without_comments
from bot.check.readers.terraform_pins import TerraformPins
from bot.check.readers.text import clean, decode, documents, split_json, straighten
from bot.check.readers.tree import Items, Mapping, Node, NotYaml, Scalar, TreeBuilder
from bot.check.usage import PINS, SETTINGS, UNNAMED, FileLine, Inventory, file_label, is_distinctive
from bot.errors import BadInput

_TERRAFORM_SUFFIXES = (".tf", ".tfvars", ".tofu", ".hcl")
_LONG = 2**20  # Characters from which a list is read item by item. Nobody types curly quotes into so long a text.
_STARTS_HCL_BLOCK = re.compile(
    r'^(?:(?:resource|data|module|variable|provider)(?: "[\w-]++"){1,2}|locals|terraform) \{', re.M
)
_TERRAFORM_JSON_SUFFIXES = (".tf.json", ".tofu.json")
# The keys that the top level of such a file may have.
_TERRAFORM_KEYS = {"resource", "data", "module", "variable", "locals", "output", "provider", "terraform", "//"}
_TERRAFORM_KEYS |= {"moved", "import", "removed", "check", "ephemeral"}
# Signs that a text is YAML or JSON worth parsing, and no mere script or prose.
_HOLDS_OBJECTS = re.compile(
    r"""^[ \t-]*+"?(?:kind|expr|dependencies|helmCharts|machine|cluster|op|action
                     |\w{0,20}?(?:[eE]xtra_?[aA]rgs|[fF]eature_?[gG]ates))"?:
      | \bmetric_names: | apiVersion\\*+["']?: | \A\s*+\[?\s*+\{""",
    re.M | re.X,
)
# Signs that text which could not be parsed was meant to configure Kubernetes: an object, a setting or a chart.
_CONFIGURES_KUBERNETES = re.compile(
    r"""^[ \t{-]*+"?(?:apiVersion|kind|containers|expr|kube\w{0,40}|(?i:\w{0,20}?(?:extra_?args|feature_?gates)))"?:
      | \.Values\b | \{\{-?\ *+include\ " """,
    re.M | re.X,
)
_KUBERNETES_IN_TERRAFORM = re.compile(
    r"kube|k8s|helm|(?<![a-z])(?:eks|aks|gke)(?![a-z])|container_(?:cluster|node)", re.I
)
_MAY_HOLD_OBJECTS = (".yaml", ".yml", ".json", *_TERRAFORM_SUFFIXES)  # Even if they are binary, as when encrypted.
_TEMPLATED = re.compile(r"\{[{%]")
# No real key looks like this, but a command line with a colon in it parses as one.
_SHELL_KEY = re.compile(r"=|\s--|^--|\n")


class File(NamedTuple):
    name: str
    content: bytes
    chosen: bool = True  # The user named it, so binary content is an error. In a folder it is only a gap.


def read_files(files: Iterable[File], wanted: Container[str]) -> Inventory:
    """Every object, flag and gate of the files, and their uses of the `wanted` words."""
    inventory, cross_file, terraform, has_text = Inventory(), CrossFile(), TerraformPins(), False
    for file in files:
        try:
            if len(file.content) > limits.MAX_BYTES:
                raise limits.too_large(limits.MAX_BYTES)
            text = decode(file.content)
            if text is None and file.chosen:
                raise BadInput(f"{file_label(file.name)} is a binary file, so nothing was checked.")
            if text is None:
                inventory.binary.append(file.name)
                if file.name.lower().endswith(_MAY_HOLD_OBJECTS):
                    inventory.unread.append(file.name)
            else:
                text = clean(text)
                has_text |= bool(text) and not text.isspace()
                _read_file(file.name, text, wanted, inventory, cross_file, terraform)
        except limits.OverLimit as error:
            raise BadInput(f"{file_label(file.name)} {error}") from None
    if not has_text:
        names = inventory.unrecognised + inventory.binary
        cause = (
            f"{file_label(names[0])} is empty" if len(names) == 1 and not inventory.binary else "no file holds any text"
        )
        raise BadInput(f"Nothing was checked: {cause}.")
    with_pins = terraform.read()
    cross_file.add_to(inventory)
    with_pins |= {pin.origin for pin in inventory.of(*PINS)}
    inventory.unrecognised = [name for name in inventory.unrecognised if name not in with_pins]
    return inventory


def _read_file(
    name: str, text: str, wanted: Container[str], inventory: Inventory, cross_file: CrossFile, terraform: TerraformPins
) -> None:
    recognised, names = _count_recognised(inventory), inventory.count("name")
    text = without_comments(text)
    if branches := list(version_branches(text)):
        inventory.branches[name] = branches
    guarded = frozenset(line for branch in branches for line in range(branch.first, branch.last + 1))
    commands = CommandReader(inventory, name, cross_file, guarded=guarded)
    reader = _Reader(commands, NameReader(inventory, partial(FileLine, name), wanted), terraform)
    if ignored := ignored_by_comments(text):
        inventory.ignored[name] = ignored
    is_terraform = name.lower().endswith(_TERRAFORM_SUFFIXES)
    if is_terraform and len(text) > limits.MAX_HCL:
        raise limits.too_large(limits.MAX_HCL)
    may_be_hcl = is_terraform or (len(text) <= limits.MAX_HCL and _STARTS_HCL_BLOCK.search(text))
    if not (may_be_hcl and reader.terraform(text if '"' in text else straighten(text))):
        reader.text(Scalar(text, 1, True), _Place(programs.by_file(name) or UNNAMED))
        if is_terraform:
            inventory.unparsed.append(name)
        elif reader.scanned:
            inventory.scanned.append(name)
        if reader.unread or (is_terraform and _KUBERNETES_IN_TERRAFORM.search(text)):
            inventory.unread.append(name)
    new_names = inventory.usages.get("name", [])[names:]
    if _count_recognised(inventory) == recognised and not any(is_distinctive(usage.name) for usage in new_names):
        inventory.unrecognised.append(name)


def _count_recognised(inventory: Inventory) -> int:
    return (
        inventory.count("api", "flag", "gate", "etcd flag", *SETTINGS)
        + inventory.rules
        + inventory.queries
        + inventory.other_programs
    )


class _Place(NamedTuple):
    """Where a text stands: it is a file, or lies within a string or a heredoc of one."""

    owner: str  # The program that gets flags which name none.
    depth: int = 0  # How many strings or heredocs are around it.
    uncertainty: str = ""  # Why its commands may never be run.
    applied: bool = True  # Its objects go to the API server.


class _Reader:
    """Reads one file. Each document is parsed if it can be, and otherwise scanned by its indentation."""

    def __init__(self, commands: CommandReader, names: NameReader, terraform: TerraformPins) -> None:
        self.scanned = False  # Some document of it was meant as YAML, and is not valid.
        self.unread = False  # Such a document was meant for Kubernetes.
        self._commands = commands
        self._names = names
        self._terraform = terraform
        self._fields = FieldReader(commands.inventory, commands.file)
        self._scanned_fields = FieldReader(
            commands.inventory, commands.file, "the text is not valid YAML, and was only scanned"
        )
        self._trees = TreeBuilder()
        self._ordinary_keys: set[str] = set()

    def text(self, source: Scalar, place: _Place) -> None:
        """Any number of documents, or a script with documents in it."""
        limits.EMBEDDING.enforce(place.depth)
        source, heredocs = lift_heredocs(source, _HOLDS_OBJECTS.search)
        for body, piped in heredocs:
            applied = place.applied or (piped and not place.uncertainty)
            self.text(body, place._replace(depth=place.depth + 1, applied=applied))
        for line, document in documents(source.text):
            for breaks, part, is_json in split_json(document):
                scanned = self._document(Scalar(part, source.line_after(line - 1 + breaks), source.spread), place)
                # Lines beside valid JSON, such as kubectl's warnings, do not make the file invalid.
                is_stray = not is_json and len(part) < len(document) and not _HOLDS_OBJECTS.search(part)
                if scanned and place.applied and not is_stray:
                    self.scanned = True
                    self.unread |= bool(_CONFIGURES_KUBERNETES.search(part))

    def terraform(self, source: str | Mapping) -> bool:
        """Reads HCL text, or the tree of a `.tf.json` file. Returns False if the text is not HCL."""
        # Imported here, since loading the grammar takes longer than most checks.
        from bot.check.readers.hcl import NotHcl
        from bot.check.readers.terraform import read_terraform

        inventory = self._commands.inventory
        try:
            for tree, renamed, manifest_line, resource in read_terraform(source):
                before = inventory.count("api"), len(inventory.untyped)
                if resource and isinstance(tree, Mapping):
                    self._terraform.note(resource, tree, self._commands)
                if isinstance(tree, Scalar):
                    self.text(tree, _Place(OTHER, 1))
                else:
                    commands = replace(self._commands, is_hcl=bool(resource))
                    self._objects(tree, commands, _Place(OTHER), None if renamed else self._fields)
                if manifest_line and (inventory.count("api"), len(inventory.untyped)) == before:
                    # It comes from a file or a variable, as in `yamldecode(file("web.yaml"))`.
                    inventory.untyped.append(FileLine(self._commands.file, manifest_line))
        except NotHcl:
            return False
        return True

    def _is_terraform_json(self, root: Mapping) -> bool:
        """A paste has no name, so there its keys must tell."""
        keys = {key.text for key, _ in root.pairs}
        is_named = self._commands.file.lower().endswith(_TERRAFORM_JSON_SUFFIXES)
        return is_named or (keys <= _TERRAFORM_KEYS and isinstance(root.get("resource"), Mapping | Items))

    def _document(self, source: Scalar, place: _Place) -> bool:
        """Returns whether it was meant as YAML, and could only be scanned."""
        taken = 0

        def take(single: Node) -> None:
            nonlocal taken
            taken += 1
            self._objects(single, self._commands, place, self._fields)

        try:
            root = self._compose(source, take)
            if _is_script(root):
                raise NotYaml
        except NotYaml:
            return self._scan(source, place, taken)
        if isinstance(root, Mapping) and not place.depth and self._is_terraform_json(root):
            self.terraform(root)
        elif root is not None:
            self._objects(root, self._commands, place, self._fields)
        return False

    def _scan(self, source: Scalar, place: _Place, taken: int) -> bool:
        """Reads text that is not valid YAML. `taken` items of a list were read before the parser failed."""
        scan = outline(straighten(source.text), source.line, source.spread, self._trees)
        root = _fragment(scan.root)
        if isinstance(listed := root.get("items") if isinstance(root, Mapping) else root, Items):
            del listed.items[:taken]
        commands = replace(self._commands, may_be_foreign="{{- define" in source.text)
        self._objects(root, commands, place, self._scanned_fields)
        if scan.rest.strip():
            # Flags that fell out of an object belong to whatever program that object runs.
            in_object = isinstance(root, Mapping) and root.get("kind")
            rest = Scalar(scan.rest, source.line, source.spread)
            self._script(rest, OTHER if in_object else place.owner, place.uncertainty)
            if not (place.depth or in_object):
                self._names.prose(rest)
        return bool(scan.root.pairs or _TEMPLATED.search(source.text))

    def _compose(self, source: Scalar, take: Callable[[Node], None]) -> Node | None:
        if len(source.text) > _LONG:
            return self._trees.compose(source.text, source.line, source.spread, take)
        straight = straighten(source.text)
        try:
            return self._trees.compose(straight, source.line, source.spread)
        except NotYaml:
            if straight == source.text:
                raise
            # The curly quotes were inside a quoted string.
            return self._trees.compose(source.text, source.line, source.spread)

    def _objects(self, root: Node, commands: CommandReader, place: _Place, fields: FieldReader | None) -> None:
        def embedded(text: Scalar, uncertainty: str) -> None:
            """A file inside a string, as a ConfigMap holds the kubelet's configuration."""
            if _HOLDS_OBJECTS.search(text.text):
                self.text(text, _Place(OTHER, place.depth + 1, uncertainty, applied=False))
            else:
                self._script(text, OTHER, uncertainty)

        reader = ObjectReader(commands, self._names, embedded, self._ordinary_keys, fields)
        reader.read(root, place.owner, place.applied)

    def _script(self, script: Scalar, owner: str, uncertainty: str) -> None:
        replace(self._commands, uncertainty=uncertainty).script(script, owner)
        self._names.script(script)


def _fragment(root: Mapping) -> Node:
    """Lines cut from a manifest may start in the middle of a list, which is most often a container's arguments."""
    if not root.pairs or root.pairs[0][0].text or root.get("kind"):
        return root
    (key, first), *others = root.pairs
    return Mapping([(Scalar("args", key.line), first), *others]) if others else first


def _is_script(root: Node | None) -> bool:
    """Whether YAML made sense of a command line or a unit file only by chance."""
    if isinstance(root, Mapping):
        if len(root.pairs) == 1 and " " in root.pairs[0][0].text and isinstance(root.pairs[0][1], Scalar):
            return True
        return bool(_SHELL_KEY.search(" ".join([key.text for key, _ in root.pairs])))
    return isinstance(root, Scalar) and bool(root.text)
