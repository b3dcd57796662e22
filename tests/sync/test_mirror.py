import json

import httpx
import pytest

from bot.model import layout
from bot.sources.fetch import open_origin
from bot.sources.table import live_address
from bot.sync.mirror import save_mirror
from tests.builders import note, release

CHANGELOG, NOTES = layout.changelog_name(34), layout.NOTES.format(release="1.34.1")
FILES = {
    layout.LISTING: "- [CHANGELOG-1.34.md](./CHANGELOG-1.34.md)\n",
    CHANGELOG: release("1.34.1", fixes=note(2, "Fixed a leak.")) + release("1.34.0", fixes=note(1, "Fixed a crash.")),
    layout.INDEX: json.dumps({"v1.34.1": "gs://bucket/release/v1.34.1/release-notes.json"}),
    NOTES: json.dumps({"2": {"text": "Fixed a leak.", "pr_number": 2, "sigs": ["node"], "kinds": ["bug"]}}),
    layout.SCHEDULE: "schedules:\n- release: '1.34'\n  endOfLifeDate: '2026-10-27'\n"
    "- release: '1.33'\n  endOfLifeDate: '2026-06-28'\n",
}


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}


async def from_live(folder, files):
    """Each value is a file's text or a reply. Returns the failures, but for the website's files that are left out."""
    replies = {live_address(name): content for name, content in files.items()}

    def reply(request):
        content = replies.get(str(request.url), httpx.Response(404))
        return httpx.Response(200, text=content) if isinstance(content, str) else content

    async with open_origin(None, httpx.MockTransport(reply)) as origin:
        report = await save_mirror(origin, folder)
    return {name: reason for name, reason in report.failures.items() if name in files}


async def test_live_addresses_are_saved_under_their_names_in_the_layout(tmp_path):
    assert await from_live(tmp_path / "new/copy", FILES) == {}
    assert files_in(tmp_path / "new/copy") == FILES


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (CHANGELOG, httpx.Response(404)),
        (CHANGELOG, ""),
        (CHANGELOG, "<html>Rate limited</html>"),
        (CHANGELOG, FILES[CHANGELOG].partition("# v1.34.0")[0]),
        (CHANGELOG, release("1.34.2", fixes=note(3, "Fixed a hang."))),
        (NOTES, FILES[NOTES][:20]),
        (NOTES, "{}"),
        (layout.INDEX, httpx.Response(403)),
        (layout.LISTING, "Moved."),
        (layout.SCHEDULE, FILES[layout.SCHEDULE].partition("- release: '1.33'")[0]),
    ],
)
async def test_a_bad_file_never_replaces_a_good_one_nor_holds_up_the_others(tmp_path, name, content):
    await from_live(tmp_path, FILES)
    other = NOTES if name != NOTES else CHANGELOG
    edited = FILES | {other: FILES[other].replace("a leak", "a slow leak")}
    assert (await from_live(tmp_path, edited | {name: content})).keys() == {name}
    assert files_in(tmp_path) == edited


async def test_a_good_file_replaces_a_bad_one(tmp_path):
    await from_live(tmp_path, FILES)
    (tmp_path / CHANGELOG).write_text(FILES[CHANGELOG][:70])
    (tmp_path / NOTES).write_text("<html>")
    assert await from_live(tmp_path, FILES) == {}
    assert files_in(tmp_path) == FILES


async def test_a_copy_syncs_to_the_same_catalog(site, upstream, redis_server, tmp_path):
    for name, content in FILES.items():
        upstream.write(name, content)
    first, again = [await site.run("mirror", tmp_path / "copy") for _ in range(2)]
    assert (first.returncode, first.stdout) == (0, "Saved 5 files; 0 had not changed.\n")
    assert (again.returncode, again.stdout) == (0, "Saved 0 files; 5 had not changed.\n")
    original = (await site.run("dump")).stdout
    redis_server.client.flushall()
    assert (await site.run("dump", K8SNOTES_MIRROR=str(tmp_path / "copy"))).stdout == original
    assert "Fixed a leak" in original


async def test_exit_statuses(site, tmp_path):
    nothing = await site.run("mirror", tmp_path / "copy")
    assert nothing.returncode == 3
    assert layout.LISTING in nothing.stderr
    (tmp_path / "file").touch()
    misplaced = await site.run("mirror", tmp_path / "file")
    assert misplaced.returncode == 2
    assert "cannot be used as a folder" in misplaced.stderr
