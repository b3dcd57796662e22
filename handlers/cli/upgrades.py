"""`k8snotes upgrade`, `risks` and `fixed`."""

import sys
from typing import Annotated

import typer

from bot.errors import BadInput
from bot.services import upgrades
from bot.services.questions import read_question
from bot.views.answer import Answer
from bot.views.fixed import fixed_json
from bot.views.risks import risks_json
from bot.views.terminal import to_markdown
from bot.views.upgrade_json import report_json
from handlers.cli.session import AsJson, load_context, print_answer, print_json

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
    _one_format(as_json, as_markdown)
    rest, context = " ".join(words), load_context()
    if as_json:
        print_json(report_json(upgrades.make_report(read_question(rest, context), context)))
    else:
        _print(upgrades.answer_upgrade(rest, context), as_markdown)


def risks(
    words: Annotated[list[str], typer.Argument(metavar="VERSION [FILTER]...", help="Such as 1.32.3.")],
    as_json: AsJson = False,
    as_markdown: AsMarkdown = False,
) -> None:
    """A version's CVEs, known regressions, patches behind and end of life."""
    _one_format(as_json, as_markdown)
    rest, context = " ".join(words), load_context()
    if as_json:
        question = read_question(rest, context)
        for chosen in upgrades.chosen_versions(question.words, context, "risks 1.34.2")[0]:
            print_json(risks_json(upgrades.risks_of(chosen, question, context)))
    else:
        _print(upgrades.answer_risks(rest, context), as_markdown)


def fixed(
    subject: Annotated[str, typer.Argument(metavar="PR|CVE", help="Such as 136565, '#136565' or CVE-2025-5187.")],
    versions: Annotated[list[str], typer.Argument(metavar="VERSION...", help="Such as 1.34.1.")],
    as_json: AsJson = False,
) -> None:
    """Whether a version has a pull request's change or a CVE's fix: yes, no or unknown."""
    rest, context = " ".join([subject, *versions]), load_context()
    if as_json:
        found, verdicts, _ = upgrades.judge_fix(rest, context)
        for chosen, verdict in verdicts:
            print_json(fixed_json(found, chosen, verdict))
    else:
        print_answer(upgrades.answer_fixed(rest, context))


def _one_format(as_json: bool, as_markdown: bool) -> None:
    if as_json and as_markdown:
        raise BadInput("Choose one of --json and --markdown.")


def _print(answer: Answer, as_markdown: bool) -> None:
    if as_markdown:
        sys.stdout.write(to_markdown(answer))
    else:
        print_answer(answer)
