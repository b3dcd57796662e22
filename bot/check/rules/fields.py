"""Fields that a kind has lost, is going to lose or never had, by the API spec and the configuration pages.

Defaults that change under a component whose configuration leaves them unset.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from bot.catalog.references import Schema, schemas
from bot.check.finding import Finding, Severity, Upgrade
from bot.check.readers.programs import WITH_SUBCOMMANDS
from bot.check.rules.nearest import nearest
from bot.check.usage import SETTINGS, Inventory, Usage, setting_name
from bot.model import reference
from bot.model.lifecycle import Event, maturity

_KEY = re.compile(r"[A-Za-z][\w-]*")  # Patches and templates have others, such as `$patch`.
_ALIAS = re.compile(r"alias for (\w+)")
_MARKER = re.compile(r"^\W*deprecated\W+|\s*More info:.*", re.I)

_Notes = dict[tuple[str, str, int], Event]  # By key, step and minor.


def judge_fields(fields: Sequence[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    if not fields:
        return
    known = schemas(upgrade.references)
    events = [event for event in upgrade.catalog.events if event.category == "field" and event.change]
    notes: _Notes = {(event.name.rpartition(".")[2], event.step, event.version.minor): event for event in events}
    used = {(field.origin, field.object_kind, field.name.lower()) for field in fields}

    @cache
    def judged(api_version: str, kind: str, path: str) -> tuple[Finding | None, str | None]:
        history = _history(known, api_version, kind, upgrade)
        if not history:
            return None, None
        field = _Path(kind, path, history, notes, upgrade)
        return field.finding(), field.alias_for()

    for field in fields:
        found, original = judged(field.api_version, field.object_kind, field.name)
        if found is None or (field.uncertainty and found.severity == "review" and not found.change):
            continue  # A template's keys may be nested otherwise than they look.
        # The API server fills in an alias beside the field that it stands for.
        if (field.origin, field.object_kind, original) not in used:
            yield found.at(field)


def _history(known: dict[tuple[str, str], list[Schema]], api_version: str, kind: str, upgrade: Upgrade) -> list[Schema]:
    """Nothing for a kind that is not served, which has a finding of its own, or that no reference covers."""
    if not api_version:  # A patch.
        api_version = max((version for version, its in known if its == kind), key=maturity, default="")
    history = known.get((api_version, kind), [])
    if not history or history[0].minor > upgrade.target.minor:
        return []
    spec = upgrade.spec
    return [] if spec and history[-1].basis == "API spec" and history[-1].minor < spec.minor else history


class _Path:
    """One field through the minors."""

    def __init__(
        self,
        kind: str,
        path: str,
        history: Sequence[Schema],
        notes: _Notes,
        upgrade: Upgrade,
    ) -> None:
        self._kind, self._path, self._key = kind, path, path.rpartition(".")[2]
        self._history, self._notes, self._upgrade = history, notes, upgrade
        self._past = [schema for schema in history if schema.minor <= upgrade.target.minor]
        self._coming = history[len(self._past) :]

    def finding(self) -> Finding | None:
        siblings = self._past[-1].siblings(self._path)
        if siblings is None or not _KEY.fullmatch(self._key) or self._path.partition(".")[0] == "status":
            return None
        if field := siblings.get(self._key):
            return self._going() or self._deprecated(field)
        return self._gone() or self._unknown(siblings)

    def alias_for(self) -> str | None:
        """The path, in lower case, of the field that this is an old name of."""
        field = self._in(self._past[-1])
        alias = _ALIAS.search(field.deprecated) if field else None
        return f"{self._path.rpartition('.')[0]}.{alias[1]}".lower() if alias else None

    def _in(self, schema: Schema) -> reference.Field | None:
        return (schema.siblings(self._path) or {}).get(self._key)

    def _gone(self) -> Finding | None:
        last = max((schema.minor for schema in self._past if self._in(schema)), default=None)
        if last is None:
            return None
        lacking = next(schema for schema in self._past if schema.minor > last)
        problem = f"Field removed {'in' if lacking.minor == last + 1 else 'by'} 1.{lacking.minor}."
        if lacking.basis == "API spec":
            problem += " kubectl refuses the object, and other clients lose the value."
            return self._finding("breaks", "removed", lacking, problem, self._arrivals(last, lacking))
        problem += " The component may start without it."  # Both read unknown fields leniently.
        return self._finding("review", "removed", lacking, problem, self._arrivals(last, lacking))

    def _arrivals(self, last: int, lacking: Schema) -> str:
        before = next(schema for schema in self._history if schema.minor == last).siblings(self._path) or {}
        new = [name for name in lacking.siblings(self._path) or () if name not in before]
        return f"Delete it. New beside it in 1.{lacking.minor}: {', '.join(new[:3])}." if new else "Delete it."

    def _going(self) -> Finding | None:
        lacking = next((s for s in self._coming if s.siblings(self._path) is not None and not self._in(s)), None)
        if lacking is None:
            return None
        problem = f"Field still accepted in {self._upgrade.target.line}, but removed in 1.{lacking.minor}."
        return self._finding("later", "removed", lacking, problem, "Plan to delete it.")

    def _deprecated(self, field: reference.Field) -> Finding | None:
        if not field.deprecated:
            return None
        first = next(schema for schema in self._past if (own := self._in(schema)) and own.deprecated)
        dated = any(schema.minor == first.minor - 1 for schema in self._past)
        problem = f"Field deprecated {'since' if dated else 'by'} 1.{first.minor}."
        words = _MARKER.sub("", field.deprecated).rstrip(".")
        return self._finding("later", "deprecated", first, problem, f"The reference says: “{words}”.")

    def _unknown(self, siblings: Iterable[str]) -> Finding | None:
        schema = self._past[-1]
        if self._upgrade.is_named_after(schema.minor, self._key):
            return None
        first = next((later.minor for later in self._coming if self._in(later)), None)
        problem = f"Not a field of {self._kind} in 1.{schema.minor}"
        problem += f"; it first appears in 1.{first}." if first else "."
        meant = None if first else nearest(self._key, siblings)
        advice = f"Did you mean {meant}?" if meant else "It is refused or ignored: see that it is in the right place."
        return self._finding("review", "", schema, problem, advice)

    def _finding(self, severity: Severity, step: str, schema: Schema, problem: str, advice: str) -> Finding:
        note = self._notes.get((self._key, step, schema.minor))
        if note and note.replacement:
            advice = f"Use {note.replacement} instead."
        subject = f"{self._kind}.{self._path}" if schema.basis == "API spec" else self._path
        change = self._upgrade.change(note.change if note else None)
        return Finding(severity, subject, schema.minor, problem, advice, schema.url, change, schema.basis)


def judge_unset(inventory: Inventory, upgrade: Upgrade) -> Iterator[Finding]:
    """A component's flags and its file add up, so a setting is unset only if neither has it."""
    for component in {settings.component for settings in inventory.of(*SETTINGS)}:
        own = [settings for settings in inventory.of(*SETTINGS) if settings.component == component]
        flags = {setting_name(flag.name) for flag in inventory.of("flag") if flag.component == component}
        files = [settings for settings in own if settings.kind == "configuration file"]
        # A command line with `--config` is only part of the settings.
        whole = files or [each for each in own if "config" not in each.settings and component not in WITH_SUBCOMMANDS]
        for name, event in _new_defaults(component, upgrade).items():
            if not (name in flags and (files or len(whole) == 1)) and not event.commands:
                finding = _finding(event, component, upgrade)
                # A page gives the flag's default, and a file's field may have another, under another name.
                meant = [each for each in whole if not (each in files and event.basis == "flag reference")]
                yield from (finding.at(settings) for settings in meant if name not in settings.settings)


def _new_defaults(component: str, upgrade: Upgrade) -> dict[str, Event]:
    """One event for a flag and its field, the field's if there is one."""
    events = [
        event
        for event in upgrade.catalog.events
        if event.step == "default-changed" and event.category in ("flag", "field")
        if component in event.components and upgrade.crosses(event)
    ]
    return {setting_name(event.name): event for event in sorted(events, key=lambda event: event.category == "field")}


def _finding(event: Event, component: str, upgrade: Upgrade) -> Finding:
    now = f"becomes {event.value}" if event.value else "changes"
    if event.value and event.was:
        now = f"goes from {event.was} to {event.value}"
    problem = f"Not set for {component}, and its default {now} in {event.version.line}."
    advice = "Set it yourself if you rely on the old default."
    return upgrade.finding("review", event, problem, advice)
