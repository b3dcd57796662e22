import re

import pytest

from bot.analysis.fixes import COSMETIC, HARMS
from bot.analysis.priority import NARROW, PREVIEW, RESTRICTS, SETTLES, TOPICS, WIDENING

WORDINGS = (*HARMS, COSMETIC, NARROW, PREVIEW, SETTLES, RESTRICTS, *WIDENING)
PHRASES = [phrase for wording in WORDINGS for phrase in wording.phrases] + [p for two in TOPICS.values() for p in two]


@pytest.mark.parametrize("phrase", PHRASES, ids=lambda phrase: phrase.matches)
def test_a_phrase_matches_one_example_and_spares_the_other(phrase):
    assert any(cue in phrase.matches for cue in phrase.cues.split(","))
    assert re.search(phrase.pattern, phrase.matches)
    assert not re.search(phrase.pattern, phrase.spares)
