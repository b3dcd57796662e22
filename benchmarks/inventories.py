"""Acks while a fleet's inventories arrive at once: `python -m benchmarks.inventories MIRROR [--released PROGRAM]`."""

import asyncio
import json
import re
import time
from http import HTTPStatus
from pathlib import Path

from aiohttp import ClientResponseError, web
from aiohttp.test_utils import TestServer

from benchmarks.harness import PROGRAM, Installation, Server, argument_parser, installation, is_full_answer

_CLUSTERS = 50  # As many as one channel can watch.
_BYTES = 870_000
_OBJECTS_OF_A_USE = 3
_SEARCH = "cert rotation"
_SECONDS_BETWEEN_SEARCHES = 0.05
_ROUNDS = ("first inventories", "the next, which are merged with those")


def _inventory() -> bytes:
    """In the first format, which every release reads. Most of it is the keys of labels, each with its objects."""
    node = {"kubelet": "v1.33.4", "runtime": "containerd://2.0.5", "os": "linux", "os_image": "", "kernel": ""}
    labels: list[object] = []
    size = 0
    while size < _BYTES:
        number = len(labels)
        objects = [f"Deployment team-{number % 90}/service-{number + each}" for each in range(_OBJECTS_OF_A_USE)]
        use = {"name": f"example.com/label-{number}", "kind": "Pod", "count": 9, "objects": objects}
        labels.append(use)
        size += len(json.dumps(use)) + len(", ")
    read = {"nodes": 1, "pods": 9000, "deployments.apps": 3000}
    return json.dumps({"format": 1, "version": "v1.33.4", "nodes": [node], "names": labels, "read": read}).encode()


async def _connect(site: Installation, server: Server, clusters: int) -> list[str]:
    """Returns their tokens, which come to each command's response address."""
    tokens: asyncio.Queue[str] = asyncio.Queue()

    async def respond(request: web.Request) -> web.Response:
        tokens.put_nowait(re.findall(r"k8sn_[\w-]+", await request.text())[0])
        return web.Response()

    app = web.Application()
    app.router.add_post("/", respond)
    slack = await site.stack.enter_async_context(TestServer(app))
    form = {"command": "/k8snotes", "team_id": "T1", "channel_id": "C1", "user_id": "U1"}
    for number in range(clusters):
        await server.post(form | {"text": f"connect cluster-{number}", "response_url": str(slack.make_url("/"))})
    async with asyncio.timeout(60):
        return [await tokens.get() for _ in range(clusters)]


async def _ask(server: Server, text: str) -> tuple[float, bytes]:
    """Bolt answers with an error once it has waited three seconds for an ack, which counts as the time that it took."""
    start = time.perf_counter()
    try:
        return await server.ask(text)
    except ClientResponseError:
        return time.perf_counter() - start, b""


async def _send_all(server: Server, tokens: list[str], body: bytes) -> float:
    """The seconds until the last was stored. It returns only once all have been judged too."""

    async def send(token: str) -> None:
        headers = {"Authorization": f"Bearer {token}"}
        while True:
            async with server.session.post(f"{server.url}/inventory", data=body, headers=headers) as response:
                if response.status != HTTPStatus.SERVICE_UNAVAILABLE:  # After that, a cluster tries again.
                    response.raise_for_status()
                    return
            await asyncio.sleep(1)

    start = time.perf_counter()
    await asyncio.gather(*map(send, tokens))
    stored = time.perf_counter() - start
    while await _awaits_verdicts(server):  # noqa: ASYNC110 (Only the server knows.)
        await asyncio.sleep(0.5)
    return stored


async def _awaits_verdicts(server: Server) -> bool:
    """A cluster's row says when it was scanned, and has no verdict, until it is judged."""
    _, answer = await _ask(server, "watches *")
    return b": scanned " in answer or not is_full_answer(answer)


async def _slowest_ack(program: str, mirror: Path, clusters: int) -> float:
    body, slowest = _inventory(), 0.0
    async with installation(mirror) as site:
        await asyncio.to_thread((await site.start(program, "sync")).process.wait)
        server = await site.start(program, "serve")
        await server.answers("/readyz")
        tokens = await _connect(site, server, clusters)
        idle = max([(await server.ask(_SEARCH))[0] for _ in range(20)])
        for name in _ROUNDS:
            sending, searches = asyncio.create_task(_send_all(server, tokens, body)), []
            while not sending.done():
                searches.append(asyncio.create_task(_ask(server, _SEARCH)))
                await asyncio.sleep(_SECONDS_BETWEEN_SEARCHES)
            acks = await asyncio.gather(*searches)
            worst, partial = max(seconds for seconds, _ in acks), sum(not is_full_answer(ack) for _, ack in acks)
            print(f"  {name}: stored in {sending.result():.1f} s")
            print(f"    slowest of {len(acks)} acks {worst:.2f} s, idle {idle:.2f} s; {partial} without a full answer")
            slowest = max(slowest, worst)
    return slowest


async def _main(mirror: Path, clusters: int, released: str | None) -> None:
    print(f"This program, with {clusters} inventories of {len(_inventory()) // 1000} kB:")
    ours = await _slowest_ack(PROGRAM, mirror, clusters)
    if released:
        print("The release:")
        ratio = ours / await _slowest_ack(released, mirror, clusters)
        print(f"slowest ack: {ratio:.2f} times the release's; target 0.5")


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--clusters", type=int, default=_CLUSTERS)
    options = parser.parse_args()
    asyncio.run(_main(options.mirror, options.clusters, options.released))
