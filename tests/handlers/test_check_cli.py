import json
import subprocess

import pytest
from msgspec.structs import replace
from typer import Typer
from typer.testing import CliRunner

from bot.errors import BadInput
from bot.model.catalog import pack_references
from bot.model.reference import ApiSpec, ConfigPage, Reference
from handlers.cli import check
from tests.builders import context, note, release
from tests.check.test_report import CATALOG, CONFIG, RUN, flow

KUBELET_PAGE = ConfigPage(34, "kubelet", "kubelet.config.k8s.io/v1beta1", (), {})
REFERENCE = Reference(34, ApiSpec(34, (), {}), configs={"kubelet": KUBELET_PAGE})
WITH_REFERENCE = replace(CATALOG, packed_references=pack_references([REFERENCE]))


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.setattr(check, "load_context", lambda _, **__: context(WITH_REFERENCE))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    (tmp_path / ".git").mkdir()
    app = Typer()
    app.command()(check.check)

    def run(*args, stdin=None, versions=("--from", "1.33", "--to", "1.34")):
        return CliRunner().invoke(app, [*versions, *args], stdin, catch_exceptions=False)

    return run


@pytest.mark.parametrize(
    ("text", "statuses"),
    [(flow("v1beta1"), [1, 1, 1]), (CONFIG, [0, 1, 1]), (flow("v1beta2"), [0, 0, 1]), (flow("v1"), [0, 0, 0])],
)
def test_the_exit_status_follows_fail_on(run, text, statuses):
    assert [run("--fail-on", level, "-", stdin=text).exit_code for level in ("breaks", "review", "later")] == statuses


@pytest.mark.parametrize(
    ("text", "outcome", "status"),
    [
        (flow("v1"), "ready: nothing found that breaks", 0),
        ("--feature-gates=Unheard=true", "ready: nothing found that breaks, 1 to review", 0),
        (flow("v1beta1"), "blocked: 1 thing breaks", 1),
        ("kube-proxy --v=2", "unverified: the kube-proxy flag reference of 1.34 could not be read", 3),
    ],
)
def test_the_first_line_the_json_and_the_status_give_one_verdict(run, text, outcome, status):
    result = run("-", stdin=text)
    assert (result.stdout.splitlines()[0], result.exit_code) == (f"1.33.0 → 1.34.0, {outcome}", status)
    assert json.loads(run("--json", "-", stdin=text).stdout)["verdict"] == outcome.partition(":")[0]


@pytest.mark.parametrize(
    "text",
    [
        "oldField: 1",
        "Error: could not find the chart in the repository",
        "Error: unknown flag: --valeus\nSee 'kubectl get --help' for usage.",
        "Error: execution error at (web/templates/a.yaml:3:4): a is required\n\nUse --debug flag to render out YAML",
        'error: unable to recognize "a.yaml": no matches for kind "Flow" in version "flow.k8s.io/v1"',
        "E0102 10:00:00.1 1 memcache.go:265] couldn't get current server API group list: connection refused",
        "apiVersion: v1\nitems: []\nkind: List",
    ],
)
def test_input_in_which_nothing_is_recognised_is_bad_input(run, text):
    with pytest.raises(BadInput, match="nothing was checked"):
        run("-", stdin=text)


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


@pytest.mark.parametrize("subject", ["flow.k8s.io/v1beta1 Flow", "flow", "flow.k8s.io/v1beta1", "*/v1beta1"])
def test_an_option_and_a_comment_ignore_alike(run, subject):
    text = f"{flow('v1beta1')}\n---\n{flow('v1beta1')}"
    commented = f"# k8snotes: ignore Other, {subject} -- until March\n{text}"
    for result in run("--ignore", subject, "-", stdin=text), run("-", stdin=commented):
        assert result.exit_code == 0
        assert "nothing found that breaks, 2 ignored" in result.stdout
        assert "Ignored: flow.k8s.io/v1beta1 Flow." in result.stdout


def test_a_comment_ignores_only_in_its_own_file(run, tmp_path):
    (tmp_path / "a.sh").write_text("kubelet --old=1  # k8snotes: ignore --old\n")
    (tmp_path / "b.sh").write_text("kubelet --old=1\n")
    result = run("--json", "--ignore", "--olde", ".")
    report = json.loads(result.stdout)
    files = [[each["file"] for each in report[part] if each["subject"] == "--old"] for part in ("findings", "ignored")]
    assert files == [["b.sh"], ["a.sh"]]
    assert "--ignore --olde matches no finding" in result.stderr


@pytest.mark.parametrize(
    ("name", "content", "status"),
    [
        ("README.md", "Words.", 0),
        ("main.tf", 'resource "kubernetes_job_v1" "a" {}', 0),
        ("main.tf", 'resource "kubernetes_job_v1" "a" {', 1),
        ("values.yaml", "colour: blue", 0),
        ("network.tf", 'resource "aws_vpc" "a" {', 0),
        ("nginx.conf.j2", "server: {{ name }}\n{% if a %}", 0),
        ("tsconfig.json", '{"a": 1, // A comment\n"b": [}', 0),
        ("notes.txt", "\0", 0),
        ("shell.nix", "{ pkgs }: pkgs.hello", 0),
        ("all.yaml", '{{ include "common.all" . }}', 1),
        ("chart.yaml", "apiVersion: v1\nkind: Pod\n{{ end }}: [", 1),
        ("blob.json", "\0", 1),
        ("main.jsonnet", "{apiVersion: a}", 1),
    ],
)
def test_strict_fails_only_on_kubernetes_configuration_that_was_not_read(run, tmp_path, name, content, status):
    (tmp_path / "fine.yaml").write_text(flow("v1"))
    (tmp_path / name).write_text(content)
    result = run("--strict", ".")
    assert (run(".").exit_code, result.exit_code) == (0, status)
    assert (name in result.stderr) == bool(status)


def test_annotations_and_sarif_point_at_the_line(run, tmp_path):
    (tmp_path / "a, b.yaml").write_text(f"# A comment\n{flow('v1beta1')}")
    annotated = run("--format", "github", str(tmp_path / "a, b.yaml"))
    assert annotated.exit_code == 1
    assert annotated.stdout.startswith("::error file=a%2C b.yaml,line=2,title=flow.k8s.io/v1beta1 Flow (breaks)::flow")
    (sarif,) = json.loads(run("--format", "sarif", ".").stdout)["runs"]
    (result,) = sarif["results"]
    assert (result["level"], result["ruleId"]) == ("error", sarif["tool"]["driver"]["rules"][0]["id"])
    place = {"artifactLocation": {"uri": "a%2C%20b.yaml"}, "region": {"startLine": 2}}
    assert result["locations"] == [{"physicalLocation": place}]


@pytest.mark.parametrize("path", ["flow.yaml", "../linked/flow.yaml", "../linked"])
def test_paths_start_at_the_repository_and_pass_no_link(run, tmp_path, monkeypatch, path):
    (tmp_path / "apps").mkdir()
    (tmp_path / "apps/flow.yaml").write_text(flow("v1beta1"))
    (tmp_path / "linked").symlink_to("apps")
    monkeypatch.chdir(tmp_path / "apps")
    assert run("--format", "github", path).stdout.startswith("::error file=apps/flow.yaml,")
    assert '"uri": "apps/flow.yaml"' in run("--format", "sarif", path).stdout


def test_a_check_with_no_report_says_why_in_the_job_summary(run, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    with pytest.raises(BadInput):
        run("--format", "github", "missing")
    assert (tmp_path / "summary").read_text().strip() == "Not checked. missing does not exist."


def test_two_formats_are_refused(run):
    with pytest.raises(BadInput, match="Choose one"):
        run("--json", "--format", "sarif", "-")


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif"])
@pytest.mark.parametrize("ending", ["\n", "\r", "\u2028", "\x1b[1E"])
def test_a_files_name_starts_no_line(run, tmp_path, form, ending):
    for suffix, content in ("yaml", flow("v1beta1")), ("json", "\0"), ("txt", "words"), ("md", ""), ("cue", ""):
        (tmp_path / f"a{ending}FORGED.{suffix}").write_text(content)
    output = run("--format", form, "--strict", ".").output
    assert "FORGED" in output
    assert "\x1b" not in output
    assert not any(line.lstrip().startswith("FORGED") for line in output.splitlines())


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(flow("v1beta1"))


def files_read(result):
    return sorted(finding["file"] for finding in json.loads(result.stdout)["findings"])


@pytest.mark.parametrize(
    "pattern",
    [
        "old",
        "old/",
        "a/old",
        "**/old/**",
        "./repo/a/old",
        "repo/a/*",
        "*.yml",
        "ROOT/repo/a",
        "ROOT/repo/*/old/*.yml",
        "/a",
    ],
)
def test_exclude_leaves_out_files_and_folders_and_says_so(run, tmp_path, pattern):
    write(tmp_path, "repo/a/old/flow.yml", "repo/older.yaml")
    result = run("--json", "--exclude", pattern.replace("ROOT", str(tmp_path)), "repo")
    assert files_read(result) == ["repo/older.yaml"]
    assert "Not read, since --exclude names them: repo/a" in result.stdout


@pytest.mark.parametrize("path", [".", "old", "old/flow.yaml"])
def test_excluding_everything_is_no_all_clear(run, tmp_path, path):
    write(tmp_path, "old/flow.yaml")
    with pytest.raises(BadInput, match="nothing was checked"):
        run("--exclude", "old", path)


def test_what_git_ignores_is_skipped_unless_it_is_tracked_or_named(run, tmp_path, monkeypatch):
    write(tmp_path, "a/flow.yaml", "a/local.yaml", "a/tracked.yaml", "out/deep/flow.yaml")
    (tmp_path / ".gitignore").write_text("out/\nlocal.yaml\ntracked.yaml\n")
    for command in ("init", "--quiet"), ("add", "--force", "a/tracked.yaml"):
        subprocess.run(["git", *command], check=True, capture_output=True)
    monkeypatch.setenv("GIT_DIR", str(tmp_path / ".git"))  # As in a hook.
    assert files_read(run("--json", ".")) == files_read(run("--json", "a")) == ["a/flow.yaml", "a/tracked.yaml"]
    assert "Not read, since git ignores them: out, a/local.yaml." in run(".").stdout
    for named in "out", "out/deep", "out/deep/flow.yaml":
        assert files_read(run("--json", named)) == ["out/deep/flow.yaml"]


def test_new_only_lists_what_the_start_rejects_and_fails_only_on_the_rest(run):
    old = run("--new-only", "--fail-on", "later", "-", stdin=flow("v1beta1"))
    assert old.exit_code == 0
    assert old.stdout.startswith("1.33.0 → 1.34.0, ready: nothing found that breaks, 1 already so on 1.33\n")
    assert "flow.k8s.io/v1beta1 Flow" in old.stdout
    assert run("--new-only", "--format", "github", "-", stdin=flow("v1beta1")).stdout.startswith("::notice ")

    both = run("--new-only", "--json", "-", stdin=f"{flow('v1beta1')}---\n{RUN}--old")
    marks = {each["subject"]: each.get("already") for each in json.loads(both.stdout)["findings"]}
    assert (both.exit_code, marks) == (1, {"flow.k8s.io/v1beta1 Flow": True, "--old": None})


def test_with_no_target_it_is_the_next_minor_if_that_is_out(run):
    assert run("-", stdin=flow("v1"), versions=("--from", "1.33")).stdout.startswith("1.33.0 → 1.34.0, ready")
    newest = run("--json", "-", stdin=flow("v1"), versions=("--from", "1.35"))
    assert "No release of 1.36 is known" in newest.stderr
