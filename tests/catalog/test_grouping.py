import pytest

from tests.catalog.notes import built, groups, written

FIX = "Fixes a leak of tide gauges when a harbour is deleted twice"


def test_pre_releases_and_backports_are_one_change_in_its_final_wording():
    (change,) = built(
        written("1.38.4", 1002, FIX, sigs=("apps",)),
        written("1.39.2", 1001, FIX),
        written("1.40.0-beta.0", 1000, FIX, sigs=("node",), urgent=True),
        written("1.40.0", 1000, "Harbours now release their gauges."),
        written("1.41.0-alpha.1", 1000, FIX),
    ).changes
    assert (change.id, change.text, change.wordings) == ("1000", "Harbours now release their gauges.", (FIX,))
    assert (change.prs, change.sigs, change.urgent) == ((1000, 1001, 1002), ("apps", "node"), True)


@pytest.mark.parametrize(
    ("backport", "mainline"),
    [
        (FIX, "Fixed a leak of `tide` gauges when a harbour was deleted twice."),
        (f"{FIX}, a regression in 1.39.1", f"{FIX}, a regression in 1.40.0"),
        ("Bump tidelib to v2.1 to fix a leak of gauges", "Bump tidelib to v3.4 to fix a leak of gauges"),
    ],
)
def test_reworded_backports_are_found(backport, mainline):
    assert groups(written("1.39.2", 1001, backport), written("1.40.0", 1000, mainline)) == [[1000, 1001]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("1.39.2", 1000, "Built with Go 9.1.5"), ("1.38.4", 1001, "Built with Go 9.0.8")),
        (("1.39.2", 1000, "Built with Go 9.1.5"), ("1.41.0", 9000, "Built with Go 9.1.5")),
        (("1.39.2", 1000, FIX), ("1.39.5", 1400, FIX)),
        (("1.39.0", 1000, FIX), ("1.40.0", 3000, FIX)),
        (("1.39.0", 1000, FIX), ("1.40.3", 1100, FIX)),
        (("1.39.2", 1000, f'Revert "{FIX}"'), ("1.40.0", 1001, FIX)),
        (
            ("1.39.2", 1000, "Update tidelib to fix CVE-2099-1111"),
            ("1.40.0", 1001, "Update tidelib to fix CVE-2099-2222"),
        ),
    ],
    ids=["versions", "times", "one line", "two mainlines", "inherited", "a revert", "two CVEs"],
)
def test_like_wordings_that_are_two_changes(first, second):
    assert len(groups(written(*first), written(*second))) == 2


def test_a_fix_picked_twice_into_one_patch_is_one_change():
    notes = written("1.39.2", 1001, FIX), written("1.39.2", 1009, FIX), written("1.40.0", 1000, FIX)
    assert groups(*notes) == [[1000, 1001, 1009]]


def test_a_summary_does_not_chain_its_prs():
    catalog = built(
        written("1.40.0-rc.1", 1, FIX),
        written("1.40.0-rc.1", 2, "Lighthouses blink faster"),
        written("1.40.0", (1, 2), "Much work went into the coast this year"),
    )
    assert sorted(change.prs for change in catalog.changes) == [(1,), (1, 2), (2,)]
    assert catalog.by_id["1"].text == FIX
    assert len(catalog.by_id) == 3


def test_a_known_issue_is_not_the_fix_that_it_cites():
    assert groups(written("1.40.0", 1, FIX, known_issue=True), written("1.40.1", 1, FIX)) == [[1], [1]]


def test_an_advisory_is_one_change_across_lines():
    (change,) = built(
        written("1.39.2", (), "CVE-2099-1111: Tides leak\nAs did CVE-2098-1111.", advisory=True),
        written("1.40.1", (), "CVE-2099-1111: Tides leak badly\nDetails.", advisory=True),
    ).changes
    assert (change.cves, len(change.releases)) == (("CVE-2099-1111",), 2)


def test_like_prose_in_one_release_stays_apart():
    assert len(groups(*(written("1.40.0", (), f"Rotation of the {side} tide gauge") for side in ("east", "west")))) == 2


def test_the_parts_of_one_pr_are_all_shown_and_repeats_are_not():
    texts = [FIX, "Lighthouses blink faster", f"{FIX}."]
    (change,) = built(*(written("1.40.0", 1, text) for text in texts)).changes
    assert change.text == f"Lighthouses blink faster\n\n{FIX}."


def test_a_cherry_pick_joins_the_pr_that_it_names():
    pick = written("1.39.2", 1300, "Automated cherry pick of [#1000](https://example.com/1000) to release-1.39")
    (change,) = built(pick, written("1.40.0", 1000, FIX)).changes
    assert (change.prs, change.text) == ((1000, 1300), FIX)


def test_a_revert_joins_its_backport_though_its_first_wording_was_a_fix():
    revert = "Reverts the renaming of tide gauges in every harbour"
    notes = written("1.40.0-rc.0", 1000, FIX), written("1.40.0", 1000, revert), written("1.39.2", 1001, revert)
    assert groups(*notes) == [[1000, 1001]]


def test_a_follow_up_in_the_next_minor_is_no_backport():
    follow_up = written("1.41.0-alpha.1", 1600, "Fixes a leak of channel marker buoys when a harbour is deleted")
    assert groups(written("1.39.2", 1000, FIX), written("1.40.0", 1000, FIX), follow_up) == [[1000], [1600]]
