"""Reads the notes for API versions that are no longer served, and adds them to the deprecation guide's list."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from bot.analysis.components import CONFIG_GROUPS, named_components
from bot.analysis.statements import landed_in
from bot.analysis.text import plain, sentences
from bot.model.change import Change
from bot.model.lifecycle import ApiRemoval, DeprecationGuide, Replacement, maturity
from bot.model.version import MINOR_PATTERN

_PRERELEASE = re.compile(r"v\d(?:alpha|beta)\d")
_GROUP = r"[a-z][a-z0-9.]{0,60}\.k8s\.io|apps|autoscaling|batch|componentconfig|extensions|policy"
_QUALIFIED = re.compile(rf"(?<![\w./-])({_GROUP})/v\d")
_BARE_GROUP = re.compile(rf"(?<![\w./-])({_GROUP})(?: API group|/v\d)")
_VERSION = re.compile(
    r"(?:(?P<group>[A-Za-z][a-z0-9.]*)[/.])?(?P<version>v\d(?:(?:alpha|beta)\d)?)(?:\.(?P<kind>\w+))?"
)
_KIND = re.compile(r"[A-Z]+[a-z][A-Za-z]+")
_WORD = re.compile(r"[\w./-]*\w|[,;:]")
_ASIDE = re.compile(r"\([^()]*\)|, deprecated [^,]*,")
_ACTIVE = re.compile(
    r"(?<!to )(?<!must )(?<!will )(?<!be )\b(?:remov(?:e|es|ed)|drop(?:s|ped)?|no longer serves|stopped serving) ", re.I
)
_PASSIVE = re.compile(
    r" (?:is|are|was|were|has been|have been) (?:now |totally |completely |deprecated and )?"
    r"(?:removed|dropped|no longer (?:served|supported|available)|replaced(?= with))(?! from (?!Kubernetes))"
)
_LEFT_WITH = re.compile(rf"((?:{_GROUP})/{_PRERELEASE.pattern}) (?:now )?only (?:contains|serves|has) ([^.]+)\.")
_CLIENT_ONLY = re.compile(r"\b(?:in|from) (?:kubectl|client-go)\b|\bfuture\b|by default")
_ADVISED = re.compile(r"\b(?:use|migrate|convert|favou?r|replaced with)\b")
_DEPRECATED_IN = re.compile(rf"deprecated (?:since|in) (?:Kubernetes )?{MINOR_PATTERN}")
_IN_MINOR = re.compile(rf"\b(?:in|as of|from) (?:Kubernetes )?{MINOR_PATTERN}")
# All that a phrase naming a whole API may hold, beside versions and kinds. "Removed a field in v1beta1" is not one.
_FILLER_WORDS = """the a all and of for with support deprecated old legacy alpha beta api apis apiversion version
    versions group kind kinds resource resources type types definitions clients admission plugin component config
    configuration file files format kubeadm kube-scheduler scheduler"""
_FILLER = frozenset(_FILLER_WORDS.split())
_ENDING_WORDS = ", ; : in as used since which that because from entirely completely altogether"
_PHRASE_ENDS = frozenset(_ENDING_WORDS.split())


def find_api_removals(changes: Sequence[Change], guide: DeprecationGuide | None) -> tuple[ApiRemoval, ...]:
    """Oldest first. A note adds nothing on an API version that the guide covers."""
    guided = guide.removals if guide else ()
    covered = {removal.api_version for removal in guided}
    about_apis = [change for change in changes if "/v" in change.text or _names_prerelease(change.text)]
    groups = _Groups(changes, about_apis, guided)
    told: dict[tuple[str, str], ApiRemoval] = {}
    found = [removal for change in about_apis for removal in _read_note(change, groups)]
    for removal in sorted(found, key=lambda removal: removal.removed_in):
        if removal.api_version not in covered:
            for narrowed in _narrow_if_reused(removal, about_apis, guided):
                successors = _merged(narrowed.replacements, _stable_successor(narrowed, about_apis, guided))
                told.setdefault((narrowed.api_version, narrowed.kind), replace(narrowed, replacements=successors))
    return tuple(sorted([*guided, *told.values()], key=lambda removal: removal.removed_in))


class _Groups:
    """Notes often leave out an API's group, so it is learnt from the notes that give it."""

    def __init__(self, changes: Sequence[Change], about_apis: Sequence[Change], guided: Sequence[ApiRemoval]) -> None:
        named = [(set(_QUALIFIED.findall(change.text)), change.text) for change in about_apis]
        self._texts = [(groups.pop(), text) for groups, text in named if len(groups) == 1]
        self._texts += [(removal.api_version.partition("/")[0], removal.kind) for removal in guided]
        self._changes = changes

    def of_kind(self, kind: str) -> str | None:
        votes = Counter(group for group, text in self._texts if kind in text)
        return votes.most_common(1)[0][0] if votes else None

    def kinds_in(self, text: str) -> list[str]:
        """The kinds that the text names as resources, such as `deviceclasses`, in the spelling of other notes."""
        words = set(_WORD.findall(text))
        compounds = {kind for change in self._changes for kind in _KIND.findall(change.text) if not kind[1:].islower()}
        return sorted(kind for kind in compounds if words & {f"{kind.lower()}s", f"{kind.lower()}es"})

    def in_full(self, group: str) -> str | None:
        if re.fullmatch(_GROUP, group):
            return group
        return next((known for known, _ in self._texts if known == f"{group}.k8s.io"), None)


def _names_prerelease(text: str) -> bool:
    return ("alpha" in text or "beta" in text) and bool(_PRERELEASE.search(text))


def _read_note(change: Change, groups: _Groups) -> Iterator[ApiRemoval]:
    version = landed_in(change)
    if version is None or not _names_prerelease(change.text):
        return
    text = _spell_out_group(plain(change.text).replace("`", ""))
    if (left := _LEFT_WITH.search(text)) and "removed" in text:
        for kind in groups.kinds_in(text):
            if kind not in left[2]:
                newer = _newer_versions(left[1], text)
                yield ApiRemoval(left[1], kind, version.minor, change.url, newer, change=change.id)
    for sentence in sentences(text):
        if not _PRERELEASE.search(sentence) or _CLIENT_ONLY.search(sentence) or sentence.startswith("Revert"):
            continue
        for phrase, after in _removed_phrases(_ASIDE.sub("", sentence)):
            stated = _IN_MINOR.match(after.strip())
            if stated and int(stated[1]) > version.minor:
                continue
            named = list(_name_apis(phrase, sentence, groups))
            for api_version, kind in named:
                newer = tuple(each for each in _newer_versions(api_version, text) if (each.name, kind) not in named)
                advised = _advised(api_version, text[max(text.find(sentence), 0) :])
                replacements = _dated(advised or newer, sentence)
                yield ApiRemoval(api_version, kind, version.minor, change.url, replacements, change=change.id)


def _dated(replacements: tuple[Replacement, ...], sentence: str) -> tuple[Replacement, ...]:
    """Nothing is deprecated before its replacement is served."""
    dated = _DEPRECATED_IN.search(sentence)
    if dated and len(replacements) == 1:
        return (replace(replacements[0], since=int(dated[1])),)
    return replacements


def _spell_out_group(text: str) -> str:
    """Rewrites "the v1alpha1 and v1beta1 toys versions" if the note gives the group."""
    for group in set(_QUALIFIED.findall(text)):
        version, name = _PRERELEASE.pattern, group.partition(".")[0]
        short = rf"(?<![\w/])({version}) and ({version}) {name}(?: \w+)? versions"
        text = re.sub(short, rf"{group}/\1 and {group}/\2 versions", text)
    return text


def _removed_phrases(sentence: str) -> Iterator[tuple[list[str], str]]:
    """The words of each object or subject of a removal that may name an API, and the text after its clause."""
    for verb in _ACTIVE.finditer(sentence):
        words = _WORD.findall(sentence[verb.end() :])
        length = _phrase_length(words)
        if words[length : length + 1] == ["from"] and words[length - 1].lower() in ("resource", "api", "kind"):
            length += 1 + _phrase_length(words[length + 1 :])
        if length == len(words) or words[length] in _PHRASE_ENDS or words[length - 1] in ("for", "and", "with"):
            yield words[:length], " ".join(words[length:])
    for verb in _PASSIVE.finditer(sentence):
        words = _WORD.findall(sentence[: verb.start()])[::-1]
        length = _phrase_length(words)
        if length == len(words) or words[length] in (",", ";", ":", "as") or words[length - 1] == "and":
            yield words[:length][::-1], sentence[verb.end() :]


def _phrase_length(words: Sequence[str]) -> int:
    fits = (word.lower() in _FILLER or _VERSION.fullmatch(word) or _KIND.fullmatch(word) for word in words)
    return next((index for index, fit in enumerate(fits) if not fit), len(words))


def _name_apis(phrase: Sequence[str], sentence: str, groups: _Groups) -> Iterator[tuple[str, str]]:
    kinds = [word for word in phrase if _KIND.fullmatch(word) and word.lower() not in _FILLER]
    if any(first in kinds and second in kinds for first, second in pairwise(phrase)):
        return  # A title, such as Container Runtime Interface. Kinds are joined by "and".
    for match in filter(None, map(_VERSION.fullmatch, phrase)):
        group = groups.in_full(match["group"].lower()) if match["group"] else _implied_group(kinds, sentence, groups)
        # With no group, a kind and an alpha version still tell which objects are meant.
        bare = kinds and not match["group"] and "alpha" in match["version"]
        if (group or bare) and _PRERELEASE.fullmatch(match["version"]):
            for kind in [match["kind"]] if match["kind"] else kinds or [""]:
                yield f"{group}/{match['version']}" if group else match["version"], kind


def _implied_group(kinds: Sequence[str], sentence: str, groups: _Groups) -> str | None:
    if not kinds and (programs := [name for name in named_components(sentence) if name in CONFIG_GROUPS]):
        return CONFIG_GROUPS[programs[0]]
    if len(named := set(_BARE_GROUP.findall(sentence))) == 1:
        return str(named.pop())
    compounds = [word for word in _KIND.findall(sentence) if not word[1:].islower() and word != "APIs"]
    return next(filter(None, map(groups.of_kind, kinds or compounds)), None)


def _advised(api_version: str, text: str) -> tuple[Replacement, ...]:
    group, _, removed = api_version.rpartition("/")
    advice = _ADVISED.search(text) if group else None
    for word in _WORD.finditer(text, advice.end()) if advice else ():
        match = _VERSION.fullmatch(word[0])
        if match and not match["kind"] and match["version"] != removed and group.startswith(match["group"] or ""):
            return (Replacement(f"{group}/{match['version']}"),)
    return ()


def _newer_versions(api_version: str, text: str) -> tuple[Replacement, ...]:
    """Those of its group that the note names anywhere. In a note on several groups, a bare version may be any's."""
    group = api_version.rpartition("/")[0]
    alone = set(_QUALIFIED.findall(text)) <= {group}
    newer = []
    for match in filter(None, map(_VERSION.fullmatch, _WORD.findall(text))):
        in_group = group.startswith(match["group"]) if match["group"] else alone
        if group and in_group and not match["kind"] and maturity(match["version"]) > maturity(api_version):
            newer.append(Replacement(f"{group}/{match['version']}"))
    return tuple(dict.fromkeys(newer))


def _merged(named: tuple[Replacement, ...], stable: tuple[Replacement, ...]) -> tuple[Replacement, ...]:
    """A stable version of known age comes first, since the betas that the note names may have gone too."""
    if not stable or stable[0].since is None or any(each.since for each in named):
        return named or stable
    return (*stable, *(each for each in named if each.name != stable[0].name))


def _stable_successor(
    removal: ApiRemoval, changes: Sequence[Change], guided: Sequence[ApiRemoval]
) -> tuple[Replacement, ...]:
    """The group's v1, if the guide or a note shows that it serves the kind."""
    stable = f"{removal.api_version.partition('/')[0]}/v1"
    for row in guided:
        if removal.kind in ("", row.kind) and row.replacements and row.replacements[0].name == stable:
            return row.replacements[:1] if removal.kind else (Replacement(stable),)
    named = re.compile(rf"(?:[Gg]raduat|[Pp]romot).{{0,200}}{re.escape(stable)}\b")
    minors = [
        change.releases[-1].minor
        for change in changes
        if removal.kind in change.text and stable in change.text and named.search(change.text)
    ]
    return (Replacement(stable, min(minors)),) if minors else ()


def _narrow_if_reused(removal: ApiRemoval, changes: Sequence[Change], guided: Sequence[ApiRemoval]) -> list[ApiRemoval]:
    """A group may take up a removed version again for new kinds, as `scheduling.k8s.io/v1alpha1` did."""
    whole = re.compile(rf"(?<![\w.]){re.escape(removal.api_version)}")
    mentions = (change for change in changes if not removal.kind and removal.api_version in change.text)
    naming = [change for change in mentions if whole.search(change.text)]
    earlier = [change.text for change in naming if change.releases[0].minor <= removal.removed_in]
    if len(earlier) == len(naming):
        return [removal]
    kinds = {known.kind for known in guided if known.api_version.startswith(removal.api_version.split("/")[0])}
    return [replace(removal, kind=kind) for kind in sorted(kinds) if any(kind in text for text in earlier)]
