"""The private Redis that stands in when `REDIS_URL` is unset. Each of its users starts it whenever it is down."""

import asyncio
import fcntl
import hashlib
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from bot.errors import Unavailable
from bot.store import outages, programs
from bot.store.outages import is_running, try_lock

log = logging.getLogger(__name__)

_TIMEOUT = 60  # Seconds that the server may take to start or stop.
_POLL = 0.005
_CHECK_EVERY = 0.25
_LONGEST_BACK_OFF = 8
_STEADY = 60  # Seconds of running, after which the back-off starts afresh.
_SOCKET = "redis.sock"
_LONGEST_SOCKET_PATH = 100  # The kernel's limit is 104 on macOS and 108 on Linux.
_OPTIONS = {
    "port": "0", "unixsocket": _SOCKET, "unixsocketperm": "600", "save": "",
    "appendonly": "yes", "appendfsync": "always", "auto-aof-rewrite-min-size": "16mb",
    "aof-use-rdb-preamble": "no",  # Plain commands, which older servers can read too.
}  # fmt: skip


@asynccontextmanager
async def private_server(data_dir: Path) -> AsyncIterator[str]:
    """Yields the server's address. Keeps it running, and stops it if nobody else uses it."""
    with ExitStack() as files:
        try:
            server = _Server(_own_folder(data_dir / "redis").resolve())
            users = files.enter_context((server.folder / "users.lock").open("a"))
        except OSError as error:
            raise _unwritable(data_dir, error) from None
        async for _ in _polling(f"The private Redis did not stop in time; {users.name} is still locked."):
            if try_lock(users, fcntl.LOCK_SH):
                break
        await server.start()
        watching = asyncio.create_task(server.watch())
        try:
            yield f"unix://{quote(str(server.socket))}"
        finally:
            watching.cancel()
            if try_lock(users, fcntl.LOCK_EX):
                await server.stop()


class _Server:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.socket = _socket_path(folder)
        self._keeper: subprocess.Popen[bytes] | None = None

    async def start(self) -> None:
        """Waits until a server answers, trying each program until one can read the data."""
        if await self._answers():
            return
        try:
            candidates, failure = programs.candidates(self.folder), None
            for program in candidates or [""]:
                if await self._comes_up(program):
                    return
                written = self.folder / outages.LOG
                if program and not programs.cannot_read(self.folder, outages.tail(written)):
                    failure = failure or outages.cause(written)
        except OSError as error:
            raise _unwritable(self.folder, error) from None
        if failure:
            raise Unavailable(f"The private Redis did not start. {failure}")
        raise programs.none_fits(self.folder, candidates)

    async def watch(self) -> None:
        """Starts the server again after any exit, and less often while it keeps failing."""
        delay, started = _CHECK_EVERY, time.monotonic()
        while True:
            await asyncio.sleep(_CHECK_EVERY)
            if not self.socket.exists():  # A cleaner of temporary files may have taken the link.
                self._link()
            if is_running(self.folder):
                continue
            outages.record_outage(self.folder)
            delay = _CHECK_EVERY if time.monotonic() - started > _STEADY else min(2 * delay, _LONGEST_BACK_OFF)
            log.warning("%s Starting it again in %g s.", outages.why_down(self.folder.parent), delay)
            await asyncio.sleep(delay)
            try:
                await self.start()
            except Unavailable as error:
                log.warning("%s", error)
            started = time.monotonic()

    async def stop(self) -> None:
        async for _ in _polling(f"The private Redis did not stop in time; see {self.folder / outages.LOG}."):
            if not is_running(self.folder):
                break
            await _send(self.socket, b"SHUTDOWN")
        if self._keeper:
            self._keeper.wait()

    async def _comes_up(self, program: str) -> bool:
        """Runs that program, if one is named, unless another user's server is starting or running."""
        ours = False
        silent = f"The private Redis runs but does not answer at {self.socket}: stop every k8snotes that uses it."
        async for _ in _polling(silent):
            if await self._answers():
                break
            if ours and self._keeper and self._keeper.poll() is not None:
                return False
            if not program and not is_running(self.folder):
                return False
            ours = ours or (program != "" and self._spawn(program))
        if ours:
            programs.remember(self.folder, program)
        return True

    async def _answers(self) -> bool:
        reply = await _send(self.socket, b"PING")
        if not reply and self._link():
            reply = await _send(self.socket, b"PING")
        return reply == b"+PONG\r\n"

    def _link(self) -> bool:
        """Whether a link had to be made to the socket, which is always in the folder, whoever starts the server."""
        if self.socket.parent == self.folder or self.socket.is_symlink():
            return False
        with suppress(OSError, Unavailable):
            _own_folder(self.socket.parent)
            self.socket.unlink(missing_ok=True)
            self.socket.symlink_to(self.folder / _SOCKET)
        return True

    def _spawn(self, program: str) -> bool:
        with (self.folder / "server.lock").open("a") as lock:
            if not try_lock(lock, fcntl.LOCK_EX):
                return False
            options = _OPTIONS | programs.data_options(self.folder)
            command = [sys.executable, "-IS", str(Path(__file__).with_name("keeper.py")), program]
            command += [word for name, value in options.items() for word in (f"--{name}", value)]
            if self._keeper:
                self._keeper.wait()
            with (self.folder / outages.LOG).open("w") as output:
                # Its own session, so that Ctrl-C in one terminal does not stop a server that others use.
                self._keeper = subprocess.Popen(
                    command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                    env={"LC_ALL": "C"}, pass_fds=[lock.fileno()], start_new_session=True, umask=0o077,
                )  # fmt: skip
        return True


def _unwritable(folder: Path, error: OSError) -> Unavailable:
    return Unavailable(f"Cannot write to {folder} ({error.strerror}): mend that, or set K8SNOTES_DATA_DIR.")


def _own_folder(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise Unavailable(f"{folder} belongs to another user: set K8SNOTES_DATA_DIR to a folder of your own.")
    folder.chmod(0o700)
    return folder


def _socket_path(folder: Path) -> Path:
    """The socket, or a shorter path for a link to it."""
    socket = folder / _SOCKET
    if len(bytes(socket)) <= _LONGEST_SOCKET_PATH:
        return socket
    name = f"k8snotes-{hashlib.sha256(bytes(socket)).hexdigest()[:16]}/{_SOCKET}"
    link = Path(tempfile.gettempdir(), name)
    if len(bytes(link)) > _LONGEST_SOCKET_PATH:
        link = Path("/tmp", name)
    return _own_folder(link.parent) / _SOCKET


async def _polling(timeout_message: str) -> AsyncIterator[None]:
    deadline = time.monotonic() + _TIMEOUT
    while time.monotonic() < deadline:
        yield
        await asyncio.sleep(_POLL)
    raise Unavailable(timeout_message)


async def _send(socket: Path, command: bytes) -> bytes:
    with suppress(OSError):
        reader, writer = await asyncio.open_unix_connection(socket)
        try:
            writer.write(command + b"\r\n")
            async with asyncio.timeout(_TIMEOUT / 6):
                return await reader.readline()
        finally:
            writer.close()
    return b""
