"""One row of buttons for a whole warning, however many clusters it is for."""

from collections.abc import Iterator, Sequence

from bot.model.chosen import ChosenVersion
from bot.model.version import Version
from bot.model.watch import Watch
from bot.notifications.notices import Advisory, Breaks, EndOfLife, NextMinor, Notice, Patch
from bot.render.acks import accept_button
from bot.render.answer import Block, Button, Controls, Menu
from bot.render.watches import upgraded_command

_NAMES_FOR_A_BUTTON = 1900  # Characters. Slack takes 2,000 for its command.

_Warnings = Sequence[tuple[Notice, Sequence[Watch]]]


def warning_controls(warnings: _Warnings) -> list[Block]:
    controls = [*_upgraded(warnings), *_next_step(warnings), *accept_button(list(dict.fromkeys(_risks(warnings))))]
    return [Controls(controls)] if controls else []


def watches_warned_of(warnings: _Warnings, *kinds: type[Notice]) -> list[Watch]:
    """The clusters that have a notice of one of those kinds, each once."""
    found: dict[str, Watch] = {}
    for notice, watches in warnings:
        if isinstance(notice, kinds):
            found |= {watch.name: watch for watch in watches}
    return list(found.values())


def _upgraded(warnings: _Warnings) -> Iterator[Button | Menu]:
    """After a minor's warning the new version is anyone's guess, so the button's answer asks for it."""
    behind = [(notice, watches) for notice, watches in warnings if not _is_for_nodes_alone(notice, watches)]
    watches = watches_warned_of(behind, Patch, Advisory, NextMinor, EndOfLife)
    if not watches:
        return
    if len({watch.version.minor for watch in watches}) > 1:
        yield Button("Already upgraded…", upgraded_command([]))
        return
    names = sorted(watch.name for watch in watches)
    release = max(filter(None, (_fixing_patch(notice) for notice, _ in behind)), default=None)
    who = {1: "", 2: ": both"}.get(len(names), f": all {len(names)}")
    if len(" ".join(names)) <= _NAMES_FOR_A_BUTTON:
        yield Button(f"Already upgraded{who}", upgraded_command(names, release))
    else:
        yield Button(f"Already upgraded{who}", upgraded_command(["all"], release) if release else upgraded_command([]))
    if len(names) > 1:
        options = [(name, f"{name} {release or ''}".strip()) for name in names]
        yield Menu("Only one…", upgraded_command([]), options)


def _fixing_patch(notice: Notice) -> Version | None:
    if isinstance(notice, Advisory):
        return notice.exposure.patch
    return notice.release if isinstance(notice, Patch) else None


def _is_for_nodes_alone(notice: Notice, watches: Sequence[Watch]) -> bool:
    """The button records the control plane's version. Only a scan can tell that nodes were upgraded."""
    patch = _fixing_patch(notice)
    return patch is not None and all(patch <= watch.version for watch in watches)


def _next_step(warnings: _Warnings) -> Iterator[Button]:
    if exposed := watches_warned_of(warnings, Patch, Advisory):
        yield Button("Risks", f"risks {exposed[0].name}" if len(exposed) == 1 else "risks")
    if must_upgrade := watches_warned_of(warnings, EndOfLife, Breaks):
        oldest = ChosenVersion.of(min(must_upgrade, key=lambda watch: watch.version))
        yield Button("Plan the upgrade", f"upgrade {oldest.word}")


def _risks(warnings: _Warnings) -> Iterator[str]:
    for notice, _ in warnings:
        if isinstance(notice, Advisory):
            yield notice.exposure.cve.id
        elif isinstance(notice, Patch):
            yield from (cve.id for cve in notice.cves)
            yield from (f"#{each.prs[0]}" for each in (*notice.urgent, *notice.fixes) if each.prs and not each.cves)
