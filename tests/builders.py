"""Small invented values for tests."""

from datetime import UTC, datetime

from bot.analysis.note import analysed
from bot.catalog.features import with_features
from bot.catalog.lifecycles import with_lifecycles
from bot.catalog.project_tables import with_project_tables
from bot.catalog.support import with_release_lines
from bot.commands.context import Context
from bot.model.catalog import Catalog, Release, pack_references
from bot.model.change import Change, Entry
from bot.model.ledger import Ledger
from bot.model.source import Freshness
from bot.model.version import Version
from bot.search.index import SearchIndex
from bot.sync.snapshot import Snapshot

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)


def change(pr, text="Fixed a fault.", releases="1.34.0", **fields):
    """`releases` are names, such as "1.33.8 1.34.4". The text is analysed unless `analysis` is given."""
    versions = tuple(sorted(map(Version.parse, releases.split())))
    prs = fields.pop("prs", (pr,))
    entries = tuple(Entry(version, prs, "") for version in versions)
    made = Change(str(pr), text, entries, versions, prs, **fields)
    return made if "analysis" in fields else analysed(made)


def catalog(*changes, releases="", references=(), support=(), calendars=(), events=(), tables=(), indexes=(), **fields):
    """Covers each line from its `.0` up to the newest release that a change or `releases` names."""
    named = {*map(Version.parse, releases.split()), *(release for each in changes for release in each.releases)}
    named |= {Version(v.minor, patch) for v in named if not v.prerelease for patch in range(v.patch)}
    fields.setdefault("listed", tuple(sorted({version.minor for version in named})))
    fields.setdefault("packed_references", pack_references(references))
    known = Catalog(changes, tuple(Release(version, "changelog") for version in sorted(named)), **fields)
    known = with_project_tables(with_release_lines(known, support, calendars), tables, indexes)
    return with_features(with_lifecycles(known, events))


def snapshot(catalog, ledger=None, index=None):
    return Snapshot("test", catalog, ledger or Ledger(), lambda: index or SearchIndex.open(catalog, None))


def context(catalog, index=None, **fields):
    return Context(snapshot(catalog, index=index), **{"freshness": Freshness(NOW), "now": NOW} | fields)


def note(pr, text, sigs="Node"):
    """One bullet of a changelog."""
    citation = f"([#{pr}](https://github.com/kubernetes/kubernetes/pull/{pr}), [@example](https://github.com/example))"
    return f"- {text} {citation}{f' [SIG {sigs}]' if sigs else ''}\n"


def release(version, urgent="", deprecations="", fixes=""):
    """One release's section of a changelog, from bullets."""
    return (
        f"# v{version}\n\n"
        + (f"## Urgent Upgrade Notes\n\n{urgent}\n" if urgent else "")
        + "## Changes by Kind\n\n"
        + (f"### Deprecation\n\n{deprecations}\n" if deprecations else "")
        + (f"### Bug or Regression\n\n{fixes}\n" if fixes else "")
    )


class Mirror:
    """A folder in the mirror layout."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)

    def write(self, name, content):
        target = self.folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        (self.folder / "next").write_bytes(content.encode() if isinstance(content, str) else content)
        (self.folder / "next").replace(target)

    def changelog(self, minor, *releases):
        """Writes a changelog from sections, newest first, and lists it."""
        self.write(f"changelogs/CHANGELOG-1.{minor}.md", "\n".join(releases))
        names = sorted(file.name for file in self.folder.glob("changelogs/CHANGELOG-*"))
        self.write("changelogs/README.md", "".join(f"- [{name}](./{name})\n" for name in names))
