"""Reading the words after `watch`, and applying them to a channel's watches."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime
from difflib import get_close_matches
from typing import Literal, NamedTuple

from msgspec.structs import replace

from bot.catalog.coverage import resolve
from bot.errors import BadInput, clipped
from bot.model.catalog import Catalog
from bot.model.projects import PROVIDERS
from bot.model.subscription import Group
from bot.model.version import TypedVersion, Version, parse_version, starts_like_version
from bot.model.watch import MAX_WATCHES, Fleet, VersionChange, Watch, is_pattern, matching
from bot.notifications.subscriptions import parse_group
from bot.text import some

MAX_NAME = 63

_NAMES_SHOWN = 20
_LONGEST = 8000
_WORD = re.compile(r"<[^<>]{1,200}>|[^\s,;=]+")
_NAME = re.compile(r"[^\W_][\w./-]*")
_PATTERN = re.compile(r"[\w./*-]{1,100}")
_WITH_PATCH = re.compile(r"v?\d\.\d+\.")
_DATE = re.compile(r"20\d\d-\d\d-\d\d", re.ASCII)
_SHARING = {"shared": True, "share": True, "private": False}
_OFF = ("off", "none")
_MENTIONS = ("page", "ping")
_KEYWORDS = {"eol", "on", "upgraded", *_MENTIONS, *_SHARING}
_RESERVED = {"all", "to", "and", *_OFF, *_KEYWORDS} - {"on", "page"}  # Stored clusters may have these two names.


class Cluster(NamedTuple):
    """What a command says of one cluster. None leaves a thing as it is."""

    name: str  # Or a pattern of names.
    version: TypedVersion | None = None
    end_of_life: date | Literal["off"] | None = None
    provider: str | None = None  # One of PROVIDERS, or "off".


class WatchRequest(NamedTuple):
    clusters: tuple[Cluster, ...] = ()
    ping: Group | Literal["off"] | None = None  # For the clusters named, or else for all and as the default.
    shared: bool | None = None
    page: Group | Literal["off"] | None = None  # As `ping`.


def split_words(text: str) -> list[str]:
    if len(text) > _LONGEST:
        raise BadInput(f"That is over {_LONGEST:,} characters long.")
    return [word for word in _WORD.findall(text) if word.lower() != "and"]


def is_watch_request(text: str, watched: Collection[str]) -> bool:
    """Whether the words are meant for `watch`, even with a mistake. Notes speak of the watch cache and of watches."""
    words = split_words(text[:_LONGEST].lower())
    if all(word in _KEYWORDS for word in words):
        return True
    first, second, third = [*words, "", ""][:3]
    if is_pattern(first) and matching(first, watched):
        return True
    if first in watched and (len(words) <= 2 or second in _KEYWORDS):
        return True
    if first in _MENTIONS and not parse_version(second):
        is_group_id = second.startswith("s") and not second.isalpha()  # As in S012AB3CD.
        return second in _OFF or second[0] in "@<" or is_group_id
    if first == "upgraded":
        return bool(matching(second, watched)) or bool(parse_version(words[-1]))
    if second in ("on", *_MENTIONS) and third and (third.upper() in PROVIDERS or third[0] in "@<"):
        return True
    if second == "eol" or _WITH_PATCH.match(first) or _WITH_PATCH.match(second):
        return True
    # `watch cache 1.31 regression` is a search, while `watch eu 1.34 us 1.35` is not.
    return bool(parse_version(second or first)) and (
        len(words) <= 2 or any(word in _KEYWORDS or parse_version(word) for word in words[2:4])
    )


def parse_watch(text: str) -> WatchRequest:
    words, request = split_words(text), WatchRequest()
    clusters: list[Cluster] = []
    while words:
        word = words.pop(0)
        keyword = word.lower()
        if keyword in _KEYWORDS and not (words and starts_like_version(words[0]) and keyword != "eol"):
            request = _take_option(keyword, words, request, clusters)
            continue
        name = _parse_pattern(word)
        if any(cluster.name == name for cluster in clusters):
            raise BadInput(f"{name} is named twice. A cluster has one version.")
        has_version = words and starts_like_version(words[0])
        if not has_version and not (words and words[0].lower() in ("eol", "on", *_MENTIONS)):
            raise BadInput(f"{name} needs a Kubernetes version after it, as in: watch {name} 1.34.2")
        clusters.append(Cluster(name, parse_cluster_version(words.pop(0)) if has_version else None))
    return request._replace(clusters=tuple(clusters))


def _parse_pattern(word: str) -> str:
    if is_pattern(word) and _PATTERN.fullmatch(word) and not starts_like_version(word):
        return word.lower()
    return parse_name(word)


def parse_name(word: str) -> str:
    name = word.lower()
    if starts_like_version(name):
        raise BadInput(f"Name the cluster before its version, as in: watch prod {clipped(word)}")
    if name.startswith(("@", "<!", "<@")):
        raise BadInput("To mention a user group for cause, say: page @oncall. For every warning, say: ping @oncall")
    if name in _RESERVED:
        raise BadInput(f"“{name}” has a meaning in commands, so it cannot name a cluster.")
    if len(name) > MAX_NAME or not _NAME.fullmatch(name) or ".." in name:
        raise BadInput(
            f"“{clipped(word)}” cannot name a cluster. Use up to {MAX_NAME} letters, digits, dots, dashes, "
            "underscores and slashes."
        )
    return name


def parse_cluster_version(word: str) -> TypedVersion:
    if typed := parse_version(word):
        return typed
    raise BadInput(f"“{clipped(word)}” is not a Kubernetes version such as 1.34.2 or v1.34.2-eks-7f9249a.")


def parse_end_of_life(word: str) -> date | Literal["off"]:
    if word.lower() in _OFF:
        return "off"
    if _DATE.fullmatch(word):
        with suppress(ValueError):
            return date.fromisoformat(word)
    problem = f"“{clipped(word)}” is not a date" if word else "eol needs a date"
    raise BadInput(f"{problem} such as 2027-03-31. To drop a date, say: eol off")


def _take_option(keyword: str, words: list[str], request: WatchRequest, clusters: list[Cluster]) -> WatchRequest:
    if keyword in _SHARING:
        if request.shared is not None:
            raise BadInput("Say shared or private, once.")
        return request._replace(shared=_SHARING[keyword])
    value = words.pop(0) if words else ""
    if keyword in _MENTIONS:
        if getattr(request, keyword):
            raise BadInput(f"One command takes one {keyword}, for all of its clusters.")
        group: Group | Literal["off"] = "off" if value.lower() in _OFF else parse_group(value)
        return request._replace(ping=group) if keyword == "ping" else request._replace(page=group)
    if keyword == "on":
        _set_provider(clusters, value)
        return request
    if keyword == "upgraded":
        raise BadInput("Put upgraded first, as in: watch upgraded eu us 1.34.4")
    _set_end_of_life(clusters, parse_end_of_life(value))
    return request


def _set_provider(clusters: list[Cluster], word: str) -> None:
    """A provider is for the cluster before it, and for those just before that one which name none."""
    provider = "off" if word.lower() in _OFF else word.upper()
    if provider not in ("off", *PROVIDERS) or not clusters or clusters[-1].provider:
        raise BadInput("After a cluster, say on eks, on gke or on aks; on none drops the provider.")
    last = clusters[-1]
    if last.version and last.version.provider not in (None, provider):
        raise BadInput(f"The version of {last.name} is one of {last.version.provider}'s, so nothing was changed.")
    for index in reversed(range(len(clusters))):
        cluster = clusters[index]
        if cluster is not last and (cluster.provider or (cluster.version and cluster.version.provider)):
            break
        clusters[index] = cluster._replace(provider=provider)


def _set_end_of_life(clusters: list[Cluster], day: date | Literal["off"]) -> None:
    """A date is for the cluster before it, and for those just before that one on the same minor and provider."""
    if not clusters or clusters[-1].end_of_life:
        raise BadInput("Each eol follows its cluster, as in: watch prod 1.34.2 eol 2027-03-31")
    kind = _minor_and_provider(clusters[-1])
    for index in reversed(range(len(clusters))):
        if clusters[index].end_of_life or _minor_and_provider(clusters[index]) != kind:
            break
        clusters[index] = clusters[index]._replace(end_of_life=day)


def _minor_and_provider(cluster: Cluster) -> object:
    typed = cluster.version
    return (typed.version.minor, cluster.provider or typed.provider) if typed else cluster.name


def with_request(fleet: Fleet, request: WatchRequest, catalog: Catalog, now: datetime) -> Fleet:
    """What a command leaves out stays as it was, so that a pipeline need only give the version."""
    request = expanded(fleet, request)
    watches = {watch.name: watch for watch in fleet.watches}
    for cluster in request.clusters:
        old = watches.get(cluster.name) if cluster.version else find_watch(fleet, cluster.name)
        watches[cluster.name] = _updated(old, cluster, fleet, catalog, now)
    if not watches and not (request.page or request.ping):
        raise BadInput("No cluster is watched here yet. Start with, say: watch prod 1.34.2")
    if len(watches) > max(MAX_WATCHES, len(fleet.watches)):
        raise BadInput(
            f"A channel can watch {MAX_WATCHES} clusters, and that would make {len(watches)}. Nothing was changed."
        )
    mentions = {"ping": request.ping, "page": request.page}
    groups = {field: None if group == "off" else group for field, group in mentions.items() if group}
    for name in [cluster.name for cluster in request.clusters] or list(watches):
        watches[name] = replace(watches[name], **groups)
    if not request.clusters:
        fleet = replace(fleet, **groups)
    shared = fleet.shared if request.shared is None else request.shared
    return replace(fleet, watches=tuple(watches.values()), shared=shared)


def expanded(fleet: Fleet, request: WatchRequest) -> WatchRequest:
    """With a cluster for each match of a pattern. What is said of one by name outweighs its pattern."""
    clusters = {}
    patterns_first = sorted(request.clusters, key=lambda cluster: not is_pattern(cluster.name))
    for cluster in patterns_first:
        for name in _named(fleet, cluster.name):
            clusters[name] = cluster._replace(name=name)
    return request._replace(clusters=tuple(clusters.values()))


def _named(fleet: Fleet, word: str) -> list[str]:
    if not is_pattern(word):
        return [word]
    names = [watch.name for watch in fleet.watches]
    if found := matching(word, names):
        return found
    watched = f" This channel watches: {some(names, _NAMES_SHOWN)}." if names else ""
    raise BadInput(f"No cluster watched here matches {word[:80]}, so nothing was changed.{watched}")


def with_upgrades(fleet: Fleet, names: Collection[str], version: Version, now: datetime) -> Fleet:
    """Only ever moves forward, since the button on an old warning may be pressed at any time."""
    watches = (
        _at_version(watch, version, now) if watch.name in names and watch.version < version else watch
        for watch in fleet.watches
    )
    return replace(fleet, watches=tuple(watches))


def names_to_end(fleet: Fleet, connected: Collection[str], words: Collection[str]) -> list[str]:
    """The clusters that the words after `unwatch` mean. One may be connected and not yet watched."""
    known = list(dict.fromkeys([*(watch.name for watch in fleet.watches), *connected]))
    if "all" in words:
        return known
    ending = set()
    for word in words:
        if found := matching(word, known):
            ending.update(found)
        else:  # These say what is wrong with the word.
            ending.update(find_watch(fleet, name).name for name in _named(fleet, word))
    return [name for name in known if name in ending]


def find_watch(fleet: Fleet, name: str) -> Watch:
    watches = {watch.name: watch for watch in fleet.watches}
    if name in watches:
        return watches[name]
    near = get_close_matches(name, watches, n=1)
    watched = f" This channel watches: {some(list(watches), _NAMES_SHOWN)}." if watches else ""
    hint = f" Did you mean {near[0]}?" if near else watched
    raise BadInput(f"{name[:80]} is not watched here, so nothing was changed.{hint}")


def check_shared_names(before: Fleet, after: Fleet, elsewhere: Collection[Watch]) -> None:
    """A name that the whole workspace can look up must mean one cluster."""
    already = {watch.name for watch in before.watches if before.shared}
    newly_shared = {watch.name for watch in after.watches if after.shared} - already
    if clashes := newly_shared & {watch.name for watch in elsewhere}:
        raise BadInput(
            f"Another channel already shares the name {', '.join(sorted(clashes))}, so nothing was changed. "
            "Choose another name, or keep this channel's clusters private."
        )


def _updated(old: Watch | None, cluster: Cluster, fleet: Fleet, catalog: Catalog, now: datetime) -> Watch:
    watch = old
    if typed := cluster.version:
        version = resolve(catalog, typed, "start")
        if old:
            watch = _at_version(old, version, now)
        else:
            watch = Watch(fleet.channel, cluster.name, version, now, ping=fleet.ping, page=fleet.page)
        watch = replace(watch, provider=typed.provider or watch.provider)
    assert watch
    if cluster.provider:
        watch = replace(watch, provider=None if cluster.provider == "off" else cluster.provider)
    if cluster.end_of_life:
        watch = replace(watch, end_of_life=None if cluster.end_of_life == "off" else cluster.end_of_life)
    return watch


def _at_version(watch: Watch, version: Version, now: datetime) -> Watch:
    """The user's own end of life is for one minor, so it is dropped when the cluster leaves that minor."""
    if version.minor != watch.version.minor:
        watch = replace(watch, end_of_life=None, emulated_minor=None)
    if version != watch.version:
        watch = replace(watch, last_change=VersionChange(watch.version, now))
    return replace(watch, version=version, updated=now)
