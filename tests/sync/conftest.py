from datetime import timedelta

import pytest

from tests.sync.live import Clock


@pytest.fixture
def clock(monkeypatch):
    """Add to its `ahead` to let time pass for syncs."""
    monkeypatch.setattr(Clock, "ahead", timedelta())
    for module in ("bot.sync.run", "bot.sync.downloads"):
        monkeypatch.setattr(f"{module}.datetime", Clock)
    return Clock
