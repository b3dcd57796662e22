"""How much configuration a check reads. Each limit is well above what real clusters produce."""

from bot.errors import BadInput

MAX_BYTES = 64 * 2**20  # Of one file.
MAX_DEPTH = 200  # The largest CustomResourceDefinitions nest about 40 deep.
MAX_ALIASED = 1_000_000  # Values that the YAML aliases of one file may stand for.


class OverLimit(BadInput):
    """Its message continues a sentence that starts with the file's name."""


def too_large(limit: int = MAX_BYTES) -> OverLimit:
    return OverLimit(f"is over the size limit of {limit // 2**20} MiB. Split it into smaller files.")


def too_deep() -> OverLimit:
    return OverLimit(f"nests deeper than the limit of {MAX_DEPTH} levels.")


def too_aliased() -> OverLimit:
    return OverLimit(f"has YAML aliases that expand past the limit of {MAX_ALIASED:,} values.")
