"""`help`: the list of commands."""

from collections.abc import Sequence

from bot.commands.command import Command, Lookup, LookupContext
from bot.render.answer import Answer, Aside, Block, Bullets, Heading, Text, bold, code, joined

_QUESTIONS = (
    "is 1.34.1 safe", "what breaks in 1.35", "is sidecar GA in 1.32", "latest 1.33 patch", "is 1.35 on EKS yet",
    "can I go from 1.30 straight to 1.33", "kubelet 1.31 with API server 1.34?", "does policy/v1beta1 work on 1.26",
)  # fmt: skip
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


def help_for(commands: Sequence[Command]) -> Lookup:
    names = {"help", *(command.name for command in commands)}
    rows = [(command.example, command.summary) for command in commands if command.example]

    async def run(rest: str, context: LookupContext) -> Answer:
        asked_for = [row for row in rows if row[0].split()[0] == rest.lower()]
        return help_answer(asked_for or rows, context.in_slack)

    return Lookup("help", "help", "This list", run, lambda rest, _: not rest or rest.lower() in names)
