"""Enough of a page to recognise a copy of it that is cut off, without storing its text."""

from zlib import crc32

from msgspec import Struct


class Fingerprint(Struct, frozen=True):
    size: int = 0
    lines: bytes = b""  # A checksum for each line that reaches its line break.

    @classmethod
    def of(cls, text: str) -> "Fingerprint":
        checksums = (crc32(line.encode(errors="replace")) for line in text.split("\n")[:-1])
        return cls(len(text), b"".join(checksum.to_bytes(4, "big") for checksum in checksums))

    def is_start_of(self, whole: "Fingerprint") -> bool:
        return self.size < whole.size and whole.lines.startswith(self.lines)
