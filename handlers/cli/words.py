"""Words with no command before them, which are taken as Slack takes them."""

import asyncio
from typing import Annotated

import typer

from bot.commands.command import with_data_age
from bot.commands.parsing import parse_command
from bot.commands.running import result_of
from bot.commands.search import SEARCH, search_result
from bot.commands.table import COMMANDS
from handlers.cli.session import NEED_ONLY_NOTES, AsJson, load_context, print_result


def ask(
    words: Annotated[list[str], typer.Argument(help="What you would type after /k8snotes.")],
    as_json: AsJson = False,
    limit: Annotated[int | None, typer.Option(min=1, max=100_000, help="How many results a search prints.")] = None,
) -> None:
    """Take these words as Slack would. `ask` itself may be left out."""
    text = " ".join(words)
    context = load_context(text, only_notes=True, refresh=text.lower() != "status")
    parsed = parse_command(text, context, COMMANDS)
    if context.freshness.loading and parsed.command.name not in NEED_ONLY_NOTES:
        context = load_context(text)
        parsed = parse_command(text, context, COMMANDS)
    if limit and parsed.command is SEARCH:
        print_result(with_data_age(search_result(parsed.rest, context, limit), context), as_json)
    elif result := asyncio.run(result_of(parsed, context)):
        print_result(result, as_json)
