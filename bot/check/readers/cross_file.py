"""What can be told only once every file has been read, since one object may refer to another in any file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from msgspec.structs import replace

from bot.check.readers.add_ons import publisher_of
from bot.check.readers.budgets import Budget, WorkloadIndex
from bot.check.usage import FileLine, Inventory, Usage

_RETAGGED = "a Kustomization gives this image another tag"
_DEFAULT = "this is a variable's default, which may be overridden"


class TerraformValue(NamedTuple):
    """A version that a variable or a local value has."""

    text: str
    location: FileLine
    is_default: bool


@dataclass(slots=True)
class CrossFile:
    workloads: WorkloadIndex = field(default_factory=WorkloadIndex)
    budgets: list[tuple[Usage, Budget]] = field(default_factory=list)
    repositories: dict[str, set[str]] = field(default_factory=dict)  # The addresses of HelmRepositories, by name.
    charts: list[tuple[Usage, str]] = field(default_factory=list)  # Each with the name of its HelmRepository.
    images: list[Usage] = field(default_factory=list)  # The add-ons that workloads run.
    retagged: set[str] = field(default_factory=set)  # The add-ons whose tags a Kustomization sets.
    variable_charts: list[tuple[Usage, str]] = field(default_factory=list)  # Each with the reference to its version.
    values: dict[tuple[PurePath, str], list[TerraformValue]] = field(default_factory=dict)  # By folder and reference.

    def add_to(self, inventory: Inventory) -> None:
        for usage, budget in self.budgets:
            if limit := budget.limit(self.workloads):
                inventory.add(replace(usage, name=limit))
        for chart, source in self.charts:
            publishers = {publisher_of(chart.name, address) for address in self.repositories.get(source, [source])}
            # Two clusters' folders may give one name to different repositories.
            inventory.add(replace(chart, repository=publishers.pop() if len(publishers) == 1 else ""))
        for image in self.images:
            inventory.add(replace(image, uncertainty=_RETAGGED) if image.name in self.retagged else image)
        for chart, reference in self.variable_charts:
            for usage in list(self._at_each_value(chart, reference)) or [chart]:
                inventory.add(usage)

    def _at_each_value(self, chart: Usage, reference: str) -> Iterator[Usage]:
        """A folder is one Terraform module. The finding goes where the version is written."""
        values = self.values.get((PurePath(chart.origin).parent, reference), [])
        for value in [each for each in values if not each.is_default] or values:
            uncertainty = _DEFAULT if value.is_default else chart.uncertainty
            yield replace(chart, value=value.text, location=value.location, uncertainty=uncertainty)
