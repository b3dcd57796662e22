import json
import time

import httpx
import pytest

from bot.commands.doctor import diagnose, probe_sources
from bot.commands.manifest import SCOPES
from bot.model.message import Post
from bot.settings import load_settings
from bot.sources.fetch import open_origin
from bot.store import outbox
from tests.servers import RedisServer, SentinelServer, free_port
from tests.slack import APP_TOKEN, BOT_TOKEN, SECRET


@pytest.fixture
def examine(settings, monkeypatch, slack, publish):
    slack.scopes = list(SCOPES)

    async def examine(**env):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        return {each.subject: (each.state, each.detail) for each in await diagnose(load_settings())}

    return examine


async def test_a_sound_set_up_exits_with_success(site, slack, publish, own_redis):
    slack.scopes = list(SCOPES)
    await site.run("sync", REDIS_URL=own_redis.url)
    result = await site.run("doctor", "--json", REDIS_URL=own_redis.url, SLACK_APP_TOKEN=APP_TOKEN)
    assert result.returncode == 0
    states = {each["subject"]: each["state"] for each in json.loads(result.stdout)["checks"]}
    assert {subject for subject, state in states.items() if state == "ok"} == {
        "SLACK_BOT_TOKEN", "Scopes", "SLACK_APP_TOKEN", "Redis", "Redis persistence", "Redis eviction policy",
        "Last sync", "Outbox", "Sources",
    }  # fmt: skip
    assert states["website/cve-feed.json"] == "warning"


async def test_all_that_is_broken_is_told_at_once_and_no_secret_with_it(site, slack):
    nowhere = f"user:hunter2@127.0.0.1:{free_port()}"
    env = {"SLACK_BOT_TOKEN": "xoxb-hunter2", "SLACK_APP_TOKEN": "xapp-hunter2\nmore"}
    result = await site.run("doctor", REDIS_URL=f"redis://{nowhere}", K8SNOTES_MIRROR=f"http://{nowhere}", **env)
    assert result.returncode == 3
    assert result.stdout.startswith("• [failed]")
    for subject in ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "Redis", "changelogs/README.md"):
        assert f"[failed] {subject}:" in result.stdout
    assert "[ok]" not in result.stdout
    assert not any(secret in result.stdout + result.stderr for secret in ("hunter2", BOT_TOKEN, SECRET))


async def test_missing_settings(examine):
    found = await examine(SLACK_BOT_TOKEN="", SLACK_SIGNING_SECRET="")
    assert found["SLACK_BOT_TOKEN"][0] == found["Slack's requests"][0] == "failed"
    assert found["Scopes"][0] == "not checked"


@pytest.mark.parametrize("trouble", [503, "drop"])
async def test_a_slack_that_is_down_is_not_blamed_on_the_token(examine, slack, trouble):
    slack.trouble["auth.test"] += [trouble] * 2
    state, detail = (await examine())["SLACK_BOT_TOKEN"]
    assert state == "failed"
    assert "SLACK_API_URL" in detail


@pytest.mark.parametrize(("scope", "expected"), [("chat:write", "failed"), ("files:read", "warning")])
async def test_a_missing_scope_is_named_with_its_use(examine, slack, scope, expected):
    slack.scopes.remove(scope)
    state, detail = (await examine())["Scopes"]
    assert state == expected
    assert f"{scope}, for {SCOPES[scope]}" in detail


@pytest.mark.parametrize(
    ("options", "subject", "state", "words"),
    [
        ((), "Redis persistence", "warning", "It is off"),
        (("--save", "60 1"), "Redis persistence", "warning", "only takes snapshots"),
        (("--rename-command", "CONFIG", ""), "Redis persistence", "not checked", "provider"),
        (("--rename-command", "CONFIG", "", "--appendonly", "yes"), "Redis persistence", "ok", "append-only"),
        (("--maxmemory-policy", "allkeys-lru"), "Redis eviction policy", "warning", "drop subscriptions"),
        (("--maxmemory-policy", "volatile-lru"), "Redis eviction policy", "warning", "maxmemory-policy noeviction"),
        (("--rename-command", "INFO", ""), "Redis eviction policy", "not checked", "provider"),
        (("--maxmemory", "1"), "Redis", "failed", "raise maxmemory"),
        (("--replicaof", "127.0.0.1", "1"), "Redis", "failed", "point REDIS_URL at the master"),
        (("--user", "default", "on", "nopass", "~*", "+@all", "-@scripting"), "Redis", "failed", "let its user run"),
        (("--rename-command", "EVAL", ""), "Redis", "failed", "EVAL"),
    ],
)
async def test_redis(examine, tmp_path, options, subject, state, words):
    with RedisServer(tmp_path / "examined", *options) as server:
        found = await examine(REDIS_URL=server.url)
    assert found[subject][0] == state
    assert words in found[subject][1]


@pytest.mark.processes
async def test_each_slip_in_a_sentinel_address_has_its_own_mend(examine, tmp_path, redis_server):
    with SentinelServer(tmp_path / "sentinel", redis_server) as sentinel:
        address = f"127.0.0.1:{sentinel.port}"
        assert "redis+sentinel://" in (await examine(REDIS_URL=f"redis://{address}"))["Redis"][1]
        assert "the master's name" in (await examine(REDIS_URL=f"redis+sentinel://{address}/other"))["Redis"][1]
        sentinel.client.execute_command("ACL", "SETUSER", "default", "on", ">a+b")
        assert (await examine(REDIS_URL=f"redis+sentinel://{address}/main"))["Redis"] == (
            "failed",
            "Redis failed (No master found for 'main': Authentication required): "
            "add the Sentinels' own ?sentinel_password= to REDIS_URL.",
        )
        assert (await examine(REDIS_URL=f"redis+sentinel://{address}/main?sentinel_password=a+b"))["Redis"][0] == "ok"


@pytest.mark.parametrize(("minutes", "state", "words"), [(1, "ok", "1 post"), (90, "warning", "waited for 90 minutes")])
async def test_an_outbox_that_nobody_empties_is_not_ok(examine, store, minutes, state, words):
    post = Post(int(time.time()) - minutes * 60, "a", ({"text": "hello", "blocks": []},))
    await outbox.enqueue(store, "", "", (), writes=outbox.restoring(store, "T1", "C1", [post]))
    found = await examine()
    assert found["Outbox"][0] == state
    assert words in found["Outbox"][1]


async def test_a_file_that_is_not_what_it_should_be(examine, upstream):
    upstream.write("changelogs/CHANGELOG-1.34.md", "<!DOCTYPE html><title>Sign in</title>")
    state, detail = (await examine())["changelogs/CHANGELOG-1.34.md"]
    assert state == "failed"
    assert "HTML page" in detail


async def test_a_blocked_network_points_to_a_mirror():
    async with open_origin(None, httpx.MockTransport(lambda _: httpx.Response(403))) as origin:
        found = await probe_sources(origin)
    assert {each.state for each in found} == {"failed"}
    assert all("set K8SNOTES_MIRROR" in each.detail for each in found)
