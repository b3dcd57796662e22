import asyncio
import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from bot.checksums import builder_version
from bot.errors import Unavailable
from bot.model.source import Freshness
from bot.sources.fetch import open_origin
from bot.store.catalog_store import Head
from bot.store.catalogs import RedisCatalogs, read_head
from bot.sync import run as syncing
from bot.sync.run import is_due, sync
from tests.builders import note, release
from tests.user import text_of

NAME = "changelogs/CHANGELOG-1.34.md"
PATCH, FIRST = release("1.34.1", fixes=note(2, "Fixed a leak.")), release("1.34.0", fixes=note(1, "Added a knob."))


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that each sync had parsed."""
    names, compile_batch = [], syncing._compile

    def record(catalogs, head, batch):
        names.append(set(batch.files))
        return compile_batch(catalogs, head, batch)

    monkeypatch.setattr(syncing, "_compile", record)
    return names


def prs(snapshot):
    return set(snapshot.catalog.by_pr)


async def test_parses_only_what_changed_and_finds_new_minors(upstream, resync, parsed):
    upstream.changelog(34, FIRST)
    first = await resync()
    assert await resync() is first
    upstream.write("changelogs/CHANGELOG-1.35.md", release("1.35.0", fixes=note(3, "Fixed a race.")))
    assert prs(await resync()) == {1, 3}
    assert parsed[1:] == [{"changelogs/CHANGELOG-1.35.md"}]


async def test_parses_again_what_another_parser_read(upstream, resync, parsed, monkeypatch):
    upstream.changelog(34, FIRST)
    await resync()
    monkeypatch.setattr(syncing, "parser_version", lambda: 1)
    await resync()
    assert parsed[0] == parsed[1]


async def test_a_sync_that_ends_after_storing_its_readings_shows_nothing_and_is_made_up_for(
    upstream, resync, runtime, monkeypatch
):
    upstream.changelog(34, FIRST)
    first, write = await resync(), RedisCatalogs._write

    async def lose_the_lease(self, hashes):
        await write(self, hashes)
        await runtime.store.redis.delete(self.lease.key)

    upstream.changelog(34, PATCH, FIRST)
    with monkeypatch.context() as patch:
        patch.setattr(RedisCatalogs, "_write", lose_the_lease)
        with pytest.raises(Unavailable, match="lost its lease"):
            await resync()
    await runtime.loader.refresh()
    assert runtime.loader.snapshot is first
    second = await resync()
    assert (prs(second), list(second.ledger.landed)) == ({1, 2}, ["1.34.1"])


async def test_a_bom_or_crlf_changes_nothing(upstream, resync):
    upstream.changelog(34, PATCH, FIRST)
    first = await resync()
    upstream.write(NAME, "\ufeff" + (PATCH + "\n" + FIRST).replace("\n", "\r\n"))
    assert await resync() is first


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "empty"),
        ("<!DOCTYPE html><title>Unicorn!</title>", "HTML"),
        ("# Chapter 1\n\nIt was a dark night.\n\n- a candle\n", "release"),
        (PATCH, "cut off"),
        (None, "not in the mirror"),
    ],
)
async def test_a_bad_source_costs_nothing_and_status_names_it(upstream, resync, bot, content, reason):
    upstream.changelog(34, PATCH, FIRST)
    await resync()
    upstream.changelog(35, release("1.35.0", fixes=note(3, "Fixed a race.")))
    (upstream.folder / NAME).unlink() if content is None else upstream.write(NAME, content)
    for _ in range(2):
        assert prs(await resync()) == {1, 2, 3}
        (line,) = [line for line in text_of(await bot.command("status")).splitlines() if NAME in line]
        assert reason in line
    upstream.changelog(34, PATCH, FIRST)
    await resync()
    assert NAME not in text_of(await bot.command("status"))


async def test_bad_json_is_named_but_a_missing_website_is_only_a_gap(upstream, resync, runtime, bot):
    upstream.changelog(34, FIRST)
    upstream.write("release-notes/release-notes-index.json", json.dumps({"v1.34.0": "release-notes-1.34.0.json"}))
    upstream.write("release-notes/release-notes-1.34.0.json", '{"1": {"te')
    assert prs(await resync()) == {1}
    assert list(runtime.loader.freshness.failures) == ["release-notes/release-notes-1.34.0.json"]
    assert "No deprecation guide has been read" in text_of(await bot.command("status"))


async def test_upstream_is_rarely_asked_for_old_minors_but_a_mirror_always(store, upstream):
    for minor in (20, 34):
        upstream.changelog(minor, release(f"1.{minor}.0", fixes=note(minor, f"Added knob {minor}.")))
    asked = []

    def server(request):
        file = upstream.folder / "changelogs" / request.url.path.rpartition("/")[2]
        asked.append(file.name)
        return httpx.Response(200, content=file.read_bytes()) if file.exists() else httpx.Response(404)

    for mirror in (None, None, "https://mirror.test"):
        async with open_origin(mirror, httpx.MockTransport(server)) as origin:
            await sync(RedisCatalogs(store), origin)
    assert (asked.count("CHANGELOG-1.34.md"), asked.count("CHANGELOG-1.20.md")) == (3, 2)


async def test_retry_after_holds_across_syncs(store):
    asked = []
    transport = httpx.MockTransport(lambda r: asked.append(r) or httpx.Response(429, headers={"Retry-After": "900"}))
    counts = []
    for _ in range(2):
        async with open_origin("https://mirror.test", transport) as origin:
            await sync(RedisCatalogs(store), origin)
        counts.append(len(asked))
    assert counts[0] == counts[1]
    assert set((await read_head(store)).freshness.failures.values()) == {"HTTP 429"}


async def test_one_process_syncs_at_a_time(store, upstream, parsed):
    upstream.changelog(34, FIRST)
    async with open_origin(str(upstream.folder)) as origin:
        async with RedisCatalogs(store).try_lease():
            await sync(RedisCatalogs(store), origin, interval=1)
            waiting = asyncio.create_task(sync(RedisCatalogs(store), origin))
            await asyncio.sleep(0.3)
            assert not parsed
        await waiting
    assert (await read_head(store)).version


async def test_a_sync_that_lost_its_lease_stores_nothing(store, upstream, redis_server):
    upstream.changelog(34, FIRST)
    async with open_origin(str(upstream.folder)) as origin:
        with pytest.raises(Unavailable, match="lost its lease"):
            await sync(RedisCatalogs(store), origin, lambda *_: redis_server.client.flushall())
    assert redis_server.client.keys() == []


async def test_a_catalog_that_cannot_be_opened_is_built_again(runtime, upstream, resync, redis_server):
    upstream.changelog(34, FIRST)
    await resync()
    redis_server.client.hset(runtime.store.key("catalog"), mapping={"catalog": "old", "generation": "x", "builder": 1})
    runtime.loader.snapshot = None
    await runtime.loader.refresh()
    assert prs(await resync()) == {1}


@pytest.mark.parametrize(
    ("generation", "builder", "seconds", "due"),
    [("g", 0, 899, False), ("g", 0, 900, True), (None, 0, 60, True), ("g", 1, 60, True), ("g", 1, 59, False)],
)
def test_when_a_sync_is_due(generation, builder, seconds, due):
    now = datetime.now(UTC)
    head = Head(generation, builder_version() + builder, Freshness(attempted=now - timedelta(seconds=seconds)))
    assert is_due(head, 900, now) is due


async def test_an_error_page_in_place_of_a_file_that_never_existed_is_forgotten(upstream, resync, runtime):
    upstream.changelog(34, FIRST)
    upstream.write("feature-gates/1.34.yaml", "<html>Please sign in</html>")
    await resync()
    assert list(runtime.loader.freshness.failures) == ["feature-gates/1.34.yaml"]
    (upstream.folder / "feature-gates/1.34.yaml").unlink()
    await resync()
    assert not runtime.loader.freshness.failures


async def test_error_pages_in_place_of_all_notes_do_not_count_as_a_sync(upstream, resync, runtime):
    upstream.changelog(34, FIRST)
    await resync()
    synced = runtime.loader.freshness.synced
    upstream.write(NAME, "<html>Please sign in</html>")
    for _ in range(2):
        await resync()
        assert runtime.loader.freshness.synced == synced


@pytest.mark.processes
async def test_a_parser_that_dies_is_named_and_its_files_are_read_next_time(store, upstream, resync, monkeypatch):
    upstream.changelog(34, FIRST)
    await resync()
    upstream.changelog(34, PATCH, FIRST)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", shutil.which("false"))
        async with open_origin(str(upstream.folder)) as origin:
            with pytest.raises(Unavailable):
                await sync(RedisCatalogs(store), origin)
    assert "parses the notes" in (await read_head(store)).freshness.failures["the new files"]
    assert prs(await resync()) == {1, 2}


@pytest.mark.processes
def test_the_parsing_process_loads_no_client_library():
    probe = "import sys, bot.sync.child, bot.sync.compiler;"
    probe += "print(*{'asyncio', 'redis', 'pydantic', 'httpx'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).split() == []


async def sync_over_http(store, upstream, missing=404):
    def server(request):
        file = upstream.folder / request.url.path.lstrip("/")
        return httpx.Response(200, content=file.read_bytes()) if file.exists() else httpx.Response(missing)

    async with open_origin("https://mirror.test", httpx.MockTransport(server)) as origin:
        await sync(RedisCatalogs(store), origin)
    return (await read_head(store)).freshness.failures


async def test_finds_the_next_minor_before_a_listing_names_it(store, upstream):
    upstream.changelog(34, FIRST)
    upstream.write("changelogs/CHANGELOG-1.35.md", release("1.35.0", fixes=note(3, "Fixed a race.")))
    assert await sync_over_http(store, upstream) == {}
    assert "changelogs/CHANGELOG-1.35.md" in await RedisCatalogs(store).parsed_file_names()


async def test_a_buckets_403_is_a_failure_only_for_a_file_that_should_be_there(store, upstream):
    upstream.changelog(34, FIRST)
    assert await sync_over_http(store, upstream, missing=403) == {}
    (upstream.folder / NAME).unlink()
    assert await sync_over_http(store, upstream, missing=403) == {NAME: "HTTP 403"}
