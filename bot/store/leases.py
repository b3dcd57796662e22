"""Emptying the outbox: a sender leases a channel, sends one message, and records the result.

A leased channel's due time is the end of its lease, so a dead sender's work falls due again by itself.
"""

import secrets
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from bot.model.message import FailedPost, Outcome, Pause, Post
from bot.store.clients import TIMEOUT
from bot.store.connection import Store
from bot.store.outbox import run_script, split_place

LEASE = 8.0  # Seconds.
# A lease also runs out when Redis has been away. Its holder gets this long to record a send before anyone repeats it.
# That is longer than a call can hang on a server that has gone silent.
GRACE = TIMEOUT + 2.0

# A full Redis lets a script go on once it has begun with a deletion, and sending is what frees the memory.
_EVEN_WHEN_FULL = "redis.call('DEL', base..':nothing')"

# An expired lease is first marked "lapsed", and is given to another sender only after the grace period.
_CLAIM = f"""
{_EVEN_WHEN_FULL}
local token, wanted, lease, grace = ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4]
local share, turn = tonumber(ARGV[5]), tonumber(ARGV[6])
local claimed, busy = {{}}, {{}}
local places = redis.call('ZRANGEBYSCORE', due, '-inf', now, 'LIMIT', 0, 200)
local function team(place) return string.match(place, '^[^:]*') end
if share > 0 then
  for _, place in ipairs(redis.call('HKEYS', leases)) do
    if tonumber(redis.call('ZSCORE', due, place) or 0) > now then busy[team(place)] = (busy[team(place)] or 0) + 1 end
  end
  -- One workspace's backlog may fill the front of the line, so each turn also looks at another part of the rest.
  local rest = redis.call('ZCOUNT', due, '-inf', now) - 200
  if rest > 0 then
    local from = 200 + turn % math.ceil(rest / 2000) * 2000
    for _, place in ipairs(redis.call('ZRANGE', due, from, math.min(from + 2000, rest + 200) - 1)) do
      table.insert(places, place)
    end
  end
end
local function consider(place)
  local holder, wait = redis.call('HGET', leases, place), redis.call('PTTL', hold(place))
  if holder and holder ~= 'lapsed' then
    redis.call('HSET', leases, place, 'lapsed')
    redis.call('ZADD', due, now + grace, place)
  elseif redis.call('EXISTS', posts(place)) == 0 then
    redis.call('HDEL', leases, place)
    redis.call('ZREM', due, place)
  elseif wait > 0 then
    redis.call('ZADD', due, now + wait, place)
  else
    redis.call('HSET', leases, place, token)
    redis.call('ZADD', due, now + lease, place)
    table.insert(claimed, {{place, redis.call('LINDEX', posts(place), 0), redis.call('HEXISTS', paused, place)}})
    busy[team(place)] = (busy[team(place)] or 0) + 1
  end
end
for _, place in ipairs(places) do
  if #claimed == wanted then break end
  if share == 0 or (busy[team(place)] or 0) < share then consider(place) end
end
return claimed
"""

_RENEW = f"""
{_EVEN_WHEN_FULL}
local place = follow(ARGV[1])
local holder = redis.call('HGET', leases, place)
if holder == ARGV[2] or holder == 'lapsed' then
  redis.call('HSET', leases, place, ARGV[2])
  redis.call('ZADD', due, now + ARGV[3], place)
end
"""

_SETTLE = f"""
{_EVEN_WHEN_FULL}
local token, head, rest, failure, delay, pause, held, sent = unpack(ARGV, 2)
local place = follow(ARGV[1])
local holder = redis.call('HGET', leases, place)
local mine = holder == token or holder == 'lapsed'
if held ~= '' and redis.call('PTTL', hold(place)) < tonumber(delay) then
  redis.call('SET', hold(place), held, 'PX', delay)
end
-- A send counts even if the lease is lost, but only once: the head must still be the one that was sent.
if redis.call('LINDEX', posts(place), 0) ~= head or not (mine or sent == '1') then
  if holder == token then
    redis.call('HDEL', leases, place)
    redis.call('ZADD', due, now, place)
  end
  return
end
if rest == '' then redis.call('LPOP', posts(place)) else redis.call('LSET', posts(place), 0, rest) end
if failure ~= '' then keep(failure) end
if sent == '1' then
  redis.call('HDEL', paused, place)
elseif pause ~= '' then
  local earlier = redis.call('HGET', paused, place)
  if not earlier or cjson.decode(earlier).reason ~= cjson.decode(pause).reason then
    redis.call('HSET', paused, place, pause)
  end
end
if mine or not holder then
  redis.call('HDEL', leases, place)
  redis.call('ZADD', due, now + delay, place)
end
"""


class LeasedPost(NamedTuple):
    """The next post of a channel, which only the holder of `token` may send."""

    team: str
    channel: str
    post: Post
    paused: bool
    token: str
    stored: bytes  # The post as Redis holds it.


async def claim(store: Store, limit: int, share: int = 0, turn: int = 0) -> list[LeasedPost]:
    """Leases up to `limit` channels that are due, each with its oldest post.

    With a `share`, no workspace holds more leases than that, and `turn` must count the calls.
    """
    token = secrets.token_hex(8)
    found = await run_script(store, _CLAIM, token, limit, _millis(LEASE), _millis(GRACE), share, turn)
    return [
        LeasedPost(*split_place(place), msgspec.json.decode(head, type=Post), bool(paused), token, head)
        for place, head, paused in found
    ]


async def renew(store: Store, held: LeasedPost) -> None:
    await run_script(store, _RENEW, f"{held.team}:{held.channel}", held.token, _millis(LEASE))


async def settle(store: Store, held: LeasedPost, outcome: Outcome) -> None:
    """Records an attempt and ends the lease. Safe to repeat, and to call late."""
    encode = msgspec.json.encode
    await run_script(
        store,
        _SETTLE,
        f"{held.team}:{held.channel}",
        held.token,
        held.stored,
        encode(outcome.rest) if outcome.rest else "",
        encode(FailedPost(held.team, held.channel, outcome.reason, outcome.failed)) if outcome.failed else "",
        _millis(outcome.delay),
        encode(Pause(outcome.reason, datetime.now(UTC))) if outcome.stops == "channel" else "",
        outcome.reason if outcome.stops == "workspace" else "",
        int(not outcome.reason),
    )


def _millis(seconds: float) -> int:
    return max(1, round(seconds * 1000))
