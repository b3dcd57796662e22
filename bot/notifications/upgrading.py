"""What schema 3 added to a channel's fleet, worked out for one that an older store or export holds."""

from collections.abc import Mapping

from msgspec.structs import replace

from bot.model.watch import Ack, Fleet, WarningLog


def to_schema_3(fleet: Fleet, logs: Mapping[str, WarningLog]) -> Fleet:
    """Safe to repeat. A group that every watch pages becomes the channel's default."""
    pagers = {watch.page.id if watch.page else None: watch.page for watch in fleet.watches}
    only_pager = next(iter(pagers.values())) if len(pagers) == 1 else None
    acks = tuple(replace(ack, unaffected=ack.unaffected or _unaffected(ack, fleet, logs)) for ack in fleet.acks)
    return replace(fleet, page=fleet.page or only_pager, acks=acks)


def _unaffected(ack: Ack, fleet: Fleet, logs: Mapping[str, WarningLog]) -> tuple[str, ...]:
    """The lines whose clusters were warned that the CVE may affect them, and never that it does."""
    warned, affected = set(), set()
    for watch in fleet.watches:
        sent = logs.get(watch.name, WarningLog()).sent
        if f"{ack.subject} known" in sent:
            warned.add(watch.version.line)
        if f"{ack.subject} open" in sent:
            affected.add(watch.version.line)
    return tuple(f"{line}.*" for line in sorted(warned - affected))
