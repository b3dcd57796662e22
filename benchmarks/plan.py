"""A plan's cost as the fleet grows, and acks while plans are made: `python -m benchmarks.plan MIRROR`."""

import asyncio
import random
import re
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
from aiohttp import web
from aiohttp.test_utils import TestServer

from benchmarks.data import load_catalog
from benchmarks.harness import PROGRAM, installation
from bot.model.catalog import Catalog
from bot.model.chosen import ChosenVersion
from bot.model.inventory import AddOn, ChoiceUse, ClusterInventory, NameUse, NodeGroup
from bot.model.source import Freshness
from bot.render.plan import FleetPlan, fleet_screen
from bot.render.sections import word_count
from bot.reports.plan import Scan, Upstream, by_end_of_support, plan_cluster

_SIZES = (5, 10, 25, 50)
_PLANS_AT_ONCE = 5
_SEARCH = "cert rotation"
_PROVIDERS: tuple[Literal["EKS", "GKE", "AKS"] | None, ...] = ("EKS", "EKS", "GKE", "AKS", None)
_ADD_ONS = {
    "cert-manager": ("1.15.3", "1.17.2", "1.19.1"),
    "istio": ("1.24.2", "1.26.2", "1.28.0"),
    "karpenter": ("1.2.1", "1.5.0", "1.9.0"),
    "external-dns": ("0.15.1", "0.19.0", "0.19.0"),
    "argo-cd": ("2.14.9", "3.1.4", "3.3.0"),
    "metrics-server": ("0.7.2", "0.8.0"),
    "ingress-nginx": ("1.11.5", "1.13.3"),
    "keda": ("2.17.1", "2.19.0"),
}


def inventories(count: int, newest_minor: int) -> dict[str, ClusterInventory]:
    """An invented fleet, by name. A larger one begins with the clusters of a smaller one."""
    chance, fleet = random.Random(1), {}
    for number in range(count):
        provider = chance.choice(_PROVIDERS)
        minor, patch = newest_minor - chance.randint(1, 4), chance.randint(1, 5)
        kubelet = f"v1.{minor - chance.choice((0, 0, 1))}.{patch}"
        nodes = NodeGroup(kubelet, "containerd://2.1.5", "linux", "Ubuntu 24.04", "6.8", count=12, objects=("Node a",))
        add_ons = [
            AddOn(name, chance.choice(_ADD_ONS[name]), count=1, objects=(f"Deployment {name}/{name}",))
            for name in chance.sample(sorted(_ADD_ONS), 6)
        ]
        git_repo = ChoiceUse("gitRepo", "volume type", count=1, objects=("Deployment shop/docs",))
        names = [NameUse(f"team.example/label-{n}", "Pod", count=1, objects=(f"Pod shop/web-{n}",)) for n in range(500)]
        fleet[f"{provider or 'metal'}-{number}".lower()] = ClusterInventory(
            1,
            f"v1.{minor}.{patch}",
            provider,
            (nodes,),
            tuple(add_ons),
            names=tuple(names),
            choices=(git_repo,) if number % 5 == 0 else (),
            read={"nodes": 12, "pods": 500},
            unused=("windows", "dra", "ipvs"),
            surveyed=True,
        )
    return fleet


def _cost(catalog: Catalog, size: int) -> tuple[float, int]:
    """The processor's seconds for each upgrade in a plan to the newest minor, and the words of its first message."""
    now, target = datetime.now(UTC), catalog.notes_up_to[catalog.newest_minor]
    fleet = inventories(size, catalog.newest_minor)
    start = time.process_time()
    upstream, plans = Upstream(catalog, Freshness(now), now), []
    for name, inventory in fleet.items():
        cluster = ChosenVersion(inventory.release, inventory.provider, cluster=name)
        plans.append(plan_cluster(upstream, cluster, target, Scan(inventory, now)))
    screen = fleet_screen(FleetPlan(by_end_of_support(plans), target.line, "plan"))
    return (time.process_time() - start) / sum(plan.upgrades for plan in plans), word_count(screen.blocks)


async def _acks(mirror: Path, newest_minor: int) -> None:
    """Several people ask for the largest fleet's plan at once, while another searches."""
    async with installation(mirror) as site:
        replies: asyncio.Queue[str] = asyncio.Queue()

        async def respond(request: web.Request) -> web.Response:
            replies.put_nowait(await request.text())
            return web.Response()

        app = web.Application()
        app.router.add_post("/", respond)
        slack = await site.stack.enter_async_context(TestServer(app))
        form = {"command": "/k8snotes", "team_id": "T1", "channel_id": "C1", "user_id": "U1"}
        form["response_url"] = str(slack.make_url("/"))
        await asyncio.to_thread((await site.start(PROGRAM, "sync")).process.wait)
        server = await site.start(PROGRAM, "serve")
        await server.answers("/readyz")
        for name, inventory in inventories(_SIZES[-1], newest_minor).items():
            await server.post(form | {"text": f"connect {name}"})
            token = re.findall(r"k8sn_[\w-]+", await replies.get())[0]
            headers, body = {"Authorization": f"Bearer {token}"}, msgspec.json.encode(inventory)
            async with server.session.post(f"{server.url}/inventory", data=body, headers=headers) as response:
                response.raise_for_status()

        idle = max([(await server.ask(_SEARCH))[0] for _ in range(20)])
        start, searches = time.perf_counter(), []
        plans = await asyncio.gather(*(server.post(form | {"text": "plan"}) for _ in range(_PLANS_AT_ONCE)))
        async with asyncio.timeout(600):
            while replies.qsize() < _PLANS_AT_ONCE:
                searches.append((await server.ask(_SEARCH))[0])
                await asyncio.sleep(0.1)
        took = time.perf_counter() - start
    right = sum("Start with" in replies.get_nowait() for _ in range(_PLANS_AT_ONCE))
    print(f"{right} of {_PLANS_AT_ONCE} plans asked for at once were answered, the last after {took:.1f} s")
    slowest = max(seconds for seconds, _ in plans)
    print(f"slowest ack: {slowest:.2f} s of a plan; {max(searches):.2f} s of a search, idle {idle:.2f} s; target 3")


def _main(mirror: Path) -> None:
    catalog = load_catalog(mirror)
    _cost(catalog, 1)  # The catalog works some things out on first use.
    each = []
    for size in _SIZES:
        seconds, words = _cost(catalog, size)
        each.append(seconds)
        print(f"{size} clusters: {1000 * seconds:.0f} ms for each upgrade; {words} words, target 300")
    print(f"an upgrade in the largest fleet costs {each[-1] / each[0]:.2f} times one in the smallest; target 1")
    asyncio.run(_acks(mirror, catalog.newest_minor))


if __name__ == "__main__":
    _main(Path(sys.argv[1]).resolve())
