"""Adding a backup, or a removal that is undone, to what a store holds. Where the two differ, the store wins."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import asdict, replace

from bot.errors import BadInput
from bot.model.backup import Backup, SavedChannel, SavedWatch
from bot.model.catalog import Catalog
from bot.model.ledger import NEVER, Ledger
from bot.model.subscription import MAX_SUBSCRIPTIONS, DigestLog, Subscriber
from bot.model.version import Version
from bot.model.watch import MAX_ACKS, MAX_WATCHES, Fleet, WarningLog, Watch, WeeklyPlan
from bot.notifications.ledger import MOMENT, advance
from bot.notifications.project_news import landings, restored_projects

_CAPS = {"subscriptions": MAX_SUBSCRIPTIONS, "watches": MAX_WATCHES, "acks": MAX_ACKS, "clusters": MAX_WATCHES}


def restored_ledger(backup: Backup, current: Ledger | None, catalog: Catalog | None, now: datetime) -> Ledger | None:
    """A store that was refilled took every release for history. Those that the backup owes become news again."""
    saved = backup.ledger
    if saved is None or current is None:
        return current or saved
    if catalog:
        # What came out since the export lands just after it: news to its channels, history to any that began later.
        saved = advance(saved, catalog, backup.exported + MOMENT, current.parser)
    landed = saved.landed | current.landed
    cves = saved.cves | current.cves
    projects = restored_projects(saved.projects, current.projects)
    is_same = (landed, cves, landings(projects)) == (current.landed, current.cves, landings(current.projects))
    if is_same and projects.keys() == current.projects.keys() and current.revised >= (backup.ledger or saved).revised:
        return current
    return replace(
        current,
        landed=landed,
        history=tuple(name for name in dict.fromkeys(current.history + saved.history) if name not in landed),
        baselined=tuple(sorted({*saved.baselined, *current.baselined})),
        revised=max(now, saved.revised + MOMENT, current.revised + MOMENT),
        reparsed=max(saved.reparsed, current.reparsed),
        editions={},  # They date from another ledger's revisions. The next sync records them afresh.
        unnumbered=saved.unnumbered | current.unnumbered,
        aliases=saved.aliases | current.aliases,
        numbered=saved.numbered | current.numbered,
        feed_read=saved.feed_read or current.feed_read,
        cves=cves,
        old_cves=tuple(name for name in dict.fromkeys(current.old_cves + saved.old_cves) if name not in cves),
        projects=projects,
    )


def restored_channel(saved: SavedChannel, current: SavedChannel, revived: Sequence[str]) -> SavedChannel:
    """Refuses to take the channel past a limit."""
    restored = merged_channel(saved, current, revived)
    for what, cap in _CAPS.items():
        count = len(getattr(restored, what))
        if count > max(cap, len(getattr(current, what))):
            raise BadInput(f"channel {saved.channel} would have {count} {what}, and may have {cap}")
    return restored


def merged_channel(saved: SavedChannel, current: SavedChannel, revived: Sequence[str] = ()) -> SavedChannel:
    """`revived` are the releases and CVEs that have turned from history into news."""
    continued = _continues(saved, current)
    by_topic = {each.topic.key: each for each in saved.subscriptions + current.subscriptions}
    # Whoever subscribed again after a loss is still owed what came out in between.
    began = {} if continued else {each.topic.key: each.since for each in saved.subscriptions}
    subscriptions = tuple(
        replace(each, since=min(each.since, began.get(each.topic.key, each.since))) for each in by_topic.values()
    )
    earlier = {watch.name: watch for watch in saved.watches}
    watches = earlier | {each.name: _restored_watch(earlier.get(each.name), each, revived) for each in current.watches}
    acked = {ack.subject for ack in current.acks}
    connected = {cluster.name for cluster in current.clusters}
    acks = current.acks + tuple(ack for ack in saved.acks if ack.subject not in acked)
    clusters = current.clusters + tuple(cluster for cluster in saved.clusters if cluster.name not in connected)
    owed = not continued or _is_ahead(saved, current)
    waiting = {post.id for post in current.outbox}
    return replace(
        current,
        subscriptions=subscriptions,
        log=_merged_log(saved.log, current.log),
        watches=tuple(watches.values()),
        shared=current.shared or (saved.shared and not current.watches),
        acks=acks,
        clusters=clusters,
        page=current.page or saved.page,
        ping=current.ping or saved.ping,
        removal=current.removal or saved.removal,
        weekly_plan=_merged_weekly_plan(saved.weekly_plan, current.weekly_plan),
        outbox=current.outbox + tuple(post for post in saved.outbox if owed and post.id not in waiting),
    )


def subscriber_of(channel: SavedChannel) -> Subscriber:
    return Subscriber(**{name: getattr(channel, name) for name in Subscriber.__struct_fields__})


def fleet_of(channel: SavedChannel) -> Fleet:
    watches = []
    for saved in channel.watches:
        fields: dict[str, Any] = asdict(saved) | {"version": Version.parse(saved.version), "channel": channel.channel}
        del fields["log"]
        watches.append(Watch(**fields))
    fields = {name: getattr(channel, name) for name in Fleet.__struct_fields__} | {"watches": tuple(watches)}
    return Fleet(**fields)


def difference(before: SavedChannel, after: SavedChannel) -> SavedChannel:
    """What `before` has and `after` lacks, with the logs that say how far its messages had got."""
    return SavedChannel(
        before.team,
        before.channel,
        subscriptions=tuple(each for each in before.subscriptions if each not in after.subscriptions),
        log=before.log,
        watches=tuple(each for each in before.watches if each not in after.watches),
        shared=before.shared,
        outbox=tuple(each for each in before.outbox if each not in after.outbox),
        acks=tuple(each for each in before.acks if each not in after.acks),
        clusters=tuple(each for each in before.clusters if each not in after.clusters),
        page=None if after.page else before.page,
        ping=None if after.ping else before.ping,
    )


def check_shared_names(channels: Collection[SavedChannel]) -> None:
    owners: dict[tuple[str, str], str] = {}
    for channel in channels:
        for watch in channel.watches if channel.shared else ():
            owner = owners.setdefault((channel.team, watch.name), channel.channel)
            if owner != channel.channel:
                raise BadInput(f"channels {owner} and {channel.channel} would both share a cluster named {watch.name}")


def _continues(saved: SavedChannel, current: SavedChannel) -> bool:
    """Whether the store never lost this channel, or has had it restored, and so has dealt with the saved outbox."""
    same_log = saved.log.started == current.log.started != NEVER
    updates = {(watch.name, watch.updated) for watch in saved.watches}
    same_removal = saved.removal is not None and saved.removal == current.removal
    return same_log or same_removal or any((watch.name, watch.updated) in updates for watch in current.watches)


def _is_ahead(saved: SavedChannel, current: SavedChannel) -> bool:
    """Whether the backup has planned what the store has not, as when an older one was imported first."""
    for key, last_run in saved.log.last_runs.items():
        if key in current.log.last_runs and last_run.revision > current.log.last_runs[key].revision:
            return True
    if saved.weekly_plan and current.weekly_plan and saved.weekly_plan.last_run > current.weekly_plan.last_run:
        return True
    current_logs = {(watch.name, watch.updated): watch.log for watch in current.watches}
    for watch in saved.watches:
        log = current_logs.get((watch.name, watch.updated))
        if log and set(watch.log.sent) > set(log.sent):
            return True
    return False


def _merged_weekly_plan(saved: WeeklyPlan | None, current: WeeklyPlan | None) -> WeeklyPlan | None:
    """The store's timetable, with the later of the two runs, so that no plan is posted twice."""
    if saved and current and saved.last_run > current.last_run:
        return replace(current, last_run=saved.last_run, posted=saved.posted)
    return current or saved


def _merged_log(saved: DigestLog, current: DigestLog) -> DigestLog:
    return DigestLog(
        started=min((each.started for each in (saved, current) if each.started != NEVER), default=NEVER),
        settled=max(saved.settled, current.settled),
        sent=saved.sent | current.sent,
        last_runs=saved.last_runs | current.last_runs,
    )


def _restored_watch(saved: SavedWatch | None, current: SavedWatch, revived: Sequence[str]) -> SavedWatch:
    """The store's watch. If the backup has it on the same minor, with what either log has recorded."""
    log = current.log
    if saved is None or Version.parse(saved.version).minor != Version.parse(current.version).minor:
        return replace(current, log=log.with_history(revived))
    both = {name: tuple(dict.fromkeys(earlier + getattr(log, name))) for name, earlier in asdict(saved.log).items()}
    return replace(current, log=WarningLog(**both))
