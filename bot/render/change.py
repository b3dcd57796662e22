"""The parts from which answers show a change, link to its source and mention those whom it concerns."""

from collections.abc import Iterable
from typing import Any

from bot.model.change import Change, Undoing, pr_url, release_url
from bot.model.sig import sig_title
from bot.model.subscription import Group
from bot.model.version import Version, minor_name
from bot.render.answer import Line, Span, bold, link
from bot.render.markdown import excerpt
from bot.text import some

_LINES_NAMED = 5


def change_line(change: Change, limit: int = 240, around: Iterable[str] = ()) -> Line:
    """Its text on one line, and the link to its source."""
    line = [*excerpt(change.text, limit, around), " ", source_link(change)]
    return [undone_mark(change), " ", line] if change.undone else line


def undone_mark(change: Change) -> Line:
    """Says that a note no longer holds, and links to what replaced it. Empty for one that holds."""
    undone = change.undone
    if undone is None:
        return ""
    if undone.how == "reversed" and undone.by:
        verb = "Partly reversed" if undone.partly else "Reversed"
        mark: Line = [bold(f"{verb} in {undone.by.release}"), " by ", citation(undone.by.url)]
    elif undone.by:
        mark = [bold(f"Reverted before {minor_name(change.reverted[0])}.0"), " by ", citation(undone.by.url)]
    elif undone.again:
        mark = bold(f"Did not ship in {minor_name(change.reverted[0])}.0")
    else:
        final = Version(change.reverted[0])
        mark = [bold("Likely reverted"), ", as ", release_link(final, f"the notes of {final}"), " leave it out"]
    again = [f", then done in {undone.again.release} by ", citation(undone.again.url)] if undone.again else ""
    return ["↩️ ", mark, again, ":"]


def citation(url: str, otherwise: str = "changelog") -> Span:
    """A link that is named after its pull request, if it leads to one."""
    _, pull, number = url.rpartition("/pull/")
    return link(f"#{number}" if pull else otherwise, url)


def pr_link(pr: int) -> Span:
    return link(f"#{pr}", pr_url(pr))


def release_link(release: Version, label: str = "") -> Span:
    return link(label or str(release), release_url(release))


def source_link(change: Change) -> Span:
    return link(f"#{change.prs[0]}" if change.prs else "changelog", change.url)


def mentions(groups: Iterable[Group]) -> Line:
    return [[Span(f"@{group.handle}", "group", group.id), " "] for group in groups]


def badges(change: Change) -> list[str]:
    """The worst first. Our own inference says that it is one."""
    marks = (
        (change.urgent, "🚨 Urgent"),
        (change.security, "🔒 Security"),
        (change.known_issue, "🐞 Known issue"),
        (change.deprecation, "⏳ Deprecation"),
        (change.analysis.breaking and not change.urgent, f"⚠️ Likely breaking (inferred: {change.analysis.breaking})"),
    )
    return [badge for holds, badge in marks if holds]


def sig_names(change: Change, most: int = 3) -> str:
    if not change.sigs:
        return ""
    return f"SIG {some([sig_title(sig) for sig in change.sigs], most)}"


def shipped(change: Change) -> str:
    """The first release of each line that has it, newest line first: `1.35.1 · also 1.34.4, 1.33.8`."""
    first: dict[int, Version] = {}
    mainline = next((r.minor for r in change.releases if r.patch == 0 and r.minor not in change.reverted), None)
    for release in change.releases:
        if mainline and release.minor > mainline and release.patch == 0:
            continue  # A later minor inherits it, though its first alpha may list it again.
        seen = first.get(release.minor)
        if seen is None or (seen.prerelease and release.final == seen.final and not release.prerelease):
            first[release.minor] = release
    newest, *others = (
        f"{release} (reverted)" if release.minor in change.reverted and release.patch == 0 else str(release)
        for release in reversed(first.values())
    )
    return f"{newest} · also {some(others, _LINES_NAMED)}" if others else newest


def change_json(change: Change, url: str = "") -> dict[str, Any]:
    """`url` stands in for the change's own."""
    return {
        "id": change.id,
        "text": change.text,
        "prs": list(change.prs),
        "releases": [str(release) for release in change.releases],
        "sigs": list(change.sigs),
        "kinds": list(change.kinds),
        "cves": list(change.cves),
        "urgent": change.urgent,
        "deprecation": change.deprecation,
        "breaking": change.analysis.breaking.reason if change.analysis.breaking else None,
        "authors": list(change.authors),
        "components": list(change.analysis.components),
        "known_issue": change.known_issue,
        "url": url or change.url,
        "undone": change.undone and _undone_json(change.undone),
    }


def _undone_json(undone: Undoing) -> dict[str, Any]:
    by, again = (
        cited and {"id": cited.id, "url": cited.url, "release": str(cited.release)}
        for cited in (undone.by, undone.again)
    )
    return {"how": undone.how, "partly": undone.partly, "by": by, "again": again}
