"""What shows only across a cluster's objects: add-ons that nothing judges, and budgets that allow no eviction."""

from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from bot.check.readers.budgets import Budget, LabelledWorkload, Requirement, WorkloadIndex, requirements_of
from bot.check.usage import WORKLOADS
from bot.model.inventory import BudgetLimit, BudgetUse, OtherAddOn, Use

_Object = dict[str, Any]

WEBHOOKS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
_JOBS = ("Job", "CronJob")


class Sighting(NamedTuple):
    source: str  # The resource that showed it.
    name: str  # Of the object.
    use: Use


class Survey:
    """It has to meet workloads and Services before the budgets and webhooks that refer to them."""

    def __init__(self) -> None:
        self._workloads = WorkloadIndex()
        self._met: set[str] = set()
        self._selectors: dict[tuple[str, str], dict[str, str]] = {}  # Of Services, by namespace and name.
        self._likely_add_ons: dict[str, str] = {}  # The source of each, by its name.
        self._budgets: list[Sighting] = []
        self._budget_of: dict[str, str] = {}  # The first budget that covers each workload.

    def meet(self, source: str, name: str, kind: str, item: _Object) -> None:
        """`name` is the one that the object is reported under."""
        metadata, spec = item["metadata"], item.get("spec") or {}
        namespace = metadata.get("namespace", "")
        if kind in WORKLOADS and name not in self._met:
            self._met.add(name)
            pod = item if kind == "Pod" else spec.get("template", {})
            labels = pod.get("metadata", {}).get("labels") or {}
            self._workloads.add(namespace, LabelledWorkload(name, labels, spec.get("replicas")))
            is_system = namespace.startswith("kube-") or namespace.endswith("-system")
            if kind == "DaemonSet" or (is_system and kind not in _JOBS):
                self._likely_add_ons[name] = source
        elif kind == "Service":
            self._selectors[namespace, metadata["name"]] = spec.get("selector") or {}
        elif kind in WEBHOOKS:
            for webhook in item.get("webhooks") or ():
                for backend in self._backends(webhook) or [name]:
                    self._likely_add_ons.setdefault(backend, source)
        elif kind == "PodDisruptionBudget":
            self._meet_budget(source, name, _budget(namespace, spec), item.get("status") or {})

    def sightings(self, judged: Container[str]) -> Iterator[Sighting]:
        """`judged` has the names of known add-ons and of Kubernetes' own components."""
        yield from self._budgets
        for name, source in self._likely_add_ons.items():
            if name not in judged:
                yield Sighting(source, name, OtherAddOn())

    def _backends(self, webhook: _Object) -> list[str]:
        """Empty if it calls an address, or a Service with no known workload behind it."""
        service = webhook.get("clientConfig", {}).get("service") or {}
        namespace = service.get("namespace", "")
        selector = self._selectors.get((namespace, service.get("name", "")), {})
        return [workload.name for workload in self._workloads.matching(namespace, requirements_of(selector) or None)]

    def _meet_budget(self, source: str, name: str, budget: Budget, status: _Object) -> None:
        if limit := self._limit_of(budget, status):
            self._budgets.append(Sighting(source, name, BudgetUse(limit)))
        for workload in self._workloads.matching(budget.namespace, budget.selector):
            # A drain leaves the Pods of a DaemonSet, which has no replicas.
            if workload.replicas and (first := self._budget_of.setdefault(workload.name, name)) != name:
                self._budgets += [Sighting(source, each, BudgetUse("overlapping")) for each in (first, name)]

    def _limit_of(self, budget: Budget, status: _Object) -> BudgetLimit | None:
        # The controller expects no Pods where it cannot find their owner's scale, and then allows no eviction.
        pods = status.get("expectedPods") or status.get("currentHealthy", 0)
        if not (pods or status.get("observedGeneration")):  # No controller has counted its Pods yet.
            return None if budget.selector is None else budget.limit(self._workloads)
        if not pods or status.get("disruptionsAllowed"):
            return None
        needs_all = status.get("desiredHealthy", 0) >= pods
        return budget.limit(WorkloadIndex()) or ("all required" if needs_all else "none to spare")


def _budget(namespace: str, spec: _Object) -> Budget:
    requirements = None
    if (selector := spec.get("selector")) is not None:
        requirements = requirements_of(selector.get("matchLabels") or {})
        for each in selector.get("matchExpressions") or ():
            requirements.append(Requirement(each["key"], each["operator"], each.get("values") or ()))
    return Budget(namespace, requirements, str(spec.get("minAvailable", "")), str(spec.get("maxUnavailable", "")))
