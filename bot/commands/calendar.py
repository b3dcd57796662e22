"""`latest`, `dates` and `support`: when a release came out, is due or loses support, upstream or at a provider."""

from collections.abc import Sequence
from datetime import date, timedelta

from bot.commands.arguments import asks_about_versions, chosen_versions, named_version, read_question, split_provider
from bot.commands.command import Json, Lookup, LookupContext, Result
from bot.errors import BadInput
from bot.model.chosen import ChosenVersion
from bot.model.projects import KUBERNETES, Project, project_named
from bot.model.support import ReleaseLine
from bot.model.version import Version, minor_name, parse_version
from bot.render import calendar
from bot.render.answer import Answer, Block, Bullets, Button, Line, Text, bold, plain
from bot.render.reply import Replies, Reply, all_hold, any_holds
from bot.render.sections import Depth, not_checked, share_row, small_print
from bot.render.support import provider_caveat, support_line
from bot.reports.support import SupportStatus, support_status
from bot.text import some

_NEXT = ("next", "next patch")
# Patches come monthly. A calendar with no entry for longer than this may lack a release that is out.
_CURRENT_FOR = timedelta(days=45)

_CLUSTERS_NAMED = 6


def _lines_of(project: Project, context: LookupContext) -> Sequence[ReleaseLine]:
    lines = context.catalog.release_lines.get(project.id)
    if not lines:
        raise BadInput(f"Unknown: the calendar of {project.name} was not read (see status), so nothing was checked.")
    return lines


def _released(lines: Sequence[ReleaseLine], today: date) -> list[ReleaseLine]:
    """Newest first. A minor that has only pre-releases, or only a planned date, is left out."""
    out = []
    for line in lines:
        latest = parse_version(line.latest)
        if (line.released or today) <= today and not (latest and latest.version.prerelease):
            out.append(line)
    return out or list(lines)


def _is_missing(lines: Sequence[ReleaseLine], today: date) -> Reply:
    """Whether something that the calendar does not list is out. Only a current calendar can say that it is not."""
    days = [day for line in lines for day in (line.released, *line.dates.values()) if day and day <= today]
    return Reply(False if days and today - max(days) <= _CURRENT_FOR else None)


def _result(command: str, line: Line, json: Sequence[Json], replies: Replies, *more: Block) -> Result:
    answer = Answer(plain(line), [Text(line), *more, share_row(command.strip(), [Button("What is new", "release")])])
    return Result(lambda: answer, lambda: json, lambda: replies)


def _line_json(project: Project, line: ReleaseLine) -> Json:
    days = {"released": line.released, "latest_released": line.dates.get(line.latest), "end_of_life": line.end_of_life}
    names = {"project": project.id, "version": line.name, "latest": line.latest or None}
    return names | {key: day and day.isoformat() for key, day in days.items()}


async def _latest(rest: str, context: LookupContext) -> Result:
    words, provider = split_provider(rest.rstrip("?"))
    project, today, command = provider or KUBERNETES, context.now.date(), f"latest {rest}"
    lines = _released(_lines_of(project, context), today)
    if not words:
        supported = [line for line in lines if line.end_of_life and line.end_of_life >= today]
        rows = Bullets([calendar.line_row(line) for line in supported])
        replies: Replies = {"supported": Reply(None, calendar.supported_lines(project, supported))}
        json = [_line_json(project, line) for line in supported or lines[:1]]
        return _result(command, calendar.newest_release(project, lines[0]), json, replies, rows)
    typed = parse_version(words)
    if typed is None or not typed.bare:
        versions, _ = chosen_versions(read_question(words, context).words, context, "latest 1.34.2")
        return _behind(versions, command, context)
    line = context.catalog.release_line(project, typed.version.line)
    if line is None:
        return await _dates(rest, context)
    # To be the newest is asked of a minor among the minors, and to have a newest patch of its own line.
    replies = {"newest": Reply(line == lines[0], calendar.newest_release(project, lines[0]))}
    return _result(command, calendar.newest_release(project, line, of_line=True), [_line_json(project, line)], replies)


def _behind(versions: Sequence[ChosenVersion], command: str, context: LookupContext) -> Result:
    """The one that is furthest behind comes first."""
    counts = {chosen: support_status(context.catalog, chosen, context.now.date()).patches_behind for chosen in versions}
    rows, json = [], []
    for chosen in sorted(counts, key=lambda chosen: -counts[chosen]):
        line = context.catalog.release_line(KUBERNETES, chosen.version.line) or ReleaseLine(chosen.version.line)
        rows.append(calendar.distance_behind(chosen, line, counts[chosen]))
        json.append(_line_json(KUBERNETES, line) | {"cluster": chosen.cluster, "patches_behind": counts[chosen]})
    replies: Replies = {"newest": Reply(all_hold(count == 0 for count in counts.values()))}
    newest = _released(_lines_of(KUBERNETES, context), context.now.date())[0]
    remarks = small_print(provider_caveat(*(each.provider for each in versions)), f"The newest minor is {newest.name}.")
    return _result(command, rows[0], json, replies, Bullets(rows[1:]), *remarks)


async def _dates(rest: str, context: LookupContext) -> Result:
    words, provider = split_provider(rest)
    today, command = context.now.date(), f"dates {rest}"
    if words.startswith("next patch"):
        return _next_patch(words.removeprefix("next patch").strip(), command, context)
    chosen = None if words == "next" else named_version(words, context)
    project = provider or project_named((chosen and chosen.provider) or "") or KUBERNETES
    lines = _lines_of(project, context)
    released = _released(lines, today)
    name = chosen.version.line if chosen else minor_name(named_version(released[0].name, context).version.minor + 1)
    line = context.catalog.release_line(project, name)
    if line is None or (line not in released and line.released is None):
        fact, reply = calendar.no_date(name, project, released[0]), _is_missing(lines, today)
    elif project is not KUBERNETES:
        last_day = line.extended_end or line.end_of_life or today
        fact, reply = calendar.offered(project, line, today), Reply(line in released and last_day >= today)
    elif chosen and chosen.version != Version(chosen.version.minor):
        fact, reply = _date_of_patch(chosen.version, line, lines, today)
    else:
        fact, reply = calendar.came_out(name, line.released, today), Reply(line in released)
    return _result(command, fact, [_line_json(project, line or ReleaseLine(name))], {"released": reply})


def _date_of_patch(patch: Version, line: ReleaseLine, lines: Sequence[ReleaseLine], today: date) -> tuple[Line, Reply]:
    latest = parse_version(line.latest)
    if latest and patch <= latest.version:
        return calendar.came_out(patch, line.dates.get(str(patch)), today), Reply(True)
    return calendar.no_date(str(patch), KUBERNETES, line, of_line=True), _is_missing(lines, today)


def _next_patch(word: str, command: str, context: LookupContext) -> Result:
    today = context.now.date()
    line = _released(_lines_of(KUBERNETES, context), today)[0]
    if word:
        name = named_version(word, context).version.line
        line = context.catalog.release_line(KUBERNETES, name) or ReleaseLine(name)
    planned = min((day.isoformat() for day in line.planned if day >= today), default=None)
    json = _line_json(KUBERNETES, line) | {"next_patch": planned}
    has_ended = line.end_of_life is not None and line.end_of_life < today
    replies: Replies = {"planned": Reply(True if planned else False if has_ended else None)}
    return _result(command, calendar.next_patch(line, bool(word), today), [json], replies)


def _fits_dates(rest: str, context: LookupContext) -> bool:
    words = split_provider(rest)[0]
    version = words.removeprefix("next patch ")
    return words in _NEXT or (len(version.split()) == 1 and asks_about_versions(version, context))


async def _support(rest: str, context: LookupContext) -> Result:
    versions, refused = chosen_versions(read_question(rest, context).words, context, "support 1.33 on eks")
    statuses = [(chosen, support_status(context.catalog, chosen, context.now.date())) for chosen in versions]
    gaps = [f"{name}: {why}" for name, why in refused.items()]
    return Result(
        lambda: _support_answer(statuses, gaps, rest),
        lambda: [_support_json(*each) | {"gaps": gaps} for each in statuses],
        lambda: _support_replies(statuses, bool(refused), context.now.date()),
    )


def _support_replies(statuses: list[tuple[ChosenVersion, SupportStatus]], some_unchecked: bool, today: date) -> Replies:
    """Of a fleet, support holds only if every cluster has it, while one in paid support is worth a yes."""
    unchecked: list[bool | None] = [None] if some_unchecked else []
    standard, extended, in_extended = [], [], []
    for chosen, support in statuses:
        is_known = support.days_left is not None and not support.undated_provider
        is_too_new = support.newer_than_schedule and not chosen.provider
        standard.append((support.days_left or 0) >= 0 if is_known else is_too_new or None)
        extended.append(support.extended_end >= today if support.extended_end else None)
        in_extended.append(False if standard[-1] else extended[-1])
    return {
        "supported": Reply(all_hold(standard + unchecked)),
        "extended support": Reply(all_hold(extended + unchecked)),
        "in extended support": Reply(any_holds(in_extended + unchecked)),
    }


def _support_answer(statuses: list[tuple[ChosenVersion, SupportStatus]], gaps: list[str], rest: str) -> Answer:
    """The soonest first. Clusters with the same dates share a line."""
    alike: dict[str, tuple[Line, list[str]]] = {}
    for chosen, support in sorted(statuses, key=lambda pair: (pair[1].days_left is None, pair[1].days_left)):
        line = support_line(support, chosen)
        names = alike.setdefault(plain(line), (line, []))[1]
        if chosen.cluster:
            names.append(chosen.cluster)
    lines = [[bold(f"{some(names, _CLUSTERS_NAMED)}:"), " ", line] if names else line for line, names in alike.values()]
    headline = lines[0] if lines else "Nothing was checked."
    blocks: list[Block] = [Text(headline), Bullets(lines[1:]), *not_checked(gaps, Depth.SCREEN)]
    buttons = share_row(f"support {rest}".strip(), [Button("Risks", f"risks {rest}".strip())])
    return Answer(plain(headline), [*blocks, buttons])


def _support_json(chosen: ChosenVersion, support: SupportStatus) -> Json:
    return {
        "version": chosen.version.line,
        "provider": chosen.provider,
        "end_of_life": support.end and support.end.isoformat(),
        "days_left": support.days_left,
        "summary": plain(support_line(support, chosen)),
    }


LATEST = Lookup("latest", "", "", _latest, lambda rest, context: asks_about_versions(split_provider(rest)[0], context))
DATES = Lookup("dates", "", "", _dates, _fits_dates)
SUPPORT = Lookup("support", "support 1.33 on eks", "When a version's support ends", _support, asks_about_versions)
