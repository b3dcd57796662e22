import asyncio
import fcntl
import os
import signal
import stat

import pytest
from redis.asyncio import Redis

from bot.errors import Unavailable
from bot.store.private import private_server
from tests.builders import note, release
from tests.servers import eventually


def running(data_dir):
    with (data_dir / "redis/server.lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


async def ask(url, *command):
    async with Redis.from_url(url, protocol=2) as client:
        return await client.execute_command(*command)


@pytest.mark.parametrize("name", ["data", "a folder #with% a long name " * 5])
async def test_is_durable_private_and_gone_afterwards(tmp_path, name):
    data = tmp_path / name
    async with private_server(data) as url:
        await ask(url, "SET", "kept", "yes")
        assert (await ask(url, "INFO"))["tcp_port"] == 0
        assert stat.S_IMODE((data / "redis").stat().st_mode) == 0o700
    assert not running(data)
    async with private_server(data) as url:
        assert await ask(url, "GET", "kept") == b"yes"


async def test_users_who_come_and_go_share_one_server(tmp_path):
    async def visit(delay):
        await asyncio.sleep(delay)
        async with private_server(tmp_path) as url:
            return await ask(url, "INCR", "visits")

    assert sorted(await asyncio.gather(*(visit(n // 2 * 0.02) for n in range(12)))) == list(range(1, 13))
    await eventually(lambda: not running(tmp_path))


async def test_stops_when_its_last_user_is_killed(site, upstream, tmp_path):
    upstream.changelog(34, release("1.34.0", fixes=note(1, "Added a knob.")))
    process = await site.serve(REDIS_URL="")
    assert "Added a knob" in (await site.run("show", "1", REDIS_URL="")).stdout
    assert running(tmp_path / "data")
    process.kill()
    await eventually(lambda: not running(tmp_path / "data"))


async def test_comes_back_if_it_is_killed(tmp_path):
    async def value():
        try:
            return await ask(url, "GET", "kept")
        except Exception:
            return None

    async with private_server(tmp_path) as url:
        await ask(url, "SET", "kept", "yes")
        os.kill((await ask(url, "INFO"))["process_id"], signal.SIGKILL)
        assert await eventually(value) == b"yes"


async def test_says_when_it_cannot_write(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Unavailable, match="K8SNOTES_DATA_DIR"):
        async with private_server(tmp_path / "file"):
            pass
