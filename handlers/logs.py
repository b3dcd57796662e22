"""The log of a serving process: text or JSON, and never a secret."""

import json
import logging
import re
import sys
from datetime import UTC, datetime

from pydantic import SecretStr

from bot.settings import Settings
from bot.text import printable

# Tokens, passwords in addresses, and addresses that are secrets themselves.
_SECRETS = re.compile(
    r"\b(?:xox[a-z]|xapp)[.-][\w.-]+|(?<=://)[^\s/]*(?=@)|(?<=hooks\.slack\.com/)\S+|(?<=hooks\.slack-gov\.com/)\S+"
    r"|(?<=ticket=)[\w-]+|(?<=password=)[^\s&]+|(?<=with code: )\S+|\bk8sn_[\w-]+"
)
_CHATTY = ("httpx", "httpcore", "apscheduler", "slack_bolt", "slack_sdk", "aiohttp")


class _Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._as_json = settings.log_format == "json"
        self._secrets = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
        if settings.data.github_token:
            self._secrets.append(settings.data.github_token)

    def format(self, record: logging.LogRecord) -> str:
        message = _SECRETS.sub("***", super().format(record))
        for secret in self._secrets:
            message = message.replace(secret, "***")
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        if self._as_json:
            return json.dumps({"time": time, "level": record.levelname, "logger": record.name, "message": message})
        return f"{time} {record.levelname} {printable(message)}"


def _without_network_traceback(record: logging.LogRecord) -> bool:
    """Bolt repeats it at each attempt to connect, and its message already has the cause."""
    if record.name.startswith("slack_") and record.exc_info and isinstance(record.exc_info[1], OSError):
        record.exc_info = None
    return True


def set_up_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings))
    handler.addFilter(_without_network_traceback)
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: logging.critical("The process failed", exc_info=error)
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.WARNING)
    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # It warns of each tick that a busy process skips.
