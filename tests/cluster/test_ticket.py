"""`scan --markdown`, and `plan` in a terminal, for a real API server."""

import json

import pytest

from tests.builders import note, release
from tests.slack import TEAM


@pytest.mark.processes
async def test_a_scan_and_a_stored_inventory_give_the_same_steps(kube, site, upstream):
    upstream.changelog(33, *(release(f"1.33.{patch}", fixes=note(10 + patch, "Fixed it.")) for patch in (4, 0)))
    upstream.changelog(34, release("1.34.0", urgent=note(20, "Oil the hinges first.")))
    site.env["KUBECONFIG"] = str(kube.kubeconfig)
    scanned = await site.run("scan", "--markdown")
    assert scanned.returncode == 1, scanned.stderr
    assert "- [ ] 🛑 **kubelet** (`Node aged-1`, `Node aged-2`): Move from 1.30 to 1.33." in scanned.stdout
    assert scanned.stdout.index("Oil the hinges") < scanned.stdout.index("## Not checked")
    assert (await site.run("scan", "--markdown", "--json")).returncode == 2

    await site.run("scan", "--watch", "prod", "--channel", "C1", "--team", TEAM)
    stored = await site.run("plan", "prod", "1.34", "--channel", "C1", "--markdown")
    assert boxes(stored.stdout) == boxes(scanned.stdout)
    (cluster,) = json.loads((await site.run("upgrade", "all", "1.34", "--channel", "C1", "--json")).stdout)["clusters"]
    assert (cluster["verdict"], cluster["steps"][-1]["to"]) == ("blocked", "1.34.0")


def boxes(markdown):
    return [line for line in markdown.splitlines() if line.startswith("- [ ]")]
