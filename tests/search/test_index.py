from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.model.catalog import Catalog
from bot.search import index as module
from bot.search.finder import find
from bot.search.index import SearchIndex
from tests.builders import catalog, change
from tests.search.notes import CATALOG


@pytest.fixture
def builds(monkeypatch):
    calls, save = [], module._save
    monkeypatch.setattr(module, "_save", lambda *arguments: calls.append(save(*arguments)))
    return calls


def first(folder):
    return find(SearchIndex.open(CATALOG, folder), "tolrance").ranked[0].id


def test_many_openers_share_one_build(tmp_path, builds):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(first, [tmp_path / "generation"] * 4)) == ["4"] * 4
    assert len(builds) == 1


@pytest.mark.parametrize("pattern", ["*.idx", "meta.json", ".managed.json", "lexicon.msgpack", "checksums.json"])
@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_bytes(b"\0" * 40)])
def test_a_damaged_cache_is_built_again(tmp_path, builds, pattern, damage):
    first(tmp_path)
    damage(next(tmp_path.glob(f"*/{pattern}")))
    assert first(tmp_path) == first(tmp_path) == "4"
    assert len(builds) == 2


def test_other_code_or_other_changes_get_another_index(tmp_path, builds, monkeypatch):
    first(tmp_path)
    assert find(SearchIndex.open(catalog(change(77, "A walrus.")), tmp_path), "walrus").total == 1
    monkeypatch.setattr(module, "_SHAPED_BY", ("analysis.py",))
    first(tmp_path)
    assert len(builds) == 3


def test_a_folder_that_cannot_be_written_costs_only_the_cache(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert first(tmp_path / "file/index") == "4"
    assert "kept in memory" in caplog.text


def test_an_empty_catalog_finds_nothing():
    index = SearchIndex.open(Catalog(), None)
    assert [find(index, text).total for text in ("pod", "is:urgent", "error: pod " * 30)] == [0, 0, 0]
