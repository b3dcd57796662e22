"""The commands that need only a catalog, and what is added to their results. Nothing here imports a store."""

from dataclasses import replace

from bot.commands.addons import ADDON, ADDONS
from bot.commands.bundled import BUNDLED
from bot.commands.command import Lookup, LookupContext, Result, with_data_age
from bot.commands.feature import FEATURE
from bot.commands.fixed import FIXED
from bot.commands.help import help_for
from bot.commands.parsing import ParsedCommand, parse_command
from bot.commands.release import RELEASE
from bot.commands.risks import RISKS
from bot.commands.search import SEARCH
from bot.commands.show import SHOW
from bot.commands.support import SUPPORT
from bot.commands.upgrade import UPGRADE
from bot.render.answer import Answer, Aside, Button, Controls, Line, code

# In the order of the help.
LOOKUPS = (SEARCH, SHOW, RELEASE, FEATURE, UPGRADE, RISKS, FIXED, SUPPORT, ADDON, ADDONS, BUNDLED)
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
    if parsed.question:
        return replace(result, answer=lambda: _as_read(result.answer(), parsed))
    if hint and hint.example:
        example = f"/k8snotes {hint.example}" if context.in_slack else hint.example
        remark: Line = ["This was a search. For the ", code(hint.name), " command, try ", code(example), "."]
        return replace(result, answer=lambda: with_aside(result.answer(), remark))
    return result


def with_aside(answer: Answer, line: Line) -> Answer:
    return replace(answer, blocks=[Aside(line), *answer.blocks])


def _as_read(answer: Answer, parsed: ParsedCommand) -> Answer:
    read_as = Aside(["Read as ", code(f"{parsed.command.name} {parsed.rest}".strip()), "."])
    instead = Controls([Button("Search instead", f"search {parsed.question}", "replace")])
    return replace(answer, blocks=[read_as, *answer.blocks, instead])
