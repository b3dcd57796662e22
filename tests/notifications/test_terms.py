import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from bot.errors import BadInput
from bot.notifications.selection import mentions
from bot.notifications.subscriptions import parse_term
from tests.builders import change


@pytest.mark.parametrize(
    ("term", "found", "not_found"),
    [
        ("cgroup", ["Cgroups", "`SystemCgroups`", "cgroupfs"], ["c group", "[a guide](https://example.com/cgroup)"]),
        ("lease", ["a Lease", "`NodeLease`", "endpointsleases"], ["in this release", "Please drain"]),
        ("event", ["Events"], ["Prevented a panic", "even though"]),
        ("mount", ["unmounted", "automount"], ["the amount"]),
        ("config", ["a kubeconfig", "configuration"], []),
        ("IP", ["`podIPs`", "an IP.", "IPv6", "`IPAddress`"], ["script", "IPVS", "iptables"]),
        ("dns", ["CoreDNS", "kube-dns"], ["dnsmasq"]),
        ("network policy", ["`NetworkPolicy`", "network policies", "networkpolicies"], ["network police"]),
        ("NetworkPolicy", ["a network\npolicy", "NETWORKPOLICY"], ["network"]),
        ("kube proxy", ["`kube-proxy`", "`KubeProxyConfiguration`"], ["kubectl proxy"]),
        ("cgroup v2", ["cgroups v2", "`cgroup` v2", "cgroupv2"], ["cgroup v1"]),
        ("--cgroup-driver", ["`--cgroup-driver=systemd`"], ["the cgroup driver"]),
        ("1.34", ["since v1.34.", "1.34.2"], ["1.345", "11.34", "0.1.34"]),
        ("1.3", ["TLS 1.3"], ["1.34"]),
        ("CVE-2030-100", ["(CVE-2030-100)"], ["CVE-2030-1001"]),
        ("a.b*", ["`a.b*`"], ["axbb"]),
    ],
)
def test_a_term_is_found_in_its_usual_spellings_and_not_inside_other_words(term, found, not_found):
    assert [text for text in found + not_found if mentions(change(1, text), term)] == found


@given(st.text(st.sampled_from("abyAB12 -_./*(\\ßİé"), max_size=12))
def test_any_term_finds_itself(typed):
    try:
        term = parse_term(typed).name
    except BadInput:
        assume(False)
    assert mentions(change(1, f"Changed {term} today."), term)
