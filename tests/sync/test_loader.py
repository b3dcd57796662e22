import pytest

from bot.search import index
from bot.sync import loader
from bot.sync.loader import CatalogLoader
from tests.builders import note, release


@pytest.fixture
async def snapshot(upstream, resync):
    upstream.changelog(34, release("1.34.0", note(1, "The kubelet now hums a tune.")))
    return await resync()


async def test_a_server_leaves_indexing_to_a_child(snapshot, store, tmp_path, monkeypatch):
    (tmp_path / "index" / snapshot.version / "building").mkdir(parents=True)  # As a killed child leaves it.
    monkeypatch.setattr(loader, "_SMALL_CATALOG", 0)
    monkeypatch.setattr(index, "_fill", lambda *_: pytest.fail("indexed in the serving process"))
    loading = CatalogLoader(store, tmp_path)
    assert await loading.refresh()
    assert loading.snapshot.index.frequency("#1", "tags") == 1


async def test_a_child_that_dies_is_logged(snapshot, store, tmp_path, monkeypatch, caplog):
    (tmp_path / "tantivy.py").write_text("raise SystemExit(9)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(loader, "_SMALL_CATALOG", 0)
    assert await CatalogLoader(store, tmp_path).refresh()
    assert "ended with status 9" in caplog.text


async def test_a_snapshots_repr_leaves_out_the_notes(snapshot):
    assert "hums" not in repr(snapshot)


async def test_a_data_folder_that_cannot_be_written_still_leaves_searches(snapshot, store, tmp_path):
    (tmp_path / "file").touch()
    loading = CatalogLoader(store, tmp_path / "file")
    assert await loading.refresh()
    assert loading.snapshot.index.frequency("#1", "tags") == 1
