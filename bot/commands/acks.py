"""The commands that accept a risk for a channel's clusters, take that back, and list what is accepted."""

import re

from msgspec.structs import replace

from bot.commands import channels
from bot.commands.arguments import split_subject
from bot.commands.command import Command, LookupContext, Result
from bot.commands.context import Context
from bot.errors import BadInput
from bot.model.catalog import Catalog
from bot.model.chosen import ChosenVersion
from bot.model.watch import API_VERSION, MAX_ACKS, MAX_REASON, Ack, Fleet
from bot.render.acks import ack_announcement, ack_json, acks_answer, which_risk
from bot.render.answer import Answer
from bot.render.thread import to_thread
from bot.reports.accepted import ack_of
from bot.reports.fixed import Subject, find_subject
from bot.store import watches

_PAGE = re.compile(r"(?:page:([1-9]\d{0,2}))?", re.ASCII)
_MOST_OFFERED = 30


async def _ack(rest: str, context: Context) -> Result | Answer:
    """`ack which SUBJECT...`, which a button runs, asks which of those to accept."""
    if not rest:
        return await _acks(rest, context)
    if offered := _offered(rest):
        channels.caller_of(context)  # It refuses a terminal, and a guest from another organisation.
        return which_risk([find_subject(context.catalog, name) for name in offered])
    caller = channels.editor_of(context)
    subject, reason = _subject_and_reason(rest, context)
    if not context.watches:
        raise BadInput("A risk is accepted for a channel's clusters, and none is watched here. Say: watch prod 1.34.2")
    is_noted = subject.changes or (isinstance(subject.name, int) and subject.name in context.catalog.by_pr)
    if API_VERSION.fullmatch(subject.label):
        await _check_called(subject.label, context)
    elif not (subject.cve or is_noted):
        raise BadInput(f"No advisory or note that was read names {subject.label}, so nothing was accepted.")
    if len(reason) > MAX_REASON:
        raise BadInput(f"A reason can be {MAX_REASON} characters long, and that has {len(reason):,}.")
    ack = ack_of(subject, [ChosenVersion.of(watch) for watch in context.watches], caller.user, context.now, reason)
    return _listing(await _save_ack(subject, ack, context), context, lead=f"Accepted {subject.label}.")


async def _check_called(api_version: str, context: Context) -> None:
    """Only calls can be accepted. An object or a Helm release that names the version has to be mended."""
    for watch in context.watches:
        if scan := await context.last_scan(watch):
            _, inventory = scan
            if any(use.evidence == "called" and use.api_version == api_version for use in inventory.apis):
                return
    raise BadInput(f"No scan of this channel's clusters shows a call to {api_version}, so nothing was accepted.")


async def _unack(rest: str, context: Context) -> Result:
    if not rest:
        return await _acks(rest, context)
    channels.editor_of(context)  # It refuses those who may change nothing.
    subject, _ = _subject_and_reason(rest, context)
    return _listing(await _save_ack(subject, None, context), context, lead=f"{subject.label} is no longer accepted.")


async def _acks(rest: str, context: Context) -> Result:
    caller, page = channels.caller_of(context), _PAGE.fullmatch(rest)
    fleet = (await watches.load(caller.store, caller.team, caller.channel)).fleet
    return _listing(fleet, context, int(page[1] or 1) if page else 1)


def _listing(fleet: Fleet, context: Context, page: int = 1, lead: str = "") -> Result:
    catalog = context.loaded.catalog if context.loaded else Catalog()
    return Result(lambda: acks_answer(fleet, catalog, page, lead), lambda: [ack_json(ack) for ack in fleet.acks])


async def _save_ack(subject: Subject, ack: Ack | None, context: Context) -> Fleet:
    """Replaces or drops the subject's ack, and queues the announcement in the same step."""
    caller = channels.editor_of(context)
    names = {subject.label}
    if isinstance(subject.name, int):  # A PR may have been accepted by the number of one of its cherry-picks.
        names.update(f"#{pr}" for change in subject.changes for pr in change.prs)
    while True:
        read = await watches.load(caller.store, caller.team, caller.channel)
        old = next((each for each in read.fleet.acks if each.subject in names), None)
        others = tuple(each for each in read.fleet.acks if each.subject not in names)
        if ack is None and old is None:
            raise BadInput(f"{subject.label} is not accepted here, so nothing was changed. See: acks")
        if ack and len(others) >= MAX_ACKS:
            raise BadInput(f"A channel can accept {MAX_ACKS} risks. End one first, with unack.")
        if ack and old:  # A button gives no reason, and may be pressed twice.
            ack = replace(ack, reason=ack.reason or old.reason)
            is_repeat = replace(ack, subject=old.subject, by=old.by, at=old.at) == old
            if is_repeat:
                return read.fleet
        fleet = replace(read.fleet, acks=(*others, ack) if ack else others)
        news = to_thread(ack_announcement(caller.user, subject, ack))
        if await watches.save(caller.store, read, fleet, read.logs, [news]):
            return fleet


def _subject_and_reason(rest: str, context: Context) -> tuple[Subject, str]:
    first, *reason_words = rest.split()
    if API_VERSION.fullmatch(first.lower()):
        return Subject(first.lower(), []), " ".join(reason_words)
    name, others = split_subject(rest)
    if name is None:
        raise BadInput("Give a CVE or a pull request first, as in: ack CVE-2020-8554 no untrusted tenants")
    # A reason may open with a bare number, as in "3 nodes only".
    if not others[:1].isdigit() and split_subject(others)[0] is not None:
        raise BadInput("Name one CVE or pull request at a time. Nothing was changed.")
    reason_words = others.split()
    word_before = rest.split()[-len(reason_words) - 1]
    if word_before.lower() == "in":  # `split_subject` drops it, for `fixed #1 in prod`. Here it opens the reason.
        reason_words.insert(0, word_before)
    return find_subject(context.catalog, name), " ".join(reason_words)


def _offered(rest: str) -> list[int | str]:
    first, *words = rest.split()[:_MOST_OFFERED]
    names = (split_subject(word)[0] for word in words) if first.lower() == "which" else ()
    return [name for name in names if name is not None]


def _fits(rest: str, context: LookupContext) -> bool:
    """Tells the command from a search such as `ack timeout`, or `ack 443 dropped`, whose number is a port."""
    name, others = split_subject(rest)
    if name is None:
        return not rest or bool(_offered(rest) or API_VERSION.fullmatch(rest.split()[0].lower()))
    return not (others and rest[0].isdigit()) or name in context.catalog.by_pr


COMMANDS = (
    Command(
        "ack",
        "ack CVE-2020-8554 no untrusted tenants",
        "Accepts a CVE or a PR's risk here; unack ends that",
        _ack,
        _fits,
    ),
    Command("unack", "", "Stops accepting a risk", _unack, lambda *_: True),
    Command("acks", "acks", "The risks accepted here", _acks, lambda rest, _: bool(_PAGE.fullmatch(rest))),
)
