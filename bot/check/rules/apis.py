"""Objects of API versions that are no longer served."""

from collections.abc import Iterable, Iterator
from functools import cache, partial

from bot.check.finding import Finding
from bot.check.upgrade import Upgrade, nearest, since
from bot.check.usage import ClusterObjects, Usage
from bot.model.lifecycle import ApiRemoval, Lifecycle, group_of, maturity
from bot.model.version import Version, minor_name

_PATCH_TARGET = "it is the target of a patch, which Kustomize skips without a word once the object has a newer version"


def judge_resources(resources: Iterable[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    finding = cache(partial(_finding, upgrade=upgrade))
    previous = None
    for resource in resources:
        # An object's last-applied annotation comes right after the object, and most often names the same version.
        is_repeat = previous == (resource.name, resource.origin)
        previous = resource.name, resource.origin
        found = finding(resource.api_version, resource.object_kind)
        if found is None:
            continue
        is_annotation_in_file = resource.last_applied and not isinstance(resource.location, ClusterObjects)
        if is_annotation_in_file and is_repeat:
            continue
        if resource.last_applied and found.severity == "breaks" and found.minor <= upgrade.start.minor:
            # The cluster already rejects the version and the object lives on, so the upgrade changes nothing.
            problem = f"{found.problem} Only an old last-applied annotation names it."
            found = found._replace(severity="review", problem=problem)
        elif is_annotation_in_file:
            found = found._replace(problem=f"{found.problem} The object was last applied with it.")
        elif resource.in_release:
            problem = f"{found.problem} A stored Helm release has it, and helm upgrade fails once it is not served."
            found = found._replace(problem=problem)
        yield found.at(resource)


def judge_patch_targets(targets: Iterable[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    finding = cache(partial(_target_finding, upgrade=upgrade))
    for target in targets:
        if found := finding(target.group, target.name, target.object_kind):
            yield found.at(target, _PATCH_TARGET)


def _target_finding(group: str, version: str, kind: str, upgrade: Upgrade) -> Finding | None:
    """A target that leaves its group or its kind open matches something until the last such API goes."""
    if group and kind:
        return _finding(f"{group}/{version}", kind, upgrade)

    def matches(api_version: str, its_kind: str) -> bool:
        if group:
            return api_version == f"{group}/{version}"
        return bool(kind) and its_kind == kind and api_version.endswith(f"/{version}")

    removals = [each for each in upgrade.catalog.api_removals if matches(each.api_version, each.kind)]
    if not removals or any(matches(*each) for each in _served(upgrade, upgrade.target.minor)):
        return None
    last = max(removals, key=lambda each: each.removed_in)
    return _finding(last.api_version, last.kind, upgrade)


def judge_switched(switched: Iterable[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    """Only for review: a server may still know a version of which it serves no kind."""
    passed = (r for r in upgrade.catalog.api_removals if upgrade.start.minor < r.removed_in <= upgrade.target.minor)
    last = {removal.api_version: removal for removal in sorted(passed, key=lambda removal: removal.removed_in)}
    advice = "Delete it from --runtime-config, unless the target serves other kinds of it."
    served = {api_version for api_version, _ in _served(upgrade, upgrade.target.minor)}
    for resource in switched:
        if (removal := last.get(resource.api_version)) and resource.api_version not in served:
            problem = f"{removal.kind or 'This version'} is removed in {minor_name(removal.removed_in)}."
            finding = upgrade.citing(removal, "review", removal.api_version, removal.removed_in, problem, advice)
            yield finding.at(resource)


def _finding(api_version: str, kind: str, upgrade: Upgrade) -> Finding | None:
    api, subject = upgrade.catalog.api(api_version, kind), f"{api_version} {kind}".strip()
    state, is_kubeadm = api.state_at(upgrade.target), api_version.startswith("kubeadm.k8s.io/")
    if api.api_removal and (removal := state.removal or api.removal_after(upgrade.target)):
        advice = _advice(api, api.api_removal, kind, upgrade)
        if is_kubeadm:
            advice += " Before upgrading, kubeadm config migrate converts the file."
        if state.removal:
            problem = f"Removed in {removal.version.line}.{upgrade.already(removal.version.minor)}"
        else:
            problem = f"Still served in {upgrade.target.line}, but removed in {removal.version.line}."
        return upgrade.finding("breaks" if state.removal else "later", removal, problem, advice, subject)
    if deprecation := state.deprecation:
        replacement = api.replacement(upgrade.target, upgrade.start)
        advice = "Plan to move off it."
        if replacement and replacement.is_in(upgrade.target.minor):
            advice = f"Move to {replacement.name}."
        if is_kubeadm:
            advice += " kubeadm config migrate converts the file."
        return upgrade.finding("later", deprecation, f"Deprecated {since(deprecation)}.", advice, subject)
    if (api_version, kind) in _served(upgrade, upgrade.target.minor):
        return None
    return _unserved(api_version, kind, upgrade)


def _served(upgrade: Upgrade, minor: int) -> set[tuple[str, str]]:
    reference = upgrade.catalog.references.get(minor)
    return {(kind.api_version, kind.kind) for kind in reference.api.kinds} if reference and reference.api else set()


def _unserved(api_version: str, kind: str, upgrade: Upgrade) -> Finding | None:
    """Only for review: Kubernetes' own groups also hold kinds that are files, options or an add-on's."""
    spec, group = upgrade.spec, group_of(api_version)
    if spec is None or spec.minor != upgrade.target.minor or kind == "Eviction":  # Its old version is still taken.
        return None
    peers = [each for each in spec.kinds if group_of(each.api_version) == group]
    later = (each.minor for each in upgrade.references if (api_version, kind) in _served(upgrade, each.minor))
    first = next((minor for minor in later if minor > spec.minor), None)
    versions = sorted((each.api_version for each in spec.kinds if each.kind == kind), key=maturity)
    if versions and (peers or first):
        advice = f"Use {versions[-1]}."
    elif first:
        advice = f"Apply it once you run {minor_name(first)}."
    elif meant := nearest(kind, (each.kind for each in peers if abs(len(kind) - len(each.kind)) <= 1)):
        advice = f"Did you mean {meant}?"
    else:
        return None
    problem = f"{upgrade.target.line} does not serve it"
    problem += f"; it first appears in {minor_name(first)}." if first else "."
    return Finding("review", f"{api_version} {kind}", spec.minor, problem, advice, spec.url, source="API spec")


def _advice(api: Lifecycle, removal: ApiRemoval, kind: str, upgrade: Upgrade) -> str:
    """Words the API's replacement, and says whether the manifest can change before the cluster does."""
    start = upgrade.start
    replacement = api.replacement(upgrade.target, start)
    if replacement is None:
        return _without_replacement(api, removal, kind, upgrade)
    name, first = replacement.name, minor_name(replacement.since or removal.removed_in)
    if replacement.is_in(start.minor):
        if "alpha" in name and not replacement.until and not removal.in_spec:
            return f"{name} replaced it by {first}. An alpha may go without a note: see that the target serves it."
        until = f" (until {minor_name(replacement.until)} removes it)" if replacement.until else ""
        return f"Use {name}, which {start.line} already serves{until}.{_opt_in(name, removal)}"
    # No version is served all the way, so a long upgrade needs one for its first hops.
    interim = api.replacement(Version(removal.removed_in), start)
    if interim and interim.until and interim.is_in(start.minor):
        then = f"{name} (from {first}) for {minor_name(interim.until)}"
        return f"Use {interim.name}, which {start.line} already serves, then {then}."
    lacks = "does not serve" if removal.in_spec and _served(upgrade, start.minor) else "is not known to serve"
    return f"Use {name} from {first} on; {start.line} {lacks} it.{_opt_in(name, removal)}"


def _without_replacement(api: Lifecycle, removal: ApiRemoval, kind: str, upgrade: Upgrade) -> str:
    if removal.in_spec:
        return "No other version of this kind is left: see what its feature uses now."
    # The removal of its last version may say what to do instead.
    later = (upgrade.catalog.api(each.name, kind).api_removal for each in api.replacements)
    advice = next((each.advice for each in (removal, *later) if each and each.advice), "")
    advice = advice or "move to a version of it that the target serves; the source names none"
    return f"{advice[0].upper()}{advice[1:].rstrip('.')}."


def _opt_in(api_version: str, removal: ApiRemoval) -> str:
    """The spec lists alphas and new betas, which are off by default."""
    is_stable = "alpha" not in api_version and "beta" not in api_version
    return " It may need turning on in --runtime-config." if removal.in_spec and not is_stable else ""
