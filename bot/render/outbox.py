"""The outbox as its operator sees it."""

from collections.abc import Sequence
from html import unescape
from typing import Any

from bot.model.message import FailedPost, Pause, Queue
from bot.render.answer import Answer, Aside, Block, Bullets, Heading, Line, Text, code, joined

_TIME = "%Y-%m-%d %H:%M UTC"


def outbox_answer(
    queues: Sequence[Queue], pauses: dict[tuple[str, str], Pause], failures: Sequence[FailedPost]
) -> Answer:
    summary = f"Posts waiting: {sum(q.depth for q in queues)}. Failed: {len(failures)}. Paused channels: {len(pauses)}."
    blocks: list[Block] = [Text(summary)]
    if failures:
        blocks += [Heading("Failed"), Bullets([_failure(failure) for failure in failures])]
        blocks.append(Aside([code("k8snotes outbox --retry ID"), " sends one again; ", code("all"), " is every one."]))
    if pauses:
        lines = [f"{_place(*place)} · {pause.reason} since {pause.since:{_TIME}}" for place, pause in pauses.items()]
        blocks += [Heading("Paused"), Bullets(sorted(lines))]
    if queues:
        blocks += [Heading("Waiting"), Bullets([_queue(queue) for queue in queues])]
    return Answer(summary, blocks)


def _failure(failure: FailedPost) -> Line:
    text = unescape(failure.post.messages[0]["text"][:100])
    return joined([code(failure.post.id), _place(failure.team, failure.channel), failure.reason, text])


def _place(team: str, channel: str) -> str:
    return f"{team}/{channel}"


def _queue(queue: Queue) -> Line:
    hold = f"workspace on hold: {queue.hold}" if queue.hold else ""
    waiting = f"{queue.depth} since {queue.oldest:{_TIME}}"
    return joined([_place(queue.team, queue.channel), waiting, "paused" if queue.pause else "", hold])


def outbox_json(
    queues: Sequence[Queue], pauses: dict[tuple[str, str], Pause], failures: Sequence[FailedPost]
) -> dict[str, Any]:
    return {
        "waiting": [
            {"team": q.team, "channel": q.channel, "posts": q.depth, "oldest": q.oldest.isoformat(), "hold": q.hold}
            for q in queues
        ],
        "paused": [
            {"team": team, "channel": channel, "reason": pause.reason, "since": pause.since.isoformat()}
            for (team, channel), pause in sorted(pauses.items())
        ],
        "failed": [
            {"id": f.post.id, "team": f.team, "channel": f.channel, "reason": f.reason, "messages": f.post.messages}
            for f in failures
        ],
    }
