"""How much support a version has left."""

from datetime import date
from typing import NamedTuple

from bot.catalog.support import calendar_of, end_of_life, newest_patch
from bot.model.catalog import Catalog
from bot.model.chosen import ChosenVersion
from bot.model.version import Version


class SupportStatus(NamedTuple):
    end: (
        date | None
    )  # The user's own date if there is one, else the end of `provider`'s standard support, else upstream's.
    days_left: int | None  # Zero on the day itself, negative after it.
    own: bool
    newer_than_schedule: bool  # So it is supported, though its dates are unknown.
    newest: Version  # The newest release of the line that any source names.
    patches_behind: int
    provider: str | None = None  # Whose dates these are, if they are a provider's.
    extended_end: date | None = None  # Of that provider's paid extension.
    calendar: str | None = None  # The address of the calendar that gave the dates, unless the schedule did.


def life_of(catalog: Catalog, chosen: ChosenVersion, today: date) -> SupportStatus:
    version = chosen.version
    end, provider, extended_end, source = chosen.end_of_life, None, None, None
    if end is None:
        offer = calendar_of(catalog, chosen.provider) if chosen.provider else None
        cycle = offer.cycle(version.line) if offer else None
        if cycle and cycle.end:
            end, provider, extended_end, source = cycle.end, chosen.provider, cycle.extended_end, offer
        else:
            end = end_of_life(catalog, version.minor)
            if any(line.minor == version.minor and line.from_calendar for line in catalog.support):
                source = calendar_of(catalog, None)
    dated = [line.minor for line in catalog.support if line.end_of_life]
    newest = max(version, newest_patch(catalog, version.minor) or version)
    return SupportStatus(
        end,
        days_left=(end - today).days if end else None,
        own=chosen.end_of_life is not None,
        newer_than_schedule=bool(dated) and version.minor > max(dated),
        newest=newest,
        patches_behind=newest.patch - version.patch + (version.prerelease and not newest.prerelease),
        provider=provider,
        extended_end=extended_end,
        calendar=source.url if source else None,
    )
