"""A question of fact opens with Yes, No or Unknown, whichever way round it is put, and then with the fact."""

from datetime import date

import pytest

from bot.catalog.events import find_events
from bot.commands.lookups import look_up
from bot.commands.questions.routing import route
from bot.model.lifecycle import GateList, GateSpec
from bot.model.support import Calendar, ReleaseLine
from bot.model.version import Version
from bot.model.watch import Watch
from tests import references
from tests.builders import NOW, catalog, change, context
from tests.catalog.project_world import PROJECT_WORLD
from tests.reports.world import WORLD

FLEET = (Watch("C1", "prod", Version(41, 1), NOW), Watch("C1", "eu", Version(40, 3), NOW, provider="EKS"))
VERSIONS = context(WORLD, watches=FLEET)

EKS = Calendar(
    "amazon-eks",
    (
        ReleaseLine("1.41", date(2026, 2, 20), date(2027, 1, 1), date(2028, 1, 1)),
        ReleaseLine("1.40", date(2025, 1, 20), date(2026, 1, 1), date(2027, 1, 1)),
    ),
)
CALENDARS = context(catalog(change(1, releases="1.40.3 1.41.1"), calendars=(EKS,)), watches=FLEET)

ALPHA, BETA, GA = GateSpec(39, False, False, "Alpha"), GateSpec(40, True, False, "Beta"), GateSpec(41, True, True, "GA")
BOATS = {"PaperBoats": (ALPHA, GateSpec(41, False, False, "Beta"))}
LISTS = (
    GateList(40, {"KiteDefault": (ALPHA, BETA), "PaperBoats": (ALPHA,)}),
    GateList(41, {"KiteDefault": (ALPHA, BETA, GA), **BOATS}),
    GateList(42, BOATS),
)
TURNED_OFF = change(2, "Fixed a regression by disabling the `PaperBoats` feature gate.", "1.41.3")
GATES = context(
    catalog(TURNED_OFF, releases="1.40.3 1.42.0", gate_lists=LISTS, events=find_events((), LISTS, ())), watches=FLEET
)


async def assert_opens(question, where, word, fact):
    headline = (await look_up(question, where)).headline
    opening = headline.partition(":")[0]
    assert (opening if opening in ("Yes", "No", "Unknown") else None) == word, headline
    assert fact in headline


@pytest.mark.parametrize(
    ("question", "word", "fact"),
    [
        ("can i go from 1.40 straight to 1.43", "No", "1.40 → 1.41 → 1.42 → 1.43"),
        ("is it dangerous to go from 1.40 straight to 1.43", "Yes", "3 upgrades"),
        ("can we do 1.40 > 1.41 directly", "Yes", "1 upgrade"),
        ("do we have to stop at 1.41 between 1.40 and 1.42", "Yes", "2 upgrades"),
        ("can prod go back to 1.40 if it goes wrong", "No", "etcd backup"),
        ("is downgrading from 1.41 to 1.40 unsupported", "Yes", "not supported"),
        ("kubectl 1.42 w/ 1.41 server ok", "Yes", "1 minor"),
        ("is kubelet 1.39 incompatible with 1.43", "Yes", "4 minors behind"),
        ("do i have to upgrade 1.39 nodes before moving the control plane to 1.43", "Yes", "4 minors behind"),
        ("can nodes skip from 1.40 to 1.43", None, "up to 3 minors"),
        ("is prod hit by CVE-2031-0001", "Yes", "1.41.2"),
        ("is 1.41.1 immune to CVE-2031-0001", "No", "lacks the fix"),
        ("can i stop worrying about CVE-2031-0001 on 1.41.2", None, "has the fix"),
        ("is 1.41.1 sorted for CVE-2031-0001", None, "lacks the fix"),
        ("will going from 1.41.1 to 1.41.2 fix CVE-2031-0001", "Yes", "1.41.2 has the fix"),
        ("is 1.41.1 free of cves", "No", "CVE-2031-0001"),
        ("is 1.41.1 safe", "No", "1.41.1"),
        ("boss wants eu on 1.42 tonight, doable in a single upgrade?", "No", "2 upgrades"),
        ("1.40 to 1.42 without touching 1.41, allowed", "No", "2 upgrades"),
        ("does kubeadm let me skip a minor", "No", "one minor at a time"),
        ("1.41.1 affected by CVE-2031-0001", "Yes", "lacks the fix"),
        ("should i upgrade prod to 1.41.3", "Yes", "1.41.3 brings"),
        ("is 1.40 deprecated", "Yes", "2026-02-01"),
        ("is support for 1.40 over", "Yes", "2026-02-01"),
        ("did we lose support for 1.40", "Yes", "2026-02-01"),
        ("was 1.40 supported last year", None, "2026-02-01"),
        ("will 1.40 be supported in 2025", None, "2026-02-01"),
        ("should we patch to 1.41.1", "No", "1.41.1 has"),
        ("should we move off 1.41.1", "Yes", "1.41.1 has"),
        ("should we upgrade 1.41.1", None, "1.41.1 has"),
        ("is 1.41.3 safer than 1.41.1", None, "1.41.1 → 1.41.3"),
        ("is 1.41.1 hit by anything bad for security", "Yes", "CVE-2031-0001"),
        ("boss wants us on 1.42, we're on 1.40. how many hops?", None, "2 upgrades"),
        ("our nodes are still 1.39, can the control plane go to 1.43", "No", "4 minors behind"),
        ("can i upgrade nodes from 1.40 straight to 1.43", None, "up to 3 minors"),
    ],
)
async def test_versions(question, word, fact):
    await assert_opens(question, VERSIONS, word, fact)


@pytest.mark.parametrize(
    ("question", "word", "fact"),
    [
        ("1.41 on eks yet", "Yes", "2026-02-20"),
        ("does amazon offer 1.41", "Yes", "2026-02-20"),
        ("eks got 1.41 already?", "Yes", "2026-02-20"),
        ("is 1.41 missing from eks", "No", "2026-02-20"),
        ("when does 1.42 drop on eks", None, "no date is known"),
        ("when does eks drop 1.41", None, "2027-01-01"),
        ("is 1.41 in extended support on eks", "No", "2027-01-01"),
        ("are we paying extended support on eu", "Yes", "2026-01-01"),
    ],
)
async def test_calendars(question, word, fact):
    await assert_opens(question, CALENDARS, word, fact)


@pytest.mark.parametrize(
    ("question", "word", "fact"),
    [
        ("is kite default deprecated", "No", "only its gate was removed, in 1.42"),
        ("is the KiteDefault gate gone", "Yes", "stable (GA) since 1.41"),
        ("is the KiteDefault feature gate enabled in 1.40", "Yes", "on by default"),
        ("is KiteDefault locked in 1.41", "Yes", "locked on"),
        ("is KiteDefault ga in 1.40", "No", "beta, on by default in 1.40"),
        ("can i disable KiteDefault in 1.40", "Yes", "on by default"),
        ("can i disable KiteDefault on eu", None, "on by default"),
        ("can i disable KiteDefault in 1.41", "No", "locked on in 1.41"),
        ("can i use PaperBoats in 1.40", "No", "only if its gate is turned on"),
        ("is PaperBoats on by default in 1.41", "No", "off by default in 1.41"),
        ("is PaperBoats enabled on prod", "Yes", "on by default in 1.41.1, and off from 1.41.3"),
        ("is PaperBoats enabled in 1.41.3", "No", "off by default"),
        ("does enabling PaperBoats work on 1.40", "Yes", "off by default"),
        ("can i switch off KiteDefault in 1.40", "Yes", "on by default"),
        ("can i enable PaperBoats on 1.40", "Yes", "off by default"),
        ("can i turn PaperBoats on in 1.41", "Yes", "off by default"),
        ("is KiteDefault past beta in 1.41", "Yes", "stable (GA) since 1.41"),
        ("is KiteDefault at least beta in 1.41", None, "stable (GA) since 1.41"),
        ("did KiteDefault go ga in 1.41", "Yes", "stable (GA) since 1.41"),
        ("did KiteDefault go ga in 1.42", "No", "stable (GA) since 1.41"),
    ],
)
async def test_features(question, word, fact):
    await assert_opens(question, GATES, word, fact)


@pytest.mark.parametrize(
    ("question", "word", "fact"),
    [
        ("will my toys.k8s.io/v1beta1 kites apply on 1.42", "No", "removed in 1.42"),
        ("our chart has toys.k8s.io/v1beta1, will it install on 1.42", "No", "removed in 1.42"),
        ("does toys.k8s.io/v1beta1 fail on 1.41", "No", "works on 1.41"),
        ("is toys.k8s.io/v1beta1 enabled by default in 1.41", "Unknown", "works on 1.41"),
        ("is toys.k8s.io/v1alpha1 enabled by default in 1.40", "No", "if it is turned on"),
        ("does the 1.41 apiserver have --young", "No", "arrives in 1.42"),
        ("last version that serves toys.k8s.io/v1beta1", None, "removed in 1.42"),
        ("can i pass --stays on eks 1.41", None, "works on 1.41"),
        ("is --stays required in 1.41", None, "works on 1.41"),
        ("can i remove --stays in 1.41", None, "works on 1.41"),
        ("did they stop serving toys.k8s.io/v1beta1 in 1.42", "Yes", "removed in 1.42"),
        ("where did toys.k8s.io/v1beta1 go", None, "removed in 1.42"),
        ("can 1.42 stomach toys.k8s.io/v1beta1", None, "removed in 1.42"),
        ("does the kubelet still export kubelet_waves_total in 1.42", "Yes", "works on 1.42"),
    ],
)
async def test_apis_flags_and_metrics(question, word, fact):
    await assert_opens(question, context(references.world()), word, fact)


@pytest.mark.parametrize("question", ["is istio 2.1 unsupported on 1.41", "do i need to upgrade istio 2.1 for 1.41"])
async def test_an_add_on_that_does_not_fit_gets_a_yes_when_that_is_what_was_asked(question):
    await assert_opens(question, context(PROJECT_WORLD), "Yes", "Move to Istio 2.3")


async def test_which_version_of_an_add_on_gets_no_yes():
    headline = (await look_up("which istio for 1.41?", context(PROJECT_WORLD))).headline
    assert headline.startswith("Istio lists Kubernetes 1.41 for 2.3")


async def test_a_feature_with_no_gate_and_no_deprecation_opens_with_the_note_that_made_it_stable():
    notes = catalog(change(1, "Sysctls graduated to GA.", "1.40.0"), change(2, "Deprecated the horn.", "1.41.0"))
    assert "Sysctls graduated to GA" in (await look_up("are sysctls deprecated", context(notes))).headline


@pytest.mark.parametrize(
    "text",
    [
        "can i roll back a deployment",
        "pods dropped in 1.41",
        "why do pods fail on 1.41",
        "did kites stop working in 1.41",
        "are kites lost in 1.41",
        "does --feature-gates=WarpDrive=true work on 1.41",
        "kubelet crashes with --stays, does 1.41 work?",
        "is the beta kite api removed in 1.42",
        "is pod admission deprecated",
    ],
)
def test_a_question_about_something_else_is_searched(text):
    assert route(text, context(references.world())) is None
