"""The `check` command: pasted configuration against an upgrade, and where in the bot that work runs."""

import asyncio
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TypeVar

from bot.check.finding import CheckReport
from bot.check.readers.files import File, read_files
from bot.check.report import check, judge_files
from bot.check.rules.notes import noted_names
from bot.check.upgrade import Upgrade
from bot.commands.arguments import choose_version, names_version
from bot.commands.channels import Refusal, ask
from bot.commands.check_dialog import Pending, check_form
from bot.commands.command import Command, LookupContext, Result
from bot.commands.context import Context
from bot.commands.judging import choose_versions, result_of_report
from bot.errors import Unavailable
from bot.model.chosen import ChosenVersion
from bot.model.version import Version, split_range
from bot.render.answer import Answer, code, notice
from bot.render.check import PASTED
from bot.sync.subprocesses import check_in_subprocess
from bot.text import counted

_T = TypeVar("_T")

_LIGHT = 64 * 2**10  # Bytes that are checked in less time than a process takes to start.
_ANCHOR = re.compile(rb"[:-]\s++&[\w-]|[\[{,]\s*+&[\w-]|\x00&")  # With aliases, a short text may stand for much.
# Each further thread would take a share of the interpreter from the one that acks.
_LIGHT_WORK = ThreadPoolExecutor(1, "check")

_NO_FIELDS = "The message is long, so its objects' fields were not checked. Post it as a snippet to check them too."
_FIELDS_UNREAD = "The fields of its objects were not read."
_VERSIONS_FIRST = re.compile(r"(\S{1,80}?)(?:\s++to\s++|\s*+(?:->|→|\.{2,3})\s*+|\s++)(\S{1,80})\s++(?=\S)")
# Generous, since other text becomes a search, which repeats it in the answer and in its buttons.
_CONFIGURATION = re.compile(
    r"""\b(?:apiVersion"?|featureGates):  # An object,
      | \A(?:\S*+\s++)?--[\w-]++=  # a command line,
      | (?:\bkube[\w.-]{1,30}+|\d|\\)\s++--[\w-]++(?:=|\s++\S)
      | \A(?:export\s++)?[\w-]++\+?= | \A[\[{]  # a variable, a unit or JSON,
      | \n[^\n=:]*+[=:]  # or lines of settings.""",
    re.X,
)


async def _check_files(files: Sequence[File], start: Version, target: Version, context: Context) -> CheckReport:
    """In the bot, a heavy check waits its turn for a process of its own."""
    size = sum(len(file.content) for file in files)
    if context.caller and (size > _LIGHT or any(_ANCHOR.search(file.content) for file in files)):
        on_queued = partial(_say_queued, context)
        return await check_in_subprocess(check, context.catalog, start, target, stream=files, on_queued=on_queued)
    return await _in_thread(lambda: check(context.catalog, start, target, files, context.now.date()))


async def _say_queued(context: Context, ahead: int) -> None:
    place = f"Waiting behind {counted(ahead, 'other check')}." if ahead else "Checking…"
    if context.waiting:
        await context.waiting(notice(f"{place} The answer follows here."))


async def _check_pending(pending: Pending, start: Version, target: Version, context: Context) -> CheckReport:
    report = await _in_thread(
        lambda: judge_files(pending.inventory(), Upgrade(context.catalog, start, target), context.now.date())
    )
    if pending.lacks_fields:
        return replace(
            report, unchecked=[*report.unchecked, _NO_FIELDS], unverified=[*report.unverified, _FIELDS_UNREAD]
        )
    return report


async def _in_thread(work: Callable[[], _T]) -> _T:
    return await asyncio.get_running_loop().run_in_executor(_LIGHT_WORK, work)


async def run_check(
    subject: Sequence[File] | Pending, start: ChosenVersion, target: ChosenVersion, context: Context
) -> Result:
    if isinstance(subject, Pending):
        report = await _check_pending(subject, start.version, target.version, context)
    else:
        report = await _check_files(subject, start.version, target.version, context)
    return result_of_report(report, start, target, context)


async def open_dialog(
    context: Context, pending: Pending, words: Sequence[str] = (), files: Sequence[File] = ()
) -> None:
    """Asks for the versions, and for the text unless there are files or snippets. `words` fill in the versions."""
    assert context.caller
    subject = ", ".join(snippet.name for snippet in pending.snippets) or None
    if files:
        catalog, subject = context.catalog, "the text of that message"
        pending = pending.holding(await _in_thread(lambda: read_files(files, noted_names(catalog, catalog.changes))))
    start, target = [*words, "", ""][:2]
    if not start and len(context.watches) == 1:
        start = context.watches[0].name
    watch = context.cluster(start)
    if not target and watch and watch.upgrade_start.minor + 1 in context.catalog.notes_up_to:
        target = Version(watch.upgrade_start.minor + 1).line
    clusters = [watch.name for watch in context.watches + context.shared_watches]
    view = check_form(pending.encode(), start, target, clusters, subject)
    try:
        await ask(context.caller.slack.views_open(trigger_id=context.caller.trigger or "", view=view))
    except Refusal as refusal:  # Most often the trigger, which lasts three seconds, has expired.
        raise Unavailable(f"The dialog did not open ({refusal.error}). Try again.") from None


def _parse(rest: str, context: LookupContext) -> tuple[list[str], str] | None:
    """The versions and the text of `check`, `check prod`, `check 1.34 1.35 TEXT` or `check TEXT`."""
    words = split_range(rest)
    if len(words) <= 2 and all(names_version(word, context) for word in words):
        return words, ""
    if (match := _VERSIONS_FIRST.match(rest)) and all(names_version(word, context) for word in match.groups()):
        line_start = rest.rfind("\n", 0, match.end()) + 1  # The first line keeps its indentation.
        return list(match.groups()), rest[line_start if line_start > match.end(2) else match.end() :]
    return ([], rest) if _CONFIGURATION.search(rest) else None


async def _run(rest: str, context: Context) -> Result | Answer | None:
    words, text = _parse(rest, context) or ([], "")
    files = [File(PASTED, text.encode(errors="replace"))] if text else []
    if words and files:
        return await run_check(files, *choose_versions(words[0], words[1], context), context)
    if context.caller is None or not context.caller.trigger:
        return notice(
            ["Put two versions and then the text, as in ", code("check 1.34 1.35 kubelet --some-flag=1"), ". "],
            ["In Slack, ", code("/k8snotes check"), " opens a dialog; for files there is "],
            [code("k8snotes check --from 1.34 --to 1.35 FILE"), "."],
        )
    for word in words:
        choose_version(word, context)
    await open_dialog(context, Pending(context.caller.channel), words, files)
    return None


def _fits(rest: str, context: LookupContext) -> bool:
    return _parse(rest, context) is not None


CHECK = Command("check", "check", "Check manifests, flags and feature gates against an upgrade", _run, _fits)
