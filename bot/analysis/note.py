"""Infers a change's analysis from its wording."""

from bot.analysis.audience import find_chore, is_developer_only, is_self_hosted_only
from bot.analysis.breaking import Breakage, announces_deprecation, find_breakage
from bot.analysis.components import find_components
from bot.analysis.fixes import find_blames, find_fault, fixes_regression
from bot.analysis.phrases import plain
from bot.model.analysis import NoteAnalysis
from bot.model.change import Change

_MAX_UNCITED = 500  # A longer note with no PR is an essay on one of a release's themes.
_DEVELOPER_BREAKAGE = Breakage(5, "breaks Go code or tests")


def analyse_note(change: Change) -> NoteAnalysis:
    plain_text = plain(change.text)
    text = " ".join(plain_text.lower().replace("`", "").split())
    components = find_components(change, text)
    if change.advisory or (len(text) > _MAX_UNCITED and not change.prs and not (change.urgent or change.known_issue)):
        return NoteAnalysis(components)
    chore = find_chore(change, text)
    developer_only = not chore and is_developer_only(change, text)
    # A backport's wording often names the release at fault where the final one does not.
    texts = [text, *(plain(wording).lower().replace("`", "") for wording in change.wordings)]
    regression = any(fixes_regression(change, wording) for wording in texts)
    breakage = None
    if developer_only:
        breakage = _DEVELOPER_BREAKAGE if "breaking change" in text else None
    elif not chore and not change.known_issue:
        breakage = find_breakage(change, plain_text, text, components)
    return NoteAnalysis(
        components=components,
        breaking=breakage.reason if breakage else None,
        impact=breakage.impact if breakage else 0,
        deprecates=not developer_only and announces_deprecation(change, text),
        serious=None if change.known_issue else find_fault(change, text) or ("regression" if regression else None),
        regression=regression,
        introduced_in=next(filter(None, (find_blames(change, wording, regression) for wording in texts)), ()),
        developer_only=developer_only,
        chore=chore,
        self_hosted_only=is_self_hosted_only(change, text, components),
        effect=breakage.effect if breakage else None,
    )
