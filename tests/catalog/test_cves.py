import pytest

from bot.catalog.advisories import find_cves
from bot.catalog.cves import cve_verdict
from bot.model.support import CveFeed
from bot.model.version import Version
from bot.sources.advisories import read_advisory
from tests.builders import change

ID = "CVE-2031-0001"


def body(affected, fixed=""):
    return "".join(
        f"**{name} Versions**:\n" + "".join(f"- kubelet {item}\n" for item in items.split(";") if item)
        for name, items in (("Affected", affected), ("Fixed", fixed))
    )


def verdict(cve, version):
    status = cve_verdict(cve, Version.parse(version))
    assert status.reason.endswith(".")
    return f"{status.answer} {status.first_fixed}"


@pytest.mark.parametrize(
    ("affected", "fixed", "version", "expected"),
    [
        ("1.40.0 - 1.40.4;1.41.0", "1.40.5;1.41.1", "1.40.4", "no 1.40.5"),
        ("1.40.0 - 1.40.4;1.41.0", "1.40.5;1.41.1", "1.40.5", "yes 1.40.5"),
        ("1.40.0 - 1.40.4;1.41.0", "1.40.5;1.41.1", "1.42.0", "yes 1.41.1"),
        ("1.40.0 - 1.40.4;1.41.0", "1.40.5;1.41.1", "1.42.0-alpha.1", "unknown None"),
        ("1.40.0 - 1.40.4;1.41.0", "1.40.5;1.41.1", "1.39.9", "unknown None"),
        (">= 1.8.0", "1.40.5", "1.39.9", "no 1.40.5"),
        (">= 1.8.0", "1.40.5", "1.41.0", "yes 1.40.5"),
        (">= 1.8.0", "", "1.41.0", "no None"),
        ("1.41.0;<= 1.40.?", "1.41.1", "1.38.2", "no 1.41.1"),
        ("1.40.0 - 1.40.5", "1.40.5", "1.40.5", "yes 1.40.5"),  # Upstream has listed a patch under both.
        ("1.40.0 - 1.40.3", "1.40.5", "1.40.4", "no 1.40.5"),
        ("1.40.3", "1.40.4", "1.40.2", "yes None"),
        ("1.41.0", "1.40.5;1.41.1", "1.40.1", "no 1.40.5"),
        ("1.40.0 - 1.40.4;1.41.0 - 1.41.2", "1.40.5", "1.41.1", "no None"),
        ("", "", "1.41.1", "unknown None"),
    ],
)
def test_verdicts(affected, fixed, version, expected):
    assert verdict(read_advisory(ID, "A hole", "https://example.com", body(affected, fixed)), version) == expected


def test_a_section_and_the_feed_make_one_account():
    text = f"{ID}: A hole\n\nFound while mending CVE-2030-0009.\n{body('1.41.0', '1.41.1')}"
    section = change(1, text, "1.41.1", advisory=True, cves=(ID, "CVE-2030-0009"))
    issue = read_advisory(ID, "Hole", "https://example.com/issues/1", "Rated high.\n" + body("", "1.40.5"))
    follow_up = change(2, f"Fixed {ID} in one more driver.", "1.43.0", cves=(ID,))
    (cve,) = find_cves([section, follow_up], CveFeed((issue,)))
    assert (cve.title, cve.url, cve.severity) == ("A hole", "https://example.com/issues/1", "High")
    assert cve.fixed == (Version(40, 5), Version(41, 1))


def test_a_cve_that_only_notes_name_is_unknown_on_lines_that_they_leave_out():
    (cve,) = find_cves([change(1, f"Bumped a library to fix {ID}.", "1.40.3", cves=(ID,))], None)
    answers = [verdict(cve, version) for version in ("1.39.9", "1.40.2", "1.40.3", "1.41.0", "1.45.0")]
    assert answers == ["unknown None", "no 1.40.3", "yes 1.40.3", "unknown None", "yes 1.40.3"]


def test_citing_a_cve_is_not_fixing_it():
    assert find_cves([change(1, f"Updated a warning. Odd addresses are a risk (as in {ID}).", cves=(ID,))], None) == ()


def test_quoting_a_cve_on_a_line_of_its_own_is_not_fixing_it():
    assert find_cves([change(1, f"Odd addresses stay allowed. Mind:\n{ID} in the parser", cves=(ID,))], None) == ()
    assert find_cves([change(1, f"{ID} (Low): A hole in the parser", cves=(ID,))], None)[0].severity == "Low"


def test_an_advisory_is_not_about_the_older_cve_in_its_title():
    text = f"{ID}: Incomplete fix for CVE-2030-0009\n{body('1.41.0', '1.41.1')}"
    (cve,) = find_cves([change(1, text, "1.41.1", advisory=True, cves=(ID, "CVE-2030-0009"))], None)
    assert (cve.id, cve.title) == (ID, "Incomplete fix for CVE-2030-0009")


def test_a_rating_raised_in_the_feed_outweighs_the_changelogs():
    advisory = change(1, f"{ID}: A hole\nRated Medium\n{body('1.40.0', '1.40.1')}", "1.40.1", advisory=True, cves=(ID,))
    [cve] = find_cves([advisory], CveFeed((read_advisory(ID, "A hole", "https://example.test/1", "Rated High"),)))
    assert cve.severity == "High"


def test_a_note_may_spell_the_cve_that_it_fixes_with_spaces():
    assert change(1, "Bumped a library to fix CVE 2031 0001.", cves=(ID,)).analysis.fixed_cves == (ID,)
