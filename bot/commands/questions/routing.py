"""Chooses the lookup for a message from the things that it names and its cues. A message that fits none is a search.

Each route below takes one kind of thing, and gives way if the message has a topic that it cannot account for:
"what breaks in 1.35" is a report, while "what breaks cgroups in 1.35" stays a search. To answer a new kind of
question, add its words to `Cue` and its function to `_ROUTES`.
"""

from collections.abc import Callable

from bot.commands.command import LookupContext
from bot.commands.questions.about_features import about_feature, about_identifier
from bot.commands.questions.about_fleet import about_plan
from bot.commands.questions.about_programs import about_bundled, about_skew
from bot.commands.questions.about_projects import about_project
from bot.commands.questions.about_versions import about_fix, about_versions
from bot.commands.questions.cues import Cue
from bot.commands.questions.message import Asked, Message, read_message
from bot.commands.questions.symptoms import after_upgrade

Route = Callable[[Message, LookupContext], Asked | None]

# The first that fits wins, so the most specific things come first.
_ROUTES: tuple[Route, ...] = (
    about_fix,
    about_plan,
    about_skew,
    about_bundled,
    about_project,
    about_identifier,
    about_feature,
    about_versions,
    after_upgrade,
)


def route(text: str, context: LookupContext) -> Asked | None:
    """None if the text is a search."""
    message = read_message(text, context)
    if message is None:
        return None
    for each in _ROUTES:
        if asked := each(message, context):
            negated = asked.negated != message.has(Cue.NO_LONGER)
            return asked._replace(negated=negated, yes_or_no=message.asks_yes_or_no)
    return None
