"""What Slack refuses in a message or a view, or would turn into a broadcast."""

import json
import re

_BLOCKS = {"section", "context", "actions", "header", "divider", "input", "rich_text"}
_LENGTHS = {"action_id": 255, "block_id": 255, "callback_id": 255, "private_metadata": 3000, "url": 3000}
_BROADCAST = re.compile(r"<!(channel|here|everyone)")


def objects(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects(item)


def message_faults(message):
    blocks, text = message.get("blocks") or [], message.get("text") or ""
    rules = {
        "no text": not blocks and not text.strip(),
        "text over 40,000 characters": len(text) > 40_000,
        "broadcast in the text": _BROADCAST.search(text),
        "over 50 blocks": len(blocks) > 50,
        "too long": len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) > 11_000,
    }
    return [fault for fault, broken in rules.items() if broken] + _block_faults(blocks)


def view_faults(view):
    rules = {
        "over 100 blocks": len(view["blocks"]) > 100,
        "view over 250 kB": len(json.dumps(view)) > 250_000,
        "title over 24": any(len(view[part]["text"]) > 24 for part in ("title", "submit", "close") if part in view),
        "inputs but no submit": view["type"] == "modal"
        and "submit" not in view
        and any(block["type"] == "input" for block in view["blocks"]),
        "metadata over 3,000": len(view.get("private_metadata", "")) > 3000,
    }
    return [fault for fault, broken in rules.items() if broken] + _block_faults(view["blocks"])


def _block_faults(blocks):
    found = [f"unknown block {block.get('type')}" for block in blocks if block.get("type") not in _BLOCKS]
    if _repeats(block["block_id"] for block in blocks if "block_id" in block):
        found.append("repeated block_id")
    for block in blocks:
        if _repeats(item["action_id"] for item in objects(block) if "action_id" in item):
            found.append("repeated action_id")
    return found + [fault for item in objects(blocks) for fault, broken in _rules(item).items() if broken]


def _repeats(ids):
    ids = list(ids)
    return len(ids) != len(set(ids))


def _rules(item):
    kind, text = item.get("type"), item.get("text")
    most_options = 10 if kind in ("checkboxes", "radio_buttons") else 100
    return {f"{key} too long": len(item.get(key) or "") > most for key, most in _LENGTHS.items()} | {
        "text empty or over 3,000": kind in ("mrkdwn", "plain_text") and not 0 < len(text) <= 3000,
        "broadcast": kind == "mrkdwn" and (_BROADCAST.search(text) or not item.get("verbatim")),
        "header over 150": kind == "header" and len(text["text"]) > 150,
        "button too long": kind == "button" and (len(text["text"]) > 75 or len(item.get("value", "")) > 2000),
        "context elements": kind == "context" and not 0 < len(item["elements"]) <= 10,
        "actions elements": kind == "actions" and not 0 < len(item["elements"]) <= 25,
        "options": "options" in item and not 0 < len(item["options"]) <= most_options,
        "option too long": any(len(o["text"]["text"]) > 75 or len(o["value"]) > 75 for o in item.get("options", ())),
        "input over 3,000": max(item.get("max_length", 0), len(item.get("initial_value", ""))) > 3000,
    }
