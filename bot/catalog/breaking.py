"""Whether a change is likely to break something on upgrade, why, and how badly.

An impact of 80 or more can stop a component or a workload, 50 or more changes how a cluster behaves, and less than
that breaks dashboards, scripts or Go code.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.catalog.components import SERVERS
from bot.catalog.statements import Statement, read_statements
from bot.model.change import Change


class Breakage(NamedTuple):
    impact: int
    reason: str


class _Rule(NamedTuple):
    breakage: Breakage
    cues: tuple[str, ...]  # Every match holds one of these, and looking for them is much quicker.
    pattern: re.Pattern[str]
    in_fixes: bool  # Whether it counts in a note that reports a bug fix, where the words mostly describe the bug.


def _rule(impact: int, reason: str, cues: str, pattern: str, *, in_fixes: bool = False) -> _Rule:
    return _Rule(Breakage(impact, reason), tuple(cues.split(",")), re.compile(pattern), in_fixes)


_REMOVES = r"(?:^|[.:;,-] |(?<!ed )\band |\bhas |\bwe )(?:also |completely |finally )?(?:remov(?:e|es|ed|ing)|drop(?:s|ped)?|removal of)"
_WAS_REMOVED = (
    r"(?:is|are|was|were|been) (?:(?:now|also|being|\w+ly|deprecated and) )?"
    r"(?:removed|dropped(?! (?:during|at|when|if|from))|turned off(?! by)|no longer (?:available|supported|served))\b"
)
_WORDS = r"(?:(?!(?:from|for|in|of|to|on|when|if|that|which|with)\b)[^\s;:]+ )"
_ASIDE = r"(?:(?!(?:is|are|when|if|where|can|to)\b)\S*[^\s.;:] ){0,14}?"
_GONE_CUES = "remov,drop,longer,turned off"


def _removal(impact: int, reason: str, things: str) -> _Rule:
    """Matches a removal of one of `things`, in the active voice or the passive."""
    active = rf"{_REMOVES} {_WORDS}{{0,6}}?(?:{things})(?![\w-])"
    passive = rf"(?:^|[.:;-] ){_WORDS}{{0,8}}?(?:{things})(?![\w-]),? {_ASIDE}{_WAS_REMOVED}"
    pattern = rf"{active}(?![^.]{{0,40}} (?:when|if|unless) )|{passive}"
    return _rule(impact, reason, _GONE_CUES, pattern)


_RULES = (
    _rule(
        90,
        "can stop a component from starting",
        "start,exit,fatal",
        r"(?:will|now) (?:\w+ )?(?:fails?|refuses?) to start|will not start|(?:now|will) (?:exits?|errors? out)\b"
        r"|(?:now|will) fails? (?:at|on|during) start|is now (?:a )?fatal",
    ),
    _removal(85, "removes a feature gate", r"feature[- ]?(?:gate|flag)s?"),
    _rule(85, "stops serving an API", "longer", r"no longer (?:serves|served)\b", in_fixes=True),
    _removal(80, "removes a flag", r"flags?|command[- ]line (?:option|argument)s?"),
    _removal(80, "removes an API version", r"\S*v\d(?:alpha|beta)\d|api (?:version|group)s?"),
    _rule(
        80,
        "drops support",
        "support",
        rf"{_REMOVES} {_WORDS}{{0,5}}?support\b|support\b[^.;]{{0,160}}?{_WAS_REMOVED}"
        r"|(?<!will )no longer support|(?:is|are) (?:now unsupported|not supported any ?more)|now only supports?",
    ),
    _removal(
        75,
        "removes a plugin, driver or mode",
        r"plugins?|drivers?|(?:cloud ?)?providers?|modes?|admission controllers?|backends?|add-?ons?|cipher suites?",
    ),
    _rule(
        75,
        "raises a minimum version",
        "minim,require,must",
        r"minim(?:um|al) (?:\S+ ){0,4}version\b[^.]{0,60}(?:now|to|is) v?\d|(?:now|will) requires? (?:\S+ ){0,4}v?\d+\.\d"
        r"|(?:rais|bump|increas|updat)\w+ (?:the )?minim(?:um|al) (?:\S+ ){0,3}version",
    ),
    _rule(
        70,
        "turns a default off",
        "default",
        r"(?:now|been|be|is|are) (?:now )?(?:disabled|switched off|turned off) by default(?<!is disabled by default)"
        r"(?<!are disabled by default)|now off by default|no longer (?:\w+ ){1,4}by default"
        r"|(?:^|[.:] |and |by )(?:disabl(?:e|es|ed|ing)|turn(?:s|ed)? off) [^.]{1,90}by default|to disabled by default",
        in_fixes=True,
    ),
    _rule(
        70,
        "rejects what was accepted",
        "now ,longer,will ,strict,tighten,disallow,forbid,reject",
        r"\b(?:now|will) (?:be |\w+ly )?(?:rejects?|rejected|forbids?|forbidden|disallow(?:s|ed)?|den(?:y|ies|ied)|refuses?)\b"
        r"|no longer (?:be )?(?:allow(?:s|ed)?|accept(?:s|ed)?|permit(?:s|ted)?|valid|possible|tolerates?)\b"
        r"|can no longer\b|\bnow (?:fails?|errors|returns? an error|throws? an error|results? in an error|enforce[sd]|immutable)\b"
        r"|stricter|tighten|strict(?:ly)? (?:validat|decod|pars)|(?:^|[.:] )(?:disallow|forbid|reject)(?:s|ed|den)? (?!label)",
        in_fixes=True,
    ),
    _rule(
        70,
        "adds a requirement",
        "now requir,must,now need,now mandatory",
        r"\bnow (?:requires?|required|needs?|mandatory)\b|\bmust now\b|\bnow must\b"
        r"|must (?:be )?(?:updat|upgrad|migrat|switch|grant|install)",
        in_fixes=True,
    ),
    _rule(
        65,
        "says that it changes behavior",
        "break,compatib,behavio,upgrading,opt out,opt-out,relied,rely",
        r"(?<!non-)(?<!not a )(?<!no )breaking change|(?:may|might|will|could|can) break\b|backwards?[- ]incompatible"
        r"|not backwards?[- ]compatible|chang\w+ (?:in |of |the |a |this )?(?:\S+ )?behaviou?r|behaviou?r(?:al)? change"
        r"|(?:restore|revert to|keep|retain|preserve|get|back to|return to) (?:the )?(?:old|previous|legacy|prior|original) behavio"
        r"|(?:before|prior to) upgrading|\bopt[- ]out of (?:this|the new)|if you (?:\w+ )?(?:rely|relied|depend)",
        in_fixes=True,
    ),
    _rule(
        65,
        "changes a default",
        "default",
        r"\b(?:chang|increas|decreas|reduc|rais|lower|bump|switch)\w* (?:\S+ ){0,3}?defaults?\b(?! (?:etcd|go\b))"
        r"|(?<!by )\bdefault\b[^.;]{0,70}?\b(?:is now|are now|(?:is|was|been|has) (?:changed|increased|decreased|reduced|raised"
        r"|lowered|switched)|changed (?:from|to))|\bnow (?:be )?default(?:s|ed)?\b|\bnow the default|no longer default"
        r"|will (?:be )?default(?:ed)? to [^.]{0,60}instead|\bdefault(?:s|ed)? to [^.]{0,40}instead of|new default"
        r"|by default,? (?:now|instead)|\bnow (?:(?!enabl|on |beta|available|active|visible|ga )\S+ ){1,7}by default",
    ),
    _rule(
        60,
        "changes when pods are killed or evicted",
        "kill,evict",
        r"\b(?:now|will)(?: also| now)? (?:kills?|evicts?|be (?:oom[- ]?)?(?:killed|evicted))\b"
        r"|(?:causes?|now)\b[^.]{0,90}?(?<!not )\b(?:be|are|is) (?:[^.]{0,40} and )?(?:oom[- ]?)?(?:killed|evicted)\b",
    ),
    _removal(60, "removes a label or annotation", r"labels?|annotations?|taints?|tolerations?"),
    _removal(60, "removes a permission", r"permissions?|(?:cluster ?)?role(?: ?binding)?s?|rbac rules?"),
    _removal(55, "removes a field or option", r"fields?|options?|parameters?|settings?|env(?:ironment)? var\w*"),
    _removal(55, "removes an API or endpoint", r"apis?|endpoints?(?! (?:from|controller))|ports?|features?|ability"),
    _rule(
        50,
        "ends an earlier behavior",
        "longer,stop",
        r"(?:^|: )stop(?:s|ped)? (?:propagat|serv|sett|publish|creat|popul|expos|support|add|generat|mount|install)\w*ing"
        r"|no longer (?:be )?(?:automatically |auto-)?(?:sets?|creat\w+|generat\w+|popul\w+|propagat\w+|add(?:s|ed)?|expos\w+"
        r"|publish\w*|install\w*|mount\w*|grant\w*|listens?|opens?|honou?r\w*|respect\w*|function\w*|works?|falls? back"
        r"|include[sd]?|provide[sd]?|appl\w+|ha(?:s|ve) (?:any )?effect|ship\w*|enabled?|available|exists?)\b",
    ),
    _removal(45, "removes a metric", r"metrics?(?![- ]server)"),
    _rule(
        45,
        "changes a metric's name or labels",
        "metric",
        r"(?:renam|replac)\w+ [^.]{0,120}\bmetrics?\b(?![- ]server)|\bmetrics?\b[^.]{0,120}(?:renamed|replaced|changed (?:from|to))"
        r"|(?:remov|drop|chang)\w+ [^.]{0,60}(?:labels?|names?|buckets?|units?)\b[^.]{0,90}metric|metric[^.]{0,60}no longer",
    ),
    _removal(40, "removes a command", r"(?:sub-?)?commands?|phases?|kubectl \w+"),
    _rule(
        40,
        "renames a setting or command",
        "renam",
        r"renam\w+ [^.]{0,90}\b(?:flag|field|label|annotation|gate|command|option|api|plugin)s?\b"
        r"|\b(?:flag|field|label|annotation|gate|command|option|api|plugin)s?\b[^.]{0,90}renamed",
    ),
    _rule(
        40,
        "removes a deprecated feature",
        "remov,drop",
        rf"{_REMOVES} (?:the )?(?:\S+ )?deprecated|deprecated [^.]{{0,90}}{_WAS_REMOVED}",
    ),
)

_BUG_FIX = re.compile(
    r"(?:[\w -]{0,40}: )?(?:this (?:pr )?)?(?:fix|resolv|bug ?fix|correct|prevent|avoid|ensur|improv|restor)"
)
_NOVELTY = re.compile(r"(?:[\w -]{0,40}: )?(?:add|introduc|implement|creat|(?:a |one )?new\b|allow|support|expos)")
_OPT_IN = re.compile(
    r"\ballow|\bcan (?:now |be )|\bfields?\b|\bapis?\b|support|endpoint|metric|\boptions?\b|\bflag\b|\blets\b"
)
_TURNED_ON = re.compile(r"(?:enabl\w+|\bon|active)(?: \S+){0,4} by default")
_MAX_THEME = 500  # A longer note with no PR is an essay on a release's themes.
_HARMLESS = re.compile(
    r"\b(?:remov|drop)\w+ (?:\S+ ){0,3}?(?:warning|log(?:s|ging)?\b|message|restriction|limitation|need|requirement|check"
    r"|duplicate|redundant|unnecessary|dependenc|comment|typo|doc|usage|use of)|no user[- ](?:visible|facing) (?:impact|change)"
)
_EVENT_CUES = (
    "remov",
    "drop",
    "delet",
    "longer",
    "renam",
    "replac",
    "lock",
    "uncondition",
    "always",
    "default",
    "set to",
)
_NOUNS = {"flag": "flag", "gate": "feature gate", "metric": "metric", "api": "API", "label": "label", "field": "field"}
_REMOVAL_IMPACTS = {"flag": 95, "gate": 90, "api": 85, "label": 65, "field": 60, "metric": 45}
_CLI_IMPACT = 55
_NAMES_SHOWN = 2


def find_breakage(change: Change, plain_text: str, text: str, components: Sequence[str]) -> Breakage | None:
    """The worst that a note tells of. `text` is its plain text in lower case, on one line and without backticks."""
    statements = read_statements(change, plain_text) if any(cue in text for cue in _EVENT_CUES) else []
    if named := max(_named_breakages(statements), default=None):
        return named
    if (not change.prs and len(text) > _MAX_THEME) or "no user-visible" in text:
        return None
    is_fix, is_new = _BUG_FIX.match(text), _NOVELTY.match(text)
    for rule in _RULES:
        if (rule.in_fixes or not is_fix) and any(cue in text for cue in rule.cues):
            match = rule.pattern.search(text)
            if match is None or (is_new and not _is_removal(rule) and not _tightens(text)):
                continue
            if _is_removal(rule) and _HARMLESS.search(text):
                continue
            if set(components) == {"kubectl"}:
                return rule.breakage._replace(impact=min(rule.breakage.impact, _CLI_IMPACT))
            return rule.breakage
    if "by default" in text and not is_fix and _TURNED_ON.search(text) and not _OPT_IN.search(text):
        return Breakage(35, "turns a feature on by default")
    return None


def _tightens(text: str) -> bool:
    return "validation" in text[:60] or "breaking change" in text or "previous behavio" in text


def _is_removal(rule: _Rule) -> bool:
    return "remov" in rule.cues


def _named_breakages(statements: Sequence[Statement]) -> Iterator[Breakage]:
    """One for each kind of step that breaks users of an identifier, with the names in its reason."""
    groups: dict[tuple[int, str, str], list[str]] = {}
    for statement in statements:
        if weighed := _weigh(statement):
            groups.setdefault((*weighed, _NOUNS[statement.category]), []).append(statement.name)
    for (impact, verb, noun), names in groups.items():
        names = list(dict.fromkeys(names))
        more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
        shown = (", " if more else " and ").join(names[:_NAMES_SHOWN])
        yield Breakage(impact, f"{verb} {noun}{'s' if len(names) > 1 else ''} {shown}{more}")


def _weigh(statement: Statement) -> tuple[int, str] | None:
    step, category = statement.step, statement.category
    if step in ("removed", "renamed") and not statement.guessed:
        impact = _REMOVAL_IMPACTS[category]
        if category == "flag" and not SERVERS.intersection(statement.components):
            impact = _CLI_IMPACT if statement.components else 60
        return impact, "removes" if step == "removed" else "renames"
    if step == "locked" and category == "gate":
        return 70, "locks"
    if step == "default-changed" and category in ("flag", "field"):
        return 75 if SERVERS.intersection(statement.components) else 60, "changes the default of"
    return None
