"""How much support a version has left."""

from datetime import date
from typing import NamedTuple

from bot.catalog.support import ends_of_life, newest_patch
from bot.model.catalog import Catalog
from bot.model.chosen import ChosenVersion
from bot.model.projects import KUBERNETES, project_named
from bot.model.support import ReleaseLine
from bot.model.version import Version


class SupportStatus(NamedTuple):
    end: date | None  # The user's own date, or else the end of `provider`'s standard support, or else upstream's.
    days_left: int | None  # Zero on the day itself, negative after it.
    own: bool
    newer_than_schedule: bool  # So it is supported, though its dates are unknown.
    newest: Version  # The newest release of the line that any source names.
    patches_behind: int
    provider: str | None = None  # Whose dates these are, if they are a provider's.
    extended_end: date | None = None  # Of that provider's paid extension.
    calendar: str | None = None  # The address of the calendar that gave the dates, unless the schedule did.
    ended: bool = False  # Every tier of support is over, a paid extension too.
    undated_provider: str | None = None  # The version's provider, if its dates are unknown. These are then upstream's.

    @property
    def is_out_of_support(self) -> bool:
        """A provider whose dates are unknown may still bring patches."""
        return self.ended and not self.undated_provider


def support_status(catalog: Catalog, chosen: ChosenVersion, today: date) -> SupportStatus:
    version = chosen.version
    line, provider = _dated_line(catalog, chosen)
    end = line.end_of_life
    scheduled = ends_of_life(catalog)
    newest = max(version, newest_patch(catalog, version.minor) or version)
    return SupportStatus(
        end,
        days_left=(end - today).days if end else None,
        own=chosen.end_of_life is not None,
        newer_than_schedule=bool(scheduled) and version.minor > max(scheduled),
        newest=newest,
        patches_behind=newest.patch - version.patch + (version.prerelease and not newest.prerelease),
        provider=provider,
        extended_end=line.extended_end,
        calendar=line.calendar_url if end else None,
        ended=end is not None and (line.extended_end or end) < today,
        undated_provider=None if provider or chosen.end_of_life else chosen.provider,
    )


def _dated_line(catalog: Catalog, chosen: ChosenVersion) -> tuple[ReleaseLine, str | None]:
    """The dates that apply, and the provider if they are a provider's. The user's own come first, upstream's last."""
    name = chosen.version.line
    if chosen.end_of_life:
        return ReleaseLine(name, end_of_life=chosen.end_of_life), None
    provider = project_named(chosen.provider or "")
    line = catalog.release_line(provider, name) if provider else None
    if line and line.end_of_life:
        return line, chosen.provider
    return catalog.release_line(KUBERNETES, name) or ReleaseLine(name), None
