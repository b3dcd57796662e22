"""Telling Kubernetes' own components from other programs, by the names that configuration gives them."""

import re

from bot.check.usage import COMPONENTS

OTHER = "other"

_BY_LETTERS = {name.replace("-", ""): name for name in COMPONENTS} | {
    "kubeapi": "kube-apiserver",
    "kubecontroller": "kube-controller-manager",
}
# Any operator's chart has a controller manager or a scheduler, so these count only where the context is a cluster's.
_SHORT = {
    "apiserver": "kube-apiserver",
    "controllermanager": "kube-controller-manager",
    "scheduler": "kube-scheduler",
    "proxy": "kube-proxy",
}
_BY_GROUP = {
    "kubelet.config.k8s.io": "kubelet",
    "kubeproxy.config.k8s.io": "kube-proxy",
    "kubescheduler.config.k8s.io": "kube-scheduler",
    "kubecontrollermanager.config.k8s.io": "kube-controller-manager",
    "kubeadm.k8s.io": "kubeadm",
}
_BY_KIND = {
    "KubeletConfiguration": "kubelet",
    "KubeProxyConfiguration": "kube-proxy",
    "KubeSchedulerConfiguration": "kube-scheduler",
    "ClusterConfiguration": "kubeadm",
    "InitConfiguration": "kubeadm",
    "JoinConfiguration": "kubeadm",
}
_BUILD = re.compile(r"(?:-(?:amd64|arm64|arm|ppc64le|s390x))?(?:\.exe)?$")
_COMMAND_VARIABLE = re.compile(r"\$\{?(\w{1,30}?)(?:_BIN|_BINARY|_CMD)?\}?", re.I)
_SETTING = re.compile(
    rf"({'|'.join(_BY_LETTERS)})(?:extra|custom|kubeadm|config|kubeconfig|network|dns|system|pods|cgroup|authz|additional)*+"
    r"(args?|arguments|flags|opts|options|featuregates|config|configuration)?"
)


def by_path(path: str) -> str | None:
    """The component that a binary's path or an image's name stands for."""
    name = re.split(r"[/\\]", path.partition("@")[0])[-1].partition(":")[0]
    name = _BUILD.sub("", name[:40], count=1).replace("kubelet-wrapper", "kubelet")  # Flatcar's.
    return name if name in COMPONENTS else None


def by_command(word: str) -> str | None:
    """The component that a path runs, or a variable such as `$KUBECTL` or `${KUBELET_BIN}`."""
    variable = _COMMAND_VARIABLE.fullmatch(word)
    return by_path(variable[1].lower().replace("_", "-") if variable else word)


def by_short_name(name: str) -> str | None:
    return _SHORT.get(_letters(name).removesuffix("extraargs"))


def by_setting(name: str) -> str | None:
    """The component whose settings a key, flag or variable holds: `kubeletExtraArgs`, `--kube-proxy-arg`."""
    match = _SETTING.fullmatch(_letters(name).replace("kubekubeadm", "kube"))  # As Kubespray has it.
    return _BY_LETTERS[match[1]] if match else None


def by_variable(name: str) -> str | None:
    letters = _letters(name)
    return next((component for prefix, component in _BY_LETTERS.items() if letters.startswith(prefix)), None)


def by_object(api_version: str, kind: str) -> str | None:
    """The component that reads such a configuration file. Patches to one often leave out the version."""
    return _BY_GROUP.get(api_version.partition("/")[0]) if api_version else _BY_KIND.get(kind)


def by_file(name: str) -> str | None:
    """The component of `/etc/default/kubelet`, `kube-proxy.env` or `kubelet.service.d/10-kubeadm.conf`."""
    *folders, file = name.split("/")
    drop_in = folders and folders[-1].endswith(".service.d")
    return by_path((folders[-1] if drop_in else file).partition(".")[0])


def _letters(name: str) -> str:
    return name.replace("-", "").replace("_", "").lower()
