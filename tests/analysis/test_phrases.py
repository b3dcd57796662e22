import pytest

from bot.analysis import fixes, priority, project_notes, summary, wordings
from bot.analysis.phrases import Phrase
from bot.analysis.text import NoteText
from bot.model.topics import is_rarely_used, topics_of


def phrases_in(value):
    if isinstance(value, Phrase):
        return [value]
    if isinstance(value, dict):
        return phrases_in(list(value.values()))
    return [phrase for item in value for phrase in phrases_in(item)] if isinstance(value, list | tuple) else []


PHRASES = [
    phrase
    for module in (fixes, priority, project_notes, summary, wordings)
    for name, value in vars(module).items()
    if name.isupper() and (module, name) != (summary, "WORDINGS")
    for phrase in phrases_in(value)
]


@pytest.mark.parametrize("phrase", PHRASES, ids=lambda phrase: phrase.matches)
def test_a_phrase_matches_one_example_and_ignores_the_other(phrase):
    assert phrase.found_in(phrase.matches)
    assert not phrase.pattern.search(phrase.ignores)


def test_cues_hide_no_match_in_a_real_note(real_catalog):
    texts = [NoteText.of(change).lower for change in real_catalog.changes if change.releases[-1].minor >= 35]
    hidden = [
        (phrase.matches, text)
        for phrase in PHRASES
        for text in texts
        if not phrase.found_in(text) and phrase.pattern.search(text)
    ]
    assert hidden == []


@pytest.mark.parametrize(
    ("text", "topics"),
    [
        ("kubeadm: on windows, nodes join sooner.", ("kubeadm", "windows")),
        ("on linux and windows.", ()),
        ("a time window.", ()),
        ("the ipvs mode is slow.", ("ipvs",)),
        ("in ipvs and iptables modes.", ()),
        ("dra drivers must sign in.", ("dra",)),
        ("drain the node.", ()),
        ("removed a flag of the kubelet, which kubeadm also sets.", ()),
    ],
)
def test_the_topics_that_a_cluster_may_not_use(text, topics):
    assert topics_of(text) == topics


def test_an_in_tree_driver_is_rarely_used():
    assert is_rarely_used("the portworx driver is gone.")
    assert not is_rarely_used("the csi driver is gone.")
