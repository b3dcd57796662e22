import asyncio
from datetime import timedelta

from bot.model import layout
from bot.model.projects import PROJECTS
from bot.sources.table import live_address
from bot.store.catalogs import read_head
from bot.sync import run as syncing
from bot.sync.mirror import save_mirror
from tests.sync.live import Live

HOUR = timedelta(hours=1)


async def test_github_gets_under_30_requests_in_any_hour_and_nothing_is_starved(store, clock):
    live = Live(store, range(2, 38))
    await live.sync()
    live.asked.clear()
    for _ in range(4 * 40):
        clock.ahead += HOUR / 4
        await live.sync()
    times = [time for time, _ in live.asked]
    assert max(sum(start <= time < start + HOUR for time in times) for start in times) < 30
    assert live.times_asked(layout.changelog_name(33)) == 4 * 40
    for name in ("reference/1.33/kubelet.md", "reference/1.37/swagger.json", "calendars/keda.md"):
        assert live.times_asked(name) == 1
    assert live.times_asked("reference/1.32/swagger.json") == 0
    clock.ahead += timedelta(days=400)
    for _ in range(12):
        clock.ahead += HOUR
        await live.sync()
    assert (live.times_asked(layout.changelog_name(32)), live.times_asked("reference/1.32/swagger.json")) == (1, 0)


async def test_a_throttled_first_sync_has_the_notes_and_goes_on_where_it_stopped(store, clock):
    live = Live(store, range(28, 36))
    live.allowance = 30
    freshness = await live.sync()
    assert freshness.failures["reference/1.28/swagger.json"] == "HTTP 429"
    assert len((await live.catalog()).releases) == 8
    for _ in range(4):
        live.allowance, clock.ahead = 40, clock.ahead + 1.1 * HOUR
        freshness = await live.sync()
    assert "HTTP 429" not in freshness.failures.values()
    assert (await live.catalog()).reference_minors == list(range(28, 36))
    assert {live.times_asked(f"reference/1.{minor}/swagger.json") for minor in range(28, 36)} == {1}


async def test_a_throttled_mirror_goes_on_where_it_stopped(store, tmp_path):
    live = Live(store, range(28, 36))
    for _ in range(5):
        live.allowance = 40
        async with live.origin() as origin:
            report = await save_mirror(origin, tmp_path)
    assert "HTTP 429" not in report.failures.values()
    assert len(list(tmp_path.glob("reference/*/*"))) == 80
    assert (tmp_path / "enhancements/keps.json").exists()
    assert live.times_asked("calendars/keda.md") == 1


async def test_notes_are_published_while_the_references_load(store, monkeypatch):
    monkeypatch.setattr(syncing, "_PATIENCE", 0)
    live = Live(store, [34])
    live.later.clear()
    running = asyncio.create_task(live.sync())
    async with asyncio.timeout(60):
        while not (catalog := await live.catalog()):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    assert (len(catalog.changes), catalog.references, (await read_head(store)).freshness.loading) == (1, {}, True)
    live.later.set()
    assert not (await running).loading
    catalog = await live.catalog()
    assert (catalog.reference_minors, len(catalog.keps)) == ([34], 1)
    assert set(catalog.calendars) == {project.id for project in PROJECTS if project.calendar}


async def test_a_lookup_leaves_slow_references_to_the_next_sync_which_is_due_at_once(store, monkeypatch):
    monkeypatch.setattr(syncing, "_PATIENCE", 0)
    live = Live(store, [34])
    live.later.clear()
    assert (await live.sync(notes_suffice=True)).loading
    live.later.set()
    assert not (await live.sync(interval=900)).loading
    assert (await live.catalog()).reference_minors == [34]


async def test_only_the_newest_minors_pages_come_from_the_websites_main_branch(store):
    live = Live(store, [33, 34, 35])
    live.write(layout.INDEX, '{"v1.34.0": "", "v1.35.0-alpha.1": ""}')
    for minor in (33, 34, 35):
        address = live_address(f"reference/1.{minor}/kubelet.md")
        live.files[address.replace(f"release-1.{minor}", "main")] = live.files.pop(address)
    await live.sync()
    assert [minor for minor, each in (await live.catalog()).references.items() if "kubelet" in each.flags] == [34]
