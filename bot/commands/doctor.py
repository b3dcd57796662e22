"""`doctor`: checking Redis, the sources, and Slack's tokens and scopes, and saying how to mend each."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from slack_sdk.web.async_client import AsyncWebClient

from bot.commands.channels import REFUSED_TOKEN, Refusal, ask
from bot.commands.manifest import SCOPES
from bot.commands.runtime import web_client
from bot.errors import Failure, Unreadable
from bot.model.installation import KEPT_AFTER_UNINSTALL, Installation
from bot.model.operations import Diagnosis
from bot.model.source import Freshness, SourceState
from bot.notifications.attempts import INSTALL_UNUSABLE, TOKEN_ENDED
from bot.render.answer import Answer, Bullets, Text, bold
from bot.settings import Settings
from bot.slack.workspaces import ManyWorkspaces
from bot.sources.fetch import FetchError, Origin, open_origin
from bot.sources.polling import Listing, Wanted, first_round, samples
from bot.sources.table import is_core, parse_file
from bot.store import backups, catalogs, health, installations, outbox
from bot.store.connection import StoreError, describe, open_store
from bot.text import ago, counted

_STUCK = 900  # Seconds, as in deploy/alerts.yaml.
_WORST_FIRST = ("failed", "warning", "not checked", "ok")

_BOT_TOKEN = "Copy the xoxb- token from the app's OAuth & Permissions page."
_APP_TOKEN = "Make an xapp- token with connections:write under the app's Basic Information."
_ESSENTIAL_SCOPES = {"commands", "chat:write", "channels:read", "groups:read"}
_REVOKED = "Revoking a token also takes the bot out of its channels, so invite it to them again."
_INSTALL_AGAIN = "Install it again at /slack/install."
_AT_ONCE = 10


def doctor_answer(diagnoses: Sequence[Diagnosis]) -> Answer:
    ordered = sorted(diagnoses, key=lambda each: _WORST_FIRST.index(each.state))
    counts = Counter(each.state for each in ordered)
    summary = ", ".join(counted(n, state) if state == "warning" else f"{n} {state}" for state, n in counts.items())
    lines = [[bold(f"[{each.state}] {each.subject}"), f": {each.detail}"] for each in ordered]
    return Answer(summary, [Bullets(lines), Text(f"{summary}.")])


async def diagnose(settings: Settings) -> list[Diagnosis]:
    parts = await asyncio.gather(_slack(settings), _redis(settings), _upstream(settings))
    return [diagnosis for part in parts for diagnosis in part]


async def _redis(settings: Settings) -> list[Diagnosis]:
    found = [] if settings.data.redis_url else health.examine_private(settings.data.data_dir)
    try:
        async with open_store(settings.data) as store:
            found += await health.examine(store)
            freshness = (await catalogs.read_head(store)).freshness
            return [*found, _last_sync(freshness, datetime.now(UTC)), _outbox(await outbox.backlog(store))]
    except (Failure, StoreError) as error:
        return [
            *found,
            Diagnosis("failed", "Redis", str(error) if isinstance(error, Failure) else describe(error)),
            Diagnosis("not checked", "Persistence, eviction, the last sync and the outbox", "Mend Redis first."),
        ]


def _last_sync(freshness: Freshness, now: datetime) -> Diagnosis:
    if freshness.synced is None:
        return Diagnosis("warning", "Last sync", "No notes are stored yet. Run `k8snotes sync`, or start the bot.")
    age = ago(freshness.synced, now)
    if freshness.all_failures:
        failed = counted(len(freshness.all_failures), "source")
        detail = f"{failed} failed, and upstream was last reached {age}. `k8snotes sync` tries again, and names them."
        return Diagnosis("warning", "Last sync", detail)
    if freshness.is_stale(now):
        return Diagnosis("warning", "Last sync", f"It was {age}. Check that `k8snotes serve` is running.")
    return Diagnosis("ok", "Last sync", f"It was {age}.")


def _outbox(backlog: outbox.Backlog) -> Diagnosis:
    if backlog.oldest_age > _STUCK:
        waited = counted(int(backlog.oldest_age // 60), "minute")
        mend = "Check that `k8snotes serve` is running; `k8snotes outbox` lists what waits or has failed."
        return Diagnosis("warning", "Outbox", f"A post has waited for {waited}. {mend}")
    if backlog.failed or backlog.paused:
        trouble = f"{counted(backlog.failed, 'failed post')} and {counted(backlog.paused, 'paused channel')}"
        return Diagnosis("warning", "Outbox", f"It has {trouble}. `k8snotes outbox` says why.")
    return Diagnosis("ok", "Outbox", f"It holds {counted(backlog.depth, 'post')}.")


async def _upstream(settings: Settings) -> list[Diagnosis]:
    try:
        async with open_origin(settings.data.mirror, github_token=settings.data.github_token) as origin:
            return await probe_sources(origin)
    except Failure as error:
        return [Diagnosis("failed", "Sources", str(error))]


async def probe_sources(origin: Origin) -> list[Diagnosis]:
    """Reads the files that name the others, and then the newest of each kind."""
    listings: list[Listing] = []
    mend = "Check the network, or set K8SNOTES_MIRROR." if origin.live else "Check K8SNOTES_MIRROR, or refill it."

    async def probe(source: Wanted) -> Diagnosis | None:
        try:
            fetched = await origin.fetch(source.name, SourceState(), source.indexed)
            parsed = await asyncio.to_thread(parse_file, source.name, fetched.content or b"")
        except (FetchError, Unreadable) as error:
            if isinstance(error, FetchError) and error.absent and source.optional:
                return Diagnosis("warning", source.name, f"It is absent, so answers will report a gap. {mend}")
            if not is_core(source.name):
                return Diagnosis("warning", source.name, f"It cannot be used: {error}. Only that project is affected.")
            return Diagnosis("failed", source.name, f"It cannot be used: {error}. {mend}")
        if isinstance(parsed, Listing):
            listings.append(parsed)
        return None

    first = first_round(origin.live, origin.names())
    faults = await asyncio.gather(*map(probe, first))
    for sources in samples(listings, origin.names(), datetime.now(UTC).date()):
        # A minor in development may have no file yet, which is no fault if the one before it has.
        fault = await probe(sources[0])
        faults.append(await probe(sources[1]) if fault and fault.state == "warning" and sources[1:] else fault)
    found = [fault for fault in faults if fault]
    if read := len(faults) - len(found):
        found.append(Diagnosis("ok", "Sources", f"{read} of {len(faults)} sampled files were fetched and read."))
    return found


async def _slack(settings: Settings) -> list[Diagnosis]:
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
    if name == "SLACK_BOT_TOKEN" and error.error in TOKEN_ENDED:
        mend += f" {_REVOKED}"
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
                        f"It has subscriptions or watches but no token, so its posts wait. {_INSTALL_AGAIN} {_REVOKED}"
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
                "failed", subject, f"Slack refuses its token ({refusal.error}). {_INSTALL_AGAIN} {_REVOKED}"
            )
        unconfirmed = f"Slack did not confirm its token ({refusal.error}). Check the network and SLACK_API_URL."
        return Diagnosis("failed", subject, unconfirmed)
    scopes = _scopes(reply.headers.get("x-oauth-scopes"))
    if scopes.state in ("failed", "warning"):
        return scopes._replace(subject=subject)
    return Diagnosis("ok", subject, f"Slack takes the token for {found.name or name}.")
