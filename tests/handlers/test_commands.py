import asyncio
from dataclasses import replace

import pytest

from bot.commands import running as commands
from bot.render.answer import notice
from handlers.metrics import COMMAND_SECONDS
from handlers.slack import commands as listeners
from tests.builders import note, release
from tests.user import cited, text_of

pytestmark = pytest.mark.usefixtures("notes")


async def test_a_search_is_answered_privately_in_the_ack(bot, slack):
    (answer,) = await bot.command("cert rotation")
    assert answer["response_type"] == "ephemeral"
    assert len(cited(answer)) == 5
    assert not any(slack.replies.values())


async def test_a_question_is_timed_as_the_command_that_answers_it(bot):
    COMMAND_SECONDS.clear()
    await bot.command("is 1.34.0 safe")
    assert {sample.labels["verb"] for sample in COMMAND_SECONDS.collect()[0].samples} == {"risks"}


async def test_next_replaces_the_page(bot):
    first = await bot.command("cert rotation")
    (second,) = await bot.click(first, "Next")
    assert second["replace_original"]
    assert cited(first) | cited(second) == set(range(100, 108))


async def test_a_menu_narrows(bot):
    assert cited(await bot.click(await bot.command("cert rotation"), "SIG", "Node")) == {100}


async def test_a_click_on_a_public_message_changes_nothing_for_others(bot):
    (answer,) = await bot.click(await bot.command("cert rotation"), "Next", public=True)
    assert (answer["response_type"], answer["replace_original"]) == ("ephemeral", False)


async def test_sharing_posts_publicly_and_removes_the_private_answer(bot):
    private = await bot.command("cert rotation")
    public, deletion = await bot.click(private, "Share")
    assert public["response_type"] == "in_channel"
    assert cited(public) == cited(private)
    assert "Shared by <@U1>" in text_of(public)
    assert "share:" not in str(public)
    assert deletion["delete_original"]


async def test_a_long_note_opens_whole_over_several_messages(bot):
    shown = await bot.click(await bot.command("long story"), "Full note")
    assert len(shown) > 1
    assert "".join(text_of(message["blocks"]) for message in shown).count("goes") == 1500


@pytest.mark.parametrize(
    "text",
    [
        "#201",
        "show 201",
        "PR 201",
        "<https://github.com/kubernetes/kubernetes/pull/201/files>",
        "`#200`",
        "(#201).",
        "kubernetes#201",
    ],
)
async def test_any_members_pr_shows_the_change(bot, text):
    shown = await bot.command(text)
    assert cited(shown) == {200, 201}
    assert "1.33.8" in text_of(shown)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "/k8snotes cert rotation"),
        ("HELP release", "/k8snotes release 1.34.4"),
        ("#999", "Nothing that was read names #999"),
        ("CVE-2001-0001", "Nothing that was read names CVE-2001-0001"),
        ("release 1.34.4", "1 urgent note"),
        ("release 1.34", "Took 1.34 as 1.34.4"),
        ("release", "1.33.8"),
        ("release 1.34.9", "were not read"),
        ("release 1.99", "not a known release"),
        ("release watch cache", "This was a search"),
        ("relaese 1.34.4", "`release` command"),
        ("x" * 40_001, "over 40,000 characters"),
    ],
    ids=lambda value: value[:24],
)
async def test_commands(bot, text, expected):
    assert expected in text_of(await bot.command(text))


async def test_a_note_mentions_nobody(bot):
    assert "&lt;!channel&gt;" in text_of(await bot.command("—old-flag"))


async def test_the_first_sync_is_explained(bot, runtime):
    runtime.loader.snapshot = None
    assert "first sync" in text_of(await bot.command("cert rotation"))
    assert "first sync" in text_of(await bot.command("status"))


async def test_a_fault_is_answered_and_logged(bot, monkeypatch, caplog):
    monkeypatch.setattr("bot.commands.search.search_result", lambda *_: 1 / 0)
    assert "nothing was checked" in text_of(await bot.command("cert rotation"))
    assert "ZeroDivisionError" in caplog.text


async def test_a_late_answer_follows_the_ack(bot, slack, monkeypatch):
    async def late(rest, context):
        await asyncio.sleep(0.3)
        return notice("At last.")

    monkeypatch.setattr(listeners, "_ACK_DEADLINE", 0.01)
    monkeypatch.setitem(commands.COMMANDS, "status", replace(commands.COMMANDS["status"], run=late))
    assert await bot.command("status") == [reply for replies in slack.replies.values() for reply in replies]


@pytest.mark.parametrize(
    ("typed", "meant"), [("release notes 1.34.4", "release 1.34.4"), ("release latest", "release")]
)
async def test_other_ways_to_ask_for_a_release(bot, typed, meant):
    assert await bot.command(typed) == await bot.command(meant)


@pytest.mark.parametrize("text", ["cve-2099-1234", "CVE 2099 1234", "https://example.org/vuln/detail/CVE-2099-1234"])
async def test_a_cve_is_shown_with_its_likely_fix(bot, upstream, resync, text):
    advisory = "## Important Security Information\n\n### CVE-2099-1234: Tide gauges can be forged\n\nAnyone can.\n\n"
    section = release("1.34.1", fixes=note(5, "Gauges are now signed.") + note(6, "Fixed a leak."))
    upstream.changelog(34, section.replace("## Changes", advisory + "## Changes"))
    await resync()
    (shown,) = await bot.command(text)
    assert cited(shown) == {5}
    assert "(inferred)" in text_of(shown)
    assert text_of(shown["blocks"]).count("can be forged") == 1
    assert [each["blocks"] for each in await bot.click(await bot.command("forged"), "Full note")] == [shown["blocks"]]


@pytest.mark.parametrize("text", ["#77", "https://github.com/kubernetes/kubernetes/issues/77"])
async def test_an_issue_leads_to_the_notes_that_name_it(bot, upstream, resync, text):
    issue = "[the fault](https://github.com/kubernetes/kubernetes/issues/77)"
    notes = note(5, f"Fixed {issue}.") + note(6, "Undid #77.") + note(7, "Undid #778 and other/repository#77.")
    upstream.changelog(34, release("1.34.0", fixes=notes))
    await resync()
    shown = await bot.command(text)
    assert cited(shown) == {5, 6}
    assert "no release note of its own" in text_of(shown)


async def test_a_reverted_change_says_so_first(bot, upstream, resync):
    upstream.changelog(34, release("1.34.0", fixes=note(1005, "Added a knob.") + note(1006, "Reverts #1005.")))
    await resync()
    (shown,) = await bot.command("#1005")
    assert "Reverted before 1.34.0" in text_of(shown["blocks"][0])
