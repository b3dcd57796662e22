"""The two files that say which other files exist."""

import json
import re

from bot.errors import Unreadable
from bot.model.source import ChangelogListing, NotesIndex
from bot.model.version import parse_version

_OLDEST_MINOR = 2


def read_listing(text: str) -> ChangelogListing:
    minors = {int(minor) for minor in re.findall(r"CHANGELOG-1\.([0-9]{1,3})\.md", text)}
    if not minors:
        raise Unreadable("it names no changelog")
    return ChangelogListing(tuple(sorted(minor for minor in minors if minor >= _OLDEST_MINOR)))


def read_index(text: str) -> NotesIndex:
    try:
        index = json.loads(text)
    except (ValueError, RecursionError):
        raise Unreadable("it is not valid JSON") from None
    addresses = {
        str(typed.version): address
        for name, address in (index.items() if isinstance(index, dict) else ())
        if isinstance(address, str) and (typed := parse_version(name)) and not typed.bare
    }
    if not addresses:
        raise Unreadable("it names no release")
    return NotesIndex(addresses)
