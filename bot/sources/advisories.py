"""Reads a security advisory: a changelog's CVE section, or the body of an issue in the CVE feed.

Reads the official CVE feed, a JSON Feed whose items hold the bodies of GitHub issues.

The severity of a CVSS 3 vector, for the advisories that give a vector and no rating.

Which advisories are about another project. The feed covers all of the Kubernetes organisation's repositories.
"""

import math
import re
from collections.abc import Iterator
from datetime import date

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from bot.errors import Unreadable
from bot.model.support import ANY_PATCH, CVE_ID, CVE_PATTERN, Affected, Cve, CveFeed
from bot.model.support import cve_id as spelled
from bot.model.version import Version

_NAMED = re.compile(
    r"\b(?:ingress[- ]nginx|nginx[- ]ingress|image[- ]builder|minikube|kops|kubespray|cluster[- ]api|gateway[- ]api"
    r"|aws-iam-authenticator|aws-load-balancer-controller|cluster[- ]autoscaler|kube-state-metrics|metrics-server"
    r"|external-(?:dns|snapshotter|provisioner|resizer|attacher)|snapshot-controller|secrets-store-sync-controller"
    r"|(?:[a-z]+-){1,4}csi(?:-driver)?|csi-driver-[a-z]+|csi-proxy|csi driver for [a-z]+|csi sidecars?"
    r"|(?:java|python|javascript|c#|csharp) client)\b",
    re.I,
)
# Kubernetes' own advisories speak of "a CSI driver" too, so it must have a name or open the text.
_DRIVER = re.compile(r"(?:^|\b(?:[A-Z]\w+ ){1,3})CSI [Dd]river\b")
COMPONENT = re.compile(r"(?<![\w-])kube(?:let|ctl|adm|-apiserver|-controller-manager|-scheduler|-proxy)(?![\w-])", re.I)
_DISCOVERED_IN = re.compile(
    r"\b(?:discovered|found|reported|identified) in ([^.\n]{1,80}?)(?: where|,|\.| that| which|$)", re.M
)
_AFFECTS = re.compile(r"\bThis (?:issue|bug|vulnerability) (?:only )?affects ([^.,\n]{1,40})")
_WITH_VERSION = re.compile(rf"^[-* `]{{0,6}}({_NAMED.pattern})\W{{1,6}}v?\d+\.\d", re.I | re.M)
_PROJECTS_OPENING = 2000
_LISTS = 6000


def other_project(title: str, body: str) -> str:
    """The project that the title names, or that the opening says the flaw was found in. Empty if there is none."""
    found_in = _DISCOVERED_IN.search(body[:_PROJECTS_OPENING])
    for text in (title[:_PROJECTS_OPENING], found_in[1] if found_in else ""):
        if COMPONENT.search(text) or "in-tree" in text.lower():
            return ""
        if named := _NAMED.search(text) or _DRIVER.search(text):
            return named[0]
    affects = _AFFECTS.search(body[:_PROJECTS_OPENING])
    return named[0] if affects and (named := _NAMED.match(affects[1])) else ""


def listed_project(body: str) -> str:
    """The first project that opens a line with its version. Empty if there is none."""
    return found[1] if (found := _WITH_VERSION.search(body[:_LISTS])) else ""


_VECTOR = re.compile(r"CVSS:3\.[01]/AV:([NALP])/AC:([LH])/PR:([NLH])/UI:([NR])/S:([UC])/C:([NLH])/I:([NLH])/A:([NLH])")
# The weights and the equations are those of FIRST's CVSS 3.1 specification.
_ATTACK = {"N": 0.85, "A": 0.62, "L": 0.55, "P": 0.2}
_COMPLEXITY = {"L": 0.77, "H": 0.44}
_PRIVILEGES = {"U": {"N": 0.85, "L": 0.62, "H": 0.27}, "C": {"N": 0.85, "L": 0.68, "H": 0.5}}
_INTERACTION = {"N": 0.85, "R": 0.62}
_LOSS = {"N": 0.0, "L": 0.22, "H": 0.56}
_FLOORS = {"Critical": 9.0, "High": 7.0, "Medium": 4.0, "Low": 0.1}


def base_score(text: str) -> float | None:
    """The base score of the first vector in the text."""
    vector = _VECTOR.search(text)
    if vector is None:
        return None
    attack, complexity, privileges, interaction, scope, *losses = vector.groups()
    loss = 1 - math.prod(1 - _LOSS[level] for level in losses)
    if loss == 0:
        return 0.0
    ease = 8.22 * _ATTACK[attack] * _COMPLEXITY[complexity] * _PRIVILEGES[scope][privileges] * _INTERACTION[interaction]
    score = 6.42 * loss + ease if scope == "U" else 1.08 * (7.52 * (loss - 0.029) - 3.25 * (loss - 0.02) ** 15 + ease)
    return math.ceil(round(min(score, 10) * 10, 4)) / 10


def vector_severity(text: str) -> str | None:
    return score_severity(base_score(text) or 0)


def score_severity(score: float) -> str | None:
    return next((severity for severity, floor in _FLOORS.items() if score >= floor), None)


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
        severity=_severity("\n".join(lines)) or vector_severity(body),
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


def _severity(text: str) -> str | None:
    rating = _RATING.search(text)
    if rating:
        return (rating[1] or rating[2]).title()
    return score_severity(float(score[1])) if (score := _SCORE.search(text)) else None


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


_SECTION = re.compile(rf"^#+ +({CVE_PATTERN}):? *(.*)$", re.M)
_COMMENT = re.compile(r"<!--.*?(?:-->|$)", re.S)
_FORM_FIELD = re.compile(r"CVSS|^ISSUE TITLE")
_READ_FOR_OPENING = 6000
_OPENING = 1200


class _Item(Struct):
    id: str = ""
    summary: str | None = None
    url: str | None = None
    content_text: str | None = None
    date_published: str | None = None
    status: str | None = None


class _Extension(Struct):
    updated_at: str | None = None


class _Feed(Struct):
    items: list[_Item]
    extension: _Extension | None = field(default=None, name="_kubernetes_io")


def read_cve_feed(text: str) -> CveFeed:
    try:
        feed = msgspec.json.decode(text, type=_Feed)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable(f"The CVE feed is not a JSON Feed: {error}.") from error
    cves = tuple(cve for item in feed.items for cve in _read_item(item))
    if not cves:
        raise Unreadable("The CVE feed names no CVE.")
    published = [day for item in feed.items if (day := _day(item.date_published))]
    return CveFeed(cves, _day(feed.extension.updated_at if feed.extension else None) or max(published, default=None))


def record_url(cve_id: str) -> str:
    return f"https://www.cve.org/CVERecord?id={cve_id}"


def _read_item(item: _Item) -> list[Cve]:
    body = (item.content_text or "").replace("\r\n", "\n")
    # One issue may announce several CVEs, each under a heading of its own.
    parts = _SECTION.split(body)
    ids = [spelled(name) for name in CVE_ID.findall(item.id)]
    sections = dict(zip(parts[1::3], zip(parts[2::3], parts[3::3], strict=True), strict=True)) if len(ids) > 1 else {}
    status = (item.status or "").strip().lower() or None
    cves = []
    for cve_id in ids:
        title, text = sections.get(cve_id, ("", body))
        url = item.url if item.url and item.url.startswith("https://") else record_url(cve_id)
        cve = read_advisory(cve_id, (title or item.summary or "").strip(), url, text, unfixed=status == "unfixed")
        # A list that names a component of Kubernetes outweighs a title.
        project = "" if cve.components else other_project(cve.title, text)
        if not (project or cve.fixed or cve.affected or COMPONENT.search(cve.title)):
            project = listed_project(text)
        if project or _versions_predate(cve, _day(item.date_published)):
            cve = replace(cve, fixed=(), affected=(), separate=True, project=cve.project or project)
        cves.append(replace(cve, in_feed=True, status=status, summary=_opening(text)))
    return cves


def _opening(body: str) -> str:
    """The first paragraph that describes the flaw, as opposed to a rating, a heading or a list."""
    paragraphs = (paragraph.strip() for paragraph in _COMMENT.sub("", body[:_READ_FOR_OPENING]).split("\n\n"))
    prose = (text for text in paragraphs if text[:1].isalpha() and not _FORM_FIELD.search(text[:60]))
    return next(prose, "")[:_OPENING]


def _versions_predate(cve: Cve, published: date | None) -> bool:
    """Whether its versions are too old to be those of Kubernetes, as ingress-nginx's 1.12.1 was in 2025."""
    minors = [version.minor for version in cve.fixed] + [span.last.minor for span in cve.affected if span.last]
    # Kubernetes has had at least three minors a year since 2016.
    return bool(published and minors and not cve.components and max(minors) < 3 * (published.year - 2017))


def _day(timestamp: str | None) -> date | None:
    try:
        return date.fromisoformat((timestamp or "")[:10])
    except ValueError:
        return None
