"""The slash command, and the buttons and menus that stand for one."""

import asyncio
import re
import time
from dataclasses import replace

from msgspec import json
from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltContext

from bot.commands.command import Command
from bot.commands.context import Context
from bot.commands.running import explain, run_command
from bot.commands.runtime import Runtime
from bot.commands.sharing import NOT_SHARED, in_public, post_with_thread, why_not_shared
from bot.model.message import Message
from bot.render.answer import Answer, notice
from bot.render.slack import Json, read_control
from bot.render.thread import shared
from handlers.metrics import COMMAND_SECONDS
from handlers.slack.replies import (
    context_of,
    fits_ack,
    let_ack_arrive,
    messages_of,
    post_privately,
    reply_privately,
    respond,
)

_ACK_DEADLINE = 2.2


def register(app: AsyncApp, runtime: Runtime) -> None:
    on_socket = runtime.settings.slack_app_token is not None

    @app.command(re.compile(""))  # A staging app may go by another name.
    async def slash_command(ack: AsyncAck, body: Json, context: AsyncBoltContext) -> None:
        # An answer that is late goes to the response address, rather than have Slack show a timeout.
        started, text = time.perf_counter(), body.get("text") or ""
        late: list[asyncio.Task[object]] = []
        timer = asyncio.get_running_loop().call_later(_ACK_DEADLINE, lambda: late.append(asyncio.create_task(ack())))

        async def waiting(said: Answer) -> None:
            if ack.response is None:
                timer.cancel()
                await ack({"response_type": "ephemeral", **messages_of(said)[0]})

        asked = replace(await context_of(runtime, context, body), waiting=waiting)
        answer = await _run_timed(text, asked, started, ack)
        timer.cancel()
        for acking in late:
            await acking
        messages = messages_of(answer) if answer else []
        await _reply(ack, body.get("response_url", ""), messages, on_socket)

    @app.action(re.compile("^(open|replace|share|menu):"))
    async def control(ack: AsyncAck, body: Json, action: Json, context: AsyncBoltContext) -> None:
        await ack()
        started, (mode, text) = time.perf_counter(), read_control(action)
        asked, container = await context_of(runtime, context, body), body.get("container", {})
        answered_in = await in_public(asked) if mode == "share" else asked
        refusal = why_not_shared(text, asked, answered_in) if mode == "share" else None
        answer = notice(refusal) if refusal else await _run_timed(text, answered_in, started)
        if answer is None or "response_url" not in body:
            return
        if mode == "share":
            await _share(body, asked, answer)
        elif mode == "replace" and container.get("is_ephemeral", True):
            await respond(body["response_url"], messages_of(answer), replace_original=True)
        else:  # One person's click does not change what a whole channel reads.
            await reply_privately(body, asked, answer, container.get("thread_ts"))


async def _run_timed(text: str, context: Context, started: float, ack: AsyncAck | None = None) -> Answer | None:
    """Records the time for `/metrics`. A command that will wait on Slack is acknowledged first."""
    name = "invalid"

    async def on_parsed(command: Command) -> None:
        nonlocal name
        name = command.name
        if ack and command.slow and not context.store_away:
            await ack()

    answer = await run_command(text, context, on_parsed)
    COMMAND_SECONDS.labels(name).observe(time.perf_counter() - started)
    return answer


async def _reply(ack: AsyncAck, url: str, messages: list[Message], on_socket: bool) -> None:
    if ack.response is None:
        fits = messages and (not on_socket or fits_ack(messages[0]))
        # Bolt takes JSON as text too, and its own encoder is several times slower.
        await ack(json.encode({"response_type": "ephemeral", **messages.pop(0)}).decode() if fits else "")
        if fits and messages:
            await let_ack_arrive()
    if messages:
        await respond(url, messages)


async def _share(body: Json, context: Context, answer: Answer) -> None:
    """A message's visibility is fixed for life, so this posts a new one, and only then deletes the private one."""
    assert context.caller
    url, container = body["response_url"], body.get("container", {})
    public = shared(answer, context.caller.user)
    if public is None:  # The command fails now, or names a cluster that the channel may not hear of.
        return await reply_privately(body, context, answer)
    thread = {"thread_ts": container["thread_ts"]} if container.get("thread_ts") else {}
    try:
        posted = bool(public.thread) and not thread and await post_with_thread(context.caller, public)
    except Exception as error:
        return await reply_privately(body, context, explain(error))
    # A response address works even where the bot is no member, but cannot start a thread.
    messages = [{**message, "response_type": "in_channel", **thread} for message in messages_of(public)]
    if not posted and not await respond(url, messages):
        unshared = messages_of(notice(NOT_SHARED.format("Slack refused it")))
        if not await respond(url, unshared):  # That address has just failed, and may fail again.
            await post_privately(context.caller, unshared)
    elif container.get("is_ephemeral", True):
        await respond(url, [{"delete_original": True}])
    return None
