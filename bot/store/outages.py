"""Whether the private Redis runs, and why and when it stopped. This is kept in files, so it is known without Redis.

Every user holds a shared lock on `users.lock`. The server and its keeper hold `server.lock` for as long as they live.
The kernel drops a lock however its holder ends, so no crash leaves a stale one.
"""

import fcntl
import os
import re
import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO

from bot.model.operations import Outage

LOG = "redis.log"
_STOPPED_LOG = "stopped.log"  # The log of the last server that stopped while it was in use.
_FULL_LOG = "stopped-on-full-disk.log"  # The same. A full disk may have had no room to log that cause.
_REMEMBERED = timedelta(days=1)
_NO_ROOM = 64 * 1024  # A disk with fewer free bytes counts as full.
_TAIL = 8192  # Bytes of a log that are read.

_FULL = re.compile(r"No space left|Disk quota|File too large|Short write|Can't recover from AOF write error")
_DAMAGED = re.compile(r"Bad file format|Unexpected end of file|RDB (?:CRC|ERROR)|Short read|FATAL AOF MANIFEST")
_LAST_ERROR = re.compile(r"(?:^\d+:\w [^#*\n]* # (?!WARNING)|^(?!\d+:\w ))(.*\w.*)\s*\Z", re.M)


def try_lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_running(folder: Path) -> bool:
    return _is_held(folder / "server.lock", fcntl.LOCK_SH)  # Shared, so that those who look do not see each other.


def is_in_use(folder: Path) -> bool:
    return _is_held(folder / "users.lock", fcntl.LOCK_EX)


def _is_held(path: Path, against: int) -> bool:
    try:
        with path.open() as file:
            return not try_lock(file, against)
    except OSError:
        return False


def record_outage(folder: Path) -> None:
    """Renames the log, which even a full disk allows."""
    name, other = (_FULL_LOG, _STOPPED_LOG) if _is_full(folder / LOG) else (_STOPPED_LOG, _FULL_LOG)
    with suppress(OSError):
        os.utime((folder / LOG).replace(folder / name))
        (folder / other).unlink(missing_ok=True)


def _stopped_log(folder: Path) -> Path:
    return folder / (_FULL_LOG if (folder / _FULL_LOG).exists() else _STOPPED_LOG)


def last_outage(data_dir: Path) -> Outage | None:
    folder = data_dir / "redis"
    log = _stopped_log(folder)
    try:
        stopped = datetime.fromtimestamp(log.stat().st_mtime, UTC)
    except OSError:
        return None
    if datetime.now(UTC) - stopped > _REMEMBERED:
        return None
    return Outage(stopped, cause(log), _is_full(log), is_running(folder))


def down_while_used(data_dir: Path) -> str | None:
    """Why it is down, if some process needs it now."""
    folder = data_dir / "redis"
    return why_down(data_dir) if is_in_use(folder) and not is_running(folder) else None


def why_down(data_dir: Path) -> str:
    folder = data_dir / "redis"
    log = folder / LOG
    if not log.exists():
        log = _stopped_log(folder)
    if is_running(folder) and not _is_full(log):
        return f"The private Redis did not answer. It may be starting or busy: see {log}."
    return f"The private Redis has stopped. {cause(log)}"


def _is_full(log: Path) -> bool:
    """On a full disk, the log may have had no room to say so."""
    if log.name != LOG:
        return log.name == _FULL_LOG
    with suppress(OSError):
        return bool(_FULL.search(tail(log))) or shutil.disk_usage(log.parent).free < _NO_ROOM
    return False


def cause(log: Path) -> str:
    """Why the server that wrote this log ended, and how to mend it."""
    folder, text = log.parent, tail(log)
    if _is_full(log):
        return f"The disk of {folder} was full, or a quota or size limit was reached: make room there."
    if _DAMAGED.search(text):
        return f"Its data is damaged: copy {folder}, then mend it with `redis-check-aof --fix`, as {log} describes."
    if "ready to exit" in text:
        return "It was told to shut down."
    if last := _LAST_ERROR.search(text):
        return f"The last line of {log} is: {last[1][:200].rstrip('. ')}."
    return "It logged no reason, so it was probably killed, perhaps for memory."


def tail(log: Path) -> str:
    try:
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - _TAIL))
            return file.read().decode(errors="replace")
    except OSError:
        return ""
