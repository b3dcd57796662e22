"""A command, what it is run against, and what it returns.

Nothing here needs Redis or Slack, so a lookup can run wherever there is a catalog.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from bot.catalog.gaps import sync_gaps
from bot.errors import Unavailable
from bot.model.catalog import Catalog
from bot.model.connection import ClusterConnection
from bot.model.inventory import ClusterInventory
from bot.model.source import Freshness
from bot.model.watch import Ack, Watch
from bot.render.answer import Answer, Aside, Bullets, Line, Text, plain, spans
from bot.render.reply import Replies
from bot.sync.snapshot import Snapshot

if TYPE_CHECKING:
    from bot.commands.context import Context

Json = dict[str, Any]
# How much of a report is given. A ticket has every section after the worst items. "all" has everything, once.
Extent = Literal["opening", "ticket", "all"]

_ITEMS_IN_JSON = 20  # Each command's own keys hold everything.


class StoredScan(NamedTuple):
    packed: bytes  # The inventory, for another thread or process to unpack.
    scanned: datetime


@dataclass(frozen=True, slots=True)
class LookupContext:
    """All that a lookup may use: the catalog and the caller's clusters. `Context` adds Slack and the store."""

    loaded: Snapshot | None  # None until the first sync has ended.
    freshness: Freshness
    now: datetime
    watches: tuple[Watch, ...] = ()  # The caller's own clusters.
    shared_watches: tuple[Watch, ...] = ()  # Those that other channels let everyone look up by name.
    extent: Extent = "ticket"  # Outside Slack.

    @property
    def in_slack(self) -> bool:
        """Slack gets a screen at a time, with buttons."""
        return False

    @property
    def opening_only(self) -> bool:
        return self.in_slack or self.extent == "opening"

    @property
    def snapshot(self) -> Snapshot:
        if self.loaded is None:
            raise Unavailable(self.why_not_loaded())
        return self.loaded

    @property
    def catalog(self) -> Catalog:
        return self.snapshot.catalog

    def why_not_loaded(self) -> str:
        if self.freshness.failures and self.freshness.synced is None:
            return (
                "No release notes are stored, and upstream cannot be reached, so nothing was checked. "
                "The bot's operator can set K8SNOTES_MIRROR to a local copy."
            )
        return "The first sync is still reading the release notes. Try again in a minute."

    def cluster(self, name: str) -> Watch | None:
        return next((watch for watch in self.watches + self.shared_watches if watch.name == name.lower()), None)

    async def acks(self) -> tuple[Ack, ...]:
        """The risks that were accepted for the caller's own clusters."""
        return ()

    async def last_scan(self, watch: Watch) -> tuple[ClusterConnection, ClusterInventory] | None:
        """None if that cluster has sent no inventory."""
        return None

    async def stored_scans(self, watches: Sequence[Watch]) -> dict[str, StoredScan]:
        """By name, for those of the clusters that have sent an inventory."""
        return {}


@dataclass(frozen=True, slots=True)
class ResultItem:
    text: str
    urls: list[str]  # The sources that it cites.


@dataclass(frozen=True, slots=True)
class Result:
    """What a command found. Both forms are made on demand, since Slack needs only the first.

    The headline and the items are read from the answer, so text and JSON agree on their wording and order.
    """

    answer: Callable[[], Answer]
    documents: Callable[[], Sequence[Json]]  # The command's own JSON: one for each version or cluster asked about.
    replies: Callable[[], Replies] = dict  # The questions of yes or no that it settles.

    @classmethod
    def of(cls, found: "Result | Answer") -> "Result":
        """An answer with nothing behind it but its words, such as help or a confirmation, is a result too."""
        if isinstance(found, Result):
            return found
        return cls(lambda: found, lambda: [{"summary": found.summary}])

    @property
    def headline(self) -> str:
        """The answer in one line."""
        return self.answer().summary

    @property
    def items(self) -> list[ResultItem]:
        """What was found, worst or best first."""
        return _items_of(self.answer(), self.gaps)

    @property
    def gaps(self) -> list[str]:
        """What was not checked, in sentences."""
        return _gaps_of(self.documents())

    def json(self) -> list[Json]:
        """The command's own documents, each with the keys `headline`, `items` and `gaps`."""
        answer, documents = self.answer(), self.documents()
        items = _items_of(answer, _gaps_of(documents))[:_ITEMS_IN_JSON]
        common = {"headline": answer.summary, "items": [{"text": item.text, "urls": item.urls} for item in items]}
        return [common | {"gaps": []} | document for document in documents]


def with_data_age(result: Result, context: LookupContext) -> Result:
    """Old data is a gap in every lookup. The reports list it by themselves."""
    too_old = sync_gaps(Freshness(context.freshness.synced), context.now, first_minor=0)
    if not too_old or too_old[0] in result.gaps:
        return result
    answer = result.answer()
    documents = [document | {"gaps": [*document.get("gaps", ()), *too_old]} for document in result.documents()]
    aged = replace(answer, blocks=[*answer.blocks, Aside(too_old)])
    return Result(lambda: aged, lambda: documents, result.replies)


def _gaps_of(documents: Sequence[Json]) -> list[str]:
    gaps = []
    for document in documents:
        gaps += document.get("gaps", ())
    return list(dict.fromkeys(gaps))


def _items_of(answer: Answer, gaps: Sequence[str]) -> list[ResultItem]:
    """Each entry of a list, and each paragraph that cites a source. An entry that is shown twice counts once."""
    lines: list[Line] = []
    for block in answer.blocks:
        if isinstance(block, Bullets):
            lines += block.items
        elif isinstance(block, Text) and _urls_in(block.body):
            lines.append(block.body)
    items = {plain(line): ResultItem(plain(line), _urls_in(line)) for line in lines}
    return [item for item in items.values() if item.text not in gaps]


def _urls_in(line: Line) -> list[str]:
    return list(dict.fromkeys(span.target for span in spans(line) if span.style == "link"))


def _has_no_words(rest: str, context: LookupContext) -> bool:
    return not rest


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    example: str  # A whole command, shown in help and in hints.
    summary: str
    # It is given the words after the name. None is no message at all, as when a dialog opens.
    run: Callable[[str, "Context"], Awaitable[Result | Answer | None]]
    # Whether those words are meant for this command. If not, the whole text is a search.
    fits: Callable[[str, LookupContext], bool] = _has_no_words
    slow: bool = False  # It waits on Slack's API, so the command is acknowledged first.


@dataclass(frozen=True, slots=True)
class Lookup(Command):
    """A command that changes nothing, and needs no store."""

    run: Callable[[str, LookupContext], Awaitable[Result | Answer]]
