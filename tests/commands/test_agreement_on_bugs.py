"""Commands give one answer about a bug, and one order of what breaks, on invented notes and on the real ones."""

import pytest

from bot.catalog.bugs import later_fixes
from bot.commands.command import LookupContext
from bot.commands.lookups import look_up
from bot.model.source import Freshness
from bot.model.subscription import ALL, Options, Subscription, Topic
from bot.model.version import Version
from bot.notifications.digest import preview
from bot.notifications.selection import Reason, Selector
from bot.render.answer import plain
from bot.reports.fixed import cluster_fix, find_subject
from bot.reports.release import highlights
from bot.reports.risks import assess_risks
from tests.builders import NOW, catalog, change, context, snapshot
from tests.reports.world import chosen, report

BUG = {"kinds": ("bug",)}
INVENTED = catalog(
    change(1, "Removed the `tide_total` metric.", "1.34.0"),
    change(2, "Pods with two hulls are now rejected.", "1.34.0"),
    change(3, "The kubelet will refuse to start on a raft.", "1.34.0"),
    change(4, "kubelet: removed the `--warp` flag.", "1.34.0"),
    change(5, "Fixed a 1.34 regression that restarted pods.", "1.34.2 1.35.0", **BUG),
    change(6, "Fixed a regression in docking.", "1.33.2 1.34.2 1.35.0", **BUG),
    change(7, "Fixed pods that got stuck at low tide.", "1.34.2 1.35.0", **BUG),
    change(8, "Pod statuses no longer include the tide.", "1.34.2 1.35.0", **BUG),
    change(9, "Fixed a 1.34.2 regression in probes.", "1.34.3 1.35.0", **BUG),
    change(10, "Added a horn.", "1.34.2 1.35.0"),
)


@pytest.fixture(params=["invented", "real"])
def known(request):
    return INVENTED if request.param == "invented" else request.getfixturevalue("real_catalog")


def ids(bugs):
    return [bug.change.id for bug in bugs]


@pytest.mark.parametrize(("start", "target"), [("1.34.0", "1.34.1"), ("1.33.2", "1.34.1"), ("1.33.0", "1.34.2")])
def test_upgrade_and_risks_list_the_same_known_issues(known, start, target):
    upgrade, risks = report(start, target, known), assess_risks(known, chosen(target), Freshness(NOW), NOW)
    assert ids(risks.known_issues)
    assert ids(bug for bug in upgrade.known_issues if upgrade.shows(bug.change)) == ids(risks.known_issues)
    assert ids(upgrade.maybe_issues) == ids(risks.maybe_issues)


def test_upgrade_release_and_digests_order_breaking_changes_alike(known):
    release = Version(34)
    everything = Subscription(Topic(ALL), Options(breaking=True), NOW, "U1")
    digest = preview(Selector(known), [release], [everything])
    orders = [
        [note.id for note in report("1.33.0", "1.34.0", known).breaking],
        [note.id for note in highlights(known, release).groups["breaking"]],
        [item.change.id for item in digest.items if item.reason == Reason.BREAKING],
    ]
    shared = set.intersection(*map(set, orders))
    in_upgrade, in_release, in_digest = ([each for each in order if each in shared] for order in orders)
    assert len(shared) >= 4
    assert in_upgrade == in_release == in_digest


@pytest.mark.parametrize("name", ["1.33.1", "1.34.1", "1.34.2"])
def test_search_fixed_and_reports_agree_on_which_bugs_a_version_has(known, name):
    version = Version.parse(name)
    in_search = later_fixes(known, version)
    upgrade = report(name, name, known)
    listed = [bug for bug in (*upgrade.known_issues, *upgrade.other_bugs) if not bug.change.known_issue]
    assert listed
    assert set(ids(listed)) <= set(in_search)
    for note in map(known.by_id.get, in_search):
        if note.prs and known.by_pr[note.prs[0]] == [note]:
            subject = find_subject(known, note.prs[0])
            assert cluster_fix(known, subject, chosen(name)).state in ("affected", "unknown")


def test_a_version_has_only_the_bugs_that_began_by_then():
    assert set(later_fixes(INVENTED, Version(34, 1))) == {"5", "6", "7", "8"}


async def test_a_backported_change_of_behavior_fixes_a_bug():
    result = await look_up("fixed #8 1.34.1", LookupContext(snapshot(INVENTED), Freshness(NOW), NOW))
    assert result.json()[0]["state"] == "affected"


LINGERING = catalog(
    change(1, "Fixed a 1.34 regression that restarted pods.", "1.34.2 1.35.0", **BUG),
    change(2, "Fixed a 1.34 regression in secrets.", "1.35.1", **BUG),
    change(3, "Fixed a kube-apiserver startup failure during upgrade.", "1.34.3 1.35.0", **BUG),
    releases="1.33.1",
)


async def headline(text):
    return (await look_up(text, LookupContext(snapshot(LINGERING), Freshness(NOW), NOW))).headline


async def test_the_patch_that_is_advised_is_the_first_that_is_not_called_unsafe():
    first, last = await headline("is 1.34.1 safe"), await headline("is 1.34.3 safe")
    assert first.startswith("No:")
    assert first.endswith("Take 1.34.3 or later. No known patch of 1.34 fixes #2.")
    assert (await headline("is 1.34.2 safe")).startswith("No:")
    assert last.startswith("Unknown:")
    assert "still has a 1.34 regression in secrets" in last
    assert report("1.33.1", "1.34.3", LINGERING).hops[-1].at_least == Version(34, 3)


async def test_an_upgrade_opens_with_the_item_that_its_notification_names():
    result = await look_up("upgrade 1.33.2 1.34.3", context(INVENTED, extent="opening"))
    first_line = plain(result.answer().blocks[0].body)
    assert first_line.startswith("Upgrade 1.33.2 → 1.34.3: ")
    assert result.headline.startswith(first_line.rstrip("."))
