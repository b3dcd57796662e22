"""`k8snotes upgrade`, `risks` and `fixed`."""

from typing import Annotated

import typer

from bot.commands.fixed import FIXED
from bot.commands.risks import RISKS
from bot.commands.upgrade import UPGRADE
from handlers.cli.session import AsJson, run_lookup

AsMarkdown = Annotated[bool, typer.Option("--markdown", help="Print a Markdown checklist, for a ticket.")]


def upgrade(
    words: Annotated[
        list[str],
        typer.Argument(metavar="FROM TO [FILTER]...", help="Two versions, then any of sig:node, component:kubelet."),
    ],
    as_json: AsJson = False,
    as_markdown: AsMarkdown = False,
) -> None:
    """What an upgrade brings and takes away, worst first."""
    run_lookup(UPGRADE, " ".join(words), as_json, as_markdown)


def risks(
    words: Annotated[list[str], typer.Argument(metavar="VERSION [FILTER]...", help="Such as 1.32.3.")],
    as_json: AsJson = False,
    as_markdown: AsMarkdown = False,
) -> None:
    """A version's CVEs, known regressions, patches behind and end of life."""
    run_lookup(RISKS, " ".join(words), as_json, as_markdown)


def fixed(
    subject: Annotated[str, typer.Argument(metavar="PR|CVE", help="Such as 136565, '#136565' or CVE-2025-5187.")],
    versions: Annotated[list[str], typer.Argument(metavar="VERSION...", help="Such as 1.34.1.")],
    as_json: AsJson = False,
) -> None:
    """Whether a version has a pull request's change or a CVE's fix: yes, no or unknown."""
    run_lookup(FIXED, " ".join([subject, *versions]), as_json)
