"""The words that name a bug in a first line."""

import pytest

from bot.render.worst import name_bug
from tests.builders import catalog, change


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Fixed a 1.33 regression that restarted StatefulSets.", "a StatefulSet regression"),
        (
            "Fixed a bug where, after a `kubelet` restart, tugs (small boats) stayed down after crashing. They sank.",
            "a bug where, after a kubelet restart, tugs stayed down after crashing",
        ),
        ("Kubeadm: fixed a panic on an empty ConfigMap.", "a panic on an empty ConfigMap (kubeadm)"),
        ("Fixed a hull's seam to prevent a panic.", "a panic (its fix: “Fixed a hull's seam to prevent a panic”)"),
    ],
)
def test_a_bug_is_named_by_what_its_note_says(text, name):
    assert name_bug(catalog(change(1, text, "1.34.2")).by_pr[1][0]) == name
