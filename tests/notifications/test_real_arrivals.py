"""A real minor arrives piece by piece, in every order."""

import json
from collections import Counter
from datetime import timedelta
from functools import cache
from itertools import permutations

import pytest
from msgspec.structs import replace

from bot.catalog.build import build_catalog
from bot.model.source import ChangelogListing
from bot.model.subscription import Options, Subscriber, Topic
from bot.notifications.ledger import advance
from bot.notifications.planning import News, plan
from bot.notifications.subscriptions import with_topics
from bot.sources.table import parse_file
from tests.builders import NOW

JSON, CHANGELOG, LISTING = "release-notes/release-notes-1.35.0.json", "changelogs/CHANGELOG-1.35.md", "listing"


@cache
def catalog_with(mirror, arrived):
    names = ["changelogs/CHANGELOG-1.34.md", *sorted(arrived - {LISTING})]
    listing = ChangelogListing((34, 35) if LISTING in arrived else (34,))
    return build_catalog([listing, *(parse_file(name, (mirror / name).read_bytes()) for name in names)])


@pytest.mark.parametrize("order", list(permutations((JSON, CHANGELOG, LISTING))))
@pytest.mark.parametrize("sig", ["all", "node"])
def test_each_labelled_note_is_heard_once(mirror, order, sig):
    ledger = advance(None, catalog_with(mirror, frozenset()), NOW)
    channel, heard = with_topics(Subscriber("T1", "C1"), [Topic(sig)], Options(), "U1", NOW), Counter()
    for step in (1, 2, 3):
        catalog, now = catalog_with(mirror, frozenset(order[:step])), NOW + timedelta(hours=step)
        ledger = advance(ledger, catalog, now)
        digest, log = plan(News(catalog, ledger), channel.subscriptions, channel.log, now)
        channel = replace(channel, log=log)
        heard.update({pr for item in digest.items for pr in item.change.prs} if digest else ())
        assert not digest or {release.minor for release in digest.releases} == {35}
    owed = {
        int(pr)
        for pr, note in json.loads((mirror / JSON).read_text()).items()
        if (note.get("action_required") or "deprecation" in note.get("kinds", ())) and not note.get("do_not_publish")
        if sig in ("all", *note.get("sigs", ()))
    }
    assert owed
    assert owed <= set(heard)
    assert set(heard.values()) == {1}
