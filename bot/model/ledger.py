"""The record of which releases are history and which are news."""

from datetime import UTC, datetime, timedelta

from msgspec import Struct, field

from bot.model.version import ProjectVersion

NEVER = datetime.fromtimestamp(0, UTC)
OPEN_FOR = timedelta(days=180)  # How long after a release lands that additions to its notes are still news.


class Edition(Struct, frozen=True):
    """What upstream says in one release, as opposed to what is inferred from it."""

    fingerprint: str
    edited: datetime  # The revision at which upstream, and not a newer parser, last changed it.


class SeenNote(Struct, frozen=True, omit_defaults=True):
    """Another project's note. One of a baseline has neither field."""

    key: str = ""  # What delivery logs know it by, whatever it is reworded to: the project's id, a colon and a hash.
    landed: datetime = NEVER


class ProjectLedger(Struct, frozen=True, omit_defaults=True):
    baseline: ProjectVersion | None = None  # The project's newest line when its notes were first read.
    pages: dict[str, str] = {}  # The digest of each page that was read, by its address.
    notes: dict[str, dict[str, SeenNote]] = {}  # By line, and by how the note opens.


class Ledger(Struct, frozen=True, omit_defaults=True):
    """A source's first read is its baseline, and is history. Whatever it gains later is news, which channels are sent.

    A revision is the time of a sync that changed the news. Releases go by their names, such as "1.34.2".
    """

    landed: dict[str, datetime] = {}  # When each release that is news was first seen.
    history: tuple[str, ...] = ()  # The releases of a baseline.
    baselined: tuple[int, ...] = ()  # Minors whose changelog has been read.
    highest: int = 0  # The highest minor whose changelog was ever listed or read; 0 until one is.
    # Minors that appeared above all others, so that even their first read is news.
    new_minors: tuple[int, ...] = field(default=(), name="newborn")
    revised: datetime = NEVER  # The latest revision. It only moves forward.
    fingerprint: str = ""  # A hash of the notes of all releases in `landed`.
    parser: int = 0  # The version of the code that read them.
    reparsed: datetime = NEVER  # The revision at which that code last changed.
    editions: dict[str, Edition] = {}  # Of the releases in `landed`.
    # These three recognise a note after upstream corrects its text or its PR's number.
    unnumbered: dict[str, dict[str, str]] = {}  # The text of recent notes with no PR, by release and hash.
    aliases: dict[str, tuple[str, ...]] = {}  # The keys that a note had before it was corrected, by its key.
    numbered: dict[str, dict[str, tuple[int, ...]]] = {}  # The PRs of recent notes, by release and hash of the text.
    feed_read: bool = False  # Whatever the CVE feed gains from now on is news.
    cves: dict[str, datetime] = {}  # When each CVE that is news was first seen, in the feed or as an advisory.
    old_cves: tuple[str, ...] = ()  # The CVEs of a baseline.
    old_fixes: tuple[str, ...] = ()  # "RELEASE CVE": what the feed's first read said of releases that had landed.
    projects: dict[str, ProjectLedger] = {}  # Other projects' upgrade notes, by project id.
