"""What the API server's own metrics say of its gates, its objects and its callers."""

import re
from collections.abc import Iterator, Mapping

from prometheus_client.parser import text_string_to_metric_families

from bot.cluster.api import NotRead
from bot.cluster.resources import ApiResource, Discovery
from bot.model.inventory import ApiUse, ServerGate
from bot.model.version import parse_version

# The page runs to megabytes, nearly all of them histograms, so only these lines are parsed.
_WANTED_LINES = re.compile(
    rb"\n((?:kubernetes_feature_enabled|apiserver_(?:requested_deprecated_apis|storage_objects|resource_objects))\{.*"
    rb'|apiserver_request_total\{code="2.*version="v\d(?:alpha|beta).*)'
)
_READING_VERBS = ("GET", "LIST", "WATCH")
_WRITTEN_ONLY_BY_CONTROL_PLANE = (
    *("clustertrustbundles", "ipaddresses", "leasecandidates", "podcertificaterequests", "servicecidrs"),
    "storageversions",
)
_WRITTEN_BY_CONTROL_PLANE = (*_WRITTEN_ONLY_BY_CONTROL_PLANE, "resourceclaims", "resourceslices")


class ServerMetrics:
    def __init__(self, page: bytes) -> None:
        self.gates: list[ServerGate] = []
        self._object_counts: dict[str, int] = {}  # By resource name. A count may be a minute old.
        self._written: set[ApiResource] = set()
        # The alphas, betas and deprecated versions that were called, each with the minor of its planned removal.
        self._called: dict[ApiResource, int | None] = {}
        text = b"\n".join(_WANTED_LINES.findall(b"\n" + page)).decode(errors="replace")
        try:
            for family in text_string_to_metric_families(text):
                for sample in family.samples:
                    self._add_sample(sample.name, sample.labels, sample.value)
        except (ValueError, OverflowError):
            raise NotRead("the answer was not understood") from None

    def _add_sample(self, metric: str, labels: Mapping[str, str], value: float) -> None:
        resource = ApiResource(labels.get("group", ""), labels.get("version", ""), labels.get("resource", ""))
        if metric == "kubernetes_feature_enabled":
            self.gates.append(ServerGate(labels.get("name", ""), labels.get("stage", ""), bool(value)))
        elif metric == "apiserver_request_total":
            self._called.setdefault(resource, None)
            if labels.get("verb") not in _READING_VERBS:
                self._written.add(resource)
        elif metric == "apiserver_requested_deprecated_apis":
            # One with no removal planned is v1 Endpoints or the like, which the control plane calls all the time.
            if value and (removal := parse_version(labels.get("removed_release", ""))):
                self._called[resource] = removal.version.minor
        elif value >= 0:
            self._object_counts[resource.name] = int(value)

    def client_calls(self, discovery: Discovery) -> Iterator[ApiUse]:
        """The metrics name no caller, so the control plane's own calls have to be told apart by what they are.

        The control plane uses a stable version where there is one. Where there is none, only a write is a client's.
        """
        for resource, removed_in in self._called.items():
            is_clients_write = resource in self._written and resource.plural not in _WRITTEN_BY_CONTROL_PLANE
            if resource in discovery.kinds and (is_clients_write or discovery.is_stable(resource)):
                yield ApiUse(resource.api_version, discovery.kinds[resource], "called", removed_in)

    def may_have_users_objects(self, resource: ApiResource) -> bool:
        if resource.plural in _WRITTEN_ONLY_BY_CONTROL_PLANE:
            return False
        was_written = any(each.name == resource.name for each in self._written)
        return was_written or self._object_counts.get(resource.name) != 0
