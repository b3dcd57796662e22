"""Command lines, configuration files and manifests inside a cluster's objects, read by `check`'s readers."""

import base64
import json
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

import msgspec
import yaml

from bot.check.readers import programs
from bot.check.readers.command_lines import SHELLS
from bot.check.readers.files import File, read_files
from bot.check.readers.shell import statements
from bot.check.readers.text import MAX_BYTES
from bot.check.readers.tree import Scalar
from bot.check.rules.apis import is_custom
from bot.check.usage import Inventory
from bot.cluster.api import NotRead, decoded
from bot.cluster.paths import uses_in_tree
from bot.errors import BadInput
from bot.model.inventory import ApiUse, ChoiceUse, FlagUse, GateUse, GrantUse, SettingsUse, Use

_HOLDS_FLAGS = re.compile(r"(?:ARGS|OPTS|FLAGS|FEATURE_GATES)$")
_NAME = re.compile(r"[a-z0-9*./-]{0,253}")
_TYPE = ("apiVersion", "kind")
_UNSET: tuple[object, ...] = (None, "", "0s", {}, [])


class _Release(msgspec.Struct):
    manifest: str = ""


def container_uses(container: dict[str, Any]) -> tuple[Use, ...]:
    """The flags and gates of one of Kubernetes' own programs. Any other container has none."""
    image, command, arguments = container.get("image", ""), container.get("command", []), container.get("args", [])
    if not any(programs.by_path(path) or "hyperkube" in path for path in (image, *command[:1])):
        return ()
    # Any other variable may be a password, and a password may look like a flag.
    variables = [each for each in container.get("env", ()) if _HOLDS_FLAGS.search(each.get("name", ""))]
    env = [{"name": v["name"], "value": " ".join(chain(*_commands(v.get("value", ""))))} for v in variables]
    if command and command[0].rpartition("/")[2] in SHELLS:
        scripts = [word for word in command[1:] + arguments if not word.startswith("-")][:1]
        lines = [{"command": words} for script in scripts for words in _commands(script)]
    else:
        lines = [{"command": [*map(_inert, command)], "args": [*map(_inert, arguments)]}]
    containers = [{"image": image, "env": env} | {key: words for key, words in line.items() if words} for line in lines]
    return _settings(_as_text({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": containers}}))


def config_uses(text: str) -> Iterator[Use]:
    """What a component's file sets. A ConfigMap's other files, such as a kubeconfig, give nothing."""
    try:
        # Through JSON, so that every key is a string and every value a plain one.
        documents = [json.loads(json.dumps(each, default=str)) for each in yaml.safe_load_all(text)]
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        raise NotRead("not valid YAML") from None
    for document in documents:
        api_version, kind = (str(document.get(key, "")) if isinstance(document, dict) else "" for key in _TYPE)
        if component := programs.by_object(api_version, kind):
            written = _written(document, zeros=component == "kube-proxy")
            yield from _settings(_as_text(written))
            if api_version and len(api_version + kind) < 100:
                yield ApiUse(api_version, kind, "file")
                yield from uses_in_tree(api_version, kind, written)


def role_uses(role: dict[str, Any], kind: str) -> Iterator[GrantUse]:
    text = _as_text({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "rules": role.get("rules")})
    for grant in _read(text).grants:
        words = (grant.group, grant.resource, *grant.verbs)
        if not is_custom(f"{grant.group}/v1") and all(map(_NAME.fullmatch, words)):
            yield GrantUse(grant.group, grant.resource, tuple(sorted(grant.verbs)))


def release_uses(stored: str) -> Iterator[ApiUse]:
    """The API versions in a Helm release, which its next upgrade must be able to read back."""
    try:
        body = base64.b64decode(base64.b64decode(stored))  # Helm's own encoding, inside the Secret's.
        body = body if body.startswith(b"{") else zlib.decompressobj(31).decompress(body, MAX_BYTES)
    except (ValueError, zlib.error):
        raise NotRead("not in Helm's format") from None
    manifest = decoded(body, _Release).manifest
    for resource in _read(manifest).resources if manifest.strip() else ():
        # A file inside a Secret or a ConfigMap is one of its values.
        is_file = programs.by_object(resource.api_version, resource.kind) or resource.kind == "ExecCredential"
        if not (resource.place.doubt or is_file or is_custom(resource.api_version)):
            yield ApiUse(resource.api_version, resource.kind, "helm")


def _inert(value: str) -> str:
    """So that it is not taken for a script, or for a file of its own."""
    return re.sub(r"[\s{]", "", value)


def _commands(script: str) -> list[list[str]]:
    return [[_inert(word.text) for word in words] for words in statements(Scalar(script, 1, True))]


def _as_text(tree: object) -> str:
    """JSON that is also YAML, which has no surrogate pairs. Other text would be combed for flags."""
    return re.sub(r"\\ud[89a-f]", r"\\u00", json.dumps(tree))


def _read(text: str) -> Inventory:
    try:
        return read_files([File("-", text.encode(errors="replace"))], ())
    except BadInput:
        raise NotRead("past what check can read") from None


@lru_cache(maxsize=64)  # Every node may have the same mirror Pod.
def _settings(text: str) -> tuple[Use, ...]:
    """What is in doubt stood inside some value, and so is dropped."""
    read = _read(text)
    own = set(programs.COMPONENTS) - {"kubectl"}
    flags, gates, settings = read.flags, read.gates, read.settings
    return (
        *(FlagUse(f.component, f.name, f.value) for f in flags if f.component in own and not f.place.doubt),
        *(GateUse(g.component, g.name, g.value) for g in gates if g.component in own and not g.place.doubt),
        *(ChoiceUse(c.name, c.topic) for c in read.choices if not c.place.doubt),
        *(ApiUse(r.api_version, "", "switched") for r in read.switched if not r.place.doubt),
        *(
            SettingsUse(s.component, tuple(sorted(filter(_NAME.fullmatch, s.names))), s.is_file)
            for s in settings
            if s.component in own and not s.place.doubt
        ),
    )


def _written(node: Any, zeros: bool) -> Any:
    """kubeadm writes out every field of kube-proxy's and many of the kubelet's, with zero for those left unset."""
    if isinstance(node, str):
        return _inert(node)
    if isinstance(node, list):
        return [_written(item, zeros) for item in node]
    if not isinstance(node, dict):
        return node
    inner = {key: _written(value, zeros and key != "featureGates") for key, value in node.items()}
    return {key: value for key, value in inner.items() if value not in _UNSET and not (zeros and value == 0)}
