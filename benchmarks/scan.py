"""Scanning a large cluster, and judging a fleet: `python -m benchmarks.scan MIRROR [WORKLOADS]`.

With `--released PROGRAM`, that build scans the same cluster in each round.
It needs Linux, and etcd, kube-apiserver and kubectl on PATH.
"""

import asyncio
import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.api_server import MISSING, ApiServer, api_server
from benchmarks.harness import PROGRAM, Installation, Server, argument_parser, installation
from bot.commands.connect import hashed
from bot.data_settings import load_data_settings
from bot.model.connection import ClusterConnection
from bot.store import inventories
from bot.store.connection import open_store

_WORKLOADS = 10_000
_NAMESPACES = 100
_FLEET = 50
_METRICS = 3000  # In each of the fleet's inventories, which makes it over 500 kB.
_ROUNDS = 3
_OPTIONS = ("--inventory", "--json")


class _Run(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def _deployment(number: int) -> dict[str, Any]:
    labels = {"app.kubernetes.io/name": f"service-{number}", "app.kubernetes.io/part-of": "shop"}
    container = {
        "name": "app",
        "image": f"registry.example.com/service-{number}:1.0",
        "args": ["--port=8080", f"--shard={number}"],
        "env": [{"name": f"SETTING_{each}", "value": f"value-{number}"} for each in range(8)],
        "ports": [{"containerPort": 8080}],
        "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}},
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }
    source = {"configMap": {"name": "settings"}} if number % 100 else {"gitRepo": {"repository": "https://example.com"}}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [container], "volumes": [{"name": "data"} | source]}}
    metadata: dict[str, Any] = {"name": f"service-{number}", "labels": labels}
    spec = {"selector": {"matchLabels": labels}, "template": pod}
    body = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}
    metadata["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(body)}
    return body


def _furnish(cluster: ApiServer, workloads: int) -> None:
    with cluster.client() as client, ThreadPoolExecutor(4) as threads:

        def create(number: int) -> None:
            path = f"/apis/apps/v1/namespaces/team-{number % _NAMESPACES}/deployments"
            client.post(path, json=_deployment(number)).raise_for_status()

        for number in range(_NAMESPACES):
            client.post("/api/v1/namespaces", json={"metadata": {"name": f"team-{number}"}}).raise_for_status()
        list(threads.map(create, range(workloads)))


def _run(command: list[str], env: dict[str, str], output: Path) -> _Run:
    start = time.perf_counter()
    with output.open("wb") as file, subprocess.Popen(command, cwd=output.parent, env=env, stdout=file) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1, 3) or not output.stat().st_size:
        raise SystemExit(f"{command[0]} failed.")
    return _Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def _compare(released: str, env: dict[str, str], output: Path) -> None:
    """The other build gets a store of its own, since it may not read this one's."""
    its_env = env | {"REDIS_URL": "", "K8SNOTES_DATA_DIR": str(output.with_name("released"))}
    subprocess.run([released, "sync"], cwd=output.parent, env=its_env, capture_output=True)
    for option in _OPTIONS:
        rounds = [
            (_run([PROGRAM, "scan", option], env, output), _run([released, "scan", option], its_env, output))
            for _ in range(_ROUNDS)
        ]
        clock = median(ours.seconds / theirs.seconds for ours, theirs in rounds)
        cpu = median(ours.cpu / theirs.cpu for ours, theirs in rounds)
        print(f"scan {option}: {clock:.2f} times the other build by the clock, {cpu:.2f} in CPU; target 1.2")


def _scale(site: Installation, workloads: int, released: str | None) -> dict[str, Any]:
    """Returns the inventory."""
    with tempfile.TemporaryDirectory() as folder, api_server(Path(folder)) as cluster:
        _furnish(cluster, workloads)
        env, output = site.env | {"KUBECONFIG": str(cluster.kubeconfig)}, Path(folder, "output")
        _run([PROGRAM, "scan", "--inventory"], env, output)
        inventory: dict[str, Any] = json.loads(output.read_bytes())
        print(f"the inventory of {workloads:,} workloads: {output.stat().st_size / 1000:.0f} kB; target 1,000")
        names = ",".join(name for name in inventory["read"] if not name.startswith("configmaps/"))
        kubectl = [*cluster.command, "get", names, "--all-namespaces", "-o", "json"]
        commands = [kubectl, *([PROGRAM, "scan", option] for option in _OPTIONS)]
        rounds = [[_run(command, env, output) for command in commands] for _ in range(_ROUNDS)]
        if released:
            _compare(released, env, output)
    print(f"kubectl get -o json: {median(each[0].seconds for each in rounds):.1f} s, {rounds[0][0].megabytes:.0f} MB")
    for index, option in enumerate(_OPTIONS, 1):
        clock = median(each[index].seconds / each[0].seconds for each in rounds)
        cpu = median(each[index].cpu / each[0].cpu for each in rounds)
        print(f"scan {option}: {clock:.2f} times that by the clock, {cpu:.2f} in CPU; target 2")
        print(f"  at most {max(each[index].megabytes for each in rounds):.0f} MB; target 200")
    return inventory


async def _fleet(site: Installation, ours: Server, inventory: dict[str, Any]) -> None:
    """The clusters run the mirror's newest minor, and then the next one lands."""
    folder = site.home / "mirror/changelogs"
    newest = max(int(file.stem.rpartition(".")[2]) for file in folder.glob("CHANGELOG-1.*.md"))
    rules = {"kind": "PrometheusRule", "count": 3, "objects": [f"PrometheusRule team-{n}/alerts" for n in range(3)]}
    inventory["names"] = [rules | {"name": f"service_{number}_requests_total"} for number in range(_METRICS)]
    settings = replace(load_data_settings(), redis_url=site.env["REDIS_URL"])
    async with open_store(settings) as store:
        links = {f"cluster-{number}": ClusterConnection(hashed(f"k8sn_{number}")) for number in range(_FLEET)}
        await inventories.save(store, await inventories.load(store, "T1", "C1"), links)
        for number in range(_FLEET):
            body, headers = inventory | {"version": f"v1.{newest}.0"}, {"Authorization": f"Bearer k8sn_{number}"}
            async with ours.session.post(f"{ours.url}/inventory", json=body, headers=headers) as reply:
                reply.raise_for_status()
        idle = [(await ours.ask(f"kubelet {number}"))[0] for number in range(500)]
        name, citation = (
            f"CHANGELOG-1.{newest + 1}.md",
            "([#999999](https://github.com/kubernetes/kubernetes/pull/999999))",
        )
        (folder / name).write_text(
            f"# v1.{newest + 1}.0\n\n## Changes by Kind\n\n### Feature\n\n- Added quuxing. {citation}\n"
        )
        (folder / "README.md").write_text((folder / "README.md").read_text() + f"\n- [{name}](./{name})\n")
        acks: list[float] = []
        async with asyncio.timeout(900):
            while b"999999" not in (await ours.ask("quuxing"))[1]:  # noqa: ASYNC110  (Another process syncs.)
                await asyncio.sleep(0.1)
            while not all(each.readiness for each in (await inventories.load(store, "T1", "C1")).connections.values()):
                acks.append((await ours.ask(f"kubelet {len(acks)}"))[0])
                await asyncio.sleep(0.02)
    print(f"the slowest of {len(acks)} acks while {_FLEET} inventories were judged: {max(acks):.2f} s; target 3")
    print(f"  their median: {median(acks) * 1000:.0f} ms, against {median(idle) * 1000:.0f} ms when idle")


async def _main(mirror: Path, workloads: int, released: str | None) -> None:
    async with installation(mirror) as site:
        await asyncio.to_thread(subprocess.run, [PROGRAM, "sync"], cwd=site.home, env=site.env, capture_output=True)
        inventory = await asyncio.to_thread(_scale, site, workloads, released)
        ours = await site.start(PROGRAM, "serve", K8SNOTES_SYNC_INTERVAL="5")
        await ours.answers("/readyz")
        await _fleet(site, ours, inventory)


if __name__ == "__main__":
    if MISSING:
        raise SystemExit(f"Not on PATH: {', '.join(MISSING)}.")
    parser = argument_parser(__doc__)
    parser.add_argument("workloads", nargs="?", type=int, default=_WORKLOADS)
    arguments = parser.parse_args()
    asyncio.run(_main(arguments.mirror, arguments.workloads, arguments.released))
