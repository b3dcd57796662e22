"""`k8snotes check`."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bot.check import report as checker
from bot.check.finding import CheckReport
from bot.check.ignoring import ignoring, names_subject
from bot.check.readers.files import File
from bot.check.readers.limits import MAX_BYTES
from bot.check.readers.programs import by_file
from bot.check.usage import file_label
from bot.commands.check_result import choose_versions, result_of_report
from bot.errors import BadInput
from bot.text import some
from handlers.cli.gating import AsFormat, FailOn, Format, Ignore, chosen_format, exit_with_verdict, print_report
from handlers.cli.session import AsJson, load_context, read_input, warn

# The files of a folder that are read.
_SUFFIXES = {".yaml", ".yml", ".json", ".tpl", ".tmpl", ".gotmpl", ".j2", ".template", ".rules", ".manifest"}
_SUFFIXES |= {".service", ".conf", ".cfg", ".config", ".env", ".sh", ".bash", ".ps1", ".args", ".flags", ".txt"}
_SUFFIXES |= {".tf", ".tfvars", ".tofu", ".hcl", ".tftpl"}
# Configuration that must be run before it can be checked.
_PROGRAM_SUFFIXES = {".jsonnet", ".libsonnet", ".cue", ".dhall", ".pkl", ".bicep", ".nix"}
_NAMES = {".env", "config", "kubeconfig", "user-data", "userdata"}
_SKIPPED_FOLDERS = {".git", ".hg", ".svn", ".terraform", ".terragrunt-cache", ".venv", "node_modules", "__pycache__"}
_STDIN = "-"


def check(
    paths: Annotated[list[str], typer.Argument(metavar="FILE|DIR|-", help="Files, folders, or - for standard input.")],
    start: Annotated[str, typer.Option("--from", metavar="VERSION", help="The version that you run.")],
    target: Annotated[str, typer.Option("--to", metavar="VERSION", help="The version to upgrade to.")],
    fail_on: Annotated[FailOn, typer.Option(help="Exit with 1 on a finding this bad or worse.")] = FailOn.BREAKS,
    as_json: AsJson = False,
    as_format: AsFormat = None,
    ignore: Ignore = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 too if a file was not checked.")] = False,
) -> None:
    """Check manifests, Terraform, flags, feature gates and Prometheus rules against an upgrade."""
    form = chosen_format(as_format, as_json)
    found, passed_over = _find(paths)
    context = load_context(start)
    versions = choose_versions(start, target, context)
    files = (File(name, _content(name), chosen) for name, chosen in found.items())
    report = checker.check(context.catalog, versions[0].version, versions[1].version, files)
    report = ignoring(_with_passed_over(report, passed_over), ignore or ())
    print_report(result_of_report(report, *versions, context), form)
    if report.is_empty:
        raise BadInput(checker.NOTHING_RECOGNISED)
    if form != Format.TEXT:  # A pipeline may keep the report in a file, and show only the errors.
        for reason in report.unverified:
            warn(reason)
    subjects = {finding.subject for finding in report.ignored}
    for pattern in ignore or ():
        if not any(names_subject(pattern, subject) for subject in subjects):
            warn(f"Warning: --ignore {file_label(pattern)} matches no finding.")
    if strict and report.unread:
        warn(f"--strict fails, since not all was checked of {_listed(report.unread)}.")
    fails = fail_on.fails(finding.severity for finding in report.findings)
    exit_with_verdict(report.verdict, fails or (strict and bool(report.unread)))


def _with_passed_over(report: CheckReport, files: list[Path]) -> CheckReport:
    """Names the files that were not read. Those in a language such as Jsonnet fail `--strict`; a README does not."""
    programs = [str(file) for file in files if file.suffix.lower() in _PROGRAM_SUFFIXES]
    if programs:
        gap = f"Not read, since only their output can be checked: {_listed(programs)}."
        report = replace(report, unchecked=[*report.unchecked, gap], unread=report.unread + programs)
    if others := [str(file) for file in files if file.suffix.lower() not in _PROGRAM_SUFFIXES]:
        caveat = f"Not read, since their names are not those of configuration files: {_listed(others)}."
        report = replace(report, caveats=[*report.caveats, caveat])
    return report


def _listed(files: list[str]) -> str:
    return some([file_label(file) for file in files], 3)


def _find(paths: list[str]) -> tuple[dict[str, bool], list[Path]]:
    """Each file to read, with whether the user named it; and what the folders hold besides."""
    found: dict[str, bool] = {}
    seen: set[Path] = set()
    for name in paths:
        if name == _STDIN or not os.path.isdir(name):  # noqa: PTH112 (Path's raises on a name that is too long)
            if name != _STDIN and not os.path.exists(name):  # noqa: PTH110
                raise BadInput(f"{file_label(name)} does not exist.")
            found[name] = True
            continue
        files = sorted(_walk(name))
        wanted = [file for file in files if _holds_configuration(file) and file.is_file()]
        if not wanted:
            kinds = "YAML, JSON, Terraform, unit, environment or shell"
            raise BadInput(f"{file_label(name)} holds no {kinds} file, so nothing was checked.")
        found |= {str(file): found.get(str(file), False) for file in wanted}
        seen.update(files)
    return found, sorted(seen - set(map(Path, found)))


def _walk(folder: str) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise BadInput(f"{file_label(error.filename)} cannot be read: {error.strerror}.")

    visited = set()
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        if (real := Path(parent).resolve()) in visited:  # Links may form a loop.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name not in _SKIPPED_FOLDERS)
        yield from (Path(parent, name) for name in files)


def _holds_configuration(path: Path) -> bool:
    """Documents and source code are left out: they speak of flags without passing them."""
    if path.suffix:
        return path.suffix.lower() in _SUFFIXES and path.name != ".terraform.lock.hcl"
    return path.name in _NAMES or by_file(path.name) is not None


def _content(name: str) -> bytes:
    try:
        return read_input(name, MAX_BYTES)
    except OSError as error:
        raise BadInput(f"{file_label(name)} cannot be read: {error.strerror}.") from None
