"""Turns notes into changes.

`merge_sources` joins the changelogs, which say what is in a release, with the JSON files, which label it. Once
`grouping.py` has found which notes belong together, `make_changes` sums each group up as one change.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec.structs import replace
from rapidfuzz import fuzz

from bot.catalog.comparable_text import digest, plain_words
from bot.model.catalog import Release
from bot.model.change import Change, Changelog, Entry, Note, ReleaseNotes
from bot.model.support import cve_ids_in
from bot.model.version import Version

_OWN_BACKPORT_PRS = 18  # The first minor whose backports have their own PR numbers.
_SAME_POINT = 75  # From this similarity up, two notes of one PR in one release say the same thing.


class ReleasedNote(NamedTuple):
    """A note in its release."""

    release: Version
    note: Note
    draft: str = ""  # The JSON's wording of it, where that differs.


def merge_sources(
    changelogs: Iterable[Changelog], json_files: Iterable[ReleaseNotes], withdrawn: Collection[Version] = ()
) -> tuple[tuple[Release, ...], list[ReleasedNote]]:
    """The releases and their notes, both oldest release first."""
    in_changelogs = {release.version: release.notes for changelog in changelogs for release in changelog.releases}
    in_json = {file.version: file.notes for file in sorted(json_files, key=lambda file: file.version)}
    labels: dict[tuple[int, int], Note] = {}
    for version, notes in in_json.items():
        labels |= {(version.minor, note.prs[0]): note for note in notes if note.prs}

    releases, released = [], []
    first_release_of: dict[int, Version] = {}
    for version, notes in sorted(in_changelogs.items()):
        releases.append(Release(version, "changelog"))
        for note in notes:
            released.append(_with_labels(version, note, labels))
            for pr in note.prs:
                first_release_of.setdefault(pr, version)

    for version, notes in in_json.items():
        if version in in_changelogs or version in withdrawn:
            continue
        if own_notes := _own_notes(version, notes, first_release_of):
            releases.append(Release(version, "json"))
            released += [ReleasedNote(version, note) for note in own_notes]
    releases.sort(key=lambda release: release.version)
    return tuple(releases), sorted(released, key=lambda each: each.release)


def _own_notes(version: Version, notes: tuple[Note, ...], first_release_of: dict[int, Version]) -> list[Note]:
    """The notes that a JSON file gives a release which no changelog has. Some files hold other releases' notes too."""
    published = [note for note in notes if not note.unpublished]
    if version.minor < _OWN_BACKPORT_PRS:
        # These patches' files are mostly other releases' notes, and a backport's PR number cannot tell them apart.
        return [] if version.patch else published
    return [
        note for note in published if not any(_belongs_elsewhere(first_release_of.get(pr), version) for pr in note.prs)
    ]


def _belongs_elsewhere(first: Version | None, version: Version) -> bool:
    """Whether a PR that a changelog first lists under `first` is misplaced in the JSON of `version`."""
    if first is None or first.final == version.final:
        return False
    if first < version:  # An older line's patch may cite the mainline's PR.
        return first.patch == 0 or first.minor == version.minor
    return version.patch > 0  # The next minor's first alpha may repeat the notes of a `.0`.


def _with_labels(release: Version, note: Note, labels: dict[tuple[int, int], Note]) -> ReleasedNote:
    if note.known_issue:  # The PR that it cites is its cause or its fix, whose labels are not its own.
        return ReleasedNote(release, note)
    draft = ""
    for pr in note.prs:
        if (found := labels.get((release.minor, pr))) is None:
            continue
        note = replace(
            note,
            sigs=_union(note.sigs, found.sigs),
            kinds=_union(note.kinds, found.kinds),
            areas=_union(note.areas, found.areas),
            authors=note.authors or found.authors,
            urgent=note.urgent or found.urgent,
            deprecation=note.deprecation or found.deprecation,
        )
        if len(note.prs) == 1 and found.text != note.text:
            draft = found.text
    return ReleasedNote(release, note, draft)


def _union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return first if first == second else tuple(dict.fromkeys(first + second))


def make_changes(groups: Iterable[list[ReleasedNote]]) -> list[Change]:
    taken: set[str] = set()
    ordered = sorted(groups, key=_order_of_naming)
    changes = [_make_change(group, taken) for group in ordered]
    return sorted(changes, key=lambda change: change.releases[0])


def _order_of_naming(group: list[ReleasedNote]) -> tuple[bool, bool]:
    """A PR's own change comes before the summaries and known issues that cite it, so that it gets the PR as its id."""
    is_summary = all(len(released.note.prs) > 1 for released in group)
    return group[0].note.known_issue, is_summary


def _make_change(group: list[ReleasedNote], taken: set[str]) -> Change:
    ranked = sorted(group, key=_authority, reverse=True)
    notes = [released.note for released in ranked]
    final = _distinct_points([released.note.text for released in ranked if released.release == ranked[0].release])
    text = "\n\n".join(final)
    wordings = _other_wordings(final, [note.text for note in notes] + [each.draft for each in ranked if each.draft])
    prs = tuple(dict.fromkeys(pr for note in notes for pr in note.prs))
    advisory = notes[0].advisory
    # An advisory may name other CVEs in passing, so only its title counts.
    about = text.partition("\n")[0] if advisory else " ".join([text, *wordings])
    entries = (Entry(each.release, each.note.prs, "" if each.note.prs else digest(each.note.text)) for each in group)
    return Change(
        id=_new_id(prs, text, taken),
        text=text,
        entries=tuple(dict.fromkeys(entries)),
        releases=tuple(dict.fromkeys(released.release for released in group)),
        prs=prs,
        authors=tuple(dict.fromkeys(author for note in notes for author in note.authors)),
        sigs=tuple(sorted({sig for note in notes for sig in note.sigs})),
        kinds=tuple(sorted({kind for note in notes for kind in note.kinds})),
        areas=tuple(sorted({area for note in notes for area in note.areas})),
        cves=tuple(dict.fromkeys(cve_ids_in(about))),
        wordings=wordings,
        urgent=any(note.urgent for note in notes),
        deprecation=any(note.deprecation for note in notes),
        known_issue=notes[0].known_issue,
        advisory=advisory,
    )


def _authority(released: ReleasedNote) -> tuple[bool, bool, bool, int, Version]:
    """The note with the highest of these gives a change its wording and its main PR."""
    release = released.release
    is_its_own = len(released.note.prs) == 1
    # The first `.0` to carry a change has the release team's edits, and the PR that backports refer to.
    is_edited = release == Version(release.minor)
    return is_its_own, release.patch == 0, is_edited, -release.minor if is_edited else 0, release


def _new_id(prs: tuple[int, ...], text: str, taken: set[str]) -> str:
    name = str(prs[0]) if prs and str(prs[0]) not in taken else f"n{digest(text)}"
    while name in taken:
        name = f"n{digest(name)}"
    taken.add(name)
    return name


def _distinct_points(texts: list[str]) -> list[str]:
    """Editors file one PR under several headings, sometimes whole and sometimes in parts."""
    if len(texts) == 1:
        return texts
    kept: list[str] = []
    for text in sorted(dict.fromkeys(texts), key=len, reverse=True):
        words = plain_words(text)
        if not any(_covers(plain_words(longer), words) for longer in kept):
            kept.append(text)
    return sorted(kept, key=texts.index)


def _covers(longer: str, shorter: str) -> bool:
    return fuzz.token_set_ratio(longer, shorter) >= _SAME_POINT


def _other_wordings(final: list[str], texts: list[str]) -> tuple[str, ...]:
    """Only those that add a word, since the catalog is decoded on every start."""
    others = [text for text in dict.fromkeys(texts) if text not in final]
    if not others:
        return ()
    known = {word for text in final for word in plain_words(text).split()}
    kept = []
    for text in others:
        if not known.issuperset(words := plain_words(text).split()):
            known.update(words)
            kept.append(text)
    return tuple(kept)
