"""Findings in those branches of a template that only older clusters take."""

from collections.abc import Iterable, Mapping, Sequence

from bot.check.finding import Finding
from bot.check.rules.charts import helm_allows
from bot.check.upgrade import Upgrade
from bot.check.usage import Branch, Condition
from bot.model.lifecycle import is_custom_api


def without_old_branches(
    findings: Iterable[Finding], branches: Mapping[str, Sequence[Branch]], upgrade: Upgrade
) -> list[Finding]:
    """Where a test of the version cannot be worked out, what the start rejects already counts as the old branch."""
    not_taken: dict[str, set[int]] = {file: set() for file in branches}
    undecided: dict[str, set[int]] = {file: set() for file in branches}
    for file, own in branches.items():
        for branch in own:
            holds = _holds(branch.condition, upgrade)
            if holds is False:
                not_taken[file].update(branch.whole_lines)
            elif holds is None and _hides_version(branch.condition):
                undecided[file].update(branch.whole_lines)

    def is_old(finding: Finding) -> bool:
        is_past = finding.severity == "review" and finding.minor <= upgrade.start.minor
        return finding.line in not_taken[finding.file] or (is_past and finding.line in undecided[finding.file])

    return [finding for finding in findings if finding.file not in branches or not is_old(finding)]


def _holds(condition: Condition, upgrade: Upgrade) -> bool | None:
    """On the target. None if it depends on anything else, such as a chart's values."""
    answers = {_holds(operand, upgrade) for operand in condition.operands}
    match condition.test:
        case "version":
            return helm_allows(condition.value, upgrade.target)
        case "serves":
            return _is_served(condition.value, upgrade)
        case "and" if False in answers:
            return False
        case "or" if True in answers:
            return True
        case "and" | "or" if None not in answers:
            return condition.test == "and"
        case "not" if None not in answers:
            return True not in answers
    return None


def _hides_version(condition: Condition) -> bool:
    return condition.test == "unknown version" or any(map(_hides_version, condition.operands))


def _is_served(name: str, upgrade: Upgrade) -> bool | None:
    """`name` is `policy/v1`, or `policy/v1/PodDisruptionBudget`."""
    api_version, _, kind = name.rpartition("/")
    if not kind[0].isupper():
        api_version, kind = name, ""
    if is_custom_api(api_version):
        return None
    minor = upgrade.target.minor
    if (spec := upgrade.spec) and spec.minor == minor:
        if not any(each.api_version == api_version and kind in ("", each.kind) for each in spec.kinds):
            return False
        # The spec also lists alphas and betas, which a cluster may have turned off.
        return None if "alpha" in api_version or "beta" in api_version else True
    removals = [each for each in upgrade.catalog.api_removals if not kind or each.kind in ("", kind)]
    if removed_in := [each.removed_in for each in removals if each.api_version == api_version]:
        return False if max(removed_in) <= minor else None
    replacements = (each for removal in removals for each in removal.replacements if each.name == api_version)
    return any(each.is_in(minor) for each in replacements) or None
