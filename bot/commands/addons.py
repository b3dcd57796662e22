"""`addon` and `addons`: what the projects around Kubernetes say of its minors, and which clusters run them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from bot.catalog.charts import program_of_chart
from bot.catalog.compatibility import Compatibility, compatibility, versions_fitting
from bot.catalog.gaps import project_gaps
from bot.commands.arguments import choose_version, names_version
from bot.commands.command import Lookup, LookupContext, Result
from bot.errors import BadInput
from bot.model.projects import JUDGED_PROJECTS, PROVIDERS, Project, project_named
from bot.model.version import looks_like_version, parse_project_version, parse_version
from bot.model.watch import Watch
from bot.render import add_ons as render
from bot.render.answer import Answer
from bot.render.reply import Replies
from bot.render.sections import share_row
from bot.reports.add_ons import RunningProject, running_projects, worst_first
from bot.reports.scan_sources import stale_reasons
from bot.text import some

_EXAMPLE = "addon cert-manager 1.18.2 on 1.34"
_FILLERS = ("kubernetes", "k8s", "version", "latest", "newest", *(provider.lower() for provider in PROVIDERS))
_JOINERS = ("on", "for", "with", "in")
_MOST_WORDS = 10
_LONGEST_WORD = 80
_CLUSTERS_NAMED = 6


class _Request(NamedTuple):
    name: str
    project: Project | None  # None if k8snotes knows no such project.
    version: str = ""
    kubernetes: str = ""  # A version, or a cluster's name.


def _read(rest: str, context: LookupContext) -> _Request | None:
    """Reads `NAME [VERSION] [on KUBERNETES]`. None if the words have another form."""
    words = [bare for word in rest.lower().split() if (bare := word.strip(",?"))]
    if not 0 < len(words) <= _MOST_WORDS or any(len(word) > _LONGEST_WORD for word in words):
        return None
    name_length = 2 if project_named(" ".join(words[:2])) else 1
    name, words = " ".join(words[:name_length]), words[name_length:]
    project = project_named(name)
    project = project if project in JUDGED_PROJECTS else None

    # Amazon Linux has versions with no dot.
    words = [word for word in words if word not in _FILLERS or context.cluster(word)]
    version = words.pop(0) if words and (looks_like_version(words[0]) or words[0].isdecimal()) else ""
    words = [word for word in words if word not in _JOINERS]
    if len(words) > 1 or (words and not names_version(words[0], context)):
        return None
    if project is None and not version:  # Such as "addon manager", which is a search.
        return None
    return _Request(name, project, version.removesuffix(".x").removesuffix(".*"), *words)


async def _addon(rest: str, context: LookupContext) -> Result:
    request = _read(rest, context)
    if request is None:
        raise BadInput(f"Give a project that `addons` lists, and perhaps the versions, as in: {_EXAMPLE}")
    project, version = request.project, request.version
    minor = _minor(request.kubernetes, context) if request.kubernetes else None
    if project is None:
        json = render.unknown_project_json(request.name, version, minor)
        return Result(lambda: render.unknown_project_answer(request.name), lambda: [json])

    catalog, today = context.catalog, context.now.date()
    gaps = project_gaps(catalog, context.freshness, [project])
    replies: Replies = {}
    if minor is not None and version:
        found = compatibility(catalog, project, version, minor, today)
        gaps += _if_a_charts_version(found, context)
        answer, json = render.pair_answer(found, gaps), render.pair_json(found, gaps)
        replies = render.pair_replies(found)
    elif minor is not None:
        fitting = versions_fitting(catalog, project, [minor], today)
        answer = render.fitting_answer(project, minor, fitting, gaps)
        json = render.fitting_json(project, minor, fitting, gaps)
        replies = render.fitting_replies(project, minor, fitting)
    else:
        running, scan_gaps = await _running(context.watches, context, project)
        gaps += scan_gaps
        version = str(parse_project_version(version) or version)
        answer = render.project_answer(catalog, project, version, running, gaps, today, whole=not context.in_slack)
        json = render.project_json(catalog, project, running, gaps, today)
        replies = render.project_replies(catalog, project, version, today)
    return Result(lambda: _shareable(answer, f"addon {rest}"), lambda: [json], lambda: replies)


def _minor(word: str, context: LookupContext) -> int:
    """A minor need not be one whose notes were read: a project's table may list it, or be known to lack it."""
    typed = parse_version(word)
    return typed.version.minor if typed else choose_version(word, context).version.minor


def _if_a_charts_version(found: Compatibility, context: LookupContext) -> list[str]:
    """People often know only their chart's version, such as ingress-nginx 4.11.2."""
    if found.why_unknown != "version not listed":
        return []
    program = program_of_chart(context.catalog, found.project, found.version).version
    if program in ("", found.version):
        return []
    return [f"If {found.version} is the version of its chart, ask about {found.project.name} {program}."]


async def _running(
    watches: Iterable[Watch], context: LookupContext, only: Project | None = None
) -> tuple[list[RunningProject], list[str]]:
    """What those clusters run, worst first, and sentences on what their scans cannot show."""
    running, unscanned = [], []
    gaps: list[str] = []
    for watch in watches:
        scan = await context.last_scan(watch)
        if scan is None:
            unscanned.append(watch.name)
            continue
        connection, inventory = scan
        running += running_projects(context.catalog, watch.name, inventory, context.now.date(), only)
        gaps += (f"{watch.name}: {reason}" for reason in stale_reasons(connection.scanned, context.now))
        if inventory.unread:
            unread = some([each.resource for each in inventory.unread], _CLUSTERS_NAMED)
            gaps.append(f"The scan of {watch.name} could not read {unread}.")
    if unscanned:
        gaps.append(f"No inventory has come from {some(unscanned, _CLUSTERS_NAMED)}. `connect` sets that up.")
    return worst_first(running), gaps


async def _addons(rest: str, context: LookupContext) -> Result:
    catalog = context.catalog
    if not rest:
        gaps = project_gaps(catalog, context.freshness, JUDGED_PROJECTS)
        answer, json = render.projects_answer(catalog, gaps), render.projects_json(catalog, gaps)
        return Result(lambda: _shareable(answer, "addons"), lambda: [json])
    watch = context.cluster(rest)
    if watch is None:
        if _read(rest, context):
            return await _addon(rest, context)
        raise BadInput(f"“{rest[:_LONGEST_WORD]}” is not a watched cluster, or a project that `addons` lists.")

    running, gaps = await _running([watch], context)
    is_scanned = bool(running) or await context.last_scan(watch) is not None
    if is_scanned:
        gaps += project_gaps(catalog, context.freshness, list(dict.fromkeys(each.now.project for each in running)))
        gaps.append("Only the projects that `addons` lists are judged.")
    answer = render.cluster_answer(watch.name, running if is_scanned else None, gaps)
    json = render.cluster_json(watch.name, running, gaps)
    return Result(lambda: _shareable(answer, f"addons {rest}"), lambda: [json])


def _shareable(answer: Answer, command: str) -> Answer:
    return replace(answer, blocks=[*answer.blocks, share_row(command)])


def _fits_addon(rest: str, context: LookupContext) -> bool:
    return not rest or _read(rest, context) is not None


def _fits_addons(rest: str, context: LookupContext) -> bool:
    return _fits_addon(rest, context) or context.cluster(rest) is not None


ADDON = Lookup("addon", _EXAMPLE, "Whether an add-on supports a version, and which does", _addon, _fits_addon)
ADDONS = Lookup("addons", "addons prod", "The add-ons that are known, or those of a cluster", _addons, _fits_addons)
