"""`status`: what the data covers, and its age."""

from bot.commands.command import Command, Result
from bot.commands.context import Context
from bot.render.answer import Line
from bot.render.status import outage_line, status_answer, status_json


async def _status(rest: str, context: Context) -> Result:
    delivery: list[Line] = []
    caller = context.caller
    outage = caller.store.outage() if caller else context.outage
    if outage or context.store_away:
        delivery.append(outage_line(outage, context.store_away, context.now))
    if caller and not context.store_away:
        from bot.store import outbox  # A lookup in a terminal starts faster without Redis' client.

        if pause := await outbox.paused(caller.store, caller.team, caller.channel):
            delivery.append(f"⏸️ Posts to this channel are paused ({pause.reason}). They resume when I can post here.")
    catalog = context.loaded.catalog if context.loaded else None
    return Result(
        lambda: status_answer(catalog, context.freshness, context.now, delivery),
        lambda: [status_json(context.catalog, context.freshness, outage)],
    )


STATUS = Command("status", "status", "What the data covers, and its age", _status)
