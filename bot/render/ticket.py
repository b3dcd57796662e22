"""One cluster's plan: its steps on a screen in Slack, and as a checklist for an issue tracker."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from bot.check.usage import ClusterObjects
from bot.lists import packed
from bot.model.change import Change
from bot.model.inventory import API_SERVER
from bot.model.projects import project_named
from bot.model.version import Version, minor_name
from bot.render.answer import (
    Answer,
    Aside,
    Block,
    Bullets,
    Button,
    Heading,
    Line,
    Span,
    Text,
    bold,
    code,
    joined,
    link,
    plain,
)
from bot.render.bugs import fix_link
from bot.render.change import source_link, undone_mark
from bot.render.markdown import excerpt
from bot.render.sections import Depth, not_checked, share_row
from bot.render.support import support_line
from bot.render.terminal import to_markdown
from bot.reports.plan import NOT_SCANNED, ClusterPlan
from bot.reports.plan_steps import Step
from bot.text import and_more, counted, few

_MOST_BOXES, _MOST_WORDS = 30, 900  # Urgent notes are left out to keep to these. Steps never are.
_FEWEST_NOTES = 3
_NOTE_LENGTH = 130  # Characters.
_OBJECTS_IN_TICKET, _OBJECTS_ON_SCREEN = 5, 2
_STEPS_ON_SCREEN = 30
_GAP_WORDS_ON_SCREEN = 60
_PASTE_SIZE = 2400  # With its escapes, a piece fits in one of Slack's blocks.
# A name that does not match could be an option to kubectl, or syntax to a shell, so it gets no command.
_PLAIN_WORD = re.compile(r"[A-Za-z0-9][A-Za-z0-9./-]*")
_OBJECT = re.compile(r"([A-Z][A-Za-z0-9]*) (?:([a-z0-9][a-z0-9-]*)/)?([a-z0-9][a-z0-9.:-]*)")


def steps_screen(plan: ClusterPlan, command: str) -> Answer:
    headline = _headline(plan)
    blocks: list[Block] = [Text(headline), *_how_to_connect(plan)]
    for title, steps in _by_upgrade(plan.steps[:_STEPS_ON_SCREEN]):
        blocks += Text(bold(title)), Bullets([_step_line(plan, step, _OBJECTS_ON_SCREEN) for step in steps])
    if (left := len(plan.steps) - _STEPS_ON_SCREEN) > 0:
        blocks.append(Text(f"The ticket has {counted(left, 'more step')}."))
    if plan.urgent:
        beyond = counted(len(plan.urgent), "urgent note is", "urgent notes are")
        blocks.append(Text(f"{beyond} beyond what a scan can settle.", Button("Upgrade report", _report(plan))))
    blocks += not_checked(_gaps(plan), Depth.SCREEN, _GAP_WORDS_ON_SCREEN)
    return Answer(plain(headline), [*blocks, share_row(command, [Button("Ticket", f"{command} section:ticket")])])


def ticket(plan: ClusterPlan) -> Answer:
    headline = _headline(plan)
    opening: list[Block] = [Text(headline), *_how_to_connect(plan)]
    if plan.blockers and plan.upgrades:
        opening.append(Text(["Before each upgrade, ", code("k8snotes scan"), " must pass."]))
    for title, steps in _by_upgrade(plan.steps):
        lines = [[_step_line(plan, step, _OBJECTS_IN_TICKET), _verify(step)] for step in steps]
        opening += Heading(title), Bullets(lines)
    ending: list[Block] = [Heading("Not checked"), Text(" ".join(_gaps(plan)))] if _gaps(plan) else []

    def with_notes(shown: int, with_advice: bool = True) -> Answer:
        notes = [*_provider_notes(plan), *(_note_line(*note, with_advice) for note in plan.urgent)]
        return Answer(plain(headline), [*opening, *_urgent_notes(plan, notes, shown), *ending])

    most = min(len(_provider_notes(plan)) + len(plan.urgent), _MOST_BOXES - len(plan.steps))
    for shown in range(max(most, _FEWEST_NOTES), _FEWEST_NOTES - 1, -1):
        answer = with_notes(shown)
        if len(to_markdown(answer).split()) <= _MOST_WORDS:
            return answer
    return with_notes(_FEWEST_NOTES, with_advice=False)


def ticket_to_paste(plan: ClusterPlan) -> Answer:
    """Slack shows no backtick inside a block of code, so this Markdown escapes its names instead."""
    pieces = packed(to_markdown(ticket(plan), backticks=False).splitlines(keepends=True), _PASTE_SIZE)
    summary = f"The ticket for {plan.name}, as Markdown to paste into an issue tracker."
    return Answer(summary, [Aside(summary), *(Text(Span(piece, "pre")) for piece in pieces)])


def _headline(plan: ClusterPlan) -> Line:
    if plan.blockers:
        verdict = f"blocked by {few([blocker.subject for blocker in plan.blockers], 4)}."
    elif plan.unverified:
        verdict = f"unverified. {' '.join(plan.unverified)}"
    else:
        verdict = "ready: nothing found that breaks."
    way = f" → {plan.to} in {counted(plan.upgrades, 'upgrade')}" if plan.upgrades else " has no upgrade to take"
    support = support_line(plan.support, plan.cluster)
    return [bold(f"{plan.cluster}{way}"), ", ", joined([verdict, plan.not_offered, support], " ")]


def _how_to_connect(plan: ClusterPlan) -> Iterator[Block]:
    if NOT_SCANNED in plan.unverified:
        name = plan.cluster.cluster
        how = code(f"/k8snotes connect {name}" if name else f"k8snotes scan --to {plan.target.line} --markdown")
        yield Text(["To add its workloads, add-ons and nodes to the plan: ", how])


def _by_upgrade(steps: Sequence[Step]) -> Iterator[tuple[str, list[Step]]]:
    for minor, group in groupby(steps, key=lambda step: step.minor):
        own = list(group)
        yield f"To {minor_name(minor)}" if any(step.hop for step in steps) else "Now", own


def _step_line(plan: ClusterPlan, step: Step, objects: int) -> Line:
    if step.hop:
        return [bold(step.text), " ", patches(plan, step)]
    shown = step.objects[:objects]
    where = [" (", joined(map(code, shown), ", "), and_more(step.total - len(shown)), ")"] if shown else ""
    sources = joined((link(*source) for source in step.sources if source.url), ", ")
    return ["🛑 " if step.blocks else "", bold(step.subject), where, f": {step.text} ", sources]


def patches(plan: ClusterPlan, step: Step) -> Line:
    """An upgrade's lowest safe patch, and its newest."""
    assert step.hop
    hop, newest = step.hop, f"the newest known is {step.newest}"
    if not hop.reasons and hop.read_to is None:
        return f"Its notes are missing, so no patch is known to be safe; {newest}."
    deciding = next((bug for bug in hop.reasons if bug.fixed == hop.at_least), None)
    lowest: Line = ["The lowest safe patch is ", str(hop.at_least), [" (", fix_link(deciding), ")"] if deciding else ""]
    if hop.reasons and not plan.cluster.picks_patch:
        return [lowest, f": check that {plan.cluster.provider} has reached it. Upstream's newest is {step.newest}."]
    return ["⚠️ " if hop.at_least > hop.version else "", lowest, f"; {newest}."]


def _verify(step: Step) -> Line:
    """What it prints once the step is done comes first, so that the command can be copied to the end of the line."""
    if count := _count_uses(step):
        return [" Verify (prints 0): ", code(count)]
    command = step.verify or _show_first(step.objects, step)
    if command in step.text:  # There is none, or the advice has just given it.
        return ""
    return [f" Verify (shows {step.to}): " if step.to else " Verify: ", code(command)]


def _count_uses(step: Step) -> str:
    """The server gives an object in whichever API version is asked for. Only its metadata says how it was written."""
    usage = step.removes
    if usage is None:
        return ""
    assert isinstance(usage.location, ClusterObjects)
    word, show = usage.api_version or usage.name, _show_first(usage.location.names, step)
    if not (show and _PLAIN_WORD.fullmatch(word)):
        return ""
    managed = " --show-managed-fields" if usage.kind == "api" and not usage.last_applied else ""
    return f"{show}{managed} | grep -cF {word}"


def _show_first(names: Sequence[str], step: Step) -> str:
    return next(filter(None, (_show(name, step) for name in names)), "")


def _show(name: str, step: Step) -> str:
    """`wide` prints a workload's images, and a node's kubelet, system and runtime."""
    found = _OBJECT.fullmatch(name)
    if found is None or name == API_SERVER:
        return ""
    kind, namespace, own_name = found.groups()
    if kind == "Node":  # Upgraded nodes often have new names.
        return "kubectl get nodes -o wide" if step.kind == "nodes" else ""
    place = f" -n {namespace}" if namespace else ""
    return f"kubectl get {kind.lower()}/{own_name}{place} -o {'yaml' if step.kind == 'fix' else 'wide'}"


def _provider_notes(plan: ClusterPlan) -> list[Line]:
    provider = project_named(plan.cluster.provider or "")
    if provider is None or plan.target.minor == plan.cluster.version.minor:
        return []
    return [["Read ", link(f"{provider.name}'s own notes", provider.upgrade_notes_url), " on each minor."]]


def _note_line(change: Change, arrives: Version, with_advice: bool) -> Line:
    parts = (change.analysis.summary or change.text, change.analysis.advice if with_advice else "")
    words = [excerpt(part, _NOTE_LENGTH) for part in parts if part]
    return joined([f"{arrives.line}:", undone_mark(change), *words, source_link(change)], " ")


def _urgent_notes(plan: ClusterPlan, notes: Sequence[Line], shown: int) -> Iterator[Block]:
    if notes:
        yield from (Heading("Urgent notes that no scan can settle"), Bullets(notes[:shown]))
    if len(notes) > shown:
        yield Text([f"For {len(notes) - shown} more: ", code(_report(plan))])


def _report(plan: ClusterPlan) -> str:
    return f"upgrade {plan.cluster.word} {plan.target}"


def _gaps(plan: ClusterPlan) -> list[str]:
    moves_add_ons = any(step.kind == "addon" and step.to for step in plan.steps)
    skipping = ["An add-on may need stops between its own minors: see its upgrade notes."] if moves_add_ons else []
    return [*plan.unseen, *plan.caveats, *skipping, *plan.data_gaps]
