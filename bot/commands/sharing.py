"""Posting an answer and its details to the channel in which it was asked for."""

import re
from dataclasses import replace

from bot.commands.channels import Refusal, ask, describe_channel
from bot.commands.context import Caller, Context
from bot.commands.running import COMMANDS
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
    """The context for an answer that the whole channel reads. Outsiders must not learn of other channels' clusters."""
    caller = context.caller
    if caller and context.shared_watches and (known_shared or await is_shared_outside(caller.slack, caller.channel)):
        return replace(context, shared_watches=())
    return context


def why_not_shared(command: str, private: Context, public: Context) -> str | None:
    """Sharing runs the command again in public. If a cluster that it names is unknown there, it would be a search."""
    hidden = [watch.name for watch in private.shared_watches if not public.cluster(watch.name)]
    if any(matching(word, hidden) for word in re.split(r"[\s:,]+", command.lower())):
        return _WITHHELD
    name, _, rest = command.partition(" ")
    if name in COMMANDS and public.loaded and not COMMANDS[name].fits(rest, public):
        return NOT_SHARED.format("Redis cannot be reached") if public.store_away else _OUTDATED
    return None


async def post_with_thread(caller: Caller, answer: Answer) -> bool:
    """False if the bot is not in the channel. Raises Unavailable unless Slack has the parent and the rest is queued."""
    try:
        channel = await describe_channel(caller.slack, caller.channel)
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
