import pytest

from bot.search.paste import PastedError, find_errors

MARBLE = ("api", "unknown", "toys/v1beta1", "Marble")


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ('err="failed to parse flag: unknown flag: --drain-grace"', ("flag", "unknown", "--drain-grace")),
        ("flag provided but not defined: -drain-grace", ("flag", "unknown", "--drain-grace")),
        ("Flag --drain-grace has been deprecated, use the file", ("flag", "deprecated", "--drain-grace")),
        ("unrecognized feature gate: Knob.", ("gate", "unknown", "Knob")),
        ("cannot set feature gate Knob to false, feature is locked to true", ("gate", "locked", "Knob")),
        ("Setting GA feature gate Knob=true. It will be removed", ("gate", "deprecated", "Knob")),
        ('strict decoding error: unknown field "spec.rules[0].oldKnob"', ("field", "unknown", "oldKnob")),
        ('no matches for kind "Marble" in version "toys/v1beta1"', MARBLE),
        (r'{"msg":"no matches for kind \"Marble\" in version \"toys/v1beta1\""}', MARBLE),
        ('no kind "Marble" is registered for version "toys/v1beta1"', MARBLE),
        ('could not find version "v1beta1" of toys/Marble', MARBLE),
        ("no matches for toys/v1beta1, Kind=Marble", MARBLE),
        (
            "list *v1beta1.Marble: the server could not find the requested resource",
            ("api", "unknown", "v1beta1", "Marble"),
        ),
        ('invalid apiVersion "toys/v1beta1"', ("api", "unknown", "toys/v1beta1")),
        ("Warning: toys/v1beta1 Marble is deprecated in v1.30+", ("api", "deprecated", "toys/v1beta1", "Marble")),
    ],
)
def test_each_shape_is_found_and_survives_condensing(error, expected):
    pasted = PastedError(*expected)
    assert find_errors(error) == find_errors(str(pasted)) == [pasted]


def test_a_failure_hides_warnings():
    assert [each.name for each in find_errors("Flag --aa has been deprecated\nunknown flag: --bb")] == ["--bb"]
