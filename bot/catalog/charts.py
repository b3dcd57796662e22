"""Which version of a program a version of its Helm chart installs."""

import re
from typing import NamedTuple

from bot.model.catalog import Catalog
from bot.model.projects import Project
from bot.model.version import parse_project_version

# One release, or the newest of one line: `1.16.1`, `1.16`, `1.16.x`, `~1.16.0` or `^0.16.0`.
_PINNED = re.compile(
    r"(?:= ?|(?P<tilde>~>? ?|\^(?=v?0\.)))?"
    r"v?(?P<line>\d{1,4}\.\d{1,4})(?:\.(?:(?P<patch>\d{1,4})|[xX*]))?(?:[-+][\w.+-]*)?",
    re.ASCII,
)
_BETWEEN = re.compile(r">= ?v?(\d{1,4})\.(\d{1,4})[\w.-]*[ ,]+< ?v?\1\.(\d{1,4})(?:\.0)?(?:-0)?", re.ASCII)


class ChartProgram(NamedTuple):
    version: str  # Empty if it is not known.
    remark: str = ""  # With no version, a sentence that says why. With one, the reason why it may be wrong, if any.


def program_of_chart(catalog: Catalog, project: Project, chart_version: str, repository: str = "") -> ChartProgram:
    """`repository` is the address that the chart comes from, or empty if the input does not give it."""
    between = _BETWEEN.fullmatch(chart_version.strip())
    if between and int(between[3]) == int(between[2]) + 1:  # `>=1.16.0 <1.17.0` is one line too.
        chart_version = f"{between[1]}.{between[2]}"
    chart, pinned = project.chart, _PINNED.fullmatch(chart_version.strip())
    not_judged = f"so {project.name} was not judged."
    if chart is None or (repository and not any(own in repository.lower() for own in chart.repositories)):
        problem = f"The chart of {project.name} is not from the project's own repository, and may have other numbers"
        return ChartProgram("", f"{problem}, {not_judged}")
    if pinned is None:
        return ChartProgram("", f"The chart of {project.name} is not pinned to one version, {not_judged}")

    is_exact = pinned["patch"] and not pinned["tilde"]
    version = f"{pinned['line']}.{pinned['patch']}" if is_exact else pinned["line"]
    program = version if chart.same_version else _look_up(catalog.chart_versions.get(project.id, {}), version)
    if not program:
        return ChartProgram("", f"No source that was read says what chart {version} installs, {not_judged}")
    return ChartProgram(program, "" if repository else f"the chart was taken to be {project.name}'s own")


def _look_up(charts: dict[str, str], version: str) -> str:
    line = ".".join(version.split(".")[:2])
    if version != line:
        return charts.get(version) or charts.get(line, "")
    # Helm installs the newest chart of the line.
    in_line = [each for each in map(parse_project_version, charts) if each and each.line == line]
    return charts[str(max(in_line))] if in_line else ""
