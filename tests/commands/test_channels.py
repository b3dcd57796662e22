from datetime import UTC, datetime, timedelta

import pytest

from bot.commands.backups import back_up, restore
from bot.commands.channels import recheck
from bot.commands.uninstalling import review_uninstalled
from bot.store import backups, installations, leases, outbox
from tests.builders import change
from tests.slack import BOT_USER
from tests.subscribers import land, take_queued, tick, topics
from tests.user import cited

FIRST = change(1, releases="1.34.1", sigs=("node",), urgent=True)
SECOND = change(2, releases="1.34.2", sigs=("node",), urgent=True)


@pytest.mark.parametrize(
    ("closing", "reason", "opening"),
    [
        ("channel_left", "not_in_channel", "member_joined_channel"),
        ("group_left", "not_in_channel", "member_joined_channel"),
        ("member_left_channel", "not_in_channel", "member_joined_channel"),
    ],
)
async def test_a_channel_pauses_and_resumes(bot, store, closing, reason, opening):
    await bot.command("subscribe node")
    for channel in ("C1", "C2"):
        await bot.event({"type": closing, "channel": channel, "user": BOT_USER if "member" in closing else "U1"})
    assert {place: pause.reason for place, pause in (await outbox.pauses(store)).items()} == {("T1", "C1"): reason}
    await bot.event({"type": opening, "channel": "C1", "user": BOT_USER if "member" in opening else "U1"})
    assert not await outbox.pauses(store)


async def test_a_channel_resumes_with_no_event_and_nothing_to_send(runtime, store, slack):
    slack.channels["C2"]["is_archived"] = True
    for channel, reason in {"C1": "is_archived", "C2": "is_archived", "C3": "restricted_action"}.items():
        await outbox.pause(store, "T1", channel, reason)
    await recheck(runtime.workspaces, store, datetime.now(UTC))
    assert len(await outbox.pauses(store)) == 3
    await recheck(runtime.workspaces, store, datetime.now(UTC) + timedelta(minutes=6))
    assert set(await outbox.pauses(store)) == {("T1", "C2"), ("T1", "C3")}


async def test_the_comings_and_goings_of_people_change_nothing(bot, store):
    await bot.command("subscribe node")
    await bot.event({"type": "member_left_channel", "channel": "C1", "user": "U1"})
    assert not await outbox.pauses(store)


async def test_a_new_id_keeps_the_subscriptions_the_log_and_the_queue(bot, store, runtime):
    await bot.command("subscribe node", "G1")
    await land(runtime, FIRST)
    await tick(runtime)
    await bot.command("subscribe auth", "C1")
    for _ in range(2):
        await bot.event({"type": "channel_id_changed", "old_channel_id": "G1", "new_channel_id": "C1"})
    assert (await topics(store, "G1"), await topics(store, "C1")) == ([], ["node", "auth"])
    assert cited(await take_queued(store)) == {1}
    await land(runtime, FIRST, SECOND)
    await tick(runtime)
    assert cited(await take_queued(store)) == {2}


@pytest.mark.parametrize("kind", ["channel_deleted", "group_deleted"])
async def test_a_deleted_channel_is_forgotten(bot, store, kind):
    for channel in ("C1", "C2"):
        await bot.command("subscribe node", channel)
    await bot.event({"type": kind, "channel": "C1"})
    assert (await topics(store, "C1"), await topics(store, "C2")) == ([], ["node"])
    assert await take_queued(store) == []


async def test_an_uninstall_is_stale_while_the_token_works(bot, store):
    await bot.command("subscribe node")
    await bot.event({"type": "app_uninstalled"})
    assert (await topics(store), await installations.uninstalled(store)) == (["node"], {})
    assert await leases.claim(store, 1)


@pytest.fixture
async def uninstalled(bot, slack):
    await bot.command("subscribe node", "C1")
    await bot.command("subscribe node daily", "C2")
    await bot.command("subscribe node", "C3")
    await bot.command("unsubscribe node", "C3")
    tokens, slack.tokens = slack.tokens, {}
    await bot.event({"type": "app_uninstalled"})
    return tokens


async def review(runtime, days):
    await review_uninstalled(runtime.workspaces, runtime.store, datetime.now(UTC) + timedelta(days=days))


async def test_an_uninstalled_workspace_is_kept_for_30_days_and_then_erased(uninstalled, runtime, store, slack):
    assert await leases.claim(store, 5) == []
    assert (await outbox.backlog(store)).oldest_age == 0
    await review(runtime, days=29)
    slack.trouble["auth.test"] = [503]  # For all that is known, the token works.
    await review(runtime, days=31)
    assert await topics(store) == ["node"]
    await review(runtime, days=31)
    assert await backups.places(store) == []
    assert await store.redis.keys(store.key("digests", "*")) == []
    assert (await outbox.queues(store), await installations.uninstalled(store)) == ([], {})


async def test_a_new_token_resumes_the_workspace_even_after_an_import(uninstalled, runtime, store, slack, redis_server):
    since, backup = await installations.uninstalled(store), await back_up(store)
    redis_server.client.flushall()
    await restore(store, backup)
    assert (await installations.uninstalled(store), await leases.claim(store, 5)) == (since, [])
    slack.tokens = uninstalled
    await review(runtime, days=31)
    assert (await topics(store), len(await leases.claim(store, 5))) == (["node"], 3)
