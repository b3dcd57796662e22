"""Command lines, configuration files and manifests inside a cluster's objects, read by `check`'s readers."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

import yaml

from bot.check.readers import programs
from bot.check.readers.command_lines import API_VERSION, KIND, SHELLS
from bot.check.readers.files import File, read_files
from bot.check.readers.helm import released_kinds
from bot.check.readers.shell import statements
from bot.check.readers.tree import Scalar
from bot.check.usage import COMPONENTS, SETTINGS, Inventory
from bot.cluster.api import NotRead
from bot.cluster.fields import uses_in_tree
from bot.errors import BadInput
from bot.model.inventory import ApiUse, ChoiceUse, EtcdFlagUse, FlagUse, GateUse, GrantUse, SettingsUse, Use
from bot.model.lifecycle import is_custom_api

_HOLDS_FLAGS = re.compile(r"(?:ARGS|OPTS|FLAGS|FEATURE_GATES)$")
_NAME = re.compile(r"[a-z0-9*./-]{0,253}")
_MAX_TYPE_LENGTH = 100  # No real API version and kind are longer together.
_UNSET: tuple[object, ...] = (None, "", "0s", {}, [])


def container_uses(container: dict[str, Any]) -> tuple[Use, ...]:
    """The flags and gates of one of Kubernetes' own programs. Any other container has none."""
    image, command = container.get("image", ""), container.get("command", [])
    if not any(programs.by_path(path) or "hyperkube" in path for path in (image, *command[:1])):
        return ()
    env = []
    for variable in container.get("env", ()):
        # Any other variable may be a password, and a password may look like a flag.
        if _HOLDS_FLAGS.search(variable.get("name", "")):
            words = chain.from_iterable(_shell_commands(variable.get("value", "")))
            env.append({"name": variable["name"], "value": " ".join(words)})
    containers = [{"image": image, "env": env, **line} for line in _command_lines(command, container.get("args", []))]
    return _settings_in(_as_text({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": containers}}))


def _command_lines(command: list[str], arguments: list[str]) -> list[dict[str, list[str]]]:
    """What a container runs, as its `command` and `args`. A shell's script gives one for each of its commands."""
    if command and command[0].rpartition("/")[2] in SHELLS:
        script = next((word for word in command[1:] + arguments if not word.startswith("-")), "")
        return [{"command": words} for words in _shell_commands(script) if words]
    line = {}
    if command:
        line["command"] = [_as_one_word(word) for word in command]
    if arguments:
        line["args"] = [_as_one_word(word) for word in arguments]
    return [line]


def config_uses(text: str) -> Iterator[Use]:
    """What a component's file sets. A ConfigMap's other files, such as a kubeconfig, give nothing."""
    try:
        # Through JSON, so that every key is a string and every value a plain one.
        documents = [json.loads(json.dumps(each, default=str)) for each in yaml.safe_load_all(text)]
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        raise NotRead("not valid YAML") from None
    for document in documents:
        if not isinstance(document, dict):
            continue
        api_version, kind = str(document.get("apiVersion", "")), str(document.get("kind", ""))
        if component := programs.by_object(api_version, kind):
            written = _without_unset(document, zero_is_unset=component == "kube-proxy")
            yield from _settings_in(_as_text(written))
            if api_version and len(api_version + kind) < _MAX_TYPE_LENGTH:
                yield ApiUse(api_version, kind, "file")
                yield from uses_in_tree(api_version, kind, written)


def role_uses(role: dict[str, Any], kind: str) -> Iterator[GrantUse]:
    text = _as_text({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "rules": role.get("rules")})
    grants = _read(text).of("grant")
    # Charts name `extensions` beside the group that took its place, to suit old clusters too. That is harmless, and
    # can be told only here, because an inventory does not say which grants share a role.
    in_other_groups = {grant.name for grant in grants if grant.group != "extensions"}
    for grant in grants:
        if grant.group == "extensions" and grant.name in in_other_groups:
            continue
        words = (grant.group, grant.name, *grant.verbs)
        if not is_custom_api(f"{grant.group}/v1") and all(map(_NAME.fullmatch, words)):
            yield GrantUse(grant.group, grant.name, tuple(sorted(grant.verbs)))


def is_privileged(pod_spec: dict[str, Any]) -> bool:
    """Whether Pod Security's baseline refuses the Pod already."""
    fields = _read(_as_text({"apiVersion": "v1", "kind": "Pod", "spec": pod_spec})).of("field")
    return any(field.privileged for field in fields)


def release_uses(stored: str, in_secret: bool) -> Iterator[ApiUse]:
    """The API versions in a Helm release, which its next upgrade must be able to read back."""
    try:
        kinds = released_kinds(stored, in_secret)
    except ValueError:
        raise NotRead("not in Helm's format") from None
    for api_version, kind in kinds:
        if API_VERSION.fullmatch(api_version) and KIND.fullmatch(kind) and not is_custom_api(api_version):
            yield ApiUse(api_version, kind, "helm")


def _as_one_word(value: str) -> str:
    """Without spaces and braces, the readers cannot take a value for a script or a file, and report what is in it."""
    return re.sub(r"[\s{]", "", value)


def _shell_commands(script: str) -> Iterator[list[str]]:
    for words in statements(Scalar(script, 1, True)):
        yield [_as_one_word(word.text) for word in words]


def _as_text(tree: object) -> str:
    """JSON that is also valid YAML, which allows no surrogate pairs. The readers search invalid YAML for flags."""
    return re.sub(r"\\ud[89a-f]", r"\\u00", json.dumps(tree))


def _read(text: str) -> Inventory:
    try:
        return read_files([File("-", text.encode(errors="replace"))], ())
    except BadInput:
        raise NotRead("past what check can read") from None


@lru_cache(maxsize=64)  # Every node may have the same mirror Pod.
def _settings_in(text: str) -> tuple[Use, ...]:
    """Whatever the readers are unsure of stood inside some value, which may be a secret, and so is dropped."""
    read = _read(text)
    components = set(COMPONENTS) - {"kubectl"}
    uses: list[Use] = []
    for flag in read.of("flag"):
        if flag.component in components and not flag.uncertainty:
            uses.append(FlagUse(flag.component, flag.name, flag.value))
    for gate in read.of("gate"):
        if gate.component in components and not gate.uncertainty:
            uses.append(GateUse(gate.component, gate.name, gate.enabled))
    for settings in read.of(*SETTINGS):
        if settings.component in components and not settings.uncertainty:
            names = tuple(sorted(filter(_NAME.fullmatch, settings.settings)))
            uses.append(SettingsUse(settings.component, names, settings.kind == "configuration file"))
    for topic in ("admission plugin", "volume type", "proxy mode"):
        uses += [ChoiceUse(choice.name, topic) for choice in read.of(topic) if not choice.uncertainty]
    uses += (ApiUse(api.api_version, "", "switched") for api in read.of("enabled api") if not api.uncertainty)
    uses += (EtcdFlagUse(flag.name, in_kubeadm_config=True) for flag in read.of("etcd flag") if not flag.uncertainty)
    return tuple(uses)


def _without_unset(node: Any, zero_is_unset: bool) -> Any:
    """kubeadm writes out every field of kube-proxy's file and many of the kubelet's, with zero for those left unset."""
    if isinstance(node, str):
        return _as_one_word(node)
    if isinstance(node, list):
        return [_without_unset(item, zero_is_unset) for item in node]
    if not isinstance(node, dict):
        return node
    written = {}
    for key, value in node.items():
        value = _without_unset(value, zero_is_unset and key != "featureGates")  # A gate that is false was set.
        if value not in _UNSET and not (zero_is_unset and value == 0):
            written[key] = value
    return written
