"""Reads and prints versions: Kubernetes' releases, other projects' versions, and ranges of Kubernetes minors.

Code passes a Kubernetes minor around as a plain number, so 34 means 1.34.
"""

import re
from typing import NamedTuple

from bot.model.projects import PROVIDERS

STAGES = ("alpha", "beta", "rc")
FINAL = len(STAGES)

# For use within larger patterns. The first captures the minor's number, and the second captures nothing.
MINOR_PATTERN = r"v?1\.([0-9]{1,3})(?![0-9])"
RELEASE_PATTERN = r"1\.[0-9]{1,3}\.[0-9]{1,3}(?:-(?:alpha|beta|rc)\.[0-9]{1,3})?"

_TYPED_VERSION = re.compile(
    r"v?1\.(?P<minor>\d{1,3})(?:\.(?:(?P<patch>\d{1,3})|[x*]))?"
    r"(?:-(?P<stage>alpha|beta|rc)\.?(?P<number>\d{1,3}))?(?P<suffix>[-+][a-z0-9][a-z0-9.+_-]*)?",
    re.I | re.ASCII,
)
_PROVIDER_SUFFIX = re.compile(rf"[-+]({'|'.join(PROVIDERS)})\b", re.I)
_PROJECT_VERSION = re.compile(r"v?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?(?![\d.])", re.ASCII)
_MINOR_IN_TEXT = re.compile(rf"(?<![\w.]){MINOR_PATTERN}")
_LIKE_A_VERSION = re.compile(r"v?\d+\.[\dx*][\w.+*-]*", re.I)
_RANGE_JOINER = re.compile(r"->|→|\.{2,}|…|(?<!\S)to(?!\S)", re.I)


def minor_name(minor: int) -> str:
    """Prints 34 as `1.34`."""
    return f"1.{minor}"


class Version(NamedTuple):
    """One release of Kubernetes, ordered by minor and then by time: 1.33.8 < 1.34.0-rc.1 < 1.34.0.

    Redis holds a watch's version as these four numbers, so adding a field needs a migration.
    """

    minor: int
    patch: int = 0
    stage: int = FINAL  # An index into STAGES for a pre-release.
    number: int = 0  # The 1 of `rc.1`.

    @classmethod
    def parse(cls, text: str) -> "Version":
        """Reads an exact release name, with or without its `v`. Raises ValueError for anything else."""
        typed = parse_version(text)
        if typed is None or typed.bare:
            raise ValueError(f"not a release: {text!r}")
        return typed.version

    @property
    def prerelease(self) -> bool:
        return self.stage != FINAL

    @property
    def final(self) -> "Version":
        """The release that a pre-release leads to."""
        return self if self.stage == FINAL else Version(self.minor, self.patch)

    @property
    def line(self) -> str:
        return minor_name(self.minor)

    def __str__(self) -> str:
        suffix = f"-{STAGES[self.stage]}.{self.number}" if self.prerelease else ""
        return f"{self.line}.{self.patch}{suffix}"


class TypedVersion(NamedTuple):
    """A Kubernetes version as people and providers write it, such as `1.34` or `v1.34.2-gke.100`."""

    version: Version
    bare: bool = False  # Only a minor was given, so `version` is its `.0`.
    provider: str | None = None  # One of PROVIDERS.


class ProjectVersion(NamedTuple):
    """A version of any project, such as etcd 3.4.1 or external-dns 0.17. It sorts by its numbers."""

    numbers: tuple[int, ...]  # The major, the minor and, if it was given, the patch.

    @property
    def without_patch(self) -> "ProjectVersion":
        return ProjectVersion(self.numbers[:2])

    @property
    def line(self) -> str:
        return str(self.without_patch)

    def __str__(self) -> str:
        return ".".join(map(str, self.numbers))


class MinorRange(NamedTuple):
    """The Kubernetes minors that a project supports, with both ends included."""

    oldest: int
    newest: int | None = None  # None for an open range, such as `1.16+`.

    def includes(self, minor: int) -> bool:
        return self.oldest <= minor and (self.newest is None or minor <= self.newest)

    def __str__(self) -> str:
        end = "and later" if self.newest is None else f"to {minor_name(self.newest)}"
        return f"{minor_name(self.oldest)} {end}"


def parse_version(text: str) -> TypedVersion | None:
    """Reads a Kubernetes version, which must be the whole text."""
    match = _TYPED_VERSION.fullmatch(text.strip())
    if match is None:
        return None
    stage = STAGES.index(match["stage"].lower()) if match["stage"] else FINAL
    version = Version(int(match["minor"]), int(match["patch"] or 0), stage, int(match["number"] or 0))
    is_bare = match["patch"] is None and stage == FINAL
    provider = _PROVIDER_SUFFIX.match(match["suffix"] or "")
    return TypedVersion(version, is_bare, provider[1].upper() if provider else None)


def parse_project_version(text: str) -> ProjectVersion | None:
    """Reads the version that starts the text, and ignores a suffix such as that of `v2.14.0-distroless`."""
    match = _PROJECT_VERSION.match(text)
    if match is None:
        return None
    return ProjectVersion(tuple(int(number) for number in match.groups() if number))


def parse_minor_range(text: str) -> MinorRange | None:
    """Reads `1.29 - 1.32`, `1.29, 1.30, 1.31` or `1.16+`."""
    minors = minors_in(text)
    if not minors:
        return None
    return MinorRange(min(minors), None if text.strip().endswith("+") else max(minors))


def minors_in(text: str) -> list[int]:
    """The Kubernetes minors that a text names, in its order."""
    return [int(minor) for minor in _MINOR_IN_TEXT.findall(text)]


def first_minor_in(text: str) -> int | None:
    return next(iter(minors_in(text)), None)


def looks_like_version(word: str) -> bool:
    """Whether a word was meant as a version, though it may not be a valid one."""
    return _LIKE_A_VERSION.fullmatch(word) is not None


def starts_like_version(word: str) -> bool:
    return _LIKE_A_VERSION.match(word) is not None


def split_range(text: str) -> list[str]:
    """The words of `1.31 to 1.32`, `1.31->1.32` or `1.31..1.32`, without the joiner."""
    return _RANGE_JOINER.sub(" ", text).split()
