"""Answering in a conversation: a mention, a direct message, or the shortcut on an alert."""

import re
from contextlib import suppress

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltContext

from bot.commands.manifest import FIND_NOTES
from bot.commands.parsing import LONGEST_COMMAND
from bot.commands.running import run_command
from bot.commands.runtime import Runtime
from bot.commands.sharing import in_public
from bot.render.answer import notice
from bot.render.message_text import message_text
from bot.render.slack import Json
from bot.render.thread import public
from bot.store.connection import StoreError
from bot.store.installations import claim_event
from handlers.slack.replies import NO_UNFURLS, context_of, messages_of, post_privately, reply_privately


def register(app: AsyncApp, runtime: Runtime) -> None:
    @app.event("app_mention")
    async def mention(body: Json, event: Json, context: AsyncBoltContext) -> None:
        await _answer(runtime, body, context, event.get("thread_ts") or event["ts"])

    @app.event("message")
    async def direct_message(body: Json, event: Json, context: AsyncBoltContext) -> None:
        if event.get("channel_type") == "im" and event.get("subtype") in (None, "file_share", "thread_broadcast"):
            await _answer(runtime, body, context, event.get("thread_ts"))

    @app.message_shortcut(FIND_NOTES)
    async def find_notes(ack: AsyncAck, body: Json, context: AsyncBoltContext) -> None:
        await ack()
        asked, text = await context_of(runtime, context, body), message_text(body["message"])
        answer = await run_command(_search_for(text), asked) if text else None
        answer = answer or notice("That message has no text to search for.")
        await reply_privately(body, asked, answer, body["message"].get("thread_ts"))


async def _answer(runtime: Runtime, body: Json, bolt: AsyncBoltContext, thread: str | None) -> None:
    event = body["event"]
    if event.get("bot_id") or event.get("edited"):  # Two bots would answer each other for ever.
        return
    context = await context_of(runtime, bolt, body)
    caller = context.caller
    assert caller
    with suppress(StoreError):  # With Redis away, an answer twice is better than none.
        if not context.store_away and not await claim_event(runtime.store, caller.team, body["event_id"]):
            return
    text = re.sub(rf"<@{bolt.bot_user_id}(\|[^>]*)?>[:,]?", " ", event.get("text") or "")
    if not text.strip() and (forwarded := message_text({"attachments": event.get("attachments")})):
        text = _search_for(forwarded)
    if event.get("channel_type") != "im":
        context = await in_public(context, bool(body.get("is_ext_shared_channel")))
    answer = await run_command(text, context)
    if answer and answer.private:
        await post_privately(caller, messages_of(answer), event.get("thread_ts"))
    elif answer:
        for message in messages_of(public(answer)):
            await caller.slack.chat_postMessage(channel=event["channel"], thread_ts=thread, **message, **NO_UNFURLS)


def _search_for(alert: str) -> str:
    """Nobody can shorten another's message, so one that is too long is cut rather than refused."""
    return f"search {alert}"[:LONGEST_COMMAND]
