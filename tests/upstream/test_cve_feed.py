import json
from datetime import date

import pytest

from bot.errors import Unreadable
from bot.model.version import Version
from bot.upstream.cve_feed import read_cve_feed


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
