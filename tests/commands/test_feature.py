import pytest

from bot.catalog.events import find_events
from bot.commands.parsing import parse_command
from bot.commands.running import COMMANDS, result_of, run_command
from bot.model.lifecycle import GateList, GateSpec
from bot.model.reference import Kep
from bot.model.version import Version
from bot.model.watch import Watch
from bot.render.slack import to_messages
from tests.builders import NOW, catalog, change, context
from tests.user import cited, text_of

ALPHA, BETA, GA = GateSpec(40, False, False, "Alpha"), GateSpec(41, True, False, "Beta"), GateSpec(42, True, True, "GA")
LISTS = (
    GateList(40, {"KiteFlying": (ALPHA,), "PaperBoats": (ALPHA,)}),
    GateList(41, {"KiteFlying": (ALPHA, BETA), "PaperBoats": (ALPHA,)}),
    GateList(42, {"KiteFlying": (ALPHA, BETA, GA), "PaperBoats": (ALPHA,)}),
)
KEPS = (
    Kep(70, "Counting kites", "https://example.com/70", milestones={"alpha": 40, "stable": 44}, gates=("KiteFlying",)),
    Kep(71, "Tethered aircraft for Pods", "https://example.com/71", milestones={"stable": 42}, gates=("KiteFlying",)),
    Kep(72, "Floating origami", "https://example.com/72", milestones={"alpha": 40, "beta": 42}, gates=("PaperBoats",)),
    Kep(73, "A plan with no gate", "https://example.com/73", status="provisional", milestones={"stable": 41}),
)
CHANGES = (
    change(1, "Added the alpha `KiteFlying` feature gate.", "1.40.0"),
    change(2, "Fixed a tangle when `KiteFlying` is on.", "1.42.0"),
    change(3, "Promoted `KiteFlying` to GA.", "1.42.0"),
    change(4, "Fixed a leak.", "1.42.1"),
)
KNOWN = catalog(*CHANGES, releases="1.41.0", gate_lists=LISTS, events=find_events((), LISTS, ()), keps=KEPS)
HERE = context(KNOWN, watches=(Watch("C1", "prod", Version(41), NOW),))


async def shown(text):
    answer = await run_command(text, HERE)
    return answer.summary, to_messages(answer.summary, answer.blocks)


@pytest.mark.parametrize(
    "text", ["feature kiteflying", "feature tethered aircraft", "KEP-71", "is kite flying stable yet?"]
)
async def test_a_feature_opens_with_its_stage(text):
    summary, messages = await shown(text)
    assert summary.removeprefix("Yes: ").startswith(
        "Tethered aircraft for Pods (KiteFlying) has been stable (GA) since 1.42"
    )
    assert "prod (1.41): beta, on by default" in text_of(messages)
    assert cited(messages) == {1, 3}


async def test_a_note_may_move_a_feature_in_the_words_of_its_title():
    notes = (
        change(5, "Graduated tethered aircraft to GA.", "1.42.0"),
        change(6, "Graduated `PaperBoats` for tethered aircraft to GA.", "1.42.0"),
    )
    known = catalog(*notes, releases="1.41.0", gate_lists=LISTS, events=find_events((), LISTS, ()), keps=KEPS)
    assert "since 1.42 (#5)" in (await run_command("feature KiteFlying", context(known))).summary


async def test_a_milestone_is_never_shown_as_shipped():
    summary, messages = await shown("feature PaperBoats")
    assert "alpha since 1.40" in summary
    assert "It plans beta for 1.42. No gate list shows that shipped." in text_of(messages)
    assert "how far it has shipped is not known" in (await shown("KEP-73"))[0]


async def test_what_is_not_known_is_said():
    assert "not in the list" in (await shown("KEP-9"))[0]
    assert "was not read" in (await run_command("KEP-71", context(catalog(*CHANGES)))).summary


async def test_a_minor_is_summed_up_and_its_json_keeps_the_newest_patch():
    text = text_of((await shown("release 1.42"))[1])
    assert text.index("Became stable") < text.rindex("Tethered aircraft") < text.index("Newest notes")
    minor, patch, before = [
        (await result_of(parse_command(f"release {version}", HERE, COMMANDS), HERE)).json()[0]
        for version in ("1.42", "1.42.1", "1.41")
    ]
    keys = patch.keys() - {"headline", "items", "gaps"}
    assert {key: minor[key] for key in keys} == {key: patch[key] for key in keys}
    assert [each["gate"] for each in minor["stable"]] == [each["gate"] for each in before["newly_on"]] == ["KiteFlying"]
