"""How much another project's note matters, on the scale of `priority.py`, and which flags it removes."""

import re

from msgspec.structs import replace

from bot.analysis.phrases import Phrase
from bot.model.project_notes import Mark, ProjectNote
from bot.text import without_addresses

# The project's own word counts for most. Its wording then orders the notes that have the same mark.
_PRIORITY_OF_MARK: dict[Mark, int] = {"important": 72, "breaking": 66, "deprecation": 34, "": 28}
_OPENING = 400  # A note says what it is about within this many characters.
_REMOVES_FLAGS_BONUS = 8  # The program does not start with one of them.

# What the opening of a note says, each with its bonus. Only the first that is found counts.
_BONUSES = (
    # It is for those who import the project as a library.
    (-30, Phrase("go ,package,grpc", r"\bgo (?:version|library)|\bgrpc (?:service\b(?! config)|method)|its own package",
                 "it needs go version 9.", "requests go to the package.")),
    # It says that something must not be installed.
    (18, Phrase("do not,avoid", r"do not\W* (?:upgrade|install)|^avoid v?\d", "do not install 2.0.0.", "do not fret.")),
    # It says that nothing need be done.
    (0, Phrase("additive,opt-in,no breaking", r"is additive|is opt-in|no breaking changes",
               "this is additive.", "an additive is gone.")),
    # Something is gone.
    (12, Phrase("no longer,remov,drop,not releas,last version,renamed,name changed",
                r"no longer(?! needed)|(?<!will be )(?<!postpone )\bremov(?:ed|al|ing)\b|\bdrop(?:s|ped)\b"
                r"|not releasing|last version|renamed|name changed",
                "the anchor is no longer lowered.", "the anchor will be removed in a future release.")),
    # Something changes under those who do nothing.
    (12, Phrase("restrict,default,fail,reject,break,degraded",
                r"is restricted|chang\w+ (?:\w+ ){0,3}default|default (?:\S+ ){0,6}chang"
                r"|dis(?:abled|allowed) by default|(?:may|will) (?:now )?(?:fail|reject|break)|to .degraded",
                "we changed the default anchor.", "the default anchor is blue.")),
    # It asks for something to be done.
    (12, Phrase("must,required,need to,sure to,**important,**warning",
                r"\bmust\b|(?:new|strictly|(?<!what )(?<!no action )is) required|will (?:now )?need to|sure to"
                r"|\*\*(?:important|warning)",
                "you will need to weigh anchor.", "no action is required.")),
)  # fmt: skip
_UNMARKED_HARM_BONUS = 24  # Some projects mark nothing, so there the wording has to do that part too.
_FIX = re.compile(r"\W*(?:fix|bugfix|add)")
_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
_FLAG_LIST = re.compile(r"flags (?:have been|are|were) removed:")
_FLAG_FAMILY = re.compile(r"\W*removed all (?:deprecated )?(\w+) flags")


def analysed_project_note(note: ProjectNote) -> ProjectNote:
    text = " ".join(without_addresses(note.whole_text).lower().split())
    flags = _removed_flags(text)
    bonus = next((bonus for bonus, phrase in _BONUSES if phrase.found_in(text[:_OPENING])), 0)
    if bonus > 0 and note.mark in ("", "deprecation") and not _FIX.match(text):
        bonus += _UNMARKED_HARM_BONUS
    priority = _PRIORITY_OF_MARK[note.mark] + bonus + (_REMOVES_FLAGS_BONUS if flags else 0)
    return replace(note, priority=priority, removed_flags=flags)


def _removed_flags(text: str) -> tuple[str, ...]:
    """Only a list of flags, or a whole family. A sentence about one flag more often postpones or hides it."""
    if listed := _FLAG_LIST.search(text):
        return tuple(_FLAG.findall(text, listed.end()))
    family = _FLAG_FAMILY.match(text)
    return (f"--{family[1]}-*",) if family and family[1] != "deprecated" else ()
