"""Searches the upgrade notes of the projects that a query names.

A project has a few hundred notes at most, so they are scored one by one. They are in no index, and so cannot change
how Kubernetes' own notes rank.
"""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from bot.catalog.project_notes import notes_of, removes_flag, worst_notes_first
from bot.model.catalog import Catalog
from bot.model.project_notes import ProjectNote
from bot.model.projects import PROJECTS, Project
from bot.model.version import ProjectVersion, parse_project_version
from bot.search.paste import find_errors
from bot.search.terms import Analyzer, Vocabulary, Word, name_term, stem, whole_terms
from bot.text import without_addresses

_ANALYZER = Analyzer({})
_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
_MOST_WORDS = 200
_OPENING = 200  # A note says what it is about within this many characters.
_ENOUGH = 0.55  # A match has this share of the query's weight, or else one of its rare identifiers.
_RARE = 3  # An identifier is rare if no more notes than this have it.
_LEAST_SCORE = 0.6  # Of the best match's.
_FAINT_WEIGHT = 0.15  # The word is said of any failure.
_UNKNOWN_WEIGHT = 0.6  # A word that no note has counts for this share of the rarest word.
_OPENING_BONUS = 0.3
_LINE_BONUS = 0.3  # The query names the note's version.
# These ask for the notes, and say nothing of which one.
_ASKING = frozenset(map(stem, ("notes", "release", "changelog", "changes", "breaking", "upgrading", "guide", "new")))


def _name_pattern(project: Project) -> re.Pattern[str]:
    """Finds a name also at the start of a longer one, as in `etcdctl`, `argocd-server` and `karpenter.sh/nodepool`."""
    names = (re.sub(r"[- ]", "[-_ ]?", name.lower()) for name in (project.id, project.name, *project.aliases))
    return re.compile(rf"(?<![a-z0-9])(?:{'|'.join(names)})")


_NAMES = [(project, _name_pattern(project)) for project in PROJECTS if project.notes]
_ANY_NAME = re.compile("|".join(pattern.pattern for _, pattern in _NAMES))


class ProjectMatches(NamedTuple):
    projects: list[Project]  # Those that the query names.
    notes: list[ProjectNote]  # The best first.
    words: list[str]  # Those to show in an excerpt.
    removed_flag: str = ""  # A pasted error names this flag, and the first note removes it.


def find_project_notes(catalog: Catalog, vocabulary: Vocabulary, text: str) -> ProjectMatches:
    lower = text.lower()
    if not _ANY_NAME.search(lower):
        return ProjectMatches([], [], [])
    named = [(project, pattern) for project, pattern in _NAMES if pattern.search(lower)]
    projects = [project for project, _ in named]
    notes = [note for project in projects for note in notes_of(catalog, project)]
    if not notes:
        return ProjectMatches(projects, [], [])

    # Kubernetes' programs say "unknown flag", also in a log that names etcd.
    for error in find_errors(text) if "flag provided but not defined" in lower else ():
        removals = [note for note in notes if error.category == "flag" and removes_flag(note, error.name)]
        if removals:
            return ProjectMatches(projects, removals[:1], [error.name], error.name)

    for _, pattern in named:
        text = re.sub(rf"(?<![\w./-]){pattern.pattern}(?![\w./-])", " ", text, flags=re.I)
    words, versions = [], set()
    for word in dict.fromkeys(_ANALYZER.words(text)[:_MOST_WORDS]):
        if version := parse_project_version(word.text):
            versions.add(version.without_patch)
        elif word.parts and len(word.text) > 1 and not vocabulary.is_ignored(word.text):
            words.append(word)
    lines = _lines_meant(versions, notes)
    faint = {word for word in words if vocabulary.is_faint(word) or stem(word.letters) in _ASKING}
    if len(faint) == len(words):
        return ProjectMatches(projects, _of_lines(notes, lines if versions else None, projects), [])
    telling = [word.text for word in words if word not in faint]
    # A note may remove a whole family of flags, and name none of them.
    flags = [] if "unknown flag" in lower else _FLAG.findall(lower)[:_MOST_WORDS]
    removals = [note for note in notes if any(removes_flag(note, flag) for flag in flags)]
    return ProjectMatches(projects, list(dict.fromkeys(removals + _ranked(notes, words, faint, lines))), telling)


def _of_lines(notes: list[ProjectNote], lines: set[str] | None, projects: Sequence[Project]) -> list[ProjectNote]:
    """An add-on's name alone asks for its newest notes. Kubernetes' own say much of etcd, containerd and EKS."""
    if lines is None:
        lines = {notes[-1].version.line} if all(project.kind == "add-on" for project in projects) else set()
    return worst_notes_first([note for note in notes if note.version.line in lines])


def _lines_meant(named: set[ProjectVersion], notes: list[ProjectNote]) -> set[str]:
    """Two versions are an upgrade, which brings the lines after the first."""
    if len(named) < 2:
        return {version.line for version in named}
    return {note.version.line for note in notes if min(named) < note.version.without_patch <= max(named)}


def _ranked(notes: list[ProjectNote], words: list[Word], faint: set[Word], lines: set[str]) -> list[ProjectNote]:
    """A word weighs as BM25's inverse document frequency has it."""
    bodies = [_terms(note.whole_text) for note in notes]
    scores, covered, total = [0.0] * len(notes), [0.0] * len(notes), 0.0
    has_rare_name: set[int] = set()
    for word in words:
        holders = [at for at, terms in enumerate(bodies) if _has(terms, word)]
        weight = math.log(1 + len(notes) / max(len(holders), 1))
        weight *= _FAINT_WEIGHT if word in faint else 1 if holders else _UNKNOWN_WEIGHT
        total += weight
        for at in holders:
            in_opening = _has(_terms(notes[at].whole_text[:_OPENING]), word)
            covered[at] += weight
            scores[at] += weight * (1 + _OPENING_BONUS * in_opening + _LINE_BONUS * (notes[at].version.line in lines))
        if word.is_identifier and len(word.parts) > 1 and len(holders) <= _RARE:
            has_rare_name.update(at for at in holders if name_term(word.letters) in bodies[at])

    matches = [at for at in range(len(notes)) if covered[at] >= _ENOUGH * total or at in has_rare_name]
    matches.sort(key=lambda at: (-round(scores[at], 6), -notes[at].priority))
    return [notes[at] for at in matches if scores[at] >= _LEAST_SCORE * scores[matches[0]]]


def _has(terms: frozenset[str], word: Word) -> bool:
    return name_term(word.letters) in terms or terms.issuperset(word.stems)


@lru_cache(maxsize=2048)
def _terms(markdown: str) -> frozenset[str]:
    terms: set[str] = set()
    for word in set(_ANALYZER.words(without_addresses(markdown))):
        terms.update(word.stems, whole_terms(word))
    return frozenset(terms)
