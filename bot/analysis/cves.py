"""Which CVEs a note fixes. Some notes only cite one, as a reason for care."""

import re

from bot.model.change import Change
from bot.model.support import CVE_ID, CVE_PATTERN, cve_id
from bot.text import split_sentences

LEADING_IDS = re.compile(rf"^(?:{CVE_PATTERN}[ ,:]*)+(?:\(\w+\):? *)?")
_CLAIMS_FIX = re.compile(
    r"\b(?:fix|resolv|mitigat|patch|bump|updat|upgrad|to address|address\w* \W?CVE)|^ *[*-] \W*CVE-", re.I
)


def find_fixed_cves(change: Change) -> tuple[str, ...]:
    texts = (change.text, *change.wordings)
    if change.advisory:
        return tuple(cve for cve in change.cves if any(cve in ids_in_heading(text) for text in texts))
    return tuple(cve for cve in change.cves if any(_claims_fix(text, cve) for text in texts))


def _claims_fix(text: str, cve: str) -> bool:
    leading = LEADING_IDS.match(text.lstrip("[*`"))
    if leading and cve in _ids_in(leading[0]):
        return True
    sentences = (sentence for line in text.splitlines() for sentence in split_sentences(line))
    return any(cve in _ids_in(sentence) and _CLAIMS_FIX.search(sentence) for sentence in sentences)


def ids_in_heading(advisory: str) -> list[str]:
    """The CVEs that a section is about. Its title may name others: "CVE-B: Incomplete fix for CVE-A"."""
    heading = advisory.partition("\n")[0]
    return _ids_in(heading.partition(":")[0]) or _ids_in(heading)


def _ids_in(text: str) -> list[str]:
    return [cve_id(written) for written in CVE_ID.findall(text)]
