"""What a Role or a ClusterRole allows."""

import re
from collections.abc import Callable, Iterator
from itertools import product

from bot.check.readers.text import MAX_GRANTS, too_many_grants
from bot.check.readers.tree import Items, Mapping, Scalar, scalars
from bot.check.usage import Grant, Place

_NAME = re.compile(r"[a-z0-9.*/:-]{0,253}")


def read_grants(role: Mapping, place: Callable[[int], Place]) -> Iterator[Grant]:
    """`place` gives that of a line."""
    verbs: dict[tuple[str, str], set[str]] = {}
    lines: dict[tuple[str, str], int] = {}
    rules, count = role.get("rules"), 0
    for rule in rules.items if isinstance(rules, Items) else ():
        if isinstance(rule, Mapping):
            groups, resources, allowed = (_names(rule, key) for key in ("apiGroups", "resources", "verbs"))
            count += len(groups) * len(resources) * (len(allowed) or 1)
            if count > MAX_GRANTS:
                raise too_many_grants()
            for group, resource in product(groups, resources):
                verbs.setdefault((group.text, resource.text), set()).update(verb.text for verb in allowed)
                lines.setdefault((group.text, resource.text), resource.line)
    for (group_name, name), line in lines.items():
        covering = product((group_name, "*"), (name, "*", f"*/{name.partition('/')[2]}"))
        yield Grant(group_name, name, frozenset().union(*(verbs.get(each, ()) for each in covering)), place(line))


def _names(rule: Mapping, key: str) -> list[Scalar]:
    return [name for name in scalars(rule.get(key)) if _NAME.fullmatch(name.text)]
