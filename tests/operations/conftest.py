import httpx
import pytest

from tests.builders import note, release
from tests.servers import RedisServer
from tests.user import User, through_http


@pytest.fixture
def publish(upstream):
    """`publish(2)` makes 1.34.2 the newest release. Each patch has an urgent note and a deprecation of its own."""

    def publish(patch):
        sections = [
            release(
                f"1.34.{n}",
                urgent=note(100 + n, f"Restart each kubelet after rotating the {'very ' * n}old certificate {n}."),
                deprecations=note(200 + n, f"The `--knob-{n}` flag is deprecated."),
            )
            for n in range(patch, -1, -1)
        ]
        upstream.changelog(34, *sections)

    publish(0)
    return publish


@pytest.fixture
async def http():
    async with httpx.AsyncClient(trust_env=False, timeout=30) as client:
        yield client


@pytest.fixture
def user_of(slack, http):
    return lambda process: User(slack, through_http(http, process.url))


@pytest.fixture
def own_redis(tmp_path):
    """One that a test may stop or freeze."""
    with RedisServer(tmp_path / "own-redis", "--appendonly", "yes") as server:
        yield server
