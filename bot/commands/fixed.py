"""`fixed`: whether a version has a change or a fix."""

from bot.catalog.gaps import feed_gaps, sync_gaps
from bot.commands.arguments import asks_about_versions, chosen_versions, read_question, refusals, split_subject
from bot.commands.command import Lookup, LookupContext, Result
from bot.errors import BadInput
from bot.render.fixed import fixed_answer, fixed_json, fixed_replies
from bot.reports.fixed import cluster_fix, find_subject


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


def _fits(rest: str, context: LookupContext) -> bool:
    """A bare number may open a search, as in `fixed 503 errors`."""
    name, others = split_subject(rest)
    if name is None:
        return not rest
    return asks_about_versions(others, context) or (len(others.split()) == 1 and not rest[0].isdigit())


FIXED = Lookup("fixed", "fixed CVE-2025-5187 1.33.3", "Whether a version has a PR or a CVE's fix", _fixed, _fits)
