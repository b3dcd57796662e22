"""What a note is mainly about, and what it announces. Search ranks that above a passing mention."""

import re

from bot.model.analysis import RETIRING_STEPS, Announced, Announcement, AnnouncementKind, Passage, excerpt_of
from bot.model.change import Change
from bot.text import needs_previous_sentence, split_statements

_LONGEST_PASSAGE = 300
_LONGEST_TITLE = 40  # A shorter first statement with no full stop is a title, and the next one belongs with it.
_MOST_ENDINGS = 4
_OPENING_WORDS = 100  # Characters. What a note names after these is not what it is about.
_PROMOTION_LEADS = 80  # Characters. A promotion that comes later is only the reason for removing a gate.

_CHANGING = "chang|increas|decreas|bump|rais|lower|reduc|switch"
_STEP_WORDS: dict[Announced, str] = {
    "removed": r"remov(?:e[ds]?|al|ing)|drop(?:s|ped)?|no longer (?:served|supported|available|be \w+)",
    "deprecated": r"deprecat\w+",
    "ga": r"ga|(?:to|is|are|now|as) \W?stable|stable(?=\W*$| in v?1)"
    r"|generally available|general availability"
    r"|(?:promot|graduat)\w+(?=.{0,80}\bto \S{0,60}\bv1(?![\w.]\w))",
    "beta": r"beta|(?:promot|graduat|introduc|mov)\w+(?=.{0,60}\bv\dbeta\d)",
    "alpha": r"alpha",
    "added": r"add(?:s|ed)?|introduc\w+|new",
    "renamed": r"renam\w+|replaced?|in favou?r of",
    "locked": r"lock(?:ed|s)?|unconditionally",
    "default-changed": rf"(?:{_CHANGING})\w+(?=.{{0,120}}default)|defaults?(?=.{{0,120}}\b(?:{_CHANGING}|now\b))"
    r"|now defaults?|(?:en|dis)abled by default",
}
_STEPS = tuple(_STEP_WORDS)
# It has one group for each step, in the order of the table.
_ANY_STEP = re.compile(r"(?<![\w-])(?:" + "|".join(f"({words})" for words in _STEP_WORDS.values()) + r")(?![\w-])")
_FUTURE = re.compile(r"\b(?:will|would|may|might|going to|planned|scheduled|until|once)\b[^,;]{0,60}")
_NOW_DEPRECATED = re.compile(r"\b(?:is|are|been|now) deprecated")

_ACTION_REQUIRED = re.compile(r"^\W*action[ -]required\W*", re.I)
_LABEL = re.compile(r"^\W*[\w/`-]+(?: [\w/`-]+){0,3} ?[:\]] ")  # As in "kubeadm: " and "[kubelet] ".
_PARENTHESES = re.compile(r"\([^()]*\)")
_SUBJECT_END = re.compile(
    r"[,:(]\s| (?:which|that|when|so|if|by|but|in(?= `?v\d)|allowing|to allow|and (?:is|will|enabled?|the))\b"
)
_SCOPE = re.compile(r"\b(?:kubeadm|windows|azure|gce|aws|vsphere|openstack|client-go|e2e)\b")
_GUIDE_SECTION = re.compile(r"deprecation-guide/?#v1-(\d+)")

_FIXES = re.compile(r"\W*(?:bug ?)?(?:fix|resolv|correct|prevent|avoid|address)|.{0,60}\bfix(?:e[sd])? (?:an?|the) ")
_GATE = re.compile(r"\bfeature[ -]?(?:gate|flag)")
_REACHES_STAGE = re.compile(
    r"(?<!was )\b(?:graduat|promot)|\b(?:to|now|is|are|was|as) (?:an? )?\W?(?:beta|ga|stable|general)"
)
_TURNS_ON = re.compile(r"\b(?:^graduat|^promot|enabled?\b.{0,80}\bby default|^enabled? (?:the )?\S+ feature)")
_ADDS = re.compile(
    r"\b(?:add(?:s|ed)?|introduc\w+|new|implement\w*|allow(?:s|ed)?"
    r"|supports?|can now|now (?:be|ha\w+)|alpha|enabled?)\b"
)
_INSTRUMENTS = re.compile(r"\b(?:metrics?|e2e|tests?|log (?:message|level|line)s?|error messages?|completions?)\b")


def read_announcement(change: Change) -> Announcement:
    statements = split_statements(change.text)
    earlier = [statement for wording in change.wordings for statement in split_statements(wording)]
    steps = tuple(map(steps_announced, statements + earlier))
    text = _opening(statements)
    subject = _subject(text)
    opening_steps = steps[0] if text == statements[0] else steps_announced(text)
    opening = Passage(excerpt_of(text, change.text), excerpt_of(subject, change.text), opening_steps)
    scope = _SCOPE.search(text[:_OPENING_WORDS].lower())
    return Announcement(
        kind=_kind(change, opening),
        opening=opening,
        endings=_endings(subject, statements[1:], steps[1:]),
        steps=steps,
        scope=scope[0] if scope else "",
        guide_sections=tuple(int(minor) for minor in _GUIDE_SECTION.findall(change.text)),
    )


def steps_announced(statement: str) -> tuple[Announced, ...]:
    """What has happened now, as opposed to what is planned or had happened before."""
    present = _FUTURE.sub("", statement.lower())
    steps = {_STEPS[match.lastindex - 1] for match in _ANY_STEP.finditer(present) if match.lastindex}
    if "removed" in steps and _NOW_DEPRECATED.search(present):
        steps = {"removed", "deprecated"}
    elif "removed" in steps:  # "Removed the deprecated beta flag" announces only the removal.
        steps &= {"removed", "renamed"}
    elif "ga" in steps:  # "From beta to GA" announces only the stage that it reached.
        steps -= {"alpha", "beta"}
    elif "beta" in steps:
        steps -= {"alpha"}
    return tuple(sorted(steps))


def _opening(statements: list[str]) -> str:
    unmarked = [_ACTION_REQUIRED.sub("", statements[0]), *statements[1:]]
    first, *rest = [statement for statement in unmarked if statement] or [""]
    if rest and len(first) < _LONGEST_TITLE and not first.endswith("."):
        first = f"{first} {rest[0]}"
    return first[:_LONGEST_PASSAGE]


def _subject(statement: str) -> str:
    """Its main clause: "kubelet: Removed `--x` (an alias), which was unused" gives "Removed `--x`"."""
    bare = _PARENTHESES.sub("", _LABEL.sub("", statement))
    return _SUBJECT_END.split(bare, 1)[0]


def _endings(topic: str, statements: list[str], steps: tuple[tuple[Announced, ...], ...]) -> tuple[Passage, ...]:
    endings = []
    for statement, announced in zip(statements, steps, strict=False):
        if ending_steps := tuple(step for step in announced if step in (*RETIRING_STEPS, "renamed")):
            text = statement[:_LONGEST_PASSAGE]
            # In a note about swap, "Support for cgroup v1 is removed" is about swap too.
            subject = f"{topic} {_subject(text)}" if needs_previous_sentence(text) else _subject(text)
            endings.append(Passage(text, subject, ending_steps))
    return tuple(endings[:_MOST_ENDINGS])


def _kind(change: Change, opening: Passage) -> AnnouncementKind:
    text = _LABEL.sub("", opening.text_in(change.text)).lower()
    if change.known_issue or _FIXES.match(text) or "revert" in text[:_LONGEST_TITLE]:
        return "fixes"

    steps = set(opening.steps)
    promotion = _REACHES_STAGE.search(text) if steps & {"beta", "ga"} else _TURNS_ON.search(text)
    leads_with_promotion = promotion and promotion.start() < _PROMOTION_LEADS
    if steps & {"removed", "locked"} and _GATE.search(text) and not leads_with_promotion:
        return "retires gate"
    if steps.intersection(RETIRING_STEPS) and not promotion and ("added" not in steps or change.deprecation):
        return "ends"
    if _INSTRUMENTS.search(text[:_OPENING_WORDS]) and not (promotion and "feature" in text):
        return "instruments"
    if promotion:
        return "promotes"
    return _kind_by_label(change, text)


def _kind_by_label(change: Change, text: str) -> AnnouncementKind:
    if "feature" in change.kinds:
        return "adds"
    if "bug" in change.kinds:
        return "fixes"
    has_no_other_label = set(change.kinds) <= {"api-change"}
    return "adds" if has_no_other_label and _ADDS.search(text) else "other"
