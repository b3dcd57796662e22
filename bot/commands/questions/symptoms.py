"""A symptom after an upgrade, which is a search of that upgrade's range. That has the target's regressions too."""

import re

from bot.commands.command import LookupContext
from bot.commands.questions.cues import Cue
from bot.commands.questions.message import Asked, Message, read_message
from bot.model.version import Version

_UPGRADE = re.compile(
    r"\b(?:after|since) (?:(?:an?|the|our|we|i) )?(?:upgrad|updat|mov|go|went|bump)\w* (?P<what>(?:\S+ ){0,2}?)"
    r"(?:v?1\.\d[\w.+-]* ?)?(?:to|->|→) ?v?1\.\d\S*",
    re.I,
)


def after_upgrade(message: Message, context: LookupContext) -> Asked | None:
    text = message.text
    span = _UPGRADE.search(text)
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
