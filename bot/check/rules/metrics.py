"""Metrics that go or are deprecated."""

from msgspec.structs import replace

from bot.check.finding import Finding, Severity
from bot.check.upgrade import Upgrade, nearest
from bot.model.catalog import Catalog
from bot.model.lifecycle import ENDINGS, Event, Lifecycle, in_order
from bot.text import listed

# Notes often name a metric as its code does, without the subsystem that starts its series' name.
_SUBSYSTEMS = ("apiserver_", "scheduler_", "kubelet_", "kubeproxy_")


def retiring_metrics(catalog: Catalog) -> dict[str, Lifecycle]:
    """The metrics that are ever deprecated or removed, under each name that their series may have."""
    on_pages = {name for each in catalog.references.values() if each.metrics for name in each.metrics.metrics}
    metrics = (each for each in catalog.lifecycles if each.category == "metric")
    retiring = [each for each in metrics if any(event.step in (*ENDINGS, "deprecated") for event in each.events)]
    found = {metric.name: metric for metric in retiring}
    for metric in retiring:
        if metric.name in on_pages or metric.name.startswith(_SUBSYSTEMS) or metric.name.count("_") < 2:
            continue
        for name in (prefix + metric.name for prefix in _SUBSYSTEMS):
            if name in on_pages:
                continue
            # Other notes may speak of the same metric by its full name.
            own = found.get(name, metric)
            found[name] = replace(own, events=tuple(sorted(dict.fromkeys((*own.events, *metric.events)), key=in_order)))
    return found


class MetricRules:
    def __init__(self, upgrade: Upgrade) -> None:
        self._upgrade = upgrade
        self._pages = [each.metrics for each in upgrade.references if each.metrics]
        self._retiring = retiring_metrics(upgrade.catalog)

    def is_current(self, name: str) -> bool:
        """Whether the target's page lists it, or else a later one, and not as deprecated."""
        page = next((page for page in self._pages if page.minor >= self._upgrade.target.minor), None)
        return bool(page and name in page.metrics and not page.metrics[name].deprecated)

    def finding(self, name: str) -> Finding | None:
        upgrade, metric = self._upgrade, self._retiring.get(name)
        if metric is None:
            return None
        state = metric.state_at(upgrade.target)
        if state.removal:
            # A note from before the upgrade is too weak to call a metric dead that someone evidently uses.
            was_listed = any(name in page.metrics for page in self._pages)
            crossed = [event for event in metric.events if event.step in ENDINGS and upgrade.crosses(event)]
            if not (was_listed or crossed):
                return None
            gone = crossed[-1] if crossed else state.removal
            problem = f"Metric {gone.step} {_when(gone)}{_series(gone)}. Queries of it return nothing."
            return self._finding("review", name, gone, problem)
        deprecation, coming = state.deprecation, metric.removal_after(upgrade.target)
        fate = f" It is {coming.step} {_when(coming)}." if coming else ""
        if deprecation and upgrade.crosses(deprecation):
            problem = f"Metric deprecated in {deprecation.version.line}{_series(deprecation)}.{fate}"
            return self._finding("review", name, deprecation, problem)
        if coming:
            problem = f"Metric still there in {upgrade.target.line}{_series(coming)}.{fate}"
            return self._finding("later", name, coming, problem)
        if deprecation:
            problem = f"Metric deprecated since {deprecation.version.line}{_series(deprecation)}, and may be hidden."
            return self._finding("later", name, deprecation, problem)
        return None

    def _finding(self, severity: Severity, name: str, event: Event, problem: str) -> Finding:
        replacement = self._retiring[name].replacement(self._upgrade.target)
        advice = f"Use {replacement.name} instead." if replacement else self._advice_without_successor(name, event)
        return self._upgrade.finding(severity, event, problem, advice, name)

    def _advice_without_successor(self, name: str, event: Event) -> str:
        pages = {page.minor: page.metrics.keys() for page in self._pages}
        before, after = pages.get(event.version.minor - 1), pages.get(event.version.minor)
        if before and after and event.step in ENDINGS and (like := nearest(name, after - before)):
            return f"No source names a successor; {like} is new in {event.version.line}."
        return "Change the rules and dashboards that use it."


def _when(event: Event) -> str:
    return f"in {event.version.line}" if event.exact else f"in {event.version.line}, give or take a minor"


def _series(event: Event) -> str:
    return f", with its {listed(event.suffixes)} series" if event.suffixes else ""
