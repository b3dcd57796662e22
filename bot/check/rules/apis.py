"""Objects of API versions that are no longer served."""

from collections.abc import Iterable, Iterator
from functools import cache

from bot.check.finding import Finding, Upgrade
from bot.check.rules.nearest import nearest
from bot.check.usage import ClusterObjects, Usage, is_custom
from bot.model.lifecycle import ApiRemoval, Replacement, group_of, maturity

_Removals = dict[tuple[str, str], ApiRemoval]


def judge_resources(resources: Iterable[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    removals = {(removal.api_version, removal.kind): removal for removal in reversed(upgrade.catalog.api_removals)}

    @cache
    def finding(api_version: str, kind: str) -> Finding | None:
        return _finding(api_version, kind, removals, upgrade)

    previous = None
    for resource in resources:
        found = finding(resource.api_version, resource.object_kind)
        if found and resource.last_applied and isinstance(resource.location, ClusterObjects):
            if found.severity == "breaks" and found.minor <= upgrade.start.minor:
                # The cluster already rejects the version and the object lives on, so the upgrade changes nothing.
                problem = f"{found.problem} Only an old last-applied annotation names it."
                found = found._replace(severity="review", problem=problem)
            yield found.at(resource)
        elif found and resource.last_applied:
            if previous != (resource.api_version, resource.object_kind, resource.origin):
                problem = f"{found.problem} The object was last applied with it."
                yield found._replace(problem=problem).at(resource)
        elif found:
            yield found.at(resource)
        previous = resource.api_version, resource.object_kind, resource.origin


def judge_switched(switched: Iterable[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    """Only for review: a server may still know a version of which it serves no kind."""
    passed = (r for r in upgrade.catalog.api_removals if upgrade.start.minor < r.removed_in <= upgrade.target.minor)
    last = {removal.api_version: removal for removal in sorted(passed, key=lambda removal: removal.removed_in)}
    advice = "Delete it from --runtime-config, unless the target serves other kinds of it."
    served = {api_version for api_version, _ in _served(upgrade, upgrade.target.minor)}
    for resource in switched:
        if (removal := last.get(resource.api_version)) and resource.api_version not in served:
            problem = f"{removal.kind or 'This version'} is removed in 1.{removal.removed_in}."
            source = removal.url, upgrade.change(removal.change), removal.basis
            yield Finding("review", removal.api_version, removal.removed_in, problem, advice, *source).at(resource)


def _removal(api_version: str, kind: str, removals: _Removals) -> ApiRemoval | None:
    found = removals.get((api_version, kind)) or removals.get((api_version, ""))
    if found is None and not is_custom(api_version):  # A note may name a kind and a version, but no group.
        return removals.get((api_version.rpartition("/")[2], kind))
    return found


def _finding(api_version: str, kind: str, removals: _Removals, upgrade: Upgrade) -> Finding | None:
    subject = f"{api_version} {kind}"
    removal = _removal(api_version, kind, removals)
    served = (api_version, kind) in _served(upgrade, upgrade.target.minor)
    if removal and not (served and removal.removed_in <= upgrade.target.minor):  # A version may be taken up again.
        minor, source = removal.removed_in, (removal.url, upgrade.change(removal.change), removal.basis)
        advice = _advice(removal, kind, removals, upgrade)
        if api_version.startswith("kubeadm.k8s.io/"):
            advice += " Before upgrading, kubeadm config migrate converts the file."
        if minor <= upgrade.target.minor:
            return Finding("breaks", subject, minor, f"Removed in 1.{minor}.{upgrade.already(minor)}", advice, *source)
        problem = f"Still served in {upgrade.target.line}, but removed in 1.{minor}."
        return Finding("later", subject, minor, problem, advice, *source)
    # A version may gain new kinds after its first ones are gone.
    reused = any(name == api_version for name, _ in removals)
    for event in upgrade.events(subject) + ([] if reused else upgrade.events(api_version)):
        if event.step == "deprecated" and event.version <= upgrade.target.final:
            successor = event.replacement or _stabler(api_version, kind, upgrade)
            advice = f"Move to {successor}." if successor else "Plan to move off it."
            if api_version.startswith("kubeadm.k8s.io/"):
                advice += " kubeadm config migrate converts the file."
            problem = f"Deprecated {'since' if event.exact else 'by'} {event.version.line}."
            return upgrade.finding("later", event, problem, advice)._replace(subject=subject)
    return None if served else _unserved(api_version, kind, upgrade)


def _served(upgrade: Upgrade, minor: int) -> set[tuple[str, str]]:
    reference = upgrade.catalog.references.get(minor)
    return {(kind.api_version, kind.kind) for kind in reference.api.kinds} if reference and reference.api else set()


def _stabler(api_version: str, kind: str, upgrade: Upgrade) -> str | None:
    served = _served(upgrade, upgrade.target.minor)
    own = (other for other, its in served if its == kind and group_of(other) == group_of(api_version))
    return max((other for other in own if maturity(other) > maturity(api_version)), key=maturity, default=None)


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
        advice = f"Apply it once you run 1.{first}."
    elif meant := nearest(kind, (each.kind for each in peers if len(kind) - len(each.kind) in (-1, 0, 1))):
        advice = f"Did you mean {meant}?"
    else:
        return None
    problem = f"{upgrade.target.line} does not serve it" + (f"; it first appears in 1.{first}." if first else ".")
    return Finding("review", f"{api_version} {kind}", spec.minor, problem, advice, spec.url, source="API spec")


def _advice(removal: ApiRemoval, kind: str, removals: _Removals, upgrade: Upgrade) -> str:
    """Prefers a version that both ends serve, so that the manifest can change before the cluster does."""
    start, target = upgrade.start, upgrade.target
    spans = {}
    for replacement, since in _successors(removal, kind, removals, upgrade):
        gone = _removal(replacement.api_version, kind, removals)
        spans[replacement.api_version] = since, gone.removed_in if gone else None
    lasting = [name for name, (_, until) in spans.items() if until is None or until > target.minor]
    lasting.sort(key=lambda name: -(spans[name][1] or 1000))
    if served := next((name for name in lasting if spans[name][0] <= start.minor), None):
        since, until = spans[served]
        if "alpha" in served and not until and not removal.in_spec:
            return f"{served} replaced it by 1.{since}. An alpha may go without a note: see that the target serves it."
        until_then = f" (until 1.{until} removes it)" if until else ""
        return f"Use {served}, which {start.line} already serves{until_then}.{_opt_in(served, removal)}"
    if not lasting and removal.in_spec:
        return "No other version of this kind is left: see what its feature uses now."
    if not lasting:
        last = (gone.advice for name in spans if (gone := _removal(name, kind, removals)))
        return (
            _sentence(removal.advice or next(last, ""))
            or "Move to a version of it that the target serves; the source names none."
        )
    final = min(lasting, key=lambda name: (spans[name][0] > target.minor, spans[name][1] is not None, spans[name][0]))
    for name, (since, until) in spans.items():
        if until and since <= start.minor < until and until > removal.removed_in:
            return (
                f"Use {name}, which {start.line} already serves, then {final} (from 1.{spans[final][0]}) for 1.{until}."
            )
    lacks = "does not serve" if removal.in_spec and _served(upgrade, start.minor) else "is not known to serve"
    return f"Use {final} from 1.{spans[final][0]} on; {start.line} {lacks} it.{_opt_in(final, removal)}"


def _opt_in(api_version: str, removal: ApiRemoval) -> str:
    """The spec lists alphas and new betas, which are off by default."""
    is_stable = "alpha" not in api_version and "beta" not in api_version
    return " It may need turning on in --runtime-config." if removal.in_spec and not is_stable else ""


def _successors(
    removal: ApiRemoval, kind: str, removals: _Removals, upgrade: Upgrade
) -> Iterator[tuple[Replacement, int]]:
    """Its replacements and theirs, each with the first minor that is known to serve it."""
    pending, seen = [removal], {removal.api_version}
    if not (
        removal.replacements or removal.advice or removal.in_spec
    ):  # An alpha goes where the beta of its kind went.
        group = removal.api_version.partition("/")[0] + "/"
        pending += (other for (name, its), other in removals.items() if name.startswith(group) and its in (kind, ""))
        seen.update(other.api_version for other in pending if other.removed_in <= removal.removed_in)
        named = (each.api_version for other in pending for each in other.replacements)
        seen.update(name for name in named if maturity(name) < maturity(removal.api_version))
    for current in pending:
        for replacement in current.replacements:
            if replacement.api_version not in seen:
                seen.add(replacement.api_version)
                # The guide names what to move to beforehand. A note may name a version that comes with it.
                since = [current.removed_in - (current.basis == "deprecation guide")]
                since += (r.removed_in for r in removals.values() if r.kind in (kind, "") and _names(r, replacement))
                since += (e.version.minor for e in upgrade.events(replacement.api_version) if e.step == "added")
                yield replacement, replacement.since or min(since)
                if following := _removal(replacement.api_version, kind, removals):
                    pending.append(following)


def _names(removal: ApiRemoval, replacement: Replacement) -> bool:
    return any(each.api_version == replacement.api_version for each in removal.replacements)


def _sentence(text: str) -> str:
    return text and f"{text[0].upper()}{text[1:].rstrip('.')}."
