import pytest

from bot.errors import Unreadable
from bot.model.version import Version
from bot.sources.changelog import read_changelog
from bot.sources.guards import guard_changelog, restore_lost_notes
from tests.builders import note, release

SECTIONS = [release(f"1.40.{n}", fixes="".join(note(n * 10 + i, f"Fix {i}.") for i in (1, 2, 3))) for n in (2, 1, 0)]
BODY = "\n".join(SECTIONS)
CONTENTS = "".join(f"- [v1.40.{n}](#v140{n})\n" for n in (2, 1, 0))
OLD = read_changelog(BODY, 40)


def after(text):
    return restore_lost_notes(OLD, read_changelog(text, 40))


@pytest.mark.parametrize("text", [BODY, CONTENTS + BODY], ids=["bare", "with contents"])
def test_no_cut_at_either_end_loses_anything(text):
    for position in range(len(text.rstrip())):
        for piece in (text[:position], text[position:]):
            try:
                assert after(piece)[0].releases == OLD.releases
            except Unreadable:
                assert "# v1.40.2" not in piece


def test_the_warning_names_what_was_kept():
    assert "1.40.0 were kept" in after("\n".join(SECTIONS[:2]))[1]


@pytest.mark.parametrize(
    "text",
    [
        BODY.replace("Fix 3.", "Fix three."),
        BODY.replace(note(22, "Fix 2."), ""),
        BODY.replace(note(2, "Fix 2."), ""),
        release("1.40.3", fixes=note(31, "New.")) + BODY,
    ],
    ids=["reworded", "withdrawn", "withdrawn from the last section", "new release"],
)
def test_edits_get_through(text):
    assert after(text) == (read_changelog(text, 40), None)


def test_a_whole_new_release_gets_through_a_cut_file():
    kept, warning = after(release("1.40.3", fixes=note(31, "New.")) + SECTIONS[0])
    assert [each.version.patch for each in kept.releases] == [3, 2, 1, 0]
    assert warning


def test_part_of_a_new_release_waits():
    kept, _ = after(f"- [v1.40.3](#v1403)\n{CONTENTS}" + release("1.40.3", fixes=note(31, "New.")))
    assert (kept.releases, kept.missing) == (OLD.releases, (Version(40, 3),))


def test_a_file_that_was_never_whole_warns_each_time_and_its_last_release_is_not_taken_for_read():
    cut, stored = read_changelog(CONTENTS + SECTIONS[0] + SECTIONS[1][:200], 40), None
    for _ in range(2):
        stored, warning = guard_changelog(stored, cut)
        assert stored.releases == OLD.releases[:1]
        assert "2 releases (1.40.0 to 1.40.1) were not read" in warning


def test_contents_that_run_ahead_of_the_text_are_no_cut():
    kept, warning = guard_changelog(None, read_changelog(f"- [v1.40.3](#v1403)\n{CONTENTS}{BODY}", 40))
    assert (kept.releases, kept.missing, warning) == (OLD.releases, (), None)
