"""Where the app is installed, is being installed, or has been removed. Installations arrive here already encrypted."""

import secrets
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from bot.model.installation import KEPT_AFTER_UNINSTALL
from bot.store import outbox
from bot.store.connection import Store

STATE_SECONDS = 600
_ROTATION_SECONDS = 20  # Longer than a call to Slack may take.
_EVENT_SECONDS = 2 * 3600  # Slack drops events that are later than this.
_INSTALLATIONS = "installations"  # A hash, by the id of the workspace or the organisation.
_ORGANISATIONS = "installations:organisations"  # A hash, by the workspaces that each covers.

# An organisation's installation comes first: it is the later one where a workspace has both.
_FIND = """
local org = redis.call('HGET', KEYS[2], ARGV[1])
return org and redis.call('HGET', KEYS[1], org) or redis.call('HGET', KEYS[1], ARGV[1])
"""


async def save(store: Store, name: str, sealed: bytes) -> None:
    await store.redis.hset(store.key(_INSTALLATIONS), name, sealed)


async def replace(store: Store, name: str, old: bytes, new: bytes) -> bool:
    """False if it was installed again or removed since it was read."""
    key = store.key(_INSTALLATIONS)
    return await outbox.commit(store, [("HSET", key, name, new)], [outbox.Guard(key, old, name)])


async def find(store: Store, team: str) -> bytes | None:
    """The installation that serves a workspace or an organisation."""
    sealed: bytes | None = await store.redis.eval(_FIND, 2, store.key(_INSTALLATIONS), store.key(_ORGANISATIONS), team)
    return sealed


async def load_all(store: Store) -> dict[str, bytes]:
    found: Any = await store.redis.hgetall(store.key(_INSTALLATIONS))
    return {name.decode(): found[name] for name in sorted(found)}


async def remove(store: Store, name: str) -> None:
    if await store.redis.hexists(store.key(_INSTALLATIONS), name):
        await claim_first(store, name)  # So that the place of the first never falls to a stranger.
        await store.redis.hdel(store.key(_INSTALLATIONS), name)


async def claim_first(store: Store, name: str) -> bool:
    """True for the one workspace that was the first to ask, however often it asks."""
    return await _first_value(store, store.key("installations", "first"), "id", name) == name


async def _first_value(store: Store, key: str, field: str, value: str) -> str:
    _, first = await store.together(("HSETNX", key, field, value), ("HGET", key, field))
    return str(first.decode())


async def uninstalled(store: Store) -> dict[str, datetime]:
    """When each workspace whose data is still kept lost the app."""
    found: Any = await store.redis.hgetall(store.key("uninstalled"))
    return {team.decode(): datetime.fromtimestamp(int(found[team]), UTC) for team in sorted(found)}


async def mark_uninstalled(store: Store, team: str, since: datetime) -> None:
    """Also holds the workspace's posts. An earlier mark keeps its date."""
    await store.redis.hsetnx(store.key("uninstalled"), team, str(int(since.timestamp())))
    await outbox.hold_uninstalled(store, team, KEPT_AFTER_UNINSTALL)


async def clear_uninstalled(store: Store, team: str) -> None:
    await outbox.end_hold(store, team)
    await store.redis.hdel(store.key("uninstalled"), team)


async def organisations(store: Store) -> dict[str, str]:
    """By workspace, the organisation whose installation covers it."""
    found: Any = await store.redis.hgetall(store.key(_ORGANISATIONS))
    return {team.decode(): org.decode() for team, org in found.items()}


async def cover(store: Store, org: str, teams: Collection[str]) -> None:
    if teams:
        await store.redis.hset(store.key(_ORGANISATIONS), mapping=dict.fromkeys(teams, org))


async def uncover(store: Store, team: str) -> None:
    await store.redis.hdel(store.key(_ORGANISATIONS), team)


async def pinned(store: Store, org: str, channel: str) -> str | None:
    team: Any = await store.redis.hget(store.key("installations", org, "channels"), channel)
    return team.decode() if team else None


async def pin_channel(store: Store, org: str, channel: str, team: str) -> str:
    """The workspace that a channel of an organisation is kept under: the first one that it was used from."""
    return await _first_value(store, store.key("installations", org, "channels"), channel, team)


async def unpin_channels(store: Store, org: str, team: str) -> None:
    key = store.key("installations", org, "channels")
    owners: Any = await store.redis.hgetall(key)
    if channels := [channel for channel, owner in owners.items() if owner.decode() == team]:
        await store.redis.hdel(key, *channels)


async def claim_rotation(store: Store, name: str) -> bool:
    """True for one replica at a time, since a refresh token works once."""
    return bool(await store.redis.set(store.key("installations", name, "rotating"), 1, nx=True, ex=_ROTATION_SECONDS))


async def issue_state(store: Store) -> str:
    state = secrets.token_hex(20)
    await store.redis.set(store.key("oauth-state", state), 1, ex=STATE_SECONDS)
    return state


async def consume_state(store: Store, state: str) -> bool:
    return bool(await store.redis.delete(store.key("oauth-state", state)))


async def claim_event(store: Store, team: str, event: str) -> bool:
    """True for the first replica to ask, so that an event which Slack sends again is answered once."""
    return bool(await store.redis.set(store.key("event", team, event), 1, nx=True, ex=_EVENT_SECONDS))
