import asyncio
import json
import subprocess
from pathlib import Path

import pytest

from tests.builders import note, release
from tests.servers import PROGRAM, free_port


async def test_lookups_sync_first_and_print_json(site, upstream):
    upstream.changelog(34, release("1.34.0", urgent=note(7, "Removed \x1b[2J the knob.")))
    shown = json.loads((await site.run("show", "#7", "--json")).stdout)
    assert (shown["prs"], shown["releases"], shown["sigs"], shown["urgent"]) == ([7], ["1.34.0"], ["node"], True)
    assert json.loads((await site.run("dump")).stdout)["id"] == "7"
    assert json.loads((await site.run("status", "--json")).stdout)["newest"] == {"1.34": "1.34.0"}
    assert json.loads((await site.run("release", "1.34", "--json")).stdout)["urgent"][0]["id"] == "7"
    assert "\x1b" not in (await site.run("show", "7")).stdout
    assert (await site.run("show", "8")).returncode == 2


async def test_sync_names_a_failed_source(site, upstream):
    upstream.changelog(34, release("1.34.0", fixes=note(1, "Added a knob.")))
    assert (await site.run("sync")).returncode == 0
    upstream.changelog(35, "Call me Example.")
    done = await site.run("sync")
    assert done.returncode == 3
    assert "CHANGELOG-1.35.md" in done.stderr
    assert "could not read changelogs/CHANGELOG-1.35.md" in (await site.run("release")).stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_is_a_failure_and_not_a_finding(site, upstream):
    upstream.changelog(34, release("1.34.0", fixes=note(1, "Added a knob.")))
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [PROGRAM, "dump"], cwd=site.home, env=site.env, stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    assert done.returncode == 3
    assert done.stderr.endswith("failed: No space left on device.\n")


@pytest.mark.parametrize(
    ("command", "wrong", "status", "named"),
    [
        ("serve", {"SLACK_BOT_TOKEN": ""}, 2, "SLACK_BOT_TOKEN is not set"),
        ("serve", {"SLACK_BOT_TOKEN": "xoxb-hunter2"}, 2, "Slack refuses SLACK_BOT_TOKEN"),
        ("serve", {"SLACK_APP_TOKEN": "xapp-hunter2"}, 2, "Slack refuses SLACK_APP_TOKEN"),
        ("serve", {"SLACK_SIGNING_SECRET": ""}, 2, "SLACK_SIGNING_SECRET"),
        ("serve", {"PORT": "http"}, 2, "PORT"),
        ("status", {"REDIS_URL": "hunter2"}, 2, "REDIS_URL"),
        ("status", {"REDIS_URL": "redis://:hunter2@127.0.0.1:{closed}"}, 3, "REDIS_URL"),
        ("sync", {"K8SNOTES_MIRROR": "http://127.0.0.1:99999"}, 2, "K8SNOTES_MIRROR"),
        ("sync", {"K8SNOTES_MIRROR": "~no-such-user/mirror"}, 2, "K8SNOTES_MIRROR"),
        ("status", {"K8SNOTES_DATA_DIR": "~no-such-user/data"}, 2, "K8SNOTES_DATA_DIR"),
        ("status", {}, 3, "K8SNOTES_MIRROR"),
    ],
)
async def test_a_bad_setting_gets_one_plain_sentence(site, command, wrong, status, named):
    done = await site.run(command, **{name: value.format(closed=free_port()) for name, value in wrong.items()})
    assert (done.returncode, done.stdout) == (status, "")
    assert named in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert "hunter2" not in done.stderr


async def test_the_console_goes_on_with_marked_examples_that_are_never_stored(site):
    done = await site.run("console", stdin="cert rotation\nrelease 1.99\n")
    assert "K8SNOTES_MIRROR" in done.stderr
    assert done.stdout.count("Example data") == 2
    assert "1.99.1 · also 1.98.1" in done.stdout
    assert (await site.run("dump")).returncode == 3


async def test_a_number_presses_a_button_in_the_console(site, upstream):
    upstream.changelog(34, release("1.34.0", fixes="".join(note(n, f"Fixed rotation {n}.") for n in range(1, 8))))
    shown = (await site.run("console", stdin="rotation\n1\n")).stdout
    assert all(f"pull/{pr}>" in shown for pr in range(1, 8))
    assert "Example data" not in shown


async def test_start_with_no_tokens_or_terminal_shows_an_answer_and_how_to_connect(site, upstream):
    upstream.changelog(34, release("1.34.0", fixes=note(1, "Fixed certificate rotation.")))
    shown = (await site.run("start", SLACK_BOT_TOKEN="")).stdout
    assert "kubernetes/pull/1" in shown
    assert "k8snotes manifest" in shown


async def test_start_syncs_again_once_a_sync_is_due(site, upstream):
    upstream.changelog(34, release("1.34.0", fixes=note(1, "Added a knob.")))
    await site.run("sync")
    upstream.changelog(35, release("1.35.0", fixes=note(2, "Fixed certificate rotation.")))
    await asyncio.sleep(1)
    for interval, synced in (("900", False), ("1", True)):
        shown = (await site.run("start", SLACK_BOT_TOKEN="", K8SNOTES_SYNC_INTERVAL=interval)).stdout
        assert ("kubernetes/pull/2" in shown) is synced
