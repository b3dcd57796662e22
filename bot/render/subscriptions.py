"""A channel's subscriptions: the list, and announcements of changes to it."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from bot.lists import grouped
from bot.model.message import Pause
from bot.model.subscription import ALL, WEEKDAYS, Options, Subscriber, Subscription, Timetable, Topic
from bot.notifications.planning import next_due
from bot.render.answer import Answer, Aside, Block, Bullets, Button, Controls, Line, Span, Text, bold, code, joined
from bot.render.digest import topic_names

_PAUSES = {
    "is_archived": "the channel is archived",
    "not_in_channel": "the bot is not in the channel (type /invite @k8snotes)",
    "channel_not_found": "the bot is not in the channel (type /invite @k8snotes)",
}


def _describe(options: Options, topics: Sequence[Topic]) -> str:
    """Names the group without pinging it."""
    if all(topic.project for topic in topics):  # The other options choose among Kubernetes' notes.
        ping = f" · pings @{options.ping.handle} for notes marked important or breaking" if options.ping else ""
        return describe_timetable(options.timetable) + ping
    parts = [
        describe_timetable(options.timetable),
        "minimal" if options.minimal else "with CVEs and serious fixes",
        "pre-releases too" if options.prereleases else "",
        "likely breaking changes too" if options.breaking else "",
        f"pings @{options.ping.handle} for urgent and security notes" if options.ping else "",
    ]
    return " · ".join(filter(None, parts))


def paused_line(pause: Pause) -> Line:
    reason = _PAUSES.get(pause.reason, f"Slack refuses the bot's posts there ({pause.reason})")
    return ["⏸️ ", bold("Paused"), f" since {pause.since:%Y-%m-%d}: {reason}. What is due is kept until it can post."]


def subscribed(user: str, topics: Sequence[Topic], options: Options, updated: bool) -> Answer:
    did = "updated this channel's subscription to" if updated else "subscribed this channel to"
    names = topic_names(topics)
    line: Line = [Span("Someone", "user", user), f" {did} ", bold(names), "."]
    summary = f"{'Subscription updated' if updated else 'Subscribed'}: {names}"
    described = _describe(options, topics)
    return Answer(summary, [Text(line), Aside(described[0].upper() + described[1:])])


def unsubscribed(user: str, topics: Sequence[Topic], left: Sequence[Subscription]) -> Answer:
    names = topic_names(topics)
    line: Line = [Span("Someone", "user", user), " unsubscribed this channel from ", bold(names), "."]
    kept = topic_names([each.topic for each in left])
    rest = f"Still subscribed to {kept}." if left else "No more digests come here."
    return Answer(f"Unsubscribed: {names}", [Text(line), Aside(rest)])


def subscriptions_answer(subscriber: Subscriber, pause: Pause | None = None, lead: str = "") -> Answer:
    """`lead` says what has just been done."""
    if not subscriber.subscriptions:
        summary = f"{lead} This channel has no subscriptions.".strip()
        examples = joined(map(code, ("subscribe node network", "subscribe all", 'subscribe "cgroup"')), ", ")
        return Answer(summary, [Text([summary, " Try ", examples, "."], Button("Subscribe…", "subscribe"))])
    summary = f"{lead} This channel hears of:".strip()
    blocks: list[Block] = [Text(paused_line(pause))] if pause else []
    blocks += [
        Text(summary),
        Bullets(subscription_lines(subscriber)),
        Aside(["To change one, subscribe again with all its options. ", *_how_to_end(subscriber)]),
        Controls([Button("Preview a digest", "preview"), Button("Subscribe…", "subscribe")]),
    ]
    return Answer(f"{summary} {topic_names([each.topic for each in subscriber.subscriptions], 5)}", blocks)


def subscription_lines(subscriber: Subscriber) -> list[Line]:
    """One line for each set of options."""
    lines: list[Line] = []
    for options, group in grouped(subscriber.subscriptions, lambda each: each.options).items():
        due = min((moment for each in group if (moment := next_due(each, subscriber.log))), default=None)
        timetable = options.timetable
        following = f"next on {due.astimezone(ZoneInfo(timetable.zone)):%Y-%m-%d}" if due and timetable else ""
        topics = [each.topic for each in group]
        lines.append(joined([bold(topic_names(topics)), _describe(options, topics), following]))
    return lines


def _how_to_end(subscriber: Subscriber) -> list[Line]:
    """`unsubscribe all` ends every subscription, so it is no example of ending one."""
    keys = [each.topic.key for each in subscriber.subscriptions if each.topic.key != ALL]
    return ["To end one: ", code(f"unsubscribe {keys[-1]}")] if keys else ["To end it: ", code("unsubscribe all")]


def describe_timetable(timetable: Timetable | None) -> str:
    if timetable is None:
        return "as releases land"
    days = "daily" if timetable.weekday is None else f"weekly on {WEEKDAYS[timetable.weekday]}"
    return f"{days} at {timetable.at:%H:%M} {timetable.zone}"
