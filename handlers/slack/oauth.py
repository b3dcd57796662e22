"""Bolt's OAuth flow, with its states and installations in Redis so that any replica can finish it."""

import logging
from typing import Any
from urllib.parse import urljoin

import aiohttp
from aiohttp import web
from slack_bolt import BoltResponse
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.error import BoltError
from slack_bolt.oauth.async_callback_options import AsyncCallbackOptions, AsyncFailureArgs, AsyncSuccessArgs
from slack_bolt.oauth.async_oauth_flow import AsyncOAuthFlow
from slack_bolt.oauth.async_oauth_settings import AsyncOAuthSettings
from slack_sdk.oauth.installation_store import Installation as Granted
from slack_sdk.oauth.installation_store.async_installation_store import AsyncInstallationStore
from slack_sdk.oauth.state_store.async_state_store import AsyncOAuthStateStore

from bot.commands.manifest import REDIRECT_PATH, SCOPES
from bot.commands.runtime import Runtime
from bot.commands.uninstalling import may_install, resume_reinstalled
from bot.model.installation import Installation
from bot.slack.workspaces import ManyWorkspaces
from bot.store import installations
from bot.store.connection import Store, StoreError

log = logging.getLogger(__name__)


class _NotAllowed(BoltError):
    pass


class _States(AsyncOAuthStateStore):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def async_issue(self, *args: Any, **options: Any) -> str:
        return await installations.issue_state(self._store)

    async def async_consume(self, state: str) -> bool:
        return await installations.consume_state(self._store, state)


class _Installations(AsyncInstallationStore):
    def __init__(self, workspaces: ManyWorkspaces, store: Store, allowed: frozenset[str]) -> None:
        self._workspaces, self._store, self._allowed = workspaces, store, allowed

    async def async_save(self, installation: Granted) -> None:
        name = installation.enterprise_id if installation.is_enterprise_install else installation.team_id
        if not name or not installation.bot_token:
            raise BoltError("Slack granted no bot token")
        ours = Installation(
            name,
            installation.bot_token,
            installation.team_name or installation.enterprise_name or "",
            installation.enterprise_id,
            installation.bot_id,
            installation.bot_user_id,
            installation.installed_at,
            installation.bot_refresh_token,
            installation.bot_token_expires_at,
        )
        if not await may_install(self._store, ours, self._allowed):
            log.warning("Refused the installation of %s. To admit it, add it to K8SNOTES_ALLOWED_WORKSPACES", name)
            raise _NotAllowed
        await self._workspaces.add(ours)
        log.info("Installed in %s", name)
        await resume_reinstalled(self._workspaces, self._store)


async def _succeeded(args: AsyncSuccessArgs) -> BoltResponse:
    return await args.default.success(args)


async def _failed(args: AsyncFailureArgs) -> BoltResponse:
    if isinstance(args.error, _NotAllowed):
        refusal = "This k8snotes does not serve your workspace. Ask its operator, or remove the app again.\n"
        return BoltResponse(status=403, body=refusal)
    return await args.default.failure(args)


def _flow(runtime: Runtime, workspaces: ManyWorkspaces) -> AsyncOAuthFlow:
    settings = runtime.settings
    assert settings.slack_client_secret
    return AsyncOAuthFlow(
        client=runtime.slack,
        logger=logging.getLogger("slack_bolt"),
        settings=AsyncOAuthSettings(
            client_id=settings.slack_client_id,
            client_secret=settings.slack_client_secret.get_secret_value(),
            scopes=sorted(SCOPES),
            user_scopes=[],
            redirect_uri_path=REDIRECT_PATH,
            authorization_url=urljoin(settings.slack_api_url, "/oauth/v2/authorize"),
            installation_store=_Installations(workspaces, runtime.store, settings.allowed_workspaces),
            state_store=_States(runtime.store),
            state_expiration_seconds=installations.STATE_SECONDS,
            callback_options=AsyncCallbackOptions(_succeeded, _failed),
        ),
    )


def oauth_routes(runtime: Runtime) -> list[web.RouteDef]:
    """None with a bot token."""
    if not isinstance(runtime.workspaces, ManyWorkspaces):
        return []
    flow = _flow(runtime, runtime.workspaces)
    steps = {flow.install_path: flow.handle_installation, flow.redirect_uri_path: flow.handle_callback}

    async def step(request: web.Request) -> web.Response:
        try:
            return await to_aiohttp_response(await steps[request.path](await to_bolt_request(request)))
        except (StoreError, aiohttp.ClientError, OSError) as error:
            log.warning("An installation failed (%s)", type(error).__name__)
            return web.Response(status=503, text="Redis or Slack cannot be reached. Start again in a minute.\n")

    return [web.get(path, step, allow_head=False) for path in steps]
