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
_LISTED = rf"(?:{_GROUP})/{_PRERELEASE.pattern}(?: {_KIND.pattern})?"
_LIST = re.compile(
    r"(?:\b(?:[Tt]he following|[Tt]hese) |(?<=ed ))(?:(?:deprecated|alpha|beta) )*API(?:s|(?: group)? versions)"
    rf"(?P<passive>{_PASSIVE.pattern})?: (?P<items>{_LISTED}(?:(?:,| and|, and) {_LISTED})*)"
)
_SERIES = re.compile(rf"{_LISTED}(?:, {_LISTED})+,? and {_LISTED}")
_PROMOTION = re.compile(r"\b([A-Z][a-z]+[A-Z]\w+) (?:API )?(?:to )?(v\d(?:beta\d)?)\b")
_LEFT_WITH = re.compile(rf"((?:{_GROUP})/{_PRERELEASE.pattern}) (?:now )?only (?:contains|serves|has) ([^.]+)\.")
_CLIENT_ONLY = re.compile(r"\b(?:in|from) (?:kubectl|client-go)\b|\bfuture\b|by default")
_ADVISED = re.compile(r"\b(?:use|migrate|convert|favou?r|replaced with)\b")
_SINCE = re.compile(rf"(?:available|served) since (?:Kubernetes )?{MINOR_PATTERN}")
_DEPRECATED_IN = re.compile(rf"deprecated (?:since|in) (?:Kubernetes )?{MINOR_PATTERN}")
_INTRODUCED = re.compile(rf"[Ii]ntroduc\w+ (?:[\w-]+ ){{0,4}}[\w./]*?(v\d\w*)(?: API in {MINOR_PATTERN})?")
_ALPHA_KIND = re.compile(r"\bthe ([a-z]+) `?alpha`? API `?([A-Z]\w+)")
_IN_MINOR = re.compile(rf"\b(?:in|as of|from) (?:Kubernetes )?{MINOR_PATTERN}")
# All that a phrase naming a whole API may hold, beside versions and kinds. "Removed a field in v1beta1" is not one.
_FILLER_WORDS = """the a all and of for with support deprecated old legacy alpha beta api apis apiversion version
    versions group kind kinds resource resources type types definitions clients admission plugin component config
    configuration file files format kubeadm kube-scheduler scheduler"""
_FILLER = frozenset(_FILLER_WORDS.split())
_PHRASE_ENDS = frozenset({",", ";", ":", "in", "as", "used", "since", "which", "that", "because", "from"})
_PHRASE_ENDS |= {"entirely", "completely", "altogether"}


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
            for narrowed in _narrow_if_reused(removal, about_apis, groups):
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
        self.guided = guided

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
    return ("alpha" in text or "beta" in text) and bool(_PRERELEASE.search(text) or _ALPHA_KIND.search(text))


def _read_note(change: Change, groups: _Groups) -> Iterator[ApiRemoval]:
    version = landed_in(change)
    if version is None or not _names_prerelease(change.text):
        return
    text = _spell_out_group(plain(change.text).replace("`", ""))
    if (left := _LEFT_WITH.search(text)) and "removed" in text:
        replacements = _newer_versions(left[1], text, version.minor)
        for kind in groups.kinds_in(text):
            if kind not in left[2]:
                yield ApiRemoval(left[1], kind, version.minor, change.url, replacements, change=change.id)
    promoted = _PROMOTION.search(text)
    for sentence in sentences(text):
        if not _PRERELEASE.search(sentence) or _CLIENT_ONLY.search(sentence) or sentence.startswith("Revert"):
            continue
        for phrase, after in _removed_phrases(_without_lists(_ASIDE.sub("", sentence))):
            stated = _IN_MINOR.match(after.strip())
            if stated and int(stated[1]) > version.minor:
                continue
            named = list(_name_apis(phrase, sentence, groups))
            for api_version, kind in named:
                replacements = _advised(api_version, text[max(text.find(sentence), 0) :]) or tuple(
                    each for each in _newer_versions(api_version, text, version.minor) if (each.name, kind) not in named
                )
                replacements = _dated(replacements, sentence)
                yield ApiRemoval(api_version, kind, version.minor, change.url, replacements, change=change.id)
            # "Promoted X to v1beta1, and removed v1alpha1", where no note gives the group.
            for old in filter(_PRERELEASE.fullmatch, () if named else phrase):
                if promoted and old != promoted[2]:
                    new = Replacement(promoted[2], version.minor)
                    yield ApiRemoval(old, promoted[1], version.minor, change.url, (new,), change=change.id)


def _dated(replacements: tuple[Replacement, ...], sentence: str) -> tuple[Replacement, ...]:
    """Nothing is deprecated before its replacement is served."""
    dated = _DEPRECATED_IN.search(sentence)
    if dated and len(replacements) == 1 and not replacements[0].since:
        return (replace(replacements[0], since=int(dated[1])),)
    return replacements


def _spell_out_group(text: str) -> str:
    """Rewrites "the toys alpha API YoYo", and "the v1alpha1 and v1beta1 toys versions" if the note gives the group."""
    for group in set(_QUALIFIED.findall(text)):
        version, name = _PRERELEASE.pattern, group.partition(".")[0]
        short = rf"(?<![\w/])({version}) and ({version}) {name}(?: \w+)? versions"
        text = re.sub(short, rf"{group}/\1 and {group}/\2 versions", text)
    return _ALPHA_KIND.sub(r"the \1/v1alpha1 \2", text)


def _without_lists(sentence: str) -> str:
    """Rewrites "these APIs are removed: A, B" as "A and B are removed;", and "A, B and C" with no comma."""

    def joined(items: str) -> str:
        return " and ".join(re.findall(_LISTED, items))

    sentence = _LIST.sub(lambda found: f"{joined(found['items'])}{found['passive'] or ''};", sentence)
    return _SERIES.sub(lambda found: joined(found[0]), sentence)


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
            since = _SINCE.search(text, word.end(), word.end() + 50)
            return (Replacement(f"{group}/{match['version']}", int(since[1]) if since else None),)
    return ()


def _newer_versions(api_version: str, text: str, minor: int) -> tuple[Replacement, ...]:
    """Those of its group that the note names anywhere. In a note on several groups, a bare version may be any's."""
    group = api_version.rpartition("/")[0]
    alone = set(_QUALIFIED.findall(text)) <= {group}
    introduced = {match[1]: int(match[2] or minor) for match in _INTRODUCED.finditer(text)}
    matches = filter(None, map(_VERSION.fullmatch, _WORD.findall(text) if group else ()))
    own = (m["version"] for m in matches if not m["kind"] and (group.startswith(m["group"]) if m["group"] else alone))
    newer = (version for version in dict.fromkeys(own) if maturity(version) > maturity(api_version))
    return tuple(Replacement(f"{group}/{version}", introduced.get(version)) for version in newer)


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


def _narrow_if_reused(removal: ApiRemoval, changes: Sequence[Change], groups: _Groups) -> list[ApiRemoval]:
    """A group may take up a removed version again for new kinds, as `scheduling.k8s.io/v1alpha1` did."""
    whole = re.compile(rf"(?<![\w.]){re.escape(removal.api_version)}")
    mentions = (change for change in changes if not removal.kind and removal.api_version in change.text)
    naming = [change for change in mentions if whole.search(change.text)]
    earlier = [change.text for change in naming if change.releases[0].minor <= removal.removed_in]
    if len(earlier) == len(naming):
        return [removal]
    kinds = {known.kind for known in groups.guided if known.api_version.startswith(removal.api_version.split("/")[0])}
    return [replace(removal, kind=kind) for kind in sorted(kinds) if any(kind in text for text in earlier)]
