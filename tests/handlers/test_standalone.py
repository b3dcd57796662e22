"""The command line with no REDIS_URL, and no Redis on PATH."""

import asyncio
import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from tests.builders import note, release
from tests.servers import PROGRAM

CHECK = ("check", "--from", "1.33", "--to", "1.34", "-")
UNIT = "kubelet --old-knob=1\n"
NO_REDIS = {"PATH": "/nowhere"}


@pytest.fixture(autouse=True)
def _notes(site, upstream):
    site.env["REDIS_URL"] = ""
    upstream.changelog(33, release("1.33.0", fixes=note(1, "Fixed certificate rotation.")))
    upstream.changelog(34, release("1.34.0", urgent=note(2, "Removed the kubelet's `--old-knob` flag.")))


async def test_checks_share_a_new_folder_and_need_no_index_or_client_library(site, tmp_path):
    runs = await asyncio.gather(*(site.run(*CHECK, stdin=UNIT, **NO_REDIS) for _ in range(3)))
    assert [(run.returncode, "pull/2" in run.stdout) for run in runs] == [(1, True)] * 3
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["catalog"]

    later = await site.run(*CHECK, stdin=UNIT, PYTHONVERBOSE="1", **NO_REDIS)
    imported = set(re.findall(r"^import '([\w.]+)'", later.stderr, re.M))
    assert "bot.check.report" in imported
    assert not imported & {"redis", "slack_bolt", "slack_sdk", "httpx", "rich", "bot.cluster", "bot.sources.table"}
    assert not imported & {"pydantic", "tantivy", "pathspec"}


def test_a_terminal_gets_a_progress_bar_that_stays_out_of_the_report(site):
    screen, terminal = pty.openpty()
    env, shown = site.env | NO_REDIS | {"TERM": "xterm", "LANG": "C.UTF-8"}, b""
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen([PROGRAM, *CHECK, "--json"], cwd=site.home, env=env, text=True, **streams) as run:
        os.close(terminal)
        run.stdin.write(UNIT)
        run.stdin.close()
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as output:  # Linux reports its end as an error.
            while piece := output.read(4096):
                shown += piece
        assert json.load(run.stdout)["verdict"] == "blocked"
    assert re.search("Fetching .*━", shown.decode())


async def test_a_search_reads_a_new_minor_once_the_mirror_has_it(site, upstream):
    assert "pull/1" in (await site.run("rotation", **NO_REDIS)).stdout
    upstream.changelog(35, release("1.35.0", fixes=note(3, "Fixed a race.")))
    assert "pull/3" in (await site.run("race", "v:1.35", "1.35", **NO_REDIS)).stdout


async def test_the_private_redis_keeps_its_watches_and_is_synced_too(site, upstream):
    where = ("--channel", "C012AB3CD", "--team", "T1")
    assert (await site.run("watch", "prod", "1.33.0", *where)).returncode == 0
    upstream.changelog(35, release("1.35.0", fixes=note(3, "Fixed a race.")))
    await site.run("sync")
    backup = json.loads((await site.run("export")).stdout)
    assert [watch["name"] for watch in backup["channels"][0]["watches"]] == ["prod"]
    assert "1.35.0" in backup["ledger"]["landed"]


async def test_check_reads_the_users_env_file_and_not_an_applications_or_a_committed_one(site):
    async def check(path=os.environ["PATH"]):
        done = await site.run(*CHECK, stdin=UNIT, **NO_REDIS | {"PATH": path})
        return done.returncode, ".env is not read" in done.stderr

    (site.home / ".env").write_text("REDIS_URL=none\n")
    assert await check() == (1, False)
    (site.home / ".env").write_text("K8SNOTES_REDIS_TLS_UNVERIFIED=xml\n")  # Read, it is bad input.
    assert await check() == (2, False)
    await asyncio.to_thread(subprocess.run, ["git", "init", "--quiet"], cwd=site.home, check=True)
    assert await check() == (2, False)
    assert await check(path="/nowhere") == (1, True)
    await asyncio.to_thread(subprocess.run, ["git", "add", "--force", ".env"], cwd=site.home, check=True)
    assert await check() == (1, True)
