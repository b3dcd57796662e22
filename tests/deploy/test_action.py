"""The GitHub Action and the pre-commit hook. Neither GitHub nor pre-commit runs here, so their steps run by hand."""

import asyncio
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from handlers.cli import check_files
from tests.builders import note, release
from tests.deploy.conftest import ROOT, tool

ACTION = yaml.safe_load((ROOT / "deploy/action/action.yml").read_text())
STEPS = ACTION["runs"]["steps"]
(HOOK,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())


@pytest.fixture
def repository(tmp_path, upstream):
    upstream.changelog(33, release("1.33.0", fixes=note(1, "Fixed a fault.")))
    upstream.changelog(34, release("1.34.0", urgent=note(2, "Removed the kubelet's `--old-knob` flag.")))
    folder = tmp_path / "repository"
    (folder / "old nodes").mkdir(parents=True)
    (folder / "old nodes/start.sh").write_text("kubelet --old-knob=1\n")
    (folder / "drain.sh").write_text("kubectl drain web --force\n")
    return folder


async def run_check_step(site, repository, inputs):
    """Returns the step's status, its output and the job's summary."""
    temp = repository.parent / "runner"
    (temp / "k8snotes/venv").mkdir(parents=True)
    (temp / "k8snotes/venv/bin").symlink_to(Path(sys.executable).parent)
    values = {f"inputs.{name}": each.get("default", "") for name, each in ACTION["inputs"].items()}
    values |= {f"inputs.{name}": value for name, value in {"token": "", "from": "1.33", **inputs}.items()}
    values["runner.temp"] = str(temp)
    (step,) = (each for each in STEPS if each.get("id") == "check")
    env = {name: re.sub(r"\$\{\{ (\S+) }}", lambda found: values[found[1]], text) for name, text in step["env"].items()}
    summary = temp / "summary.md"
    summary.touch()
    env = site.env | env | {"RUNNER_TEMP": str(temp), "GITHUB_STEP_SUMMARY": str(summary), "PATH": os.environ["PATH"]}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    done = await asyncio.to_thread(subprocess.run, command, cwd=repository, env=env, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr, summary.read_text()


def test_actionlint_passes_the_steps_and_a_workflow_that_uses_them(tmp_path):
    """It reads steps only in a workflow, so they are put into one with the same inputs."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    use = {"uses": "./deploy/action", "with": dict.fromkeys(inputs, "")}
    job = {"runs-on": "ubuntu-latest", "steps": [*STEPS, use]}
    (tmp_path / ".git").mkdir()
    (tmp_path / "deploy").symlink_to(ROOT / "deploy")
    workflow = tmp_path / ".github/workflows/check.yml"
    workflow.parent.mkdir(parents=True)
    workflow.write_text(yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"check": job}}))
    linted = subprocess.run([tool("actionlint")], cwd=tmp_path, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_no_expression_stands_in_a_script():
    assert not any("${{" in step.get("run", "") for step in STEPS)


@pytest.mark.processes
async def test_a_removed_flag_fails_the_step_with_an_annotation_and_a_summary(site, repository):
    status, output, summary = await run_check_step(site, repository, {})
    assert status == 1, output
    assert "::error file=old nodes/start.sh,line=1,title=--old-knob (breaks)::" in output
    assert summary.startswith("**1.33.0 → 1.34.0, blocked: 1 thing breaks")
    assert (repository.parent / "runner/k8snotes/data/catalog").is_dir()


@pytest.mark.processes
@pytest.mark.parametrize(
    ("inputs", "status", "said"),
    [
        ({"exclude": "tests\r\n\n  old nodes\r\n", "strict": "true", "new-only": "true"}, 0, "ready"),
        ({"paths": "--help; $(touch made) `touch made`"}, 2, "--help; $(touch made) `touch made` does not exist"),
        ({"from": "1.3"}, 2, "Put versions in quotes"),
        ({"strict": "yes"}, 2, "strict must be true or false"),
        ({"fail-on": "never"}, 2, "never"),
    ],
)
async def test_inputs_stay_text(site, repository, inputs, status, said):
    actual, output, summary = await run_check_step(site, repository, inputs)
    assert (actual, said in output) == (status, True), output
    assert summary.startswith("Not checked.") == (status == 2)
    assert not (repository / "made").exists()


def test_the_hook_runs_for_every_file_that_is_read_and_is_handed_none():
    names = [f"a/b{suffix}" for suffix in check_files._SUFFIXES] + [*check_files._NAMES, "etc/kubelet", "A.YAML"]
    assert [name for name in names if not re.search(HOOK["files"], name)] == []
    assert not re.search(HOOK["files"], "README.md")
    assert (shlex.split(HOOK["entry"]), HOOK["pass_filenames"]) == (["k8snotes", "check", "."], False)
