"""Deciding, at each sync, which releases and CVEs are news."""

import hashlib
from collections.abc import Iterable
from datetime import datetime, timedelta

import msgspec
from msgspec.structs import replace

from bot.catalog.comparable_text import plain_words
from bot.catalog.presence import shipped_in
from bot.model.catalog import Catalog, Release
from bot.model.change import Change
from bot.model.ledger import OPEN_FOR, Edition, Ledger
from bot.model.version import Version
from bot.notifications.project_news import advance_projects, find_rewording, landings

_MAINTAINED_LINES = 4  # Upstream patches three minors, and the fourth for two months more.
MOMENT = timedelta(milliseconds=1)  # The least by which one revision of the ledger follows another.
_COMPARED_CHARACTERS = 600


def advance(ledger: Ledger | None, catalog: Catalog, now: datetime, parser: int = 0, edited: bool = True) -> Ledger:
    """The ledger to store with `catalog`; equal to the old one if nothing that a channel could be sent has changed.

    `now` must be read after the sources were, or a channel that subscribed during the sync would miss its releases.
    `parser` is the version of the code that read them, and `edited` is whether any file of notes has changed.
    """
    old = ledger or Ledger(parser=parser)
    # Planning compares revisions, so they must rise even if a clock steps back.
    revision = max(now, old.revised + MOMENT)
    # A file that is out of reach during an upgrade is read again later, unedited.
    reparsed = parser != old.parser or not edited
    new = _classify_releases(old, catalog, revision, reparsed)
    new = _classify_cves(old, new, catalog, revision)
    new = replace(new, projects=advance_projects(old.projects, catalog, revision))
    news = {name: shipped_in(catalog, Version.parse(name)) for name in sorted(new.landed)}
    recent = {name: changes for name, changes in news.items() if new.landed[name] >= now - OPEN_FOR}
    new = _follow_rewordings(new, recent)
    new = _follow_renumberings(new, recent)
    editions = {name: _edition(old.editions.get(name), changes, revision, edited) for name, changes in news.items()}
    new = replace(new, parser=parser, fingerprint=_fingerprint(news) if news else "", editions=editions)
    if (new.fingerprint, parser) == (old.fingerprint, old.parser):
        is_same = new.cves == old.cves and landings(new.projects) == landings(old.projects)
        return new if is_same else replace(new, revised=revision)
    return replace(new, revised=revision, reparsed=revision if reparsed else old.reparsed)


def note_keys(change: Change) -> list[str]:
    """What the delivery log knows a change's notes by: their PRs, or a hash of the text of one that has none."""
    keys = [str(pr) for pr in change.prs] + [f"n{entry.digest}" for entry in change.entries if entry.digest]
    return list(dict.fromkeys(keys))


def _classify_releases(old: Ledger, catalog: Catalog, revision: datetime, reparsed: bool) -> Ledger:
    """Records each release that the ledger has not seen before as news or as history."""
    known = {Version.parse(name) for name in (*old.history, *old.landed)}
    minors = {*catalog.listed, *(release.version.minor for release in catalog.releases)}
    # A listing that was cut short must not make every minor that it missed a new one.
    newest_in_history = max((Version.parse(name).minor for name in old.history), default=0)
    new_minors = {
        *old.new_minors,
        *(minor for minor in minors if 0 < old.highest < minor and minor >= newest_in_history),
    }
    landed, history = dict(old.landed), list(old.history)
    for release in catalog.releases:
        version = release.version
        if version in known:
            continue
        line = [other for other in known if other.minor == version.minor]
        if version.minor in new_minors and not (reparsed and version.minor in old.baselined):
            news = True
        elif version.minor not in old.baselined:
            news = False
        elif release.origin == "json" and not _is_current(release, line, max(minors)):
            continue  # It may be an old file that was out of reach. The changelog decides, if it ever has it.
        else:
            # A file that was cut off lacked its pre-releases, and an older parser may have missed any release.
            news = version > (max(line) if reparsed else min(line))
        if news:
            landed[str(version)] = revision
        else:
            history.append(str(version))
    oldest = {each.version.minor: each.version for each in reversed(catalog.releases) if each.origin == "changelog"}
    for minor in sorted(oldest.keys() - {*old.baselined, *new_minors}):
        # If a changelog's first read was cut off, the older patches that it lacked are history too.
        history += (str(Version(minor, patch)) for patch in range(oldest[minor].patch))
    return replace(
        old,
        landed=landed,
        history=tuple(dict.fromkeys(history)),
        baselined=tuple(sorted({*old.baselined, *oldest})),
        highest=max((old.highest, *catalog.listed, *oldest)),
        new_minors=tuple(sorted(new_minors)),
    )


def _is_current(release: Release, line: list[Version], newest_minor: int) -> bool:
    return release.version > max(line) and release.version.minor > newest_minor - _MAINTAINED_LINES


def _classify_cves(old: Ledger, new: Ledger, catalog: Catalog, revision: datetime) -> Ledger:
    """Records each announced CVE that is new to the ledger as news or as history, whichever source has it first.

    The advisories in a baseline of the changelogs are history too, so a feed that catches up does not bring them.
    One that upstream adds to such a release afterwards is left for the feed to bring.
    """

    def advised(releases: Iterable[str]) -> set[str]:
        found: set[str] = set()
        for name in releases:
            for change in catalog.by_release.get(Version.parse(name), ()):
                if change.advisory:
                    found.update(change.analysis.fixed_cves)
        return found

    known = {*old.old_cves, *old.cves}
    listed = {cve.id for cve in catalog.cves if cve.in_feed} - known
    if old.feed_read:
        baseline, old_fixes = advised({*new.history} - {*old.history}), old.old_fixes
        fresh = advised(new.landed) | (listed - baseline)
    else:  # The feed's first read announces nothing. Only a release that has just landed can.
        baseline = advised((*new.history, *new.landed))
        fresh = advised(new.landed.keys() - old.landed.keys()) - advised(old.landed)
        fixes = ((str(release), cve.id) for cve in catalog.cves if cve.in_feed for release in cve.fixed)
        old_fixes = tuple(f"{release} {cve}" for release, cve in fixes if release in old.landed)
    past = (listed | baseline) - known - fresh
    return replace(
        new,
        feed_read=any(cve.in_feed for cve in catalog.cves) or old.feed_read,
        cves=old.cves | dict.fromkeys(sorted(fresh - known), revision),
        old_cves=(*old.old_cves, *sorted(past)),
        old_fixes=old_fixes,
    )


def _follow_renumberings(ledger: Ledger, recent: dict[str, list[Change]]) -> Ledger:
    """When a PR leaves a release and its text stays, under another number or none, that note inherits the PR."""
    numbered, aliases = {}, dict(ledger.aliases)
    for name, changes in recent.items():
        before = ledger.numbered.get(name, {})
        numbered[name] = dict(before)  # A note may be missing for a while, and come back.
        present = {pr for change in changes for pr in change.prs}
        for change in changes:
            texts = [_fingerprint(plain_words(text))[:8] for text in (change.text, *change.wordings)]
            former_prs = {pr for text in texts for pr in before.get(text, ())}
            for pr in former_prs - present:
                _inherit(aliases, change, str(pr))
            if change.prs:
                numbered[name][texts[0]] = change.prs
    return replace(ledger, numbered=numbered, aliases=aliases)


def _follow_rewordings(ledger: Ledger, recent: dict[str, list[Change]]) -> Ledger:
    """A note with no PR is known by a hash of its text, so when one vanishes, its successor inherits that hash."""
    unnumbered, aliases = {}, dict(ledger.aliases)
    for name, changes in recent.items():
        texts = {key: _opening(change) for change in changes for key in note_keys(change) if key.startswith("n")}
        for key, text in ledger.unnumbered.get(name, {}).items():
            if key in texts:
                continue
            successor = find_rewording(text, [_opening(change) for change in changes])
            if successor is None:
                texts[key] = text  # It may yet come back in other words.
            else:
                _inherit(aliases, changes[successor], key)
        if texts:
            unnumbered[name] = texts
    return replace(ledger, unnumbered=unnumbered, aliases=aliases)


def _inherit(aliases: dict[str, tuple[str, ...]], change: Change, old_key: str) -> None:
    """Has the change count as sent wherever the note with that key was."""
    inherited = {old_key, *aliases.get(old_key, ())}
    for key in note_keys(change):
        aliases[key] = tuple(sorted(inherited.union(aliases.get(key, ())) - {key}))


def _opening(change: Change) -> str:
    return change.text[:_COMPARED_CHARACTERS].lower()


def _edition(old: Edition | None, changes: list[Change], revision: datetime, edited: bool) -> Edition:
    fingerprint = _fingerprint(
        sorted((each.text, each.wordings, each.sigs, each.urgent, each.deprecation, each.cves) for each in changes)
    )
    if old and (fingerprint == old.fingerprint or not edited):
        return Edition(fingerprint, old.edited)
    return Edition(fingerprint, revision)


def _fingerprint(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()[:16]
