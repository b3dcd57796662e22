import asyncio
from datetime import timedelta

import pytest

from bot.sources.fetch import open_origin
from bot.store.catalog_folder import CatalogFolder
from bot.store.catalogs import RedisCatalogs
from bot.sync.run import sync
from tests.builders import note, release


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def folder(tmp_path, warnings):
    """Each call stands for another run of the program."""
    return lambda: CatalogFolder(tmp_path / "data", warnings.append)


@pytest.fixture
def synced(upstream):
    upstream.changelog(34, release("1.34.0", fixes=note(1, "Added a knob.")))

    async def synced(catalogs):
        async with open_origin(str(upstream.folder)) as origin:
            await sync(catalogs, origin)
        return (await catalogs.read_packed()).catalog

    return synced


async def test_a_folder_and_redis_get_the_same_catalog_from_each_sync(folder, synced, store, upstream):
    first = await synced(folder())
    assert first == await synced(RedisCatalogs(store)) == (await folder().read_packed()).catalog
    upstream.changelog(35, release("1.35.0", fixes=note(2, "Fixed a race.")))
    assert await synced(folder()) == await synced(RedisCatalogs(store)) != first


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda old: old[:-9], lambda old: old[:-40] + bytes([old[-40] ^ 1]) + old[-39:]]
)
async def test_a_damaged_file_counts_as_empty_and_is_rebuilt(folder, synced, tmp_path, damage):
    catalog, file = await synced(folder()), tmp_path / "data/catalog/contents"
    file.write_bytes(damage(file.read_bytes()))
    assert (await folder().read_head()).version is None
    assert await synced(folder()) == catalog


async def test_a_run_waits_for_the_one_that_syncs_and_then_sees_its_result(folder, synced):
    reader = folder()
    assert await reader.read_packed() is None
    async with folder().try_lease() as is_ours:
        waiting = asyncio.create_task(synced(folder()))
        await asyncio.sleep(0.05)
        assert (is_ours, waiting.done()) == (True, False)
    assert await waiting == (await reader.read_packed()).catalog


async def test_a_folder_that_cannot_be_written_still_gives_this_run_the_new_notes(
    folder, synced, upstream, tmp_path, warnings
):
    old = await synced(folder())
    (tmp_path / "data/catalog/draft").mkdir()  # Unlike a folder's permissions, this stops root too.
    upstream.changelog(35, release("1.35.0", fixes=note(2, "Fixed a race.")))
    assert await synced(folder()) != old == (await folder().read_packed()).catalog
    assert "K8SNOTES_DATA_DIR" in warnings[0]


async def test_a_data_folder_that_cannot_be_made_still_answers(folder, synced, tmp_path):
    (tmp_path / "data").touch()
    assert await synced(folder())


async def test_a_pause_reaches_other_runs_and_ends(folder, synced):
    await synced(folder())
    for minutes, is_paused in ((10, True), (-1, False), (10**9, False)):
        await folder().pause_refreshing(timedelta(minutes=minutes))
        assert await folder().is_refreshing_paused() is is_paused


async def test_a_pause_that_cannot_be_written_holds_for_this_run(folder):
    catalogs = folder()
    await catalogs.pause_refreshing(timedelta(minutes=10))
    assert (await catalogs.is_refreshing_paused(), await folder().is_refreshing_paused()) == (True, False)
