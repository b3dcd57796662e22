"""`export-1.json` is version 1 of the format. It is never edited: every release must go on importing it."""

import asyncio
import json
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import BadInput
from bot.model.backup import SavedChannel, SavedWatch
from bot.model.subscription import Subscriber
from bot.model.watch import Fleet, Watch
from bot.notifications.backup_file import read_backup
from tests.redis_state import contents
from tests.servers import PROGRAM

SAMPLE = Path(__file__).with_name("export-1.json")
TEXT = SAMPLE.read_text(encoding="utf-8")
NOW = datetime(2026, 1, 1, tzinfo=UTC)


async def test_version_1_round_trips_in_full(site):
    imported = await site.run("import", SAMPLE)
    assert imported.stdout == "Imported 2 subscriptions and 1 watch in 2 channels. 2 channels changed.\n"
    exported = await site.run("export")
    assert exported.stdout.isascii()
    assert json.loads(exported.stdout) | {"exported": None} == json.loads(TEXT) | {"exported": None, "schema": 3}
    assert (await site.run("import", "-", stdin=exported.stdout)).stdout.endswith("0 channels changed.\n")


async def export_to(site, **streams):
    return await asyncio.to_thread(subprocess.run, [PROGRAM, "export"], cwd=site.home, env=site.env, **streams)


async def test_an_export_that_a_remote_terminal_mixed_with_its_summary_is_imported(site):
    await site.run("import", SAMPLE)
    mixed = (await export_to(site, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)).stdout.replace(b"\n", b"\r\n")
    assert mixed.endswith(b"2 channels.\r\n")
    assert read_backup(mixed, datetime.now(UTC)).channels == read_backup(TEXT.encode(), NOW).channels


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
async def test_an_export_to_a_full_disk_is_not_reported_as_done(site):
    with await asyncio.to_thread(Path("/dev/full").open, "w") as full:
        result = await export_to(site, stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 3
    assert result.stderr == b"The export could not be written (No space left on device), so it is incomplete.\n"


async def test_a_fault_in_the_last_channel_changes_nothing(site, redis_server, tmp_path):
    await site.run("export")
    before = contents(redis_server)
    for source, cause in (("-", "in channel C2, “soon” is not a release"), (tmp_path / "absent", "No such file")):
        result = await site.run("import", source, stdin=TEXT.replace('"version": "1.34.0"', '"version": "soon"'))
        assert result.returncode == 2
        assert "Nothing was imported" in result.stderr
        assert cause in result.stderr
    assert contents(redis_server) == before


def test_no_stored_field_is_left_out_of_a_backup():
    assert {*Fleet.__struct_fields__, *Subscriber.__struct_fields__} <= {*SavedChannel.__struct_fields__}
    assert {*Watch.__struct_fields__} - {"channel"} <= {*SavedWatch.__struct_fields__}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(encoding):
    assert read_backup(TEXT.replace("\n", "\r\n").encode(encoding), NOW) == read_backup(TEXT.encode(), NOW)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (TEXT, "", "empty"),
        (TEXT, "[]", "not written by"),
        (TEXT, "[" * 100_000, "nested too deeply"),
        (TEXT, TEXT[:900], "cut off"),
        ('"version": 1,', '"version": 2,', "format version 2"),
        ('"version": 1,', '"version": 1, "schema": 99,', "schema 99"),
        ('"watches"', '"watchs"', r"unknown field, \$.channels\[1\].watchs"),
        ('"minimal"', '"minmal"', "unknown field"),
        ('"shared": true', '"shared": true, "shared": false', "shared is listed twice"),
        ('"shared": true', '"shared": "yes"', r"Expected `bool`.*shared"),
        ('"C2"', '"C1"', "channel C1 of T1 is listed twice"),
        ('"C2"', '"#ops"', "not a Slack id"),
        ('{"name": "node"}', '{"name": "nod"}', "not the label of a SIG"),
        ('"Größe", "term": true', '"node"', "subscription node is listed twice"),
        ("Größe", "\\ud800", "Unicode"),
        ("Größe", " ", "a term must have"),
        ("Europe/Berlin", "Europe/Berlinn", "not a time zone"),
        ("Europe/Berlin", "europe/berlin", "must be written Europe/Berlin"),
        ('"weekday": 0', '"weekday": 7', "weekday"),
        ('"weekday": 0', '"weekday": -1', "out of range"),
        ("09:30:00", "09:30:00Z", "no offset"),
        ("2025-09-02T10:00:00Z", "2025-09-02T10:00:00", "no zone"),
        ("2025-09-02T10:00:00Z", "2052-09-02T10:00:00Z", "in the future"),
        ("S012AB3CD", "x><!channel", "not a Slack id"),
        ('"prod"', '"Prod"', "lower case"),
        ('"prod"', '"two words"', "cannot name a cluster"),
        ('"EKS"', '"OKE"', "provider"),
        ('[{"text": "The rest", "blocks": [{"type": "divider"}]}]', "[]", "no message"),
        ('"history": ["1.34.0"]', '"history": ["1.34"]', "not a release"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_file_is_refused_with_its_cause(old, new, cause):
    assert old in TEXT
    with pytest.raises(BadInput, match=cause):
        read_backup(TEXT.replace(old, new).encode(), NOW)


def paths(value, path=()):
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, part in parts:
        yield (*path, key)
        yield from paths(part, (*path, key))


@given(
    st.sampled_from(list(paths(json.loads(TEXT)))),
    st.recursive(st.none() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3) | st.just({}),
)
def test_any_value_anywhere_is_read_or_refused(path, value):
    document = json.loads(TEXT)
    reduce(getitem, path[:-1], document)[path[-1]] = value
    with suppress(BadInput):
        assert read_backup(json.dumps(document).encode(), NOW).version == 1
