"""Which CVEs a version is exposed to."""

from typing import NamedTuple

from bot.catalog.cves import Verdict, cve_verdict, worst_first
from bot.model.catalog import Catalog
from bot.model.support import Cve
from bot.model.version import Version


class Exposure(NamedTuple):
    cve: Cve
    version: Version
    verdict: Verdict

    @property
    def patch(self) -> Version | None:
        """The patch of the version's own line that has the fix."""
        fixed = self.verdict.first_fixed
        return fixed if fixed and fixed.minor == self.version.minor else None


def exposures(catalog: Catalog, version: Version, answer: str) -> list[Exposure]:
    """The CVEs for which "does it have the fix?" has that answer, the worst first."""
    found = [Exposure(cve, version, cve_verdict(cve, version)) for cve in catalog.cves]
    return sorted((item for item in found if item.verdict.answer == answer), key=_order)


def _order(exposure: Exposure) -> tuple[object, ...]:
    """What nobody can fix comes after what a newer release mends, and last is what no version could settle."""
    cve = exposure.cve
    return not (cve.fixed or cve.affected), exposure.verdict.first_fixed is None, worst_first(cve)
