"""A fleet at a glance."""

from datetime import timedelta

from bot.model.connection import ClusterConnection, UpgradeReadiness
from bot.model.subscription import Group
from bot.model.version import Version
from bot.model.watch import Watch
from bot.render.answer import plain
from bot.render.fleet_status import deadline_line, detail_rows, glance_rows, group_sentences, status_json, tally
from bot.reports.fleet_status import fleet_status
from tests.builders import NOW, catalog

SOON, LATER, PAST = (NOW.date() + timedelta(days) for days in (30, 300, -5))


def scanned(version, age=0, **found):
    readiness = UpgradeReadiness("v", version, Version(version.minor + 1), unverified=(), **found)
    return ClusterConnection(scanned=NOW - timedelta(age), readiness=readiness)


def fleet():
    watches = [Watch("C1", f"web-{patch}", Version(34, patch), NOW, end_of_life=LATER) for patch in range(1, 7)]
    connections = {each.name: scanned(each.version, review=each.version.patch) for each in watches}
    watches += [
        Watch("C1", "shop", Version(34, 1), NOW, end_of_life=LATER, page=Group("S1", "oncall")),
        Watch("C1", "quiet", Version(34, 1), NOW, end_of_life=LATER),
        Watch("C1", "lab", Version(33, 2), NOW, end_of_life=SOON),
        Watch("C1", "attic", Version(32, 2), NOW, end_of_life=PAST),
        Watch("C1", "cloud", Version(34, 2), NOW, provider="AKS"),
    ]
    connections |= {"shop": scanned(Version(34, 1), blockers=("gitRepo",)), "quiet": scanned(Version(34, 1), age=4)}
    return fleet_status(watches, connections, catalog(releases="1.33.2 1.34.6 1.35.0"), NOW)


def test_alike_clusters_share_a_line_and_the_worst_come_first():
    assert [plain(row) for row in glance_rows(fleet(), NOW)] == [
        f"shop: 🛑 blocked for 1.35 by gitRepo · 1.34.1 · support until {LATER}",
        f"attic: not scanned · 1.32.2 · support ended {PAST}",
        f"lab: not scanned · 1.33.2 · support until {SOON}",
        f"quiet: ⚠️ unverified for 1.35, ⚠️ scans have stopped · 1.34.1 · support until {LATER}",
        "cloud: not scanned · AKS 1.34.2 · AKS's end of life unknown",
        "web-1, web-2, web-3, web-4 and 2 more: 🔎 ready for 1.35, some to review · 1.34.1 to 1.34.6 · "
        f"support until {LATER}",
    ]


def test_the_totals_and_the_next_deadline():
    assert tally(fleet()) == "1 blocked, 1 unverified, 6 ready, 3 not scanned; 1 out of support"
    assert plain(deadline_line(fleet())).startswith(f"Next deadline, for lab: Your own support for 1.33 ends on {SOON}")
    assert group_sentences(fleet()) == ["Pages @oncall for 1 cluster and nobody for 10."]


def test_details_and_json_leave_out_no_cluster():
    details = "\n".join(map(plain, detail_rows(fleet(), NOW)))
    assert all(words in details for words in ("web-6", "6 to review", "pages @oncall", "5 patches behind"))
    verdicts = {each.watch.name: status_json(each, NOW)["verdict"] for each in fleet()}
    assert [verdicts[name] for name in ("shop", "lab", "quiet", "web-1")] == ["blocked", *["unverified"] * 2, "ready"]


def test_the_last_day_of_support_is_not_past_it():
    watch = Watch("C1", "lab", Version(33, 2), NOW, end_of_life=NOW.date())
    clusters = fleet_status([watch], {}, catalog(releases="1.33.2"), NOW)
    assert f"1.33.2 · end of life {NOW.date()}" in plain(detail_rows(clusters, NOW))
