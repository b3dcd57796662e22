from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from bot.model.analysis import Breaking, Fix, NoteAnalysis
from bot.model.change import Change, Entry
from bot.model.subscription import Options, Subscriber, Timetable
from bot.model.version import Version
from bot.notifications.ledger import advance
from bot.notifications.planning import News, plan
from bot.notifications.selection import Reason
from bot.notifications.subscriptions import parse_request, with_topics, without_topics
from tests.builders import NOW, catalog, change

PANIC = NoteAnalysis(fix=Fix(serious="panic"))


class Channel:
    """One channel, and an upstream that starts with 1.33.0, 1.34.0 and 1.35.0-alpha.1. NOW is a Monday noon."""

    def __init__(self, *requests):
        self.now, self.ledger, self.subscriber = NOW, None, Subscriber("T1", "C1")
        self.sync()
        for request in requests:
            self.subscribe(request)

    def subscribe(self, text):
        request = parse_request(text)
        timetable = request.when and Timetable(request.when.at, "UTC", request.when.weekday)
        options = Options(timetable, request.ping, request.prereleases, request.breaking, request.minimal)
        self.now += timedelta(seconds=1)
        self.subscriber = with_topics(self.subscriber, request.topics, options, "U1", self.now)

    def sync(self, *changes, **code):
        self.now += timedelta(seconds=1)
        self.catalog = catalog(*changes, releases="1.33.0 1.34.0 1.35.0-alpha.1")
        self.ledger = advance(self.ledger, self.catalog, self.now, **code)

    def digest(self, **wait):
        self.now += timedelta(**wait)
        news, subscriber = News(self.catalog, self.ledger), self.subscriber
        digest, log = plan(news, subscriber.subscriptions, subscriber.log, self.now)
        self.subscriber = replace(subscriber, log=log)
        return digest

    def heard(self, **wait):
        digest = self.digest(**wait)
        return [item.change.id for item in digest.items] if digest else []

    def hears(self, *changes, **code):
        self.sync(*changes, **code)
        return self.heard()


def note(pr, releases="1.34.1", sigs="node", text="Fixed a fault.", **fields):
    return change(pr, text, releases, sigs=tuple(sigs.split()), **fields)


def unnumbered(digest, text, **fields):
    release = Version(34, 1)
    return Change(f"n{digest}", text, (Entry(release, (), digest),), (release,), **fields)


RELEASE = (
    note(1, urgent=True),
    note(2, deprecation=True),
    note(3, analysis=PANIC),
    note(4, text="Reworked the `SystemCgroups` script."),
    note(5, analysis=NoteAnalysis(breaking=Breaking("flag", "removes a flag"))),
    note(6, sigs="auth", cves=("CVE-2030-0001",)),
    note(7, sigs="auth", urgent=True),
    note(8, sigs="", urgent=True),
    note(9, sigs="", deprecation=True),
    note(10, sigs="auth", analysis=PANIC, text="Fixed a panic on `podIPs`."),
    note(11, urgent=True, analysis=NoteAnalysis(audience="developers")),
)


@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        (["node"], [6, 1, 8, 2, 3, 11]),
        (["node minimal"], [1, 8, 2, 11]),
        (["node minimal breaking"], [1, 8, 2, 5, 11]),
        (["all"], [6, 1, 7, 8, 2, 9, 3, 10, 11]),
        (["node", "all"], [6, 1, 7, 8, 2, 9, 3, 10, 11]),
        (["storage"], [6, 8]),
        (['"cgroup" minimal'], [8, 4]),
        (['"ip" minimal'], [8, 10]),
    ],
)
def test_a_digest_holds_what_was_asked_for_once_and_the_worst_first(requests, expected):
    channel = Channel(*requests)
    assert channel.hears(*RELEASE) == list(map(str, expected))
    assert channel.digest() is None


def test_the_rest_is_counted():
    channel = Channel("node")
    channel.sync(*RELEASE)
    digest = channel.digest()
    assert (digest.other_urgent, digest.others, digest.late) == (1, 2, False)


def test_a_digest_names_and_counts_all_that_landed_even_with_no_note_in_it():
    channel = Channel("node daily")
    channel.sync(note(1, analysis=PANIC), note(2, "1.35.0", sigs="auth", urgent=True))
    digest = channel.digest(days=1)
    assert (digest.releases, digest.other_urgent) == ((Version(35), Version(34, 1)), 1)


def test_an_earlier_release_is_not_named_for_a_note_that_a_new_one_has():
    channel = Channel("node")
    assert channel.hears(note(1)) == []
    channel.sync(note(1, "1.34.1 1.35.0", urgent=True))
    digest = channel.digest()
    assert digest.releases == digest.items[0].releases == (Version(35),)


def test_a_scheduled_digest_is_no_addition_though_another_named_its_release():
    channel = Channel("node", "auth daily")
    assert channel.hears(note(1, urgent=True), note(2, sigs="auth", urgent=True)) == ["1"]
    assert not channel.digest(days=1).late


def test_counts_alone_make_no_digest():
    assert Channel("node").hears(note(1), note(2, sigs="auth", urgent=True)) == []


@pytest.mark.parametrize(
    ("fields", "pings"),
    [
        ({"urgent": True}, True),
        ({"cves": ("CVE-2030-0001",), "sigs": "auth"}, True),
        ({"deprecation": True}, False),
        ({"analysis": PANIC}, False),
        ({"urgent": True, "analysis": NoteAnalysis(audience="developers")}, False),
        ({"urgent": True, "sigs": "network"}, False),
    ],
)
def test_only_its_own_urgent_and_security_notes_ping(fields, pings):
    channel = Channel("node ping S012AB3CD", "network")
    channel.sync(note(1, **fields))
    assert bool(channel.digest().pings) == pings


def test_subscribing_replays_nothing_even_when_it_is_labelled_later():
    channel = Channel()
    channel.sync(note(1, urgent=True), note(2))
    channel.subscribe("node")
    assert channel.hears(note(1, urgent=True), note(2, urgent=True)) == []


def test_a_wave_is_one_item_and_a_later_backport_is_none():
    channel = Channel("node")
    channel.sync(note(1, "1.33.1 1.34.1", prs=(1, 2), analysis=PANIC))
    [item] = channel.digest().items
    assert (item.reason, item.releases) == (Reason.FIX, (Version(34, 1), Version(33, 1)))
    assert channel.hears(note(9, "1.33.1 1.34.1 1.35.0", prs=(9, 1, 2), analysis=PANIC, text="Reworded.")) == []


def test_regrouping_repeats_nothing():
    channel = Channel("node")
    assert channel.hears(note(1, analysis=PANIC)) == ["1"]
    assert channel.hears(note(1, "1.33.1 1.34.1", prs=(1, 2), analysis=PANIC)) == []
    assert channel.hears(note(1, analysis=PANIC), note(2, "1.33.1", analysis=PANIC)) == []


@pytest.mark.parametrize(
    "before", [[], [note(2)], [note(2, sigs="auth", deprecation=True)]], ids=["note", "label", "sig"]
)
def test_what_is_added_late_is_posted_once(before):
    channel, first = Channel("node"), note(1, urgent=True)
    assert channel.hears(first, *before) == ["1"]
    channel.sync(first, note(2, deprecation=True))
    digest = channel.digest(days=3)
    assert ([item.change.id for item in digest.items], digest.late) == (["2"], True)
    assert channel.hears(first, *before) == channel.hears(first, note(2, deprecation=True)) == []


def test_rewording_a_note_that_has_no_pr_repeats_nothing():
    channel, text = Channel("node"), "Drain every node before you move it to the new widget runtime"
    assert channel.hears(unnumbered("a", text, urgent=True)) == ["na"]
    assert channel.hears(unnumbered("b", f"{text}, please.", urgent=True)) == []
    assert channel.hears(note(1, text=f"{text}.", urgent=True)) == []
    assert channel.hears(note(1, text=text, urgent=True), unnumbered("c", "Rotate the keys.", urgent=True)) == ["nc"]


def test_an_advisory_is_heard_once_even_after_its_fix_was():
    channel, cve = Channel("node"), {"advisory": True, "cves": ("CVE-2030-0001",)}
    assert channel.hears(note(1, analysis=PANIC)) == ["1"]
    assert channel.hears(note(1, text="CVE-2030-0001: A panic", analysis=PANIC, **cve)) == ["1"]
    assert channel.hears(unnumbered("a", "CVE-2030-0001: Quite other words", **cve)) == []


@pytest.mark.parametrize(("fixed_in", "heard"), [("1.34.1", []), ("1.34.2", ["2"])])
def test_a_note_that_named_the_cve_stands_in_for_its_advisory_only_in_the_same_release(fixed_in, heard):
    channel, mention = Channel("node"), note(1, "1.34.1", text="Mitigated CVE-2030-0001", cves=("CVE-2030-0001",))
    assert channel.hears(mention) == ["1"]
    advisory = note(2, fixed_in, text="CVE-2030-0001: A panic", advisory=True, cves=("CVE-2030-0001",))
    assert channel.hears(mention, advisory) == heard


def test_prereleases_are_opt_in_and_the_final_is_announced_too():
    stable, eager = Channel("node"), Channel("node prereleases")
    steps = ["1.35.0-beta.0", "1.35.0-beta.0 1.35.0-rc.0", "1.35.0-beta.0 1.35.0-rc.0 1.35.0"]
    assert [stable.hears(note(1, step, urgent=True)) for step in steps] == [[], [], ["1"]]
    assert [eager.hears(note(1, step, urgent=True)) for step in steps] == [["1"], [], ["1"]]


def test_prereleases_that_are_read_after_their_final_add_only_what_it_omitted():
    channel = Channel("node prereleases")
    assert channel.hears(note(1, "1.35.0", urgent=True)) == ["1"]
    assert channel.hears(note(1, "1.35.0-rc.0 1.35.0", urgent=True), note(2, "1.35.0-rc.0", urgent=True)) == ["2"]


def test_widening_a_subscription_replays_nothing_and_loses_nothing_owed():
    channel = Channel("node minimal weekly")
    channel.sync(*RELEASE[:5], note(20, "1.35.0-rc.0", urgent=True))
    channel.subscribe("node breaking prereleases")
    assert channel.heard() == ["1", "2"]


def test_subscribing_again_repeats_nothing():
    channel = Channel("node")
    assert channel.hears(note(1, analysis=PANIC)) == ["1"]
    channel.subscriber = without_topics(channel.subscriber, {"node"})
    channel.subscribe("node")
    assert channel.hears(note(1, "1.33.1 1.34.1", analysis=PANIC)) == []


def test_a_parser_upgrade_does_not_reopen_old_releases_for_inferences():
    channel = Channel("node")
    assert channel.hears(note(1)) == []
    changes = note(1, analysis=PANIC), note(2, "1.34.2", analysis=PANIC)
    assert channel.hears(*changes, parser=1) == ["2"]
    assert channel.hears(*changes, note(3, "1.34.3"), parser=1) == []


def test_a_parser_upgrade_replays_no_label_that_it_had_missed():
    channel, missed = Channel("node ping S012AB3CD", '"fault"'), (note(1, urgent=True), note(2, deprecation=True))
    assert channel.hears(note(1)) == ["1"]
    assert channel.hears(*missed, parser=1, edited=False) == []
    assert channel.hears(*missed, note(3, urgent=True), parser=1) == ["3"]


def test_a_file_that_a_newer_parser_reads_only_later_replays_nothing():
    channel = Channel("node")
    assert channel.hears(note(1)) == channel.hears(note(1), parser=1, edited=False) == []
    assert channel.hears(note(1, urgent=True), parser=1, edited=False) == []


def test_what_upstream_adds_during_a_parser_upgrade_is_posted():
    channel = Channel("node")
    assert channel.hears(note(1, sigs="auth", analysis=PANIC), note(2, "1.33.1")) == []
    assert channel.hears(note(1, sigs="auth node", analysis=PANIC), note(2, "1.33.1", analysis=PANIC), parser=1) == [
        "1"
    ]


def test_a_parser_upgrade_loses_nothing_that_waits_for_a_schedule():
    channel = Channel("node weekly")
    channel.sync(note(1))
    assert channel.heard(days=7) == []
    channel.sync(note(1), note(2, analysis=PANIC))
    channel.sync(note(1), note(2, analysis=PANIC), parser=1, edited=False)
    assert channel.heard(days=7) == ["2"]


def test_a_label_is_news_for_a_note_that_a_parser_upgrade_passed_over():
    channel = Channel("node")
    assert channel.hears(note(1)) == channel.hears(note(1, analysis=PANIC), parser=1, edited=False) == []
    assert channel.hears(note(1, analysis=PANIC, urgent=True), parser=1) == ["1"]


@pytest.mark.parametrize("label", [{"urgent": True}, {"cves": ("CVE-2030-0001",)}])
def test_a_note_that_turns_urgent_is_told_again_only_to_ping_and_only_once(label):
    quiet, pinged = Channel("node"), Channel("node ping S012AB3CD")
    assert quiet.hears(note(1, deprecation=True)) == pinged.hears(note(1, deprecation=True)) == ["1"]
    assert quiet.hears(note(1, deprecation=True, **label)) == []
    pinged.sync(note(1, deprecation=True, **label))
    assert pinged.digest().pings
    assert pinged.hears(note(1, "1.33.1 1.34.1", prs=(2, 1), urgent=True, cves=("CVE-2030-0001",))) == []


def test_a_subscription_pings_for_its_note_when_another_brings_it_sooner():
    channel = Channel("all", "node weekly ping S012AB3CD")
    channel.sync(note(1, urgent=True))
    assert channel.digest().pings
    assert channel.heard(days=8) == []


def test_a_schedule_waits_for_its_time_and_catches_up_once():
    channel = Channel("node daily 09:00", "auth")
    assert channel.hears(note(1, urgent=True), note(2, sigs="auth node", urgent=True)) == ["2"]
    assert channel.heard(hours=20) == []
    assert channel.heard(hours=1) == ["1"]
    assert channel.hears(note(1, urgent=True), note(3, "1.34.2", urgent=True)) == []
    assert channel.heard(days=400) == ["3"]
    assert channel.heard(days=1) == []


def test_the_log_empties_without_a_repeat():
    channel, changes = Channel("node"), []
    for patch in range(1, 40):
        changes.append(note(patch, f"1.34.{patch}", analysis=PANIC))
        assert channel.hears(*changes) == [str(patch)]
        channel.heard(days=30)
    log = channel.subscriber.log
    assert len(log.sent) <= 6
    assert channel.hears(note(1, "1.33.1 1.34.1", prs=(100, 1), analysis=PANIC), *changes[1:]) == []


@given(
    st.lists(st.tuples(st.integers(1, 8), st.sampled_from([33, 34]), st.integers(0, 120), st.booleans()), max_size=14)
)
def test_each_fix_is_heard_exactly_once_however_backports_and_plans_fall(steps):
    channel, shipped, heard = Channel("node weekly", '"fault"'), {}, []
    patches = {33: 0, 34: 0}
    for fix, minor, days, planned in steps:
        patches[minor] += 1
        shipped.setdefault(fix, []).append(f"1.{minor}.{patches[minor]}")
        texts = ("Fixed a fault.", "Fixed a panic.")
        channel.sync(*(note(pr, " ".join(at), text=texts[pr % 2], analysis=PANIC) for pr, at in shipped.items()))
        channel.now += timedelta(days=days)
        heard += channel.heard() if planned else []
    assert sorted(heard + channel.heard(days=8)) == sorted(map(str, shipped))
