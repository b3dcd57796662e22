"""Whether a disruption budget lets any Pod be evicted. Files and clusters both ask here."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.model.inventory import BudgetLimit

_AMOUNT = re.compile(r"(\d{1,9})(%?)", re.ASCII)


class LabelledWorkload(NamedTuple):
    name: str
    labels: Mapping[str, str]  # Of its Pods.
    replicas: int | None  # None if it does not say.


class Requirement(NamedTuple):
    """One condition of a selector. An entry of `matchLabels` is `In` with one value."""

    key: str
    operator: str
    values: Sequence[str]

    def is_met_by(self, labels: Mapping[str, str]) -> bool:
        has_it = labels.get(self.key) in self.values if self.operator in ("In", "NotIn") else self.key in labels
        return has_it == (self.operator in ("In", "Exists"))


def requirements_of(labels: Mapping[str, str]) -> list[Requirement]:
    return [Requirement(key, "In", [value]) for key, value in labels.items()]


class WorkloadIndex:
    """Finds the workloads whose Pods a selector matches."""

    def __init__(self) -> None:
        self._by_namespace: defaultdict[str, list[LabelledWorkload]] = defaultdict(list)
        self._by_label: defaultdict[tuple[str, str, str], list[LabelledWorkload]] = defaultdict(list)

    def add(self, namespace: str, workload: LabelledWorkload) -> None:
        self._by_namespace[namespace].append(workload)
        for key, value in workload.labels.items():
            self._by_label[namespace, key, value].append(workload)

    def matching(self, namespace: str, selector: Sequence[Requirement] | None) -> list[LabelledWorkload]:
        """As in Kubernetes, no selector matches nothing, and an empty one matches the whole namespace."""
        if selector is None:
            return []
        exact = [each for each in selector if each.operator == "In" and len(each.values) == 1]
        having_one = [self._by_label[namespace, each.key, each.values[0]] for each in exact]
        candidates = min(having_one, key=len, default=self._by_namespace[namespace])
        return [workload for workload in candidates if all(each.is_met_by(workload.labels) for each in selector)]


class Budget(NamedTuple):
    namespace: str
    selector: Sequence[Requirement] | None
    min_available: str
    max_unavailable: str

    def limit(self, workloads: WorkloadIndex) -> BudgetLimit | None:
        """Why it allows no eviction even while all its Pods are healthy. None if it does, or if that is not known."""
        if self.max_unavailable in ("0", "0%"):
            return "none unavailable"
        amount = _AMOUNT.fullmatch(self.min_available)
        if amount is None:
            return None
        if self.min_available == "100%":
            return "all required"
        replicas: dict[str, int] = {}  # By name, since the folders of several clusters may each have the workload.
        for workload in workloads.matching(self.namespace, self.selector):
            if workload.replicas is None:
                return None
            replicas[workload.name] = max(workload.replicas, replicas.get(workload.name, 0))
        pods = sum(replicas.values())
        # Kubernetes rounds a percentage up, so 75% of 3 Pods is all of them.
        has_spare = int(amount[1]) * pods <= 100 * (pods - 1) if amount[2] else int(amount[1]) < pods
        return "all required" if pods and not has_spare else None
