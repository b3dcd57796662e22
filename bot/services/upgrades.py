"""The `upgrade`, `risks` and `fixed` commands."""

from msgspec.structs import replace

from bot.catalog.cves import Verdict
from bot.errors import BadInput
from bot.model.chosen import ChosenVersion
from bot.model.version import Version, parse_version
from bot.services.context import Context
from bot.services.questions import Question, asks_about_versions, read_question
from bot.services.subjects import split_subject
from bot.services.verb import Verb
from bot.services.versions import choose_version
from bot.upgrades.fixed import Subject, find_subject, fix_verdict
from bot.upgrades.gaps import feed_gaps, sync_gaps
from bot.upgrades.report import Report, build_report
from bot.upgrades.risks import Risks, assess_risks
from bot.views.answer import Answer
from bot.views.fixed import fixed_answer
from bot.views.risks import fleet_risks, risks_page, risks_screen, risks_shared, risks_whole
from bot.views.upgrade import report_page, report_screen, report_shared, report_whole


def make_report(question: Question, context: Context) -> Report:
    start, target = _ends(question.words, context)
    return build_report(context.catalog, start, target, context.freshness, context.now, question.scope)


def answer_upgrade(rest: str, context: Context) -> Answer:
    question = read_question(rest, context)
    report = make_report(question, context)
    if question.section:
        return report_page(report, question.section, question.page if context.caller else None)
    if context.caller is None:
        return report_whole(report, context.now)
    return (report_shared if question.shared else report_screen)(report, context.now)


def risks_of(chosen: ChosenVersion, question: Question, context: Context) -> Risks:
    return assess_risks(context.catalog, chosen, context.freshness, context.now, question.scope)


def answer_risks(rest: str, context: Context) -> Answer:
    question = read_question(rest, context)
    versions, refused = chosen_versions(question.words, context, "risks 1.34.2")
    fleet = [risks_of(chosen, question, context) for chosen in versions]
    if len(fleet) != 1 or refused:
        command = " ".join(["risks", *question.words, str(question.scope)]).strip()
        return fleet_risks(fleet, context.now, command, question.page, refused)
    if question.section:
        return risks_page(fleet[0], question.section, question.page if context.caller else None)
    if context.caller is None:
        return risks_whole(fleet[0], context.now)
    return (risks_shared if question.shared else risks_screen)(fleet[0], context.now)


def judge_fix(rest: str, context: Context) -> tuple[Subject, list[tuple[ChosenVersion, Verdict]], dict[str, str]]:
    """What was asked about, each version's verdict, and why some watched clusters have none."""
    name, others = split_subject(rest)
    if name is None:
        raise BadInput("Give a pull request or a CVE first, as in: fixed #136565 1.34.1")
    subject = find_subject(context.catalog, name)
    example = f"fixed {f'#{name}' if isinstance(name, int) else name} 1.34.2"
    versions, refused = chosen_versions(read_question(others, context).words, context, example)
    return subject, [(chosen, fix_verdict(context.catalog, subject, chosen.version)) for chosen in versions], refused


def answer_fixed(rest: str, context: Context) -> Answer:
    subject, verdicts, refused = judge_fix(rest, context)
    oldest = min((chosen.version.minor for chosen, _ in verdicts), default=0)
    gaps = sync_gaps(context.freshness, context.now, oldest)
    if isinstance(subject.name, str) and subject.cve is None:
        gaps += feed_gaps(context.catalog, context.now)
    return fixed_answer(subject, verdicts, gaps, f"fixed {rest}", context.now, refused)


def chosen_versions(words: list[str], context: Context, example: str) -> tuple[list[ChosenVersion], dict[str, str]]:
    """The versions named or, with none, every watched cluster, and the reason for each that cannot be checked."""
    if words:
        return [choose_version(word, context) for word in dict.fromkeys(words)], {}
    if not context.watches:
        watching = ", or record this channel's clusters with: watch prod 1.34.2" if context.caller else ""
        raise BadInput(f"Give a version, as in: {example}{watching}")
    versions, refused = [], {}
    for watch in context.watches:
        try:
            versions.append(choose_version(watch.name, context))
        except BadInput as error:
            refused[watch.name] = str(error)
    return versions, refused


def _ends(words: list[str], context: Context) -> tuple[ChosenVersion, ChosenVersion]:
    if len(words) == 1 and context.cluster(words[0]):
        start = choose_version(words[0], context)
        return start, _next_minor(start, context)
    if len(words) != 2:
        for word in words:
            choose_version(word, context)  # A mistyped word is the likelier fault, and this names it.
        raise BadInput("Give the version that you run and the one that you want, as in: upgrade 1.33.8 1.34")
    start, target = choose_version(words[0], context), choose_version(words[1], context, "target")
    if start.cluster and target.cluster:  # The second only lends its version, and says nothing of who runs the first.
        target = replace(target, provider=None, end_of_life=None)
    typed = parse_version(words[1])
    if typed and typed.bare and target.version.minor == start.version.minor and target.version < start.version:
        assumed = f"No patch of {start.version.line} after {start.version} is known."
        target = replace(target, version=start.version, assumed=assumed)
    return start, target


def _next_minor(start: ChosenVersion, context: Context) -> ChosenVersion:
    """Where a cluster goes next: the following minor if it has shipped, else its own line's newest patch."""
    newest, minor = context.catalog.newest, start.version.minor
    following = newest.get(minor + 1, Version(minor + 1, stage=0))
    version = max(newest.get(minor, start.version), start.version) if following.prerelease else following
    return ChosenVersion(version, assumed=f"Took the target as {version}, the newest known patch of {version.line}.")


def _fits_fixed(rest: str, context: Context) -> bool:
    """A bare number may open a search, as in `fixed 503 errors`."""
    name, others = split_subject(rest)
    if name is None:
        return not rest
    return asks_about_versions(others, context) or (len(others.split()) == 1 and not rest[0].isdigit())


async def _upgrade(rest: str, context: Context) -> Answer:
    return answer_upgrade(rest, context)


async def _risks(rest: str, context: Context) -> Answer:
    return answer_risks(rest, context)


async def _fixed(rest: str, context: Context) -> Answer:
    return answer_fixed(rest, context)


VERBS = (
    Verb("upgrade", "upgrade 1.33.8 1.35", "What that upgrade brings, worst first", _upgrade, asks_about_versions),
    Verb("risks", "risks 1.32.3", "A version's CVEs, regressions and end of life", _risks, asks_about_versions),
    Verb("fixed", "fixed CVE-2025-5187 1.33.3", "Whether a version has a PR or a CVE's fix", _fixed, _fits_fixed),
)
