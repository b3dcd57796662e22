"""Getting an answer to whoever asked."""

import asyncio
import json
import logging
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import aiohttp
from slack_bolt.async_app import AsyncAck
from slack_bolt.context.async_context import AsyncBoltContext
from slack_sdk.web.async_client import AsyncWebClient

from bot.commands.channels import Refusal, ask
from bot.commands.context import Caller, Context
from bot.commands.runtime import Runtime
from bot.model.message import Message
from bot.render.answer import Answer, Text, notice
from bot.render.slack import Json, to_blocks, to_messages
from handlers.slack.asker import from_outside, installer_of, workspace_of

log = logging.getLogger(__name__)

NO_UNFURLS: Json = {"unfurl_links": False, "unfurl_media": False}
_MOST_REPLIES = 5  # Slack takes no more at one response address.
# In Socket Mode, a frame of over 20,480 bytes is reported to close the socket. The envelope takes the rest.
_LARGEST_ACK = 20_000
_TOO_LONG = notice("The rest is too long for Slack. Narrow it down, or use the command line.")


async def context_of(
    runtime: Runtime, bolt: AsyncBoltContext, body: Mapping[str, Any], channel: str | None = None
) -> Context:
    """`channel` is for a dialog's submission, which names none."""
    channel, user, trigger = channel or bolt.channel_id or "", bolt.user_id or "", body.get("trigger_id")
    if await from_outside(runtime, bolt, body):
        return await runtime.outsiders_context(installer_of(bolt), channel, user, trigger)
    return await runtime.context(await workspace_of(runtime, bolt, body, channel), channel, user, trigger)


def messages_of(answer: Answer) -> list[Message]:
    messages = to_messages(answer.summary, answer.blocks)
    if len(messages) > _MOST_REPLIES:
        return messages[: _MOST_REPLIES - 1] + to_messages(_TOO_LONG.summary, _TOO_LONG.blocks)
    return messages


async def respond(url: str, messages: Sequence[Mapping[str, object]], **first: object) -> bool:
    """Posts privately to a response address. `first` has other options for the first message."""
    usual = {"response_type": "ephemeral", "replace_original": False} | NO_UNFURLS
    try:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(10), trust_env=True) as session:
            for index, message in enumerate(messages):
                async with session.post(url, json={**usual, **message, **({} if index else first)}) as response:
                    if response.status != 200:
                        log.warning("Slack refused a reply with HTTP %d", response.status)
                        return False
    except (aiohttp.ClientError, TimeoutError) as error:
        log.warning("A reply did not reach Slack (%s)", type(error).__name__)  # The error holds the secret address.
        return False
    return True


async def post_privately(caller: Caller, messages: Sequence[Message], thread: str | None = None) -> Sequence[Message]:
    """Posts where the caller is, which needs the bot in that channel. Returns the messages that Slack did not take."""
    post = partial(caller.slack.chat_postEphemeral, channel=caller.channel, user=caller.user, thread_ts=thread)
    for index, message in enumerate(messages):
        try:
            await ask(post(**message))
        except Refusal as refusal:
            log.info("Slack did not take a private message (%s)", refusal.error)
            return messages[index:]
    return []


async def reply_privately(body: Mapping[str, Any], context: Context, answer: Answer, thread: str | None = None) -> None:
    """In the thread where the user is, if the bot may post there."""
    messages: Sequence[Message] = messages_of(answer)
    if thread and context.caller:
        messages = await post_privately(context.caller, messages, thread)
    if messages:
        await respond(body["response_url"], messages)


def fits_ack(payload: Mapping[str, object]) -> bool:
    """The SDK writes each character outside ASCII as an escape of 6 or 12 bytes."""
    return len(json.dumps(payload)) < _LARGEST_ACK


async def show_view(ack: AsyncAck, slack: AsyncWebClient, view_id: str, view: Json) -> None:
    """Replaces a submitted dialog, in the ack if that is still to be given and has room."""
    if ack.response is None:
        if fits_ack(view):
            await ack(response_action="update", view=view)
            return
        waiting = {"type": "modal", "title": view["title"], "blocks": to_blocks([Text("One moment…")])}
        await ack(response_action="update", view=waiting)
        await let_ack_arrive()
    await slack.views_update(view_id=view_id, view=view)


async def let_ack_arrive() -> None:
    """A message that is sent another way could overtake the ack."""
    await asyncio.sleep(0.2)
