"""The dialog that asks what to check, and then shows the answer."""

from collections.abc import Mapping, Sequence
from typing import Any

from bot.render.answer import Answer, Aside, Block, Text, code
from bot.render.slack import Json, plain_text, to_blocks

CHECK_DIALOG = "check"
INPUT_LIMIT = 3000  # Slack's own.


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
