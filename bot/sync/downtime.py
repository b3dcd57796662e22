"""Waiting for the first sync after downtime, so that what is posted on a timetable is not a week late with news."""

from datetime import datetime, timedelta

from bot.model.ledger import NEVER

_DOWNTIME = timedelta(minutes=1)
_WAIT_FOR_SYNC = timedelta(minutes=3)


class Downtime:
    def __init__(self, sync_interval: float) -> None:
        self._sync_interval = sync_interval
        self._last_up = NEVER
        self._back_since = NEVER

    def record_up(self, now: datetime) -> None:
        """A job calls this each time that Redis answers it."""
        if now - self._last_up > _DOWNTIME:
            self._back_since = now
        self._last_up = now

    def awaits_sync(self, attempted: datetime | None, now: datetime) -> bool:
        """`attempted` is the time of the last sync. The wait is short, since upstream may be out of reach."""
        overdue = attempted is not None and (self._back_since - attempted).total_seconds() > self._sync_interval
        return overdue and now - self._back_since < _WAIT_FOR_SYNC
