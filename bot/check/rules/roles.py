"""RBAC rules that stop being enough, or that name a resource which is gone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from bot.check.finding import Finding, Severity
from bot.check.rules.restrictions import restriction_finding
from bot.check.upgrade import Upgrade
from bot.check.usage import ClusterObjects, Usage, plural_of
from bot.model.analysis import Restriction
from bot.model.lifecycle import ApiRemoval, group_of
from bot.model.version import minor_name

_WRITES = frozenset({"update", "patch"})


def judge_grants(grants: Sequence[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    if grants:
        yield from _insufficient(grants, upgrade)
        yield from _on_gone_resources(grants, upgrade)


def _insufficient(grants: Sequence[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    """Only for review, since roles add up and another may grant what this one lacks."""
    rules: dict[str, list[Restriction]] = {}
    for rule in upgrade.catalog.restrictions:
        if rule.topic == "permission" and rule.version <= upgrade.target.final:
            rules.setdefault(rule.name, []).append(rule)
    roles = _roles_by_resource(grants)
    for grant in grants:
        own = rules.get(grant.name, [])
        if not own or any(_is_enough(grant, rule) for rule in own):
            continue
        others = [roles[rule.needed_on] for rule in own if rule.needed_on != grant.name]
        if lacking := _outside(grant, others):
            needs = "; or ".join(f"{' or '.join(rule.values)} on {rule.needed_on}" for rule in own)
            problem = f"From {own[0].version.line} this also needs {needs}, which the role lacks."
            advice = "Grant it if this access is meant, or requests will be forbidden."
            yield restriction_finding("review", grant.name, own[0], problem, advice, upgrade).at(lacking)


def _is_enough(grant: Usage, rule: Restriction) -> bool:
    """Whether the grant meets the rule by itself, or allows nothing that the rule is about."""
    if rule.needed_on == grant.name:
        return not grant.verbs.isdisjoint((*rule.values, "*")) or "get" not in grant.verbs
    return grant.verbs.isdisjoint((*_WRITES, "*"))


def _on_gone_resources(grants: Sequence[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    gone = _gone_resources(upgrade)
    # Charts name `extensions` beside the group that took its place, to suit old clusters too.
    live = _roles_by_resource(g for g in grants if (g.group, g.name.partition("/")[0]) not in gone)
    for grant in grants:
        removal = gone.get((grant.group, grant.name.partition("/")[0]))
        if removal and (dead := _outside(grant, [live[grant.name]])):
            minor = removal.removed_in
            moved = {group_of(each.name) for each in removal.replacements} - {grant.group}
            groups = [group for group in sorted(moved) if (group, plural_of(removal.kind)) not in gone]
            advice = f"Name the group {groups[0]} instead." if groups else "Delete it, and see what relied on it."
            gone_since = f"No version of {grant.group} serves {removal.kind} from {minor_name(minor)} on"
            problem = f"{gone_since}, so this rule grants nothing."
            severity: Severity = "review" if minor > upgrade.start.minor else "later"
            yield upgrade.citing(removal, severity, f"{grant.group} {grant.name}", minor, problem, advice).at(dead)


def _roles_by_resource(grants: Iterable[Usage]) -> defaultdict[str, set[str]]:
    """The files, or a cluster's roles, that grant something on each resource."""
    roles: defaultdict[str, set[str]] = defaultdict(set)
    for grant in grants:
        if grant.verbs:
            location = grant.location
            roles[grant.name].update(location.names if isinstance(location, ClusterObjects) else [grant.origin])
    return roles


def _outside(grant: Usage, groups_of_roles: Sequence[set[str]]) -> Usage | None:
    """The grant in only those of its roles that are in none of the groups. In a cluster, many roles share a grant."""
    location = grant.location
    if not isinstance(location, ClusterObjects) or not location.names:
        return None if any(grant.origin in roles for roles in groups_of_roles) else grant
    names = location.names
    for roles in groups_of_roles:
        names = tuple(name for name in names if name not in roles)
    count = location.count - (len(location.names) - len(names))
    return replace(grant, location=replace(location, names=names, count=count)) if names else None


def _gone_resources(upgrade: Upgrade) -> dict[tuple[str, str], ApiRemoval]:
    """By group and resource, the removal of each kind's last version there."""
    specs = [each.api for each in upgrade.references if each.api and each.minor >= upgrade.target.minor]
    spec = specs[0] if specs else upgrade.spec
    served = {(group_of(kind.api_version), kind.kind) for kind in spec.kinds} if spec else set()
    last = {(group_of(each.api_version), each.kind): each for each in upgrade.catalog.api_removals if each.kind}
    gone = {}
    for (group, kind), removal in last.items():
        if not group or removal.removed_in > upgrade.target.minor or (group, kind) in served:
            continue
        if spec is None and removal.source == "release note":  # A note may not name the version that follows.
            continue
        if all(group_of(each.name) != group for each in removal.replacements):
            gone[group, plural_of(kind)] = removal
    return gone
