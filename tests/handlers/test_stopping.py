"""SIGTERM, with real processes."""

import asyncio
import os
import signal
from contextlib import suppress

import pytest
from aiohttp import web

from bot.slack.sender import SEND_TIMEOUT
from handlers import server
from tests.servers import eventually, free_port
from tests.slack import APP_TOKEN

SEND = "chat.postMessage"


async def exit_status(process):
    return await asyncio.to_thread(process.wait, 25)


@pytest.mark.parametrize("mode", [{}, {"SLACK_APP_TOKEN": APP_TOKEN}], ids=["http", "socket"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
async def test_signals_that_keep_coming_still_end_in_success(site, publish, mode, number):
    process = await site.serve(**mode)

    def gone():
        process.send_signal(number)
        return process.poll() is not None

    await eventually(gone, 25)
    assert process.returncode == 0
    assert "Traceback" not in site.log
    assert "WARNING" not in site.log


async def test_a_message_in_flight_is_finished_and_not_sent_again(site, slack, publish, user_of, redis_server):
    process, arrived = await site.serve(), asyncio.Event()

    async def slowly(_):
        arrived.set()
        await asyncio.sleep(2)

    slack.trouble[SEND].append(slowly)
    await user_of(process).command("subscribe node")
    await arrived.wait()
    process.terminate()
    assert await exit_status(process) == 0
    assert len(slack.posts) == 1
    assert not redis_server.client.keys("*:outbox:posts:*")


async def test_a_command_in_flight_is_answered(site, slack, publish, user_of):
    process = await site.serve()

    async def stop_meanwhile(_):
        process.terminate()
        await asyncio.sleep(1.5)

    slack.trouble["conversations.info"].append(stop_meanwhile)
    assert "Subscribed" in str(await user_of(process).command("subscribe node"))
    assert await exit_status(process) == 0


def test_the_longest_stop_ends_before_heroku_and_kubernetes_kill():
    assert server._DRAIN + server._LAST_REFRESH <= 28


@pytest.mark.usefixtures("short_timings")
async def test_a_slack_that_never_replies_and_a_frozen_redis_do_not_hold_it(site, slack, publish, user_of, own_redis):
    process, arrived = await site.serve(REDIS_URL=own_redis.url), asyncio.Event()

    async def never(_):
        arrived.set()
        await asyncio.sleep(60)

    slack.trouble[SEND].append(never)
    await user_of(process).command("subscribe node")
    await arrived.wait()
    own_redis.process.send_signal(signal.SIGSTOP)
    process.terminate()
    assert await asyncio.to_thread(process.wait, SEND_TIMEOUT - 3) == 0
    assert "Traceback" not in site.log


async def test_while_fetching(site, redis_server):
    arrived, app = asyncio.Event(), web.Application()

    async def never(_):
        arrived.set()
        await asyncio.sleep(60)

    app.router.add_get("/{name:.*}", never)
    runner, port = web.AppRunner(app, shutdown_timeout=0.1), free_port()
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    try:
        process = await site.serve("/healthz", K8SNOTES_MIRROR=f"http://127.0.0.1:{port}")
        await arrived.wait()
        process.terminate()
        assert await exit_status(process) == 0
    finally:
        await runner.cleanup()
    assert not redis_server.client.keys("*lease")  # The next process need not wait for it.


async def test_while_parsing(site, publish, redis_server):
    process = site.start("serve", PORT=str(free_port()))

    async def children():
        found = await asyncio.create_subprocess_exec("pgrep", "-P", str(process.pid), stdout=asyncio.subprocess.PIPE)
        return (await found.communicate())[0].split()

    child = int((await eventually(children, 60))[0])
    with suppress(ProcessLookupError):
        os.kill(child, signal.SIGSTOP)
    process.terminate()
    assert await exit_status(process) == 0
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)
    assert not redis_server.client.keys("*lease")
    assert "Traceback" not in site.log


@pytest.mark.parametrize("library", ["redis", "slack_bolt"])
async def test_while_importing(site, tmp_path, library):
    (tmp_path / f"{library}.py").write_text(
        "import os, signal, time\nos.kill(os.getpid(), signal.SIGTERM)\ntime.sleep(60)"
    )
    assert await exit_status(site.start("serve", PYTHONPATH=str(tmp_path))) == 0
    assert site.log == ""


async def test_while_starting(site, slack):
    process = site.start("serve", PORT=str(free_port()))

    async def stop_meanwhile(_):
        process.terminate()
        await asyncio.sleep(0.5)

    slack.trouble["auth.test"].append(stop_meanwhile)
    await eventually(lambda: slack.calls, 60)
    assert await exit_status(process) == 0
