"""The report for a cluster that has sent an inventory."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from bot.catalog.lifecycles import with_lifecycles
from bot.commands.running import run_command
from bot.model.connection import ClusterConnection
from bot.model.inventory import ApiUse, ClusterInventory, FlagUse, GateUse, SettingsUse, Unread
from bot.model.lifecycle import ApiRemoval, Event, Replacement
from bot.model.version import Version
from bot.model.watch import Watch
from bot.render.slack import to_messages
from bot.store import inventories, outbox
from tests.builders import NOW, change, context
from tests.reports.world import CHANGES, GUIDE, WORLD
from tests.user import cited, text_of

KINDS = [f"Kite{letter}" for letter in "ABCDEFGHIJKL"]
KNOWN = replace(
    WORLD,
    changes=(*CHANGES, change(50, "Windows nodes need new oars.", "1.41.0", urgent=True)),
    api_removals=tuple(ApiRemoval("toys/v1beta1", kind, 41, GUIDE, (Replacement("toys/v1", 39),)) for kind in KINDS),
)
SAILS = Event("--sails", "flag", "removed", Version(41), GUIDE, ("kube-apiserver",), source="flag reference")
KNOWN = with_lifecycles(KNOWN, (*(event for event in WORLD.events if event.category != "api"), SAILS))


def kites(count):
    return tuple(
        ApiUse("toys/v1beta1", k, "applied", count=1, objects=(f"{k} shop/{k.lower()}",)) for k in KINDS[:count]
    )


@pytest.fixture
def ask(store):
    async def ask(words, **fields):
        inventory = ClusterInventory(1, "v1.40.3", **fields)
        writes = inventories.writes(
            store, await inventories.load(store, "T1", "C1"), {"prod": ClusterConnection(scanned=NOW)}
        )
        writes.append(inventories.inventory_write(store, "T1", "C1", "prod", inventory))
        await outbox.enqueue(store, "T1", "C1", (), writes=writes)
        watches = tuple(Watch("C1", name, Version(40, 3), NOW) for name in ("prod", "lab"))
        asked = context(KNOWN, caller=SimpleNamespace(team="T1", channel="C1", store=store), watches=watches)
        (message,) = to_messages("", (await run_command(f"upgrade {words}", asked)).blocks)
        return message

    return ask


async def test_it_opens_with_what_breaks_by_object_and_the_fix(ask):
    text = text_of([await ask("prod 1.41", apis=kites(1))])
    opening = text.partition("In the notes")[0]
    for words in ("blocked: 1 thing breaks", "KiteA shop/kitea", "toys/v1"):
        assert words in opening
    assert "blocked" not in text_of([await ask("lab 1.41", apis=kites(1))])


async def test_many_findings_fit_one_screen_and_all_are_one_press_away(ask):
    text = text_of([await ask("prod 1.43", apis=kites(12))])
    assert len(text.split()) <= 450
    assert "This cluster (12)" in text
    assert all(f"shop/{kind.lower()}" in text for kind in KINDS)
    assert text_of([await ask("prod 1.43 section:cluster", apis=kites(12))]).count("Breaks:") == 12


async def test_only_what_the_scan_saw_unused_is_folded(ask):
    seen = await ask("prod 1.41", unused=("windows", "a-later-senders-topic"))
    assert 50 not in cited(seen)
    assert "1 on Windows, which prod does not use" in text_of([seen])
    assert 50 in cited(await ask("prod 1.41 section:folded", unused=("windows",)))
    unseen = await ask("prod 1.41", unread=(Unread("nodes", "forbidden"),))
    assert 50 in cited(unseen)
    assert "unverified: the nodes were not read" in text_of([unseen])


async def test_it_does_not_ask_to_unset_what_the_scan_saw_unset(ask):
    async def notes(**fields):
        return text_of([await ask("prod 1.41", **fields)]).partition("In the notes")[2]

    lines = tuple(SettingsUse(f"kube-{name}", (), False) for name in ("apiserver", "controller-manager", "scheduler"))
    unset = await notes(settings=lines)
    assert "Not seen set here; check nodes' own flags" in unset
    assert "Unset it" not in unset
    assert "--sails" not in unset
    in_part = await notes(settings=lines[1:])
    assert "check control-plane and node flags" in in_part
    assert "--sails" in in_part
    used = {"gates": (GateUse("kubelet", "Gone", True),), "flags": (FlagUse("kube-apiserver", "--sails"),)}
    for shown in await notes(), await notes(settings=lines, **used):
        assert "Unset it" in shown
        assert "--sails" in shown
