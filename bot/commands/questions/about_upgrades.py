"""Questions on upgrading: which cluster goes first, which minors may be skipped, and what went wrong afterwards."""

import re

from bot.commands.command import LookupContext
from bot.commands.questions.cues import OF_CONTENTS, OF_FAULTS, Cue
from bot.commands.questions.message import PLACE, Asked, Message, read_message
from bot.model.version import Version, minor_name

_OF_ORDER = r"first|next|quarter|order|priorit\w+|soonest|start|begin|(?:most )?(?:urgent\w*|pressing|overdue)"
_OF_PLANS = "plans?|roadmap|runbook|tickets?|steps"
_OF_CLUSTERS = "clusters|fleet|everything|(?:which|what) (?:cluster|one)"
_OWN_WORDS = f"{_OF_ORDER}|{_OF_PLANS}|{_OF_CLUSTERS}|make|write|create|attention"
_UNDERSTOOD_IN_PLANS = (
    Cue.MOVE, Cue.STEP, Cue.NEXT, Cue.BREAK, Cue.SERVER, Cue.SKEW, Cue.MUST, Cue.OURS, Cue.ALLOWED, Cue.SUPPORT,
    Cue.READY,
)  # fmt: skip

_AFTER_UPGRADE = re.compile(
    r"\b(?:after|since) (?:(?:an?|the|our|we|i) )?(?:upgrad|updat|mov|go|went|bump)\w* (?P<what>(?:\S+ ){0,2}?)"
    r"(?:v?1\.\d[\w.+-]* ?)?(?:to|->|→) ?v?1\.\d\S*",
    re.I,
)


def about_plan(message: Message, context: LookupContext) -> Asked | None:
    if not context.watches or message.subjects or len(message.versions) > 1:
        return None
    if not all(re.fullmatch(_OWN_WORDS, word) for word in message.topic(_UNDERSTOOD_IN_PLANS).values()):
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


def about_hops(message: Message) -> Asked | None:
    """Whether a minor may be skipped or gone back to. The message has no topic besides its versions and clusters."""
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


def after_upgrade(message: Message, context: LookupContext) -> Asked | None:
    """A symptom is searched within its upgrade's range, which has the target's regressions too."""
    text = message.text
    span = _AFTER_UPGRADE.search(text)
    if not span:
        return None
    # In "after upgrading istio to 1.24", the versions are not Kubernetes'.
    upgraded = read_message(span["what"], context)
    if upgraded is None or upgraded.topic([Cue.SERVER, Cue.KUBELET]):
        return None
    ends = [(word, typed.version) for word, typed in message.versions.items() if word in span[0].lower()]
    if len(ends) == 1:
        before = Version(ends[0][1].minor - 1)
        ends.insert(0, (before.line, before))
    if len(ends) != 2 or any(version.minor not in context.catalog.notes_up_to for _, version in ends):
        return None
    (start, earlier), (target, later) = ends
    symptom = " ".join(f"{text[: span.start()]} {text[span.end() :]}".split()).strip(" ,:")
    return Asked(f"search from:{start} to:{target} {symptom} after upgrade") if earlier < later and symptom else None
