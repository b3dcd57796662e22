"""The version that a user meant by a word."""

from collections.abc import Collection
from datetime import date, datetime

from msgspec import Struct

from bot.model.components import CONTROL_PLANE, RunningComponent, ScanSummary
from bot.model.projects import project_named
from bot.model.version import Version
from bot.model.watch import Watch


class ChosenVersion(Struct, frozen=True):
    version: Version
    provider: str | None = None  # One of PROVIDERS.
    assumed: str | None = None  # A sentence for the answer, where the word left something open.
    cluster: str | None = None
    recorded: datetime | None = None  # When the cluster's version was last set.
    end_of_life: date | None = None  # The user's own date for the cluster.
    components: tuple[RunningComponent, ...] = ()  # Known only for a cluster that was scanned.
    scan: ScanSummary | None = None  # Likewise.

    @classmethod
    def of(cls, watch: Watch) -> "ChosenVersion":
        return cls(
            watch.version,
            watch.provider,
            cluster=watch.name,
            recorded=watch.updated,
            end_of_life=watch.end_of_life,
            components=watch.components,
            scan=watch.scan,
        )

    @property
    def unused(self) -> tuple[str, ...]:
        """The topics, such as "windows", that its last scan saw it not to use."""
        return self.scan.unused if self.scan else ()

    def running_parts(self, named: Collection[str]) -> list[RunningComponent]:
        """What a bug in the named components is judged by, the oldest first.

        The control plane stands for any component that no scan showed, and for those that run its version.
        """
        parts = [component for component in self.components if component.name in named]
        control_plane = RunningComponent(CONTROL_PLANE, self.version)
        if all(part.version == self.version for part in parts):
            return [control_plane]
        if set(named) - {part.name for part in parts}:
            parts.append(control_plane)
        return sorted(parts, key=lambda part: part.version)

    @property
    def word(self) -> str:
        """What to type, or put in a button, to choose it again."""
        if self.cluster:
            return self.cluster
        return f"{self.version}-{self.provider.lower()}" if self.provider else str(self.version)

    @property
    def picks_patch(self) -> bool:
        """Whether the cluster can choose its patch. On EKS it chooses only a minor."""
        provider = project_named(self.provider or "")
        return provider is None or provider.picks_patch

    @property
    def running(self) -> str:
        return f"{self.provider} {self.version}" if self.provider else str(self.version)

    def __str__(self) -> str:
        return f"{self.cluster} ({self.running})" if self.cluster else self.running
