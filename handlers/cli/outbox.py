"""`k8snotes outbox`."""

import asyncio
from typing import Annotated

import typer

from bot.errors import BadInput
from bot.model.message import FailedPost
from bot.render.answer import notice
from bot.render.outbox import outbox_answer, outbox_json
from bot.settings import load_settings
from bot.store import outbox as stored
from bot.store.connection import Store
from bot.text import counted
from handlers.cli.session import AsJson, checked_store, print_answer, print_json
from handlers.cli.workspace import OnlyTeam, check_ids


def outbox(
    retry: Annotated[str | None, typer.Option(metavar="ID|all", help="Queue a failed post again.")] = None,
    discard: Annotated[str | None, typer.Option(metavar="ID|all", help="Drop a failed post.")] = None,
    as_json: AsJson = False,
    team: OnlyTeam = None,
) -> None:
    """Show the posts that wait for Slack or have failed, and the channels that are paused."""
    check_ids(None, team)
    if retry is not None and discard is not None:
        raise BadInput("Choose one of --retry and --discard.")

    async def run() -> None:
        async with checked_store(load_settings()) as store:
            if retry is not None:
                return await _retry_or_discard(store, retry, "retried", as_json, team)
            if discard is not None:
                return await _retry_or_discard(store, discard, "discarded", as_json, team)
            state = (
                [queue for queue in await stored.queues(store) if team in (None, queue.team)],
                {place: pause for place, pause in (await stored.pauses(store)).items() if team in (None, place[0])},
                await _failures(store, team),
            )
        return print_json(outbox_json(*state)) if as_json else print_answer(outbox_answer(*state))

    asyncio.run(run())


async def _failures(store: Store, team: str | None) -> list[FailedPost]:
    return [failure for failure in await stored.failures(store) if team in (None, failure.team)]


async def _retry_or_discard(store: Store, which: str, outcome: str, as_json: bool, team: str | None) -> None:
    chosen = [failure for failure in await _failures(store, team) if which in ("all", failure.post.id)]
    if not chosen and which != "all":
        raise BadInput(f"No failed post has the id “{which[:40]}”. `k8snotes outbox` lists them.")
    act = stored.retry if outcome == "retried" else stored.discard
    done = [failure.post.id for failure in chosen if await act(store, failure)]
    if as_json:
        print_json({outcome: done})
    else:
        print_answer(notice(f"{outcome.capitalize()} {counted(len(done), 'post')}."))
