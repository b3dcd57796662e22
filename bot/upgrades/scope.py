"""Which changes an answer shows."""

from dataclasses import dataclass

from bot.model.change import Change


@dataclass(frozen=True, slots=True)
class Scope:
    """Any of the SIGs, and any of the components. Empty means all."""

    sigs: tuple[str, ...] = ()
    components: tuple[str, ...] = ()

    def holds(self, change: Change) -> bool:
        return (not self.sigs or any(sig in self.sigs for sig in change.sigs)) and (
            not self.components or any(component in self.components for component in change.traits.components)
        )

    def __bool__(self) -> bool:
        return bool(self.sigs or self.components)

    def __str__(self) -> str:
        """The filters as they are typed."""
        filters = {"sig": self.sigs, "component": self.components}
        return " ".join(f"{name}:{','.join(values)}" for name, values in filters.items() if values)


class Sieve:
    """Keeps the changes in scope, each only the first time, and sets aside those that a provider deals with."""

    def __init__(self, scope: Scope, managed: bool) -> None:
        self._scope = scope
        self._managed = managed
        self._seen: set[str] = set()
        self.folded: list[Change] = []
        self.out_of_scope = 0

    def keeps(self, change: Change) -> bool:
        if change.id in self._seen:
            return False
        self._seen.add(change.id)
        if not self._scope.holds(change):
            self.out_of_scope += 1
            return False
        if self._managed and change.traits.self_hosted_only:
            self.folded.append(change)
            return False
        return True
