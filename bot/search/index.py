"""The Tantivy index of one catalog, and its cache on disk."""

import fcntl
import json
import logging
import math
import re
import shutil
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
import tantivy
from tantivy import Query

from bot.catalog import presence
from bot.catalog.bugs import later_fixes
from bot.checksums import PARSER_CODE, code_checksum
from bot.model.catalog import Catalog
from bot.model.version import Version, minor_name
from bot.search.documents import AnnouncementStems, Documents, WeightField, schema
from bot.search.history import History
from bot.search.spelling import English, Speller, load_english
from bot.search.terms import Analyzer, Phrase, Vocabulary, Word, name_term, phrase_terms

log = logging.getLogger(__name__)

# The code that shapes the index, below `bot/`. The catalog itself is covered by the folder, named for its version.
_SHAPED_BY = (*PARSER_CODE, "checksums.py", "analysis/**/*", "catalog/**/*", "search/**/*")
_PATH_SLASH = re.compile("/")
_PATH_DOT = re.compile(r"(?<!\d)\.|\.(?!\d)")
_ANY_OBJECTS_FIELDS = ("metadata", "spec", "status", "template")  # Notes often leave them out of a path.
_CHECKSUMS = "checksums.json"
_LEXICON = "lexicon.msgpack"
_LONGEST_PLAIN_WORD = 40  # Tantivy's default tokenizer drops longer ones.
_FEW_NUMBERS = 100
_UPGRADES_KEPT = 128  # Listing what an upgrade brings takes longer than a search, so recent ones are remembered.
_WRITER_BYTES = 40_000_000


class Hits(NamedTuple):
    total: int
    scores: dict[int, float]  # By each change's number, the best first.


class Unfixed(NamedTuple):
    """The later fixes of bugs that a version has."""

    target: Version
    fixes: Mapping[str, Version]  # By change id.
    query: Query


class _Lexicon(msgspec.Struct):
    """What indexing learns besides the Tantivy index. It is cached beside that."""

    splits: Mapping[str, str]
    spellings: Mapping[str, int]
    announcements: Sequence[AnnouncementStems]
    english: English


class SearchIndex:
    """A change's number is its place in `catalog.changes`."""

    def __init__(self, catalog: Catalog, index: tantivy.Index, lexicon: _Lexicon) -> None:
        index.config_reader("manual")  # It never changes, so no thread need watch it.
        self.catalog = catalog
        self.analyzer = Analyzer(lexicon.splits)
        self.speller = Speller(lexicon.spellings)
        self.english = lexicon.english
        self.vocabulary = Vocabulary(self.analyzer)
        self.newest_minor = max(catalog.notes_up_to, default=0)
        self.announcements = lexicon.announcements
        self.history = History(catalog)
        self._upgrades: dict[tuple[Version, Version], Query] = {}
        self._unfixed: dict[Version, Unfixed] = {}
        self._schema = index.schema
        self._searcher = index.searcher()

    @classmethod
    def open(cls, catalog: Catalog, folder: Path | None) -> "SearchIndex":
        """Reuses the index in that folder, or builds it there. With no folder it is kept in memory."""
        if folder is not None:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                with (folder / "lock").open("a") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX)  # So it is built once, however many processes ask for it.
                    built = folder / _fingerprint(catalog)
                    if not _is_intact(built):
                        _save(catalog, built)
                    lexicon = msgspec.msgpack.decode((built / _LEXICON).read_bytes(), type=_Lexicon)
                    return cls(catalog, tantivy.Index.open(str(built)), lexicon)
            except (OSError, ValueError) as error:  # Tantivy reports a full disk as a ValueError.
                log.warning("The search index cannot be cached in %s, so it is kept in memory: %s", folder, error)
        index = tantivy.Index(schema())
        return cls(catalog, index, _fill(index, catalog))

    def frequency(self, term: str, field: str = "terms") -> int:
        """How many changes have that term."""
        return self._searcher.doc_freq(field, term)

    def phrase_frequency(self, phrase: Phrase) -> int:
        """At most this many changes have the phrase."""
        return min(map(self.frequency, phrase_terms(phrase)))

    def rarity(self, frequency: int) -> float:
        """BM25's inverse document frequency, as Tantivy computes it."""
        size = len(self.catalog.changes)
        return math.log(1 + (size - min(frequency, size) + 0.5) / (frequency + 0.5))

    def known_pieces(self, word: Word) -> list[Word]:
        """The word if a note has it whole; else the pieces of its path, and failing those its parts."""
        if len(word.parts) <= 1 or self.frequency(name_term(word.letters)) or self.vocabulary.knows(word):
            return [word] if word.parts else []
        for separator in (_PATH_SLASH, _PATH_DOT):
            if len(pieces := separator.split(word.text)) > 1:
                pieces = [piece for piece in pieces[:-1] if piece not in _ANY_OBJECTS_FIELDS] + pieces[-1:]
                return [known for piece in pieces if piece for known in self.known_pieces(self.analyzer.word(piece))]
        return word.split()

    def term(self, term: str) -> Query:
        return Query.term_query(self._schema, "terms", term, "freq")

    def tagged(self, tags: Iterable[str]) -> Query:
        """The changes with any of those tags."""
        terms = [Query.term_query(self._schema, "tags", tag, "basic") for tag in tags]
        return terms[0] if len(terms) == 1 else Query.boolean_query([(tantivy.Occur.Should, term) for term in terms])

    def on_lines(self, minors: Iterable[int]) -> Query:
        return self.tagged(f"v:{minor_name(minor)}" for minor in minors)

    def tag_values(self, name: str) -> list[str]:
        return [tag.removeprefix(f"{name}:") for tag, _ in self._searcher.terms_with_prefix("tags", f"{name}:")]

    def numbered(self, numbers: Sequence[int]) -> Query:
        if len(numbers) > _FEW_NUMBERS:  # A set takes as long to prepare as a whole search, however small it is.
            return Query.term_set_query(self._schema, "number", numbers)
        terms = (Query.term_query(self._schema, "number", number, "basic") for number in numbers)
        return Query.boolean_query([(tantivy.Occur.Should, term) for term in terms])

    def brought(self, start: Version, target: Version) -> Query:
        """What that upgrade brings: whole lines less a few changes, which is far quicker to match than a long list."""
        if (query := self._upgrades.get((start, target))) is not None:
            return query
        brought = presence.brings(self.catalog, start, target)
        lines = {max(release.minor for release in change.releases if release <= target) for change in brought}
        on_lines = (changes for release, changes in self.catalog.by_release.items() if release.minor in lines)
        others = {change.id for changes in on_lines for change in changes} - {change.id for change in brought}
        query = self.on_lines(lines).and_must_not_match(self.numbered(self.numbers(others)))
        if len(self._upgrades) >= _UPGRADES_KEPT:
            self._upgrades.clear()
        self._upgrades[start, target] = query
        return query

    def unfixed(self, target: Version) -> Unfixed:
        if (known := self._unfixed.get(target)) is None:
            fixes = later_fixes(self.catalog, target)
            if len(self._unfixed) >= _UPGRADES_KEPT:
                self._unfixed.clear()
            known = self._unfixed[target] = Unfixed(target, fixes, self.numbered(self.numbers(fixes)))
        return known

    def phrase(self, words: list[str], field: str) -> Query:
        placed = [(at, word) for at, word in enumerate(words) if len(word.encode()) < _LONGEST_PLAIN_WORD]
        if len(placed) > 1:
            return Query.phrase_query(self._schema, field, list(placed))
        return Query.term_query(self._schema, field, placed[0][1]) if placed else Query.all_query()

    def count(self, query: Query) -> int:
        return int(self._searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def best(self, query: Query, limit: int, weight: WeightField | None = None) -> Hits:
        return self._hits(self._searcher.search(query, limit, weight_by_field=weight))

    def newest(self, query: Query, limit: int) -> Hits:
        return self._hits(self._searcher.search(query, limit, order_by_field="recency"))

    def numbers(self, ids: Iterable[str]) -> list[int]:
        return [self._numbers[each] for each in ids if each in self._numbers]

    @cached_property
    def kinds(self) -> frozenset[Phrase]:
        """The stems of each API kind."""
        names = {each.name.partition(" ")[2] for each in self.catalog.lifecycles if each.category == "api"}
        return frozenset(self.analyzer.word(name).stems for name in names if name)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {change.id: number for number, change in enumerate(self.catalog.changes)}

    def _hits(self, result: tantivy.SearchResult) -> Hits:
        hits = result.hits
        numbers = self._searcher.fast_field_values("number", [address for _, address in hits])
        scores = dict(zip(numbers, [score for score, _ in hits], strict=True))
        return Hits(result.count, scores)  # type: ignore[attr-defined, arg-type]


def _fingerprint(catalog: Catalog) -> str:
    """Changes with the code that shapes the index, so a new release of the bot never reads an old index."""
    ids = " ".join(change.id for change in catalog.changes)
    contents = zlib.crc32(f"{tantivy.__version__} {ids}".encode())  # type: ignore[attr-defined]
    return f"{code_checksum(_SHAPED_BY):08x}{contents:08x}"


def _save(catalog: Catalog, folder: Path) -> None:
    """Writes the checksums last, so that what a crash leaves is not intact and is built again."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    lexicon = _fill(tantivy.Index(schema(), str(folder)), catalog)
    (folder / _LEXICON).write_bytes(msgspec.msgpack.encode(lexicon))
    (folder / _CHECKSUMS).write_text(json.dumps(_checksums(folder)))


def _fill(index: tantivy.Index, catalog: Catalog) -> _Lexicon:
    english = load_english()  # First, so that indexing reuses the memory that loading it takes.
    documents = Documents(catalog)
    writer = index.writer(_WRITER_BYTES, 1)
    for document in documents:
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    return _Lexicon(documents.analyzer.splits, dict(documents.spellings), documents.announcements, english)


def _is_intact(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _CHECKSUMS).read_bytes()) == _checksums(folder))
    except (OSError, ValueError):
        return False


def _checksums(folder: Path) -> dict[str, int]:
    files = (file for file in folder.iterdir() if file.name != _CHECKSUMS and file.suffix != ".lock")
    return {file.name: zlib.crc32(file.read_bytes()) for file in files}
