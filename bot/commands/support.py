"""`support`: when a version's support ends."""

from datetime import date

from bot.commands.arguments import asks_about_versions, chosen_versions, read_question
from bot.commands.command import Json, Lookup, LookupContext, Result
from bot.model.chosen import ChosenVersion
from bot.render.answer import Answer, Block, Bullets, Button, Controls, Line, Text, bold, plain
from bot.render.reply import Replies, Reply, all_hold, any_holds
from bot.render.sections import Depth, not_checked
from bot.render.support import support_line
from bot.reports.support import SupportStatus, support_status
from bot.text import some

_NAMED = 6


async def _support(rest: str, context: LookupContext) -> Result:
    versions, refused = chosen_versions(read_question(rest, context).words, context, "support 1.33 on eks")
    statuses = [(chosen, support_status(context.catalog, chosen, context.now.date())) for chosen in versions]
    gaps = [f"{name}: {why}" for name, why in refused.items()]
    return Result(
        lambda: _answer(statuses, gaps, rest),
        lambda: [_json(*each) | {"gaps": gaps} for each in statuses],
        lambda: _replies(statuses, bool(refused), context.now.date()),
    )


def _replies(statuses: list[tuple[ChosenVersion, SupportStatus]], some_unchecked: bool, today: date) -> Replies:
    """Of a fleet, support holds only if every cluster has it, while one in paid support is worth a yes."""
    unchecked: list[bool | None] = [None] if some_unchecked else []
    standard, extended, in_extended = [], [], []
    for chosen, support in statuses:
        is_known = support.days_left is not None and not support.undated_provider
        is_too_new = support.newer_than_schedule and not chosen.provider
        standard.append((support.days_left or 0) >= 0 if is_known else is_too_new or None)
        extended.append(support.extended_end >= today if support.extended_end else None)
        in_extended.append(False if standard[-1] else extended[-1])
    return {
        "supported": Reply(all_hold(standard + unchecked)),
        "extended support": Reply(all_hold(extended + unchecked)),
        "in extended support": Reply(any_holds(in_extended + unchecked)),
    }


def _answer(statuses: list[tuple[ChosenVersion, SupportStatus]], gaps: list[str], rest: str) -> Answer:
    """The soonest first. Clusters with the same dates share a line."""
    alike: dict[str, tuple[Line, list[str]]] = {}
    for chosen, support in sorted(statuses, key=lambda pair: (pair[1].days_left is None, pair[1].days_left)):
        line = support_line(support, chosen)
        names = alike.setdefault(plain(line), (line, []))[1]
        if chosen.cluster:
            names.append(chosen.cluster)
    lines = [[bold(f"{some(names, _NAMED)}:"), " ", line] if names else line for line, names in alike.values()]
    headline = lines[0] if lines else "Nothing was checked."
    blocks: list[Block] = [Text(headline), Bullets(lines[1:]), *not_checked(gaps, Depth.SCREEN)]
    buttons = [Button("Risks", f"risks {rest}".strip()), Button("Share", f"support {rest}".strip(), "share")]
    return Answer(plain(headline), [*blocks, Controls(buttons)])


def _json(chosen: ChosenVersion, support: SupportStatus) -> Json:
    return {
        "version": chosen.version.line,
        "provider": chosen.provider,
        "end_of_life": support.end and support.end.isoformat(),
        "days_left": support.days_left,
        "summary": plain(support_line(support, chosen)),
    }


SUPPORT = Lookup("support", "support 1.33 on eks", "When a version's support ends", _support, asks_about_versions)
