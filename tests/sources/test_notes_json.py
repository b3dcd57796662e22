import json

import pytest

from bot.errors import Unreadable
from bot.model.change import Note
from bot.model.version import Version
from bot.sources.notes import read_notes


def test_labels_are_read_and_placeholders_dropped():
    entries = {
        "1": {"text": "Tides.", "pr_number": 1, "author": "ana", "sigs": ["node"], "kinds": ["deprecation"]},
        "2": {"text": "Ebbs.", "pr_number": 2, "sigs": None, "action_required": True, "do_not_publish": True, "new": 1},
        "3": {"text": "NONE", "pr_number": 3},
    }
    assert read_notes(json.dumps(entries), Version(40)).notes == (
        Note("Tides.", (1,), ("ana",), ("node",), ("deprecation",), deprecation=True),
        Note("Ebbs.", (2,), urgent=True, unpublished=True),
    )


@pytest.mark.parametrize("text", ["", "<html>", "[]", '{"1": {"text": "Cut', '{"message": "Not Found"}', "[" * 100_000])
def test_other_text_is_refused(text):
    with pytest.raises(Unreadable, match="not release notes"):
        read_notes(text, Version(40))
