"""Questions that name an add-on or a runtime, with a version of it or of Kubernetes."""

from bot.commands.command import LookupContext
from bot.commands.questions.cues import Cue
from bot.commands.questions.message import Asked, Message
from bot.model.projects import JUDGED_PROJECTS, Project, project_named
from bot.model.version import looks_like_version

_UNDERSTOOD = (
    *(Cue.SUPPORT, Cue.ENDED, Cue.WORKS, Cue.SKEW, Cue.FINE, Cue.SAFE, Cue.READY, Cue.BREAK, Cue.NEWEST, Cue.BEST),
    *(Cue.MOVE, Cue.ALLOWED, Cue.MUST, Cue.OURS, Cue.SERVER, Cue.DATE, Cue.RELEASED, Cue.NO_LONGER, Cue.REFUSED),
)
_LONGEST_NAME = 2  # In words, as in "argo cd".
_OTHER_WORDS = ("tested", "chart", "lists", "matrix")


def about_project(message: Message, context: LookupContext) -> Asked | None:
    found = _project_in(message)
    if found is None or message.is_symptom:
        return None
    project, name = found
    numbers = {at: word for at, word in enumerate(message.words) if looks_like_version(word)} | message.places
    topic = message.asked_topic(_UNDERSTOOD) if len(numbers) > 1 else message.topic(_UNDERSTOOD)
    if any(at not in name and at not in numbers and word not in _OTHER_WORDS for at, word in topic.items()):
        return None
    # Its own version stands beside its name. Any other is Kubernetes'.
    after = name.stop + (message.words[name.stop : name.stop + 1] == ["version"])
    beside = [after] if after in numbers else [at for at in numbers if at not in message.places]
    own = [numbers.pop(at) for at in beside[:1] if numbers[at] not in message.clusters]
    kubernetes = [word for at, word in sorted(numbers.items()) if at in message.places]
    # In "cilium 1.17 to 1.18" both are its own, and the question is about its notes.
    if message.says(f"{message.words[name.stop - 1]} (?:from )?\\S+ to \\S+") and not message.says("k8s|kubernetes"):
        ends = [*own, *(numbers[at] for at in sorted(numbers))]
        return Asked(" ".join(["upgrade", project.id, *ends])) if project.notes and len(ends) == 2 else None
    if kubernetes:
        command = " ".join(["addon", project.id, *own, "on", kubernetes[-1]])
        if message.has(Cue.REFUSED) or message.says("too") or (message.has(Cue.MUST) and message.asks_yes_or_no):
            return Asked(
                command, "allowed", negated=True, fact_only=not (message.asks_if_amiss or message.has(Cue.MOVE))
            )
        if not (own or message.asks_yes_or_no):
            return Asked(command, "works")
        return Asked(command, "breaks" if message.has(Cue.BREAK) else None)
    if message.has(Cue.MOVE, Cue.BREAK) or not (own or message.has(Cue.SUPPORT, Cue.ENDED, Cue.NEWEST, Cue.SKEW)):
        return None
    asks_of_life = message.has(Cue.SUPPORT, Cue.ENDED) and message.asks_yes_or_no
    return Asked(
        " ".join(["addon", project.id, *own]), "supported" if asks_of_life else None, negated=message.has(Cue.ENDED)
    )


def _project_in(message: Message) -> tuple[Project, range] | None:
    """The project, and the positions of its name."""
    for start in range(len(message.words)):
        for end in range(min(start + _LONGEST_NAME, len(message.words)), start, -1):
            project = project_named(" ".join(message.words[start:end]))
            if project and project in JUDGED_PROJECTS:
                return project, range(start, end)
    return None
