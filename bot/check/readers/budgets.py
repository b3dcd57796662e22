"""Whether a disruption budget lets any Pod be evicted. Files and clusters both ask here."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bot.model.inventory import BudgetLimit

_AMOUNT = re.compile(r"(\d{1,9})(%?)", re.ASCII)


class LabelledWorkload(NamedTuple):
    name: str
    labels: Mapping[str, str]  # Of its Pods.
    replicas: int | None  # None if it does not say.


class WorkloadIndex:
    """Finds the workloads whose Pods a selector matches."""

    def __init__(self) -> None:
        self._by_label: defaultdict[tuple[str, str, str], list[LabelledWorkload]] = defaultdict(list)

    def add(self, namespace: str, workload: LabelledWorkload) -> None:
        for key, value in workload.labels.items():
            self._by_label[namespace, key, value].append(workload)

    def matching(self, namespace: str, selector: Mapping[str, str]) -> Iterator[LabelledWorkload]:
        """An empty selector matches nothing here."""
        having_one = [self._by_label.get((namespace, *label), []) for label in selector.items()]
        for workload in min(having_one, key=len, default=[]):
            if selector.items() <= workload.labels.items():
                yield workload


class Budget(NamedTuple):
    namespace: str
    selector: Mapping[str, str]  # Empty if it has expressions, which are not evaluated.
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
        pods = 0
        for workload in workloads.matching(self.namespace, self.selector):
            if workload.replicas is None:
                return None
            pods += workload.replicas
            # Kubernetes rounds a percentage up, so 75% of 3 Pods is all of them.
            has_spare = int(amount[1]) * pods <= 100 * (pods - 1) if amount[2] else int(amount[1]) < pods
            if has_spare:
                return None
        return "all required" if pods else None
