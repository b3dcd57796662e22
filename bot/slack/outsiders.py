"""Slack Connect: people and channels that reach beyond the organisation which installed the bot."""

import asyncio
from collections.abc import Awaitable
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.model.installation import Installation

_PATIENCE = 1.5


async def is_outsider(slack: AsyncWebClient, installation: Installation, user: str, home: str | None) -> bool:
    """`home` is the person's own workspace or organisation, where Slack's request names it. In doubt, they are."""
    ours = {installation.id, installation.enterprise} - {None}
    if home in ours:
        return False
    if home and installation.enterprise is None:
        return True
    # A colleague may be at home in another workspace of the same organisation.
    profile = await _described(slack.users_info(user=user), "user") or {}
    organisation = profile.get("enterprise_user", {}).get("enterprise_id") or profile.get("enterprise_id")
    return ours.isdisjoint((profile.get("team_id"), organisation))


async def is_shared_outside(slack: AsyncWebClient, channel: str) -> bool:
    """In doubt, it is."""
    info = await _described(slack.conversations_info(channel=channel), "channel")
    return info is None or bool(info.get("is_ext_shared") or info.get("is_pending_ext_shared"))


async def _described(call: Awaitable[AsyncSlackResponse], subject: str) -> dict[str, Any] | None:
    try:
        described: dict[str, Any] | None = (await asyncio.wait_for(call, _PATIENCE)).get(subject)
    except (SlackApiError, aiohttp.ClientError, OSError):
        return None
    return described
