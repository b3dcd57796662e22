import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.analysis.summary import summarise

LONG = "The harbour master now keeps a second ledger of all the hulls that come in at night."


@pytest.mark.parametrize(
    ("note", "summary", "advice"),
    [
        (f"{LONG} It is blue. You must sign it first.", LONG, "You must sign it first."),
        ("ACTION REQUIRED: `fog` is now true.\nNodes stop in fog.", "`fog` is now true. Nodes stop in fog.", ""),
        (f"ACTION_REQUIRED\n{LONG}", LONG, ""),
        (f"{LONG} If you need it, please file an issue.", LONG, ""),
        ("Removed these:\n- the oar phase\n- the sail phase", "Removed these: the oar phase; the sail phase", ""),
        (
            "Removed the pier. Use https://example.com/docks/new-pier/ instead.",
            "Removed the pier.",
            "Use [new-pier](https://example.com/docks/new-pier/) instead.",
        ),
    ],
)
def test_what_goes_and_what_to_do(note, summary, advice):
    found = summarise(note, None)
    assert (found.text, found.advice) == (summary, advice)


def test_a_late_sentence_is_never_quoted_without_those_before_it():
    found = summarise(f"Added swap for rafts. {LONG} Support for canoes is removed.", "support")
    assert "canoes" not in found.text + found.advice
    assert found.breaks_in_side_remark


PIECES = [
    "Use it.",
    "\n- ",
    "https://a.example/b",
    "\ue0007\ue000",
    "\ue000",
    "`",
    ":",
    " ",
    "\n\n",
    "[x](",
    "ht",
    "tp",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), min_size=1).map("".join).filter(bool))
def test_any_note_has_summary(note):
    assert summarise(note, "flag").text
