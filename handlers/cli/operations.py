"""`doctor`, `export`, `import`, `erase` and `outbox`. Slow imports wait until they are needed."""

import asyncio
import json
import os
import sys
from datetime import UTC, datetime
from typing import Annotated

import msgspec
import typer

from bot.commands.backups import back_up, restore
from bot.data_settings import load_data_settings
from bot.errors import BadInput, Unavailable
from bot.model.backup import Backup
from bot.model.message import FailedPost
from bot.notifications.backup_file import MAX_BYTES, read_backup
from bot.render.answer import notice
from bot.render.outbox import outbox_answer, outbox_json
from bot.settings import Settings, load_settings
from bot.store import installations
from bot.store import outbox as stored
from bot.text import counted, some
from handlers.cli.options import OnlyTeam, team_option
from handlers.cli.session import (
    AsJson,
    checked_store,
    print_either,
    read_input,
    warn,
)


async def doctor(as_json: AsJson = False) -> None:
    """Check the tokens, scopes, sources and Redis, and say how to mend each."""
    from bot.commands.doctor import diagnose, doctor_answer

    diagnoses = await diagnose(load_settings())
    print_either(doctor_answer(diagnoses), {"checks": [each._asdict() for each in diagnoses]}, as_json)
    if any(each.state == "failed" for each in diagnoses):
        raise typer.Exit(3)


async def export(team: OnlyTeam = None) -> None:
    """Print a backup of subscriptions, watches and delivery positions. It holds no Slack token."""
    async with checked_store(load_data_settings()) as store:
        backup = _only(team, await back_up(store))
    try:
        # ASCII survives every shell's redirection. Closing the stream shows a full disk before success is reported.
        with os.fdopen(sys.stdout.fileno(), "w", closefd=False) as output:
            output.write(json.dumps(msgspec.to_builtins(backup), indent=1) + "\n")
    except OSError as error:
        raise Unavailable(f"The export could not be written ({error.strerror}), so it is incomplete.") from None
    warn(f"Exported {_contents(backup)}.")


def import_(
    file: Annotated[str, typer.Argument(help="What `export` printed; - is standard input.")], team: OnlyTeam = None
) -> None:
    """Add a backup to the store. A bad one changes nothing."""
    settings = load_settings()
    try:
        backup = _only(team, _read_backup(file))
        changed = asyncio.run(_restore(backup, settings))
    except BadInput as error:
        source = "standard input" if file == "-" else file
        raise BadInput(f"Nothing was imported from {source}: {str(error).rstrip('.')}.") from None
    typer.echo(f"Imported {_contents(backup)}. {counted(changed, 'channel')} changed.")


def _read_backup(file: str) -> Backup:
    try:
        return read_backup(read_input(file, MAX_BYTES), datetime.now(UTC))
    except OSError as error:
        raise BadInput(f"it cannot be read ({error.strerror})") from None


async def _restore(backup: Backup, settings: Settings) -> int:
    async with checked_store(settings.data) as store:
        changed = await restore(store, backup)
        teams = sorted({channel.team for channel in backup.channels}) if settings.many_workspaces else []
        if waiting := [team for team in teams if await installations.find(store, team) is None]:
            warn(f"Warning: posts wait until the app is installed in {some(waiting, 10)}.")
        return changed


def _only(team: str | None, backup: Backup) -> Backup:
    channels = tuple(channel for channel in backup.channels if team in (None, channel.team))
    if team and not channels:
        raise BadInput(f"No channel of {team} has subscriptions or watches.")
    uninstalled = {name: since for name, since in backup.uninstalled.items() if team in (None, name)}
    return msgspec.structs.replace(backup, channels=channels, uninstalled=uninstalled)


def _contents(backup: Backup) -> str:
    channels = backup.channels
    subscriptions = counted(sum(len(each.subscriptions) for each in channels), "subscription")
    watches = counted(sum(len(each.watches) for each in channels), "watch", "watches")
    return f"{subscriptions} and {watches} in {counted(len(channels), 'channel')}"


async def erase(
    team: Annotated[str, team_option("The workspace's or the organisation's id.")],
    force: Annotated[bool, typer.Option("--force", help="Even if the bot has seen no uninstall.")] = False,
) -> None:
    """Erase all data of a workspace that removed the app, without waiting 30 days. It cannot be undone."""
    from bot.commands import uninstalling

    async with checked_store(load_data_settings()) as store:
        gone = await installations.uninstalled(store)
        if team not in gone and not force:
            others = f" These have: {some(list(gone), 10)}." if gone else ""
            raise BadInput(f"{team} has not removed the app, so nothing was erased without --force.{others}")
        members = [name for name, org in (await installations.organisations(store)).items() if org == team]
        teams = [name for name in members if force or name in gone] + [team]
        for name in teams:
            await uninstalling.erase(store, name)
    typer.echo(f"Erased all data of {some(teams, 10)}.")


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
