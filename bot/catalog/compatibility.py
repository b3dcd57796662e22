"""Whether a version of a project runs on a Kubernetes minor, by the project's own word, and which version does.

Every command decides that here. `compatibility_text.py` puts the result into sentences.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple

from bot.model.catalog import Catalog
from bot.model.compatibility import SupportRow, SupportTable, includes
from bot.model.projects import KUBERNETES, Project
from bot.model.support import ReleaseLine
from bot.model.version import ProjectVersion, minor_name, parse_project_version

SupportAnswer = Literal["supported", "untested", "incompatible", "unknown"]
WhyUnknown = Literal["no table", "version not listed", "minor not listed", "open range"]

_NOTICE = timedelta(days=90)  # An end of life is mentioned this long before it comes.


class Life(NamedTuple):
    """How long a release line is maintained."""

    end_of_life: date | None = None
    ended: bool = False
    ends_soon: bool = False
    url: str = ""


class FittingVersion(NamedTuple):
    version: ProjectVersion  # A line, or the first of its patches that fits.
    life: Life


class _Decision(NamedTuple):
    answer: SupportAnswer
    row: SupportRow | None = None
    why_unknown: WhyUnknown | None = None


@dataclass(frozen=True, slots=True)
class Compatibility:
    project: Project
    version: str  # Without a `v` or a suffix, if it could be read.
    minor: int
    start: int | None  # The minor that an upgrade to `minor` begins at.
    answer: SupportAnswer
    why_unknown: WhyUnknown | None
    row: SupportRow | None  # What the project says of that version.
    url: str
    life: Life
    needs_patch: ProjectVersion | None  # Only a line was asked about, and it fits from this patch on.
    move_to: FittingVersion | None
    fits_start: bool  # Whether `move_to` fits the start too, so that it can be installed before the upgrade.
    first_fitting: FittingVersion | None  # The smallest step up that fits `minor`, maintained or not.
    maintained: tuple[str, ...]  # The project's lines that are newer and still maintained, oldest first.

    @property
    def line(self) -> str:
        parsed = parse_project_version(self.version)
        return parsed.line if parsed else self.version

    @property
    def is_too_new(self) -> bool:
        """Whether all the minors that the project lists for this version come after this one."""
        return _is_too_new_for(self.row, self.minor)

    @property
    def is_a_risk(self) -> bool:
        """containerd does not add a new line to the rows of older minors, so that is no mark against the line."""
        if self.answer == "untested":
            return not (self.project.kind == "runtime" and self.is_too_new)
        return self.answer == "incompatible"


def compatibility(
    catalog: Catalog, project: Project, version: str, minor: int, today: date, start: int | None = None
) -> Compatibility:
    """A version without a patch stands for the newest of its line."""
    parsed = parse_project_version(version)
    decision = _decide(catalog, project, parsed, minor)
    life = life_of(catalog, project, version, today)
    fitting = versions_fitting(catalog, project, [minor], today)
    fitting_both = fitting if start is None else versions_fitting(catalog, project, [start, minor], today)

    move_to = None
    if parsed and decision.answer != "supported":
        move_to = best_of(_newer(fitting_both, parsed)) or best_of(_newer(fitting, parsed))
        if move_to is None and _is_too_new_for(decision.row, minor) and project.kind != "runtime":
            move_to = _step_back(fitting, parsed, decision, minor)
    elif parsed and not _lasts(life):
        # It fits as it is, so a move is worth making only to a version that is better off.
        newer = _newer(fitting_both, parsed)
        move_to = best_of([each for each in newer if (not each.life.ended if life.ended else _lasts(each.life))])

    own_line = next((each.version for each in fitting if parsed and each.version.line == str(parsed)), None)
    return Compatibility(
        project,
        str(parsed or version),
        minor,
        start,
        decision.answer,
        decision.why_unknown,
        decision.row,
        url=decision.row.url if decision.row else project.page_url(),
        life=life,
        needs_patch=own_line if own_line != parsed and decision.answer == "supported" else None,
        move_to=move_to,
        fits_start=move_to in fitting_both,
        first_fitting=next(iter(_newer(fitting, parsed)), None) if parsed else None,
        maintained=_maintained_after(catalog, project, parsed, today),
    )


def answer_for(catalog: Catalog, project: Project, version: str, minor: int) -> SupportAnswer:
    return _decide(catalog, project, parse_project_version(version), minor).answer


def versions_fitting(catalog: Catalog, project: Project, minors: Sequence[int], today: date) -> list[FittingVersion]:
    """Each released line that the project lists for all those minors, oldest first."""
    table = catalog.support_tables.get(project.id)
    if table is None:
        return []
    fitting = []
    for line in reversed(catalog.release_lines.get(project.id, ())):
        name = parse_project_version(line.name)
        if name is None:
            continue
        rows = [row for row in reversed(table.rows) if row.covers_line_of(name)]
        for row in rows:
            if all(includes(row.fits, minor) and not _is_too_open(catalog, table, row, minor) for minor in minors):
                fitting.append(FittingVersion(max(name, row.first), _life(project, line, today)))
                break
    return fitting


def best_of(fitting: Sequence[FittingVersion]) -> FittingVersion | None:
    """Of versions that come oldest first, the smallest step to one that lasts. If none does, the newest."""
    lasting = [each for each in fitting if _lasts(each.life)]
    maintained = [each for each in fitting if not each.life.ended]
    if lasting:
        return lasting[0]
    return (maintained or fitting)[-1] if fitting else None


def life_of(catalog: Catalog, project: Project, version: str, today: date) -> Life:
    parsed = parse_project_version(version)
    # Amazon Linux calls its lines 2 and 2023.
    line = catalog.release_line(project, parsed.line if parsed else version)
    if line or project.retired:
        return _life(project, line or ReleaseLine(version), today)
    # Calendars leave out old lines. One that is older than a line that has ended has ended too.
    for listed in catalog.release_lines.get(project.id, ()):
        name, life = parse_project_version(listed.name), _life(project, listed, today)
        if parsed and name and parsed < name and life.ended:
            return Life(ended=True, url=life.url)
    return Life()


def _life(project: Project, line: ReleaseLine, today: date) -> Life:
    if project.retired:
        return Life(project.retired.day, ended=True, url=project.retired.url)
    end = line.end_of_life
    ended = line.ended or (end is not None and end <= today)
    ends_soon = not ended and end is not None and end <= today + _NOTICE
    return Life(end, ended, ends_soon, line.calendar_url or "")


def _lasts(life: Life) -> bool:
    return not (life.ended or life.ends_soon)


def _newer(fitting: Sequence[FittingVersion], version: ProjectVersion) -> list[FittingVersion]:
    return [each for each in fitting if each.version > version]


def _step_back(
    fitting: Sequence[FittingVersion], version: ProjectVersion, decision: _Decision, minor: int
) -> FittingVersion | None:
    """A version that is merely untested is better than one with no security fixes, or than a needless downgrade."""
    older = [each for each in fitting if each.version < version]
    if not older or (decision.row and includes(decision.row.expected, minor)):
        return None
    return None if decision.answer == "untested" and older[-1].life.ended else older[-1]


def _maintained_after(
    catalog: Catalog, project: Project, version: ProjectVersion | None, today: date
) -> tuple[str, ...]:
    names = []
    for line in reversed(catalog.release_lines.get(project.id, ())):
        name = parse_project_version(line.name)
        is_newer = version is None or name is None or name > version
        if is_newer and _lasts(_life(project, line, today)):
            names.append(line.name)
    return tuple(names)


def _decide(catalog: Catalog, project: Project, version: ProjectVersion | None, minor: int) -> _Decision:
    table = catalog.support_tables.get(project.id)
    if table is None:
        return _Decision("unknown", why_unknown="no table")
    if version is None:
        return _Decision("unknown", why_unknown="version not listed")
    if table.by_minor and not any(includes(row.fits, minor) for row in table.rows):
        return _Decision("unknown", why_unknown="minor not listed")

    row = row_for(table, version)
    if row is None:
        return _without_row(table, version, minor)
    if includes(row.fails, minor):
        return _Decision("incompatible", row)
    if includes(row.fits, minor):
        if _is_too_open(catalog, table, row, minor):
            return _Decision("unknown", row, "open range")
        return _Decision("supported", row)
    if _may_yet_list(catalog, project, row, minor):
        return _Decision("unknown", row, "minor not listed")
    return _Decision("untested", row)


def row_for(table: SupportTable, version: ProjectVersion) -> SupportRow | None:
    has_patch = str(version) != version.line
    for row in table.rows:
        if row.covers_line_of(version) and (row.first <= version or not has_patch):
            return row
    return None


def _without_row(table: SupportTable, version: ProjectVersion, minor: int) -> _Decision:
    # containerd's row for a minor names all that it recommends, so it speaks of older versions too.
    if table.by_minor and version < table.rows[0].first:
        return _Decision("untested")
    # ingress-nginx lists only the last patch of an old line. An earlier patch was not tested on a later minor.
    later_patches = [row for row in table.rows if row.covers_line_of(version)]
    if later_patches and all(_stops_before(row, minor) for row in later_patches):
        return _Decision("untested")
    return _Decision("unknown", why_unknown="version not listed")


def _is_too_open(catalog: Catalog, table: SupportTable, row: SupportRow, minor: int) -> bool:
    """An open range, such as `1.16+`, says nothing of a minor to come, or of one that a later version stops before."""
    if row.fits[-1].newest is not None or minor <= row.fits[-1].oldest:
        return False
    if catalog.newest_minor and minor > catalog.newest_minor:
        return True
    return any(later.first > row.first and _stops_before(later, minor) for later in table.rows)


def _may_yet_list(catalog: Catalog, project: Project, row: SupportRow, minor: int) -> bool:
    """Tables lag a new minor. That excuses only the newest line, and only if it came out before the minor did."""
    is_expected = includes(row.expected, minor) and minor <= catalog.newest_minor
    if project.retired or is_expected or not _stops_before(row, minor):
        return False
    newest = next(iter(catalog.release_lines[project.id]), ReleaseLine(""))
    if row.first < (parse_project_version(newest.name) or row.first):
        return False
    kubernetes = catalog.release_line(KUBERNETES, minor_name(minor))
    return not (newest.released and kubernetes and kubernetes.released and kubernetes.released < newest.released)


def _stops_before(row: SupportRow, minor: int) -> bool:
    return all(each.newest is not None and each.newest < minor for each in row.fits)


def _is_too_new_for(row: SupportRow | None, minor: int) -> bool:
    return row is not None and bool(row.fits) and minor < row.fits[0].oldest
