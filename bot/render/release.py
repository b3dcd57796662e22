"""One release, a minor's summary, or the newest patch of each supported minor."""

from collections.abc import Iterator, Sequence
from itertools import islice

from bot.model.change import Change
from bot.model.version import Version
from bot.render.answer import (
    Answer,
    Aside,
    Block,
    Bullets,
    Button,
    Heading,
    Line,
    Text,
    bold,
    italic,
    joined,
    link,
    plain,
)
from bot.render.change import change_json, change_line, release_link, source_link
from bot.render.sections import Depth, Section, not_checked, page, paged, rows_of, share_row
from bot.render.slack import Json
from bot.render.upgrade.priority import priority_json, priority_lines
from bot.render.worst import name_bug
from bot.reports.release import Arrival, Highlights, Minor
from bot.text import and_more, counted, listed, some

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
SECTIONS = ("stable", "on")
_DESCRIBED = 4
_NAMED = 14
_GOING = 5
_GOING_IN_FULL = 20
_FEATURES_PAGE = 25
_IN_A_HEADLINE = 140  # Characters of a note.


def release_answer(found: Highlights, remarks: Sequence[str], whole: bool) -> Answer:
    """The worst few with a button for each group, or the `whole` release."""
    version = found.version
    headline = _headline(found)
    blocks: list[Block] = [Text(headline)]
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
    blocks.append(Aside(joined([release_link(version, "Changelog"), *remarks])))
    blocks.append(share_row(f"release {version}", buttons))
    return Answer(plain(headline), blocks)


def _headline(found: Highlights) -> Line:
    """The best reason to take a patch, if it has one, and then what else it holds."""
    name = bold(f"Kubernetes {found.version}")
    for change in (*found.groups["security"], *found.groups["serious_fixes"]) if found.version.patch else ():
        if change.advisory or change.analysis.fix:
            harm = name_bug(change) if change.analysis.fix else "a security flaw"
            fixed = listed(change.cves[:_FROM_A_PATCH]) or harm
            return [name, f" fixes {fixed} (", source_link(change), f"). In all it has {_tally(found)}."]
    notable = (change for group, changes in found.groups.items() if group != "other" for change in changes)
    return [
        name,
        f" has {_tally(found)}.",
        [[" First: ", change_line(first, _IN_A_HEADLINE)] for first in islice(notable, 1)],
    ]


def group_answer(found: Highlights, group: str, number: int | None) -> Answer:
    """One page of a group, or all of it if there is no number."""
    title = f"{found.version}: {_title(group, found.groups[group])}"
    changes, command = found.groups[group], f"release {found.version} section:{group}"
    shown, pager = paged(changes, _PAGE, number, command) if number else (changes, [])
    return Answer(title, [Heading(title), Bullets([_line(group, change, not number) for change in shown]), *pager])


def newest_answer(releases: Sequence[Highlights], newest: Sequence[Version], remarks: Sequence[str]) -> Answer:
    """`newest` has each of those minors' newest release, whose notes may not have been read yet."""
    others = f" The other supported minors are at {listed([str(each) for each in newest[1:]])}." if newest[1:] else ""
    headline = ["The newest release is ", bold(str(newest[0])), f".{others}"]
    blocks: list[Block] = [Text(headline)]
    for found in releases:
        blocks += [_release_row(found), Bullets(_notable_lines(found, whole=False))]
    return Answer(plain(headline), [*blocks, Aside(joined(remarks)), share_row("release")])


def _release_row(found: Highlights, opening: Line = "") -> Block:
    line = [opening, release_link(found.version), "  ", _tally(found)]
    return Text(line, Button("Details", f"release {found.version}"))


def _notable_lines(found: Highlights, whole: bool) -> list[Line]:
    notable = [(group, change) for group, changes in found.groups.items() for change in changes if group != "other"]
    return [_line(group, change, whole) for group, change in (notable if whole else notable[:_FROM_A_PATCH])]


def release_json(found: Highlights) -> Json:
    groups = {group: [change_json(change) for change in changes] for group, changes in found.groups.items()}
    return {"version": str(found.version), "total": found.total, **groups}


def _title(group: str, changes: Sequence[Change]) -> str:
    mark, one, several = _NAMES[group]
    return f"{mark} {counted(len(changes), one, several)}"


def _tally(found: Highlights) -> str:
    counts = (counted(len(changes), *_NAMES[group][1:]) for group, changes in found.groups.items() if changes)
    return ", ".join(counts) or "no notes"


def _line(group: str, change: Change, whole: bool) -> Line:
    reason = {"serious_fixes": change.analysis.serious, "breaking": f"inferred: {change.analysis.breaking}"}.get(group)
    return [change_line(change, 600 if whole else 220), [" ", italic(f"({reason})")] if reason else ""]


def minor_answer(minor: Minor, patch: Highlights, remarks: Sequence[str], whole: bool) -> Answer:
    line = minor.version.line
    headline = _minor_headline(minor)
    blocks: list[Block] = [Text(headline)]
    for name, arrivals in zip(SECTIONS, (minor.stable, minor.newly_on), strict=True):
        section = _section(name, arrivals)
        if arrivals and not whole:
            blocks.append(Text(bold(section.heading), Button("All", f"release {line} section:{name}")))
            blocks += _in_short(arrivals)
        else:
            blocks += page(section, None, f"release {line}")
    if report := minor.upgrade:
        command = f"upgrade {report.start.version} {minor.version}"
        most = _GOING_IN_FULL if whole else _GOING
        going = priority_lines(report, most, words=30 * most, bugs=False)
        blocks += [Text(bold("What goes or changes, worst first"), Button("Upgrade report", command)), Bullets(going)]
        blocks.append(Aside(f"That is not all: “{command}” has the rest."))
    blocks.append(_release_row(patch, bold("Newest notes: ")))
    blocks.append(Bullets(_notable_lines(patch, whole) if patch.version.patch else []))  # A `.0` is summed up above.
    blocks += [Aside(joined(remarks)), *not_checked(minor.gaps, Depth.SCREEN), share_row(f"release {line}")]
    return Answer(plain(headline), blocks)


def _minor_headline(minor: Minor) -> Line:
    name = bold(f"Kubernetes {minor.version.line}")
    if not (minor.stable or minor.newly_on):
        return [name, " is not known to make any feature stable, or to turn any on."]
    first = minor.stable[0] if minor.stable else None
    example = [", among them ", link(first.feature.title or first.feature.gate, first.url), ","] if first else ""
    stable = f" makes {counted(len(minor.stable), 'feature')} stable"
    worst = priority_lines(minor.upgrade, 1, bugs=False) if minor.upgrade else []
    warning = [[" Before you upgrade: ", line] for line in worst]
    return [name, stable, example, f" and turns {len(minor.newly_on)} on by default.", warning]


def minor_page(minor: Minor, name: str, number: int | None) -> Answer:
    """One page of a section, or all of it if there is no number."""
    line = minor.version.line
    arrivals = minor.stable if name == "stable" else minor.newly_on
    section = _section(name, arrivals)
    body = [*page(section, number, f"release {line}"), *not_checked(minor.gaps, Depth.SCREEN)]
    names = some([each.feature.title or each.feature.gate for each in arrivals], _DESCRIBED) or "nothing that is known"
    headline = [bold(f"{section.title} in {line}:"), f" {names}."]
    return Answer(plain(headline), [Text(headline), *body])


def minor_json(minor: Minor) -> Json:
    return {
        "minor": minor.version.line,
        "stable": [_arrival_json(arrival) for arrival in minor.stable],
        "newly_on": [_arrival_json(arrival) for arrival in minor.newly_on],
        "goes": priority_json(minor.upgrade, bugs=False) if minor.upgrade else [],
    }


def _arrival_json(arrival: Arrival) -> Json:
    feature, state, url = arrival
    kep = feature.keps[0].number if feature.keps else None
    return {"gate": feature.gate, "title": feature.title or None, "kep": kep, "stage": state.stage or None, "url": url}


def _section(name: str, arrivals: Sequence[Arrival]) -> Section:
    title = "Became stable" if name == "stable" else "Newly on by default"
    return Section(name, title, title, rows_of(_described, arrivals), page_size=_FEATURES_PAGE)


def _in_short(arrivals: Sequence[Arrival]) -> Iterator[Block]:
    yield Bullets([_described(arrival) for arrival in arrivals[:_DESCRIBED]])
    if others := arrivals[_DESCRIBED:]:
        names = joined([link(arrival.feature.gate, arrival.url) for arrival in others[:_NAMED]], ", ")
        yield Aside(["Also ", names, and_more(len(others) - _NAMED)])


def _described(arrival: Arrival) -> Line:
    feature = arrival.feature
    kep = link(f"KEP-{feature.keps[0].number}", feature.keps[0].url) if feature.keps else ""
    return joined([feature.title, link(feature.gate, arrival.url), kep])
