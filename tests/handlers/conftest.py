import pytest

from bot.model.source import Freshness
from tests.builders import NOW, catalog, change, snapshot


@pytest.fixture
def notes(runtime):
    """Loads a few invented notes into `runtime`."""
    rotations = [change(100 + n, f"Certificate rotation, part {n}.", sigs=("auth" if n else "node",)) for n in range(8)]
    runtime.loader.snapshot = snapshot(
        catalog(
            *rotations,
            change(200, "Fixed the watch cache.", "1.33.8 1.34.4", prs=(200, 201)),
            change(300, "Tell <!channel> and @here of `--old-flag`.", "1.34.4", urgent=True),
            change(400, "A long story. " + "It goes on and on. " * 1500, "1.33.2"),
        )
    )
    runtime.loader.freshness = Freshness(NOW)
