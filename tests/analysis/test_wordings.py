import re

import pytest

from bot.analysis.phrases import plain
from bot.analysis.wordings import WORDINGS

PHRASES = [phrase for wording in WORDINGS for phrase in wording.phrases]


def cued(phrase, text):
    return any(cue in text for cue in phrase.cues.split(","))


@pytest.mark.parametrize("phrase", PHRASES, ids=lambda phrase: phrase.matches)
def test_a_phrase_matches_one_example_and_spares_the_other(phrase):
    assert cued(phrase, phrase.matches)
    assert re.search(phrase.pattern, phrase.matches)
    assert not re.search(phrase.pattern, phrase.spares)


@pytest.mark.parametrize("wording", WORDINGS, ids=lambda wording: wording.reason)
def test_every_reason_is_given_for_its_own_examples(wording):
    assert wording.phrases
    assert all(wording.found_in(phrase.matches) for phrase in wording.phrases)


def test_cues_hide_no_match_in_a_real_note(real_catalog):
    recent = [change for change in real_catalog.changes if change.releases[-1].minor >= 33]
    texts = [" ".join(plain(change.text).lower().replace("`", "").split()) for change in recent]
    hidden = [
        (wording.reason, text)
        for wording in WORDINGS
        for text in texts
        if not wording.found_in(text) and wording.pattern.search(text)
    ]
    assert hidden == []
