"""The record of which releases are history and which are news."""

from datetime import datetime

from msgspec import Struct


class Ledger(Struct, frozen=True, omit_defaults=True):
    landed: dict[str, datetime] = {}  # When each release that is news was first seen, by its name.
