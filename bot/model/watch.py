"""What a channel records about its clusters: their versions, who is paged, and which risks are accepted."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from fnmatch import fnmatchcase
from glob import escape

from msgspec import Struct, field
from msgspec.structs import replace

from bot.model.components import RunningComponent, ScanSummary
from bot.model.subscription import Group, Timetable
from bot.model.version import Version

MAX_WATCHES = 50  # For one channel.
MAX_ACKS = 200
MAX_REASON = 300
# As an ack names one: "flowcontrol.apiserver.k8s.io/v1beta3".
API_VERSION = re.compile(r"[a-z0-9.-]{1,100}/v\d{1,2}(?:(?:alpha|beta)\d{1,2})?", re.ASCII)


class VersionChange(Struct, frozen=True):
    """How a cluster came to its present version."""

    before: Version
    at: datetime  # When the new version was first recorded.


class Watch(Struct, frozen=True, omit_defaults=True):
    channel: str
    name: str  # Lower case.
    version: Version
    updated: datetime
    provider: str | None = None
    end_of_life: date | None = None  # The user's own date, which replaces upstream's.
    ping: Group | None = None  # Mentioned with every warning.
    page: Group | None = None  # Mentioned only for what needs someone now.
    components: tuple[RunningComponent, ...] = ()  # As its last scan showed them.
    emulated_minor: int | None = None  # Likewise.
    scan: ScanSummary | None = None
    last_change: VersionChange | None = None

    @property
    def upgrade_start(self) -> Version:
        """What an emulated minor still serves has yet to go. Bugs and CVEs go by `version`, which is the binary's."""
        return self.version if self.emulated_minor is None else Version(self.emulated_minor)


class Ack(Struct, frozen=True, omit_defaults=True):
    """A risk that a channel has accepted for its clusters, and what was known of it then."""

    subject: str  # "CVE-2020-8554", "#135087", or an API version whose calls are accepted.
    by: str  # A Slack user's id.
    at: datetime
    reason: str = ""
    severity: str | None = None
    urgent: bool = False
    fixed_minors: tuple[int, ...] = ()  # The lines that had a fix.
    # Patterns of the versions that the CVE was not known to affect: "1.33.*", "1.34.2", or "*" if it affected none of
    # the channel's clusters. Nobody has accepted that these are affected.
    unaffected: tuple[str, ...] = ()
    # For an add-on's CVE, the add-on's lines that had a fix. None if an earlier k8snotes, which read none, stored it.
    fixed_add_on_lines: tuple[str, ...] | None = None


class PlannedCluster(Struct, frozen=True, omit_defaults=True):
    """What a posted plan said of one cluster."""

    version: str
    target: str
    verdict: str
    deadline: date | None = None  # The next end of support that was still to come.
    blockers: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()  # Each is a subject, with the version to move to if there is one.


class WeeklyPlan(Struct, frozen=True, omit_defaults=True):
    """A channel's wish for its upgrade plan on a timetable, and how far that has got."""

    timetable: Timetable
    by: str  # Who last changed it.
    last_run: datetime  # Or when it was scheduled.
    target: str = ""  # As it was typed.
    posted: dict[str, PlannedCluster] | None = None  # By name. None until the first plan is posted.


class Fleet(Struct, frozen=True, omit_defaults=True):
    """A channel's watches."""

    team: str
    channel: str
    watches: tuple[Watch, ...] = ()
    shared: bool = False  # The whole workspace may look these clusters up by name.
    acks: tuple[Ack, ...] = ()  # They outlast the watches, so that replacing a cluster keeps them.
    # The groups that a newly watched or connected cluster starts with.
    page: Group | None = None
    ping: Group | None = None
    weekly_plan: WeeklyPlan | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.watches or self.acks or self.page or self.ping or self.weekly_plan)


class WarningLog(Struct, frozen=True, omit_defaults=True):
    """How far one cluster's warnings have got."""

    history: tuple[str, ...] = ()  # Releases and CVEs that had landed before it was watched on this line.
    # Releases that it was warned of, their CVEs and PRs, and what it knows of each CVE:
    # "1.33.4", "1.33.4 133471", "CVE-2025-5187 open". "landed 1.33.4" settles the regressions of a version it moved to.
    sent: tuple[str, ...] = field(default=(), name="told")
    reminders: tuple[tuple[date, int], ...] = ()  # The last few sent: an end of life, and how many days before it.
    ended_add_ons: tuple[str, ...] = ()  # Those whose end it was told of: "istio 1.24", or the id of a retired project.

    def with_history(self, names: Iterable[str]) -> "WarningLog":
        return replace(self, history=tuple(dict.fromkeys((*self.history, *names))))


def is_pattern(word: str) -> bool:
    return "*" in word


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """Only `*` is special, so a plain name matches itself alone."""
    wildcards = "*".join(map(escape, pattern.lower().split("*")))
    return [name for name in names if fnmatchcase(name, wildcards)]
