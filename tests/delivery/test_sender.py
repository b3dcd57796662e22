import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import pairwise

import pytest
from slack_sdk.web.async_client import AsyncWebClient

from bot.notifications import attempts
from bot.render.answer import Answer, Text, link, notice
from bot.render.thread import to_thread
from bot.slack import sender as delivery
from bot.store import leases, outbox
from bot.store.connection import open_store
from tests.servers import RedisServer, eventually, free_port
from tests.slack import BOT_TOKEN
from tests.user import cited, text_of

SEND = "chat.postMessage"
LINES = [Text(link(f"#{pr}", f"https://github.com/kubernetes/kubernetes/pull/{pr}")) for pr in range(1, 6)]
THREAD = Answer("News", LINES[:4], LINES[4:])


@pytest.fixture(autouse=True)
def _brisk(monkeypatch):
    monkeypatch.setattr(attempts, "PACE", 0.02)
    monkeypatch.setattr(delivery, "_POLL", 0.01)


@asynccontextmanager
async def running(store, url, replicas=1):
    stopping = asyncio.Event()
    client = AsyncWebClient(BOT_TOKEN, url)
    tasks = [asyncio.create_task(delivery.deliver(store, client, stopping)) for _ in range(replicas)]
    try:
        yield stopping
    finally:
        stopping.set()
        await asyncio.gather(*tasks)


async def post(store, team, channel, answer):
    await outbox.enqueue(store, team, channel, [to_thread(answer)])


async def emptied(store):
    async def empty():
        return not await outbox.queues(store)

    await eventually(empty)


async def deliver_all(store, slack, replicas=1):
    async with running(store, slack.api_url, replicas):
        await emptied(store)


async def test_a_thread_follows_its_parent_at_the_channels_pace(store, slack, monkeypatch):
    monkeypatch.setattr(attempts, "PACE", 0.2)
    await post(store, "T1", "C1", THREAD)
    await post(store, "T1", "C1", notice("Later"))
    await deliver_all(store, slack, replicas=3)
    parent, reply, later = slack.posts
    assert (parent.get("thread_ts"), reply["thread_ts"], later.get("thread_ts")) == (None, parent["ts"], None)
    assert all(sent["unfurl_links"] is False and sent["unfurl_media"] is False for sent in slack.posts)
    assert all(second[2] - first[2] >= 0.19 for first, second in pairwise(slack.calls))


@pytest.mark.parametrize(("trouble", "copies"), [(500, 1), (503, 1), ("drop", 1), ("brand_new", 1), ("lose-reply", 2)])
async def test_a_message_repeats_only_if_its_reply_was_lost(store, slack, trouble, copies):
    slack.trouble[SEND] += [trouble]
    await post(store, "T1", "C1", notice("Hello"))
    await deliver_all(store, slack)
    assert (len(slack.calls), len(slack.posts)) == (2, copies)


async def test_the_sdk_does_not_resend_by_itself(store, slack, monkeypatch):
    monkeypatch.setattr(attempts, "MAX_UNCERTAIN_TRIES", 1)
    slack.trouble[SEND] += ["drop"]
    await post(store, "T1", "C1", notice("Hello"))
    await deliver_all(store, slack)
    assert len(slack.calls) == 1
    assert [failure.reason for failure in await outbox.failures(store)] == ["no_reply"]


async def test_retry_after_is_honoured_by_every_channel_and_replica(store, slack):
    async def held():
        return any(queue.hold for queue in await outbox.queues(store)) or slack.posts

    slack.trouble[SEND] += [429]
    await post(store, "T1", "C1", notice("Limited"))
    async with running(store, slack.api_url, replicas=2):
        await eventually(held)
        await post(store, "T1", "C2", notice("Waits too"))
        await emptied(store)
    limited, *later = (at for _, _, at in slack.calls)
    assert len(later) == 2
    assert min(later) - limited >= 0.99


async def test_a_paused_channel_holds_up_nobody_and_resumes_by_itself(store, slack):
    slack.channels["C1"]["is_member"] = False
    for channel in ("C1", "C2"):
        await post(store, "T1", channel, THREAD)
    async with running(store, slack.api_url):
        assert (await eventually(lambda: outbox.paused(store, "T1", "C1"))).reason == "not_in_channel"
        await eventually(lambda: len(slack.posted("C2")) == 2)
        slack.channels["C1"]["is_member"] = True
        await emptied(store)
    assert len(slack.posted("C1")) == 2
    assert await outbox.paused(store, "T1", "C1") is None


async def test_a_refused_token_stops_the_workspace_and_is_logged(store, slack, caplog):
    async def hold():
        return (await outbox.queues(store))[0].hold

    slack.trouble[SEND] += ["account_inactive"]
    await post(store, "T1", "C1", notice("Hello"))
    async with running(store, slack.api_url):
        assert await eventually(hold) == "account_inactive"
    assert "check the token" in caplog.text
    assert BOT_TOKEN not in caplog.text


@pytest.mark.parametrize("errors", [["msg_blocks_too_long"], ["msg_blocks_too_long"] * 3, ["invalid_blocks"], [413]])
async def test_a_refused_form_is_split_or_sent_plainly(store, slack, errors):
    slack.trouble[SEND] += errors
    await post(store, "T1", "C1", THREAD)
    await deliver_all(store, slack)
    parent, *replies = slack.posts
    assert [pr for sent in slack.posts for pr in sorted(cited(sent))] == [1, 2, 3, 4, 5]
    assert {reply["thread_ts"] for reply in replies} == {parent["ts"]}


async def test_what_still_fails_is_kept_and_can_be_retried(store, slack):
    slack.trouble[SEND] += ["invalid_blocks", "invalid_arguments"]
    await post(store, "T1", "C1", THREAD)
    await deliver_all(store, slack)
    assert cited(slack.posts) == {5}
    [failure] = await outbox.failures(store)
    assert await outbox.retry(store, failure)
    await deliver_all(store, slack)
    assert cited(slack.posts) == {1, 2, 3, 4, 5}
    assert await outbox.failures(store) == []


async def test_a_locked_thread_continues_at_top_level(store, slack):
    slack.trouble[SEND] += [None, "restricted_action_thread_locked"]
    await post(store, "T1", "C1", THREAD)
    await deliver_all(store, slack)
    assert [sent.get("thread_ts") for sent in slack.posts] == [None, None]


async def test_an_unreachable_slack_casts_no_doubt():
    client = AsyncWebClient(BOT_TOKEN, f"http://127.0.0.1:{free_port()}/api/", retry_handlers=[])
    assert (await delivery._send(client, "C1", {"text": "Hello", "blocks": []}, None)).error == attempts.UNREACHABLE


@pytest.mark.parametrize(
    ("status", "kind", "body", "expected"),
    [
        (502, "text/html", "<html>", ("http_502", None, 7)),
        (502, "text/plain", "Bad gateway", ("http_502", None, 7)),
        (429, "application/json", "{cut off", ("ratelimited", None, 7)),
        (200, "text/html", "A proxy's page", ("http_200", None, 7)),
    ],
)
async def test_a_proxys_reply_is_a_failure(status, kind, body, expected):
    async def answer(reader, writer):
        await reader.readuntil(b"}")
        head = f"HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\nretry-after: 7\r\ncontent-length: {len(body)}"
        writer.write(f"{head}\r\n\r\n{body}".encode())
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        client = AsyncWebClient(BOT_TOKEN, f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/", retry_handlers=[])
        assert await delivery._send(client, "C1", {"text": "Hello", "blocks": []}, None) == expected


async def test_a_slow_send_keeps_its_lease(store, slack, monkeypatch):
    monkeypatch.setattr(leases, "LEASE", 0.4)
    monkeypatch.setattr(leases, "GRACE", 0.6)
    slack.trouble[SEND] += [lambda _: asyncio.sleep(1.5)]
    await post(store, "T1", "C1", notice("Slow"))
    await deliver_all(store, slack, replicas=2)
    assert len(slack.calls) == 1


async def test_stopping_finishes_the_message_in_flight_and_leaves_the_rest(store, slack):
    await post(store, "T1", "C1", THREAD)

    async def stop_meanwhile(_):
        stopping.set()
        await asyncio.sleep(0.1)

    slack.trouble[SEND] += [stop_meanwhile]
    async with running(store, slack.api_url) as stopping:
        await stopping.wait()
    assert len(slack.posts) == 1
    await deliver_all(store, slack)
    parent, reply = slack.posts
    assert reply["thread_ts"] == parent["ts"]


async def test_a_send_is_recorded_when_redis_returns(settings, slack, tmp_path, monkeypatch):
    monkeypatch.setattr(leases, "LEASE", 0.1)

    async def stop_redis(_):
        server.stop()

    with RedisServer(tmp_path / "redis", "--appendonly", "yes", "--appendfsync", "always") as server:
        own = replace(settings.data, redis_url=server.url)
        async with open_store(own) as store:
            slack.trouble[SEND] += [stop_redis]
            await post(store, "T1", "C1", notice("First"))
            await post(store, "T1", "C1", notice("Second"))
            async with running(store, slack.api_url, replicas=3):
                await eventually(lambda: slack.posts)
                await asyncio.sleep(0.3)
                server.start()
                await emptied(store)
    assert [text_of(sent["blocks"]) for sent in slack.posts] == ["First", "Second"]


async def test_the_operator_sees_and_retries_a_failure(store, slack, site):
    slack.trouble[SEND] += ["invalid_blocks", "no_text"]
    await post(store, "T1", "C1", notice("Hello & welcome"))
    await deliver_all(store, slack)
    await outbox.pause(store, "T1", "C2", "is_archived")
    [failed] = json.loads((await site.run("outbox", "--json")).stdout)["failed"]
    listing = (await site.run("outbox")).stdout
    assert all(word in listing for word in (failed["id"], "no_text", "Hello & welcome", "is_archived"))
    assert (await site.run("outbox", "--retry", "nope")).returncode == 2
    assert (await site.run("outbox", "--retry", failed["id"])).stdout == "Retried 1 post.\n"
    await deliver_all(store, slack)
    assert len(slack.posts) == 1
