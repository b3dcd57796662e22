"""What can be checked with no container engine and no cluster."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from bot.check.readers.files import File
from bot.check.report import check
from tests.deploy.conftest import ROOT, tool
from tests.servers import free_port

DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()
PYTHON = os.environ.get("K8SNOTES_TEST_PYTHON")


def instructions(name):
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.M)


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build_context(folder):
    """What `.dockerignore` lets through."""
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert rules[0] == "*"
    folder.mkdir()
    for name in (rule[1:] for rule in rules if rule.startswith("!")):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


def test_no_secret_can_get_into_the_image(tmp_path):
    assert not list(build_context(tmp_path / "context").rglob(".env*"))


async def test_the_health_check_follows_readiness(site, notes):
    _, *arguments = json.loads(instructions("HEALTHCHECK")[0].partition("CMD ")[2])

    async def healthy(port):
        command = await asyncio.create_subprocess_exec(sys.executable, *arguments, env={"PORT": str(port)})
        return await command.wait() == 0

    assert await healthy((await site.serve()).url.rpartition(":")[2])
    assert not await healthy(free_port())


@pytest.mark.skipif(not PYTHON, reason="it downloads packages: set K8SNOTES_TEST_PYTHON to run it")
async def test_the_build_steps_replayed_give_a_bot_that_serves(site, notes, tmp_path, monkeypatch):
    source, prefix = build_context(tmp_path / "context"), str(tmp_path / "opt")
    for step in instructions("RUN")[:-1]:  # The last one needs root.
        step = step.replace("/opt/k8snotes", prefix).replace("python -m", f"{PYTHON} -m")
        await asyncio.to_thread(output, "sh", "-c", step, cwd=source)
    shutil.rmtree(source)
    monkeypatch.setattr("tests.servers.PROGRAM", f"{prefix}/bin/{json.loads(instructions('ENTRYPOINT')[0])[0]}")
    process = await site.serve()
    assert "certificates" in (await site.run("search", "rotation")).stdout
    process.terminate()
    assert await asyncio.to_thread(process.wait, 25) == 0
    assert "Warning" not in site.log


def test_compose(tmp_path):
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    (tmp_path / ".env").write_text("SLACK_BOT_TOKEN=xoxb-local\nREDIS_URL=redis://localhost\n")
    command = (tool("docker-compose"), "-f", "deploy/compose.yaml", "config", "--format", "json")
    services = json.loads(output(*command, cwd=tmp_path, env={"HOME": str(tmp_path)}))["services"]
    bot, redis = services["bot"], services["redis"]
    assert bot["build"] == {"context": str(tmp_path), "dockerfile": "deploy/Dockerfile"}
    assert bot["environment"]["SLACK_BOT_TOKEN"] == "xoxb-local"
    assert bot["environment"]["REDIS_URL"] == "redis://redis:6379/0"
    assert bot["environment"]["K8SNOTES_DATA_DIR"] in [volume["target"] for volume in bot["volumes"]]
    assert "--appendonly yes" in " ".join(redis["command"])
    assert [volume["target"] for volume in redis["volumes"]] == ["/data"]
    assert "ports" not in redis


@pytest.fixture
def rendered(tmp_path):
    folder = ROOT / "deploy/kubernetes"
    return output(tool("kubectl"), "kustomize", folder, env={"HOME": str(tmp_path), "KUBECONFIG": os.devnull})


def test_kustomize(rendered):
    objects = {each["kind"]: each for each in yaml.safe_load_all(rendered)}
    assert objects.keys() == {"Namespace", "Deployment", "Service", "PodDisruptionBudget"}
    deployment = objects["Deployment"]["spec"]
    labels, pod = deployment["template"]["metadata"]["labels"], deployment["template"]["spec"]
    (container,) = pod["containers"]
    assert deployment["replicas"] == 2
    assert objects["Service"]["spec"]["selector"] == labels
    assert objects["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == labels

    assert pod["securityContext"]["runAsNonRoot"]
    assert pod["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
    assert instructions("USER") == ["{runAsUser}:{runAsGroup}".format(**pod["securityContext"])]
    assert container["securityContext"]["allowPrivilegeEscalation"] is False
    assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
    assert container["resources"]["limits"].keys() == {"cpu", "memory"}

    env = {each["name"]: each.get("value") for each in container["env"]}
    assert env["K8SNOTES_DATA_DIR"] in [mount["mountPath"] for mount in container["volumeMounts"]]
    assert container["ports"] == [{"name": "http", "containerPort": int(env["PORT"])}]
    assert container["livenessProbe"]["httpGet"]["path"] == "/healthz"
    assert container["readinessProbe"]["httpGet"]["path"] == "/readyz"
    assert pod["terminationGracePeriodSeconds"] > 25 + int(container["lifecycle"]["preStop"]["exec"]["command"][1])


def test_our_own_check_finds_nothing_in_our_own_manifests(rendered, real_catalog):
    newest = max(real_catalog.notes_up_to.values())
    start = real_catalog.notes_up_to[newest.minor - 4]

    def findings(text):
        return list(check(real_catalog, start, newest, [File("k8snotes.yaml", text.encode())]).findings)

    assert findings(rendered) == []
    assert findings(rendered.replace("policy/v1", "policy/v1beta1"))
