import json
import os
from datetime import timedelta

import pytest

from bot.model import layout
from tests.builders import note, release
from tests.sync.live import Live

NAME = layout.changelog_name(34)
PATCHES = [release(f"1.34.{patch}", fixes=note(10 + patch, f"Fixed fault {patch}.")) for patch in (2, 1, 0)]


def labels(*patches):
    files = {
        layout.NOTES.format(release=f"1.34.{patch}"): {
            str(10 + patch): {"text": f"Fixed fault {patch}.", "pr_number": 10 + patch}
        }
        for patch in patches
    }
    files[layout.INDEX] = {f"v1.34.{patch}": "" for patch in patches}
    return {name: json.dumps(content) for name, content in files.items()}


def patches(catalog):
    return [each.version.patch for each in catalog.releases]


@pytest.mark.parametrize("gone", [2, 1])
async def test_a_withdrawn_release_leaves_though_its_json_stays_and_may_come_back(upstream, resync, runtime, gone):
    for name, text in labels(0, 1, 2).items():
        upstream.write(name, text)
    upstream.changelog(34, *PATCHES)
    await resync()
    upstream.changelog(34, *(text for text in PATCHES if f"v1.34.{gone}" not in text))
    assert patches((await resync()).catalog) == [0, 3 - gone]
    assert not runtime.loader.freshness.failures
    upstream.changelog(34, *PATCHES)
    snapshot = await resync()
    assert (patches(snapshot.catalog), snapshot.ledger.landed) == ([0, 1, 2], {})


async def test_one_that_was_news_and_known_from_json_alone_leaves_with_its_index_entry(upstream, resync, runtime):
    upstream.changelog(34, *PATCHES[1:])
    await resync()
    for name, text in labels(1, 2).items():
        upstream.write(name, text)
    assert list((await resync()).ledger.landed) == ["1.34.2"]
    upstream.write(layout.INDEX, labels(1)[layout.INDEX])
    (upstream.folder / layout.NOTES.format(release="1.34.2")).unlink()
    assert patches((await resync()).catalog) == [0, 1]
    assert not runtime.loader.freshness.failures


async def test_an_older_copy_in_a_mirror_withdraws_nothing(upstream, resync, runtime):
    upstream.changelog(34, *PATCHES)
    await resync()
    upstream.changelog(34, *PATCHES[1:])
    os.utime(upstream.folder / NAME, (1e9, 1e9))
    for _ in range(2):
        assert patches((await resync()).catalog) == [0, 1, 2]
        assert "no longer has 1.34.2" in runtime.loader.freshness.failures[NAME]


async def test_upstream_must_say_so_twice_since_its_cache_may_lag(store, clock):
    live = Live(store, [34])
    for text, minutes, expected in [
        (PATCHES, 15, 3), (PATCHES[1:], 15, 3), (PATCHES, 15, 3),
        (PATCHES[1:], 15, 3), (PATCHES[1:], 1, 3), (PATCHES[1:], 15, 2),
    ]:  # fmt: skip
        live.write(NAME, "\n".join(text))
        clock.ahead += timedelta(minutes=minutes)
        freshness = await live.sync()
        assert len((await live.catalog()).releases) == expected
    assert NAME not in freshness.failures


async def test_the_datas_age_follows_the_maintained_changelogs(upstream, resync, runtime):
    async def synced():
        await resync()
        return runtime.loader.freshness.synced

    for minor in (20, 33, 34):
        upstream.changelog(minor, release(f"1.{minor}.0", fixes=note(minor, f"Added knob {minor}.")))
    first = await synced()
    upstream.write(layout.changelog_name(20), "")
    upstream.write("reference/1.34/kubelet.md", "")
    second = await synced()
    upstream.write(layout.changelog_name(33), "")
    for name, text in labels(0).items():
        upstream.write(name, text)
    assert first < second == await synced()


async def test_json_notes_alone_do_not_make_a_first_sync_fresh(upstream, resync, runtime):
    upstream.changelog(34, "<html>Please sign in</html>")
    for name, text in labels(0).items():
        upstream.write(name, text)
    assert patches((await resync()).catalog) == [0]
    assert runtime.loader.freshness.synced is None
