"""How support dates are told."""

from datetime import date, timedelta

from bot.model.chosen import ChosenVersion
from bot.render.answer import Line, bold, link
from bot.reports.support import SupportStatus
from bot.text import counted, listed

SCHEDULE = "https://kubernetes.io/releases/patch-releases/"
_SOON = 90


def support_line(support: SupportStatus, chosen: ChosenVersion) -> Line:
    line = chosen.version.line
    if support.end is None or support.days_left is None:
        whose = f"{line} is supported, but its " if support.newer_than_schedule else f"{line}'s "
        return [whose, link("end of life", SCHEDULE), " is unknown."]
    ends = _ends(support.end, support.days_left)
    if support.own:
        return _stressed(f"Your own support for {line} {ends}.", support.days_left)
    source = dates_source(support.calendar)
    if support.provider:
        standard = _stressed(f"{support.provider} standard support for {line} {ends}", support.days_left)
        return [standard, _extension(support, support.end - timedelta(support.days_left)), " (", source, ")."]
    if provider := support.undated_provider:
        return [f"{provider}'s dates for {line} are not known. Upstream's support {ends} (", source, ")."]
    verb = "reaches" if support.days_left >= 0 else "reached"
    text = f"{line} {verb} end of life {_when(support.end, support.days_left)}"
    return [_stressed(text, support.days_left), " (", source, ")."]


def dates_source(calendar: str | None) -> Line:
    return link("calendar", calendar) if calendar else link("schedule", SCHEDULE)


def support_phrase(support: SupportStatus) -> Line:
    """For a row of a table."""
    if support.undated_provider:
        return f"{support.undated_provider}'s end of life unknown"
    if support.end is None or support.days_left is None:
        return "end of life unknown"
    if not support.provider:
        text = f"past end of life ({support.end})" if support.days_left < 0 else f"end of life {support.end}"
        return _stressed(text, support.days_left)
    standard = _stressed(f"standard support {_until(support.days_left)} {support.end}", support.days_left)
    if support.extended_end is None:
        return standard
    left = support.days_left + (support.extended_end - support.end).days
    return [standard, ", ", _stressed(f"extended {_until(left)} {support.extended_end}", left)]


def patches_behind(support: SupportStatus) -> str:
    return f"{counted(support.patches_behind, 'patch', 'patches')} behind" if support.patches_behind else ""


def provider_caveat(*providers: str | None) -> str:
    """Empty where no version is managed."""
    names = sorted(set(filter(None, providers)))
    picks = f"{listed(names)} {'pick' if len(names) > 1 else 'picks'}"
    return f"{picks} the patch, and may have backported a fix that upstream's release lacks." if names else ""


def _extension(support: SupportStatus, today: date) -> Line:
    if support.extended_end is None:
        return ""
    left = (support.extended_end - today).days
    return ["; ", _stressed(f"paid extended support {_ends(support.extended_end, left)}", left)]


def _ends(day: date, left: int) -> str:
    return f"{'ends' if left >= 0 else 'ended'} {_when(day, left)}"


def _when(day: date, left: int) -> str:
    days = counted(abs(left), "day")
    return f"on {day}, " + (f"in {days}" if left > 0 else f"{days} ago" if left else "today")


def _until(left: int) -> str:
    return "until" if left >= 0 else "ended"


def _stressed(text: str, left: int) -> Line:
    return bold(text) if left <= _SOON else text
