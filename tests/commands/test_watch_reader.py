import pytest

from bot.commands import watch_reader
from bot.store import watches
from tests.builders import catalog, change, snapshot
from tests.user import text_of


@pytest.fixture(autouse=True)
async def _searched(bot, runtime, monkeypatch):
    monkeypatch.setattr(watch_reader, "_TRUSTED", 3600)
    runtime.loader.snapshot = snapshot(catalog(change(1, "Fixed rotation.", "1.34.4")))
    await bot.command("watch eu-live 1.34.2")
    await runtime.watches.confirm()
    assert "eu-live" in text_of(await bot.command("rotation"))


async def test_another_replicas_change_reaches_searches_at_the_next_confirmation(bot, runtime):
    await watches.forget(runtime.store, "T1", "C1")
    assert "eu-live" in text_of(await bot.command("rotation"))
    await runtime.watches.confirm()
    assert "eu-live" not in text_of(await bot.command("rotation"))


async def test_this_replicas_change_reaches_searches_at_once(bot):
    await bot.command("unwatch eu-live")
    assert "eu-live" not in text_of(await bot.command("rotation"))


async def test_nothing_is_reused_once_confirmations_stop(bot, runtime, monkeypatch):
    monkeypatch.setattr(watch_reader, "_TRUSTED", 0)
    await watches.forget(runtime.store, "T1", "C1")
    assert "eu-live" not in text_of(await bot.command("rotation"))
