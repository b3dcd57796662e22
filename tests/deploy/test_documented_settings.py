import re

import pytest

from bot.settings import Settings, load_settings
from tests.deploy.conftest import ROOT

NAMES = {field.validation_alias or f"K8SNOTES_{name.upper()}" for name, field in Settings.model_fields.items()}
NAMES -= {"K8SNOTES_DATA"}  # It stands for these:
NAMES |= set(re.findall(r'variables\.get\("(\w+)"', (ROOT / "bot/data_settings.py").read_text()))


@pytest.mark.parametrize(
    ("file", "pattern"), [("docs/settings.md", r"^\| `([A-Z_8]+)` \|"), (".env.example", r"^(?:# )?([A-Z_8]+)=")]
)
def test_every_setting_is_listed_and_no_other(file, pattern):
    assert set(re.findall(pattern, (ROOT / file).read_text(), re.M)) == NAMES


def test_the_example_is_valid_with_every_line_switched_on(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(re.sub(r"^# (?=\w+=)", "", (ROOT / ".env.example").read_text(), flags=re.M))
    monkeypatch.setattr("bot.data_settings.ENV_FILE", tmp_path / ".env")
    settings = load_settings()
    assert settings.slack_bot_token is None
    assert settings.editors == {"U012AB3CD", "U045EF6GH"}
