"""Sums up a group of notes as one change.

Joins the changelogs, which say what is in a release, with the JSON files, which label it.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec.structs import replace
from rapidfuzz import fuzz

from bot.catalog.comparable_text import digest, plain_words
from bot.model.catalog import Release
from bot.model.change import Change, Changelog, Entry, Note, ReleaseNotes
from bot.model.support import CVE_ID, cve_id
from bot.model.version import Version

_OWN_BACKPORT_PRS = 18  # The first minor whose backports have their own PR numbers.


class Placed(NamedTuple):
    """A note in its release."""

    release: Version
    note: Note
    draft: str = ""  # The JSON's wording of it, where that differs.


def merge_sources(
    changelogs: Iterable[Changelog], json_files: Iterable[ReleaseNotes], withdrawn: Collection[Version] = ()
) -> tuple[tuple[Release, ...], list[Placed]]:
    """The releases and their notes, both oldest release first."""
    written = {release.version: release.notes for changelog in changelogs for release in changelog.releases}
    labelled = {file.version: file.notes for file in sorted(json_files, key=lambda file: file.version)}
    labels = {(version.minor, note.prs[0]): note for version, notes in labelled.items() for note in notes if note.prs}
    placed = [_with_labels(version, note, labels) for version, notes in written.items() for note in notes]
    releases = [Release(version, "changelog") for version in written]
    homes = {pr: p.release for p in sorted(placed, key=lambda p: p.release, reverse=True) for pr in p.note.prs}
    for version, notes in labelled.items():
        if version not in written and version not in withdrawn and (own := _standing_in(version, notes, homes)):
            releases.append(Release(version, "json"))
            placed += [Placed(version, note) for note in own]
    return tuple(sorted(releases, key=lambda release: release.version)), sorted(placed, key=lambda p: p.release)


def _standing_in(version: Version, notes: tuple[Note, ...], homes: dict[int, Version]) -> list[Note]:
    """What a JSON file adds for a release that no changelog has. `homes` has each PR's first release."""
    published = [note for note in notes if not note.unpublished]
    if version.minor < _OWN_BACKPORT_PRS:
        # These patches' files are mostly other releases' notes, and a backport's PR number cannot tell them apart.
        return [] if version.patch else published
    return [note for note in published if not any(_elsewhere(homes.get(pr), version) for pr in note.prs)]


def _elsewhere(home: Version | None, version: Version) -> bool:
    if home is None or home.final == version.final:
        return False
    if home < version:  # An older line's patch may cite the mainline's PR.
        return home.patch == 0 or home.minor == version.minor
    return version.patch > 0  # The next minor's first alpha may repeat the notes of a `.0`.


def _with_labels(release: Version, note: Note, labels: dict[tuple[int, int], Note]) -> Placed:
    draft = ""
    for pr in () if note.known_issue else note.prs:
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
    return Placed(release, note, draft)


def _union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return first if first == second else tuple(dict.fromkeys(first + second))


_SAME_POINT = 75  # From this similarity up, two notes of one PR in one release say the same thing.


def make_changes(groups: Iterable[list[Placed]]) -> list[Change]:
    taken: set[str] = set()
    # A PR's own change comes before the summaries that cite it, so it gets that number as its id.
    ordered = sorted(groups, key=lambda group: (group[0].note.known_issue, min(len(p.note.prs) for p in group) > 1))
    changes = [_make_change(group, taken) for group in ordered]
    return sorted(changes, key=lambda change: change.releases[0])


def _make_change(group: list[Placed], taken: set[str]) -> Change:
    ranked = sorted(group, key=_authority, reverse=True)
    notes = [placed.note for placed in ranked]
    final = _distinct_points([placed.note.text for placed in ranked if placed.release == ranked[0].release])
    text = "\n\n".join(final)
    wordings = _other_wordings(final, [note.text for note in notes] + [p.draft for p in ranked if p.draft])
    prs = tuple(dict.fromkeys(pr for note in notes for pr in note.prs))
    advisory = notes[0].advisory
    about = text.partition("\n")[0] if advisory else " ".join([text, *wordings])
    entries = (Entry(p.release, p.note.prs, "" if p.note.prs else digest(p.note.text)) for p in group)
    return Change(
        id=_claim(str(prs[0]) if prs and str(prs[0]) not in taken else f"n{digest(text)}", taken),
        text=text,
        entries=tuple(dict.fromkeys(entries)),
        releases=tuple(dict.fromkeys(placed.release for placed in group)),
        prs=prs,
        authors=tuple(dict.fromkeys(author for note in notes for author in note.authors)),
        sigs=tuple(sorted({sig for note in notes for sig in note.sigs})),
        kinds=tuple(sorted({kind for note in notes for kind in note.kinds})),
        areas=tuple(sorted({area for note in notes for area in note.areas})),
        cves=tuple(dict.fromkeys(map(cve_id, CVE_ID.findall(about)))),
        wordings=wordings,
        urgent=any(note.urgent for note in notes),
        deprecation=any(note.deprecation for note in notes),
        known_issue=notes[0].known_issue,
        advisory=advisory,
    )


def _authority(placed: Placed) -> tuple[bool, bool, int, Version]:
    """The first `.0` to carry a change has the release team's edits, and the PR that backports refer to."""
    release = placed.release
    edited = release == Version(release.minor)
    return len(placed.note.prs) == 1, release.patch == 0, 1000 - release.minor if edited else 0, release


def _claim(name: str, taken: set[str]) -> str:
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
