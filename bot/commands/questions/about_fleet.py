"""Questions about the order in which to upgrade a channel's clusters, and about one cluster's steps."""

import re

from bot.commands.command import LookupContext
from bot.commands.questions.cues import Cue
from bot.commands.questions.message import Asked, Message

_OF_ORDER = r"first|next|order|priorit\w+|soonest|start|begin|(?:most )?(?:urgent\w*|pressing|overdue)"
_OF_PLANS = "plans?|roadmap|runbook|tickets?|steps"
_OF_CLUSTERS = "clusters|fleet|everything|(?:which|what) (?:cluster|one)"
_OWN_WORDS = f"{_OF_ORDER}|{_OF_PLANS}|{_OF_CLUSTERS}|make|write|create|quarter|attention"
_UNDERSTOOD = (
    Cue.MOVE, Cue.STEP, Cue.NEXT, Cue.BREAK, Cue.SERVER, Cue.SKEW, Cue.MUST, Cue.OURS, Cue.ALLOWED, Cue.SUPPORT,
)  # fmt: skip


def about_plan(message: Message, context: LookupContext) -> Asked | None:
    if not context.watches or message.subjects or len(message.versions) > 1:
        return None
    if not all(re.fullmatch(_OWN_WORDS, word) for word in message.topic(_UNDERSTOOD).values()):
        return None
    of_fleet = message.says(_OF_CLUSTERS)
    is_ours = of_fleet or message.has(Cue.OURS) or bool(message.clusters)
    is_move = message.has(Cue.MOVE)
    asks_for_plan = message.says(_OF_PLANS) and (is_move or message.named or message.says("plan"))
    asks_of_order = message.says(_OF_ORDER) and not message.clusters and (is_move or (of_fleet and message.is_question))
    # As in "which clusters need upgrading" and "how do we get the fleet to 1.36".
    asks_of_work = of_fleet and (is_move or message.says("get .*to @")) and not message.has(Cue.BREAK, Cue.ALLOWED)
    if (is_ours and (asks_for_plan or asks_of_order or asks_of_work)) or message.says("what to upgrade (?:first|next)"):
        return Asked(" ".join(["plan", *message.clusters, *message.versions]))
    return None
