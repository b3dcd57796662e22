"""Real Redis servers and real `k8snotes` processes, on loopback."""

import asyncio
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path

import httpx
import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from benchmarks.ports import free_port

PATH = os.pathsep.join((os.environ["PATH"], str(Path(sys.executable).parent)))
PROGRAM = str(Path(sys.executable).with_name("k8snotes"))
_SHORT_TIMINGS = str(Path(__file__).with_name("short_timings.py"))


async def eventually(holds, seconds=30):
    """Waits until `holds()`, which may be async, gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while True:
        result = holds()
        if result := await result if asyncio.iscoroutine(result) else result:
            return result
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        await asyncio.sleep(0.02)


class RedisServer:
    def __init__(self, folder, *options, program=None):
        names = [program] if program else ["redis-server", "valkey-server"]
        self.program = next(filter(None, (shutil.which(name, path=PATH) for name in names)), None)
        if self.program is None:
            (pytest.skip if program else pytest.fail)(f"{names[0]} is not on PATH")
        self.folder, self.options, self.port = folder, options, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        # Sentinel closes every connection to a server that it promotes or demotes.
        self.client = redis.Redis.from_url(self.url, protocol=2, retry=Retry(NoBackoff(), 3))

    def command(self):
        return [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", "", *self.options]

    def start(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        self.process = subprocess.Popen(self.command(), cwd=self.folder, stdout=subprocess.DEVNULL)
        while self.process.poll() is None:
            try:
                self.client.ping()
                return self
            except redis.ConnectionError:
                time.sleep(0.01)
        raise AssertionError("Redis did not start")

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.client.close()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


class SentinelServer(RedisServer):
    def __init__(self, folder, master):
        super().__init__(folder)
        self.settings = (
            f"bind 127.0.0.1\nport {self.port}\nsentinel monitor main 127.0.0.1 {master.port} 2\n"
            "sentinel down-after-milliseconds main 1500\nsentinel failover-timeout main 5000\n"
        )

    def command(self):
        (self.folder / "sentinel.conf").write_text(self.settings)
        return [self.program, "sentinel.conf", "--sentinel"]

    def is_ready(self):
        master = self.client.sentinel_master("main", return_responses=True)
        return master["num-slaves"] == 1 and master["num-other-sentinels"] == 2

    async def fail_over(self):
        """Orders a failover, which Sentinel refuses until it has heard enough from the standby."""

        def accepted():
            try:
                return self.client.execute_command("SENTINEL", "FAILOVER", "main")
            except redis.ResponseError as error:
                if "NOGOODSLAVE" not in str(error):
                    raise
                return False

        await eventually(accepted)


class RedisCluster:
    """Three shards, each with a replica."""

    def __init__(self, folder, *options):
        options += ("--cluster-enabled", "yes", "--cluster-node-timeout", "2000", "--repl-diskless-sync-delay", "0")
        self._new = (RedisServer(folder / f"node{n}", *options, "--cluster-port", str(free_port())) for n in count())
        self.nodes = list(islice(self._new, 6))

    async def __aenter__(self):
        self._running = ExitStack()
        try:
            await self._form()
        except BaseException:
            self._running.close()
            raise
        return self

    async def __aexit__(self, *_):
        self._running.close()

    async def _form(self):
        first, masters = self.nodes[0], self.nodes[:3]
        for epoch, node in enumerate(self.nodes, 1):
            self._running.enter_context(node)
            node.id = node.client.execute_command("CLUSTER", "MYID")
            node.client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", epoch)
        for node, slots in zip(masters, ((0, 5460), (5461, 10922), (10923, 16383)), strict=True):
            node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
        for node in self.nodes[1:]:
            first.client.execute_command("CLUSTER", "MEET", "127.0.0.1", node.port, node.options[-1])
        await self._all_see(lambda table: all(node.id in table for node in self.nodes))
        for master, replica in zip(masters, self.nodes[3:], strict=True):
            replica.client.execute_command("CLUSTER", "REPLICATE", master.id)
        await self._all_see(lambda table: table.count(b"slave") == 3)
        await eventually(lambda: all(n.client.info()["master_link_status"] == "up" for n in self.nodes[3:]))
        await eventually(lambda: all(b"state:ok" in n.client.execute_command("CLUSTER", "INFO") for n in self.nodes))
        self.slot = first.client.execute_command("CLUSTER", "KEYSLOT", "{k8snotes}")
        self.master, self.replica = self.nodes[self.slot // 5462 :: 3]
        self.others = [node for node in masters if node is not self.master]

    async def _all_see(self, holds):
        await eventually(lambda: all(holds(node.client.execute_command("CLUSTER", "NODES")) for node in self.nodes))

    async def grow(self):
        """A master that has no slot yet."""
        node = self._running.enter_context(next(self._new))
        node.id = node.client.execute_command("CLUSTER", "MYID")
        self.master.client.execute_command("CLUSTER", "MEET", "127.0.0.1", node.port, node.options[-1])
        self.nodes.append(node)
        await self._all_see(lambda table: all(each.id in table for each in self.nodes))
        await eventually(lambda: b"state:ok" in node.client.execute_command("CLUSTER", "INFO"))
        return node

    async def replicated(self):
        offset = self.master.client.info()["master_repl_offset"]
        await eventually(lambda: self.replica.client.info()["slave_repl_offset"] >= offset)

    async def reshard(self, target, pause=0.0, midway=None):
        """Moves the store's slot as `redis-cli --cluster reshard` does, but a few keys at a time."""
        source, slot = self.master.client, self.slot
        target.client.execute_command("CLUSTER", "SETSLOT", slot, "IMPORTING", self.master.id)
        source.execute_command("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        while keys := source.execute_command("CLUSTER", "GETKEYSINSLOT", slot, 3):
            source.migrate("127.0.0.1", target.port, keys, 0, 5000)
            await (midway() if midway else asyncio.sleep(pause))
            midway = None
        for node in (target, self.master):
            node.client.execute_command("CLUSTER", "SETSLOT", slot, "NODE", target.id)


class Site:
    """Runs the installed command with the given settings, and nothing from the developer's own environment."""

    def __init__(self, home, env):
        self.home, self.env, self.processes = home, {"PATH": PATH, "HOME": str(home)} | env, []
        self.has_short_timings = False  # If set, processes run with those of short_timings.py.

    async def run(self, *args, stdin="", **env):
        return await asyncio.to_thread(
            subprocess.run, self._command(args), cwd=self.home, env=self._env(env), input=stdin,
            capture_output=True, text=True, timeout=180,
        )  # fmt: skip

    def start(self, *args, **env):
        with (self.home / "log").open("ab") as log:
            process = subprocess.Popen(
                self._command(args), cwd=self.home, env=self._env(env), stdin=subprocess.PIPE, stdout=log, stderr=log
            )
        self.processes.append(process)
        return process

    async def serve(self, ready="/readyz", **env):
        """A process that is ready, with its address as `url`."""
        port = free_port()
        process = self.start("serve", PORT=str(port), **env)
        process.url = f"http://127.0.0.1:{port}"

        async def answers():
            assert process.poll() is None, self.log
            try:
                return (await client.get(process.url + ready)).status_code == 200
            except httpx.TransportError:
                return False

        async with httpx.AsyncClient(trust_env=False, verify=False) as client:
            await eventually(answers, 120)
        return process

    def _command(self, args):
        program = [sys.executable, "-P", _SHORT_TIMINGS] if self.has_short_timings else [PROGRAM]
        return [*program, *map(str, args)]

    def _env(self, changes):
        env = self.env | changes
        # Without these two, a process would call the real GitHub and the real Slack.
        assert env["K8SNOTES_MIRROR"]
        assert env["SLACK_API_URL"]
        return env

    @property
    def log(self):
        return (self.home / "log").read_text()

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
            process.stdin.close()
