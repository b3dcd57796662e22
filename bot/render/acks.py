"""The risks that a channel has accepted, and the controls that accept one."""

from collections.abc import Iterator, Sequence
from typing import Any

from bot.model.catalog import Catalog
from bot.model.chosen import ChosenVersion
from bot.model.watch import API_VERSION, Ack, Fleet
from bot.render.answer import (
    Answer,
    Aside,
    Block,
    Bullets,
    Button,
    Controls,
    Heading,
    Line,
    Menu,
    Span,
    Text,
    bold,
    code,
    plain,
)
from bot.render.change import pr_link
from bot.render.cve import cve_line
from bot.render.markdown import excerpt
from bot.render.sections import paged
from bot.reports.accepted import lapse, subject_of
from bot.reports.fixed import Subject
from bot.text import counted

_PAGE = 12
_OFFERED = 15
_RETURNS = "An accepted risk leaves headlines and pages. It returns if it grows, or a fix appears."


def accept_button(subjects: Sequence[str]) -> Iterator[Button]:
    """One button, which asks which if there are several."""
    if len(subjects) == 1:
        yield Button(f"Accept {subjects[0]}", f"ack {subjects[0]}")
    elif subjects:
        yield Button("Accept a risk…", f"ack which {' '.join(subjects[:_OFFERED])}")


def which_risk(subjects: Sequence[Subject]) -> Answer:
    question = "Which risk does this channel accept?"
    rows = [Text(_subject_line(each), Button("Accept", f"ack {each.label}", "replace")) for each in subjects[:_OFFERED]]
    typed = Aside([f"{_RETURNS} To give a reason: ", code(f"ack {subjects[0].label} not reachable here")])
    return Answer(question, [Text(bold(question)), *rows, typed])


def acks_answer(fleet: Fleet, catalog: Catalog, page: int = 1, lead: str = "") -> Answer:
    """The newest first. `lead` says what has just been done."""
    blocks: list[Block] = [Text(lead)] if lead else []
    if not fleet.acks:
        title = "No risk is accepted here."
        how = Text([title, " To accept a CVE or a PR: ", code("ack CVE-2020-8554 no untrusted tenants")])
        return Answer(f"{lead} {title}".strip(), [*blocks, how, Aside(_RETURNS)])
    title = f"{counted(len(fleet.acks), 'risk')} accepted here"
    shown, pager = paged(sorted(fleet.acks, key=lambda ack: ack.at, reverse=True), _PAGE, page, "acks")
    blocks += [Heading(title), Bullets([_row(ack, fleet, catalog) for ack in shown]), *pager]
    undo = Menu("Stop accepting…", "unack", [(ack.subject, ack.subject) for ack in shown])
    return Answer(f"{lead} {title}".strip(), [*blocks, Aside(_RETURNS), Controls([undo])])


def ack_announcement(user: str, subject: Subject, ack: Ack | None) -> Answer:
    """`ack` is None where an acceptance has ended."""
    verb = "accepted" if ack else "no longer accepts"
    why = f"\nReason: {ack.reason}" if ack and ack.reason else ""
    line = [Span("Someone", "user", user), f" {verb}, for this channel's clusters: ", _subject_line(subject), why]
    return Answer(f"This channel {'has accepted' if ack else verb} {subject.label}", [Text(line)])


def acceptance(ack: Ack) -> Line:
    reason = f": {ack.reason}" if ack.reason else ""
    return ["accepted by ", Span("someone", "user", ack.by), f" on {ack.at.date()}{reason}"]


def ack_json(ack: Ack) -> dict[str, Any]:
    return {"subject": ack.subject, "by": ack.by, "at": ack.at.isoformat(), "reason": ack.reason}


def _row(ack: Ack, fleet: Fleet, catalog: Catalog) -> Line:
    reasons = dict.fromkeys(lapse(catalog, ack, ChosenVersion.of(watch)) for watch in fleet.watches)
    lapsed = "; ".join(filter(None, reasons))
    back = [" · ", bold(f"⚠️ Back in the headlines: {lapsed}")] if lapsed else ""
    return [_subject_line(subject_of(catalog, ack)), "\n     ", acceptance(ack), back]


def _subject_line(subject: Subject) -> Line:
    if subject.cve:
        return cve_line(subject.cve)
    if API_VERSION.fullmatch(subject.label):
        return f"calls to {subject.label}"
    summary = f" {plain(excerpt(subject.changes[0].text, 140))}" if subject.changes else ""
    return [pr_link(subject.name) if isinstance(subject.name, int) else subject.label, summary]
