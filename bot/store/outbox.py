"""The outbox: a list of posts for each channel, and a sorted set of when each channel is next due.

This is the side that fills and inspects it; `leases` empties it. Times come from Redis, so replicas' clocks need not
agree. The client may run a script twice after a lost connection, so each is safe to repeat.
"""

import secrets
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import msgspec

from bot.model.message import FailedPost, Message, Pause, Post, Queue
from bot.store.connection import Store

MAX_POSTS = 200  # For one channel. Older ones move to the failed list.
MAX_FAILED = 1000
_UNINSTALLED = "app_uninstalled"  # The reason for a hold that only a reinstall ends.

Write = Sequence[str | bytes | int | float]  # A Redis command of at most 5,000 words: ("SADD", key, member).

# A channel's `place` is "team:channel".
_PRELUDE = f"""
local base = KEYS[1]
local due, leases, paused, failed = base..':due', base..':leases', base..':paused', base..':failed'
local moves = base..':moves'
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local function posts(place) return base..':posts:'..place end
local function hold(place) return base..':hold:'..string.match(place, '^[^:]*') end
local function follow(place)
  local later = redis.call('HGET', moves, place)
  return later and follow(later) or place
end
local function keep(failure)
  redis.call('RPUSH', failed, failure)
  redis.call('LTRIM', failed, -{MAX_FAILED}, -1)
end
local function push(place, post)
  if redis.call('RPUSH', posts(place), post) > {MAX_POSTS} then
    local oldest = redis.call('LINDEX', posts(place), 1)  -- The head may be in flight.
    redis.call('LREM', posts(place), 1, oldest)
    local team, channel = string.match(place, '^([^:]*):(.*)')
    keep('{{"team":'..cjson.encode(team)..',"channel":'..cjson.encode(channel)
      ..',"reason":"outbox_full","post":'..oldest..'}}')
  end
  redis.call('ZADD', due, 'NX', now + redis.call('HEXISTS', paused, place) * 30000, place)
end
local function hurry(place)
  if redis.call('HEXISTS', leases, place) == 0 then redis.call('ZADD', due, 'XX', now, place) end
end
"""

# The entries come as JSON, in which a number stands for that argument. The reply has a digit for each entry.
_ENQUEUE = """
local function word(given) return type(given) == 'number' and ARGV[given] or given end
local function call(command)
  for index, given in ipairs(command) do command[index] = word(given) end
  return redis.call(unpack(command))
end
local receipt, done, pushed = base..':receipt:'..ARGV[1], '', false
local earlier = redis.call('GET', receipt)
if earlier then return earlier end
for _, entry in ipairs(cjson.decode(ARGV[2])) do
  local place, guards, writes, threads = unpack(entry)
  local holds = true
  for _, guard in ipairs(guards) do holds = holds and call(guard[1]) == word(guard[2]) end
  if holds then
    for _, write in ipairs(writes) do call(write) end
    for _, post in ipairs(threads) do push(follow(place), word(post)) end
    pushed = pushed or #threads > 0
  end
  done = done..(holds and '1' or '0')
end
if pushed then redis.call('SET', receipt, done, 'EX', 60) end
return done
"""

_RESUME = """
if redis.call('HDEL', paused, ARGV[1]) == 0 then return 0 end
hurry(ARGV[1])
return 1
"""

_END_HOLD = """
redis.call('DEL', hold(ARGV[1]))
for _, place in ipairs(redis.call('ZRANGE', due, 0, -1)) do
  if hold(place) == hold(ARGV[1]) then hurry(place) end
end
"""

_MOVE = """
local old, new = ARGV[1], ARGV[2]
redis.call('HDEL', moves, new)  -- So that no chain of moves is a circle.
redis.call('HSET', moves, old, new)  -- For whoever is sending or planning under the old id, and for imports.
while redis.call('RPOPLPUSH', posts(old), posts(new)) do end
local lease = redis.call('HGET', leases, old)
if lease then
  redis.call('HSET', leases, new, lease)
  redis.call('ZADD', due, redis.call('ZSCORE', due, old), new)
else
  redis.call('ZADD', due, 'NX', now, new)
end
redis.call('HDEL', leases, old)
redis.call('HDEL', paused, old)
redis.call('ZREM', due, old)
"""

_FORGET = """
local function meant(place)
  return place == ARGV[1] or (string.sub(ARGV[1], -1) == ':' and string.sub(place, 1, #ARGV[1]) == ARGV[1])
end
for _, places in ipairs({redis.call('ZRANGE', due, 0, -1), redis.call('HKEYS', paused)}) do
  for _, place in ipairs(places) do
    if meant(place) then
      redis.call('DEL', posts(place))
      redis.call('ZREM', due, place)
      redis.call('HDEL', leases, place)
      redis.call('HDEL', paused, place)
    end
  end
end
if string.sub(ARGV[1], -1) == ':' then
  for _, place in ipairs(redis.call('HKEYS', moves)) do
    if meant(place) then redis.call('HDEL', moves, place) end
  end
end
for _, failure in ipairs(redis.call('LRANGE', failed, 0, -1)) do
  local team, channel = string.match(failure, '^{"team":"(.-)","channel":"(.-)"')
  if meant(team..':'..channel) then redis.call('LREM', failed, 1, failure) end
end
"""

_QUEUES = """
local found = {}
for _, place in ipairs(redis.call('ZRANGE', due, 0, -1)) do
  local head = redis.call('LINDEX', posts(place), 0)
  if head then
    local reason = redis.call('GET', hold(place))
    table.insert(found, {place, redis.call('LLEN', posts(place)), string.match(head, '%d+'), reason})
  end
end
return found
"""

_RETRY = """
if redis.call('LREM', failed, 1, ARGV[2]) == 0 then return 0 end
push(follow(ARGV[1]), ARGV[3])
return 1
"""


class Guard(NamedTuple):
    """Holds while a key, or a field of a hash, is still what the planner read. None is absent."""

    key: str
    expected: bytes | str | None
    field: str | None = None


class ChannelUpdate(NamedTuple):
    """Posts to queue and writes to make, all or nothing. `enqueue` describes the fields."""

    team: str
    channel: str
    threads: Sequence[Sequence[Message]]
    guards: Sequence[Guard] = ()
    writes: Sequence[Write] = ()
    under: str | None = None


class Backlog(NamedTuple):
    depth: int  # Posts that wait, in paused channels too.
    oldest_age: float  # Seconds. Paused channels and uninstalled workspaces wait for a person, and are left out.
    paused: int  # Channels.
    failed: int


async def run_script(store: Store, script: str, *args: str | bytes | int | float) -> Any:
    """Runs Lua that uses the outbox's keys and functions."""
    return await store.redis.register_script(_PRELUDE + script)([store.key("outbox")], args)


async def enqueue(
    store: Store,
    team: str,
    channel: str,
    threads: Sequence[Sequence[Message]],
    *,
    guards: Sequence[Guard] = (),
    writes: Sequence[Write] = (),
    under: str | None = None,
) -> bool:
    """Queues each parent with its replies and makes the planner's writes, all or nothing.

    With `under`, the timestamp of a message that is already posted, all go in its thread.
    Returns False, having changed nothing, if a guard no longer holds: someone else planned first.
    """
    return (await enqueue_all(store, [ChannelUpdate(team, channel, threads, guards, writes, under)]))[0]


async def commit(store: Store, writes: Sequence[Write], guards: Sequence[Guard] = ()) -> bool:
    """As `enqueue`, with nothing to post."""
    return await enqueue(store, "", "", (), guards=guards, writes=writes)


async def enqueue_all(store: Store, entries: Sequence[ChannelUpdate]) -> list[bool]:
    """In one round trip. Each entry stands or falls by its own guards."""
    blobs: list[bytes] = []

    def word(given: str | bytes | int | float) -> str | int:
        """Text goes into one JSON argument, since many small ones are slow. Bytes become an argument's number."""
        if not isinstance(given, bytes):
            return str(given)
        blobs.append(given)
        return len(blobs) + 2

    def condition(key: str, expected: bytes | str | None, field: str | None) -> object:
        read = ("GET", key) if field is None else ("HGET", key, field)
        return read, False if expected is None else word(expected)  # Lua gets false for a missing value.

    described = []
    for team, channel, threads, guards, writes, under in entries:
        conditions = [condition(*guard) for guard in guards]
        commands = [list(map(word, write)) for write in writes]
        new_posts = [word(_new_post(thread, under)) for thread in threads if thread]
        described.append((f"{team}:{channel}", conditions, commands, new_posts))
    done = await run_script(store, _ENQUEUE, secrets.token_hex(8), msgspec.json.encode(described), *blobs)
    return [digit == "1" for digit in done.decode()]


def _new_post(messages: Sequence[Message], under: str | None) -> bytes:
    return msgspec.json.encode(Post(int(time.time()), secrets.token_hex(6), tuple(messages), under))


async def posts(store: Store, team: str, channel: str) -> tuple[Post, ...]:
    """Those that wait, the next first."""
    stored = await store.redis.lrange(store.key("outbox", "posts", team, channel), 0, -1)
    return tuple(msgspec.json.decode(post, type=Post) for post in stored)


def restoring(store: Store, team: str, channel: str, saved: Sequence[Post]) -> list[Write]:
    """The commands that queue posts as they were, even in mid-thread."""
    key = store.key("outbox", "posts", team, channel)
    pushes: list[Write] = [("RPUSH", key, msgspec.json.encode(post)) for post in saved]
    return [*pushes, ("ZADD", store.key("outbox", "due"), "NX", 0, f"{team}:{channel}")] if saved else []


async def paused(store: Store, team: str, channel: str) -> Pause | None:
    stored = await store.redis.hget(store.key("outbox", "paused"), f"{team}:{channel}")
    return msgspec.json.decode(stored, type=Pause) if stored else None


async def pauses(store: Store) -> dict[tuple[str, str], Pause]:
    """Every paused channel, by workspace and channel."""
    stored = await store.redis.hgetall(store.key("outbox", "paused"))
    return {split_place(place): msgspec.json.decode(pause, type=Pause) for place, pause in stored.items()}


async def pause(store: Store, team: str, channel: str, reason: str) -> None:
    """Marks a channel unusable. Its posts are kept and tried now and then, and the first to succeed resumes it."""
    record = msgspec.json.encode(Pause(reason, datetime.now(UTC)))
    await store.redis.hset(store.key("outbox", "paused"), f"{team}:{channel}", record)


async def resume(store: Store, team: str, channel: str) -> bool:
    """Sends what waits without more delay. Returns whether the channel was paused."""
    return bool(await run_script(store, _RESUME, f"{team}:{channel}"))


async def hold_uninstalled(store: Store, team: str, longest: timedelta) -> None:
    """Keeps a workspace's posts without trying them."""
    await store.redis.set(store.key("outbox", "hold", team), _UNINSTALLED, ex=longest)


async def end_hold(store: Store, team: str) -> None:
    await run_script(store, _END_HOLD, team)


async def move(store: Store, team: str, old: str, new: str) -> None:
    if old != new:
        await run_script(store, _MOVE, f"{team}:{old}", f"{team}:{new}")


async def current_id(store: Store, team: str, channel: str) -> str:
    """Another one, if the channel was ever moved."""
    return split_place(await run_script(store, "return follow(ARGV[1])", f"{team}:{channel}"))[1]


async def former_ids(store: Store) -> dict[tuple[str, str], tuple[str, ...]]:
    """By workspace and present id, for the channels that were moved."""
    found: dict[tuple[str, str], tuple[str, ...]] = {}
    for old in sorted(await store.redis.hkeys(store.key("outbox", "moves"))):
        team, channel = split_place(old)
        place = team, await current_id(store, team, channel)
        found[place] = (*found.get(place, ()), channel)
    return found


async def forget(store: Store, team: str, channel: str | None = None) -> None:
    """Drops all that is kept for a channel, or for the whole workspace."""
    await run_script(store, _FORGET, f"{team}:{channel or ''}")


async def queues(store: Store) -> list[Queue]:
    """The channels that have posts waiting, the longest wait first."""
    stopped = await pauses(store)
    found = []
    for place, depth, queued, hold in await run_script(store, _QUEUES):
        team, channel = split_place(place)
        oldest = datetime.fromtimestamp(int(queued), UTC)
        found.append(Queue(team, channel, depth, oldest, stopped.get((team, channel)), hold and hold.decode()))
    return sorted(found, key=lambda queue: queue.oldest)


async def backlog(store: Store) -> Backlog:
    waiting, now = await queues(store), datetime.now(UTC)
    tried = [queue for queue in waiting if not queue.pause and queue.hold != _UNINSTALLED]
    return Backlog(
        depth=sum(queue.depth for queue in waiting),
        oldest_age=max([0.0, *((now - queue.oldest).total_seconds() for queue in tried)]),
        paused=await store.redis.hlen(store.key("outbox", "paused")),
        failed=await store.redis.llen(store.key("outbox", "failed")),
    )


async def failures(store: Store) -> list[FailedPost]:
    """Oldest first."""
    stored = await store.redis.lrange(store.key("outbox", "failed"), 0, -1)
    return [msgspec.json.decode(failure, type=FailedPost) for failure in stored]


async def retry(store: Store, failure: FailedPost) -> bool:
    """Queues a failed post afresh. Returns False if someone else just did."""
    post = msgspec.structs.replace(failure.post, queued=int(time.time()), tries=0, uncertain_tries=0)
    place = f"{failure.team}:{failure.channel}"
    return bool(await run_script(store, _RETRY, place, msgspec.json.encode(failure), msgspec.json.encode(post)))


async def discard(store: Store, failure: FailedPost) -> bool:
    record: Any = msgspec.json.encode(failure)
    return bool(await store.redis.lrem(store.key("outbox", "failed"), 1, record))


def split_place(place: bytes | str) -> tuple[str, str]:
    team, _, channel = (place.decode() if isinstance(place, bytes) else place).partition(":")
    return team, channel
