import asyncio
import json
import logging
import zlib
from base64 import b64decode
from functools import partial

import httpx
import pytest

from bot.commands import check as work
from handlers.slack import check, snippets
from tests.builders import snapshot
from tests.check.test_report import CATALOG
from tests.slack import BOT_TOKEN
from tests.user import text_of

SECRET = "hunter2"
SNIPPET = "https://files.slack.com/files-pri/T1-F1/node.sh"
TEXT = f"kubelet --old=1 --token={SECRET}\n---\n{SECRET}: [{SECRET}\n"


@pytest.fixture(autouse=True)
def _loaded(runtime):
    runtime.loader.snapshot = snapshot(CATALOG)


@pytest.fixture
def share(monkeypatch):
    """Makes a message with a file, which a mock transport serves. `share.requests` has all that was sent to it."""

    def share(response, url=SNIPPET):
        def serve(request):
            share.requests.append(request)
            return response(request) if callable(response) else response

        monkeypatch.setattr(httpx, "AsyncClient", partial(httpx.AsyncClient, transport=httpx.MockTransport(serve)))
        return {"files": [{"name": "node.sh", "mimetype": "text/plain", "url_private": url}]}

    share.requests = []
    return share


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
    keys = redis_server.client.keys()
    await bot.command("check")
    shown = [await submit(bot, slack, text=TEXT), await bot.command(f"check 1.33 to 1.34 {TEXT}")]
    await bot.shortcut("check_message", {"text": f"```{TEXT}```"})
    shown.append(await submit(bot, slack))
    assert all("Removed from kubelet" in text_of(each) for each in shown)
    assert SECRET not in json.dumps([shown, slack.calls, slack.replies]) + caplog.text
    assert redis_server.client.keys() == keys


@pytest.mark.parametrize(
    "text",
    [
        'KUBELET_EXTRA_ARGS="--token={}"',
        "sudo kubeadm join 10.0.0.1:6443 --token {}",
        "prdo 1.34 kubelet --token={}",
        "1.34 kubectl --token {} get pods",
        "kind: Secret\nstringData:\n  password: {}",
        "[Service] ExecStart=/bin/agent {}",
    ],
)
async def test_configuration_with_no_versions_opens_the_dialog_and_is_no_search(bot, slack, text):
    assert await bot.command("check " + text.format("hunter")) == []
    carried = zlib.decompress(b64decode(json.loads(slack.views[-1]["private_metadata"])["identifiers"]))
    assert "hunter" not in json.dumps(slack.views) + str(carried)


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
    real = check.run_check

    async def slow(*args):
        await asyncio.sleep(0.05)
        return await real(*args)

    monkeypatch.setattr(check, "_ACK_DEADLINE", 0)
    monkeypatch.setattr(check, "run_check", slow)
    await bot.command("check")
    ack = await bot.submit(slack.views[-1], typed(text=TEXT))
    assert "Checking…" in text_of(ack)
    assert "--old" in text_of(slack.views[-1])


@pytest.mark.parametrize("text", [TEXT, " "])
async def test_the_result_leaves_the_form_beneath_it(bot, slack, text):
    await bot.command("check")
    ack = await bot.submit(slack.views[-1], typed(text=text))
    assert (ack["response_action"], ack["view"]["close"]["text"]) == ("push", "Back")


async def test_a_heavy_check_runs_apart_and_those_who_wait_are_told(bot, slack, share, monkeypatch):
    monkeypatch.setattr(work, "_in_thread", None)
    await bot.shortcut("check_message", share(httpx.Response(200, text="# filler\n" * 10_000 + TEXT)))
    form = slack.views[-1]
    acks = await asyncio.gather(*(bot.submit(form, typed()) for _ in range(2)))
    assert [text_of(ack["view"]["blocks"]) for ack in acks] == ["Checking…"] * 2
    assert "Waiting behind 1 other check" in text_of(slack.views)
    assert {view["external_id"] for view in slack.views[-2:]} == {ack["view"]["external_id"] for ack in acks}
    assert all("node.sh:10001" in text_of(view) for view in slack.views[-2:])


async def test_a_short_text_with_aliases_is_heavy(bot):
    told, answer = await bot.command("check 1.33 1.34\nkubeletExtraArgs: &flags {old: x}\nagain: *flags")
    assert "The answer follows" in text_of(told)
    assert "Removed from kubelet" in text_of(answer)


async def test_a_long_message_is_checked_without_its_fields_and_says_so(bot, slack):
    spec = "".join(f"  f{zlib.crc32(bytes([number]))}: a\n" for number in range(256))
    await bot.shortcut("check_message", {"text": f"apiVersion: flow.k8s.io/v1beta1\nkind: Flow\nspec:\n{spec}"})
    shown = text_of(await submit(bot, slack))
    assert "1 thing breaks; part of it was not checked" in shown
    assert "fields were not checked" in shown


async def test_the_shortcut_numbers_a_code_block_from_its_first_line(bot, slack):
    text = "Will this work?\n```apiVersion: <http://flow.k8s.io/v1beta1|flow.k8s.io/v1beta1>\nkind: Flow```"
    await bot.shortcut("check_message", {"text": text})
    assert "`flow.k8s.io/v1beta1 Flow` (line 1)" in text_of(await submit(bot, slack))
    assert "1 thing breaks" in text_of(list(slack.replies.values()))


@pytest.mark.parametrize("url", [SNIPPET, SNIPPET.replace("slack.com", "slack-gov.com")])
async def test_the_shortcut_reads_a_snippet(bot, slack, share, url):
    content = ("# filler\n" * 500 + TEXT).encode("utf-16")
    await bot.shortcut("check_message", share(httpx.Response(200, content=content), url))
    assert "node.sh:501" in text_of(await submit(bot, slack))
    assert [(r.url, r.headers["Authorization"]) for r in share.requests] == [(url, f"Bearer {BOT_TOKEN}")]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (httpx.Response(200, html="<html>Sign in</html>"), "files:read"),
        (httpx.Response(302, headers={"Location": "https://example.com/node.sh"}), "outside Slack"),
        (httpx.Response(302, headers={"Location": "http://files.slack.com/node.sh"}), "outside Slack"),
        (httpx.Response(503), "could not be fetched"),
        (httpx.Response(200, content=b"x" * 5 * 2**20), "over 4 MiB"),
        (httpx.Response(200, content=b"\0"), "binary"),
    ],
)
async def test_a_snippet_that_cannot_be_read_is_no_pass(bot, slack, share, response, cause):
    await bot.shortcut("check_message", share(response))
    assert cause in text_of(await submit(bot, slack))
    assert [request.url for request in share.requests] == [SNIPPET]


@pytest.mark.parametrize(
    "base",
    ["https://example.com", "http://files.slack.com", "https://slack.com.example", "https://slack.com@example.com"],
)
async def test_the_token_goes_only_to_slacks_own_addresses(bot, slack, share, base):
    await bot.shortcut("check_message", share(httpx.Response(200, text=TEXT), f"{base}/node.sh"))
    assert "not stored in Slack" in text_of(await submit(bot, slack))
    assert share.requests == []


async def test_a_message_with_no_text_is_refused(bot):
    assert "no text or snippet" in text_of(await bot.shortcut("check_message", {"text": ""}))


@pytest.mark.parametrize("text", ["check expiration", "check failed with --v=2"])
async def test_other_words_are_a_search(bot, text):
    assert "This was a search" in text_of(await bot.command(text))


async def test_many_findings_fit_slack(bot, slack):
    text = "".join(f"apiVersion: draft.k8s.io/v1alpha1\nkind: Kind{number}\n---\n" for number in range(300))
    assert "and 280 more" in text_of(await bot.command(f"check 1.33 1.34\n{text}"))


async def test_a_snippet_is_followed_to_another_of_slacks_hosts(bot, slack, share):
    moved = "https://files-origin.slack.com/node.sh"
    found, redirect = httpx.Response(200, text=TEXT), httpx.Response(302, headers={"Location": moved})
    await bot.shortcut("check_message", share(lambda request: found if request.url == moved else redirect))
    assert "node.sh:1" in text_of(await submit(bot, slack))
    assert [request.headers["Authorization"] for request in share.requests] == [f"Bearer {BOT_TOKEN}"] * 2


async def test_endless_redirects_are_no_pass(bot, slack, share):
    await bot.shortcut("check_message", share(lambda _: httpx.Response(302, headers={"Location": "/again"})))
    assert "could not be fetched" in text_of(await submit(bot, slack))


@pytest.mark.parametrize("error", ["expired_trigger_id", "exchanged_trigger_id", "trigger_expired"])
async def test_a_dialog_that_comes_too_late_says_to_try_again(bot, slack, error):
    slack.trouble["views.open"] += [error] * 2
    assert "Try again" in text_of(await bot.command("check"))
    assert "Try again" in text_of(await bot.shortcut("check_message", {"text": TEXT}))


async def test_all_snippets_in_hand_count_against_one_limit(bot, slack, share, monkeypatch):
    monkeypatch.setattr(snippets, "_MOST_SNIPPETS", 1)
    await bot.shortcut("check_message", share(lambda _: httpx.Response(200, text=TEXT.ljust(3 * 2**20, "#"))))
    form = slack.views[-1]
    await asyncio.gather(*(bot.submit(form, typed()) for _ in range(2)))
    assert text_of(slack.views).count("too much heavy work") == 1
    assert "Removed from kubelet" in text_of(slack.views[-1])
    assert not snippets._bytes_held
