"""The MCP server, through the SDK's own client."""

import json
import re
import shutil
import sys
from dataclasses import replace
from datetime import timedelta

import pytest
from mcp import Client, StdioServerParameters

from bot.errors import BadInput
from handlers.cli.bot import mcp
from handlers.mcp import build_server
from tests.builders import note, release
from tests.servers import PROGRAM
from tests.sync.live import Clock

VERSIONS = {"from_version": "1.33", "to_version": "1.34"}
UNIT = "kubelet --old-knob=1\n"


@pytest.fixture(autouse=True)
def _notes(upstream):
    upstream.changelog(33, release("1.33.0", fixes=note(1, "Fixed certificate rotation.")))
    upstream.changelog(34, release("1.34.0", urgent=note(2, "Removed the kubelet's `--old-knob` flag.")))


@pytest.fixture
def server(settings):
    return build_server(replace(settings.data, redis_url=None))


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    assert len(json.dumps(result.model_dump(mode="json"))) < 25_000
    return result.content[0].text


async def test_each_tool_only_reads_and_cites_its_source(server):
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools if tool.annotations.read_only_hint] == ["ask", "search", "upgrade", "check"]
        assert "pull/2>" in await call(client, "ask", question="what breaks in 1.34")
        assert "pull/1>" in await call(client, "search", query="cert rotation")
        report = await call(client, "upgrade", **VERSIONS)
        assert ("pull/2>" in report, "Gaps (what was not checked)" in report) == (True, True)
        checked = await call(client, "check", text=UNIT, **VERSIONS)
        assert (checked.splitlines()[0].count("blocked"), "pull/2>" in checked) == (1, True)


async def test_json_stays_text_and_a_file_name_is_never_opened(server, tmp_path):
    (tmp_path / "pod.json").write_text(UNIT)
    text = json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "web"}})
    async with Client(server) as client:
        checked = await call(client, "check", text=text, file_name=str(tmp_path / "pod.json"), **VERSIONS)
    assert ("1 object" in checked, "old-knob" in checked) == (True, False)


async def test_a_long_report_comes_in_pages(server, upstream):
    notes = "".join(note(n, f"Before upgrading, you must migrate store{n} to format{n * 7919}.") for n in range(9, 300))
    upstream.changelog(34, release("1.34.0", urgent=notes))
    async with Client(server) as client:
        assert "repeat the call with page=2" in await call(client, "upgrade", **VERSIONS)
        assert "kubernetes/pull/" in await call(client, "upgrade", page=2, **VERSIONS)


async def test_the_target_is_the_next_minor_by_default(server):
    async with Client(server) as client:
        assert "1.33.0 → 1.34.0" in await call(client, "upgrade", from_version="1.33")
        assert "1.33.0 → 1.34.0, blocked" in await call(client, "check", text=UNIT, from_version="1.33")


async def test_a_searchs_next_page_repeats_nothing_by_either_way_of_asking(server, upstream):
    notes = "".join(note(n, f"Fixed a leak in store{n} of format{n * 7919}.") for n in range(100, 130))
    upstream.changelog(34, release("1.34.0", fixes=notes))
    async with Client(server) as client:
        first = await call(client, "search", query="leak")
        second = await call(client, "search", query="leak", page=2)
        assert second == await call(client, "ask", question=re.search("Next page: (.*)", first)[1])
    assert len(set(re.findall(r"pull/\d+", first + second))) == 10


async def test_a_bad_argument_is_a_tool_error_that_names_the_cause(server):
    cases = [
        ("check", VERSIONS | {"text": "deploy/web.yaml"}, "not its path"),
        ("check", VERSIONS | {"text": UNIT, "to_version": "soon"}, "“soon” is not a Kubernetes version"),
        ("check", {"text": UNIT, "from_version": "1.34", "to_version": "1.33"}, "is older than"),
        ("check", VERSIONS, "text"),
        ("upgrade", VERSIONS | {"from_version": 1.30}, "from_version"),
        ("upgrade", VERSIONS | {"filters": "sig:nonesuch"}, "nonesuch"),
        ("ask", {"question": "x" * 50_000}, "40000 characters"),
        ("ask", {"question": "rotation", "page": 9}, "no page 9"),
        ("upgrade", VERSIONS | {"filters": "node"}, "“node” is not a filter"),
        ("check", {"text": UNIT, "from_version": "1.33", "to": "1.35"}, "does not take to. It takes text, from_"),
        ("check", VERSIONS | {"text": "x" * 10_000_001}, "at most 10000000 characters"),
        ("scan" * 9000, {}, "The tools are ask, search, upgrade and check."),
    ]
    async with Client(server) as client:
        for tool, arguments, cause in cases:
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            assert cause in result.content[0].text
            assert len(result.content[0].text) < 2000


async def test_a_running_server_learns_of_a_new_minor(server, upstream):
    async with Client(server) as client:
        await call(client, "ask", question="rotation")
        upstream.changelog(35, release("1.35.0", urgent=note(3, "Removed a knob.")))
        assert "pull/3>" in await call(client, "upgrade", from_version="1.34", to_version="1.35")


async def test_a_running_server_refreshes_old_data_or_says_that_it_is_old(server, upstream, monkeypatch):
    monkeypatch.setattr(Clock, "ahead", timedelta())
    for module in ("handlers.cli.session", "bot.sync.run", "bot.sync.downloads"):
        monkeypatch.setattr(f"{module}.datetime", Clock)
    async with Client(server) as client:
        await call(client, "ask", question="rotation")
        upstream.changelog(33, release("1.33.1", fixes=note(3, "Fixed a race.")), release("1.33.0"))
        Clock.ahead += timedelta(days=2)
        assert "pull/3>" in await call(client, "search", query="race")
        shutil.rmtree(upstream.folder)
        Clock.ahead += timedelta(days=3)
        for tool, arguments in (("search", {"query": "race"}), ("check", VERSIONS | {"text": UNIT})):
            assert "Upstream was last reached on" in (await call(client, tool, **arguments)).partition("Gaps")[2]


async def test_a_folder_that_cannot_be_written_costs_one_sync_and_not_one_for_each_call(server, settings, upstream):
    # Unlike a folder's permissions, this stops root too.
    (settings.data.data_dir / "catalog/draft").mkdir(parents=True)
    async with Client(server) as client:
        await call(client, "ask", question="rotation")
        shutil.rmtree(upstream.folder)
        assert "pull/1>" in await call(client, "ask", question="rotation")


async def test_with_no_notes_a_call_says_how_to_get_them(server, upstream):
    for file in upstream.folder.glob("changelogs/*"):
        file.unlink()
    async with Client(server) as client:
        result = await client.call_tool("ask", {"question": "rotation"})
    assert (result.is_error, "K8SNOTES_MIRROR" in result.content[0].text) == (True, True)


async def test_the_command_serves_on_standard_streams_and_ignores_the_projects_env_file(site):
    (site.home / ".env").write_text("REDIS_URL=not-ours\n")
    env = site.env | {"REDIS_URL": "", "PATH": "/nowhere"}
    async with Client(StdioServerParameters(command=str(PROGRAM), args=["mcp"], env=env, cwd=site.home)) as client:
        assert "pull/1>" in await call(client, "ask", question="rotation")


async def test_without_the_extra_the_command_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(BadInput, match=r"pip install '\.\[mcp\]'"):
        await mcp()
