"""Finds the metrics, labels, annotations and keys that the catalog knows, in YAML, scripts and PromQL."""

import re
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field

from bot.check.readers.promql import metric_names
from bot.check.readers.tree import Scalar
from bot.check.usage import UNNAMED, ClusterObjects, FileLine, Inventory, Usage, api_usage, is_distinctive

# A label, the name of a recording rule, or any other word.
_NAME = re.compile(r"[\w.-]++(?:(?<=\.io)/[\w.-]*+|(?::\w++){2,}+)?", re.ASCII)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_QUERY_COMMENT = re.compile(r"#.*")
# Gates and API versions in sentences.
_GATE = re.compile(r"\b[A-Z]\w++")
_API = re.compile(r"(?<![\w./-])([a-z0-9.]{1,60}+/v\d(?:alpha|beta)\d)[ ,]{1,9}([A-Z][A-Za-z]{2,62})\b")
_SPEAKS_OF_GATES = re.compile(r"(?:(?<![A-Za-z])g|G)ates?\b|(?i:feature.?(?:flag|gate))")
_THREE_CAMEL_WORDS = re.compile(r"(?:[A-Z]++[a-z\d]++){2}[A-Z]")
# Metrics that are turned off or dropped are not in use.
_DISABLED = re.compile(r"disabled-metrics[= ]\S++")
# Grafana Alloy's form of a relabelling rule.
_RULE_BLOCK = re.compile(r"""\b(?:rule|write_relabel_config) ?\{(?:[^{}"`]++|"[^"\n]*+"|`[^`]*+`){0,40}+\}""")
_DROPS = re.compile(r'\baction *= *"drop"')
_SERIES = re.compile(r"_(?:bucket|count|sum)$")
# The keys of these are the user's own, and never fields of Kubernetes.
_FREE_FORM = ("labels", "annotations", "data", "stringData", "matchLabels", "selector", "nodeSelector")
_ONLY_NAMED = "the text only names it"
_LONGEST_CACHED = 200  # Characters. Keys and short values repeat from object to object.


@dataclass(slots=True)
class NameReader:
    """Records the uses of `wanted` names in one file. No other word of the text is kept."""

    inventory: Inventory
    locate: Callable[[int], FileLine | ClusterObjects]  # Gives the location of a line.
    wanted: Container[str]
    _names_by_text: dict[str, list[str]] = field(default_factory=dict)

    def key(self, key: Scalar, parent: str, kind: str, component: str) -> bool:
        """Returns whether the key holds a wanted name."""
        names = self._names(key.text)
        for name in names:
            if is_distinctive(name):
                self._add(name, key.line, kind, component)
            elif name == key.text and name[0].islower() and parent not in _FREE_FORM:
                self._add(name, key.line, kind, component, parent)
        return bool(names)

    def value(self, value: Scalar, kind: str, component: str) -> None:
        for name in self._names(value.text):
            if is_distinctive(name):  # A field is used only as a key.
                self._add(name, value.line, kind, component)

    def script(self, script: Scalar, kind: str = "") -> None:
        """Reads text of several lines, in which shells and PromQL alike have `#` for comments."""
        text = script.text
        if '"drop"' in text:
            text = _RULE_BLOCK.sub(lambda rule: "\n" * rule[0].count("\n") if _DROPS.search(rule[0]) else rule[0], text)
        for offset, line in enumerate(text.split("\n")):
            if "/" in line or "_" in line:
                self.value(Scalar(_COMMENT.sub("", line), script.line_after(offset)), kind, UNNAMED)

    def query(self, query: Scalar, kind: str) -> None:
        """Reads PromQL. Text that does not parse, as with a dashboard's variables, is read word by word."""
        found = self._names(query.text)
        if not found and "__name__" not in query.text:
            return
        metrics = metric_names(query.text)
        if metrics is None:
            self.script(query, kind)
        else:
            self.metrics([*metrics, *(label for label in found if "/" in label)], query, kind)

    def metrics(self, names: Iterable[str], source: Scalar, kind: str) -> None:
        text = _QUERY_COMMENT.sub("", source.text)
        for name in dict.fromkeys(filter(None, map(self._wanted, names))):
            if is_distinctive(name):
                line = source.line_after(text.count("\n", 0, max(text.find(name), 0)))
                self._add(name, line, kind)

    def prose(self, text: Scalar) -> None:
        """Gates and API versions that a sentence names, with no value and no object.

        A short name may be a product's, as AppArmor is, unless the line speaks of gates or the text only lists them.
        """
        only_names = all(word[0] in self.wanted for word in re.finditer(r"\w+", text.text))
        for offset, line in enumerate(text.text.split("\n")):
            if line and "=" not in line and "--" not in line:
                line = _COMMENT.sub("", line)
                location = self.locate(text.line + offset)
                sure = only_names or _SPEAKS_OF_GATES.search(line)
                for name in _GATE.findall(line):
                    if name in self.wanted and (sure or _THREE_CAMEL_WORDS.match(name)):
                        self.inventory.add(Usage("gate", name, location, uncertainty=_ONLY_NAMED))
                for api_version, kind in _API.findall(line):
                    self.inventory.add(api_usage(api_version, kind, location, _ONLY_NAMED))

    def _add(self, name: str, line: int, kind: str, component: str = UNNAMED, parent: str = "") -> None:
        self.inventory.add(Usage("name", name, self.locate(line), component, object_kind=kind, parent=parent))

    def _names(self, text: str) -> list[str]:
        if (names := self._names_by_text.get(text)) is None:
            names = [name for word in _NAME.findall(_DISABLED.sub("", text)) if (name := self._wanted(word))]
            if len(text) <= _LONGEST_CACHED:
                self._names_by_text[text] = names
        return names

    def _wanted(self, word: str) -> str | None:
        """The wanted name that the word stands for: itself, its family of annotations, or its histogram."""
        word = word.rstrip(".-")
        if word in self.wanted:
            return word
        if "/" in word:
            family = word.partition("/")[0] + "/"  # Such as AppArmor's, which end in a container's name.
            return family if family in self.wanted else None
        histogram = _SERIES.sub("", word)
        return histogram if histogram in self.wanted else None
