import pytest

from bot.analysis.announcement import steps_announced
from tests.builders import change


@pytest.mark.parametrize(
    ("sentence", "steps"),
    [
        ("The knob is deprecated and will be removed in 1.40.", {"deprecated"}),
        ("Removed the deprecated beta knob.", {"removed"}),
        ("The knob graduates from beta to stable.", {"ga"}),
        ("Promoted Marble to toys/v1.", {"ga"}),
        ("Promoted Marble to toys/v1beta1 in v1.30.", {"beta"}),
        ("Fixed the proxy, ensuring stable connections.", set()),
        ("The default of the knob is raised to 9.", {"default-changed"}),
        ("Fixed the --remove-all flag.", set()),
    ],
)
def test_what_a_sentence_announces(sentence, steps):
    assert set(steps_announced(sentence)) == steps


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Added a knob for sails.", "adds"),
        ("Promoted sails to beta.", "promotes"),
        ("Reverted sails to alpha.", "fixes"),
        ("ACTION REQUIRED: Sails are deprecated.", "ends"),
        ("Removed the `Sails` feature gate.", "retires gate"),
        ("kubelet: Fixed the removal of sails.", "fixes"),
        ("Added a metric for sails.", "instruments"),
        ("Sails are white.", "other"),
    ],
)
def test_the_opening_decides_the_kind(text, kind):
    assert change(1, text).analysis.announcement.kind == kind


def test_a_later_ending_that_leans_on_the_opening_shares_its_subject():
    announcement = change(
        1, "kubelet: Sails are now beta, which is good. Support for oars is removed."
    ).analysis.announcement
    assert announcement.steps == (("beta",), ("removed",))
    assert [passage.subject for passage in announcement.endings] == ["Sails are now beta Support for oars is removed."]
