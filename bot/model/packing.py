"""The compressed form in which catalogs, parsed files and inventories are stored."""

import zlib
from dataclasses import dataclass
from typing import Any

from msgspec import DecodeError, msgpack


@dataclass(frozen=True, slots=True)
class PackedCatalog:
    """One version of the catalog and its ledger, as they are stored."""

    version: str  # A checksum of the two.
    catalog: bytes
    ledger: bytes


def pack(value: object) -> bytes:
    return zlib.compress(msgpack.encode(value), 3)


def unpack(blob: bytes | None, kind: Any) -> Any:
    """None if nothing is stored, or if another version of k8snotes stored it in a shape that this one cannot read."""
    try:
        return None if blob is None else msgpack.decode(zlib.decompress(blob), type=kind)
    except (zlib.error, DecodeError):
        return None
