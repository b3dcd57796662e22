"""Reads the official CVE feed, a JSON Feed whose items hold the bodies of GitHub issues.

One issue may announce several CVEs. Older feeds give it one item that lists all the ids. Newer ones give it an item
for each id, each with the whole text. The feed also covers the Kubernetes organisation's other projects.
"""

import re
from collections.abc import Collection
from datetime import date

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from bot.errors import Unreadable
from bot.model.support import CVE_ID, CVE_PATTERN, Cve, CveFeed
from bot.model.support import cve_id as spelled
from bot.sources.advisories import COMPONENT, read_advisory

_HEADING = re.compile(r"#+ .*|\*\*[^*]+\*\*[: ]*")
_HEADING_OPENS_WITH_ID = re.compile(rf"^(?:#+ +|\*\*)[\[*]*({CVE_PATTERN})", re.M | re.I)
_ID_IN_HEADING = re.compile(rf"[\[(]?{CVE_PATTERN}(?:\]\([^()]*\)|[\])])?", re.I)
_COMMENT = re.compile(r"<!--.*?(?:-->|$)", re.S)
_FORM_FIELD = re.compile(r"CVSS|^ISSUE TITLE")
_READ_FOR_OPENING = 6000
_OPENING = 1200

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
_DISCOVERED_IN = re.compile(
    r"\b(?:discovered|found|reported|identified) in ([^.\n]{1,80}?)(?: where|,|\.| that| which|$)", re.M
)
_AFFECTS = re.compile(r"\bThis (?:issue|bug|vulnerability) (?:only )?affects ([^.,\n]{1,40})")
_WITH_VERSION = re.compile(rf"^[-* `]{{0,6}}({_NAMED.pattern})\W{{1,6}}v?\d+\.\d", re.I | re.M)
_PROJECTS_OPENING = 2000
_LISTS = 6000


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
    ids_by_text: dict[str | None, set[str]] = {}
    for item in feed.items:
        ids_by_text.setdefault(item.content_text, set()).update(_ids_in(item.id))
    cves = []
    for item in feed.items:
        cves += [_read_cve(cve_id, item, ids_by_text[item.content_text]) for cve_id in _ids_in(item.id)]
    if not cves:
        raise Unreadable("The CVE feed names no CVE.")
    published = [day for item in feed.items if (day := _day(item.date_published))]
    return CveFeed(
        tuple(cves), _day(feed.extension.updated_at if feed.extension else None) or max(published, default=None)
    )


def record_url(cve_id: str) -> str:
    return f"https://www.cve.org/CVERecord?id={cve_id}"


def _ids_in(text: str) -> list[str]:
    return [spelled(name) for name in CVE_ID.findall(text)]


def _read_cve(cve_id: str, item: _Item, ids_of_issue: set[str]) -> Cve:
    body = (item.content_text or "").replace("\r\n", "\n")
    title, text = _own_part(cve_id, body, ids_of_issue.union(map(spelled, _HEADING_OPENS_WITH_ID.findall(body))))
    status = (item.status or "").strip().lower() or None
    url = item.url if item.url and item.url.startswith("https://") else record_url(cve_id)
    cve = read_advisory(cve_id, (title or item.summary or "").strip(), url, text, unfixed=status == "unfixed")
    if text != body and not (cve.affected or cve.fixed or cve.separate):
        # An issue may list the versions once, for all of its CVEs.
        whole = read_advisory(cve_id, cve.title, url, body, unfixed=status == "unfixed")
        cve = replace(whole, severity=cve.severity)
    # A list that names a component of Kubernetes outweighs a title.
    project = "" if cve.components else _other_project(cve.title, text)
    if not (project or cve.fixed or cve.affected or COMPONENT.search(cve.title)):
        project = _listed_project(text)
    if project or _versions_predate(cve, _day(item.date_published)):
        cve = replace(cve, fixed=(), affected=(), separate=True, project=cve.project or project)
    return replace(cve, in_feed=True, status=status, summary=_opening(text))


def _own_part(cve_id: str, body: str, ids_of_issue: Collection[str]) -> tuple[str, str]:
    """The title and the text of one CVE of an issue. The title is empty unless a heading gives it one.

    A heading that names a CVE opens that CVE's section. What stands above the first section is about all of them,
    except for a line that names only the others. It comes last, so that the section's own rating is found first.
    """
    if len(ids_of_issue) < 2:
        return "", body
    title = ""
    section_ids: list[str] = []
    own_lines, common_lines = [], []
    for line in body.split("\n"):
        named = [name for name in _ids_in(line) if name in ids_of_issue]
        if named and _HEADING.fullmatch(line):
            # A title may name another CVE, as in "CVE-B: Incomplete fix for CVE-A".
            section_ids = _ids_in(line.partition(":")[0]) or named
            if cve_id in section_ids:
                title = title or _ID_IN_HEADING.sub("", line, count=len(section_ids)).strip("#*:,-– ")
                own_lines.append("# \n")  # Any list of versions above has ended.
        elif cve_id in section_ids:
            own_lines.append(line)
        elif not section_ids and (not named or cve_id in named):
            common_lines.append(line)
    return title, "\n".join([*own_lines, "\n# \n", *common_lines])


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


def _other_project(title: str, body: str) -> str:
    """The project that the title names, or that the opening says the flaw was found in. Empty if there is none."""
    found_in = _DISCOVERED_IN.search(body[:_PROJECTS_OPENING])
    for text in (title[:_PROJECTS_OPENING], found_in[1] if found_in else ""):
        if COMPONENT.search(text) or "in-tree" in text.lower():
            return ""
        if named := _NAMED.search(text) or _DRIVER.search(text):
            return named[0]
    affects = _AFFECTS.search(body[:_PROJECTS_OPENING])
    return named[0] if affects and (named := _NAMED.match(affects[1])) else ""


def _listed_project(body: str) -> str:
    """The first project that opens a line with its version. Empty if there is none."""
    return found[1] if (found := _WITH_VERSION.search(body[:_LISTS])) else ""
