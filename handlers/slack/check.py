"""The check dialog, and the shortcut that checks a message or its snippets."""

import asyncio
import uuid
from contextlib import suppress
from dataclasses import replace

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltContext
from slack_sdk.web.async_client import AsyncWebClient

from bot.check.readers.files import File
from bot.commands.arguments import choose_version
from bot.commands.channels import Refusal, ask
from bot.commands.check import open_dialog, run_check
from bot.commands.check_dialog import CHECK_DIALOG, Pending, check_result, submitted
from bot.commands.context import Context
from bot.commands.judging import choose_versions
from bot.commands.manifest import CHECK_MESSAGE
from bot.commands.running import explain
from bot.commands.runtime import Runtime
from bot.errors import BadInput, Failure
from bot.model.chosen import ChosenVersion
from bot.render.answer import Answer, notice
from bot.render.check import PASTED
from bot.render.message_text import message_text
from bot.render.slack import Json
from bot.search.query import undo_formatting
from handlers.slack.replies import (
    context_of,
    fits_ack,
    let_ack_arrive,
    messages_of,
    post_privately,
    reply_privately,
    respond,
)
from handlers.slack.snippets import downloaded, snippets_of

_ACK_DEADLINE = 1.0  # Looking up the channel's clusters may have taken half of Slack's three seconds.


def register(app: AsyncApp, runtime: Runtime) -> None:
    @app.message_shortcut(CHECK_MESSAGE)
    async def check_message(ack: AsyncAck, body: Json, context: AsyncBoltContext) -> None:
        await ack()
        asked, message = await context_of(runtime, context, body), body["message"]
        try:
            snippets = snippets_of(message)
            files = [] if snippets else _texts(message)
            pending = Pending(context.channel_id or "", body["response_url"], snippets=snippets)
            await open_dialog(asked, pending, files=files)
        except Exception as error:
            await reply_privately(body, asked, explain(error), message.get("thread_ts"))

    @app.view(CHECK_DIALOG)
    async def submit(ack: AsyncAck, body: Json, view: Json, context: AsyncBoltContext) -> None:
        pending, typed = Pending.decode(view["private_metadata"]), submitted(view)
        asked = await context_of(runtime, context, body, pending.channel)
        assert asked.caller
        slack = asked.caller.slack
        field = "from"
        try:
            choose_version(typed["from"].strip(), asked)
            field = "to"
            versions = choose_versions(typed["from"].strip(), typed["to"].strip(), asked)
        except Failure as error:  # The dialog stays open, with the text in it.
            await ack(response_action="errors", errors={field: str(error)})
            return
        result_view = _ResultView(ack, slack)
        if pending.snippets:  # Fetching and reading them may take any time.
            await result_view.show(notice("Checking…"))
        in_dialog = replace(asked, waiting=result_view.show)
        work = asyncio.create_task(_answer(pending, typed["text"], versions, in_dialog, slack))
        await asyncio.wait([work], timeout=_ACK_DEADLINE)
        if not work.done() and ack.response is None:
            await result_view.show(notice("Checking…"))
        answer = await work
        await result_view.show(answer)
        messages = messages_of(answer)  # A private copy in the channel outlasts the dialog.
        if not (pending.response_url and await respond(pending.response_url, messages)):
            await post_privately(asked.caller, messages)


class _ResultView:
    """The view on top of the form. The ack opens it and Slack returns no id, so updates go by an id of ours."""

    def __init__(self, ack: AsyncAck, slack: AsyncWebClient) -> None:
        self._ack = ack
        self._slack = slack
        self._id = f"check-{uuid.uuid4().hex}"

    async def show(self, answer: Answer) -> None:
        if self._ack.response is None:
            fits = fits_ack(self._view(answer))
            await self._ack(response_action="push", view=self._view(answer if fits else notice("One moment…")))
            if fits:
                return
        await let_ack_arrive()
        with suppress(Refusal):  # The user has closed the dialog.
            await ask(self._slack.views_update(external_id=self._id, view=self._view(answer)))

    def _view(self, answer: Answer) -> Json:
        return check_result(answer) | {"external_id": self._id}


async def _answer(
    pending: Pending, text: str, versions: tuple[ChosenVersion, ChosenVersion], context: Context, slack: AsyncWebClient
) -> Answer:
    try:
        async with downloaded(pending.snippets, slack) as files:
            subject = pending if pending.identifiers else files or [File(PASTED, text.encode(errors="replace"))]
            return (await run_check(subject, *versions, context)).answer()
    except Exception as error:
        return explain(error)


def _texts(message: Json) -> list[File]:
    """The message's code blocks, each numbered from its own first line; or else all of it."""
    text = message.get("text") or message_text(message)
    blocks = [block for block in text.split("```")[1::2] if block.strip()] or [text]
    if not text.strip():
        raise BadInput("That message has no text or snippet to check.")
    return [
        File(f"block {number}" if len(blocks) > 1 else PASTED, undo_formatting(block).encode(errors="replace"))
        for number, block in enumerate(blocks, 1)
    ]
