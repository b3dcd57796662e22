"""Answers for many clusters, and patterns of their names."""

import pytest

from bot.model.analysis import Breaking, Fix, NoteAnalysis
from bot.model.support import Affected, Cve
from bot.model.version import Version
from bot.store import inventories, watches
from tests.builders import catalog, change, snapshot
from tests.user import text_of

CVE = Cve(
    "CVE-2030-0001", "A hole", "https://example.test/1", "High", (Version(33, 4),),
    (Affected(Version(33, 1), Version(33, 3)),)
)  # fmt: skip
BUG = change(
    70001,
    "Fixed a regression.",
    "1.34.2",
    analysis=NoteAnalysis(fix=Fix(serious="regression", regression=True, introduced_in=(Version(34),))),
)
FEATURE = change(70002, "Added a widget.", "1.34.0")
REMOVAL = change(
    70003,
    "Removed the --old flag.",
    "1.34.0",
    kinds=("bug",),
    analysis=NoteAnalysis(breaking=Breaking("flag", "removes a flag")),
)


@pytest.fixture(autouse=True)
async def _watched(bot, runtime):
    runtime.loader.snapshot = snapshot(catalog(BUG, FEATURE, REMOVAL, releases="1.32.0 1.33.4", cves=(CVE,)))
    prods = " ".join(f"eks-prod-{number} 1.33.3" for number in range(9))
    await bot.command(f"watch {prods} eks-lab 1.34.1 new 1.34.2 first 1.33.0 old 1.32.0")


async def stored(store, field):
    return {watch.name: getattr(watch, field) for watch in (await watches.load(store, "T1", "C1")).fleet.watches}


@pytest.mark.parametrize(
    ("command", "says"),
    [
        (f"fixed {CVE.id}", "13 clusters: 9 affected, 1 unknown, 2 fixed, 1 never had this bug"),
        (f"which clusters are affected by {CVE.id}", "9 affected"),
        ("fixed #70001", "1 affected, 1 fixed, 11 never had this bug"),
        ("fixed #70001 old", "old (1.32.0) never had this bug"),
        ("fixed #70001 EKS-*", "10 clusters"),
        ("fixed #70002 old", "No: old (1.32.0) lacks #70002"),
        ("fixed #70003 old", "No: old (1.32.0) lacks #70003"),
        (CVE.id, "✅ fixed: eks-lab and new"),
        ("regression", "❌ affected: eks-lab (until 1.34.2)"),
        ("risks eks-prod-* new", "9 of 10 clusters should move"),
        ("risks gke-*", "No watched cluster matches"),
        ("upgrade eks-* 1.34", "Start with eks-prod-0"),
        ("upgrade eks-* 1.34 component:kubelet", "eks-* matches 10 clusters. Took the oldest"),
        ("regression from:eks-l* to:1.34", "eks-lab"),
        ("regression v:eks-*", "v:eks-prod-0,eks-lab"),
        ("watches *-prod-*", "9 clusters watched here"),
    ],
)
async def test_answers(bot, command, says):
    assert says in text_of(await bot.command(command))


async def test_long_lists_are_cut_and_a_press_away(bot):
    shown = await bot.command(f"fixed {CVE.id}")
    assert "and 3 more" in text_of(shown)
    assert "eks-prod-8" in text_of(await bot.click(shown, "All names"))


async def test_a_fleets_risks_have_one_menu(bot):
    assert "is known in old (1.32.0)" in text_of(await bot.click(await bot.command("risks"), "Details of", "old"))


async def test_patterns_change_watches(bot, store):
    await bot.command("watch eks-* on eks page <!subteam^S1|@oncall>")
    assert sum(map(bool, (await stored(store, "page")).values())) == 10
    assert list((await stored(store, "provider")).values()).count("EKS") == 10
    await bot.command("watch eks-prod-0 1.34.0 eks-prod-* 1.33")
    await bot.command("watch upgraded eks-prod-1* 1.33.4")
    assert [str(each) for each in (await stored(store, "version")).values()][:3] == ["1.34.0", "1.33.4", "1.33.0"]
    assert "nothing was changed" in text_of(await bot.command("unwatch old gke-*"))
    await bot.command("unwatch eks-*")
    assert list(await stored(store, "name")) == ["new", "first", "old"]


async def test_the_button_of_a_mixed_warning_asks_which_clusters(bot, store):
    await bot.click(await bot.command("watch upgraded"), "All are at 1.33.4")
    versions = await stored(store, "version")
    assert (versions["first"], versions["eks-prod-3"], versions["old"]) == (Version(33, 4), Version(33, 4), Version(32))


async def test_a_provider_is_named_and_dropped(bot, store):
    await bot.command("watch a 1.33.1-gke.1 b 1.33.2 c 1.33.3 on AKS")
    assert list((await stored(store, "provider")).values())[-3:] == ["GKE", "AKS", "AKS"]
    assert "nothing was changed" in text_of(await bot.command("watch a 1.33.1-gke.1 on aks"))
    assert "on eks, on gke or on aks" in text_of(await bot.command("watch b 1.33.2 on mars"))
    await bot.command("watch b on none")
    assert (await stored(store, "provider"))["b"] is None


async def test_patterns_end_tokens(bot, store):
    for name in ("eks-lab", "eks-new", "gke-new", "old"):
        await bot.command(f"connect {name}")
    assert "eks-new and gke-new has ended" in text_of(await bot.command("disconnect *-new"))
    await bot.command("unwatch eks-*")
    assert list((await inventories.load(store, "T1", "C1")).connections) == ["old"]
