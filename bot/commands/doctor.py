"""`doctor`: checking a set-up, and saying how to mend it. Slack's part is in `doctor_slack`."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from bot.commands.doctor_slack import diagnose_slack
from bot.errors import Failure, Unreadable
from bot.model.operations import Diagnosis
from bot.model.source import Freshness, SourceState
from bot.render.answer import Answer, Bullets, Text, bold
from bot.settings import Settings
from bot.sources.fetch import FetchError, Origin, open_origin
from bot.sources.polling import Listing, Wanted, first_round, samples
from bot.sources.table import is_core, parse_file
from bot.store import catalogs, health, outbox
from bot.store.connection import StoreError, describe, open_store
from bot.text import ago, counted

_STUCK = 900  # Seconds, as in deploy/alerts.yaml.
_WORST_FIRST = ("failed", "warning", "not checked", "ok")


def doctor_answer(diagnoses: Sequence[Diagnosis]) -> Answer:
    ordered = sorted(diagnoses, key=lambda each: _WORST_FIRST.index(each.state))
    counts = Counter(each.state for each in ordered)
    summary = ", ".join(counted(n, state) if state == "warning" else f"{n} {state}" for state, n in counts.items())
    lines = [[bold(f"[{each.state}] {each.subject}"), f": {each.detail}"] for each in ordered]
    return Answer(summary, [Bullets(lines), Text(f"{summary}.")])


async def diagnose(settings: Settings) -> list[Diagnosis]:
    parts = await asyncio.gather(diagnose_slack(settings), _redis(settings), _upstream(settings))
    return [diagnosis for part in parts for diagnosis in part]


async def _redis(settings: Settings) -> list[Diagnosis]:
    found = [] if settings.data.redis_url else health.examine_private(settings.data.data_dir)
    try:
        async with open_store(settings.data) as store:
            found += await health.examine(store)
            freshness = (await catalogs.read_head(store)).freshness
            return [*found, _last_sync(freshness, datetime.now(UTC)), _outbox(await outbox.backlog(store))]
    except (Failure, StoreError) as error:
        return [
            *found,
            Diagnosis("failed", "Redis", str(error) if isinstance(error, Failure) else describe(error)),
            Diagnosis("not checked", "Persistence, eviction, the last sync and the outbox", "Mend Redis first."),
        ]


def _last_sync(freshness: Freshness, now: datetime) -> Diagnosis:
    if freshness.synced is None:
        return Diagnosis("warning", "Last sync", "No notes are stored yet. Run `k8snotes sync`, or start the bot.")
    age = ago(freshness.synced, now)
    if freshness.all_failures:
        failed = counted(len(freshness.all_failures), "source")
        detail = f"{failed} failed, and upstream was last reached {age}. `k8snotes sync` tries again, and names them."
        return Diagnosis("warning", "Last sync", detail)
    if freshness.is_stale(now):
        return Diagnosis("warning", "Last sync", f"It was {age}. Check that `k8snotes serve` is running.")
    return Diagnosis("ok", "Last sync", f"It was {age}.")


def _outbox(backlog: outbox.Backlog) -> Diagnosis:
    if backlog.oldest_age > _STUCK:
        waited = counted(int(backlog.oldest_age // 60), "minute")
        mend = "Check that `k8snotes serve` is running; `k8snotes outbox` lists what waits or has failed."
        return Diagnosis("warning", "Outbox", f"A post has waited for {waited}. {mend}")
    if backlog.failed or backlog.paused:
        trouble = f"{counted(backlog.failed, 'failed post')} and {counted(backlog.paused, 'paused channel')}"
        return Diagnosis("warning", "Outbox", f"It has {trouble}. `k8snotes outbox` says why.")
    return Diagnosis("ok", "Outbox", f"It holds {counted(backlog.depth, 'post')}.")


async def _upstream(settings: Settings) -> list[Diagnosis]:
    try:
        async with open_origin(settings.data.mirror, github_token=settings.data.github_token) as origin:
            return await probe_sources(origin)
    except Failure as error:
        return [Diagnosis("failed", "Sources", str(error))]


async def probe_sources(origin: Origin) -> list[Diagnosis]:
    """Reads the files that name the others, and then the newest of each kind."""
    listings: list[Listing] = []
    mend = "Check the network, or set K8SNOTES_MIRROR." if origin.live else "Check K8SNOTES_MIRROR, or refill it."

    async def probe(source: Wanted) -> Diagnosis | None:
        try:
            fetched = await origin.fetch(source.name, SourceState(), source.indexed)
            parsed = await asyncio.to_thread(parse_file, source.name, fetched.content or b"")
        except (FetchError, Unreadable) as error:
            if isinstance(error, FetchError) and error.absent and source.optional:
                return Diagnosis("warning", source.name, f"It is absent, so answers will report a gap. {mend}")
            if not is_core(source.name):
                return Diagnosis("warning", source.name, f"It cannot be used: {error}. Only that project is affected.")
            return Diagnosis("failed", source.name, f"It cannot be used: {error}. {mend}")
        if isinstance(parsed, Listing):
            listings.append(parsed)
        return None

    first = first_round(origin.live, origin.names())
    faults = await asyncio.gather(*map(probe, first))
    for sources in samples(listings, origin.names(), datetime.now(UTC).date()):
        # A minor in development may have no file yet, which is no fault if the one before it has.
        fault = await probe(sources[0])
        faults.append(await probe(sources[1]) if fault and fault.state == "warning" and sources[1:] else fault)
    found = [fault for fault in faults if fault]
    if read := len(faults) - len(found):
        found.append(Diagnosis("ok", "Sources", f"{read} of {len(faults)} sampled files were fetched and read."))
    return found
