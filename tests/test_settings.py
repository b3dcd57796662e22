from pathlib import Path

import pytest

from bot.data_settings import load_data_settings
from bot.errors import BadInput
from bot.settings import load_settings


@pytest.fixture
def env_file(monkeypatch, tmp_path):
    monkeypatch.setattr("bot.data_settings.ENV_FILE", tmp_path / ".env")
    return tmp_path / ".env"


def test_the_environment_overrules_the_file_unless_it_is_empty(monkeypatch, env_file):
    lines = ["\ufeffport=8080", "export K8SNOTES_HOST='0.0.0.0'", "K8SNOTES_EDITORS=U1", "K8SNOTES_MIRROR=", "OTHER"]
    env_file.write_text("\r\n".join(lines))
    for name, text in {
        "K8SNOTES_HOST": "",
        "K8SNOTES_EDITORS": "U2, U3",
        "K8SNOTES_REDIS_TLS_UNVERIFIED": "Yes",
    }.items():
        monkeypatch.setenv(name, text)
    settings = load_settings()
    assert (settings.port, settings.host, settings.editors) == (8080, "0.0.0.0", {"U2", "U3"})
    assert (settings.data.mirror, settings.data.redis_tls_unverified) == (None, True)


def test_a_lookup_is_not_stopped_by_the_bots_settings_and_can_leave_the_file_alone(env_file):
    env_file.write_text("PORT=http\nGITHUB_TOKEN=ghp_1")
    assert load_data_settings().github_token == "ghp_1"
    assert load_data_settings(read_env_file=False).github_token is None


def test_a_secret_loses_its_line_break_and_is_never_shown(monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-hidden\n")
    for name in ("REDIS_URL", "K8SNOTES_MIRROR", "GITHUB_TOKEN"):
        monkeypatch.setenv(name, "redis://:hidden@localhost")
    settings = load_settings()
    assert settings.slack_bot_token.get_secret_value() == "xoxb-hidden"
    assert "hidden" not in f"{settings} {settings.slack_bot_token}"


def test_the_data_folder_is_in_the_users_own_by_default(monkeypatch, tmp_path):
    monkeypatch.delenv("K8SNOTES_DATA_DIR", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    for xdg, expected in (("", tmp_path / ".local/share/k8snotes"), ("/data", Path("/data/k8snotes"))):
        monkeypatch.setenv("XDG_DATA_HOME", xdg)
        assert load_data_settings().data_dir == expected


def test_an_env_file_that_is_no_text_is_named_and_a_folder_is_passed_over(env_file):
    env_file.write_bytes("PORT=1".encode("utf-16"))
    with pytest.raises(BadInput, match=r"\.env cannot be read"):
        load_settings()
    env_file.unlink()
    env_file.mkdir()  # Some name their virtual environment so.
    assert load_settings().port == 3000


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("PORT", text) for text in ("http", "0", "80.5", "70000")),
        *(("K8SNOTES_SYNC_INTERVAL", text) for text in ("15m", "0.5", "inf", "nan")),
        ("K8SNOTES_REDIS_TLS_UNVERIFIED", "maybe"),
        ("K8SNOTES_LOG_FORMAT", "xml"),
        ("K8SNOTES_TOKEN_KEY", "short"),
        ("K8SNOTES_EDITORS", "@ada"),
        ("K8SNOTES_ALLOWED_WORKSPACES", "acme"),
        ("K8SNOTES_DATA_DIR", "~nonesuch/data"),
        ("REDIS_URL", "localhost"),
        ("SLACK_API_URL", "slack.test"),
        ("SLACK_BOT_TOKEN", "xapp-1"),
        ("SLACK_APP_TOKEN", "xoxb-1"),
    ],
)
def test_a_bad_value_is_named_and_not_repeated(monkeypatch, name, text):
    monkeypatch.setenv(name, text)
    with pytest.raises(BadInput, match=f"^{name} is not valid: ") as raised:
        load_settings()
    assert text not in str(raised.value)
