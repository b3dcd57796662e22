import asyncio
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from bot.errors import BadInput, Unavailable
from bot.model.catalog import Catalog
from bot.sync import subprocesses as module
from bot.sync.subprocesses import check_in_subprocess, run_in_subprocess

CATALOG = Catalog(listed=(33, 34))


def _job(catalog, stream):
    how = next(stream, "well")
    if how == "refuse":
        raise BadInput("It is empty.")
    if how == "fault":
        raise KeyError("lost")
    if how == "die":
        os._exit(7)
    if how == "grow":
        return [bytearray(2**20) for _ in range(2 * module.CHECK_MEMORY_MIB)]
    if how == "stall":
        held = []
        with suppress(MemoryError):
            while True:
                held.append(bytearray(2**18))
        time.sleep(600)
    if how == "hang":
        time.sleep(600)
    return os.getpid(), catalog.listed


@pytest.fixture(autouse=True)
def _importable(monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))


async def test_jobs_wait_their_turn_in_other_processes_until_the_queue_is_full(monkeypatch):
    monkeypatch.setattr(module, "_MOST_QUEUED_CHECKS", 2)
    told = []

    async def on_queued(ahead):
        told.append(ahead)

    jobs = (check_in_subprocess(_job, CATALOG, stream=[], on_queued=on_queued) for _ in range(3))
    first, second, third = await asyncio.gather(*jobs, return_exceptions=True)
    assert first[1] == second[1] == (33, 34)
    assert os.getpid() not in (first[0], second[0])
    assert told == [0, 1]
    assert isinstance(third, Unavailable)


@pytest.mark.parametrize(
    ("how", "error", "words"),
    [("refuse", BadInput, "It is empty"), ("fault", RuntimeError, "KeyError"), ("die", Unavailable, "status 7")],
)
async def test_a_failure_names_its_cause(how, error, words):
    with pytest.raises(error, match=words):
        await check_in_subprocess(_job, CATALOG, stream=[how])


async def test_a_job_past_its_deadline_is_ended_and_frees_the_queue(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(module, "_CHECK_SECONDS", 0.05)
        with pytest.raises(Unavailable, match="longer than the limit"):
            await check_in_subprocess(_job, CATALOG, stream=["hang"])
    assert (await check_in_subprocess(_job, CATALOG, stream=[]))[1] == (33, 34)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
@pytest.mark.parametrize("how", ["grow", "stall"])
async def test_a_check_that_needs_too_much_memory_is_refused(how):
    with pytest.raises(Unavailable, match=r"limit of \d+ MiB of memory, so nothing was checked"):
        await check_in_subprocess(_job, CATALOG, stream=[how])


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
async def test_the_kernel_would_end_a_capped_child_that_spins_past_its_deadline():
    _, seconds = await run_in_subprocess(resource.getrlimit, resource.RLIMIT_CPU, seconds=60, memory_mib=190)
    assert 60 < seconds < 120


async def test_a_stream_arrives_whole_and_in_order():
    items = [b"x" * 300_000, None, ("name", b"")]
    assert await run_in_subprocess(list, stream=iter(items)) == items


def test_a_child_ends_when_its_parent_is_killed():
    job = "import os, sys, time; print(os.getpid(), file=sys.stderr, flush=True); time.sleep(600)"
    script = f"import asyncio, bot.sync.subprocesses as s; asyncio.run(s.run_in_subprocess(exec, {job!r}))"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as parent:
        child = int(parent.stderr.readline())
        parent.kill()
        try:
            assert parent.communicate(timeout=20)[1] == b""  # The pipe closes only when the child has ended too.
        except subprocess.TimeoutExpired:
            os.kill(child, signal.SIGKILL)
            raise


def test_a_child_ends_quietly_when_its_input_breaks_off():
    ended = subprocess.run([sys.executable, "-m", "bot.sync.child"], input=b"\x80\x04\x95\x09", capture_output=True)
    assert ended.stdout + ended.stderr == b""
