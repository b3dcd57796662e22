"""Decides whether a cluster has the fix for a CVE that is in an add-on, such as ingress-nginx."""

import re

from bot.catalog.cves import FixStatus, cve_verdict
from bot.model.chosen import ChosenVersion
from bot.model.components import RunningAddOn
from bot.model.support import ANY_PATCH, Cve
from bot.model.version import ProjectVersion, parse_project_version

_PRERELEASE = re.compile(r"-(?:alpha|beta|rc)", re.I)


def add_ons_at_risk(cve: Cve, cluster: ChosenVersion) -> list[RunningAddOn]:
    """Each version of the CVE's project that the cluster's last scan showed."""
    return [each for each in cluster.scan.add_ons if each.project == cve.project_id] if cluster.scan else []


def cluster_verdict(cve: Cve, cluster: ChosenVersion) -> tuple[FixStatus, tuple[RunningAddOn, ...]]:
    """The version that is worst off speaks for the cluster. Also returns all that stand as it does."""
    verdicts = {add_on: add_on_verdict(cve, add_on.version) for add_on in add_ons_at_risk(cve, cluster)}
    if not verdicts:
        return _not_seen(cve, cluster), ()
    worst = min(verdicts.values(), key=lambda verdict: ("no", "unknown", "yes").index(verdict.answer))
    return worst, tuple(add_on for add_on, verdict in verdicts.items() if verdict.answer == worst.answer)


def _not_seen(cve: Cve, cluster: ChosenVersion) -> FixStatus:
    if cluster.scan and cluster.scan.has_every_add_on:
        return FixStatus("yes", None, f"It is in {cve.project}, which the last scan did not find.")
    if cluster.scan:
        reason = f"It is in {cve.project}. The last scan shows none, but it was partial or made by an older k8snotes."
        return FixStatus("unknown", None, reason)
    return cve_verdict(cve, cluster.version)


def add_on_verdict(cve: Cve, written: str) -> FixStatus:
    """`written` is the add-on's version as its image or label gives it."""
    version = parse_project_version(written)
    if version is None:
        if cve.status == "unfixed" and not (cve.project_fixed or cve.project_affected):
            return FixStatus("no", None, "The CVE feed lists it as unfixed.")
        return FixStatus("unknown", None, f"The scan could not tell the version of {cve.project}.")
    if str(version) == version.line:  # A tag such as `1.11` may be any patch of that line.
        first, last = (_verdict(cve, ProjectVersion((*version.numbers, patch))) for patch in (0, ANY_PATCH))
        if first.answer != last.answer:
            return FixStatus("unknown", None, f"That depends on the patch of {cve.project} {version}.")
        return first
    if version in cve.project_fixed and _PRERELEASE.search(written):
        return FixStatus("unknown", None, f"It was fixed in {cve.project} {version}, which {written} came before.")
    return _verdict(cve, version)


def _verdict(cve: Cve, version: ProjectVersion) -> FixStatus:
    name, fixes, spans = cve.project, cve.project_fixed, cve.project_affected
    # Each fix ends its own line's range, though `< v1.14.3` read alone would take in a patched 1.13.7.
    own = next((fix for fix in fixes if fix.line == version.line), None)
    if own and version >= own:
        return FixStatus("yes", None, f"It was fixed in {name} {own}.", own)
    if spans and all(span.first and version < span.first for span in spans):
        if fixes and version.line != min(span.first for span in spans if span.first).line:
            return FixStatus("unknown", None, f"The advisory does not mention {name} {version.line}.")
        return FixStatus("yes", None, f"The flaw began in a later version of {name}.")
    if own:
        return FixStatus("no", None, f"The first patch of {name} {version.line} with the fix is {own}.", own)

    # An open end, as in `>= v1.8.0`, reaches only as far as the fix.
    is_after_fixes = bool(fixes) and version > fixes[-1]
    listed = any(span.holds(version) and (span.last or not is_after_fixes) for span in spans)
    later = next((fix for fix in fixes if fix > version), None)
    if listed and later:
        reason = f"No patch of {name} {version.line} is known to fix it. The nearest fix is in {later}."
        return FixStatus("no", None, reason, later)
    if listed:
        return FixStatus("no", None, f"The advisory lists {name} {version} as affected, and names no fix for it.")
    if is_after_fixes:
        return FixStatus("yes", None, f"It was fixed in {name} {fixes[-1]}.", fixes[-1])
    if cve.status == "unfixed" and not fixes:
        return FixStatus("no", None, "The CVE feed lists it as unfixed.")
    if spans and not fixes and cve.status != "open" and all(span.last and version >= span.last for span in spans):
        return FixStatus("yes", None, f"{name} {version} is newer than all that the advisory lists as affected.")
    return FixStatus("unknown", None, f"The advisory does not say whether {name} {version} is affected.", later)
