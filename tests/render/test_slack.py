import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.render.answer import Aside, Bullets, Button, Controls, Heading, Menu, Span, Text, bold, code, link
from bot.render.slack import mrkdwn, read_control, to_blocks, to_messages
from tests.slack_limits import message_faults
from tests.user import cited

HOSTILE = [
    "<!channel>",
    "@here",
    "<@U1>",
    "<!subteam^S1>",
    "&",
    "`",
    "*a*",
    "|",
    ">",
    "\x1b[2J",
    "\n",
    " ",
    "证",
    '"',
    "\\",
]
words = st.tuples(
    st.lists(st.sampled_from(HOSTILE) | st.text(max_size=4), max_size=6), st.sampled_from([1, 1, 400])
).map(lambda pair: "".join(pair[0]) * pair[1])
styles = st.sampled_from(["plain", "bold", "italic", "code", "pre", "link"])
lines = words | st.lists(st.builds(Span, words, styles, words.map("https://k8s.io/".__add__)), max_size=3)
buttons = st.builds(Button, words, words)
menus = st.builds(Menu, words, words, st.lists(st.tuples(words, words), max_size=3))
blocks = st.one_of(
    st.builds(Heading, lines),
    st.builds(Text, lines, st.none() | buttons),
    st.builds(Aside, lines),
    st.builds(Bullets, st.lists(lines, max_size=4)),
    st.builds(Controls, st.lists(buttons | menus, max_size=4)),
)
answers = st.lists(blocks, max_size=6)


@given(words, answers)
def test_any_answer_is_within_slacks_limits(summary, blocks):
    assert [fault for message in to_messages(summary, blocks) for fault in message_faults(message)] == []


@given(lines)
def test_text_never_becomes_a_mention_or_an_escape(line):
    assert not re.search(r"<(?!https://k8s\.io/)|\x1b", mrkdwn(line))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ([bold("Note "), code("a<b")], "*Note* `a&lt;b`"),
        (link("a > b", "https://k8s.io/?a=1&b=|"), "<https://k8s.io/?a=1&amp;b=%7C|a &gt; b>"),
        (link("click", "javascript:x"), "click"),
        ("some_metric_total", "some_metric_total"),
        ("*.a and *.b", "\u200b*\u200b.a and \u200b*\u200b.b"),
        (Span("oncall", "group", "S1"), "<!subteam^S1>"),
        (Span("oncall", "group", "S1><!here"), "oncall"),
    ],
)
def test_mrkdwn(line, expected):
    assert mrkdwn(line) == expected


def test_nothing_is_dropped_to_fit():
    items = [["word " * 60, link(f"#{pr}", f"https://github.com/kubernetes/kubernetes/pull/{pr}")] for pr in range(300)]
    messages = to_messages("Many", [Heading("All"), Bullets(items[:150]), *map(Text, items[150:])])
    assert len(messages) > 1
    assert cited(messages) == set(range(300))


def test_a_control_carries_its_whole_command():
    (row,) = to_blocks(
        [Controls([Button("Next", "a page:2", "replace"), Menu("SIG", "a v:1.3", [("Node", "sig:node")])])]
    )
    button, menu = row["elements"]
    assert read_control(button) == ("replace", "a page:2")
    assert read_control(menu | {"selected_option": menu["options"][0]}) == ("replace", "a v:1.3 sig:node")
