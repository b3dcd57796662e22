"""What a sync needs of the place that keeps its result: Redis for the bot, or the data folder for a terminal."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from bot.model.packing import PackedCatalog
from bot.model.source import Freshness, SourceState


@dataclass(frozen=True, slots=True)
class Head:
    """What is known of the stored catalog without loading it."""

    version: str | None  # None until a sync has found notes.
    builder: int  # The version of the code that last built it.
    freshness: Freshness


class CatalogStore(Protocol):
    """The current catalog, the parsed files that it was built from, and how fetching each of them last went."""

    async def read_head(self) -> Head: ...

    async def read_packed(self) -> PackedCatalog | None: ...

    async def read_ledger(self) -> bytes | None: ...

    async def read_states(self) -> dict[str, SourceState]: ...

    async def parsed_file_names(self) -> set[str]:
        """The files that were ever read with success."""

    async def read_parsed_files(self, names: Iterable[str]) -> dict[str, bytes]: ...

    def try_lease(self) -> AbstractAsyncContextManager[bool]:
        """Holds the sole right to publish. It gives False, at once, if another sync has that."""

    async def publish(
        self, head: Head, states: Mapping[str, SourceState], parsed: Mapping[str, bytes], packed: PackedCatalog | None
    ) -> None:
        """Adds what a sync found. Readers see all of it or none. With no `packed`, the catalog stays as it is."""

    async def pause_refreshing(self, duration: timedelta) -> None:
        """Tells lookups in a terminal not to ask upstream for a while."""

    async def is_refreshing_paused(self) -> bool: ...
