"""`show`, `release`, `feature`, `addon`, `addons`, `status` and `dump`."""

from typing import Annotated

import typer

from bot.commands.addons import ADDON, ADDONS
from bot.commands.feature import FEATURE
from bot.commands.release import RELEASE
from bot.commands.show import SHOW
from bot.commands.status import STATUS
from bot.render.change import change_json
from handlers.cli.options import FleetChannel, Team
from handlers.cli.session import AsJson, Everything, load_context, print_json, run_lookup


def show(
    subject: Annotated[str, typer.Argument(help="A PR's number or address, or a CVE.")], as_json: AsJson = False
) -> None:
    """One change or CVE in full."""
    run_lookup(SHOW, subject, as_json)


def release(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[VERSION] [section:NAME]", help="By default, the newest patch of each supported minor."
        ),
    ] = None,
    as_json: AsJson = False,
    everything: Everything = False,
) -> None:
    """What matters in a release."""
    run_lookup(RELEASE, " ".join(words or ()), as_json, everything=everything)


def feature(
    words: Annotated[list[str], typer.Argument(help="A feature gate, a KEP's number, or a description.")],
    as_json: AsJson = False,
) -> None:
    """A feature's stage and default in each minor, its KEP and its notes."""
    run_lookup(FEATURE, " ".join(words), as_json)


def addon(
    words: Annotated[list[str], typer.Argument(help="As in: cert-manager 1.18.2 on 1.34. Only the name is needed.")],
    as_json: AsJson = False,
    channel: FleetChannel = None,
    team: Team = None,
) -> None:
    """Whether an add-on supports a Kubernetes version, and which of its versions does."""
    run_lookup(ADDON, " ".join(words), as_json, channel=channel, team=team)


def addons(
    cluster: Annotated[str, typer.Argument(help="A watched cluster.")] = "",
    as_json: AsJson = False,
    channel: FleetChannel = None,
    team: Team = None,
) -> None:
    """The add-ons that are known, or those of a cluster."""
    run_lookup(ADDONS, cluster, as_json, channel=channel, team=team)


def status(as_json: AsJson = False) -> None:
    """What the data covers, its age, and the sources that failed."""
    run_lookup(STATUS, "", as_json)


def dump() -> None:
    """Print every change, one JSON object to a line."""
    for change in load_context(refresh=False).catalog.changes:
        print_json(change_json(change))
