"""Boils a pasted log down to a short query. That query is what is searched, and what the answer's buttons carry."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.search.index import SearchIndex
from bot.search.pasted_errors import find_complaints, without_complaints
from bot.search.terms import Word, name_term, pair_term, tokens

LONGEST_KEPT = 180  # With its filters, it still fits in a Slack menu's id.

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
_ALARM = re.compile(
    r"\b(?:[ef]\d{4}|err(?:or)?|fail(?:s|ed|ure)?|fatal|panic|can(?:no|')t|unable|invalid|denied|forbidden|unknown)\b"
    r"|exception"
)
_COMPONENT = re.compile(r"\b(?:kube(?:let|adm|ctl)|kube-(?:apiserver|controller-manager|scheduler|proxy))\b")
_DIGITS = re.compile(r"\d+")
_FEW_WORDS = 5
_MOST_READ = 90  # Words of each sort of line. More would cost time and add only noise.
_MOST_ASIDE = 3  # Words kept that are not from the error itself.
_KNOWN_SHARE = 0.25  # With less, the words that some note has are there by chance.


class _Candidate(NamedTuple):
    worth: float
    word: Word


def components_named(text: str) -> list[str]:
    return list(dict.fromkeys(_COMPONENT.findall(text)))


def condense(text: str, index: SearchIndex) -> str:
    """Text that is short and clean already comes back as it was, but on one line. Nonsense comes back empty."""
    if len(text) <= LONGEST_KEPT:
        if len(text.split()) > _FEW_WORDS:  # That a gate is set there shows that it is the gate that is meant.
            text = _NOISE.sub(" ", text if "gate " in text else _GATE_SET.sub(r"gate \1", text))
        return " ".join(_bare(text, index).split())
    complaints = find_complaints(text)
    errors, frames, others = _sorted_lines(text)
    if complaints and complaints[0].problem == "deprecated":
        # A kubelet warns of old flags at every start, whatever it then dies of.
        failures = [line for line in errors if not find_complaints(line)]
        if _is_telling(_candidates(failures, index), index):
            complaints, errors = [], failures
    opening = [*components_named(" ".join(errors or others))[:2], *map(str, complaints)]
    if errors:
        opening.insert(0, "error:")
    while len(" ".join(opening)) > LONGEST_KEPT:
        opening.pop()
    if complaints:
        candidates = _best(_candidates([without_complaints(line) for line in errors], index), _MOST_ASIDE)
    else:
        candidates = _candidates(errors or others or frames, index)
        if errors and not _is_telling(candidates, index):
            candidates += _best(_candidates(others, index), _FEW_WORDS)  # "Exit status 1" says too little.
        candidates += _best(_candidates(frames, index), _MOST_ASIDE)
    return _fitted(opening, candidates) if candidates or complaints else ""


def _bare(text: str, index: SearchIndex) -> str:
    """Names as the notes have them. They name a histogram, and a dashboard names its `_bucket` series."""

    def metric(series: re.Match[str]) -> str:
        own, base = (index.frequency(name_term(index.analyzer.word(name).letters)) for name in series.group(0, 1))
        is_own = index.history.events(series[0]) and (own or not base)
        return series[1] if (base or index.history.events(series[1])) and not is_own else series[0]

    text = _SETTING.sub(" ", text) if "=" in text or "[" in text else text
    return _SERIES.sub(metric, text) if "_" in text else text


def _is_telling(candidates: list[_Candidate], index: SearchIndex) -> bool:
    return sum(not index.vocabulary.is_faint(each.word) for each in candidates) > 1


def _sorted_lines(text: str) -> tuple[list[str], list[str], list[str]]:
    """Errors, stack frames and the rest. Lines that differ only in their numbers count once."""
    errors: list[str] = []
    frames: list[str] = []
    others: list[str] = []
    lines = {_DIGITS.sub("", line): line for line in _LINE_BREAK.split(text)}.values()
    logged = sum(bool(_STAMPED.match(line)) for line in lines) > len(lines) / 2
    for line in lines:
        if _FRAME.match(line):
            frames.append(line)
        elif _ALARM.search(line.lower()) or (logged and not _STAMPED.match(line)):  # A person added it, or a crash.
            errors.append(line)
        else:
            others.append(line)
    return errors[::-1], frames, others  # The last error is the likeliest to be the fatal one.


def _candidates(lines: list[str], index: SearchIndex) -> list[_Candidate]:
    """The words that some note has, in their order."""
    found: dict[str, _Candidate] = {}
    size = len(index.catalog.changes) + 1
    before, unknown = "", 0
    for word in _words(lines, index):
        whole = len(word.parts) > 1
        frequency = index.frequency(name_term(word.letters) if whole else word.stems[0])
        if frequency:
            worth = min(math.log(size / frequency), 9 if whole else 6) * (1.3 if whole else 1)
            worth += 2 * bool(index.frequency(pair_term(before, word.stems[0])))
            found.setdefault(word.letters, _Candidate(worth * (0.2 if index.vocabulary.is_faint(word) else 1), word))
        before, unknown = word.stems[-1], unknown + (not frequency and not index.vocabulary.is_faint(word))
    if len(found) < _KNOWN_SHARE * (len(found) + unknown):
        return [each for each in found.values() if len(each.word.parts) > 1]
    return list(found.values())


def _words(lines: list[str], index: SearchIndex) -> Iterator[Word]:
    seen: set[str] = set()
    for line in lines:
        for token in tokens(_bare(_PLACE.sub(" ", _NOISE.sub(" ", line)), index)):
            if token not in seen and not (token[0].isdigit() and len(token) < 4):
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
