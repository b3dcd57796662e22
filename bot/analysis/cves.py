"""Which CVEs a note fixes. Some notes only cite one, as a reason for care."""

import re

from bot.model.change import Change
from bot.model.support import CVE_PATTERN, cve_ids_in, cve_ids_in_heading
from bot.text import split_sentences

LEADING_IDS = re.compile(rf"^(?:{CVE_PATTERN}[ ,:]*)+(?:\(\w+\):? *)?")
_CLAIMS_FIX = re.compile(
    r"\b(?:fix|resolv|mitigat|patch|bump|updat|upgrad|to address|address\w* \W?CVE)|^ *[*-] \W*CVE-", re.I
)


def find_fixed_cves(change: Change) -> tuple[str, ...]:
    texts = (change.text, *change.wordings)
    if change.advisory:
        return tuple(cve for cve in change.cves if any(cve in cve_ids_in_heading(text) for text in texts))
    return tuple(cve for cve in change.cves if any(_claims_fix(text, cve) for text in texts))


def _claims_fix(text: str, cve: str) -> bool:
    leading = LEADING_IDS.match(text.lstrip("[*`"))
    if leading and cve in cve_ids_in(leading[0]):
        return True
    sentences = (sentence for line in text.splitlines() for sentence in split_sentences(line))
    return any(cve in cve_ids_in(sentence) and _CLAIMS_FIX.search(sentence) for sentence in sentences)
