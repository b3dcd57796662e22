"""What can be told only once every file has been read, since one object may refer to another in any file."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from bot.check.readers.add_ons import publisher_of
from bot.check.readers.budgets import Budget, WorkloadIndex
from bot.check.usage import Inventory, Usage
from bot.model.projects import project_of_chart

_RETAGGED = "another object gives its image another tag"


@dataclass(slots=True)
class CrossFile:
    workloads: WorkloadIndex = field(default_factory=WorkloadIndex)
    budgets: list[tuple[Usage, Budget]] = field(default_factory=list)
    repositories: dict[str, set[str]] = field(default_factory=dict)  # The addresses of HelmRepositories, by name.
    charts: list[tuple[Usage, str]] = field(default_factory=list)  # Each with the name of its HelmRepository, if any.
    chart_sources: set[str] = field(default_factory=set)  # The names of OCIRepositories and HelmCharts.
    chart_references: list[Usage] = field(default_factory=list)  # Each is named after the source that it refers to.
    images: list[Usage] = field(default_factory=list)  # The add-ons that workloads run.
    retagged: set[str] = field(default_factory=set)  # The add-ons whose tags are set apart from their manifests.

    def add_to(self, inventory: Inventory) -> None:
        for usage, budget in self.budgets:
            if limit := budget.limit(self.workloads):
                inventory.add(replace(usage, name=limit))
        for chart, source in self.charts:
            if source:
                publishers = {publisher_of(chart.name, address) for address in self.repositories.get(source, [source])}
                # Two clusters' folders may give one name to different repositories.
                chart = replace(chart, repository=publishers.pop() if len(publishers) == 1 else "")
            project = project_of_chart(chart.name)
            inventory.add(replace(chart, uncertainty=_RETAGGED) if project and project.id in self.retagged else chart)
        for reference in self.chart_references:
            if reference.name not in self.chart_sources:
                inventory.add(replace(reference, kind="chart") if project_of_chart(reference.name) else reference)
        for image in self.images:
            inventory.add(replace(image, uncertainty=_RETAGGED) if image.name in self.retagged else image)
