from datetime import timedelta

from bot.model.catalog import Catalog, Release
from bot.model.version import Version
from bot.notifications.ledger import advance
from tests.builders import NOW, catalog, change


def known(changelog="", json="", listed=(34, 35)):
    origins = dict.fromkeys(json.split(), "json") | dict.fromkeys(changelog.split(), "changelog")
    releases = sorted((Version.parse(name), origin) for name, origin in origins.items())
    return Catalog(releases=tuple(Release(*release) for release in releases), listed=listed)


def news(*catalogs, parsers=()):
    ledger = None
    for step, each in enumerate(catalogs):
        ledger = advance(ledger, each, NOW + timedelta(hours=step), parsers[step] if parsers else 0)
    return set(ledger.landed)


def test_a_first_sync_is_silent():
    assert news(known("1.34.0 1.35.0", json="1.30.0")) == set()


def test_an_added_release_is_news_on_any_line():
    before, after = "1.20.0 1.35.0 1.35.2", "1.20.0 1.20.1 1.35.0 1.35.1 1.35.2 1.35.3"
    assert news(known(before), known(after)) == {"1.20.1", "1.35.1", "1.35.3"}


def test_a_changelog_that_failed_at_first_is_silent_when_it_comes():
    assert news(known("1.34.0"), known("1.34.0 1.35.0 1.35.1")) == set()


def test_a_listing_that_failed_at_first_makes_no_minor_new():
    assert news(known(json="1.34.0", listed=()), known("1.34.0 1.35.0")) == set()


def test_a_listing_that_was_cut_short_makes_no_old_minor_new():
    first = known("1.10.0", json="1.35.0", listed=(10,))
    assert news(first, known("1.10.0 1.20.0 1.34.0 1.35.0", listed=(10, 20, 34, 35))) == set()


def test_a_new_minor_is_news_in_a_mirror_with_no_listing():
    assert news(known("1.34.0", listed=()), known("1.34.0 1.35.0", listed=())) == {"1.35.0"}


def test_a_new_minor_is_news_even_if_its_changelog_is_read_much_later():
    listed = known("1.35.0", listed=(35, 36))
    assert news(known("1.35.0"), listed, listed, known("1.35.0 1.36.0", listed=(35, 36))) == {"1.36.0"}


def test_a_new_minor_is_news_when_its_json_comes_before_the_listing():
    first, early = known("1.35.0"), known("1.35.0", json="1.36.0")
    assert news(first, early) == {"1.36.0"}
    assert news(first, early, known("1.35.0 1.36.0 1.36.1", listed=(35, 36))) == {"1.36.0", "1.36.1"}


def test_a_final_is_news_when_its_json_comes_before_its_changelog_section():
    assert news(known("1.35.0-rc.1"), known("1.35.0-rc.1", json="1.35.0")) == {"1.35.0"}


def test_old_json_files_that_come_back_are_not_news():
    assert news(known("1.27.0 1.35.0"), known("1.27.0 1.35.0", json="1.27.4 1.30.0")) == set()


def test_releases_that_vanish_and_return_are_not_news_again():
    whole, shrunk = known("1.34.0 1.34.1 1.35.0"), known("1.34.0", listed=(34,))
    assert news(whole, shrunk, whole) == set()


def test_the_tail_of_a_file_that_was_cut_off_is_history():
    assert news(known("1.35.2"), known("1.35.0 1.35.1 1.35.2 1.35.3")) == {"1.35.3"}


def test_the_tail_is_history_even_above_a_release_that_the_json_had():
    assert news(known("1.35.3", json="1.35.0"), known("1.35.0 1.35.1 1.35.2 1.35.3 1.35.4")) == {"1.35.4"}


def test_the_tail_of_a_new_minors_file_is_news():
    steps = known("1.34.0", listed=(34,)), known("1.34.0 1.35.1"), known("1.34.0 1.35.0 1.35.1")
    assert news(*steps) == {"1.35.0", "1.35.1"}


def test_a_release_that_only_a_newer_parser_finds_is_history():
    assert news(known("1.35.0 1.35.2"), known("1.35.0 1.35.1 1.35.2 1.35.3"), parsers=(1, 2)) == {"1.35.3"}


def test_the_revision_moves_only_when_the_news_changes_and_never_back():
    old, new = change(1, releases="1.34.0"), change(2, releases="1.34.1")
    ledger = advance(advance(None, catalog(old), NOW), catalog(old, new), NOW)
    later = NOW + timedelta(days=1)
    assert advance(ledger, catalog(change(1, "Reworded history."), new), later) == ledger
    labelled = catalog(old, change(2, releases="1.34.1", urgent=True))
    assert advance(ledger, labelled, later).revised == later
    assert advance(ledger, labelled, NOW - timedelta(days=1)).revised > ledger.revised
