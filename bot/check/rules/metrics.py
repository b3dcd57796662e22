"""Metrics that go or are deprecated."""

from collections.abc import Iterator, Sequence

from bot.catalog.removals import successors
from bot.check.finding import Finding, Severity, Upgrade
from bot.check.rules.nearest import nearest
from bot.model.catalog import Catalog
from bot.model.lifecycle import ENDINGS, Event
from bot.text import listed

# Notes often name a metric as its code does, without the subsystem that starts its series' name.
_SUBSYSTEMS = ("apiserver_", "scheduler_", "kubelet_", "kubeproxy_")


def metric_events(catalog: Catalog) -> Iterator[tuple[str, Event]]:
    """Each step that ends or deprecates a metric, under each name that its series may have."""
    pages = [each.metrics for each in catalog.references.values() if each.metrics]
    known = {name for page in pages for name in page.metrics}
    for event in catalog.events:
        if event.category == "metric" and event.step in (*ENDINGS, "deprecated"):
            yield event.name, event
            if event.name not in known and not event.name.startswith(_SUBSYSTEMS) and event.name.count("_") > 1:
                names = (prefix + event.name for prefix in _SUBSYSTEMS)
                yield from ((name, event) for name in names if name not in known)


class Metrics:
    def __init__(self, upgrade: Upgrade) -> None:
        self._upgrade = upgrade
        self._pages = [each.metrics for each in upgrade.references if each.metrics]
        self._events: dict[str, list[Event]] = {}
        for name, event in metric_events(upgrade.catalog):
            self._events.setdefault(name, []).append(event)

    def is_current(self, name: str) -> bool:
        """Whether the target's page lists it, or else a later one, and not as deprecated."""
        page = next((page for page in self._pages if page.minor >= self._upgrade.target.minor), None)
        return bool(page and name in page.metrics and not page.metrics[name].deprecated)

    def finding(self, name: str) -> Finding | None:
        upgrade, events = self._upgrade, self._events.get(name, [])
        past = [event for event in events if event.version <= upgrade.target.final]
        ended = [event for event in past if event.step in ENDINGS]
        # Before the upgrade, a note alone is too weak to call a metric dead that someone evidently uses.
        was_listed = any(name in page.metrics for page in self._pages)
        if gone := next((event for event in reversed(ended) if was_listed or upgrade.crosses(event)), None):
            problem = f"Metric {gone.step} {_when(gone)}{_series(gone)}. Queries of it return nothing."
            return self._finding("review", name, gone, problem, events)
        if ended:
            return None
        coming = next((event for event in events[len(past) :] if event.step in ENDINGS), None)
        fate = f" It is {coming.step} {_when(coming)}." if coming else ""
        if crossed := next(filter(upgrade.crosses, past), None):
            problem = f"Metric deprecated in {crossed.version.line}{_series(crossed)}.{fate}"
            return self._finding("review", name, crossed, problem, events)
        if coming:
            problem = f"Metric still there in {upgrade.target.line}{_series(coming)}.{fate}"
            return self._finding("later", name, coming, problem, events)
        if past:
            problem = f"Metric deprecated since {past[0].version.line}{_series(past[0])}, and may be hidden."
            return self._finding("later", name, past[0], problem, events)
        return None

    def _finding(self, severity: Severity, name: str, event: Event, problem: str, events: Sequence[Event]) -> Finding:
        until = max(self._upgrade.target.final, event.version)
        names = successors(events, lambda name: self._events.get(name, ()), until)
        advice = f"Use {names[-1]} instead." if names else self._guess(name, event)
        return self._upgrade.finding(severity, event, problem, advice)._replace(subject=name)

    def _guess(self, name: str, event: Event) -> str:
        pages = {page.minor: page.metrics.keys() for page in self._pages}
        before, after = pages.get(event.version.minor - 1), pages.get(event.version.minor)
        if before and after and event.step in ENDINGS and (like := nearest(name, after - before)):
            return f"No source names a successor; {like} is new in {event.version.line}."
        return "Change the rules and dashboards that use it."


def _when(event: Event) -> str:
    return f"in {event.version.line}" if event.exact else f"in {event.version.line}, give or take a minor"


def _series(event: Event) -> str:
    return f", with its {listed(event.suffixes)} series" if event.suffixes else ""
