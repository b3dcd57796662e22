"""What `--json` prints with a `section:`: what was asked about, that section's keys, and the gaps."""

from collections.abc import Mapping, Sequence

from bot.errors import BadInput
from bot.render.slack import Json

_UPGRADE_KEYS = {
    "cluster": ("cluster",),
    "route": ("picks_patch", "hops", "bundled"),
    "urgent": ("urgent",),
    "apis": ("removed_apis",),
    "removed": ("departures",),
    "gates": ("gates", "turned_on"),
    "breaking": ("breaking",),
    "lost": ("fixes_lost",),
    "maybe-lost": ("fixes_unknown",),
    "issues": ("known_issues",),
    "bugs": ("other_bugs", "lesser_bugs"),
    "maybe-issues": ("possible_issues",),
    "cves": ("cves_fixed", "cves_open", "cves"),
    "undetermined": ("cves_unknown", "cves"),
    "fixes": ("fixes_gained",),
    "deprecations": ("deprecations", "inferred_deprecations", "departures"),
    "folded": ("set_aside",),
    "managed": ("folded",),
    "gaps": (),
}
_RISKS_KEYS = {
    "cves": ("cves_open", "cves_unpatched", "cves"),
    "issues": ("known_issues",),
    "maybe-issues": ("possible_issues",),
    "fixes": ("serious_fixes",),
    "undetermined": ("cves_unknown", "cves"),
    "managed": ("folded",),
    "accepted": ("accepted",),
}


def upgrade_section(document: Json, name: str) -> Json:
    """Each other project's notes are a section by that project's id."""
    projects = {each["project"]: each for each in document["projects"]}
    keys = _keys_of(name, _UPGRADE_KEYS | dict.fromkeys(projects, ("projects",)))
    part = _part(document, name, ("from", "to", "provider", "assumed", *keys))
    if name in projects:
        part["projects"] = [projects[name]]
    if "departures" in part:
        wanted = name == "deprecations"
        part["departures"] = [each for each in part["departures"] if (each["event"] == "deprecated") == wanted]
    return part


def risks_section(document: Json, name: str) -> Json:
    return _part(document, name, ("cluster", "version", "provider", "assumed", *_keys_of(name, _RISKS_KEYS)))


def release_section(document: Json, name: str) -> Json:
    return _part(document, name, ("version", "minor", "newly_on" if name == "on" else name))


def _keys_of(name: str, sections: Mapping[str, Sequence[str]]) -> Sequence[str]:
    if name not in sections:
        raise BadInput(f"There is no such section. There are: {', '.join(sections)}.")
    return sections[name]


def _part(document: Json, name: str, keys: Sequence[str]) -> Json:
    part = {key: document[key] for key in (*keys, "gaps") if key in document}
    if "cves" in part:  # It has the details of two sections' CVEs.
        wanted = name == "undetermined"
        part["cves"] = [cve for cve in part["cves"] if (cve["id"] in document["cves_unknown"]) == wanted]
    return {"section": name} | part
