import fcntl
import gc
import os
import pickle
from pathlib import Path

import httpx
import hypothesis
import msgspec
import pytest

from bot.model.catalog import Catalog
from bot.search.index import SearchIndex
from bot.settings import load_settings
from bot.store.catalogs import RedisCatalogs
from bot.store.connection import open_store
from tests.builders import Mirror, note, release
from tests.servers import RedisServer, Site
from tests.slack import BOT_TOKEN, SECRET, Slack
from tests.user import User, through_bolt, through_http

hypothesis.settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)  # fmt: skip
hypothesis.settings.load_profile("quick")
REAL_MIRROR = os.environ.get("K8SNOTES_TEST_MIRROR") and Path(os.environ["K8SNOTES_TEST_MIRROR"]).resolve()
# A test that uses one of these gets the `processes` mark. Others that start a process are marked by hand.
PROCESS_FIXTURES = {"site", "_furnished"}


@pytest.hookimpl(tryfirst=True)  # Both `-m` and pytest-xdist read the marks in this same hook.
def pytest_collection_modifyitems(items):
    for item in items:
        if PROCESS_FIXTURES.intersection(item.fixturenames):
            item.add_marker("processes")
        if "_furnished" in item.fixturenames:  # They run in one worker, so that one API server serves them all.
            item.add_marker(pytest.mark.xdist_group("kubernetes"))


def pytest_collection_finish():
    """Otherwise the garbage collector spends much of the run walking modules, test items and the real catalog."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def _sync_in_this_process(request, monkeypatch):
    """Starting a child takes far longer than parsing a test's few notes. Tests marked `processes` start a real one."""

    async def run_here(function, *arguments, stream, **_):
        arguments, items = pickle.loads(pickle.dumps((arguments, list(stream))))
        return pickle.loads(pickle.dumps(function(*arguments, iter(items))))

    if not request.node.get_closest_marker("processes"):
        monkeypatch.setattr("bot.sync.run.run_in_subprocess", run_here)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    """Keeps a developer's tokens, `.env` and Redis out of the tests."""
    monkeypatch.setattr("bot.data_settings.ENV_FILE", os.devnull)
    for name in list(os.environ):
        if name.startswith(("SLACK_", "K8SNOTES_", "REDIS_URL", "PORT", "GITHUB_TOKEN", "KUBE")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def mirror():
    """Real upstream files, in the mirror layout."""
    return REAL_MIRROR or pytest.skip("K8SNOTES_TEST_MIRROR is not set")


@pytest.fixture(scope="session")
def _run_folder(tmp_path_factory, worker_id):
    """A folder that all the workers of this run share."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session")
def real_catalog(mirror, _run_folder):
    """The first worker that needs it builds it, and the others wait for its file."""
    from benchmarks.data import load_catalog

    file = _run_folder / "catalog.msgpack"
    with (_run_folder / "catalog.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not file.exists():
            file.write_bytes(msgspec.msgpack.encode(load_catalog(mirror)))
    return msgspec.msgpack.decode(file.read_bytes(), type=Catalog)


@pytest.fixture(scope="session")
def real_index(real_catalog, _run_folder):
    return SearchIndex.open(real_catalog, _run_folder / "index")


@pytest.fixture(scope="session")
def _shared_redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def redis_server(_shared_redis):
    """Empty. A test that stops its server starts a `RedisServer` of its own."""
    _shared_redis.client.flushall()
    return _shared_redis


@pytest.fixture
async def slack():
    async with Slack() as slack:
        yield slack


@pytest.fixture
def upstream(tmp_path):
    """The mirror that `settings` and `site` read. It starts empty."""
    return Mirror(tmp_path / "mirror")


@pytest.fixture
def env(tmp_path, redis_server, slack):
    return {
        "REDIS_URL": redis_server.url,
        "SLACK_API_URL": slack.api_url,
        "SLACK_BOT_TOKEN": BOT_TOKEN,
        "SLACK_SIGNING_SECRET": SECRET,
        "K8SNOTES_MIRROR": str(tmp_path / "mirror"),
        "K8SNOTES_DATA_DIR": str(tmp_path / "data"),
        "K8SNOTES_HOST": "127.0.0.1",
        "K8SNOTES_SYNC_INTERVAL": "1",
    }


@pytest.fixture
def settings(env, monkeypatch, _own_environment):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    return load_settings()


@pytest.fixture
async def store(settings):
    async with open_store(settings.data) as store:
        yield store


@pytest.fixture
def site(tmp_path, env):
    site = Site(tmp_path, env)
    yield site
    site.close()


@pytest.fixture
def short_timings(site):
    site.has_short_timings = True


@pytest.fixture
async def runtime(settings):
    from handlers.server import open_runtime

    async with open_runtime(settings) as runtime:
        yield runtime


@pytest.fixture
def resync(runtime):
    """Reads `upstream` into Redis, and loads the result into `runtime`."""
    from bot.sources.fetch import open_origin
    from bot.sync.run import sync

    async def resync():
        async with open_origin(runtime.settings.data.mirror) as origin:
            await sync(RedisCatalogs(runtime.store), origin)
        await runtime.loader.refresh()
        return runtime.loader.snapshot

    return resync


@pytest.fixture
def bot(runtime, slack):
    """A user of real Bolt, with no jobs running. Call `resync()`, or set `runtime.loader.snapshot`."""
    from handlers.slack.app import Listeners, build_app

    listeners = Listeners()
    return User(slack, through_bolt(build_app(runtime, listeners)), listeners.ended)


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
    async with httpx.AsyncClient(trust_env=False, verify=False, timeout=30) as client:
        yield client


@pytest.fixture
def user_of(slack, http):
    return lambda process: User(slack, through_http(http, process.url))


@pytest.fixture
def own_redis(tmp_path):
    """One that a test may stop or freeze."""
    with RedisServer(tmp_path / "own-redis", "--appendonly", "yes") as server:
        yield server
