"""Messages on their way to a channel."""

from datetime import datetime
from typing import Any, Literal, TypedDict

from msgspec import Struct, field


class Message(TypedDict):
    text: str  # Escaped. With blocks, it is the notification's text.
    blocks: list[dict[str, Any]]


class Post(Struct, frozen=True, omit_defaults=True):
    """What is still to be sent of a parent message and its thread."""

    queued: int  # Unix time. It comes first so that Redis can read it without decoding the rest.
    id: str
    messages: tuple[Message, ...]
    thread: str | None = None  # The parent's timestamp, once Slack has given it.
    flat: bool = False  # The channel refuses threads.
    tries: int = 0  # Failed attempts at the first message.
    uncertain_tries: int = field(default=0, name="doubts")  # Those of them that may have posted it.


class Pause(Struct, frozen=True):
    """Why a channel cannot be posted to."""

    reason: str  # As Slack names it: `not_in_channel`, `is_archived`...
    since: datetime


class Queue(Struct, frozen=True):
    """The posts that wait for one channel."""

    team: str
    channel: str
    depth: int
    oldest: datetime
    pause: Pause | None
    hold: str | None  # Why the whole workspace is waiting.


class FailedPost(Struct, frozen=True):
    """Kept for the operator to see and retry."""

    team: str
    channel: str
    reason: str
    post: Post


class Outcome(Struct, frozen=True):
    """What follows from one attempt to send the first message of a post."""

    rest: Post | None  # What takes the post's place.
    delay: float  # Seconds until the channel's next attempt.
    reason: str = ""  # Empty if the message was sent.
    stops: Literal["channel", "workspace"] | None = None
    failed: Post | None = None  # What is given up, and kept for the operator.
