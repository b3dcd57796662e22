"""How a CVE is shown."""

from typing import Any

from bot.model.components import describe
from bot.model.support import ANY_PATCH, Affected, Cve
from bot.render.answer import Line, bold, joined, link
from bot.render.markdown import excerpt
from bot.reports.risks import Exposure

_TITLE_LENGTH = 110


def cve_line(cve: Cve) -> Line:
    """Its linked id, severity and title."""
    whose = f", {_project_of(cve)}" if cve.separate else ""
    title = excerpt(cve.title.rstrip(". "), _TITLE_LENGTH)
    return [link(cve.id, cve.url), f" ({cve.severity or 'unrated'}{whose}) ", title]


def _project_of(cve: Cve) -> str:
    return f"in {cve.project}, a separate project" if cve.project else "in a separate project"


def cve_facts(cve: Cve) -> Line:
    """Its severity, and the affected and the fixed versions."""
    affected = ", ".join(map(_affected_range, reversed(cve.affected)))
    components = f"{', '.join(cve.components)} " if cve.components else ""
    fixed = ", ".join(map(str, reversed(cve.fixed)))
    return joined(
        [
            bold(f"{cve.severity} severity") if cve.severity else "Severity not stated",
            f"{_project_of(cve)}, with versions of its own" if cve.separate else "",
            f"affects {components}{affected}" if affected else "",
            f"fixed in {fixed}" if fixed else _no_fix(cve),
            link("advisory" if cve.announced else "source", cve.url),
        ]
    )


def exposure_line(exposure: Exposure) -> Line:
    """The CVE, and what to do about it or why that is not known."""
    where = f" · in {describe(exposure.on)}" if exposure.on else ""
    if exposure.verdict.answer == "unknown":
        return [cve_line(exposure.cve), where, f". {exposure.verdict.reason}"]
    return [cve_line(exposure.cve), where, " · ", remedy(exposure)]


def remedy(exposure: Exposure) -> Line:
    fixed = exposure.verdict.first_fixed
    if exposure.verdict.answer == "yes":
        return f"fixed in {fixed}" if fixed else "not affected"
    if exposure.patch:
        return bold(f"fixed in {fixed}")
    if fixed:
        return f"no patch exists for {exposure.version.line}; fixed in {fixed}"
    return "no patch exists" if exposure.cve.unpatched else "a fix exists, but its release is not named"


def exposure_json(exposure: Exposure) -> dict[str, Any]:
    cve, verdict = exposure.cve, exposure.verdict
    return {
        "id": cve.id,
        "title": cve.title,
        "url": cve.url,
        "severity": cve.severity,
        "answer": verdict.answer,
        "first_fixed": str(verdict.first_fixed) if verdict.first_fixed else None,
        "reason": verdict.reason,
        "on": [str(part) for part in exposure.on],
        "status": cve.status,
        "separate": cve.separate,
        "project": cve.project or None,
    }


def _no_fix(cve: Cve) -> str:
    said = {"fixed": "fixed, though no release is named", "unfixed": "unfixed", "open": "still open, with no fix named"}
    return "" if cve.separate else said.get(cve.status or "", "no fixed release is named")


def _affected_range(span: Affected) -> str:
    first, last = span.first, span.last
    if last is None:
        return f"{first} and later" if first else "every version"
    end = f"{last.line}.x" if last.patch == ANY_PATCH else str(last)
    if first is None:
        return f"{end} and earlier"
    return end if first == last else f"{first}–{end}"
