"""`show` and `fixed`: one change or CVE in full, and whether a version has it."""

import re
from dataclasses import dataclass

from bot.catalog.cves import likely_fix
from bot.catalog.gaps import feed_gaps, sync_gaps
from bot.commands.arguments import SUBJECT, asks_about_versions, chosen_versions, read_question, refusals, split_subject
from bot.commands.command import Json, Lookup, LookupContext, Result
from bot.errors import BadInput
from bot.model.change import Change
from bot.model.support import Cve, cve_id
from bot.render.answer import Answer, bold
from bot.render.change import change_json, shipped, source_link
from bot.render.cve import cve_facts
from bot.render.fixed import fixed_answer, fixed_json, fixed_replies, states_line
from bot.render.reply import Replies, Reply
from bot.render.show import mentions_answer, show_answer, show_json
from bot.reports.fixed import Subject, cluster_fix, find_subject


@dataclass(frozen=True, slots=True)
class _Shown:
    name: str
    changes: list[Change]  # The one most about it first.
    cve: Cve | None = None
    only_mentioned: bool = False  # An issue, or a PR with no note of its own, that those changes refer to.


def _find(text: str, context: LookupContext) -> _Shown:
    """A PR by its number or address, a CVE, or a change by its id."""
    catalog, match = context.catalog, SUBJECT.fullmatch(text.strip())
    if match is None:
        raise BadInput("Name a pull request or a CVE, such as #58930 or CVE-2025-5187.")
    opened = catalog.by_id.get(match["id"] or "")
    if match["cve"] or (opened and opened.advisory and opened.cves):
        name = opened.cves[0] if opened else cve_id(match["cve"])
        named = sorted((change for change in catalog.changes if name in change.cves), key=lambda c: not c.advisory)
        subject = _Shown(name, named, next((cve for cve in catalog.cves if cve.id == name), None))
    elif match["pr"]:
        pr = int(match["pr"])
        subject = _Shown(f"#{pr}", sorted(catalog.by_pr.get(pr, ()), key=lambda change: change.id != str(pr)))
        if not subject.changes:
            mention = re.compile(rf"(?:kubernetes/kubernetes/(?:pull|issues)/|issues?\.k8s\.io/|(?<![\w\[])#){pr}\b")
            mentions = [change for change in reversed(catalog.changes) if mention.search(change.text)]
            subject = _Shown(subject.name, mentions, only_mentioned=True)
    else:
        subject = _Shown(match["id"], [opened] if opened else [])
    if not subject.changes and not subject.cve:
        unread = "It may have no release note, or be in a release that was not read (see status)."
        raise BadInput(f"Nothing that was read names {subject.name}. {unread}")
    return subject


def _answer(subject: _Shown, context: LookupContext) -> Answer:
    if subject.only_mentioned:
        return mentions_answer(subject.name, subject.changes)
    about = Subject(subject.name, [], subject.cve) if subject.cve else Subject(0, subject.changes[:1])
    clusters = states_line(context.catalog, about, context.watches)
    fixes = (likely_fix(context.catalog, change) for change in subject.changes if change.advisory)
    return show_answer(subject.name, subject.changes, subject.cve, next(fixes, None), clusters)


def _json(subject: _Shown) -> list[Json]:
    if subject.only_mentioned:
        return [{"subject": subject.name, "mentioned_in": [change_json(change) for change in subject.changes]}]
    return [show_json(subject.changes, subject.cve)]


async def _show(rest: str, context: LookupContext) -> Result:
    subject = _find(rest, context)
    return Result(lambda: _answer(subject, context), lambda: _json(subject), lambda: _replies(subject))


def _replies(subject: _Shown) -> Replies:
    """With no version named, "is it fixed" asks which releases have the fix."""
    if cve := subject.cve:
        line = [bold(cve.id), ": ", cve_facts(cve)]
        return {"has the change": Reply(True if cve.fixed or cve.status == "fixed" else None, line)}
    change = subject.changes[0]
    if subject.only_mentioned or change.known_issue or not subject.name.startswith("#"):
        return {}
    return {"has the change": Reply(True, [source_link(change), " shipped in ", bold(shipped(change)), "."])}


def names_subject(text: str) -> bool:
    """Whether the text needs no `show` before it. A bare number may be a port, so that is a search."""
    match = SUBJECT.fullmatch(text)
    return bool(match and not match["id"] and not text.lstrip("(")[0].isdigit())


async def _fixed(rest: str, context: LookupContext) -> Result:
    name, others = split_subject(rest)
    if name is None:
        raise BadInput("Give a pull request or a CVE first, as in: fixed #136565 1.34.1")
    subject, question = find_subject(context.catalog, name), read_question(others, context)
    versions, refused = chosen_versions(question.words, context, f"fixed {subject.label} 1.34.2")
    verdicts = [cluster_fix(context.catalog, subject, chosen) for chosen in versions]
    oldest = min((each.version.minor for each in verdicts), default=0)
    gaps = sync_gaps(context.freshness, context.now, oldest)
    if isinstance(subject.name, str):
        gaps += feed_gaps(context.catalog, context.now)
    whole = question.section == "all"
    return Result(
        lambda: fixed_answer(subject, verdicts, gaps, f"fixed {rest}", context.now, refused, whole),
        lambda: [fixed_json(subject, each) | {"gaps": gaps + refusals(refused)} for each in verdicts],
        lambda: fixed_replies(subject, verdicts, bool(refused)),
    )


def _fits_fixed(rest: str, context: LookupContext) -> bool:
    """A bare number may open a search, as in `fixed 503 errors`."""
    name, others = split_subject(rest)
    if name is None:
        return not rest
    return asks_about_versions(others, context) or (len(others.split()) == 1 and not rest[0].isdigit())


SHOW = Lookup("show", "#58930", "One change or CVE in full", _show, lambda rest, _: bool(SUBJECT.fullmatch(rest)))
FIXED = Lookup("fixed", "fixed CVE-2025-5187 1.33.3", "Whether a version has a PR or a CVE's fix", _fixed, _fits_fixed)
