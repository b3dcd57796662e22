"""The dialog that `subscribe` opens, and the reading of what was entered in it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from bot.errors import BadInput
from bot.model.sig import TITLES
from bot.model.subscription import ALL, WEEKDAYS, Group, Options, Subscription, Timetable, Topic
from bot.notifications.subscriptions import (
    DEFAULT_TIME,
    SubscriptionRequest,
    When,
    parse_group,
    parse_term,
    parse_time,
    parse_zone,
)
from bot.render.answer import Answer, Aside, Span, Text
from bot.render.slack import Json, plain_text, to_blocks
from bot.search.query import undo_formatting

CALLBACK = "subscribe"

_T = TypeVar("_T")
_SIGS = {ALL: "All SIGs"} | TITLES
_SCHEDULES = {"now": "As releases land", "daily": "Daily"} | {day: f"Weekly on {day}" for day in WEEKDAYS}
_SWITCHES = {
    "prereleases": "Pre-releases too",
    "breaking": "Likely breaking changes too (inferred)",
    "minimal": "Minimal: no CVEs or serious fixes",
}
_OTHERS_STAY = "The options apply to the SIGs and terms chosen here. Others stay as they are; unsubscribe ends one."


class Mistakes(BadInput):
    """What is wrong with each field, by its block id."""

    def __init__(self, fields: dict[str, str]) -> None:
        super().__init__(" ".join(fields.values()))
        self.fields = fields


def subscribe_dialog(channel: str, subscriptions: Sequence[Subscription] = ()) -> Json:
    """Filled in from the subscription last changed, and from those with the same options, which would else be lost."""
    newest = max(subscriptions, key=lambda each: max([each.since, *each.changed.values()]), default=None)
    options = newest.options if newest else Options()
    topics = [each.topic for each in subscriptions if each.options == options]
    sigs = {topic.name: _SIGS[topic.name] for topic in topics if topic.key in _SIGS}
    # A term with a comma would come back as two.
    terms = ", ".join(topic.name for topic in topics if topic.term and "," not in topic.name)
    switches = {name: label for name, label in _SWITCHES.items() if getattr(options, name)}
    timetable = options.timetable
    schedule = _schedule_of(timetable)
    at = f"{timetable.at if timetable else DEFAULT_TIME:%H:%M}"
    when: Json = {"type": "static_select", "options": _options(_SCHEDULES)}
    when |= {"initial_option": _options({schedule: _SCHEDULES[schedule]})[0]}
    opening = [Text(["Digests of new Kubernetes release notes for ", Span("this channel", "channel", channel)])]
    blocks = [
        *to_blocks([*opening, Aside(_OTHERS_STAY)] if subscriptions else opening),
        _input("sigs", "SIGs", _choices("multi_static_select", _SIGS, sigs)),
        _input("terms", "Terms", _text(terms, 3000), "Any new note that mentions one. Separate with commas."),
        _input("when", "Send", when),
        _input("time", "At", {"type": "timepicker", "initial_time": at}, "If daily or weekly."),
        _input(
            "zone", "Time zone", _text(timetable.zone if timetable else ""), "Such as Europe/Berlin. Your own if empty."
        ),
        _input(
            "ping",
            "User group to ping",
            _text(_typed(options.ping)),
            "Such as @oncall. For urgent and security notes only.",
        ),
        _input("options", "Options", _choices("checkboxes", _SWITCHES, switches)),
    ]
    return _modal(blocks) | {"callback_id": CALLBACK, "private_metadata": channel, "submit": plain_text("Subscribe")}


def _schedule_of(timetable: Timetable | None) -> str:
    if timetable is None:
        return "now"
    return "daily" if timetable.weekday is None else WEEKDAYS[timetable.weekday]


def _typed(group: Group | None) -> str:
    if group is None:
        return ""
    return group.id if group.handle == group.id else f"@{group.handle}"


def _text(initial: str, longest: int = 100) -> Json:
    fits = 0 < len(initial) <= longest
    return {"type": "plain_text_input", "max_length": longest} | ({"initial_value": initial} if fits else {})


def _choices(kind: str, labels: dict[str, str], chosen: dict[str, str]) -> Json:
    """Slack refuses an empty list of initial options."""
    return {"type": kind, "options": _options(labels)} | ({"initial_options": _options(chosen)} if chosen else {})


def outcome_dialog(answer: Answer) -> Json:
    """Its buttons are left out: they need a channel to answer in."""
    blocks = [block for block in to_blocks(answer.blocks) if block["type"] != "actions"]
    return _modal(blocks) | {"close": plain_text("Close")}


def read_dialog(values: Json) -> SubscriptionRequest:
    """Reads a submission's `state.values`. Raises Mistakes."""
    fields: dict[str, Json] = {block: next(iter(actions.values()), {}) for block, actions in values.items()}
    mistakes: dict[str, str] = {}

    def chosen(block: str) -> list[str]:
        field = fields.get(block, {})
        return [each["value"] for each in field.get("selected_options") or [field.get("selected_option")] if each]

    def typed(block: str, parse: Callable[[str], _T]) -> _T | None:
        field = fields.get(block, {})
        text = (field.get("value") or field.get("selected_time") or "").strip()
        try:
            return parse(text) if text else None
        except BadInput as error:
            mistakes[block] = str(error)
            return None

    topics = [Topic(sig) for sig in chosen("sigs") if sig in _SIGS] + (typed("terms", _terms) or [])
    if not topics and not mistakes:
        mistakes["sigs"] = "Choose a SIG, or enter a term."
    when, schedule = None, next(iter(chosen("when")), "now")
    if schedule != "now":
        weekday = WEEKDAYS.index(schedule) if schedule in WEEKDAYS else None
        when = When(typed("time", parse_time) or DEFAULT_TIME, typed("zone", parse_zone), weekday)
    ping, switches = typed("ping", parse_group), chosen("options")
    if mistakes:
        raise Mistakes(mistakes)
    unique = tuple({topic.key: topic for topic in topics}.values())
    return SubscriptionRequest(
        unique, when, ping, "prereleases" in switches, "breaking" in switches, "minimal" in switches
    )


def _terms(text: str) -> list[Topic]:
    return [parse_term(term) for term in undo_formatting(text).split(",") if term.strip()]


def _modal(blocks: list[Json]) -> Json:
    return {"type": "modal", "title": plain_text("Subscribe"), "blocks": blocks}


def _input(name: str, label: str, element: Json, hint: str = "") -> Json:
    block = {"type": "input", "block_id": name, "label": plain_text(label), "optional": name != "when"}
    return block | {"element": element | {"action_id": name}} | ({"hint": plain_text(hint, 150)} if hint else {})


def _options(labels: dict[str, str]) -> list[Json]:
    return [{"text": plain_text(label), "value": value} for value, label in labels.items()]
