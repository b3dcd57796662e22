"""Channels that are shared with another organisation."""

import pytest

from bot.model.installation import Installation
from bot.slack.outsiders import is_outsider
from tests.slack import BOT_USER
from tests.user import cited, text_of


@pytest.fixture
async def fleet(bot, notes):
    await bot.command("watch eu-live 1.34.2", channel="C2")
    await bot.command("watch shared", channel="C2")
    await bot.command("watch us-live 1.34.3")
    await bot.command("subscribe node")


async def mention(bot, text, home="T1", **outer):
    before = len(bot.slack.posts)
    event = {"type": "app_mention", "text": f"<@{BOT_USER}> {text}", "channel": "C1", "user": "U7", "ts": "1.1"}
    await bot.event(event | {"user_team": home}, **outer)
    return bot.slack.posts[before:]


async def test_an_outsider_gets_public_notes_only_and_changes_nothing(bot, fleet):
    assert cited(await mention(bot, "certificate rotation", "T9"))
    for text in (
        "watches",
        "risks",
        "fixed #200",
        "subscriptions",
        "unsubscribe all",
        "unwatch us-live",
        "risks eu-liv",
    ):
        answer = text_of(await mention(bot, text, "T9"))
        assert answer
        assert "-live" not in answer.replace(text, "")
    assert "Node" in text_of(await bot.command("subscriptions"))
    assert "us-live" in text_of(await bot.command("watches"))


async def test_an_outsiders_click_shows_no_cluster(bot, fleet):
    buttons = await bot.command("subscriptions")
    guest = bot.of(home="T9")
    assert "organisation that installed" in text_of(await guest.click(buttons, "Subscribe", public=True))
    assert not bot.slack.views


@pytest.mark.parametrize("sign", ["event", "channel", "pending", "no answer"])
async def test_a_public_answer_there_names_no_cluster_of_another_channel(bot, fleet, slack, sign):
    assert "eu-live" in text_of(await mention(bot, "watches"))
    slack.channels["C1"] = {"is_ext_shared": sign == "channel", "is_pending_ext_shared": sign == "pending"}
    slack.trouble["conversations.info"] = [503] if sign == "no answer" else []
    answer = text_of(await mention(bot, "watches", is_ext_shared_channel=sign == "event"))
    assert "us-live" in answer
    assert "eu-live" not in answer


@pytest.mark.parametrize("text", ["risks eu-live", "risks *", "risks quarry", "support quarry", "rotation quarry"])
async def test_another_channels_cluster_is_not_shared_there(bot, fleet, slack, text):
    await bot.command("watch quarry 1.34.2", channel="C2")
    slack.channels["C1"] = {"is_ext_shared": True}
    [reply] = await bot.click(await bot.command(text), "Share")
    assert "People from outside" in text_of(reply)
    assert reply["response_type"] == "ephemeral"
    assert not slack.posts


async def test_the_report_of_a_cluster_that_has_gone_is_not_traded_for_a_search(bot, fleet, slack):
    await bot.command("watch rotation 1.34.2")
    report = await bot.command("risks rotation")
    await bot.command("unwatch rotation")
    [reply] = await bot.click(report, "Share")
    assert "no longer watched" in text_of(reply)
    assert not slack.posts


async def test_a_colleague_from_another_workspace_of_the_organisation_is_no_outsider(runtime, slack):
    ours = Installation("T1", "", enterprise="E1")
    slack.people = {
        "U2": {"enterprise_user": {"enterprise_id": "E1"}},
        "U3": {"enterprise_user": {"enterprise_id": "E2"}},
    }
    assert [await is_outsider(runtime.slack, ours, user, "T2") for user in ("U2", "U3", "U4")] == [False, True, True]


@pytest.mark.parametrize(("profile", "obeyed"), [({"team_id": "T1"}, True), ({"team_id": "T9"}, False), ({}, False)])
async def test_a_mention_with_a_file_names_no_workspace_so_slack_is_asked(bot, fleet, slack, profile, obeyed):
    slack.people = {"U7": profile}
    await mention(bot, "unsubscribe all", None, is_ext_shared_channel=True)
    assert ("Node" not in text_of(await bot.command("subscriptions"))) == obeyed
