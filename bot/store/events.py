"""Which of Slack's events have been answered."""

from bot.store.connection import Store

_REMEMBERED = 2 * 3600  # Slack drops events that are later than this.


async def claim_event(store: Store, team: str, event: str) -> bool:
    """True for the first replica to ask."""
    return bool(await store.redis.set(store.key("event", team, event), 1, nx=True, ex=_REMEMBERED))
