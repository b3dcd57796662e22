"""The answers of `addon` and `addons`, and their JSON."""

from collections.abc import Sequence
from datetime import date

from bot.catalog.compatibility import Compatibility, FittingVersion, Life, SupportAnswer, best_of, life_of, row_for
from bot.catalog.compatibility_text import advice, life_sentence, minors_text, range_sentence, statement
from bot.model.catalog import Catalog
from bot.model.compatibility import Minors, SupportRow
from bot.model.projects import JUDGED_PROJECTS, Project
from bot.model.version import minor_name, parse_project_version
from bot.render.answer import Answer, Aside, Block, Bullets, Heading, Line, Text, bold, code, joined, link, plain
from bot.render.project_notes import what_a_move_brings
from bot.render.reply import Replies, Reply
from bot.render.sections import Depth, not_checked
from bot.render.slack import Json
from bot.reports.add_ons import RunningProject
from bot.text import counted, few, listed

_OPENINGS: dict[SupportAnswer, str] = {"supported": "Yes", "untested": "No", "incompatible": "No", "unknown": "Unknown"}
_MARKS: dict[SupportAnswer, str] = {"supported": "✅", "untested": "🔎", "incompatible": "🛑", "unknown": "❔"}
_LINES_ON_A_SCREEN = 8


def pair_answer(found: Compatibility, gaps: Sequence[str]) -> Answer:
    """Its first line holds the answer, the reason and what to do."""
    project, life = found.project, _life_of_pair(found)
    opening = "Yes, but it is retired" if project.retired and found.answer == "supported" else _OPENINGS[found.answer]
    # Where the pair does not fit, the version to move to matters more than the end of this one's life.
    is_life_first = project.retired or found.answer in ("supported", "unknown")
    sentences = [life, advice(found)] if is_life_first else [advice(found)]
    headline = joined([bold(f"{opening}."), statement(found), *sentences], " ")

    details = [] if is_life_first or not life else [life]
    if not life and found.life.end_of_life:
        details.append(f"Its end of life is on {found.life.end_of_life}.")
    if found.answer == "untested" and not (found.row and found.row.expected):
        details.append("The project does not say that the pair fails.")
    blocks: list[Block] = [Text(headline), Text(joined([*details, _sources(project, found.url, found.life)], " "))]
    if project.notes and found.move_to and not project.retired:
        blocks += what_a_move_brings(project, found.line, found.move_to.version)
    return Answer(plain(headline), [*blocks, *not_checked(gaps, Depth.SCREEN)])


def pair_replies(found: Compatibility) -> Replies:
    """For questions that the headline's own Yes or No would answer wrongly. An untested pair is not known to break."""
    line = joined([statement(found), advice(found), link("source", found.url)], " ")
    breaks = {"incompatible": True, "supported": False}.get(found.answer)
    is_allowed = None if found.answer == "unknown" else found.answer == "supported"
    return {"breaks": Reply(breaks, line), "allowed": Reply(is_allowed, line)}


def project_replies(catalog: Catalog, project: Project, version: str, today: date) -> Replies:
    life = life_of(catalog, project, version, today) if version else Life()
    if project.retired or life.ended:
        return {"supported": Reply(False)}
    return {"supported": Reply(True if life.end_of_life else None)} if version else {}


def pair_json(found: Compatibility, gaps: Sequence[str]) -> Json:
    unknown = [statement(found)] if found.answer == "unknown" else []
    return {
        "addon": found.project.id,
        "version": found.version,
        "kubernetes": minor_name(found.minor),
        "answer": found.answer,
        "word": found.project.word,
        "move_to": found.move_to and str(found.move_to.version),
        "end_of_life": found.life.end_of_life and str(found.life.end_of_life),
        "retired": found.project.retired is not None,
        "url": found.url,
        "gaps": [*unknown, *gaps],
    }


def unknown_project_answer(name: str) -> Answer:
    headline: Line = [bold("Unknown."), f" k8snotes has no table for “{name}”."]
    return Answer(plain(headline), [Text(headline), Aside([code("addons"), " lists the projects that it knows."])])


def unknown_project_json(name: str, version: str, minor: int | None) -> Json:
    return {
        "addon": name,
        "version": version,
        "kubernetes": minor and minor_name(minor),
        "answer": "unknown",
        "word": None,
        "move_to": None,
        "end_of_life": None,
        "retired": False,
        "url": "",
        "gaps": [f"k8snotes has no table for “{name}”."],
    }


def fitting_answer(project: Project, minor: int, fitting: Sequence[FittingVersion], gaps: Sequence[str]) -> Answer:
    """Which versions to run on one minor."""
    best = best_of(fitting)
    opening = "Unknown." if best is None else "Yes, but it is retired." if project.retired else "Yes."
    line = [bold(opening), " ", _fitting_line(project, minor, fitting)]
    sources = _sources(project, project.page_url(best.version.line if best else ""), best.life if best else Life())
    return Answer(plain(line), [Text(line), Text(sources), *not_checked(gaps, Depth.SCREEN)])


def fitting_replies(project: Project, minor: int, fitting: Sequence[FittingVersion]) -> Replies:
    """For "which version", to which a Yes is no answer."""
    return {"works": Reply(True if fitting else None, _fitting_line(project, minor, fitting))}


def _fitting_line(project: Project, minor: int, fitting: Sequence[FittingVersion]) -> Line:
    kubernetes, best = f"Kubernetes {minor_name(minor)}", best_of(fitting)
    if best is None:
        return joined([f"No version of {project.name} is known to list {kubernetes}.", _retirement(project)], " ")
    names = few([str(each.version) for each in reversed(fitting)])
    maintained = [str(each.version) for each in reversed(fitting) if not each.life.ended]
    life = _retirement(project)
    if best.life.ended and not life:
        life = "All are past their end of life." if fitting[1:] else "That is past its end of life."
    elif len(maintained) < len(fitting) and not life:
        life = f"Still maintained: {few(maintained)}."
    return joined([f"{project.name} lists {kubernetes} for {names}.", life], " ")


def fitting_json(project: Project, minor: int, fitting: Sequence[FittingVersion], gaps: Sequence[str]) -> Json:
    best = best_of(fitting)
    return _project_json(project) | {
        "kubernetes": minor_name(minor),
        "fitting": [str(each.version) for each in reversed(fitting)],
        "move_to": best and str(best.version),
        "gaps": list(gaps),
    }


def project_answer(
    catalog: Catalog,
    project: Project,
    version: str,
    running: Sequence[RunningProject],
    gaps: Sequence[str],
    today: date,
    whole: bool,
) -> Answer:
    """A project's table, and the clusters that run it. The first line is about `version`, or else the newest."""
    names = [line.name for line in catalog.release_lines.get(project.id, ())]
    with_rows = [name for name in names if _row_of(catalog, project, name)]
    featured = version or next(iter(with_rows or names), "")
    if featured:
        headline = _version_sentences(catalog, project, featured, today)
    else:
        headline = f"Unknown. Nothing was read of {project.name}'s versions. {_retirement(project)}".strip()

    blocks: list[Block] = [Text(bold(headline))]
    if running:
        blocks += [Heading("Where it runs"), Bullets([_cluster_line(each) for each in running])]
    shown = names if whole else names[:_LINES_ON_A_SCREEN]
    if shown:
        blocks += [Heading("Versions"), Bullets([_version_line(catalog, project, name, today) for name in shown])]
    if shown != names:
        blocks.append(Aside(["For an older one, ask as in ", code(f"addon {project.id} {names[len(shown)]}"), "."]))
    row, life = _row_of(catalog, project, featured), life_of(catalog, project, featured, today)
    blocks.append(Text(_sources(project, row.url if row else project.page_url(), life)))
    return Answer(headline, [*blocks, *not_checked(gaps, Depth.SCREEN)])


def project_json(
    catalog: Catalog, project: Project, running: Sequence[RunningProject], gaps: Sequence[str], today: date
) -> Json:
    versions = []
    for line in catalog.release_lines.get(project.id, ()):
        minors, life = _minors_of(catalog, project, line.name), life_of(catalog, project, line.name, today)
        versions.append(
            {
                "version": line.name,
                "kubernetes": minors_text(minors) if minors else None,
                "end_of_life": life.end_of_life and str(life.end_of_life),
                "ended": life.ended,
            }
        )
    clusters = [_running_json(each) for each in running]
    return _project_json(project) | {"versions": versions, "clusters": clusters, "gaps": list(gaps)}


def projects_answer(catalog: Catalog, gaps: Sequence[str]) -> Answer:
    with_table, dates_only = [], []
    for project in sorted(JUDGED_PROJECTS, key=lambda project: project.id):
        if table := catalog.support_tables.get(project.id):
            newest = table.rows[0]
            version = newest.first.line + (" and later" if newest.last_line else "")
            line: Line = [link(project.name, newest.url), f" {version}: {project.word} on {minors_text(newest.fits)}"]
            with_table.append([line, " (retired)" if project.retired else ""])
        elif project.id in catalog.calendars:
            dates_only.append(link(project.name, project.calendar_url))

    headline = f"k8snotes knows the Kubernetes versions of {counted(len(with_table), 'project')}"
    headline += f", and only the end-of-life dates of {len(dates_only)} more." if dates_only else "."
    blocks: list[Block] = [Text(bold(headline))]
    if with_table:
        blocks.append(Bullets(with_table))
    if dates_only:
        blocks.append(Text(["Dates only: ", joined(dates_only, ", "), "."]))
    credit = "The tables are the projects' own, and the dates are endoflife.date's (MIT). Ask as in "
    blocks.append(Aside([credit, code("addon cert-manager 1.18 on 1.34"), "."]))
    return Answer(headline, [*blocks, *not_checked(gaps, Depth.SCREEN)])


def projects_json(catalog: Catalog, gaps: Sequence[str]) -> Json:
    projects = []
    for project in JUDGED_PROJECTS:
        known = {"has_table": project.id in catalog.support_tables, "has_calendar": project.id in catalog.calendars}
        projects.append(_project_json(project) | known)
    return {"addons": projects, "gaps": list(gaps)}


def cluster_answer(name: str, running: Sequence[RunningProject] | None, gaps: Sequence[str]) -> Answer:
    """`running` is worst first, and None for a cluster that was never scanned."""
    if running is None:
        headline = f"Unknown. The add-ons of {name} have not been scanned."
        return Answer(headline, [Text(bold(headline)), *not_checked(gaps, Depth.SCREEN)])
    troubled = [each.now.project.name for each in running if each.needs_attention]
    unknown = [each.now.project.name for each in running if each.worst.answer != "supported"]
    if not running:
        headline = f"No add-on that k8snotes knows was seen in {name}."
    elif troubled:
        verb = "needs" if len(troubled) == 1 else "need"
        names = few(list(dict.fromkeys(troubled)))
        headline = f"In {name}, {len(troubled)} of {len(running)} add-ons and runtimes {verb} attention: {names}."
    elif unknown:
        headline = f"In {name}, the support of {few(list(dict.fromkeys(unknown)))} is not known."
    else:
        minors = listed([minor_name(found.minor) for found in (running[0].now, running[0].next) if found])
        headline = f"In {name}, all that k8snotes knows is listed for Kubernetes {minors}."
    blocks: list[Block] = [Text(bold(headline))]
    if running:
        blocks.append(Bullets([_running_line(each) for each in running]))
    return Answer(headline, [*blocks, *not_checked(gaps, Depth.SCREEN)])


def cluster_json(name: str, running: Sequence[RunningProject], gaps: Sequence[str]) -> Json:
    return {"cluster": name, "addons": [_running_json(each) for each in running], "gaps": list(gaps)}


def _running_line(running: RunningProject) -> Line:
    found = running.worst
    mark = _MARKS["untested" if running.needs_attention and found.answer != "incompatible" else found.answer]
    sentences = [statement(found), _life_of_pair(found), advice(found)]
    source = ["(", link("source", found.url), ")"] if found.url else ""
    return joined([mark, *sentences, source], " ")


def _life_of_pair(found: Compatibility) -> str:
    """After a sentence that ends with a Kubernetes minor, "It" would seem to be that minor."""
    subject = "It" if found.answer == "supported" else f"{found.project.name} {found.line}"
    return life_sentence(found.project, found.life, subject)


def _cluster_line(running: RunningProject) -> Line:
    return [bold(running.cluster), f" ({minor_name(running.now.minor)}): ", _running_line(running)]


def _running_json(running: RunningProject) -> Json:
    upcoming = running.next and pair_json(running.next, ())
    return {"cluster": running.cluster} | pair_json(running.now, ()) | {"next": upcoming}


def _version_sentences(catalog: Catalog, project: Project, version: str, today: date) -> str:
    """An end of life comes first, since "is supported on" would seem to deny it."""
    minors, life = _minors_of(catalog, project, version), life_of(catalog, project, version, today)
    subject = f"{project.name} {version}"
    if minors:
        listing = range_sentence(project, version, minors)
    else:
        listing = f"No source that was read says which Kubernetes versions {subject} supports."
    if ending := _retirement(project) or life_sentence(project, life, subject):
        return f"{ending} {listing}"
    return f"{listing} Its end of life is on {life.end_of_life}." if life.end_of_life else listing


def _version_line(catalog: Catalog, project: Project, name: str, today: date) -> Line:
    minors, life = _minors_of(catalog, project, name), life_of(catalog, project, name, today)
    facts = [f"Kubernetes {minors_text(minors)}" if minors else "its Kubernetes versions are not known"]
    if life.end_of_life and not project.retired:
        facts.append(f"{'ended' if life.ended else 'ends'} on {life.end_of_life}")
    elif life.ended and not project.retired:
        facts.append("ended")
    return [bold(name), f": {'; '.join(facts)}"]


def _row_of(catalog: Catalog, project: Project, version: str) -> SupportRow | None:
    table, parsed = catalog.support_tables.get(project.id), parse_project_version(version)
    return row_for(table, parsed) if table and parsed else None


def _minors_of(catalog: Catalog, project: Project, version: str) -> Minors:
    row = _row_of(catalog, project, version)
    return row.fits if row else ()


def _retirement(project: Project) -> str:
    return f"{life_sentence(project, Life())} {project.retired.advice}" if project.retired else ""


def _sources(project: Project, table_url: str, life: Life) -> Line:
    """Links to all that an answer rests on, with the credit that each is owed."""
    links: list[Line] = []
    if project.page and table_url not in ("", project.calendar_url):
        links.append([link(f"{project.name}'s table", table_url), f" ({project.page.licence})"])
    if project.calendar and project.calendar_url in (table_url, life.url):
        links.append([link("endoflife.date", project.calendar_url), " (MIT)"])
    if project.retired:
        links.append(link("the retirement notice", project.retired.url))
    if project.upgrade_notes_url:
        links.append(link("upgrade notes", project.upgrade_notes_url))
    return ["See ", joined(links, ", "), "."] if links else ""


def _project_json(project: Project) -> Json:
    return {
        "addon": project.id,
        "name": project.name,
        "word": project.word,
        "retired": project.retired is not None,
        "url": project.page_url(),
    }
