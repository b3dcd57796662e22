"""How support dates are told."""

from datetime import date, timedelta

from bot.model.chosen import ChosenVersion
from bot.render.answer import Line, bold, link
from bot.reports.support import SupportStatus
from bot.text import counted, listed

SCHEDULE = "https://kubernetes.io/releases/patch-releases/"
_SOON = 90


def support_line(life: SupportStatus, chosen: ChosenVersion, provider: str | None) -> Line:
    line = chosen.version.line
    if life.end is None or life.days_left is None:
        whose = f"{line} is supported, but its " if life.newer_than_schedule else f"{line}'s "
        return [whose, link("end of life", SCHEDULE), " is unknown."]
    ends = _ends(life.end, life.days_left)
    if life.own:
        return _stressed(f"Your own support for {line} {ends}.", life.days_left)
    source = link("calendar", life.calendar) if life.calendar else link("schedule", SCHEDULE)
    if life.provider:
        standard = _stressed(f"{life.provider} standard support for {line} {ends}", life.days_left)
        return [standard, _extension(life, life.end - timedelta(life.days_left)), " (", source, ")."]
    if provider:
        return [f"{provider}'s dates for {line} are not known. Upstream's support {ends} (", source, ")."]
    text = f"{line} {'reaches' if life.days_left >= 0 else 'reached'} end of life {_when(life.end, life.days_left)}"
    return [_stressed(text, life.days_left), " (", source, ")."]


def support_phrase(life: SupportStatus, provider: str | None) -> Line:
    """For a row of a table."""
    if provider and not (life.own or life.provider):
        return f"{provider}'s end of life unknown"
    if life.end is None or life.days_left is None:
        return "end of life unknown"
    if not life.provider:
        text = f"past end of life ({life.end})" if life.days_left <= 0 else f"end of life {life.end}"
        return _stressed(text, life.days_left)
    standard = _stressed(f"standard support {_until(life.days_left)} {life.end}", life.days_left)
    if life.extended_end is None:
        return standard
    left = life.days_left + (life.extended_end - life.end).days
    return [standard, ", ", _stressed(f"extended {_until(left)} {life.extended_end}", left)]


def provider_caveat(*providers: str | None) -> str:
    """Empty where no version is managed."""
    names = sorted(set(filter(None, providers)))
    picks = f"{listed(names)} {'pick' if len(names) > 1 else 'picks'}"
    return f"{picks} the patch, and may have backported a fix that upstream's release lacks." if names else ""


def _extension(life: SupportStatus, today: date) -> Line:
    if life.extended_end is None:
        return ""
    left = (life.extended_end - today).days
    return ["; ", _stressed(f"paid extended support {_ends(life.extended_end, left)}", left)]


def _ends(day: date, left: int) -> str:
    return f"{'ends' if left >= 0 else 'ended'} {_when(day, left)}"


def _when(day: date, left: int) -> str:
    days = counted(abs(left), "day")
    return f"on {day}, " + (f"in {days}" if left > 0 else f"{days} ago" if left else "today")


def _until(left: int) -> str:
    return "until" if left >= 0 else "ended"


def _stressed(text: str, left: int) -> Line:
    return bold(text) if left <= _SOON else text
