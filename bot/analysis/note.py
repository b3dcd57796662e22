"""Reads a change's wording, once for each sync. Commands only query the result."""

from msgspec.structs import replace

from bot.analysis.announcement import read_announcement
from bot.analysis.audience import find_audience
from bot.analysis.breaking import find_breaking
from bot.analysis.components import find_components
from bot.analysis.cves import find_fixed_cves
from bot.analysis.dependencies import find_chore, find_update
from bot.analysis.fixes import find_fix
from bot.analysis.mentions import find_mentions
from bot.analysis.priority import note_priority
from bot.analysis.promotions import find_stable_since
from bot.analysis.statements import read_statements
from bot.analysis.summary import describe_feature, find_role, summarise
from bot.analysis.text import NoteText
from bot.model.analysis import SEVERE, Fix, NoteAnalysis
from bot.model.change import Change
from bot.model.topics import topics_of

_ESSAY_LENGTH = 500  # A longer note with no PR is an essay on one of a release's themes.


def analysed(change: Change) -> Change:
    return replace(change, analysis=analyse_note(change))


def analyse_note(change: Change) -> NoteAnalysis:
    note = NoteText.of(change)
    components = find_components(change, note.lower)
    analysis = NoteAnalysis(components, fixed_cves=find_fixed_cves(change), announcement=read_announcement(change))
    if change.advisory:
        return replace(analysis, fix=Fix("a vulnerability", priority=SEVERE))

    # Each step reads what the steps before it have found.
    analysis = replace(
        analysis,
        topics=topics_of(note.lower),
        update=find_update(change),
        statements=read_statements(note),
        stable_since=find_stable_since(change),
        description=describe_feature(note),
    )
    if not _is_essay(note):
        chore = find_chore(note)
        analysis = replace(analysis, chore=chore, audience=find_audience(note, components, chore))
        analysis = replace(analysis, breaking=find_breaking(note, analysis))
        analysis = replace(analysis, fix=find_fix(note, analysis))
    analysis = replace(analysis, role=find_role(note, analysis), mentions=find_mentions(note, analysis))

    if change.urgent or change.deprecation or analysis.breaking or analysis.role == "deprecates":
        summary = summarise(change.text, analysis.effect)
        priority = note_priority(note, analysis, summary.breaks_in_side_remark)
        analysis = replace(analysis, summary=summary.text, advice=summary.advice, priority=priority)
    return analysis


def _is_essay(note: NoteText) -> bool:
    """An essay retells many notes, each of which is analysed by itself."""
    change = note.change
    return len(note.lower) > _ESSAY_LENGTH and not (change.prs or change.urgent or change.known_issue)
