"""The commands that need only a catalog, their help, and what is added to their results. None imports a store."""

from collections.abc import Sequence
from dataclasses import replace

from bot.commands.addons import ADDON, ADDONS
from bot.commands.bundled import BUNDLED
from bot.commands.calendar import DATES, LATEST, SUPPORT
from bot.commands.command import Command, Lookup, LookupContext, Result, with_data_age
from bot.commands.feature import FEATURE
from bot.commands.parsing import ParsedCommand, parse_command
from bot.commands.questions.message import Asked
from bot.commands.release import RELEASE
from bot.commands.risks import RISKS
from bot.commands.search import SEARCH
from bot.commands.show import FIXED, SHOW
from bot.commands.skew import HOPS, SKEW
from bot.commands.upgrade import UPGRADE
from bot.commands.works import WORKS
from bot.render.answer import Answer, Aside, Block, Bullets, Button, Controls, Heading, Line, Text, bold, code, joined
from bot.render.reply import with_reply

_QUESTIONS = (
    "is 1.34.1 safe", "what breaks in 1.35", "is sidecar GA in 1.32", "latest 1.33 patch", "is 1.35 on EKS yet",
    "can I go from 1.30 straight to 1.33", "kubelet 1.31 with API server 1.34?", "does policy/v1beta1 work on 1.26",
)  # fmt: skip
_FILTERS = (
    "sig:node", "kind:bug", "is:urgent", "is:deprecation", "is:breaking", "is:security", "is:regression",
    "component:kubelet", "author:name", "v:1.34", "from:1.32 to:1.34", '"exact phrase"',
)  # fmt: skip

# In the order of the help.
LOOKUPS: tuple[Lookup, ...] = (SEARCH, SHOW, RELEASE, FEATURE, UPGRADE, RISKS, FIXED, SUPPORT, ADDON, ADDONS, BUNDLED)
# These answer questions. People reach them by asking, so the help shows questions and not their names.
LOOKUPS += (HOPS, SKEW, LATEST, DATES, WORKS)


def help_for(commands: Sequence[Command]) -> Lookup:
    names = {"help", *(command.name for command in commands)}
    rows = [(command.example, command.summary) for command in commands if command.example]

    async def run(rest: str, context: LookupContext) -> Answer:
        asked_for = [row for row in rows if row[0].split()[0] == rest.lower()]
        prefix = "/k8snotes " if context.in_slack else ""
        blocks: list[Block] = [
            Heading("Kubernetes release notes, and what an upgrade will break"),
            Bullets([[code(prefix + example), f"  {summary}"] for example, summary in asked_for or rows]),
            Text([bold("Or ask"), "  ", joined(map(code, _QUESTIONS), " ")]),
            Text([bold("Filters"), "  ", joined(map(code, _FILTERS), " ")]),
        ]
        if context.in_slack:
            blocks.append(Aside("Only you see an answer until you share it. In a thread, mention me instead."))
        return Answer("How to use k8snotes", blocks)

    return Lookup("help", "help", "This list", run, lambda rest, _: not rest or rest.lower() in names)


_BY_NAME = {lookup.name: lookup for lookup in (*LOOKUPS, help_for(LOOKUPS))}


async def look_up(text: str, context: LookupContext) -> Result:
    """Answers a lookup, a question or a search."""
    parsed = parse_command(text, context, _BY_NAME)
    assert isinstance(parsed.command, Lookup)
    return with_remarks(Result.of(await parsed.command.run(parsed.rest, context)), parsed, context)


def with_remarks(result: Result, parsed: ParsedCommand, context: LookupContext) -> Result:
    """Says that the data is old, how a question was read, or which command may have been meant."""
    if parsed.command in LOOKUPS:
        result = with_data_age(result, context)
    hint = parsed.hint
    if parsed.asked:
        return _as_asked(result, parsed.question, parsed.asked)
    if hint and hint.example:
        example = f"/k8snotes {hint.example}" if context.in_slack else hint.example
        remark: Line = ["This was a search. For the ", code(hint.name), " command, try ", code(example), "."]
        return replace(result, answer=lambda: with_aside(result.answer(), remark))
    return result


def with_aside(answer: Answer, line: Line) -> Answer:
    return replace(answer, blocks=[Aside(line), *answer.blocks])


def _as_asked(result: Result, question: str, asked: Asked) -> Result:
    """Opens with the reply to the question, and ends with how it was read."""
    reply = result.replies().get(asked.claim) if asked.claim else None
    word = reply.word(asked.negated) if reply and asked.yes_or_no and not asked.fact_only else None

    def answer() -> Answer:
        found = with_reply(result.answer(), reply, word) if reply and (word or reply.line) else result.answer()
        read_as = Aside(["Read as ", code(asked.command), "."])
        instead = Controls([Button("Search instead", f"search {question}", "replace")])
        return replace(found, blocks=[*found.blocks, read_as, instead])

    reading = {"read_as": asked.command, "yes_or_no": word}
    return Result(answer, lambda: [document | reading for document in result.documents()], result.replies)
