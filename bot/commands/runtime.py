"""What a serving process gives to its listeners and jobs."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from slack_sdk.web.async_client import AsyncWebClient

from bot.commands.context import Caller, Context
from bot.commands.watch_reader import WatchReader
from bot.settings import Settings
from bot.slack.workspaces import Workspaces, open_workspaces
from bot.store.connection import Store
from bot.sync.loader import CatalogLoader


@dataclass(frozen=True, slots=True)
class Runtime:
    settings: Settings
    store: Store
    loader: CatalogLoader
    slack: AsyncWebClient  # Has no token where workspaces install the app: ask `workspaces` for a client.
    watches: WatchReader
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    workspaces: Workspaces = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "workspaces", open_workspaces(self.settings, self.store, self.slack))

    async def outsiders_context(self, team: str, channel: str, user: str, trigger: str | None = None) -> Context:
        """The public notes, and nothing of the workspace's."""
        slack = await self.workspaces.client(team)
        caller = Caller(team, channel, user, self.store, slack, False, trigger, outsider=True)
        return Context(self.loader.snapshot, self.loader.freshness, datetime.now(UTC), caller)

    async def context(
        self, team: str, channel: str, user: str, trigger: str | None = None, *, searching: bool = False
    ) -> Context:
        installation = await self.workspaces.find(team)
        may_edit = self.settings.may_edit(user, team, installation.enterprise if installation else None)
        caller = Caller(team, channel, user, self.store, await self.workspaces.client(team), may_edit, trigger)
        snapshot, freshness, now = self.loader.snapshot, self.loader.freshness, datetime.now(UTC)
        visible = (searching and self.watches.recent(team, channel)) or await self.watches.read(team, channel)
        if visible is None:
            return Context(snapshot, freshness, now, replace(caller, store=self.store.given_up()), store_away=True)
        return Context(snapshot, freshness, now, caller, *visible, public_url=self.settings.public_url)
