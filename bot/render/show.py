"""A change or a CVE in full."""

from collections.abc import Sequence
from typing import Any

from bot.model.change import Change
from bot.model.support import Cve
from bot.render.answer import Answer, Aside, Block, Bullets, Heading, Line, Text, bold, joined, link, plain
from bot.render.change import (
    badges,
    change_json,
    change_line,
    pr_link,
    release_link,
    shipped,
    sig_names,
    source_link,
    undone_mark,
)
from bot.render.cve import cve_facts, mitigation_blocks
from bot.render.markdown import excerpt, note_spans
from bot.render.sections import share_row
from bot.text import and_more

_MOST_RELATED = 8
_MOST_LINKS = 25


def show_answer(subject: str, changes: Sequence[Change], cve: Cve | None, fix: Change | None, clusters: str) -> Answer:
    """The first change in full, and the others that name the subject in short.

    `fix` is an advisory's likely fix. `clusters` says how the watched clusters stand with it.
    """
    blocks: list[Block] = []
    if cve:
        blocks += [Heading([link(cve.id, cve.url), f": {cve.title}"]), Text(cve_facts(cve))]
        # A changelog's advisory is shown whole below, and may hold the same words.
        if not (changes and changes[0].advisory and cve.mitigation in changes[0].text):
            blocks += mitigation_blocks(cve)
    fleet = [Aside(clusters)] if clusters else []
    if cve and changes and changes[0].advisory:  # What is above is its title, and its releases.
        blocks += fleet
        blocks += [Text([bold("Likely fix"), " (inferred): ", change_line(fix)])] if fix else []
        blocks += [Text(note_spans(changes[0].text.partition("\n")[2])), Aside(source_link(changes[0]))]
    else:
        blocks += [*(_in_full(changes[0]) if changes else ()), *fleet]
    if others := changes[1:]:
        blocks += [Text(bold("Other notes that name it")), *_in_short(others)]
    blocks.append(share_row(f"show {subject}"))
    title = cve.title if cve else plain(excerpt(changes[0].text, 120))
    return Answer(f"{subject}: {title}" if subject.startswith(("#", "CVE")) else title, blocks)


def mentions_answer(subject: str, changes: Sequence[Change]) -> Answer:
    summary = f"{subject} has no release note of its own, but these name it"
    return Answer(summary, [Text(bold(summary)), *_in_short(changes), share_row(f"show {subject}")])


def show_json(changes: Sequence[Change], cve: Cve | None) -> dict[str, Any]:
    """A change. A CVE that no note names has the same shape, with its title as the text."""
    if cve and not changes:
        found = change_json(Change(cve.id, cve.title, (), (), cves=(cve.id,)), cve.url)
    else:
        found = change_json(changes[0])
    found["related"] = [change_json(change) for change in changes[1:]]
    if cve:
        about = {"id": cve.id, "url": cve.url, "severity": cve.severity, "fixed": list(map(str, cve.fixed))}
        found["cve"] = about | {"mitigation": cve.mitigation or None}
    return found


def _in_short(changes: Sequence[Change]) -> list[Block]:
    lines = [[change_line(change), f" ({shipped(change)})"] for change in changes[:_MOST_RELATED]]
    more = and_more(len(changes) - _MOST_RELATED)
    return [Bullets(lines), *([Aside(f"These{more} name it.")] if more else [])]


def _in_full(change: Change) -> list[Block]:
    releases = [release_link(release) for release in reversed(change.releases)]
    facts: list[Line] = [
        joined([pr_link(pr) for pr in change.prs[:_MOST_LINKS]] or [source_link(change)], ", "),
        sig_names(change, len(change.sigs)),
        ", ".join(change.kinds),
        ", ".join(change.analysis.components),
        f"by {', '.join(change.authors)}" if change.authors else "",
    ]
    marks = badges(change)
    return [
        *([Text(bold(" · ".join(marks)))] if marks else []),
        *([Text(undone_mark(change))] if change.undone else []),
        Text(note_spans(change.text)),
        Aside(joined(facts)),
        Aside(["In ", joined(releases, ", ")]),
    ]
