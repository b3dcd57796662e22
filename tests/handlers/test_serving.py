"""Metrics, logs and the allow-list."""

import asyncio
import json
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from handlers.logs import _Formatter
from tests.servers import eventually, free_port
from tests.slack import APP_TOKEN, BOT_TOKEN, SECRET
from tests.user import cited, signed, text_of


async def scraped(http, process):
    families = text_string_to_metric_families((await http.get(f"{process.url}/metrics")).text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


async def test_latency_is_filed_under_the_verb_that_ran(site, publish, user_of, http):
    process = await site.serve()
    searches = ("certificate", "watch cache", "--knob-0", "sig:node", "search status")
    for text in (*searches, "Status", "`status`", "#100", "CVE-2025-5187", "", "--help"):
        await user_of(process).command(text)
    values = await scraped(http, process)
    counts = {key[1]: value for key, value in values.items() if key[0] == "k8snotes_command_seconds_count"}
    assert counts == {"search": 5, "status": 2, "show": 2, "help": 2}
    assert 0 < values["k8snotes_command_seconds_sum", "search"] < 15
    assert values["k8snotes_ready",] == values["k8snotes_redis_up",] == 1
    assert values["k8snotes_catalog_changes",] == 2
    assert 0 <= values["k8snotes_data_age_seconds",] < 60


async def test_metrics_show_failing_sources_and_a_troubled_outbox(site, slack, upstream, publish, user_of, http):
    process = await site.serve()
    slack.channels["C1"]["error"] = "is_archived"
    slack.channels["C2"]["error"] = "service_unavailable"
    for channel in ("C1", "C2"):
        await user_of(process).command("subscribe node", channel)
    upstream.write("website/cve-feed.json", "<html>")

    async def troubled():
        values = await scraped(http, process)
        seen = ("sync_failures", "outbox_paused_channels", "outbox_age_seconds")
        return all(values[f"k8snotes_{name}",] >= 1 for name in seen) and values

    values = await eventually(troubled, 60)
    assert values["k8snotes_outbox_depth",] == 2
    assert values["k8snotes_outbox_paused_channels",] == values["k8snotes_sync_failures",] == 1
    assert values["k8snotes_outbox_failed_posts",] == 0


async def test_data_that_never_came_has_no_age(site, http):
    values = await scraped(http, await site.serve("/healthz"))
    assert values["k8snotes_ready",] == values["k8snotes_catalog_changes",] == 0
    assert ("k8snotes_data_age_seconds",) not in values


async def test_only_editors_change_subscriptions_and_watches(site, publish, user_of):
    user = user_of(await site.serve(K8SNOTES_EDITORS="U1, U7"))
    await user.command("subscribe node")
    await user.command("watch prod 1.34.0")
    before = [await user.command(text, user="U2") for text in ("subscriptions", "watches")]
    for text in ("subscribe", "subscribe auth", "unsubscribe all", "watch eu 1.34.0", "watch shared", "unwatch prod"):
        assert "not among those who may" in text_of(await user.command(text, user="U2")), text
    assert [await user.command(text, user="U2") for text in ("subscriptions", "watches")] == before
    assert "Node" in text_of(before[0])
    assert "prod" in text_of(before[1])
    assert 100 in cited(await user.command("certificate", user="U2"))
    assert "Unsubscribed" in text_of(await user.command("unsubscribe node", user="U7"))


async def test_json_logs_are_json_throughout_and_hold_no_secret(site, slack, own_redis):
    own_redis.client.config_set("requirepass", "redis-password")
    slack.trouble["apps.connections.open"] += [None, 503]
    process = await site.serve(
        "/healthz",
        K8SNOTES_LOG_FORMAT="json",
        SLACK_APP_TOKEN=APP_TOKEN,
        REDIS_URL=f"redis://:redis-password@127.0.0.1:{own_redis.port}",
        K8SNOTES_MIRROR=slack.url.replace("//", "//reader:mirror-password@") + "/absent",
    )
    await eventually(lambda: "Could not read" in site.log)
    own_redis.stop()
    await eventually(lambda: "Redis failed" in site.log)
    process.terminate()
    assert await asyncio.to_thread(process.wait, 25) == 0
    records = [json.loads(line) for line in site.log.splitlines()]
    assert all(record.keys() == {"time", "level", "logger", "message"} for record in records)
    assert {"INFO", "WARNING"} <= {record["level"] for record in records}
    for secret in (BOT_TOKEN, APP_TOKEN, SECRET, "redis-password", "mirror-password"):
        assert secret not in site.log


@pytest.mark.parametrize(("changes", "status"), [({"SLACK_BOT_TOKEN": "xoxb-revoked"}, 2), ({}, 3)])
async def test_the_reason_for_an_exit_is_logged_as_json_too(site, redis_server, changes, status):
    redis_server.client.set("{k8snotes}:schema", 99)
    result = await site.run("serve", K8SNOTES_LOG_FORMAT="json", PORT=str(free_port()), **changes)
    assert result.returncode == status
    record = json.loads(result.stderr)
    assert record["level"] == "ERROR"
    assert ("SLACK_BOT_TOKEN" if changes else "schema 99") in record["message"]


async def test_a_slack_out_of_reach_is_logged_in_a_sentence(site, publish):
    await site.serve("/healthz", SLACK_APP_TOKEN=APP_TOKEN, SLACK_API_URL=f"http://127.0.0.1:{free_port()}/api/")
    await eventually(lambda: "Slack gave no address for its socket" in site.log)
    assert "(ClientConnectorError); trying again" in site.log
    assert "Traceback" not in site.log


@pytest.mark.parametrize(("name", "token"), [("SLACK_BOT_TOKEN", APP_TOKEN), ("SLACK_APP_TOKEN", BOT_TOKEN)])
async def test_a_token_in_the_others_place_is_named_but_not_shown(site, name, token):
    result = await site.run("serve", **{name: token})
    assert result.returncode == 2
    assert result.stderr.startswith(f"{name} is not valid: it takes the")
    assert token not in result.stderr


async def test_the_first_search_does_not_need_slacks_api(site, slack, publish, user_of):
    process = await site.serve()
    slack.trouble["auth.test"] += [503] * 5
    assert 100 in cited(await user_of(process).command("certificate"))
    assert [method for method, *_ in slack.calls] == ["auth.test"]


@pytest.mark.parametrize(
    ("payload", "statuses"),
    [
        (
            {"type": "view_submission", "view": {"type": "modal", "callback_id": "check", "private_metadata": "{"}},
            {500},
        ),
        # Bolt looks for an ack every 10 ms, and drops it if the listener has failed by then.
        ({"type": "message_action", "callback_id": "find_notes"}, {200, 404}),
    ],
    ids=["before its ack", "after its ack"],
)
async def test_a_listener_that_fails_is_logged_and_does_not_hold_the_stop(site, publish, http, payload, statuses):
    process = await site.serve()
    body, headers = signed("interactive", payload | {"team": {"id": "T1"}, "user": {"id": "U1"}})
    assert (await http.post(f"{process.url}/slack/events", content=body, headers=headers)).status_code in statuses
    process.terminate()
    assert await asyncio.to_thread(process.wait, 25) == 0
    assert site.log.count("A listener failed") == 1
    assert "never retrieved" not in site.log


@pytest.mark.parametrize(
    "text",
    [
        "token xoxb-1-hunter2",
        "rediss://user:hunter2@host:6379",
        "unix:///run/redis.sock?db=1&password=hunter2",
        "https://hooks.slack.com/commands/T1/2/hunter2",
        "https://hooks.slack-gov.com/actions/T1/2/hunter2",
        "wss://wss.slack.com/link/?ticket=hunter2&app_id=1",
    ],
)
def test_a_secret_is_masked_even_in_a_traceback(settings, text):
    error = ValueError(text)
    record = logging.LogRecord("any", logging.ERROR, "", 0, "It failed", (), (ValueError, error, None))
    line = _Formatter(settings).format(record)
    assert "ValueError" in line
    assert "hunter2" not in line
