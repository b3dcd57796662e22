"""An add-on's CVE, from the feed's text to a verdict on one of its versions."""

import json

import pytest

from bot.catalog.add_on_cves import add_on_verdict
from bot.sources.cve_feed import read_cve_feed


def read(affected, fixed="", mitigation="", title="ingress-nginx lets anyone in", status="fixed"):
    body = f"#### Affected Versions\n{affected}\n### Mitigation\n{mitigation}\n#### Fixed Versions\n{fixed}\n"
    item = {"id": "CVE-2031-0001", "summary": title, "content_text": body, "status": status}
    return read_cve_feed(json.dumps({"items": [item]})).cves[0]


def answers(cve, versions):
    verdicts = (add_on_verdict(cve, version) for version in versions.split())
    return [f"{verdict.answer} {verdict.add_on_fix or ''}".strip() for verdict in verdicts]


@pytest.mark.parametrize(
    "cve",
    [
        read("- ingress-nginx: < v1.21.5\n- ingress-nginx: < v1.22.1"),
        read("- ingress-nginx < 1.21.5\n- ingress-nginx < 1.22.1", "- ingress-nginx 1.21.5\n- ingress-nginx 1.22.1"),
        read("- All versions prior to v1.21.0\n- v1.21.0 \\- 1.21.4\n- v1.22.0", "- v1.21.5\n- v1.22.1"),
        read("- < v1.21.0\n- v1.21.0 - 1.21.4\n- v1.22.0", "- main@0abc", "Upgrade ingress-nginx to v1.21.5, v1.22.1."),
        read("- <= v1.22.0\n- Helm chart < 4.22.1", "- controller v1.21.5 (chart 4.21.5)\n- v1.22.1\n- chart 4.22.1"),
    ],
)
def test_each_form_of_advisory_gives_the_same_verdicts(cve):
    assert (cve.project_id, cve.fixed, cve.unpatched) == ("ingress-nginx", (), False)
    assert answers(cve, "0.49.3 1.20.9 v1.21.4 1.21.5 1.22.0 1.22.1-hardened 2.0.0") == [
        *("no 1.21.5", "no 1.21.5", "no 1.21.5", "yes 1.21.5"),
        *("no 1.22.1", "yes 1.22.1", "yes 1.22.1"),
    ]


def test_a_version_that_does_not_settle_it_is_unknown():
    cve = read("- < v1.21.5")
    assert answers(cve, "latest 1.21 1.21.5-beta.0 1.20 1.22") == [*["unknown"] * 3, "no 1.21.5", "yes 1.21.5"]
    assert answers(read("- v1.21.0 - v1.21.4", "- v1.21.5"), "1.19.0") == ["unknown"]
    assert answers(read(""), "1.21.0") == ["unknown"]


@pytest.mark.parametrize("affected", ["", "- ingress-nginx: all versions", "- < v1.21.5"])
def test_what_is_unfixed_affects_every_version(affected):
    assert answers(read(affected, status="unfixed"), "1.20.0 1.21.5") == ["no", "no"]


@pytest.mark.parametrize(
    ("title", "affected", "project"),
    [
        ("Ingress NGINX lets anyone in", "- < v1.21.5", "ingress-nginx"),
        ("A hole", "- ingress-nginx controller < v1.21.5", "ingress-nginx"),
        ("metrics-server leaks", "- < v0.9.1", "metrics-server"),
        ("A hole", "- cert-manager-csi-driver < v0.9.1", ""),
    ],
)
def test_an_add_on_is_known_by_its_name(title, affected, project):
    cve = read(affected, title=title)
    assert (cve.project_id, len(cve.project_fixed)) == (project, 1)
