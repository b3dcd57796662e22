"""Decides whether a version has a CVE's fix."""

from typing import Literal, NamedTuple

from bot.catalog.comparable_text import plain_words, stems
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.support import Cve
from bot.model.version import ProjectVersion, Version

# A line is patched for about 14 months, so a minor this much newer branched after the line's last patch.
_BRANCHED_LATER = 5
_RARE_WORD_SHARE = 1 / 200  # A word says something of a change only if at most this share of all changes has it.


class FixStatus(NamedTuple):
    """Whether a version has a fix."""

    answer: Literal["yes", "no", "unknown"]
    first_fixed: Version | None  # On the version's own line if possible, else the nearest release that has it.
    reason: str
    add_on_fix: ProjectVersion | None = None  # Takes the place of `first_fixed` for an add-on's CVE.

    @property
    def fix(self) -> Version | ProjectVersion | None:
        return self.first_fixed or self.add_on_fix


def worst_first(cve: Cve) -> tuple[int, bool, tuple[int, ...]]:
    """A sort key: by severity, and then the newest first."""
    return cve.rank, not cve.announced, newest_first(cve)


def cve_verdict(cve: Cve, version: Version) -> FixStatus:
    if cve.separate:
        project = f"{cve.project}, a separate project" if cve.project else "a separate project"
        return FixStatus("unknown", None, f"It is in {project}, whose version is not that of Kubernetes.")
    if cve.status == "unfixed" and not cve.fixed and not _is_older_than_the_flaw(cve, version):
        return FixStatus("no", None, "The CVE feed lists it as unfixed.")
    own = next((fixed for fixed in cve.fixed if fixed.minor == version.minor), None)
    if own and version >= own:
        return FixStatus("yes", own, f"It was fixed in {own}.")
    if own and own == version.final:
        return FixStatus("unknown", own, f"It was fixed in {own}, but which pre-release has the fix is not recorded.")
    if cve.fixed and version.minor > cve.fixed[-1].minor and not _named_as_affected(cve, version):
        return _after_every_fix(cve, version)
    return _by_affected_versions(cve, version, own)


def _by_affected_versions(cve: Cve, version: Version, own: Version | None) -> FixStatus:
    """For a version that no fix is known to reach. `own` is the later patch of its line that has the fix, if any."""
    listed = any(span.holds(version.final) for span in cve.affected)
    if not listed and cve.status == "open" and not cve.fixed and not _is_older_than_the_flaw(cve, version):
        return FixStatus(
            "unknown", None, f"The advisory does not list {version}, but it is still open and names no fix."
        )
    if not listed and _is_unaffected_patch(cve, version, own):
        return FixStatus(
            "yes", None, f"The advisory lists other patches of {version.line} as affected, but not this one."
        )
    if own:
        return FixStatus("no", own, f"The first patch of {version.line} with the fix is {own}.")
    later = next((fixed for fixed in cve.fixed if fixed > version), None)
    if listed and later:
        return FixStatus("no", later, f"No patch of {version.line} is known to fix it. The nearest fix is in {later}.")
    if listed and cve.status == "fixed":
        return FixStatus("no", None, "The advisory lists it as affected. A fix exists, but its release is not named.")
    if listed:
        return FixStatus("no", None, "The advisory lists it as affected, and names no release that fixes it.")
    return _outside_named_lines(cve, version, later)


def _is_older_than_the_flaw(cve: Cve, version: Version) -> bool:
    return bool(cve.affected) and all(span.first and version.final < span.first for span in cve.affected)


def _named_as_affected(cve: Cve, version: Version) -> bool:
    """An open end, as in `>= v1.8.0`, reaches only as far as the fix."""
    return any(span.last and span.holds(version.final) for span in cve.affected)


def _is_unaffected_patch(cve: Cve, version: Version, fixed: Version | None) -> bool:
    """Whether an unlisted patch of a listed line is safe. One between the last listed patch and the fix is not."""
    ends = [end for span in cve.affected for end in (span.first, span.last) if end and end.minor == version.minor]
    return bool(ends) and (fixed is None or version < min(ends))


def _after_every_fix(cve: Cve, version: Version) -> FixStatus:
    newest = cve.fixed[-1]
    # An advisory names every line that has branched. Ordinary notes may leave some out.
    margin = 1 if cve.announced or newest.patch == 0 else _BRANCHED_LATER
    if version.prerelease and newest.patch:
        margin += 1
    if version.minor - newest.minor >= margin:
        return FixStatus("yes", newest, f"It was fixed in {newest}, and {version.line} branched later.")
    return FixStatus("unknown", None, f"It was fixed in {newest}, but no note says that {version} has the fix.")


def _outside_named_lines(cve: Cve, version: Version, later: Version | None) -> FixStatus:
    ends = [span.last for span in cve.affected]
    if ends and all(end and end.minor < version.minor for end in ends) and later is None:
        return FixStatus(
            "yes", None, f"{version.line} is newer than every release that the advisory lists as affected."
        )
    if not cve.fixed and not cve.affected:
        return FixStatus("unknown", None, "Its advisory has no list of affected or fixed versions.")
    source = "advisory does" if cve.announced else "notes do"
    nearest = f" The nearest fix is in {later}." if later else ""
    return FixStatus("unknown", None, f"The {source} not mention {version.line}, which may still be affected.{nearest}")


def newest_first(cve: Cve) -> tuple[int, ...]:
    return tuple(-int(number) for number in cve.id.split("-")[1:])


def likely_fix(catalog: Catalog, advisory: Change) -> Change | None:
    """Guesses which change fixed an advisory. Upstream does not say, since such fixes merge under embargo.

    It is the only change that is in each of the advisory's releases and shares a rare word with its title.
    """
    title = set(stems(plain_words(advisory.text.partition("\n")[0].partition(":")[2])))
    most = max(2, len(catalog.changes) * _RARE_WORD_SHARE)

    def is_rare(word: str) -> bool:
        return sum(word in change.text.lower() for change in catalog.changes) <= most

    found = [
        change
        for change in catalog.by_release[advisory.releases[0]]
        if change.prs
        and not change.cves
        and set(advisory.releases) <= set(change.releases)
        and any(map(is_rare, title.intersection(stems(plain_words(change.text)))))
    ]
    return found[0] if len(found) == 1 else None
