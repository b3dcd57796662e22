import re
from dataclasses import fields

import pytest

from bot.settings import Settings, load_settings, variable_name
from tests.deploy.conftest import ROOT

NAMES = {variable_name(setting.name) for setting in fields(Settings)}


@pytest.mark.parametrize(
    ("file", "pattern"), [("docs/settings.md", r"^\| `([A-Z_8]+)` \|"), (".env.example", r"^(?:# )?([A-Z_8]+)=")]
)
def test_every_setting_is_listed_and_no_other(file, pattern):
    assert set(re.findall(pattern, (ROOT / file).read_text(), re.M)) == NAMES


def test_the_example_is_valid_with_every_line_switched_on(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(re.sub(r"^# (?=\w+=)", "", (ROOT / ".env.example").read_text(), flags=re.M))
    monkeypatch.setattr("bot.settings.ENV_FILE", tmp_path / ".env")
    settings = load_settings()
    assert settings.slack_bot_token is None
    assert settings.editors == {"U012AB3CD", "U045EF6GH"}
