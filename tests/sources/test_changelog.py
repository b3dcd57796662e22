import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import Unreadable
from bot.model.version import Version
from bot.sources.changelog import read_changelog
from bot.sources.table import parse_file
from tests.sources.changelogs import cite, notes_of


def texts(body):
    return {note.prs: note.text for note in notes_of(body)}


@pytest.mark.parametrize(
    "text", ["", "# Chapter 1\n\n- It rained.\n", "<html><h1>v1.40.0</h1></html>", f"# v1.39.0\n\n- Other. {cite(1)}"]
)
def test_other_text_is_refused(text):
    with pytest.raises(Unreadable, match=r"1\.40"):
        read_changelog(text, 40)


def test_releases_and_those_that_only_the_contents_name():
    contents = "- [v1.40.1](#v1401)\n- [v1.40.0](#v1400)\n- [v1.40.0-rc.1](#v1400-rc1)\n"
    changelog = read_changelog(f"{contents}\n# v1.40.1\n\n# v1.40.0\n\n# Release Notes\n\n- Tides. {cite(1)}", 40)
    assert [(str(each.version), len(each.notes)) for each in changelog.releases] == [("1.40.1", 0), ("1.40.0", 1)]
    assert changelog.missing == (Version.parse("1.40.0-rc.1"),)


def test_downloads_dependency_lists_and_boilerplate_are_not_notes():
    assert texts(f"""
[Documentation](https://example.org)

## Downloads for v1.40.0
### Container Images
Images are listed here.

file | hash
---- | ----
[kubernetes.tar.gz](https://example.org/k.tar.gz) | {"ab" * 64}

## Changelog since v1.39.0
**No notable changes for this release**

- [CHANGELOG-1.39.md](https://example.org)

## Dependencies
### Added
_Nothing has changed._
### Changed
- example.org/tide: v1.0.0 → v1.1.0
- tidedb remains at v2. {cite(1)}
- tidedns is now v3. {cite(2)}
""") == {(2,): "tidedns is now v3."}


def test_labels_come_from_headings():
    urgent, deprecation, bug, issue = notes_of(f"""
## Urgent Upgrade Notes
### (No, really, you MUST read this before you upgrade)
#### kubelet:
- One. {cite(1)}
## Changes by Kind
### Deprecation
- Two. {cite(2)}
## Bug Fixes
### **SIG-cluster-lifecycle**
* Three. {cite(3)}
## Known Issues
* Tides come late.
""")
    assert (urgent.urgent, urgent.sigs, urgent.areas) == (True, ("node",), ("kubelet",))
    assert (deprecation.deprecation, deprecation.urgent, deprecation.kinds) == (True, False, ("deprecation",))
    assert (bug.kinds, bug.sigs) == (("bug",), ("cluster-lifecycle",))
    assert (issue.known_issue, issue.text) == (True, "Tides come late.")


def test_a_misplaced_heading_gives_no_sig():
    (note,) = notes_of(f"## Kubefed\n### Apps\n#### Storage\n* One. {cite(1)}")
    assert note.sigs == ("storage",)


def test_urgent_notes_that_look_nested_are_apart():
    assert texts(f" - One:\n  - part {cite(1)} [SIG Node]\n  - Two.\n  \n  More. {cite(2)}\n  - Three. {cite(3)}") == {
        (1,): "One:\n- part",
        (2,): "Two.\n\nMore.",
        (3,): "Three.",
    }


def test_a_note_keeps_its_lists_code_and_headings():
    body = f"- One:\n  - a\n  - b\n\n  ### Use\n```sh\n# run\n- tide\n```\n   {cite(1)}\n- Two. {cite(2)}"
    found = texts(body)
    assert found.keys() == {(1,), (2,)}
    assert all(part in found[(1,)] for part in ("- b", "### Use", "# run\n- tide"))


def test_an_unclosed_fence_ends_with_its_note():
    assert texts(f"- One.\n  ```\n  x {cite(1)}\n- Two. {cite(2)}\n- Three.\n  ```\n  y {cite(3)}")[(2,)] == "Two."


def test_an_old_run_of_nested_notes_is_split():
    assert texts(f"* One {cite(1)}\n    * Detail.\n    * Two. {cite(2)}\n        * Three. {cite(3)}") == {
        (1,): "One\n* Detail.",
        (2,): "Two.",
        (3,): "Three.",
    }


def test_an_old_wrapped_sentence_is_rejoined():
    assert texts(f"* Tides turn {cite(1)}\n    * at dusk.") == {(1,): "Tides turn\nat dusk."}


def test_a_bullet_can_be_a_heading():
    first, second = notes_of(f"- kubelet\n  - Dropped a flag. {cite(1)}\n  - Dropped a port.")
    assert (first.text, second.text, second.sigs) == ("kubelet: Dropped a flag.", "kubelet: Dropped a port.", ("node",))


def test_the_points_under_a_subject_are_one_note():
    assert texts("* **Tides**\n  * They turn.\n  * Plan for it.") == {(): "**Tides**\n* They turn.\n* Plan for it."}


def test_a_theme_is_one_note_with_its_links():
    (note,) = notes_of("## Major Themes\n### Tides\nSee [the guide][].\n\n- a\n\n[the guide]: https://example.org/g\n")
    assert note.text == "**Tides**\n\nSee [the guide](https://example.org/g).\n\n- a"


def test_a_lead_in_is_no_note_and_an_afterthought_joins_its_own():
    (note,) = notes_of("## Before Upgrading\nMind these:\n### Node\n* Tides turn.\n\nFor more, ask the harbour.")
    assert note.text == "Tides turn.\n\nFor more, ask the harbour."


def test_bare_names_keep_their_heading():
    (note,) = notes_of("### Removed metrics\n- `tide_total`\n- `ebb_total`")
    assert note.text == "**Removed metrics**\n\n- `tide_total`\n- `ebb_total`"


def test_each_cve_section_is_one_advisory():
    first, second, fix = notes_of(f"""
## Important Security Information
This release contains changes that address the following vulnerabilities:
### CVE-2099-0001: Tides leak
### Am I vulnerable?
#### Affected Versions
- kubelet v1.39.0
### CVE-2099-0002: Ebbs leak
Details.
## Changes by Kind
- Mended. {cite(1)}
""")
    assert first.advisory
    assert first.text.startswith("CVE-2099-0001: Tides leak\n")
    assert first.text.endswith("**Affected Versions**\n- kubelet v1.39.0")
    assert (second.text, fix.advisory) == ("CVE-2099-0002: Ebbs leak\nDetails.", False)


def test_very_deep_lists_are_read():
    assert notes_of("".join(f"{'  ' * depth}- kubelet\n" for depth in range(1200)))


_LINES = ["", "- a", " - b", "  - c:", "    * d", "* kubelet", "```", "## Known Issues", "### CVE-2099-0001", "<!--"]


@given(st.lists(st.sampled_from([*_LINES, f"  {cite(1)}", f"* e {cite(2)}"]) | st.text(max_size=12), max_size=25))
def test_no_text_before_it_hides_a_note(lines):
    body = "\n".join([*lines, f"- Closes any fence. {cite(8)}", "", "## Changes by Kind", f"- Tides turn. {cite(9)}"])
    assert texts(body)[(9,)] == "Tides turn."


@pytest.mark.parametrize(
    "heading",
    ["# v1.40.1 (2099-01-02)", "## v1.40.1", "# 1.40.1", "# Kubernetes v1.40.1", "# [v1.40.1](https://a.test)"],
)
def test_other_spellings_of_a_release_heading(heading):
    changelog = read_changelog(f"{heading}\n\n- Tides turn. {cite(12345678)}\n\n# v1.40.0\n", 40)
    assert (changelog.releases[0].version, changelog.releases[0].notes[0].prs) == (Version(40, 1), (12345678,))


def test_an_advisory_takes_in_neither_the_next_one_nor_a_list_of_notes():
    first, second, fix = notes_of(
        "## Security\n\n### CVE-2099-1111: One\n\nText.\n\n### [CVE-2099-2222](https://a.test): Two\n\nText.\n\n"
        f"### Bug or Regression\n\n- Tides turn. {cite(1)}"
    )
    assert (first.text, second.text, fix.prs) == ("CVE-2099-1111: One\n\nText.", "CVE-2099-2222: Two\n\nText.", (1,))


@pytest.mark.parametrize(("usual", "odd"), [("\n", "\r"), ("\n", "\r\n"), (" ", "\xa0")])
def test_other_line_ends_and_spaces_change_nothing(usual, odd):
    text = f"# v1.40.0\n\n### Feature\n\n- Tides turn. {cite(1)} [SIG Node]\n"
    assert parse_file("changelogs/CHANGELOG-1.40.md", text.replace(usual, odd).encode()) == read_changelog(text, 40)
