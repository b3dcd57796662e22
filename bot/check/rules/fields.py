"""Fields that a kind has lost, will lose or never had, and unset settings whose default changes."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from bot.catalog.references import Schema, field_lifecycle, schemas
from bot.check.finding import Finding, Severity
from bot.check.upgrade import Upgrade, nearest, since
from bot.check.usage import SETTINGS, WITH_SUBCOMMANDS, Inventory, Usage, setting_name
from bot.model.lifecycle import Event, maturity
from bot.model.version import minor_name

_KEY = re.compile(r"[A-Za-z][\w-]*")  # Patches and templates have others, such as `$patch`.
_ALIAS = re.compile(r"alias for (\w+)")
_MARKER = re.compile(r"^\W*deprecated\W+|\s*More info:.*", re.I)
_OPTIONAL_PROXY_MODES = ("ipvs", "nftables")
_GATED_SETTINGS = {"memoryThrottlingFactor": "MemoryQoS"}  # Each does nothing without its gate. No note says so.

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
        field = _FieldRules(kind, path, history, notes, upgrade)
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
    return [] if spec and history[-1].source == "API spec" and history[-1].minor < spec.minor else history


class _FieldRules:
    """Judges one field of one kind."""

    def __init__(self, kind: str, path: str, history: Sequence[Schema], notes: _Notes, upgrade: Upgrade) -> None:
        self._kind, self._path, self._key = kind, path, path.rpartition(".")[2]
        self._history, self._notes, self._upgrade = history, notes, upgrade
        # The target's schema, or else the newest before it.
        self._schema = next(schema for schema in reversed(history) if schema.minor <= upgrade.target.minor)
        self._siblings = self._schema.siblings(path) or {}
        self._subject = f"{kind}.{path}" if self._schema.source == "API spec" else path

    def finding(self) -> Finding | None:
        if not self._siblings or not _KEY.fullmatch(self._key) or self._path.partition(".")[0] == "status":
            return None
        target, lifecycle = self._upgrade.target, field_lifecycle(self._path, self._history)
        state = lifecycle.state_at(target)
        if state.removal:
            return self._removed(state.removal)
        if state.status == "unknown":
            return self._unknown(lifecycle.events[0] if lifecycle.events else None)
        if coming := lifecycle.removal_after(target):
            problem = f"Field still accepted in {target.line}, but removed in {coming.version.line}."
            return self._finding("later", coming, problem, "Plan to delete it.")
        if state.deprecation and (words := self._siblings[self._key].deprecated):
            advice = f"The reference says: “{_MARKER.sub('', words).rstrip('.')}”."
            return self._finding("later", state.deprecation, f"Field deprecated {since(state.deprecation)}.", advice)
        return None

    def alias_for(self) -> str | None:
        """The path, in lower case, of the field that this is an old name of."""
        field = self._siblings.get(self._key)
        alias = _ALIAS.search(field.deprecated) if field else None
        return f"{self._path.rpartition('.')[0]}.{alias[1]}".lower() if alias else None

    def _removed(self, removal: Event) -> Finding:
        line = removal.version.line
        problem = f"Field removed {'in' if removal.exact else 'by'} {line}."
        schemas_so_far = (schema for schema in self._history if schema.minor <= removal.version.minor)
        *_, before, after = (schema.siblings(self._path) or {} for schema in schemas_so_far)
        new = [name for name in after if name not in before]
        advice = f"Delete it. New beside it in {line}: {', '.join(new[:3])}." if new else "Delete it."
        if removal.source == "API spec":
            problem += " kubectl refuses the object, and other clients lose the value."
            return self._finding("breaks", removal, problem, advice)
        # The kubelet and kube-proxy both ignore fields that they do not know.
        return self._finding("review", removal, f"{problem} The component may start without it.", advice)

    def _unknown(self, added: Event | None) -> Finding | None:
        schema = self._schema
        if self._upgrade.is_named_after(schema.minor, self._key):
            return None
        problem = f"Not a field of {self._kind} in {minor_name(schema.minor)}"
        problem += f"; it first appears in {added.version.line}." if added else "."
        meant = None if added else nearest(self._key, self._siblings)
        advice = f"Did you mean {meant}?" if meant else "It is refused or ignored: see that it is in the right place."
        return Finding("review", self._subject, schema.minor, problem, advice, schema.url, source=schema.source)

    def _finding(self, severity: Severity, event: Event, problem: str, advice: str) -> Finding:
        upgrade = self._upgrade
        note = self._notes.get((self._key, event.step, event.version.minor))
        if note and (replacement := upgrade.catalog.lifecycle_of(note).replacement(upgrade.target)):
            advice = f"Use {replacement.name} instead."
        change = upgrade.change(note.change if note else None)
        return upgrade.finding(severity, event, problem, advice, self._subject)._replace(change=change)


def judge_unset(inventory: Inventory, upgrade: Upgrade) -> Iterator[Finding]:
    """A component's flags and its file add up, so a setting is unset only if neither has it."""
    for component in {settings.component for settings in inventory.of(*SETTINGS)}:
        own = [settings for settings in inventory.of(*SETTINGS) if settings.component == component]
        flags = {setting_name(flag.name) for flag in inventory.of("flag") if flag.component == component}
        files = [settings for settings in own if settings.kind == "configuration file"]
        # A command line with `--config` is only part of the settings.
        whole = files or [each for each in own if "config" not in each.settings and component not in WITH_SUBCOMMANDS]
        for name, event in _new_defaults(component, upgrade).items():
            is_set_by_flag = name in flags and (files or len(whole) == 1)
            # A page gives the flag's default, and a file's field may have another, under another name.
            if is_set_by_flag or event.commands or (files and event.source == "flag reference"):
                continue
            finding = _new_default_finding(event, component, upgrade)
            is_unused = cache(partial(_tunes_unused_feature, event.name, component, inventory, upgrade))
            for settings in whole:
                origin = None if files or len(whole) == 1 else settings.origin
                if name not in settings.settings and not is_unused(origin):
                    yield finding.at(settings)


def _tunes_unused_feature(
    name: str, component: str, inventory: Inventory, upgrade: Upgrade, origin: str | None
) -> bool:
    """`--audit-log-maxage` does nothing without `--audit-log-path`, or `--ipvs-scheduler` in another proxy mode.

    Where several files run the component, only the flags of one `origin` count.
    """
    if gate := _GATED_SETTINGS.get(name):
        is_turned_on = any(each.name == gate and each.enabled is not False for each in inventory.of("gate"))
        return not is_turned_on and upgrade.catalog.gate(gate).state_at(upgrade.target).default is False
    flags = (flag for flag in inventory.of("flag") if flag.component == component)
    given = {flag.name: flag.value for flag in flags if origin in (None, flag.origin)}
    page, path_flag = upgrade.flag_page(component), f"{name.rpartition('-')[0]}-path"
    if page and path_flag in page.flags:
        return path_flag not in given
    mode = name.lstrip("-").partition("-")[0]
    return mode in _OPTIONAL_PROXY_MODES and given.get("--proxy-mode", "") not in (mode, None)


def _new_defaults(component: str, upgrade: Upgrade) -> dict[str, Event]:
    """One event for a flag and its field, the field's if there is one."""
    events = [
        event
        for event in upgrade.catalog.events
        if event.step == "default-changed" and event.category in ("flag", "field")
        if component in event.components and upgrade.crosses(event)
    ]
    return {setting_name(event.name): event for event in sorted(events, key=lambda event: event.category == "field")}


def _new_default_finding(event: Event, component: str, upgrade: Upgrade) -> Finding:
    now = f"becomes {event.value}" if event.value else "changes"
    if event.value and event.was:
        now = f"goes from {event.was} to {event.value}"
    problem = f"Not set for {component}, and its default {now} in {event.version.line}."
    return upgrade.finding("review", event, problem, "Set it yourself if you rely on the old default.")
