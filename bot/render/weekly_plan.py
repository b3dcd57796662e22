"""The plan that a channel gets on a timetable, and what has changed since the last one."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from bot.model.watch import PlannedCluster, WeeklyPlan
from bot.render.answer import Answer, Block, Bullets, Line, Span, Text, bold, code, notice
from bot.render.plan import FleetPlan, fleet_screen
from bot.render.sections import word_count
from bot.render.subscriptions import describe_timetable
from bot.render.thread import public
from bot.reports.plan import ClusterPlan
from bot.text import counted, some

_CHANGES_IN_PARENT = 4
_CHANGE_WORDS = 90  # Of the parent. The order of the clusters has the rest.
_NAMES_SHOWN = 3


def planned_cluster(plan: ClusterPlan, today: date) -> PlannedCluster:
    """It holds nothing that changes by the day, such as the days left or the age of a scan."""
    ends = [day for day in (plan.support.end, plan.support.extended_end) if day and day >= today]
    steps = dict.fromkeys(f"{step.subject} {step.to or ''}".strip() for step in plan.steps)
    blockers = tuple(blocker.subject for blocker in plan.blockers)
    return PlannedCluster(
        str(plan.cluster.version), plan.target.line, plan.verdict, min(ends, default=None), blockers, tuple(steps)
    )


def weekly_answer(
    fleet: FleetPlan, before: Mapping[str, PlannedCluster] | None, after: Mapping[str, PlannedCluster]
) -> Answer | None:
    """None if nothing has changed. The first one has nothing to be compared with."""
    if before is None:
        return public(fleet_screen(fleet))
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys([*after, *before]):
        if change := "; ".join(_changes(before.get(name), after.get(name))):
            alike.setdefault(change, []).append(name)
    if not alike:
        return None

    short: list[Line] = [[bold(some(names, _NAMES_SHOWN)), f": {change}."] for change, names in alike.items()]
    shown = short[:_CHANGES_IN_PARENT]
    while len(shown) > 1 and word_count([Bullets(shown)]) > _CHANGE_WORDS:
        shown.pop()
    news: list[Block] = [Text(bold("Since the last plan")), Bullets(shown)]
    thread: list[Block] = []
    if len(alike) > len(shown) or any(len(names) > _NAMES_SHOWN for names in alike.values()):
        news.append(Text(f"The thread has all {counted(sum(map(len, alike.values())), 'cluster')} that changed."))
        thread.append(Bullets([[bold(", ".join(names)), f": {change}."] for change, names in alike.items()]))
    screen = public(fleet_screen(fleet, words_taken=word_count(news)))
    headline, *order = screen.blocks
    return Answer(screen.summary, [headline, *news, Text(bold("The order")), *order], thread)


def _changes(old: PlannedCluster | None, new: PlannedCluster | None) -> Iterator[str]:
    if new is None:
        yield "no longer in the plan"
        return
    if old is None:
        yield f"new, on {new.version} and {new.verdict}"
        return
    if new.version != old.version:
        yield f"moved from {old.version} to {new.version}"
    elif new.deadline != old.deadline:
        yield f"its next end of support is now {new.deadline}" if new.deadline else "its support has ended"
    if new.target != old.target:
        yield f"its target is now {new.target}"
    if new.verdict != old.verdict:
        yield f"now {new.verdict}"
    yield from _added("new blocker: ", new.blockers, old.blockers)
    yield from _added("no longer blocked by ", old.blockers, new.blockers)
    yield from _added("new in its steps: ", new.steps, (*old.steps, *new.blockers))
    yield from _added("gone from its steps: ", old.steps, (*new.steps, *old.blockers))


def _added(opening: str, names: Sequence[str], known: Sequence[str]) -> Iterator[str]:
    if added := [name for name in names if name not in known]:
        yield opening + some(added, _NAMES_SHOWN)


def describe_schedule(weekly: WeeklyPlan) -> str:
    target = f" for {weekly.target}" if weekly.target else ""
    return f"upgrade plan{target} {describe_timetable(weekly.timetable)}"


def schedule_notice(user: str, weekly: WeeklyPlan | None) -> Answer:
    """For the whole channel."""
    who = Span(user, "user", user)
    if weekly is None:
        return notice(who, " ended this channel's scheduled upgrade plan.")
    when = f" scheduled the {describe_schedule(weekly)}. "
    return notice(who, when, "After the first, it is posted only if it has changed. ", code("plan off"), " ends it.")
