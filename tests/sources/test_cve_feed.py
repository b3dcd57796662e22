import json
from datetime import date

import pytest

from bot.catalog.cves import cve_verdict
from bot.errors import Unreadable
from bot.model.version import Version
from bot.sources.cve_feed import read_cve_feed


def feed(*items, **fields):
    return read_cve_feed(json.dumps({"items": items} | fields))


def test_one_issue_may_announce_two_cves():
    body = "".join(
        f"## CVE-2031-000{n}: Hole {n}\r\nRated {rating}\r\n### Fixed Versions\r\n- kubelet v1.50.{n}\r\n"
        for n, rating in ((1, "high"), (2, "low"))
    )
    read = feed(
        {"id": "CVE-2031-0001, CVE-2031-0002", "summary": "Both", "content_text": body, "url": "https://example.com/1"},
        _kubernetes_io={"updated_at": "2031-02-03T04:05:06Z"},
    )
    assert [(cve.id, cve.title, cve.severity, cve.fixed) for cve in read.cves] == [
        ("CVE-2031-0001", "Hole 1", "High", (Version(50, 1),)),
        ("CVE-2031-0002", "Hole 2", "Low", (Version(50, 2),)),
    ]
    assert read.updated == date(2031, 2, 3)


def test_versions_far_older_than_the_announcement_are_another_projects():
    body = "### Affected Versions\n- < v1.11.0\n### Fixed Versions\n- v1.11.5"
    read = feed({"id": "CVE-2025-0001", "content_text": body, "date_published": "2025-03-01T00:00:00Z"})
    assert (read.cves[0].separate, read.cves[0].fixed, read.updated) == (True, (), date(2025, 3, 1))


def test_an_item_with_no_body_links_to_its_record():
    assert feed({"id": "CVE-2031-0001", "content_text": None, "url": "x"}).cves[0].url.endswith("?id=CVE-2031-0001")


@pytest.mark.parametrize("text", ["", "[]", '{"items": []}', '{"items": [{"id": 4}]}', '{"items": [{"id": "CV'])
def test_anything_else_is_unreadable(text):
    with pytest.raises(Unreadable):
        read_cve_feed(text)


def item(versions, title="A hole", opening="A hole.", **fields):
    body = f"CVSS Rating: **8.8** (HIGH)\n\n{opening}\n\n#### Affected Versions\n\n{versions}\n\n### Detection\n"
    return feed({"id": "CVE-2031-0001", "summary": title, "content_text": body} | fields).cves[0]


@pytest.mark.parametrize(
    "line", ["kubelet: v1.{0}.0 < v1.{0}.9", "`kubelet`: >= v1.{0}.0, &lt; v1.{0}.9", "**kubelet** 1.{0}.0 to <1.{0}.9"]
)
def test_in_the_newer_template_the_upper_bound_is_the_fix(line):
    cve = item("\n".join(f"- {line.format(minor)}" for minor in (50, 51)), status="Fixed")
    assert (cve.fixed, cve.severity, cve.status) == ((Version(50, 9), Version(51, 9)), "High", "fixed")
    assert cve.summary == "A hole."
    answers = [cve_verdict(cve, Version(*version)).answer for version in ((50, 8), (50, 9), (52, 0), (49, 3))]
    assert answers == ["no", "yes", "yes", "unknown"]


def test_an_unfixed_item_has_no_fix_whatever_its_bounds():
    cve = item("- kubelet: v1.50.0 < v1.50.9", status="unfixed")
    assert (cve.fixed, cve.unpatched, cve_verdict(cve, Version(51)).answer) == ((), True, "no")


@pytest.mark.parametrize(
    ("versions", "title", "opening", "project"),
    [
        ("- < v1.35.2", "ingress-nginx annotation injection", "", "ingress-nginx"),
        ("- v1.35.0 < v1.35.2", "A hole", "A security issue was discovered in ingress-nginx where…", "ingress-nginx"),
        ("- csi-driver-smb: v1.35.0 < v1.35.2", "Path traversal", "", "csi-driver-smb"),
        ("- <= v0.1.37", "VM images built with Image Builder use default credentials", "", "Image Builder"),
        ("- < v1.35.2", "Azure File CSI driver logs tokens", "", "Azure File CSI driver"),
        ("- widget-operator: v1.35.0 < v1.35.2", "A hole", "", "widget-operator"),
        ("- v1.35.0 < v1.35.2", "A hole", "This issue affects ingress-nginx. Check for it.", "ingress-nginx"),
        ("", "A hole", "Check these sidecars:\n```\nexternal-resizer: v0.1.0-0.2.0\n```", "external-resizer"),
        ("- v1.35.0 < v1.35.2", "A hole", "This issue affects clusters, such as those of kops.", ""),
        ("- k8s.io/kubernetes: v1.35.0 < v1.35.2", "A hole", "", ""),
        ("- Kubernetes control plane: v1.35.0 < v1.35.2", "A hole", "", ""),
        ("- kubelet: v1.35.0 < v1.35.2", "A CSI driver can crash a node", "", ""),
    ],
)
def test_another_projects_cve_is_marked_as_theirs(versions, title, opening, project):
    cve = item(versions, title, opening)
    assert (cve.project, cve.separate, bool(cve.fixed)) == (project, bool(project), not project)


def test_two_components_fixed_in_one_line_affect_all_older_lines():
    cve = item("- kubelet: < v1.50.2\n- kube-proxy: < v1.50.5")
    assert [cve_verdict(cve, Version(*each)).answer for each in ((49, 3), (50, 4), (50, 5))] == ["no", "no", "yes"]


@pytest.mark.parametrize(
    "rating",
    [
        "CVSS Rating: **8.7** [CVSS:4.0/AV:N/AC:L](https://example.test)",
        "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H A low privileged user can escape.",
    ],
)
def test_a_rating_with_no_word_comes_from_its_numbers(rating):
    assert feed({"id": "CVE-2031-0001", "content_text": rating}).cves[0].severity == "High"


@pytest.mark.parametrize(
    ("line", "answer"),
    [("kubelet: all versions", "no"), ("All versions of Kubernetes", "no"), ("All versions of a driver", "unknown")],
)
def test_a_list_may_say_that_all_versions_are_affected(line, answer):
    assert cve_verdict(item(f"- {line}"), Version(50, 1)).answer == answer


def shared_issue(body, numbers=(1, 2)):
    items = ({"id": f"CVE-2031-000{n}", "summary": "Both", "content_text": body} for n in numbers)
    return [(cve.title, cve.severity, cve.fixed, cve.summary) for cve in feed(*items).cves]


@pytest.mark.parametrize("heading", ["### {}: {}", "**{}: {}**", "## [{}](https://example.test) - {}", "# {1} ({0})"])
def test_items_that_share_an_issues_text_each_get_their_own_part(heading):
    body = "Two flaws were found.\n\n"
    for n, rating in ((1, "low"), (2, "high")):
        body += heading.format(f"CVE-2031-000{n}", f"Hole {n}")
        body += f"\n\nCVSS Rating: {rating}\n\nFlaw {n}.\n\n### Fixed Versions\n- kubelet v1.50.{n}\n"
    low, high = ("Hole 1", "Low", (Version(50, 1),), "Flaw 1."), ("Hole 2", "High", (Version(50, 2),), "Flaw 2.")
    assert shared_issue(body) == [low, high]


def test_an_item_gets_its_own_part_though_the_feed_lacks_the_other():
    body = "## CVE-2031-0001: Mild\nRated low\n## CVE-2031-0002: Incomplete fix for CVE-2031-0001\nRated high\n"
    assert shared_issue(body, [2])[0][:2] == ("Incomplete fix for CVE-2031-0001", "High")


@pytest.mark.parametrize("each", ["- {} is rated {}\n", "### {}\nIt is rated {}\n"])
def test_versions_that_an_issue_lists_once_hold_for_all_its_cves(each):
    body = each.format("CVE-2031-0001", "low") + each.format("CVE-2031-0002", "high")
    read = shared_issue(body + "### Fixed Versions\n- kubelet v1.50.3\n")
    assert [cve[:3] for cve in read] == [("Both", rating, (Version(50, 3),)) for rating in ("Low", "High")]


@pytest.mark.parametrize("above", ["", "# CVE-2031-0001 and CVE-2031-0002\n"])
@pytest.mark.parametrize("opening", ["{}: A hole", "**{}**: A hole", "1. {} - A hole", "{}\n-----"])
def test_a_high_beside_a_low_needs_no_heading_of_its_own(above, opening):
    body = above
    for n, rating in ((1, "low"), (2, "high")):
        body += opening.format(f"CVE-2031-000{n}") + f"\n\nRated {rating}\n\nFixed Versions\n- kubelet v1.50.{n}\n\n"
    assert [cve[1:3] for cve in shared_issue(body)] == [("Low", (Version(50, 1),)), ("High", (Version(50, 2),))]


def test_one_rating_below_a_list_of_cves_holds_for_all():
    body = "CVE-2031-0001: A hole\nCVE-2031-0002: Another\n\nBoth are rated high."
    assert [cve[1] for cve in shared_issue(body)] == ["High", "High"]
