import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import bot
from bot.sync import compiler_child

# The child gets the test's pipes, so that its input stays open and only the parent's death can end it.
PARENT = """
import subprocess, sys, time
script = '''
import runpy, sys, threading, time
def announce():
    while threading.active_count() < 3:
        time.sleep(0.01)
    print(__import__("os").getpid(), flush=True)
threading.Thread(target=announce, daemon=True).start()
runpy.run_module(sys.argv[1], run_name="__main__")
'''
subprocess.run([sys.executable, "-c", script, sys.argv[1]])
"""


@pytest.mark.parametrize("module", ["bot.sync.compiler_child", "bot.sync.indexer_child"])
def test_a_child_ends_when_its_parent_is_killed(module):
    theirs, ours = os.pipe()
    with subprocess.Popen([sys.executable, "-c", PARENT, module], stdin=theirs, stdout=subprocess.PIPE) as parent:
        child = int(parent.stdout.readline())
        parent.kill()
        try:
            assert parent.communicate(timeout=20)[0] == b""  # Its output closes only when the child has ended.
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
            raise
        finally:
            os.close(theirs)
            os.close(ours)


@pytest.mark.parametrize(
    ("modules", "patterns"),
    [
        ("bot.sources.table", compiler_child._READING),
        ("bot.catalog.build, bot.notifications.ledger", compiler_child._BUILDING),
    ],
)
def test_the_checksums_cover_all_the_code_that_makes_what_they_key(modules, patterns):
    probe = f"import sys, {modules}; print(*(m.__file__ for n, m in sys.modules.items() if n[:4] == 'bot.'), sep='\\n')"
    used = {Path(line) for line in subprocess.check_output([sys.executable, "-c", probe], text=True).splitlines()}
    covered = [{*Path(bot.__file__).parent.glob(pattern)} for pattern in patterns]
    assert all(covered)
    assert [file for file in used.difference(*covered) if file.stem != "__init__"] == []
