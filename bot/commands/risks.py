"""`risks`: what a version, or a fleet, is exposed to."""

from collections.abc import Sequence

from bot.commands.arguments import Question, asks_about_versions, chosen_versions, read_question
from bot.commands.command import Lookup, LookupContext, Result
from bot.model.chosen import ChosenVersion
from bot.model.watch import Ack
from bot.render.answer import Answer
from bot.render.risks import fleet_risks, risks_json, risks_page, risks_screen, risks_shared, risks_whole
from bot.reports.accepted import Accepted
from bot.reports.risks import Risks, assess_risks, without_accepted


def risks_of(chosen: ChosenVersion, question: Question, context: LookupContext) -> Risks:
    return assess_risks(context.catalog, chosen, context.freshness, context.now, question.scope)


def _with_acks(risks: Risks, acks: Sequence[Ack], context: LookupContext) -> Risks:
    """A channel accepts risks for its own clusters, and not for a bare version or another channel's."""
    if not acks or all(watch.name != risks.chosen.cluster for watch in context.watches):
        return risks
    return without_accepted(risks, Accepted(context.catalog, acks, risks.chosen))


def risks_result(rest: str, context: LookupContext, acks: Sequence[Ack] = ()) -> Result:
    question = read_question(rest, context)
    versions, refused = chosen_versions(question.words, context, "risks 1.34.2")
    fleet = [_with_acks(risks_of(chosen, question, context), acks, context) for chosen in versions]
    return Result(lambda: _answer(fleet, refused, question, context), lambda: [risks_json(each) for each in fleet])


def _answer(fleet: list[Risks], refused: dict[str, str], question: Question, context: LookupContext) -> Answer:
    if len(fleet) != 1 or refused:
        command = " ".join(["risks", *question.words, str(question.scope)]).strip()
        return fleet_risks(fleet, context.now, command, question.page, refused)
    if question.section:
        return risks_page(fleet[0], question.section, question.page if context.in_slack else None)
    if not context.in_slack:
        return risks_whole(fleet[0], context.now)
    if question.shared:
        return risks_shared(fleet[0], context.now)
    own = any(watch.name == fleet[0].chosen.cluster for watch in context.watches)
    return risks_screen(fleet[0], context.now, acceptable=own)


async def _risks(rest: str, context: LookupContext) -> Result:
    return risks_result(rest, context, await context.acks())


RISKS = Lookup("risks", "risks 1.32.3", "A version's CVEs, regressions and end of life", _risks, asks_about_versions)
