"""The table of commands, which drives parsing, help, the console and the command line.

The list of commands.
"""

from collections.abc import Sequence
from importlib import import_module

from bot.commands.command import Command
from bot.commands.context import Context
from bot.render.answer import Answer, Aside, Block, Bullets, Heading, Text, bold, code, joined

_QUESTIONS = ("is 1.34.1 safe", "what breaks in 1.35", "is sidecar GA")
_FILTERS = (
    "sig:node", "kind:bug", "is:urgent", "is:deprecation", "is:breaking", "is:security", "is:regression",
    "component:kubelet", "author:name", "v:1.34", "from:1.32 to:1.34", '"exact phrase"',
)  # fmt: skip


def help_answer(rows: Sequence[tuple[str, str]], in_slack: bool) -> Answer:
    """Each row is an example and what it does."""
    prefix = "/k8snotes " if in_slack else ""
    blocks: list[Block] = [
        Heading("Kubernetes release notes, and what an upgrade will break"),
        Bullets([[code(prefix + example), f"  {summary}"] for example, summary in rows]),
        Text([bold("Or ask"), "  ", joined(map(code, _QUESTIONS), " ")]),
        Text([bold("Filters"), "  ", joined(map(code, _FILTERS), " ")]),
    ]
    if in_slack:
        blocks.append(Aside("Only you see an answer until you share it. In a thread, mention me instead."))
    return Answer("How to use k8snotes", blocks)


# The modules of this package that have `COMMANDS`, in the order of the help.
_MODULES = (
    "search",
    "show",
    "release",
    "feature",
    "status",
    "upgrade",
    "risks",
    "fixed",
    "support",
    "bundled",
    "check",
    "subscriptions",
    "preview",
    "watches",
    "acks",
    "connect",
)


async def _help(rest: str, context: Context) -> Answer:
    rows = [(verb.example, verb.summary) for verb in COMMANDS.values() if verb.example and verb.name != "help"]
    return help_answer([row for row in rows if row[0].split()[0] == rest.lower()] or rows, bool(context.caller))


HELP = Command("help", "help", "This list", _help, lambda rest, _: not rest or rest.lower() in COMMANDS)
COMMANDS: dict[str, Command] = {
    verb.name: verb for module in _MODULES for verb in import_module(f"bot.commands.{module}").COMMANDS
} | {HELP.name: HELP}
