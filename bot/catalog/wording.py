"""A note's wording, reduced to what stays the same when only its formatting changes."""

import re
from hashlib import blake2b

_LINK_TARGET = re.compile(r"\]\([^()\s]{1,500}\)")
_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W\d_]+|\d+")


def plain_words(text: str) -> str:
    """Lower-case words and numbers, with one space between them."""
    return " ".join(_WORD.findall(_LINK_TARGET.sub(" ", text).lower()))


def digest(text: str) -> str:
    return blake2b(plain_words(text).encode(), digest_size=6).hexdigest()
