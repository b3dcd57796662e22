"""Each change as a search shows it, rendered once for a catalog. Rendering five took as long as finding them."""

from collections.abc import Sequence
from functools import partial

from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.render.answer import Line, Prepared
from bot.render.change import badges, change_line, shipped, sig_names
from bot.render.slack import mrkdwn

PREVIEW_LENGTH = 280


class Previews:
    def __init__(self) -> None:
        self._lines: dict[str, str] = {}
        self._facts: dict[str, str] = {}

    def line(self, change: Change, limit: int = PREVIEW_LENGTH, around: Sequence[str] = ()) -> Line:
        """As `change_line` gives it."""
        if limit != PREVIEW_LENGTH:
            return change_line(change, limit, around)
        if (usual := self._lines.get(change.id)) is None:
            usual = self._lines[change.id] = mrkdwn(change_line(change, limit))
        if len(change.text) > limit:
            shown, whole = usual.lower(), change.text.lower()
            if any(word in whole and word not in shown for word in map(str.lower, around)):
                return change_line(change, limit, around)
        return Prepared(usual, partial(change_line, change, limit))

    def facts(self, change: Change) -> str:
        if (facts := self._facts.get(change.id)) is None:
            parts = (*badges(change), shipped(change), sig_names(change))
            facts = self._facts[change.id] = " · ".join(filter(None, parts))
        return facts


def previews_of(catalog: Catalog) -> Previews:
    """Kept beside the catalog's own cached properties, so that they are freed with their generation."""
    cached = catalog.__dict__
    previews: Previews = cached.get(__name__) or cached.setdefault(__name__, Previews())
    return previews
