"""The shapes of Kubernetes' own errors about a flag, gate, field or API."""

import re
from typing import Literal, NamedTuple

Problem = Literal["unknown", "locked", "deprecated"]

_Q = r"""\\{0,3}["']?"""  # A JSON log escapes the quotes.
_FLAG = r"-{1,2}(?P<name>[A-Za-z][\w.-]{0,80}\w)"
_GATE = _Q + r"(?P<name>[A-Z]\w{2,80})"
_VERSION = r"v\d{1,2}(?:(?:alpha|beta)\d{1,2})?\b"
_API = rf"{_Q}(?P<name>(?:[a-z][a-z0-9.-]{{0,60}}/)?{_VERSION}){_Q}"
_KIND = rf"{_Q}(?P<kind>[A-Za-z]\w{{1,60}}){_Q}"
_MOST = 3


class PastedError(NamedTuple):
    category: Literal["flag", "gate", "field", "api"]
    problem: Problem
    name: str  # `--some-flag`, `SomeGate`, or an API's version, which may lack its group.
    kind: str = ""  # An API's.

    def __str__(self) -> str:
        """The shortest text in which `find_complaints` finds it again."""
        return _WORDINGS[self.category, self.problem].format(name=self.name, kind=self.kind and f"{self.kind} ")

    @property
    def subject(self) -> str:
        """The words in which a note would speak of it."""
        if self.category == "api":
            return f"{self.name} {self.kind} {self.name.rpartition('/')[2]}"
        return f"{self.name} {self.category}"

    @property
    def steps(self) -> set[str]:
        """What must have happened to it."""
        return {"unknown": {"removed"}, "locked": {"locked", "ga"}, "deprecated": {"deprecated"}}[self.problem]


_WORDINGS = {
    ("flag", "unknown"): "unknown flag: {name}",
    ("flag", "deprecated"): "flag {name} has been deprecated",
    ("gate", "unknown"): "unrecognized feature gate: {name}",
    ("gate", "locked"): "cannot set feature gate {name}",
    ("gate", "deprecated"): "setting deprecated feature gate {name}",
    ("field", "unknown"): "unknown field '{name}'",
    ("api", "unknown"): "no matches for kind {kind}in version {name}",
    ("api", "deprecated"): "{name} {kind}is deprecated in",
}
# Each starts with words to look for, since most text has none of them and a search for those is cheap.
_SHAPES: tuple[tuple[Literal["flag", "gate", "field", "api"], Problem, str, str], ...] = (
    ("flag", "unknown", "unknown flag", rf"(?i:unknown flag):? {_Q}{_FLAG}"),
    ("flag", "unknown", "not defined", rf"flag provided but not defined: {_FLAG}"),
    ("flag", "deprecated", "been deprecated", rf"[Ff]lag {_FLAG} has been deprecated"),
    ("gate", "unknown", "feature gate", rf"(?i:(?:unrecogni[sz]ed|unknown) feature gate):? {_GATE}"),
    ("gate", "unknown", "unrecognized key", rf"unrecognized key: {_GATE}"),
    ("gate", "locked", "cannot set feature gate", rf"(?i:cannot set feature gate) {_GATE}"),
    ("gate", "deprecated", "feature gate", rf"[Ss]etting (?:GA|deprecated|locked) feature gate {_GATE}"),
    (
        "field",
        "unknown",
        "unknown field",
        r"""unknown field \\{0,3}["'](?:[\w\[\]]{1,60}\.){0,12}(?P<name>\w{1,80})\\{0,3}["']""",
    ),
    ("api", "unknown", "no matches for kind", rf"(?i:no matches for kind) (?:{_KIND} )?in version {_API}"),
    ("api", "unknown", "is registered for", rf"no kind {_KIND} is registered for version {_API}"),
    ("api", "unknown", "apiversion", rf"apiVersion: {_API}, kind: {_KIND}"),
    ("api", "unknown", "apiversion", rf"(?:invalid|unknown|unsupported) apiVersion:? {_API}"),
    ("api", "unknown", "old api spec", rf"old API spec: {_API}"),
    ("api", "unknown", "no matches for", rf"no matches for {_API}, (?:Kind|Resource)={_KIND}"),
    ("api", "unknown", "not find version", rf"not find version {_API} of (?P<group>[a-z0-9.-]{{1,60}})/{_KIND}"),
    ("api", "unknown", "not find the requested", rf"\*{_API}\.{_KIND}: the server could not find the requested"),
    ("api", "deprecated", "is deprecated in", rf"(?<![\w./-]){_API} (?:{_KIND} )?is deprecated in"),
)


def find_complaints(text: str) -> list[PastedError]:
    """Warnings count only if nothing failed, since a log often has many before the error that ends it."""
    lowered = text.lower()
    found: dict[tuple[str, str], PastedError] = {}
    for category, problem, sign, shape in _SHAPES:
        for match in re.finditer(shape, text) if sign in lowered else ():
            parts = match.groupdict("")
            name = f"{parts['group']}/{parts['name']}" if "group" in parts else parts["name"]
            complaint = PastedError(
                category, problem, f"--{name}" if category == "flag" else name, parts.get("kind", "")
            )
            found.setdefault((complaint.name, complaint.kind), complaint)
    failures = [complaint for complaint in found.values() if complaint.problem != "deprecated"]
    return (failures or list(found.values()))[:_MOST]


def without_complaints(text: str) -> str:
    """The errors' own wording is the same whatever they are about, and so finds nothing."""
    lowered = text.lower()
    for _, _, sign, shape in _SHAPES:
        text = re.sub(shape, " ", text) if sign in lowered else text
    return text
