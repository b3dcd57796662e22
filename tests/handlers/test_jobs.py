import asyncio

import pytest

from bot.store.connection import StoreError
from handlers import jobs
from tests.servers import eventually


@pytest.fixture
async def run(runtime, monkeypatch, publish):
    """Runs the jobs at a quick pace, with the given work in place of the sync."""
    monkeypatch.setattr(jobs, "_TICK_SECONDS", 0.02)

    def run(work):
        monkeypatch.setattr(jobs, "_sync", lambda _: work())
        return asyncio.create_task(jobs.run_jobs(runtime))

    yield run
    runtime.stopping.set()


async def test_a_long_job_is_not_started_twice_holds_up_no_other_and_cleans_up_at_the_end(run, runtime, monkeypatch):
    steps, loads = [], []

    async def endless():
        steps.append("started")
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.05)
            steps.append("released")

    async def load(_):
        loads.append(1)

    monkeypatch.setattr(jobs, "_load", load)
    running = run(endless)
    await eventually(lambda: len(loads) > 5)
    runtime.stopping.set()
    await running
    assert steps == ["started", "released"]


@pytest.mark.parametrize(("error", "retried"), [(StoreError("away"), True), (KeyError("fault"), False)])
async def test_a_failure_is_logged_once_and_only_redis_is_tried_again_at_once(run, runtime, caplog, error, retried):
    runs = []

    async def failing():
        runs.append(1)
        raise error

    running = run(failing)
    await eventually(lambda: len(runs) > retried)
    await asyncio.sleep(0.2)
    runtime.stopping.set()
    await running
    assert (len(runs) > 1) == retried
    assert caplog.text.count("Syncing failed") == 1
