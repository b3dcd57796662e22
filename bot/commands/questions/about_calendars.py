"""Questions that the calendars answer: what is newest, what comes next, and what is out or still supported."""

from bot.commands.questions.cues import OF_CONTENTS, OF_FAULTS, Cue
from bot.commands.questions.message import PLACE, Asked, Message
from bot.render.reply import Claim

_PATCH = "patch(?:es)?"
_OVER = "over|end(?:s|ed|ing)?|done"
# The calendars answer for today, and for one version.
_NOT_OF_TODAY = "will|going|soon|until|till|through|by|next|year|was|were|oldest|only|last"


def about_calendars(message: Message, of_fleet: bool) -> Asked | None:
    """For a message with no topic besides its versions, clusters and provider."""
    if message.has(Cue.DATE) and message.says(f"(?:{PLACE}|minor|release|version|patch) (?:drop(?:s|ping)?|lands?)"):
        return _released(message) if message.versions and not message.has(Cue.NEXT) else _next(message)
    if _is_itself_ended(message):
        return Asked(message.command("support", *message.named), "supported", negated=True)
    if message.has(Cue.BREAK, Cue.REMOVED):
        return None
    if message.has(Cue.ENDED, Cue.SUPPORT, Cue.EXTENDED) and (message.named or of_fleet):
        return _support(message)
    if message.has(Cue.COMPARE, Cue.READY, *OF_FAULTS) or len(message.versions) > 1:
        return None
    if (message.has(Cue.NEXT) or message.says(f"more {PLACE} patches")) and not message.has(Cue.MOVE, *OF_CONTENTS):
        return _next(message)
    if not message.named:
        return _of_no_version(message, of_fleet)
    if message.says(f"{PLACE} (?:(?:is|go|went|be|become|already|now) )*ga"):
        return _released(message)
    if message.has(*OF_CONTENTS):
        return None
    if message.has(Cue.NEWEST, Cue.BEHIND) or message.says(f"last|{PLACE} up to$|patch is {PLACE} (?:on|at)"):
        return _newest(message, message.named)
    is_offered = message.provider and message.is_question and not message.has(Cue.FINE)
    if (
        message.has(Cue.DATE, Cue.RELEASED) or message.says(f"released|shipped|there an? {PLACE}") or is_offered
    ) and not message.clusters:
        return None if message.has(Cue.MOVE) and not message.provider else _released(message)
    return None


def _is_itself_ended(message: Message) -> bool:
    """As in "when does EKS drop 1.34", and unlike "what was dropped in 1.34"."""
    if not (message.has(Cue.REMOVED, Cue.DEPRECATED) and len(message.versions) == 1 and message.is_question):
        return False
    asks_of_contents = message.says(f"(?:in|with|by|for|to|from|of|on) {PLACE}|whats?|which|any\\w*|deprecations?")
    return not (asks_of_contents or message.has(Cue.NEWS))


def _of_no_version(message: Message, of_fleet: bool) -> Asked | None:
    if of_fleet and (message.has(Cue.BEHIND) or (message.has(Cue.NEWEST) and message.asks_yes_or_no)):
        return _newest(message, ["*"])
    if not (message.provider or message.says(f"k8s|kubernetes|kube|versions?|releases?|minors?|{_PATCH}")):
        return None
    if message.has(Cue.NEWS, Cue.MOVE):
        return None
    if message.has(Cue.NEWEST) or (message.has(Cue.STABLE) and message.is_question):
        return Asked(message.command("latest"))
    if message.has(Cue.SUPPORT, Cue.RELEASED, Cue.ENDED) and message.says("versions?|releases|minors"):
        return Asked(message.command("latest"), "supported")
    return None


def _newest(message: Message, named: list[str]) -> Asked:
    command = "latest *" if named == ["*"] else message.command("latest", *named)
    return Asked(command, "newest" if message.asks_yes_or_no else None, negated=message.has(Cue.BEHIND))


def _next(message: Message) -> Asked | None:
    if message.says(_PATCH) or (message.named and not message.says("after|minor")):
        return Asked(" ".join(["dates next patch", *message.named[:1]]), "planned")
    is_of_releases = message.provider or message.says("k8s|kubernetes|kube|versions?|releases?|minors?")
    return Asked(message.command("dates", "next")) if is_of_releases else None


def _released(message: Message) -> Asked:
    return Asked(message.command("dates", message.named[0]), "released", negated=message.has(Cue.REFUSED))


def _support(message: Message) -> Asked:
    # "Does EKS support 1.36" and "when will it" ask whether it is offered.
    if (
        message.versions
        and message.provider
        and message.says(f"(?:does|will|did) (?:\\w+ )?{message.provider} support")
    ):
        return _released(message)
    command = message.command("support", *message.named) if message.named else "support"
    if message.says(r"(?:in|into|on|under) (?:eks |aks )?extended|pay\w*"):
        return Asked(command, "in extended support")
    asks_if_ended = message.has(Cue.ENDED, Cue.CEASE) or message.says(_OVER)
    claim: Claim = "extended support" if message.has(Cue.EXTENDED) else "supported"
    return Asked(command, claim, asks_if_ended, fact_only=message.says(_NOT_OF_TODAY))
