import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from bot.search.finder import find
from bot.search.index import SearchIndex
from bot.search.paste import LONGEST_KEPT, condense
from tests.builders import change
from tests.search.notes import CATALOG, found, in_a_log, index, search


@pytest.mark.parametrize("line_break", ["\n", " ", "\\n"])
def test_the_error_is_found_among_routine_lines(line_break):
    log = in_a_log("failed: all sockets leaked").replace("\n", line_break)
    assert condense(log, index()) == "error: sockets leaked"
    assert found(log)[0] == 14


def test_a_warning_does_not_hide_the_error_that_follows():
    warning = "Flag --drain-grace has been deprecated, and should be set in the file\n"
    exit_line = "\nkubelet.service: Main process exited, code=exited, status=1/FAILURE"
    failed = search(warning + in_a_log("failed: all sockets leaked") + exit_line)
    assert (failed.ranked[0].prs[0], failed.explanations) == (14, [])
    assert [each.name for each in search(warning * 3 + exit_line).explanations] == ["--drain-grace"]


@pytest.mark.parametrize("wrap", [str, in_a_log])
@pytest.mark.parametrize(
    "error",
    ["the server doesn't have a resource type {}", "error: the server could not find the requested resource (get {})"],
)
def test_a_missing_resource_is_explained_only_if_nothing_replaces_its_kind(error, wrap):
    wording = change(30, "The server lists each requested resource by type, spinningtops and marbles too.", "1.32.0")
    words = SearchIndex.open(replace(CATALOG, changes=(*CATALOG.changes, wording)), None)
    assert [each.name for each in find(words, wrap(error.format("spinningtops"))).explanations] == ["SpinningTop"]
    assert not find(words, wrap(error.format("marbles"))).explanations
    assert not find(words, wrap("error: spinningtops leak sockets")).explanations


def test_an_api_error_says_when_the_guide_was_not_read():
    error = 'no matches for kind "Marble" in version "toys/v1beta1"'
    assert not search(error).gaps
    assert "guide was not read" in find(SearchIndex.open(replace(CATALOG, api_removals=()), None), error).gaps[0]


@pytest.mark.parametrize(("command", "namesake"), [("kubectl run", False), ("kubectl delete", True), ("helm", True)])
def test_a_short_flag_may_be_another_programs(command, namesake):
    assert [each.namesake for each in search(f"{command}: unknown flag: --wait").explanations] == [namesake]


def test_noise_is_dropped():
    line = "2030-01-02T03:04:05Z shop/lantern-7d9f8b6c4d-x2k9p 10.0.0.1 3f2a9c1e-77b1-4c0a 0xc0ffee a.go:12 lost quorum"
    assert condense(line, index()) == "lost quorum"


def test_a_stack_frame_adds_its_subject():
    trace = (
        "panic: invalid memory address\ngoroutine 1 [running]:\n" + "k8s.io/pkg/lantern.(*Client).Dial(0xc000)\n" * 9
    )
    assert found(trace)[0] == 13


def test_only_the_start_of_a_long_text_is_read():
    results = search(in_a_log("failed: sockets leaked", 60) + "\nerror: sandbox")
    assert results.request.cut
    assert "sandbox" not in results.request.text
    assert not search(in_a_log("failed: sockets leaked")).request.cut


LINES = st.sampled_from(
    [
        'error: no matches for kind "Marble" in version "toys/v1beta1"',
        "kubelet: unknown flag: --drain-grace",
        'I0312 09:14:01.1 2211 sync.go:42] "StatefulSet updated" sig:apps',
        "the scheduler failed to rotate a serving certificate for WidgetQuotaPolicy",
        "\tat com.example.Lantern.start(Lantern.java:12)",
    ]
)


@given(st.lists(LINES, min_size=4, max_size=30).map("\n".join))
def test_a_condensed_query_gives_the_same_results(log):
    results = search(log)
    again = search(str(results.request))
    assert len(results.request.text) <= LONGEST_KEPT
    assert (again.ranked, again.explanations) == (results.ranked, results.explanations)
