"""A channel's watches: the table, and what is said when they change."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from bot.catalog.support import newest_patch
from bot.lists import grouped
from bot.model.catalog import Catalog
from bot.model.chosen import ChosenVersion
from bot.model.message import Pause
from bot.model.version import Version, minor_name
from bot.model.watch import Fleet, Watch
from bot.render.answer import (
    Answer,
    Aside,
    Block,
    Bullets,
    Button,
    Controls,
    Line,
    Menu,
    Span,
    Text,
    bold,
    code,
    joined,
)
from bot.render.fleet_status import deadline_line, detail_rows, glance_rows, group_sentences, tally
from bot.render.subscriptions import paused_line
from bot.render.weekly_plan import describe_schedule
from bot.reports.fleet_status import ClusterStatus
from bot.reports.support import support_status
from bot.text import ago, counted, few, some

_WHAT_PAGES = "High and Critical CVEs, urgent notes in patches, what newly breaks, and the last week of support"


def running(watch: Watch) -> str:
    return ChosenVersion.of(watch).running


def watches_answer(
    fleet: Fleet,
    clusters: Sequence[ClusterStatus],
    elsewhere: Sequence[Watch],
    now: datetime,
    pause: Pause | None,
    lead: str = "",
    in_detail: bool = False,
) -> Answer:
    """`lead` says what has just been done."""
    blocks: list[Block] = [Text(lead)] if lead else []
    if clusters:
        title = f"{counted(len(clusters), 'cluster')} watched here. For the next minor: {tally(clusters)}."
        opening = Text(joined([bold(title), deadline_line(clusters)], "\n"))
        rows = detail_rows(clusters, now) if in_detail else glance_rows(clusters, now)
        details = [] if in_detail else [Button("Details", "watches *")]
        accepted = [Button(f"Accepted ({len(fleet.acks)})", "acks")] if fleet.acks else []
        buttons = Controls([*details, Button("Risks", "risks"), *accepted])
        blocks += [opening, *pause_blocks(pause), Bullets(rows), Aside(_hints(fleet, clusters, in_detail)), buttons]
    else:
        title = "No cluster is watched here."
        example = code("watch prod 1.34.2 page @oncall")
        blocks.append(Text([title, " To be warned of CVEs, serious fixes and dates, say ", example]))
    for verb, default in (("page", fleet.page), ("ping", fleet.ping)):
        if default:
            blocks.append(Aside(f"Clusters that are watched or connected later will {verb} @{default.handle}."))
    if fleet.weekly_plan:
        blocks.append(Aside(f"This channel gets the {describe_schedule(fleet.weekly_plan)}."))
    if elsewhere:
        names = sorted(f"{watch.name} ({running(watch)}, set {ago(watch.updated, now)})" for watch in elsewhere)
        blocks.append(Aside(f"Shared by other channels, and usable here by name: {some(names, 50)}."))
    return Answer(f"{lead} {title}".strip(), blocks)


def _hints(fleet: Fleet, clusters: Sequence[ClusterStatus], in_detail: bool) -> Line:
    name = clusters[0].watch.name
    hints: list[Line] = [] if in_detail else [*group_sentences(clusters), ["For one: ", code(f"watches {name}"), "."]]
    hints.append(["After an upgrade: ", code(f"watch {name} VERSION"), "."])
    if unscanned := [each.watch.name for each in clusters if not each.connection.scanned]:
        hints.append(["To learn what an upgrade breaks: ", code(f"connect {unscanned[0]}"), "."])
    hints.append("The whole workspace can look these up by name." if fleet.shared else "Only this channel sees these.")
    return joined(hints, " ")


def pause_blocks(pause: Pause | None) -> list[Block]:
    return [Text(paused_line(pause))] if pause else []


def watched_answer(
    watches: Sequence[Watch], assumed: Sequence[str], pause: Pause | None, risks: Answer, catalog: Catalog
) -> Answer:
    """What was recorded, and then those clusters' risks today."""
    summary = f"Watching {few([str(ChosenVersion.of(watch)) for watch in watches])}."
    notes = [*assumed, *_option_notes(watches), *_missing_date_notes(watches, catalog)]
    opening = Text([bold(summary), " Warnings come to the channel as releases land."])
    return Answer(summary, [opening, *pause_blocks(pause), *([Aside(" ".join(notes))] if notes else []), *risks.blocks])


def _option_notes(watches: Sequence[Watch]) -> list[str]:
    notes = []
    for day in dict.fromkeys(watch.end_of_life for watch in watches if watch.end_of_life):
        names = [watch.name for watch in watches if watch.end_of_life == day]
        notes.append(f"{few(names)}: own end of life {day}.")
    notes += [f"Pages @{watch.page.handle} for {_WHAT_PAGES}." for watch in watches if watch.page]
    notes += [f"Warnings ping @{watch.ping.handle}." for watch in watches if watch.ping]
    return list(dict.fromkeys(notes))


def _missing_date_notes(watches: Sequence[Watch], catalog: Catalog) -> list[str]:
    """A provider sets its own dates, so upstream's never stand in for them."""
    undated = [
        watch.name
        for watch in watches
        if support_status(catalog, ChosenVersion.of(watch), watch.updated.date()).undated_provider
    ]
    if not undated:
        return []
    example = f"watch {undated[0]} eol YYYY-MM-DD"
    return [f"No end-of-life warnings for {few(undated)} until the provider's date is known, or you say: {example}"]


def announcement(user: str | None, before: Fleet, after: Fleet) -> Answer | None:
    """A pipeline's routine update of a version is no news to the channel, and nor is a change of nothing."""
    actions = list(_actions(before, after, by_person=user is not None))
    if not actions:
        return None
    who: Line = Span("Someone", "user", user) if user else "The command line"
    return Answer(f"Watches changed: {'; '.join(actions)}", [Text([who, f" {'; '.join(actions)}."])])


def which_version(names: Sequence[str], choices: Sequence[Version]) -> Answer:
    question = f"Which version {'does' if len(names) == 1 else 'do'} {few(names)} run now?"
    buttons = [Button(str(version), upgraded_command(names, version), "replace") for version in choices]
    typed = Aside(["For any other, or one at a time: ", code(f"watch {names[0]} VERSION")])
    return Answer(question, [Text(question), Controls(buttons), typed])


def which_clusters(watches: Sequence[Watch], catalog: Catalog) -> Answer:
    """For each line, a button for its newest patch and a menu for one cluster."""
    question = "Which clusters have been upgraded?"
    in_order = sorted(watches, key=lambda watch: (watch.version.minor, watch.name))
    blocks: list[Block] = [Text(bold(question))]
    for minor, group in grouped(in_order, lambda watch: watch.version.minor).items():
        names, newest = [watch.name for watch in group], newest_patch(catalog, minor)
        behind = newest and any(watch.version < newest for watch in group)
        every = [Button(f"All are at {newest}", upgraded_command(["all"], newest), "replace")] if behind else []
        one = Menu("Only one…", upgraded_command([]), [(name, name) for name in names])
        blocks += [Text(f"On {minor_name(minor)}: {few(names)}"), Controls([*every, one])]
    return Answer(question, [*blocks, Aside(["Names and patterns work too: ", code("watch upgraded eks-* 1.34.4")])])


def upgraded_command(names: Sequence[str], version: Version | None = None) -> str:
    return " ".join(["watch upgraded", *names, str(version or "")]).strip()


def watch_json(watch: Watch) -> dict[str, Any]:
    return {
        "channel": watch.channel,
        "name": watch.name,
        "version": str(watch.version),
        "provider": watch.provider,
        "end_of_life": str(watch.end_of_life) if watch.end_of_life else None,
        "page": watch.page.id if watch.page else None,
        "ping": watch.ping.id if watch.ping else None,
        "updated": watch.updated.isoformat(),
    }


def _changes_to(old: Watch, new: Watch, by_person: bool) -> Iterator[tuple[str, str]]:
    """Each change as a phrase, and the words for this cluster that go into it."""
    if by_person and running(old) != running(new):
        yield "recorded {}", f"{new.name} at {running(new)}"
    # An upgrade to another minor drops the date by itself.
    if old.end_of_life != new.end_of_life and old.version.minor == new.version.minor:
        yield "changed the support date of {}", new.name
    if not by_person and old.provider != new.provider:
        yield "changed the provider of {}", new.name
    if old.page and not new.page:
        yield "turned off pages for {}", new.name
    if old.ping and not new.ping:
        yield "turned off pings for {}", new.name


def _actions(before: Fleet, after: Fleet, by_person: bool) -> Iterator[str]:
    """What was done, in phrases such as `stopped watching eu and us`."""
    old = {watch.name: watch for watch in before.watches}
    new = {watch.name: watch for watch in after.watches}
    if started := [f"{name} ({running(watch)})" for name, watch in new.items() if name not in old]:
        yield f"started watching {few(started)}"
    if stopped := [name for name in old if name not in new]:
        yield f"stopped watching {few(stopped)}"
    changed: dict[str, list[str]] = {}
    for name, watch in new.items():
        if name in old:
            for phrase, words in _changes_to(old[name], watch, by_person):
                changed.setdefault(phrase, []).append(words)
    for phrase, clusters in changed.items():
        yield phrase.format(few(clusters))
    for verb in ("page", "ping"):
        groups = {name: getattr(watch, verb) for name, watch in new.items()}
        if named := [name for name, group in groups.items() if group and group != getattr(old.get(name), verb, None)]:
            yield f"set warnings for {few(named)} to {verb} @{groups[named[0]].handle}"
    yield from _channel_actions(before, after)


def _channel_actions(before: Fleet, after: Fleet) -> Iterator[str]:
    for verb, old_default, default in (("page", before.page, after.page), ("ping", before.ping, after.ping)):
        if default != old_default:
            yield f"set new clusters to {verb} " + (f"@{default.handle}" if default else "nobody")
    if after.shared and not before.shared:
        yield "let the whole workspace look up this channel's clusters"
    elif before.shared and not after.shared:
        yield "made this channel's clusters private"
