"""The private Redis that stands in when `REDIS_URL` is unset.

Every user holds a shared lock on `users.lock`. The server and its keeper hold `server.lock` for as long as they live.
The kernel drops a lock however its holder ends, so no crash leaves a stale one.
"""

import asyncio
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

from bot.errors import Unavailable

_PATIENCE = 60
_POLL = 0.005
_LONGEST_SOCKET_PATH = 100  # The kernel's limit is 104 on macOS and 108 on Linux.


@asynccontextmanager
async def private_server(data_dir: Path) -> AsyncIterator[str]:
    """Yields the server's address. Starts it if need be, and stops it if nobody else uses it."""
    with ExitStack() as files:
        try:
            folder = _own_folder(data_dir / "redis")
            socket = _socket_path(folder)
            users = files.enter_context((folder / "users.lock").open("a"))
        except OSError as error:
            raise Unavailable(f"Cannot write to {data_dir} ({error.strerror}): set K8SNOTES_DATA_DIR.") from None
        await _lock(users, fcntl.LOCK_SH)
        keeper = await _start(folder, socket)
        try:
            yield f"unix://{quote(str(socket))}"
        finally:
            if _try_lock(users, fcntl.LOCK_EX):
                await _send(socket, b"SHUTDOWN")
                await _lock(files.enter_context((folder / "server.lock").open("a")), fcntl.LOCK_EX)
                if keeper:
                    keeper.wait()


def _own_folder(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise Unavailable(f"{folder} belongs to another user: set K8SNOTES_DATA_DIR to a folder of your own.")
    folder.chmod(0o700)
    return folder


def _socket_path(folder: Path) -> Path:
    socket = folder.resolve() / "redis.sock"
    if len(bytes(socket)) <= _LONGEST_SOCKET_PATH:
        return socket
    name = hashlib.sha256(bytes(socket)).hexdigest()[:16]
    return _own_folder(Path(tempfile.gettempdir()) / f"k8snotes-{name}") / "redis.sock"


def _try_lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


async def _lock(file: IO[str], kind: int) -> None:
    for _ in range(int(_PATIENCE / _POLL)):
        if _try_lock(file, kind):
            return
        await asyncio.sleep(_POLL)
    raise Unavailable(f"The private Redis did not stop in time; {file.name} is still locked.")


async def _send(socket: Path, command: bytes) -> bytes:
    with suppress(OSError):
        reader, writer = await asyncio.open_unix_connection(socket)
        try:
            writer.write(command + b"\r\n")
            return await asyncio.wait_for(reader.readline(), _PATIENCE)
        finally:
            writer.close()
    return b""


async def _start(folder: Path, socket: Path) -> "subprocess.Popen[bytes] | None":
    """Waits until the server answers. Returns its keeper, if this process started it."""
    keeper = None
    for _ in range(int(_PATIENCE / _POLL)):
        if await _send(socket, b"PING") == b"+PONG\r\n":
            return keeper
        if keeper is None:
            keeper = _spawn_keeper(folder, socket)
        elif keeper.poll() is not None:
            break
        await asyncio.sleep(_POLL)
    raise Unavailable(f"The private Redis did not start; {folder / 'redis.log'} says why.")


def _spawn_keeper(folder: Path, socket: Path) -> "subprocess.Popen[bytes] | None":
    with (folder / "server.lock").open("a") as server:
        if not _try_lock(server, fcntl.LOCK_EX):
            return None
        # `make` installs Redis beside the virtual environment's Python, which need not be on PATH.
        path = os.pathsep.join((os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)))
        program = shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path)
        if program is None:
            raise Unavailable("Neither redis-server nor valkey-server is on PATH: install one, or set REDIS_URL.")
        options = {
            "port": "0", "unixsocket": str(socket), "unixsocketperm": "600", "save": "",
            "appendonly": "yes", "appendfsync": "always", "auto-aof-rewrite-min-size": "16mb",
        }  # fmt: skip
        command = [sys.executable, "-IS", str(Path(__file__).with_name("keeper.py")), str(Path(program).absolute())]
        command += [word for name, value in options.items() for word in (f"--{name}", value)]
        with (folder / "redis.log").open("w") as log:
            # Its own session, so that Ctrl-C in one terminal does not stop a server that others use.
            return subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env={"LC_ALL": "C"},
                pass_fds=[server.fileno()], start_new_session=True, umask=0o077,
            )  # fmt: skip
