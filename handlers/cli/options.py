"""The options that name a channel or a workspace, and what happens to an option that a command does not take."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from bot.errors import BadInput

_OPTION = re.compile(r"(--?[A-Za-z][\w-]{0,80})(?:=.*)?", re.ASCII)
# Other commands take these. No release note is about them, so they are never meant as words to search for.
_OWN_OPTIONS = ("--channel", "--team", "--markdown")


def _channel_id(typed: str | None) -> str | None:
    if typed is not None and not re.fullmatch(r"[CGD][A-Z0-9]{1,30}", typed):
        raise BadInput("--channel takes a channel's id, such as C012AB3CD, which Slack shows in the channel's details.")
    return typed


def _team_id(typed: str | None) -> str | None:
    if typed is not None and not re.fullmatch(r"[TE][A-Z0-9]{1,30}", typed):
        raise BadInput("--team takes a workspace's id, such as T012AB3CD.")
    return typed


def channel_option(description: str) -> Any:
    return typer.Option(metavar="ID", help=description, callback=_channel_id)


def team_option(description: str) -> Any:
    return typer.Option(metavar="ID", help=description, callback=_team_id)


Channel = Annotated[str, channel_option("The Slack channel's id, such as C012AB3CD.")]
Team = Annotated[str | None, team_option("The workspace's id, if Slack cannot be asked.")]
OnlyTeam = Annotated[str | None, team_option("Only this workspace.")]
FleetChannel = Annotated[str | None, channel_option("Use the clusters that this Slack channel watches.")]


def refuse_options(command: str, words: Iterable[str], *, allow_flags: bool = False) -> None:
    """For a command that is handed unknown options as words. `allow_flags` lets a search for `--some-flag` pass."""
    for word in words:
        option = _OPTION.fullmatch(word)
        if option and (option[1] in _OWN_OPTIONS or not allow_flags):
            raise BadInput(f"`{command}` takes no option {option[1]}.")
