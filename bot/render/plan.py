"""A fleet's plan: what to do first, the order of its clusters, and what blocks several of them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from bot.model.version import minor_name
from bot.render import sections
from bot.render.answer import Answer, Aside, Block, Bullets, Button, Heading, Line, Text, bold, code, link, plain
from bot.render.cluster import verdict_mark
from bot.render.sections import Depth, Row, Section, rows_of
from bot.render.support import support_line, support_phrase
from bot.render.ticket import patches
from bot.reports.plan import NOT_SCANNED, STAY_SUPPORTED_FOR, Blocker, ClusterPlan, lasts
from bot.reports.plan_steps import Step
from bot.text import counted, few, some

_BEYOND_SCANS = "Each cluster's own plan says what lies outside its scan."
_PARTLY_READ = "The scan could not read every resource."
_SCREEN_WORDS = 260  # Of 300. The rest is for remarks that any answer may get, and for "Shared by".
_NAMES_ON_SCREEN = 3
_BLOCKERS_ON_SCREEN = 3
_GAP_WORDS_ON_SCREEN = 25
_MOST_LINES = 25
_CLUSTERS_ON_A_PAGE = 10
_ORDER = "Clusters, in the order in which support ends"

_Blocking = tuple[Blocker, list[str]]  # With the names of the clusters that it blocks.


@dataclass(frozen=True, slots=True)
class FleetPlan:
    plans: Sequence[ClusterPlan]  # In the order in which their support ends.
    target: str  # As it was typed. Empty where each cluster goes as far as it must to stay in support.
    command: str  # It asks for this plan again.
    refused: Sequence[str] = ()  # Sentences on the clusters that could not be planned.
    data_gaps: Sequence[str] = ()  # Sentences on what upstream's data lacks for any of them.

    @property
    def gaps(self) -> list[str]:
        reasons: dict[str, list[str]] = {}
        for plan in self.plans:
            for reason in plan.unverified or ([_PARTLY_READ] if plan.unseen else []):
                reasons.setdefault(reason, []).append(plan.name)
        unverified = [f"{few(names)}: {reason}" for reason, names in reasons.items()]
        not_offered = dict.fromkeys(plan.not_offered for plan in self.plans if plan.not_offered)
        return [*self.refused, *not_offered, *unverified, *self.data_gaps, _BEYOND_SCANS]

    def steps_button(self, plan: ClusterPlan) -> Button:
        return Button(plan.name, f"plan {plan.cluster.word} {self.target}".strip())


def fleet_screen(fleet: FleetPlan, words_taken: int = 0) -> Answer:
    """As many lines of the order as there is room for, beside what else the message holds."""
    headline, blockers = _headline(fleet), _blockers(fleet.plans)
    buttons = [Button("All clusters", f"{fleet.command} section:clusters")]
    ending: list[Block] = []
    if common := _common(blockers)[:_BLOCKERS_ON_SCREEN]:
        ending += Text(bold("Blocking several")), Bullets([_blocker_line(*each, _NAMES_ON_SCREEN) for each in common])
    if blockers:
        buttons.append(Button(f"Blockers ({len(blockers)})", f"{fleet.command} section:blockers"))
    buttons.append(Button(f"Gaps ({len(fleet.gaps)})", f"{fleet.command} section:gaps"))
    ending += *_footnotes(fleet), sections.share_row(fleet.command, buttons)

    groups = _alike(fleet.plans)
    shown = min(len(groups), _MOST_LINES)
    while True:
        paragraphs = _order(groups[:shown], blockers, _NAMES_ON_SCREEN)
        order = [Text(lines, fleet.steps_button(first)) for first, lines in paragraphs]
        left = sum(map(len, groups[shown:]))
        rest = [Aside(f"Then {counted(left, 'more cluster')}.")] if left else []
        blocks = [Text(headline), *order, *rest, *ending]
        if shown <= 1 or sections.word_count(blocks) + words_taken <= _SCREEN_WORDS:
            return Answer(plain(headline), blocks)
        shown -= 1


def fleet_whole(fleet: FleetPlan) -> Answer:
    headline = _headline(fleet)
    order = _order(_alike(fleet.plans), _blockers(fleet.plans), len(fleet.plans))
    blocks: list[Block] = [Text(headline), Heading(_ORDER), Bullets([lines for _, lines in order])]
    blocks += sections.whole([_blockers_section(fleet)])
    one = code(fleet.steps_button(fleet.plans[0]).command)
    blocks += Text([_aim(fleet), "For one cluster's steps: ", one]), *sections.not_checked(fleet.gaps, Depth.WHOLE)
    return Answer(plain(headline), blocks)


def fleet_page(fleet: FleetPlan, name: str, number: int | None) -> Answer:
    """One page of a section, or all of it if there is no number."""
    order = Section("clusters", "Clusters", _ORDER, rows_of(_cluster_line, fleet.plans))
    section = sections.named([order, _blockers_section(fleet), sections.gaps_section(fleet.gaps)], name)
    if section is not order or number is None:
        return Answer(section.heading, sections.page(section, number, fleet.command))
    plans, pager = sections.paged(fleet.plans, _CLUSTERS_ON_A_PAGE, number, f"{fleet.command} section:clusters")
    lines = [Text(_cluster_line(plan), fleet.steps_button(plan)) for plan in plans]
    return Answer(section.heading, [Heading(section.heading), *lines, *pager])


def _headline(fleet: FleetPlan) -> Line:
    plans = fleet.plans
    first = next((plan for plan in plans if plan.upgrades), None)
    if first:
        opening = [bold(f"Start with {first.name}:"), " "]
        distance = f" It is {counted(first.upgrades, 'upgrade')} from {first.target.line}. {first.not_offered}".rstrip()
    else:
        first, distance = plans[0], ""
        nothing = f"Every cluster is on {fleet.target} or later." if fleet.target else "No upgrade is due."
        if not (fleet.target or lasts(first.support)):
            nothing = "No later minor is known to be on offer."
        opening = [bold(nothing), f" The first to lose support is {first.name}: "]
    blocked, unverified = (sum(plan.verdict == verdict for plan in plans) for verdict in ("blocked", "unverified"))
    counts = f" {blocked} of {counted(len(plans), 'cluster')} {'is' if blocked == 1 else 'are'} blocked"
    counts += f", and {unverified} unverified." if unverified else "."
    not_planned = f" {len(fleet.refused)} more could not be planned." if fleet.refused else ""
    return [opening, support_line(first.support, first.cluster), distance, counts, not_planned]


def _alike(plans: Sequence[ClusterPlan]) -> list[list[ClusterPlan]]:
    """Clusters with the same dates, verdict and steps, whatever their patches and the names of their objects."""
    groups: dict[tuple[object, ...], list[ClusterPlan]] = {}
    for plan in plans:
        steps = tuple((step.subject, step.minor, step.to) for step in plan.steps)
        key = plain(_way(plan)), plan.verdict, NOT_SCANNED in plan.unverified, steps
        groups.setdefault(key, []).append(plan)
    return list(groups.values())


def _order(
    groups: Sequence[Sequence[ClusterPlan]], blockers: Sequence[_Blocking], names: int
) -> Iterator[tuple[ClusterPlan, Line]]:
    """Groups with the same way and dates stand under one line that gives those. Each comes with its first cluster."""
    common = {blocker.subject for blocker, _ in _common(blockers)}
    for _, same_way in groupby(groups, key=lambda group: plain(_way(group[0]))):
        alike = list(same_way)
        lines = [["\n", _group_line(group, names, common)] for group in alike]
        yield alike[0][0], [_way(alike[0][0]), lines]


def _way(plan: ClusterPlan) -> Line:
    running = f"{plan.cluster.provider or ''} {plan.cluster.version.line}".strip()
    way = f"{running} → {plan.target.line}" if plan.upgrades else f"{running} stays"
    offer = " (not on offer yet)" if plan.not_offered else ""
    return [bold(way), offer, ", ", support_phrase(plan.support)]


def _group_line(group: Sequence[ClusterPlan], names: int, named_elsewhere: Collection[str] = ()) -> Line:
    plan = group[0]
    state: str = "not scanned" if NOT_SCANNED in plan.unverified else plan.verdict
    subjects = dict.fromkeys(blocker.subject for each in group for blocker in each.blockers)
    if own := [subject for subject in subjects if subject not in named_elsewhere]:
        state += f"{', also' if len(own) < len(subjects) else ''} by {some(own, 2)}"
    has_open_points = len(plan.steps) > plan.upgrades or any(each.unseen for each in group)
    mark = verdict_mark(plan.verdict, has_open_points)
    steps = f", {counted(len(plan.steps), 'step')}" if plan.steps else ""
    return f"{mark} {some([each.name for each in group], names)}: {state}{steps}"


def _cluster_line(plan: ClusterPlan) -> Line:
    return [_group_line([plan], 1), "\n", _way(plan)]


def _common(blockers: Sequence[_Blocking]) -> list[_Blocking]:
    return [(blocker, names) for blocker, names in blockers if len(names) > 1]


def _blockers(plans: Sequence[ClusterPlan]) -> list[_Blocking]:
    """The most common first."""
    found: dict[str, _Blocking] = {}
    for plan in plans:
        for blocker in plan.blockers:
            first, names = found.get(blocker.subject, (blocker, []))
            found[blocker.subject] = min(first, blocker), [*names, plan.name]
    return sorted(found.values(), key=lambda each: (-len(each[1]), each[0].minor))


def _blocker_line(blocker: Blocker, names: Sequence[str], most: int) -> Line:
    return [link(blocker.subject, blocker.url), f", from {minor_name(blocker.minor)}: {some(names, most)}"]


def _blockers_section(fleet: FleetPlan) -> Section:
    rows: list[Row] = [partial(_blocker_line, blocker, names, len(names)) for blocker, names in _blockers(fleet.plans)]
    return Section("blockers", "Blockers", "Blockers", rows)


def _aim(fleet: FleetPlan) -> str:
    days = STAY_SUPPORTED_FOR.days
    return "" if fleet.target else f"Each target is the nearest with {days} days of standard support. "


def _footnotes(fleet: FleetPlan) -> Iterator[Block]:
    unscanned = next((plan.cluster.cluster for plan in fleet.plans if NOT_SCANNED in plan.unverified), None)
    connect = ["To scan a cluster: ", code(f"/k8snotes connect {unscanned}")] if unscanned else ""
    if connect or _aim(fleet):
        yield Aside([_aim(fleet), connect])
    yield from sections.not_checked(fleet.gaps, Depth.SCREEN, _GAP_WORDS_ON_SCREEN)


def plan_json(fleet: FleetPlan) -> dict[str, Any]:
    blockers = [
        {"subject": blocker.subject, "version": minor_name(blocker.minor), "url": blocker.url, "clusters": names}
        for blocker, names in _blockers(fleet.plans)
    ]
    return {"clusters": [_cluster_json(plan) for plan in fleet.plans], "blockers": blockers, "gaps": fleet.gaps}


def _cluster_json(plan: ClusterPlan) -> dict[str, Any]:
    return {
        "name": plan.name,
        "version": str(plan.cluster.version),
        "provider": plan.cluster.provider,
        "to": plan.to,
        "support_ends": plan.support.end and str(plan.support.end),
        "extended_support_ends": plan.support.extended_end and str(plan.support.extended_end),
        "verdict": plan.verdict,
        "unverified": plan.unverified,
        "steps": [_step_json(plan, step) for step in plan.steps],
        "gaps": list(filter(None, (plan.not_offered, *plan.unseen, *plan.caveats))),
    }


def _step_json(plan: ClusterPlan, step: Step) -> dict[str, Any]:
    document = {
        "kind": step.kind,
        "subject": step.subject,
        "to": step.to,
        "text": plain([step.text, " ", patches(plan, step)]) if step.hop else step.text,
        "objects": list(step.objects),
        "for": minor_name(step.minor),
        "blocks": step.blocks,
        "urls": [source.url for source in step.sources if source.url],
    }
    if step.hop:
        lowest = str(step.hop.at_least) if step.hop.reasons or step.hop.read_to else None
        document |= {"lowest_safe": lowest, "newest": str(step.newest)}
    return document
