"""What a command is run against."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from bot.errors import Unavailable
from bot.model.catalog import Catalog
from bot.model.operations import Outage
from bot.model.source import Freshness
from bot.model.watch import Watch
from bot.render.answer import Answer
from bot.store.connection import Store
from bot.sync.snapshot import Snapshot

if TYPE_CHECKING:  # The command line starts faster without the Slack SDK.
    from slack_sdk.web.async_client import AsyncWebClient


@dataclass(frozen=True, slots=True)
class Caller:
    """Who asked in Slack, and where."""

    team: str
    channel: str
    user: str
    store: Store
    slack: "AsyncWebClient"
    may_edit: bool = True  # Whether the allow-list lets them change subscriptions and watches.
    trigger: str | None = None  # Opens a dialog, within three seconds.
    outsider: bool = False  # From another organisation, in a Slack Connect channel.


@dataclass(frozen=True, slots=True)
class Context:
    loaded: Snapshot | None  # None until the first sync has ended.
    freshness: Freshness
    now: datetime
    caller: Caller | None = None  # None in a terminal.
    watches: tuple[Watch, ...] = ()  # The channel's own clusters.
    shared_watches: tuple[Watch, ...] = ()  # Those that other channels let everyone look up by name.
    store_away: bool = False  # Redis did not answer, so the watches are unknown rather than none.
    public_url: str | None = None  # The bot's address, as clusters reach it.
    waiting: Callable[[Answer], Awaitable[object]] | None = None  # Says at once that the answer will take a while.
    outage: Outage | None = None  # In a terminal, where there is no caller whose store could be asked.

    @property
    def snapshot(self) -> Snapshot:
        if self.loaded is not None:
            return self.loaded
        if self.store_away:
            raise Unavailable("Redis cannot be reached, and no notes are loaded yet, so nothing was checked.")
        if self.freshness.failures and self.freshness.synced is None:
            raise Unavailable(
                "No release notes are stored, and upstream cannot be reached, so nothing was checked. "
                "The bot's operator can set K8SNOTES_MIRROR to a local copy."
            )
        raise Unavailable("The first sync is still reading the release notes. Try again in a minute.")

    @property
    def catalog(self) -> Catalog:
        return self.snapshot.catalog

    def cluster(self, name: str) -> Watch | None:
        return next((watch for watch in self.watches + self.shared_watches if watch.name == name.lower()), None)
