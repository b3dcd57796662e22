"""Every command by its name, running one, and what is said when it fails."""

import logging
from collections.abc import Awaitable, Callable

from bot.commands import acks, check, connect, status, subscriptions, watches, weekly_plan
from bot.commands.command import Command, Result
from bot.commands.context import Context
from bot.commands.lookups import LOOKUPS, help_for, with_aside, with_remarks
from bot.commands.parsing import ParsedCommand, parse_command
from bot.errors import Failure
from bot.render.answer import Answer, notice
from bot.store.connection import StoreError, describe

_IN_HELP_ORDER = (
    *LOOKUPS,
    weekly_plan.PLAN_IN_SLACK,
    status.STATUS,
    check.CHECK,
    *subscriptions.COMMANDS,
    *watches.COMMANDS,
    *acks.COMMANDS,
    *connect.COMMANDS,
)
COMMANDS: dict[str, Command] = {command.name: command for command in (*_IN_HELP_ORDER, help_for(_IN_HELP_ORDER))}

log = logging.getLogger(__name__)

_STORE_FAILED = "Redis cannot be reached, or refused this, so it was not done. If that lasts, the bot's log says why."
_STORE_AWAY = "Redis cannot be reached, so this could not be done. Try again shortly, or see /k8snotes status."
_FROM_MEMORY = "⚠️ Redis cannot be reached: this is from the notes last loaded, and watched clusters were not checked."


async def result_of(parsed: ParsedCommand, context: Context) -> Result | None:
    """What every surface shows. Raises whatever the command does. None means that a dialog opened."""
    found = await parsed.command.run(parsed.rest, context)
    return None if found is None else with_remarks(Result.of(found), parsed, context)


async def run_command(
    text: str, context: Context, on_parsed: Callable[[Command], Awaitable[object]] | None = None
) -> Answer | None:
    """The one error boundary: whatever happens, the user gets an answer. None means that a dialog opened."""
    try:
        parsed = parse_command(text, context, COMMANDS)
        if on_parsed:
            await on_parsed(parsed.command)
        if parsed.command.slow and context.store_away:
            return notice(_STORE_AWAY)
        result = await result_of(parsed, context)
        answer = result.answer() if result else None
    except Exception as error:
        answer = explain(error)
    return with_aside(answer, _FROM_MEMORY) if answer and context.store_away and context.loaded else answer


def explain(error: Exception) -> Answer:
    if isinstance(error, Failure):
        return notice(str(error))
    if isinstance(error, StoreError):
        log.warning("%s", describe(error))
        return notice(_STORE_FAILED)
    log.error("A command failed", exc_info=error)
    return notice("Something went wrong in k8snotes, so nothing was checked. Its log has the details.")
