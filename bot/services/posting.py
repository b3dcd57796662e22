"""Saying something in a channel. Apart from `delivery`, so that it loads without the Slack SDK."""

from bot.store import outbox
from bot.store.connection import Store
from bot.views.answer import Answer
from bot.views.thread import to_thread


async def post(store: Store, team: str, channel: str, answer: Answer) -> None:
    await outbox.enqueue(store, team, channel, [to_thread(answer)])
