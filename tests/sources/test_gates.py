from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import Unreadable
from bot.model.lifecycle import GateSpec
from bot.sources.features import read_gates

LIST = """\
# A comment.
- name: WarpDrive
  versionedSpecs:
  - {default: true, lockToDefault: true, preRelease: "", version: "1.33"}
  - {default: false, lockToDefault: false, preRelease: Alpha, version: 1.30}
"""


def test_specs_come_oldest_first_and_an_unquoted_minor_keeps_its_zero():
    listed = read_gates(LIST, 33)
    assert listed.minor == 33
    assert listed.gates == {"WarpDrive": (GateSpec(30, False, False, "Alpha"), GateSpec(33, True, True, "GA"))}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "<html>Not Found</html>",
        "- name: [",
        LIST + "- name: CutOff\n",
        LIST + "- name: CutOff\n  versionedSpecs:\n  - default: fal",
        LIST + "- just a string\n",
        LIST.replace("WarpDrive", "'<!channel>'"),
        "[" * 100_000,
    ],
    ids=range(9),
)
def test_a_list_with_any_fault_is_refused_whole(text):
    with pytest.raises(Unreadable, match=r"1\.33"):
        read_gates(text, 33)


@given(st.integers(0, len(LIST)), st.text('-:[]{} \n"&*aN1.', max_size=6))
def test_damage_is_read_or_refused(position, junk):
    with suppress(Unreadable):
        assert all(read_gates(LIST[:position] + junk + LIST[position + 1 :], 33).gates.values())
