"""`skew`: which versions of the kubelet, kubectl and the others go with an API server."""

import re

from bot.commands.arguments import named_version
from bot.commands.command import Lookup, LookupContext, Result
from bot.errors import BadInput
from bot.model.projects import PROVIDERS, project_named
from bot.model.skew import SKEWED_PROGRAMS, SkewLimit, oldest_allowed, skew_limit
from bot.model.version import MinorRange, minor_name
from bot.render.answer import Answer, Line, Text, bold, link, plain
from bot.render.reply import Replies, Reply
from bot.render.sections import share_row, small_print
from bot.text import counted

_WORDS = re.compile(
    rf"(?P<program>{'|'.join(SKEWED_PROGRAMS)})(?: (?P<own>v?1\.\S+)| (?P<count>\d{{1,2}}) (?P<side>behind|ahead))?"
    rf"(?: server (?P<server>\S+))?(?: on (?P<provider>{'|'.join(PROVIDERS)}))?",
    re.I | re.ASCII,
)
_ORDER = "Upgrade the API server first, then the controller manager and the scheduler, and the nodes last."


async def _skew(rest: str, context: LookupContext) -> Result:
    words = _WORDS.fullmatch(rest or "kubelet")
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


SKEW = Lookup("skew", "", "", _skew, lambda rest, _: not rest or bool(_WORDS.fullmatch(rest)))
