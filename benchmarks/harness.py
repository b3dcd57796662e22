"""A throwaway installation for benchmarks: its own Redis and mirror, an agreeable Slack, and a signed client."""

import argparse
import asyncio
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import aiohttp
from aiohttp import web
from slack_sdk.signature import SignatureVerifier

from bot.store.private import private_server

PROGRAM = str(Path(sys.executable).with_name("k8snotes"))
_SECRET = "benchmark"


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("mirror", type=lambda text: Path(text).resolve())
    parser.add_argument(
        "--released",
        metavar="PROGRAM",
        type=lambda text: str(Path(text).absolute()),
        help="The `k8snotes` of an earlier release, to measure in the same run.",
    )
    return parser


@dataclass(frozen=True, slots=True)
class Server:
    process: subprocess.Popen[bytes]
    url: str
    session: aiohttp.ClientSession
    log: Path

    async def ask(self, text: str) -> tuple[float, bytes]:
        """The seconds until the ack, and its body."""
        form = {"command": "/k8snotes", "text": text, "team_id": "T1", "channel_id": "C1", "user_id": "U1"}
        return await self.post(form)

    async def post(self, form: dict[str, str]) -> tuple[float, bytes]:
        body, now = urlencode(form), str(int(time.time()))
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "X-Slack-Request-Timestamp": now,
            "X-Slack-Signature": SignatureVerifier(_SECRET).generate_signature(timestamp=now, body=body) or "",
        }
        start = time.perf_counter()
        async with self.session.post(f"{self.url}/slack/events", data=body, headers=headers) as response:
            response.raise_for_status()
            answer = await response.read()
        return time.perf_counter() - start, answer

    async def rate(self, texts: Sequence[str], clients: int = 8) -> float:
        """Commands a second."""

        async def client(share: Sequence[str]) -> None:
            for text in share:
                if not is_full_answer((await self.ask(text))[1]):
                    raise SystemExit(f"`{text}` got no full answer in its ack.")

        start = time.perf_counter()
        await asyncio.gather(*(client(texts[first::clients]) for first in range(clients)))
        return len(texts) / (time.perf_counter() - start)

    async def answers(self, path: str) -> None:
        """Waits until that route does."""
        while self.process.poll() is None:
            with suppress(aiohttp.ClientError):
                async with self.session.get(self.url + path) as response:
                    if response.status != 503:
                        return
            await asyncio.sleep(0.05)
        raise SystemExit(f"The server ended:\n{self.log.read_text()}")


def is_full_answer(ack: bytes) -> bool:
    """Not an empty ack, a failure, or an answer that gave up on Redis, all of which are quick."""
    return b'"blocks"' in ack and not any(sign in ack for sign in (b"Redis cannot", b"so nothing was checked"))


@dataclass(frozen=True, slots=True)
class Installation:
    env: dict[str, str]
    home: Path
    stack: AsyncExitStack

    async def start(self, *command: str, **env: str) -> Server:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        log = self.home / f"{port}.log"
        output = self.stack.enter_context(log.open("w"))
        env = self.env | env | {"PORT": str(port)}
        process = await asyncio.to_thread(
            subprocess.Popen, command, cwd=self.home, env=env, stdout=output, stderr=output
        )
        self.stack.callback(process.wait)
        self.stack.callback(process.terminate)
        session = await self.stack.enter_async_context(aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)))
        return Server(process, f"http://127.0.0.1:{port}", session, log)


@asynccontextmanager
async def installation(mirror: Path) -> AsyncIterator[Installation]:
    async def agree(_: web.Request) -> web.Response:
        return web.json_response({"ok": True, "team_id": "T1", "user_id": "UBOT", "bot_id": "B1"})

    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        slack = web.Application()
        slack.router.add_route("*", "/{method}", agree)
        runner = web.AppRunner(slack)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        env = {
            "PATH": os.environ["PATH"],
            "REDIS_URL": await stack.enter_async_context(private_server(home)),
            "SLACK_API_URL": f"http://127.0.0.1:{runner.addresses[0][1]}/",
            "SLACK_BOT_TOKEN": "xoxb-benchmark",
            "SLACK_SIGNING_SECRET": _SECRET,
            "K8SNOTES_MIRROR": str(shutil.copytree(mirror, home / "mirror", copy_function=shutil.copyfile)),
            "K8SNOTES_DATA_DIR": str(home),
            "K8SNOTES_HOST": "127.0.0.1",
        }
        yield Installation(env, home, stack)
