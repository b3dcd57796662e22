"""Other projects' pages go through a sync and a mirror, and never harm Kubernetes' own."""

import json
from datetime import timedelta

import pytest

from bot.catalog.compatibility import answer_for
from bot.model import layout
from bot.model.projects import project_named
from bot.sources.fetch import FetchError
from bot.sources.table import SOURCES, Round, live_address
from bot.sync import downloads
from bot.sync.mirror import save_mirror
from tests.builders import note, release
from tests.sources.project_pages import PAGES, project_file
from tests.sync.live import Live

HOUR = timedelta(hours=1)
PAGE = "addons/cert-manager/releases.md"
LINES = [f"9.{number}" for number in range(12, 0, -1)]  # The first three are maintained.


def with_line_pages(live):
    entries = (f"- {{releaseCycle: '{line}', eol: {line not in LINES[:3]}}}\n" for line in LINES)
    calendar = f"---\nreleases:\n{''.join(entries)}---\n"
    for source in SOURCES:
        if source.round is Round.LINES and source.name in PAGES:
            live.write(layout.calendar_name(source.project), calendar)
            for name in (source.name.format(line=line) for line in LINES):
                live.write(name, project_file(name))
    return live


async def test_a_first_sync_reads_the_page_of_each_new_line_after_all_of_core(store):
    live = with_line_pages(Live(store, [34]))
    assert (await live.sync()).project_failures == {}
    table = (await live.catalog()).support_tables["cilium"]
    assert [str(row.first) for row in table.rows] == LINES[:10]
    asked = [address for _, address in live.asked]
    assert asked.index(live_address("reference/1.34/metrics.md")) < asked.index(live_address(PAGE))


async def test_github_gets_under_40_requests_an_hour_even_while_pages_are_broken(store, clock):
    live = with_line_pages(Live(store, range(28, 38)))
    for address in live.files:
        if "argo-cd/release" in address or (address.endswith("README.md") and "CHANGELOG" not in address):
            live.files[address] = "Moved."
    assert PAGE in (await live.sync()).project_failures
    live.asked.clear()
    for _ in range(4 * 45):
        clock.ahead += HOUR / 4
        await live.sync()
    times = [time for time, _ in live.asked]
    on_github_pages = sum(source.folder == "charts" for source in SOURCES)  # Each is asked for once a day.
    assert max(sum(start <= time < start + HOUR for time in times) for start in times) + on_github_pages < 40
    for name in (PAGE, "addons/cilium/9.12/compatibility.rst", "calendars/flux.md", "reference/1.37/swagger.json"):
        assert live.times_asked(name) == 1
    assert live.times_asked("addons/cilium/9.9/compatibility.rst") == 0


async def test_the_page_of_an_ended_line_may_go(store, clock):
    live, name = with_line_pages(Live(store, [34])), "addons/calico/9.5/system-requirements.mdx"
    await live.sync()
    del live.files[live_address(name)]
    assert (await live.sync(ask_for=[name])).project_failures == {}
    assert live.times_asked(name) == 2
    assert answer_for(await live.catalog(), project_named("calico"), "9.5.0", 41) == "supported"


async def test_a_mirror_gets_new_lines_pages_while_their_calendar_rests(store, tmp_path):
    live = with_line_pages(Live(store, [34]))
    page = tmp_path / "addons/cilium/9.12/compatibility.rst"
    for _ in range(2):
        page.unlink(missing_ok=True)
        async with live.origin() as origin:
            await save_mirror(origin, tmp_path)
        assert page.exists()
    assert (live.times_asked("calendars/cilium.md"), (tmp_path / "charts/argo.yaml").exists()) == (1, True)


@pytest.mark.processes
async def test_a_page_that_stops_parsing_keeps_its_last_reading_and_fails_no_sync(site, upstream):
    upstream.changelog(34, release("1.34.0", fixes=note(1, "New.")))
    upstream.write(PAGE, project_file(PAGE))
    await site.run("sync")
    upstream.write(PAGE, "All versions are supported on 1.41.\n")
    synced = await site.run("sync")
    assert (synced.returncode, PAGE in synced.stderr) == (0, True)
    assert PAGE in (await site.run("status")).stdout
    found = json.loads((await site.run("addon", "cert-manager", "2.1.0", "on", "1.41", "--json")).stdout)
    assert (found["answer"], PAGE in " ".join(found["gaps"])) == ("untested", True)


async def test_a_blocked_chart_host_is_not_asked_at_every_sync(store, clock, monkeypatch):
    live, name, fetch, asked = Live(store, [34]), "charts/keda.yaml", downloads.fetch_wanted, []

    async def blocked(origin, wanted, known):
        if wanted.name != name:
            return await fetch(origin, wanted, known)
        asked.append(name)
        raise FetchError("its host cannot be reached")

    monkeypatch.setattr(downloads, "fetch_wanted", blocked)
    for _ in range(6):
        freshness = await live.sync()
        clock.ahead += HOUR / 4
    assert (len(asked), list(freshness.project_failures), name in freshness.failures) == (2, [name], False)
