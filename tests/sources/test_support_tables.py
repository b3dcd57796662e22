import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.catalog.compatibility_text import minors_text
from bot.errors import Unreadable
from bot.model.projects import PROJECTS
from bot.sources.guards import guard_chart_index, guard_support_table
from bot.sources.table import parse_file
from tests.sources.project_pages import PAGES, chart_index, project_file

CERT_MANAGER = "addons/cert-manager/releases.md"
INDEX = "charts/external-dns.yaml"

# To add a project, add its page to PAGES and its rows here.
ROWS = {
    "addons/argo-cd/tested/9.1.md": {"9.1": "1.39 and 1.41 to 1.42", "0.1": "1.20"},
    "addons/calico/9.1/system-requirements.mdx": {"9.1": "1.40 to 1.41"},
    CERT_MANAGER: {"2.4": "1.40 to 1.43", "2.3": "1.40 to 1.42", "2.2": "1.38 to 1.41", "2.1": "1.36 to 1.40"},
    "addons/cilium/9.1/compatibility.rst": {"9.1": "1.39 to 1.41"},
    "addons/cluster-autoscaler/README.md": {"1.39": "1.39", "0.6": "1.6", "0.5": "1.6"},
    "addons/containerd/RELEASES.md": {
        "3.2": "1.42", "3.1": "1.41 to 1.42", "3.0.2": "1.40", "2.9.8": "1.40 to 1.41", "2.9.4": "1.40",
    },
    "addons/external-dns/README.md": {"0.8": "1.33 and later", "0.4": "1.31 to 1.40", "0.0": "1.32 and earlier"},
    "addons/external-secrets/stability-support.md": {"3.1": "1.41 to 1.42", "3.0": "1.30 to 1.40"},
    "addons/ingress-nginx/README.md": {"2.1.1": "1.40 to 1.41", "2.1": "1.40", "2.0.4": "1.38 to 1.39"},
    "addons/karpenter/compatibility.yaml": {"2.10": "1.40 to 1.42", "2.0.5": "1.30 to 1.41", "2.0": "1.30 to 1.40"},
    "addons/metrics-server/README.md": {"2.1": "1.41 and later", "2.0": "1.8 and later", "1.9": "1.8 to 1.21"},
    "addons/velero/README.md": {"1.30": "1.39 to 1.41"},
}  # fmt: skip


def read(name, text=None):
    return parse_file(name, (text or project_file(name)).encode())


def test_every_project_with_a_page_is_tested():
    assert {name.split("/")[1] for name in ROWS} == {each.id for each in PROJECTS if each.page}
    assert len(ROWS) == len(PAGES)


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_page_gives_its_rows_newest_first(name, line_end):
    table = read(name, project_file(name).replace("\n", line_end))
    assert [(str(row.first), minors_text(row.fits)) for row in table.rows] == list(ROWS[name].items())
    assert not table.unread


@pytest.mark.parametrize("name", ROWS)
def test_a_page_without_its_table_is_unreadable(name):
    with pytest.raises(Unreadable):
        read(name, "# Moved\n\nVersion 2.4 supports 1.41. See the website.\n")


@pytest.mark.parametrize("cell", ["1.40, but not 1.41", "1.43 → 1.4", "4.30 → 4.33 / 1.40 → 1.43", "< 1.41", "~1.41"])
def test_a_cell_that_is_not_understood_gives_no_row_and_the_last_good_table_stays(cell):
    good = read(CERT_MANAGER)
    changed = read(CERT_MANAGER, project_file(CERT_MANAGER).replace("1.40 → 1.42 / 4.30 → 4.32", cell))
    assert [str(row.first) for row in changed.rows] == ["2.4", "2.2", "2.1"]
    assert guard_support_table(good, changed) == (
        good,
        f"the cell “{cell}” was not understood, so the stored copy is kept",
    )
    assert guard_support_table(None, changed) == (
        changed,
        f"the cell “{cell}” was not understood, so its row is left out",
    )


def test_a_table_may_lose_its_oldest_version_but_not_its_newest():
    page, good = project_file(CERT_MANAGER), read(CERT_MANAGER)
    shorter = read(CERT_MANAGER, page.replace("| [2.1 LTS][] | July 1, 2025 | 1.36 → 1.40 | 4.26 → 4.30 |\n", ""))
    assert guard_support_table(good, shorter) == (shorter, None)
    kept, fault = guard_support_table(good, read(CERT_MANAGER, page.replace("Supported Kubernetes", "Platforms")))
    assert (kept, "lost its newest version" in fault) == (good, True)


SECRETS = "addons/external-secrets/stability-support.md"
OTHER_TABLE = "| ESO Version | {} |\n|---|---|\n| 3.1 | 1.20+ |\n"


def with_column(name, heading):
    headings, rule, *rows = project_file(name).strip().partition("\n\n")[0].split("\n")
    return "\n".join([f"| {heading} {headings}", f"|---{rule}", *(f"| 1.20+ {row}" for row in rows)])


@pytest.mark.parametrize("name", [SECRETS, "addons/containerd/RELEASES.md", "addons/ingress-nginx/README.md"])
@pytest.mark.parametrize("heading", ["Notes", "Kubernetes client"])
def test_an_added_column_changes_nothing(name, heading):
    assert read(name, with_column(name, heading)).rows == read(name).rows


def test_two_columns_that_cannot_be_told_apart_are_refused():
    with pytest.raises(Unreadable, match="cannot be told apart"):
        read(SECRETS, with_column(SECRETS, "Supported Kubernetes"))


@pytest.mark.parametrize(
    "before",
    [
        OTHER_TABLE.format("Unsupported Kubernetes"),
        f"<!--\n{OTHER_TABLE.format('Kubernetes')}-->\n",
        f"```\n{OTHER_TABLE.format('Kubernetes')}```\n",
    ],
)
def test_a_table_that_promises_nothing_is_passed_over(before):
    assert read(SECRETS, before + project_file(SECRETS)).rows == read(SECRETS).rows


def test_a_footnote_is_no_part_of_a_number_and_only_openshift_follows_a_slash():
    page = project_file(SECRETS)
    assert read(SECRETS, page.replace("1.42", "1.42<sup>1</sup>")).rows == read(SECRETS).rows
    assert read(SECRETS, page.replace("1.41-1.42", "1.41 / 1.42")).unread == ("1.41 / 1.42",)


def test_a_cut_is_reported_only_if_it_reaches_the_table():
    page, good = project_file(CERT_MANAGER), read(CERT_MANAGER)
    kept, fault = guard_support_table(good, read(CERT_MANAGER, page.partition("| [2.1 LTS]")[0]))
    assert (kept, "cut off" in fault) == (good, True)
    assert guard_support_table(good, read(CERT_MANAGER, page.partition("[2.4]: ")[0])) == (good, None)


def test_half_a_row_is_refused_even_at_a_first_read():
    name = "addons/containerd/RELEASES.md"
    with pytest.raises(Unreadable, match="cut off"):
        read(name, project_file(name).partition(".8+")[0])


def test_a_chart_that_left_its_index_stays_known():
    old = read(INDEX)
    kept, fault = guard_chart_index(old, read(INDEX, chart_index("external-dns", {"7.2.0": "0.9.0", "7.1.1": "0.8.1"})))
    assert (kept.charts, fault) == (old.charts | {"7.2.0": "0.9.0"}, None)
    kept, fault = guard_chart_index(old, read(INDEX, chart_index("external-dns", {"7.1.1": "0.8.1", "7.1.0": "0.8.0"})))
    assert (kept, "cut off" in fault) == (old, True)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(list(ROWS)), st.integers(0, 600), st.integers(0, 20), st.text("|-+.,≥≤ \n1x*[]", max_size=6))
def test_a_damaged_page_is_read_or_refused(name, at, dropped, added):
    page = project_file(name)
    at %= len(page)
    try:
        table = read(name, page[:at] + added + page[at + dropped :])
    except Unreadable:
        return
    assert table.rows
    assert all(each.newest is None or each.oldest <= each.newest for row in table.rows for each in row.fits)


def test_an_index_gives_the_versions_of_one_chart_in_yaml_or_json():
    expected = {"7.1.1": "0.8.1", "7.1.0": "0.8.0", "7.0.0": "0.7.2"}
    assert read(INDEX).charts == expected
    assert read(INDEX, json.dumps(yaml.safe_load(project_file(INDEX)))).charts == expected


@pytest.mark.parametrize("text", ["entries: {other: [{version: 1.0.0, appVersion: 1.0.0}]}", "entries: [", "Not found"])
def test_an_index_without_the_chart_is_unreadable(text):
    with pytest.raises(Unreadable):
        read(INDEX, text)
