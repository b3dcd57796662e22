"""The JSON of `check` or `scan`, as GitHub Actions' annotations and as SARIF 2.1.0."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bot import __version__
from bot.text import printable, some

_Json = Mapping[str, Any]
_COMMANDS = {"breaks": "error", "review": "warning", "later": "notice"}
_LEVELS = {"breaks": "error", "review": "warning", "later": "note"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A", "\u2028": " ", "\u2029": " "})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_OBJECTS_SHOWN = 10
_STDIN = "-"


def to_annotations(summary: str, report: _Json) -> Iterator[str]:
    """Lines for a step's output. GitHub shows only the first few of each level, and they come worst first."""
    for finding in report["findings"]:
        place = (
            {"file": _path_in_repository(finding["file"]), "line": str(finding["line"])} if _is_in_file(finding) else {}
        )
        title = f"{finding['subject']} ({finding['severity']})"
        yield _command(_COMMANDS[_urgency(finding)], f"{_message(finding)} {finding['url']}", **place, title=title)
    for reason in report["unverified"]:
        yield _command("error", reason, title="Unverified")
    for file in report.get("unread", ()):
        place = {} if file == _STDIN else {"file": _path_in_repository(file)}
        yield _command("warning", "This input was not checked, or only in part.", **place, title="Not checked")
    if report["gaps"]:
        yield _command("notice", "\n".join(report["gaps"]), title="Not checked")
    yield " ".join(printable(summary).split())


def to_sarif(summary: str, report: _Json) -> dict[str, Any]:
    """Ignored findings are only counted, since code scanning would raise an alert for a suppressed result too."""
    rules: dict[str, _Json] = {}
    for finding in report["findings"]:
        described = {"shortDescription": {"text": finding["subject"]}, "help": {"text": finding["message"]}}
        link = {"helpUri": finding["url"]} if finding["url"] else {}
        rules.setdefault(finding["subject"], {"id": finding["subject"], **described, **link})
    gaps = [{"level": "warning", "message": {"text": sentence}} for sentence in report["unverified"] + report["gaps"]]
    run = {
        "tool": {"driver": {"name": "k8snotes", "version": __version__, "rules": list(rules.values())}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": gaps}],
        "results": [_result(finding) for finding in report["findings"]],
        "properties": {"summary": summary, "verdict": report["verdict"], "ignored": len(report.get("ignored", ()))},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _urgency(finding: _Json) -> str:
    """What `--new-only` lets pass must not show as an error."""
    return "later" if finding.get("already") else str(finding["severity"])


def _command(name: str, message: str, **properties: str) -> str:
    listed = ",".join(f"{key}={value.translate(_IN_PROPERTY)}" for key, value in properties.items())
    return printable(f"::{name} {listed}::{message.strip().translate(_IN_MESSAGE)}")


def _result(finding: _Json) -> _Json:
    """GitHub refuses the whole file if any result lacks a physical location, so an object gets a path too."""
    place = {"artifactLocation": {"uri": _uri(finding)}, "region": {"startLine": max(finding["line"], 1)}}
    location: dict[str, Any] = {"physicalLocation": place}
    if finding.get("objects"):
        location["logicalLocations"] = [{"name": name, "kind": "resource"} for name in finding["objects"]]
    return {
        "ruleId": finding["subject"],
        "level": _LEVELS[_urgency(finding)],
        "message": {"text": _message(finding)},
        "locations": [location],
        "properties": {"severity": finding["severity"], "version": finding["version"]},
    }


def _uri(finding: _Json) -> str:
    if "objects" in finding:  # `Deployment shop/docs` becomes `cluster/Deployment/shop/docs`.
        return quote("/".join(["cluster", *finding["file"].split()]))
    if finding["file"] == _STDIN:
        return "stdin"
    path = _path_in_repository(finding["file"])
    return Path(path).as_uri() if Path(path).is_absolute() else quote(os.fsencode(path))


def _is_in_file(finding: _Json) -> bool:
    return finding["file"] != _STDIN and "objects" not in finding


def _message(finding: _Json) -> str:
    where = some(finding.get("objects", ()), _OBJECTS_SHOWN)
    if not where and finding["file"] == _STDIN:
        where = f"line {finding['line']} of standard input"
    return f"{finding['subject']}{f' ({where})' if where else ''}: {finding['message']}"


def _path_in_repository(file: str) -> str:
    """A pull request shows a finding only if its path starts at the repository's root and passes no symbolic link.

    The current folder's repository is tried first, so that a submodule's file keeps the submodule's folder.
    """
    path, here = Path(file).resolve(), Path.cwd()
    for root in _repository_root(here), _repository_root(path.parent), here:
        if root and path.is_relative_to(root):
            return path.relative_to(root).as_posix()
    return path.as_posix()


def _repository_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
