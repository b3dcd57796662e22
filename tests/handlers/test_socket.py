import asyncio
import socket

import pytest
from aiohttp.test_utils import TestClient, TestServer

from handlers.http import build_routes
from handlers.slack import socket as module
from handlers.slack.app import Listeners, build_app
from handlers.slack.socket import SocketHandler
from tests.servers import eventually
from tests.slack import APP_TOKEN


@pytest.fixture
async def handler(runtime, monkeypatch):
    monkeypatch.setattr(module, "_ATTEMPT_SECONDS", 0.4)
    handler = SocketHandler(build_app(runtime, Listeners()), APP_TOKEN)
    yield handler
    await handler.close_async()


@pytest.mark.parametrize("reconnecting", [False, True])
async def test_each_attempt_has_a_new_address(handler, slack, monkeypatch, reconnecting):
    if reconnecting:
        await handler.client.connect()
    before, good = list(slack.sockets), slack._apps_connections_open({})["url"]
    with socket.create_server(("127.0.0.1", 0)) as silent:  # It never answers the handshake.
        addresses = [f"{good}-expired", f"ws://127.0.0.1:{silent.getsockname()[1]}"]
        monkeypatch.setattr(slack, "_apps_connections_open", lambda _: {"url": addresses.pop(0) if addresses else good})
        if reconnecting:
            await before[0].send_json({"type": "disconnect", "reason": "refresh_requested"})
        else:
            slack.trouble["apps.connections.open"].append(503)
            await asyncio.wait_for(handler.client.connect(), 20)
        await eventually(lambda: slack.sockets and slack.sockets != before)
    assert not addresses


async def test_health_fails_once_the_socket_has_been_down_for_long(handler, runtime, monkeypatch):
    async with TestClient(TestServer(build_routes(runtime, handler.app, handler.client))) as client:
        assert (await client.get("/healthz")).status == 200
        monkeypatch.setattr(module, "_DEAD_AFTER_SECONDS", 0)
        assert (await client.get("/healthz")).status == 503
        await handler.client.connect()
        assert (await client.get("/healthz")).status == 200


async def test_it_listens_on_ipv4_and_ipv6(site, http, publish):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        hosts = ["127.0.0.1"]
    else:
        hosts = ["127.0.0.1", "[::1]"]
    process = await site.serve(K8SNOTES_HOST="")
    for host in hosts:
        assert (await http.get(process.url.replace("127.0.0.1", host) + "/healthz")).status_code == 200
