"""Gathering what the App Home tab may show to one person."""

import asyncio
from datetime import datetime

from bot.commands.channels import Refusal, ask, caller_of, describe_channel
from bot.commands.context import Caller, Context
from bot.model.catalog import Catalog
from bot.model.message import Pause
from bot.model.subscription import Subscriber
from bot.render.answer import Answer, Block
from bot.render.home import MAX_CHANNELS, MAX_FLEETS, data_line, fleet_blocks, home_view
from bot.reports.fleet_status import fleet_status
from bot.store import inventories, outbox, subscriptions, watches
from bot.store.connection import StoreError

_PAGES = 5
_LOOKUPS = 10  # Slack allows about 50 a minute, and subscribing needs them too.


async def publish_home(context: Context, help_: Answer) -> None:
    caller = caller_of(context)
    catalog = context.loaded.catalog if context.loaded else None
    try:
        channels, fleets = await _gather(caller, catalog or Catalog(), context.now)
    except StoreError:
        channels, fleets = None, []
    data = data_line(catalog, context.freshness, context.now)
    await ask(caller.slack.views_publish(user_id=caller.user, view=home_view(help_, data, channels, fleets)))


async def _gather(
    caller: Caller, catalog: Catalog, now: datetime
) -> tuple[list[tuple[Subscriber, Pause | None]] | None, list[Block]]:
    """Clusters are shown only to members of their channel, even a public one."""
    store, team = caller.store, caller.team
    subscribed = [channel for workspace, channel in await subscriptions.channels(store) if workspace == team]
    fleets = [read.fleet for read in await watches.load_team(store, team) if read.fleet.watches]
    joined = await _joined(caller) if subscribed or fleets else set()
    blocks: list[Block] = []
    for fleet in [fleet for fleet in fleets if fleet.channel in (joined or ())][:MAX_FLEETS]:
        connections = (await inventories.load(store, team, fleet.channel)).connections
        blocks += fleet_blocks(fleet.channel, fleet_status(fleet.watches, connections, catalog, now), now)
    return await _visible(caller, subscribed, joined), blocks


async def _visible(
    caller: Caller, subscribed: list[str], joined: set[str] | None
) -> list[tuple[Subscriber, Pause | None]] | None:
    """Slack is asked every time, since a public channel may have been made private. In doubt, a channel is hidden."""
    store, team = caller.store, caller.team
    shown = [channel for channel in subscribed if channel in (joined or ())][:MAX_CHANNELS]
    others = [channel for channel in subscribed if channel not in (joined or ())][:_LOOKUPS]
    public = await asyncio.gather(*(_is_public(caller, channel) for channel in others))
    shown += (channel for channel, is_public in zip(others, public, strict=True) if is_public)
    if joined is None and not shown:
        return None
    pauses = await outbox.pauses(store)
    return [((await subscriptions.load(store, team, name)).subscriber, pauses.get((team, name))) for name in shown]


async def _joined(caller: Caller) -> set[str] | None:
    """The channels that the person is in. None if Slack does not say."""
    found: set[str] = set()
    cursor = None
    for _ in range(_PAGES):
        kinds = "public_channel,private_channel"
        try:
            page = await ask(caller.slack.users_conversations(user=caller.user, types=kinds, limit=999, cursor=cursor))
        except Refusal:
            return None
        found |= {channel["id"] for channel in page["channels"] or ()}
        if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
            break
    return found


async def _is_public(caller: Caller, channel: str) -> bool:
    try:
        info = await describe_channel(caller.slack, channel)
    except Refusal:
        return False
    return info.get("is_private") is False and not info.get("is_im") and not info.get("is_mpim")
