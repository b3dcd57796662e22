"""Flags that a component has lost, or is going to lose."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from bot.model.lifecycle import Event
from bot.upgrades.check.finding import Finding, Severity, Upgrade, Verdict
from bot.upgrades.check.inventory import NO_PROGRAM, UNNAMED, Flag
from bot.upgrades.check.programs import COMPONENTS, WITH_SUBCOMMANDS

_GONE = ("removed", "renamed")


def judge_flags(flags: Iterable[Flag], upgrade: Upgrade) -> Iterator[Finding]:
    @cache
    def verdict(name: str, component: str, subcommand: tuple[str, ...]) -> Verdict | None:
        events = [event for event in upgrade.events(name) if event.category == "flag"]
        if component == UNNAMED:
            return _for_any_component(events, upgrade)
        own = [event for event in events if component in event.components and _covers(event, component, subcommand)]
        return _for_component(own, component, upgrade) or _unattributed(events, component, upgrade)

    for flag in flags:
        if found := verdict(flag.name, flag.component, flag.subcommand):
            yield found.at(flag.place._replace(doubt=NO_PROGRAM) if flag.component == UNNAMED else flag.place)


def _covers(event: Event, component: str, subcommand: tuple[str, ...]) -> bool:
    """`kubectl run` lost `--replicas`, and `kubectl scale` did not."""
    typed = " ".join((component, *subcommand, ""))
    return not event.commands or any(typed.startswith(f"{name} ") for name in event.commands)


def _for_component(events: Sequence[Event], component: str, upgrade: Upgrade) -> Verdict | None:
    past = [event for event in events if event.version <= upgrade.target.final]
    if added := [event.version for event in past if event.step == "added"]:  # A flag can come back.
        past = [event for event in past if event.version >= added[-1]]
    advice = next((f"Use {event.replacement} instead." for event in reversed(events) if event.replacement), None)
    if gone := next((event for event in past if event.step in _GONE), None):
        minor = gone.version.minor
        problem = f"Removed from {_whose(gone, component)} in 1.{minor}.{upgrade.already(minor)}"
        harm = "the command will fail" if component in WITH_SUBCOMMANDS else f"{component} will not start"
        return upgrade.unless_withdrawn(_verdict("breaks", gone, problem, advice or f"Delete it, or {harm}.", upgrade))
    if changed := next((e for e in reversed(past) if e.step == "locked" and upgrade.crosses(e)), None):
        problem = f"Since {changed.version.line}, {component} limits its value."
        return _verdict("review", changed, problem, "Compare yours with the note.", upgrade)
    deprecated = next((event for event in past if event.step == "deprecated"), None)
    coming = next((event for event in events if event.step in _GONE and event.version > upgrade.target.final), None)
    if coming:
        problem = f"Still accepted in {upgrade.target.line}, but removed from {_whose(coming, component)}"
        return _verdict(
            "later", coming, f"{problem} in {coming.version.line}.", advice or "Plan to delete it.", upgrade
        )
    if deprecated is None:
        return None
    problem = f"Deprecated in {_whose(deprecated, component)} since {deprecated.version.line}"
    due = max((event.due for event in past if event.due), default=None)
    if due and upgrade.start.minor < due <= upgrade.target.minor:
        problem += f", and due for removal in 1.{due}; no note says that it went."
        return _verdict("review", deprecated, problem, advice or f"See whether {component} --help has it.", upgrade)
    problem += f", and due for removal in 1.{due}." if due and due > upgrade.target.minor else "."
    return _verdict("later", deprecated, problem, advice or "Plan to do without it.", upgrade)


def _for_any_component(events: Sequence[Event], upgrade: Upgrade) -> Verdict | None:
    verdicts = [
        verdict
        for component in COMPONENTS
        if component not in WITH_SUBCOMMANDS
        if (verdict := _for_component([e for e in events if component in e.components], component, upgrade))
    ]
    worst = max(verdicts, key=lambda verdict: (verdict.severity == "breaks", verdict.minor), default=None)
    return worst or _unattributed(events, "your program", upgrade)


def _unattributed(events: Sequence[Event], component: str, upgrade: Upgrade) -> Verdict | None:
    for event in events:
        if not event.components and event.step in _GONE and upgrade.crosses(event):
            problem = f"A note of {event.version.line} removes a flag of this name, and does not say whose."
            return _verdict("review", event, problem, f"See whether it is that of {component}.", upgrade)
    return None


def _whose(event: Event, component: str) -> str:
    return " and ".join(event.commands[:3]) or component


def _verdict(severity: Severity, event: Event, problem: str, advice: str, upgrade: Upgrade) -> Verdict:
    return Verdict(severity, event.name, event.version.minor, problem, advice, event.url, upgrade.change(event.change))
