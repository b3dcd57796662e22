"""Encrypting the installations that came by OAuth, so that Redis and its backups hold no usable token."""

from base64 import urlsafe_b64encode

import msgspec
from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from bot.model.installation import Installation
from bot.settings import Settings


class Vault:
    """Encrypts with the first key, and reads with any. The client secret is always the last."""

    def __init__(self, settings: Settings) -> None:
        secrets = settings.token_key.get_secret_value().replace(",", " ").split() if settings.token_key else []
        secrets += [settings.slack_client_secret.get_secret_value()] if settings.slack_client_secret else []
        self._keys = MultiFernet(map(_key, secrets))

    def seal(self, installation: Installation) -> bytes:
        return self._keys.encrypt(msgspec.json.encode(installation))

    def open(self, sealed: bytes) -> Installation | None:
        """None if no key fits."""
        try:
            return msgspec.json.decode(self._keys.decrypt(sealed), type=Installation)
        except InvalidToken:
            return None


def _key(secret: str) -> Fernet:
    return Fernet(urlsafe_b64encode(HKDF(SHA256(), 32, None, b"k8snotes installations").derive(secret.encode())))
