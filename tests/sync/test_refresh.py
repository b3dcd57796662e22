import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

import httpx
import pytest

from bot.sources import fetch
from bot.store.catalogs import RedisCatalogs
from bot.sync import refresh
from bot.sync.refresh import RefreshPlan, plan_refresh
from handlers.cli.session import load_context
from tests.builders import note, release

NEXT = "changelogs/CHANGELOG-1.35.md"


@pytest.fixture
async def plan(store, settings, upstream, resync):
    upstream.changelog(34, release("1.34.0", fixes=note(1, "Added a knob.")))
    await resync()

    async def plan(first_minor=34, days=0, **changed):
        now = datetime.now(UTC) + timedelta(days=days)
        return await plan_refresh(RedisCatalogs(store), replace(settings.data, **changed), first_minor, now)

    return plan


@pytest.fixture
def served_by(monkeypatch):
    def served_by(handler):
        monkeypatch.setattr(fetch, "open_origin", partial(fetch.open_origin, transport=httpx.MockTransport(handler)))

    return served_by


async def test_a_missing_file_is_read_once_it_is_there_by_the_lookups_that_need_it(plan, upstream):
    assert await plan() == RefreshPlan()
    upstream.write(NEXT, release("1.35.0", fixes=note(2, "Fixed a race.")))
    assert not (await plan(first_minor=36)).sync
    assert await plan() == RefreshPlan(True, [NEXT])
    assert 2 in (await asyncio.to_thread(load_context, "1.34 1.35")).catalog.by_pr


async def test_a_file_that_cannot_be_parsed_causes_no_sync_until_it_changes(plan, upstream, resync):
    upstream.write("feature-gates/1.34.yaml", "{not: [a list")
    await resync()
    assert not (await plan()).sync
    upstream.write("feature-gates/1.34.yaml", "[]")
    assert (await plan()).sync


async def test_old_data_is_refreshed_if_upstream_can_be_reached(plan, tmp_path):
    assert not (await plan(days=2, mirror=str(tmp_path / "gone"))).sync
    assert (await plan(days=2)).sync


async def test_data_that_other_code_built_is_refreshed(plan, monkeypatch):
    monkeypatch.setattr(refresh, "builder_version", lambda: 1)
    assert (await plan()).sync


async def test_a_timeout_is_paid_once(plan, served_by, monkeypatch):
    requests = []

    async def hang(request):
        requests.append(request)
        await asyncio.Event().wait()

    served_by(hang)
    monkeypatch.setattr(refresh, "_PROBE_SECONDS", 0.5)
    monkeypatch.setattr(refresh, "_SLOW_PROBE_SECONDS", 0.1)
    assert not (await plan(days=2, mirror="https://mirror.test")).sync
    assert requests
    requests.clear()
    assert not (await plan(days=2, mirror="https://mirror.test")).sync
    assert not requests


async def test_github_is_not_asked_for_a_missing_file_on_every_run(plan, served_by):
    requests = []
    served_by(lambda request: requests.append(request) or httpx.Response(404))
    await plan(mirror=None)
    asked = len(requests)
    await plan(mirror=None)
    assert len(requests) == asked > 0


async def test_github_is_asked_for_missing_files_once_an_hour_but_sooner_for_old_data(plan, served_by, monkeypatch):
    pauses = []

    async def record(_, duration):
        pauses.append(duration)

    monkeypatch.setattr(RedisCatalogs, "pause_refreshing", record)
    served_by(lambda request: httpx.Response(404))
    await plan(mirror=None)
    await plan(days=2, mirror=None)
    assert pauses == [timedelta(hours=1), timedelta(minutes=10)]
