import subprocess
import sys
from datetime import timedelta

import pytest

from bot.commands.command import LookupContext
from bot.commands.lookups import look_up
from bot.errors import BadInput
from bot.model.source import Freshness
from bot.render.terminal import to_markdown
from tests.builders import NOW, snapshot
from tests.reports.world import WORLD

SNAPSHOT = snapshot(WORLD)
TEXTS = [
    "etcd", "#16", "release", "release 1.41", "upgrade 1.40 1.41", "risks 1.40.1", "fixed #16 1.40.1", "support 1.41",
    "bundled 1.41",
]  # fmt: skip


@pytest.mark.parametrize("text", TEXTS)
async def test_every_lookup_has_a_headline_items_and_gaps_and_says_that_its_data_is_old(text):
    synced = NOW - timedelta(days=3)
    result = await look_up(text, LookupContext(SNAPSHOT, Freshness(synced), NOW))
    document = result.json()[0]
    assert document["headline"] == result.headline != ""
    assert [item["text"] for item in document["items"]] == [item.text for item in result.items][:20]
    assert document["gaps"] == result.gaps
    (age,) = (gap for gap in result.gaps if str(synced.date()) in gap)
    assert age not in [item.text for item in result.items]
    assert "Upstream was last reached" in to_markdown(result.answer())


async def test_an_item_cites_its_source():
    result = await look_up("etcd client library", LookupContext(SNAPSHOT, Freshness(NOW), NOW))
    assert "etcd client library" in result.items[0].text
    assert result.items[0].urls == ["https://github.com/kubernetes/kubernetes/pull/16"]


async def test_latest_with_only_a_filter_gives_an_example():
    with pytest.raises(BadInput, match=r"as in: latest 1\.34\.2"):
        await look_up("latest sig:node", LookupContext(SNAPSHOT, Freshness(NOW), NOW))


@pytest.mark.parametrize("module", ["bot.commands.lookups", "handlers.cli.lookups"])
def test_lookups_import_no_client_library(module):
    clients = {"redis", "slack_bolt", "slack_sdk", "aiohttp", "kubernetes", "kubernetes_asyncio"}
    probe = f"import sys, {module}; print(*{clients} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).split() == []
