import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.model.change import Note
from bot.sources.notes import make_note
from tests.sources.changelogs import PULL, cite


def read(markdown):
    return make_note(markdown, Note(""))


def test_the_citation_and_the_suffix_leave_the_text():
    assert read(f"Mended `--tide`. {cite(7, 'ana')} [SIG API Machinery, Auth and Node]") == Note(
        "Mended `--tide`.", (7,), ("ana",), ("api-machinery", "auth", "node")
    )


@pytest.mark.parametrize(
    "citation",
    [
        f"([#7]({PULL}/7))",
        "(#7, @ana)",
        f"([#7]({PULL}/7), [@ana](https://github.com/ana), [SIG Node])",
        f"([#7]({PULL}/7),[ @ana](https://github.com/ana))",
        f"([#7]({PULL}/7), [@ana\n](https://github.com/ana))",
        f"([#7]({PULL}/7) [ana](https://github.com/ana))",
        f"([#7]({PULL}/7), [@ana](https://github.com/ana)",
        f"([#7x]({PULL}/7), [@ana](https://gthub.example/ana))",
        f"\n   {cite(7)}",
    ],
)
def test_hand_written_citations(citation):
    note = read(f"Mended the tide. {citation}")
    assert (note.text, note.prs) == ("Mended the tide.", (7,))


def test_a_mention_is_not_a_citation():
    note = read(f"Follows ([#5]({PULL}/5)) closely. {cite(7)}")
    assert note.prs == (7,)
    assert f"{PULL}/5" in note.text


def test_an_issue_is_not_a_pr_and_keeps_its_link():
    link = "[#9](https://github.com/kubernetes/kubernetes/issues/9)"
    assert read(f"Mended ({link}, [@ana](https://github.com/ana))") == Note(f"Mended ({link})", authors=("ana",))


@pytest.mark.parametrize(
    "text",
    ["NONE", "N/A", "TBD", '"None."', "", "```\n\n#### Additional documentation e.g., KEPs:", "<!--\nA form\n-->"],
)
def test_placeholders_are_not_notes(text):
    assert read(f"{text} {cite(7)} [SIG Node]") is None


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("Tides turn.\n```\n\n#### Additional documentation e.g., KEPs:\n\n<!--\nA form\n-->", "Tides turn."),
        ("'The tide''s turn is `late`.'", "The tide's turn is `late`."),
        ('"tide: mended "tide turn" at dusk."', 'tide: mended "tide turn" at dusk.'),
        ('"tide turn" now prints "late"', '"tide turn" now prints "late"'),
        ("'tt' is short for tide", "'tt' is short for tide"),
        ("New gauges.\\n- `a\\nb`", "New gauges.\n- `a\\nb`"),
        ("Set <code>tide</code> to <name>", "Set `tide` to <name>"),
    ],
)
def test_debris_is_cleared(raw, text):
    assert read(f"{raw} {cite(7)}").text == text


@pytest.mark.parametrize(
    ("text", "urgent"),
    [
        ("ACTION REQUIRED: rename the tide.", True),
        ("Renamed the tide. [action-required]", True),
        ("Action required for plugin authors: rename it.", True),
        ("Renamed the tide; no action required.", False),
        ("No user action required.", False),
        ("See Action Required above.", False),
        ("The transaction required a lock.", False),
    ],
)
def test_the_urgent_marker(text, urgent):
    assert read(text).urgent is urgent


def test_only_a_marker_makes_a_deprecation():
    assert read("DEPRECATED: the tide flag.").deprecation
    assert not read("Mended a deprecated flag.").deprecation


def test_a_run_of_links_that_never_closes_is_text():
    text = "(" + "[1](https://github.com/a), " * 200 + "and so on"
    assert read(text).prs == ()


@given(st.from_regex(r"[A-Z][a-z]{6}( [a-z`*<>-]{1,8}){1,8}\.", fullmatch=True), st.integers(1, 999_999))
def test_any_sentence_comes_back_with_its_pr(text, pr):
    note = read(f"{text} {cite(pr)} [SIG CLI]")
    assert (note.text, note.prs, note.sigs) == (text, (pr,), ("cli",))


def test_the_linked_pr_comes_before_a_number_that_its_author_typed():
    link = "[#22](https://github.com/kubernetes/kubernetes/pull/22), [@ann](https://github.com/ann)"
    note = make_note(f"Fixed the tides. (#11, @ann) ({link})", Note(""))
    assert (note.text, note.prs) == ("Fixed the tides.", (22, 11))
