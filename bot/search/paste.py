"""A pasted log: the Kubernetes errors in it, and the short query that stands for it.

That query is what is searched, and what the answer's buttons carry.
"""

import math
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from bot.search.index import SearchIndex
from bot.search.terms import Word, name_term, tokens

LONGEST_KEPT = 180  # With its filters, it still fits in a Slack menu's id.

ErrorCategory = Literal["flag", "gate", "field", "api"]
Problem = Literal["unknown", "locked", "deprecated"]

_QUOTE = r"""\\{0,3}["']?"""  # A JSON log escapes the quotes.
_FLAG = r"-{1,2}(?P<name>[A-Za-z][\w.-]{0,80}\w)"
_GATE = _QUOTE + r"(?P<name>[A-Z]\w{2,80})"
_VERSION = r"v\d{1,2}(?:(?:alpha|beta)\d{1,2})?\b"
_API = rf"{_QUOTE}(?P<name>(?:[a-z][a-z0-9.-]{{0,60}}/)?{_VERSION}){_QUOTE}"
_KIND = rf"{_QUOTE}(?P<kind>[A-Za-z]\w{{1,60}}){_QUOTE}"
# The shortest wording of each error, which is what a condensed log keeps.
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
# How Kubernetes words its errors: category, problem, cue and pattern. For speed, a text must have the cue first.
_SHAPES: tuple[tuple[ErrorCategory, Problem, str, str], ...] = (
    ("flag", "unknown", "unknown flag", rf"(?i:unknown flag):? {_QUOTE}{_FLAG}"),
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

_STAMP = r"""
      [IWEF]\d{4}\ [\d:.]+\ +\d+                                              # klog
    | \d{4}[-/]\d\d[-/]\d\d(?:[T\ ]\d[\d:.,]+(?:Z|[+-]\d\d:?\d\d)?)?
    | [A-Z][a-z]{2}\ +\d\d?\ \d\d:[\d:.]+(?:\ [\w.-]{1,80}\ [\w.-]{1,80}\[\d+\])?  # syslog, with its host and unit
"""
_NOISE = re.compile(
    r"(?<![\w.-])(?:"
    + _STAMP
    + r"""
    | \d\d:\d\d:\d\d[\d.,]*
    | \d{1,3}(?:\.\d{1,3}){3}(?:/\d\d?)?                                      # An address, but not its port
    | (?:[0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}
    | 0x[0-9a-f]+ | (?=[a-f-]{0,40}\d)[0-9a-f]{8}[0-9a-f-]*                   # Pointers, UUIDs and hashes
    | (?:pvc-|pod)[0-9a-f]{8}-[0-9a-f-]{27}
    | (?:ip|gke|aks)-[a-z0-9-]{0,60}\d[\w.-]*                                 # Nodes
    | (?:[a-z0-9-]{1,60}/)?[a-z][a-z0-9-]{0,60}-                              # Pods
      (?:(?=[a-z]{0,4}\d)|[b-df-hj-np-tv-z2-9]{8,10}-)[b-df-hj-np-tv-z2-9]{5}(?!-)
    | [\w-]{1,60}\.(?:go|java|py|rs|js):\d+
    | runtime\ error:\ invalid\ memory\ address\ or                           # Said of every nil pointer
    | Main\ process\ exited,\ code=\w+,\ status=[\w/]+ | Failed\ with\ result\ '[\w-]+'  # systemd
    )(?!\w)""",
    re.X,
)
# What surrounds a name where it is set or queried: `--feature-gates=Gate=true`, `metric{job="x"}[5m]`.
_SETTING = re.compile(r"--feature-gates[= ](?=[\"']?[A-Z])|=(?:true|false)\b|(?<=\w)\{\w+[=!][^{}\n]*\}|\[\d+[smhd]\]")
_GATE_SET = re.compile(r"(?:--feature-gates[= ])?\b([A-Z]\w+)=(?:true|false)\b")
_SERIES = re.compile(r"(?<![\w-])([a-z]+_\w{1,100})_(?:bucket|sum|count)\b")
_PLACE = re.compile(r"https?://[^\s\"'/]+|(?<![\w.])(?!/api)(?:/[\w.@-]+){2,}(?=/)")  # Hosts, and a file's folders.
# A log whose line breaks were lost still has a stamp or a frame at the start of each line.
_LINE_BREAK = re.compile(rf"\n|\\n|[\ \t](?={_STAMP}|at\ [\w$]+\.[\w$]+\.|goroutine\ \d|Caused\ by:|\{{\")", re.X)
_STAMPED = re.compile(rf"\s*(?:{_STAMP}|\{{\")", re.X)
_FRAME = re.compile(r"\s*(?:at [\w$.]+[(/]|\S+\.go:\d+ \+|goroutine \d|created by |File \"|[\w.-]+[./]\S*\(.*\)$)")
_FAILURE = re.compile(
    r"\b(?:[ef]\d{4}|err(?:or)?|fail(?:s|ed|ure)?|fatal|panic|can(?:no|')t|unable|invalid|denied|forbidden|unknown)\b"
    r"|exception"
)
_COMPONENT = re.compile(r"\b(?:kube(?:let|adm|ctl)|kube-(?:apiserver|controller-manager|scheduler|proxy))\b")
_DIGITS = re.compile(r"\d+")

_MOST_ERRORS = 3
_FEW_WORDS = 5  # A text of no more words was typed, and has no noise to remove.
_MOST_FROM_OTHER_LINES = 5  # Words added when the failures alone say too little.
_MOST_READ = 90  # Words of each sort of line. More would cost time and add only noise.
_MOST_CONTEXT = 3  # Words kept that are not from the error itself.
_KNOWN_SHARE = 0.25  # If notes have fewer of the words than this, those that they do have are there by chance.

# A word's worth is its rarity among the notes, adjusted by these.
_MOST_WORD_RARITY = 6  # A plain word that is rarer still is usually the name of one of the user's own things.
_MOST_NAME_RARITY = 9
_NAME_SCALE = 1.3  # An identifier that a note has whole is seldom there by chance.
_FAINT_SCALE = 0.2  # For a word that is said of any failure, which the vocabulary calls faint.


class PastedError(NamedTuple):
    """An error of Kubernetes itself about a flag, gate, field or API."""

    category: ErrorCategory
    problem: Problem
    name: str  # `--some-flag`, `SomeGate`, or an API's version, which may lack its group.
    kind: str = ""  # An API's.

    def __str__(self) -> str:
        """The shortest text in which `find_errors` finds it again."""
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


class _Candidate(NamedTuple):
    worth: float
    word: Word


def find_errors(text: str) -> list[PastedError]:
    """Warnings count only if nothing failed, since a log often has many before the error that ends it."""
    lowered = text.lower()
    found: dict[tuple[str, str], PastedError] = {}
    for category, problem, cue, shape in _SHAPES:
        for match in re.finditer(shape, text) if cue in lowered else ():
            parts = match.groupdict("")
            name = f"{parts['group']}/{parts['name']}" if "group" in parts else parts["name"]
            error = PastedError(category, problem, f"--{name}" if category == "flag" else name, parts.get("kind", ""))
            found.setdefault((error.name, error.kind), error)
    failures = [error for error in found.values() if error.problem != "deprecated"]
    return (failures or list(found.values()))[:_MOST_ERRORS]


def without_errors(text: str) -> str:
    """The errors' own wording is the same whatever they are about, and so finds nothing."""
    lowered = text.lower()
    for _, _, cue, shape in _SHAPES:
        text = re.sub(shape, " ", text) if cue in lowered else text
    return text


def components_named(text: str) -> list[str]:
    return list(dict.fromkeys(_COMPONENT.findall(text)))


def condense(text: str, index: SearchIndex) -> str:
    """Text that is short and clean already comes back as it was, but on one line. Nonsense comes back empty."""
    if len(text) <= LONGEST_KEPT:
        if len(text.split()) > _FEW_WORDS:  # `SomeGate=true` shows that the name is a gate's.
            text = _NOISE.sub(" ", text if "gate " in text else _GATE_SET.sub(r"gate \1", text))
        return " ".join(_bare_names(text, index).split())
    errors = find_errors(text)
    failures, frames, others = _classify_lines(text)
    if errors and errors[0].problem == "deprecated":
        # A kubelet warns of old flags at every start, whatever it then dies of.
        real_failures = [line for line in failures if not find_errors(line)]
        if _is_specific(_candidates(real_failures, index), index):
            errors, failures = [], real_failures

    opening = ["error:"] if failures else []
    opening += [*components_named(" ".join(failures or others))[:2], *map(str, errors)]
    while len(" ".join(opening)) > LONGEST_KEPT:
        opening.pop()
    if errors:
        context = _candidates([without_errors(line) for line in failures], index)
        return _fitted(opening, _best(context, _MOST_CONTEXT))

    candidates = _candidates(failures or others or frames, index)
    if failures and not _is_specific(candidates, index):
        candidates += _best(_candidates(others, index), _MOST_FROM_OTHER_LINES)
    candidates += _best(_candidates(frames, index), _MOST_CONTEXT)
    return _fitted(opening, candidates) if candidates else ""


def _bare_names(text: str, index: SearchIndex) -> str:
    """Strips names down to what notes call them. A dashboard names the `_bucket` series, but a note its histogram."""

    def in_notes(name: str) -> bool:
        return index.frequency(name_term(index.analyzer.word(name).letters)) > 0

    def metric(series: re.Match[str]) -> str:
        whole, histogram = series.group(0, 1)
        if index.history.events(whole) and (in_notes(whole) or not in_notes(histogram)):
            return whole  # Some metrics end in `_count` themselves.
        return histogram if in_notes(histogram) or index.history.events(histogram) else whole

    text = _SETTING.sub(" ", text) if "=" in text or "[" in text else text
    return _SERIES.sub(metric, text) if "_" in text else text


def _is_specific(candidates: list[_Candidate], index: SearchIndex) -> bool:
    """It takes two words that are not said of every failure. "Exit status 1" has too few."""
    return sum(not index.vocabulary.is_faint(each.word) for each in candidates) > 1


def _classify_lines(text: str) -> tuple[list[str], list[str], list[str]]:
    """Failures, stack frames and the rest. Lines that differ only in their numbers count once."""
    failures, frames, others = [], [], []
    lines = {_DIGITS.sub("", line): line for line in _LINE_BREAK.split(text)}.values()
    mostly_stamped = sum(bool(_STAMPED.match(line)) for line in lines) > len(lines) / 2
    for line in lines:
        stands_out = mostly_stamped and not _STAMPED.match(line)  # A person added it, or a crash printed it.
        if _FRAME.match(line):
            frames.append(line)
        elif stands_out or _FAILURE.search(line.lower()):
            failures.append(line)
        else:
            others.append(line)
    return failures[::-1], frames, others  # The last failure is the likeliest to be the fatal one.


def _candidates(lines: list[str], index: SearchIndex) -> list[_Candidate]:
    """The words that some note has, in their order."""
    found: dict[str, _Candidate] = {}
    unknown = 0
    for word in _words(lines, index):
        if frequency := index.frequency(name_term(word.letters) if len(word.parts) > 1 else word.stems[0]):
            found.setdefault(word.letters, _Candidate(_worth(word, frequency, index), word))
        elif not index.vocabulary.is_faint(word):
            unknown += 1
    if len(found) < _KNOWN_SHARE * (len(found) + unknown):
        return [each for each in found.values() if len(each.word.parts) > 1]
    return list(found.values())


def _worth(word: Word, frequency: int, index: SearchIndex) -> float:
    rarity = math.log((len(index.catalog.changes) + 1) / frequency)
    worth = _NAME_SCALE * min(rarity, _MOST_NAME_RARITY) if len(word.parts) > 1 else min(rarity, _MOST_WORD_RARITY)
    return worth * _FAINT_SCALE if index.vocabulary.is_faint(word) else worth


def _words(lines: list[str], index: SearchIndex) -> Iterator[Word]:
    seen: set[str] = set()
    for line in lines:
        for token in tokens(_bare_names(_PLACE.sub(" ", _NOISE.sub(" ", line)), index)):
            is_short_number = token[0].isdigit() and len(token) < 4
            if token not in seen and not is_short_number:
                seen.add(token)
                pieces = index.known_pieces(index.analyzer.word(token))
                yield from (word for word in pieces if not index.vocabulary.is_ignored(word.text))
        if len(seen) >= _MOST_READ:
            return


def _best(candidates: list[_Candidate], most: int) -> list[_Candidate]:
    return sorted(candidates, key=lambda each: -each.worth)[:most]


def _fitted(opening: list[str], candidates: list[_Candidate]) -> str:
    """The opening, then as many of the best words as fit, in the order that they had."""
    room = LONGEST_KEPT - len(" ".join(opening))
    said = {token.lower() for token in tokens(" ".join(opening))}
    chosen: set[Word] = set()
    for _, word in _best(candidates, len(candidates)):
        if len(word.text) < room and word.text.lower() not in said:
            chosen.add(word)
            said.add(word.text.lower())
            room -= len(word.text) + 1
    return " ".join([*opening, *dict.fromkeys(word.text for _, word in candidates if word in chosen)])
