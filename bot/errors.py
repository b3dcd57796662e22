"""The failures that users are told of. Each message is one plain sentence that names the cause."""


class Failure(Exception):
    """Shown as it is, with no traceback."""


class BadInput(Failure):
    """The user can mend it by typing something else. Exit status 2."""


class Unavailable(Failure):
    """A service or a source failed. Exit status 3."""


class Unreadable(Failure):
    """An upstream file is not in the format that its name promises."""


def clipped(typed: str) -> str:
    """As much of what was typed as a message should repeat."""
    return typed if len(typed) <= 40 else f"{typed[:40]}…"
