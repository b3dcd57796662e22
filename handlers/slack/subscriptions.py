"""The submission of the dialog that `subscribe` opens."""

import asyncio
import time

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltContext

from bot.commands.context import Context
from bot.commands.running import explain
from bot.commands.runtime import Runtime
from bot.commands.subscribe_dialog import CALLBACK, Mistakes, outcome_dialog, read_dialog
from bot.commands.subscriptions import subscribe
from bot.notifications.subscriptions import SubscriptionRequest
from bot.render.answer import Answer, notice
from bot.render.slack import Json
from handlers.slack.replies import context_of, show_view

_ACK_DEADLINE = 2.2


def register(app: AsyncApp, runtime: Runtime) -> None:
    @app.view(CALLBACK)
    async def submitted(ack: AsyncAck, body: Json, view: Json, context: AsyncBoltContext) -> None:
        try:
            request = read_dialog(view["state"]["values"])
        except Mistakes as mistakes:
            await ack(response_action="errors", errors=mistakes.fields)
            return
        deadline = time.monotonic() + _ACK_DEADLINE
        asked = await context_of(runtime, context, body, view["private_metadata"])
        assert asked.caller
        saving = asyncio.create_task(_save(request, asked))
        await asyncio.wait([saving], timeout=deadline - time.monotonic())
        if not saving.done():
            await ack(response_action="update", view=outcome_dialog(notice("Waiting for Slack…")))
        answer, errors = await saving
        if errors and ack.response is None:  # The dialog stays as it was filled in.
            await ack(response_action="errors", errors=errors)
        else:
            await show_view(ack, asked.caller.slack, view["id"], outcome_dialog(answer))


async def _save(request: SubscriptionRequest, context: Context) -> tuple[Answer, dict[str, str]]:
    """With any errors, by field. One that is no field's goes under the first, where it is seen."""
    try:
        return await subscribe(request, context), {}
    except Exception as error:
        answer = explain(error)
        return answer, error.fields if isinstance(error, Mistakes) else {"sigs": answer.summary}
