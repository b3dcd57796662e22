"""Runs the private Redis until its last user is gone. A script, started in the server's folder by `private.py`."""

import fcntl
import os
import subprocess
import sys
import threading


def _keep(command: list[str]) -> None:
    deserted = threading.Event()
    # The server inherits `server.lock`, so that it still counts as running if this process is killed.
    server = subprocess.Popen(command, close_fds=False)

    def stop_when_deserted() -> None:
        fcntl.flock(os.open("users.lock", os.O_RDONLY), fcntl.LOCK_EX)
        deserted.set()
        server.terminate()

    threading.Thread(target=stop_when_deserted, daemon=True).start()
    # A server that was killed, say for memory, comes back. One that exits by itself was told to, or cannot run.
    while server.wait() < 0 and not deserted.wait(0.5):
        server = subprocess.Popen(command, close_fds=False)
        if deserted.is_set():
            server.terminate()


if __name__ == "__main__":
    _keep(sys.argv[1:])
