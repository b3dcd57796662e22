"""What each filter accepts, and which changes it lets through."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from tantivy import Occur, Query

from bot.catalog import coverage
from bot.errors import BadInput
from bot.model.sig import TITLES, parse_sig
from bot.model.topics import PROGRAMS
from bot.model.version import TypedVersion, Version, parse_version
from bot.model.watch import is_pattern, matching
from bot.search.index import SearchIndex, Unfixed
from bot.search.query import Filter

ALL_VERSIONS = Filter("v", "all")  # Turns off the preference for the versions of a channel's clusters.

_STATES = ("urgent", "deprecation", "breaking", "security", "regression", "prerelease")
_KINDS = (
    "api-change",
    "bug",
    "cleanup",
    "deprecation",
    "documentation",
    "failing-test",
    "feature",
    "flake",
    "regression",
)
_ALIASES = {
    "deprecated": "deprecation",
    "action-required": "urgent",
    "cve": "security",
    "fix": "bug",
    "kcm": "kube-controller-manager",
    "ccm": "cloud-controller-manager",
}


class Constraint(NamedTuple):
    """A filter or an exact phrase, as the query that every result must match."""

    filters: tuple[Filter, ...]  # `from:` and `to:` act as one. Empty for a phrase.
    query: Query
    notice: str = ""  # What was assumed.
    gaps: Sequence[str] = ()
    phrase: str = ""
    unfixed: Unfixed | None = None  # What a range lets through besides what it brings.

    def __str__(self) -> str:
        return f'"{self.phrase}"' if self.phrase else " ".join(map(str, self.filters))


class Filters:
    def __init__(self, index: SearchIndex, clusters: Mapping[str, Version]) -> None:
        self._index = index
        self._catalog = index.catalog
        self._clusters = clusters

    def check(self, typed: Filter) -> Filter:
        """Returns the filter in its usual spelling, or raises BadInput with the values that it takes."""
        values = [value for value in typed.value.split(",") if value.strip()]
        if typed.name in ("v", "from", "to"):
            values = [name for value in values for name in self._clusters_matching(value, typed.name == "v")]
        if typed == ALL_VERSIONS:
            return typed
        if not values or (len(values) > 1 and typed.name in ("from", "to")):
            raise BadInput(f"{typed} needs one value, as in from:1.33 to:1.34 or sig:node.")
        return Filter(typed.name, ",".join(dict.fromkeys(self._usual_value(typed.name, value) for value in values)))

    def constraints(self, filters: Sequence[Filter], *, with_bugs: bool = False) -> list[Constraint]:
        """With `with_bugs`, a range also has the later fixes of the bugs that its target has."""
        ends = tuple(each for each in filters if each.name in ("from", "to"))
        found = [self._constraint(each) for each in filters if each not in ends and each != ALL_VERSIONS]
        return [*found, self._upgrade(ends, with_bugs)] if ends else found

    def _clusters_matching(self, value: str, several: bool) -> list[str]:
        """The clusters that a pattern matches: one for each version, or only the oldest."""
        names = matching(value, self._clusters) if is_pattern(value) else []
        by_version = sorted({self._clusters[name]: name for name in reversed(names)}.items())
        return [name for _, name in by_version[: None if several else 1]] or [value]

    def _usual_value(self, name: str, value: str) -> str:
        if name in ("v", "from", "to"):
            typed = self._version(value)
            coverage.resolve(self._catalog, typed, "target")
            if value in self._clusters:
                return value
            return typed.version.line if typed.bare else str(typed.version)
        if name == "author":
            return "".join(value.split()).removeprefix("@")
        if name == "sig":
            return parse_sig(value) or _one_of(name, value, {*TITLES, *self._index.tag_values(name)})
        if name == "is":
            return _one_of(name, value, _STATES)
        return _one_of(name, value, {*(_KINDS if name == "kind" else PROGRAMS), *self._index.tag_values(name)})

    def _version(self, value: str) -> TypedVersion:
        typed = TypedVersion(self._clusters[value]) if value in self._clusters else parse_version(value)
        if typed is None:
            clusters = f", or a watched cluster ({', '.join(sorted(self._clusters)[:10])})" if self._clusters else ""
            raise BadInput(f"“{value}” is not a Kubernetes version such as 1.33 or 1.33.4{clusters}.")
        return typed

    def _constraint(self, each: Filter) -> Constraint:
        values = each.value.split(",")
        if each.name != "v":
            return Constraint((each,), self._index.tagged(f"{each.name}:{value}" for value in values))
        versions = [self._version(value) for value in values]
        tags = [f"v:{typed.version.line if typed.bare else typed.version}" for typed in versions]
        notices = [f"{value} runs {self._clusters[value]}." for value in values if value in self._clusters]
        gaps = [gap for typed in versions for gap in self._gaps_of(typed)]
        return Constraint((each,), self._index.tagged(tags), " ".join(notices), gaps)

    def _gaps_of(self, typed: TypedVersion) -> list[str]:
        version = coverage.resolve(self._catalog, typed, "target")
        if version not in self._catalog.by_release:
            return [f"No notes of {version.line if typed.bare else version} are available, so it was not checked."]
        if not typed.bare:
            return []
        gaps = coverage.gaps(self._catalog, Version(version.minor), version)
        if not gaps and version.patch == 0:
            return [f"Only {version} is known of that line, so its patches were not checked."]
        return gaps

    def _upgrade(self, ends: tuple[Filter, ...], with_bugs: bool) -> Constraint:
        given = dict(ends)
        if len(given) < len(ends):
            raise BadInput("A search takes one from: and one to:.")
        latest = self._catalog.notes_up_to[max(self._catalog.notes_up_to)]
        target = self._end(given["to"], "target") if "to" in given else latest
        start = self._end(given["from"], "start") if "from" in given else Version(target.minor - 1)
        if start > target:
            raise BadInput(f"{start} to {target} is a downgrade: give the older version in from:.")
        query = self._index.brought(start, target)
        notice, gaps = f"Within what {start} → {target} brings", coverage.gaps(self._catalog, start, target)
        if with_bugs and (unfixed := self._index.unfixed(target)).fixes:
            either = Query.boolean_query([(Occur.Should, query), (Occur.Should, unfixed.query)])
            return Constraint(ends, either, f"{notice}, and the known faults of {target}.", gaps, unfixed=unfixed)
        return Constraint(ends, query, f"{notice}.", gaps)

    def _end(self, value: str, role: Literal["start", "target"]) -> Version:
        return coverage.resolve(self._catalog, self._version(value), role)


def _one_of(name: str, value: str, known: Collection[str]) -> str:
    by_letters = {each.replace("-", ""): each for each in known}
    letters = "".join(filter(str.isalnum, _ALIASES.get(value, value).removeprefix(f"{name}/")))
    for spelling in (letters, letters.removesuffix("s"), f"kube{letters}"):
        if spelling in by_letters:
            return by_letters[spelling]
    near = difflib.get_close_matches(value, known, 1, 0.7)
    advice = f"Did you mean {name}:{near[0]}?" if near else f"It takes {', '.join(sorted(known))}."
    raise BadInput(f"{name}:{value} is not known. {advice}")
