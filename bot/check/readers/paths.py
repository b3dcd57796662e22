"""The path of every field of an object."""

import re
from dataclasses import dataclass, field

from bot.check.readers.enumerations import FIELDS, FREE_FORM, kept_value
from bot.check.readers.outline import PLACEHOLDER
from bot.check.readers.tree import Items, Mapping, Node, Scalar
from bot.check.usage import GUARDED, UNNAMED, FileLine, Inventory, Usage

_NAME = re.compile(r"[A-Za-z][\w-]{0,62}", re.ASCII)
_NOT_CONFIGURATION = ("apiVersion", "kind", "status")
_UNSET = ("", "null", "~")
_LONGEST = 400  # Characters. Upstream's longest paths have half as many.


@dataclass(slots=True)
class _Path:
    text: str
    enumerated: bool = False
    free_form: bool = False
    below: dict[str, "_Path | None"] = field(default_factory=dict)  # None for a key that is no field.
    repeats: dict[tuple[str | None, str], list[int]] = field(default_factory=dict)  # By value and doubt.

    def add(self, name: str) -> "_Path | None":
        is_field = _NAME.fullmatch(name) and PLACEHOLDER not in name and len(self.text) < _LONGEST
        text = f"{self.text}.{name}" if self.text else name
        self.below[name] = _Path(text, name in FIELDS, name in FREE_FORM) if is_field else None
        return self.below[name]


class Paths:
    """Records the fields of one file's objects. Those of one kind share their records, since paths repeat."""

    def __init__(self, inventory: Inventory, file: str, doubt: str = "") -> None:
        self._doubt = doubt
        self._inventory = inventory
        self._file = file
        self._roots: dict[tuple[str, str], _Path] = {}

    def read(
        self, root: Mapping, api_version: str, kind: str, doubt: str = "", guarded: frozenset[int] = frozenset()
    ) -> None:
        if (api_version, kind) not in self._roots:
            self._roots[api_version, kind] = _Path("", below=dict.fromkeys(_NOT_CONFIGURATION))
        doubt = doubt or self._doubt
        pending: list[tuple[Node, _Path]] = [(root, self._roots[api_version, kind])]
        for node, parent in pending:
            if type(node) is Items:
                pending += [(item, parent) for item in node.items]
            if type(node) is not Mapping:
                continue
            for key, child in node.pairs:
                path = parent.below[key.text] if key.text in parent.below else parent.add(key.text)
                if path is None:
                    continue
                value = None
                if type(child) is Scalar:
                    if child.text in _UNSET:
                        continue
                    value = kept_value(child.text, path.enumerated)
                elif not path.free_form:
                    pending.append((child, path))
                variant = value, GUARDED if key.line in guarded else doubt
                if variant in path.repeats:
                    path.repeats[variant].append(key.line)
                    continue
                location = FileLine(self._file, key.line, path.repeats.setdefault(variant, []))
                self._inventory.add(Usage("field", path.text, location, UNNAMED, *variant, api_version, kind))
