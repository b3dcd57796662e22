import json

import pytest
from typer import Typer
from typer.testing import CliRunner

from bot.errors import BadInput
from handlers.cli import check
from tests.builders import context, note, release
from tests.upgrades.check.test_report import CATALOG, CONFIG, RUN, flow


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.setattr(check, "load_context", lambda: context(CATALOG))
    monkeypatch.chdir(tmp_path)
    app = Typer()
    app.command()(check.check)

    def run(*args, stdin=None):
        return CliRunner().invoke(app, ["--from", "1.33", "--to", "1.34", *args], stdin, catch_exceptions=False)

    return run


@pytest.mark.parametrize(
    ("text", "statuses"),
    [(flow("v1beta1"), [1, 1, 1]), (CONFIG, [0, 1, 1]), (flow("v1beta2"), [0, 0, 1]), (flow("v1"), [0, 0, 0])],
)
def test_the_exit_status_follows_fail_on(run, text, statuses):
    assert [run("--fail-on", level, "-", stdin=text).exit_code for level in ("breaks", "review", "later")] == statuses


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (flow("v1"), "nothing found that breaks"),
        ("--feature-gates=Unheard=true", "nothing found that breaks; part of it was not checked"),
        ("oldField: 1", "nothing of Kubernetes' own was recognised, so nothing was checked"),
    ],
)
def test_the_first_line_is_no_all_clear_for_what_was_not_checked(run, text, outcome):
    assert run("-", stdin=text).stdout.splitlines()[0] == f"1.33.0 → 1.34.0: {outcome}"
    assert ("nothing was checked" in run("--json", "-", stdin=text).stderr) == ("recognised" in outcome)


def test_a_folder_is_read_in_depth_and_says_what_it_left_out(run, tmp_path):
    for name, content in {
        "apps/flow.YAML": "\n" + flow("v1beta1"),
        "node/kubelet": "--old=1",
        "README.md": RUN + "--old",
        "blob.json": "\0\0",
        ".git/config": RUN + "--old",
    }.items():
        path = tmp_path / "repo" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    (tmp_path / "repo/apps/loop").symlink_to(tmp_path / "repo")
    found = json.loads(run("--json", "repo", "repo/node/kubelet").stdout)
    breaks = [(f["file"], f["line"], f["version"], f["prs"]) for f in found["findings"] if f["severity"] == "breaks"]
    assert breaks == [("repo/apps/flow.YAML", 2, "1.33", []), ("repo/node/kubelet", 1, "1.34", [1])]
    assert "repo/README.md" in " ".join(found["gaps"])
    assert "Binary, so not read: repo/blob.json." in found["gaps"]


@pytest.mark.parametrize(("path", "cause"), [("absent.yaml", "does not exist"), (".", "holds no"), ("-", "is empty")])
def test_nothing_to_read_is_an_error(run, path, cause):
    with pytest.raises(BadInput, match=cause):
        run(path, stdin="")


async def test_the_installed_command_checks_against_synced_notes(site, upstream):
    upstream.changelog(33, release("1.33.0", fixes=note(1, "Fixed a fault.")))
    upstream.changelog(34, release("1.34.0", deprecations=note(2, "Removed the kubelet flag `--old-way`.")))
    result = await site.run("check", "--from", "1.33", "--to", "1.34", "-", stdin="kubelet --old-way=hunter2")
    assert result.returncode == 1, result.stderr
    assert "--old-way" in result.stdout
    assert "kubernetes/pull/2" in result.stdout
    assert "hunter2" not in result.stdout + result.stderr
