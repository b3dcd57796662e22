"""The table of commands, which drives parsing, help and the console."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches

from bot.errors import BadInput, Failure
from bot.search.typed import undo_formatting
from bot.services import check, digests, lookups, subscriptions, upgrades, watches
from bot.services.context import Context
from bot.services.search import answer_search
from bot.services.verb import Verb
from bot.store.connection import StoreError, describe
from bot.views.answer import Answer, Aside, Line, code, notice
from bot.views.help import help_answer

log = logging.getLogger(__name__)

LONGEST_COMMAND = 40_000  # Slack's own limit on a message.
_STORE_FAILED = "Redis cannot be reached, or refused this, so it was not done. If that lasts, the bot's log says why."
_STORE_AWAY = "Redis cannot be reached, so this could not be done. The bot reconnects by itself; try again shortly."
_FROM_MEMORY = "⚠️ Redis cannot be reached: this is from the notes last loaded, and watched clusters were not checked."


async def _search(rest: str, context: Context) -> Answer:
    return answer_search(rest, context)


async def _help(rest: str, context: Context) -> Answer:
    rows = [(verb.example, verb.summary) for verb in VERBS.values() if verb.example and verb.name != "help"]
    return help_answer([row for row in rows if row[0].split()[0] == rest.lower()] or rows, bool(context.caller))


SEARCH = Verb("search", "cert rotation", "Search the notes, or paste an error", _search, lambda rest, _: bool(rest))
_HELP = Verb("help", "help", "This list", _help, lambda rest, _: not rest or rest.lower() in VERBS)
VERBS: dict[str, Verb] = {
    verb.name: verb
    for verb in (
        SEARCH,
        *lookups.VERBS,
        *upgrades.VERBS,
        *check.VERBS,
        *subscriptions.VERBS,
        *digests.VERBS,
        *watches.VERBS,
        _HELP,
    )
}


@dataclass(frozen=True, slots=True)
class Command:
    verb: Verb
    rest: str
    hint: Verb | None = None  # The verb that the user may have meant.


def parse_command(text: str, context: Context) -> Command:
    """A first word is a verb only when the rest fits it. Anything else is a search."""
    if len(text) > LONGEST_COMMAND:
        raise BadInput(f"That is over {LONGEST_COMMAND:,} characters. Paste only the lines that matter.")
    text = undo_formatting(text).strip().removeprefix("/k8snotes").strip()
    first, rest = [*text.split(maxsplit=1), "", ""][:2]
    if text.lower() in ("", "search", "--help", "-h", "?"):
        return Command(_HELP, "")
    verb = VERBS.get(first.lower())
    if verb and verb.fits(rest, context):
        return Command(verb, rest)
    if lookups.names_subject(text):
        return Command(lookups.SHOW, text)
    return Command(SEARCH, text, verb or _mistyped(first.lower(), rest, context))


def _mistyped(first: str, rest: str, context: Context) -> Verb | None:
    alike = [name for name in VERBS if name[0] == first[0] and abs(len(name) - len(first)) <= 1 and name != "search"]
    near = get_close_matches(first, alike, n=1, cutoff=0.8) if alike else []
    return VERBS[near[0]] if near and VERBS[near[0]].fits(rest, context) else None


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
        answer = await command.verb.run(command.rest, context)
        if answer and command.hint and command.hint.example:
            answer = _with_aside(answer, _hint(command.hint, context))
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


def _hint(verb: Verb, context: Context) -> Line:
    example = f"/k8snotes {verb.example}" if context.caller else verb.example
    return ["This was a search. For the ", code(verb.name), " command, try ", code(example), "."]


def _with_aside(answer: Answer, line: Line) -> Answer:
    return replace(answer, blocks=[Aside(line), *answer.blocks])
