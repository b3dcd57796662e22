"""What the index holds for each change: terms to rank by, tags to filter by, and its weight among equals."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import tantivy

from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.search.gist import Kin, make_gist, opening_of, prose, role_of, statements
from bot.search.intent import said_term, steps_said
from bot.search.kin import find_kin
from bot.search.terms import PATH_PIECE, Analyzer, Word, pair_term, stem, tokens, whole_terms

_GUIDE_SECTION = re.compile(r"deprecation-guide/?#v1-(\d+)")
_MILESTONE = re.compile("|".join(said_term(step, "") for step in (" alpha", " beta", " ga")))
_FEATURES = frozenset({"feature", "api-change"})
_STEP_STEMS = frozenset(map(stem, ("alpha", "beta", "ga", "stable", "deprecated", "removed", "default", "locked")))
_PARAPHRASED = ("beta", "ga", "removed", "renamed")
_NO_KIN = Kin([], [])
_MOST_REPEATS = 3
_LONGEST_CHORE = 250  # A longer note about an update says more than that there was one.


def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("tags", tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("wording")
    builder.add_text_field("earlier")
    builder.add_unsigned_field("number", indexed=True, fast=True)
    builder.add_unsigned_field("recency", fast=True)
    for weight in ("lookup", "chore", "incident"):
        builder.add_float_field(weight, fast=True)
    return builder.build()


def tags(change: Change) -> set[str]:
    """Spelt as the filters are typed."""
    analysis = change.analysis
    states = {
        "urgent": change.urgent,
        "deprecation": change.deprecation,
        "breaking": analysis.breaking,
        "security": change.cves or change.advisory,
        "regression": analysis.regression or "regression" in change.kinds,
        "prerelease": all(release.prerelease for release in change.releases),
    }
    finals = {release.final for release in change.releases if release.patch or release.minor not in change.reverted}
    return {
        *(f"is:{state}" for state, holds in states.items() if holds),
        *(f"sig:{sig}" for sig in change.sigs),
        *(f"kind:{kind}" for kind in change.kinds),
        *(f"component:{component}" for component in analysis.components),
        *(f"author:{author.lower()}" for author in change.authors),
        *(f"v:{release}" for release in (*change.releases, *finals)),
        *(f"v:{release.line}" for release in change.releases),
        *(f"#{pr}" for pr in change.prs),
        *(cve.lower() for cve in change.cves),
    }


class Documents:
    """A catalog's changes as Tantivy documents, numbered by their place in the catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        counts = Counter(token for change in catalog.changes for token in tokens(prose(change.text)))
        # Gates and APIs that no note names are real all the same, and must not be taken for slips.
        counts.update(token for event in catalog.events for token in tokens(event.name))
        counts.update(gate for gate_list in catalog.gate_lists for gate in gate_list.gates)
        counts.update(token for kep in catalog.keps for token in tokens(kep.title))
        self.analyzer = Analyzer.learn(counts)
        self._analysed: dict[str, tuple[Word, tuple[str, ...]]] = {}
        openings = {change.id: opening_of(change) for change in catalog.changes}
        roles = {change.id: role_of(change, openings[change.id]) for change in catalog.changes}
        self._kin = find_kin(catalog, openings, roles, self.analyzer)
        self.gists = [
            make_gist(change, openings[key], roles[key], self._kin.get(key), self._referred(change), self._stems)
            for change in catalog.changes
            for key in (change.id,)
        ]
        self.spellings: Counter[str] = Counter()
        for token, count in counts.items():
            word, _ = self._analysed.get(token) or self._analyse(token)
            pieces = (self.analyzer.word(piece).letters for piece in PATH_PIECE.findall(token) if piece != token)
            for spelling in {*word.parts, word.letters, *pieces}:
                self.spellings[spelling] += count

    def __iter__(self) -> Iterator[tantivy.Document]:
        changes = self._catalog.changes
        newest = max((change.releases[-1].minor for change in changes), default=0)
        order = sorted(range(len(changes)), key=lambda number: _recency(changes[number]), reverse=True)
        for place, number in enumerate(order):
            change = changes[number]
            document = tantivy.Document()
            terms = " ".join(self._terms(change))
            document.add_text("terms", terms)
            document.add_text("tags", " ".join(tags(change)))
            document.add_text("wording", prose(change.text))
            for wording in change.wordings:
                document.add_text("earlier", prose(wording))
            document.add_unsigned("number", number)
            document.add_unsigned("recency", len(changes) - place)
            for field, weight in _weights(change, newest, bool(_MILESTONE.search(terms))).items():
                document.add_float(field, 2 ** (2 * weight) - 2)  # Tantivy multiplies by log2(2 + value).
            yield document

    def _terms(self, change: Change) -> Iterator[str]:
        counts = Counter(self._terms_of(change.text))
        for other in (*change.wordings, *change.cves, *self._referred(change)):
            counts.update(set(self._terms_of(other)) - counts.keys())
        kin = self._kin.get(change.id, _NO_KIN)
        # The steps that this note announces are the feature's; those that its kin announce are not this note's.
        borrowed = {term for text in (*kin.names, *kin.descriptions) for term in self._terms_of(text)}
        counts.update({term for term in borrowed if ":" not in term} - _STEP_STEMS - counts.keys())
        for step in steps_said(opening_of(change)) if kin.names else ():
            named = (each for name in kin.names for word in self.analyzer.words(name) for each in word.stems)
            counts.update({said_term(step, each) for each in named} - counts.keys())
        for term, count in counts.items():
            yield term if count == 1 else " ".join([term] * min(count, _MOST_REPEATS))

    def _terms_of(self, markdown: str) -> list[str]:
        terms: list[str] = []
        for sentence in statements(markdown):
            stems: list[str] = []
            for token in tokens(sentence):
                word, wholes = self._analysed.get(token) or self._analyse(token)
                terms += wholes
                stems += word.stems
            terms += stems
            terms += [pair_term(first, second) for first, second in pairwise(stems)]
            for step in steps_said(sentence):
                # "Promoted to v1" says GA, and "can no longer be set" says removed, in other words.
                unsaid = [stem(step)] if step in _PARAPHRASED and stem(step) not in stems else []
                terms += unsaid + [said_term(step, each) for each in {*stems, *unsaid}]
        return terms

    def _stems(self, text: str) -> list[str]:
        analysed = self._analysed
        return [each for token in tokens(text) for each in (analysed.get(token) or self._analyse(token))[0].stems]

    def _analyse(self, token: str) -> tuple[Word, tuple[str, ...]]:
        word = self.analyzer.word(token)
        self._analysed[token] = (word._replace(stems=()), ()) if word.joiner else (word, tuple(whole_terms(word)))
        return self._analysed[token]

    def _referred(self, change: Change) -> list[str]:
        """The APIs that a note removes without naming them, by pointing to the deprecation guide."""
        minors = {int(minor) for minor in _GUIDE_SECTION.findall(change.text)}
        if minors.isdisjoint(release.minor for release in change.releases):
            return []
        removals = (removal for removal in self._catalog.api_removals if removal.removed_in in minors)
        return [f"Removed {removal.api_version} {removal.kind}" for removal in removals]


def _recency(change: Change) -> tuple[object, ...]:
    return change.releases[-1].final, change.urgent, change.prs[:1]


def _weights(change: Change, newest: int, milestone: bool) -> dict[str, float]:
    """Factors on a score, of 0.5 or more. A lookup leans to the new; an incident, to what breaks things."""
    analysis = change.analysis
    age = min(newest - change.releases[-1].minor, 30) / 30
    announced = change.urgent or change.known_issue
    grave = announced or change.deprecation or change.cves or analysis.breaking or analysis.serious
    base = (1.15 - 0.35 * age) * (0.9 if analysis.developer_only else 1) * (1 if change.prs or grave else 0.9)
    # Whoever names a topic is likelier to want what it is than one of its many fixes.
    lookup = base * (1.14 if announced or milestone else 1.06 if grave or not _FEATURES.isdisjoint(change.kinds) else 1)
    alarm = 1.35 if announced else 1.25 if analysis.breaking else 1.15 if grave else 1
    chore = 0.6 if analysis.chore and not grave and len(change.text) <= _LONGEST_CHORE else 1
    return {"lookup": max(0.5, lookup * chore), "chore": lookup, "incident": max(0.5, base * alarm * chore)}
