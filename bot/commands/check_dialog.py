"""The dialog that asks what to check, and then shows the answer."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import msgpack

from bot.check.usage import Inventory
from bot.errors import BadInput
from bot.render.answer import Answer, Aside, Block, Text, code
from bot.render.slack import Json, plain_text, to_blocks

CHECK_DIALOG = "check"
INPUT_LIMIT = 3000  # Slack's own.
_METADATA_LIMIT = 3000  # Slack's own, too.


class Snippet(msgspec.Struct, frozen=True, array_like=True):
    name: str
    url: str


class Pending(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a dialog carries until it is submitted. Slack holds it, so it has no text: only identifiers and lines."""

    channel: str
    response_url: str = ""
    identifiers: str = ""  # An inventory, compressed.
    snippets: tuple[Snippet, ...] = ()
    lacks_fields: bool = False  # The inventory had no room for them.

    @classmethod
    def decode(cls, metadata: str) -> "Pending":
        return msgspec.json.decode(metadata, type=cls)

    def encode(self) -> str:
        metadata = msgspec.json.encode(self).decode()
        if len(metadata) > _METADATA_LIMIT:
            raise BadInput("That message holds too much to check. Post it as one snippet, and check that.")
        return metadata

    def holding(self, inventory: Inventory) -> "Pending":
        """With the inventory in it. Fields take the most room, so they are left out if it is too long."""
        whole = msgspec.structs.replace(self, identifiers=_compressed(inventory))
        if len(msgspec.json.encode(whole)) <= _METADATA_LIMIT:
            return whole
        shorter = replace(inventory, usages=inventory.usages | {"field": []})
        return msgspec.structs.replace(self, identifiers=_compressed(shorter), lacks_fields=True)

    def inventory(self) -> Inventory:
        return msgpack.decode(zlib.decompress(base64.b64decode(self.identifiers)), type=Inventory)


def _compressed(inventory: Inventory) -> str:
    return base64.b64encode(zlib.compress(msgpack.encode(inventory), 9)).decode()


def check_form(metadata: str, start: str, target: str, clusters: Sequence[str], subject: str | None = None) -> Json:
    """Asks for the text too, unless `subject` says what is already in hand."""
    blocks = to_blocks([Text(f"Checking {subject}.")]) if subject else [_text_input()]
    hint = f"A version, or a watched cluster: {', '.join(clusters[:12])}" if clusters else "A version, such as 1.34.2"
    blocks += [
        _input("from", "From", hint, {"initial_value": start} if start else {}),
        _input("to", "To", "A minor such as 1.35 means its newest patch", {"initial_value": target} if target else {}),
    ]
    privacy = "The text is not stored or logged. The answer repeats only identifiers, and only you see it."
    blocks += to_blocks([Aside([privacy, " For whole folders and CI, there is ", code("k8snotes check"), "."])])
    return _modal(blocks) | {"submit": plain_text("Check"), "private_metadata": metadata}


def check_result(answer: Answer) -> Json:
    """It goes on top of the form, which Slack keeps as it was filled in. So the way back costs no copy of the text."""
    # A button in a dialog has no response address to answer to.
    blocks: list[Block] = [Text(block.body) if isinstance(block, Text) else block for block in answer.blocks]
    return _modal(to_blocks(blocks)[:100]) | {"close": plain_text("Back")}


def submitted(view: Mapping[str, Any]) -> dict[str, str]:
    """What was typed, by the name of its field: `text`, `from` and `to`."""
    values = view["state"]["values"]
    return {name: (values.get(name, {}).get(name) or {}).get("value") or "" for name in ("text", "from", "to")}


def _modal(blocks: list[Json]) -> Json:
    return {
        "type": "modal",
        "callback_id": CHECK_DIALOG,
        "title": plain_text("Check an upgrade"),
        "close": plain_text("Close"),
        "blocks": blocks,
    }


def _text_input() -> Json:
    hint = (
        f"Slack takes {INPUT_LIMIT:,} characters here. For more, post a snippet and choose "
        "“Check for an upgrade” from its message's menu."
    )
    example = plain_text("kubelet --feature-gates=SomeGate=true")
    return _input("text", "Manifests, flags, feature gates or rules", hint, {"multiline": True, "placeholder": example})


def _input(name: str, label: str, hint: str, element: Json) -> Json:
    return {
        "type": "input",
        "block_id": name,
        "label": plain_text(label),
        "hint": plain_text(hint, 2000),
        "element": {"type": "plain_text_input", "action_id": name} | element,
    }
