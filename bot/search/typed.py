"""Undoes what Slack and macOS do to text on its way from the keyboard or the clipboard."""

import html
import re

_CHARACTERS = str.maketrans(
    {
        **dict.fromkeys("“”„‟«»", '"'),
        **dict.fromkeys("‘’‚‛", "'"),
        **dict.fromkeys("\u2010\u2011\u2212", "-"),
        **dict.fromkeys("\u00a0\u2007\u2009\u202f", " "),
        **dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff"),
        "…": "...",
    }
)
_LINK = re.compile(r"<(?P<address>(?:https?://|mailto:)[^\s<>|]+)(?:\|(?P<label>[^<>]*))?>")
_FLAG_DASH = re.compile(r"(?<![\w)])[—–]-?(?=[A-Za-z])")
_JOINING_DASH = re.compile(r"(?<=\w)–(?=\w)")
_FENCE = re.compile(r"`{3,}")
_DECORATION = re.compile(r"<[@#!][\w^]{1,40}(?:\|[^<>]{0,80})?>|(?<![\w:])(?::[a-z+][a-z0-9_-]{1,40}:)+(?![\w:])")
_HTML_QUOTE = re.compile(r"&(?:quot|#34|#39|apos);")


def undo_formatting(text: str) -> str:
    """The text as it was typed: no curly quotes, em dashes for `--`, entities, auto-links or backticks.

    Line breaks and indentation are kept. Entities are decoded once, so call this once for a text.
    """
    text = _LINK.sub(_as_typed, text.translate(_CHARACTERS))
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    text = _JOINING_DASH.sub("-", _FLAG_DASH.sub("--", text)).replace("—>", "->")
    return _FENCE.sub("\n", text).replace("`", "").strip("\n")


def undecorated(text: str) -> str:
    """Without mentions and emoji, and with the quotes that an alert's template turned into entities."""
    return _HTML_QUOTE.sub(lambda entity: html.unescape(entity[0]), _DECORATION.sub(" ", text))


def _as_typed(link: re.Match[str]) -> str:
    """Slack labels a link that it made itself with what was typed. A pasted pull request keeps its address."""
    return link["address"] if not link["label"] or "/pull/" in link["address"] else link["label"]
