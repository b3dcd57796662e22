"""Running a command, and what is said when it fails."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

from bot.commands.command import Command, Result
from bot.commands.context import Context
from bot.commands.parsing import ParsedCommand, parse_command
from bot.errors import Failure
from bot.render.answer import Answer, Aside, Button, Controls, Line, code, notice
from bot.store.connection import StoreError, describe

log = logging.getLogger(__name__)

_STORE_FAILED = "Redis cannot be reached, or refused this, so it was not done. If that lasts, the bot's log says why."
_STORE_AWAY = "Redis cannot be reached, so this could not be done. Try again shortly, or see /k8snotes status."
_FROM_MEMORY = "⚠️ Redis cannot be reached: this is from the notes last loaded, and watched clusters were not checked."


async def result_of(command: ParsedCommand, context: Context) -> Result | None:
    """What every surface shows. Raises whatever the command does. None means that a dialog opened."""
    found = await command.verb.run(command.rest, context)
    if found is None:
        return None
    result, hint = Result.of(found), command.hint
    if command.question:
        return replace(result, answer=lambda: _as_read(result.answer(), command))
    if hint and hint.example:
        return replace(result, answer=lambda: _with_aside(result.answer(), _hint(hint, context)))
    return result


async def run_command(
    text: str, context: Context, before_waiting: Callable[[], Awaitable[object]] | None = None
) -> Answer | None:
    """The one error boundary: whatever happens, the user gets an answer. None means that a dialog opened."""
    try:
        command = parse_command(text, context)
        if command.verb.slow and context.store_away:
            return notice(_STORE_AWAY)
        if command.verb.slow and before_waiting:
            await before_waiting()
        result = await result_of(command, context)
        answer = result.answer() if result else None
    except Exception as error:
        answer = explain(error)
    return _with_aside(answer, _FROM_MEMORY) if answer and context.store_away and context.loaded else answer


def explain(error: Exception) -> Answer:
    if isinstance(error, Failure):
        return notice(str(error))
    if isinstance(error, StoreError):
        log.warning("%s", describe(error))
        return notice(_STORE_FAILED)
    log.error("A command failed", exc_info=error)
    return notice("Something went wrong in k8snotes, so nothing was checked. Its log has the details.")


def _hint(verb: Command, context: Context) -> Line:
    example = f"/k8snotes {verb.example}" if context.caller else verb.example
    return ["This was a search. For the ", code(verb.name), " command, try ", code(example), "."]


def _as_read(answer: Answer, command: ParsedCommand) -> Answer:
    instead = Controls([Button("Search instead", f"search {command.question}", "replace")])
    read = ["Read as ", code(f"{command.verb.name} {command.rest}".strip()), "."]
    return replace(answer, blocks=[Aside(read), *answer.blocks, instead])


def _with_aside(answer: Answer, line: Line) -> Answer:
    return replace(answer, blocks=[Aside(line), *answer.blocks])
