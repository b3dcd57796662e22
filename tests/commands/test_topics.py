import json

import pytest

from bot.catalog.events import find_events
from bot.commands.search import search_result
from bot.model.lifecycle import GateList, GateSpec
from bot.model.reference import Reference
from bot.model.version import Version
from bot.model.watch import Watch
from bot.render.slack import to_messages
from bot.sources.references import read_api_spec
from tests.builders import NOW, catalog, change, context
from tests.sources.pages import api_spec
from tests.user import text_of

ALPHA, BETA, GA = GateSpec(40, False, False, "Alpha"), GateSpec(41, True, False, "Beta"), GateSpec(42, True, True, "GA")
LISTS = (GateList(42, {"KiteFlying": (ALPHA, BETA, GA), "NightKiteFlying": (ALPHA, BETA)}),)


def spec():
    document = json.loads(api_spec("Kite"))
    document["definitions"]["io.toys.v1.Spec"]["properties"] |= {
        "tailLength": {"description": "Steadies the toy in a gale. It may be nil."},
        "stringColour": {"description": "Of the twine."},
    }
    document["definitions"]["io.toys.v1.Part"]["properties"]["stringColour"] = {"description": "Of a label."}
    return read_api_spec(json.dumps(document), 42)


CHANGES = (
    change(1, "Added the alpha `KiteFlying` feature gate, and the field `tailLength`.", "1.40.0"),
    change(2, "kubeadm: renamed the phase `kite-flying`.", "1.42.0"),
    change(3, "Promoted `KiteFlying` to GA.", "1.42.0"),
    change(4, "Marbles roll.", "1.10.0"),
    change(5, "Marbles now roll further on a polished floor, in most kinds of weather.", "1.41.0"),
    change(6, "Lamps glow at night.", "1.41.0"),
)
KNOWN = catalog(*CHANGES, gate_lists=LISTS, events=find_events((), LISTS, ()), references=[Reference(42, spec())])


def document(text):
    return search_result(text, context(KNOWN)).documents()[0]


def test_a_topic_opens_with_its_main_feature_and_then_the_latest_milestone():
    answer = search_result("kite flying", context(KNOWN)).answer()
    assert answer.summary.startswith("KiteFlying has been stable (GA) since 1.42 (#3)")
    assert document("kite flying")["results"][0]["prs"] == [3]


def test_a_longer_topic_names_a_part_of_the_feature():
    assert [each["gate"] for each in document("night kites")["features"]] == ["NightKiteFlying"]


@pytest.mark.parametrize("text", ["kite flying v:1.40", "kite flying crashes", "marbles"])
def test_a_filter_a_failure_or_another_topic_opens_with_notes(text):
    assert document(text)["features"] == []


def gates_named(text, gates, *changes):
    lists = (GateList(42, dict.fromkeys(gates, (ALPHA, BETA))),)
    known = catalog(*changes, gate_lists=lists, events=find_events((), lists, ()))
    return [each["gate"] for each in search_result(text, context(known)).documents()[0]["features"]]


def test_a_feature_comes_before_a_part_of_it_that_has_more_notes():
    notes = [change(number, f"Fixed bug {number} of `DefaultToySpread`.", "1.42.0") for number in (1, 2, 3)]
    assert gates_named("toy spread", ("DefaultToySpread", "ToySpread"), *notes) == ["ToySpread", "DefaultToySpread"]


def test_a_component_is_not_taken_for_the_gate_of_its_name():
    assert gates_named("coredns", ("CoreDNS",), change(1, "Updated CoreDNS to v9.", "1.42.0")) == []


def test_a_recent_note_comes_before_an_old_one_that_is_closer():
    assert [each["prs"] for each in document("marbles")["results"]] == [[5], [4]]


def test_a_field_is_described_only_if_its_name_has_one_meaning():
    assert spec().descriptions == {"tailLength": "Steadies the toy in a gale."}


def test_the_description_of_a_field_finds_its_feature():
    found = document("can i steady a toy in a gale")
    assert [each["gate"] for each in found["features"]] == ["KiteFlying"]
    assert {each["prs"][0] for each in found["results"]} == {1, 3}


@pytest.mark.parametrize(
    ("versions", "is_marked"), [(("1.41.0", "1.42.0"), False), (("1.40.0", "1.42.0"), True), (("1.40.0",), True)]
)
def test_a_result_names_clusters_only_if_one_lacks_it(versions, is_marked):
    watches = tuple(Watch("C1", f"prod-{at}", Version.parse(each), NOW) for at, each in enumerate(versions))
    answer = search_result("polished floor", context(KNOWN, watches=watches)).answer()
    assert ("prod-0" in text_of(to_messages(answer.summary, answer.blocks))) == is_marked


def test_a_note_from_after_a_gate_went_does_not_describe_its_feature():
    lists = (GateList(42, {"KiteFlying": (ALPHA, BETA, GA)}), GateList(43, {"Other": (ALPHA,)}))
    note = change(1, "The `KiteFlying` ribbon colour hints have graduated to GA.", "1.44.0")
    known = catalog(note, gate_lists=lists, events=find_events((), lists, ()))
    found = search_result("ribbon colour hints", context(known)).documents()[0]
    assert (found["results"][0]["prs"], found["features"]) == ([1], [])
