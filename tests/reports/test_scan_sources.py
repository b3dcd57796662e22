"""What stands from an earlier scan."""

from datetime import timedelta

import pytest

from bot.model.inventory import (
    HELM_RELEASES,
    SERVER_METRICS,
    ApiUse,
    ChoiceUse,
    ClusterInventory,
    FlagUse,
    NodeGroup,
    ServerGate,
    Unread,
)
from bot.reports.scan_sources import merge_inventories, unverified_reasons
from tests.builders import NOW

EVERYTHING = ("nodes", "pods", "deployments.apps", "cronjobs.batch", "ingresses.networking.k8s.io", HELM_RELEASES)
CONFIG_MAP = "ConfigMap kube-system/kube-proxy"


def scan(*unread, version="v1.33.4", **fields):
    read = {name: 1 for name in EVERYTHING if name not in unread}
    refused = tuple(Unread(name, "forbidden") for name in unread if name != HELM_RELEASES)
    return ClusterInventory(1, version, read=read, unread=refused, **fields)


def after(old, *scans, days=1):
    """Each scan comes that many days after the one before."""
    for number, new in enumerate(scans):
        then = NOW + timedelta(days=days * number)
        old = merge_inventories(old, then, new, then + timedelta(days=days))
    return old


@pytest.mark.parametrize("names_source", [True, False])
@pytest.mark.parametrize(
    ("field", "kind", "values", "name", "source"),
    [
        ("nodes", NodeGroup, ("v1.30.1", "", "linux", "", ""), "Node a", "nodes"),
        ("apis", ApiUse, ("toys/v1beta1", "Kite", "helm"), "Helm release a/b", HELM_RELEASES),
        ("apis", ApiUse, ("extensions/v1beta1", "Ingress", "applied"), "Ingress a/b", "ingresses.networking.k8s.io"),
        ("choices", ChoiceUse, ("gitRepo", "volume type"), "Deployment a/b", "deployments.apps"),
        ("choices", ChoiceUse, ("gitRepo", "volume type"), "Rollout a/b", "pods"),
        ("flags", FlagUse, ("kube-proxy", "--old"), CONFIG_MAP, CONFIG_MAP),
    ],
)
def test_a_use_stands_until_its_source_is_read_again(field, kind, values, name, source, names_source):
    use = kind(*values, count=1, objects=(name,), source=source if names_source else "")
    old = scan(**{field: (use,)})
    for narrow in (scan(source), scan(name), ClusterInventory(1, "v1.33.4")):
        (kept,) = getattr(after(old, narrow, narrow, days=100), field)
        assert (kept.objects, kept.last_seen) == ((name,), NOW)
    assert getattr(after(old, scan(source), scan("cronjobs.batch")), field) == ()
    assert getattr(after(old, scan(source), old), field) == (use,)


def test_an_older_senders_use_is_split_by_its_objects():
    use = ChoiceUse("gitRepo", "volume type", count=2, objects=("CronJob a/b", "Deployment a/c"))
    (kept,) = after(scan(choices=(use,)), scan("cronjobs.batch")).choices
    assert (kept.count, kept.objects) == (1, ("CronJob a/b",))


def test_a_call_stands_for_thirty_days_after_it_was_last_seen():
    called = scan(apis=(ApiUse("toys/v1beta1", "Kite", "called", 35, count=1),))
    assert after(called, scan(), scan(), days=14).apis
    assert not after(called, scan(), scan(), days=15).apis
    assert len(after(called, called, scan(), days=20).apis) == 1
    assert after(called, scan(SERVER_METRICS), days=99).apis
    assert after(called, scan(version="v1.34.0")).apis
    assert not after(called, scan(version="v1.35.0")).apis


def test_the_servers_gates_stand_while_its_metrics_are_refused():
    old = scan(server_gates=(ServerGate("Kites", "ALPHA", True),))
    assert after(old, scan(SERVER_METRICS)).server_gates == old.server_gates
    assert not after(old, scan(SERVER_METRICS, version="v1.34.0")).server_gates


@pytest.mark.parametrize("unread", ["nodes", "pods", "cronjobs.batch", "Deployment a/b", "some fields"])
def test_what_makes_a_scan_unverified(unread):
    assert len(unverified_reasons(scan(unread))) == 1
    assert not unverified_reasons(scan(HELM_RELEASES, SERVER_METRICS, "ingresses.networking.k8s.io"))
