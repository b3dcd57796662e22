"""Watches and their warnings, through real Bolt."""

import asyncio
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bot.commands import channels
from bot.commands.running import run_command
from bot.model.message import Outcome
from bot.model.watch import MAX_WATCHES
from bot.slack.warnings import WarningQueuer
from bot.store import leases, outbox, watches
from tests.builders import note, release
from tests.slack_limits import message_faults, objects
from tests.user import cited, text_of

OLD = [release(f"1.33.{patch}", fixes=note(10 + patch, f"Reworded message {patch}.")) for patch in (3, 2, 1, 0)]
PATCH = release(
    "1.33.4",
    fixes=note(41, "Fixed a panic in the kubelet when a volume vanishes.")
    + note(42, "Fixed CVE-2099-1000, a made-up flaw in the proxy.")
    + note(43, "Corrected the spelling of an event."),
)
NEXT = release("1.34.0", urgent=note(50, "The widget directory has moved: copy it before you upgrade."))


@pytest.fixture(autouse=True)
async def _synced(upstream, resync):
    upstream.changelog(33, *OLD)
    await resync()


async def queued(store):
    """Takes the messages out of the outbox."""
    messages = []
    while await outbox.queues(store):
        for claim in await leases.claim(store, 10):
            messages += [message | {"channel": claim.channel} for message in claim.post.messages]
            await leases.settle(store, claim, Outcome(None, 0))
    assert not any(map(message_faults, messages))
    return messages


@pytest.fixture
def warnings(runtime, resync):
    """Drops the announcements, syncs, lets three replicas plan, and returns what they queued."""

    async def warnings(days=0):
        await queued(runtime.store)
        snapshot, now = await resync(), datetime.now(UTC) + timedelta(days=days)
        await asyncio.gather(
            *(WarningQueuer(runtime.store).tick(snapshot, runtime.loader.freshness, now) for _ in range(3))
        )
        return await queued(runtime.store)

    return warnings


async def versions(store, channel="C1"):
    own, _ = await watches.visible_watches(store, "T1", channel)
    return {watch.name: str(watch.version) for watch in own}


async def test_watching_answers_with_risks_and_tells_the_channel(bot, store, upstream, resync, warnings):
    upstream.changelog(33, PATCH, *OLD)
    await resync()
    shown = await bot.command("watch Prod 1.33.3")
    assert "Watching prod (1.33.3)" in text_of(shown)
    assert 41 in cited(shown)
    assert "<@U1> started watching prod" in text_of(await queued(store))
    await bot.command("watch prod 1.33.3")
    assert await queued(store) == []
    assert await warnings() == []


async def test_a_patch_is_one_message_with_a_button_that_only_moves_forward(bot, store, upstream, resync, warnings):
    await bot.command("watch eu 1.33.3 us v1.33.2-eks-abc ap 1.33.1 gone 1.33.1 ping <!subteam^S1|@oncall>")
    upstream.changelog(33, PATCH, *OLD)
    [message] = await warnings()
    assert cited(message) == {41, 42}
    assert all(word in text_of(message) for word in ("CVE-2099-1000", "<!subteam^S1>", "EKS picks the patch"))
    assert await warnings() == []

    await bot.click(message, "Only one", "us", public=True)
    assert await versions(store) == {"eu": "1.33.3", "us": "1.33.4", "ap": "1.33.1", "gone": "1.33.1"}
    await bot.command("watch ap 1.33.9")
    await bot.command("unwatch gone")
    assert "Recorded eu at 1.33.4" in text_of(await bot.click(message, "Already upgraded", public=True))
    assert await versions(store) == {"eu": "1.33.4", "us": "1.33.4", "ap": "1.33.9"}
    assert "EKS 1.33.4" in text_of(await bot.command("watches"))


async def test_the_next_minor_comes_with_its_reports_summary(bot, store, upstream, warnings):
    await bot.command("watch prod 1.33.3")
    upstream.changelog(34, NEXT)
    [message] = await warnings()
    assert "1 urgent note" in text_of(message)
    assert "subteam" not in json.dumps(message)
    assert 50 in cited(message) & cited(await bot.click(message, "Upgrade report", public=True))
    await bot.click(await bot.click(message, "Already upgraded", public=True), "1.34.0")
    assert await versions(store) == {"prod": "1.34.0"}


async def test_an_own_end_of_life(bot, warnings):
    day = datetime.now(UTC).date() + timedelta(days=20)
    await bot.command(f"watch prod 1.33.3-gke.1 eol {day}")
    [message] = await warnings()
    assert str(day) in message["text"]
    assert await warnings(days=5) == []
    assert "reached end of life" in text_of(await warnings(days=30))


async def test_a_full_channel_with_long_names_fits_slack(bot, store, upstream, warnings):
    names = [f"{'cluster-' * 7}{number:07}" for number in range(MAX_WATCHES)]
    await bot.command("watch " + " ".join(f"{name} 1.33.{number % 4}" for number, name in enumerate(names)))
    assert f"can watch {MAX_WATCHES}" in text_of(await bot.command(f"watch {names[0]} 1.33.9 extra 1.33.3"))
    assert (await versions(store))[names[0]] == "1.33.0"
    table = text_of(await bot.click(await bot.command("watches"), "Details"))
    assert all(name in table for name in names)
    upstream.changelog(33, PATCH, *OLD)
    messages = await warnings()
    for button in [item for item in objects(messages) if item.get("value", "").startswith("watch upgraded")]:
        await bot.click(button, "Already upgraded", public=True)
    assert set((await versions(store)).values()) == {"1.33.4"}


async def test_the_table_shows_each_entrys_age(bot, runtime):
    await bot.command("watch new 1.33.3 old 1.33.1")
    context = await runtime.context("T1", "C1", "U1")
    later = replace(context, now=context.now + timedelta(days=70))
    assert "set over 60 days ago" in repr(await run_command("watches", later))
    table = repr(await run_command("watches *", later))
    assert table.index("1.33.1") < table.index("'1.33.3'")
    assert all(words in table for words in ("2 patches behind", "70 days ago", "still right?"))


async def test_sharing_is_a_choice_and_a_shared_name_means_one_cluster(bot):
    await bot.command("watch prod 1.33.3")
    assert "1.33.3" not in text_of(await bot.command("watches", "C2"))
    await bot.command("watch shared")
    assert "prod (1.33.3)" in text_of(await bot.command("risks prod", "C2"))
    assert "not watched here" in text_of(await bot.command("unwatch prod", "C2"))
    assert "already shares" in text_of(await bot.command("watch prod 1.33.1 shared", "C3"))
    await bot.command("watch prod 1.33.1", "C3")
    assert "prod (1.33.1)" in text_of(await bot.command("risks prod", "C3"))
    await bot.command("watch private")
    assert "1.33.3)" not in text_of(await bot.command("risks prod", "C2"))


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("watch cache", "This was a search"),
        ("watch eu 1.33.1 us 1.99.0", "not a known release"),
        ("watch prdo eol 2027-01-01", "Did you mean prod"),
        ("unwatch prod nope", "nope is not watched here"),
        ("unwatch", "Name the clusters"),
    ],
)
async def test_a_mistake_changes_nothing(bot, store, command, says):
    await bot.command("watch prod 1.33.3")
    assert says in text_of(await bot.command(command))
    assert await versions(store) == {"prod": "1.33.3"}


async def test_a_channel_that_could_not_be_warned_is_refused(bot, slack, store):
    slack.channels["C1"]["is_member"] = False
    assert "/invite" in text_of(await bot.command("watch prod 1.33.3"))
    assert await versions(store) == {}


async def test_only_editors_change_watches(bot, runtime, store):
    await bot.command("watch prod 1.33.1")
    object.__setattr__(runtime, "settings", runtime.settings.model_copy(update={"editors": {"U9"}}))
    for command in ("watch prod 1.33.3", "watch upgraded prod 1.33.3", "unwatch all", "watch shared"):
        assert "not among those" in text_of(await bot.command(command))
    assert "prod" in text_of(await bot.command("watches"))
    await bot.command("unwatch all", user="U9")
    assert await watches.load_all(store) == []


async def test_simultaneous_commands_all_count(bot, store):
    await asyncio.gather(*(bot.command(f"watch c{number} 1.33.3") for number in range(6)))
    assert len(await versions(store)) == 6


async def test_watches_follow_their_channel(bot, store, upstream, warnings):
    await bot.command("watch prod 1.33.3 shared", "G1")
    await channels.move(store, "T1", "G1", "C1")
    upstream.changelog(33, PATCH, *OLD)
    assert [message["channel"] for message in await warnings()] == ["C1"]
    await channels.move(store, "T1", "C1", "C2")
    assert await warnings() == []
    await channels.forget(store, "T1")
    assert await watches.visible_watches(store, "T1", "C9") == ((), ())


async def test_a_pipeline_keeps_a_watch_current(site, store):
    first = await site.run("watch", "prod", "v1.33.1-eks-abc", "--channel", "C1", "--json")
    assert (first.returncode, json.loads(first.stdout)["provider"]) == (0, "EKS")
    assert len(await queued(store)) == 1
    assert (await site.run("watch", "prod", "1.33.3", "--channel", "C1", SLACK_BOT_TOKEN="")).returncode == 0
    assert (await versions(store), await queued(store)) == ({"prod": "1.33.3"}, [])
    for version, channel in (("1.99.0", "C1"), ("1.33.3", "#ops")):
        assert (await site.run("watch", "prod", version, "--channel", channel)).returncode == 2
    assert (await site.run("unwatch", "prod", "--channel", "C1")).returncode == 0
    assert await versions(store) == {}


async def test_a_jumbled_name_is_corrected(bot):
    await bot.command("watch prod 1.33.3")
    assert "Did you mean prod?" in text_of(await bot.command("risks prdo"))


async def test_upgrading_to_a_managed_clusters_version_folds_nothing_away(bot, upstream, resync):
    upstream.changelog(34, release("1.34.0", urgent=note(60, "kubeadm: edit your file before you upgrade.")))
    await resync()
    await bot.command("watch own 1.33.3 rented 1.34.0-gke.1")
    assert 60 in cited(await bot.command("upgrade own rented"))


async def test_commands_that_arrive_together_share_a_read_and_get_their_own_watches(bot, runtime, store):
    async def scripts_run():
        return (await store.redis.info("commandstats"))["cmdstat_eval"]["calls"]

    await bot.command("watch prod 1.33.3 shared", "C1")
    await bot.command("watch lab 1.33.3", "C2")
    before = await scripts_run()
    given_up, *asked = [asyncio.create_task(runtime.watches.read("T1", name)) for name in ("C1", "C1", "C2", "C3")]
    await asyncio.sleep(0)
    given_up.cancel()
    found = [[[watch.name for watch in part] for part in visible] for visible in await asyncio.gather(*asked)]
    assert found == [[["prod"], []], [["lab"], ["prod"]], [[], ["prod"]]]
    assert await scripts_run() == before + 1


async def test_a_cve_that_only_the_feed_has_pages_and_can_be_accepted(bot, upstream, resync, warnings):
    items = [{"id": "CVE-2098-0001", "summary": "An old flaw"}]
    upstream.write("website/cve-feed.json", json.dumps({"items": items}))
    await resync()
    await bot.command("watch prod 1.33.1 page <!subteam^S1|@oncall>")
    body = "CVSS Rating: **8.8** (HIGH)\n\nA flaw.\n\n#### Affected Versions\n\n- kubelet: v1.33.0 < v1.33.3\n"
    items.append({"id": "CVE-2099-0001", "summary": "A new flaw", "content_text": body, "status": "fixed"})
    upstream.write("website/cve-feed.json", json.dumps({"items": items}))
    [message] = await warnings()
    assert all(words in text_of(message) for words in ("CVE-2099-0001", "<!subteam^S1>", "fixed in 1.33.3"))
    assert "High" in text_of(await bot.command("risks"))
    await bot.click(message, "Accept CVE-2099-0001", public=True)
    assert "High" not in text_of(await bot.command("risks")).title()


@pytest.mark.parametrize("group", ["@nobody", "S099ZZ9ZZ", "<!subteam^S099ZZ9ZZ|@nobody>"])
async def test_a_group_that_does_not_exist_is_refused(bot, store, group):
    assert "not a user group" in text_of(await bot.command(f"watch prod 1.33.3 page {group}"))
    assert await versions(store) == {}


async def test_the_channels_pager_outlasts_its_clusters_and_is_taken_on_trust_if_slack_cannot_tell(bot, slack):
    slack.trouble["usergroups.list"] = ["missing_scope"]
    assert "later will page @S099ZZ9ZZ" in text_of(await bot.command("watch page S099ZZ9ZZ"))
    await bot.command("watch eu 1.33.3")
    await bot.command("unwatch all")
    assert "Pages @S099ZZ9ZZ" in text_of(await bot.command("watch us 1.33.3"))


async def test_cves_that_share_an_issue_are_shown_with_their_own_ratings(bot, upstream, resync):
    body = "### CVE-2099-0001: Mild\n\nCVSS Rating: Low\n\n### CVE-2099-0002: Grave\n\nCVSS Rating: High\n"
    items = [{"id": f"CVE-2099-000{number}", "summary": "Two flaws", "content_text": body} for number in (1, 2)]
    upstream.write("website/cve-feed.json", json.dumps({"items": items}))
    await resync()
    assert "Low" in text_of(await bot.command("CVE-2099-0001"))
    assert "High" in text_of(await bot.command("CVE-2099-0002"))
