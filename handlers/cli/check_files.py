"""Which files `k8snotes check` reads, of those under the paths that it is given."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from bot.check.readers.programs import by_file
from bot.check.usage import file_label
from bot.errors import BadInput

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_SUFFIXES = {".yaml", ".yml", ".json", ".tpl", ".tmpl", ".gotmpl", ".j2", ".template", ".rules", ".manifest"}
_SUFFIXES |= {".service", ".conf", ".cfg", ".config", ".env", ".sh", ".bash", ".ps1", ".args", ".flags", ".txt"}
_SUFFIXES |= {".tf", ".tfvars", ".tofu", ".hcl", ".tftpl"}
_NAMES = {".env", "config", "kubeconfig", "user-data", "userdata"}
_SKIPPED_FOLDERS = {".git", ".hg", ".svn", ".terraform", ".terragrunt-cache", ".venv", "node_modules", "__pycache__"}
_STDIN = "-"
# A repository's own settings could name a program for `fsmonitor`, which git would run.
_GIT = ("git", "-c", "core.fsmonitor=false")
_LIST_IGNORED = (*_GIT, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
# Git sets these for a hook. They would have it take any folder for the repository's root.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


@dataclass
class FoundFiles:
    to_read: dict[str, bool] = field(default_factory=dict)  # Each with whether the user named it.
    others: list[Path] = field(default_factory=list)  # Their names are not those of configuration files.
    excluded: list[str] = field(default_factory=list)  # Files, and whole folders.
    ignored_by_git: list[str] = field(default_factory=list)


def find_files(paths: Sequence[str], exclude: Sequence[str]) -> FoundFiles:
    """`exclude` has patterns as in .gitignore. Git has no say about a file or folder that is among the `paths`."""
    found, patterns, seen = FoundFiles(), _compiled(exclude), set[Path]()
    for name in paths:
        if name != _STDIN and not os.path.exists(name):  # noqa: PTH110 (Path's raises on a name that is too long)
            raise BadInput(f"{file_label(name)} does not exist.")
        if name != _STDIN and _matches(patterns, Path(name)):
            found.excluded.append(name)
        elif name == _STDIN or not Path(name).is_dir():
            found.to_read[name] = True
        else:
            files = sorted(_walk(name, patterns, found))
            wanted = [file for file in files if _holds_configuration(file) and file.is_file()]
            if not (wanted or any(Path(each).is_relative_to(name) for each in found.excluded)):
                kinds = "YAML, JSON, Terraform, unit, environment or shell"
                but = " but what git ignores" if found.ignored_by_git else ""
                raise BadInput(f"{file_label(name)} holds no {kinds} file{but}, so nothing was checked.")
            found.to_read |= {str(file): found.to_read.get(str(file), False) for file in wanted}
            seen.update(files)
    if not found.to_read:
        raise BadInput("--exclude leaves no file to read, so nothing was checked.")
    found.others = sorted(seen - set(map(Path, found.to_read)))
    found.ignored_by_git = [name for name in found.ignored_by_git if Path(name) not in map(Path, paths)]
    return found


def _compiled(patterns: Sequence[str]) -> "GitIgnoreSpec | None":
    """A shell completes a path as `./old` or `/src/old`, which .gitignore would spell `/old`. Both readings count."""
    if not patterns:
        return None
    from pathspec import GitIgnoreSpec  # Most checks need not wait for this import.

    lines = []
    for pattern in patterns:
        lines.append(pattern)
        if pattern.startswith(("/", "./", "../")):
            lines.append(f"/{os.path.relpath(pattern)}")
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError:
        raise BadInput("--exclude takes a pattern as in .gitignore, such as tests/ or '*.json'.") from None


def _matches(patterns: "GitIgnoreSpec | None", path: Path, folder: str = os.curdir) -> bool:
    """A pattern with a slash may start at the current folder, or at the `folder` that is being checked."""
    if patterns is None:
        return False
    names = {os.path.relpath(path), os.path.relpath(path, folder)} - {os.curdir}
    return any(patterns.match_file(f"{name}/" if path.is_dir() else name) for name in names)


def _walk(folder: str, patterns: "GitIgnoreSpec | None", found: FoundFiles) -> Iterator[Path]:
    """Adds to `found` what it leaves out."""
    ignored: set[Path] = set()
    visited = set()

    def fail(error: OSError) -> None:
        raise BadInput(f"{file_label(error.filename)} cannot be read: {error.strerror}.")

    def is_kept(path: Path) -> bool:
        if path in ignored:
            found.ignored_by_git.append(str(path))
            return False
        if _matches(patterns, path, folder):
            found.excluded.append(str(path))
            return False
        return True

    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        if (real := Path(parent).resolve()) in visited:  # Links may form a loop.
            folders.clear()
            continue
        visited.add(real)
        if parent == folder or ".git" in (*folders, *files):  # A submodule has rules of its own.
            ignored |= _ignored_by_git(parent)
        folders[:] = [name for name in sorted(folders) if name not in _SKIPPED_FOLDERS and is_kept(Path(parent, name))]
        yield from filter(is_kept, (Path(parent, name) for name in sorted(files)))


def _ignored_by_git(folder: str) -> set[Path]:
    """Only git knows which files are tracked, and so count whatever .gitignore says. Without git, none is ignored."""
    listing = _ask_git(_LIST_IGNORED, folder) or b""
    ignored = {Path(folder, os.fsdecode(name)) for name in listing.split(b"\0") if name}
    return set() if Path(folder) in ignored else ignored


def may_be_committed(name: str) -> bool:
    """Whether a file in the current folder may have come with a repository. If git cannot say, it may."""
    here = Path.cwd()
    if not any((folder / ".git").exists() for folder in (here, *here.parents)):
        return False
    return _ask_git((*_GIT, "ls-files", "--", f":(icase){name}"), ".") != b""


def _ask_git(command: Sequence[str], folder: str) -> bytes | None:
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None


def _holds_configuration(path: Path) -> bool:
    """Documents and source code are left out: they speak of flags without passing them."""
    if path.suffix:
        return path.suffix.lower() in _SUFFIXES and path.name != ".terraform.lock.hcl"
    return path.name in _NAMES or by_file(path.name) is not None
