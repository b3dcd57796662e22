from datetime import date

from bot.model import layout
from bot.model.change import Note, ReleaseNotes
from bot.model.lifecycle import GateList
from bot.model.support import Schedule, ScheduledMinor
from bot.model.version import Version
from bot.sources.table import file_named

GUARDS = {
    GateList: layout.GATES.format(minor=34),
    ReleaseNotes: layout.NOTES.format(release="1.34.0"),
    Schedule: layout.SCHEDULE,
}


def retain(old, new):
    return file_named(GUARDS[type(new)]).source.guard(old, new)


def gates(names):
    return GateList(34, dict.fromkeys(names, ()))


def test_a_cut_off_gate_list_does_not_pass_for_removals():
    kept, warning = retain(gates(["Alpha", "Beta", "Gamma", "Zeta"]), gates(["Alpha", "Be"]))
    assert len(kept.gates) == 4
    assert "cut off" in warning


def test_a_gate_that_is_really_dropped_goes():
    new = gates(["Alpha", "Gamma", "Zeta"])
    assert retain(gates(["Alpha", "Beta", "Gamma", "Zeta"]), new) == (new, None)


def test_emptied_notes_are_kept():
    old = ReleaseNotes(Version(34), (Note("A note."),))
    assert retain(old, ReleaseNotes(Version(34)))[0] == old


def test_a_line_that_leaves_the_schedule_keeps_its_date():
    old, new = ScheduledMinor(30, date(2025, 6, 28)), ScheduledMinor(33, date(2026, 6, 28))
    assert retain(Schedule((old,)), Schedule((new,))) == (Schedule((new, old)), None)


def test_notes_that_lose_most_entries_are_kept_but_one_may_be_withdrawn():
    old = ReleaseNotes(Version(34), tuple(Note(f"Knob {number}.") for number in range(5)))
    kept, warning = retain(old, ReleaseNotes(Version(34), old.notes[:2]))
    assert (kept, "lost most" in warning) == (old, True)
    edited = ReleaseNotes(Version(34), old.notes[:4])
    assert retain(old, edited) == (edited, None)
