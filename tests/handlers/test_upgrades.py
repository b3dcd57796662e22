"""Upgrade reports through real Bolt, and through the installed command."""

import asyncio
import json

import pytest

from bot.slack.sender import deliver
from tests.builders import note, release
from tests.servers import eventually
from tests.user import cited, text_of


@pytest.fixture
def notes(upstream):
    fix = "Fixed volumes that were detached while still in use."
    upstream.changelog(40, release("1.40.1", fixes=note(11, fix)), release("1.40.0", fixes=note(10, "Fixed a typo.")))
    urgent = "".join(
        note(n, f"Before upgrading, empty drawer {n}.", "Auth" if n == 20 else "Node") for n in range(20, 32)
    )
    upstream.changelog(41, release("1.41.1", fixes=note(12, fix)), release("1.41.0", urgent=urgent))


@pytest.mark.usefixtures("notes")
async def test_a_report_is_opened_paged_and_narrowed(bot, resync):
    await resync()
    screen = await bot.command("upgrade 1.40.1 -&gt; 1.41.0")
    assert len(screen) == 1
    assert 12 in cited(screen)
    first = await bot.click(screen, "Urgent (12)")
    assert cited(first) | cited(await bot.click(first, "Next")) == set(range(20, 32))
    narrowed = await bot.click(screen, "Narrow", "Auth")
    assert cited(narrowed) & set(range(20, 32)) == {20}
    assert "Narrowed to sig:auth" in text_of(narrowed)


@pytest.mark.usefixtures("notes")
async def test_a_shared_report_has_its_details_in_the_thread(bot, resync, runtime, slack):
    await resync()
    await bot.click(await bot.command("upgrade 1.40.1 1.41.0"), "Share")
    stopping = asyncio.Event()
    delivery = asyncio.create_task(deliver(runtime.store, runtime.slack, stopping))
    await eventually(lambda: cited(slack.posted("C1")[1:]) >= set(range(20, 32)))
    stopping.set()
    await delivery
    parent, *replies = slack.posted("C1")
    assert "thread_ts" not in parent
    assert all(reply["thread_ts"] for reply in replies)
    assert cited(replies) >= set(range(20, 32))


@pytest.mark.usefixtures("notes")
async def test_the_command_line(site):
    report = json.loads((await site.run("upgrade", "1.40.1", "->", "1.41.0", "--json")).stdout)
    assert (report["from"], report["to"], len(report["urgent"])) == ("1.40.1", "1.41.0", 12)
    assert set(report["fixes_lost"][0]["prs"]) == {11, 12}
    assert any("CVE feed" in gap for gap in report["gaps"])
    ticket = (await site.run("upgrade", "1.40", "1.41", "sig:auth", "--markdown")).stdout
    assert "- [ ] Before upgrading, empty drawer 20." in ticket
    assert "drawer 21" not in ticket
    verdict = json.loads((await site.run("fixed", "#11", "1.41.0", "--json")).stdout)
    assert (verdict["version"], verdict["answer"], verdict["first_fixed"]) == ("1.41.0", "no", "1.41.1")
    assert json.loads((await site.run("risks", "1.41.0", "--json")).stdout)["patches_behind"] == 1
    refused = await site.run("upgrade", "1.40", "1.99")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "1.41.1" in refused.stderr


@pytest.mark.usefixtures("notes")
@pytest.mark.parametrize("trouble", ["restricted_action", 429, "drop"])
async def test_a_report_that_could_not_be_shared_is_kept_and_says_so(bot, resync, slack, trouble):
    await resync()
    slack.trouble["chat.postMessage"] = [trouble]
    (reply,) = await bot.click(await bot.command("upgrade 1.40.1 1.41.0"), "Share")
    assert "not shared" in text_of(reply)
    assert not reply.get("delete_original")
    assert not reply["replace_original"]


@pytest.mark.usefixtures("notes")
async def test_a_terminal_gets_the_opening_and_how_to_see_the_rest(site):
    opening = (await site.run("upgrade", "1.40.1", "1.41.0")).stdout
    assert opening.startswith("Upgrade 1.40.1 → 1.41.0: 🚨 Before upgrading, empty drawer 20.")
    assert "urgent (12)" in opening
    assert "k8snotes upgrade 1.40.1 1.41.0 section:NAME" in opening
    for command in (("upgrade", "1.40.1", "1.41.0"), ("ask", "release", "1.41.0")):
        everything = (await site.run(*command, "--all")).stdout
        _headline, _, sections = everything.partition("\n")  # The headline may quote the worst note.
        assert [sections.count(f"empty drawer {n}.") for n in range(20, 32)] == [1] * 12
        assert "section:NAME" not in everything
