from datetime import timedelta

import pytest
from msgspec.structs import replace

from bot.model.analysis import Fix, NoteAnalysis
from bot.model.catalog import Release
from bot.model.ledger import Ledger
from bot.model.support import Cve, ScheduledMinor
from bot.model.version import Version
from bot.model.watch import Fleet
from bot.notifications.warnings import EndOfLife, NextMinor, WarningPlanner
from bot.notifications.watches import parse_watch, with_request
from tests.builders import NOW, catalog, change

PANIC = change(2, "Fixed a panic.", "1.33.4", analysis=NoteAnalysis(fix=Fix(serious="panic")))
KUBEADM = change(3, "Fixed a crash.", "1.33.4", analysis=NoteAnalysis(fix=Fix(serious="crash"), audience="self-hosted"))
URGENT = change(4, "Move the file first.", "1.33.4", urgent=True)
CVE = Cve("CVE-2099-1000", "A made-up flaw", "https://example.test/1", "High", (Version(33, 4),))
LINES = catalog(releases="1.32.0 1.35.0")
END = NOW.date() + timedelta(days=100)


class Channel:
    def __init__(self, command, landed="", known=LINES):
        self.fleet, self.positions = Fleet("T1", "C1"), {}
        self.watch(command, landed, known)

    def watch(self, command, landed="", known=LINES):
        fleet = with_request(self.fleet, parse_watch(command), known, NOW)
        self.positions = WarningPlanner(known, ledger(landed), NOW).logs_after(self.fleet, fleet, self.positions)
        self.fleet = fleet

    def hears(self, known, landed="", days=0):
        planner = WarningPlanner(known, ledger(landed), NOW + timedelta(days=days))
        warnings, self.positions = planner.plan(self.fleet, self.positions)
        assert planner.plan(self.fleet, self.positions).warnings == []
        return [(notice, [watch.name for watch in watches]) for notice, watches in warnings]


def ledger(landed):
    return Ledger(landed=dict.fromkeys(landed.split(), NOW))


def test_clusters_that_lack_a_patch_share_its_warning():
    channel = Channel("eu 1.33.3 us 1.33.1 new 1.33.4 next 1.34.0 old 1.32.0")
    [(patch, names)] = channel.hears(catalog(PANIC, URGENT, change(5, releases="1.33.4"), cves=(CVE,)), "1.33.4")
    assert (names, patch.cves, patch.urgent, patch.fixes) == (["eu", "us"], (CVE,), (URGENT,), (PANIC,))


def test_a_dull_patch_is_silent_until_its_notes_say_more():
    channel = Channel("prod 1.33.3")
    assert channel.hears(catalog(change(5, releases="1.33.4")), "1.33.4") == []
    assert len(channel.hears(catalog(PANIC), "1.33.4")) == 1


def test_only_a_cve_or_an_urgent_note_is_worth_a_second_message():
    channel = Channel("prod 1.33.3")
    channel.hears(catalog(PANIC), "1.33.4")
    assert channel.hears(catalog(PANIC, KUBEADM), "1.33.4") == []
    [(patch, _)] = channel.hears(catalog(PANIC, URGENT, cves=(CVE,)), "1.33.4")
    assert (patch.late, patch.cves, patch.urgent, patch.fixes) == (True, (CVE,), (URGENT,), ())


def test_history_is_not_replayed():
    known = catalog(PANIC, releases="1.34.0")
    assert Channel("prod 1.33.3").hears(known) == []
    assert Channel("prod 1.33.3", landed="1.33.4 1.34.0").hears(known, "1.33.4 1.34.0") == []
    moved = Channel("prod 1.32.0")
    moved.watch("prod 1.33.3", landed="1.33.4")
    assert moved.hears(known, "1.33.4") == []


def test_a_pipelines_update_loses_and_repeats_nothing():
    channel = Channel("prod 1.33.2")
    channel.watch("prod 1.33.3", landed="1.33.4")
    assert len(channel.hears(catalog(PANIC), "1.33.4")) == 1
    channel.watch("prod 1.33.3", landed="1.33.4")
    assert channel.hears(catalog(PANIC), "1.33.4") == []


def test_a_provider_looks_after_kubeadm():
    assert [names for _, names in Channel("eks 1.33.3-eks-1 own 1.33.3").hears(catalog(KUBEADM), "1.33.4")] == [["own"]]
    [(patch, _)] = Channel("eks 1.33.3-eks-1").hears(catalog(KUBEADM, PANIC), "1.33.4")
    assert (patch.fixes, patch.hidden) == ((PANIC,), 1)


def test_only_the_final_of_the_very_next_minor_is_announced():
    channel = Channel("prod 1.33.3 old 1.32.0")
    assert channel.hears(catalog(releases="1.33.3 1.34.0-rc.1"), "1.34.0-rc.1") == []
    assert channel.hears(catalog(releases="1.33.3 1.34.1"), "1.34.0 1.34.1") == [(NextMinor(Version(34)), ["prod"])]


@pytest.mark.parametrize(
    ("days", "warned"), [(range(200), [10, 70, 93, 100]), ([0, 95, 96, 300, 301], [95, 300]), ([80, 60], [80])]
)
def test_each_end_of_life_reminder_is_sent_once_and_never_as_a_backlog(days, warned):
    channel, known = Channel("prod 1.33.3"), catalog(releases="1.33.3", support=(ScheduledMinor(33, END),))
    heard = [(day, notice) for day in days for notice, _ in channel.hears(known, days=day)]
    assert heard == [(day, EndOfLife(33, END, own=False)) for day in warned]


def test_a_managed_cluster_is_reminded_only_of_its_own_date():
    channel, known = Channel("prod 1.33.3-gke.1"), catalog(releases="1.33.3", support=(ScheduledMinor(33, END),))
    assert channel.hears(known, days=101) == []
    own = END + timedelta(days=5)
    channel.watch(f"prod eol {own}")
    channel.watch("prod 1.33.4")
    assert channel.hears(known, days=101) == [(EndOfLife(33, own, own=True), ["prod"])]
    channel.watch("prod 1.34.0")
    assert (channel.fleet.watches[0].provider, channel.fleet.watches[0].end_of_life) == ("GKE", None)


def test_a_watch_that_began_between_the_json_and_the_changelog_hears_of_the_cve():
    full = catalog(PANIC, URGENT, cves=(CVE,))
    early = replace(full, cves=(), releases=(*full.releases[:-1], Release(Version(33, 4), "json")))
    channel = Channel("prod 1.33.3", "1.33.4", early)
    assert channel.hears(early, "1.33.4") == []
    [(patch, _)] = channel.hears(full, "1.33.4")
    assert (patch.cves, patch.urgent) == ((CVE,), ())
