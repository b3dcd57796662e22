"""What a sentence says has happened to the identifiers in one of its noun phrases.

A phrase counts only as the object or the subject of the verb, so "removed the need for --x" says nothing of --x.
"""

import re
from typing import NamedTuple

from bot.analysis.noun_phrases import NAME, NounPhrase
from bot.model.lifecycle import Step
from bot.model.version import MINOR_PATTERN

_ADVERBS = r"(?:(?:now|also|then|thus|therefore|being|been|all|both|[a-z]+ly) )*"
_IS = rf"(?:is|are|was|were|got|(?:has|have) {_ADVERBS}been|now) {_ADVERBS}"
_WILL = rf"(?:will|would|to|may|might|could) {_ADVERBS}be {_ADVERBS}"
_GONE = r"(?:(?:deprecated|disabled) and )?(?:removed|dropped|deleted|retired)\b"
_REFUSED = (
    r"(?:available|supported|accepted|served|recognized|valid|specified|exposed|emitted|exported|collected|reported"
    r"|added|applied)\b"
)
_MOVED = r"(?:changed|increased|decreased|reduced|raised|lowered|bumped|updated|switched)"
_MATURES = r"(?:graduat|promot|mov|advanc|upgrad)(?:e|es|ed|ing)"
_TO = r"(?:from \S+ )?(?:to|as) (?:be |the )?"
_GA = r"(?:ga|stable|generally available|general availability)\b"

# What may follow a subject, by the claim that it makes.
_PREDICATES: dict[str, str] = {
    "removed": rf"{_IS}(?:{_GONE}|no longer {_REFUSED}|turned off(?! by))|no longer exists?|removed\b"
    rf"|will no longer be {_REFUSED}|(?:{_IS}gone|can no longer be (?:used|passed))(?= ?$)"
    rf"|(?:can no longer|cannot) be specified(?= via| in component)",
    "announced": rf"(?:(?:is|are) \w+ )?{_WILL}(?:deprecated and )?{_GONE}"
    r"|(?:(?:is|are) )?(?:targeted|scheduled|slated|planned|marked) for removal",
    "deprecated": rf"{_IS}(?:(?:marked|considered) (?:as )?)?§?deprecated\b",
    "renamed": rf"{_IS}renamed\b|renamed(?= to)",
    "replaced": rf"{_IS}(?:replaced|superseded) (?:by|with)|becomes(?= §)|->",
    "locked": rf"(?:{_IS}|{_WILL})?(?:locked\b|(?:unconditionally|always|permanently) enabled|enabled unconditionally)"
    r"|can(?: no longer|not) be (?:disabled|turned off)",
    "ga": rf"(?:{_IS}|has |have )?{_MATURES} {_TO}{_GA}|{_IS}(?:in |marked (?:as )?)?{_GA}(?! since)|to {_GA}",
    "beta": rf"(?:{_IS}|has |have )?{_MATURES} {_TO}beta\b|{_IS}(?:in |a )?beta\b(?! since)|to beta\b",
    "on": rf"(?:{_IS}|{_WILL})?(?:enabled|(?:turned |switched )?on) by default",
    "off": rf"(?:{_IS}|{_WILL})?(?:disabled|(?:turned |switched )?off) by default"
    rf"|{_IS}(?:reverted|demoted|moved back) to alpha",
    "default": rf"(?:now defaults?|will (?:now )?default|(?:{_IS}|{_WILL})defaulted|defaults? now) to"
    rf"|default (?:value )?(?:{_IS}|has )?{_MOVED}|default (?:value )?is now"
    rf"|(?:will {_ADVERBS}be|is now) set to(?= (?:true|false) (?:from|in|starting|as)| \S+ by default)",
    "added": rf"{_IS}(?:(?:re-?)?added|introduced|restored)\b(?! to the (?:list|default))",
}
_PREDICATE = re.compile(r"(?<![^ ])(?:" + "|".join(f"(?P<{claim}>{rule})" for claim, rule in _PREDICATES.items()) + ")")
_CLAUSE_START = re.compile(r"(?:^|[,;:]|\b(?:and|but|so|that|now|also|deprecated|support (?:for|of))|^(?:the )?§\w+)$")
_SUPPORT_VIA = re.compile(r"(?:^|: )support for [a-z ]{1,40} (?:via|using|through)$")
_CLAUSE_END = re.compile(
    r"(?<![^ ])(?:[;:]|because|when|if|so|while|unless|where|once|until|whether|(?:since|as) (?:the|it|this|they|§)"
    r"|(?:,|and|but) (?:the(?! (?:\w+ )?(?:gate|feature)\b)|this(?! gate)|its|their|a|an|all|users|you|we|§\S+))"
    r"(?![^ ])"
)
_COORDINATED = re.compile(r"(?:,|\band|\bbut)(?: (?:it|they|thus|now|(?:the|this) (?:\w+ )?gate(?: option)?))? $")
_RELATIVE = re.compile(r"(?:, )?(?:that|which) ")
_MODIFIER = re.compile(r"(?:,|and|in|of|for|on|from|to|used|except) ")
_FINITE = re.compile(r"\b(?:is|are|was|were|has|have|will|would|can|should|must|may|not|never|that|which)\b")

# After these words a verb is advice, a wish or a denial.
_HEDGES = ("to", "not", "longer", "will", "must", "should", "please", "can", "may", "manually", "then", "that")
_UNSURE = "".join(f"(?<!{word} )" for word in _HEDGES)
# What may precede an object.
_VERBS: dict[str, str] = {
    "removed": rf"{_UNSURE}(?:remov(?:e|es|ed)|drop(?:s|ped)?|delete[sd]?|retire[sd]?|^removing|^removal of)"
    r"(?: (?:the )?support (?:for|of))?|no longer (?:supports|accepts|serves|exposes)"
    r"|to no longer (?:support|accept|expose)",
    "announced": r"(?:will|plan to) (?:remove|drop)(?: support for)?",
    "deprecated": rf"{_UNSURE}deprecat(?:e|es|ed|ing)(?: (?:the )?(?:support|use) (?:for|of))?|deprecation (?:of|for)",
    "renamed": rf"{_UNSURE}renam(?:e|es|ed|ing)(?: from)?",
    "replaced": rf"{_UNSURE}replace[sd]?",
    "locked": r"lock(?:s|ed)?",
    "matured": rf"{_MATURES}|mark(?:s|ed)?",
    "on": rf"{_UNSURE}(?:(?:re-)?enabl(?:e|es|ed|ing)|turn(?:s|ed)? on)",
    "off": rf"{_UNSURE}(?:disabl(?:e|es|ed)|turn(?:s|ed)? off)|by disabling",
    "default": r"default (?:\w+ )?(?:of|for)",
    "changed": r"(?:chang|increas|decreas|reduc|rais|updat)(?:e|es|ed)|(?:bump|lower|switch)(?:s|es|ed)?",
    "added": rf"{_UNSURE}(?:(?:re-?)?add(?:s|ed|ing)?(?: back)?|introduc(?:e|es|ed|ing)|restore[sd]?)",
}
_VERB = re.compile(r"(?<![^ ])(?:" + "|".join(f"(?P<{claim}>{rule})" for claim, rule in _VERBS.items()) + ")$")
_CHANGES = re.compile(rf"\b(?:{_VERBS['changed']}|is now|set)\b")
_CONDITION = re.compile(r"(?:^|[,:] )(?:if|when|unless)\b[^:;]*$")
# An object ends here. Before any other word, the name only describes what went: "removed --x validation".
_OBJECT_END = re.compile(
    r"$|[,;:]|(?:and|from|for|in|of|on|as|since|because|which|that|to|with|by|after|along|at|used|now|[a-z]+ly|use|->)"
    r"(?![^ ])"
)
_ELSEWHERE = re.compile(
    r"(?:from|in) (?:\S+ ){0,5}?(?:\S*manifests?|files?|/\S+|\S+\.(?:sh|env|conf|yaml)|default|scripts?|help|docs?"
    r"|documentation|examples?|output|tests?|list|your|templates?|usage)(?![^ ])"
)
_RESTRICTED = re.compile(
    r"(?:when|while|where|only|with|together|in (?:a mixture|combination|conjunction)|by default"
    r"|(?:(?!\band\b)[^,;]){0,80}\b(?:if|unless))\b"
)
_MINOR = re.compile(r"(?:\S+ ){0,3}?(?:in|from|of|with|by|after) (?:\S+ ){0,2}?" + MINOR_PATTERN)
_NEW_VALUE = re.compile(r"(?:^|\b(?:to|is now) )§?(?!(?:the|a|an|be|match|use|from|to|in|for|of)\b)([^\s,;:]+)")
_STAGE = re.compile(rf"\b{_TO}(?:(?P<ga>{_GA})|(?P<beta>beta)\b|(?P<deprecated>§?deprecated))")
_DEFAULT_FOLLOWS = re.compile(r"(?:(?:in|on|for) \S+ )?by default")
_OFF_FOLLOWS = re.compile(r"(?:\S+ ){0,4}(?:false|off|disabled)\b")
# How far from the phrase a word may stand and still belong to it, in characters.
_NEAR_BEFORE = 40
_NEAR_AFTER = 80


class Claim(NamedTuple):
    step: Step
    value: str | None = None
    minor: int | None = None  # The minor that the sentence gives for a removal.
    future: bool = False  # A removal that is only announced.


def object_claims(phrase: NounPhrase) -> list[Claim]:
    """What the verb before the phrase does to it."""
    verb = _VERB.search(phrase.before, max(len(phrase.before) - _NEAR_BEFORE, 0))
    kind, after = verb.lastgroup if verb else None, phrase.after
    if kind in ("removed", "announced"):
        is_whole_object = _OBJECT_END.match(after) and not _CONDITION.search(phrase.before)
        return _removal(after, kind == "announced") if is_whole_object else []
    if kind in ("default", "changed"):
        return _changed_default(phrase, kind)
    if kind == "matured":
        stage = _STAGE.search(after[:_NEAR_AFTER])
        return _claims_of(stage.lastgroup or "", "") if stage else []
    if kind in ("on", "off"):
        outright = "gate" in phrase.words and not after and phrase.before in ("enabled", "disabled")
        return _claims_of(kind, "") if outright or _DEFAULT_FOLLOWS.match(after) else []
    if kind is None:
        return [Claim("added")] if "new" in phrase.words and _CLAUSE_START.search(phrase.before[-_NEAR_BEFORE:]) else []
    return _claims_of(kind, after) if kind in ("added", "locked") or _OBJECT_END.match(after) else []


def subject_claims(phrase: NounPhrase) -> list[Claim]:
    """What the verbs after the phrase say of it, up to where another subject takes over."""
    end = _CLAUSE_END.search(phrase.after, 1)
    clause = phrase.after[: end.start()] if end else phrase.after
    claims = []
    for predicate in _PREDICATE.finditer(clause):
        kind, before = predicate.lastgroup or "", clause[: predicate.start()]
        after = phrase.after[predicate.end() :].lstrip()
        if not _has_same_subject(before):
            continue
        near = max(len(phrase.before) - _NEAR_BEFORE, 0)
        is_subject = _CLAUSE_START.search(phrase.before, near) or _SUPPORT_VIA.search(phrase.before)
        if kind not in ("removed", "announced"):
            # "…to beta and enabled by default" goes on from an object too. A relative clause tells of the past.
            if (is_subject or (before and kind in ("on", "off", "locked"))) and not _RELATIVE.match(before):
                claims += _claims_of(kind, after)
        elif is_subject and not _CONDITION.search(phrase.before):
            claims += _removal(after, kind == "announced")
    return claims


def _has_same_subject(before: str) -> bool:
    """Whether the words between a phrase and a verb leave the phrase as that verb's subject."""
    if not before or _COORDINATED.search(before, max(len(before) - _NEAR_BEFORE, 0)):
        return True
    if _RELATIVE.match(before):
        return not before.endswith(("that ", "which ", "not ", "be "))
    return bool(_MODIFIER.match(before)) and not _FINITE.search(before) and not before.endswith("be ")


def _removal(after: str, future: bool) -> list[Claim]:
    if _ELSEWHERE.match(after) or _RESTRICTED.match(after):  # "Removed from the docs", or "removed when idle".
        return []
    minor = _MINOR.match(after)
    future = future or "future" in after[:25] or "next release" in after[:25]
    return [Claim("removed", minor=int(minor[1]) if minor else None, future=future)]


def _changed_default(phrase: NounPhrase, kind: str) -> list[Claim]:
    """ "Changed the default of X to 5", "the default for X is now 5" or "changed X's default to 5"."""
    if kind == "changed":
        says_so = "default" in phrase.words or phrase.after.startswith("default")
    else:
        says_so = bool(_CHANGES.search(phrase.before[-_NEAR_BEFORE:]) or _CHANGES.search(phrase.after[:_NEAR_AFTER]))
    if not says_so:
        return []
    value = _NEW_VALUE.search(f" {phrase.after}")
    return [Claim("default-changed", value[1] if value else None)]


def _claims_of(kind: str, after: str) -> list[Claim]:
    """`kind` is a key of _PREDICATES or _VERBS, and `after` is the words that follow the verb."""
    match kind:
        case "on" | "off":
            return [Claim("default-changed", "true" if kind == "on" else "false")]
        case "default":
            value = _NEW_VALUE.search(after)
            return [Claim("default-changed", value[1] if value else None)]
        case "locked":
            return [Claim("locked", "false" if _OFF_FOLLOWS.match(after) else None)]
        case "replaced":
            return [Claim("renamed", "replaced")] if NAME in after or not after else []
        case "added" | "beta" | "ga" | "deprecated" | "renamed":
            return [Claim(kind)]
    return []
