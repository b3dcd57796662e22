"""How much support a version has left."""

from datetime import date
from typing import NamedTuple

from bot.catalog.support import end_of_life, newest_patch
from bot.model.catalog import Catalog
from bot.model.chosen import ChosenVersion
from bot.model.version import Version


class Life(NamedTuple):
    end: date | None  # The user's own date if there is one, else upstream's.
    days_left: int | None  # Zero on the day itself, negative after it.
    own: bool
    newer_than_schedule: bool  # So it is supported, though its dates are unknown.
    newest: Version  # The newest release of the line that any source names.
    patches_behind: int


def life_of(catalog: Catalog, chosen: ChosenVersion, today: date) -> Life:
    version = chosen.version
    end = chosen.end_of_life or end_of_life(catalog, version.minor)
    dated = [line.minor for line in catalog.support if line.end_of_life]
    newest = max(version, newest_patch(catalog, version.minor) or version)
    return Life(
        end,
        days_left=(end - today).days if end else None,
        own=chosen.end_of_life is not None,
        newer_than_schedule=bool(dated) and version.minor > max(dated),
        newest=newest,
        patches_behind=newest.patch - version.patch + (version.prerelease and not newest.prerelease),
    )
