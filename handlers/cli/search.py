"""`k8snotes search`."""

import sys
from io import BufferedReader
from typing import Annotated, cast

import typer

from bot.commands.context import Context
from bot.commands.search import search_result
from bot.errors import BadInput
from bot.render.answer import notice
from bot.search.finder import PAGE
from bot.text import decode, decode_lines
from handlers.cli.options import refuse_options
from handlers.cli.session import AsJson, load_context, print_either, print_result


def search(
    words: Annotated[list[str] | None, typer.Argument(help="Words and filters, or - to read a log from stdin.")] = None,
    as_json: AsJson = False,
    batch: Annotated[bool, typer.Option("--batch", help="Read one query from each line of stdin.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="How many results to print.")] = PAGE,
) -> None:
    """Search the release notes, or paste an error."""
    if batch == bool(words):
        raise BadInput("Give words to search for, such as `cert rotation`, or else --batch and one query to a line.")
    refuse_options("search", words or (), allow_flags=True)
    context = load_context(" ".join(words or ()), only_notes=True)
    if batch:
        for line in decode_lines(cast(BufferedReader, sys.stdin.buffer)):
            _answer_line(line.rstrip("\r\n"), context, limit, as_json)
            sys.stdout.flush()
        return
    text = decode(sys.stdin.buffer.read(1_000_000)) if words == ["-"] else " ".join(words or ())
    print_result(search_result(text, context, limit), as_json)


def _answer_line(text: str, context: Context, limit: int, as_json: bool) -> None:
    """A bad line is answered too, so that the answers stay in step with the queries."""
    try:
        print_result(search_result(text, context, limit), as_json)
    except BadInput as error:
        print_either(notice(str(error)), {"query": text, "total": 0, "results": [], "error": str(error)}, as_json)
