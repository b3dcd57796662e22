"""Chooses the lookup for a message from the things that it names and its cues. A message that fits none is a search.

Each route below takes one kind of thing, and gives way if the message has a topic that it cannot account for:
"what breaks in 1.35" is a report, while "what breaks cgroups in 1.35" stays a search. To answer a new kind of
question, add its words to `Cue` and its function to `_ROUTES`.
"""

from collections.abc import Callable
from dataclasses import replace

from bot.commands.command import LookupContext
from bot.commands.questions.about_features import about_feature, about_identifier, about_ungated_feature
from bot.commands.questions.about_programs import about_bundled, about_skew
from bot.commands.questions.about_projects import about_project
from bot.commands.questions.about_upgrades import about_plan, after_upgrade
from bot.commands.questions.about_versions import about_fix, about_versions
from bot.commands.questions.cues import Cue
from bot.commands.questions.message import Asked, Message, read_message

Route = Callable[[Message, LookupContext], Asked | None]

_MOST_STRAY = 3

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
    about_ungated_feature,
    after_upgrade,
)


def route(text: str, context: LookupContext) -> Asked | None:
    """None if the text is a search."""
    message = read_message(text, context)
    if message is None or message.is_keywords:
        return None
    asked = _first_that_fits(message, context) or _without_stray_words(message, context)
    if asked is None:
        return None
    return asked._replace(negated=asked.negated != message.has(Cue.NO_LONGER), yes_or_no=message.asks_yes_or_no)


def _first_that_fits(message: Message, context: LookupContext) -> Asked | None:
    return next(filter(None, (each(message, context) for each in _ROUTES)), None)


def _without_stray_words(message: Message, context: LookupContext) -> Asked | None:
    """Reads a question about a version again, without a few everyday words that no route knows.

    One in the question's own clause may turn it around, so the fact then goes without a Yes or No.
    """
    if not (message.named and message.cues and message.is_question):
        return None
    stray = message.everyday_words()
    if not 0 < len(stray) <= _MOST_STRAY:
        return None
    asked = None if message.is_symptom else _first_that_fits(replace(message, stray=set(stray)), context)
    # A whole report is no answer to a question that may be about one thing in it.
    if asked is None or asked.command.startswith(("release", "upgrade", "risks", "search")):
        return None
    return asked._replace(fact_only=asked.fact_only or max(stray) >= message.last_clause)
