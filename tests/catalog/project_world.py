"""A catalog of Kubernetes 1.42 with the invented pages of every project. Its today is `builders.NOW`."""

from datetime import date

from bot.model.compatibility import ChartIndex, SupportTable
from bot.model.support import Calendar, ReleaseLine
from bot.model.version import MinorRange
from bot.sources.table import SOURCES, parse_file
from tests.builders import catalog, change
from tests.sources.project_pages import PAGES, project_file

_NAMES = [name.format(line="9.1") for name in PAGES] + [each.name for each in SOURCES if each.folder == "charts"]
_FILES = [parse_file(name, project_file(name).encode()) for name in _NAMES]
_ENDED, _SOON = date(2026, 1, 8), date(2026, 4, 1)

PROJECT_WORLD = catalog(
    change(1, releases="1.42.0"),
    releases="1.40.3 1.41.0",
    tables=[file for file in _FILES if isinstance(file, SupportTable)],
    indexes=[file for file in _FILES if isinstance(file, ChartIndex)],
    calendars=[
        Calendar("kubernetes", (ReleaseLine("1.42", released=date(2026, 1, 1)),)),
        Calendar("cilium", (ReleaseLine("9.2"), ReleaseLine("9.1"), ReleaseLine("9.0", end_of_life=_ENDED))),
        Calendar("containerd", (ReleaseLine("3.2"), ReleaseLine("3.1"), ReleaseLine("2.9", end_of_life=_SOON))),
        Calendar("flux", (ReleaseLine("3.1"), ReleaseLine("3.0", end_of_life=_ENDED))),
        Calendar(
            "istio",
            (
                ReleaseLine("2.3", kubernetes=MinorRange(41, 42)),
                ReleaseLine("2.2", end_of_life=_ENDED, kubernetes=MinorRange(39, 41)),
                ReleaseLine("2.1", end_of_life=_ENDED, kubernetes=MinorRange(38, 40)),
                ReleaseLine("1.0", ended=True, kubernetes=MinorRange(16)),
            ),
        ),
        Calendar("keda", (ReleaseLine("3.0", released=date(2026, 2, 1), kubernetes=MinorRange(39, 41)),)),
        Calendar("kyverno", (ReleaseLine("3.0", released=date(2025, 12, 1), kubernetes=MinorRange(39, 41)),)),
    ],
)
