"""Names in the mirror layout that other code refers to. `sources/table.py` has the table of them all."""

import re

from bot.model.projects import Project
from bot.model.version import MINOR_PATTERN

LISTING = "changelogs/README.md"
INDEX = "release-notes/release-notes-index.json"
SCHEDULE = "website/schedule.yaml"
END_OF_LIFE = "website/eol.yaml"
GUIDE = "website/deprecation-guide.md"
CVE_FEED = "website/cve-feed.json"
CHANGELOG = "changelogs/CHANGELOG-1.{minor}.md"
GATES = "feature-gates/1.{minor}.yaml"
NOTES = "release-notes/release-notes-{release}.json"
ADD_ONS = "addons"
FIRST_GATE_LIST = 32
FIRST_REFERENCE = 28


def changelog_name(minor: int) -> str:
    return CHANGELOG.format(minor=minor)


def calendar_name(project: Project) -> str:
    return f"calendars/{project.calendar}.md"


def project_folder(project: Project) -> str:
    return f"{'providers' if project.kind == 'provider' else ADD_ONS}/{project.id}/"


def chart_index_name(project: Project) -> str:
    """Empty if the project has none."""
    return f"charts/{project.chart.index_file}" if project.chart and project.chart.index_file else ""


def project_files(project: Project) -> tuple[str, ...]:
    """How the names of all that project's files start."""
    return tuple(filter(None, (calendar_name(project), project_folder(project), chart_index_name(project))))


def minor_of(name: str) -> int | None:
    if name.startswith(f"{ADD_ONS}/"):  # Cilium's 1.18 is no Kubernetes minor.
        return None
    found = re.search(rf"[-/]{MINOR_PATTERN}[./]", name)
    return int(found[1]) if found else None


def gates_path(minor: int) -> str:
    """Where that minor's branch keeps its gate list."""
    folder = "featuregates_linter/test_data" if minor == FIRST_GATE_LIST else "compatibility_lifecycle/reference"
    return f"test/{folder}/versioned_feature_list.yaml"
