"""Runs the private Redis until it exits or its last user is gone. `private.py` starts it in the server's folder."""

import fcntl
import os
import subprocess
import sys
import threading


def _keep(command: list[str]) -> None:
    # The server inherits `server.lock`, so that it still counts as running if this process is killed.
    # Like Python, it ignores SIGXFSZ: a limit on the size of files would else kill it before it logs the cause.
    server = subprocess.Popen(command, close_fds=False, restore_signals=False)

    def stop_when_unused() -> None:
        fcntl.flock(os.open("users.lock", os.O_RDONLY), fcntl.LOCK_EX)
        server.terminate()

    threading.Thread(target=stop_when_unused, daemon=True).start()
    server.wait()


if __name__ == "__main__":
    _keep(sys.argv[1:])
