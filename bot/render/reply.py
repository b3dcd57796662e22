"""What a lookup's result says to a question of yes or no."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from bot.render.answer import Answer, Heading, Line, Text, bold, plain

# What a question can ask of its subject. Its opposite is the same claim, negated: "is it off" asks "on by default".
Claim = Literal[
    "allowed", "patches can be skipped", "ready", "breaks", "worth it",  # Of an upgrade, or of two programs' versions.
    "newest", "released", "planned", "supported", "extended support", "in extended support",  # By the calendars.
    "safe", "has CVEs", "has regressions", "affected", "has the change",  # Of a version, by its bugs.
    "works", "deprecated", "removed", "alpha", "beta", "stable", "on by default",  # Of a feature, API or flag.
    "gate removed", "can be turned off", "can be turned on", "became alpha", "became beta", "became stable",
]  # fmt: skip
YesOrNo = Literal["yes", "no", "unknown"]


class Reply(NamedTuple):
    holds: bool | None  # None where the data does not say.
    line: Line = ""  # The fact that settles it, if the headline is about something else.

    def word(self, negated: bool = False) -> YesOrNo:
        if self.holds is None:
            return "unknown"
        return "yes" if self.holds != negated else "no"


Replies = Mapping[Claim, Reply]


def all_hold(answers: Iterable[bool | None]) -> bool | None:
    """One no settles it. A yes needs every answer to be known."""
    found = set(answers)
    if False in found:
        return False
    return True if found == {True} else None


def any_holds(answers: Iterable[bool | None]) -> bool | None:
    """One yes settles it. A no needs every answer to be known."""
    found = set(answers)
    if True in found:
        return True
    return False if found == {False} else None


def with_reply(answer: Answer, reply: Reply, word: YesOrNo | None) -> Answer:
    """Opens the answer with the reply. A first paragraph is the headline, and gives way to it."""
    first, *others = answer.blocks
    headline = reply.line or (first.body if isinstance(first, Text) else answer.summary)
    line: Line = [bold(f"{word.capitalize()}:"), " ", headline] if word else headline
    kept = others if isinstance(first, Text | Heading) else answer.blocks
    return replace(answer, summary=plain(line), blocks=[Text(line), *kept])
