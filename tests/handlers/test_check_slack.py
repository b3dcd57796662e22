import asyncio
import json
import logging

import pytest
from aiohttp import web

from handlers.slack import check
from tests.builders import snapshot
from tests.slack import BOT_TOKEN
from tests.upgrades.check.test_report import CATALOG
from tests.user import text_of

SECRET = "hunter2"
TEXT = f"kubelet --old=1 --token={SECRET}\n---\n{SECRET}: [{SECRET}\n"


@pytest.fixture(autouse=True)
def _loaded(runtime):
    runtime.library.snapshot = snapshot(CATALOG)


@pytest.fixture
async def files(slack, runtime):
    """Serves snippets at the address of Slack's API, once the dialog is open."""
    served = {}

    async def serve(request):
        content = served.get(request.match_info["name"])
        if content is None or request.headers["Authorization"] != f"Bearer {BOT_TOKEN}":
            return web.Response(text="<html>Sign in</html>", content_type="text/html")
        return web.Response(body=content)

    async def api(request):
        return await slack._api(request)

    app = web.Application()
    app.router.add_get("/files/{name}", serve)
    app.router.add_route("*", "/api/{method}", api)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    base = f"http://127.0.0.1:{runner.addresses[0][1]}"
    runtime.slack.base_url = f"{base}/api/"

    def share(name, content):
        served[name] = content
        return {"files": [{"name": name, "mimetype": "text/plain", "url_private": f"{base}/files/{name}"}]}

    yield share
    await runner.cleanup()


def typed(start="1.33", target="1.34", **fields):
    return {name: {name: {"value": value}} for name, value in ({"from": start, "to": target} | fields).items()}


async def submit(bot, slack, **values):
    """The last view that the dialog shows."""
    opened = len(slack.views)
    ack = await bot.submit(slack.views[-1], typed(**values))
    return slack.views[-1] if len(slack.views) > opened else ack["view"]


async def test_the_dialog_answers_where_the_bot_is_no_member(bot, slack):
    slack.channels["C1"] = {"is_member": False}
    assert await bot.command("check") == []
    assert "3,000 characters" in text_of(slack.views[-1])
    assert "`--old` (line 1): Removed from kubelet in 1.34." in text_of(await submit(bot, slack, text=TEXT))


async def test_the_text_is_never_stored_logged_or_echoed(bot, slack, redis_server, caplog):
    caplog.set_level(logging.INFO)
    await bot.command("check")
    shown = [await submit(bot, slack, text=TEXT), await bot.command(f"check 1.33 to 1.34 {TEXT}")]
    await bot.shortcut("check_message", {"text": f"```{TEXT}```"})
    shown.append(await submit(bot, slack))
    assert all("Removed from kubelet" in text_of(each) for each in shown)
    assert SECRET not in json.dumps([shown, slack.calls, slack.replies]) + caplog.text
    assert not [key for key in redis_server.client.keys() if "check" in str(key)]  # noqa: SIM118


async def test_a_watched_cluster_fills_in_the_versions(bot, slack):
    await bot.command("watch prod 1.33.0")
    await bot.command("check")
    assert [block["element"].get("initial_value") for block in slack.views[-1]["blocks"][1:3]] == ["prod", "1.34"]
    assert "prod (1.33.0) → 1.34.0" in text_of(await submit(bot, slack, start="prod", text=TEXT))


@pytest.mark.parametrize(
    ("start", "target", "field"), [("x", "1.34", "from"), ("1.33", "1.99", "to"), ("1.34", "1.33", "to")]
)
async def test_a_wrong_version_keeps_the_dialog_open(bot, slack, start, target, field):
    await bot.command("check")
    ack = await bot.submit(slack.views[-1], typed(start, target, text=TEXT))
    assert list(ack["errors"]) == [field]


async def test_a_slow_check_is_acknowledged_first(bot, slack, monkeypatch):
    real = check.answer_check

    async def slow(*args):
        await asyncio.sleep(0.05)
        return await real(*args)

    monkeypatch.setattr(check, "_ACK_DEADLINE", 0)
    monkeypatch.setattr(check, "answer_check", slow)
    await bot.command("check")
    ack = await bot.submit(slack.views[-1], typed(text=TEXT))
    assert "Checking…" in text_of(ack)
    assert "--old" in text_of(slack.views[-1])


async def test_the_shortcut_numbers_a_code_block_from_its_first_line(bot, slack):
    text = "Will this work?\n```apiVersion: <http://flow.k8s.io/v1beta1|flow.k8s.io/v1beta1>\nkind: Flow```"
    await bot.shortcut("check_message", {"text": text})
    assert "`flow.k8s.io/v1beta1 Flow` (line 1)" in text_of(await submit(bot, slack))
    assert "1 thing breaks" in text_of(list(slack.replies.values()))


async def test_the_shortcut_reads_a_snippet(bot, slack, files):
    await bot.shortcut("check_message", files("node.sh", ("# filler\n" * 500 + TEXT).encode("utf-16")))
    assert "node.sh:501" in text_of(await submit(bot, slack))


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "did not let"), (b"x" * 5 * 2**20, "over 4 MiB"), (b"\0", "binary")], ids=range(3)
)
async def test_a_snippet_that_cannot_be_read_is_no_pass(bot, slack, files, content, cause):
    await bot.shortcut("check_message", files("node.sh", content))
    assert cause in text_of(await submit(bot, slack))


async def test_the_token_goes_only_to_slacks_own_address(bot, slack, files, runtime):
    message = files("node.sh", TEXT.encode())
    runtime.slack.base_url = slack.api_url
    await bot.shortcut("check_message", message)
    assert "not stored in Slack" in text_of(await submit(bot, slack))


async def test_a_message_with_no_text_is_refused(bot):
    assert "no text or snippet" in text_of(await bot.shortcut("check_message", {"text": ""}))


@pytest.mark.parametrize("text", ["check expiration", "check failed with --v=2"])
async def test_other_words_are_a_search(bot, text):
    assert "This was a search" in text_of(await bot.command(text))


async def test_many_findings_fit_slack(bot, slack):
    text = "".join(f"apiVersion: draft.k8s.io/v1alpha1\nkind: Kind{number}\n---\n" for number in range(300))
    assert "And 280 more" in text_of(await bot.command(f"check 1.33 1.34\n{text}"))
