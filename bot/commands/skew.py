"""`hops` and `skew`: which upgrades the version skew policy allows, and which programs go with an API server."""

import re

from bot.commands.arguments import asks_about_versions, named_version, read_question
from bot.commands.command import Lookup, LookupContext, Result
from bot.errors import BadInput
from bot.model.chosen import ChosenVersion
from bot.model.projects import PROVIDERS, project_named
from bot.model.skew import SKEW_POLICY, SKEWED_PROGRAMS, SkewLimit, oldest_allowed, skew_limit
from bot.model.version import MinorRange, minor_name
from bot.render.answer import Answer, Button, Line, Text, bold, link, plain
from bot.render.reply import Replies, Reply
from bot.render.sections import share_row, small_print
from bot.text import counted

_BACK = "back"
_POLICY: Line = [" (", link("skew policy", SKEW_POLICY), ")."]
_RESTORE = " To go back, restore the etcd backup from before the upgrade, or build a new cluster."
_PROVIDERS_DIFFER = "A provider may offer a rollback of its own, which was not checked."
_MOST_STOPS = 8

_SKEW_WORDS = re.compile(
    rf"(?P<program>{'|'.join(SKEWED_PROGRAMS)})(?: (?P<own>v?1\.\S+)| (?P<count>\d{{1,2}}) (?P<side>behind|ahead))?"
    rf"(?: server (?P<server>\S+))?(?: on (?P<provider>{'|'.join(PROVIDERS)}))?",
    re.I | re.ASCII,
)
_ORDER = "Upgrade the API server first, then the controller manager and the scheduler, and the nodes last."


async def _hops(rest: str, context: LookupContext) -> Result:
    if rest.lower() == _BACK:
        return _hops_result([bold("Downgrading a control plane is not supported"), _POLICY, _RESTORE], False, rest)
    words = read_question(rest, context).words
    if not words:
        rule = bold("The control plane goes one minor at a time")
        return _hops_result([rule, ": it may skip patches, but never a minor", _POLICY], False, rest)
    if len(words) != 2:
        raise BadInput("Give the version that you run and the one that you want, as in: hops 1.30 1.33")
    start, target = (named_version(word, context) for word in words)
    if target.version.minor > start.version.minor:
        return _upwards(start, target, rest, context)
    if target.version.minor < start.version.minor:
        refused = bold(f"Downgrading {_name(start)} to {target.version.line} is not supported")
        return _hops_result([refused, _POLICY, _RESTORE], False, rest)
    if target.version < start.version and not target.assumed:
        line = [f"Upstream documents no downgrade, even from {start} to {target.version} within one minor", _POLICY]
        return _hops_result([line, " Back up etcd first."], None, rest)
    stays = f"{_name(start)} to {_name(target)} stays within one minor, and patches may be skipped"
    return _hops_result([stays, _POLICY], True, rest, stops=[target.version.line])


def _upwards(start: ChosenVersion, target: ChosenVersion, rest: str, context: LookupContext) -> Result:
    stops = [minor_name(minor) for minor in range(start.version.minor + 1, target.version.minor + 1)]
    takes = bold(f"{_name(start)} to {_name(target)} takes {counted(len(stops), 'upgrade')}")
    shown = stops if len(stops) <= _MOST_STOPS else [*stops[:2], "…", stops[-1]]
    way = " → ".join([start.version.line, *shown])
    reason = f", one minor at a time: {way}" if len(stops) > 1 else ", as it skips no minor"
    if target.version.minor > context.catalog.newest_minor:
        unreleased = f" No release of {target.version.line} is known yet."
        return _hops_result([takes, reason, _POLICY, unreleased], False if len(stops) > 1 else None, rest, stops)
    report = Button("What it breaks", f"upgrade {rest}")
    return _hops_result([takes, reason, _POLICY], len(stops) == 1, rest, stops, report)


def _name(chosen: ChosenVersion) -> str:
    return chosen.version.line if chosen.assumed else str(chosen)


def _hops_result(
    line: Line, allowed: bool | None, rest: str, stops: list[str] | None = None, report: Button | None = None
) -> Result:
    """`stops` are the minors to run in turn. A downgrade has none."""
    if report:
        remark = "That is the rule on versions alone. The upgrade report says what may break on the way."
    else:
        remark = _PROVIDERS_DIFFER if rest and not stops else ""
    blocks = [Text(line), *small_print(remark), share_row(f"hops {rest}".strip(), [report] if report else [])]
    replies: Replies = {"allowed": Reply(allowed), "patches can be skipped": Reply(True)}
    json = {"direct": allowed, "stops": stops or [], "url": SKEW_POLICY}
    return Result(lambda: Answer(plain(line), blocks), lambda: [json], lambda: replies)


async def _skew(rest: str, context: LookupContext) -> Result:
    words = _SKEW_WORDS.fullmatch(rest or "kubelet")
    if words is None:
        raise BadInput("Name a program and the versions, as in: skew kubelet 1.31 server 1.34")
    program = words["program"].lower()
    chosen = named_version(words["server"], context) if words["server"] else None
    server = chosen.version.minor if chosen else None
    own = named_version(words["own"], context).version.minor if words["own"] else None
    provider = project_named(words["provider"] or (chosen and chosen.provider) or "")
    limit = skew_limit(program, own, provider)

    lag = None
    if own is not None and server is not None:
        lag = server - own
        fact = _pair(program, own, server, limit)
    elif server is not None:
        oldest = oldest_allowed(program, server, provider)
        limit = skew_limit(program, oldest, provider)
        allowed = MinorRange(oldest, server + limit.ahead)
        fact = [f"An API server of {minor_name(server)} supports ", bold(f"{program} {allowed}"), ". "]
    elif own is not None:
        allowed = MinorRange(own - limit.ahead, own + limit.behind)
        fact = [f"{program} {minor_name(own)} works with ", bold(f"API servers of {allowed}"), ". "]
    else:
        fact = []
    if words["count"]:
        lag = int(words["count"]) * (1 if words["side"].lower() == "behind" else -1)

    is_general = not fact and lag is None
    line = [fact, _rule(program, limit), f" {_ORDER}" if is_general else ""]
    holds = None if lag is None else limit.allows(lag)
    answer = Answer(
        plain(line), [Text(line), *small_print("" if is_general else _ORDER), share_row(f"skew {rest}".strip())]
    )
    json = {"program": program, "allowed": holds, "most_behind": limit.behind, "most_ahead": limit.ahead}
    replies: Replies = {} if holds is None else {"allowed": Reply(holds)}
    return Result(lambda: answer, lambda: [json | {"url": limit.url}], lambda: replies)


def _pair(program: str, own: int, server: int, limit: SkewLimit) -> list[Line]:
    name, lag = f"{program} {minor_name(own)}", server - own
    outcome = bold("supported" if limit.allows(lag) else "not supported")
    if lag == 0:
        return [f"{name} is ", outcome, " with an API server of the same minor. "]
    distance = f"{counted(abs(lag), 'minor')} {'behind' if lag > 0 else 'ahead of'}"
    return [f"{name} is {distance} an API server of {minor_name(server)}, which is ", outcome, ". "]


def _rule(program: str, limit: SkewLimit) -> Line:
    behind = counted(limit.behind, "minor")
    if limit.ahead:
        rule = f"{program} is supported within {behind} of the API server, older or newer"
    else:
        rule = f"{program} may trail the API server by up to {behind}, and may never be newer"
    subject = f"On {limit.provider}, " if limit.provider else "" if limit.ahead else "The "
    return [subject, rule, " (", link(f"{limit.provider or 'skew'} policy", limit.url), ")."]


HOPS = Lookup("hops", "", "", _hops, lambda rest, context: rest.lower() == _BACK or asks_about_versions(rest, context))
SKEW = Lookup("skew", "", "", _skew, lambda rest, _: not rest or bool(_SKEW_WORDS.fullmatch(rest)))
