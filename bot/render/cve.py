"""How a CVE is shown."""

from typing import Any

from bot.model.components import describe
from bot.model.support import ANY_PATCH, Affected, AffectedProject, Cve
from bot.render.answer import Block, Line, Text, bold, joined, link
from bot.render.markdown import excerpt, note_spans
from bot.reports.risks import Exposure

_TITLE_LENGTH = 110
_MITIGATION_LENGTH = 1200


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
    if cve.separate:
        affected = ", ".join(map(_affected_range, reversed(cve.project_affected)))
        components = f"{cve.project} "
        fixed = f"{cve.project} {', '.join(map(str, reversed(cve.project_fixed)))}" if cve.project_fixed else ""
    return joined(
        [
            bold(f"{cve.severity} severity") if cve.severity else "Severity not stated",
            f"{_project_of(cve)}, with versions of its own" if cve.separate else "",
            "Windows nodes only" if cve.windows_only else "",
            f"affects {components}{affected}" if affected else "",
            f"fixed in {fixed}" if fixed else _no_fix(cve),
            link("advisory" if cve.announced else "source", cve.url),
        ]
    )


def mitigation_line(cve: Cve, label: str = "Mitigation") -> Line:
    """A short one keeps its steps and commands on their own lines. Empty if the advisory gives none."""
    if not cve.mitigation:
        return ""
    if len(cve.mitigation) <= _MITIGATION_LENGTH:
        return [bold(f"{label}:"), "\n" if "\n" in cve.mitigation else " ", note_spans(cve.mitigation)]
    return [bold(f"{label}:"), " ", excerpt(cve.mitigation, _MITIGATION_LENGTH), " ", link("advisory", cve.url)]


def mitigation_blocks(cve: Cve, label: str = "Mitigation") -> list[Block]:
    return [Text(mitigation_line(cve, label))] if cve.mitigation else []


def exposure_line(exposure: Exposure) -> Line:
    """The CVE, and what to do about it or why that is not known."""
    where = f" · in {describe(exposure.on)}" if exposure.on else ""
    if exposure.verdict.answer == "unknown":
        return [cve_line(exposure.cve), where, f". {exposure.verdict.reason}"]
    return [cve_line(exposure.cve), where, " · ", remedy(exposure)]


def remedy(exposure: Exposure) -> Line:
    fixed = exposure.verdict.first_fixed
    if add_on_fix := exposure.verdict.add_on_fix:
        return bold(f"fixed in {exposure.cve.project} {add_on_fix}")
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
        "first_fixed": str(verdict.fix) if verdict.fix else None,
        "reason": verdict.reason,
        "on": [str(part) for part in exposure.on],
        "status": cve.status,
        "separate": cve.separate,
        "project": cve.project or None,
        "mitigation": cve.mitigation or None,
    }


def _no_fix(cve: Cve) -> str:
    said = {"fixed": "fixed, though no release is named", "unfixed": "unfixed", "open": "still open, with no fix named"}
    if cve.separate and cve.status != "unfixed":
        return ""  # Its advisory may name a fix in words that were not understood.
    return said.get(cve.status or "", "no fixed release is named")


def _affected_range(span: Affected | AffectedProject) -> str:
    first, last = span.first, span.last
    if last is None:
        return f"{first} and later" if first else "every version"
    end = f"{last.line}.x" if str(last).endswith(f".{ANY_PATCH}") else str(last)
    if isinstance(span, AffectedProject) and span.excludes_last:
        return f"{first} to before {end}" if first else f"before {end}"
    if first is None:
        return f"{end} and earlier"
    return end if first == last else f"{first}–{end}"
