"""The upstream files: their names in the mirror layout, and where they live."""

import re

LISTING = "changelogs/README.md"
INDEX = "release-notes/release-notes-index.json"
SCHEDULE = "website/schedule.yaml"
END_OF_LIFE = "website/eol.yaml"
GUIDE = "website/deprecation-guide.md"
CVE_FEED = "website/cve-feed.json"
WEBSITE = (SCHEDULE, END_OF_LIFE, GUIDE, CVE_FEED)
FIRST_GATE_LIST = 32

_RAW = "https://raw.githubusercontent.com/kubernetes"
_DOWNLOADS = "https://dl.k8s.io"
_LIVE = {
    INDEX: f"{_DOWNLOADS}/release/release-notes-index.json",
    SCHEDULE: f"{_RAW}/website/main/data/releases/schedule.yaml",
    END_OF_LIFE: f"{_RAW}/website/main/data/releases/eol.yaml",
    GUIDE: f"{_RAW}/website/main/content/en/docs/reference/using-api/deprecation-guide.md",
    CVE_FEED: "https://kubernetes.io/docs/reference/issues-security/official-cve-feed/index.json",
}
_OWN_ADDRESS = re.compile(r"https://(cdn\.)?dl\.k8s\.io/|https://storage\.googleapis\.com/")


def changelog_name(minor: int) -> str:
    return f"changelogs/CHANGELOG-1.{minor}.md"


def gates_name(minor: int) -> str:
    return f"feature-gates/1.{minor}.yaml"


def notes_name(release: str) -> str:
    return f"release-notes/release-notes-{release}.json"


def minor_of(name: str) -> int | None:
    found = re.search(r"[-/]1\.([0-9]+)\.", name)
    return int(found[1]) if found else None


def checkout_path(name: str) -> str | None:
    """Where the Kubernetes repository keeps the file, if it does."""
    if name.startswith("changelogs/"):
        return name.replace("changelogs/", "CHANGELOG/")
    if name.startswith("feature-gates/"):
        old = minor_of(name) == FIRST_GATE_LIST
        folder = "featuregates_linter/test_data" if old else "compatibility_lifecycle/reference"
        return f"test/{folder}/versioned_feature_list.yaml"
    return None


def live_address(name: str, indexed: str = "") -> str:
    """`indexed` is what the notes index says of it, which is followed only to upstream's own hosts."""
    if name in _LIVE:
        return _LIVE[name]
    if path := checkout_path(name):
        branch = f"release-1.{minor_of(name)}" if name.startswith("feature-gates/") else "master"
        return f"{_RAW}/kubernetes/{branch}/{path}"
    if indexed.startswith("gs://"):
        return f"{_DOWNLOADS}/{indexed.removeprefix('gs://').partition('/')[2]}"
    if _OWN_ADDRESS.match(indexed):
        return indexed
    release = name.removeprefix("release-notes/release-notes-").removesuffix(".json")
    return f"{_DOWNLOADS}/release/v{release}/release-notes.json"
