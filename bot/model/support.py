"""Release lines with their support dates, and CVEs."""

import re
from datetime import date

from msgspec import Struct, field

from bot.model.version import MinorRange, ProjectVersion, Version

_WORST_FIRST = ("Critical", "High", "Medium", None, "Low")
ANY_PATCH = 999
CVE_PATTERN = r"CVE[- ][0-9]{4}[- ][0-9]{4,9}"  # Notes and people also put spaces for the hyphens.
CVE_ID = re.compile(CVE_PATTERN, re.I | re.ASCII)


class ReleaseLine(Struct, frozen=True, omit_defaults=True):
    """The releases of a project that share a major and a minor, such as Istio 1.24, EKS 1.33 or Kubernetes 1.34."""

    name: str  # Such as "1.34".
    released: date | None = None
    end_of_life: date | None = field(default=None, name="end")  # The end of standard support.
    extended_end: date | None = None  # The end of a provider's paid extension.
    ended: bool = False  # Its support is over, though no date is given.
    latest: str = ""  # The newest release that any source names, whether or not its notes were read.
    kubernetes: MinorRange | None = None  # The minors that an add-on's line supports. None means unknown.
    calendar_url: str | None = None  # The source of its end of life, unless that is Kubernetes' own schedule.
    dates: dict[str, date] = {}  # When its releases came out, by their names. Sources date only some of them.
    planned: tuple[date, ...] = ()  # The days on which Kubernetes' schedule plans its next patches.


class Calendar(Struct, frozen=True, tag=True):
    """A project's page at endoflife.date."""

    product: str  # The page's name, which is `Project.calendar`.
    lines: tuple[ReleaseLine, ...] = field(name="cycles")  # Newest first.


class ScheduledMinor(Struct, frozen=True, omit_defaults=True):
    minor: int
    end_of_life: date | None = None
    newest_patch: Version | None = None  # The newest that the website knows to have shipped.
    dates: dict[str, date] = {}  # These two are as in `ReleaseLine`.
    planned: tuple[date, ...] = ()


class Schedule(Struct, frozen=True, tag=True):
    """The Kubernetes website's `schedule.yaml` or `eol.yaml`."""

    lines: tuple[ScheduledMinor, ...]


class Affected(Struct, frozen=True, array_like=True):
    """Releases that an advisory lists as vulnerable, both ends included. An end that is None is open."""

    first: Version | None
    last: Version | None  # Its patch is ANY_PATCH where the whole line is meant.

    def holds(self, version: Version) -> bool:
        return (self.first is None or self.first <= version) and (self.last is None or version <= self.last)


class AffectedProject(Struct, frozen=True, array_like=True):
    """Versions of another project that an advisory lists as vulnerable. An end that is None is open."""

    first: ProjectVersion | None
    last: ProjectVersion | None  # Its patch is ANY_PATCH where the whole line is meant.
    excludes_last: bool = False  # As in `< v2.0.0`, where the version before it is not known.

    def holds(self, version: ProjectVersion) -> bool:
        if version == self.last:
            return not self.excludes_last
        return (self.first is None or self.first <= version) and (self.last is None or version < self.last)


class Cve(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    url: str
    severity: str | None = None  # Low, Medium, High or Critical.
    fixed: tuple[Version, ...] = ()  # The first fixed patch of each line, oldest first.
    affected: tuple[Affected, ...] = ()
    components: tuple[str, ...] = ()
    announced: bool = True  # False where only ordinary notes name it, as with most flaws in dependencies.
    separate: bool = False  # It is in a project with versions of its own, such as an ingress controller.
    project: str = ""  # That project's name, if it is known.
    project_id: str = ""  # Its id, if it is an add-on that scans recognise.
    # Its own versions. `fixed` and `affected` hold only those of Kubernetes.
    project_fixed: tuple[ProjectVersion, ...] = ()
    project_affected: tuple[AffectedProject, ...] = ()
    in_feed: bool = False
    status: str | None = None  # The feed's word: fixed, unfixed, open or unknown.
    summary: str = ""  # The opening of its item in the feed, as Markdown.
    mitigation: str = ""  # What its advisory says to do about it, as Markdown.
    windows_only: bool = False

    @property
    def rank(self) -> int:
        """0 for the most severe. An unrated CVE comes before one that is known to be Low."""
        return _WORST_FIRST.index(self.severity)

    @property
    def grave(self) -> bool:
        return self.severity in ("Critical", "High")

    @property
    def unpatched(self) -> bool:
        """No release is known to fix it, so no upgrade helps."""
        return not (self.fixed or self.project_fixed) and self.status != "fixed"


class CveFeed(Struct, frozen=True, tag=True):
    cves: tuple[Cve, ...]
    updated: date | None = None


def cve_ids_in(text: str) -> list[str]:
    return [cve_id(written) for written in CVE_ID.findall(text)]


def cve_ids_in_heading(section: str) -> list[str]:
    """The CVEs that a section is about. Its title may name others: "CVE-B: Incomplete fix for CVE-A"."""
    heading = section.partition("\n")[0]
    return cve_ids_in(heading.partition(":")[0]) or cve_ids_in(heading)


def cve_id(written: str) -> str:
    """Spells a match of `CVE_ID` as the CVE list does."""
    return written.upper().replace(" ", "-")
