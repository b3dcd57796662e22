import pytest

from bot.model.version import Version
from bot.reports.fixed import find_subject, fix_verdict
from tests.builders import catalog, change
from tests.reports.world import WORLD


def ask(name, version, known=WORLD):
    return fix_verdict(known, find_subject(known, name), Version.parse(version))


@pytest.mark.parametrize(
    ("name", "version", "answer", "first", "why"),
    [
        (6, "1.41.3", "yes", "1.41.3", "shipped in 1.41.3"),
        (6, "1.43.1", "yes", "1.42.0", "shipped in 1.42.0"),
        (6, "1.41.2", "no", "1.41.3", "1.41.3"),
        (9, "1.42.2", "no", "1.43.1", "no backport to 1.42"),
        (9, "1.40.3", "no", "1.43.1", "began later, in 1.41.0"),
        (9, "1.42.7", "unknown", None, "not all read"),
        (7, "1.42.2", "unknown", None, "no note of 1.42"),
        (999, "1.42.2", "unknown", None, "No release note cites it"),
        ("CVE-2031-0001", "1.41.1", "no", "1.41.2", "1.41.2"),
        ("CVE-2099-0001", "1.41.1", "unknown", None, "No source names it"),
    ],
)
def test_verdicts(name, version, answer, first, why):
    verdict = ask(name, version)
    assert (verdict.answer, verdict.first_fixed) == (answer, first and Version.parse(first))
    assert why in verdict.reason


def test_any_backports_number_will_do():
    known = catalog(change(1, releases="1.40.2 1.41.0", prs=(1, 2)))
    assert ask(2, "1.41.0", known) == ask(1, "1.41.0", known)


def test_a_reverted_change_never_shipped():
    known = catalog(change(1, releases="1.41.0-alpha.1", reverted=(41,)), releases="1.41.2")
    assert ask(1, "1.41.2", known)[:3] == ("no", None, "It was reverted before 1.41.0 was released.")


def test_a_bug_began_on_the_versions_own_line_if_its_note_names_that():
    known = catalog(change(1, "Fixed a regression in 1.40.3 and 1.41.2 that lost secrets.", "1.40.5 1.41.4"))
    assert ask(1, "1.40.1", known).reason.endswith("began later, in 1.40.3.")
