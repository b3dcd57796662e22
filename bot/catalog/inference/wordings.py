"""Wordings that tell of breakage without naming an identifier, worst first. All are matched in lower case."""

import re
from typing import Literal, NamedTuple

# A note that opens with "Fixed" mostly describes the bug, and one that opens with "Added" what one may opt in to.
Opening = Literal["fix", "novelty"]


class Wording(NamedTuple):
    impact: int
    reason: str
    cues: frozenset[str]  # Every match holds one of these, and looking for them is much quicker.
    pattern: re.Pattern[str]
    not_after: tuple[Opening, ...]
    removal: bool = False


def _wording(
    impact: int, reason: str, cues: str, *phrases: str, not_after: tuple[Opening, ...] = ("fix", "novelty")
) -> Wording:
    return Wording(impact, reason, frozenset(cues.split(",")), re.compile("|".join(phrases)), not_after)


_REMOVES = (
    r"(?:^|[.:;,-] |(?<!ed )\band |\bhas |\bwe )(?:also |completely |finally )?"
    r"(?:remov(?:e|es|ed|ing)|drop(?:s|ped)?|removal of)"
)
_WAS_REMOVED = (
    r"(?:is|are|was|were|been) (?:(?:now|also|being|(?!correctly)\w+ly|deprecated and) ){0,2}"
    r"(?:removed|dropped(?! (?:during|at|when|if|from))|turned off(?! by)|no longer (?:available|supported|served))\b"
)
_ADJECTIVE = r"(?:(?!(?:from|for|in|of|to|on|when|if|that|which|with) )[^\s;:]{1,80} )"
_ASIDE = r"(?:(?!(?:is|are|when|if|where|can|to) )\S{0,80}[^\s.;:] ){0,14}?"
_ANY = r"(?:\S{1,80} )"
_SETTING = r"\b(?:flag|field|label|annotation|gate|command|option|api|plugin)s?\b"


def _removal(impact: int, reason: str, things: str) -> Wording:
    """A removal of one of `things`, in the active voice or the passive."""
    thing = rf"(?:{things})(?![\w-])"
    active = rf"{_REMOVES} {_ADJECTIVE}{{0,6}}?{thing}(?![^.]{{0,40}} (?:when|if|unless) )"
    passive = rf"(?:^|[.:;-] ){_ADJECTIVE}{{0,8}}?{thing},? {_ASIDE}{_WAS_REMOVED}"
    cues = "remov,drop,longer avail,longer support,longer serv,turned off"
    return _wording(impact, reason, cues, active, passive, not_after=("fix",))._replace(removal=True)


WORDINGS = (
    _wording(
        90,
        "can stop a component from starting",
        "to start,not start",
        r"(?<!pod )(?<!pods )(?:will|now) (?:(?:\w+ )?(?:fails?|refuses?) to|not) start",
        r"\band fails to start (?:if|unless)",
    ),
    _wording(
        90,
        "makes an error fatal",
        "exit,fatal,now cause",
        r"(?:now|will) (?:just )?exits? with",
        r"is now (?:a )?fatal",
        r"now causes? [^.]{0,40}to (?:fail|exit)",
    ),
    _removal(85, "removes a feature gate", r"feature[- ]?(?:gate|flag)s?"),
    _wording(
        85,
        "stops serving an API",
        "longer serv,longer be serv",
        r"no longer (?:be )?serve[sd]?\b(?! a purpose| any purpose| as )"
        r"(?!(?<=be served) (?:in|from|starting|by|after|as))",
        not_after=(),
    ),
    _removal(80, "removes a flag", r"flags?|command[- ]line (?:option|argument)s?"),
    _removal(80, "removes an API version", r"\S{0,80}v\d(?:alpha|beta)\d|api (?:version|group)s?"),
    _wording(
        80,
        "drops support",
        "support",
        rf"{_REMOVES} {_ADJECTIVE}{{0,5}}?support\b",
        rf"support\b[^.;]{{0,160}}?{_WAS_REMOVED}",
        r"(?<!will )no longer (?:has )?support",
        r"(?:is|are) (?:now unsupported|not supported any ?more)",
        r"now only supports?",
        not_after=("fix",),
    )._replace(removal=True),
    _removal(
        75,
        "removes a plugin, driver or mode",
        r"plugins?|drivers?|(?:cloud ?)?providers?|modes?|admission controllers?|backends?|add-?ons?|cipher suites?",
    ),
    _wording(
        75,
        "raises a minimum version",
        "minim,now requir,will requir",
        rf"minimum {_ANY}{{0,4}}version\b[^.]{{0,60}}(?:now|to|is) v?\d",
        rf"(?:now|will) requires? {_ANY}{{0,4}}v?\d+\.\d",
        rf"(?:rais|bump|increas|updat)\w+ (?:the )?minim(?:um|al) {_ANY}{{0,3}}version",
    ),
    _wording(
        70,
        "turns a default off",
        "by default,to alpha",
        r"(?:now|been|will be|to) (?:disabled|(?:switched |turned )?off) by default",
        r"(?:is|are|but) switched off by default",
        r"(?:^|[.:] |and |by |^\S+ )(?:disabl(?:e|es|ed|ing)|turn(?:s|ed)? off) [^.]{1,90}by default",
        r"no longer (?:[\w-]+ ){1,10}by default",
        r"(?:back|reverted) to alpha",
        not_after=("novelty",),
    ),
    _wording(
        70,
        "rejects what was accepted",
        "now ,longer,strict,tighten,disallow,forbid,reject,prohibit,refuse,den,block",
        r"\b(?:now|will) (?:be |\w+ly )?(?:(?:reject|prohibit|disallow)(?:s|ed)?|forbid(?:s|den)?|refuses?)\b",
        r"\bnow (?:den(?:y|ies|ied)|fails?|(?<!are now )errors|enforce[sd]|immutable|only (?:allow|accept|permit)s?)\b",
        r"\bnow (?:returns?|throws?|results? in|causes?) an error\b(?! if [^.]{0,60} failed)",
        r"no longer (?:be )?(?:allow(?:s|ed)?|accept(?:s|ed)?|permit(?:s|ted)?|valid|possible|tolerates?)\b",
        r"can no longer\b|(?:^|: )changed [^.]{1,60} to (?:restrict|reject|require)\b",
        r"stricter|tighten|strict(?:ly)? (?:validat|decod|deserializ)|(?:validat|decod)\w+ strictly",
        r"^add\w* validation (?:to|that) (?:reject|forbid|disallow)",
        r"\bdenied admission|\badmission (?:levels? |plugins? )?(?:now )?block(?:s|ed)?\b",
        r"(?:^|[.:] )(?:disallow|forbid|reject)(?:s|ed)? (?!label)",
        not_after=("novelty",),
    ),
    _wording(
        70,
        "adds a requirement",
        "now requir,must,now need,now mandatory,to be up",
        r"\bnow (?:requires?|required|needs?|mandatory)\b",
        r"\bmust now\b|\bnow must\b",
        r"must (?:be )?(?:updat|upgrad|migrat|switch|grant|drain)|must change\b|(?<!that )needs? to be upgraded",
        r"\bis required and must be set",
        # Where a note opens with what must be, that is its news. Further on, it is how to use a new feature.
        r"^(?!fix)(?:(?!\. ).){0,200}\bmust (?:be (?:set|specified)|explicitly|have|include|specify)\b",
        not_after=("novelty",),
    ),
    _wording(
        65,
        "warns of changed behavior",
        "break,compatib,behavio,upgrading,updating,downgrad,opt out,opt-out,if you,users ",
        r"(?<!non-)(?<!not a )(?<!no )(?<!reverts )breaking change",
        r"(?:may|might|will|could|can) break\b",
        r"backwards?[- ]incompatible|not backwards?[- ]compatible|is incompatible with (?:the )?previous",
        r"\b(?:this|a) change (?:in|of) behaviou?r|(?:this|a) behaviou?r(?:al)? change",
        rf"this (?:fix )?changes {_ANY}{{0,3}}behavio",
        r"(?:restore|keep|retain|preserve|get|to) (?:the )?(?:old|previous|legacy|prior|original) behavio",
        r"(?<!created )(?:before|prior to) upgrading|before updating (?:a|the|your) (?:cluster|kube|node)",
        r"downgrad\w+\*? [^;]{0,150}is \*?not\*? (?:supported|possible)",
        r"\busers (?:may|might|will) (?:see|notice) (?:an? )?increase",
        r"(?<!fix )\bopt[- ]out (?:of|from) (?:this|the new)",
        r"if you (?:\w+ )?(?:rely|relied|depend)|if you were [^.]{0,300}you (?:should|must|need)",
        not_after=("novelty",),
    ),
    _wording(
        65,
        "changes a default",
        "default",
        rf"\b(?:chang|decreas|reduc|lower|switch|(?:increas|rais|bump)(?![^.]{{0,50}} size))\w* {_ANY}{{0,3}}?"
        r"(?<!by )(?<!behavior of )defaults?\b(?! etcd| go)",
        r"(?<!by )\bdefault\b[^.;]{0,70}?\b(?:(?:is|are) now (?!\w+able|\w+ted\b)|changed (?:from|to))",
        r"(?<!by )\bdefault\b[^.;]{0,70}?\b(?:is|was|been|has) (?:changed|(?:in|de)creased|reduced|raised|lowered)",
        r"\bnow (?:be |the )?default(?:s|ed)?\b|no longer default|new default",
        r"\bdefault(?:s|ed)? to [^.]{0,60}instead",
        r"by default,? (?:now|instead)|\bchanged to (?!be enabled)[^.]{1,60} by default",
        rf"\bnow (?:(?!enabl|allow|set the|on |beta|available|active|visible|ga ){_ANY}){{1,7}}by default",
    ),
    _wording(
        60,
        "changes when pods are killed or evicted",
        "kill,evict",
        r"\b(?:now|will)(?: also| now)? (?:kills?|evicts?|be (?:oom[- ]?)?(?:killed|evicted))\b",
        r"\b(?:causes?|now) [^.]{0,90}?(?<!not )\b(?:be|are|is) (?:[^.]{0,40} and )?(?:oom[- ]?)?(?:killed|evicted)\b",
    ),
    _removal(60, "removes a label or annotation", r"labels?|annotations?|taints?|tolerations?"),
    _removal(60, "removes a permission", r"permissions?|(?:cluster ?)?role(?: ?binding)?s?|rbac rules?|system:masters"),
    _removal(55, "removes a field or option", r"fields?|options?|parameters?|settings?|env(?:ironment)? var\w*"),
    _removal(
        55,
        "removes an API or feature",
        r"apis?(?! call)|resource(?= from the \S+ api)|endpoints?(?! from| controller)|ports?|features?|ability",
    ),
    _wording(
        50,
        "ends an earlier behavior",
        "longer,stop,now ignore,now be ignored,now be dropped",
        r"(?:^|: )stop(?:s|ped)? (?:propagat|serv|sett|publish|creat|popul|expos|support|add|generat|mount)\w*ing",
        r"no longer (?:be )?(?:automatically |auto-)?(?:creat|generat|popul|propagat|expos|publish|install|mount|grant"
        r"|honou?r|respect|function|includ|provid|appl|ship|follow|mirror|configur|manag|deploy|writ|enabl|listen)"
        r"(?!\w* (?:an? |the )?(?:unused|unnecessary|duplicate|spurious))",
        r"no longer (?:serializ|clear|remov|delet)\w+ (?![^.]{0,80} when )",
        r"\bnow (?:be )?(?:ignored|dropped)\b",
        r"no longer (?:be )?(?:sets?|add(?:s|ed)?|opens?|holds?|works?|falls? back|attempts? to|pass(?:es|ed)?"
        r"|(?<!gate no longer )ha(?:s|ve) (?:any )?effect|available|able to)\b(?![^.]{0,80} when )",
    ),
    _wording(
        50,
        "changes an image or its registry",
        "distroless,registry.k8s",
        r"\b(?:switch|now|uses|mov|chang)[^.]{0,90}\b(?:to|on|new|a) \W?distroless",
        r"\b(?:mov|switch|chang|migrat)\w+ [^.]{0,90}registry\.k8s",
    ),
    _wording(
        50,
        "turns a new behavior on by default",
        "by default",
        # Most features that turn on only offer something new. These words tell of one that replaces or restricts.
        r"^(?=.*(?:enabl\w+|\bon|active)(?: \S+){0,4} by default)"
        r".*(?:instead|migration|legacy|strict|\benforc|now validates|evict|security\b|will (?:start|now))",
    ),
    _removal(45, "removes a metric", r"metrics?(?![- ]server)"),
    _wording(
        45,
        "changes a metric's name or labels",
        "metric",
        r"\b(?:renam|replac)\w+ [^.]{0,120}\bmetrics?\b(?![- ]server)",
        r"\bmetrics?\b[^.]{0,120}(?:renamed|replaced|changed (?:from|to))",
        r"\b(?:remov|drop|chang)\w+ [^.]{0,60}(?:labels?|names?|buckets?|units?)\b[^.]{0,90}metric",
        r"\bmetrics? [^.]{0,30}no longer (?:has|have|includ|report|behav|expos)",
    ),
    _removal(40, "removes a command", r"(?:sub-?)?(?:commands?|phases?)|kubectl \w+"),
    _wording(
        40,
        "renames a setting or command",
        "renam,the name,label has been",
        rf"\brenam\w+ [^.]{{0,90}}{_SETTING}",
        rf"{_SETTING}[^.]{{0,90}}renamed",
        r"changed? the names? of|\blabel has been (?:updated|changed) to \S+/",
    ),
    _wording(
        40,
        "removes a deprecated feature",
        "deprecated",
        rf"{_REMOVES} (?:the )?{_ANY}?deprecated",
        rf"deprecated [^.]{{0,90}}{_WAS_REMOVED}",
        not_after=("fix",),
    )._replace(removal=True),
)
CUES = frozenset(cue for wording in WORDINGS for cue in wording.cues)
