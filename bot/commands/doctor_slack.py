"""Checking Slack's tokens and scopes, for one workspace or for each that installed the app."""

import asyncio

from slack_sdk.web.async_client import AsyncWebClient

from bot.commands.channels import Refusal, ask
from bot.commands.manifest import SCOPES
from bot.commands.runtime import web_client
from bot.errors import Failure
from bot.model.installation import KEPT_AFTER_UNINSTALL, Installation
from bot.model.operations import Diagnosis
from bot.notifications.attempts import INSTALL_UNUSABLE
from bot.settings import Settings
from bot.slack.workspaces import ManyWorkspaces
from bot.store import backups, installations
from bot.store.connection import StoreError, open_store

REFUSED_TOKEN = (
    "invalid_auth",
    "not_authed",
    "account_inactive",
    "token_revoked",
    "token_expired",
    "not_allowed_token_type",
)

_BOT_TOKEN = "Copy the xoxb- token from the app's OAuth & Permissions page."
_APP_TOKEN = "Make an xapp- token with connections:write under the app's Basic Information."
_ESSENTIAL_SCOPES = {"commands", "chat:write", "channels:read", "groups:read"}
REVOKED = "Revoking a token also takes the bot out of its channels, so invite it to them again."
_INSTALL_AGAIN = "Install it again at /slack/install."
_AT_ONCE = 10


async def diagnose_slack(settings: Settings) -> list[Diagnosis]:
    slack = web_client(settings)
    tokens = await _workspaces(settings, slack) if settings.many_workspaces else await _bot_token(slack)
    return [*tokens, await _transport(settings, slack)]


async def _bot_token(slack: AsyncWebClient) -> list[Diagnosis]:
    name = "SLACK_BOT_TOKEN"
    if slack.token is None:
        mend = f"Create the app from `k8snotes manifest`. {_BOT_TOKEN}"
        return [Diagnosis("failed", name, f"It is not set. {mend}"), _scopes(None)]
    try:
        reply = await ask(slack.auth_test())
    except (Refusal, ValueError) as error:
        return [_token_fault(name, error, _BOT_TOKEN), _scopes(None)]
    if not reply.get("bot_id"):
        return [Diagnosis("failed", name, f"It is not a bot's. {_BOT_TOKEN}"), _scopes(None)]
    owner = Diagnosis("ok", name, f"It is for {reply['user']} in {reply['team']}.")
    return [owner, _scopes(reply.headers.get("x-oauth-scopes"))]


def _token_fault(name: str, error: Refusal | ValueError, mend: str) -> Diagnosis:
    if isinstance(error, ValueError):  # It is not quoted, since it may hold the token.
        return Diagnosis("failed", name, f"It holds characters that no token has. {mend}")
    if name == "SLACK_BOT_TOKEN" and error.error in ("token_revoked", "account_inactive", "invalid_auth"):
        mend += f" {REVOKED}"
    if error.error in (*REFUSED_TOKEN, "missing_scope"):
        return Diagnosis("failed", name, f"Slack refuses it ({error.error}). {mend}")
    return Diagnosis("failed", name, f"Slack did not confirm it ({error.error}). Check the network and SLACK_API_URL.")


def _scopes(header: str | None) -> Diagnosis:
    if header is None:
        return Diagnosis("not checked", "Scopes", "Slack did not list them. Compare the app with `k8snotes manifest`.")
    missing = sorted(SCOPES.keys() - set(header.replace(",", " ").split()))
    if not missing:
        return Diagnosis("ok", "Scopes", "The token has all that the bot uses.")
    listed = "; ".join(f"{scope}, for {SCOPES[scope]}" for scope in missing)
    return Diagnosis(
        "failed" if _ESSENTIAL_SCOPES.intersection(missing) else "warning",
        "Scopes",
        f"The token lacks {listed}. Update the app from `k8snotes manifest`, and reinstall it.",
    )


async def _transport(settings: Settings, client: AsyncWebClient) -> Diagnosis:
    if settings.slack_app_token:
        try:
            await ask(client.apps_connections_open(app_token=settings.slack_app_token.get_secret_value()))
        except (Refusal, ValueError) as error:
            return _token_fault("SLACK_APP_TOKEN", error, _APP_TOKEN)
        return Diagnosis("ok", "SLACK_APP_TOKEN", "Slack offers a socket.")
    if settings.slack_signing_secret:
        return Diagnosis(
            "not checked",
            "SLACK_SIGNING_SECRET",
            "Only a request from Slack can prove it. Verify the request URL under the app's Event Subscriptions.",
        )
    return Diagnosis(
        "failed", "Slack's requests", "Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP."
    )


async def _workspaces(settings: Settings, slack: AsyncWebClient) -> list[Diagnosis]:
    try:
        async with open_store(settings.data) as store:
            workspaces, turns = ManyWorkspaces(settings, store, slack), asyncio.Semaphore(_AT_ONCE)

            async def diagnose(name: str, installation: Installation | None) -> Diagnosis:
                async with turns:
                    return await _installation(name, installation, workspaces)

            everyone = await workspaces.everyone()
            found = list(await asyncio.gather(*map(diagnose, everyone, everyone.values())))
            for team in sorted({team for team, _ in await backups.places(store)} - everyone.keys()):
                if await workspaces.find(team) is None:
                    waiting = (
                        f"It has subscriptions or watches but no token, so its posts wait. {_INSTALL_AGAIN} {REVOKED}"
                    )
                    if since := (await installations.uninstalled(store)).get(team):
                        waiting += f" Otherwise its data is erased on {(since + KEPT_AFTER_UNINSTALL).date()}."
                    found.append(Diagnosis("warning", f"Workspace {team}", waiting))
    except (Failure, StoreError):
        return [Diagnosis("not checked", "Workspaces", "Mend Redis first.")]
    return found or [Diagnosis("warning", "Workspaces", "None has installed the app yet. Open /slack/install.")]


async def _installation(name: str, found: Installation | None, workspaces: ManyWorkspaces) -> Diagnosis:
    subject = f"{'Organisation' if found and found.is_org_wide else 'Workspace'} {name}"
    if found is None:
        mend = "Add the earlier key or client secret to the end of K8SNOTES_TOKEN_KEY, or install it again."
        return Diagnosis("failed", subject, f"No key decrypts its token. {mend}")
    try:
        reply = await ask((await workspaces.client(name)).auth_test())
    except Refusal as refusal:
        if refusal.error in INSTALL_UNUSABLE:
            return Diagnosis(
                "failed", subject, f"Slack refuses its token ({refusal.error}). {_INSTALL_AGAIN} {REVOKED}"
            )
        unconfirmed = f"Slack did not confirm its token ({refusal.error}). Check the network and SLACK_API_URL."
        return Diagnosis("failed", subject, unconfirmed)
    scopes = _scopes(reply.headers.get("x-oauth-scopes"))
    if scopes.state in ("failed", "warning"):
        return scopes._replace(subject=subject)
    return Diagnosis("ok", subject, f"Slack takes the token for {found.name or name}.")
