"""One row of the command table.

What a command returns, whichever surface asked.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from bot.commands.context import Context
from bot.render.answer import Answer

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Result:
    """Two forms of the same findings. A surface asks for one, so the other is never rendered."""

    answer: Callable[[], Answer]
    json: Callable[[], Sequence[Json]]  # One document for each version or cluster that was asked about.

    @classmethod
    def of(cls, found: "Result | Answer") -> "Result":
        """An answer with nothing behind it but its words, such as help or a confirmation, is a result too."""
        if isinstance(found, Result):
            return found
        return cls(lambda: found, lambda: [{"summary": found.summary}])


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    example: str  # A whole command, shown in help and in hints.
    summary: str
    # Given the words after the verb. None is no message at all, as when a dialog opens.
    run: Callable[[str, Context], Awaitable[Result | Answer | None]]
    # Whether those words are meant for this verb. If not, the whole text is a search.
    fits: Callable[[str, Context], bool] = lambda rest, _: not rest
    slow: bool = False  # It waits on Slack's API, so the command is acknowledged first.
