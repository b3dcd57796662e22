import pytest

from bot.catalog.cves import likely_fix
from tests.builders import catalog, change

BOTH = "1.38.4 1.39.2"
ADVISORY = change(1, "CVE-2099-1234: Nodes can forge a TideGauge\n\nAt length.", BOTH, prs=(), advisory=True)
FIX = change(2, "Nodes may no longer write TideGauges.", BOTH)
OTHERS = [change(10 + number, "Nodes start faster.", BOTH) for number in range(3)]


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ([FIX], FIX),
        ([], None),
        ([change(2, FIX.text, "1.38.4")], None),
        ([change(2, FIX.text, BOTH, cves=("CVE-2099-9999",))], None),
        ([FIX, change(3, "Nobody can forge a lease.", BOTH)], None),
    ],
    ids=["a rare word", "only common words", "not in every release", "another CVE", "two candidates"],
)
def test_the_likely_fix(changes, found):
    assert likely_fix(catalog(ADVISORY, *OTHERS, *changes), ADVISORY) == found


def test_upstreams_advisories(real_catalog):
    fixes = {each.cves[0]: likely_fix(real_catalog, each) for each in real_catalog.changes if each.advisory}
    found = {cve: fix.prs[0] for cve, fix in fixes.items() if fix}
    assert found.items() >= {"CVE-2021-25749": 111009, "CVE-2022-3172": 112193, "CVE-2025-5187": 133467}.items()
    assert "CVE-2021-25735" not in found
