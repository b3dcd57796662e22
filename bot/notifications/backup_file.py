"""Reading an export, and refusing any that the bot could not have written."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from typing import Any

import msgspec
from msgspec.structs import astuple, replace

from bot.errors import BadInput
from bot.model.backup import FORMAT, SCHEMA, VERSION, Backup, SavedChannel
from bot.model.ledger import NEVER
from bot.model.projects import PROJECTS, PROVIDERS
from bot.model.sig import TITLES
from bot.model.subscription import ALL, MAX_TERM, WEEKDAYS, Subscription, Timetable
from bot.model.support import CVE_ID
from bot.model.version import Version, parse_version
from bot.model.watch import API_VERSION, MAX_REASON, Ack, WeeklyPlan
from bot.notifications.backups import fleet_of
from bot.notifications.subscriptions import parse_zone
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
    if backup.schema > SCHEMA:
        raise BadInput(f"it is of schema {backup.schema}, and this k8snotes reads up to {SCHEMA}: upgrade k8snotes")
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
        fleet = to_schema_3(fleet_of(channel), {watch.name: watch.log for watch in channel.watches})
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
    elif problem := _problem_with(value, latest):
        raise BadInput(f"{path} {problem}")


def _problem_with(value: object, latest: datetime) -> str | None:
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
    groups = [channel.page, channel.ping, *(each.options.ping for each in channel.subscriptions)]
    for watch in channel.watches:
        groups += watch.page, watch.ping
    for name in (channel.team, channel.channel, *channel.former_ids, *(group.id for group in groups if group)):
        _check_id(name)
    _check_unique("subscription", (each.topic.key for each in channel.subscriptions))
    _check_unique("cluster", (each.name for each in channel.watches))
    _check_unique("cluster", (each.name for each in channel.clusters))
    _check_unique("ack", (each.subject for each in channel.acks))
    for subscription in channel.subscriptions:
        _check_subscription(subscription)
    for name in (*(each.name for each in channel.watches), *(each.name for each in channel.clusters)):
        if parse_name(name) != name:
            raise BadInput(f"the cluster {name} must be named in lower case")
    if channel.weekly_plan:
        _check_weekly_plan(channel.weekly_plan)
    for ack in channel.acks:
        _check_ack(ack)
    for watch in channel.watches:
        if watch.provider not in (None, *PROVIDERS):
            raise BadInput(f"the provider of {watch.name} is none of {', '.join(PROVIDERS)}")
        _check_release(watch.version)
    if not all(post.messages for post in channel.outbox):
        raise BadInput("a post in the outbox has no message")
    if channel.removal:
        _check_channel(channel.removal.removed)


def _check_ack(ack: Ack) -> None:
    _check_id(ack.by)
    if not any(form.fullmatch(ack.subject) for form in (CVE_ID, _PR, API_VERSION)) or len(ack.reason) > MAX_REASON:
        raise BadInput(f"an ack needs a CVE, a PR or an API version, and a reason of at most {MAX_REASON} characters")


def _check_subscription(subscription: Subscription) -> None:
    topic = subscription.topic
    if topic.term and not 0 < len(topic.name.strip()) <= MAX_TERM:
        raise BadInput(f"a term must have from 1 to {MAX_TERM} characters")
    if topic.project and (topic.term or all(topic.name != project.id for project in PROJECTS)):
        raise BadInput(f"“{topic.name[:40]}” is not the id of a project")
    if not (topic.term or topic.project) and topic.name not in (ALL, *TITLES):
        raise BadInput(f"“{topic.name[:40]}” is not the label of a SIG")
    if subscription.options.timetable:
        _check_timetable(subscription.options.timetable)


def _check_weekly_plan(weekly: WeeklyPlan) -> None:
    _check_id(weekly.by)
    _check_timetable(weekly.timetable)
    if weekly.target and not parse_version(weekly.target):
        raise BadInput(f"the plan's target, “{weekly.target[:40]}”, is not a version such as 1.34")


def _check_timetable(timetable: Timetable) -> None:
    if (zone := parse_zone(timetable.zone)) != timetable.zone:
        raise BadInput(f"the time zone {timetable.zone} must be written {zone}")
    if (timetable.weekday or 0) >= len(WEEKDAYS):
        raise BadInput("a weekday must be from 0, for Monday, to 6")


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
