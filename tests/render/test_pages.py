import json
import re

import pytest
from hypothesis import given

from bot.errors import BadInput
from bot.render.answer import Answer, Bullets, Button, Controls, Text, bold, link
from bot.render.pages import PAGE_SIZE, page_of
from tests.render.test_slack import answers


def all_pages(answer, gaps=()):
    first = page_of(answer, gaps, 1)
    count = re.search(r"This is page 1 of (\d+)", first)
    return [page_of(answer, gaps, number) for number in range(1, int(count[1]) + 1)] if count else [first]


def test_a_page_has_the_headline_the_items_the_gaps_and_the_way_to_more():
    blocks = [
        Text(bold("Blocked")),
        Bullets([["It breaks. ", link("#1", "https://k8s.io/1")]]),
        Text(bold("Not checked")),
        Bullets(["1.36 was not read."]),
        Controls([Button("More", "etcd page:2"), Button("Share", "etcd", "share")]),
    ]
    assert page_of(Answer("Blocked", blocks), ["1.36 was not read."], 1) == (
        "Blocked\n\n• It breaks. #1 <https://k8s.io/1>\n\nGaps (what was not checked):\n• 1.36 was not read.\n\n"
        "For more, give one of these to the `ask` tool:\n• More: etcd page:2"
    )


@pytest.mark.parametrize("filler", ["word ", "🛑", '"\\'])
def test_every_page_fits_and_no_item_or_gap_is_lost(filler):
    items = [f"item {number}: {filler * 40}" for number in range(300)]
    gaps = [f"gap {number}: {filler * 40}" for number in range(100)]
    answer = Answer(f"Headline {filler * 5000}", [Bullets(items), Text(filler * 9000), Bullets(gaps)])
    pages = all_pages(answer, gaps)
    assert all(len(json.dumps(page)) <= PAGE_SIZE for page in pages)
    assert all(page.startswith("Headline") and "gap 0:" in page and "more gaps" in page for page in pages)
    whole = "".join(pages)
    assert [line for line in items + gaps if line.strip() not in whole] == []
    with pytest.raises(BadInput, match=f"has {len(pages)} pages"):
        page_of(answer, gaps, len(pages) + 1)


@given(answers)
def test_any_answer_has_a_first_page_with_no_escape(blocks):
    assert "\x1b" not in page_of(Answer("\x1b[2J", blocks), ["\x1b[2J"], 1)
