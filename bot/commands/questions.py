"""The command that answers a question about a version, a cluster, a CVE or a PR.

A question is recognised by a cue, and only if it has no topic besides: "what breaks in 1.35" is a report, while
"what breaks cgroups in 1.35" stays a search. Word order is free.

A short message, taken apart into what it is about and the words that are left.

Questions about how far a feature has got.

The polite words around a command.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.commands.arguments import split_subject
from bot.commands.command import Lookup, LookupContext
from bot.model.projects import PROVIDERS
from bot.model.version import TypedVersion, Version, minor_name, parse_version
from bot.render.answer import Answer, code, notice
from bot.search.described_features import matches

_MOST_WORDS = 30
_JOINERS = re.compile(r"->|→|(?<=\d)\.\.+(?=[v\d])")
_APOSTROPHE = re.compile(r"(?:n't|'(?:s|re|ve|ll|d|m))\b")
_PROVIDERS = tuple(name.lower() for name in PROVIDERS)
_NUMBERED = re.compile(r"\b(?:pr|pull request|cve) ")


@dataclass(slots=True)
class Slots:
    words: list[str] = field(default_factory=list)  # In lower case, with `@` where a version or cluster stood.
    versions: dict[str, TypedVersion] = field(default_factory=dict)  # By the word that was typed.
    clusters: list[str] = field(default_factory=list)
    subjects: list[str] = field(default_factory=list)  # `#123` or `CVE-2025-1234`.
    provider: str = ""


def read_slots(text: str, is_cluster: Callable[[str], object]) -> Slots | None:
    """None for a text that is too long for a question, or that has a search's own syntax."""
    if "\n" in text or '"' in text or len(text) > 12 * _MOST_WORDS:
        return None
    text = _APOSTROPHE.sub("", _JOINERS.sub(" to ", text.lower()))
    words = _NUMBERED.sub(lambda name: "cve-" if name[0] == "cve " else "#", text.replace("pr #", "#")).split()
    if len(words) > _MOST_WORDS:
        return None
    slots = Slots()
    for word in filter(None, (word.strip("()[],.;:!?'*") for word in words)):
        if typed := parse_version(word):
            slots.versions[word] = typed
            slots.words.append("@")
        elif name := _subject(word):
            slots.subjects.append(name)
        elif is_cluster(word):
            slots.clusters.append(word)
            slots.words.append("@")
        elif word in _PROVIDERS:
            slots.provider = word
        else:
            slots.words.append(word)
    return slots


def _subject(word: str) -> str | None:
    if word.isalpha() or (word.isdigit() and len(word) != 6):  # A shorter number may be a port.
        return None
    name = split_subject(word)[0]
    return f"#{name}" if isinstance(name, int) else name


_LONGEST = 300  # Anything longer was pasted, and its words are not ours to drop.
_HELLO = r"(?:hi+|hey+|hello|hiya|howdy|yo|greetings|good (?:morning|afternoon|evening|day)|morning)"
_WHOM = r"(?: (?:there|all|team|folks|everyone|bot|@?k8snotes))?"
_THANKS = (
    r"(?:(?:many |ok,? |great,? )?thanks(?: a lot| so much| again| in advance)?"
    r"|thank you(?: (?:very|so) much)?|thx|ty|cheers)"
)
_PLEASE = r"(?:please|pls|plz)"
_EMOJI = r"(?::[\w+-]{1,30}:|[\U0001F300-\U0001FAFF\u2600-\u27BF\ufe0f])"
_OPENING = re.compile(
    rf"(?:(?:(?:{_HELLO}|{_THANKS}){_WHOM}|{_PLEASE}|quick question|(?:can|could|would) you(?: run)?|{_EMOJI})"
    r"(?:[,.!:]*\s+(?:- )?|[,!]+))+",
    re.I,
)
_CLOSING = re.compile(rf"(?:[,\s]+(?:{_THANKS}|{_PLEASE}|{_EMOJI})[.!?]*)+$", re.I)
_SMALL_TALK = re.compile(
    rf"(?:(?:(?:{_HELLO}|{_THANKS}){_WHOM}|{_PLEASE}|{_EMOJI}|ok(?:ay)?|cool|great|nice|perfect|awesome|got it|bye"
    r"|good (?:night|bot|job)|how are you|(?:that|this) (?:help(?:s|ed)|works|worked|did it)|lol|appreciate it"
    r"|(?:that['’]?s |that (?:is|was) )?(?:very |really |super )?(?:helpful|useful)"
    r"|makes sense|sounds good|will do)[,.!?\s]*){1,6}",
    re.I,
)


def is_small_talk(text: str) -> bool:
    return len(text) <= _LONGEST and _SMALL_TALK.fullmatch(text) is not None


def without_greetings(text: str) -> str:
    opening = _OPENING.match(text[:_LONGEST])
    text = text[opening.end() :] if opening else text
    if len(text) > _LONGEST or "\n" in text or text.lower().startswith(("search ", "check ")):
        return text
    return _CLOSING.sub("", text)


async def _greet(rest: str, context: LookupContext) -> Answer:
    return notice("👋 Ask about a release or paste an error, or say ", code("help"), " for examples.")


GREETING = Lookup("greeting", "", "", _greet)


# Words that give a question no topic.
_PLAIN = frozenset(
    """
    a about actually after against ahead all already also am amazon an and any anyone anything are around as at aware
    azure be been before being between big biggest both but by can cluster clusters could current currently date day
    days did do does doing done during each else ever every exactly expect first fleet for from get gets getting give
    go goes going gone good google got had happen happens has have having here how i if important in into is it its
    just k8s know kube kubernetes last left let line list long longer look looking main major many me might minor more
    most much must my need needs next no not now of off on once one ones only or other our out over patch patches plan
    planning please prod production quick really release released releases right run running runs s see ship shipped
    ships should show since so some something soon staging still stuff summary sure tell than that the their them then
    there these they thing things think this those till to today tomorrow tonight top until up upstream us use used
    uses using version versions vs want was way we week weekend went were what whats when where whether which while
    who why will with within without wo wondering worth would yet you your
    anybody anymore expected heard lately people recently reported seen
    """.split()  # noqa: SIM905
)
_BUNDLED = re.compile(
    r"\b(?:etcd|coredns|pause|cni|cri-tools|crictl|golang|kustomize|dependencies"
    r"|go(?= version)|(?<=version of )go)\b"
)
_MOVING = (
    r"upgrad\w+|updat(?:e|ing)|mov(?:e|ing)|bump\w*|jump\w*|migrat\w+|switch\w*|roll(?:ing)?|go(?:ing)? (?:to|from)"
)
_SPAN = re.compile(
    r"\b(?:after|since) (?:(?:an?|the|our|we|i) )?(?:upgrad|updat|mov|go|went|bump)\w* (?P<what>(?:\S+ ){0,2}?)"
    r"(?:v?1\.\d[\w.+-]* ?)?(?:to|->|→) ?v?1\.\d\S*",
    re.I,
)
_UPGRADED = (*_PROVIDERS, "node", "nodes", "control", "plane", "kubelet", "kubelets")
_STABLE = r"ga|stable|graduat\w+|generally available|promoted"
_TURNED_ON = r"(?:on|enabled) by default|turn(?:s|ed)? on"
_FIXED = (
    r"fix\w*|patched|affect\w*|impact\w*|vulnerable|exposed|hit|safe|includ\w+|contains?|backport\w*|land(?:ed|s)?"
    r"|resolved|mitigated|worry|care|risk|lack\w*|missing"
)


class _Kind(NamedTuple):
    cue: str
    command: Callable[[Slots, str, LookupContext], str | None]
    company: str = ""  # Other words that are no topic in a question of this kind.
    stray: int = 0  # How many words of a topic it may have all the same.


def command_for(text: str, context: LookupContext) -> str | None:
    """The command as a user would type it, or None if the text is a search."""
    slots = read_slots(text, context.cluster)
    if slots is None:
        return None
    said = " ".join(slots.words)
    if slots.subjects:
        return _about_subject(slots, said, context)
    if "@" not in slots.words and not (context.watches and _OURS & set(slots.words)):
        asks = re.search(_NEWEST, said) and not _topic(said, "latest|newest|supported|maintained|stable")
        return "release" if asks else None
    for kind in _KINDS:
        if not re.search(rf"(?<![\w-])(?:{kind.cue})(?![\w-])", said):
            continue
        topic = _topic(said, f"{kind.cue}|{kind.company}")
        fits = len(topic) <= kind.stray and not any(_is_asked_about(word, said) for word in topic)
        if fits and (command := kind.command(slots, said, context)):
            return command
    return _trouble_on_the_way(text, slots, said, context)


def _trouble_on_the_way(text: str, slots: Slots, said: str, context: LookupContext) -> str | None:
    """A symptom after an upgrade is a search of that upgrade's range, which has the target's regressions too."""
    span = _SPAN.search(text)
    if not span or any(":" in word for word in slots.words):
        return None
    upgraded = _topic(span["what"].lower(), "|".join(map(re.escape, (*_UPGRADED, *slots.clusters))))
    symptom = " ".join(f"{text[: span.start()]} {text[span.end() :]}".split()).strip(" ,:")
    ends = [(word, typed.version) for word, typed in slots.versions.items() if word in span[0].lower()]
    if len(ends) == 1:
        before = Version(ends[0][1].minor - 1)
        ends.insert(0, (before.line, before))
    # In "after upgrading istio to 1.24", and in a version whose notes were not read, there is no range to search.
    if upgraded or len(ends) != 2 or any(version.minor not in context.catalog.notes_up_to for _, version in ends):
        return None
    (start, earlier), (target, later) = ends
    if earlier >= later or not _topic(said, rf"{_MOVING}|{_HARM}|break\w*|broken?|chang\w+|wrong"):
        return None
    return f"search from:{start} to:{target} {symptom} after upgrade"


def _is_asked_about(word: str, said: str) -> bool:
    """Rather than the version, which is its own in "istio 1.24" and only the setting in "is swap safe in 1.34"."""
    return not word.isalpha() or bool(re.search(rf"\b{word} (?:.*\b(?:in|on|with) )?@", said))


def _topic(said: str, known: str) -> list[str]:
    left = re.sub(rf"(?<![\w-])(?:{known})(?![\w-])", " ", said)
    return [word for word in left.split() if word != "@" and word not in _PLAIN]


def _about_subject(slots: Slots, said: str, context: LookupContext) -> str | None:
    asks_of_fix = re.search(rf"\b(?:{_FIXED})\b", said)
    topic = _topic(said, f"{_FIXED}|explain|details?|info|bug|regression|vulnerability|change|available|severity|bad")
    if len(slots.subjects) > 1 or len(topic) > (2 if asks_of_fix else 0) or not slots.words:
        return None
    if named := [*slots.clusters, *slots.versions]:
        return " ".join(["fixed", *slots.subjects, *named])
    if context.watches and (_OURS & set(slots.words) or re.search(r"\b(?:who|i)\b", said)):
        return f"fixed {slots.subjects[0]}"
    return f"show {slots.subjects[0]}"


def _upgrade(slots: Slots, said: str, context: LookupContext) -> str | None:
    versions = sorted(slots.versions, key=lambda word: slots.versions[word].version)
    ends = [*slots.clusters, *versions]
    if len(slots.clusters) == 1 and len(versions) == 2:  # "prod from 1.33 to 1.34"
        ends = [slots.clusters[0], versions[1]]
    elif len(ends) == 1 and versions:
        version = slots.versions[versions[0]].version
        if re.search(r"\b(?:from|off|leaving) @", said):
            ends.append(minor_name(version.minor + 1))
        elif version.patch and not re.search(_MOVING, said):
            return _risks(slots, said, context)
        else:
            ends.insert(0, _start_for(version, said, context))
    return _on(["upgrade", *ends], slots) if len(ends) in (1, 2) else None


def _start_for(target: Version, said: str, context: LookupContext) -> str:
    """The channel's own cluster if it has just one that is behind, else the newest patch of the minor before."""
    if len(context.watches) == 1 and context.watches[0].version.minor < target.minor and _OURS & set(said.split()):
        return context.watches[0].name
    return str(context.catalog.notes_up_to.get(target.minor - 1) or minor_name(target.minor - 1))


def _risks(slots: Slots, said: str, context: LookupContext) -> str | None:
    moving = re.search(rf"{_MOVING}|@ to @|gotcha|pitfall|scary|surprise|caveat", said)
    if moving and "@" in slots.words and (len(slots.versions) != 1 or slots.clusters or _is_minor(slots)):
        return _upgrade(slots, said, context)
    newest = context.catalog.notes_up_to
    # Whoever asks whether a minor is safe would install its newest patch.
    versions = [str(newest.get(t.version.minor, word)) if t.bare else word for word, t in slots.versions.items()]
    return _on(["risks", *slots.clusters, *versions], slots)


def _is_minor(slots: Slots) -> bool:
    return all(typed.bare for typed in slots.versions.values())


def _release(slots: Slots, said: str, context: LookupContext) -> str | None:
    if slots.clusters or len(slots.versions) != 1:
        return _upgrade(slots, said, context) if slots.versions else None
    (version,) = slots.versions
    if _is_minor(slots) and re.search(rf"\b(?:{_STABLE})\b", said):
        return f"release {version} section:stable"
    if _is_minor(slots) and re.search(rf"\b(?:{_TURNED_ON})\b", said):
        return f"release {version} section:on"
    if re.search(r"\bdeprecat", said):
        return f"release {slots.versions[version].version} section:deprecations"
    return f"release {version}"


def _support(slots: Slots, said: str, context: LookupContext) -> str:
    return _on(["support", *slots.clusters, *slots.versions], slots)


def _safest(slots: Slots, said: str, context: LookupContext) -> str | None:
    """A report's route names the lowest safe patch, with the reason."""
    if not slots.versions or not _is_minor(slots):
        return _risks(slots, said, context)
    command = _upgrade(slots, said, context)
    return command and f"{command} section:route"


def _bundled(slots: Slots, said: str, context: LookupContext) -> str | None:
    named = [*slots.clusters, *slots.versions]
    asks = re.search(r"\b(?:which|what|whats|versions?|bundl\w+|ship\w*|comes?|default)\b", said)
    projects = [name for name in dict.fromkeys(_BUNDLED.findall(said)) if name != "dependencies"]
    # In "etcd 1.2", the version is not Kubernetes'.
    if len(named) != 1 or not asks or any(f"{name} @" in said for name in ("go", "golang", "coredns", "cni")):
        return None
    return " ".join(["bundled", *named, *projects])


def _on(words: Sequence[str], slots: Slots) -> str:
    return " ".join([*words, "on", slots.provider] if slots.provider and slots.versions else words)


_NEWEST = (
    r"\b(?:latest|newest|current)\b.*\b(?:releases?|versions?|patch(?:es)?)\b"
    r"|^(?:which|what) .*\b(?:releases|versions) .*\b(?:supported|maintained)\b"
)
_OURS = frozenset({"we", "our", "us", "my", "clusters", "fleet"})
_HARM = (
    r"problems?|issues?|bugs?|regressions?|cves?|vulnerabilit(?:y|ies)|risks?|trouble|gotchas?|pitfalls?|scary"
    r"|dangerous|concerns?|surprises?|caveats?|nasty|landmines?|showstoppers?|red flags?|horror stories"
)
_KINDS = (
    _Kind(
        _BUNDLED.pattern,
        _bundled,
        r"bundl\w+|comes?|default|kubeadm|images?|built|includ\w+|install\w*|pull\w*|plugins?",
    ),
    _Kind(
        r"eol|eos|end[ -]of[ -](?:life|support)|(?:un)?support(?:ed)?|maintained|maintenance|expir\w+|retired?"
        r"|dead|obsolete|how (?:much )?(?:longer|time)|how long (?:do|can|does|has)"
        r"|(?:still|stops?) (?:get|receiv|be)\w* (?:security )?(?:patche[sd]|fixes|updates)",
        _support,
        r"end\w*|stops?|reach\w*|extended|standard|window|period|dates|los(?:e|ing)|hits?|past|security|near|stay|remain",
    ),
    _Kind(
        r"(?:lowest|minimum|earliest|first|oldest) safe|safest|(?:which|what|best|recommended) (?:@ )?patch",
        _safest,
        rf"{_MOVING}|safe|best|recommend\w*|pick|choose|install|target",
    ),
    _Kind(
        r"break(?:s|ing|ages?)?|removed|removals?|going away|goes away|dropped|watch out|action required|blockers?"
        r"|incompatib\w+|prepare|stops? working|go wrong|(?:need|have) to (?:change|do|know|fix|check)"
        r"|(?:should|must) (?:i|we) (?:change|know|fix|check)",
        _upgrade,
        rf"{_MOVING}|{_HARM}|changes?|changed|apis?|features?|flags|gates|deprecat\w+|known|likely|away|urgent|notes",
    ),
    _Kind(
        rf"{_STABLE}|{_TURNED_ON}|tl;?dr|new|features|highlights|changelog|release notes"
        r"|chang(?:es|ed)|deprecat(?:ed|ions)|diff\w*"
        r"|@ (?:out|released|available)|latest|newest|overview|summar\w+|release date|com(?:e|es|ing) out"
        r"|(?:what|whats)(?: is)? in|added|what (?:was |is |got )?fixed|fixes|fix",
        lambda slots, said, context: None if re.match(r"is .*@ .*stable", said) else _release(slots, said, context),
        rf"{_MOVING}|became|becomes?|comes?|coming|came|brings?|notable|interesting|key|cool|apis?|feature|gates|newly",
    ),
    _Kind(
        r"(?:un)?safe(?:ly)?|known (?:issues?|bugs?|problems?|regressions?)|risky|buggy|secure|production[ -]ready"
        r"|ready for prod(?:uction)?",
        _risks,
        rf"{_MOVING}|{_HARM}|enough|deploy|install",
        stray=1,
    ),
    _Kind(
        rf"{_HARM}|ok(?:ay)?|fine|stable|broken|broke|bad|wrong|avoid|vulnerable|exposed|worry|worried|good|reliable"
        r"|al(?:l )?right|solid|usable|healthy|trust\w*|recommended|hold(?:ing)? off|steer clear|stay away"
        r"|reasons? not",
        _risks,
        rf"{_MOVING}|known|open|security|serious|enough|affect\w*|idea|reason|deploy|install",
    ),
    _Kind(
        rf"{_MOVING}|@ to @|ready for @",
        _upgrade,
        r"path|route|steps|ready|report|checklist|guide|impact|notes|direct\w*|skip",
    ),
)


_STAGE = re.compile(
    r"(?<![\w-])(?:ga|stable|beta|alpha|graduat\w+|generally available|general availability|production[ -]ready"
    r"|(?:enabled|on|off|disabled) by default|(?:status|state|stage|maturity) of|what (?:stage|state)|which kep|kep for"
    r"|(?:available|enabled|ready|supported|out) yet|can (?:i|we) use|ready for prod\w*"
    r"|(?:available|enabled|supported)(?= (?:in|on) @)|available$|feature state)(?![\w-])"
)
_FRAME = frozenset(
    """
    @ a already an and are be became become been by current currently did do does feature finally for gate get go going
    gone got has have i in is it k8s kubernetes made move moved now of on or our promoted reach reached release s since
    still the to version was we went what whats when which will yet
    """.split()  # noqa: SIM905
)
_CLEAR = 0.9  # A runner-up within this share of the best score makes the words ambiguous.


def feature_asked_about(text: str, context: LookupContext) -> str | None:
    """The `feature` command for a question about a stage, if the other words are plainly one gate's."""
    slots = read_slots(text, context.cluster)
    if slots is None or slots.subjects or not _STAGE.search(said := " ".join(slots.words)):
        return None
    words = [word for word in _STAGE.sub(" ", said).split() if word not in _FRAME]
    if not words or any(":" in word or word.startswith("-") for word in words):
        return None
    if named := context.catalog.feature("".join(words)):
        return f"feature {named.gate}"
    if re.fullmatch(r"kep[- ]?\d{1,5}", " ".join(words)):
        return f"feature {' '.join(words).upper()}"
    found = matches(" ".join(words), context.snapshot.index)
    if not found or not found[0].is_certain or not found[0].feature.gate:
        return None
    best, told = found[0], set(found[0].feature.note_ids)
    # One with no KEP or note of its own is the same feature under another name, or a part of it.
    rivals = (match for match in found[1:] if match.feature.title or not told.issuperset(match.feature.note_ids))
    return None if any(rival.score > _CLEAR * best.score for rival in rivals) else f"feature {best.feature.gate}"
