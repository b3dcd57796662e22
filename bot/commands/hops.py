"""`hops`: the upgrades that lead from one version to another, and why none leads back."""

from bot.commands.arguments import asks_about_versions, named_version, read_question
from bot.commands.command import Lookup, LookupContext, Result
from bot.errors import BadInput
from bot.model.chosen import ChosenVersion
from bot.model.skew import SKEW_POLICY
from bot.model.version import minor_name
from bot.render.answer import Answer, Button, Line, Text, bold, link, plain
from bot.render.reply import Replies, Reply
from bot.render.sections import share_row, small_print
from bot.text import counted

_BACK = "back"
_POLICY: Line = [" (", link("skew policy", SKEW_POLICY), ")."]
_RESTORE = " To go back, restore the etcd backup from before the upgrade, or build a new cluster."
_PROVIDERS_DIFFER = "A provider may offer a rollback of its own, which was not checked."
_MOST_STOPS = 8


async def _hops(rest: str, context: LookupContext) -> Result:
    if rest.lower() == _BACK:
        return _result([bold("Downgrading a control plane is not supported"), _POLICY, _RESTORE], False, rest)
    words = read_question(rest, context).words
    if not words:
        rule = bold("The control plane goes one minor at a time")
        return _result([rule, ": it may skip patches, but never a minor", _POLICY], False, rest)
    if len(words) != 2:
        raise BadInput("Give the version that you run and the one that you want, as in: hops 1.30 1.33")
    start, target = (named_version(word, context) for word in words)
    if target.version.minor > start.version.minor:
        return _upwards(start, target, rest, context)
    if target.version.minor < start.version.minor:
        refused = bold(f"Downgrading {_name(start)} to {target.version.line} is not supported")
        return _result([refused, _POLICY, _RESTORE], False, rest)
    if target.version < start.version and not target.assumed:
        line = [f"Upstream documents no downgrade, even from {start} to {target.version} within one minor", _POLICY]
        return _result([line, " Back up etcd first."], None, rest)
    stays = f"{_name(start)} to {_name(target)} stays within one minor, and patches may be skipped"
    return _result([stays, _POLICY], True, rest, stops=[target.version.line])


def _upwards(start: ChosenVersion, target: ChosenVersion, rest: str, context: LookupContext) -> Result:
    stops = [minor_name(minor) for minor in range(start.version.minor + 1, target.version.minor + 1)]
    takes = bold(f"{_name(start)} to {_name(target)} takes {counted(len(stops), 'upgrade')}")
    shown = stops if len(stops) <= _MOST_STOPS else [*stops[:2], "…", stops[-1]]
    way = " → ".join([start.version.line, *shown])
    reason = f", one minor at a time: {way}" if len(stops) > 1 else ", as it skips no minor"
    if target.version.minor > context.catalog.newest_minor:
        unreleased = f" No release of {target.version.line} is known yet."
        return _result([takes, reason, _POLICY, unreleased], False if len(stops) > 1 else None, rest, stops)
    report = Button("What it breaks", f"upgrade {rest}")
    return _result([takes, reason, _POLICY], len(stops) == 1, rest, stops, report)


def _name(chosen: ChosenVersion) -> str:
    return chosen.version.line if chosen.assumed else str(chosen)


def _result(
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


HOPS = Lookup("hops", "", "", _hops, lambda rest, context: rest.lower() == _BACK or asks_about_versions(rest, context))
