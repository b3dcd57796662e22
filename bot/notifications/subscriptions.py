"""Reading the words after `subscribe` and `unsubscribe`, and applying them to a channel's subscriptions."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime, time
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple
from zoneinfo import available_timezones

from msgspec.structs import replace

from bot.errors import BadInput, clipped
from bot.model.ledger import NEVER
from bot.model.projects import KUBERNETES, PROJECTS, project_named
from bot.model.sig import TITLES, parse_sig
from bot.model.subscription import (
    ALL,
    MAX_SUBSCRIPTIONS,
    MAX_TERM,
    PROJECT_PREFIX,
    WEEKDAYS,
    Group,
    Options,
    Subscriber,
    Subscription,
    Topic,
)
from bot.text import listed

DEFAULT_TIME = time(9)

_LONGEST = 4000
_WORD = re.compile(r'"[^"]*"?|(?<!\S)\'[^\']*\'(?![^\s,])|<[^<>]{1,200}>|[^\s,"]+')
_TIME = re.compile(r"(\d{1,2})(?:[:.](\d\d))?(am|pm)?", re.ASCII)
_ESCAPED_GROUP = re.compile(r"<!subteam\^([A-Z0-9]{2,30})(?:\|@?([^<>]*))?>")
_GROUP_ID = re.compile(r"S(?=[A-Z]*\d)[A-Z0-9]{6,30}")
_HANDLE = re.compile(r"@?([\w.-]{1,80})")
_OFFSET = re.compile(r"[+-]\d")
_FILLER = {"to", "from", "and", "sig", "sigs", "at", "on", "every"}
_SWITCHES = {
    **dict.fromkeys(("prereleases", "prerelease", "pre-releases", "pre-release"), "prereleases"),
    "breaking": "breaking",
    "minimal": "minimal",
}
_PROJECTS = tuple(project.id for project in PROJECTS if project.notes)
_KEYWORDS = ("daily", "weekly", "ping", "prereleases", "breaking", "minimal")


class When(NamedTuple):
    at: time = DEFAULT_TIME
    zone: str | None = None  # None is the user's own.
    weekday: int | None = None


class SubscriptionRequest(NamedTuple):
    topics: tuple[Topic, ...]
    when: When | None = None
    ping: Group | None = None  # Its id is empty if only the handle was typed.
    prereleases: bool = False
    breaking: bool = False
    minimal: bool = False


def is_request(text: str) -> bool:
    """Whether the words are meant for these commands, even with a mistake, rather than for a search."""
    words = _words(text[:_LONGEST])
    if len(words) <= 1:
        return True
    first = words[0].lower()
    return bool(
        _take_topic(list(words), check=False)
        or first in _SWITCHES
        or _nearest(first, (ALL, *TITLES, *_KEYWORDS))
        or any(word.lower() in _KEYWORDS for word in words)
    )


def parse_request(text: str) -> SubscriptionRequest:
    if len(text) > _LONGEST:
        raise BadInput(f"That is over {_LONGEST:,} characters long.")
    words, topics, request = _words(text), {}, SubscriptionRequest(())
    while words:
        if topic := _take_topic(words):
            topics[topic.key] = topic
            continue
        word = words.pop(0)
        keyword = word.lower().lstrip("-")
        if keyword in _SWITCHES:
            request = request._replace(**{_SWITCHES[keyword]: True})  # type: ignore[arg-type]
        elif keyword in ("daily", "weekly"):
            if request.when:
                raise BadInput("A subscription has one schedule: daily or weekly.")
            request = request._replace(when=_take_when(words, weekly=keyword == "weekly"))
        elif keyword == "ping":
            if request.ping:
                raise BadInput("A subscription pings one user group.")
            request = request._replace(ping=parse_group(words.pop(0) if words else ""))
        else:
            raise BadInput(_explain_unknown_word(word, request))
    if not topics:
        raise BadInput('Name a SIG such as node, or all, or a term in quotes such as "cgroup", or an add-on.')
    return request._replace(topics=tuple(topics.values()))


def parse_when(text: str) -> tuple[When, list[str]]:
    """Reads a text that opens with `daily` or `weekly`. Also gives the words that follow the schedule."""
    first, *words = _words(text[:_LONGEST])
    return _take_when(words, weekly=first.lower() == "weekly"), words


def parse_term(text: str) -> Topic:
    term = " ".join(text.replace('"', " ").split())
    if len(term) > MAX_TERM:
        raise BadInput(f"A term can be {MAX_TERM} characters long, and “{clipped(term)}” has {len(term)}.")
    if sum(character.isalnum() for character in term) < 2 or not term.isprintable():
        raise BadInput('A term needs at least two letters or digits, and no control characters: "cgroup", say.')
    return Topic(term, term=True)


def parse_group(word: str) -> Group:
    """A user group as Slack escapes it, its id, or its handle. Nothing else may be pinged."""
    if escaped := _ESCAPED_GROUP.fullmatch(word):
        return Group(escaped[1], (escaped[2] or escaped[1])[:80])
    if _GROUP_ID.fullmatch(word):
        return Group(word, word)
    handle = _HANDLE.fullmatch(word)
    if handle is None or handle[1].lower() in ("here", "channel", "everyone"):
        raise BadInput("Only a user group can be pinged, as in: ping @oncall")
    return Group("", handle[1].lower())


def parse_zone(word: str) -> str:
    if zone := _zones().get(word.lower()):
        return zone
    raise BadInput(f"“{clipped(word)}” is not a time zone. {_zone_hint(word)}")


def _zone_hint(word: str) -> str:
    cities = {name.rpartition("/")[2]: zone for name, zone in _zones().items() if "/" in name}
    city = _nearest(word.lower().rpartition("/")[2], cities) if len(word) > 3 and not _OFFSET.search(word) else None
    return f"Did you mean {cities[city]}?" if city else "Give a name such as Europe/Berlin or UTC."


def is_zone(word: str) -> bool:
    return word.lower() in _zones()


def parse_time(word: str) -> time:
    if found := _TIME.fullmatch(word.lower()):
        hour, minute = int(found[1]), int(found[2] or 0)
        half_of_day = found[3]
        if minute < 60 and not half_of_day and hour < 24:
            return time(hour, minute)
        if minute < 60 and half_of_day and 1 <= hour <= 12:
            return time(hour % 12 + (12 if half_of_day == "pm" else 0), minute)
    raise BadInput(f"“{clipped(word)}” is not a time of day such as 09:00 or 17:30.")


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if word.lower() not in _FILLER]


def _take_topic(words: list[str], check: bool = True) -> Topic | None:
    """Takes a quoted term, `all`, a SIG or a project off the front of the words. With `check`, a bad one is refused."""
    first = words[0]
    if first[0] == '"' or (len(first) > 1 and first[0] == first[-1] == "'"):
        words.pop(0)
        if check and (len(first) == 1 or first[-1] != first[0]):
            raise BadInput(f"The term {clipped(first)} has no closing quote.")
        return parse_term(first[1:-1]) if check else Topic(first, term=True)
    if first.lower() == ALL:
        words.pop(0)
        return Topic(ALL)
    for length in (1, 2):  # "API Machinery"
        if sig := parse_sig(" ".join(words[:length]).lower().removeprefix("sig:")):
            del words[:length]
            return Topic(sig)
    for length in (1, 2):  # "Argo CD"
        project = project_named(" ".join(words[:length]).lower().removeprefix(PROJECT_PREFIX))
        if project and project is not KUBERNETES:
            if check and not project.notes:
                raise BadInput(
                    f"k8snotes does not read {project.name}'s upgrade notes, only those of {listed(_PROJECTS)}. "
                    f'For Kubernetes\' notes that mention it, use quotes: "{project.name}".'
                )
            del words[:length]
            return Topic(project.id, project=True)
    return None


def _take_when(words: list[str], weekly: bool) -> When:
    """Takes a weekday, a time and a time zone off the front of the words, in any order."""
    found: dict[str, object] = {}
    when = When(weekday=0 if weekly else None)
    while words:
        word = words[0].lower()
        day = next((number for number, name in enumerate(WEEKDAYS) if _names_day(word, name)), None)
        if day is not None and not weekly:
            raise BadInput(f"A daily digest has no weekday. For {WEEKDAYS[day]}s, say: weekly {word}")
        if day is not None:
            part, when = "weekday", when._replace(weekday=day)
        elif word[0].isdigit():
            if words[1:2] and words[1].lower() in ("am", "pm"):
                word += words.pop(1)
            part, when = "time", when._replace(at=parse_time(word))
        elif is_zone(word) or ("/" in word and word[0] not in "\"'" and not parse_sig(word)):
            part, when = "time zone", when._replace(zone=parse_zone(words[0]))
        else:
            break
        if part in found:
            raise BadInput(f"A schedule has one {part}, not both {found[part]} and {clipped(words[0])}.")
        found[part] = words.pop(0)
    return when


def _names_day(word: str, name: str) -> bool:
    return len(word) >= 3 and f"{name.lower()}s".startswith(word)


def _explain_unknown_word(word: str, request: SubscriptionRequest) -> str:
    shown, lower = clipped(word), word.lower()
    if word.startswith(("@", "<!", "<@")):
        return "To ping a user group, say: ping @oncall"
    if not request.when and (_TIME.fullmatch(lower) or any(_names_day(lower, name) for name in WEEKDAYS)):
        return f"“{shown}” needs a schedule before it, as in: daily 09:00, or weekly mon 09:00"
    days = [name.lower() for name in WEEKDAYS] if request.when else []
    if near := _nearest(re.sub(r"^sig[-/:]", "", lower), (ALL, *TITLES, *_PROJECTS, *_KEYWORDS, *days)):
        return f"“{shown}” is not a SIG or an option. Did you mean {near}?"
    if request.when:
        return f"“{shown}” is not a SIG, an option or a time zone. {_zone_hint(word)}"
    quoted = f'For notes that mention it, use quotes: "{shown}".'
    return f"“{shown}” is not a SIG or an option. {quoted} The SIGs: {', '.join(TITLES)}."


def _nearest(word: str, known: Iterable[str]) -> str | None:
    names = list(known)
    close = get_close_matches(word[:MAX_TERM], names, n=1, cutoff=0.75)
    return next(iter(close or [name for name in names if len(word) > 2 and name.startswith(word)]), None)


@cache
def _zones() -> dict[str, str]:
    """`localtime` differs between replicas, and `EST` and `MST` ignore the clock changes that people mean by them."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory", "EST", "MST"})}


def with_topics(
    subscriber: Subscriber, topics: Iterable[Topic], options: Options, by: str, now: datetime
) -> Subscriber:
    """A topic that the channel already has takes the new options, and keeps whatever it is still owed."""
    current = {subscription.topic.key: subscription for subscription in subscriber.subscriptions}
    for topic in topics:
        old = current.get(topic.key)
        current[topic.key] = _updated(old, options, by, now) if old else Subscription(topic, options, now, by)
    if len(current) > MAX_SUBSCRIPTIONS:
        raise BadInput(
            f"A channel can have {MAX_SUBSCRIPTIONS} subscriptions, and that would make {len(current)}. "
            "Nothing was changed."
        )
    log = subscriber.log
    if log.started == NEVER:
        log = replace(log, started=now)
    return replace(subscriber, subscriptions=tuple(current.values()), log=log)


def without_topics(subscriber: Subscriber, keys: Collection[str]) -> Subscriber:
    """The log stays, so that subscribing again repeats nothing."""
    last_runs = {key: last_run for key, last_run in subscriber.log.last_runs.items() if key not in keys}
    kept = tuple(subscription for subscription in subscriber.subscriptions if subscription.topic.key not in keys)
    return replace(subscriber, subscriptions=kept, log=replace(subscriber.log, last_runs=last_runs))


def _updated(old: Subscription, options: Options, by: str, now: datetime) -> Subscription:
    differing = [name for name in Options.__struct_fields__ if getattr(options, name) != getattr(old.options, name)]
    if not differing:
        return old
    return replace(old, options=options, by=by, changed=old.changed | dict.fromkeys(differing, now))
