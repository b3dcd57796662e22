"""Which of a cluster's add-ons have reached their end of life."""

from collections.abc import Collection, Iterator
from datetime import date

from bot.catalog.compatibility import compatibility, life_of
from bot.catalog.compatibility_text import advice
from bot.model.catalog import Catalog
from bot.model.components import RunningAddOn
from bot.model.projects import Project, project_named
from bot.model.version import parse_project_version
from bot.model.watch import Watch
from bot.notifications.notices import AddOnEnded


def ended_add_ons(catalog: Catalog, watch: Watch, sent: Collection[str], today: date) -> Iterator[AddOnEnded]:
    """One notice for each release line that has ended, and is not among the keys in `sent`."""
    lines: dict[tuple[str, str], list[RunningAddOn]] = {}
    for add_on in watch.scan.add_ons if watch.scan else ():
        project, version = project_named(add_on.project), parse_project_version(add_on.version)
        if project and project.retired:
            lines.setdefault((project.id, ""), []).append(add_on)
        elif project and version:
            lines.setdefault((project.id, version.line), []).append(add_on)

    for (project_id, line), running in lines.items():
        project, written = project_named(project_id), running[0].version
        if project is None or log_key(project, line) in sent:
            continue
        if (life := life_of(catalog, project, written, today)).ended:
            what_to_do = advice(compatibility(catalog, project, written, watch.version.minor, today))
            yield AddOnEnded(project, line, life, tuple(running), what_to_do)


def log_key(project: Project, line: str) -> str:
    return f"{project.id} {line}".strip()
