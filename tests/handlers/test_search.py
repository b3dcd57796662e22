import json

import pytest

from bot.model.source import Freshness
from tests.builders import NOW, note, release, snapshot
from tests.search.notes import CATALOG, in_a_log
from tests.user import cited, text_of


@pytest.fixture
def searcher(bot, runtime):
    runtime.loader.snapshot, runtime.loader.freshness = snapshot(CATALOG), Freshness(NOW)
    return bot


@pytest.mark.parametrize("query", ["fault", in_a_log("failed: a fault in a pod")], ids=["words", "log"])
async def test_buttons_and_menus_carry_the_search(searcher, query):
    first = await searcher.command(query)
    second = await searcher.click(first, "Next page")
    assert len(cited(first)) == len(cited(second)) == 5
    assert not cited(first) & cited(second)
    assert cited(await searcher.click(second, "Previous")) == cited(first)
    assert cited(await searcher.click(second, "SIG", "Network")) <= set(range(908, 916))
    assert cited(await searcher.click(first, "Full note")) <= cited(first)


async def test_an_emptying_filter_is_dropped(searcher):
    assert cited(await searcher.command("quorum sig:auth")) == {21, 22, 23}


async def test_a_choice_from_a_menu_is_undone_in_one_click(searcher):
    first = await searcher.command("fault")
    narrowed = await searcher.click(first, "SIG", "Network")
    assert cited(await searcher.click(narrowed, "Without sig:network")) == cited(first) != cited(narrowed)


async def test_a_query_cannot_mention_anyone(searcher):
    assert "<!channel>" not in text_of(await searcher.command("<!channel> quorum"))


async def test_the_command_line(site, upstream):
    upstream.changelog(34, release("1.34.0", fixes=note(7, "Added `--drain-grace`.") + note(8, "Added a drain.")))
    assert "#7" in (await site.run("search", "--drain-grace")).stdout
    piped = json.loads((await site.run("search", "-", "--json", stdin="error:\n --drain-grace")).stdout)
    assert piped["results"][0]["prs"] == [7]
    batch = await site.run("search", "--batch", "--json", "--limit", 1, stdin="drain\nsig:nod\n\nzzqx\r\n")
    answers = [json.loads(line) for line in batch.stdout.splitlines()]
    assert [(a["query"], a["total"], len(a["results"]), "error" in a) for a in answers] == [
        ("drain", 2, 1, False),
        ("sig:nod", 0, 0, True),
        ("", 0, 0, True),
        ("zzqx", 0, 0, False),
    ]
    wide = "drain\r\n".encode("utf-16-le").decode()
    for way in ("-", "--batch"):
        assert json.loads((await site.run("search", way, "--json", stdin=wide)).stdout)["total"] == 2
    assert (await site.run("search", "sig:nod")).returncode == 2
