"""Other projects' upgrade notes, from a mirror to the outbox."""

import json
from datetime import UTC, datetime

import msgspec
import pytest

from bot.commands.backups import back_up, restore
from bot.model.ledger import Ledger
from bot.notifications.backup_file import read_backup
from bot.notifications.ledger import advance
from tests.builders import NOW, note, release
from tests.project_notes import EKS, EKS_NAME, KARPENTER, KARPENTER_NAME, STEP, calendar, notes_catalog, step_page
from tests.subscribers import take_queued, tick
from tests.user import text_of

CALENDAR, OLD, NEW = "calendars/cert-manager.md", STEP.format("1.17", "1.18"), STEP.format("1.18", "1.19")
KEYS, LOGS = "Private keys now rotate at each renewal.", "The exporter's port was renamed."


@pytest.fixture
def posted(runtime, store, resync):
    async def sync_and_take(channel="C1", days=0):
        await resync()
        await tick(runtime, days=days)
        return await take_queued(store, channel)

    return sync_and_take


@pytest.fixture(autouse=True)
def _core(upstream):
    upstream.changelog(34, release("1.34.0", fixes=note(1, "Added a knob.")))
    upstream.write(CALENDAR, calendar("1.18", "1.17", "1.16"))


async def test_the_first_read_is_silent_and_each_new_note_is_posted_once(bot, store, upstream, resync, posted):
    await resync()  # As a store from before these notes were read.
    await bot.command("subscribe cert-manager ping @oncall")
    await take_queued(store)
    upstream.write(OLD, step_page("1.18", "Logs look different."))
    assert await posted() == []
    upstream.write(STEP.format("1.16", "1.17"), step_page("1.17", "An old page is read late."))
    assert await posted() == []

    upstream.write(NEW, step_page("1.19", KEYS))
    shown = await posted()
    assert KEYS in text_of(shown)
    assert "<!subteam^" in json.dumps(shown)
    upstream.write(NEW, step_page("1.19", KEYS.replace("each", "every"), LOGS))
    shown = text_of(await posted())
    assert (LOGS in shown, "Private keys" in shown) == (True, False)

    upstream.write(NEW, "404: Not Found")
    assert await posted() == []
    assert LOGS in text_of(await bot.command("upgrade cert-manager 1.18 1.19"))
    upstream.write(NEW, step_page("1.19", LOGS, KEYS))
    assert await posted() == []


async def test_a_project_and_kubernetes_are_heard_of_apart(bot, store, upstream, resync, posted):
    upstream.write(OLD, step_page("1.18", KEYS))
    await resync()
    for channel, topics in {"C1": "cert-manager project:etcd", "C2": "all etcd"}.items():
        await bot.command(f"subscribe {topics}", channel)
        await take_queued(store, channel)
    upstream.write(OLD, step_page("1.18", KEYS, LOGS))
    patch = release("1.34.1", urgent=note(2, "Fixed CVE-2031-1000.", "etcd"))
    upstream.changelog(34, patch, release("1.34.0", fixes=note(1, "Added a knob.")))
    first, second = text_of(await posted("C1")), text_of(await posted("C2"))
    assert (LOGS in first, "CVE" in first, LOGS in second, "CVE" in second) == (True, False, False, True)
    assert "does not read Cilium's" in text_of(await bot.command("subscribe cilium"))
    assert "Unsubscribed from cert-manager" in text_of(await bot.command("unsubscribe cert-manager"))


async def test_what_is_owed_survives_export_and_import(bot, store, upstream, resync, posted, redis_server):
    upstream.write(OLD, step_page("1.18", "Logs look different."))
    await resync()
    for channel, words in {"C1": "cert-manager", "C2": "cert-manager weekly"}.items():
        await bot.command(f"subscribe {words}", channel)
        await take_queued(store, channel)
    upstream.write(NEW, step_page("1.19", KEYS))
    assert (len(await posted("C1")), await posted("C2")) == (1, [])
    backup = read_backup(msgspec.json.encode(await back_up(store)), datetime.now(UTC))

    redis_server.client.flushall()
    upstream.write(NEW, step_page("1.19", KEYS, LOGS))
    await resync()
    await restore(store, backup)
    first, second = text_of(await posted("C1")), text_of(await posted("C2", days=8))
    assert [each in shown for shown in (first, second) for each in (KEYS, LOGS)] == [False, True, True, True]
    assert "Logs look" not in first + second


def test_neither_a_new_reader_nor_a_move_to_another_page_is_news():
    known = notes_catalog({EKS_NAME: EKS, "calendars/amazon-eks.md": calendar("1.41")})
    ledger = advance(Ledger(), known, NOW)
    ledger.projects["eks"].notes.clear()  # As if an older reader had found other notes in the same text.
    ledger = advance(ledger, known, NOW)
    moved = notes_catalog(
        {EKS_NAME: "== Kubernetes 1.42\n\n* Sails furl.\n", EKS_NAME.replace("standard", "extended"): EKS}
    )
    notes = advance(ledger, moved, NOW).projects["eks"].notes
    assert {line: any(each.key for each in seen.values()) for line, seen in notes.items()} == {
        "1.41": False,
        "1.42": True,
    }


def test_the_rest_of_a_page_that_was_first_read_cut_off_is_no_news():
    ledger = advance(Ledger(), notes_catalog({KARPENTER_NAME: KARPENTER.partition("### Upgrading to `1.2")[0]}), NOW)
    notes = advance(ledger, notes_catalog({KARPENTER_NAME: KARPENTER}), NOW).projects["karpenter"].notes
    assert [each.key for each in notes["1.1"].values()] == ["", ""]
