import pytest
from msgspec.structs import replace

from bot.catalog.project_notes import flag_removal
from bot.commands.command import LookupContext
from bot.commands.lookups import look_up
from bot.errors import BadInput
from bot.model.projects import project_named
from bot.model.source import Freshness
from bot.model.version import ProjectVersion
from bot.render.project_notes import project_upgrade_answer
from bot.render.slack import to_messages
from bot.render.terminal import to_markdown
from bot.reports.project_upgrade import project_upgrade
from tests.builders import NOW, catalog, change, snapshot
from tests.project_notes import KARPENTER_NAME, PAGES, STEP, notes_catalog, step_page

CORE = catalog(
    change(1, "Updated etcd to v3.5.9.", "1.40.0"),
    change(2, "Updated etcd to v3.6.1.", "1.41.0"),
    change(3, "Fixed lost leases in the etcd client.", "1.41.0"),
    releases="1.42.0",
)
_STEP = {STEP.format("1.17", "1.18"): step_page("1.18", "Logs look different.", "We changed the default `KeyPolicy`.")}
KNOWN = replace(CORE, project_notes=notes_catalog(PAGES | _STEP).project_notes)
SNAPSHOT = snapshot(KNOWN)


async def ask(text, loaded=SNAPSHOT, **failures):
    return await look_up(text, LookupContext(loaded, Freshness(NOW, project_failures=failures), NOW))


@pytest.mark.parametrize("words", ["cert-manager 1.17 1.18", "Cert Manager from v1.17.2 to 1.18.x"])
async def test_an_add_ons_upgrade_opens_with_its_worst_note(words):
    result = await ask(f"upgrade {words}")
    assert "2 notes, 2 marked breaking. First: We changed the default KeyPolicy" in result.headline
    assert result.gaps == []
    assert "(Apache-2.0)" in to_markdown(result.answer())


async def test_steps_without_notes_are_gaps_and_never_all_clear():
    assert (await ask("upgrade cert-manager 1.16 1.19")).gaps[
        -1
    ] == "cert-manager's notes for 1.17 and 1.19 were not read."
    assert (await ask("upgrade karpenter 1.1 1.2")).headline.endswith("list nothing for this step")
    stale = await ask("upgrade karpenter 1.1 1.2", **{KARPENTER_NAME: "it is empty"})
    for result in (stale, await ask("upgrade cilium 1.16 1.17"), await ask("upgrade cert-manager 1.18.0 1.18.2")):
        assert result.headline.endswith("not checked")
    with pytest.raises(BadInput, match="downgrade"):
        await ask("upgrade karpenter 1.10 1.9")


@pytest.mark.parametrize(
    ("query", "headline"),
    [
        ("etcd: flag provided but not defined: -enable-kites", "etcd 3.6 removed --enable-kites."),
        ("etcd: flag provided but not defined: -trial-mode", "etcd 3.6 likely removed --trial-mode"),
        ("etcd --trial-sail-limit", "etcd 3.6: It removes --trial-*"),
        ("eks guest requests get 401", "EKS 1.41: Guest access changes"),
        ("argocd-server viewers cannot read logs", "Argo CD 3.0: Logs need their own permission"),
        ("our dashboard is empty, where did karpenter_kites_total go", "Karpenter 1.1: The karpenter_kites_total"),
        ("cert-manager keypolicy", "cert-manager 1.18: We changed"),
        ("what breaks in karpenter from 1.1 to 1.3", "Upgrade Karpenter 1.1 → 1.3: 2 notes"),
        ("karpenter", "Karpenter 1.3: 1.3.2 leaks nodes"),
    ],
)
async def test_a_search_that_names_a_project_finds_its_notes(query, headline):
    assert (await ask(query)).headline.startswith(headline)


@pytest.mark.parametrize(("query", "added"), [("lost leases", 0), ("etcd", 0), ("etcd lost leases", 1)])
async def test_kubernetes_results_stay_as_they_are_and_first(query, added):
    (alone,), (both,) = (await ask(query, snapshot(CORE))).json(), (await ask(query)).json()
    assert (both["headline"], both["results"]) == (alone["headline"], alone["results"])
    assert len(both.get("project_notes", ())) == added


@pytest.mark.parametrize("words", ["1.40 1.42 on eks", "eks 1.40 1.42"])
async def test_an_upgrade_on_eks_has_its_warnings_in_its_name(words):
    (report,) = (await ask(f"upgrade {words}")).json()
    assert [(item["kind"], item["version"]) for item in report["worst"]] == [("eks", "1.41")] * 2
    assert "EKS 1.41 says: AWS is not releasing a Kite Linux image" in report["worst"][0]["text"]
    assert "EKS's notes for 1.42 were not read." in report["gaps"]


async def test_other_providers_get_a_link_and_no_etcd():
    shown = to_markdown((await ask("upgrade 1.40 1.41 on gke")).answer())
    assert project_named("gke").upgrade_notes_url in shown
    assert "--relay" not in shown


async def test_a_hop_that_brings_a_new_etcd_shows_what_that_breaks():
    (report,) = (await ask("upgrade 1.40 1.42")).json()
    assert any("--enable-kites, --relay" in item["text"] and item["version"] == "1.41" for item in report["worst"])
    assert len(report["projects"][0]["notes"]) == 3
    assert (await ask("upgrade 1.41 1.42")).json()[0]["projects"] == []


@pytest.mark.parametrize(
    ("flag", "start", "is_removed"), [("-relay", 5, True), ("--relay-port", 5, False), ("--relay", 6, False)]
)
def test_a_flag_is_removed_only_in_the_step_that_removes_it(flag, start, is_removed):
    versions = ProjectVersion((3, start, 9)), ProjectVersion((3, 7))
    assert bool(flag_removal(KNOWN, project_named("etcd"), flag, *versions)) == is_removed


async def test_another_programs_flag_is_not_blamed_on_etcd():
    result = await ask("kube-apiserver --etcd-servers=a: unknown flag: --trial-mode")
    assert result.json()[0]["project_notes"] == []
    assert "Nothing matches in [etcd's upgrade notes]" in to_markdown(result.answer())


async def test_a_page_of_notes_full_of_links_fits_one_message():
    links = " ".join(f"[a](https://example.com/{'x' * 150}{number})" for number in range(40))
    page = step_page("1.18", *(f"Note {number} {links}" for number in range(20)))
    known = replace(CORE, project_notes=notes_catalog({STEP.format("1.17", "1.18"): page}).project_notes)
    upgrade = project_upgrade(
        known, Freshness(NOW), project_named("cert-manager"), *map(ProjectVersion, ((1, 17), (1, 18)))
    )
    answer = project_upgrade_answer(upgrade, page=2)
    assert len(to_messages(answer.summary, answer.blocks)) == 1
