"""`plan` in Slack: the fleet, one cluster, its ticket, and the plan on a timetable."""

import asyncio
import dataclasses
import html
import json
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from bot.commands import plan as plan_command
from bot.commands.receive import receive
from bot.commands.weekly_plan import PlanQueuer
from bot.errors import BadInput, Unavailable
from bot.model.backup import FORMAT, SCHEMA, VERSION, Backup, SavedChannel
from bot.model.inventory import ApiUse, Unread
from bot.model.source import Freshness
from bot.notifications.backup_file import read_backup
from bot.notifications.backups import merged_channel
from bot.render.terminal import to_markdown
from bot.render.ticket import ticket
from bot.store import backups, outbox, watches
from tests.builders import snapshot
from tests.reports.test_plan import inventory, plan_of, world
from tests.user import text_of

KNOWN = world((39, 40), (40, 46))
WEEK = timedelta(days=7)


@pytest.fixture(autouse=True)
def _loaded(runtime, monkeypatch):
    async def run_here(function, *arguments, stream):
        return function(*arguments, stream)

    runtime.loader.snapshot = snapshot(KNOWN)
    monkeypatch.setattr(plan_command, "check_in_subprocess", run_here)


@pytest.fixture
def send(runtime):
    async def send(name, cluster):
        await receive(runtime.store, ("T1", "C1", name), cluster, runtime.public_context())

    return send


@pytest.fixture
async def _fleet(bot, send):
    await send("prod-eu", inventory(40, karpenter="1.0.0", kinds=["Kite"]))
    await send("prod-us", inventory(40, karpenter="1.0.1", kinds=["Kite"]))
    await send("new", inventory(42))
    await bot.command("watch lab 1.41.1")


def words_of(message):
    return text_of(message["blocks"])


@pytest.mark.usefixtures("_fleet")
async def test_the_fleet_in_order_with_a_common_blocker_named_once(bot):
    (message,) = await bot.command("plan 1.43")
    assert message["text"].startswith("Start with prod-eu: 1.40 reached end of life on 2025-06-01")
    assert message["text"].endswith("3 upgrades from 1.43. 2 of 4 clusters are blocked, and 1 unverified.")
    shown = words_of(message)
    assert (
        shown.index("prod-eu, prod-us: blocked, 5 steps") < shown.index("lab: not scanned") < shown.index("new: ready")
    )
    assert shown.count("Kite") == 1
    assert "connect lab" in shown

    steps = await bot.click(message, "prod-eu")
    assert "Move from 1.0.0 to 1.1" in text_of(steps)
    assert "lowest safe patch is 1.41.2" in text_of(steps)
    pasted = html.unescape(text_of(await bot.click(steps, "Ticket")))
    assert "- [ ] 🛑 **toys/v1beta1 Kite** (Kite shop/toy)" in pasted
    assert "(prints 0): kubectl get kite/toy -n shop -o yaml \\| grep -cF toys/v1beta1\n" in pasted
    assert "(shows 1.1): kubectl get deployment/karpenter -n ops -o wide" in pasted
    assert "Before each upgrade, k8snotes scan must pass." in pasted
    assert "prod-eu, prod-us" in text_of(await bot.click(message, "Blockers"))


@pytest.mark.usefixtures("_fleet")
async def test_the_ways_to_ask(bot):
    for words, opening in {
        "plan": "Start with prod-eu",
        "plan for all clusters to 1.43": "Start with prod-eu",
        "upgrade all 1.43": "Start with prod-eu",
        "upgrade prod-*": "Start with prod-eu",
        "which cluster should we upgrade first": "Start with prod-eu",
        "what should we upgrade next?": "Start with prod-eu",
        "in what order do we upgrade our clusters to 1.43": "Start with prod-eu",
        "which clusters need upgrading": "Start with prod-eu",
        "which clusters are ready for 1.43": "Start with prod-eu",
        "should we upgrade new or lab first": "Start with lab",
        "upgrade plan": "Start with prod-eu",
        "plan lab new 1.43": "Start with lab",
        "plan 1.40": "Every cluster is on 1.40 or later",
        "plan lab 1.42": "lab (1.41.1) → 1.42.3 in 1 upgrade, unverified",
        "give me an upgrade plan for lab": "lab (1.41.1) → ",
        "plan 1.40.2 1.42": "1.40.2 → 1.42.3 in 2 upgrades",
        "plan 1.40.2 1.42-eks": "EKS 1.40.2 → 1.42 in 2 upgrades",
        "plan 1.41.1-eks 1.41.3": "EKS 1.41.1 has no upgrade to take",
        "plan 1.42.1 1.43 on eks": "EKS 1.42.1 → 1.43 in 1 upgrade, unverified. No scan has been received. EKS is not",
        "plan 1.42.1-eks 1.42.2-eks 1.43": "Start with EKS 1.42.1",
        "plan lab --markdown": "The ticket for lab",
        "plan --markdown": "A ticket is for one cluster",
        "plan 1.77": "1.77 is not a known release",
        "plan prod-ue": "“prod-ue” is not a Kubernetes version",
        "plan gke-*": "No watched cluster matches",
    }.items():
        assert (await bot.command(words))[0]["text"].startswith(opening), words
    for words in (
        "plan for draining nodes",
        "which clusters are affected by #2",
        "what breaks when we upgrade to 1.43",
    ):
        assert "Start with" not in text_of(await bot.command(words)), words


async def test_fifty_unlike_clusters_fit_in_300_words_and_pages_have_the_rest(bot, send):
    unread = tuple(Unread(f"kind{n}.example.com", "forbidden") for n in range(60))
    await send("c0", replace(inventory(40, kubelets=[38]), unread=unread))
    await bot.command("watch " + " ".join(f"c{n} 1.{40 + n % 5}.1 eol 2026-01-{n % 28 + 1:02}" for n in range(1, 50)))
    (message,) = await bot.command("plan 1.46")
    assert len(words_of(message).split()) <= 300
    assert "of 50 clusters" in message["text"]
    assert "c0: The scan could not read every resource." in text_of(await bot.click(message, "Gaps"))
    page = await bot.click(message, "All clusters")
    assert "Page 1 of 5" in text_of(page)
    assert "Page 2 of 5" in text_of(await bot.click(page, "Next"))


async def test_no_upgrade_is_due_only_while_support_lasts(bot):
    await bot.command("watch a 1.42.1-eks b 1.45.1")
    assert "No later minor is known to be on offer" in text_of(await bot.command("plan"))
    assert "EKS 1.42 → 1.44* (not on offer yet)" in text_of(await bot.command("plan 1.44"))


async def test_clusters_that_share_a_line_show_all_their_blockers(bot, send):
    await send("a", inventory(40, kubelets=[36]))
    await send("b", inventory(40, kubelets=[37]))
    assert "a, b: blocked by kubelet 1.36, kubelet 1.37" in text_of(await bot.command("plan 1.41"))


@pytest.mark.usefixtures("_fleet")
async def test_buttons_reuse_a_plan_until_something_changes(bot, send, runtime, monkeypatch):
    runs = []

    async def counted(function, *arguments, stream):
        runs.append(stream)
        return function(*arguments, stream)

    monkeypatch.setattr(plan_command, "check_in_subprocess", counted)
    (message,), _ = await asyncio.gather(bot.command("plan 1.43"), bot.command("upgrade all 1.43"))
    for button in ("All clusters", "Blockers", "Gaps"):
        await bot.click(message, button)
    assert len(runs) == 1
    await send("prod-us", inventory(40))
    assert "1 of 4 clusters is blocked" in text_of(await bot.command("plan 1.43"))
    runtime.loader.snapshot = dataclasses.replace(snapshot(world((39, 46))), version="next")
    assert "prod-eu: blocked by toys/v1beta1 Kite, 4 steps" in text_of(await bot.command("plan 1.43"))


async def test_another_channels_cluster_is_planned_only_by_name_and_not_shared_with_outsiders(bot):
    await bot.command("watch mine 1.40.1 also 1.40.1")
    await bot.command("watch hidden 1.41.1", channel="C2")
    assert "hidden" not in text_of(await bot.command("plan *"))
    await bot.command("watch shared", channel="C2")
    assert "hidden" not in text_of(await bot.command("plan"))
    (message,) = await bot.command("plan *")
    assert "hidden" in words_of(message)
    bot.slack.channels["C1"] = {"is_ext_shared": True}
    assert "Not shared" in text_of(await bot.click(message, "Share"))


async def test_with_no_cluster_it_says_how_to_record_one(bot):
    assert "watch prod" in text_of(await bot.command("plan"))


@pytest.mark.usefixtures("_fleet")
@pytest.mark.parametrize("words", ["plan", "upgrade all 1.43"])
async def test_the_ack_does_not_wait_for_the_plan(bot, monkeypatch, words):
    acked = asyncio.Event()

    async def after_the_ack(function, *arguments, stream):
        await acked.wait()
        return function(*arguments, stream)

    monkeypatch.setattr(plan_command, "check_in_subprocess", after_the_ack)
    monkeypatch.setattr("handlers.slack.commands._ACK_DEADLINE", 600)
    form = {"command": "/k8snotes", "text": words, "team_id": "T1", "channel_id": "C1", "user_id": "U1"}
    assert await bot.send("slash_commands", form | {"response_url": f"{bot.slack.url}/respond/late"}) is None
    acked.set()
    await bot.settle()
    assert "Start with" in text_of(bot.slack.replies["late"])


@settings(max_examples=40)
@given(st.lists(st.sampled_from([*"`$;|&<>[]()*#\\\n '-a", "@here", "\x1b", "<b>", "](//x)", "- [ ] "])), st.booleans())
def test_names_stay_text_in_a_ticket(parts, backticks):
    def rendered(name):
        kite = ApiUse("toys/v1beta1", "Kite", "applied", count=1, objects=(f"Kite shop/{name}",))
        markdown = to_markdown(ticket(plan_of(KNOWN, replace(inventory(), apis=(kite,)), 42)), backticks)
        blocks = MarkdownIt().parse(markdown)
        marks = [token.type for block in blocks for token in (block, *(block.children or ()))]
        return markdown, [mark for mark in marks if mark not in ("text", "softbreak")]

    markdown, marks = rendered("!" + "".join(parts) + "!")
    assert marks == rendered("!")[1]
    assert "kubectl get" not in markdown
    assert "\x1b" not in markdown


@pytest.fixture
def posts_after(runtime):
    """The messages that two replicas queue when so much time has passed."""
    replicas, start = [PlanQueuer(runtime), PlanQueuer(runtime)], datetime.now(UTC)

    async def posts_after(delay):
        before = await outbox.posts(runtime.store, "T1", "C1")
        await asyncio.gather(*(replica.tick(start + delay) for replica in replicas))
        return [post.messages[0] for post in await outbox.posts(runtime.store, "T1", "C1") if post not in before]

    return posts_after


async def test_a_weekly_plan_is_posted_once_and_then_only_with_what_changed(bot, posts_after):
    await bot.command("watch eu 1.40.1 us 1.40.1 lab 1.41.1")
    assert "Scheduled. The next plan is due on Monday" in text_of(await bot.command("plan weekly mon 09:00 UTC"))
    assert "nothing has changed" in text_of(await bot.command("plan weekly 9am monday utc"))
    assert "upgrade plan weekly on Monday at 09:00 UTC" in text_of(await bot.command("watches"))
    assert await posts_after(timedelta(0)) == []
    (first,) = await posts_after(WEEK)
    assert first["text"].startswith("Start with eu")
    assert "Share" not in words_of(first)
    assert await posts_after(2 * WEEK) == []

    await bot.command("watch eu 1.41.3")
    await bot.command("unwatch lab")
    assert await posts_after(2 * WEEK) == []
    (second,) = await posts_after(3 * WEEK)
    assert second["text"].startswith("Start with us")
    assert "moved from 1.40.1 to 1.41.3" in words_of(second)
    assert "*lab*: no longer in the plan" in words_of(second)

    await bot.command("watch us 1.41.3")
    assert "no longer posted" in text_of(await bot.command("plan off"))
    assert await posts_after(4 * WEEK) == []


@pytest.mark.parametrize("sync_ends", [True, False])
async def test_after_downtime_a_due_plan_waits_a_while_for_the_sync(bot, runtime, posts_after, sync_ends):
    await bot.command("watch eu 1.40.1")
    await bot.command("plan weekly UTC")
    runtime.loader.freshness = Freshness(attempted=datetime.now(UTC))
    assert await posts_after(WEEK) == []
    if sync_ends:
        runtime.loader.freshness = Freshness(attempted=datetime.now(UTC) + WEEK)
    posted = [len(await posts_after(WEEK + timedelta(minutes=minutes))) for minutes in (1, 2, 3, 4)]
    assert posted == ([1, 0, 0, 0] if sync_ends else [0, 0, 1, 0])


@pytest.mark.usefixtures("_fleet")
async def test_a_plan_that_failed_is_still_owed(bot, posts_after, monkeypatch):
    async def busy(*_, **__):
        raise Unavailable("Too busy.")

    await bot.command("plan weekly 1.43 UTC")
    with monkeypatch.context() as patched:
        patched.setattr(plan_command, "check_in_subprocess", busy)
        assert await posts_after(WEEK) == []
    (late,) = await posts_after(WEEK + timedelta(minutes=6))
    assert "3 upgrades from 1.43" in late["text"]


@pytest.mark.parametrize(
    ("words", "says"),
    [("weekly someday", "“someday” is not a weekday"), ("weekly 25:00", "not a time"), ("weekly 1.77", "not a known")],
)
async def test_a_bad_schedule_changes_nothing(bot, store, words, says):
    assert says in text_of(await bot.command(f"plan {words}"))
    assert (await watches.load(store, "T1", "C1")).fleet.weekly_plan is None


async def test_an_export_keeps_the_schedule_and_what_was_last_posted(bot, store, posts_after):
    await bot.command("watch eu 1.40.1")
    await bot.command("plan weekly UTC")
    unposted = (await backups.load(store, "T1", "C1")).channel
    await posts_after(WEEK)
    channel, later = (await backups.load(store, "T1", "C1")).channel, datetime.now(UTC) + WEEK
    exported = msgspec.json.encode(Backup(FORMAT, VERSION, later, (channel,), None, SCHEMA))
    (saved,) = read_backup(exported, later).channels
    assert saved.weekly_plan.posted["eu"].version == "1.40.1"
    for current in (SavedChannel("T1", "C1"), unposted):
        merged = merged_channel(saved, current)
        assert (merged.weekly_plan, merged.outbox) == (channel.weekly_plan, channel.outbox)

    damaged = json.loads(exported)
    damaged["channels"][0]["weekly_plan"]["timetable"]["zone"] = "Mars/Olympus"
    with pytest.raises(BadInput, match="not a time zone"):
        read_backup(json.dumps(damaged).encode(), later)
