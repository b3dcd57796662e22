"""One row of buttons for a whole warning, however many clusters it is for."""

from collections.abc import Iterator, Sequence

from bot.model.chosen import ChosenVersion
from bot.model.watch import Watch
from bot.notifications.notices import Advisory, Breaks, EndOfLife, NextMinor, Notice, Patch
from bot.render.acks import accept_button
from bot.render.answer import Block, Button, Controls, Menu
from bot.render.watches import upgraded_command

_NAMES_FOR_A_BUTTON = 1900  # Characters. Slack takes 2,000 for its command.


def warning_controls(warnings: Sequence[tuple[Notice, Sequence[Watch]]]) -> list[Block]:
    controls = [*_upgraded(warnings), *_next_step(warnings), *accept_button(list(dict.fromkeys(_risks(warnings))))]
    return [Controls(controls)] if controls else []


def _upgraded(warnings: Sequence[tuple[Notice, Sequence[Watch]]]) -> Iterator[Button | Menu]:
    """After a minor's warning the new version is anyone's guess, so the button's answer asks for it."""
    behind = [warning for warning in warnings if isinstance(warning[0], Patch | Advisory | NextMinor | EndOfLife)]
    if not behind:
        return
    watches = {watch.name: watch for _, affected in behind for watch in affected}
    names = sorted(watches)
    if len({watch.version.minor for watch in watches.values()}) > 1:
        yield Button("Already upgraded…", upgraded_command([]))
        return
    patches = [notice.release for notice, _ in behind if isinstance(notice, Patch)]
    patches += [fix for notice, _ in behind if isinstance(notice, Advisory) and (fix := notice.exposure.patch)]
    release = max(patches, default=None)
    who = {1: "", 2: ": both"}.get(len(names), f": all {len(names)}")
    if len(" ".join(names)) <= _NAMES_FOR_A_BUTTON:
        yield Button(f"Already upgraded{who}", upgraded_command(names, release))
    else:
        yield Button(f"Already upgraded{who}", upgraded_command(["all"], release) if release else upgraded_command([]))
    if len(names) > 1:
        options = [(name, f"{name} {release or ''}".strip()) for name in names]
        yield Menu("Only one…", upgraded_command([]), options)


def _next_step(warnings: Sequence[tuple[Notice, Sequence[Watch]]]) -> Iterator[Button]:
    exposed = {
        watch.name for notice, affected in warnings if isinstance(notice, Patch | Advisory) for watch in affected
    }
    if exposed:
        yield Button("Risks", f"risks {min(exposed)}" if len(exposed) == 1 else "risks")
    if ending := [
        watch for notice, affected in warnings if isinstance(notice, EndOfLife | Breaks) for watch in affected
    ]:
        oldest = ChosenVersion.of(min(ending, key=lambda watch: watch.version))
        yield Button("Plan the upgrade", f"upgrade {oldest.word}")


def _risks(warnings: Sequence[tuple[Notice, Sequence[Watch]]]) -> Iterator[str]:
    for notice, _ in warnings:
        if isinstance(notice, Advisory):
            yield notice.exposure.cve.id
        elif isinstance(notice, Patch):
            yield from (cve.id for cve in notice.cves)
            yield from (f"#{each.prs[0]}" for each in (*notice.urgent, *notice.fixes) if each.prs and not each.cves)
