"""Commands give one answer to one question: the replacement, the state at a version, and the newest patch."""

import re

import pytest

from bot.catalog.events import find_events
from bot.catalog.gates import gate_changes
from bot.catalog.removals import events_between, removed_apis
from bot.catalog.support import newest_patch
from bot.check.readers.files import File
from bot.check.report import check
from bot.commands.parsing import parse_command
from bot.commands.running import COMMANDS, result_of, run_command
from bot.model.lifecycle import ApiRemoval, Event, GateList, GateSpec, Replacement
from bot.model.support import ScheduledMinor
from bot.model.version import Version
from bot.render.slack import to_messages
from tests.builders import catalog, change, context
from tests.user import text_of

URL = "https://example.com/source"
BETA, GA = GateSpec(39, True, False, "Beta"), GateSpec(40, True, False, "GA")
LISTS = (
    GateList(39, {"KiteFlying": (BETA,), "PaperBoats": (BETA,)}),
    GateList(40, {"KiteFlying": (BETA, GA), "PaperBoats": (BETA,)}),
    GateList(41, {"KiteFlying": (BETA, GA, GateSpec(41, True, True, "GA")), "PaperBoats": (BETA,)}),
    GateList(42, {"PaperBoats": (BETA,)}),
)


def flag(name, step, minor, replacement=None):
    return Event(name, "flag", step, Version(minor), URL, ("kubelet",), replacement)


INVENTED = catalog(
    change(1, releases="1.42.1"),
    releases="1.39.0 1.40.0 1.41.2",
    support=[ScheduledMinor(41, None, Version(41, 7))],
    gate_lists=LISTS,
    api_removals=(
        ApiRemoval("toys.k8s.io/v1beta1", "Kite", 40, URL, (Replacement("toys.k8s.io/v1beta2", 38),)),
        ApiRemoval("toys.k8s.io/v1beta2", "Kite", 42, URL, (Replacement("toys.k8s.io/v1", 41),)),
        # A note removes this version whole, and its replacement is later removed kind by kind.
        ApiRemoval("boats.k8s.io/v1alpha1", "", 40, URL, (Replacement("boats.k8s.io/v1alpha2", 40),), change="1"),
        ApiRemoval("boats.k8s.io/v1alpha2", "Raft", 41, URL, (Replacement("boats.k8s.io/v1", 41),), in_spec=True),
    ),
    events=(
        *find_events((), LISTS),
        flag("--max-oar-count", "removed", 40, "--max-sail-count"),
        flag("--max-sail-count", "removed", 41, "--max-engine-count"),
        flag("--max-ballast-weight", "removed", 40, "--max-keel-weight"),
        flag("--max-keel-weight", "removed", 42),
    ),
)


@pytest.fixture(scope="module", params=["invented", "real"])
def here(request):
    if request.param == "invented":
        return context(INVENTED)
    index = request.getfixturevalue("real_index")
    return context(index.catalog, index)


def findings(known, start, target, texts):
    files = [File(str(number), text.encode()) for number, text in enumerate(texts)]
    return {finding.subject: finding for finding in check(known, start, target, files).findings}


async def shown(command, here):
    answer = await run_command(command, here)
    return text_of(to_messages(answer.summary, answer.blocks))


async def json_of(command, here):
    return (await result_of(parse_command(command, here, COMMANDS), here)).json()[0]


def whole_range(known):
    return Version(min(known.notes_up_to)), known.notes_up_to[known.newest_minor]


async def test_upgrade_check_and_a_pasted_error_advise_the_same_api(here):
    start, target = whole_range(here.catalog)
    removed = [api for api in removed_apis(here.catalog, start, target) if api.replacement and api.removal.kind]
    manifests = [f"{{apiVersion: {removal.api_version}, kind: {removal.kind}}}" for removal, _ in removed]
    checked = findings(here.catalog, start, target, manifests)
    assert removed
    for removal, replacement in removed:
        assert re.search(rf"{re.escape(replacement.name)}\b", checked[removal.name].advice)
        pasted = await shown(f'no matches for kind "{removal.kind}" in version "{removal.api_version}"', here)
        assert re.search(r"Use `?([\w./]*\w)", pasted)[1] == replacement.name


def test_no_upgrade_advises_what_it_removes(here):
    known = here.catalog
    for target in known.notes_up_to.values():
        apis = removed_apis(known, Version(2), target)
        for removal, replacement in apis:
            gone = {other.api_version for other, _ in apis if other.kind == removal.kind}
            if not removal.kind:
                gone |= {other.api_version for other, _ in apis if other.removed_in >= removal.removed_in}
            assert replacement is None or replacement.name not in gone, (str(target), removal.name)
        events = events_between(known, Version(target.minor - 3), target)
        gone = {(event.name, event.components) for event in events if event.step in ("removed", "renamed")}
        assert not [event.name for event in events if (event.replacement, event.components) in gone]


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("--max-oar-count", 40, "--max-sail-count"),
        ("--max-oar-count", 42, "--max-engine-count"),
        ("--max-ballast-weight", 41, "--max-keel-weight"),
        ("--max-ballast-weight", 42, None),
    ],
)
async def test_a_flags_replacement_is_one_that_the_target_has(name, target, expected):
    start, end = Version(39), Version(target)
    advice = [findings(INVENTED, start, end, [f"kubelet {name}=1"])[name].advice]
    if target == INVENTED.newest_minor:
        advice.append(await shown(f"unknown flag: {name}", context(INVENTED)))
    for sentence in advice:
        assert re.findall(r"Use `?([\w-]+)", sentence) == ([expected] if expected else [])
    assert [event.replacement for event in events_between(INVENTED, start, end) if event.name == name] == [expected]


def test_renames_that_come_round_end():
    known = catalog(events=(flag("--a", "deprecated", 20, "--b"), flag("--b", "deprecated", 25, "--a")))
    assert known.lifecycle("flag", "--a", "kubelet").replacement().name == "--b"


async def test_upgrade_check_and_feature_agree_on_a_gate(here):
    known, last = here.catalog, here.catalog.gate_lists[-1].minor
    changes = gate_changes(known, last - 2, last - 1) + gate_changes(known, last - 1, last)
    ended = [each for each in changes if each.event in ("removed", "locked") and not each.kubeadm]
    assert ended
    for minor in (last - 1, last):
        gates = [gate for gate in ended if gate.minor == minor]
        lines = [f"kubelet --feature-gates={gate.name}={str(not gate.value).lower()}" for gate in gates]
        checked = findings(known, Version(minor - 1), Version(minor), lines)
        for gate in gates:
            assert (checked[gate.name].severity, checked[gate.name].minor) == ("breaks", minor)
            states = {each["version"]: each for each in (await json_of(f"feature {gate.name}", here))["minors"]}
            state = states[Version(minor).line]
            assert state["stage"] == "Removed" if gate.event == "removed" else state["locked"]


def test_a_feature_is_stable_before_its_gate_is_locked_and_after_it_is_removed():
    gate = INVENTED.gate("kiteflying")
    states = [gate.state_at(Version(minor)) for minor in (38, 40, 41, 42)]
    assert [(state.status, state.locked) for state in states] == [
        ("unknown", False),
        ("present", False),
        ("present", True),
        ("removed", False),
    ]
    assert gate.stable_since() == 40


async def test_risks_and_upgrade_name_the_same_newest_patch(here):
    minor = here.catalog.newest_minor - 1
    newest = str(newest_patch(here.catalog, minor))
    assert (await json_of(f"risks {Version(minor)}", here))["newest_patch"] == newest
    assert newest in await shown(f"upgrade {Version(minor - 1)} {Version(minor + 1)}", here)
