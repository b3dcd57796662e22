"""Reads a release's `release-notes.json`."""

import msgspec

from bot.errors import Unreadable
from bot.model.note import Note, ReleaseNotes
from bot.model.sig import parse_sig
from bot.model.version import Version
from bot.upstream.citations import make_note


class _Entry(msgspec.Struct):
    text: str
    pr_number: int
    author: str | None = None
    sigs: list[str] | None = None
    kinds: list[str] | None = None
    areas: list[str] | None = None
    action_required: bool | None = None
    do_not_publish: bool | None = None


def read_notes(text: str, version: Version) -> ReleaseNotes:
    """Raises Unreadable if the text is not JSON in upstream's format."""
    try:
        entries = msgspec.json.decode(text, type=dict[str, _Entry])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Unreadable(f"it is not release notes in JSON ({error})") from None
    notes = (make_note(entry.text.replace("\r\n", "\n"), _labels(entry)) for entry in entries.values())
    return ReleaseNotes(version, tuple(note for note in notes if note))


def _labels(entry: _Entry) -> Note:
    kinds = tuple(entry.kinds or ())
    return Note(
        text="",
        prs=(entry.pr_number,),
        authors=(entry.author,) if entry.author else (),
        sigs=tuple(parse_sig(sig) or sig for sig in entry.sigs or ()),
        kinds=kinds,
        areas=tuple(entry.areas or ()),
        urgent=bool(entry.action_required),
        deprecation="deprecation" in kinds,
        unpublished=bool(entry.do_not_publish),
    )
