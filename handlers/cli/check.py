"""`k8snotes check`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bot.check import report as checker
from bot.check.finding import CheckReport
from bot.check.ignoring import ignoring, names_subject
from bot.check.readers.files import File
from bot.check.readers.limits import MAX_BYTES
from bot.check.usage import file_label
from bot.commands.judging import choose_versions, result_of_report
from bot.data_settings import ENV_FILE, has_own_env_file
from bot.errors import BadInput
from bot.text import some
from handlers.cli.check_files import FoundFiles, find_files, may_be_committed
from handlers.cli.gating import (
    AsFormat,
    FailOn,
    Format,
    Ignore,
    chosen_format,
    exit_with_verdict,
    failure_in_job_summary,
    print_report,
)
from handlers.cli.session import AsJson, load_context, read_input, warn

# Configuration that must be run before it can be checked.
_PROGRAM_SUFFIXES = {".jsonnet", ".libsonnet", ".cue", ".dhall", ".pkl", ".bicep", ".nix"}
_KUBERNETES_WORDS = (b"apiversion", b"k8s", b"kubernetes", b"kubelet", b"k.libsonnet", b"kube.libsonnet", b"ksonnet")


def check(
    paths: Annotated[list[str], typer.Argument(metavar="FILE|DIR|-", help="Files, folders, or - for standard input.")],
    start: Annotated[str, typer.Option("--from", metavar="VERSION", help="The version that you run.")],
    to: Annotated[str | None, typer.Option(metavar="VERSION", help="The target; by default, the next minor.")] = None,
    fail_on: Annotated[FailOn, typer.Option(help="Exit with 1 on a finding this bad or worse.")] = FailOn.BREAKS,
    as_json: AsJson = False,
    as_format: AsFormat = None,
    ignore: Ignore = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Leave out files or folders, as in .gitignore. Repeatable.")
    ] = None,
    new_only: Annotated[
        bool, typer.Option("--new-only", help="Fail only on what --from accepts and --to does not.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 too if Kubernetes configuration could not be read.")
    ] = False,
) -> None:
    """Check manifests, Terraform, flags, feature gates and Prometheus rules against an upgrade."""
    form = chosen_format(as_format, as_json)
    with failure_in_job_summary(form):
        found = find_files(paths, exclude or ())
        context = load_context(start, read_env_file=_is_env_file_the_users())
        first, last = choose_versions(start, to, context)
        files = (File(name, _content(name), chosen) for name, chosen in found.to_read.items())
        report = checker.check(context.catalog, first.version, last.version, files, new_only=new_only)
    report = ignoring(_with_passed_over(report, found), ignore or ())
    print_report(result_of_report(report, first, last, context), form)
    if report.is_empty:
        raise BadInput(checker.NOTHING_RECOGNISED)
    if form != Format.TEXT:  # A pipeline may keep the report in a file, and show only the errors.
        for reason in report.unverified:
            warn(reason)
        if to is None and last.assumed:
            warn(last.assumed)
    subjects = {finding.subject for finding in report.ignored}
    for pattern in ignore or ():
        if not any(names_subject(pattern, subject) for subject in subjects):
            warn(f"Warning: --ignore {file_label(pattern)} matches no finding.")
    if strict and report.unread:
        warn(f"--strict fails, since not all was checked of {_listed(report.unread)}.")
    fails = fail_on.fails(finding.severity for finding in report.new_findings)
    exit_with_verdict(report.verdict, fails or (strict and bool(report.unread)))


def _is_env_file_the_users() -> bool:
    if not has_own_env_file():
        return False
    if may_be_committed(ENV_FILE):
        warn("Warning: .env is not read, since a repository must not steer its own check. Export its settings.")
        return False
    return True


def _with_passed_over(report: CheckReport, found: FoundFiles) -> CheckReport:
    """Names the files that were not read. Objects in a language such as Jsonnet fail `--strict`; a README does not."""
    programs = [str(file) for file in found.others if _generates_objects(file)]
    if programs:
        gap = f"Not read, since only their output can be checked: {_listed(programs)}."
        report = replace(report, unchecked=[*report.unchecked, gap], unread=report.unread + programs)
    reasons = {
        "their names are not those of configuration files": sorted(set(map(str, found.others)) - set(programs)),
        "--exclude names them": found.excluded,
        "git ignores them": found.ignored_by_git,
    }
    caveats = [f"Not read, since {reason}: {_listed(files)}." for reason, files in reasons.items() if files]
    return replace(report, caveats=report.caveats + caveats)


def _generates_objects(file: Path) -> bool:
    if file.suffix.lower() not in _PROGRAM_SUFFIXES or not file.is_file():
        return False
    content = _content(str(file)).lower()
    return any(word in content for word in _KUBERNETES_WORDS)


def _listed(files: list[str]) -> str:
    return some([file_label(file) for file in files], 3)


def _content(name: str) -> bytes:
    try:
        return read_input(name, MAX_BYTES)
    except OSError as error:
        raise BadInput(f"{file_label(name)} cannot be read: {error.strerror}.") from None
