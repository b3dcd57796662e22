"""Which installation serves a workspace: the one bot token's, or one that came by OAuth."""

import asyncio
import logging
import time
from collections.abc import Collection
from contextlib import suppress

import aiohttp
from msgspec.structs import replace
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.model.installation import Installation
from bot.settings import Settings
from bot.store import installations
from bot.store.connection import Store, StoreError

log = logging.getLogger(__name__)

_CACHE_SECONDS = 3.0  # Seconds for which a replica may miss that another has changed an installation.
_ROTATE_AHEAD = 2 * 3600
_REQUEST_WAIT = 1.0  # Of the three seconds in which Slack wants an answer.
_ROTATION_WAIT = 12.0  # Longer than a call to Slack may take.
_NO_ANSWER = (SlackApiError, aiohttp.ClientError, OSError)


class OneWorkspace:
    """With SLACK_BOT_TOKEN, which serves whoever asks."""

    def __init__(self, slack: AsyncWebClient) -> None:
        self._slack = slack
        self._installation = Installation("", slack.token or "")
        self._last_asked = -float("inf")

    def introduce(self, identity: AsyncSlackResponse) -> None:
        """Takes Slack's answer to `auth.test`."""
        self._installation = replace(
            self._installation,
            id=identity.get("team_id") or "",
            enterprise=identity.get("enterprise_id"),
            bot_id=identity.get("bot_id"),
            bot_user=identity.get("user_id"),
        )

    async def find(self, team: str) -> Installation:
        """Slack being out of reach is no reason to refuse a search, so who the bot is may be unknown."""
        if not self._installation.bot_user and time.monotonic() - self._last_asked > _CACHE_SECONDS:
            self._last_asked = time.monotonic()
            with suppress(*_NO_ANSWER):
                self.introduce(await asyncio.wait_for(self._slack.auth_test(), _REQUEST_WAIT))
        return self._installation

    async def client(self, team: str) -> AsyncWebClient:
        return self._slack


class ManyWorkspaces:
    """With SLACK_CLIENT_ID and SLACK_CLIENT_SECRET."""

    def __init__(self, settings: Settings, store: Store, slack: AsyncWebClient, *, hurried: bool = False) -> None:
        """Unless `hurried`, it waits for each refresh: a process that ended during one would lose the new token."""
        from bot.slack.vault import Vault  # Its library takes 7 MB, which a bot for one workspace is spared.

        self._settings, self._store, self._slack, self._vault = settings, store, slack, Vault(settings)
        self._cached: dict[str, tuple[float, Installation]] = {}
        self._rotations: dict[str, tuple[asyncio.Task[None], float]] = {}  # Each with the end of the wait for it.
        self._rotation_wait = _REQUEST_WAIT if hurried else _ROTATION_WAIT

    async def find(self, team: str) -> Installation | None:
        """By a workspace's id or an organisation's. While Redis is away, the one last seen."""
        cached_at, installation = self._cached.get(team, (0.0, None))
        if installation and time.monotonic() - cached_at < _CACHE_SECONDS and not _expires_within(installation, 0):
            return installation
        try:
            async with asyncio.timeout(_REQUEST_WAIT if installation else None):
                sealed = await installations.find(self._store, team)
        except (StoreError, TimeoutError):
            if installation is None:
                raise
        else:
            installation = await self._rotated(sealed) if sealed else None
        if installation:
            self._cached[team] = time.monotonic(), installation
        else:
            self._cached.pop(team, None)
        return installation

    async def client(self, team: str) -> AsyncWebClient:
        """With no installation it has no token, and Slack refuses its calls."""
        installation = await self.find(team)
        # An organisation's token has to be told which workspace is meant.
        team_id = team if installation and installation.is_org_wide and team != installation.id else None
        return AsyncWebClient(
            installation.token if installation else None,
            self._slack.base_url,
            self._slack.timeout,
            team_id=team_id,
            retry_handlers=[],
        )

    async def everyone(self) -> dict[str, Installation | None]:
        """None for one that no key decrypts."""
        return {name: self._vault.open(sealed) for name, sealed in (await installations.load_all(self._store)).items()}

    async def add(self, installation: Installation) -> None:
        await installations.save(self._store, installation.id, self._vault.seal(installation))
        self._cached.clear()
        if installation.is_org_wide:
            # Those that Slack does not list now are learnt from its events and commands.
            with suppress(*_NO_ANSWER):
                async for page in await self._slack.auth_teams_list(token=installation.token, limit=1000):
                    await self.cover(installation.id, [team["id"] for team in page.get("teams") or ()])

    async def cover(self, org: str, teams: Collection[str]) -> None:
        await installations.cover(self._store, org, teams)
        for team in teams:
            self._cached.pop(team, None)

    async def remove(self, name: str) -> None:
        await installations.remove(self._store, name)
        self._cached.clear()

    async def uncover(self, org: str, team: str) -> None:
        await installations.uncover(self._store, team)
        await installations.unpin_channels(self._store, org, team)
        self._cached.pop(team, None)

    async def reseal(self) -> None:
        """Encrypts every installation under the first key, so that the others can be dropped."""
        for name, sealed in (await installations.load_all(self._store)).items():
            if installation := self._vault.open(sealed):
                await installations.replace(self._store, name, sealed, self._vault.seal(installation))
            else:
                log.error("No key decrypts the installation of %s; `k8snotes doctor` says what to do", name)

    async def rotate_due(self) -> None:
        """Or else a quiet workspace's token would have expired just when someone needs it."""
        for sealed in (await installations.load_all(self._store)).values():
            await self._rotated(sealed)

    async def finish(self, seconds: float) -> None:
        """Waits for the refreshes under way, whose old refresh tokens are spent."""
        if self._rotations:
            await asyncio.wait([rotation for rotation, _ in self._rotations.values()], timeout=seconds)

    async def _rotated(self, sealed: bytes) -> Installation | None:
        old = self._vault.open(sealed)
        if old is None or not _expires_within(old, _ROTATE_AHEAD):
            return old
        if old.id not in self._rotations:
            rotation = asyncio.create_task(self._rotate(old))
            rotation.add_done_callback(lambda _: self._rotations.pop(old.id))
            self._rotations[old.id] = rotation, time.monotonic() + self._rotation_wait
        rotation, deadline = self._rotations[old.id]  # One request gets here several times.
        await asyncio.wait([rotation], timeout=max(0, deadline - time.monotonic()))
        with suppress(StoreError):
            return self._vault.open(await installations.find(self._store, old.id) or sealed)
        return old

    async def _rotate(self, old: Installation) -> None:
        client_id, secret = self._settings.slack_client_id, self._settings.slack_client_secret
        assert client_id
        assert secret
        try:
            # Another replica may have finished just before this one's claim.
            if not await installations.claim_rotation(self._store, old.id) or not await self._stored_as(old):
                return
            reply = await self._slack.oauth_v2_access(
                client_id=client_id,
                client_secret=secret.get_secret_value(),
                grant_type="refresh_token",
                refresh_token=old.refresh_token,
            )
        except (*_NO_ANSWER, StoreError) as error:
            log.warning("The token of %s was not refreshed (%s); trying again soon", old.id, type(error).__name__)
            return
        expires = int(time.time()) + int(reply["expires_in"])
        new = replace(old, token=reply["access_token"], refresh_token=reply["refresh_token"], expires=expires)
        while True:  # The old refresh token is spent, so giving up would lose the workspace.
            with suppress(StoreError):
                sealed = await self._stored_as(old)
                if not sealed or await installations.replace(self._store, old.id, sealed, self._vault.seal(new)):
                    return
            await asyncio.sleep(0.5)

    async def _stored_as(self, installation: Installation) -> bytes | None:
        sealed = await installations.find(self._store, installation.id)
        return sealed if sealed and self._vault.open(sealed) == installation else None


Workspaces = OneWorkspace | ManyWorkspaces


def open_workspaces(settings: Settings, store: Store, slack: AsyncWebClient) -> Workspaces:
    return ManyWorkspaces(settings, store, slack, hurried=True) if settings.many_workspaces else OneWorkspace(slack)


def _expires_within(installation: Installation, seconds: float) -> bool:
    return installation.expires is not None and installation.expires < time.time() + seconds
