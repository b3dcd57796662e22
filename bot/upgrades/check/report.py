"""Checks files against an upgrade."""

from collections import Counter
from collections.abc import Iterable, Sequence

from bot.catalog.coverage import gaps, unread_guide
from bot.catalog.gates import Gates
from bot.model.catalog import Catalog
from bot.model.version import Version
from bot.upgrades.check.apis import is_custom, judge_resources, judge_switched
from bot.upgrades.check.defaults import judge_unset
from bot.upgrades.check.finding import WORST_FIRST, Finding, Report, Upgrade
from bot.upgrades.check.flags import judge_flags
from bot.upgrades.check.gates import judge_gates
from bot.upgrades.check.inventory import UNNAMED, Inventory, spoken
from bot.upgrades.check.mentions import Mentions, noted_names
from bot.upgrades.check.notes import judge_choices
from bot.upgrades.check.reading import File, read_files

_NAMES_SHOWN = 10


def check(catalog: Catalog, start: Version, target: Version, files: Iterable[File]) -> Report:
    """Raises BadInput for input that is empty, binary or past a limit."""
    upgrade = Upgrade(catalog, start, target)
    return judge(read_files(files, noted_names(catalog, upgrade.changes)), upgrade)


def judge(inventory: Inventory, upgrade: Upgrade) -> Report:
    catalog, start, target = upgrade.catalog, upgrade.start, upgrade.target
    mentions, gates = Mentions(upgrade), Gates(catalog)
    findings, unknown_gates = judge_gates(inventory, gates, upgrade)
    findings += judge_resources(inventory.resources, upgrade)
    findings += judge_switched(inventory.switched, upgrade)
    findings += judge_flags(inventory.flags, upgrade)
    findings += mentions.judge_flags(inventory.flags)
    findings += mentions.judge_words(inventory.words)
    findings += judge_choices(inventory.choices, upgrade)
    findings += judge_unset(inventory, upgrade)
    findings = _worst_of_each(findings)
    cited = {finding.verdict.change.id for finding in findings if finding.verdict.change}
    missing = gaps(catalog, start, target) + (gates.gaps(start.minor, target.minor) if inventory.gates else [])
    unchecked = _unchecked(inventory, findings, unknown_gates, target)
    unchecked += unread_guide(catalog) if inventory.resources else []
    unsettled = [change for change in upgrade.changes if change.urgent and change.id not in cited]
    return Report(start, target, findings, _recognised(inventory), unchecked, _caveats(inventory), missing, unsettled)


def _worst_of_each(findings: list[Finding]) -> list[Finding]:
    findings.sort(key=lambda f: (WORST_FIRST.index(f.verdict.severity), f.file, f.line, f.verdict.subject))
    worst: dict[tuple[str, int, str], Finding] = {}
    for finding in findings:
        worst.setdefault((finding.file, finding.line, finding.verdict.subject), finding)
    return list(worst.values())


def _recognised(inventory: Inventory) -> list[str]:
    counts = Counter({"object": sum(not resource.last_applied for resource in inventory.resources)})
    counts.update(f"{settings.component} configuration" for settings in inventory.settings if settings.is_file)
    counts.update(f"{flag.component} flag".strip() for flag in inventory.flags)
    counts["feature gate"] = len(inventory.gates)
    counts["Prometheus rule"] = inventory.rules
    counts["name from the notes"] = 0 if counts.total() else sum(word.is_distinctive for word in inventory.words)
    return [_counted(count, noun) for noun, count in counts.items() if count]


def _unchecked(inventory: Inventory, findings: list[Finding], unknown_gates: list[str], target: Version) -> list[str]:
    sentences = []
    if inventory.scanned:
        sentences.append(
            f"Not valid YAML, so only scanned for identifiers: {_listed(inventory.scanned)}. "
            "If it is a chart, check the output of helm template."
        )
    with_findings = {finding.file for finding in findings}
    if unrecognised := [file for file in inventory.unrecognised if file not in with_findings]:
        sentences.append(f"Nothing was recognised, and so nothing checked, in {_listed(unrecognised)}.")
    if inventory.binary:
        sentences.append(f"Binary, so not read: {_listed(inventory.binary)}.")
    if inventory.untyped:
        places = [f"{place.file}:{place.line}" for place in inventory.untyped]
        sentences.append(f"No API version and kind could be read for the object at {_listed(places)}.")
    if unknown_gates:
        sentences.append(f"In no list or note for {target.line}, so not checked: {_listed(unknown_gates, 30)}.")
    judged = {finding.verdict.subject for finding in findings}
    used = {f"{r.api_version} {r.kind}" for r in inventory.resources if _is_served_alpha(r.api_version)}
    if alphas := sorted(used - judged):
        sentences.append(f"An alpha API may go without a note, so see that {target.line} serves {_listed(alphas)}.")
    if unnamed := sum(flag.component == UNNAMED and flag.name != "--feature-gates" for flag in inventory.flags):
        sentences.append(f"No program is named for {_counted(unnamed, 'flag')}. Put its name first to be sure.")
    return sentences


def _caveats(inventory: Inventory) -> list[str]:
    sentences = []
    if any(flag.name != "--feature-gates" for flag in inventory.flags):
        sentences.append("Upstream lists no flags, so a removed flag is found only if a note names it.")
    if inventory.other_programs:
        sentences.append("The flags and gates of programs other than Kubernetes' own were not checked.")
    files = {settings.component for settings in inventory.settings if settings.is_file}
    for component in sorted({s.component for s in inventory.settings if "config" in s.names} - files - {"kubectl"}):
        sentences.append(f"The file that {component} reads with --config was not given, so it was not checked.")
    if custom := {r.kind for r in inventory.resources if is_custom(r.api_version)}:
        sentences.append(f"The versions of custom resources ({_counted(len(custom), 'kind')}) were not checked.")
    return sentences


def _is_served_alpha(api_version: str) -> bool:
    """kube-proxy's file is left out: it has been alpha from the start."""
    return "alpha" in api_version and not is_custom(api_version) and not api_version.startswith("kubeproxy.")


def _counted(count: int, noun: str) -> str:
    head, of, tail = noun.partition(" from ")
    return f"{count:,} {head}{'s' * (count != 1)}{of}{tail}"


def _listed(names: Sequence[str], most: int = _NAMES_SHOWN) -> str:
    return ", ".join(map(spoken, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")
