"""Invented readings, and the catalog that they give."""

from bot.catalog.build import build_catalog
from bot.model.change import Changelog, Note, ReleaseNotes
from bot.model.version import Version


def written(release, pr, text, **fields):
    prs = pr if isinstance(pr, tuple) else (pr,)
    return Version.parse(release), Note(text, prs, **fields)


def changelogs(*notes):
    by_minor = {}
    for version, note in notes:
        by_minor.setdefault(version.minor, {}).setdefault(version, []).append(note)
    return [
        Changelog(minor, tuple(ReleaseNotes(version, tuple(each)) for version, each in releases.items()))
        for minor, releases in by_minor.items()
    ]


def json_file(release, *notes):
    return ReleaseNotes(Version.parse(release), notes)


def built(*notes, files=()):
    return build_catalog([*changelogs(*notes), *files])


def groups(*notes):
    return sorted(sorted(change.prs) for change in built(*notes).changes)
