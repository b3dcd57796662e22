"""Other projects' own upgrade notes: `upgrade cert-manager 1.17 1.18`, and a search that names a project."""

import re
from dataclasses import replace
from typing import NamedTuple

from msgspec import json

from bot.catalog.project_notes import read_lines, stale_notes
from bot.commands.command import Json, LookupContext, Result
from bot.commands.topics import current_features
from bot.errors import BadInput
from bot.model.projects import KUBERNETES, PROVIDERS, Project, project_named
from bot.model.version import ProjectVersion, minors_in, parse_project_version, split_range
from bot.render.answer import Answer, Aside
from bot.render.project_notes import (
    matches_answer,
    no_match,
    project_note_json,
    project_upgrade_answer,
    project_upgrade_json,
)
from bot.render.search import results_answer
from bot.render.sections import share_row
from bot.render.slack import to_blocks
from bot.reports.project_upgrade import project_upgrade
from bot.search.finder import PAGE, SearchResults
from bot.search.project_notes import ProjectMatches, find_project_notes
from bot.search.query import LONGEST_QUERY, undecorated, undo_formatting

_BESIDE_KUBERNETES = 3  # So many notes are shown where Kubernetes' own results are too.
_PAGE = re.compile(r"(?<!\S)page:([1-9]\d{0,3})(?!\S)", re.ASCII)
_FILLER = re.compile(r"(?<!\S)(?:from|to)[: ]", re.I)


class ProjectRange(NamedTuple):
    project: Project
    start: ProjectVersion
    target: ProjectVersion
    page: int


def read_project_range(rest: str) -> ProjectRange | None:
    """None unless the words are an add-on or a part of a node, and two versions."""
    page = _PAGE.search(rest)
    words = split_range(_FILLER.sub(" ", _PAGE.sub("", rest)).rstrip("? "))
    project = project_named(" ".join(words[:-2]))
    if project is None or _is_numbered_as_kubernetes(project):
        return None
    start, target = (parse_project_version(word.lower().removesuffix(".x")) for word in words[-2:])
    return ProjectRange(project, start, target, int(page[1]) if page else 1) if start and target else None


def with_provider_last(rest: str) -> str:
    """`eks 1.32 1.33` is an upgrade of Kubernetes on EKS. With one version, `eks` would be a cluster's name."""
    first, _, others = rest.partition(" ")
    return f"{others} on {first}" if first.upper() in PROVIDERS and len(minors_in(others)) == 2 else rest


def _is_numbered_as_kubernetes(project: Project) -> bool:
    return project is KUBERNETES or project.kind == "provider" or project.id == "kube-proxy"


def project_upgrade_result(asked: ProjectRange, context: LookupContext) -> Result:
    project, start, target, page = asked
    if target.numbers < start.numbers[: len(target.numbers)]:
        other_way = f"upgrade {project.id} {target} {start}"
        raise BadInput(
            f"{start} to {target} is a downgrade, which has no notes. For the other direction, use: {other_way}"
        )
    upgrade = project_upgrade(context.catalog, context.freshness, project, start, target)
    return Result(
        lambda: project_upgrade_answer(upgrade, page if context.in_slack else None),
        lambda: [project_upgrade_json(upgrade)],
    )


def with_project_notes(result: Result, found: SearchResults, typed: str, context: LookupContext) -> Result:
    """Adds the notes of the projects that a search names. Kubernetes' own results stay as they are.

    A filter such as `sig:` asks for Kubernetes' notes alone, and later pages hold only those.
    """
    if found.request.has("sig", "kind", "is", "component", "author") or found.request.page > 1:
        return result
    text = undecorated(undo_formatting(typed[:LONGEST_QUERY]))
    matches = find_project_notes(context.catalog, context.snapshot.index.vocabulary, text)
    if not matches.projects:
        return result
    gaps = []
    for project in matches.projects:
        gaps += stale_notes(context.freshness, project)
        if not read_lines(context.catalog, project):
            gaps.append(f"{project.name}'s own notes have not been read.")

    def answer() -> Answer:
        both = _with_matches(matches, found, context) if matches.notes else result.answer()
        if gaps:
            return replace(both, blocks=[*both.blocks, Aside(f"⚠️ {' '.join(gaps)}")])
        if not matches.notes and (found.weak or not found.total):
            return replace(both, blocks=[*both.blocks, no_match(matches.projects)])
        return both

    def documents() -> list[Json]:
        notes = [project_note_json(note) for note in matches.notes[: found.size]]
        return [each | {"project_notes": notes, "gaps": [*each["gaps"], *gaps]} for each in result.documents()]

    return Result(answer, documents)


def _with_matches(matches: ProjectMatches, found: SearchResults, context: LookupContext) -> Answer:
    """Whichever answers better comes first, and Kubernetes' results are left out if they are weak."""
    is_explained = bool(found.timeline) or any(each.events or each.removals for each in found.explanations)
    if matches.removed_flag or not (is_explained or (found.total and not found.weak)):
        alone = matches_answer(matches, found.size)
        # A long paste is cut down to its telling words, which may not include the project's name.
        names = [project.id for project in matches.projects] if found.condensed else []
        return replace(alone, blocks=[*alone.blocks, share_row(" ".join(["search", *names, str(found.request)]))])
    theirs = matches_answer(matches, _BESIDE_KUBERNETES if found.size == PAGE else found.size)
    reserved = len(json.encode(to_blocks(theirs.blocks)))
    features = current_features(found, context.snapshot.index)
    ours = results_answer(found, context.catalog, context.watches, features, reserved)
    # Kubernetes' own notes say much of etcd and containerd, and little of add-ons and providers.
    is_shared_subject = all(project.kind in ("node", "runtime") for project in matches.projects)
    is_ours_better = is_explained or (is_shared_subject and found.order != "closest")
    first, second = (ours, theirs) if is_ours_better else (theirs, ours)
    return Answer(first.summary, [*first.blocks, *second.blocks])
