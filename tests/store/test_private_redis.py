"""The private Redis on a disk that fills up, with real processes."""

import json
import os
import resource
import shlex
import signal

import pytest
from redis import Redis

from bot.store.outages import is_running
from tests.servers import PATH, RedisServer, eventually
from tests.user import cited, text_of


@pytest.fixture
def private(site, tmp_path, monkeypatch):
    """Gives the id of the server's process, whose writes past a limit on file size fail as those to a full disk do."""
    program = tmp_path / "bin/redis-server"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\ntrap "" XFSZ\nexec {shlex.quote(RedisServer(tmp_path).program)} "$@"\n')
    program.chmod(0o755)
    site.env |= {"REDIS_URL": "", "PATH": f"{program.parent}{os.pathsep}{PATH}"}

    def process_id():
        monkeypatch.chdir(tmp_path / "data/redis")  # The socket's whole path may be too long.
        with Redis(unix_socket_path="redis.sock", protocol=2) as client:
            return client.info()["process_id"]

    return process_id


async def diagnosis(site):
    checks = json.loads((await site.run("doctor", "--json")).stdout)["checks"]
    return next((each["state"], each["detail"]) for each in checks if each["subject"] == "Private Redis")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
async def test_a_full_disk_is_named_everywhere_and_delivery_resumes(site, slack, publish, user_of, http, private):
    process = await site.serve()
    user = user_of(process)
    await user.command("subscribe node")
    await eventually(lambda: slack.posts)
    assert "k8snotes_private_redis_stopped 0.0" in (await http.get(f"{process.url}/metrics")).text

    resource.prlimit(private(), resource.RLIMIT_FSIZE, (4096, 4096))  # The log fits; the data is past that.
    publish(1)
    await eventually(lambda: 201 in cited(slack.posts), 90)
    assert "k8snotes_private_redis_stopped 1.0" in (await http.get(f"{process.url}/metrics")).text
    assert "because its disk was full, and was started again" in text_of(await user.command("status"))
    assert "was full" in json.loads((await site.run("status", "--json")).stdout)["outage"]["cause"]
    state, detail = await diagnosis(site)
    assert (state, "was full" in detail) == ("warning", True)
    assert "was full" in site.log
    assert "REDIS_URL" not in site.log


async def test_doctor_tells_of_a_server_that_it_found_down(site, publish, private, tmp_path):
    process = await site.serve()
    process.send_signal(signal.SIGSTOP)
    os.kill(private(), signal.SIGKILL)
    await eventually(lambda: not is_running(tmp_path / "data/redis"))
    state, detail = await diagnosis(site)
    assert (state, "It was down" in detail) == ("failed", True)
