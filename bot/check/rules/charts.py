"""The Kubernetes versions that a chart's `kubeVersion` lets Helm install it on."""

import re

from bot.check.finding import Finding
from bot.check.upgrade import Upgrade
from bot.model.version import Version

_KUBE_VERSION = "https://helm.sh/docs/topics/charts/#the-kubeversion-field"
_HYPHEN_RANGE = re.compile(r"(\S+) +- +(\S+)")
_COMPARISON = re.compile(
    r"[ ,]*(?P<sign>[<>!]=|=[<>]|~>|[<>=~^])? *v?(?P<numbers>[\dxX*]{1,9}(?:\.[\dxX*]{1,9}){0,2})"
    r"(?P<prerelease>-[\w.-]+)?(?:\+[\w.-]+)?[ ,]*",
    re.ASCII,
)


def judge_kube_version(allowed: str, upgrade: Upgrade) -> Finding | str | None:
    start, target = upgrade.start, upgrade.target
    fits = helm_allows(allowed, target)
    if fits is None:
        return "A chart's kubeVersion could not be read, so it was not checked."
    if fits:
        return None
    minor = target.minor
    while minor > start.minor and not helm_allows(allowed, max(start, Version(minor - 1))):
        minor -= 1
    problem = f"The chart allows only “{allowed}”, so Helm refuses to install or upgrade it on {target.line}."
    problem += upgrade.already(minor)
    advice = f"Try the chart on {target.line}, and widen the range."
    verify = f"helm template --kube-version {target} CHART"
    return Finding(
        "breaks", "kubeVersion", minor, problem, advice, _KUBE_VERSION, source="documentation", verify=verify
    )


def helm_allows(constraint: str, version: Version) -> bool | None:
    """None if it is not valid. Helm's syntax is neither pip's nor npm's: it has commas, `!=`, `||`, `~` and `^`."""
    fits = False
    for alternative in _HYPHEN_RANGE.sub(r">=\1 <=\2", constraint).split("||"):
        comparisons = list(_COMPARISON.finditer(alternative))
        if not comparisons or "".join(each[0] for each in comparisons) != alternative:
            return None
        fits |= all(_holds(each, (1, version.minor, version.patch)) for each in comparisons)
    return fits


def _holds(comparison: re.Match[str], version: tuple[int, int, int]) -> bool:
    """Only the numbers that are given count, so `<=1.32` and `1.32.x` both allow 1.32.9."""
    numbers = re.split(r"[xX*]", comparison["numbers"])[0].split(".")
    bound = tuple(int(number) for number in numbers if number)
    own = version[: len(bound)]
    # A release comes after its pre-releases, so 1.33.0 is above `1.33.0-0`.
    is_above = own > bound or (own == bound and len(bound) == 3 and bool(comparison["prerelease"]))
    is_below = own < bound
    match comparison["sign"]:
        case ">":
            return is_above
        case "<":
            return is_below
        case ">=" | "=>":
            return not is_below
        case "<=" | "=<":
            return not is_above
        case "!=":
            return is_above or is_below
        case "~" | "~>":
            return not is_below and own[:2] == bound[:2]
        case "^":
            return not is_below and own[:1] == bound[:1]
    return not (is_above or is_below)
