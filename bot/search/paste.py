"""Boils a pasted log down to a short query. That query is what is searched, and what the answer's buttons carry."""

import math
import re

from bot.search.analysis import Word, name_term, pair_term, tokens
from bot.search.complaints import find_complaints
from bot.search.index import SearchIndex

LONGEST_KEPT = 180

_NOISE = re.compile(
    r"""(?<![\w.-])(?:
      [IWEF]\d{4}\ [\d:.]+\ +\d+                                    # klog's header
    | \d{4}[-/]\d\d[-/]\d\d(?:[T\ ]\d[\d:.,]+(?:Z|[+-]\d\d:?\d\d)?)?
    | (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\ +\d\d?\ [\d:.]+(?:\ [\w.-]+(?=\ [\w.-]+\[))?  # and syslog's host
    | \d\d:\d\d:\d\d[\d.,]*
    | \d{1,3}(?:\.\d{1,3}){3}(?:/\d\d?)?                            # An address, but not its port.
    | (?:[0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}
    | 0x[0-9a-f]+ | (?=[a-f-]{0,40}\d)[0-9a-f]{8}[0-9a-f-]*         # Pointers, UUIDs and hashes.
    | (?:ip|gke|aks)-[a-z0-9-]{0,60}\d[\w.-]*                       # Nodes.
    | (?:[a-z0-9-]{1,60}/)?[a-z][a-z0-9-]{0,60}-(?=[a-z]{0,4}\d)[bcdfghj-np-tv-xz2-9]{5}(?![\w-])  # Pods.
    | (?:[a-z0-9-]{1,60}/)?[a-z][a-z0-9-]{0,60}-[bcdfghj-np-tv-xz2-9]{8,10}-[a-z0-9]{5}
    | [\w-]{1,60}\.(?:go|java|py|rs|js):\d+
    )(?!\w)|\[\d+\]""",
    re.X,
)
_FRAME = re.compile(r"\s*(?:at [\w$.]+[(/]|/\S+:\d+|goroutine \d|created by |File \"|[\w.-]+[./]\S*\(.*\)$)")
_ALARM = re.compile(
    r"\b(?:[EF]\d{4}|err(?:or)?|fail(?:ed|ure)|fatal|panic|cannot|unable|invalid|denied|forbidden|caused by)\b|exception",
    re.I,
)
_COMPONENT = re.compile(
    r"(?<![\w-])(?:kubelet|kubeadm|kubectl|kube-(?:apiserver|controller-manager|scheduler|proxy))(?![\w-])"
)
_DIGITS = re.compile(r"\d+")
_MOST_TOKENS = 120  # Of the lines that matter most. More would cost time and add only noise.


def components_named(text: str) -> list[str]:
    return list(dict.fromkeys(_COMPONENT.findall(text)))


def condense(text: str, index: SearchIndex) -> str:
    """Text that is short and clean already comes back as it was, but on one line."""
    if len(text) <= LONGEST_KEPT:
        return " ".join((_NOISE.sub(" ", text) if " " in text else text).split())
    complaints = find_complaints(text)
    lines = _telling_lines(text)
    opening = [*components_named(" ".join(lines) + text[:300])[:2], *map(str, complaints)]
    while len(" ".join(opening)) > LONGEST_KEPT:
        opening.pop()
    room = LONGEST_KEPT - len(" ".join(opening))
    worth = _worth(lines, index)
    for token in tokens(" ".join(opening)):
        worth.pop(token.lower(), None)
    chosen = set()
    for key, (_, token) in sorted(worth.items(), key=lambda item: -item[1][0])[: 4 if complaints else None]:
        if len(token) < room:
            chosen.add(key)
            room -= len(token) + 1
    return " ".join([*opening, *(token for key, (_, token) in worth.items() if key in chosen)])


def _telling_lines(text: str) -> dict[str, float]:
    """Each line once and without its noise, with its weight: errors first, and stack frames last."""
    distinct = {_DIGITS.sub("", line): line for line in text.replace("\\n", "\n").splitlines()}
    weights = {line: 0.3 if _FRAME.match(line) else 1.0 if _ALARM.search(line) else 0.6 for line in distinct.values()}
    lines: dict[str, float] = {}
    length = 0
    for line in sorted(weights, key=lambda line: -weights[line]):
        clean = _NOISE.sub(" ", line)
        lines[clean] = weights[line]
        if (length := length + len(clean.split())) >= _MOST_TOKENS:
            break
    return lines


def _worth(lines: dict[str, float], index: SearchIndex) -> dict[str, tuple[float, str]]:
    """The tokens that some note has, in their order, with how much each tells."""
    worth: dict[str, tuple[float, str]] = {}
    size = len(index.catalog.changes) + 1
    for line, weight in lines.items():
        before: Word | None = None
        for token in dict.fromkeys(tokens(line)):
            for word in index.known_pieces(token):
                if index.vocabulary.is_ignored(word) or (word.letters.isdigit() and len(word.letters) < 4):
                    continue
                whole = len(word.parts) > 1
                frequency = index.frequency(name_term(word.letters) if whole else word.stems[0])
                value = weight * math.log(size / (frequency + 2) + 1) * (1.3 if whole or word.flag else 1)
                value *= 0.3 if index.vocabulary.is_faint(word) else 1
                if before and index.frequency(pair_term(before.stems[-1], word.stems[0])):
                    value += weight
                if frequency:
                    worth.setdefault(word.text.lower(), (value, word.text))
                before = word
    return worth
