"""Slack Connect: people and channels that reach beyond the organisation which installed the bot."""

import asyncio
from collections.abc import Awaitable
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.model.installation import Installation

_TIMEOUT = 1.5  # Of the three seconds in which Slack wants an answer.


async def is_outsider(slack: AsyncWebClient, installation: Installation, user: str, home: str | None) -> bool:
    """True also if Slack does not say. `home` is the person's own workspace, where Slack's request names it."""
    ours = {installation.id, installation.enterprise} - {None}
    if home in ours:
        return False
    if home and installation.enterprise is None:
        return True
    # A colleague may be at home in another workspace of the same organisation.
    profile = await _look_up(slack.users_info(user=user), "user") or {}
    organisation = profile.get("enterprise_user", {}).get("enterprise_id") or profile.get("enterprise_id")
    return ours.isdisjoint((profile.get("team_id"), organisation))


async def is_shared_outside(slack: AsyncWebClient, channel: str) -> bool:
    """True also if Slack does not say."""
    info = await _look_up(slack.conversations_info(channel=channel), "channel")
    return info is None or bool(info.get("is_ext_shared") or info.get("is_pending_ext_shared"))


async def _look_up(call: Awaitable[AsyncSlackResponse], subject: str) -> dict[str, Any] | None:
    try:
        found: dict[str, Any] | None = (await asyncio.wait_for(call, _TIMEOUT)).get(subject)
    except (SlackApiError, aiohttp.ClientError, OSError):
        return None
    return found
