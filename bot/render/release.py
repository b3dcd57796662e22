"""One release, or the newest patch of each supported minor.

A minor's summary, as an answer and as JSON.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from bot.model.change import Change, release_url
from bot.render.answer import (
    Answer,
    Aside,
    Block,
    Bullets,
    Button,
    Controls,
    Heading,
    Line,
    Text,
    bold,
    italic,
    joined,
    link,
)
from bot.render.change import change_json, change_line
from bot.render.sections import Depth, Section, not_checked, page, pager, whole
from bot.render.slack import Json
from bot.render.upgrade.worst import worst_json, worst_lines
from bot.reports.release import Arrival, Highlights, Minor
from bot.text import and_more, counted

# Each group's mark, and what one and several of it are called.
_NAMES = {
    "security": ("🔒", "security note", "security notes"),
    "urgent": ("🚨", "urgent note", "urgent notes"),
    "known_issues": ("🐞", "known issue", "known issues"),
    "deprecations": ("⏳", "deprecation", "deprecations"),
    "serious_fixes": ("🩹", "serious fix", "serious fixes"),
    "breaking": ("⚠️", "likely breaking change", "likely breaking changes"),
    "other": ("📄", "other note", "other notes"),
}
_FIRST_SCREEN = 10
_PAGE = 15
_FROM_A_PATCH = 2


def release_answer(found: Highlights, remarks: Sequence[str], whole: bool) -> Answer:
    """The worst few with a button for each group, or the `whole` release."""
    version = found.version
    blocks: list[Block] = [Heading(f"Kubernetes {version}")]
    buttons, room = [], found.total if whole else _FIRST_SCREEN
    for group, changes in found.groups.items():
        shown = changes[:room]
        room -= len(shown)
        if shown:
            blocks += [Text(bold(_title(group, changes))), Bullets([_line(group, change, whole) for change in shown])]
        if len(shown) < len(changes):
            buttons.append(Button(_title(group, changes), f"release {version} section:{group}"))
    if not found.total:
        blocks.append(Text("Upstream published no notes for this release."))
    blocks.append(Aside(joined([link("Changelog", release_url(version)), *remarks])))
    blocks.append(Controls([*buttons, Button("Share", f"release {version}", "share")]))
    return Answer(f"Kubernetes {version}: {_tally(found)}", blocks)


def patch_blocks(found: Highlights, whole: bool) -> list[Block]:
    """A minor's newest release, under its summary."""
    version = found.version
    title = [bold("Newest known release: "), link(str(version), release_url(version)), "  ", _tally(found)]
    worst = _worst(found) if version.patch else []  # A `.0` has just been summed up.
    lines = [_line(group, change, whole) for group, change in (worst if whole else worst[:_FROM_A_PATCH])]
    return [Text(title, Button("Details", f"release {version}")), Bullets(lines)]


def group_answer(found: Highlights, group: str, page: int) -> Answer:
    changes = found.groups[group]
    pages = max(1, -(-len(changes) // _PAGE))
    page = min(max(page, 1), pages)
    title = f"{found.version}: {_title(group, changes)}"
    return Answer(
        title,
        [
            Heading(title),
            Bullets([_line(group, change, False) for change in changes[(page - 1) * _PAGE : page * _PAGE]]),
            *pager(f"release {found.version} section:{group}", page, pages),
        ],
    )


def newest_answer(releases: Sequence[Highlights], remarks: Sequence[str]) -> Answer:
    title = "The newest known patch of each supported minor"
    blocks: list[Block] = [Heading(title)]
    for found in releases:
        version = found.version
        line = [link(str(version), release_url(version)), "  ", _tally(found)]
        blocks.append(Text(line, Button("Details", f"release {version}")))
        blocks.append(Bullets([_line(group, change, False) for group, change in _worst(found)[:_FROM_A_PATCH]]))
    return Answer(title, [*blocks, Aside(joined(remarks)), Controls([Button("Share", "release", "share")])])


def release_json(found: Highlights) -> dict[str, Any]:
    groups = {group: [change_json(change) for change in changes] for group, changes in found.groups.items()}
    return {"version": str(found.version), "total": found.total, **groups}


def _worst(found: Highlights) -> list[tuple[str, Change]]:
    return [(group, change) for group, changes in found.groups.items() for change in changes if group != "other"]


def _title(group: str, changes: Sequence[Change]) -> str:
    mark, one, several = _NAMES[group]
    return f"{mark} {counted(len(changes), one, several)}"


def _tally(found: Highlights) -> str:
    counts = (counted(len(changes), *_NAMES[group][1:]) for group, changes in found.groups.items() if changes)
    return ", ".join(counts) or "no notes"


def _line(group: str, change: Change, whole: bool) -> Line:
    reason = {"serious_fixes": change.analysis.serious, "breaking": f"inferred: {change.analysis.breaking}"}.get(group)
    return [change_line(change, 600 if whole else 220), [" ", italic(f"({reason})")] if reason else ""]


SECTIONS = ("stable", "on")
_DESCRIBED = 4
_NAMED = 14
_GOING = 5
_GOING_IN_FULL = 20
_MINOR_ANSWER_PAGE = 25


def minor_answer(minor: Minor, patch: Highlights, remarks: Sequence[str], in_full: bool) -> Answer:
    line = minor.version.line
    blocks: list[Block] = [Heading(f"Kubernetes {line}")]
    for name, arrivals in zip(SECTIONS, (minor.stable, minor.newly_on), strict=True):
        section = _section(name, arrivals)
        if arrivals and not in_full:
            blocks.append(Text(bold(section.heading), Button("All", f"release {line} section:{name}")))
            blocks += _in_short(arrivals)
        else:
            blocks += whole([section], empty=True)
    if report := minor.upgrade:
        command = f"upgrade {report.start.version} {minor.version}"
        most = _GOING_IN_FULL if in_full else _GOING
        going = worst_lines(report, most, words=30 * most, faults=False)
        blocks += [Text(bold("What goes or changes, worst first"), Button("Upgrade report", command)), Bullets(going)]
        blocks.append(Aside(f"That is not all: “{command}” has the rest."))
    blocks += patch_blocks(patch, in_full)
    blocks += [Aside(joined(remarks)), *not_checked(minor.gaps, Depth.SCREEN)]
    blocks.append(Controls([Button("Share", f"release {line}", "share")]))
    figures = f"{counted(len(minor.stable), 'feature')} became stable, {len(minor.newly_on)} newly on by default"
    return Answer(f"Kubernetes {line}: {figures}; the newest known release is {minor.version}", blocks)


def minor_page(minor: Minor, name: str, number: int | None) -> Answer:
    """One page of a section, or all of it if there is no number."""
    line = minor.version.line
    section = _section(name, minor.stable if name == "stable" else minor.newly_on)
    body = page(section, number, f"release {line}") if number else whole([section], empty=True)
    return Answer(
        f"{line}: {section.heading}", [Aside(f"Kubernetes {line}"), *body, *not_checked(minor.gaps, Depth.SCREEN)]
    )


def minor_json(minor: Minor) -> Json:
    def listing(arrivals: Sequence[Arrival]) -> list[Json]:
        return [
            {
                "gate": feature.gate,
                "title": feature.title or None,
                "kep": feature.keps[0].number if feature.keps else None,
                "stage": state.stage or None,
                "url": url,
            }
            for feature, state, url in arrivals
        ]

    return {
        "minor": minor.version.line,
        "stable": listing(minor.stable),
        "newly_on": listing(minor.newly_on),
        "goes": worst_json(minor.upgrade, faults=False) if minor.upgrade else [],
    }


def _section(name: str, arrivals: Sequence[Arrival]) -> Section:
    title = "Became stable" if name == "stable" else "Newly on by default"
    rows = [partial(_described, arrival) for arrival in arrivals]
    return Section(name, title, title, rows, len(rows), page_size=_MINOR_ANSWER_PAGE)


def _in_short(arrivals: Sequence[Arrival]) -> Iterator[Block]:
    yield Bullets([_described(arrival) for arrival in arrivals[:_DESCRIBED]])
    if others := arrivals[_DESCRIBED:]:
        names = joined([link(arrival.feature.gate, arrival.url) for arrival in others[:_NAMED]], ", ")
        yield Aside(["Also ", names, and_more(len(others) - _NAMED)])


def _described(arrival: Arrival) -> Line:
    feature = arrival.feature
    kep = link(f"KEP-{feature.keps[0].number}", feature.keps[0].url) if feature.keps else ""
    return joined([feature.title, link(feature.gate, arrival.url), kep])
