"""`sync` and `mirror`, which need neither Redis nor the bot's settings."""

from pathlib import Path
from typing import Annotated

import typer

from bot.data_settings import DataSettings, load_data_settings
from bot.errors import Unavailable
from bot.text import counted
from handlers.cli.session import nothing_stored, open_catalogs, sync_with_progress, warn

_MOST_FAILURES = 20


async def sync() -> None:
    """Read upstream now: into Redis, or with no REDIS_URL into the data folder."""
    settings = load_data_settings()
    async with open_catalogs(settings) as catalogs:
        before = await catalogs.read_head()
        await sync_with_progress(catalogs, settings)
        after = await catalogs.read_head()
    if not settings.redis_url and (settings.data_dir / "redis").is_dir():
        await _sync_private_redis(settings)
    failures = after.freshness.failures
    _warn_of_failures("read", failures)
    _warn_of_failures("read", after.freshness.project_failures)
    if after.version is None:
        raise nothing_stored(settings, after.freshness)
    typer.echo("The notes are unchanged." if after.version == before.version else "The notes are updated.")
    if failures:
        raise Unavailable(f"{counted(len(failures), 'source')} failed. Nothing that was stored is lost.")


async def _sync_private_redis(settings: DataSettings) -> None:
    """It has a catalog of its own, which its subscriptions and watches are judged by."""
    try:
        async with open_catalogs(settings, in_redis=True) as catalogs:
            await sync_with_progress(catalogs, settings)
    except Unavailable as error:  # A pipeline may have cached the folder, and no longer install Redis.
        warn(f"Warning: the private Redis was not synced, which matters only to the bot. {error}")


async def mirror(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or one to update.")],
) -> None:
    """Save upstream in the mirror layout, for air-gapped sites."""
    from bot.sources.fetch import open_origin
    from bot.sources.table import is_core
    from bot.sync.mirror import save_mirror

    settings = load_data_settings()
    warn("Copying from K8SNOTES_MIRROR…" if settings.mirror else "Fetching from upstream…")
    async with open_origin(settings.mirror, github_token=settings.github_token) as origin:
        report = await save_mirror(origin, folder)
    _warn_of_failures("copy", report.failures)
    typer.echo(f"Saved {counted(report.saved, 'file')}; {report.unchanged:,} had not changed.")
    if any(map(is_core, report.failures)):
        raise Unavailable(f"{counted(len(report.failures), 'file')} failed. No earlier copy of one was replaced.")


def _warn_of_failures(verb: str, failures: dict[str, str]) -> None:
    for name, reason in sorted(failures.items())[:_MOST_FAILURES]:
        warn(f"Warning: could not {verb} {name}: {reason.rstrip('.')}.")
