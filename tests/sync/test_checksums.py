import subprocess
import sys
from pathlib import Path

import pytest

import bot
from bot.checksums import BUILDER_CODE, PARSER_CODE
from bot.search.index import _SHAPED_BY


@pytest.mark.parametrize(
    ("module", "patterns"),
    [("bot.sources.table", PARSER_CODE), ("bot.sync.compiler", BUILDER_CODE), ("bot.search.index", _SHAPED_BY)],
)
def test_each_pattern_matches_and_together_they_cover_all_the_code(module, patterns):
    probe = f"import sys, {module}; print(*(m.__file__ for n, m in sys.modules.items() if n[:4] == 'bot.'), sep='\\n')"
    used = {Path(line) for line in subprocess.check_output([sys.executable, "-c", probe], text=True).splitlines()}
    covered = [{*Path(bot.__file__).parent.glob(pattern)} for pattern in patterns]
    assert all(covered)
    assert [file for file in used.difference(*covered) if file.stem != "__init__"] == []
