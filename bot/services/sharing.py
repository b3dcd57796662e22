"""Posting an answer and its details to the channel in which it was asked for."""

from slack_sdk.errors import SlackApiError

from bot.services.context import Caller
from bot.services.posting import post
from bot.views.answer import Answer


async def post_with_thread(caller: Caller, answer: Answer) -> bool:
    """False if the bot cannot post there."""
    try:
        channel = (await caller.slack.conversations_info(channel=caller.channel))["channel"]
    except SlackApiError:
        return False
    if not channel.get("is_member"):
        return False
    await post(caller.store, caller.team, caller.channel, answer)
    return True
