"""Sending what is in the outbox: lease a channel, send one message, record the result."""

import asyncio
import itertools
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.model.message import Message, Outcome
from bot.notifications.attempts import BAD_FORM, INSTALL_UNUSABLE, TOO_LONG, UNREACHABLE, Reply, conclude
from bot.render.thread import halved, without_blocks
from bot.slack.workspaces import ManyWorkspaces, Workspaces
from bot.store import leases
from bot.store.connection import Store, StoreError

log = logging.getLogger(__name__)

SENDERS = 8  # Channels in flight at once, for each process.
_SHARED_SENDERS = 64  # With many workspaces, of which each may have SENDERS.
SEND_TIMEOUT = 20
_DRAIN = SEND_TIMEOUT + 1  # Seconds that a shutdown waits for the messages in flight.
_POLL = 0.25
_LONGEST_RETRY_AFTER = 86_400
_NO_TOKEN = "not_authed"

_Clients = Callable[[str], Awaitable[AsyncWebClient]]


async def deliver(
    store: Store, slack: AsyncWebClient, stopping: asyncio.Event, workspaces: Workspaces | None = None
) -> None:
    """Runs until `stopping` is set, then finishes the messages in flight. The rest stay in Redis."""
    senders: set[asyncio.Task[None]] = set()
    many = workspaces if isinstance(workspaces, ManyWorkspaces) else None

    async def client_for(team: str) -> AsyncWebClient:
        token = (await many.client(team) if many else slack).token
        # The SDK's own retry would resend after a dropped connection at once, unpaced and uncounted.
        return AsyncWebClient(token, slack.base_url, SEND_TIMEOUT, ssl=slack.ssl, proxy=slack.proxy, retry_handlers=[])

    dispatcher = asyncio.create_task(_dispatch(store, client_for, senders, stopping, shared=bool(many)))
    try:
        await stopping.wait()
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN):
                await dispatcher
                if senders:
                    await asyncio.wait(senders)
    finally:
        if senders:
            log.warning("Stopping with %d sends not recorded; they may be repeated", len(senders))
        for task in (dispatcher, *senders):
            task.cancel()
        await asyncio.gather(dispatcher, *senders, return_exceptions=True)


async def _dispatch(
    store: Store, client_for: _Clients, senders: set[asyncio.Task[None]], stopping: asyncio.Event, shared: bool
) -> None:
    failing, turns = False, itertools.count()
    max_senders, per_workspace = (_SHARED_SENDERS, SENDERS) if shared else (SENDERS, 0)
    while not stopping.is_set():
        try:
            free = max_senders - len(senders)
            leased = await leases.claim(store, free, per_workspace, next(turns)) if free > 0 else []
        except Exception as error:
            if not failing:
                log.warning("Delivery is waiting for Redis: %s", error, exc_info=not isinstance(error, StoreError))
            leased, failing = [], True
        else:
            if failing:
                log.info("Delivery has resumed")
            failing = False
        for lease in leased:
            sender = asyncio.create_task(_attempt(store, client_for, lease))
            senders.add(sender)
            sender.add_done_callback(senders.discard)
        if senders:
            await asyncio.wait(senders, timeout=_POLL, return_when=asyncio.FIRST_COMPLETED)
        else:
            await asyncio.sleep(_POLL)


async def _attempt(store: Store, client_for: _Clients, lease: leases.LeasedPost) -> None:
    message = lease.post.messages[0]
    renewing = asyncio.create_task(_keep_lease(store, lease))
    try:
        client = await client_for(lease.team)
        reply = await _send(client, lease.channel, message, lease.post.thread) if client.token else Reply(_NO_TOKEN)
    except StoreError:
        reply = Reply(UNREACHABLE)
    finally:
        renewing.cancel()
    outcome = conclude(lease.post, reply, time.time(), _simpler_form(message, reply.error))
    _log_outcome(lease, outcome)
    while True:  # Giving up would have the message sent again.
        try:
            return await leases.settle(store, lease, outcome)
        except StoreError:
            await asyncio.sleep(_POLL)


async def _keep_lease(store: Store, lease: leases.LeasedPost) -> None:
    while True:
        await asyncio.sleep(leases.LEASE / 4)
        with suppress(StoreError):
            await leases.renew(store, lease)


async def _send(client: AsyncWebClient, channel: str, message: Message, thread: str | None) -> Reply:
    try:
        response = await client.chat_postMessage(
            channel=channel,
            text=message["text"],
            blocks=message["blocks"] or None,
            thread_ts=thread,
            unfurl_links=False,
            unfurl_media=False,
        )
    except SlackApiError as error:
        return _refusal(error.response)
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
        return Reply(UNREACHABLE)
    except (aiohttp.ClientError, OSError):
        return Reply("no_reply")
    except Exception:
        log.exception("Slack's reply for %s cannot be read", channel)
        return Reply("unreadable_reply")
    return Reply(timestamp=response.get("ts"))


def _refusal(response: Any) -> Reply:
    """The SDK gives its own response, or aiohttp's when the body was not the JSON that it claimed to be."""
    status = getattr(response, "status_code", None) or response.status
    body = getattr(response, "data", None)
    error = str(body.get("error") or "")[:80] if isinstance(body, dict) else ""
    wait = response.headers.get("Retry-After", "")
    retry_after = min(float(wait), _LONGEST_RETRY_AFTER) if wait.isdecimal() else None
    by_status = {413: "msg_too_long", 429: "ratelimited"}
    return Reply(by_status.get(status) or error or f"http_{status}", retry_after=retry_after)


def _simpler_form(message: Message, error: str) -> list[Message]:
    if error in TOO_LONG:
        return halved(message)
    return without_blocks(message) if error in BAD_FORM else []


def _log_outcome(lease: leases.LeasedPost, outcome: Outcome) -> None:
    channel, reason = lease.channel, outcome.reason
    if outcome.failed:
        log.error("A message to %s has failed (%s); `k8snotes outbox` shows and retries it", channel, reason)
    elif reason == _NO_TOKEN:
        log.error("Messages to workspace %s wait for a token: install the app there, at /slack/install", lease.team)
    elif reason in INSTALL_UNUSABLE:
        log.error("Slack refuses all messages to workspace %s (%s); check the token and scopes", lease.team, reason)
    elif outcome.stops == "channel":
        if not lease.paused:
            log.warning("Channel %s is paused (%s)", channel, reason)
    elif reason:
        log.info("A message to %s will be tried again in %.0f s (%s)", channel, outcome.delay, reason)
    elif lease.paused:
        log.info("Channel %s has resumed", channel)
