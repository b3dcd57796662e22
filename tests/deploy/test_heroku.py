"""The Procfile's commands, run as a dyno runs them: by a shell, with the requirements but not the project."""

import asyncio
import json
import shlex
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest

from tests.deploy.conftest import ROOT
from tests.servers import eventually, free_port
from tests.slack import APP_TOKEN
from tests.user import User, cited, through_http

PROCESSES = dict(line.split(": ", 1) for line in (ROOT / "Procfile").read_text().splitlines())


@pytest.fixture
def dyno(tmp_path, site, notes):
    app, python = tmp_path / "app", tmp_path / "python"
    for package in ("bot", "handlers"):
        shutil.copytree(ROOT / package, app / package)
    venv.create(python, symlinks=True)
    packages = next(python.glob("lib/*/site-packages"))
    for installed in Path(sysconfig.get_path("purelib")).iterdir():
        if "k8snotes" not in installed.name and installed.name not in ("bot", "handlers"):
            (packages / installed.name).symlink_to(installed)

    async def start(kind, http, **settings):
        port = free_port()
        env = site.env | {"PATH": str(python / "bin"), "PORT": str(port), "WEB_CONCURRENCY": "3"} | settings
        with (site.home / "log").open("ab") as log:
            process = await asyncio.to_thread(
                subprocess.Popen, ["/bin/sh", "-c", f"exec {PROCESSES[kind]}"], cwd=app, env=env,
                stdin=subprocess.PIPE, stdout=log, stderr=log,
            )  # fmt: skip
        site.processes.append(process)
        process.url = f"http://127.0.0.1:{port}"

        async def ready():
            assert process.poll() is None, site.log
            try:
                return (await http.get(f"{process.url}/readyz")).status_code == 200
            except httpx.TransportError:
                return False

        await eventually(ready, 120)
        return process

    return start


async def test_several_web_dynos_share_one_redis(dyno, slack):
    async with httpx.AsyncClient(trust_env=False) as http:
        processes = await asyncio.gather(dyno("web", http), dyno("web", http))
        first, second = (User(slack, through_http(http, process.url)) for process in processes)
        assert cited(await first.command("rotation")) == cited(await second.command("rotation")) == {100}
        await first.command("subscribe node")
        assert "Node" in str(await second.command("subscriptions"))
    for process in processes:
        process.terminate()
        assert await asyncio.to_thread(process.wait, 25) == 0


async def test_a_worker_answers_on_the_socket(dyno, slack):
    async with httpx.AsyncClient(trust_env=False) as http:
        process = await dyno("worker", http, SLACK_APP_TOKEN=APP_TOKEN, SLACK_SIGNING_SECRET="")
    assert cited(await User(slack, slack.envelope).command("rotation")) == {100}
    process.terminate()
    assert await asyncio.to_thread(process.wait, 25) == 0


def test_app_json_fits_the_procfile_and_waives_no_certificate_by_itself():
    app = json.loads((ROOT / "app.json").read_text())
    assert app["formation"].keys() == PROCESSES.keys()
    assert all(shlex.split(command)[-1] == "serve" for command in PROCESSES.values())
    assert "value" not in app["env"]["K8SNOTES_REDIS_TLS_UNVERIFIED"]
    assert all(f"`{name}`" in (ROOT / "docs/settings.md").read_text() for name in app["env"])
