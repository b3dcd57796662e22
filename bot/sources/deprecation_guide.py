"""Reads the website's Deprecated API Migration Guide, which is prose in a regular pattern."""

import re
from collections.abc import Iterator

from bot.errors import Unreadable
from bot.model.lifecycle import ApiRemoval, DeprecationGuide, Replacement
from bot.model.version import MINOR_PATTERN, first_minor_in
from bot.sources.advisories import LINK
from bot.text import split_sentences

GUIDE_URL = "https://kubernetes.io/docs/reference/using-api/deprecation-guide/"

_HEADING = re.compile(r"^(#{1,6}) +(.*)$", re.M)
_RELEASE = re.compile(MINOR_PATTERN)
_ANCHOR = re.compile(r"\{#([\w-]+)\}")
_API_VERSION = re.compile(r"(?<![\w./-])[a-z][a-z0-9.-]{0,100}/v\d+(?:(?:alpha|beta)\d+)?\b")
_KIND = re.compile(r"\b(?!(?:The|Both|All|In|Starting|As|Kubernetes)\b)[A-Z]+[a-z][A-Za-z0-9]*")
_UNSERVED = re.compile(r"no longer (?:be )?served|(?:will be|is|are|was|were) removed")
_BLOCK_BREAK = re.compile(r"^[ \t]*(?:[*-] |$)", re.M)


def read_guide(text: str) -> DeprecationGuide:
    removals = [removal for minor, anchor, body in _entries(text) for removal in _read_entry(minor, anchor, body)]
    if not removals:
        raise Unreadable("The deprecation guide names no removed APIs.")
    return DeprecationGuide(tuple(dict.fromkeys(removals)))


def _entries(text: str) -> Iterator[tuple[int, str, str]]:
    """The minor, anchor and body of each entry under a release's heading."""
    parts = _HEADING.split(text)
    minor, level = None, 0
    for marks, title, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if release := _RELEASE.match(title):
            minor, level = int(release[1]), len(marks)
        elif len(marks) <= level:
            minor = None
        if minor is not None:
            anchor = _ANCHOR.search(title)
            yield minor, anchor[1] if anchor else f"v1-{minor}", body


def _read_entry(minor: int, anchor: str, body: str) -> Iterator[ApiRemoval]:
    blocks = [" ".join(LINK.sub(r"\1", block).split()) for block in _BLOCK_BREAK.split(body)]
    opening = next(filter(None, blocks), "")
    unserved = _UNSERVED.search(opening)
    if unserved is None:
        return
    subject = opening[: unserved.start()]
    migration = next((block for block in blocks if block.startswith("Migrate ")), "")
    for api_version in _API_VERSION.findall(subject):
        for kind in _KIND.findall(subject):
            replacements = _replacements(migration, kind, blocks)
            advice = "" if replacements else split_sentences(migration)[0].rstrip(".")
            yield ApiRemoval(api_version, kind, minor, f"{GUIDE_URL}#{anchor}", replacements, advice)


def _replacements(migration: str, kind: str, blocks: list[str]) -> tuple[Replacement, ...]:
    # Where the kinds of one entry arrived at different times, each has a line of its own.
    own_line = next((block for block in blocks if block.startswith(f"{kind} is available")), "")
    own = dict(_dated_versions(own_line))
    return tuple(Replacement(name, own.get(name, since)) for name, since in _dated_versions(migration))


def _dated_versions(sentence: str) -> Iterator[tuple[str, int | None]]:
    """Each API version in a sentence, with the release named between it and the next."""
    for name, rest in zip(_API_VERSION.findall(sentence), _API_VERSION.split(sentence)[1:], strict=True):
        yield name, first_minor_in(rest)
