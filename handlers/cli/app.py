"""The commands, and the exit status of each kind of failure.

Importing takes most of a command's time, so only the module of the command that was typed is loaded.
"""

import asyncio
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib import import_module
from inspect import iscoroutinefunction
from typing import TYPE_CHECKING, Annotated, Any

from bot import __version__
from bot.errors import BadInput

if TYPE_CHECKING:
    from typer import Typer

# As the help lists them: each command, with its module in this package.
_GROUPS = {
    "Look things up": {
        "search": "search",
        "ask": "console",
        "show": "lookups",
        "release": "lookups",
        "feature": "lookups",
        "console": "console",
        "mcp": "bot",
    },
    "Plan an upgrade": {
        "plan": "upgrades",
        "upgrade": "upgrades",
        "check": "check",
        "scan": "scan",
        "risks": "upgrades",
        "fixed": "upgrades",
        "addon": "lookups",
        "addons": "lookups",
    },
    "Keep watches current": {"watches": "watch", "watch": "watch", "unwatch": "watch", "undo": "watch"},
    "Run the bot": {
        "manifest": "bot",
        "serve": "bot",
        "start": "console",
        "doctor": "operations",
        "outbox": "operations",
    },
    "Manage the data": {
        "status": "lookups",
        "sync": "sync",
        "dump": "lookups",
        "mirror": "sync",
        "export": "operations",
        "import": "operations",
        "erase": "operations",
    },
}
_TAKE_FLAGS_AS_WORDS = ("search", "ask", "upgrade")  # As in `search --rotate-certificates` and `upgrade 1.33 -> 1.34`.
# Each is one letter from a command, and no slip for it.
_ORDINARY_WORDS = {"gcp", "tcp", "map", "cp", "how", "can", "as", "ack", "task", "features", "plain", "plane", "vlan"}
_ORDINARY_WORDS |= {"patches", "matches", "batches", "catches", "watcher", "watchers", "watched"}


def _print_version(asked: bool) -> None:
    if asked:
        sys.stdout.write(f"k8snotes {__version__}\n")
        sys.exit()


def _application(typed: str | None) -> "Typer":
    from typer import Option, Typer

    def options(
        version: Annotated[bool, Option("--version", help="Print the version.", callback=_print_version)] = False,
    ) -> None:
        """Without a callback, Typer would also take a lone command for the whole program."""

    # A pretty traceback would print local variables, and with them secrets.
    app = Typer(
        help="Search Kubernetes release notes, and see what an upgrade will break.",
        callback=options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    commands = [(group, name, module) for group, names in _GROUPS.items() for name, module in names.items()]
    for group, name, module in [each for each in commands if each[1] == typed] or commands:
        function = getattr(import_module(f"handlers.cli.{module}"), "import_" if name == "import" else name)
        settings = {"ignore_unknown_options": name in _TAKE_FLAGS_AS_WORDS}
        app.command(name, rich_help_panel=group, context_settings=settings)(_blocking(function))
    return app


def _blocking(command: Callable[..., Any]) -> Callable[..., Any]:
    """Typer awaits nothing, so a command that is a coroutine is given an event loop."""
    if not iscoroutinefunction(command):
        return command
    return wraps(command)(lambda **options: asyncio.run(command(**options)))


def _is_question(first: str) -> bool:
    """Whether the command line opens with words, and not with a command, an option or a slip for a command."""
    names = [name for group in _GROUPS.values() for name in group]
    if first in names or first.startswith("-"):
        return False
    from rapidfuzz.distance import OSA

    return first.lower() in _ORDINARY_WORDS or all(OSA.distance(first.lower(), name) > 1 for name in names)


def main() -> None:
    try:
        _run()
    except Exception:  # Python itself would exit with 1, which a pipeline takes for "blocked".
        sys.excepthook(*sys.exc_info())
        sys.exit(3)


def _run() -> None:
    if sys.argv[1:] and _is_question(sys.argv[1]):
        sys.argv.insert(1, "ask")
    typed = next(iter(sys.argv[1:]), None)
    if typed == "serve":  # Until it takes the signals over, it has nothing to finish.
        for number in signal.SIGTERM, signal.SIGINT:
            signal.signal(number, lambda *_: os._exit(0))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A locale may have no badges or arrows.
    # Modules live as long as the process, so the collector need not walk them, now or at the exit.
    gc.disable()
    app = _application(typed)
    gc.freeze()
    gc.enable()

    from handlers.cli.session import failure_message, warn

    try:
        try:
            app()
        finally:
            with suppress(BrokenPipeError):  # A reader that has left must not turn a failure into success.
                print(end="", flush=True)  # noqa: T201  (Unlike `sys.stdout`, it copes with a closed output.)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the exit would try to write it again.
        if not isinstance(error, BrokenPipeError):  # As in `k8snotes dump | head`.
            warn(f"Reading or writing failed: {error.strerror or type(error).__name__}.")
            sys.exit(3)
    except Exception as error:
        message = failure_message(error)
        if message is None:
            raise
        warn(message)
        sys.exit(2 if isinstance(error, BadInput) else 3)
