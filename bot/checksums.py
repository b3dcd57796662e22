"""Checksums of the code that makes stored data, so that new code remakes it and nobody has to raise a number."""

import zlib
from functools import cache
from pathlib import Path

import bot

# Patterns below `bot/`. A test holds them to all that each step imports.
PARSER_CODE = ("text.py", "errors.py", "model/**/*", "sources/**/*")
BUILDER_CODE = (
    *PARSER_CODE,
    "analysis/**/*",
    "catalog/**/*",
    "notifications/ledger.py",
    "notifications/project_news.py",
    "sync/compiler.py",
)


def parser_version() -> int:
    """Changes with the code that parses upstream's files."""
    return code_checksum(PARSER_CODE)


def builder_version() -> int:
    """Changes with the code that builds the catalog and the ledger."""
    return code_checksum(BUILDER_CODE)


@cache
def code_checksum(patterns: tuple[str, ...]) -> int:
    checksum = 0
    for pattern in patterns:
        for file in sorted(Path(bot.__file__).parent.glob(pattern)):
            if file.is_file() and file.parent.name != "__pycache__":
                checksum = zlib.crc32(file.read_bytes(), checksum)
    return checksum
