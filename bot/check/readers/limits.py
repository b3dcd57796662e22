"""How much configuration a check reads. Each limit is well above what real clusters produce.

Together they bound a check's memory, which `benchmarks/check_memory.py` measures.
"""

from typing import NamedTuple

from bot.errors import BadInput

MAX_BYTES = 64 * 2**20  # Of one file.
MAX_HCL = 4 * 2**20  # Of one Terraform file. Its parser is written in Python, and slow.


class OverLimit(BadInput):
    """Its message continues a sentence that starts with the file's name."""


class Limit(NamedTuple):
    most: int
    message: str  # With `{}` for the number.

    def error(self) -> OverLimit:
        return OverLimit(self.message.format(f"{self.most:,}"))

    def enforce(self, count: int) -> None:
        if count > self.most:
            raise self.error()


def too_large(limit: int) -> OverLimit:
    return OverLimit(f"is over the size limit of {limit // 2**20} MiB. Split it into smaller files.")


# The largest CustomResourceDefinitions nest about 40 deep.
DEPTH = Limit(200, "nests deeper than the limit of {} levels.")
EMBEDDING = Limit(32, "holds documents within strings past the limit of {} levels.")
ALIASED = Limit(1_000_000, "has YAML aliases that expand past the limit of {} values.")
# A long list of objects is read one object at a time, so each of those counts alone.
VALUES = Limit(1_000_000, "has a document past the limit of {} values. Split it into smaller ones.")
SCRIPT_WORDS = Limit(300_000, "has a script or other text past the limit of {} words. Split it into smaller files.")
SCANNED_LINES = Limit(300_000, "is not valid YAML, and is past the limit of {} lines for such text.")
HCL_TOKENS = Limit(80_000, "has a block past the limit of {} tokens. Split it into smaller blocks.")
# A rule grants its groups, times its resources, times its verbs.
GRANTS = Limit(200_000, "has a role whose rules multiply past the limit of {} permissions.")
USAGES = Limit(400_000, "takes the check past the limit of {} objects, flags and names. Check less at a time.")
FINDINGS = Limit(50_000, "The input has more findings than the limit of {}. Check less at a time.")
