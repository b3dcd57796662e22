import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.model.support import ANY_PATCH, Affected
from bot.model.version import Version
from bot.sources.advisories import read_advisory


def read(body):
    return read_advisory("CVE-2031-0001", "Title", "https://example.com", body)


@pytest.mark.parametrize(
    ("line", "first", "last"),
    [
        ("kubelet v1.41.0 - v1.41.7", (41, 0), (41, 7)),
        ("kubelet kubelet v1.41.2 to v1.41.7", (41, 2), (41, 7)),
        ("kubelet/kube-proxy v1.41.0-1.41.7", (41, 0), (41, 7)),
        ("`kube-apiserver` = v1.41.0", (41, 0), (41, 0)),
        ("v1.40 - v1.41", (40, 0), (41, ANY_PATCH)),
        ("Kubernetes 1.0.x-1.12.x", (0, 0), (12, ANY_PATCH)),
        ("kube-apiserver <= v1.41.?", None, (41, ANY_PATCH)),
        ("kubelet < v1.41.3", None, (41, 2)),
        ("all kubelet versions prior to v1.41.0", None, (40, ANY_PATCH)),
        ("kubelet v1.41.3 and earlier", None, (41, 3)),
        ("kubelet >= v1.8.0", (8, 0), None),
        ("kubectl v1.8.0+", (8, 0), None),
        ("kubelet >= v1.41.1, < v1.41.5", (41, 1), (41, 4)),
        ("v1.39.0 - v1.41.2 (off by default in 1.39-1.40)", (39, 0), (41, 2)),
    ],
)
def test_affected_ranges(line, first, last):
    ends = [Version(*end) if end else None for end in (first, last)]
    assert read(f"**Affected Versions**:\n  - {line}\n").affected == (Affected(*ends),)


def test_an_upper_bound_for_each_line_says_nothing_of_older_lines():
    cve = read("### Affected Versions\n- kubelet <= v1.41.2\n- kubelet <= v1.40.6\n")
    assert cve.affected == (Affected(Version(40), Version(40, 6)), Affected(Version(41), Version(41, 2)))


def test_fixed_versions_end_at_the_next_heading():
    cve = read(
        "#### Fixed Versions\nIt is fixed in these:\n- kubelet master - fixed by #5\n- kubelet V1.40.7+ - fixed by #6\n"
        "- kubelet 1.41.3, 1.42.1\n- v1.30-v1.39 - behind a gate\n\n**Detection**:\n- v1.20.1 logs it\n"
    )
    assert cve.fixed == (Version(40, 7), Version(41, 3), Version(42, 1))
    assert cve.components == ("kubelet",)


def test_a_fix_named_beside_its_range_or_in_prose():
    assert read("**Affected versions:**\n* v1.40.0-1.40.2 (fixed in [v1.40.3](https://x.y))").fixed == (Version(40, 3),)
    assert read("A hole.\n#7 fixed in 1.40.3\n#8 fixed in 1.41.0").fixed == (Version(40, 3), Version(41))


@pytest.mark.parametrize(
    "body",
    [
        "It will be **fixed** in the following Kubernetes releases:\n* v1.40.3 in #7\n* v1.41.1 in #8",
        "**How was the issue fixed?**\n* In 1.40.3+ and 1.41.1+, the hole was filled",
        "A fix has been made to 1.41.1 and backported to 1.40.3. It fills the hole.",
    ],
)
def test_other_ways_to_name_the_fixes(body):
    assert read(body).fixed == (Version(40, 3), Version(41, 1))


def test_affected_versions_in_prose():
    cve = read("All versions before v1.41 are affected.\n#### Fixed Versions\n- v1.41+")
    assert cve.affected == (Affected(None, Version(40, ANY_PATCH)),)


def test_another_projects_versions_are_not_taken_for_kubernetes():
    cve = read("**Affected Versions**\n- widget-driver < 1.30.3\n**Fixed Versions**\n- widget-driver >= 1.30.3")
    assert (cve.separate, cve.affected, cve.fixed) == (True, (), ())


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("**CVSS Rating:** High (8.8)", "High"),
        ("It has been rated **LOW** by the committee.", "Low"),
        ("A medium severity flaw.", "Medium"),
        ("[CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H](https://example.com)", "Critical"),
        ("It needs high privileges.", None),
    ],
)
def test_severity(text, severity):
    assert read(text).severity == severity


@pytest.mark.parametrize(
    ("vector", "severity"),
    [
        ("3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H", "High"),
        ("3.0/AV:N/AC:H/PR:H/UI:R/S:C/C:L/I:L/A:L", "Medium"),
        ("3.1/AV:N/AC:L/PR:H/UI:N/S:U/C:N/I:N/A:L", "Low"),
        ("3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:N", None),
        ("3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:X", None),
        ("4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N", "Critical"),
    ],
)
def test_a_vector_alone_gives_the_severity(vector, severity):
    assert read(f"See CVSS:{vector}.").severity == severity


@given(
    st.lists(st.sampled_from(["v1.3.2", "1.0", "1.9.x", " - ", "<", "<=", ">=", "+", "\n", "(", " fixed in ", ", "]))
)
def test_any_list_gives_one_fix_for_each_line(parts):
    text = "".join(parts)
    minors = [fixed.minor for fixed in read(f"## Affected Versions\n{text}\n## Fixed Versions\n{text}").fixed]
    assert minors == sorted(set(minors))
