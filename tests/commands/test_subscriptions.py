import asyncio
import json
from datetime import time

import pytest

from bot.model.subscription import MAX_SUBSCRIPTIONS, Group, Options, Timetable
from bot.store import outbox, subscriptions
from tests.subscribers import take_queued, topics
from tests.user import text_of


async def options(store):
    return [each.options for each in (await subscriptions.load(store, "T1", "C1")).subscriber.subscriptions]


def entered(sigs=(), when="now", at="09:00", switches=(), **texts):
    fields = {
        "sigs": {"selected_options": [{"value": sig} for sig in sigs]},
        "when": {"selected_option": {"value": when}},
        "time": {"selected_time": at},
        "options": {"selected_options": [{"value": switch} for switch in switches]},
    } | {name: {"value": texts.get(name)} for name in ("terms", "zone", "ping")}
    return {name: {name: field} for name, field in fields.items()}


@pytest.fixture
def editors(env):
    env["K8SNOTES_EDITORS"] = "U1"


async def test_changes_are_announced_with_who_made_them(bot, store):
    assert "SIG Node and “cgroup”" in text_of(await bot.command("subscribe node “cgroup”", user="U7"))
    await bot.command("subscribe node minimal")
    await bot.command("subscribe node minimal")
    await bot.command('unsubscribe "CGROUP"', user="U8")
    first, second, third = map(text_of, await take_queued(store))
    assert "<@U7> subscribed" in first
    assert "<@U1> updated" in second
    assert "<@U8> unsubscribed" in third
    assert await options(store) == [Options(minimal=True)]


async def test_the_example_of_ending_one_subscription_does_not_end_all(bot):
    assert "To end one: `unsubscribe node`" in text_of(await bot.command("subscribe node all"))
    assert "To end it: `unsubscribe all`" in text_of(await bot.command("unsubscribe node"))


async def test_unsubscribe_all_ends_everything_and_a_miss_is_told(bot, store):
    await bot.command('subscribe node all "cgroup"')
    assert "no subscription to SIG Auth" in text_of(await bot.command("unsubscribe auth"))
    assert "subscribe again without it" in text_of(await bot.command("unsubscribe node minimal"))
    assert len(await topics(store)) == 3
    assert "has no subscriptions" in text_of(await bot.command("unsubscribe all"))
    assert await subscriptions.channels(store) == []


async def test_simultaneous_commands_all_count(bot, store):
    await asyncio.gather(*(bot.command(f"subscribe {sig}") for sig in ("node", "auth", "apps", "cli")))
    assert sorted(await topics(store)) == ["apps", "auth", "cli", "node"]


async def test_a_schedule_is_in_the_users_time_zone_unless_one_is_named(bot, store, slack):
    slack.time_zone = "Asia/Tokyo"
    await bot.command("subscribe node daily 08:30")
    shown = text_of(await bot.command("subscribe auth weekly fri 17:00 Europe/Berlin"))
    assert "daily at 08:30 Asia/Tokyo" in shown
    assert [each.timetable for each in await options(store)] == [
        Timetable(time(8, 30), "Asia/Tokyo"),
        Timetable(time(17), "Europe/Berlin", 4),
    ]
    slack.trouble["users.info"].append("missing_scope")
    assert "Name one" in text_of(await bot.command("subscribe apps daily"))


async def test_a_group_is_found_by_its_handle_and_not_pinged_by_the_announcement(bot, store, slack):
    assert "not a user group" in text_of(await bot.command("subscribe node ping @nobody"))
    shown = await bot.command("subscribe node ping @oncall")
    await bot.command("subscribe auth ping <!subteam^S1|@oncall>")
    assert [each.ping for each in await options(store)] == [Group("S1", "oncall")] * 2
    assert "<!subteam" not in json.dumps([shown, await take_queued(store)])


async def test_a_term_is_only_text(bot, store):
    shown = await bot.command('subscribe "<!channel> *x*"')
    assert "<!channel" not in json.dumps([shown, await take_queued(store)])
    assert await topics(store) == ['"<!channel> *x*"']


@pytest.mark.parametrize(
    ("channel", "state", "says"),
    [
        ("C1", {"is_member": False}, "/invite @k8snotes"),
        ("C1", {"is_member": False, "is_private": True}, "/invite @k8snotes"),
        ("C1", {"is_archived": True}, "archived"),
        ("D1", {"deleted": True}, "direct message"),
    ],
)
async def test_a_channel_that_the_bot_cannot_post_in_is_refused(bot, store, slack, channel, state, says):
    slack.channels[channel] = state
    assert says in text_of(await bot.command("subscribe node", channel))
    assert await topics(store, channel) == []


@pytest.mark.parametrize("trouble", [429, 500, "drop"])
async def test_nothing_changes_if_slack_does_not_answer(bot, store, slack, trouble):
    slack.trouble["conversations.info"] += [trouble] * 3
    assert "nothing was changed" in text_of(await bot.command("subscribe node"))
    assert await topics(store) == []


async def test_a_pause_is_shown_and_ends_with_a_new_subscription_or_the_last(bot, store):
    await bot.command("subscribe node")
    for command in ("subscribe auth", "unsubscribe all"):
        await outbox.pause(store, "T1", "C1", "not_in_channel")
        assert "Paused" in text_of(await bot.command("subscriptions"))
        await bot.command(command)
        assert not await outbox.paused(store, "T1", "C1")


async def test_the_cap_refuses_the_whole_command(bot, store):
    await bot.command("subscribe " + " ".join(f'"{number:080}"' for number in range(MAX_SUBSCRIPTIONS - 5)))
    assert "Nothing was changed" in text_of(await bot.command("subscribe node auth apps cli storage network"))
    assert len(await topics(store)) == MAX_SUBSCRIPTIONS - 5


async def test_the_dialog_subscribes_its_channel(bot, store, slack):
    assert await bot.command("subscribe", "C1") == []
    values = entered(["node"], "Tuesday", "07:15", ["breaking"], terms="cgroup, “swap”", ping="S012AB3CD")
    ack = await bot.submit(slack.views[-1], values)
    assert "Subscribed" in text_of(ack["view"])
    assert await topics(store) == ["node", '"cgroup"', '"swap"']
    timetable, ping = Timetable(time(7, 15), "UTC", 1), Group("S012AB3CD", "platform")
    assert set(await options(store)) == {Options(timetable, ping, breaking=True)}
    assert len(await take_queued(store)) == 1


async def test_the_dialog_opens_as_the_channel_is_subscribed(bot, store, slack):
    await bot.command('subscribe node "cgroup" weekly tue 07:30 Asia/Tokyo ping @oncall breaking')
    await bot.command("subscribe")
    fields = {block["block_id"]: block["element"] for block in slack.views[-1]["blocks"] if "element" in block}
    texts = {name: fields[name]["initial_value"] for name in ("terms", "zone", "ping")}
    sigs, switches = ([each["value"] for each in fields[name]["initial_options"]] for name in ("sigs", "options"))
    when, at = fields["when"]["initial_option"]["value"], fields["time"]["initial_time"]
    before = await options(store)
    slack.trouble["usergroups.list"] = ["missing_scope"]
    await bot.submit(slack.views[-1], entered([*sigs, "auth"], when, at, switches, **texts))
    assert await options(store) == before[:1] * 3


async def test_the_dialog_opens_only_where_it_can_succeed(bot, slack):
    slack.channels["C1"] = {"is_member": False}
    assert "/invite" in text_of(await bot.command("subscribe"))
    assert not slack.views


async def test_what_slack_does_not_know_is_shown_under_its_field(bot, slack):
    await bot.command("subscribe")
    slack.time_zone = ""
    assert list((await bot.submit(slack.views[-1], entered(["node"], ping="@nobody")))["errors"]) == ["ping"]
    assert list((await bot.submit(slack.views[-1], entered(["node"], "daily")))["errors"]) == ["zone"]


async def test_a_direct_message_subscribes_or_is_told_why_not(bot, slack):
    slack.channels["D1"], slack.channels["D2"] = {"is_im": True, "is_member": None}, {"deleted": True}
    assert "Subscribed" in text_of(await bot.command("subscribe node", channel="D1"))
    assert "no part of this direct message" in text_of(await bot.command("subscribe node", channel="D2"))
    slack.trouble["conversations.info"] = ["missing_scope"]
    assert "im:read" in text_of(await bot.command("subscribe auth", channel="D1"))


async def test_the_dialog_marks_each_mistake(bot, store, slack):
    await bot.command("subscribe")
    view = slack.views[-1]
    assert list((await bot.submit(view, entered()))["errors"]) == ["sigs"]
    ack = await bot.submit(view, entered(["node"], "daily", zone="Mars/Base", ping="@here"))
    assert sorted(ack["errors"]) == ["ping", "zone"]
    slack.channels["C1"] = {"is_member": False}
    assert "/invite" in (await bot.submit(view, entered(["node"])))["errors"]["sigs"]
    assert await topics(store) == []


async def test_the_dialog_is_acknowledged_while_slack_is_slow(bot, store, slack, monkeypatch):
    monkeypatch.setattr("handlers.slack.subscriptions._ACK_DEADLINE", 0)
    await bot.command("subscribe")
    slack.trouble["conversations.info"].append(lambda _: asyncio.sleep(0.1))
    assert "Waiting" in text_of(await bot.submit(slack.views[-1], entered(["node"])))
    assert "Subscribed" in text_of(slack.views[-1])


async def test_only_editors_change_anything(editors, bot, store, slack):
    await bot.command("subscribe node")
    await bot.command("subscribe")
    for command in ("subscribe", "subscribe auth", "unsubscribe all"):
        assert "not among those" in text_of(await bot.command(command, user="U2"))
    assert "not among those" in (await bot.submit(slack.views[-1], entered(["auth"]), user="U2"))["errors"]["sigs"]
    assert "SIG Node" in text_of(await bot.command("subscriptions", user="U2"))
    assert await topics(store) == ["node"]
