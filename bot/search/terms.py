"""Text into terms, in the same way for notes and for queries.

A token such as `--rotate-certificates` or `spec.managedBy` gives the stems of its parts, and its name as a whole.
The `Vocabulary` adds what vocabulary.txt says: short names, synonyms, and words that tell little.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import tantivy

from bot.model.support import CVE_ID

LONGEST_TOKEN = 120
PATH_PIECE = re.compile(r"[^./]+")

_TOKEN = re.compile(r"(?:(?<![\w-])(?:--?(?=[A-Za-z])|#(?=\d)))?[^\W_]+(?:[._/-]{1,2}[^\W_]+)*")
_PART = re.compile(
    r"(?<![A-Za-z])[vV]?\d+(?:\.\d+)+"  # 1.22.3
    r"|[vV]\d+(?:(?:alpha|beta)\d*)?"  # v1beta1
    r"|(?:[A-Z]{2,}|[A-Z]?[a-z]{2,}?)(?=v\d)"  # KMSv2, cgroupv1
    r"|[A-Z]{2,}s(?![a-z])"  # CIDRs
    r"|(?<![A-Za-z\d])[a-z][A-Z]+[a-z]*(?![A-Za-z])"  # gRPC, vSphere
    r"|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+(?:\d+[a-z]*)?|\d+[a-z]*|[^\W_]+"
)
_SEPARATOR = re.compile(r"[._/-]+")
_IDENTIFIER = re.compile(r"^-|[a-z][A-Z]|[_./]")
_ACRONYM_PLURAL = re.compile(r"[b-df-hj-np-tv-xz]{3}s")  # The stemmer leaves `PVCs` and `CRDs` alone.
_STEMMER = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(tantivy.Filter.stemmer("english")).build()
_PLAIN = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase()).build()
# Words with only these between them still stand together.
_JOINERS = frozenset({"a", "an", "and", "are", "be", "by", "for", "from", "is", "of", "the", "to", "with"})
_SPLIT_SHARE = 0.15  # Of a word's uses, so many must split it. One stray `NameSpace` must not split `namespace`.
_LONGEST_PHRASE = 4  # In words as they are typed.

Phrase = tuple[str, ...]  # The stems of neighbouring words.


class Word(NamedTuple):
    text: str  # As it was written.
    parts: tuple[str, ...]  # In lower case.
    stems: tuple[str, ...]

    @property
    def letters(self) -> str:
        return "".join(self.parts)

    @property
    def is_joiner(self) -> bool:
        return self.text.lower() in _JOINERS

    @property
    def is_flag(self) -> bool:
        return self.text[0] == "-"

    @property
    def is_identifier(self) -> bool:
        return bool(_IDENTIFIER.search(self.text))

    def split(self) -> list["Word"]:
        return [Word(part, (part,), (stem,)) for part, stem in zip(self.parts, self.stems, strict=True)]


def tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if len(token) <= LONGEST_TOKEN]


def phrase_words(text: str) -> list[str]:
    """As Tantivy's default tokenizer has them, for exact phrases."""
    return _PLAIN.analyze(text)


def name_term(letters: str) -> str:
    """The term of a whole identifier, whatever its case, separators and number."""
    return "=" + letters.removesuffix("s")


def flag_term(letters: str) -> str:
    return "--" + letters


def pair_term(first: str, second: str) -> str:
    return f"{first}_{second}"


def phrase_terms(phrase: Phrase) -> Sequence[str]:
    return phrase if len(phrase) == 1 else [pair_term(*pair) for pair in pairwise(phrase)]


def step_term(step: str, stem: str) -> str:
    """The term of a word in a statement that announces that step."""
    return f"{step}:{stem}"


@lru_cache(maxsize=32_768)
def stem(part: str) -> str:
    if _ACRONYM_PLURAL.fullmatch(part):
        return part[:-1]
    return _STEMMER.analyze(part)[0] if part.isalpha() else part


class Analyzer:
    """Splits words as the notes do, so that `statefulset`, `StatefulSet` and `stateful set` meet."""

    def __init__(self, splits: Mapping[str, str]) -> None:
        self.splits = splits  # Letters, and their parts with spaces between.

    @classmethod
    def learn(cls, counts: Mapping[str, int]) -> "Analyzer":
        """Learns the usual split of each compound word, from how often each token occurs."""
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for token, count in counts.items():
            for piece in {token, *_SEPARATOR.split(token)}:
                parts = _parts(piece)
                spellings["".join(parts)][" ".join(parts)] += count
        splits = {}
        for letters, seen in spellings.items():
            split, count = max(seen.items(), key=lambda item: (item[0] != letters, item[1]))
            if split != letters and letters[0].isalpha():
                splits[letters] = split if count >= _SPLIT_SHARE * seen[letters] else letters
        return cls(splits)

    def word(self, token: str) -> Word:
        if CVE_ID.fullmatch(token):
            return Word(token, (token.lower(),), (token.lower(),))
        written = [token] if token.isalpha() and token.islower() and token.isascii() else _parts(token)
        if len(written) > 1 and (usual := self.splits.get("".join(written))):
            written = usual.split()
        parts = tuple(piece for part in written for piece in self._split(part))
        return Word(token, parts, tuple(map(stem, parts)))

    def words(self, text: str) -> list[Word]:
        return [self.word(token) for token in tokens(text)]

    def _split(self, part: str) -> Iterable[str]:
        split = self.splits.get(part)
        if split is None and len(part) > 5:  # The notes may have only its singular, or only its plural.
            split = self.splits.get(part[:-1]) if part.endswith("s") else self.splits.get(part + "s")
        if split is None or " " not in split:
            return (part,)
        pieces = (self._split(smaller) if len(smaller) < len(part) else (smaller,) for smaller in split.split())
        return chain.from_iterable(pieces)


def whole_terms(word: Word) -> set[str]:
    """The names by which a token is found whole: its own, and those of the pieces of a path."""
    found = {flag_term(word.letters)} if word.is_flag else set()
    found |= {part.rpartition(".")[0] for part in word.parts if part.count(".") == 2}  # 1.22 finds 1.22.3.
    if word.letters.startswith("cve-"):
        found.add("cve")
    if len(word.parts) > 1:
        found.add(name_term(word.letters))
        for segment in word.text.split("/"):
            fields = segment.split(".")
            for piece in {*fields, *(".".join(fields[start:]) for start in range(len(fields) - 1))}:
                if len(parts := _parts(piece)) > 1:
                    found.add(name_term("".join(parts)))
    return found


def _parts(token: str) -> list[str]:
    return [part.lower().removeprefix("v") if "." in part else part.lower() for part in _PART.findall(token)]


class Vocabulary:
    def __init__(self, analyzer: Analyzer) -> None:
        sections = _sections()
        self._ignored = frozenset(" ".join(sections["ignored"]).split())
        self._slight = frozenset(" ".join(sections["slight"]).split())
        self._faint = frozenset(stem(word.letters) for word in analyzer.words(" ".join(sections["faint"])))
        self._announcing = frozenset(map(stem, " ".join(sections["announcing"]).split()))
        self._synonyms: dict[Phrase, dict[Phrase, str]] = {}
        for line in sections["same"]:
            source, arrow, targets = line.rpartition("->")
            names = {_phrase(analyzer.words(name)): name.strip() for name in targets.split(",")}
            for phrase in [_phrase(analyzer.words(source))] if arrow else names:
                others = self._synonyms.setdefault(phrase, {})
                others.update((other, name) for other, name in names.items() if other != phrase)

    def is_ignored(self, token: str) -> bool:
        return token.lower() in self._ignored

    def is_slight(self, word: Word) -> bool:
        return word.text.lower() in self._slight

    def is_faint(self, word: Word) -> bool:
        return not word.is_flag and (stem(word.letters) in self._faint or self.is_slight(word))

    def only_announces(self, stem: str) -> bool:
        """Whether it tells what happened or in which release, and not to what."""
        return stem in self._announcing or stem.startswith("1.")

    def has_synonyms(self, word: Word) -> bool:
        return word.stems in self._synonyms

    def knows(self, word: Word) -> bool:
        return self.has_synonyms(word) or self.is_ignored(word.text) or self.is_faint(word)

    def synonyms(self, words: Sequence[Word]) -> Iterator[tuple[range, dict[Phrase, str]]]:
        """Each run of words that has other names, and those names."""
        for start, first in enumerate(words):
            if first.is_joiner or first.is_flag:
                continue
            phrase: Phrase = ()
            for end, word in enumerate(words[start : start + _LONGEST_PHRASE], start + 1):
                if not word.is_joiner:
                    phrase += word.stems
                    if others := self._synonyms.get(phrase):
                        yield range(start, end), others


def _phrase(words: Sequence[Word]) -> Phrase:
    return tuple(stem for word in words if not word.is_joiner for stem in word.stems)


@cache
def _sections() -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in Path(__file__).with_name("vocabulary.txt").read_text().splitlines():
        if line.startswith("["):
            lines = sections[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            lines.append(line)
    return sections
