import pytest

from bot.text import split_sentences


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Set a mode, e.g. `fast`, i.e. Not slow.", 1),
        ("Pods, Jobs etc. are kept, from v1.30 on.", 1),
        ("It went. use the other.", 2),
        ("It went.\n`--x` stays! Good.", 3),
    ],
)
def test_where_a_sentence_ends(text, count):
    assert len(split_sentences(text)) == count
