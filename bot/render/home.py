"""The App Home tab."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import json

from bot.model.catalog import Catalog
from bot.model.message import Pause
from bot.model.source import Freshness
from bot.model.subscription import Subscriber
from bot.render.answer import Answer, Aside, Block, Heading, Line, Span, Text, code, joined
from bot.render.fleet_status import deadline_line, glance_rows, tally
from bot.render.slack import Json, to_blocks
from bot.render.status import data_age
from bot.render.subscriptions import paused_line, subscription_lines
from bot.reports.fleet_status import ClusterStatus
from bot.text import and_more, counted

MAX_CHANNELS = 60
MAX_FLEETS = 10

_FLEET_ROWS = 15
_FLEET_BLOCKS = 30
_MAX_BLOCKS = 100
_MAX_BYTES = 200_000  # Slack takes 250 kB.


def fleet_blocks(channel: str, clusters: Sequence[ClusterStatus], now: datetime) -> list[Block]:
    figures = f"{counted(len(clusters), 'cluster')}. For the next minor: {tally(clusters)}"
    title = [Span("A channel", "channel", channel), f" · {figures}"]
    rows = glance_rows(clusters, now)
    lines: list[Line] = [title, deadline_line(clusters), *(["• ", row] for row in rows[:_FLEET_ROWS])]
    if len(rows) > _FLEET_ROWS:
        lines.append([f"…{and_more(len(rows) - _FLEET_ROWS)}: see ", code("/k8snotes watches"), " there."])
    return [Text(joined(lines, "\n"))]


def home_view(
    help_: Answer,
    data: Line,
    channels: Sequence[tuple[Subscriber, Pause | None]] | None,
    fleets: Sequence[Block] = (),
) -> Json:
    """`channels` are those that the viewer may see; None if they could not be found out."""
    clusters = to_blocks([Heading("Your clusters"), *fleets])[:_FLEET_BLOCKS] if fleets else []
    top = clusters + to_blocks([*help_.blocks, Heading("Data"), Text(data), Heading("Subscriptions")])
    if channels is None:
        note: Line = "They could not be looked up just now. "
    elif not channels:
        note = ["None to show. In a channel, type ", code("/k8snotes subscribe"), " to start one. "]
    else:
        note = "Your channels come first, and others may be left out. "
    end = to_blocks([Aside([note, "In any channel, ", code("/k8snotes subscriptions"), " lists its own."])])
    size = len(json.encode(top))
    for subscriber, pause in channels or ():
        blocks = to_blocks([_channel(subscriber, pause)])
        size += len(json.encode(blocks))
        if len(top) + len(blocks) + len(end) > _MAX_BLOCKS or size > _MAX_BYTES:
            break
        top += blocks
    return {"type": "home", "blocks": top + end}


def data_line(catalog: Catalog | None, freshness: Freshness, now: datetime) -> Line:
    if catalog is None or not catalog.notes_up_to:
        return "No release notes have been read yet."
    failing = len(freshness.failures)
    warning = [f" ⚠️ {counted(failing, 'source')} could not be read: ", code("/k8snotes status")]
    return [f"Notes up to {max(catalog.notes_up_to.values())}. {data_age(freshness, now)}", warning if failing else ""]


def _channel(subscriber: Subscriber, pause: Pause | None) -> Block:
    lines = [paused_line(pause)] if pause else []
    lines += (["• ", line] for line in subscription_lines(subscriber))
    return Text([Span("A channel", "channel", subscriber.channel), [["\n", line] for line in lines]])
