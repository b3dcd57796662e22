"""The steps of a plan, and when each thing that runs beside the control plane has to move.

Whether a version fits a minor is decided by `compatibility` and by the skew policy. This only puts moves in order.
"""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import Literal, NamedTuple

from bot.catalog.compatibility import Compatibility, answer_for, best_of, compatibility, versions_fitting
from bot.catalog.compatibility_text import advice, life_sentence, minors_text, statement
from bot.check.finding import Finding, FindingKind
from bot.check.usage import Usage
from bot.model.catalog import Catalog
from bot.model.compatibility import merged
from bot.model.projects import Project
from bot.model.skew import oldest_allowed, skew_limit
from bot.model.version import MinorRange, ProjectVersion, Version, minor_name, parse_project_version
from bot.reports.route import Hop

# A flag or a field may stay with another value, so its name says nothing of whether it was fixed.
_FIXED_BY_REMOVAL = ("api", "gate", "volume type", "admission plugin")


class Source(NamedTuple):
    label: str
    url: str


class Step(NamedTuple):
    kind: FindingKind | Literal["upgrade"]
    subject: str
    minor: int  # Of the upgrade that it belongs to.
    text: str  # Sentences on what to do, and why.
    to: str | None = None  # The version to move to. None for an edit, and where no version is known to fit.
    sources: tuple[Source, ...] = ()
    objects: tuple[str, ...] = ()
    total: int = 0  # Of the objects, since an inventory names only a few.
    verify: str = ""  # A shell command.
    removes: Usage | None = None  # Set if the step is to delete this from its objects.
    blocks: bool = False  # Something breaks without it.
    follows: bool = False  # It comes straight after its upgrade, and not before it.
    # Only an upgrade has these two.
    hop: Hop | None = None
    newest: Version | None = None  # The newest patch of its minor that any source names.


def finding_step(finding: Finding) -> Step:
    text = f"{finding.problem} {finding.advice}".strip()
    links_note = finding.change is not None and finding.change.url == finding.url
    source = Source("release note" if links_note else finding.source, finding.url)
    step = Step(finding.kind, finding.subject, finding.minor, text, sources=(source,))
    blocks, usage = finding.severity == "breaks", finding.usages[0]
    removes = usage if blocks and usage.kind in _FIXED_BY_REMOVAL else None
    step = step._replace(objects=finding.objects, total=finding.total)
    return step._replace(verify=finding.verify, removes=removes, blocks=blocks)


def skew_steps(program: str, running: int, minors: Sequence[int], provider: Project | None) -> Iterator[Step]:
    """Kubelets and kube-proxy move as late as they may, and then as far as they may: to the control plane's minor."""
    for before, after in pairwise(minors):
        if running >= oldest_allowed(program, after, provider):
            continue
        limit = skew_limit(program, running, provider)
        where = f" on {limit.provider}" if limit.provider else ""
        text = (
            f"Move from {minor_name(running)} to {minor_name(before)}. "
            f"A {program} may trail the API server by only {limit.behind} minors{where}."
        )
        sources = (Source("skew policy", limit.url),)
        kind: FindingKind = "nodes" if program == "kubelet" else "addon"
        yield Step(kind, program, after, text, minor_name(before), sources, blocks=True)
        running = before


def add_on_steps(catalog: Catalog, project: Project, version: str, minors: Sequence[int], today: date) -> list[Step]:
    """The fewest moves that keep an add-on on a version that its project lists.

    It stays for as long as it fits. Then it goes to the version that fits furthest along the way.
    """
    steps: list[Step] = []
    for index, (before, after) in enumerate(pairwise(minors)):
        found = compatibility(catalog, project, version, after, today, before)
        if found.answer == "supported":
            continue
        step = _move(catalog, found, minors[index:], today) or _no_move(found)
        if step is None or (steps and _repeats(step, steps[-1])):
            continue
        steps.append(step if steps else _with_retirement(step, found))
        version = step.to or version
    return steps


def runtime_steps(
    catalog: Catalog, project: Project, version: str, kubelet_steps: Sequence[Step], minors: Sequence[int], today: date
) -> list[Step]:
    """A runtime has to fit its kubelet, and not the control plane. So it moves only when its nodes do."""
    # Each is the minor of an upgrade, and the one that the nodes go to before or after it.
    stops = [(step.minor, step.minor - 1) for step in kubelet_steps]
    stops += [(minors[-1], minors[-1])] if len(minors) > 1 else []
    steps = []
    for upgrade, kubelet in stops:
        found = compatibility(catalog, project, version, kubelet, today)
        if found.is_a_risk and found.move_to:
            chosen = str(found.move_to.version)
            when = f"at the latest with these nodes' upgrade to {minor_name(kubelet)}"
            text = f"Move from {found.version} to {chosen}, {when}."
            text += _if_ended(catalog, project, chosen, kubelet, today)
            steps.append(_move_step(found, text, chosen)._replace(minor=upgrade))
            version = chosen
        elif step := _no_move(found):
            steps.append(step._replace(minor=upgrade))
    return steps


def _repeats(step: Step, last: Step) -> bool:
    """That no version fits is said once, and again only where it begins to block."""
    return step.to is None and last.to is None and step.blocks == last.blocks


def _with_retirement(step: Step, found: Compatibility) -> Step:
    retired = found.project.retired
    if retired is None:
        return step
    text = f"{step.text} {life_sentence(found.project, found.life)} {retired.advice}"
    return step._replace(text=text, sources=(*step.sources, Source("retirement", retired.url)))


def _move(catalog: Catalog, found: Compatibility, minors: Sequence[int], today: date) -> Step | None:
    """`minors` are those on both sides of this upgrade, and all that come after it."""
    project, running = found.project, parse_project_version(found.version)
    if running is None:
        return None
    chosen = _furthest_fit(catalog, project, running, minors, 2, today)
    chosen = chosen or _furthest_fit(catalog, project, running, minors[1:], 1, today)
    if chosen is None and found.answer == "incompatible" and found.move_to:  # It is too new, and has to go back.
        chosen = found.move_to.version
    if chosen is None:
        return None

    listed = [minor for minor in minors if answer_for(catalog, project, str(chosen), minor) == "supported"]
    text = f"Move from {found.version} to {chosen}"
    # With no version for both sides, it goes first only if the upgrade would otherwise break it.
    follows = minors[0] not in listed and found.answer != "incompatible"
    if minors[0] in listed:
        text += f", which lists {minors_text(merged(MinorRange(minor, minor) for minor in listed))}."
    else:
        both = f"{minor_name(minors[0])} and {minor_name(minors[1])}"
        text += f" right {'after' if follows else 'before'} the upgrade: no version lists both {both}."
    text += _if_ended(catalog, project, str(chosen), minors[-1], today)
    blocks = any(answer_for(catalog, project, found.version, minor) == "incompatible" for minor in minors[1:])
    return _move_step(found, text, str(chosen))._replace(follows=follows, blocks=blocks)


def _move_step(found: Compatibility, text: str, to: str) -> Step:
    step = _step(found, text)
    return step._replace(to=to, sources=(*step.sources, Source("upgrade notes", found.project.upgrade_notes_url)))


def _if_ended(catalog: Catalog, project: Project, version: str, target: int, today: date) -> str:
    """A sentence to add, if the version to move to is no longer maintained. A retirement has its own."""
    found = compatibility(catalog, project, version, target, today)
    if project.retired or not found.life.ended:
        return ""
    if found.answer == "supported" and found.move_to:
        return f" That is past its end of life: once on {minor_name(target)}, move on to {found.move_to.version}."
    return " That is past its end of life."


def _furthest_fit(
    catalog: Catalog, project: Project, running: ProjectVersion, minors: Sequence[int], fewest: int, today: date
) -> ProjectVersion | None:
    """The best later version among those that fit the longest run of these minors, from the first one on."""
    for length in range(len(minors), fewest - 1, -1):
        fitting = versions_fitting(catalog, project, minors[:length], today)
        if best := best_of([each for each in fitting if each.version > running]):
            return best.version
    return None


def _no_move(found: Compatibility) -> Step | None:
    """None if it is unknown for another reason, such as a project with no table. That is among the plan's gaps."""
    is_not_stated_yet = found.why_unknown in ("minor not listed", "open range") and found.project.kind == "add-on"
    if not (found.is_a_risk or is_not_stated_yet):
        return None
    if found.project.retired:
        return _step(found, f"{statement(found)} No later version will be.")
    what_to_do = advice(found) or "Try the pair elsewhere first, or wait until the project lists it."
    return _step(found, f"{statement(found)} {what_to_do}")


def _step(found: Compatibility, text: str) -> Step:
    kind: FindingKind = "addon" if found.project.kind == "add-on" else "nodes"
    sources = (Source("support table", found.url),)
    return Step(kind, found.project.name, found.minor, text, sources=sources, blocks=found.answer == "incompatible")
