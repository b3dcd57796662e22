"""What `check` and `scan` offer to a pipeline: formats, findings to ignore, and an exit status."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bot.check.verdict import EXIT_STATUS, Verdict
from bot.commands.command import Result
from bot.errors import BadInput, Failure
from bot.render.answer import Answer, notice
from bot.render.ci import to_annotations, to_sarif
from bot.render.terminal import to_markdown
from handlers.cli.session import print_json, print_result

_SUMMARY_BYTES = 1_000_000  # GitHub drops a step's summary that is over 1 MiB.


class FailOn(StrEnum):
    BREAKS = "breaks"
    REVIEW = "review"
    LATER = "later"

    def fails(self, severities: Iterable[str]) -> bool:
        order = list(FailOn)
        return not set(order[: order.index(self) + 1]).isdisjoint(severities)


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    SARIF = "sarif"


AsFormat = Annotated[Format | None, typer.Option("--format", help="github writes annotations and a job summary.")]
Ignore = Annotated[
    list[str] | None, typer.Option(metavar="SUBJECT", help="Leave out findings about this; * is any text. Repeatable.")
]


def chosen_format(asked: Format | None, as_json: bool) -> Format:
    if as_json and asked not in (None, Format.JSON):
        raise BadInput(f"Choose one of --json and --format {asked}.")
    return Format.JSON if as_json else asked or Format.TEXT


def print_report(result: Result, form: Format) -> None:
    if form in (Format.TEXT, Format.JSON):
        print_result(result, form == Format.JSON)
        return
    summary, (report,) = result.answer().summary, result.json()
    if form == Format.SARIF:
        print_json(to_sarif(summary, report))
    else:
        sys.stdout.writelines(f"{line}\n" for line in to_annotations(summary, report))
        _add_job_summary(result.answer())


@contextmanager
def failure_in_job_summary(form: Format) -> Iterator[None]:
    """A run that ends with no report says why, in the place where its reader looks for the report."""
    try:
        yield
    except Failure as failure:
        if form == Format.GITHUB:
            _add_job_summary(notice(f"Not checked. {failure}"))
        raise


def _add_job_summary(answer: Answer) -> None:
    if not (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    markdown = to_markdown(answer)
    if len(encoded := markdown.encode(errors="replace")) > _SUMMARY_BYTES:
        encoded = encoded[:_SUMMARY_BYTES].rpartition(b"\n")[0] + b"\n\nThe rest is in the step's log.\n"
    with Path(path).open("ab") as summary:
        summary.write(encoded)


def exit_with_verdict(verdict: Verdict, fails: bool) -> None:
    """`fails` says that an option such as `--fail-on review` asks for the status of a blocked upgrade."""
    if status := EXIT_STATUS["blocked" if fails else verdict]:
        raise typer.Exit(status)
