"""Invented notes, for a console that cannot reach upstream. They are never stored."""

from datetime import UTC, datetime
from importlib.resources import files

from bot.catalog.build import build_catalog
from bot.commands.context import Context
from bot.model.ledger import Ledger
from bot.model.source import Freshness
from bot.search.index import SearchIndex
from bot.sources.table import parse_file
from bot.sync.snapshot import Snapshot


def example_context() -> Context:
    changelogs = [file for file in files(__name__).iterdir() if file.name.endswith(".md")]
    catalog = build_catalog(parse_file(f"changelogs/{file.name}", file.read_bytes()) for file in changelogs)
    snapshot = Snapshot("example", catalog, Ledger(), lambda: SearchIndex.open(catalog, None))
    return Context(snapshot, Freshness(), datetime.now(UTC))
