import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import BadInput
from bot.model.version import Version
from bot.search.finder import find
from tests.search.notes import found, in_a_log, search


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("cert rotation", 1),
        ("sts pvc", 3),
        ("stateful set", 3),
        ("statefulsets", 3),
        ("horizontal pod autoscaler", 4),
        ("leeway", 4),
        ("draingracelimit", 6),
        ("drain grace limit", 6),
        ("widgetPolicy.maxWidgets", 8),
        ("MAXWIDGETS", 8),
        ("spec.maxWidgets", 8),
        ("widget quota policy ga", 9),
        ("gizmo deprecated", 10),
        ("gizmo removed", 11),
        ("lantern", 13),
        ("lantern 3.5", 12),
        ("lantern update", 12),
        ("#15", 14),
        ("https://github.com/kubernetes/kubernetes/pull/15/files", 14),
        ("cve-2030-1234", 16),
        ("marble removed", 17),
        ("side car", 20),
        ("cve sandbox", 16),
    ],
)
def test_the_right_change_is_first(query, first):
    results = search(query)
    assert results.ranked[0].prs[0] == first
    assert not results.weak
    assert not results.query.corrections


@pytest.mark.parametrize("flag", ["--drain-grace", "—drain-grace", "-drain-grace", "`drain-grace`", "DrainGrace"])
def test_a_whole_match_wins(flag):
    assert set(found(flag)[:2]) == {5, 7}
    assert found(flag)[2:] == [6]


def test_between_equals_the_graver_and_the_newer_wins():
    assert found("quorum") == [23, 22, 21]


@pytest.mark.parametrize(
    ("typed", "meant", "first"),
    [
        ("tolrance", "tolerance", 4),
        ("sokcets", "sockets", 14),
        ("spec.maxWidgtes", "spec.maxWidgets", 8),
        ("--drain-graec-limit", "--drain-grace-limit", 6),
    ],
)
def test_a_typo_is_corrected(typed, meant, first):
    assert search(typed).query.corrections == {typed: meant}
    assert found(typed)[0] == first


@pytest.mark.parametrize(
    "name", ["sidecat", "--many-sokcets", "unknown flag: --sokcets", '"sokcets"', "CVE-2030-1235", "#99"]
)
def test_a_real_or_quoted_name_is_never_corrected(name):
    assert not search(name).query.corrections
    assert not {14, 16, 20} & set(found(name))


@pytest.mark.parametrize("text", ["zzqx", "banana walrus quorum", "证书 🔥", "!!!", "lorem ipsum dolor " * 40])
def test_nonsense_finds_nothing(text):
    assert search(text).total == 0


def test_partial_matches_are_weak_and_say_what_they_lack():
    results = search("tolerance sandbox")
    assert results.weak
    assert results.missing_words == {"4": ["sandbox"], "16": ["tolerance"]}
    assert search("quorum zzqx").weak
    assert search("--grace-drain").weak
    assert search("my grandmother keeps a sandbox, a lantern, a certificate and some sockets in a proxy").weak


def test_a_phrase_is_exact():
    assert found('"certificates are rotated"') == [1]
    assert found('"certificate is rotating"') == []
    assert found('"gain leeway"') == [4]
    assert found('error: cannot find "tolerance of"')[0] == 4


@pytest.mark.parametrize("error", ['pods "web" is forbidden', 'secret "db key" not found', 'quorum: "no such thing"'])
def test_quotes_in_an_error_are_no_phrase(error):
    assert not search(error).request.phrases


def test_pages_hold_every_result_once():
    pages = [search(f"fault page:{number}").page for number in range(1, 6)]
    assert len({change.id for page in pages for change in page}) == search("fault").total == 24
    assert search("fault page:99999").page == pages[-1]


def test_a_pasted_error_prefers_the_watched_versions():
    error = "error: quorum was not checked"
    assert found(error)[0] == 23
    assert found(error, watched=[Version(32, 1)])[0] == 21
    assert found(f"v:all {error}", watched=[Version(32, 1)])[0] == 23
    assert not search("quorum", watched=[Version(32, 1)]).preferred_minors


SYNTAX = [
    "sig:apps",
    "v:1.34",
    "from:1.32",
    "to:",
    "kind:x",
    "page:2",
    "error:",
    '"fault',
    'pod"',
    "--drain-grace",
    "#14",
]
WORDS = st.sampled_from([*SYNTAX, "AND", "(", "*", "\\", "\n", "“", "ß", "İ", "ſ", "\ud800", "²", "_", "a" * 200])


@given(st.lists(WORDS | st.text(max_size=12), max_size=60).map(" ".join))
def test_any_text_is_answered_or_refused(text):
    with suppress(BadInput):
        results = search(text)
        assert len(results.page) <= min(5, results.total)


def test_real_notes(real_index):
    lines = (Path(__file__).parents[2] / "benchmarks/fresh-queries.jsonl").read_text().splitlines()
    pages = [(case, find(real_index, case["query"]).page) for case in map(json.loads, lines)]
    assert sum(any(set(change.prs) & set(case["prs"]) for change in page) for case, page in pages) >= 34
    log = in_a_log("failed to parse kubelet flag: unknown flag: --network-plugin")
    assert 106907 in find(real_index, log).ranked[0].prs
