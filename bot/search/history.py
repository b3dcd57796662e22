"""What the catalog knows of one flag, gate, metric or API, by name."""

import re
from collections.abc import Sequence
from functools import cached_property

from bot.catalog.removals import RemovedApi, with_replacement
from bot.model.catalog import Catalog
from bot.model.lifecycle import ApiRemoval, Event

_PUNCTUATION = re.compile(r"[\W_]+")


def letters(name: str) -> str:
    return _PUNCTUATION.sub("", name).lower()


class History:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def events(self, name: str) -> Sequence[Event]:
        """Oldest first, whatever the name's case and separators. An API is also found by its version or kind."""
        return self._by_letters.get(letters(name), ())

    def named(self, name: str) -> list[Event]:
        """Of exactly that spelling."""
        return [event for event in self.events(name) if event.name == name]

    def replacements(self, events: Sequence[Event]) -> list[str]:
        """The names that replaced the one with those events in turn, ending with the one to use today."""
        for event in events:
            lifecycle = self._catalog.lifecycle_of(event)
            if current := lifecycle.replacement():
                if lifecycle.category == "api":
                    return [current.name]
                chain = [each.name for each in reversed(lifecycle.replacements)]
                return chain[: chain.index(current.name) + 1]
        return []

    def came_back_after(self, event: Event) -> bool:
        """Whether the name was added again later. An event that names no program may be about any program's."""
        if event.components:
            return self._catalog.lifecycle_of(event).came_back_after(event.version)
        return any(each.came_back_after(event.version) for each in self._catalog.lifecycles_named(event.name))

    def with_current_advice(self, events: Sequence[Event]) -> list[Event]:
        """A rename stays as it happened. Any other event that gives advice now names what to use today."""
        return [
            with_replacement(self._catalog, event) if event.replacement and event.step != "renamed" else event
            for event in events
        ]

    def removed_api(self, removal: ApiRemoval, kind: str = "") -> RemovedApi:
        """`kind` picks the replacement where a whole API version was removed."""
        return RemovedApi(removal, self._catalog.api(removal.api_version, removal.kind or kind).replacement())

    def removals(self, api_version: str, kind: str) -> list[ApiRemoval]:
        """Of that kind, in any case and number, or of every kind if it is empty."""
        known = self._catalog.api_removals
        found = [removal for removal in known if removal.api_version == api_version]
        if "/" not in api_version and kind:  # client-go's errors name no group.
            found += [removal for removal in known if removal.kind and removal.api_version.endswith(f"/{api_version}")]
        named = [removal for removal in found if not kind or _is_kind(kind, removal.kind)]
        return named or [removal for removal in found if not removal.kind]

    def retired(self, kinds: Sequence[str]) -> list[ApiRemoval]:
        """Those that nothing replaces, by the guide. A note may remove a version and not name its successor."""
        in_guide = [each for each in self._catalog.api_removals if each.source == "deprecation guide"]
        final = [each for each in in_guide if not each.replacements]
        return [each for each in final if any(_is_kind(kind, each.kind) for kind in kinds)]

    @cached_property
    def _by_letters(self) -> dict[str, list[Event]]:
        found: dict[str, list[Event]] = {}
        for event in self._catalog.events:
            names = {event.name}
            if event.category == "api":
                api_version, _, kind = event.name.partition(" ")
                names |= {api_version, kind, kind + api_version} - {""}
            elif event.category == "field":  # `Kind.spec.some.field`, by any end of its path.
                path = event.name.split(".")
                names |= {".".join(path[start:]) for start in range(1, len(path))}
            for name in {letters(name) for name in names}:
                found.setdefault(name, []).append(event)
        return found


def _is_kind(typed: str, kind: str) -> bool:
    kind = kind.lower()
    return typed.lower() in (kind, f"{kind}s", f"{kind}es", f"{kind[:-1]}ies", kind.removesuffix("s"))
