"""How bugs and their fixes are shown, and what else upgrade reports and risks have in common."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from bot.catalog.bugs import Bug
from bot.model.change import Change
from bot.model.chosen import ChosenVersion
from bot.model.components import describe
from bot.model.version import Version
from bot.render.answer import Line, Span, bold
from bot.render.change import change_json, change_line, pr_link, source_link
from bot.render.cve import exposure_line
from bot.render.markdown import excerpt
from bot.render.sections import Depth, Section, rows_of
from bot.reports.filters import Scope
from bot.reports.risks import Exposure
from bot.text import counted


def fix_line(bug: Bug, limit: int) -> Line:
    """The fix's note, linked to the PR that brought it to that very line."""
    change = bug.change
    if change.advisory:
        return [*excerpt(change.text.partition("\n")[0], limit), " ", source_link(change)]
    # A `.0` may reword a fix and leave out the regression that its backport's note names.
    text = next((text for text in (change.text, *change.wordings) if "regression" in text.lower()), change.text)
    return [*excerpt(text, limit), " ", fix_link(bug)]


def fix_pr(bug: Bug) -> int | None:
    return next((entry.prs[0] for entry in bug.change.entries if entry.release == bug.fixed and entry.prs), None)


def fix_link(bug: Bug) -> Span:
    pr = fix_pr(bug)
    return pr_link(pr) if pr else source_link(bug.change)


def bug_line(bug: Bug, depth: Depth, version: Version) -> Line:
    """Opens with when the fix comes, as the note itself reads as if all were well."""
    version = bug.on[0].version if bug.on else version
    if bug.fixed is None:
        status = f"Known issue of {bug.since}" if bug.change.known_issue else "No released fix"
    elif bug.fixed.minor == version.minor:
        status = f"Needs {bug.fixed}"
    else:
        status = f"No fix known before {bug.fixed}"
    return [bold(f"{status}:"), " ", fix_line(bug, depth), f" · in {describe(bug.on)}" if bug.on else ""]


def bug_json(bug: Bug) -> dict[str, Any]:
    since, fixed = (str(version) if version else None for version in (bug.since, bug.fixed))
    return change_json(bug.change) | {"since": since, "first_fixed": fixed, "on": [str(part) for part in bug.on]}


def issues_section(bugs: Sequence[Bug], version: Version, depth: Depth) -> Section:
    rows = rows_of(bug_line, bugs, depth, version)
    caveat = (
        f"At least these. Most are known from the note of a fix that {version} lacks. "
        "Where that note blames no version, the fault may have begun in a later patch."
    )
    title = f"🐞 Known issues and regressions in {version}"
    return Section("issues", "Regressions", title, rows, caveat, finds="regressions")


def maybe_issues_section(bugs: Sequence[Bug], version: Version, depth: Depth) -> Section:
    rows = rows_of(fix_line, bugs, depth)
    caveat = f"They began at or before {version}, and the notes read do not say whether it has their fixes."
    return Section("maybe-issues", "Possible regressions", "Possible regressions", rows, caveat, upfront=False)


def undetermined_section(exposures: Sequence[Exposure], version: Version) -> Section:
    rows = rows_of(exposure_line, exposures)
    title = f"CVEs that could not be determined for {version}"
    return Section("undetermined", "Undetermined CVEs", title, rows, upfront=False, page_size=15)


def managed_section(changes: Sequence[Change], provider: str | None, depth: Depth) -> Section:
    title = f"Notes on kubeadm and control-plane flags, which {provider or 'a provider'} looks after"
    return Section("managed", "Provider's", title, rows_of(change_line, changes, depth), upfront=False)


def recorded(chosen: ChosenVersion, now: datetime) -> str:
    """A warning that the cluster may have moved on since."""
    days = (now - chosen.recorded).days if chosen.recorded else 0
    return f"The version of {chosen.cluster} was recorded {counted(days, 'day')} ago." if days > 0 else ""


def narrowing(scope: Scope, left_out: int, exempt: str) -> str:
    return f"Narrowed to {scope}, which leaves out {counted(left_out, 'note')}. {exempt}" if scope else ""
