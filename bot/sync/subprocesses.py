"""Heavy work runs in a child process, so that commands are answered meanwhile and its memory is given back.

A child's side of ending with its parent, which may be killed with no chance to end it.
"""

import asyncio
import os
import sys
import threading
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


@asynccontextmanager
async def child_process(module: str, *arguments: str) -> AsyncIterator[Process]:
    """Runs that module with pipes for its input and output. It never outlives the block.

    The module should start with `orphans.end_with_parent`, in case this process is killed.
    """
    # Its own session keeps Ctrl-C from printing a second traceback.
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-Pm", module, *arguments, stdin=PIPE, stdout=PIPE, start_new_session=True
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


_POLL = 0.2


def end_with_parent() -> None:
    """Call it before reading input: a parent that died even earlier leaves that cut off."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
