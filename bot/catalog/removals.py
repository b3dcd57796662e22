"""API versions that are no longer served."""

from collections.abc import Sequence

from bot.model.change import Change
from bot.model.lifecycle import ApiRemoval, DeprecationGuide


def find_api_removals(changes: Sequence[Change], guide: DeprecationGuide | None) -> tuple[ApiRemoval, ...]:
    return tuple(sorted(guide.removals if guide else (), key=lambda removal: removal.removed_in))
