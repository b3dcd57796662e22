"""Flags that etcd loses in an upgrade that brings a new etcd."""

import shlex
from collections.abc import Iterator
from functools import cache

from bot.catalog.bundled import EtcdStep, etcd_steps
from bot.catalog.project_notes import flag_removal, unread_lines
from bot.check.finding import Finding
from bot.check.upgrade import Upgrade
from bot.check.usage import Usage
from bot.model.projects import Project, project_named
from bot.model.version import ProjectVersion, Version, minor_name
from bot.text import few

_BY_PATTERN = "its notes remove a family of flags, and do not name this one"
_SHOW_FLAGS = "kubectl get configmaps,pods --namespace kube-system -o yaml | grep -e {}"


def judge_etcd_flags(flags: list[Usage], upgrade: Upgrade) -> Iterator[Finding | str]:
    """A sentence says which of etcd's notes were needed and not read."""
    etcd = project_named("etcd")
    if not flags or etcd is None:
        return
    between = [Version(minor) for minor in range(upgrade.start.minor + 1, upgrade.target.minor)]
    for step in etcd_steps(upgrade.catalog, [upgrade.start, *between, upgrade.target]):
        yield from _judge_step(etcd, step, flags, upgrade)


def _judge_step(etcd: Project, step: EtcdStep, flags: list[Usage], upgrade: Upgrade) -> Iterator[Finding | str]:
    before, after = ProjectVersion(step.before.number), ProjectVersion(step.after.number)
    if unread := unread_lines(upgrade.catalog, etcd, before, after):
        yield f"The notes of etcd {few(unread)} were not read, so its flags were not checked."
    removal_of = cache(lambda name: flag_removal(upgrade.catalog, etcd, name, before, after))
    for flag in flags:
        if note := removal_of(flag.name):
            problem = f"Kubernetes {minor_name(step.minor)} comes with etcd {after.line}, which lacks this flag."
            advice = "Delete it first, or etcd will not start."
            finding = Finding("breaks", f"etcd {flag.name}", step.minor, problem, advice, note.url, project=etcd.id)
            uncertainty = "" if flag.name in note.removed_flags else _BY_PATTERN
            verify = _SHOW_FLAGS.format(shlex.quote(flag.name.lstrip("-")))
            yield finding._replace(source="upgrade notes", verify=verify).at(flag, uncertainty)
