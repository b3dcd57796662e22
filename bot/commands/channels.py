"""Whether the bot can post in a channel, and what happens to a channel's state when the channel changes."""

import asyncio
import random
from collections.abc import Awaitable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from bot.commands.context import Caller, Context, StoredChannel
from bot.errors import BadInput, Unavailable
from bot.model.subscription import Group
from bot.notifications.attempts import TOKEN_ENDED
from bot.notifications.subscriptions import is_zone, parse_zone
from bot.store import backups, inventories, outbox, removals, subscriptions, watches
from bot.store.connection import Store

if TYPE_CHECKING:
    from slack_sdk.web.async_client import AsyncWebClient
    from slack_sdk.web.async_slack_response import AsyncSlackResponse

    from bot.slack.workspaces import Workspaces

REFUSED_TOKEN = {*TOKEN_ENDED, "not_authed", "token_expired", "not_allowed_token_type"}

_TIMEOUT = 8
_INVITE = "Type /invite @k8snotes in this channel, then try again."
_BLIND = (
    "The bot may not look this conversation up. If it is a group's direct message, use a channel; "
    "if it is a channel, the app lacks the scope channels:read or groups:read."
)
_BLIND_TO_DIRECT = (
    "The app lacks the scope im:read, so the bot cannot tell whether it may post in this direct message. "
    "Use a channel, or have the app updated from `k8snotes manifest`."
)
_VISIBLE_CAUSES = ("is_archived", "not_in_channel", "channel_not_found")  # Those that `check_access` can see end.
_RECHECK_AFTER = timedelta(minutes=5)  # Slack's account of a channel may lag behind its events.
_RECHECKS = 5  # Slack allows about 50 look-ups a minute, and every replica makes these.


class Refusal(Unavailable):
    """Slack did not answer a question."""

    def __init__(self, error: str) -> None:
        super().__init__(f"Slack did not answer ({error}), so nothing was changed. Try again in a minute.")
        self.error = error


async def ask(call: Awaitable["AsyncSlackResponse"]) -> "AsyncSlackResponse":
    """A Web API reply. Raises Refusal for every way of not getting one."""
    # Slow to import, and the command line seldom gets here.
    from aiohttp import ClientError
    from slack_sdk.errors import SlackApiError

    try:
        async with asyncio.timeout(_TIMEOUT):
            return await call
    except SlackApiError as error:
        body = getattr(error.response, "data", None)
        raise Refusal(str((isinstance(body, dict) and body.get("error")) or "bad_reply")[:80]) from None
    except (ClientError, OSError) as error:  # Only its kind is named, since its message may hold a token.
        raise Refusal(type(error).__name__) from None


async def describe_channel(slack: "AsyncWebClient", channel: str) -> dict[str, Any]:
    return (await ask(slack.conversations_info(channel=channel)))["channel"] or {}


def caller_of(context: Context) -> Caller:
    if context.caller is None:
        raise BadInput("That command is about a Slack channel, so it works only in Slack.")
    if context.caller.outsider:
        raise BadInput("That is for the organisation that installed k8snotes. You can search the public notes.")
    return context.caller


def channel_of(context: Context) -> StoredChannel:
    """For a command that only reads a channel's records, which it may do in a terminal too."""
    if context.in_slack:
        caller_of(context)  # It refuses a guest from another organisation.
    if context.channel is None:
        raise BadInput("That is about a channel's clusters. Give its id, as in: --channel C012AB3CD")
    return context.channel


def editor_of(context: Context) -> Caller:
    caller = caller_of(context)
    if not caller.may_edit:
        raise BadInput("You are not among those who may change subscriptions and watches. Ask the bot's operator.")
    return caller


async def check_access(slack: "AsyncWebClient", store: Store, team: str, channel: str) -> None:
    """Raises BadInput, saying what to do, unless the bot can post there. A paused channel that passes resumes."""
    try:
        info = await describe_channel(slack, channel)
    except Refusal as refusal:
        if refusal.error == "missing_scope":
            raise BadInput(_BLIND_TO_DIRECT if channel.startswith("D") else _BLIND) from None
        if refusal.error == "channel_not_found" and channel.startswith("D"):
            raise BadInput(
                "The bot is no part of this direct message, so it cannot post here. "
                "Use a channel, or your direct messages with the bot."
            ) from None
        if refusal.error in ("channel_not_found", "not_in_channel"):
            raise BadInput(f"The bot is not in this private channel, so it cannot post here. {_INVITE}") from None
        raise
    if info.get("is_archived"):
        raise BadInput("This channel is archived, so the bot cannot post here.")
    if info.get("is_member") is False and not info.get("is_im"):
        raise BadInput(f"The bot is not in this channel, so it cannot post here. {_INVITE}")
    await outbox.resume(store, team, channel)


async def find_group(slack: "AsyncWebClient", group: Group) -> Group:
    """Completes a group of which only the handle or the id was typed, and refuses one that does not exist."""
    try:
        known = (await ask(slack.usergroups_list()))["usergroups"] or []
    except Refusal as refusal:
        if group.id:  # Slack cannot tell, and the id is all that a mention needs.
            return group
        if refusal.error not in ("missing_scope", "plan_upgrade_required", "paid_teams_only", "unknown_method"):
            raise
        raise BadInput(
            f"Slack will not list user groups ({refusal.error}). Give the id of @{group.handle}, such as S012AB3CD."
        ) from None
    for each in known:
        matches = each["id"] == group.id if group.id else each.get("handle", "").lower() == group.handle
        if matches:
            return Group(each["id"], each.get("handle") or each["id"])
    raise BadInput(f"@{group.handle} is not a user group in this workspace, and only a user group can be pinged.")


async def time_zone(slack: "AsyncWebClient", user: str) -> str:
    """Refuses to guess: a digest at the wrong hour would go unnoticed for long."""
    try:
        profile = (await ask(slack.users_info(user=user)))["user"] or {}
    except Refusal:
        profile = {}
    if not is_zone(zone := profile.get("tz") or ""):
        raise BadInput("Slack did not give your time zone. Name one, such as Europe/Berlin or UTC.")
    return parse_zone(zone)


async def pause(store: Store, team: str, channel: str, reason: str) -> None:
    """For a channel that the bot has left. One that expects nothing is not worth a record."""
    subscribed = (await subscriptions.load(store, team, channel)).subscriber.subscriptions
    if subscribed or (await watches.load(store, team, channel)).fleet.watches:
        await outbox.pause(store, team, channel, reason)


async def recheck(workspaces: "Workspaces", store: Store, now: datetime) -> None:
    """Resumes a few paused channels that are usable again. Slack may drop the event, and no post may be waiting."""
    pauses = await outbox.pauses(store)
    old = [
        place for place, each in pauses.items() if each.reason in _VISIBLE_CAUSES and each.since < now - _RECHECK_AFTER
    ]
    for team, channel in random.sample(old, min(len(old), _RECHECKS)):
        with suppress(BadInput, Refusal):
            await check_access(await workspaces.client(team), store, team, channel)


async def move(store: Store, team: str, old: str, new: str) -> None:
    """Moves all of a channel's state to its new id. Safe to repeat."""
    await outbox.move(store, team, old, new)  # First, so that it forwards what is planned meanwhile.
    await backups.move(store, team, old, new)


async def forget(store: Store, team: str) -> None:
    """Drops all of a workspace's state. Safe to repeat."""
    for part in (inventories, subscriptions, watches, removals, outbox):  # Last, once nothing can refill it.
        await part.forget(store, team)
