import httpx
import pytest

from bot.errors import BadInput
from bot.model import layout
from bot.model.source import SourceState
from bot.sources.fetch import FetchError, open_origin
from bot.sources.table import SOURCES, find_file, live_address

RAW = "https://raw.githubusercontent.com"
PAGES = f"{RAW}/kubernetes/website/release-1.30/content/en/docs/reference"
TOKEN = "ghp_example"


def test_each_name_has_one_row():
    for source in SOURCES:
        name = source.name.format(minor=34, release="1.34.0-rc.1", line="1.18", previous="1.17")
        assert [other for other in SOURCES if other.file(name)] == [source]
        assert "{" not in live_address(name)


@pytest.mark.parametrize("name", ["README.md", "reference/1.34/kubectl.md", "release-notes/release-notes-next.json"])
def test_other_files_have_none(name):
    assert find_file(name) is None


@pytest.mark.parametrize(
    ("name", "address"),
    [
        ("reference/1.30/swagger.json", f"{RAW}/kubernetes/kubernetes/release-1.30/api/openapi-spec/swagger.json"),
        ("reference/1.30/dependencies.yaml", f"{RAW}/kubernetes/kubernetes/release-1.30/build/dependencies.yaml"),
        ("reference/1.30/kubelet.md", f"{PAGES}/command-line-tools-reference/kubelet.md"),
        ("reference/1.30/kubelet-config.v1beta1.md", f"{PAGES}/config-api/kubelet-config.v1beta1.md"),
        ("reference/1.30/metrics.md", f"{PAGES}/instrumentation/metrics.md"),
        ("calendars/istio.md", f"{RAW}/endoflife-date/endoflife.date/master/products/istio.md"),
    ],
)
def test_live_addresses(name, address):
    assert live_address(name) == address


async def tokens_sent(name, mirror=None, reply=lambda _: httpx.Response(200), token=TOKEN):
    sent = []

    def server(request):
        sent.append((request.url.host, request.headers.get("Authorization")))
        return reply(request)

    async with open_origin(mirror, httpx.MockTransport(server), token) as origin:
        await origin.fetch(name, SourceState())
    return sent


async def test_the_token_goes_to_github_alone():
    for source in SOURCES:
        ((host, token),) = await tokens_sent(
            source.name.format(minor=34, release="1.34.0", line="1.18", previous="1.17")
        )
        assert token == ("Bearer ghp_example" if host == "raw.githubusercontent.com" else None)


@pytest.mark.parametrize("mirror", ["https://mirror.test", "http://github.com", "https://github.com.mirror.test"])
async def test_a_mirror_gets_no_token(mirror):
    assert [token for _, token in await tokens_sent(layout.LISTING, mirror)] == [None]


async def test_the_token_does_not_follow_a_redirect():
    def reply(request):
        moved = httpx.Response(302, headers={"Location": "https://cdn.test/file"})
        return httpx.Response(200) if request.url.host == "cdn.test" else moved

    assert (await tokens_sent(layout.LISTING, reply=reply))[1:] == [("cdn.test", None)]


@pytest.mark.parametrize("status", [401, 404])
async def test_a_refused_token_is_done_without(status, caplog):
    sent = await tokens_sent(
        layout.LISTING, reply=lambda r: httpx.Response(status if "Authorization" in r.headers else 200)
    )
    assert [token for _, token in sent] == ["Bearer ghp_example", None]
    assert "refuses GITHUB_TOKEN" in caplog.text
    assert "ghp_example" not in caplog.text


async def test_a_malformed_token_is_named_and_not_repeated():
    with pytest.raises(BadInput, match="GITHUB_TOKEN is not valid") as raised:
        await tokens_sent(layout.LISTING, token="ghp_one\nghp_two")
    assert "ghp_" not in str(raised.value)


async def test_githubs_403_for_a_spent_allowance_says_when_to_come_back():
    spent = httpx.Response(403, headers={"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"})
    with pytest.raises(FetchError) as raised:
        await tokens_sent(layout.LISTING, reply=lambda _: spent)
    assert raised.value.retry_at
