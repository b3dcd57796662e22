"""The commands that need only a catalog, and what is added to their results. Nothing here imports a store."""

from dataclasses import replace

from bot.commands.addons import ADDON, ADDONS
from bot.commands.bundled import BUNDLED
from bot.commands.calendar import DATES, LATEST
from bot.commands.command import Lookup, LookupContext, Result, with_data_age
from bot.commands.feature import FEATURE
from bot.commands.fixed import FIXED
from bot.commands.help import help_for
from bot.commands.hops import HOPS
from bot.commands.parsing import ParsedCommand, parse_command
from bot.commands.questions.message import Asked
from bot.commands.release import RELEASE
from bot.commands.risks import RISKS
from bot.commands.search import SEARCH
from bot.commands.show import SHOW
from bot.commands.skew import SKEW
from bot.commands.support import SUPPORT
from bot.commands.upgrade import UPGRADE
from bot.commands.works import WORKS
from bot.render.answer import Answer, Aside, Button, Controls, Line, code
from bot.render.reply import with_reply

# In the order of the help.
LOOKUPS: tuple[Lookup, ...] = (SEARCH, SHOW, RELEASE, FEATURE, UPGRADE, RISKS, FIXED, SUPPORT, ADDON, ADDONS, BUNDLED)
# These answer questions. People reach them by asking, so the help shows questions and not their names.
LOOKUPS += (HOPS, SKEW, LATEST, DATES, WORKS)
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
