"""Questions about the order in which to upgrade a channel's clusters, and about one cluster's steps."""

import re

from bot.commands.command import LookupContext
from bot.commands.questions.cues import Cue
from bot.commands.questions.message import PLACE, Asked, Message

_OF_ORDER = r"first|next|quarter|order|priorit\w+|soonest|start|begin|(?:most )?(?:urgent\w*|pressing|overdue)"
_OF_PLANS = "plans?|roadmap|runbook|tickets?|steps"
_OF_CLUSTERS = "clusters|fleet|everything|(?:which|what) (?:cluster|one)"
_OWN_WORDS = f"{_OF_ORDER}|{_OF_PLANS}|{_OF_CLUSTERS}|make|write|create|attention"
_UNDERSTOOD = (
    Cue.MOVE, Cue.STEP, Cue.NEXT, Cue.BREAK, Cue.SERVER, Cue.SKEW, Cue.MUST, Cue.OURS, Cue.ALLOWED, Cue.SUPPORT,
    Cue.READY,
)  # fmt: skip


def about_plan(message: Message, context: LookupContext) -> Asked | None:
    if not context.watches or message.subjects or len(message.versions) > 1:
        return None
    if not all(re.fullmatch(_OWN_WORDS, word) for word in message.topic(_UNDERSTOOD).values()):
        return None
    if _asks_for_plan(message) or _asks_of_order(message) or _asks_of_whole_fleet(message):
        return Asked(" ".join(["plan", *message.clusters, *message.versions]))
    return None


def _asks_for_plan(message: Message) -> bool:
    """As in "upgrade plan" and "steps to get prod to 1.36"."""
    is_ours = message.has(Cue.OURS) or message.clusters or message.says(_OF_CLUSTERS)
    return message.says("upgrade plans?") or bool(is_ours and message.says(_OF_PLANS))


def _asks_of_order(message: Message) -> bool:
    """As in "what should we upgrade first". "The next upgrade of prod" is about one cluster."""
    if not message.says(_OF_ORDER) or len(message.clusters) == 1:
        return False
    if message.has(Cue.MOVE):
        return message.has(Cue.OURS) or bool(message.clusters) or message.says(f"what to|{_OF_CLUSTERS}")
    return message.says(_OF_CLUSTERS) and message.is_question


def _asks_of_whole_fleet(message: Message) -> bool:
    """As in "which clusters are ready for 1.36". What breaks on the way is in the report on the notes."""
    if message.says("which clusters? .*blocked"):
        return True
    is_move = message.has(Cue.MOVE, Cue.READY) or message.says(f"get .*to {PLACE}")
    return message.says(_OF_CLUSTERS) and is_move and not message.has(Cue.BREAK)
