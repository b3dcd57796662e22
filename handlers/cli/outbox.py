"""`k8snotes outbox`."""

from typing import Annotated

import typer

from bot.data_settings import load_data_settings
from bot.errors import BadInput
from bot.model.message import FailedPost
from bot.render.answer import notice
from bot.render.outbox import outbox_answer, outbox_json
from bot.store import outbox as stored
from bot.text import counted
from handlers.cli.options import OnlyTeam
from handlers.cli.session import AsJson, checked_store, print_either


async def outbox(
    retry: Annotated[str | None, typer.Option(metavar="ID|all", help="Queue a failed post again.")] = None,
    discard: Annotated[str | None, typer.Option(metavar="ID|all", help="Drop a failed post.")] = None,
    as_json: AsJson = False,
    team: OnlyTeam = None,
) -> None:
    """Show the posts that wait for Slack or have failed, and the channels that are paused."""
    if retry is not None and discard is not None:
        raise BadInput("Choose one of --retry and --discard.")
    async with checked_store(load_data_settings()) as store:
        failures = [failure for failure in await stored.failures(store) if team in (None, failure.team)]
        if retry is not None:
            done = [each.post.id for each in _chosen(failures, retry) if await stored.retry(store, each)]
            print_either(notice(f"Retried {counted(len(done), 'post')}."), {"retried": done}, as_json)
        elif discard is not None:
            done = [each.post.id for each in _chosen(failures, discard) if await stored.discard(store, each)]
            print_either(notice(f"Discarded {counted(len(done), 'post')}."), {"discarded": done}, as_json)
        else:
            queues = [queue for queue in await stored.queues(store) if team in (None, queue.team)]
            pauses = {place: pause for place, pause in (await stored.pauses(store)).items() if team in (None, place[0])}
            print_either(outbox_answer(queues, pauses, failures), outbox_json(queues, pauses, failures), as_json)


def _chosen(failures: list[FailedPost], which: str) -> list[FailedPost]:
    chosen = [failure for failure in failures if which in ("all", failure.post.id)]
    if not chosen and which != "all":
        raise BadInput(f"No failed post has the id “{which[:40]}”. `k8snotes outbox` lists them.")
    return chosen
