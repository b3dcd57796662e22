"""A digest, and the lists behind its buttons."""

from collections.abc import Sequence
from itertools import groupby

from bot.lists import grouped
from bot.model.change import Change
from bot.model.message import Message
from bot.model.projects import project_named
from bot.model.sig import sig_title
from bot.model.subscription import ALL, Topic
from bot.model.support import Cve
from bot.model.version import Version
from bot.notifications.digest import MAX_COUNTED_RELEASES, Digest, DigestItem
from bot.notifications.notices import risk_priority
from bot.notifications.selection import Reason
from bot.render.answer import Answer, Aside, Block, Bullets, Button, Heading, Line, Text, bold, code, italic, joined
from bot.render.change import change_line, mentions, pr_link, release_link, sig_names, source_link
from bot.render.cve import cve_facts, mitigation_line
from bot.render.markdown import excerpt
from bot.render.sections import paged
from bot.render.slack import to_messages
from bot.render.thread import details
from bot.render.worst import name_risk, others_too
from bot.text import counted, few, listed, some

_PAGE = 15
_NOTE_LENGTH = 2400  # Nearly every note is shorter, and the action to take often stands at the end.
_ADVISORY_LENGTH = 900
_SECTIONS = {  # The heading, and what one and several are called.
    Reason.SECURITY: ("🔒 Security, of any SIG", "security note", "security notes"),
    Reason.URGENT: ("🚨 Urgent: read before you upgrade", "urgent note", "urgent notes"),
    Reason.DEPRECATION: ("⏳ Deprecations", "deprecation", "deprecations"),
    Reason.BREAKING: ("⚠️ Likely breaking (inferred)", "likely breaking change", "likely breaking changes"),
    Reason.FIX: ("🩹 Serious fixes", "serious fix", "serious fixes"),
    Reason.MENTION: ("🔎 Your terms", "mention", "mentions"),
    None: ("🛠️ For Go developers", "note for Go developers", "notes for Go developers"),
}
_ALREADY_SHIPPED = (
    "serious fix that earlier patches already shipped",
    "serious fixes that earlier patches already shipped",
)


def topic_name(topic: Topic) -> str:
    if topic.term:
        return f"“{topic.name}”"
    if topic.project and (project := project_named(topic.name)):
        return f"{project.name}'s upgrade notes"
    return "all SIGs" if topic.name == ALL else f"SIG {sig_title(topic.name)}"


def topic_names(topics: Sequence[Topic], most: int = 50) -> str:
    names = [topic_name(topic) for topic in topics]
    return some(names, most) if len(names) > most else listed(names)


def digest_thread(digest: Digest) -> list[Message]:
    """The parent message, and then its replies."""
    summary, head, body = _parts(digest)
    foot, thread = _footer(digest), _folded_blocks(digest)
    if thread:
        foot.insert(0, Text(f"{listed(list(_folded(digest)))}: see the thread."))
    messages = to_messages(summary, head + body + foot)
    if len(messages) > 1:
        # The counts belong in the parent, whose end is not known until the messages are cut.
        too_long = Aside("Too long for one message: the rest is in the thread.")
        messages = to_messages(summary, [*head, *foot, too_long, *body])
    return [*messages, *details(summary, thread)]


def preview_answer(digest: Digest, prereleases: bool) -> Answer:
    """Nobody is pinged by a preview. `prereleases` is whether the channel takes any."""
    names = _releases(digest.releases)
    if not digest.items:
        summary = f"{names} would have posted nothing here for {topic_names(digest.topics, 6)}."
        early = any(release.prerelease for release in digest.releases) and not prereleases
        why = [" Pre-releases are posted only with the option ", code("prereleases"), "."] if early else ""
        return Answer(summary, [Text([summary, why]), *_footer(digest)])
    summary, head, body = _parts(digest._replace(pings=()))
    ping = f", with a ping for {listed([f'@{group.handle}' for group in digest.pings])}" if digest.pings else ""
    note = Aside(f"Preview: what {names} would have posted here{ping}.")
    return Answer(f"Preview: {summary}", [note, *head, *body, *_folded_blocks(digest), *_footer(digest)])


def _parts(digest: Digest) -> tuple[str, list[Block], list[Block]]:
    """The summary, the opening, and the notes."""
    sections = {section: list(items) for section, items in groupby(_in_parent(digest), _section)}
    counts = ", ".join(counted(len(items), *_SECTIONS[section][1:]) for section, items in sections.items())
    counts = counts or listed(list(_folded(digest)))
    subscribed = f" · subscribed to {topic_names(digest.topics, 6)}"
    headline = _headline(digest)
    head: list[Block] = [Heading([headline]), Text([mentions(digest.pings), bold(counts), subscribed])]
    body: list[Block] = []
    for section, items in sections.items():
        body += [Heading(_SECTIONS[section][0]), Bullets([_item(item, digest) for item in items])]
    return headline, head, body


def _headline(digest: Digest) -> str:
    """Names the worst thing. What is folded into the thread is that only if there is nothing else."""
    items = _in_parent(digest) or digest.items
    worst = name_risk(max(map(_risk, items), key=risk_priority))
    others = len(items) - 1
    if not digest.releases:  # The feed also announces CVEs that have no fix.
        return f"{_title(digest)}: {worst.words}{others_too(others)}"
    if digest.late or len(digest.releases) > 1:
        return f"{_title(digest)}: {worst.as_noun(others)}"
    return f"{_title(digest)} {worst.as_sentence(others)}"


def _risk(item: DigestItem) -> Cve | Change:
    """A note stands for its CVE, unless it only mentions one."""
    if item.cve and (item.change.advisory or item.cve.id in item.change.analysis.fixed_cves):
        return item.change if item.change.urgent and not item.cve.grave else item.cve
    return item.change


def _folded_as(item: DigestItem) -> tuple[str, str] | None:
    """What one and several of its kind are called, if it goes in the thread. A channel's own terms never do."""
    if item.terms or item.reason == Reason.SECURITY:
        return None
    if item.change.analysis.developer_only:
        return _SECTIONS[None][1:]
    return _ALREADY_SHIPPED if item.shipped is not None and item.reason == Reason.FIX else None


def _in_parent(digest: Digest) -> list[DigestItem]:
    return [item for item in digest.items if _folded_as(item) is None]


def _folded(digest: Digest) -> dict[str, list[DigestItem]]:
    """The notes for the thread, by a heading that counts them."""
    groups = grouped(digest.items, _folded_as)
    return {counted(len(items), *nouns): items for nouns, items in groups.items() if nouns}


def _folded_blocks(digest: Digest) -> list[Block]:
    blocks: list[Block] = []
    for heading, items in _folded(digest).items():
        blocks += [Heading(heading), Bullets([_item(item, digest) for item in items])]
    return blocks


def leftovers_answer(releases: Sequence[Version], changes: Sequence[Change], urgent: bool, page: int) -> Answer:
    summary = f"{_leftovers(len(changes), urgent)} in {_releases(releases)}"
    shown, pager = paged(changes, _PAGE, page, _command(releases, urgent))
    lines = [
        joined([change_line(change, 500 if urgent else 240), italic(sigs) if (sigs := sig_names(change)) else ""])
        for change in shown
    ]
    return Answer(summary, [Text(bold(summary)), Bullets(lines), *pager])


def _title(digest: Digest) -> str:
    if not digest.releases:
        return "New in the Kubernetes CVE feed"
    title = f"Kubernetes {_releases(digest.releases)}"
    return f"Added to the notes of {title}" if digest.late else title


def _releases(releases: Sequence[Version]) -> str:
    return few([str(release) for release in releases])


def _section(item: DigestItem) -> Reason | None:
    return None if item.change.analysis.developer_only else item.reason


def _item(item: DigestItem, digest: Digest) -> Line:
    change = item.change
    if change.advisory:
        title, _, rest = change.text.partition("\n")
        rating = f" ({item.cve.severity})" if item.cve and item.cve.severity else ""
        opening = rest.strip().partition("\n\n")[0]  # Lists of versions and credits follow.
        if item.cve and not item.releases:  # It is known only from the CVE feed.
            about = [bold(title + rating), excerpt(opening, _ADVISORY_LENGTH), cve_facts(item.cve)]
            return joined([*about, mitigation_line(item.cve)], "\n")
        text: Line = [bold(title.strip("#* ") + rating), "\n", excerpt(opening, _ADVISORY_LENGTH)]
    else:
        text = excerpt(change.text, _NOTE_LENGTH, item.terms)
    where = _releases(item.releases) if len(digest.releases) > 1 else ""
    why = " · ".join(filter(None, (*_reasons(item), where)))
    return [text, " ", _sources(item), [" · ", italic(why)] if why else ""]


def _reasons(item: DigestItem) -> list[str | None]:
    """Whatever the heading above it does not say."""
    change, section = item.change, _section(item)
    unnamed = [cve for cve in change.cves if cve not in change.text]
    return [
        "urgent" if change.urgent and section != Reason.URGENT else "",
        "deprecation" if change.deprecation and section != Reason.DEPRECATION else "",
        ", ".join(unnamed),
        f"{item.cve.severity} severity" if item.cve and item.cve.severity and not change.advisory else "",
        str(change.analysis.breaking) if item.reason == Reason.BREAKING else "",
        change.analysis.serious if item.reason == Reason.FIX else "",
        f"mentions {listed([f'“{term}”' for term in item.terms])}" if item.terms else "",
        "names no SIG" if item.reason == Reason.URGENT and not change.sigs else "",
        f"already shipped in {item.shipped}" if item.shipped else "",
        "posted before, without this label" if item.again else "",
    ]


def _sources(item: DigestItem) -> Line:
    """The PRs under which the newest of its releases has it: a backport has a number of its own."""
    change = item.change
    for release in item.releases:
        entries = [entry for entry in change.entries if release in (entry.release, entry.release.final)]
        if prs := dict.fromkeys(pr for entry in entries for pr in entry.prs):
            return joined([pr_link(pr) for pr in prs], ", ")
    return source_link(change) if change.prs else release_link(item.releases[0], "changelog")


def _footer(digest: Digest) -> list[Block]:
    releases = digest.releases[:MAX_COUNTED_RELEASES]
    if not releases:
        return []
    where = "this release" if len(releases) == 1 else "these releases"
    blocks: list[Block] = []
    if digest.other_urgent:
        line = f"🚨 {_leftovers(digest.other_urgent, urgent=True)} in {where}. An outage can start in any SIG."
        blocks.append(Text(line, Button("Show urgent notes", _command(releases, urgent=True))))
    if digest.others:
        line = f"{_leftovers(digest.others, urgent=False)} in {where}."
        blocks.append(Text(line, Button("Show other notes", _command(releases, urgent=False))))
    changelogs = joined(release_link(release) for release in releases[:12])
    return [*blocks, Aside(["Changelog: ", changelogs])]


def _leftovers(count: int, urgent: bool) -> str:
    if urgent:
        return counted(count, "urgent note of another SIG", "urgent notes of other SIGs")
    return counted(count, "other note of your SIGs", "other notes of your SIGs")


def _command(releases: Sequence[Version], urgent: bool) -> str:
    return f"preview {' '.join(map(str, releases))} {'urgent' if urgent else 'others'}"
