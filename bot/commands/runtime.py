"""What a serving process gives to its listeners and jobs."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from slack_sdk.web.async_client import AsyncWebClient

from bot.commands.context import Caller, Context
from bot.settings import Settings
from bot.slack.workspaces import Workspaces, open_workspaces
from bot.store.connection import Store, StoreError
from bot.store.watches import Visible, visible_in
from bot.sync.loader import CatalogLoader

_REDIS_TIMEOUT = 1.5  # Of the three seconds in which Slack wants an answer.


def web_client(settings: Settings) -> AsyncWebClient:
    """With SLACK_BOT_TOKEN, if set. It never retries: the SDK would post a message again after a dropped connection."""
    token = settings.slack_bot_token.get_secret_value() if settings.slack_bot_token else None
    return AsyncWebClient(token, settings.slack_api_url, timeout=10, retry_handlers=[])


class WatchReader:
    """Commands that arrive together share a round trip. It starts after the last of them, so none gets stale data."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._batches: dict[str, tuple[set[str], asyncio.Task[dict[str, Visible]]]] = {}  # By workspace.

    async def read(self, team: str, channel: str) -> Visible | None:
        """None if Redis does not answer in time."""
        if team not in self._batches:
            self._batches[team] = set(), asyncio.create_task(self._read_batch(team))
        channels, task = self._batches[team]
        channels.add(channel)
        return (await asyncio.shield(task)).get(channel)

    async def _read_batch(self, team: str) -> dict[str, Visible]:
        channels, _ = self._batches.pop(team)
        try:
            async with asyncio.timeout(_REDIS_TIMEOUT):
                return await visible_in(self._store, team, list(channels))
        except (StoreError, TimeoutError):
            return {}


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

    def public_context(self, caller: Caller | None = None) -> Context:
        """The public notes, and nothing of any workspace's."""
        return Context(self.loader.snapshot, self.loader.freshness, datetime.now(UTC), caller=caller)

    async def outsiders_context(self, team: str, channel: str, user: str, trigger: str | None = None) -> Context:
        slack = await self.workspaces.client(team)
        return self.public_context(Caller(team, channel, user, self.store, slack, False, trigger, outsider=True))

    async def context(self, team: str, channel: str, user: str, trigger: str | None = None) -> Context:
        installation = await self.workspaces.find(team)
        may_edit = self.settings.may_edit(user, team, installation.enterprise if installation else None)
        caller = Caller(team, channel, user, self.store, await self.workspaces.client(team), may_edit, trigger)
        visible = await self.watches.read(team, channel)
        if visible is None:
            return replace(self.public_context(replace(caller, store=self.store.given_up())), store_away=True)
        own, shared = visible
        context = self.public_context(caller)
        return replace(context, watches=own, shared_watches=shared, public_url=self.settings.public_url)
