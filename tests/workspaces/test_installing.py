import asyncio
import json
import time

import pytest

from bot.commands.uninstalling import erase, may_install, uninstall
from bot.model.installation import Installation
from bot.model.subscription import Group
from bot.model.watch import Fleet
from bot.settings import load_settings
from bot.store import installations, leases, watches
from handlers.jobs import run_jobs
from handlers.server import open_runtime
from tests.servers import eventually
from tests.slack import CLIENT_SECRET
from tests.user import text_of
from tests.workspaces.conftest import begin, browser, finish

KEY = "a-key-that-is-long-enough"


async def test_one_replica_finishes_what_another_began_and_a_state_works_once(runtime, settings):
    async with open_runtime(settings) as other, browser(runtime) as first, browser(other) as second:
        state, cookie = await begin(first)
        assert await finish(second, "T1", "forged", cookie) == 400
        assert await finish(second, "T1", state, cookie) == 200
        assert await finish(first, "T2", state, cookie) == 401
    assert list(await runtime.workspaces.everyone()) == ["T1"]


async def test_the_allow_list_refuses_others_and_keeps_nothing_of_them(settings, monkeypatch):
    monkeypatch.setenv("K8SNOTES_ALLOWED_WORKSPACES", "T1, E9")
    async with open_runtime(load_settings()) as runtime, browser(runtime) as client:
        assert [await finish(client, name, *await begin(client)) for name in ("T1", "T2")] == [200, 403]
        assert list(await runtime.workspaces.everyone()) == ["T1"]


async def test_workspaces_see_nothing_of_each_other(install, bot):
    await install("T1", "T2")
    await bot.command("watch prod 1.34.2")
    await bot.command("watch shared")
    assert "prod" in text_of(await bot.command("watches", channel="C2"))
    assert "1.34.2 " not in text_of(await bot.of("T2").command("risks prod"))
    assert "prod" not in text_of(await bot.of("T2").command("watches")).replace("watch prod", "")


async def test_a_workspace_that_has_not_installed_is_told_so(install, bot):
    assert "no token for this workspace" in text_of(await bot.of("T3").command("rotation"))


async def test_each_workspace_has_its_own_editors(settings, monkeypatch):
    monkeypatch.setenv("K8SNOTES_EDITORS", "T1:U1 E1:U2")
    may_edit = load_settings().may_edit
    assert [may_edit(user, "T1", None) for user in ("U1", "U2")] == [True, False]
    assert [may_edit(user, "T5", "E1") for user in ("U1", "U2")] == [False, True]
    assert may_edit("U3", "T2", None)


async def test_tokens_are_encrypted_and_survive_a_change_of_key(install, redis_server, monkeypatch):
    await install("T1")
    assert b"xoxb" not in b"".join(redis_server.client.hvals("{k8snotes}:installations"))
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "regenerated")
    async with open_runtime(load_settings()) as runtime:
        assert await runtime.workspaces.everyone() == {"T1": None}
    monkeypatch.setenv("K8SNOTES_TOKEN_KEY", f"{KEY},{CLIENT_SECRET}")
    async with open_runtime(load_settings()) as runtime:
        await runtime.workspaces.reseal()
    monkeypatch.setenv("K8SNOTES_TOKEN_KEY", KEY)
    async with open_runtime(load_settings()) as runtime:
        assert (await runtime.workspaces.find("T1")).token.startswith("xoxb-T1")


async def test_replicas_refresh_an_expiring_token_once(install, runtime, settings, slack):
    slack.token_life = 600
    await install("T1")
    first = (await runtime.workspaces.everyone())["T1"]
    slack.token_life = 43_200
    async with open_runtime(settings) as other:
        await asyncio.gather(*(each.workspaces.find("T1") for each in (runtime, other, runtime, other)))
    assert sum("refresh_token" in args for _, args, _ in slack.calls) == 1
    second = (await runtime.workspaces.everyone())["T1"]
    assert second.token != first.token
    assert second.expires > time.time() + 40_000


async def test_a_failed_refresh_keeps_the_token_that_still_works(install, runtime, slack):
    slack.token_life = 600
    await install("T1")
    slack.trouble["oauth.v2.access"] = [503]
    assert (await runtime.workspaces.find("T1")).token in slack.tokens


async def slow(_):
    await asyncio.sleep(1.5)


async def test_an_idle_workspace_has_a_live_token_when_it_is_needed(install, runtime, slack):
    slack.token_life = 600
    await install("T1")
    slack.token_life = 43_200
    await install("T2")
    before = len(slack.tokens)
    running = asyncio.create_task(run_jobs(runtime))
    await eventually(lambda: len(slack.tokens) == before + 1)
    runtime.stopping.set()
    await asyncio.gather(running, runtime.workspaces.finish(5))
    assert sum("refresh_token" in args for _, args, _ in slack.calls) == 1
    assert (await runtime.workspaces.everyone())["T1"].expires > time.time() + 40_000


async def test_a_refresh_that_hangs_is_waited_for_once(install, runtime, slack):
    slack.token_life = -1
    await install("T1")
    slack.token_life, answer = 43_200, asyncio.Event()

    async def hang(_):
        await answer.wait()

    slack.trouble["oauth.v2.access"] = [hang]
    old = await runtime.workspaces.find("T1")
    asyncio.get_running_loop().call_later(0.7, answer.set)
    assert await runtime.workspaces.find("T1") == old
    answer.set()


async def test_a_process_that_ends_during_a_refresh_keeps_the_new_token(install, runtime, settings, slack, site):
    slack.token_life = 600
    await install("T1", "T2")
    slack.token_life, slack.trouble["oauth.v2.access"] = 43_200, [slow, slow]
    async with open_runtime(settings) as other:
        await other.workspaces.find("T1")
    assert (await runtime.workspaces.everyone())["T1"].expires > time.time() + 40_000
    await site.run("doctor")
    assert (await runtime.workspaces.everyone())["T2"].expires > time.time() + 40_000


async def test_a_known_workspace_of_the_organisation_needs_no_look_up(install, bot, slack):
    slack.organisations["E1"] = ["T5"]
    await install("E1")
    ann = bot.of("T5", org="E1")
    slack.trouble["users.info"] = [429]
    await ann.click(await ann.command("subscriptions"), "Subscribe")
    assert slack.views


async def test_the_other_side_of_a_shared_channel_never_joins_the_organisation(install, bot, runtime, slack):
    slack.organisations["E1"] = ["T5"]
    await install("E1")
    left = {"type": "channel_left", "channel": "C1"}
    await bot.of("T9", org="E1").event(left, is_ext_shared_channel=True)
    assert await runtime.workspaces.find("T9") is None


@pytest.mark.parametrize(
    ("made", "listing", "kept"),
    [("subscribe node", "subscriptions", "Node"), ("watch eu-live 1.34.2", "watches", "eu-live")],
)
async def test_a_channel_keeps_its_data_when_its_organisation_installs(install, bot, slack, made, listing, kept):
    await install("T5")
    await bot.of("T5").command(made)
    slack.organisations["E1"] = ["T5", "T6"]
    await install("E1")
    assert kept in text_of(await bot.of("T6", org="E1").command(listing))


async def test_an_organisation_serves_its_workspaces_apart_and_a_channel_as_one(install, bot, runtime, slack):
    slack.organisations["E1"] = ["T5"]
    await install("E1")
    ann, ben = bot.of("T5", org="E1"), bot.of("T6", org="E1")
    await ann.command("watch eu-live 1.34.2")
    await ann.command("watch shared")
    assert "eu-live" in text_of(await ben.command("watches"))
    assert "eu-live" not in text_of(await ben.command("watches", channel="C2"))
    assert (await runtime.workspaces.find("T6")).id == "E1"
    await ann.event({"type": "team_access_revoked", "team_ids": ["T5"]}, event_time=time.time() - 600)
    assert await installations.uninstalled(runtime.store) == {}
    await ann.event({"type": "team_access_revoked", "team_ids": ["T5"]})
    assert await runtime.workspaces.find("T5") is None
    assert list(await installations.uninstalled(runtime.store)) == ["T5"]
    await ben.event({"type": "team_access_granted", "team_ids": ["T5"]})
    assert await installations.uninstalled(runtime.store) == {}
    assert "eu-live" in text_of(await ann.command("watches"))


@pytest.mark.parametrize(
    ("event", "age", "installed"),
    [
        ({"type": "app_uninstalled"}, 0, False),
        ({"type": "app_uninstalled"}, 60, True),  # It has been installed again since.
        ({"type": "tokens_revoked", "tokens": {"bot": ["UBOT"]}}, 0, False),
        ({"type": "tokens_revoked", "tokens": {"oauth": ["U1"]}}, 0, True),
    ],
)
async def test_losing_access(install, bot, runtime, event, age, installed):
    await install("T1", "T2")
    await bot.command("watch eu-live 1.34.2")
    await bot.event(event, event_time=int(time.time()) - age)
    assert list(await runtime.workspaces.everyone()) == (["T1", "T2"] if installed else ["T2"])
    assert bool(await leases.claim(runtime.store, 1)) == installed  # The watch's announcement.
    await install("T1")
    assert "eu-live" in text_of(await bot.command("watches"))
    assert bool(await leases.claim(runtime.store, 1)) != installed


async def test_by_default_only_the_first_workspace_installs_even_once_it_has_gone(settings, monkeypatch):
    monkeypatch.delenv("K8SNOTES_ALLOWED_WORKSPACES")
    async with open_runtime(load_settings()) as runtime, browser(runtime) as client:

        async def statuses(*names):
            return [await finish(client, name, *await begin(client)) for name in names]

        assert await statuses("T1", "T2", "T1") == [200, 403, 200]
        await uninstall(runtime.workspaces, runtime.store, "T1", time.time() + 1)
        await erase(runtime.store, "T1")
        assert await statuses("T2", "T1") == [403, 200]


async def test_a_workspace_that_the_store_has_data_of_installs_and_a_stranger_is_not_first(store):
    await watches.save(store, await watches.load(store, "T1", "C1"), Fleet("T1", "C1", page=Group("S1", "oncall")), {})
    assert [await may_install(store, Installation(name, "token"), ()) for name in ("T2", "T1")] == [False, True]


async def test_an_uninstalled_organisations_workspaces_are_erased_on_request(install, bot, runtime, slack, site):
    slack.organisations["E1"] = ["T5"]
    await install("E1")
    await bot.of("T5", org="E1").command("watch eu-live 1.34.2")
    assert (await site.run("erase", "--team", "E1")).returncode == 2
    await bot.of("T5", org="E1").event({"type": "app_uninstalled"})
    assert len(await watches.load_all(runtime.store)) == 1
    assert "T5 and E1" in (await site.run("erase", "--team", "E1")).stdout.replace(",", " and")
    assert (await watches.load_all(runtime.store), await installations.uninstalled(runtime.store)) == ([], {})


async def test_the_command_line_knows_of_workspaces(install, bot, site, slack, upstream):
    await install("T1", "T2")
    await bot.command("subscribe node")
    await bot.of("T2").command("subscribe auth", channel="C2")
    export, outbox, manifest, unknown, unnamed = await asyncio.gather(
        site.run("export", "--team", "T2"),
        site.run("outbox", "--json", "--team", "T1"),
        site.run("manifest", "--url", "https://bot.example.com"),
        site.run("watch", "prod", "1.34.2", "--channel", "C3", "--team", "T9"),
        site.run("watch", "prod", "1.34.2", "--channel", "C3"),
    )
    assert [channel["team"] for channel in json.loads(export.stdout)["channels"]] == ["T2"]
    assert "xoxb" not in export.stdout
    assert [queue["channel"] for queue in json.loads(outbox.stdout)["waiting"]] == ["C1"]
    redirects = json.loads(manifest.stdout)["oauth_config"]["redirect_urls"]
    assert redirects == ["https://bot.example.com/slack/oauth_redirect"]
    assert (unknown.returncode, unnamed.returncode) == (2, 2)
    assert "not installed in T9" in unknown.stderr
    assert "give --team" in unnamed.stderr
    imported = await site.run("import", "-", stdin=export.stdout.replace('"T2"', '"T7"'))
    assert "installed in T7" in imported.stderr
    slack.tokens = {token: team for token, team in slack.tokens.items() if team != "T2"}
    checks = {check["subject"]: check for check in json.loads((await site.run("doctor", "--json")).stdout)["checks"]}
    assert [checks[f"Workspace {team}"]["state"] for team in ("T1", "T2", "T7")] == ["ok", "failed", "warning"]
    assert "out of its channels" in checks["Workspace T2"]["detail"]


async def test_erasing_the_only_workspace_opens_no_place_for_a_stranger(store):
    await installations.save(store, "T1", b"sealed")
    await erase(store, "T1")
    assert [await may_install(store, Installation(name, "token"), ()) for name in ("T2", "T1")] == [False, True]
