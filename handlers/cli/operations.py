"""`doctor`, `export`, `import`, `erase` and `mirror`."""

import asyncio
import json
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from bot.errors import BadInput, Unavailable
from bot.settings import load_settings
from bot.store import installations
from bot.text import counted, some
from handlers.cli.bot import warn_of_failures
from handlers.cli.session import AsJson, checked_store, print_answer, print_json, warn
from handlers.cli.workspace import OnlyTeam, check_ids

if TYPE_CHECKING:
    from bot.model.backup import Backup
    from bot.sync.mirror import MirrorReport


def doctor(as_json: AsJson = False) -> None:
    """Check the tokens, scopes, sources and Redis, and say how to mend each."""
    from bot.commands.doctor import diagnose, doctor_answer

    diagnoses = asyncio.run(diagnose(load_settings()))
    if as_json:
        print_json({"checks": [each._asdict() for each in diagnoses]})
    else:
        print_answer(doctor_answer(diagnoses))
    if any(each.state == "failed" for each in diagnoses):
        raise typer.Exit(3)


def export(team: OnlyTeam = None) -> None:
    """Print a backup of subscriptions, watches and delivery positions. It holds no Slack token."""
    from bot.commands.backups import back_up

    async def run() -> "Backup":
        async with checked_store(load_settings()) as store:
            return await back_up(store)

    check_ids(None, team)
    backup = _only(team, asyncio.run(run()))
    try:
        # ASCII survives every shell's redirection. Closing the stream shows a full disk before success is reported.
        with open(sys.stdout.fileno(), "w", closefd=False) as output:
            output.write(json.dumps(msgspec.to_builtins(backup), indent=1) + "\n")
    except OSError as error:
        raise Unavailable(f"The export could not be written ({error.strerror}), so it is incomplete.") from None
    warn(f"Exported {_contents(backup)}.")


def import_(
    file: Annotated[str, typer.Argument(help="What `export` printed; - is standard input.")], team: OnlyTeam = None
) -> None:
    """Add a backup to the store. A bad one changes nothing."""
    from bot.commands.backups import restore
    from bot.notifications.backup_file import MAX_BYTES, read_backup

    check_ids(None, team)
    settings = load_settings()

    async def run(backup: "Backup") -> int:
        async with checked_store(settings) as store:
            changed = await restore(store, backup)
            teams = sorted({channel.team for channel in backup.channels}) if settings.many_workspaces else []
            if waiting := [team for team in teams if await installations.find(store, team) is None]:
                warn(f"Warning: posts wait until the app is installed in {some(waiting, 10)}.")
            return changed

    try:
        backup = _only(team, read_backup(_read(file, MAX_BYTES + 1), datetime.now(UTC)))
        changed = asyncio.run(run(backup))
    except BadInput as error:
        source = "standard input" if file == "-" else file
        raise BadInput(f"Nothing was imported from {source}: {str(error).rstrip('.')}.") from None
    typer.echo(f"Imported {_contents(backup)}. {counted(changed, 'channel')} changed.")


def erase(
    team: Annotated[str, typer.Option("--team", metavar="ID", help="The workspace's or the organisation's id.")],
    force: Annotated[bool, typer.Option("--force", help="Even if the bot has seen no uninstall.")] = False,
) -> None:
    """Erase all data of a workspace that removed the app, without waiting 30 days. It cannot be undone."""
    from bot.commands import uninstalling

    async def run() -> list[str]:
        async with checked_store(load_settings()) as store:
            gone = await installations.uninstalled(store)
            if team not in gone and not force:
                others = f" These have: {some(list(gone), 10)}." if gone else ""
                raise BadInput(f"{team} has not removed the app, so nothing was erased without --force.{others}")
            members = [name for name, org in (await installations.organisations(store)).items() if org == team]
            teams = [name for name in members if force or name in gone] + [team]
            for name in teams:
                await uninstalling.erase(store, name)
            return teams

    check_ids(None, team)
    typer.echo(f"Erased all data of {some(asyncio.run(run()), 10)}.")


def _only(team: str | None, backup: "Backup") -> "Backup":
    channels = tuple(channel for channel in backup.channels if team in (None, channel.team))
    if team and not channels:
        raise BadInput(f"No channel of {team} has subscriptions or watches.")
    uninstalled = {name: since for name, since in backup.uninstalled.items() if team in (None, name)}
    return msgspec.structs.replace(backup, channels=channels, uninstalled=uninstalled)


def _read(file: str, limit: int) -> bytes:
    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
            return stream.read(limit)
    except OSError as error:
        raise BadInput(f"it cannot be read ({error.strerror})") from None


def _contents(backup: "Backup") -> str:
    channels = backup.channels
    subscriptions = counted(sum(len(each.subscriptions) for each in channels), "subscription")
    watches = counted(sum(len(each.watches) for each in channels), "watch", "watches")
    return f"{subscriptions} and {watches} in {counted(len(channels), 'channel')}"


def mirror(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or one to update.")]) -> None:
    """Save upstream in the mirror layout, for air-gapped sites."""
    from bot.sources.fetch import open_origin
    from bot.sync.mirror import save_mirror

    settings = load_settings()

    async def run() -> "MirrorReport":
        async with open_origin(settings.mirror_address, github_token=settings.github_token) as origin:
            return await save_mirror(origin, folder)

    warn("Copying from K8SNOTES_MIRROR…" if settings.mirror else "Fetching from upstream…")
    report = asyncio.run(run())
    warn_of_failures("copy", report.failures)
    typer.echo(f"Saved {counted(report.saved, 'file')}; {report.unchanged:,} had not changed.")
    if report.failures:
        raise Unavailable(f"{counted(len(report.failures), 'file')} failed. No earlier copy of one was replaced.")
