"""Reads a security advisory: a changelog's CVE section, or the body of an issue in the CVE feed."""

import re
from collections.abc import Iterator

from cvss.parser import parse_cvss_from_text

from bot.model.support import ANY_PATCH, Affected, Cve
from bot.model.version import Version

COMPONENT = re.compile(r"(?<![\w-])kube(?:let|ctl|adm|-apiserver|-controller-manager|-scheduler|-proxy)(?![\w-])", re.I)

_VECTOR = re.compile(r"CVSS:[34]\.\d/[A-Za-z:/]+")
_LOWEST_SCORES = {"Critical": 9.0, "High": 7.0, "Medium": 4.0, "Low": 0.1}  # From FIRST's CVSS specification.
_LONGEST_LINE = 400
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)|https?://\S+")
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
# What may stand before a Kubernetes version. Any other word names a project with versions of its own.
_PLAIN_WORDS = re.compile(
    r"kubernetes|k8s|all|versions?|prior|to|before|earlier|than|up|since|fixed|in|api|server|apiserver"
    r"|controller|manager|scheduler|windows|linux|nodes?|on|io|control|plane|clusters?|core|kube|aggregator|of|are|affected"
)
_PROJECT = re.compile(r"[\W_]*([A-Za-z][\w./-]{1,40}(?: [A-Za-z][\w-]+){0,4}?)[*_]*(?::| ?[<≤>]| *$)")


def read_advisory(cve_id: str, title: str, url: str, body: str, unfixed: bool = False) -> Cve:
    """`unfixed` is the feed's word that no fix exists, so that an upper bound cannot be one."""
    lines = [_clean(line) for line in body.splitlines()]
    affected: list[Affected] = []
    fixed: list[Version] = []
    bounds: list[Version] = []
    components: dict[str, None] = {}
    foreign: list[str] = []
    for listed, line in _listed_lines(lines):
        first = _VERSION.search(line) or _OTHER_VERSION.search(line)
        if first is None:
            if listed == "affected" and _is_every_version(line):
                affected.append(Affected(None, None))
                components |= dict.fromkeys(COMPONENT.findall(line.lower()))
            continue
        subject = line[: first.start()]
        named = COMPONENT.findall(subject.lower())
        plain = _is_plain(subject)
        if first.re is _OTHER_VERSION or not (named or plain):
            project = None if plain or named else _PROJECT.match(subject)
            foreign.append(project[1] if project else "")
            continue
        components |= dict.fromkeys(named)
        if listed == "fixed":
            fixed += _fixed_versions(line)
        else:
            ranges, *fixes = _FIXED_IN.split(line, maxsplit=1)
            ranges = ranges[: first.start()] + ranges[first.start() :].partition("(")[0]
            affected += _affected_ranges(ranges)
            bounds += _upper_bounds(ranges)
            fixed += [version for fix in fixes for version in _fixed_versions(fix)]
    if not fixed and not unfixed:  # Where components of one line differ, the last fix completes it.
        fixed = list({version.minor: version for version in sorted(bounds)}.values())
    if not fixed and not foreign:  # Older advisories say it in prose.
        claims = (claim for line in lines for claim in _FIX_IN_PROSE.split(line[:_LONGEST_LINE])[1:])
        fixed = [version for claim in claims for version in _fixed_versions(claim)]
    if not affected and _EVERY_VERSION.search(body):
        affected = [Affected(None, None)]
    elif not affected and fixed and (before := _AFFECTED_IN_PROSE.search(body)):
        affected = _affected_ranges(f"before {before[1]}")
    separate = bool(foreign) and not affected and not fixed
    return Cve(
        cve_id,
        title,
        url,
        severity=_stated_severity("\n".join(lines)) or _vector_severity(body),
        fixed=first_of_each_line(fixed),
        affected=_settle_open_starts(affected),
        components=tuple(components),
        separate=separate,
        project=next(filter(None, foreign), "") if separate else "",
    )


def first_of_each_line(versions: list[Version]) -> tuple[Version, ...]:
    return tuple(sorted({version.minor: version for version in sorted(versions, reverse=True)}.values()))


def _is_plain(text: str) -> bool:
    return all(map(_PLAIN_WORDS.fullmatch, re.findall(r"k8s|[a-z]+", text.lower())))


def _is_every_version(line: str) -> bool:
    """A bare "all versions" may be another project's."""
    ours = COMPONENT.search(line) or "kubernetes" in line.lower()
    return bool(ours and re.search(r"\ball\b", line, re.I)) and _is_plain(COMPONENT.sub("", line))


def _clean(line: str) -> str:
    text = _LINK.sub(lambda link: link[1] or "", line[: _LONGEST_LINE * 5])
    return " ".join(text.replace("`", "").replace("&lt;", "<").replace("&gt;", ">").replace("\\", "").split())


def _stated_severity(text: str) -> str | None:
    rating = _RATING.search(text)
    if rating:
        return (rating[1] or rating[2]).title()
    return _score_severity(float(score[1])) if (score := _SCORE.search(text)) else None


def _vector_severity(text: str) -> str | None:
    """For an advisory that gives a CVSS vector and no rating. Of several, the first is for typical clusters."""
    for written in _VECTOR.findall(text):
        for vector in parse_cvss_from_text(written):
            return _score_severity(float(vector.base_score))
    return None


def _score_severity(score: float) -> str | None:
    return next((severity for severity, lowest in _LOWEST_SCORES.items() if score >= lowest), None)


def _listed_lines(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each line under "Affected Versions" or "Fixed Versions", with which of the two it is under."""
    listed = None
    for line in lines:
        if heading := _LIST_HEADING.match(line[:_LONGEST_LINE]):
            listed = "fixed" if heading[1].lower() in ("fixed", "patched") else "affected"
            yield listed, line[heading.end() : _LONGEST_LINE]
        elif _PROSE_HEADING.search(line[:_LONGEST_LINE]) and listed != "fixed":
            listed = "fixed"
        elif _OTHER_HEADING.match(line):
            listed = None
        elif listed:
            yield listed, line[:_LONGEST_LINE]


def _start(match: re.Match[str]) -> Version:
    return Version(int(match[1]), int(match[2]) if match[2] and match[2].isdigit() else 0)


def _end(match: re.Match[str]) -> Version:
    return Version(int(match[1]), int(match[2]) if match[2] and match[2].isdigit() else ANY_PATCH)


def _before(version: Version) -> Version:
    return Version(version.minor, version.patch - 1) if version.patch else Version(version.minor - 1, ANY_PATCH)


def _fixed_versions(line: str) -> list[Version]:
    """The versions that open the line. A range there tells of a workaround, and what follows is commentary."""
    matches = list(_VERSION.finditer(line))
    found = matches[:1]
    for match in matches[1:]:
        between = line[found[-1].end() : match.start()]
        if _RANGE_JOINER.fullmatch(between):
            return []
        if between.strip("+, ") not in ("", "and", "or"):
            break
        found.append(match)
    return [_start(match) for match in found]


def _upper_bounds(line: str) -> list[Version]:
    """The newer template has no list of fixes: in `kubelet: v1.35.0 < v1.35.9`, the upper bound is the fix."""
    return [_start(match) for match in _VERSION.finditer(line) if _BELOW.search(line[: match.start()])]


def _affected_ranges(line: str) -> list[Affected]:
    ranges = []
    matches = list(_VERSION.finditer(line))
    while matches:
        match = matches.pop(0)
        before, after = line[: match.start()], line[match.end() :]
        if matches and _RANGE_JOINER.fullmatch(joiner := line[match.end() : matches[0].start()]):
            end = matches.pop(0)
            ranges.append(Affected(_start(match), _before(_start(end)) if _BELOW.search(joiner) else _end(end)))
        elif _UP_TO.search(before) or _AND_OLDER.match(after):
            ranges.append(Affected(None, _end(match)))
        elif _BELOW.search(before):
            ranges.append(Affected(None, _before(_start(match))))
        elif _FROM.search(before) or _AND_NEWER.match(after):
            ranges.append(Affected(_start(match), None))
        else:
            ranges.append(Affected(_start(match), _end(match)))
    return ranges


def _settle_open_starts(ranges: list[Affected]) -> tuple[Affected, ...]:
    """One `<=` among closed ranges means "and all before". A `<=` for each line speaks of that line alone."""
    if len({span.last and span.last.minor for span in ranges if span.first is None}) > 1:
        ranges = [
            Affected(Version(span.last.minor), span.last) if span.first is None and span.last else span
            for span in ranges
        ]
    return tuple(sorted(set(ranges), key=lambda span: (span.first or Version(0), span.last or Version(ANY_PATCH))))
