import subprocess
import sys
from importlib.metadata import version

import pytest

from handlers.cli import app
from tests.builders import note, release


async def test_the_version_is_the_packages(site):
    shown = await site.run("--version")
    assert (shown.returncode, shown.stdout) == (0, f"k8snotes {version('k8snotes')}\n")


async def test_a_locale_without_badges_still_gets_the_answer(site, upstream):
    upstream.changelog(34, release("1.34.0", urgent=note(7, "Removed the knob.")))
    shown = await site.run("search", "knob", PYTHONIOENCODING="ascii")
    assert shown.returncode == 0
    assert "Removed the knob" in shown.stdout


def test_a_crash_does_not_exit_as_if_blocked(monkeypatch, capsys):
    monkeypatch.setattr(app, "_run", lambda: 1 / 0)
    with pytest.raises(SystemExit) as raised:
        app.main()
    assert raised.value.code == 3
    assert "ZeroDivisionError" in capsys.readouterr().err


@pytest.mark.processes
def test_the_command_line_starts_without_the_servers_libraries():
    script = "import sys, handlers.cli.search; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"slack_sdk", "slack_bolt", "aiohttp", "httpx", "apscheduler", "prometheus_client"}
