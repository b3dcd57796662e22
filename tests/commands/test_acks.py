"""Accepting a risk, through real Bolt."""

import pytest
from msgspec.structs import replace

from bot.model.analysis import Fix, NoteAnalysis
from bot.model.support import Affected, Cve
from bot.model.version import Version
from bot.store import watches
from tests.builders import catalog, change, snapshot
from tests.commands.test_watches import queued
from tests.user import text_of

OPEN = Cve("CVE-2030-0001", "A hole", "https://example.test/1", "Medium", affected=(Affected(None, None),))
HIGH = Cve("CVE-2030-0002", "A gap", "https://example.test/2", "High", (Version(33, 4),))
BUG = change(
    70001,
    "Fixed a 1.33 regression.",
    "1.33.4",
    prs=(70001, 70002),
    analysis=NoteAnalysis(fix=Fix(serious="regression", regression=True, introduced_in=(Version(33),))),
)


@pytest.fixture(autouse=True)
async def _watched(bot, runtime, store):
    runtime.loader.snapshot = snapshot(catalog(BUG, cves=(OPEN, HIGH)))
    await bot.command("watch eu 1.33.3 us 1.33.4")
    await queued(store)


async def acks(store):
    return {ack.subject: ack.reason for ack in (await watches.load(store, "T1", "C1")).fleet.acks}


@pytest.mark.parametrize(("severity", "in_opening"), [("Medium", False), ("High", True)])
async def test_a_cve_with_no_patch_is_in_an_opening_only_if_it_is_grave(bot, runtime, severity, in_opening):
    runtime.loader.snapshot = snapshot(catalog(BUG, cves=(replace(OPEN, severity=severity), HIGH)))
    assert ("no patch anywhere" in text_of(await bot.command("risks"))) is in_opening
    for report in ("risks eu", "risks us", "upgrade 1.33.3 1.33.4"):
        assert (OPEN.id in text_of(await bot.command(report))) is in_opening
        assert OPEN.id in text_of(await bot.command(f"{report} section:cves"))


async def test_an_old_undetermined_cve_is_left_to_its_section(bot, runtime):
    old, recent = (Cve(f"CVE-{year}-0009", "Fog", "https://example.test/9", status="fixed") for year in (2020, 2030))
    runtime.loader.snapshot = snapshot(catalog(BUG, cves=(old, recent, replace(HIGH, fixed=(Version(27, 1),)))))
    shown = text_of(await bot.command("risks 1.33.4"))
    assert "1 CVE could not be determined" in shown
    assert old.id in text_of(await bot.command("risks 1.33.4 section:undetermined"))


async def test_an_accepted_risk_leaves_the_headline_and_stays_a_press_away(bot, store):
    await bot.command("ack cve-2030-0002 in a lab, <!channel> &lt;!here&gt;")
    told = text_of(await queued(store))
    assert "<@U1> accepted" in told
    assert "Reason: in a lab" in told
    assert "<!" not in told
    assert "High" not in text_of(await bot.command("risks"))
    screen = await bot.command("risks eu")
    assert HIGH.id not in text_of(screen)
    assert "accepted by <@U1> on 20" in text_of(await bot.click(screen, "Accepted (1)"))
    assert HIGH.id in text_of(await bot.command("risks 1.33.3"))
    await bot.click(await bot.command("acks"), "Stop accepting", HIGH.id)
    assert HIGH.id in text_of(await bot.command("risks eu"))


async def test_a_button_accepts_and_a_second_press_changes_nothing(bot, runtime, store):
    runtime.loader.snapshot = snapshot(catalog(BUG, cves=(replace(OPEN, severity="High"), HIGH)))
    screen = await bot.command("risks us")
    await bot.command(f"ack {OPEN.id} no tenants")
    await bot.click(screen, f"Accept {OPEN.id}", user="U2")
    assert (await acks(store), len(await queued(store))) == ({OPEN.id: "no tenants"}, 1)
    await bot.click(await bot.click(await bot.command("risks eu"), "Accept a risk"), "Accept")
    assert list(await acks(store)) == [OPEN.id, HIGH.id]


async def test_any_of_a_changes_numbers_will_do(bot, store):
    await bot.command("ack #70002")
    assert "known regression" not in text_of(await bot.command("risks eu"))
    await bot.command("unack #70001")
    assert await acks(store) == {}


async def test_it_returns_when_a_fix_appears(bot, runtime):
    await bot.command(f"ack {OPEN.id}")
    runtime.loader.snapshot = snapshot(catalog(BUG, cves=(replace(OPEN, fixed=(Version(33, 9),)),)))
    assert f"{OPEN.id} was accepted, but 1.33 now has a fix" in text_of(await bot.command("risks us"))
    assert "Back in the headlines" in text_of(await bot.command("acks"))


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("ack CVE-2030-9999", "No advisory or note"),
        (f"ack {OPEN.id} {'x' * 301}", "300 characters"),
        (f"ack {OPEN.id} {HIGH.id}", "one CVE or pull request at a time"),
        (f"unack {OPEN.id}", "is not accepted here"),
        ("unack everything", "Give a CVE or a pull request"),
        ("ack timeout", "This was a search"),
    ],
)
async def test_a_mistake_changes_nothing(bot, store, command, says):
    assert says in text_of(await bot.command(command))
    assert await acks(store) == {}


async def test_only_editors_accept(bot, runtime, store):
    object.__setattr__(runtime, "settings", runtime.settings.model_copy(update={"editors": {"U9"}}))
    assert "not among those" in text_of(await bot.command(f"ack {OPEN.id}"))
    assert await acks(store) == {}
