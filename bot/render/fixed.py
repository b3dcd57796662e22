"""The answer to "do we have that fix?"."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from bot.model.catalog import Catalog
from bot.model.change import pr_url
from bot.model.chosen import ChosenVersion
from bot.model.components import describe
from bot.model.watch import Watch
from bot.render.answer import Answer, Aside, Block, Bullets, Button, Controls, Line, Text, bold, link
from bot.render.bugs import recorded
from bot.render.change import change_line, shipped
from bot.render.cve import cve_facts, cve_line, mitigation_blocks
from bot.render.reply import Replies, Reply, all_hold
from bot.render.sections import Depth, not_checked, small_print
from bot.render.support import provider_caveat
from bot.reports.fixed import ClusterFix, FixState, Subject, bug_began, cluster_fix
from bot.text import counted, few, some

_NAMES_SHOWN = 6
_NAMES_IN_A_LINE = 4
# Each state's mark, its words in a list, and its sentence for one version. The worst comes first.
_STATES: dict[FixState, tuple[str, str, str]] = {
    "affected": ("❌", "affected", "Affected: {version} lacks {fix}."),
    "lacks": ("❌", "lacks it", "No: {version} lacks {fix}."),
    "unknown": ("❓", "unknown", "Unknown: {version} may or may not have {fix}."),
    "fixed": ("✅", "fixed", "Fixed: {version} has {fix}."),
    "has": ("✅", "has it", "Yes: {version} has {fix}."),
    "never": ("➖", "never had this bug", "Not affected: {version} never had this bug."),
}


def fixed_answer(
    subject: Subject,
    verdicts: Sequence[ClusterFix],
    gaps: Sequence[str],
    command: str,
    now: datetime,
    refused: Mapping[str, str] = {},
    whole: bool = False,
) -> Answer:
    """For one version or many. Clusters in the same state share a line, the affected first. `whole` names them all."""
    states = [each.state for each in verdicts]
    groups = _grouped(subject, verdicts)
    blocks: list[Block]
    if len(verdicts) == 1 and not refused:
        summary = f"{_STATES[states[0]][0]} {_sentence(subject, verdicts[0])}"
        blocks = [Text([bold(summary), f" {next(iter(groups))[1]}"])]
    else:
        every = states + ["unknown" for _ in refused]
        counts = ", ".join(f"{every.count(state)} {_STATES[state][1]}" for state in _STATES if state in every)
        noun = "cluster" if refused or verdicts[0].chosen.cluster else "version"
        summary = f"{subject.label} in {counted(len(every), noun)}: {counts}"
        rows = [
            [_label(state), f" {some(names, len(names) if whole else _NAMES_SHOWN)}. {reason}"]
            for (state, reason), names in groups.items()
        ]
        unchecked = [[_label("unknown"), f" {cluster}. {why}"] for cluster, why in refused.items()]
        blocks = [Text(bold(summary)), Bullets([*rows, *unchecked])]
    blocks += _about(subject)
    lacking = [each.chosen for each in verdicts if each.state != "never" and each.verdict.answer != "yes"]
    blocks += small_print(
        *(each.chosen.assumed for each in verdicts),
        recorded(verdicts[0].chosen, now) if len(verdicts) == 1 else "",
        _provider_caveat(subject, lacking),
    )
    if lacking:
        blocks += not_checked(gaps, Depth.SCREEN)
    shortened = not whole and any(len(names) > _NAMES_SHOWN for names in groups.values())
    return Answer(summary, [*blocks, *_controls(command, verdicts, bool(lacking), shortened)])


def fixed_replies(subject: Subject, verdicts: Sequence[ClusterFix], some_unchecked: bool) -> Replies:
    """A fleet is affected if any cluster is, and has a change only if all have it."""
    states = [each.state for each in verdicts] + ["unknown"] * some_unchecked
    is_clear = all_hold(None if state == "unknown" else state not in ("affected", "lacks") for state in states)
    answers = {"yes": True, "no": False, "unknown": None}
    has_change = all_hold([*(answers[each.verdict.answer] for each in verdicts), *[None] * some_unchecked])
    line: Line = ""
    if len(verdicts) == 1 and not some_unchecked:
        # The sentence goes without its label, since the reply opens with a Yes or a No of its own.
        sentence = _sentence(subject, verdicts[0]).partition(": ")[2]
        url = subject.cve.url if subject.cve else next((change.url for change in subject.changes), "")
        line = [bold(sentence), f" {_reason(subject, verdicts[0])}", [" (", link("source", url), ")"] if url else ""]
    return {
        "affected": Reply(None if is_clear is None else not is_clear, line),
        "has the change": Reply(has_change, line),
    }


def fixed_json(subject: Subject, fix: ClusterFix) -> dict[str, Any]:
    chosen, verdict = fix.chosen, fix.verdict
    caveat = _provider_caveat(subject, [chosen]) if verdict.answer != "yes" else None
    return {
        "subject": subject.label,
        "cluster": chosen.cluster,
        "version": str(chosen.version),
        "answer": verdict.answer,
        "state": fix.state,
        "on": [str(part) for part in fix.on],
        "first_fixed": str(verdict.fix) if verdict.fix else None,
        "mitigation": (subject.cve and subject.cve.mitigation) or None,
        "reason": " ".join(filter(None, (verdict.reason, caveat, chosen.assumed))),
    }


def _provider_caveat(subject: Subject, clusters: Sequence[ChosenVersion]) -> str | None:
    """A provider may patch Kubernetes early, but does not patch what its customers install."""
    if subject.cve and subject.cve.project_id:
        return None
    return provider_caveat(*(chosen.provider for chosen in clusters))


def _sentence(subject: Subject, fix: ClusterFix) -> str:
    what = subject.label if isinstance(subject.name, int) else f"the fix for {subject.label}"
    return _STATES[fix.state][2].format(version=fix.chosen, fix=what)


def _label(state: FixState) -> Line:
    mark, words, _ = _STATES[state]
    return bold(f"{mark} {words.capitalize()}:")


def _grouped(subject: Subject, verdicts: Sequence[ClusterFix]) -> dict[tuple[FixState, str], list[str]]:
    """The names for each state and reason, the worst first."""
    groups: dict[tuple[FixState, str], list[str]] = {}
    for fix in sorted(verdicts, key=lambda fix: (list(_STATES).index(fix.state), fix.version)):
        groups.setdefault((fix.state, _reason(subject, fix)), []).append(str(fix.chosen))
    return groups


def _reason(subject: Subject, fix: ClusterFix) -> str:
    began = bug_began(subject.changes, fix.version)
    reason = fix.verdict.reason
    if fix.state == "never" and began:
        reason = f"Its note says that the fault began later, in {began}."
    elif fix.state == "affected" and not subject.cve and not began:
        reason += " Its note does not say when the fault began."
    return f"It runs {describe(fix.on)}. {reason}" if fix.on else reason


def _about(subject: Subject) -> list[Block]:
    if subject.cve:
        return [Text(cve_line(subject.cve)), Aside(cve_facts(subject.cve)), *mitigation_blocks(subject.cve)]
    if subject.changes:
        change = subject.changes[0]
        return [Text(change_line(change, 300)), Aside(f"Shipped in {shipped(change)}")]
    return [Aside(link("The pull request", pr_url(subject.name)))] if isinstance(subject.name, int) else []


def _controls(command: str, verdicts: Sequence[ClusterFix], lacking: bool, shortened: bool) -> list[Block]:
    if not verdicts:
        return []
    buttons = [Button("Share to channel", command, "share")]
    chosen, verdict = verdicts[0].chosen, verdicts[0].verdict
    # Where only the nodes lag, the control plane is past the fix already.
    is_ahead = verdict.first_fixed and verdict.first_fixed > chosen.version
    if len(verdicts) == 1 and lacking and verdict.answer == "no" and is_ahead:
        buttons.append(Button(f"Upgrade to {verdict.first_fixed}", f"upgrade {chosen.word} {verdict.first_fixed}"))
    if shortened:
        buttons.append(Button("All names", f"{command} section:all", "replace"))
    return [Controls(buttons)]


def states_line(catalog: Catalog, subject: Subject, watches: Sequence[Watch], *, only_if_lacking: bool = False) -> str:
    """The clusters in each state, the worst first: `❌ affected: eu and us (until 1.33.4) · ✅ fixed: dev`."""
    fixes = {watch.name: cluster_fix(catalog, subject, ChosenVersion.of(watch)) for watch in watches}
    if only_if_lacking and all(fix.state in ("fixed", "has", "never") for fix in fixes.values()):
        return ""
    groups = []
    for state, (mark, words, _) in _STATES.items():
        if names := [name for name, fix in fixes.items() if fix.state == state]:
            patch, *others = {fixes[name].verdict.fix for name in names}
            until = f" (until {patch})" if state in ("affected", "lacks") and patch and not others else ""
            groups.append(f"{mark} {words}: {few(names, _NAMES_IN_A_LINE)}{until}")
    return " · ".join(groups)
