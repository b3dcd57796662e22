"""Which add-on a workload runs, and at which version. Files and clusters both ask here."""

import re
from collections.abc import Iterable, Mapping, Sequence

from bot.model.inventory import AddOn
from bot.model.projects import ANOTHER_PUBLISHER, Project, project_of_chart, project_of_image, project_of_labels
from bot.model.version import parse_project_version

_VERSION_LABEL = "app.kubernetes.io/version"
_MIRROR = re.compile("mirror|proxy|cache|remote|ecr-public")  # What people call a copy of a registry.


def add_ons_of_workload(name: str, labels: Mapping[str, str], images: Sequence[str]) -> list[tuple[AddOn, int]]:
    """Each with the position of its image. Labels count only where no image is known."""
    found = [(add_on, at) for at, image in enumerate(images) if (add_on := add_on_of(image, name, labels))]
    if images and not found and (add_on := _add_on_by_labels(labels, images)):
        return [(add_on, 0)]
    return found


def add_on_of(image: str, workload: str, labels: Mapping[str, str]) -> AddOn | None:
    """The workload's version label stands in where the image has only a digest."""
    folder, _, last = image.partition("@")[0].rpartition("/")
    name, _, tag = last.partition(":")
    project = project_of_image(f"{folder}/{name}", workload)
    if project is None:
        return None
    return AddOn(project.id, version_in(tag) or _labelled_version(project, labels))


def _add_on_by_labels(labels: Mapping[str, str], images: Iterable[str]) -> AddOn | None:
    """The tags may be a private build's, so only a label gives the version."""
    project = project_of_labels(labels)
    if project is None:
        return None
    paths = " ".join(f"/{image}" for image in images).replace("/", "-")
    if any(look_alike in paths for look_alike in project.other_images):
        return None
    return AddOn(project.id, _labelled_version(project, labels))


def _labelled_version(project: Project, labels: Mapping[str, str]) -> str:
    """Some charts, such as Kyverno's, put their own version into the label."""
    version, chart = labels.get(_VERSION_LABEL, ""), project.chart
    may_differ = chart and not (chart.same_version or chart.index_file)
    return "" if may_differ and labels.get("helm.sh/chart", "").endswith(f"-{version}") else version_in(version)


def version_in(tag: str) -> str:
    """Only the numbers, or nothing for a tag such as `latest`."""
    return str(parse_project_version(tag.lower()) or "")


def publisher_of(chart: str, address: str) -> str:
    """Which of the project's own repositories it is, if any. The address is not kept, as it may hold a password."""
    project, address = project_of_chart(chart), address.lower()
    if project is None or project.chart is None:
        return ""
    for own in project.chart.repositories:
        if own in address or address.strip("@/").removesuffix("-charts") == project.id:
            return own
    # Bitnami has charts of the same names as most projects'. A local name or a mirror may stand for anyone's.
    is_another = "bitnami" in address or ("://" in address and not _MIRROR.search(address))
    return ANOTHER_PUBLISHER if is_another else ""
