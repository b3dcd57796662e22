import asyncio
import json
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.commands.running import run_command
from bot.model.analysis import Fix, NoteAnalysis
from bot.model.source import Freshness
from bot.model.subscription import Options, Subscription, Topic
from bot.model.version import Version
from bot.notifications.digest import Digest, DigestItem, preview
from bot.notifications.selection import Reason, Selector
from bot.render.digest import digest_thread
from bot.render.thread import to_thread
from bot.slack.digests import DigestQueuer
from tests.builders import NOW, catalog, change, context, note, release
from tests.slack_limits import message_faults
from tests.subscribers import land, take_queued, tick
from tests.user import cited, text_of


def node(pr, text="Changed a thing.", releases="1.34.1", **fields):
    return change(pr, text, releases, **{"sigs": ("node",)} | fields)


async def subscribe(bot, store, text, channel="C1"):
    await bot.command(f"subscribe {text}", channel)
    await take_queued(store, channel)


async def test_a_release_goes_from_upstream_to_the_outbox_once(bot, store, runtime, upstream, resync):
    old = release("1.34.0", urgent=note(1, "Drain the nodes first."))
    upstream.changelog(34, old)
    await resync()
    await subscribe(bot, store, "node")
    assert await tick(runtime) == 0
    upstream.changelog(34, release("1.34.1", deprecations=note(2, "Deprecated the widget.")), old)
    await resync()
    assert await tick(runtime) == 1
    upstream.changelog(34, release("1.34.1", deprecations=note(2, "The widget is deprecated.")), old)
    await resync()
    assert await tick(runtime) == 0
    assert cited(await take_queued(store)) == {2}


async def test_replicas_that_plan_together_queue_one_digest_each(bot, store, runtime):
    channels = [f"C{number}" for number in range(12)]
    for channel in channels:
        await subscribe(bot, store, "node", channel)
    await land(runtime, node(1, urgent=True))
    assert sum(await asyncio.gather(*(tick(runtime) for _ in range(3)))) == len(channels)
    assert [len(await take_queued(store, channel)) for channel in channels] == [1] * len(channels)


async def test_a_replica_that_is_behind_leaves_a_due_digest_to_the_others(bot, store, runtime):
    await subscribe(bot, store, "node daily")
    stale = await land(runtime, node(1, urgent=True))
    await land(runtime, node(1, urgent=True), node(2, releases="1.34.2", urgent=True))
    assert await tick(runtime) == 0
    assert await DigestQueuer(store).tick(stale, datetime.now(UTC) + timedelta(days=3)) == 0
    assert [await tick(runtime, days=3), await tick(runtime, days=3)] == [1, 0]
    assert cited(await take_queued(store)) == {1, 2}


@pytest.mark.parametrize("sync_ends", [True, False])
async def test_after_downtime_a_due_digest_waits_a_while_for_the_sync(bot, store, runtime, sync_ends):
    async def attempted(moment):
        await store.redis.hset(store.key("catalog"), "freshness", msgspec.json.encode(Freshness(attempted=moment)))

    await subscribe(bot, store, "node daily")
    snapshot, planner = await land(runtime, node(1, urgent=True)), DigestQueuer(store, sync_interval=900)
    await attempted(datetime.now(UTC))
    back = datetime.now(UTC) + timedelta(days=2)
    assert await planner.tick(snapshot, back) == 0
    if sync_ends:
        await attempted(back)
    queued = [await planner.tick(snapshot, back + timedelta(minutes=minutes)) for minutes in (1, 2, 3, 4)]
    assert queued == ([1, 0, 0, 0] if sync_ends else [0, 0, 1, 0])


async def test_an_idle_tick_reads_no_channel(bot, store, runtime, redis_server):
    await subscribe(bot, store, "node")
    await subscribe(bot, store, "auth weekly")
    await land(runtime, node(1, urgent=True))
    await tick(runtime)
    redis_server.client.config_resetstat()
    await tick(runtime)
    assert set(redis_server.client.info("commandstats")) <= {
        "cmdstat_evalsha",
        "cmdstat_get",  # Of the schema.
        "cmdstat_zrangebyscore",
        "cmdstat_config|resetstat",
        "cmdstat_config",
    }


async def test_a_damaged_record_holds_up_no_other_channel(bot, store, runtime, caplog):
    for channel in ("C1", "C2"):
        await subscribe(bot, store, "node", channel)
    await store.redis.hset(store.key("digests", "T1", "C1"), "position", "?")
    await land(runtime, node(1, urgent=True))
    assert await tick(runtime) == 1
    assert "C1 cannot be planned" in caplog.text


async def test_a_long_digest_keeps_its_counts_in_the_parent_and_drops_nothing(bot, store, runtime):
    await subscribe(bot, store, "node ping S012AB3CD")
    deprecations = [node(pr, "Deprecated a thing. " * 20, deprecation=True) for pr in range(100, 200)]
    await land(runtime, *deprecations, node(1, urgent=True), node(2), node(3, sigs=("auth",), urgent=True))
    await tick(runtime)
    [[parent, *replies]] = await take_queued(store)
    for words in (
        "<!subteam^S012AB3CD>",
        "1 urgent note, 100 deprecations",
        "1 urgent note of another",
        "1 other note",
    ):
        assert words in text_of(parent)
    assert 1 in cited(parent)
    assert cited([parent, replies]) == {1, *range(100, 200)}
    assert "<!subteam" not in json.dumps(replies)
    assert not any(map(message_faults, [parent, *replies]))


async def test_the_buttons_show_what_was_counted(bot, store, runtime):
    await subscribe(bot, store, "node")
    others, urgent = range(100, 120), range(200, 203)
    await land(
        runtime,
        node(1, releases="1.33.1 1.34.1", analysis=NoteAnalysis(fix=Fix(serious="deadlock"))),
        *map(node, others),
        *(node(pr, sigs=("auth",), urgent=True) for pr in urgent),
    )
    await tick(runtime)
    [[parent]] = await take_queued(store)
    for words in ("1.34.1 and 1.33.1", "deadlock", "20 other notes", "3 urgent notes of other SIGs"):
        assert words in text_of(parent)
    assert cited(await bot.click(parent, "urgent", public=True)) == set(urgent)
    first = await bot.click(parent, "other", public=True)
    assert cited([first, await bot.click(first, "Next")]) == set(others)


async def test_a_note_says_why_it_came_and_why_it_came_again(bot, store, runtime):
    async def lines(*changes):
        await land(runtime, *changes)
        await tick(runtime)
        shown = text_of(await take_queued(store)).splitlines()
        return {pr: line.partition("> · ")[2] for line in shown for pr in cited(line)}

    await subscribe(bot, store, '"cgroup" ping S012AB3CD')
    others = node(2, "Fixed CVE-2030-1000.", cves=("CVE-2030-1000",)), node(3, sigs=(), urgent=True)
    assert await lines(node(1, "Moved a cgroup."), *others) == {1: "_mentions “cgroup”_", 2: "", 3: "_names no SIG_"}
    assert await lines(node(1, "Moved a cgroup.", urgent=True), *others) == {
        1: "_mentions “cgroup” · posted before, without this label_"
    }


async def test_an_empty_preview_of_a_candidate_names_the_option(bot, store, runtime):
    await land(runtime, node(1, releases="1.34.0"), node(2, releases="1.35.0-rc.0", urgent=True))
    await subscribe(bot, store, "node")
    assert "only with the option `prereleases`" in text_of(await bot.command("preview 1.35.0-rc.0"))
    assert "option" not in text_of(await bot.command("preview 1.34.0"))


async def test_a_preview_pings_nobody_and_changes_nothing(bot, store, runtime):
    await land(runtime, node(1, releases="1.34.0", urgent=True))
    assert "no subscriptions" in text_of(await bot.command("preview"))
    await subscribe(bot, store, "node ping S012AB3CD")
    assert cited(await bot.command("preview")) == {1}
    await land(runtime, node(1, releases="1.34.0", urgent=True), node(2, releases="1.33.1", urgent=True))
    shown = await bot.command("preview")
    assert (cited(shown), "<!subteam" in json.dumps(shown)) == ({2}, False)
    assert cited(await bot.command("preview 1.34")) == {1}
    assert "would have posted nothing" in text_of(await bot.command("preview 1.33.0"))
    assert "have not been read" in text_of(await bot.command("preview 1.34.9"))
    assert await tick(runtime) == 1


async def test_the_console_previews_all_sigs():
    answer = await run_command("preview", context(catalog(node(1, sigs=("auth",), urgent=True))))
    assert cited(to_thread(answer)) == {1}


@given(
    st.lists(st.text() | st.sampled_from(["<!channel>", "@here", "\n", "`", "[a](https://b)", "x" * 3000])).map(
        "".join
    ),
    st.sampled_from(Reason),
    st.booleans(),
)
def test_any_note_makes_a_message_that_slack_takes(text, reason, advisory):
    releases = (Version(34, 1),)
    item = DigestItem(node(1, text, advisory=advisory), reason, releases)
    messages = digest_thread(Digest(releases, (item,), (Topic("node"),)))
    assert not any(map(message_faults, messages))
    assert cited(messages) == {1}
    assert "<!" not in json.dumps(messages)


def test_every_real_release_makes_a_whole_digest(real_catalog):
    selector, subscriptions = Selector(real_catalog), [Subscription(Topic("all"), Options(breaking=True), NOW, "U1")]
    for version in (each.version for each in real_catalog.releases if not each.version.prerelease):
        digest = preview(selector, [version], subscriptions)
        messages = digest_thread(digest) if digest.items else []
        assert not any(map(message_faults, messages))
        links = cited(messages)
        assert all(links & set(item.change.prs) for item in digest.items if item.change.prs)
        assert len(digest.items) + digest.others == len(selector.changes(version))
