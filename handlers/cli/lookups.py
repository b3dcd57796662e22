"""`show`, `release`, `status` and `dump`."""

from typing import Annotated

import typer

from bot.errors import BadInput
from bot.services import lookups
from bot.views.change import change_json
from bot.views.release import release_json
from bot.views.show import show_json
from bot.views.status import status_answer, status_json
from handlers.cli.session import AsJson, load_context, print_answer, print_json


def show(
    subject: Annotated[str, typer.Argument(help="A PR's number or address, or a CVE.")], as_json: AsJson = False
) -> None:
    """One change or CVE in full."""
    context = load_context()
    found = lookups.find_subject(subject, context)
    if as_json and found.only_mentioned:
        raise BadInput(f"{found.name} has no release note of its own. Leave out --json to see the notes that name it.")
    if as_json:
        print_json(show_json(found.changes, found.cve))
    else:
        print_answer(lookups.answer_subject(found, context))


def release(
    version: Annotated[str, typer.Argument(help="By default, the newest patch of each supported minor.")] = "",
    as_json: AsJson = False,
) -> None:
    """What matters in a release."""
    context = load_context()
    if not as_json:
        print_answer(lookups.answer_release(version, context))
    elif version:
        print_json(release_json(lookups.find_release(version, context)[0]))
    else:
        print_json({"releases": [release_json(found) for found in lookups.newest_releases(context)]})


def status(as_json: AsJson = False) -> None:
    """What the data covers, its age, and the sources that failed."""
    context = load_context()
    if as_json:
        print_json(status_json(context.catalog, context.freshness))
    else:
        print_answer(status_answer(context.catalog, context.freshness, context.now, []))


def dump() -> None:
    """Print every change, one JSON object to a line."""
    for change in load_context().catalog.changes:
        print_json(change_json(change))
