import re

import pytest
from aiohttp.test_utils import TestClient, TestServer

from handlers.http import build_routes
from handlers.slack.app import Listeners, build_app
from tests.builders import catalog, change, snapshot
from tests.slack import CLIENT_ID, CLIENT_SECRET


@pytest.fixture
def env(env):
    oauth = {"SLACK_BOT_TOKEN": "", "SLACK_CLIENT_ID": CLIENT_ID, "SLACK_CLIENT_SECRET": CLIENT_SECRET}
    return env | oauth | {"K8SNOTES_ALLOWED_WORKSPACES": "*"}


def browser(runtime):
    return TestClient(TestServer(build_routes(runtime, build_app(runtime, Listeners()), None)))


async def begin(client):
    """The state that "Add to Slack" carries, and the cookie that goes with it."""
    page = await client.get("/slack/install")
    return re.search(r"state=(\w+)", await page.text())[1], page.headers["Set-Cookie"].split(";")[0]


async def finish(client, name, state, cookie):
    return (await client.get(f"/slack/oauth_redirect?code={name}&state={state}", headers={"Cookie": cookie})).status


@pytest.fixture
async def install(runtime):
    runtime.loader.snapshot = snapshot(catalog(change(1, "Fixed certificate rotation.", "1.34.4")))
    async with browser(runtime) as client:

        async def install(*names):
            for name in names:
                assert await finish(client, name, *await begin(client)) == 200

        yield install
