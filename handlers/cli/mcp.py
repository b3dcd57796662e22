"""`k8snotes mcp`."""

from importlib.util import find_spec

from bot.data_settings import load_data_settings
from bot.errors import BadInput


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
