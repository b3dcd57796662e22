from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import Unreadable
from bot.sources.polling import lines_round
from bot.sources.table import file_named
from tests.project_notes import (
    ARGO,
    ARGO_NAME,
    EKS,
    EKS_NAME,
    ETCD,
    ETCD_NAME,
    KARPENTER,
    KARPENTER_NAME,
    PAGES,
    STEP,
    calendar,
    read,
    step_page,
)


def outline(page):
    return [(str(note.version), note.mark, note.title or note.text.partition("\n")[0]) for note in page.notes]


def test_a_section_is_one_note_with_its_subsections_and_working_links():
    page = read(ARGO_NAME, ARGO)
    assert outline(page) == [("3.0", "", "Added Healthchecks"), ("3.0", "breaking", "Logs need their own `permission`")]
    folder = "https://github.com/argoproj/argo-cd/blob/master/docs/operator-manual"
    assert page.notes[1].url == f"{folder}/upgrading/2.14-3.0.md#logs-need-their-own-permission"
    assert f"({folder}/roles.md#logs)" in page.notes[1].text
    assert "logs.enforce" in page.notes[1].text


def test_each_item_of_a_steps_list_is_a_note_and_a_shortcut_is_left_out():
    text = step_page("1.13", "Keys rotate.", "Logs change.") + "## Upgrading from v1.12 to v1.17\n\n1. All at once.\n"
    page = read("addons/cert-manager/upgrading/upgrading-1.12.md", text)
    assert outline(page) == [("1.13", "breaking", "Keys rotate."), ("1.13", "breaking", "Logs change.")]


def test_a_repeated_warning_belongs_to_the_first_version_that_has_it():
    page = read(KARPENTER_NAME, KARPENTER)
    assert list(map(str, page.lines)) == ["1.1", "1.2", "1.3"]
    assert outline(page) == [
        ("1.1", "important", "`1.1.0` drops the old API."),
        ("1.1", "", "The `karpenter_kites_total` metric has been renamed."),
        ("1.3", "important", "`1.3.2` leaks nodes. Please do not upgrade to it."),
        ("1.3", "", f"This version adds [kites]({page.url})."),
    ]


def test_a_changelog_gives_only_what_is_released():
    versions = [(version, mark) for version, mark, _ in outline(read(ETCD_NAME, ETCD))]
    assert versions == [("3.6", "breaking")] * 3 + [("3.6.1", "")]
    unreleased = read(ETCD_NAME, ETCD[ETCD.index("## v3.6.0 (") :].replace("2025-05-15", "TBC"))
    assert (unreleased.lines, unreleased.notes) == ((), ())


def test_asciidoc_keeps_what_is_important_and_leaves_no_markup():
    important, feature, section = read(EKS_NAME, EKS).notes
    assert (important.mark, feature.mark, section.title) == ("important", "", "Guest access changes")
    assert important.text == (
        "AWS is not releasing a Kite Linux image for Kubernetes 1.41.\n"
        "* Move to [Glider Linux](https://example.com/glider)."
    )
    assert important.url.endswith("standard.adoc#kubernetes-1-41")
    assert section.text.endswith("Other requests get a `401`.")


@pytest.mark.parametrize("name", PAGES)
def test_a_page_of_another_form_is_refused_and_one_that_is_cut_keeps_the_stored_copy(name):
    with pytest.raises(Unreadable):
        read(name, "# Moved\n\nThis page is elsewhere now.\n")
    whole = read(name, PAGES[name])
    assert read(name, "\ufeff" + PAGES[name].replace("\n", "\r\n")) == whole
    kept, fault = file_named(name).source.guard(whole, type(whole)(whole.project, whole.url, "", whole.lines, ()))
    assert kept == whole
    assert "stored copy is kept" in fault


def test_a_whole_release_may_leave_the_end_of_a_page_but_half_of_one_is_a_cut():
    older = "\n== Kubernetes 1.40\n\n* Masts fold.\n* Sails furl.\n* Ropes coil.\n* Anchors drop.\n"
    page, guard = PAGES[EKS_NAME], file_named(EKS_NAME).source.guard
    whole = read(EKS_NAME, page + older)
    assert guard(whole, read(EKS_NAME, page)) == (whole, None)
    edited = read(EKS_NAME, page.replace("sooner", "later"))
    assert guard(whole, edited) == (edited, None)
    kept, fault = guard(whole, read(EKS_NAME, page + older[:-5]))
    assert (kept, "cut off" in fault) == (whole, True)


def test_a_page_that_only_says_that_it_has_moved_keeps_the_stored_copy():
    name = STEP.format("1.17", "1.18")
    whole = read(name, step_page("1.18", "Keys rotate."))
    assert file_named(name).source.guard(whole, read(name, "# Moved\n\nSee the 1.18 site.\n"))[0] == whole


def test_the_calendar_names_the_steps_and_no_draft_is_asked_for():
    calendars = [
        read("calendars/argo-cd.md", calendar("3.0", "2.14")),
        read("calendars/cert-manager.md", calendar("1.14", "1.13", "1.12")),
    ]
    names = [file.name for file in lines_round(calendars, date(2026, 1, 1)) if "upgrading" in file.name]
    assert names == [ARGO_NAME, STEP.format("1.14", "1.15"), STEP.format("1.13", "1.14")]
    assert file_named(ARGO_NAME).address.endswith("/argoproj/argo-cd/master/docs/operator-manual/upgrading/2.14-3.0.md")


@given(st.data(), st.sampled_from(sorted(PAGES)))
def test_any_order_of_a_pages_lines_is_read_or_refused(data, name):
    lines = data.draw(st.lists(st.sampled_from(PAGES[name].splitlines()), max_size=40))
    with suppress(Unreadable):
        page = read(name, "\n".join(lines))
        assert all(note.text and note.version.line in map(str, page.lines) for note in page.notes)
