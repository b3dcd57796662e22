"""Where an inventory may keep a value, and where a key is no field. Any other value could be a secret."""

import re

FLAGS = {
    *("--cloud-provider", "--proxy-mode", "--cgroup-driver", "--authorization-mode", "--container-runtime"),
    *("--network-plugin", "--hairpin-mode", "--logging-format", "--storage-backend", "--cidr-allocator-type"),
    *("--cpu-manager-policy", "--memory-manager-policy", "--topology-manager-policy", "--endpoint-reconciler-type"),
    *("--leader-elect-resource-lock", "--audit-log-version", "--audit-webhook-version", "--detect-local-mode"),
}
# By the last key of their path.
FIELDS = {
    *("mode", "type", "format", "cgroupDriver", "hairpinMode", "swapBehavior", "detectLocalMode", "resourceLock"),
    *("cpuManagerPolicy", "memoryManagerPolicy", "topologyManagerPolicy", "trafficDistribution", "procMount"),
    *("persistentVolumeReclaimPolicy", "reclaimPolicy", "provisioner", "seLinuxChangePolicy", "allocationMode"),
}
# Maps whose keys users choose.
FREE_FORM = {
    *("labels", "annotations", "data", "stringData", "binaryData", "matchLabels", "selector", "nodeSelector"),
    *("limits", "requests", "capacity", "hard", "overhead", "podFixed", "max", "min", "default", "defaultRequest"),
    *("maxLimitRequestRatio", "parameters", "options", "volumeAttributes", "attributes", "extra", "openAPIV3Schema"),
    *("featureGates", "extraArgs", "kubeletExtraArgs", "staticPodURLHeader", "systemReserved", "kubeReserved"),
    *("evictionHard", "evictionSoft", "evictionSoftGracePeriod", "evictionMinimumReclaim", "qosReserved"),
    *("cpuManagerPolicyOptions", "topologyManagerPolicyOptions", "managedFields", "deprecatedTopology"),
}
_WORDS = re.compile(r"[A-Za-z0-9.,/-]{0,100}")


def kept_value(text: str, enumerated: bool) -> str | None:
    """None too where a template or a variable supplies it."""
    if len(text) <= len("false") and text.lower() in ("true", "false"):
        return text.lower()
    return text if enumerated and _WORDS.fullmatch(text) else None
