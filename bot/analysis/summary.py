"""What a note announces, and the few sentences of it that say what changes and what to do."""

import re
from typing import NamedTuple

from bot.analysis.phrases import Phrase, has_any
from bot.analysis.text import NoteText, plain, sentences
from bot.analysis.wordings import WORDINGS
from bot.model.analysis import Effect, NoteAnalysis, Role
from bot.model.topics import GATE_NAME

_MENTIONS_DEPRECATION = re.compile(r"deprecat|will be (?:removed|dropped)|no longer recommended|maintenance mode")
_OPENS_BY_TAKING_AWAY = re.compile(r"(?:[\w -]{0,40}: )?(?:revert|un-?deprecat|remov|drop)")
_TAKES_AWAY = ("remov", "drop", "renam", "disallow", "disabl", "reject", "forbid", "no longer")
_DEPRECATES = Phrase(
    "deprecat",
    r"^(?:[\w -]{0,40}: )?(?:deprecate[sd]?|marked [^.]{1,80} as deprecated)\b(?! \S+ (?:is|are|was|were|will|has)\b)"
    r"|(?<!that )(?<!which )\b(?:is|are|has been|have been) (?:now |officially |also ){0,2}(?:marked (?:as )?)?"
    r"deprecated\b(?! since| in v?1\.\d+\+)",
    "the oar flag is now deprecated.", "documented the flags that are deprecated.",
)  # fmt: skip
_NOW_ON = Phrase(
    "default,gate",
    r"(?:enabled|\bon)\b[^.]{0,90}? by default|default[- ]on\b|^(?:[\w-]+: )?enabled? (?:the )?\w+ feature[- ]?gate",
    "sails are now enabled by default.", "sails are white by default.",
)  # fmt: skip
_MAYBE_ON = Phrase(
    "beta,default,enable", r"\bbeta\b|by default|default[- ]on|^(?:[\w -]+: )?(?:re-?)?enabled?s? ",
    "sails are now beta.", "sails are now in v1beta1.",
)  # fmt: skip
_STAYS_OFF = re.compile(r"(?:disabled|off) by default|default[- ]off")
# A feature that goes GA was on already, and a fix or a metric only speaks of a feature that is on.
_TURNS_NOTHING_ON = re.compile(
    r"^client-go|\b(?:ga|stable|general availability|generally|fix\w*|revert\w*|not enabled|metrics?)\b"
)

# The words of a promotion, which say nothing of what the feature does.
_PROMOTION_WORDS = re.compile(
    r"`[^`]*`|\b(?:(?-i:\w+[a-z][A-Z]\w*)|v?\d[\d.]*|(?:promot|graduat|enabl|add|mov|introduc|disabl)\w*|features?"
    r"|gates?|flag|beta|alpha|default|stable|ga|new|now|the|a|an|to|by|and|is|was|has|been|be|will|it|on|in|of|from)\b",
    re.I,
)
_BEFORE_DESCRIPTION = re.compile(
    r"^(?:[\w`-]+: |when enabled, (?:it )?|added (?:the )?\S+ feature gate(?:,| that| which) )", re.I
)
_NOT_A_DESCRIPTION = ("fix", "this fix", "promoted", "graduated", "revert")
_FEWEST_DESCRIBING_WORDS = 4

_MARKER = re.compile(r"^(?:\W{0,3}action[ _-]required\W{0,4}|\d\. |(?:please )?note(?: that|:) )", re.I)
_ADVICE = re.compile(
    r"^(?:(?:if|for|before|when|to|from) [^,]{1,120}, )?(?:please |instead,? )?"
    r"(?:use|migrate|remove|set|ensure|make sure|update|switch|upgrade|follow|consider|delete|contact|either|adapt)\b"
    r"|\b(?:must|should|needs? to|(?:encouraged|advised|recommended) to|alternative is|please)\b"
    r"|can be (?:temporarily )?(?:re-?enabled|restored|disabled|turned)",
    re.I,
)
_POINTS_ELSEWHERE = re.compile(r"^(?:please )?(?:see|refer|for more|ref)\b|(?:file|open) an issue", re.I)
_BARE_ADDRESS = re.compile(r"(?<!\]\()(?<![`\[])https?://[^\s)>`]*[^\s)>.,:`/]/?")
_PLACEHOLDER = re.compile(r"\ue000(\d+)\ue000")  # An address's number, between two private-use characters.
_SPACE_BEFORE_STOP = re.compile(r" ([.,])(?= |$)")
_SHORT_SENTENCE = 60  # Characters. So short an opening rarely says what follows from it.
_LONG_SENTENCE = 110  # A longer opening leaves no room for a second sentence.


class NoteSummary(NamedTuple):
    text: str  # The first sentence or two. A later one may mean something else without those between.
    advice: str = ""
    breaks_in_side_remark: bool = False  # The breaking change stands further down, so the note is about something else.


def find_role(note: NoteText, analysis: NoteAnalysis) -> Role:
    change, text = note.change, note.lower
    if change.deprecation:  # Upstream's Deprecation heading also holds removals, reverts and clean-ups.
        if _MENTIONS_DEPRECATION.search(text) and not _OPENS_BY_TAKING_AWAY.match(text):
            return "deprecates"
        if has_any(text, _TAKES_AWAY):
            return "removes"
    # Upstream also files many deprecations under other headings.
    elif change.prs and not analysis.developer_only and _DEPRECATES.found_in(text):
        return "deprecates"

    if _NOW_ON.found_in(text) and not (_STAYS_OFF.search(text) or _TURNS_NOTHING_ON.search(text)):
        return "enables"
    if _MAYBE_ON.found_in(text) and not _STAYS_OFF.search(text):
        return "promotes"
    return "other"


def describe_feature(note: NoteText) -> str:
    """The sentence that says what a feature does, if the note names a feature gate and opens with such a sentence."""
    if not (has_any(note.lower, ("gate", "feature")) and GATE_NAME.search(note.plain)):
        return ""
    for sentence in sentences(note.plain)[:2]:
        sentence = _BEFORE_DESCRIPTION.sub("", sentence)
        lower = sentence.lower()
        if lower.startswith(_NOT_A_DESCRIPTION) or _STAYS_OFF.search(lower):
            continue
        if len(re.findall(r"\w+", _PROMOTION_WORDS.sub("", sentence))) >= _FEWEST_DESCRIBING_WORDS:
            return sentence[0].upper() + sentence[1:]
    return ""


def summarise(markdown: str, effect: Effect | None) -> NoteSummary:
    all_sentences = _sentences_with_links(markdown)
    if not all_sentences:
        return NoteSummary(markdown)
    text, *later = all_sentences
    if not later:
        return NoteSummary(text)

    breaking_at = _place_of_breaking_sentence(all_sentences, effect)
    says_too_little = len(text) <= _SHORT_SENTENCE and not _ADVICE.search(later[0])
    if says_too_little or (breaking_at == 1 and len(text) <= _LONG_SENTENCE):
        text += " " + later.pop(0)
    advice = next((sentence for sentence in later if _ADVICE.search(sentence)), "")
    return NoteSummary(text, advice, breaks_in_side_remark=breaking_at > 1 and all_sentences[breaking_at] != advice)


def _place_of_breaking_sentence(all_sentences: list[str], effect: Effect | None) -> int:
    wordings = [wording for wording in WORDINGS if wording.effect == effect]
    for place, sentence in enumerate(all_sentences):
        lower = sentence.lower().replace("`", "")
        if any(wording.found_in(lower) for wording in wordings):
            return place
    return 0


def _sentences_with_links(markdown: str) -> list[str]:
    """`plain` drops addresses, but advice is often no more than "use this instead", so they are put back as links."""
    markdown = markdown.replace("\ue000", "")
    addresses = _BARE_ADDRESS.findall(markdown) if "://" in markdown else []
    if not addresses:
        return _tidy_sentences(markdown)
    without_addresses = _BARE_ADDRESS.sub(lambda found: f"\ue000{addresses.index(found[0])}\ue000", markdown)

    def link(placeholder: re.Match[str]) -> str:
        address = addresses[int(placeholder[1])]
        name = re.split(r"[#?]", address)[0].rstrip("/").rpartition("/")[2]
        return f"[{name}]({address})"

    return [_PLACEHOLDER.sub(link, sentence) for sentence in _tidy_sentences(without_addresses)]


def _tidy_sentences(markdown: str) -> list[str]:
    """Joins each list into one sentence, and leaves out markers and pointers such as "See the KEP"."""
    found: list[str] = []
    lead_in = ""
    for raw in sentences(plain(markdown)):
        sentence = _SPACE_BEFORE_STOP.sub(r"\1", " ".join(_MARKER.sub("", raw).split()))
        if lead_in and sentence.startswith(lead_in):  # Each item of a list comes after its lead-in, and then alone.
            item = sentence.removeprefix(lead_in)
            found[-1] += item if found[-1].endswith((":", ".")) else f";{item}"
            continue
        if " " not in sentence or (found and (found[-1].endswith(sentence) or _POINTS_ELSEWHERE.search(sentence))):
            continue
        found.append(sentence)
        if sentence.endswith(":"):
            lead_in = sentence
    return found
