"""Words with no command before them, which are taken as Slack takes them."""

import asyncio
from typing import Annotated

import typer

from bot.commands.parsing import parse_command
from bot.commands.running import result_of
from bot.commands.search import SEARCH, search_result
from bot.commands.table import COMMANDS
from handlers.cli.session import LOOKUPS, AsJson, load_context, print_result


def ask(
    words: Annotated[list[str], typer.Argument(help="What you would type after /k8snotes.")],
    as_json: AsJson = False,
    limit: Annotated[int | None, typer.Option(min=1, max=100_000, help="How many results a search prints.")] = None,
) -> None:
    """Take these words as Slack would. `ask` itself may be left out."""
    context = load_context(lookup=True)
    command = parse_command(" ".join(words), context, COMMANDS)
    if context.freshness.loading and command.command.name not in LOOKUPS:
        context = load_context()
        command = parse_command(" ".join(words), context, COMMANDS)
    if limit and command.command is SEARCH:
        print_result(search_result(command.rest, context, limit), as_json)
    elif result := asyncio.run(result_of(command, context)):
        print_result(result, as_json)
