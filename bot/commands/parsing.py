"""Which command some words are."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from bot.commands.command import Command, LookupContext
from bot.commands.feature import FEATURE, names_kep
from bot.commands.plan import is_about_fleet
from bot.commands.questions.courtesy import GREETING, is_small_talk, without_greetings
from bot.commands.questions.message import Asked
from bot.commands.questions.routing import route
from bot.commands.search import SEARCH
from bot.commands.show import SHOW, names_subject
from bot.errors import BadInput
from bot.search.query import undo_formatting

LONGEST_COMMAND = 40_000  # Slack's own limit on a message.
_ASKS_FOR_HELP = re.compile(r"(?:help me|what (?:can|do) you do|who are you|how do i use (?:you|this))[?!.]*", re.I)


@dataclass(frozen=True, slots=True)
class ParsedCommand:
    command: Command
    rest: str
    hint: Command | None = None  # The command that the user may have meant.
    question: str = ""  # What was typed, if it was a question that this command answers.
    asked: Asked | None = None  # How that question was read.


def parse_command(text: str, context: LookupContext, commands: Mapping[str, Command]) -> ParsedCommand:
    """A first word names a command only when the rest fits it. Anything else is a question, or else a search."""
    if len(text) > LONGEST_COMMAND:
        raise BadInput(f"That is over {LONGEST_COMMAND:,} characters. Paste only the lines that matter.")
    text = undo_formatting(text).strip().removeprefix("/k8snotes").strip()
    if is_small_talk(text):
        return ParsedCommand(GREETING, "")
    text = without_greetings(text)
    first, rest = [*text.split(maxsplit=1), "", ""][:2]
    if text.lower() in ("", "search", "--help", "-h", "?") or _ASKS_FOR_HELP.fullmatch(text):
        return ParsedCommand(commands["help"], "")
    if first.lower() == "upgrade" and "plan" in commands and is_about_fleet(rest, context):
        return ParsedCommand(commands["plan"], rest)  # So that it is acknowledged at once, as a plan is.
    named = commands.get(first.lower())
    if named and named.fits(rest, context):
        return ParsedCommand(named, rest)
    if names_subject(text):
        return ParsedCommand(SHOW, text)
    if names_kep(text):
        return ParsedCommand(FEATURE, text)
    if context.loaded and (asked := route(text, context)):
        name, _, words = asked.command.partition(" ")
        return ParsedCommand(commands[name], words, question=text, asked=asked)
    return ParsedCommand(SEARCH, text, named or _mistyped(first.lower(), rest, context, commands))


def _mistyped(first: str, rest: str, context: LookupContext, commands: Mapping[str, Command]) -> Command | None:
    alike = [name for name in commands if name[0] == first[0] and abs(len(name) - len(first)) <= 1 and name != "search"]
    near = get_close_matches(first, alike, n=1, cutoff=0.8) if alike else []
    return commands[near[0]] if near and commands[near[0]].fits(rest, context) else None
