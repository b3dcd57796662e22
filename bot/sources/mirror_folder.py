"""A mirror that is a folder. A lookup asks about one on every run, so this imports no parser and no HTTP client."""

from pathlib import Path
from urllib.parse import unquote

from bot.errors import BadInput


def mirror_folder(mirror: str | None) -> Path | None:
    """None if the files come from the web."""
    if not mirror or mirror.lower().startswith(("http://", "https://")):
        return None
    if "://" in mirror and not mirror.startswith("file://"):
        raise BadInput("K8SNOTES_MIRROR must be a folder or an http(s) address.")
    try:
        return Path(unquote(mirror.removeprefix("file://")) if "://" in mirror else mirror).expanduser()
    except RuntimeError:
        raise BadInput("K8SNOTES_MIRROR is not valid: the home folder that it starts with is not known.") from None


def is_checkout(folder: Path) -> bool:
    """Whether it is a checkout of Kubernetes, in which files have other names than in a mirror."""
    return (folder / "CHANGELOG").is_dir() and not (folder / "changelogs").is_dir()
