"""What a channel has asked to hear of, and how far its digests have got."""

from datetime import datetime, time

from msgspec import Struct, field

from bot.model.ledger import NEVER

ALL = "all"
PROJECT_PREFIX = "project:"
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MAX_SUBSCRIPTIONS = 50  # For one channel.
MAX_TERM = 80


class Topic(Struct, frozen=True, omit_defaults=True):
    """A SIG, every SIG, a term, or another project."""

    name: str  # A SIG's label, `all`, the term as it was typed, or a project's id.
    term: bool = False
    project: bool = False

    @property
    def key(self) -> str:
        """As it is typed in a command. A channel has one subscription for each key."""
        if self.project:  # etcd is a SIG too.
            return f"{PROJECT_PREFIX}{self.name}"
        return f'"{self.name.lower()}"' if self.term else self.name


class Timetable(Struct, frozen=True, omit_defaults=True):
    at: time
    zone: str  # An IANA name.
    weekday: int | None = None  # 0 is Monday; None is daily.


class Group(Struct, frozen=True):
    """A Slack user group."""

    id: str
    handle: str  # Without the `@`. It names the group where it must not be pinged.


class Options(Struct, frozen=True, omit_defaults=True):
    timetable: Timetable | None = None  # None sends as releases land.
    ping: Group | None = None
    prereleases: bool = False
    breaking: bool = False
    minimal: bool = False


class Subscription(Struct, frozen=True, omit_defaults=True):
    topic: Topic
    options: Options
    since: datetime  # Releases that landed earlier are history to it.
    by: str  # Who last changed it.
    changed: dict[str, datetime] = {}  # When each option last changed, so that widening one replays nothing.


class LastRun(Struct, frozen=True, array_like=True):
    """The last time that a subscription was planned."""

    ran: datetime
    revision: datetime  # Of the ledger that it was planned with.


class DigestLog(Struct, frozen=True, omit_defaults=True):
    """A channel's delivery log."""

    started: datetime = NEVER  # When the channel first subscribed.
    settled: datetime = NEVER  # Whatever landed from `started` until then counts as sent, and has left the log.
    # The Unix time at which each change last landed, by its PR, text hash or CVE. Planning adds prefixes to these.
    sent: dict[str, int] = field(default={}, name="heard")
    last_runs: dict[str, LastRun] = field(default={}, name="marks")  # By topic key.


class Subscriber(Struct, frozen=True, omit_defaults=True):
    """All that is stored about one channel's digests."""

    team: str
    channel: str
    subscriptions: tuple[Subscription, ...] = ()
    log: DigestLog = DigestLog()
