"""What the calendars say: the newest releases, when each came out, and when the next is due."""

from datetime import date

from bot.model.chosen import ChosenVersion
from bot.model.projects import KUBERNETES, Project
from bot.model.support import ReleaseLine
from bot.model.version import Version
from bot.render.answer import Line, bold, link
from bot.render.support import SCHEDULE
from bot.text import counted, listed


def cited(project: Project) -> Line:
    return [" (", link("calendar", project.calendar_url), ")."]


def newest_release(project: Project, line: ReleaseLine, of_line: bool = False) -> Line:
    """Of one line, or else of the whole project."""
    whose = line.name if of_line else "Kubernetes"
    if project is not KUBERNETES:
        whose += f" on {project.name}"
    if of_line and not line.latest:
        return [f"{project.name}'s calendar names no patch of {line.name}", cited(project)]
    return [f"The newest release of {whose} is ", _latest(line), cited(project)]


def _latest(line: ReleaseLine) -> Line:
    day = line.dates.get(line.latest) if line.latest else line.released
    return [bold(line.latest or line.name), f", of {day}" if day else ""]


def line_row(line: ReleaseLine) -> Line:
    return [_latest(line), f" · support ends on {line.end_of_life}" if line.end_of_life else ""]


def supported_lines(project: Project, lines: list[ReleaseLine]) -> Line:
    if not lines:
        return [f"The calendar of {project.name} lists no minor that is still supported", cited(project)]
    names = bold(listed([line.name for line in lines]))
    return ["Upstream supports " if project is KUBERNETES else f"{project.name} supports ", names, cited(project)]


def distance_behind(chosen: ChosenVersion, line: ReleaseLine, behind: int) -> Line:
    if not behind:
        return [bold(str(chosen)), f" is the newest known release of {line.name}", cited(KUBERNETES)]
    distance = bold(f"{counted(behind, 'patch', 'patches')} behind")
    return [f"{chosen} is ", distance, f": the newest release of {line.name} is ", _latest(line), cited(KUBERNETES)]


def came_out(release: Version | str, day: date | None, today: date) -> Line:
    if day is None:
        return [f"Kubernetes {release} is out, but no source that was read gives its date", cited(KUBERNETES)]
    verb = "came out" if day <= today else "is planned"
    return [f"Kubernetes {release} {verb} on ", bold(str(day)), cited(KUBERNETES)]


def offered(provider: Project, line: ReleaseLine, today: date) -> Line:
    name, last_day = provider.name, line.extended_end or line.end_of_life
    if line.released is None:
        return [f"{name} lists {line.name}, but gives no date for it", cited(provider)]
    day = bold(str(line.released))
    if line.released > today:
        return [f"{name} plans {line.name} for ", day, cited(provider)]
    if last_day and last_day < today:
        return [f"{name} offered {line.name} from ", day, f" until {last_day}", cited(provider)]
    ends = ""
    if line.end_of_life:
        ends = f"; standard support {'ends' if line.end_of_life >= today else 'ended'} on {line.end_of_life}"
    return [f"{name} has offered {line.name} since ", day, ends, cited(provider)]


def no_date(what: str, project: Project, newest: ReleaseLine, of_line: bool = False) -> Line:
    where = "" if project is KUBERNETES else f" on {project.name}"
    return [
        bold(f"{what}{where} is not in the calendar yet, and no date is known for it."),
        " ",
        newest_release(project, newest, of_line),
    ]


def next_patch(line: ReleaseLine, of_line: bool, today: date) -> Line:
    what, schedule = f"next patch of {line.name}" if of_line else "next patch release", link("schedule", SCHEDULE)
    if line.end_of_life and line.end_of_life < today and of_line:
        ended = f" It reached its end of life on {line.end_of_life}, and its last release is "
        return [bold(f"No more patches of {line.name} are planned."), ended, _latest(line), " (", schedule, ")."]
    if coming := [day for day in line.planned if day >= today]:
        return [f"The {what} is planned for ", bold(str(min(coming))), " (", schedule, ")."]
    unknown = bold(f"No date is known for the {what}.")
    return [unknown, " The ", schedule, " that was read names none ahead. ", newest_release(KUBERNETES, line, of_line)]
