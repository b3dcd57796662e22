"""The CVE feed, corrected numbers and backported fixes, as a subscription hears of them."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from bot.model.analysis import NoteAnalysis
from bot.model.support import Cve
from bot.model.version import Version
from bot.notifications.ledger import advance
from bot.render.digest import digest_thread
from tests.builders import catalog
from tests.notifications import test_planning
from tests.notifications.test_planning import PANIC, note
from tests.slack_limits import message_faults
from tests.user import cited, text_of

OLD = Cve("CVE-2029-0001", "An old hole", "https://example.test/0", in_feed=True)
NEW = Cve("CVE-2030-0001", "A hole", "https://example.test/1", "High", (Version(34, 1),), in_feed=True, summary="Bad.")
ADVISORY = note(1, text=f"{NEW.id}: A hole", advisory=True, cves=(NEW.id,))
FIX = note(1, text=f"Fixed {NEW.id}.", cves=(NEW.id,))


class Channel(test_planning.Channel):
    feed = (OLD,)

    def sync(self, *changes, **code):
        self.now += timedelta(seconds=1)
        self.catalog = catalog(*changes, releases="1.33.0 1.34.0 1.35.0-alpha.1", cves=self.feed)
        self.ledger = advance(self.ledger, self.catalog, self.now, **code)


def test_a_new_item_is_posted_once_with_its_ping_and_source():
    channel = Channel("node ping S012AB3CD")
    channel.feed = (OLD, NEW)
    channel.sync()
    [message] = digest_thread(channel.digest())
    assert not message_faults(message)
    assert all(words in text_of(message) for words in (NEW.id, "High", "Bad.", "fixed in 1.34.1", NEW.url, "subteam"))
    assert OLD.id not in text_of(message)
    assert channel.hears() == []


@pytest.mark.parametrize(("words", "heard"), [("node minimal", []), ('"hole" minimal', [NEW.id]), ('"swap"', [NEW.id])])
def test_only_those_who_take_security_notes_hear(words, heard):
    channel = Channel(words)
    channel.feed = (OLD, NEW)
    assert channel.hears() == heard


@pytest.mark.parametrize("noted", [ADVISORY, FIX])
@pytest.mark.parametrize("first", ["feed", "changelog", "both"])
def test_whichever_source_comes_first_the_other_is_silent(noted, first):
    channel = Channel("node ping S012AB3CD", "auth")
    channel.feed = (OLD,) if first == "changelog" else (OLD, NEW)
    assert len(channel.hears(*([] if first == "feed" else [noted]))) == 1
    channel.feed = (OLD, NEW)
    assert channel.hears(noted) == []


def test_the_fix_of_a_cve_that_had_none_is_news():
    channel = Channel("node")
    channel.feed = (OLD, replace(NEW, fixed=()))
    assert channel.hears() == [NEW.id]
    assert channel.hears(FIX) == ["1"]


def test_a_first_read_of_the_feed_is_silent_whenever_it_comes():
    channel = Channel("node")
    channel.ledger = replace(channel.ledger, feed_read=False, old_cves=())  # As an earlier k8snotes stored it.
    channel.feed = (OLD, NEW)
    assert channel.hears() == []
    channel.feed = ()
    assert channel.hears() == []
    channel.feed = (OLD, NEW, replace(NEW, id="CVE-2030-0002"))
    assert channel.hears() == ["CVE-2030-0002"]


def test_an_item_waits_for_a_schedule_and_is_history_to_a_later_subscription():
    weekly, later = Channel("node weekly tue"), Channel()
    weekly.feed = later.feed = (OLD, NEW)
    assert (weekly.hears(), weekly.heard(days=1)) == ([], [NEW.id])
    later.sync()
    later.subscribe("node")
    assert later.heard() == []


def test_a_corrected_pr_number_is_not_posted_again():
    channel = Channel("node ping S012AB3CD")
    assert channel.hears(note(1, text="Move the file.", urgent=True)) == ["1"]
    assert channel.hears(note(2, text="Move the file.", urgent=True)) == []
    assert channel.hears(note(3, text="Move the file.", urgent=True), note(4, urgent=True)) == ["4"]


def test_a_new_minor_folds_the_fixes_that_patches_shipped():
    channel = Channel()
    channel.sync(note(1, "1.34.1", analysis=PANIC))
    channel.subscribe("node")
    channel.sync(note(1, "1.34.1 1.35.0", analysis=PANIC), note(2, "1.35.0", analysis=PANIC))
    parent, reply = digest_thread(channel.digest())
    assert (cited(parent), cited(reply)) == ({2}, {1})
    assert "1 serious fix that earlier patches already shipped" in text_of(parent)
    assert "already shipped in 1.34.1" in text_of(reply)


def test_notes_for_go_developers_fold_into_the_thread():
    channel = Channel()
    channel.subscribe("node")
    for_developers = note(1, urgent=True, analysis=NoteAnalysis(audience="developers"))
    channel.sync(for_developers, note(2, analysis=PANIC))
    parent, reply = digest_thread(channel.digest())
    assert (cited(parent), cited(reply)) == ({2}, {1})
    assert "1 note for Go developers: see the thread" in text_of(parent)
    assert "urgent" not in parent["text"]
