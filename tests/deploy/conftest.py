import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@pytest.fixture
def notes(upstream):
    from tests.builders import note, release

    upstream.changelog(34, release("1.34.0", fixes=note(100, "Fixed the rotation of certificates.")))
