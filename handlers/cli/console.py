"""`ask` and `console`, which take what Slack takes, and `start`, which `make run` calls."""

import asyncio
import shutil
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated

import typer

from bot.commands.context import Context
from bot.commands.parsing import parse_command
from bot.commands.running import COMMANDS, result_of, run_command
from bot.commands.search import SEARCH, search_result
from bot.render.answer import Answer, Aside, Button, Text, bold, joined, notice
from bot.settings import Settings, load_settings
from handlers.cli.bot import serve
from handlers.cli.options import FleetChannel, Team, refuse_options
from handlers.cli.session import (
    NEED_ONLY_NOTES,
    AsJson,
    NothingStored,
    checked_store,
    context_from,
    load_context,
    print_answer,
    print_result,
    run_in_channel,
    warn,
    with_extent,
)

_FIRST_QUESTION = "cert rotation"
_REPORTS = ("upgrade", "risks", "release")
_EXAMPLE = Text(bold("Example data: these notes are invented, and say nothing of real Kubernetes."))


def ask(
    words: Annotated[list[str], typer.Argument(help="What you would type after /k8snotes.")],
    as_json: AsJson = False,
    limit: Annotated[int | None, typer.Option(min=1, max=100_000, help="How many results a search prints.")] = None,
    channel: FleetChannel = None,
    team: Team = None,
) -> None:
    """Take these words as Slack would. `ask` itself may be left out."""
    text = " ".join(words)

    async def answer(context: Context) -> None:
        parsed = parse_command(text.removesuffix(" --all"), context, COMMANDS)
        # Only a report takes `--all`. In `kubectl delete --all`, it is a word to search for.
        everything = text.endswith(" --all") and parsed.command.name in _REPORTS
        if text.endswith(" --all") and not everything:
            parsed = parse_command(text, context, COMMANDS)
        context = with_extent(context, everything, is_document=as_json)
        named = COMMANDS.get(words[0].lower())
        # An option that keeps a command's words from fitting it must not turn them into a search.
        if named and named.example and not (everything or named.fits(" ".join(words[1:]), context)):
            refuse_options(named.name, words)
        if limit and parsed.command is SEARCH:
            print_result(search_result(parsed.rest, context, limit), as_json)
        elif result := await result_of(parsed, context):
            print_result(result, as_json, channel=channel)

    refuse_options("ask", words, allow_flags=True)
    if channel or team:
        run_in_channel(answer, channel, team, text)
        return
    context = load_context(text, only_notes=True, refresh=text.lower() != "status")
    if context.freshness.loading and parse_command(text, context, COMMANDS).command.name not in NEED_ONLY_NOTES:
        context = load_context(text)
    asyncio.run(answer(context))


def console() -> None:
    """Try the bot with no workspace: type what you would type after /k8snotes."""
    with suppress(ImportError):
        import readline  # noqa: F401  (It gives the prompt a history.)
    prompt = _Prompt()
    warn(f"Try `{_FIRST_QUESTION}` or `help`. A number presses a button, and Ctrl-D leaves.")
    with suppress(EOFError, KeyboardInterrupt):
        while (line := input("/k8snotes " if sys.stdin.isatty() else "").strip()) not in ("exit", "quit"):
            if line:
                prompt.answer(line)


def start() -> None:
    """Serve if Slack is set up; else open the console, or with no terminal show one answer."""
    settings = load_settings()
    if settings.slack_bot_token or settings.slack_app_token or settings.many_workspaces:
        with suppress(NothingStored):  # A serving process goes on trying.
            asyncio.run(_first_sync(settings))
        serve()
    elif sys.stdin.isatty():
        warn(_how_to_connect())
        console()
    else:
        _Prompt(buttons=False).answer(_FIRST_QUESTION)
        print_answer(notice("\n", _how_to_connect()))


async def _first_sync(settings: Settings) -> None:
    """Here it shows its progress, which it would not in a serving process."""
    async with checked_store(settings.data) as store:
        await context_from(store, settings.data)


def _how_to_connect() -> str:
    program = "k8snotes" if shutil.which("k8snotes") else sys.argv[0]  # `make run` leaves it off PATH.
    return (
        f"To connect Slack, create an app at https://api.slack.com/apps from the output of `{program} manifest`, "
        "put its SLACK_BOT_TOKEN and SLACK_APP_TOKEN in .env, and start again."
    )


class _Prompt:
    def __init__(self, buttons: bool = True) -> None:
        self._buttons: list[Button] = []
        self._shows_buttons = buttons
        self._example = False
        try:
            self._context: Context = load_context(sync_interval=load_settings().sync_interval)
        except NothingStored as error:
            from bot.commands.example import example_context

            warn(f"{error} Going on with invented example data.")
            self._context, self._example = example_context(), True

    def answer(self, line: str) -> None:
        numbered = {str(number): button.command for number, button in enumerate(self._buttons, 1)}
        answer = asyncio.run(run_command(numbered.get(line, line), replace(self._context, now=datetime.now(UTC))))
        if answer is None:
            return
        self._buttons = [item for item in answer.controls if isinstance(item, Button) and item.mode != "share"]
        labels = [f"[{number}] {button.label}" for number, button in enumerate(self._buttons, 1)]
        footer = [Aside(joined(labels, "   "))] if labels and self._shows_buttons else []
        caution = [_EXAMPLE] if self._example else []
        print_answer(Answer(answer.summary, [*caution, *answer.blocks, *footer]))
