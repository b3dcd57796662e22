"""`risks`: what a version, or a fleet, is exposed to."""

from collections.abc import Sequence

from bot.commands.arguments import Question, asks_about_versions, chosen_versions, read_question, refusals
from bot.commands.command import Json, Lookup, LookupContext, Result
from bot.model.chosen import ChosenVersion
from bot.model.watch import Ack
from bot.render.answer import Answer
from bot.render.risks import (
    exposure_order,
    fleet_risks,
    risks_json,
    risks_page,
    risks_replies,
    risks_screen,
    risks_shared,
    risks_whole,
)
from bot.render.section_json import risks_section
from bot.reports.accepted import Accepted
from bot.reports.filters import Scope
from bot.reports.risks import Risks, assess_risks, without_accepted


def risks_of(chosen: ChosenVersion, scope: Scope, acks: Sequence[Ack], context: LookupContext) -> Risks:
    risks = assess_risks(context.catalog, chosen, context.freshness, context.now, scope)
    return without_accepted(risks, Accepted(context.catalog, acks, chosen)) if acks else risks


async def _risks(rest: str, context: LookupContext) -> Result:
    question = read_question(rest, context)
    versions, refused = chosen_versions(question.words, context, "risks 1.34.2")
    acks = await context.acks()
    fleet = [risks_of(each, question.scope, acks if _is_own(each, context) else (), context) for each in versions]
    return Result(
        lambda: _answer(fleet, refused, question, context),
        lambda: [_json(each, refused, question.section) for each in fleet],
        lambda: risks_replies(sorted(fleet, key=exposure_order)),
    )


def _json(risks: Risks, refused: dict[str, str], section: str | None) -> Json:
    document = risks_json(risks) | {"gaps": [*risks.gaps, *refusals(refused)]}
    return risks_section(document, section) if section else document


def _is_own(chosen: ChosenVersion, context: LookupContext) -> bool:
    """A channel accepts risks for its own clusters, and not for a bare version or another channel's."""
    return any(watch.name == chosen.cluster for watch in context.watches)


def _answer(fleet: list[Risks], refused: dict[str, str], question: Question, context: LookupContext) -> Answer:
    if len(fleet) != 1 or refused:
        command = " ".join(["risks", *question.words, str(question.scope)]).strip()
        return fleet_risks(fleet, context.now, command, question.page, refused)
    if question.section:
        return risks_page(fleet[0], question.section, question.page if context.in_slack else None)
    if not context.opening_only:
        return risks_whole(fleet[0], context.now, ticket=context.extent == "ticket")
    if question.shared:
        return risks_shared(fleet[0], context.now)
    return risks_screen(fleet[0], context.now, acceptable=_is_own(fleet[0].chosen, context))


RISKS = Lookup("risks", "risks 1.32.3", "A version's CVEs, regressions and end of life", _risks, asks_about_versions)
