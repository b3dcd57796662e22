"""What a serving process does by the clock. APScheduler runs the jobs; what is due, and for whom, is in Redis."""

import asyncio
import gc
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.commands.channels import recheck
from bot.commands.runtime import Runtime
from bot.commands.uninstalling import review_uninstalled
from bot.commands.weekly_plan import PlanQueuer
from bot.errors import Failure
from bot.slack.digests import DigestQueuer
from bot.slack.warnings import WarningQueuer
from bot.slack.workspaces import ManyWorkspaces
from bot.sources.fetch import open_origin
from bot.store.catalogs import RedisCatalogs, read_head
from bot.store.connection import NewerSchema, StoreError, describe
from bot.sync.run import is_due, sync
from handlers.metrics import TASK_FAILURES

log = logging.getLogger(__name__)

_TICK_SECONDS = 1
_RECHECK_SECONDS = 60
_TOKEN_REFRESH_SECONDS = 300
_AFTER_A_FAULT = timedelta(seconds=30)


async def run_jobs(runtime: Runtime) -> None:
    """Until the process is stopping. Each job commits atomically, so cancelling one loses nothing.

    Raises NewerSchema if a later k8snotes takes the store over.
    """
    store, loader, workspaces = runtime.store, runtime.loader, runtime.workspaces
    digests, warnings = DigestQueuer(store, runtime.settings.sync_interval), WarningQueuer(store)
    plans = PlanQueuer(runtime)
    now = partial(datetime.now, UTC)
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "max_instances": 1})
    table: dict[str, tuple[float, Callable[[], Awaitable[object]]]] = {
        "Syncing": (_TICK_SECONDS, lambda: _sync(runtime)),
        "Loading the catalog": (_TICK_SECONDS, lambda: _load(runtime)),
        "Planning digests": (_TICK_SECONDS, lambda: digests.tick(loader.snapshot, now())),
        "Planning warnings": (_TICK_SECONDS, lambda: warnings.tick(loader.snapshot, loader.freshness, now())),
        "Planning upgrades": (_TICK_SECONDS, lambda: plans.tick(now())),
        "Checking paused channels": (_RECHECK_SECONDS, lambda: recheck(workspaces, store, now())),
        "Checking uninstalled workspaces": (_RECHECK_SECONDS, lambda: review_uninstalled(workspaces, store, now())),
    }
    if isinstance(workspaces, ManyWorkspaces):
        table["Refreshing tokens"] = _TOKEN_REFRESH_SECONDS, workspaces.rotate_due
    jobs = [_Job(name, seconds, work, scheduler, runtime.stopping) for name, (seconds, work) in table.items()]
    scheduler.start()
    try:
        await runtime.stopping.wait()
    finally:
        runtime.stopping.set()
        scheduler.pause()
        scheduler.shutdown()  # It cancels the jobs, but does not wait while they give up their leases.
        for job in jobs:
            await job.idle.wait()
    for job in jobs:
        if job.fatal:
            raise job.fatal


class _Job:
    """Logs a lasting failure once, and puts off its next run after a fault."""

    def __init__(
        self,
        name: str,
        seconds: float,
        work: Callable[[], Awaitable[object]],
        scheduler: AsyncIOScheduler,
        stopping: asyncio.Event,
    ) -> None:
        self.fatal: NewerSchema | None = None
        self.idle = asyncio.Event()
        self.idle.set()
        self._name = name
        self._stopping = stopping
        self._failures = TASK_FAILURES.labels(name.lower().replace(" ", "_"))
        self._work = work
        self._problem = ""
        self._scheduled = scheduler.add_job(self._run, "interval", seconds=seconds, next_run_time=datetime.now(UTC))

    async def _run(self) -> None:
        if self._stopping.is_set():
            return
        self.idle.clear()
        try:
            await self._work()
        except asyncio.CancelledError:
            pass  # APScheduler would log its own cancellation as a failure.
        except NewerSchema as error:
            self.fatal = error
            self._stopping.set()
        except Exception as error:
            self._failed(error)
        else:
            if self._problem:
                log.info("%s works again", self._name)
            self._problem = ""
        finally:
            self.idle.set()

    def _failed(self, error: Exception) -> None:
        self._failures.inc()
        if type(error).__name__ != self._problem:
            expected = isinstance(error, Failure | StoreError)
            reason = describe(error) if isinstance(error, StoreError) else error
            log.warning("%s failed: %s", self._name, reason, exc_info=not expected)
        self._problem = type(error).__name__
        if not isinstance(error, StoreError) and not self._stopping.is_set():
            self._scheduled.modify(next_run_time=datetime.now(UTC) + _AFTER_A_FAULT)


async def _sync(runtime: Runtime) -> None:
    settings, store = runtime.settings, runtime.store
    before = await read_head(store)
    if not is_due(before, settings.sync_interval, datetime.now(UTC)):
        return
    with suppress(Exception):  # Its own job reports that, and a sync may mend it.
        await _load(runtime)  # Indexing and parsing then never need their memory at once.
    async with open_origin(settings.data.mirror, github_token=settings.data.github_token) as origin:
        await sync(RedisCatalogs(store), origin, interval=settings.sync_interval)
    after = await read_head(store)
    for name, reason in after.freshness.all_failures.items() - before.freshness.all_failures.items():
        log.warning("Could not read %s: %s", name, reason)
    if after.version is None and after.freshness.attempted != before.freshness.attempted:
        log.error("No release notes are stored, and upstream cannot be read. K8SNOTES_MIRROR can name a local copy.")


async def _load(runtime: Runtime) -> None:
    if await runtime.loader.refresh() and (snapshot := runtime.loader.snapshot):
        log.info("Loaded %d changes (catalog version %s)", len(snapshot.catalog.changes), snapshot.version)
        gc.collect()  # Frees the previous catalog at once, even where it is part of a reference cycle.
