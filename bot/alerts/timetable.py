"""When a daily or weekly digest is due."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from bot.model.subscription import Position, Subscription, Timetable


def next_after(timetable: Timetable, moment: datetime) -> datetime:
    """In UTC. A local time that a clock change repeats is due once, and one that it skips is due after the gap."""
    zone = ZoneInfo(timetable.zone)
    day = moment.astimezone(zone).date() - timedelta(days=1)  # A skipped time may spill over midnight.
    while True:
        due = datetime.combine(day, timetable.at, zone).astimezone(UTC)
        if due > moment and timetable.weekday in (None, day.weekday()):
            return due
        day += timedelta(days=1)


def next_due(subscription: Subscription, position: Position) -> datetime | None:
    """None if it is sent as releases land."""
    if subscription.options.timetable is None:
        return None
    start = subscription.changed.get("timetable", subscription.since)
    mark = position.marks.get(subscription.topic.key)
    return next_after(subscription.options.timetable, max(start, mark.ran) if mark else start)
