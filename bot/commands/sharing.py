"""Posting an answer and its details to the channel in which it was asked for."""

import re
from dataclasses import replace

from bot.commands.channels import Refusal, ask
from bot.commands.context import Caller, Context
from bot.commands.table import COMMANDS
from bot.errors import Unavailable
from bot.model.watch import matching
from bot.render.answer import Answer
from bot.render.thread import to_thread
from bot.slack.outsiders import is_shared_outside
from bot.store import outbox
from bot.store.connection import StoreError

NOT_SHARED = "That was not shared, or not all of it ({}). Your own copy is still here: try again."
_WITHHELD = "Not shared. People from outside may read this channel, so other channels' clusters are not named in it."
_OUTDATED = "Not shared: it is about a cluster that is no longer watched here. Your own copy stays."


async def in_public(context: Context, known_shared: bool = False) -> Context:
    """What the whole channel may be told. Other channels share their clusters with colleagues alone."""
    caller = context.caller
    if caller and context.shared_watches and (known_shared or await is_shared_outside(caller.slack, caller.channel)):
        return replace(context, shared_watches=())
    return context


def why_not_shared(command: str, asked: Context, seen: Context) -> str | None:
    """Sharing runs the command again as `seen`, where a cluster that is missing would make a search of it."""
    hidden = [watch.name for watch in asked.shared_watches if not seen.cluster(watch.name)]
    if any(matching(word, hidden) for word in re.split(r"[\s:,]+", command.lower())):
        return _WITHHELD
    first, _, rest = command.partition(" ")
    if first in COMMANDS and seen.loaded and not COMMANDS[first].fits(rest, seen):
        return NOT_SHARED.format("Redis cannot be reached") if seen.store_away else _OUTDATED
    return None


async def post_with_thread(caller: Caller, answer: Answer) -> bool:
    """False if the bot is not in the channel. Raises Unavailable unless Slack has the parent and the rest is queued."""
    try:
        channel = (await ask(caller.slack.conversations_info(channel=caller.channel))).get("channel", {})
    except Refusal:
        return False
    if not channel.get("is_member"):
        return False
    parent, *replies = to_thread(answer)
    try:
        post = caller.slack.chat_postMessage(channel=caller.channel, **parent, unfurl_links=False, unfurl_media=False)
        await outbox.enqueue(caller.store, caller.team, caller.channel, [replies], under=(await ask(post)).get("ts"))
    except Refusal as refusal:
        raise Unavailable(NOT_SHARED.format(refusal.error)) from None
    except StoreError:
        raise Unavailable(NOT_SHARED.format("Redis cannot be reached")) from None
    return True
