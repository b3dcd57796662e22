"""The commands, and the exit status of each kind of failure."""

import os
import sys

import typer

from bot.errors import BadInput, Failure
from bot.store.connection import StoreError, describe
from handlers.cli import bot, check, console, lookups, operations, outbox, search, watch, upgrades
from handlers.cli.session import warn

# A pretty traceback would print local variables, and with them secrets.
app = typer.Typer(
    help="Search Kubernetes release notes, and see what an upgrade will break.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(context_settings=search.TAKES_FLAGS_AS_WORDS)(search.search)
for _command in (
    lookups.show,
    lookups.release,
    upgrades.risks,
    upgrades.fixed,
    check.check,
    lookups.status,
    lookups.dump,
    bot.sync,
    bot.serve,
    watch.watch,
    watch.unwatch,
    outbox.outbox,
    bot.manifest,
    operations.doctor,
    operations.export,
    operations.mirror,
    console.console,
    console.start,
):
    app.command()(_command)
app.command("import")(operations.import_)
app.command(context_settings={"ignore_unknown_options": True})(upgrades.upgrade)  # `->` may join the versions.


def main() -> None:
    try:
        app()
    except Failure as error:
        warn(str(error))
        sys.exit(2 if isinstance(error, BadInput) else 3)
    except StoreError as error:
        warn(describe(error))
        sys.exit(3)
    except BrokenPipeError:  # As in `k8snotes dump | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
