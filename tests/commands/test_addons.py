from dataclasses import dataclass
from datetime import timedelta

import pytest

from bot.commands.command import LookupContext
from bot.commands.lookups import look_up
from bot.model.connection import ClusterConnection
from bot.model.inventory import AddOn, ClusterInventory, NodeGroup
from bot.model.source import Freshness
from bot.model.version import Version
from bot.model.watch import Watch
from bot.render.terminal import to_markdown
from tests.builders import NOW, snapshot
from tests.catalog.project_world import PROJECT_WORLD

SNAPSHOT = snapshot(PROJECT_WORLD)
INVENTORY = ClusterInventory(
    1,
    "v1.40.3",
    add_ons=(AddOn("cert-manager", "2.3.0"), AddOn("external-dns", "0.7.2"), AddOn("kube-proxy", "1.40.3")),
    nodes=(NodeGroup("v1.40.3", "containerd://2.9.8", "linux", "", ""),),
)


@dataclass(frozen=True)
class Scanned(LookupContext):
    async def last_scan(self, watch):
        return (ClusterConnection(scanned=NOW - timedelta(days=5)), INVENTORY) if watch.name == "prod" else None


async def ask(text, freshness=None):
    watches = tuple(Watch("C1", name, Version(40, 3), NOW) for name in ("prod", "dark"))
    return await look_up(text, Scanned(SNAPSHOT, freshness or Freshness(NOW), NOW, watches))


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        ("addon cert-manager 2.3.1 on 1.41", "Yes. cert-manager 2.3.1 is supported on Kubernetes 1.41 (1.40 to 1.42)."),
        ("addon Cert Manager v2.3 on prod", "Yes. cert-manager 2.3 is supported on Kubernetes 1.40 (1.40 to 1.42)."),
        (
            "addon istio 2.1 on kubernetes 1.41.2 on eks",
            "No. Istio 2.1 is supported on Kubernetes 1.38 to 1.40, and not 1.41. Move to Istio 2.3. "
            "Version 2.2 is the first that fits, but is past its end of life.",
        ),
        ("addon containerd 3.1.0 1.50", "Unknown. containerd's table has no row for Kubernetes 1.50."),
        ("addon frobnicator 2.0 on 1.41", "Unknown. k8snotes has no table for “frobnicator”."),
        ("addon istio on 1.41", "Yes. Istio lists Kubernetes 1.41 for 2.3 and 2.2. Still maintained: 2.3."),
        ("addon istio latest on 1.41", "Yes. Istio lists Kubernetes 1.41 for 2.3 and 2.2. Still maintained: 2.3."),
        ("addons cilium", "Cilium 9.1 is tested on Kubernetes 1.39 to 1.41."),
        (
            "addon istio 2.1",
            "Istio 2.1 reached its end of life on 2026-01-08. Istio 2.1 is supported on Kubernetes 1.38 to 1.40.",
        ),
        ("addons prod", "In prod, 1 of 3 add-ons and runtimes needs attention: external-dns."),
        ("addons dark", "Unknown. The add-ons of dark have not been scanned."),
    ],
)
async def test_the_first_line_is_the_answer(text, headline):
    assert (await ask(text)).headline == headline


async def test_the_json_of_a_pair():
    (document,) = (await ask("addon cert-manager 2.1.4 on 1.41")).json()
    expected = {
        "addon": "cert-manager", "version": "2.1.4", "kubernetes": "1.41", "answer": "untested", "move_to": "2.3",
        "end_of_life": "2025-07-01", "retired": False,
        "url": "https://github.com/cert-manager/website/blob/master/content/docs/releases/README.md",
    }  # fmt: skip
    assert {key: document[key] for key in expected} == expected


@pytest.mark.parametrize("words", ["2.1.1 on 1.41", "2.1.1 on 1.42", "0.1 on 1.41", "on 1.41", "2.1", ""])
async def test_a_retired_project_says_so_on_any_version(words):
    result = await ask(f"addon ingress-nginx {words}")
    assert "retired in March 2026" in result.headline
    assert result.json()[0]["retired"]


async def test_a_project_lists_the_clusters_that_run_it_and_those_that_are_not_known():
    result = await ask("addon external-dns")
    (cluster,) = result.json()[0]["clusters"]
    assert (cluster["cluster"], cluster["answer"], cluster["next"]["answer"]) == ("prod", "supported", "incompatible")
    assert "Move to external-dns 0.8 first" in result.items[0].text
    assert [gap.split(".")[0] for gap in result.gaps] == [
        "prod: The last scan is over 3 days old",
        "No inventory has come from dark",
    ]


async def test_a_failing_page_is_a_gap_of_its_project_alone():
    freshness = Freshness(NOW, project_failures={"addons/velero/README.md": "HTTP 500"})
    assert "addons/velero/README.md" in " ".join((await ask("addon velero 1.30 on 1.41", freshness)).gaps)
    for text in ("addon external-dns 0.8 on 1.41", "risks 1.40.3"):
        assert "velero" not in " ".join((await ask(text, freshness)).gaps)


async def test_a_charts_version_is_pointed_out():
    assert "ask about ingress-nginx 2.1.1" in " ".join((await ask("addon ingress-nginx 5.1.1 on 1.41")).gaps)


async def test_addons_lists_every_project_with_its_credit():
    text = to_markdown((await ask("addons")).answer())
    assert all(words in text for words in ("[Velero]", "Dates only: [Flux]", "(retired)", "endoflife.date's (MIT)"))


async def test_other_words_after_addon_are_a_search():
    assert "total" in (await ask("addon manager removed")).json()[0]
