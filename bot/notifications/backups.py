"""Reading a backup, and refusing any that the bot could not have written.

Adding a backup to whatever a store already holds. Where both have a word, the store's is the later one.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, time, timedelta
from typing import Any

import msgspec
from msgspec.structs import asdict, astuple, replace

from bot.errors import BadInput
from bot.model.backup import FORMAT, SCHEMA, VERSION, Backup, SavedChannel, SavedWatch
from bot.model.catalog import Catalog
from bot.model.ledger import NEVER, Ledger
from bot.model.projects import PROVIDERS
from bot.model.sig import TITLES
from bot.model.subscription import ALL, MAX_SUBSCRIPTIONS, MAX_TERM, WEEKDAYS, Group, Subscriber, Subscription
from bot.model.support import CVE_ID
from bot.model.version import Version
from bot.model.watch import API_VERSION, MAX_ACKS, MAX_REASON, MAX_WATCHES, Ack, Fleet, WarningLog, Watch
from bot.notifications.ledger import advance
from bot.notifications.subscriptions import merged, parse_zone
from bot.notifications.upgrading import to_schema_3
from bot.notifications.watches import parse_name

MAX_BYTES = 256 * 2**20

_SLACK_ID = re.compile(r"[A-Z0-9][\w-]{0,63}", re.ASCII)  # Loose, since Slack promises no form for its ids.
_PR = re.compile(r"#\d{1,9}", re.ASCII)
_SURROGATE = re.compile("[\ud800-\udfff]")
# What `export` says on standard error, which `heroku run` and a container's terminal mix into its output.
_SUMMARY = re.compile(r"\nExported [\w, ]+\.\s*\Z")
_CLOCK_SKEW = timedelta(days=1)
_LARGEST_NUMBER = 2**53


def read_backup(content: bytes, now: datetime) -> Backup:
    raw = _json(content)
    if not isinstance(raw, dict) or raw.get("format") != FORMAT:
        raise BadInput("it was not written by `k8snotes export`")
    if isinstance(version := raw.get("version"), int) and version != VERSION:
        raise BadInput(f"it is of format version {version}, and this k8snotes reads up to {VERSION}: upgrade k8snotes")
    try:
        backup = msgspec.convert(raw, Backup)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadInput(f"it has a wrong value ({str(error)[:300]})") from None
    _check_values(raw, backup, "$", now + _CLOCK_SKEW)
    _check_unique("channel", (f"{each.channel} of {each.team}" for each in backup.channels))
    hashes = [each.connection.token_hash for channel in backup.channels for each in channel.clusters]
    _check_unique("hash of a cluster's token", filter(None, hashes))
    for channel in backup.channels:
        try:
            _check_channel(channel)
        except BadInput as error:
            raise BadInput(f"in channel {channel.channel[:40]}, {str(error).rstrip('.')}") from None
    for name in (*backup.ledger.landed, *backup.ledger.history) if backup.ledger else ():
        _check_release(name)
    for team in backup.uninstalled:
        _check_id(team)
    channels = tuple(_brought_up_to_date(channel, backup.schema, now) for channel in backup.channels)
    return replace(backup, channels=channels, schema=SCHEMA)


def _brought_up_to_date(channel: SavedChannel, schema: int, now: datetime) -> SavedChannel:
    """Does to an export what migrations and time would have done to its store."""
    if schema < 3:
        fleet = to_schema_3(fleet_of(channel), {watch.name: watch.position for watch in channel.watches})
        channel = replace(channel, page=fleet.page, acks=fleet.acks)
    if channel.removal and channel.removal.expires <= now:
        channel = replace(channel, removal=None)
    return channel


def _json(content: bytes) -> Any:
    """Takes UTF-16 and a BOM too, which is how PowerShell saves what is redirected."""
    if len(content) > MAX_BYTES:
        raise BadInput(f"it is over the limit of {MAX_BYTES >> 20} MB")
    if not content.strip():
        raise BadInput("it is empty")
    try:
        text = content.decode(json.detect_encoding(content), "surrogatepass")
        return json.loads(_SUMMARY.sub("", text), object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise BadInput(f"it is cut off or not JSON ({error.msg}: line {error.lineno}, column {error.colno})") from None
    except UnicodeError:
        raise BadInput("it is not UTF-8 or UTF-16 text") from None
    except (ValueError, RecursionError):
        raise BadInput("it is nested too deeply, or holds a huge number") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        _check_unique("field", (name for name, _ in pairs))
    return found


def _check_values(raw: Any, value: Any, path: str, latest: datetime) -> None:
    """What types alone let through. A misspelt field would be dropped, and a time in the future would hide news."""
    if isinstance(value, msgspec.Struct):
        by_stored_name = dict(zip(value.__struct_encode_fields__, astuple(value), strict=True))
        fields = raw if isinstance(raw, dict) else dict(zip(by_stored_name, raw, strict=False))
        for name, part in fields.items():
            if name not in by_stored_name:
                raise BadInput(f"it has an unknown field, {path}.{name[:40]}: mend it, or upgrade k8snotes")
            _check_values(part, by_stored_name[name], f"{path}.{name}", latest)
    elif isinstance(value, dict | tuple | list):
        if path.count("[") > 40:
            raise BadInput("it is nested too deeply")
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            _check_values(key, key, path, latest)
            _check_values(raw[key], part, f"{path}[{str(key)[:40]}]", latest)
    elif fault := _fault(value, latest):
        raise BadInput(f"{path} {fault}")


def _fault(value: object, latest: datetime) -> str | None:
    match value:
        case datetime(tzinfo=None):
            return "is a time with no zone, such as Z"
        case datetime() if not NEVER <= value <= latest:
            return "is a time in the future, or before 1970"
        case time() if value.tzinfo:
            return "is a time of day, which takes no offset"
        case int() | float() if not 0 <= value <= _LARGEST_NUMBER:
            return "is a number out of range"
        case str() if _SURROGATE.search(value):
            return "is not valid Unicode"
    return None


def _check_channel(channel: SavedChannel) -> None:
    for name in (channel.team, channel.channel, *channel.former_ids):
        _check_id(name)
    _check_group(channel.page)
    _check_group(channel.ping)
    _check_unique("subscription", (each.topic.key for each in channel.subscriptions))
    _check_unique("cluster", (each.name for each in channel.watches))
    _check_unique("cluster", (each.name for each in channel.clusters))
    _check_unique("ack", (each.subject for each in channel.acks))
    for subscription in channel.subscriptions:
        _check_subscription(subscription)
    for name in (*(each.name for each in channel.watches), *(each.name for each in channel.clusters)):
        if parse_name(name) != name:
            raise BadInput(f"the cluster {name} must be named in lower case")
    for ack in channel.acks:
        _check_ack(ack)
    for watch in channel.watches:
        if watch.provider not in (None, *PROVIDERS):
            raise BadInput(f"the provider of {watch.name} is none of {', '.join(PROVIDERS)}")
        _check_release(watch.version)
        _check_group(watch.ping)
        _check_group(watch.page)
    if not all(post.messages for post in channel.outbox):
        raise BadInput("a post in the outbox has no message")
    if channel.removal:
        _check_channel(channel.removal.removed)


def _check_ack(ack: Ack) -> None:
    _check_id(ack.by)
    if not any(form.fullmatch(ack.subject) for form in (CVE_ID, _PR, API_VERSION)) or len(ack.reason) > MAX_REASON:
        raise BadInput(f"an ack needs a CVE, a PR or an API version, and a reason of at most {MAX_REASON} characters")


def _check_subscription(subscription: Subscription) -> None:
    topic, timetable = subscription.topic, subscription.options.timetable
    if topic.term and not 0 < len(topic.name.strip()) <= MAX_TERM:
        raise BadInput(f"a term must have from 1 to {MAX_TERM} characters")
    if not topic.term and topic.name not in (ALL, *TITLES):
        raise BadInput(f"“{topic.name[:40]}” is not the label of a SIG")
    if timetable and (zone := parse_zone(timetable.zone)) != timetable.zone:
        raise BadInput(f"the time zone {timetable.zone} must be written {zone}")
    if timetable and (timetable.weekday or 0) >= len(WEEKDAYS):
        raise BadInput("a weekday must be from 0, for Monday, to 6")
    _check_group(subscription.options.ping)


def _check_group(group: Group | None) -> None:
    if group:
        _check_id(group.id)


def _check_id(name: str) -> None:
    if not _SLACK_ID.fullmatch(name):
        raise BadInput(f"“{name[:40]}” is not a Slack id")


def _check_release(name: str) -> None:
    try:
        Version.parse(name)
    except ValueError:
        raise BadInput(f"“{name[:40]}” is not a release such as 1.34.2") from None


def _check_unique(kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise BadInput(f"the {kind} {name[:80]} is listed twice")


_MOMENT = timedelta(milliseconds=1)


def restored_ledger(backup: Backup, current: Ledger | None, catalog: Catalog | None, now: datetime) -> Ledger | None:
    """A store that was refilled took every release for history. Those that the backup owes become news again."""
    saved = backup.ledger
    if saved is None or current is None:
        return current or saved
    if catalog:
        # What came out since the export lands just after it: news to its channels, history to any that began later.
        saved = advance(saved, catalog, backup.exported + _MOMENT, current.parser)
    landed = saved.landed | current.landed
    cves = saved.cves | current.cves
    if (landed, cves) == (current.landed, current.cves) and current.revised >= (backup.ledger or saved).revised:
        return current
    return replace(
        current,
        landed=landed,
        history=tuple(name for name in dict.fromkeys(current.history + saved.history) if name not in landed),
        baselined=tuple(sorted({*saved.baselined, *current.baselined})),
        revised=max(now, saved.revised + _MOMENT, current.revised + _MOMENT),
        reparsed=max(saved.reparsed, current.reparsed),
        editions={},  # They date from another ledger's revisions. The next sync records them afresh.
        unnumbered=saved.unnumbered | current.unnumbered,
        aliases=saved.aliases | current.aliases,
        numbered=saved.numbered | current.numbered,
        feed_read=saved.feed_read or current.feed_read,
        cves=cves,
        old_cves=tuple(name for name in dict.fromkeys(current.old_cves + saved.old_cves) if name not in cves),
    )


def restored_channel(saved: SavedChannel, current: SavedChannel, revived: Sequence[str]) -> SavedChannel:
    """`revived` are the releases and CVEs that have turned from history into news."""
    continued = _continues(saved, current)
    subscriber = merged(subscriber_of(saved), subscriber_of(current))
    # Whoever subscribed again after a loss is still owed what came out in between.
    began = {} if continued else {each.topic.key: each.since for each in saved.subscriptions}
    subscriptions = tuple(
        replace(each, since=min(each.since, began.get(each.topic.key, each.since))) for each in subscriber.subscriptions
    )
    earlier = {watch.name: watch for watch in saved.watches}
    watches = earlier | {each.name: _restored_watch(earlier.get(each.name), each, revived) for each in current.watches}
    _check_cap(saved.channel, "subscriptions", subscriptions, current.subscriptions, MAX_SUBSCRIPTIONS)
    _check_cap(saved.channel, "watches", watches, current.watches, MAX_WATCHES)
    acked, linked = {ack.subject for ack in current.acks}, {cluster.name for cluster in current.clusters}
    acks = current.acks + tuple(ack for ack in saved.acks if ack.subject not in acked)
    clusters = current.clusters + tuple(cluster for cluster in saved.clusters if cluster.name not in linked)
    _check_cap(saved.channel, "acks", acks, current.acks, MAX_ACKS)
    _check_cap(saved.channel, "clusters", clusters, current.clusters, MAX_WATCHES)
    owed = not continued or _is_ahead(saved, current)
    waiting = {post.id for post in current.outbox}
    return replace(
        current,
        subscriptions=subscriptions,
        position=subscriber.position,
        watches=tuple(watches.values()),
        shared=current.shared or (saved.shared and not current.watches),
        acks=acks,
        clusters=clusters,
        page=current.page or saved.page,
        ping=current.ping or saved.ping,
        removal=current.removal or saved.removal,
        outbox=current.outbox + tuple(post for post in saved.outbox if owed and post.id not in waiting),
    )


def subscriber_of(channel: SavedChannel) -> Subscriber:
    return Subscriber(**{name: getattr(channel, name) for name in Subscriber.__struct_fields__})


def fleet_of(channel: SavedChannel) -> Fleet:
    watches = []
    for saved in channel.watches:
        fields: dict[str, Any] = asdict(saved) | {"version": Version.parse(saved.version), "channel": channel.channel}
        del fields["position"]
        watches.append(Watch(**fields))
    fields = {name: getattr(channel, name) for name in Fleet.__struct_fields__} | {"watches": tuple(watches)}
    return Fleet(**fields)


def difference(before: SavedChannel, after: SavedChannel) -> SavedChannel:
    """What `before` has and `after` lacks, with the logs that say how far its messages had got."""
    return SavedChannel(
        before.team,
        before.channel,
        subscriptions=tuple(each for each in before.subscriptions if each not in after.subscriptions),
        position=before.position,
        watches=tuple(each for each in before.watches if each not in after.watches),
        shared=before.shared,
        outbox=tuple(each for each in before.outbox if each not in after.outbox),
        acks=tuple(each for each in before.acks if each not in after.acks),
        clusters=tuple(each for each in before.clusters if each not in after.clusters),
        page=None if after.page else before.page,
        ping=None if after.ping else before.ping,
    )


def check_shared_names(channels: Collection[SavedChannel]) -> None:
    owners: dict[tuple[str, str], str] = {}
    for channel in channels:
        for watch in channel.watches if channel.shared else ():
            owner = owners.setdefault((channel.team, watch.name), channel.channel)
            if owner != channel.channel:
                raise BadInput(f"channels {owner} and {channel.channel} would both share a cluster named {watch.name}")


def _continues(saved: SavedChannel, current: SavedChannel) -> bool:
    """Whether the store never lost this channel, or has had it restored, and so has dealt with the saved outbox."""
    same_log = saved.position.started == current.position.started != NEVER
    updates = {(watch.name, watch.updated) for watch in saved.watches}
    same_removal = saved.removal is not None and saved.removal == current.removal
    return same_log or same_removal or any((watch.name, watch.updated) in updates for watch in current.watches)


def _is_ahead(saved: SavedChannel, current: SavedChannel) -> bool:
    """Whether the backup has planned what the store has not, as when an older one was imported first."""
    marks, sent = current.position.marks, {(each.name, each.updated): each.position.sent for each in current.watches}
    if any(key in marks and mark.revision > marks[key].revision for key, mark in saved.position.marks.items()):
        return True
    same = (each for each in saved.watches if (each.name, each.updated) in sent)
    return any(set(each.position.sent) > set(sent[each.name, each.updated]) for each in same)


def _restored_watch(saved: SavedWatch | None, current: SavedWatch, revived: Sequence[str]) -> SavedWatch:
    now = current.position
    if saved is None or saved.version.split(".")[1] != current.version.split(".")[1]:
        return replace(current, position=replace(now, history=tuple(dict.fromkeys((*now.history, *revived)))))
    both = {name: tuple(dict.fromkeys(then + getattr(now, name))) for name, then in asdict(saved.position).items()}
    return replace(current, position=WarningLog(**both))


def _check_cap(channel: str, what: str, after: Collection[object], before: Collection[object], cap: int) -> None:
    if len(after) > max(cap, len(before)):
        raise BadInput(f"channel {channel} would have {len(after)} {what}, and may have {cap}")
