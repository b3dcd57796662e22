from bot.store import watches
from tests.builders import catalog, change, snapshot
from tests.user import text_of


async def test_another_replicas_change_reaches_searches_at_once(bot, runtime):
    runtime.loader.snapshot = snapshot(catalog(change(1, "Fixed rotation.", "1.34.4")))
    await bot.command("watch eu-live 1.34.2")
    assert "eu-live" in text_of(await bot.command("rotation"))
    await watches.forget(runtime.store, "T1")
    assert "eu-live" not in text_of(await bot.command("rotation"))
