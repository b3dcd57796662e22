"""Reading the words after a command: versions, watched clusters, filters, and a pull request or a CVE."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise
from typing import Literal

from msgspec.structs import replace

from bot.catalog.coverage import resolve
from bot.commands.command import LookupContext
from bot.errors import BadInput
from bot.model.chosen import ChosenVersion
from bot.model.projects import PROVIDERS, Project, project_named
from bot.model.support import CVE_PATTERN, cve_id
from bot.model.version import TypedVersion, looks_like_version, parse_version, split_range
from bot.model.watch import is_pattern, matching
from bot.reports.filters import Scope
from bot.search.query import Filter, parse_request
from bot.text import some

_LONGEST_WORD = 80
_MOST_WORDS = 60

_VIEW = re.compile(r"(?<!\S)(section|view):(\S+)", re.I)
_START = re.compile(r"(?<!\S)from[: ]", re.I)
_TARGET = re.compile(r"(?<!\S)to:(\S+)", re.I)

# A CVE, a change's id or a pull request, in the forms in which people paste them.
SUBJECT = re.compile(
    rf"\(?(?:(?:https?://\S{{1,100}}[/=])?(?P<cve>{CVE_PATTERN})/?|(?P<id>n[0-9a-f]{{6,40}})"
    r"|(?:(?:(?:kubernetes/)?kubernetes|k/k|pr ?)?#|pr "
    r"|(?:https?://)?(?:www\.)?github\.com/kubernetes/kubernetes/(?:pull|issues)/)?"
    r"(?P<pr>\d{1,9})(?:[/#?]\S*)?)[).,?]{0,2}",
    re.I | re.ASCII,
)
_LEADING = re.compile(rf"(?:{SUBJECT.pattern})(?:\s+(?:in\s+)?|$)", SUBJECT.flags)


def choose_version(word: str, context: LookupContext, role: Literal["start", "target"] = "start") -> ChosenVersion:
    """A bare minor is its `.0` as a start, and its newest patch as a target. Raises BadInput, naming what is known."""
    if typed := parse_version(word):
        version = resolve(context.catalog, typed, role)
        meaning = "its first release" if role == "start" else "its newest known release"
        assumed = f"Took {version.line} as {version}, {meaning}." if typed.bare else None
        return ChosenVersion(version, typed.provider, assumed)
    if (names := expand(word, context)) != [word]:
        matched = [choose_version(name, context, role) for name in names]
        oldest = min(matched, key=lambda chosen: chosen.version)
        assumed = f"{word} matches {len(names)} clusters. Took the oldest, {oldest.cluster}."
        return replace(oldest, assumed=assumed) if len(names) > 1 else oldest
    if watch := context.cluster(word):
        resolve(context.catalog, TypedVersion(watch.version), role)  # Refuses a minor that is not known.
        return ChosenVersion.of(watch)
    shown = word if len(word) <= _LONGEST_WORD else f"{word[:_LONGEST_WORD]}…"
    problem = f"“{shown}” is not a Kubernetes version such as 1.34 or 1.34.2"
    if near := _nearest_cluster(word, context):
        raise BadInput(f"{problem}, or a watched cluster. Did you mean {near}?")
    if context.watches:
        names = [watch.name for watch in context.watches]
        raise BadInput(f"{problem}, or a cluster watched here: {some(names, 20)}.")
    raise BadInput(f"{problem}, and no cluster is watched here." if context.in_slack else f"{problem}.")


def named_version(word: str, context: LookupContext) -> ChosenVersion:
    """For an answer that needs no notes, so that any minor will do, even one that is not out yet."""
    if typed := parse_version(word):
        return ChosenVersion(typed.version, typed.provider, f"Took it as {typed.version}." if typed.bare else None)
    return choose_version(word, context)


def split_version(rest: str, context: LookupContext) -> tuple[str, str]:
    """`ImageVolume in 1.33` as the name, and the version or the cluster if one follows it."""
    words = rest.strip(" ?").split()
    if len(words) < 2 or not (parse_version(words[-1]) or context.cluster(words[-1])):
        return " ".join(words), ""
    joins = len(words) > 2 and words[-2].lower() in ("in", "on")
    return " ".join(words[: -2 if joins else -1]), words[-1]


def split_provider(rest: str) -> tuple[str, Project | None]:
    """`1.35 on eks` as the words before the provider, in lower case, and the provider."""
    words = rest.lower().split()
    if words[-2:-1] == ["on"] and words[-1].upper() in PROVIDERS:
        return " ".join(words[:-2]), project_named(words[-1])
    return " ".join(words), None


def choose_start(word: str, context: LookupContext) -> ChosenVersion:
    """Where an upgrade starts, which for a server that emulates an older minor is that minor."""
    chosen = choose_version(word, context)
    watch = context.cluster(chosen.cluster or "")
    if watch is None or watch.emulated_minor is None:
        return chosen
    assumed = f"{watch.name} runs {watch.version} and emulates {watch.upgrade_start.line}, so the upgrade starts there."
    return replace(chosen, version=watch.upgrade_start, assumed=assumed)


def expand(word: str, context: LookupContext) -> list[str]:
    """The clusters that a pattern such as `eks-prod-*` matches. Any other word stands for itself."""
    if not is_pattern(word) or looks_like_version(word):
        return [word]
    names = list(dict.fromkeys(watch.name for watch in context.watches + context.shared_watches))
    if found := matching(word, names):
        return found
    known = f" There are: {some(names, 20)}." if names else ""
    raise BadInput(f"No watched cluster matches “{word[:_LONGEST_WORD]}”.{known}")


def names_version(word: str, context: LookupContext) -> bool:
    """Whether the word is meant as a version or a cluster, even a mistyped one that `choose_version` will refuse."""
    if is_pattern(word) and (context.watches or context.shared_watches):
        return True
    return bool(looks_like_version(word) or context.cluster(word) or _nearest_cluster(word, context))


def _nearest_cluster(word: str, context: LookupContext) -> str | None:
    names = [watch.name for watch in context.watches + context.shared_watches]
    word = word[:_LONGEST_WORD].lower()
    # Two letters swapped in a short name fall below the cutoff.
    jumbled = [name for name in names if len(name) > 3 and name[0] == word[:1] and sorted(name) == sorted(word)]
    return next(iter(get_close_matches(word, names, n=1, cutoff=0.85) + jumbled), None)


def split_subject(text: str) -> tuple[int | str | None, str]:
    """The PR's number or the CVE's id that opens the text, if any, and the words after it."""
    text = text.strip()
    match = _LEADING.match(text)
    if match is None or match["id"]:
        return None, text
    return int(match["pr"]) if match["pr"] else cve_id(match["cve"]), text[match.end() :]


def chosen_versions(
    words: list[str], context: LookupContext, example: str
) -> tuple[list[ChosenVersion], dict[str, str]]:
    """The versions named or, with none, every watched cluster, and the reason for each that cannot be checked."""
    if words:
        named = (name for word in words for name in expand(word, context))
        return [choose_version(word, context) for word in dict.fromkeys(named)], {}
    if not context.watches:
        watching = ", or record this channel's clusters with: watch prod 1.34.2" if context.in_slack else ""
        raise BadInput(f"Give a version, as in: {example}{watching}")
    versions, refused = choose_each([watch.name for watch in context.watches], choose_version, context)
    if not versions and not context.in_slack:  # A script would take an empty output for an all-clear.
        raise BadInput(" ".join(refusals(refused)))
    return versions, refused


def choose_each(
    words: Iterable[str], choose: Callable[[str, LookupContext], ChosenVersion], context: LookupContext
) -> tuple[list[ChosenVersion], dict[str, str]]:
    """A watched cluster whose version is not known does not stop the others. Its reason is returned by its name."""
    versions, refused = [], {}
    for word in dict.fromkeys(words):
        try:
            versions.append(choose(word, context))
        except BadInput as error:
            if not context.cluster(word):
                raise
            refused[word] = str(error)
    return versions, refused


def refusals(refused: dict[str, str]) -> list[str]:
    """The clusters that `choose_each` refused, as gaps."""
    return [f"{name} was not checked: {why}" for name, why in refused.items()]


@dataclass(frozen=True, slots=True)
class Question:
    words: list[str]  # Versions and clusters' names, without what joined them.
    scope: Scope
    section: str | None
    page: int
    shared: bool


def read_question(rest: str, context: LookupContext) -> Question:
    """Raises BadInput for a filter that is not known, or that only a search takes."""
    from bot.search.filters import Filters  # It brings in the search engine, which `check` has no use for.

    def check(typed: Filter) -> Filter:
        if typed.name not in ("sig", "component"):
            raise BadInput(f"{typed} narrows only a search. This command takes sig: and component:.")
        return Filters(context.snapshot.index, {}).check(typed)

    return _read(rest, check)


def asks_about_versions(rest: str, context: LookupContext) -> bool:
    """Whether all its words are meant as versions or clusters. If not, the text is a search."""
    try:
        words = _read(rest, lambda typed: typed).words
    except BadInput:
        return False
    return all(names_version(word, context) for word in words)


def _read(rest: str, check: Callable[[Filter], Filter]) -> Question:
    if len(rest.split()) > _MOST_WORDS:
        raise BadInput(f"That is over {_MOST_WORDS} words.")
    view = {name.lower(): value.lower() for name, value in _VIEW.findall(rest)}
    text = _VIEW.sub("", rest).strip()
    text = " ".join([_TARGET.sub("", text), *_TARGET.findall(text)])  # `to:` may come before `from:`.
    request = parse_request(_START.sub(" ", text), check)

    def values(name: str) -> tuple[str, ...]:
        typed = (value for each in request.filters if each.name == name for value in each.value.split(","))
        return tuple(dict.fromkeys(typed))

    words = [bare for word in split_range(request.text) if (bare := word.strip(",?"))]
    words = _with_provider(words)
    scope = Scope(values("sig"), values("component"))
    return Question(words, scope, view.get("section"), request.page, view.get("view") == "shared")


def _with_provider(words: list[str]) -> list[str]:
    """`1.33 on eks` is `1.33-eks`, which is also how a button names it."""
    for index, (first, second) in enumerate(pairwise(words)):
        if first.lower() == "on" and second.upper() in PROVIDERS:
            others = words[:index] + words[index + 2 :]
            typed = {word: version for word in others if (version := parse_version(word))}
            if typed:
                named = {word: f"{word}-{second.lower()}" for word, version in typed.items() if not version.provider}
                return _with_provider([named.get(word, word) for word in others])
    return words
