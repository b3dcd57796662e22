"""Which CVEs and dates reach a watch, which of them page, and what an ack holds back."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from bot.model.analysis import Fix, NoteAnalysis
from bot.model.chosen import ChosenVersion
from bot.model.support import Affected, Calendar, Cve, ReleaseLine, ScheduledMinor
from bot.model.version import Version
from bot.model.watch import Fleet, WarningLog
from bot.notifications.ledger import advance
from bot.notifications.warnings import WarningPlanner
from bot.notifications.watches import parse_watch, with_request
from bot.render.cluster import ScanResults
from bot.render.thread import to_thread
from bot.render.warning import warning_answer
from bot.reports.accepted import ack_of
from bot.reports.fixed import find_subject
from tests.builders import NOW, catalog, change
from tests.slack_limits import message_faults, objects
from tests.user import text_of

PAGED = "<!subteam^S012AB3CD>"
OLD = Cve(
    "CVE-2029-0001", "An old hole", "https://example.test/0", "High", affected=(Affected(None, None),), in_feed=True
)
HIGH = Cve(
    "CVE-2030-0001", "A hole", "https://example.test/1", "High", (Version(33, 4), Version(34, 1)),
    (Affected(Version(33), Version(33, 3)), Affected(Version(34), Version(34))), in_feed=True,
)  # fmt: skip
UNPATCHED = replace(HIGH, fixed=())
ADVISORY = change(1, f"{HIGH.id}: A hole", "1.33.4", advisory=True, cves=(HIGH.id,))
FIX = change(1, f"Fixed {HIGH.id}.", "1.33.4", cves=(HIGH.id,))
PANIC = change(2, "Fixed a panic.", "1.33.4", analysis=NoteAnalysis(fix=Fix(serious="panic")))
URGENT = change(3, "Move the file first.", "1.33.4", urgent=True)
RESTARTS = change(5, "Fixed a regression in which StatefulSet pods restarted when upgrading.", "1.33.4")


class Channel:
    def __init__(self, words="prod 1.33.3 page S012AB3CD"):
        self.fleet, self.positions, self.ledger = Fleet("T1", "C1"), {}, None
        self.hears()
        self.watch(words)

    def watch(self, words):
        fleet = with_request(self.fleet, parse_watch(words), self.catalog, NOW)
        self.positions = WarningPlanner(self.catalog, self.ledger, NOW).logs_after(self.fleet, fleet, self.positions)
        self.fleet = fleet

    def ack(self, name):
        clusters = [ChosenVersion.of(watch) for watch in self.fleet.watches]
        self.fleet = replace(self.fleet, acks=(ack_of(find_subject(self.catalog, name), clusters, "U1", NOW),))

    def hears(self, *news, days=0, **fields):
        """The text of the one message that those notes and CVEs bring."""
        changes, cves = [each for each in news if not isinstance(each, Cve)], [e for e in news if isinstance(e, Cve)]
        cves = cves if any(cve.id == OLD.id for cve in cves) else [OLD, *cves]
        self.catalog = catalog(*changes, releases="1.30.0 1.32.0 1.33.3 1.34.0", cves=tuple(cves), **fields)
        now = NOW + timedelta(days=days)
        self.ledger = advance(self.ledger, self.catalog, now)
        planner = WarningPlanner(self.catalog, self.ledger, now)
        warnings, self.positions = planner.plan(self.fleet, self.positions)
        assert planner.plan(self.fleet, self.positions).warnings == []
        self.messages = (
            to_thread(warning_answer(warnings, {}, now.date(), ScanResults(now, {}, set()))) if warnings else []
        )
        assert not any(map(message_faults, self.messages))
        return text_of([message["blocks"] for message in self.messages])


@pytest.mark.parametrize(
    ("news", "pages"),
    [
        ([PANIC], False),
        ([URGENT], True),
        ([HIGH], True),
        ([ADVISORY, HIGH], True),
        ([ADVISORY, replace(HIGH, severity="Medium")], False),
        ([replace(HIGH, severity=None)], False),
        ([replace(HIGH, severity="Critical", fixed=(), affected=(), status="unfixed")], True),
        ([replace(HIGH, fixed=(), affected=())], False),
    ],
)
def test_a_page_needs_cause_and_a_ping_does_not(news, pages):
    heard = Channel().hears(*news)
    assert heard
    assert (PAGED in heard) == pages
    assert PAGED in Channel("prod 1.33.3 ping S012AB3CD").hears(*news)


def test_a_cve_reaches_those_that_it_affects_or_may():
    heard = Channel("eu 1.33.3 us 1.34.0 patched 1.33.4 spared 1.32.0 ancient 1.30.0").hears(HIGH)
    assert heard.count("New advisory") == 1
    assert "Affected: eu, on 1.33.3 · fixed in 1.33.4\nAffected: us, on 1.34.0 · fixed in 1.34.1" in heard
    assert "may be affected: ancient" in heard
    assert not any(word in heard for word in ("patched", "spared", OLD.id))
    assert Channel().hears(replace(HIGH, separate=True, fixed=(), affected=())) == ""


@pytest.mark.parametrize("noted", [ADVISORY, FIX])
@pytest.mark.parametrize("feed_first", [True, False])
def test_a_cve_is_told_once_whichever_source_comes_first(noted, feed_first):
    channel = Channel()
    assert PAGED in (channel.hears(HIGH) if feed_first else channel.hears(noted, replace(HIGH, in_feed=False)))
    assert channel.hears(noted, HIGH) == ""
    later = channel.hears(noted, HIGH, PANIC)
    assert HIGH.id not in later
    assert PAGED not in later


def test_another_lines_advisory_reaches_a_line_that_gets_no_patch():
    cve = replace(HIGH, fixed=(Version(34, 1),), in_feed=False)
    heard = Channel().hears(change(1, ADVISORY.text, "1.34.1", advisory=True, cves=(cve.id,)), cve)
    assert PAGED in heard
    assert "no patch exists for 1.33" in heard


def test_a_rating_that_comes_later_is_told_only_to_page():
    paging, quiet = Channel(), Channel("prod 1.33.3")
    for channel in (paging, quiet):
        assert PAGED not in channel.hears(FIX, replace(HIGH, severity=None, in_feed=False))
    assert PAGED in paging.hears(FIX, HIGH)
    assert quiet.hears(FIX, HIGH) == ""


def test_what_an_earlier_k8snotes_told_is_not_told_again():
    channel = Channel()
    channel.positions = {"prod": WarningLog(sent=("1.33.4", f"1.33.4 {HIGH.id}"))}
    assert channel.hears(ADVISORY, HIGH) == ""


def test_a_cve_is_history_to_a_later_watch_but_news_to_a_cluster_that_upgrades_into_it():
    channel = Channel("early 1.32.0")
    assert channel.hears(HIGH) == ""
    channel.watch("late 1.33.3")
    assert channel.hears(HIGH) == ""
    channel.watch("early 1.33.2")
    assert "Affected: early, on" in channel.hears(HIGH)


def test_a_corrected_pr_number_pages_nobody_again():
    channel = Channel()
    channel.hears(URGENT)
    assert channel.hears(change(9, URGENT.text, "1.33.4", urgent=True)) == ""


def test_an_accepted_risk_is_silent_until_it_is_worse_or_has_a_fix():
    channel, medium = Channel(), replace(OLD, severity="Medium")
    channel.hears(medium)
    channel.ack(OLD.id)
    assert channel.hears(replace(OLD, severity="Low")) == channel.hears(replace(OLD, severity=None)) == ""
    assert f"{PAGED} \n🔒 *No longer accepted, as it is now rated High" in channel.hears(OLD)
    channel.ack(OLD.id)
    assert "1.33 now has a fix" in channel.hears(replace(OLD, fixed=(Version(33, 4),)))


def test_an_accepted_note_leaves_a_patchs_warning():
    channel = Channel()
    channel.catalog = catalog(URGENT)
    channel.ack(3)
    heard = channel.hears(URGENT, PANIC)
    assert "1 risk that this channel has accepted" in heard
    assert PAGED not in heard


@pytest.mark.parametrize(("left", "pages"), [(30, False), (7, True), (0, True), (-40, False)])
def test_only_the_last_week_of_support_pages(left, pages):
    heard = Channel().hears(support=(ScheduledMinor(33, NOW.date() + timedelta(days=left)),))
    assert "end of life" in heard
    assert (PAGED in heard) == pages


def aks(standard, extended):
    cycle = ReleaseLine(
        "1.33", end_of_life=NOW.date() + timedelta(standard), extended_end=NOW.date() + timedelta(extended)
    )
    return {"calendars": [Calendar("azure-kubernetes-service", (cycle,))]}


def test_a_providers_two_dates_are_told_apart():
    channel = Channel("prod 1.33.3 on aks")
    heard = {day: text for day in range(0, 500, 10) if (text := channel.hears(days=day, **aks(100, 465)))}
    assert list(heard) == [10, 70, 100, 380, 440, 460, 470]
    assert "AKS standard support for 1.33 ends in 90 days" in heard[10]
    assert "AKS extended support for 1.33 ends in 85 days" in heard[380]


@pytest.mark.parametrize("dates", [(20, 385), (-100, 265), (-300, 65), (-500, -135)])
def test_dates_that_become_known_bring_one_message(dates):
    channel = Channel("prod 1.33.3 on aks")
    assert channel.hears() == ""
    assert channel.hears(**aks(*dates)).count("⏳") == 1
    assert channel.hears(days=1, **aks(*dates)) == ""


def test_a_large_fleet_gets_short_lists_and_one_button_for_its_upgrade():
    channel = Channel(" ".join(f"c{number:02} 1.33.3" for number in range(25)))
    assert "c00, c01, c02, c03, c04 and 20 more" in channel.hears(PANIC)
    labels = [item["text"]["text"] for item in objects(channel.messages) if item.get("type") == "button"]
    assert labels == ["Already upgraded: all 25", "Risks", "Accept #2"]


@pytest.mark.parametrize("notes", [PANIC, change(4, "Tidied a log.", "1.33.4")])
def test_the_feeds_first_read_adds_nothing_to_a_patch_that_had_landed(notes):
    channel = Channel("prod 1.33.3 ping S012AB3CD")
    channel.hears(notes)
    channel.ledger = replace(channel.ledger, feed_read=False, old_cves=())  # As an earlier k8snotes stored it.
    assert channel.hears(notes, HIGH) == channel.hears(notes, HIGH, days=1) == ""
    assert HIGH.id in channel.hears(notes, HIGH, ADVISORY)


def test_an_advisory_added_to_an_old_release_is_not_lost_before_the_feed_has_it():
    channel, late = Channel("prod 1.33.1 page S012AB3CD"), replace(HIGH, fixed=(Version(33, 3),))
    advisory = change(1, ADVISORY.text, "1.33.3", advisory=True, cves=(HIGH.id,))
    heard = channel.hears(advisory, replace(late, in_feed=False)) + channel.hears(advisory, late)
    assert heard.count(PAGED) == 1
    assert HIGH.id in channel.ledger.cves


def test_a_fix_that_moves_to_a_later_patch_is_told_again():
    channel = Channel()
    channel.hears(HIGH)
    channel.watch("prod 1.33.4")
    heard = channel.hears(replace(HIGH, fixed=(Version(33, 6),), affected=()))
    assert PAGED in heard
    assert "fixed in 1.33.6" in heard
    assert channel.hears(replace(HIGH, fixed=(Version(33, 5),), affected=())) == ""


@pytest.mark.parametrize(("by_way_of", "pages"), [("1.33.3", False), ("1.33.4", True)])
def test_an_upgrade_brings_back_only_a_cve_that_the_cluster_had_escaped(by_way_of, pages):
    channel = Channel()
    channel.hears(HIGH)
    channel.watch(f"prod {by_way_of}")
    channel.watch("prod 1.34.0")
    heard = channel.hears(HIGH)
    assert (bool(heard), PAGED in heard) == (pages, pages)


def test_a_line_between_two_that_an_advisory_names_may_be_affected():
    assert "may be affected" in Channel().hears(replace(HIGH, fixed=(Version(32, 1), Version(34, 1)), affected=()))


@pytest.mark.parametrize(
    ("before", "after", "pages"),
    [
        ("High", {"severity": "Critical"}, True),
        ("Low", {"severity": "Medium"}, False),
        ("High", {"fixed": (Version(34, 1),)}, True),
    ],
)
def test_a_risk_that_was_told_and_accepted_is_told_when_it_returns(before, after, pages):
    channel, cve = Channel(), replace(UNPATCHED, severity=before)
    channel.hears(cve)
    channel.ack(cve.id)
    heard = channel.hears(replace(cve, **after))
    assert "No longer accepted" in heard
    assert (PAGED in heard) == pages


ONLY_NEWER = replace(HIGH, fixed=(Version(36, 1),), affected=(Affected(Version(36), Version(36)),))
ALSO_OURS = replace(ONLY_NEWER, affected=(Affected(Version(33), Version(33, 9)), *ONLY_NEWER.affected))


def test_an_ack_given_while_unknown_lapses_once_the_cluster_is_affected():
    channel = Channel()
    assert "may be affected" in channel.hears(ONLY_NEWER)
    channel.ack(HIGH.id)
    heard = channel.hears(ALSO_OURS)
    assert PAGED in heard
    assert "now known to affect 1.33.3" in heard
    channel.ack(HIGH.id)
    assert channel.hears(ALSO_OURS) == ""


def test_an_ack_lapses_only_for_the_cluster_that_is_newly_affected():
    channel = Channel("eu 1.33.3 us 1.34.0 page S012AB3CD")
    channel.hears(replace(UNPATCHED, affected=HIGH.affected[1:]))
    channel.ack(HIGH.id)
    heard = channel.hears(UNPATCHED)
    assert "Affected: eu, on" in heard
    assert "us, on" not in heard


def test_an_ack_of_what_affects_every_version_outlasts_an_upgrade():
    channel = Channel()
    channel.ack(OLD.id)
    channel.watch("prod 1.34.0")
    assert channel.hears() == ""


def test_a_later_cluster_gets_the_channels_pager_unless_it_names_its_own():
    channel = Channel("page S012AB3CD")
    for words in ("later 1.33.3", "quiet 1.33.3 page off", "own 1.33.3 page S099ZZ9ZZ", "quiet 1.33.2", "last 1.33.3"):
        channel.watch(words)
    pagers = {watch.name: watch.page and watch.page.id for watch in channel.fleet.watches}
    assert pagers == {"later": "S012AB3CD", "quiet": None, "own": "S099ZZ9ZZ", "last": "S012AB3CD"}
    channel.watch("page off")
    channel.watch("after 1.33.3")
    assert not any(watch.page for watch in channel.fleet.watches)


@pytest.mark.parametrize("at_first", [ONLY_NEWER, replace(ALSO_OURS, severity=None)])
def test_a_cve_from_before_the_watch_pages_once_it_turns_out_to_be_cause(at_first):
    channel = Channel("other 1.34.0")
    channel.hears(at_first)
    channel.watch("late 1.33.3 page S012AB3CD")
    assert channel.hears(at_first) == ""
    assert PAGED in channel.hears(ALSO_OURS)


def test_an_ack_lapses_for_an_older_line_that_is_watched_later_and_then_named():
    channel = Channel("us 1.34.0")
    channel.hears(replace(UNPATCHED, affected=HIGH.affected[1:]))
    channel.ack(HIGH.id)
    channel.watch("eu 1.33.3")
    assert "Affected: eu, on" in channel.hears(UNPATCHED)


@pytest.mark.parametrize(
    ("news", "notification"),
    [
        ([PANIC, RESTARTS], "1.33.4 fixes a StatefulSet regression, and 1 more"),
        ([change(6, "Fixed a deadlock at dawn.", "1.33.4")], "1.33.4 fixes a deadlock at dawn"),
        ([RESTARTS, URGENT, FIX, HIGH], f"1.33.4 fixes {HIGH.id} (High): “A hole”, and 2 more"),
        ([URGENT, FIX, replace(HIGH, severity="Low")], "1.33.4 has an urgent note: “Move the file first”, and 1 more"),
    ],
)
def test_a_patchs_notification_names_the_worst_thing(news, notification):
    channel = Channel()
    channel.hears(*news)
    assert channel.messages[0]["text"] == f"prod: {notification}"


@pytest.mark.parametrize("noted", [[], [ADVISORY]])
def test_a_cves_warning_gives_its_mitigation(noted):
    assert "Close the hatch" in Channel().hears(*noted, replace(HIGH, mitigation="Close the hatch."))
