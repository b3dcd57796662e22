"""`k8snotes plan`, `upgrade`, `risks` and `fixed`."""

from typing import Annotated

import typer

from bot.commands.plan import PLAN
from bot.commands.risks import RISKS
from bot.commands.show import FIXED
from bot.commands.upgrade import UPGRADE
from handlers.cli.options import FleetChannel, Team, refuse_options
from handlers.cli.session import AsJson, Everything, run_lookup

AsMarkdown = Annotated[bool, typer.Option("--markdown", help="Print a Markdown checklist, for a ticket.")]
_VERSIONS = "Such as 1.34.1. With --channel, clusters too, and by default all of them."


def plan(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CLUSTER]... [TARGET]", help="By default, every cluster, as far as support needs."),
    ] = None,
    as_json: AsJson = False,
    as_markdown: AsMarkdown = False,
    channel: FleetChannel = None,
    team: Team = None,
) -> None:
    """Which clusters to upgrade first, and each one's steps."""
    run_lookup(PLAN, " ".join(words or ()), as_json, as_markdown, channel, team)


def upgrade(
    words: Annotated[
        list[str],
        typer.Argument(metavar="FROM TO [FILTER]...", help="Two versions or clusters, then any such as sig:node."),
    ],
    as_json: AsJson = False,
    as_markdown: AsMarkdown = False,
    channel: FleetChannel = None,
    team: Team = None,
    everything: Everything = False,
) -> None:
    """What an upgrade brings and takes away, worst first."""
    refuse_options("upgrade", words)
    run_lookup(UPGRADE, " ".join(words), as_json, as_markdown, channel, team, everything)


def risks(
    words: Annotated[list[str] | None, typer.Argument(metavar="VERSION [FILTER]...", help=_VERSIONS)] = None,
    as_json: AsJson = False,
    as_markdown: AsMarkdown = False,
    channel: FleetChannel = None,
    team: Team = None,
    everything: Everything = False,
) -> None:
    """A version's CVEs, known regressions, patches behind and end of life."""
    run_lookup(RISKS, " ".join(words or ()), as_json, as_markdown, channel, team, everything)


def fixed(
    subject: Annotated[str, typer.Argument(metavar="PR|CVE", help="Such as 136565, '#136565' or CVE-2025-5187.")],
    versions: Annotated[list[str] | None, typer.Argument(metavar="VERSION...", help=_VERSIONS)] = None,
    as_json: AsJson = False,
    channel: FleetChannel = None,
    team: Team = None,
) -> None:
    """Whether a version has a pull request's change or a CVE's fix: yes, no or unknown."""
    run_lookup(FIXED, " ".join([subject, *(versions or ())]), as_json, channel=channel, team=team)
