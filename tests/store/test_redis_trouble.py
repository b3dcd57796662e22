"""A Redis that is killed, frozen, flushed, taken over or behind TLS, with real processes."""

import asyncio
import shutil
import signal
import subprocess
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.model.backup import SCHEMA
from bot.store import catalogs, clients, outbox
from bot.store.connection import StoreError, open_store
from bot.store.guarded import PREFIX
from bot.store.installations import claim_event
from tests.redis_state import contents
from tests.servers import RedisServer, eventually, free_port
from tests.user import cited, text_of

SCHEMA_KEY = f"{PREFIX}:schema"
COMMANDS = (
    "certificate", "#100", "release 1.34.0", "risks", "status", "help", "subscriptions", "subscribe auth",
    "unsubscribe node", "preview", "watches", "watch eu 1.34.0", "unwatch prod",
)  # fmt: skip


@pytest.mark.usefixtures("short_timings")
@pytest.mark.parametrize("trouble", ["killed", "frozen"])
async def test_commands_are_answered_without_redis_and_the_bot_recovers(
    site, slack, publish, user_of, http, own_redis, trouble
):
    process = await site.serve(REDIS_URL=own_redis.url)
    user = user_of(process)
    await user.command("subscribe node")
    await eventually(lambda: slack.posts and not own_redis.client.keys("*:outbox:posts:*"))
    own_redis.stop() if trouble == "killed" else own_redis.process.send_signal(signal.SIGSTOP)

    answers = await asyncio.gather(*map(user.command, COMMANDS * 2))  # More than the pool has connections.
    assert all("Redis cannot be reached" in text_of(shown) for shown in answers)
    assert 100 in cited(answers[0])
    assert (await http.get(f"{process.url}/readyz")).status_code == 200
    metrics = (await http.get(f"{process.url}/metrics")).text
    assert "k8snotes_redis_up 0.0" in metrics
    assert "k8snotes_data_age_seconds" in metrics
    assert "k8snotes_outbox_depth" not in metrics

    publish(1)
    own_redis.start() if trouble == "killed" else own_redis.process.send_signal(signal.SIGCONT)
    await eventually(lambda: 201 in cited(slack.posts), 60)
    listed = text_of(await user.command("subscriptions"))
    assert "Node" in listed
    assert "Auth" not in listed
    assert "Redis" not in listed
    assert "Traceback" not in site.log


@pytest.fixture
def _patient_client(monkeypatch):
    monkeypatch.setattr(clients, "TIMEOUT", 3600)
    monkeypatch.setitem(clients._POOL, "timeout", 3600)


@pytest.mark.usefixtures("_patient_client")
async def test_no_command_waits_for_the_clients_own_timeout(publish, resync, bot, redis_server):
    await resync()
    redis_server.process.send_signal(signal.SIGSTOP)
    try:
        answers = await asyncio.wait_for(asyncio.gather(*map(bot.command, COMMANDS * 2)), 60)
    finally:
        redis_server.process.send_signal(signal.SIGCONT)
    assert all("Redis cannot be reached" in text_of(shown) for shown in answers)


async def test_a_deadline_ends_a_command_at_whichever_step_it_falls(store):
    for steps in range(15):
        await store.redis.ping()
        waiting = asyncio.create_task(store.redis.blpop(["empty"], 1))
        for _ in range(steps):
            await asyncio.sleep(0)
        waiting.cancel()
        await asyncio.wait([waiting])
        assert waiting.cancelled(), steps
        assert await store.redis.echo("in step") == b"in step"


async def test_it_starts_before_redis_does(site, publish, user_of, http, own_redis):
    own_redis.stop()
    process = await site.serve("/healthz", REDIS_URL=own_redis.url)
    assert (await http.get(f"{process.url}/readyz")).status_code == 503
    assert "Redis cannot be reached" in text_of(await user_of(process).command("certificate"))
    own_redis.start()

    async def finds():
        return cited(await user_of(process).command("certificate"))

    assert await eventually(finds, 60) == {100}


async def test_writes_follow_an_address_that_moves_to_a_new_master(settings, tmp_path):
    """As in a hosted failover: the old master stays up, as a replica, and keeps its connections."""
    address = tmp_path / "r"
    with (
        RedisServer(tmp_path / "old", "--unixsocket", "redis.sock") as old,
        RedisServer(tmp_path / "new", "--unixsocket", "redis.sock") as new,
    ):
        address.symlink_to(old.folder / "redis.sock")
        async with open_store(replace(settings.data, redis_url=f"unix://{address}")) as store:
            await asyncio.gather(*(claim_event(store, "T1", f"before{number}") for number in range(20)))
            address.unlink()
            address.symlink_to(new.folder / "redis.sock")
            old.client.replicaof("127.0.0.1", new.port)
            assert all(await asyncio.gather(*(claim_event(store, "T1", f"after{number}") for number in range(20))))
        assert new.client.dbsize() == 20


async def test_a_flushed_redis_is_refilled_and_floods_no_channel(site, slack, publish, user_of, redis_server):
    user = user_of(await site.serve())
    await user.command("subscribe node")
    publish(2)
    await eventually(lambda: {201, 202} <= cited(slack.posts) and not redis_server.client.keys("*:posts:*"), 60)
    slack.posts.clear()

    redis_server.client.flushall()
    # At once, while the process still holds the old ledger.
    await user.command("subscribe node")
    await user.command("watch prod 1.34.0", channel="C2")
    assert 100 in cited(await user.command("certificate"))
    await eventually(lambda: redis_server.client.hget(f"{PREFIX}:catalog", "generation"), 60)
    assert redis_server.client.get(SCHEMA_KEY) == b"%d" % SCHEMA

    publish(3)
    await eventually(lambda: 203 in cited(slack.posted("C1")) and 103 in cited(slack.posted("C2")), 60)
    assert cited(slack.posts) == {103, 203}


@pytest.mark.parametrize("command", ["serve", "sync", "status", "export", "doctor"])
async def test_a_newer_schema_is_refused_by_name(site, publish, redis_server, command):
    redis_server.client.set(SCHEMA_KEY, SCHEMA + 1)
    result = await site.run(command, PORT=str(free_port()))
    assert result.returncode == 3
    assert f"schema {SCHEMA + 1}" in result.stderr + result.stdout
    assert redis_server.client.keys() == [SCHEMA_KEY.encode()]


async def test_a_newer_schema_stops_a_running_process_before_it_writes(site, slack, publish, user_of, redis_server):
    process = await site.serve()
    user = user_of(process)
    await user.command("subscribe node")
    await eventually(lambda: slack.posts and not redis_server.client.keys("*:posts:*"))
    before = {}

    async def take_over(_):  # In the middle of a command, too late for any check made before it.
        redis_server.client.set(SCHEMA_KEY, SCHEMA + 1)
        before.update(contents(redis_server))
        publish(1)

    slack.trouble["conversations.info"].append(take_over)
    assert "Subscribed" not in text_of(await user.command("subscribe auth"))
    assert await asyncio.to_thread(process.wait, 25) == 3
    assert f"schema {SCHEMA + 1}" in site.log.splitlines()[-1]
    assert contents(redis_server) == before


@pytest.mark.parametrize("schema", [SCHEMA + 1, "two"])
async def test_plain_writes_are_guarded_like_scripts(store, redis_server, schema):
    redis_server.client.set(SCHEMA_KEY, schema)
    for write in (
        catalogs.RedisCatalogs(store).pause_refreshing(timedelta(minutes=1)),
        claim_event(store, "T1", "E1"),
        outbox.pause(store, "T1", "C1", "is_archived"),
        outbox.enqueue(store, "T1", "C1", [[{"text": "hello", "blocks": []}]]),
    ):
        with pytest.raises(StoreError, match="newer k8snotes"):
            await write
    assert redis_server.client.keys() == [SCHEMA_KEY.encode()]


@pytest.fixture(params=["alone", "cluster"])
async def tls_redis(tmp_path, request):
    """Its address, and its self-signed certificate."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    making = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *making.split(), "-keyout", key, "-out", certificate]
    await asyncio.to_thread(subprocess.run, command, check=True, capture_output=True)
    options = ("--tls-port", str(port), "--tls-key-file", key, "--tls-cert-file", certificate)
    if request.param == "cluster":
        options += ("--cluster-enabled", "yes", "--cluster-port", str(free_port()), "--tls-cluster", "yes")
        options += ("--tls-ca-cert-file", certificate)
    server = RedisServer(tmp_path / "tls", *options, "--tls-auth-clients", "no")
    try:
        server.start()
    except AssertionError:
        pytest.skip("this Redis is built without TLS")
    if request.param == "cluster":
        server.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        await eventually(lambda: b"state:ok" in server.client.execute_command("CLUSTER", "INFO"))
    yield f"rediss://127.0.0.1:{port}", certificate
    server.stop()


async def test_a_self_signed_certificate_is_refused_unless_trusted_or_waived(site, publish, tls_redis, user_of):
    url, certificate = tls_redis
    refused = await site.run("sync", REDIS_URL=url)
    assert refused.returncode == 3
    assert "K8SNOTES_REDIS_TLS_UNVERIFIED" in refused.stderr
    await site.serve("/healthz", REDIS_URL=url)
    await eventually(lambda: "K8SNOTES_REDIS_TLS_UNVERIFIED" in site.log)

    assert (await site.run("sync", REDIS_URL=f"{url}?ssl_ca_certs={certificate}")).returncode == 0
    process = await site.serve(REDIS_URL=url, K8SNOTES_REDIS_TLS_UNVERIFIED="true")
    assert "Subscribed" in text_of(await user_of(process).command("subscribe node"))


@pytest.mark.parametrize(
    "url",
    [
        "redis://:hunter2@127.0.0.1:x",
        "redis://:hunter2@127.0.0.1:1?colour=red",
        "redis+sentinel://:hunter2@127.0.0.1:1",
        "redis://:hunter2@127.0.0.1:1/one",
        "redis://127.0.0.1:1/hunter2@127.0.0.1:1",
        "redis://127.0.0.1:1#hunter2@127.0.0.1:1",
    ],
)
async def test_a_malformed_address_is_named_but_not_shown(site, url):
    result = await site.run("export", REDIS_URL=url)
    assert result.returncode == 2
    assert "REDIS_URL is not valid" in result.stderr
    assert "hunter2" not in result.stderr
