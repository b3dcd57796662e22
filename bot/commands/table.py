"""Every command by its name. The table drives parsing, help, the console and the command line."""

from bot.commands import acks, check, connect, preview, status, subscriptions, watches, weekly_plan
from bot.commands.command import Command
from bot.commands.help import help_for
from bot.commands.lookups import LOOKUPS

_IN_HELP_ORDER = (
    *LOOKUPS,
    weekly_plan.PLAN_IN_SLACK,
    status.STATUS,
    *check.COMMANDS,
    *subscriptions.COMMANDS,
    *preview.COMMANDS,
    *watches.COMMANDS,
    *acks.COMMANDS,
    *connect.COMMANDS,
)
COMMANDS: dict[str, Command] = {command.name: command for command in (*_IN_HELP_ORDER, help_for(_IN_HELP_ORDER))}
