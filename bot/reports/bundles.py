"""What one version ships with, and where on a route etcd moves to a new minor."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from bot.model.catalog import Catalog
from bot.model.version import Version
from bot.reports.bundled import Bump, bundled_at, find_bumps


class Bundle(NamedTuple):
    project: str
    version: str
    url: str
    source: Literal["dependencies", "note"]
    caveat: str


class EtcdStep(NamedTuple):
    minor: int  # Of Kubernetes.
    before: Bump
    after: Bump

    @property
    def guide(self) -> str:
        major, minor = self.after.number[:2]
        return f"https://etcd.io/docs/v{major}.{minor}/upgrades/upgrade_{major}_{minor}/"


def bundles(catalog: Catalog, version: Version) -> list[Bundle]:
    found = []
    for project, bumps in find_bumps(catalog.changes).items():
        bump = bundled_at(catalog, project, bumps, version)
        if bump and bump.change:
            caveat = "That is the highest that a note names. Some updates have no note."
            found.append(Bundle(project, str(bump), bump.url, "note", caveat))
        elif bump:
            caveat = f"That is as of the newest patch of {version.line}. An earlier patch may have an older one."
            earlier = version < catalog.notes_up_to.get(version.minor, version)
            found.append(Bundle(project, str(bump), bump.url, "dependencies", caveat if earlier else ""))
    return found


def etcd_steps(catalog: Catalog, stops: Sequence[Version]) -> list[EtcdStep]:
    bumps = find_bumps(catalog.changes)["etcd"]
    known = [(stop, bump) for stop in stops if (bump := bundled_at(catalog, "etcd", bumps, stop))]
    return [
        EtcdStep(stop.minor, before, after)
        for (_, before), (stop, after) in pairwise(known)
        if after.number[:2] > before.number[:2]
    ]
