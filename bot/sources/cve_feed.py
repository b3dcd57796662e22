"""Reads the official CVE feed, a JSON Feed whose items hold the bodies of GitHub issues.

One issue may announce several CVEs. Older feeds give it one item that lists all the ids. Newer ones give it an item
for each id, each with the whole text. The feed also covers the Kubernetes organisation's other projects.
"""

import re
from collections.abc import Collection
from datetime import date

from msgspec import Struct, field
from msgspec.structs import replace

from bot.errors import Unreadable
from bot.model.projects import PROJECTS, Project
from bot.model.support import CVE_PATTERN, Cve, CveFeed, cve_id, cve_ids_in
from bot.sources.advisories import COMPONENT, read_advisory, read_project_versions
from bot.sources.advisory_prose import read_summary
from bot.sources.formats import iso_date, load_json

_HEADING = re.compile(r"#+ .*|\*\*[^*]+\*\*[: ]*")
_HEADING_OPENS_WITH_ID = re.compile(rf"^(?:#+ +|\*\*)[\[*]*({CVE_PATTERN})", re.M | re.I)
_LINE_OPENS_WITH_ID = re.compile(rf"^(?:\d\.)?[^\w\n]{{0,8}}({CVE_PATTERN})", re.M | re.I)
_ID_IN_HEADING = re.compile(rf"[\[(]?{CVE_PATTERN}(?:\]\([^()]*\)|[\])])?", re.I)
_END_OF_LIST = "\n# \n"  # An empty heading, so that a list of versions does not run on into the text after it.
# These are lengths in characters. Only the start of a body is searched, since anyone may have written it.
_SEARCHED = 6000
_SEARCHED_FOR_PROJECT = 2000

_PROJECT_NAME = re.compile(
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
_PROJECT_WITH_VERSION = re.compile(rf"^[-* `]{{0,6}}({_PROJECT_NAME.pattern})\W{{1,6}}v?\d+\.\d", re.I | re.M)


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
    feed = load_json(text, _Feed, "a CVE feed")
    ids_by_text: dict[str | None, set[str]] = {}
    for item in feed.items:
        ids_by_text.setdefault(item.content_text, set()).update(cve_ids_in(item.id))
    cves = []
    for item in feed.items:
        cves += [_read_cve(own_id, item, ids_by_text[item.content_text]) for own_id in cve_ids_in(item.id)]
    if not cves:
        raise Unreadable("The CVE feed names no CVE.")
    published = [day for item in feed.items if (day := iso_date(item.date_published))]
    updated = iso_date(feed.extension.updated_at) if feed.extension else None
    return CveFeed(tuple(cves), updated or max(published, default=None))


def _read_cve(own_id: str, item: _Item, ids_of_issue: set[str]) -> Cve:
    body = (item.content_text or "").replace("\r\n", "\n")
    title, text = _own_part(own_id, body, ids_of_issue.union(map(cve_id, _HEADING_OPENS_WITH_ID.findall(body))))
    status = (item.status or "").strip().lower() or None
    unfixed = status == "unfixed"
    url = item.url if item.url and item.url.startswith("https://") else f"https://www.cve.org/CVERecord?id={own_id}"
    cve = read_advisory(own_id, (title or item.summary or "").strip(), url, text, unfixed=unfixed)
    if text != body and not (cve.affected or cve.fixed or cve.separate):
        # An issue may list the versions once, for all of its CVEs.
        whole = read_advisory(own_id, cve.title, url, body, unfixed=unfixed)
        mitigation = cve.mitigation or whole.mitigation
        cve = replace(whole, severity=cve.severity, mitigation=mitigation, windows_only=cve.windows_only)
    if len(ids_of_issue) > 1 and not title and (passage := _rated_passage(cve, body, unfixed)):
        cve = passage if passage.affected or passage.fixed else replace(cve, severity=passage.severity)
    # A list that names a component of Kubernetes outweighs a title.
    project = "" if cve.components else _other_project(cve.title, text)
    if not (project or cve.fixed or cve.affected or COMPONENT.search(cve.title)):
        listed = _PROJECT_WITH_VERSION.search(text[:_SEARCHED])
        project = listed[1] if listed else ""
    if project or _versions_predate(cve, iso_date(item.date_published)):
        cve = replace(cve, fixed=(), affected=(), separate=True, project=cve.project or project)
    if cve.separate:
        cve = _with_project_versions(cve, project, (text, body), unfixed)
    return replace(cve, in_feed=True, status=status, summary=read_summary(text))


def _with_project_versions(cve: Cve, name_in_prose: str, texts: tuple[str, str], unfixed: bool) -> Cve:
    """`texts` are the CVE's own part of its issue, and then the whole issue."""
    if add_on := _add_on_named(cve.project) or _add_on_named(name_in_prose):
        cve = replace(cve, project=add_on.name, project_id=add_on.id)
    for text in texts if cve.project else ():
        affected, fixed = read_project_versions(cve, text, unfixed)
        if affected or fixed:
            return replace(cve, project_affected=affected, project_fixed=fixed)
    return cve


def _add_on_named(written: str) -> Project | None:
    """Advisories write ingress-nginx as "nginx-ingress" and "Ingress NGINX Controller" too."""

    def words(name: str) -> set[str]:
        return set(re.findall(r"[a-z0-9]+", name.lower())) - {"the", "kubernetes", "sigs", "controller"}

    for project in PROJECTS:
        if project.kind == "add-on" and words(written) in map(words, (project.id, project.name, *project.aliases)):
            return project
    return None


def _own_part(own_id: str, body: str, ids_of_issue: Collection[str]) -> tuple[str, str]:
    """The title and the text of one CVE of an issue. The title is empty unless it has a heading to itself.

    A heading that names a CVE opens that CVE's section. What stands above the first section is about all of them,
    except for a line that names only the others. It comes last, so that the section's own rating is found first.
    """
    if len(ids_of_issue) < 2:
        return "", body
    title = ""
    section_ids: list[str] = []
    own_lines, common_lines = [], []
    for line in body.split("\n"):
        named = [name for name in cve_ids_in(line) if name in ids_of_issue]
        if named and _HEADING.fullmatch(line):
            # A title may name another CVE, as in "CVE-B: Incomplete fix for CVE-A".
            section_ids = cve_ids_in(line.partition(":")[0]) or named
            if section_ids == [own_id]:
                title = title or _ID_IN_HEADING.sub("", line, count=1).strip("#*:,-– ")
            if own_id in section_ids:
                own_lines.append(_END_OF_LIST)
        elif own_id in section_ids:
            own_lines.append(line)
        elif not section_ids and (not named or own_id in named):
            common_lines.append(line)
    return title, "\n".join([*own_lines, _END_OF_LIST, *common_lines])


def _rated_passage(cve: Cve, body: str, unfixed: bool) -> Cve | None:
    """For an issue with no heading for each CVE: the last passage that opens with its id and gives a rating."""
    _, *parts = _LINE_OPENS_WITH_ID.split(body)
    passages = [text for name, text in zip(parts[::2], parts[1::2], strict=True) if cve_id(name) == cve.id]
    readings = (read_advisory(cve.id, cve.title, cve.url, text, unfixed=unfixed) for text in reversed(passages))
    return next((reading for reading in readings if reading.severity), None)


def _versions_predate(cve: Cve, published: date | None) -> bool:
    """Whether its versions are too old to be those of Kubernetes, as ingress-nginx's 1.12.1 was in 2025."""
    minors = [version.minor for version in cve.fixed] + [span.last.minor for span in cve.affected if span.last]
    # Kubernetes has had at least three minors a year since 2016.
    return bool(published and minors and not cve.components and max(minors) < 3 * (published.year - 2017))


def _other_project(title: str, body: str) -> str:
    """The project that the title names, or that the opening says the flaw was found in. Empty if there is none."""
    found_in = _DISCOVERED_IN.search(body[:_SEARCHED_FOR_PROJECT])
    for text in (title[:_SEARCHED_FOR_PROJECT], found_in[1] if found_in else ""):
        if COMPONENT.search(text) or "in-tree" in text.lower():
            return ""
        if named := _PROJECT_NAME.search(text) or _DRIVER.search(text):
            return named[0]
    affects = _AFFECTS.search(body[:_SEARCHED_FOR_PROJECT])
    return named[0] if affects and (named := _PROJECT_NAME.match(affects[1])) else ""
