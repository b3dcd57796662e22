"""A channel's clusters from a terminal, options that a command does not take, and one section as JSON."""

import json

import pytest

from bot.commands.receive import receive
from bot.model.inventory import ClusterInventory, NodeGroup
from tests.builders import note, release

pytestmark = pytest.mark.processes


@pytest.fixture(autouse=True)
def _notes(upstream):
    upstream.changelog(40, release("1.40.1", fixes=note(11, "Fixed a leak.")), release("1.40.0", fixes=note(10, "A.")))
    upstream.changelog(41, release("1.41.0", urgent=note(20, "Before upgrading, empty the drawer.")))


async def test_commands_answer_for_a_channels_clusters(site, bot, runtime, resync):
    async def documents(*words, channel="C1"):
        run = await site.run(*words, "--channel", channel, "--json")
        assert run.returncode == 0, run.stderr
        return [json.loads(line) for line in run.stdout.splitlines()]

    await resync()
    await bot.command("watch lab 1.40.0")
    nodes = NodeGroup("v1.37.1", "", "linux", "", "", count=1, objects=("Node old-1",))
    inventory = ClusterInventory(1, "v1.40.1", nodes=(nodes,), read={"nodes": 1, "pods": 1})
    await receive(runtime.store, ("T1", "C1", "prod"), inventory, runtime.public_context())

    (fleet,) = await documents("watches")
    assert {each["name"]: each["version"] for each in fleet["clusters"]} == {"lab": "1.40.0", "prod": "1.40.1"}
    assert (await documents("watches", channel="C2"))[0]["clusters"] == []
    assert [each["cluster"] for each in await documents("risks")] == ["lab", "prod"]
    assert {each["cluster"]: each["answer"] for each in await documents("fixed", "11")} == {"lab": "no", "prod": "yes"}
    assert "connect" in " ".join((await documents("addons", "lab"))[0]["gaps"])
    report = (await site.run("upgrade", "prod", "1.41", "--channel", "C1")).stdout
    assert "blocked" in report.splitlines()[0]
    assert "old-1" in report


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("search drawer --channel C1", "no option --channel"),
        ("drawer --markdown", "no option --markdown"),
        ("support 1.40 --verbose", "no option --verbose"),
        ("upgrade 1.40 1.41 --jsno", "no option --jsno"),
        ("watches --json", "--channel"),
        ("risks --team T1", "goes with --channel"),
    ],
)
async def test_an_option_that_does_not_apply_is_bad_usage(site, words, says):
    run = await site.run(*words.split())
    assert (run.returncode, run.stdout) == (2, "")
    assert says in run.stderr


@pytest.mark.parametrize(
    ("words", "has", "lacks"),
    [
        ("upgrade 1.40.1 1.41 section:urgent", "urgent", "hops"),
        ("risks 1.40.0 section:fixes", "serious_fixes", "cves"),
        ("release 1.41.0 section:urgent", "urgent", "other"),
    ],
)
async def test_json_of_a_section_has_no_other(site, words, has, lacks):
    document = json.loads((await site.run(*words.split(), "--json")).stdout)
    assert {has, "gaps"} <= document.keys()
    assert lacks not in document
