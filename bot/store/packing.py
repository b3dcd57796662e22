"""The compressed form in which readings, the catalog and the ledger are stored."""

import zlib
from dataclasses import dataclass
from typing import Any

import msgspec


@dataclass(frozen=True, slots=True)
class Generation:
    """Packed, as it is stored."""

    name: str
    catalog: bytes
    ledger: bytes


def pack(value: object) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(value), 3)


def unpack(blob: bytes | None, kind: Any) -> Any:
    """None if nothing is stored, or if another version of k8snotes stored it in a shape that this one cannot read."""
    try:
        return None if blob is None else msgspec.msgpack.decode(zlib.decompress(blob), type=kind)
    except (zlib.error, msgspec.DecodeError):
        return None
