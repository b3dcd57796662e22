import pytest

from bot.render.answer import Controls, Text
from bot.render.search import results_answer, results_json
from bot.search.finder import find
from bot.search.spelling import load_english
from tests.search.notes import CATALOG, search


def test_the_word_list_has_ordinary_words_and_no_typos():
    english = load_english()
    assert english.uses("the") > english.uses("lunch") > english.uses("haiku") > 0
    assert [english.uses(word) for word in ("lunc", "recieve", "kubelet", "", "a:1")] == [0] * 5


@pytest.mark.parametrize("word", ["rockets", "quota", "train", "sweep"])
def test_an_ordinary_word_is_never_corrected(word):
    """The notes have "sockets", "drain" and "sleep"."""
    assert search(word).query.corrections == {}


def test_a_typo_is_still_corrected():
    assert search("sokcets").query.corrections == {"sokcets": "sockets"}


def test_an_off_topic_message_gets_one_line_and_its_matches_are_behind_a_button():
    results = search("who wants to sleep on the beach")
    line, controls = results_answer(results, CATALOG).blocks
    assert isinstance(line, Text)
    assert isinstance(controls, Controls)
    assert results_json("", results)["off_topic"]

    clicked = search(controls.items[0].command.removeprefix("search "))
    assert results_answer(clicked, CATALOG).summary.startswith("Only weak matches")
    assert clicked.page == results.page != []


def test_with_no_match_there_is_no_button():
    answer = results_answer(search("whats for lunch"), CATALOG)
    assert answer.summary.startswith("No release data answers that")
    assert len(answer.blocks) == 1


@pytest.mark.parametrize(
    "text",
    [
        "xyzzyq",
        "sig:node whats for lunch",
        '"whats for lunch"',
        "who wants --drain-grace for lunch",
        "no space left on device",
        "error: my lunch is cold",
    ],
)
def test_a_strange_word_a_filter_a_name_or_an_error_is_always_searched(text):
    assert not search(text).off_topic


@pytest.mark.parametrize(
    ("text", "off_topic"),
    [
        ("lunch", True),
        ("write me a haiku about pods", True),
        ("why do my pods vanish", False),
        ("who is on call this week", True),
        ("how do i install helm on my mac", True),
        ("terraform state is locked again", True),
        ("can i pause a job", False),
        ("read only root", False),
        ("sticky sessions", False),
    ],
)
def test_everyday_words_against_the_real_notes(real_index, text, off_topic):
    assert find(real_index, text).off_topic == off_topic
