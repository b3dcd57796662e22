"""Joins what advisories, the CVE feed and ordinary notes say of each CVE, and decides who has its fix."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec.structs import replace

from bot.analysis.components import named_components
from bot.catalog.comparable_text import plain_words, stems
from bot.model.catalog import Catalog
from bot.model.change import Change, release_url
from bot.model.support import CVE_ID, CVE_PATTERN, Cve, CveFeed
from bot.model.support import cve_id as normal_cve_id
from bot.model.version import Version
from bot.sources.advisories import first_of_each_line, read_advisory
from bot.text import split_sentences

# A line is patched for about 14 months, so a minor this much newer branched after the line's last patch.
_BRANCHED_LATER = 5
_RARE_WORD_SHARE = 1 / 200  # A word says something of a change only if at most this share of all changes has it.
_CLAIMS_FIX = re.compile(
    r"\b(?:fix|resolv|mitigat|patch|bump|updat|upgrad|to address|address\w* \W?CVE)|^ *[*-] \W*CVE-", re.I
)
_RATED = re.compile(r"\((critical|high|medium|low)\)", re.I)
_LEADING_IDS = re.compile(rf"^(?:{CVE_PATTERN}[ ,:]*)+(?:\(\w+\):? *)?")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")


class FixStatus(NamedTuple):
    """Whether a version has a fix."""

    answer: Literal["yes", "no", "unknown"]
    first_fixed: Version | None  # On the version's own line if possible, else the nearest release that has it.
    reason: str


def find_cves(changes: Iterable[Change], feed: CveFeed | None) -> tuple[Cve, ...]:
    """Every CVE, newest first."""
    advisories: dict[str, list[Cve]] = {}
    notes: dict[str, list[Change]] = {}
    for change in changes:
        if change.advisory:
            for text in (change.text, *change.wordings):
                for cve in _read_section(text, change):
                    advisories.setdefault(cve.id, []).append(cve)
        for cve_id in change.cves:
            if fixes_cve(change, cve_id):
                notes.setdefault(cve_id, []).append(change)
    for cve in feed.cves if feed else ():
        advisories.setdefault(cve.id, []).append(cve)
    cves = [
        _merge(cve_id, advisories.get(cve_id, []), notes.get(cve_id, [])) for cve_id in advisories.keys() | notes.keys()
    ]
    return tuple(sorted(cves, key=_recency))


def fixes_cve(change: Change, cve_id: str) -> bool:
    """Whether the change says that it fixes the CVE. Some notes only cite one, as a reason for care."""
    texts = (change.text, *change.wordings)
    if change.advisory:
        return any(cve_id in _ids_in_heading(text) for text in texts)
    if any(cve_id in ids[0].upper() for text in texts if (ids := _LEADING_IDS.match(text.lstrip("[*`")))):
        return True
    sentences = (sentence for text in texts for line in text.splitlines() for sentence in split_sentences(line))
    return any(cve_id in sentence.upper() and _CLAIMS_FIX.search(sentence) for sentence in sentences)


def worst_first(cve: Cve) -> tuple[int, bool, tuple[int, ...]]:
    """A sort key: by severity, and then the newest first."""
    return cve.rank, not cve.announced, _recency(cve)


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


def _read_section(text: str, change: Change) -> list[Cve]:
    heading, _, body = text.partition("\n")
    ids = _ids_in_heading(text)
    title = re.sub("|".join(ids), "", heading, flags=re.I).strip("#*:, ")
    url = release_url(change.releases[-1])
    return [read_advisory(cve_id, title, url, body) for cve_id in ids]


def _ids_in_heading(advisory: str) -> list[str]:
    """The CVEs that a section is about. Its title may name others: "CVE-B: Incomplete fix for CVE-A"."""
    heading = advisory.partition("\n")[0].upper()
    return list(map(normal_cve_id, CVE_ID.findall(heading.partition(":")[0]) or CVE_ID.findall(heading)))


def _merge(cve_id: str, advisories: list[Cve], notes: list[Change]) -> Cve:
    """Starts from the fullest advisory. The notes give the fixed versions only where no advisory does."""
    noted = [release.final for change in notes for release in change.releases if release.minor not in change.reverted]
    if not advisories:
        rating = _RATED.search(notes[0].text)
        title = _LINK.sub(r"\1", notes[0].text.partition("\n")[0])
        title = _LEADING_IDS.sub("", title)
        severity = rating[1].title() if rating else None
        fixes, components = first_of_each_line(noted), notes[0].analysis.components
        return Cve(cve_id, title, notes[0].url, severity, fixes, components=components, announced=False)
    advisories = sorted(advisories, key=lambda cve: not (cve.affected and cve.fixed))
    fixed = {version.minor: version for cve in reversed(advisories) for version in cve.fixed}
    in_feed = next((cve for cve in advisories if cve.in_feed), advisories[0])
    return replace(
        advisories[0],
        components=next((cve.components for cve in advisories if cve.components), named_components(in_feed.title)),
        in_feed=in_feed.in_feed,
        status=in_feed.status,
        summary=in_feed.summary,
        url=next((cve.url for cve in advisories if "/issues/" in cve.url), advisories[0].url),
        # A rating that is raised later is raised in the feed, and seldom in the changelog.
        severity=min(advisories, key=lambda cve: (cve.severity is None, cve.rank)).severity,
        fixed=first_of_each_line(list(fixed.values()) or noted),
        affected=next((cve.affected for cve in advisories if cve.affected), ()),
    )


def _recency(cve: Cve) -> tuple[int, ...]:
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
