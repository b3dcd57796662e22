"""What `/metrics` reports. No label names a channel, a person or a query, so the page may be public."""

import asyncio
import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from bot.commands.runtime import Runtime
from bot.store import outbox
from bot.store.connection import StoreError

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_REDIS_TIMEOUT = 1
_RECENT_STOP = 600  # Seconds. On a full disk, the server restarts and then stops at its next write.

_registry = CollectorRegistry()
ProcessCollector(registry=_registry)
COMMAND_SECONDS = Histogram(
    "k8snotes_command_seconds", "From receiving a slash command or a click to having its answer.", ["verb"],
    buckets=(0.002, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2, 3, 10), registry=_registry,
)  # fmt: skip
TASK_FAILURES = Counter("k8snotes_task_failures", "Background runs that failed.", ["task"], registry=_registry)


async def scrape(runtime: Runtime, ready: bool) -> bytes:
    """What cannot be known is left out, since a zero would read as all clear."""
    current = CollectorRegistry()

    def gauge(name: str, meaning: str, value: float) -> None:
        Gauge(f"k8snotes_{name}", meaning, registry=current).set(value)

    snapshot, freshness = runtime.loader.snapshot, runtime.loader.freshness
    gauge("ready", "Whether /readyz succeeds.", ready)
    gauge("catalog_changes", "Changes that are loaded.", len(snapshot.catalog.changes) if snapshot else 0)
    if freshness.synced:
        gauge("data_age_seconds", "Since a sync last reached upstream.", time.time() - freshness.synced.timestamp())
    if freshness.attempted:
        gauge("sync_failures", "Sources that failed at the last sync.", len(freshness.failures))
    try:
        async with asyncio.timeout(_REDIS_TIMEOUT):
            backlog = await outbox.backlog(runtime.store)
    except (StoreError, TimeoutError):
        backlog = None
    gauge("redis_up", "Whether Redis answered this scrape.", backlog is not None)
    outage = runtime.store.outage()
    stopped = outage is not None and time.time() - outage.stopped.timestamp() < _RECENT_STOP
    gauge("private_redis_stopped", "Whether the private Redis has stopped in the last ten minutes.", stopped)
    if backlog:
        gauge("outbox_depth", "Posts that wait, in paused channels too.", backlog.depth)
        gauge("outbox_age_seconds", "The longest wait of a post in a channel that is not paused.", backlog.oldest_age)
        gauge("outbox_paused_channels", "Channels that refuse the bot's posts.", backlog.paused)
        gauge("outbox_failed_posts", "Posts that were given up, and are kept for the operator.", backlog.failed)
    return generate_latest(_registry) + generate_latest(current)
