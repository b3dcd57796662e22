"""`plan weekly` and `plan off`, and the job that queues each plan when it is due."""

import dataclasses
import logging
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from bot.commands import channels
from bot.commands.arguments import choose_version
from bot.commands.command import Command, LookupContext, Result
from bot.commands.context import Caller, Context
from bot.commands.plan import PLAN, plan_fleet
from bot.errors import BadInput, Failure, clipped
from bot.model.subscription import Timetable
from bot.model.version import parse_version
from bot.model.watch import WeeklyPlan
from bot.notifications.planning import next_after
from bot.notifications.subscriptions import parse_when
from bot.render.answer import Answer, notice
from bot.render.thread import to_thread
from bot.render.weekly_plan import planned_cluster, schedule_notice, weekly_answer
from bot.store import watches
from bot.store.connection import StoreError
from bot.sync.downtime import Downtime

if TYPE_CHECKING:
    from bot.commands.runtime import Runtime

log = logging.getLogger(__name__)

_RETRY_AFTER = timedelta(minutes=5)
_EXAMPLE = "plan weekly mon 09:00 Europe/Berlin"


def _is_about_schedule(rest: str, context: LookupContext) -> bool:
    words = [word for word in rest.lower().split() if not parse_version(word)]
    return bool(words) and not context.cluster(words[0]) and (words == ["off"] or words[0] in ("weekly", "daily"))


async def _plan(rest: str, context: Context) -> Result | Answer:
    if not _is_about_schedule(rest, context):
        return await PLAN.run(rest, context)
    caller = channels.editor_of(context)
    if "off" in rest.lower().split():
        had_one = await _save(caller, None)
        return notice("The plan is no longer posted here." if had_one else "No plan was scheduled here.")
    weekly = await _read_schedule(rest, caller, context)
    await channels.check_access(caller.slack, caller.store, caller.team, caller.channel)
    if not await _save(caller, weekly):
        return notice("That is already scheduled, so nothing has changed.")
    due = _next_due(weekly).astimezone(ZoneInfo(weekly.timetable.zone))
    empty = "" if context.watches else " It stays silent until a cluster is watched here, as in: watch prod 1.34.2"
    return notice(f"Scheduled. The next plan is due on {due:%A %Y-%m-%d at %H:%M} {weekly.timetable.zone}.{empty}")


async def _read_schedule(rest: str, caller: Caller, context: Context) -> WeeklyPlan:
    """A word such as 1.36 is the target, and never a time of day."""
    targets = [word for word in rest.split() if parse_version(word)]
    when, unread = parse_when(" ".join(word for word in rest.split() if word not in targets))
    if unread := [*unread, *targets[1:]]:
        raise BadInput(f"“{clipped(unread[0])}” is not a weekday, a time or a time zone, as in: {_EXAMPLE}")
    for target in targets:
        choose_version(target, context, "target")  # It refuses a version that is not known.
    zone = when.zone or await channels.time_zone(caller.slack, caller.user)
    return WeeklyPlan(Timetable(when.at, zone, when.weekday), caller.user, context.now, "".join(targets))


async def _save(caller: Caller, weekly: WeeklyPlan | None) -> bool:
    """Stores the change and queues its announcement in one step. Returns whether there was a change."""
    while True:
        read = await watches.load(caller.store, caller.team, caller.channel)
        old = read.fleet.weekly_plan
        if old == weekly or (old and weekly and (old.timetable, old.target) == (weekly.timetable, weekly.target)):
            return False
        new = replace(weekly, posted=old.posted) if old and weekly else weekly
        news = to_thread(schedule_notice(caller.user, new))
        if await watches.save(caller.store, read, replace(read.fleet, weekly_plan=new), read.logs, [news]):
            return True


def _next_due(weekly: WeeklyPlan) -> datetime:
    return next_after(weekly.timetable, weekly.last_run)


class PlanQueuer:
    """Every replica runs one. Whichever saves a channel first wins, and the others' work is dropped."""

    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime
        self._downtime = Downtime(runtime.settings.sync_interval)
        self._revision: object = ()
        self._due: dict[tuple[str, str], datetime] = {}  # By workspace and channel.
        self._put_off: dict[tuple[str, str], datetime] = {}

    async def tick(self, now: datetime) -> None:
        """One round trip, unless a watch has changed or a plan is due."""
        store, loader = self._runtime.store, self._runtime.loader
        if loader.snapshot is None or loader.freshness.loading:
            return
        if (revision := await watches.revision(store)) != self._revision:
            fleets = [read.fleet for read in await watches.load_all(store)]
            self._due = {(each.team, each.channel): _next_due(each.weekly_plan) for each in fleets if each.weekly_plan}
            self._revision = revision
        self._downtime.record_up(now)
        if self._downtime.awaits_sync(loader.freshness.attempted, now):
            return
        for place, due in self._due.items():
            if max(due, self._put_off.get(place, due)) > now:
                continue
            try:
                await self._queue(*place, now)
            except StoreError:
                raise
            except Exception as error:  # One channel's fault must not silence the others. Its plan stays due.
                log.warning(
                    "The plan of channel %s failed: %s", place[1], error, exc_info=not isinstance(error, Failure)
                )
                self._put_off[place] = now + _RETRY_AFTER

    async def _queue(self, team: str, channel: str, now: datetime) -> None:
        """If another write comes first, the plan is still due at the next tick."""
        read = await watches.load(self._runtime.store, team, channel)
        weekly = read.fleet.weekly_plan
        if weekly is None or _next_due(weekly) > now:
            return
        answer, posted = None, weekly.posted
        if read.fleet.watches:
            context = await self._runtime.context(team, channel, weekly.by)
            fleet = await plan_fleet(weekly.target.split(), dataclasses.replace(context, now=now))
            posted = {plan.name: planned_cluster(plan, now.date()) for plan in fleet.plans}
            answer = weekly_answer(fleet, weekly.posted, posted)
        ran = replace(read.fleet, weekly_plan=replace(weekly, last_run=now, posted=posted))
        await watches.save(self._runtime.store, read, ran, read.logs, [to_thread(answer)] if answer else [])


PLAN_IN_SLACK = Command(
    PLAN.name,
    PLAN.example,
    f"{PLAN.summary}. Also: plan weekly mon 09:00, plan off",
    _plan,
    lambda rest, context: _is_about_schedule(rest, context) or PLAN.fits(rest, context),
    slow=True,
)
