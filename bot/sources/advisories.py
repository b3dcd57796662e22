"""Reads a security advisory: a changelog's CVE section, or the body of an issue in the CVE feed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from cvss.parser import parse_cvss_from_text

from bot.model.support import ANY_PATCH, Affected, AffectedProject, Cve
from bot.model.version import ProjectVersion, Version
from bot.sources.advisory_prose import is_windows_only, read_mitigation

COMPONENT = re.compile(r"(?<![\w-])kube(?:let|ctl|adm|-apiserver|-controller-manager|-scheduler|-proxy)(?![\w-])", re.I)
LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")

_VECTOR = re.compile(r"CVSS:[34]\.\d/[A-Za-z:/]+")
_LOWEST_SCORES = {"Critical": 9.0, "High": 7.0, "Medium": 4.0, "Low": 0.1}  # From FIRST's CVSS specification.
_LONGEST_LINE = 400
_LINK_OR_ADDRESS = re.compile(rf"{LINK.pattern}|https?://\S+")
_RATING = re.compile(
    r"\b(?:rated|rating|severity|cvss)\b[^\n]{0,120}?\b(critical|high|medium|low)\b(?![ -](?:privilege|level))"
    r"|\b(critical|high|medium|low)[ -]severity\b",
    re.I,
)
_SCORE = re.compile(r"\bCVSS (?:rating|score)\W{1,6}(\d\d?\.\d)\b", re.I)
_LIST_HEADING = re.compile(r"[#*_ ]*(affected|vulnerable|fixed|patched) versions?[*_: ]*(?:$|(?<=[:*] )(?=\S))", re.I)
_PROSE_HEADING = re.compile(
    r"\bfixed\W* in the following .{0,30}(?:releases|versions):$|^\W*how was .{0,20} fixed", re.I
)
_OTHER_HEADING = re.compile(r"#+ |\*\*[^*]+\*\*[: ]*$|\*\*[^*]+:\*\*")
_EVERY_VERSION = re.compile(r"\ball (?:kubernetes versions|versions of kubernetes) are affected", re.I)
_VERSION = re.compile(
    r"(?<![\w.])v?1\.(\d{1,2})(?:\.(\d{1,3}|[x?*]))?(?!\d|\.\d)(?:-(?:alpha|beta|rc)\.\d+)?", re.I | re.A
)
_RANGE_JOINER = re.compile(r" ?(?:-|–|to|through|thru) ?|,? (?:and |to )?<=? ?", re.I)
_FIXED_IN = re.compile(r"\b(?:fixed|resolved) in ", re.I)
_FIX_IN_PROSE = re.compile(
    r"\b(?:(?:fixed|resolved|fix) in|(?:fix (?:has been|was) made|backported) to) (?=v?1\.)", re.I
)
_AFFECTED_IN_PROSE = re.compile(r"\bversions (?:prior to|before) (v?1\.[\d.]+)[\w, .]{0,60} are affected", re.I)
_UP_TO = re.compile(r"(?:<=|≤|up to) ?$", re.I)
_BELOW = re.compile(r"(?:<|prior to|before|earlier than) ?$", re.I)
_FROM = re.compile(r"(?:>=|≥|since) ?$", re.I)
_AND_OLDER = re.compile(r" (?:and|or) (?:earlier|older|below|prior)", re.I)
_AND_NEWER = re.compile(r"\+| (?:and|or) (?:later|newer|above)", re.I)
_OTHER_VERSION = re.compile(r"(?<![\w.])v?[02-9]\d?\.\d+\.\d+")
_PROJECT_VERSION = re.compile(
    r"(?<![\w.])v?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}|[x?*]))?(?!\w|\.\d)(?:-(?:alpha|beta|rc)\.\d+)?", re.I | re.A
)
_UPGRADE_TO = re.compile(r"\bupgrad\w+ (?:[\w-]+ ){0,3}?to (?:versions? )?(?=v?\d)", re.I)
# What may stand before a Kubernetes version. Any other word names a project with versions of its own.
_KUBERNETES_WORDS = re.compile(
    r"kubernetes|k8s|all|versions?|prior|to|before|earlier|than|up|since|fixed|in|api|server|apiserver"
    r"|controller|manager|scheduler|windows|linux|nodes?|on|io|control|plane|clusters?|core|kube|aggregator|of|are|affected"
)
_PROJECT = re.compile(r"[\W_]*([A-Za-z][\w./-]{1,40}(?: [A-Za-z][\w-]+){0,4}?)[*_]*(?::| ?[<≤>]| *$)")


@dataclass
class _VersionLists:
    """What stands under "Affected Versions" and "Fixed Versions"."""

    affected: list[Affected] = field(default_factory=list)
    fixed: list[Version] = field(default_factory=list)
    upper_bounds: list[Version] = field(default_factory=list)
    components: list[str] = field(default_factory=list)
    other_projects: list[str] = field(default_factory=list)  # One for each line about another, empty if it is unnamed.


class _WrittenRange(NamedTuple):
    """The versions at the ends of a range, as matches. An end that is None is open."""

    first: re.Match[str] | None
    last: re.Match[str] | None
    excludes_last: bool = False


def read_advisory(cve_id: str, title: str, url: str, body: str, unfixed: bool = False) -> Cve:
    """`unfixed` means that the feed says no fix exists, so that an upper bound cannot be one."""
    lines = [_clean(line) for line in body.splitlines()]
    lists = _VersionLists()
    for heading, line in _listed_lines(lines):
        _read_listed_line(heading, line, lists)
    affected, fixed = lists.affected, lists.fixed
    if not fixed and not unfixed:  # Where components have different bounds in one minor, the last one fixes all.
        fixed = list({version.minor: version for version in sorted(lists.upper_bounds)}.values())
    if not fixed and not lists.other_projects:  # Older advisories say it in prose.
        for line in lines:
            for claim in _FIX_IN_PROSE.split(line[:_LONGEST_LINE])[1:]:
                fixed += _fixed_versions(claim)
    if not affected and _EVERY_VERSION.search(body):
        affected = [Affected(None, None)]
    elif not affected and fixed and (before := _AFFECTED_IN_PROSE.search(body)):
        affected = _affected_ranges(f"before {before[1]}")
    separate = bool(lists.other_projects) and not affected and not fixed
    return Cve(
        cve_id,
        title,
        url,
        severity=_severity("\n".join(lines), body),
        fixed=first_of_each_line(fixed),
        affected=_with_starts(affected),
        components=tuple(dict.fromkeys(lists.components)),
        separate=separate,
        project=next(filter(None, lists.other_projects), "") if separate else "",
        mitigation=read_mitigation(body),
        windows_only=is_windows_only(title, body),
    )


def _read_listed_line(heading: str, line: str, lists: _VersionLists) -> None:
    version = _VERSION.search(line) or _OTHER_VERSION.search(line)
    if version is None:
        if heading == "affected" and _is_every_version(line):
            lists.affected.append(Affected(None, None))
            lists.components += COMPONENT.findall(line.lower())
        return
    subject = line[: version.start()]
    components = COMPONENT.findall(subject.lower())
    is_ours = components or _names_no_project(subject)
    if not is_ours or version.re is _OTHER_VERSION:
        project = None if is_ours else _PROJECT.match(subject)
        lists.other_projects.append(project[1] if project else "")
        return
    lists.components += components
    if heading == "fixed":
        lists.fixed += _fixed_versions(line)
        return
    ranges, *fixes = _FIXED_IN.split(line, maxsplit=1)
    ranges = ranges[: len(subject)] + ranges[len(subject) :].partition("(")[0]  # A remark may follow in brackets.
    lists.affected += _affected_ranges(ranges)
    lists.upper_bounds += _upper_bounds(ranges)
    for fix in fixes:
        lists.fixed += _fixed_versions(fix)


def first_of_each_line(versions: list[Version]) -> tuple[Version, ...]:
    return tuple(sorted({version.minor: version for version in sorted(versions, reverse=True)}.values()))


def _names_no_project(text: str) -> bool:
    return all(map(_KUBERNETES_WORDS.fullmatch, re.findall(r"k8s|[a-z]+", text.lower())))


def _is_every_version(line: str) -> bool:
    """A bare "all versions" may be another project's."""
    ours = COMPONENT.search(line) or "kubernetes" in line.lower()
    return bool(ours and re.search(r"\ball\b", line, re.I)) and _names_no_project(COMPONENT.sub("", line))


def _clean(line: str) -> str:
    text = _LINK_OR_ADDRESS.sub(lambda link: link[1] or "", line[: _LONGEST_LINE * 5])
    return " ".join(text.replace("`", "").replace("&lt;", "<").replace("&gt;", ">").replace("\\", "").split())


def _severity(cleaned: str, body: str) -> str | None:
    """By the stated rating, else the stated score, else the first CVSS vector, which is for typical clusters."""
    if rating := _RATING.search(cleaned):
        return (rating[1] or rating[2]).title()
    score = float(stated[1]) if (stated := _SCORE.search(cleaned)) else 0
    if not score:
        vectors = (vector for written in _VECTOR.findall(body) for vector in parse_cvss_from_text(written))
        score = next((float(vector.base_score) for vector in vectors), 0)
    return next((severity for severity, lowest in _LOWEST_SCORES.items() if score >= lowest), None)


def _listed_lines(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each line under "Affected Versions" or "Fixed Versions", with which of the two it is under."""
    under = None
    for whole in lines:
        line = whole[:_LONGEST_LINE]
        if heading := _LIST_HEADING.match(line):
            under = "fixed" if heading[1].lower() in ("fixed", "patched") else "affected"
            yield under, line[heading.end() :]
        elif _PROSE_HEADING.search(line) and under != "fixed":
            under = "fixed"
        elif _OTHER_HEADING.match(whole):
            under = None
        elif under:
            yield under, line


def _start(match: re.Match[str]) -> Version:
    return Version(int(match[1]), int(match[2]) if match[2] and match[2].isdigit() else 0)


def _end(match: re.Match[str]) -> Version:
    return Version(int(match[1]), int(match[2]) if match[2] and match[2].isdigit() else ANY_PATCH)


def _before(version: Version) -> Version:
    return Version(version.minor, version.patch - 1) if version.patch else Version(version.minor - 1, ANY_PATCH)


def _fixed_versions(line: str) -> list[Version]:
    return [_start(match) for match in _opening_versions(line, _VERSION)]


def _opening_versions(line: str, version: re.Pattern[str]) -> list[re.Match[str]]:
    """The versions that open a line of fixes. A range there tells of a workaround, and what follows is commentary."""
    matches = list(version.finditer(line))
    found = matches[:1]
    for match in matches[1:]:
        between = line[found[-1].end() : match.start()]
        if _RANGE_JOINER.fullmatch(between):
            return []
        if between.strip("+, ") not in ("", "and", "or"):
            break
        found.append(match)
    return found


def _upper_bounds(line: str) -> list[Version]:
    """The newer template has no list of fixes: in `kubelet: v1.35.0 < v1.35.9`, the upper bound is the fix."""
    return [_start(match) for match in _VERSION.finditer(line) if _BELOW.search(line[: match.start()])]


def _affected_ranges(line: str) -> list[Affected]:
    ranges = []
    for first, last, excludes_last in _written_ranges(line, _VERSION):
        end = None if last is None else _before(_start(last)) if excludes_last else _end(last)
        ranges.append(Affected(_start(first) if first else None, end))
    return ranges


def _written_ranges(line: str, version: re.Pattern[str]) -> Iterator[_WrittenRange]:
    matches = list(version.finditer(line))
    while matches:
        match = matches.pop(0)
        before, after = line[: match.start()], line[match.end() :]
        if matches and _RANGE_JOINER.fullmatch(joiner := line[match.end() : matches[0].start()]):
            yield _WrittenRange(match, matches.pop(0), excludes_last=bool(_BELOW.search(joiner)))
        elif _UP_TO.search(before) or _AND_OLDER.match(after):
            yield _WrittenRange(None, match)
        elif _BELOW.search(before):
            yield _WrittenRange(None, match, excludes_last=True)
        elif _FROM.search(before) or _AND_NEWER.match(after):
            yield _WrittenRange(match, None)
        else:
            yield _WrittenRange(match, match)


def _with_starts(ranges: list[Affected]) -> tuple[Affected, ...]:
    """One `<=` among closed ranges means "and all before". A `<=` for each line speaks of that line alone."""
    if len({span.last and span.last.minor for span in ranges if span.first is None}) > 1:
        ranges = [
            Affected(Version(span.last.minor), span.last) if span.first is None and span.last else span
            for span in ranges
        ]
    return tuple(sorted(set(ranges), key=lambda span: (span.first or Version(0), span.last or Version(ANY_PATCH))))


def read_project_versions(
    cve: Cve, body: str, unfixed: bool
) -> tuple[tuple[AffectedProject, ...], tuple[ProjectVersion, ...]]:
    """For a CVE of another project: that project's affected versions, and the first fixed one of each line."""
    affected: list[AffectedProject] = []
    fixes: list[re.Match[str]] = []
    for heading, line in _listed_lines([_clean(line) for line in body.splitlines()]):
        version = _PROJECT_VERSION.search(line)
        if not _is_about_project(line[: version.start()] if version else line, cve.project):
            continue
        if heading == "fixed":
            fixes += _opening_versions(line, _PROJECT_VERSION)
        elif version:
            ranges, *claims = _FIXED_IN.split(line, maxsplit=1)
            affected += _project_ranges(ranges[: version.start()] + ranges[version.start() :].partition("(")[0])
            fixes += [match for claim in claims for match in _opening_versions(claim, _PROJECT_VERSION)]
        elif re.search(r"\ball\b", line, re.I):
            affected.append(AffectedProject(None, None))

    if not fixes and not unfixed:  # The list may name only a commit, while the mitigation says what to upgrade to.
        for claim in _UPGRADE_TO.split(_clean(cve.mitigation))[1:]:
            fixes += _opening_versions(claim, _PROJECT_VERSION)
    fixed = [_project_version(match) for match in fixes]
    if not fixed and not unfixed:
        # In "< v1.11.0" above "v1.11.0 - v1.11.4", the bound is no fix.
        starts = {span.first for span in affected}
        fixed = [span.last for span in affected if span.last and span.excludes_last and span.last not in starts]
    first_of_line = {version.line: version for version in sorted(fixed, reverse=True)}
    return tuple(dict.fromkeys(affected)), tuple(sorted(first_of_line.values()))


def _is_about_project(subject: str, project: str) -> bool:
    """Its Helm chart, a sidecar and Kubernetes itself are all numbered differently."""
    words, own_words = (set(re.findall(r"k8s|[a-z]+", text.lower())) for text in (subject, project))
    if words.isdisjoint(own_words) and not words.isdisjoint(("kubernetes", "k8s")):
        return False
    return all(map(_KUBERNETES_WORDS.fullmatch, words - own_words))


def _project_ranges(line: str) -> Iterator[AffectedProject]:
    for first, last, excludes_last in _written_ranges(line, _PROJECT_VERSION):
        end = _project_version(last, 0 if excludes_last else ANY_PATCH) if last else None
        yield AffectedProject(_project_version(first) if first else None, end, excludes_last)


def _project_version(match: re.Match[str], missing_patch: int = 0) -> ProjectVersion:
    patch = int(match[3]) if match[3] and match[3].isdigit() else missing_patch
    return ProjectVersion((int(match[1]), int(match[2]), patch))
