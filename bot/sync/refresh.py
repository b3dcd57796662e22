"""Whether a lookup in a terminal should sync before it answers.

A sync takes seconds, and far longer with no network. So the lookup first asks upstream for only the files that would
make a difference, once and briefly.
"""

import asyncio
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from bot.checksums import builder_version
from bot.data_settings import DataSettings
from bot.model import layout
from bot.model.source import SourceState
from bot.sources.mirror_folder import is_checkout, mirror_folder
from bot.store.catalog_store import CatalogStore, Head

_PROBE_SECONDS = 8
_SLOW_PROBE_SECONDS = 2
_PAUSE = timedelta(minutes=10)  # GitHub's caches would give the same answer for half of it anyway.
_PAUSE_FOR_MISSING = timedelta(hours=1)  # They may be dozens, and most stay missing for months.


@dataclass
class RefreshPlan:
    sync: bool = False
    new_files: list[str] = field(default_factory=list)  # They were missing, and upstream has them now.


async def plan_refresh(
    catalogs: CatalogStore, settings: DataSettings, first_minor: int | None, now: datetime
) -> RefreshPlan:
    """The lookup needs the files of `first_minor` and later. With None, it needs only those that should exist."""
    head = await catalogs.read_head()
    states, stored = await catalogs.read_states(), await catalogs.parsed_file_names()
    missing = [name for name in states.keys() - stored if _is_needed(name, head, first_minor)]
    folder = mirror_folder(settings.mirror)
    if folder and not is_checkout(folder):  # Looking is far quicker than loading the code that probes.
        missing = [name for name in missing if os.path.exists(folder / name)]  # noqa: ASYNC240, PTH110
    # Any answer about a changelog that was read before shows that upstream can be reached.
    known = _newest_changelogs(stored) if _is_outdated(head, now) else []
    if not (known or missing) or await catalogs.is_refreshing_paused():
        return RefreshPlan()

    started = time.monotonic()
    answers = await _probe(catalogs, settings, {name: states.get(name, SourceState()) for name in known + missing}, now)
    new_files = [name for name in missing if answers.get(name)]
    if new_files or any(name in answers for name in known):
        return RefreshPlan(sync=True, new_files=new_files)
    # A mirror that answers at once is asked every time. GitHub limits requests, and a timeout is paid only once.
    if settings.mirror is None or time.monotonic() - started > _SLOW_PROBE_SECONDS:
        await catalogs.pause_refreshing(_PAUSE if known else _PAUSE_FOR_MISSING)
    return RefreshPlan()


def _is_outdated(head: Head, now: datetime) -> bool:
    if head.builder != builder_version():  # Another version of k8snotes built it.
        return True
    # If a sync has just left the data old, a changelog is failing, and another sync would end the same way.
    attempted = head.freshness.attempted
    just_failed = head.freshness.failures and attempted and abs(now - attempted) < _PAUSE
    return head.freshness.is_stale(now) and not just_failed


def _is_needed(name: str, head: Head, first_minor: int | None) -> bool:
    if name in head.freshness.project_failures:  # A lookup must not wait for a host that may be blocked for good.
        return False
    if first_minor is None:
        return name in head.freshness.failures
    return (layout.minor_of(name) or first_minor) >= first_minor


def _newest_changelogs(stored: set[str]) -> list[str]:
    """Two, since a mirror may have lost one."""
    minors = sorted({layout.minor_of(name) or 0 for name in stored})
    return [name for name in map(layout.changelog_name, minors) if name in stored][-2:]


async def _probe(
    catalogs: CatalogStore, settings: DataSettings, states: dict[str, SourceState], now: datetime
) -> dict[str, bool]:
    """Each of those files that upstream has, and whether it differs from the copy that was last read."""
    # Imported here, since most lookups have nothing to ask.
    from bot.sources.fetch import FetchError, fetch_wanted, open_origin
    from bot.sources.polling import Wanted, first_round, later_round, lines_round, second_round
    from bot.sync.downloads import digest_of
    from bot.sync.run import stored_listings

    answers: dict[str, bool] = {}

    async def ask(file: Wanted, state: SourceState) -> None:
        if state.retry_at and now < state.retry_at:
            return
        with suppress(FetchError):
            content = (await fetch_wanted(origin, file, state)).content
            answers[file.name] = content is not None and digest_of(content) != state.digest

    listings, names = await stored_listings(catalogs), list(await catalogs.parsed_file_names())
    async with open_origin(settings.mirror, github_token=settings.github_token, retry=False) as origin:
        wanted = first_round(origin.live, names)
        wanted += second_round(listings, names, now.date()) + later_round(listings, names, now.date())
        wanted += [file for file in lines_round(listings, now.date()) if not file.may_go]
        with suppress(TimeoutError):
            async with asyncio.timeout(_PROBE_SECONDS):
                await asyncio.gather(*(ask(file, states[file.name]) for file in wanted if file.name in states))
    return answers
