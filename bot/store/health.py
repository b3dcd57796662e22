"""Whether this Redis will keep what it is given."""

from collections.abc import Awaitable, Mapping
from pathlib import Path
from typing import Any

from redis.exceptions import ResponseError

from bot.model.backup import SCHEMA
from bot.model.operations import Diagnosis
from bot.store.connection import Store
from bot.store.migrations import stored_schema
from bot.store.outages import down_while_used, last_outage

_NEARLY_FULL = 0.9
_ASK_PROVIDER = "since the server will not say. Look in your provider's console"


def examine_private(data_dir: Path) -> list[Diagnosis]:
    """Comes before the store is opened, which starts the server."""
    subject = "Private Redis"
    if reason := down_while_used(data_dir):
        return [Diagnosis("failed", subject, f"It was down, though in use, until doctor tried to start it. {reason}")]
    if outage := last_outage(data_dir):
        return [Diagnosis("warning", subject, f"It stopped at {outage.stopped:%F %H:%M} UTC. {outage.cause}")]
    return []


async def examine(store: Store) -> list[Diagnosis]:
    schema = await stored_schema(store.redis)
    await store.check_schema()
    await store.redis.set(store.key("doctor"), 1, px=1)  # A script, like every write.
    info = await _unless_refused(store.redis.info())
    snapshots = (await _unless_refused(store.redis.config_get("save"))).get("save")
    found = [_memory(info), _persistence(info, snapshots), _eviction(info)]
    if schema and schema < SCHEMA:
        detail = f"It had schema {schema}, and doctor migrated it to {SCHEMA}. Upgrade any older replica."
        found.append(Diagnosis("warning", "Store", detail))
    return found


async def _unless_refused(reply: Awaitable[Any]) -> Mapping[str, Any]:
    """Hosted plans block CONFIG, and an ACL may block INFO."""
    try:
        return dict(await reply)
    except ResponseError:
        return {}


def _memory(info: Mapping[str, Any]) -> Diagnosis:
    used, limit = info.get("used_memory", 0), info.get("maxmemory", 0)
    if limit and used > limit * _NEARLY_FULL:
        return Diagnosis("warning", "Redis", f"It uses {used / limit:.0%} of its memory. Raise maxmemory.")
    return Diagnosis("ok", "Redis", "It accepts writes and scripts.")


def _persistence(info: Mapping[str, Any], snapshots: str | None) -> Diagnosis:
    subject, advice = "Redis persistence", "Set `appendonly yes`, or keep a recent `k8snotes export`."
    if info.get("aof_enabled"):
        return Diagnosis("ok", subject, "The append-only file is on.")
    if snapshots is None:
        return Diagnosis("not checked", subject, f"It may be off, {_ASK_PROVIDER}, and keep a `k8snotes export`.")
    if snapshots:
        return Diagnosis("warning", subject, f"It only takes snapshots, so a crash loses recent changes. {advice}")
    return Diagnosis("warning", subject, f"It is off, so a restart loses every subscription and watch. {advice}")


def _eviction(info: Mapping[str, Any]) -> Diagnosis:
    subject, policy = "Redis eviction policy", info.get("maxmemory_policy")
    if policy is None:
        return Diagnosis("not checked", subject, f"It may drop keys, {_ASK_PROVIDER} for `noeviction`.")
    if policy == "noeviction":
        return Diagnosis("ok", subject, "It is noeviction.")
    harm = "drop subscriptions and watches" if policy.startswith("allkeys") else "drop leases, and repeat messages"
    return Diagnosis("warning", subject, f"With {policy}, a full Redis may {harm}. Set `maxmemory-policy noeviction`.")
