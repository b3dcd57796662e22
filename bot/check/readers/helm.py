"""A release, as Helm keeps it in a Secret or a ConfigMap."""

import base64
import zlib

import msgspec

from bot.check.readers import limits
from bot.check.readers.text import clean, documents
from bot.check.readers.tree import NotYaml, TreeBuilder, mappings

_GZIP = 16 + zlib.MAX_WBITS
_MOST_COMPRESSION = 200  # Real releases shrink to a fiftieth at best. This keeps a short text from standing for much.


class _Release(msgspec.Struct):
    manifest: str = ""


def released_kinds(stored: str, in_secret: bool) -> list[tuple[str, str]]:
    """The API version and kind of each object, which the release's next upgrade must be able to read back.

    Raises ValueError if it is not in Helm's format.
    """
    trees, kinds = TreeBuilder(), []
    try:
        # Helm encodes a release in base64, and a Secret encodes its values once more.
        body = base64.b64decode(base64.b64decode(stored) if in_secret else stored)
        if not body.startswith(b"{"):
            body = zlib.decompressobj(_GZIP).decompress(body, min(limits.MAX_BYTES, _MOST_COMPRESSION * len(body)))
        for line, document in documents(clean(msgspec.json.decode(body, type=_Release).manifest)):
            for root in mappings(trees.compose(document, line)):
                objects = mappings(root.get("items")) if root.text("kind").endswith("List") else [root]
                kinds += [(each.text("apiVersion"), each.text("kind")) for each in objects]
    except (zlib.error, msgspec.DecodeError, RecursionError, NotYaml, limits.OverLimit):
        raise ValueError("not in Helm's format") from None
    return [pair for pair in dict.fromkeys(kinds) if all(pair)]
