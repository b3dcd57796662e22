import asyncio
import time
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from bot.errors import BadInput
from bot.model import layout
from bot.model.source import SourceState
from bot.sources import fetch
from bot.sources.fetch import FetchError, open_origin

MIRROR = "https://me:hunter2@mirror.test/k8s/"


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(fetch, "_BACKOFF", (0, 0))


async def get(handler, name=layout.LISTING, mirror=MIRROR, known=None, indexed=""):
    async with open_origin(mirror, httpx.MockTransport(handler)) as origin:
        return await origin.fetch(name, known or SourceState(), indexed)


def echo(request):
    return httpx.Response(200, text=str(request.url.copy_with(userinfo=b"")))


RAW = "https://raw.githubusercontent.com/kubernetes/kubernetes"
NOTES = "https://dl.k8s.io/release/v1.34.1/release-notes.json"


@pytest.mark.parametrize(
    ("name", "indexed", "address"),
    [
        ("changelogs/CHANGELOG-1.34.md", "", f"{RAW}/master/CHANGELOG/CHANGELOG-1.34.md"),
        (
            "feature-gates/1.32.yaml",
            "",
            f"{RAW}/release-1.32/test/featuregates_linter/test_data/versioned_feature_list.yaml",
        ),
        (layout.NOTES.format(release="1.34.1"), "gs://a-bucket/release/v1.34.1/release-notes.json", NOTES),
        (layout.NOTES.format(release="1.34.1"), "https://elsewhere.test/notes.json", NOTES),
    ],
)
async def test_live_addresses(name, indexed, address):
    assert (await get(echo, name, None, indexed=indexed)).content.decode() == address


async def test_with_a_mirror_nothing_else_is_fetched():
    fetched = await get(echo, layout.NOTES.format(release="1.34.1"), indexed=NOTES)
    assert fetched.content == b"https://mirror.test/k8s/release-notes/release-notes-1.34.1.json"


async def test_follows_redirects_and_asks_conditionally():
    def server(request):
        if request.url.path != "/moved":
            return httpx.Response(302, headers={"Location": "/moved"})
        unchanged = request.headers.get("If-None-Match") == '"one"'
        return httpx.Response(304) if unchanged else httpx.Response(200, text="new", headers={"ETag": '"one"'})

    first = await get(server)
    assert (first.content, first.etag) == (b"new", '"one"')
    assert (await get(server, known=SourceState(etag=first.etag))).content is None


async def test_waits_as_long_as_it_is_told_to():
    replies, times = [httpx.Response(429, headers={"Retry-After": "1"}), httpx.Response(503), httpx.Response(200)], []
    await get(lambda _: times.append(time.monotonic()) or replies.pop(0))
    assert len(times) == 3
    assert times[1] - times[0] >= 0.99


async def test_a_long_retry_after_stops_all_requests_to_that_host():
    asked = []
    transport = httpx.MockTransport(lambda r: asked.append(r) or httpx.Response(429, headers={"Retry-After": "3600"}))
    async with open_origin(MIRROR, transport) as origin:
        for name in (layout.SCHEDULE, layout.END_OF_LIFE, layout.GUIDE, layout.CVE_FEED):
            with pytest.raises(FetchError, match="HTTP 429") as raised:
                await origin.fetch(name, SourceState())
    assert len(asked) == 1
    assert raised.value.retry_at > datetime.now(UTC) + timedelta(minutes=59)


async def test_few_requests_run_at_once():
    running, most = 0, 0

    async def server(_):
        nonlocal running, most
        running += 1
        most = max(most, running)
        await asyncio.sleep(0.01)
        running -= 1
        return httpx.Response(200)

    async with open_origin(MIRROR, httpx.MockTransport(server)) as origin:
        await asyncio.gather(*(origin.fetch(layout.changelog_name(minor), SourceState()) for minor in range(20)))
    assert most == 4


async def test_an_endless_file_is_refused():
    async def endless():
        while True:
            yield b"x" * 2**20

    with pytest.raises(FetchError, match="over the limit of 16 MB"):
        await get(lambda _: httpx.Response(200, content=endless()))


async def test_an_error_does_not_repeat_the_address():
    def down(request):
        raise httpx.ConnectError(f"no route to {request.url}")

    with pytest.raises(FetchError, match=r"^its host cannot be reached$"):
        await get(down)


async def test_reads_a_checkout(tmp_path):
    (tmp_path / "CHANGELOG").mkdir()
    (tmp_path / "CHANGELOG/CHANGELOG-1.34.md").write_text("notes")
    async with open_origin(str(tmp_path)) as origin:
        (name,) = origin.names()
        assert (name, (await origin.fetch(name, SourceState())).content) == ("changelogs/CHANGELOG-1.34.md", b"notes")


async def test_refuses_other_kinds_of_address():
    with pytest.raises(BadInput, match="K8SNOTES_MIRROR"):
        await get(echo, mirror="s3://bucket")


async def test_a_folder_that_keeps_failing_is_given_up_but_the_others_go_on():
    asked = set()

    def server(request):
        asked.add(request.url.path)
        return httpx.Response(503 if "release-notes" in request.url.path else 200, text="notes")

    async with open_origin(MIRROR, httpx.MockTransport(server)) as origin:
        for patch in range(50):
            with pytest.raises(FetchError, match="HTTP 503"):
                await origin.fetch(layout.NOTES.format(release=f"1.34.{patch}"), SourceState())
        assert len(asked) == 8
        assert (await origin.fetch(layout.LISTING, SourceState())).content == b"notes"
