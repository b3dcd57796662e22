"""The version parser, and the table of projects."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.model.projects import PROJECTS, project_named, project_of_image
from bot.model.version import FINAL, MinorRange, Version, minors_in, parse_minor_range, parse_project_version

NUMBERS = st.integers(0, 999)


@settings(derandomize=True, max_examples=50)
@given(NUMBERS, NUMBERS, st.integers(0, FINAL), NUMBERS)
def test_a_printed_release_is_read_back(minor, patch, stage, number):
    version = Version(minor, patch, stage, 0 if stage == FINAL else number)
    assert Version.parse(str(version)) == version
    assert minors_in(f"Removed in v{version}.") == [minor]


@pytest.mark.parametrize(
    ("text", "printed", "line"),
    [("3.4.1", "3.4.1", "3.4"), ("v0.17.0", "0.17.0", "0.17"), ("1.30-distroless", "1.30", "1.30")],
)
def test_another_projects_version_is_read(text, printed, line):
    version = parse_project_version(text)
    assert (str(version), version.line) == (printed, line)


def test_other_projects_versions_sort_by_number():
    assert parse_project_version("0.9.12") < parse_project_version("0.17.0") < parse_project_version("3.4")
    assert [parse_project_version(text) for text in ("latest", "3", "10.0.0.1")] == [None] * 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [("v1.29 - v1.32", MinorRange(29, 32)), ("1.31, 1.30", MinorRange(30, 31)), ("1.16+", MinorRange(16)), ("", None)],
)
def test_a_range_of_minors_is_read(text, expected):
    assert parse_minor_range(text) == expected


def test_each_name_finds_its_own_project():
    for project in PROJECTS:
        assert {project_named(name.upper()) for name in (project.id, project.name, *project.aliases)} == {project}


@pytest.mark.parametrize(
    ("repository", "workload", "expected"),
    [
        ("mirror.example.com/hub/istio_pilot-fips", "mesh", "istio"),
        ("mirror.example.com/pilot", "istiod-canary", "istio"),
        ("mirror.example.com/pilot", "autopilot", None),
        ("mirror.example.com/aks/karpenter/controller", "karpenter", None),
    ],
)
def test_an_image_is_known_through_a_mirror(repository, workload, expected):
    project = project_of_image(repository, workload)
    assert (project and project.id) == expected
