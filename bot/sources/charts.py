"""Reads which version of a program each version of its chart installs, from a Helm repository's `index.yaml`."""

import re
from collections.abc import Iterator

import yaml

from bot.errors import Unreadable
from bot.model.compatibility import ChartIndex
from bot.model.projects import Project
from bot.sources.formats import YAML_LOADER

_RELEASE = re.compile(r"v?(\d{1,4}\.\d{1,4}\.\d{1,4})")
_ENTRY_DEPTH = 4  # The document, its `entries`, one chart's list, and one version in that list.


def read_chart_index(text: str, project: Project) -> ChartIndex:
    assert project.chart
    name, charts = project.chart.names[0], {}
    try:
        for entry in _entries(text, name):
            chart, program = (_RELEASE.fullmatch(entry.get(key, "")) for key in ("version", "appVersion"))
            if chart and program:
                charts[chart[1]] = program[1]
    except yaml.YAMLError as error:
        raise Unreadable("it is not valid YAML") from error
    if not charts:
        raise Unreadable(f"it lists no version of the chart {name}")
    return ChartIndex(project.id, charts)


def _entries(text: str, chart: str) -> Iterator[dict[str, str]]:
    """The plain fields of each of the chart's versions.

    An index runs to megabytes. So this follows the parser's events, builds no tree, and stops after that chart.
    """
    depth, in_chart = 0, False
    key: str | None = None  # The scalar before this event, unless that was a value.
    entry: dict[str, str] = {}
    for event in yaml.parse(text, YAML_LOADER):
        if isinstance(event, yaml.ScalarEvent):
            if key is not None and depth == _ENTRY_DEPTH:
                entry[key] = event.value
            key = event.value if key is None else None
            continue
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
            if depth == _ENTRY_DEPTH - 1:
                in_chart = key == chart
            elif depth == _ENTRY_DEPTH:
                entry = {}
        elif isinstance(event, yaml.CollectionEndEvent):
            if in_chart and depth == _ENTRY_DEPTH:
                yield entry
            elif in_chart and depth < _ENTRY_DEPTH:
                return
            depth -= 1
        key = None
