"""`serve` and `mcp`, which start a server, and `manifest`."""

import gc
import json
import logging
from importlib.util import find_spec
from typing import Annotated

import typer

from bot.commands.manifest import manifest as app_manifest
from bot.data_settings import load_data_settings
from bot.errors import BadInput, Failure
from bot.settings import load_settings

_PLACEHOLDER = "https://k8snotes.example.com"


def serve() -> None:
    """Run the bot: with Socket Mode if SLACK_APP_TOKEN is set, else over HTTP."""
    import uvloop

    from handlers import server
    from handlers.logs import set_up_logging

    settings = load_settings()
    set_up_logging(settings)
    server.give_back_large_blocks()
    gc.set_threshold(5000, 4, 4)  # At the default, a collection interrupts almost every search, and frees little.
    try:
        uvloop.run(server.serve(settings))  # It handles a request with less CPU than the standard loop does.
    except Failure as error:
        if settings.log_format == "text":
            raise
        logging.getLogger(__name__).error("%s", error)  # A collector of JSON would drop the line that matters most.
        raise typer.Exit(2 if isinstance(error, BadInput) else 3) from None


def manifest(
    url: Annotated[str, typer.Option(help="The bot's public address, for HTTP instead of Socket Mode.")] = "",
    http: Annotated[bool, typer.Option("--http", help="For HTTP, with an address to fill in.")] = False,
    oauth: Annotated[
        bool, typer.Option("--oauth", help="For many workspaces. It is implied by SLACK_CLIENT_ID with no bot token.")
    ] = False,
    rotate_tokens: Annotated[
        bool, typer.Option("--rotate-tokens", help="With tokens that expire. Slack cannot turn this off again.")
    ] = False,
) -> None:
    """Print the Slack app's manifest."""
    url = url or (_PLACEHOLDER if http else "")
    if url and not url.startswith("https://"):
        raise BadInput("--url must start with https://, since Slack sends to no other address.")
    events = url.rstrip("/").removesuffix("/slack/events") + "/slack/events" if url else None
    settings, install_at = load_settings(), None
    if oauth or settings.many_workspaces:
        install_at = (events or settings.public_url or _PLACEHOLDER).removesuffix("/slack/events").rstrip("/")
    elif rotate_tokens:
        raise BadInput("--rotate-tokens needs --oauth: SLACK_BOT_TOKEN would expire after 12 hours.")
    typer.echo(json.dumps(app_manifest(events, install_at=install_at, rotate_tokens=rotate_tokens), indent=2))


async def mcp() -> None:
    """Offer the lookups and `check` to a coding agent: an MCP server on standard input and output."""
    if find_spec("mcp") is None:
        raise BadInput(
            "`k8snotes mcp` needs the extra `mcp`. Install k8snotes again from the same place with it, "
            "as in: pip install '.[mcp]'"
        )
    from handlers.mcp import build_server

    # An agent starts this in the user's project, whose .env may name that project's own Redis.
    await build_server(load_data_settings(read_env_file=False)).run_stdio_async()
