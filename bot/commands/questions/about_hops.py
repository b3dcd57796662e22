"""Whether a minor may be skipped, or left for an older one."""

from bot.commands.questions.cues import OF_CONTENTS, OF_FAULTS, Cue
from bot.commands.questions.message import PLACE, Asked, Message
from bot.model.version import minor_name


def about_hops(message: Message) -> Asked | None:
    """For a message with no topic besides its versions and clusters."""
    ends = message.ends
    is_of_versions = message.says("minors?|versions?|releases?|patch(?:es)?|clusters?|k8s|kubernetes")
    if message.has(Cue.DOWNGRADE) and (message.named or is_of_versions or message.is_question):
        return Asked(" ".join(["hops", *(ends if len(ends) == 2 else ["back"])]), "allowed", message.asks_if_amiss)
    # "Must we stop at 1.33?" asks the opposite of "can we skip it?".
    asks_of_stops = message.has(Cue.MUST) or message.says("should|at a time|one by one")
    negated = message.asks_if_amiss != (asks_of_stops and not message.has(Cue.SKIP))
    if len(ends) == 2:
        return Asked(f"hops {ends[0]} {ends[1]}", "allowed", negated) if _asks_of_the_way(message) else None
    if not message.named:
        if (message.has(Cue.SKIP) or (message.has(Cue.STEP) and asks_of_stops)) and (
            is_of_versions or message.has(Cue.MOVE)
        ):
            return Asked("hops", "patches can be skipped" if message.says("patch(?:es)?") else "allowed", negated)
        return None
    typed = message.versions.get(ends[0])
    # Whether to skip one patch is a question of its bugs.
    if typed and typed.bare and message.has(Cue.SKIP) and message.says(f"(?:skip\\w*|over|bypass) {PLACE}"):
        minor = typed.version.minor
        return Asked(f"hops {minor_name(minor - 1)} {minor_name(minor + 1)}", "allowed", message.asks_if_amiss)
    return None


def _asks_of_the_way(message: Message) -> bool:
    """Rather than of what changes or breaks between its two ends."""
    if message.has(Cue.BREAK, Cue.COMPARE):
        return False
    start, target = (message.versions.get(word) for word in message.ends)
    is_move = message.has(Cue.MOVE) or message.says(f"to {PLACE}")
    if message.has(Cue.SKIP) or (start and target and start.version > target.version and is_move):
        return True
    if message.has(*OF_CONTENTS, *OF_FAULTS):
        return False
    return message.has(Cue.STEP) or (is_move and message.asks_yes_or_no and message.has(Cue.ALLOWED, Cue.SUPPORT))
