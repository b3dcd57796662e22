"""What a note is mainly about, and what it does to that: enough to tell an announcement from a passing mention."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from bot.model.change import Change
from bot.search.intent import ENDINGS, steps_said
from bot.search.terms import stem
from bot.text import leans_back, split_sentences

# "tidies" is the locking or removal of the gate of a feature that was finished before.
Role = Literal["brings", "promotes", "ends", "tidies", "fixes", "instruments", "other"]

_ADDRESS = re.compile(r"\]\([^()\s]*\)|https?://[^\s)>`]+")
_BREAK = re.compile(r";\s+|\n\s*\n|(?<!:)\n(?=\s*[-*] (?!`\S+`$))", re.M)
_MARKER = re.compile(r"^\W*action[ -]required\W*", re.I)
_LABEL = re.compile(r"^\W*[\w/`-]+(?: [\w/`-]+){0,3} ?[:\]] ")  # "kubeadm: ", "[kubelet] ".
_CLAUSE_END = re.compile(
    r"[,:(]\s| (?:which|that|when|so|if|by|but|in(?= `?v\d)|allowing|to allow|and (?:is|will|enabled?|the))\b"
)
_ASIDE = re.compile(r"\([^()]*\)")
_FIXES = re.compile(r"\W*(?:bug ?)?(?:fix|resolv|correct|prevent|avoid|address)|.{0,60}\bfix(?:e[sd])? (?:an?|the) ")
_GATE = re.compile(r"\bfeature[ -]?(?:gate|flag)")
_PROMOTES = re.compile(
    r"(?<!was )\b(?:graduat|promot)|\b(?:to|now|is|are|was|as) (?:an? )?\W?(?:beta|ga|stable|general)"
)
_TURNS_ON = re.compile(r"^(?:graduat|promot)|\benabled?\b.{0,80}\bby default|^enabled? (?:the )?\S+ feature")
_ENDING = re.compile(r"emov|eprecat|enam|no longer|dropped|in favo")
_LABEL_MARK = re.compile(r"[,:(]")
_BRINGS = re.compile(
    r"\b(?:add(?:s|ed)?|introduc\w+|new|implement\w*|allow(?:s|ed)?"
    r"|supports?|can now|now (?:be|ha\w+)|alpha|enabled?)\b"
)
_INSTRUMENTS = re.compile(r"\b(?:metrics?|e2e|tests?|log (?:message|level|line)s?|error messages?|completions?)\b")
_SCOPE = re.compile(r"\b(?:kubeadm|windows|azure|gce|aws|vsphere|openstack|client-go|e2e)\b")
_STAGES = frozenset({"beta", "ga"})
_ANNOUNCING = frozenset(
    map(
        stem,
        """add introduce new implement allow support enable default feature gate flag graduate promote move make alpha
        beta ga stable general generally availability available deprecate remove removal drop longer lock completely
        fully now has have been was were will it its in on as this use using kubernetes functionality core api field
        option kep true mark state consider""".split(),  # noqa: SIM905
    )
)
_MOST_ENDINGS = 4
_LONGEST_LEAD = 300
_TOO_SHORT = 40  # A first statement of fewer characters is a title, and the next belongs with it.


class Kin(NamedTuple):
    """What a note that moves a feature may leave unsaid."""

    names: list[str]  # The gate, and the title of its KEP.
    descriptions: list[str]  # How the feature's other announcements open.
    kep: str = ""  # Its number and title.


class Claim(Struct, frozen=True, array_like=True, gc=False):
    """One statement. Each of its strings is words with a space on both sides, so that a substring test finds one."""

    steps: str  # Those that it announces.
    stems: str
    subjects: tuple[str, ...]  # The stems of each name for what it is about.


class Gist(Struct, frozen=True, array_like=True, gc=False):
    role: Role
    lead: Claim  # Its opening, with the names of the feature that it moves.
    endings: tuple[Claim, ...]  # Later statements that deprecate, rename or remove something.
    scope: str  # The stem of a tool or platform that alone is concerned.
    moves: bool  # It announces a stage of a feature.
    kep: str


def prose(markdown: str) -> str:
    return _ADDRESS.sub(" ", markdown)


def statements(markdown: str) -> list[str]:
    """Its sentences, also divided at semicolons, paragraphs and list items."""
    return [each for part in _BREAK.split(prose(markdown)) for each in split_sentences(" ".join(part.split()))]


def opening_of(change: Change) -> str:
    said = [each for each in statements(_MARKER.sub("", change.text[: 3 * _LONGEST_LEAD])) if each] or [""]
    short = len(said[0]) < _TOO_SHORT and not said[0].endswith(".")
    return " ".join(said[: 1 + short])[:_LONGEST_LEAD]


def role_of(change: Change, opening: str) -> Role:
    said = _LABEL.sub("", opening).lower()
    if _FIXES.match(said) or change.known_issue:
        return "fixes"
    if "revert" in said[:_TOO_SHORT]:  # Back to alpha is as much the state of a feature as on to beta.
        return "promotes" if "to alpha" in said else "fixes"
    steps = steps_said(said)
    promotes = _PROMOTES.search(said) if not steps.isdisjoint(_STAGES) else _TURNS_ON.search(said)
    if _GATE.search(said) and not steps.isdisjoint(("removed", "locked")) and not (promotes and promotes.start() < 80):
        return "tidies"
    if not steps.isdisjoint(ENDINGS) and not promotes and ("added" not in steps or change.deprecation):
        return "ends"
    if _INSTRUMENTS.search(said[:100]) and not (promotes and "feature" in said):
        return "instruments"
    if promotes:
        return "promotes"
    if "bug" in change.kinds and "feature" not in change.kinds:
        return "fixes"
    brings = "feature" in change.kinds or (_BRINGS.search(said) and {"api-change"}.issuperset(change.kinds))
    return "brings" if brings else "other"


def make_gist(
    change: Change, opening: str, role: Role, kin: Kin | None, implied: Sequence[str], stems: Callable[[str], list[str]]
) -> Gist:
    """`implied` are statements that the note makes by pointing elsewhere."""

    def subject(text: str) -> str:
        words = stems(_CLAUSE_END.split(_ASIDE.sub("", _LABEL.sub("", text)), 1)[0])
        return _spaced(each for each in words if each not in _ANNOUNCING and not each.startswith("1."))

    def claim(text: str, steps: set[str], names: Sequence[str] = ()) -> Claim:
        subjects = dict.fromkeys([subject(text), *(subject(_LABEL_MARK.sub(" ", name)) for name in names)])
        return Claim(
            _spaced(sorted(steps)), _spaced(stems(" ".join([text, *names]))), tuple(filter(str.strip, subjects))
        )

    def ending(text: str, steps: set[str]) -> Claim:
        """In a note about swap, "Support for cgroup v1 is removed" is about swap too."""
        own, topic = claim(text, steps), subject(opening) if leans_back(text) else ""
        return Claim(own.steps, own.stems, tuple(_spaced(f"{topic}{each}".split()) for each in own.subjects))

    later = statements(change.text)[1:] if len(change.text) > len(opening) and _ENDING.search(change.text) else []
    endings = ((text, steps_said(text) & {*ENDINGS, "renamed"}) for text in later if _ENDING.search(text))
    scope = _SCOPE.search(opening[:100].lower())
    return Gist(
        role,
        claim(opening, steps_said(opening), kin.names if kin else ()),
        (
            *[ending(text[:_LONGEST_LEAD], steps) for text, steps in endings if steps][:_MOST_ENDINGS],
            *(claim(text, {"removed"}) for text in implied),
        ),
        stems(scope[0])[-1] if scope else "",
        moves=kin is not None or role == "promotes",
        kep=kin.kep if kin else "",
    )


def _spaced(stems: Iterable[str]) -> str:
    return f" {' '.join(dict.fromkeys(stems))} "
