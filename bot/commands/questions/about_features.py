"""Questions that name a feature, an API, a flag or a metric."""

import re
from itertools import product

from bot.commands.command import LookupContext
from bot.commands.questions.cues import Cue
from bot.commands.questions.message import PLACE, Asked, Message
from bot.model.reference import Feature
from bot.render.reply import Claim
from bot.reports.availability import API_VERSION, lifecycles_called
from bot.search.feature_names import feature_called, feature_described, gate_spelt, is_gate_shaped
from bot.search.finder import find
from bot.search.history import letters

_STAGES: dict[Cue, Claim] = {Cue.STABLE: "stable", Cue.BETA: "beta", Cue.ALPHA: "alpha"}
_BECOMING: dict[Claim, Claim] = {"alpha": "became alpha", "beta": "became beta", "stable": "became stable"}
_OF_A_STAGE = (*_STAGES, Cue.STAGE, Cue.ON, Cue.OFF)
_OF_AN_END = (Cue.DEPRECATED, Cue.REMOVED, Cue.REPLACEMENT)
_OF_USE = (Cue.WORKS, Cue.RELEASED, Cue.READY, Cue.ALLOWED, Cue.FINE, Cue.SAFE, Cue.ENDED, Cue.REFUSED)
_UNDERSTOOD = (*_OF_A_STAGE, *_OF_AN_END, *_OF_USE, Cue.MUST, Cue.OURS, Cue.NO_LONGER, Cue.CEASE, Cue.DATE)
# These say what sort of thing is named, and are no part of its name.
_SORTS = re.compile(
    r"(?:feature|gate|flag|option|arg|argument|api|apiversion|kind|resource|object|manifest|metric|cluster)s?"
    r"|feature-gate|bec[oa]mes?|made|introduced|added|considered|least|turn|enable|set|pass"
)
_SORTS_OF_VALUE = re.compile(r"(?:volume|plugin|driver|mode|type|admission|controller|proxy|kube-proxy|in-tree)s?")
_AROUND_A_NAME = 2  # In words.
# Whether a person may do without a thing is not whether Kubernetes has done away with it.
_GIVING_UP = "(?:i|we|to) (?:just |safely )?(?:remove|drop|delete|unset|stop|migrate|move)"
_TURNING_ON = r"enabling|(?:can|could|possible|able) (?:\S+ ){0,2}(?:enable|be enabled|turn(?:ed)? (?:\S+ ){0,3}on)"
_LEAVING = "(?:past|beyond|leave|left|out of)"
_KEP = re.compile(r"kep[- ]?\d{1,5}")


def about_identifier(message: Message, context: LookupContext) -> Asked | None:
    """A bare name, or a name with a word such as "removed", is a search. That shows its history and its notes."""
    has_cue = message.has(*_OF_AN_END, *_OF_USE, *_STAGES)
    is_asked = (has_cue and (message.is_question or message.named)) or (message.is_question and message.named)
    is_asked = is_asked or (message.is_question and message.says(r"\S+/v\d\w*") and not message.is_symptom)
    is_asked = is_asked or (has_cue and message.says("(?:last|first) (?:version|release)"))
    if not (is_asked or message.has(Cue.REPLACEMENT)) or len(message.versions) > 1 or len(message.clusters) > 1:
        return None
    understood = (*_UNDERSTOOD, Cue.BREAK, Cue.MOVE, Cue.NEWEST)
    name = _identifier(message, message.topic(understood), context)
    if name is None and message.named:
        asked = message.asked_topic(understood)
        is_exact = any(not word.isalpha() for word in asked.values())
        name = _identifier(message, asked, context) if is_exact else None
    # "Pod replacement" is a topic, since nothing replaces a Pod.
    if name is None or not (is_asked or any(each.events for each in lifecycles_called(context.catalog, name.split()))):
        return None
    # In "is the beta Ingress API gone", the kind alone would be answered for its newest version.
    if message.has(*_STAGES) and message.has(*_OF_AN_END) and "/" not in name:
        return None
    claim, negated = _claim(message)
    # No source says whether a flag is required, or whether a provider lets its users set it.
    may_be_barred = name.startswith("--") and message.has(Cue.ALLOWED) and _is_managed(message, context)
    # A version that is named beside a cluster is where the cluster is going.
    where = message.versions or message.clusters
    fact_only = message.has(Cue.MUST) or may_be_barred or message.says(_GIVING_UP)
    return Asked(" ".join(["works", name, *where]), claim, negated, fact_only)


def _is_managed(message: Message, context: LookupContext) -> bool:
    return bool(message.provider) or any(watch.provider for watch in context.watches if watch.name in message.clusters)


def _identifier(message: Message, topic: dict[int, str], context: LookupContext) -> str | None:
    """The one API, flag, metric or value that is all of the message's topic, in the words that `works` takes."""
    words = [word for word in topic.values() if not _SORTS.fullmatch(word)]
    # In "--feature-gates=SomeGate=true" it is the gate that is asked about, and search knows that form.
    if not words or any(word.startswith("--feature-gates=") for word in words):
        return None
    if flag := next((word.partition("=")[0] for word in words if word.startswith("--")), None):
        return _flag(flag, [word for word in words if not word.startswith(flag)], message, context)
    if any("_" in word or "/" in word for word in words):  # A metric or an API, and where it is looked for.
        words = [word for word in words if word not in message.programs]
    if api_version := next(filter(API_VERSION.fullmatch, words), None):
        return _api(api_version, [word for word in words if word != api_version], message, context)
    # A gate may share its name with a kind, and tells more.
    if _gate_among(message, topic):
        return None
    if message.says("flag") and lifecycles_called(context.catalog, [f"--{words[0]}"]):
        return _flag(f"--{words[0]}", words[1:], message, context)
    if kind := _kind(words, message, context):
        is_statement = not (message.is_question or message.has(Cue.REPLACEMENT))
        return None if is_statement or message.is_symptom or message.says("my|our") else kind
    name = "".join(word for word in words if not _SORTS_OF_VALUE.fullmatch(word))
    found = lifecycles_called(context.catalog, [name]) if name else []
    # Kinds were tried above, and "pod security admission" is not about Pods.
    is_kind = any(each.category == "api" for each in found)
    return name if found and not is_kind and not message.has(*_STAGES) else None


def _flag(flag: str, others: list[str], message: Message, context: LookupContext) -> str | None:
    """The other words must be its program, or its command."""
    programs = list(dict.fromkeys(message.programs.values()))
    command = [word for word in others if word not in message.programs]
    if len(programs) > 1 or (command and not programs):
        return None
    name = " ".join([flag, *programs, *command])
    found = lifecycles_called(context.catalog, name.split())
    if command:
        return name if any(each.command == name.partition(" ")[2] for each in found) else None
    # Search says more about a flag that no reference has, unless one minor is asked about.
    return name if found or (message.named and message.asks_yes_or_no) else None


def _api(api_version: str, others: list[str], message: Message, context: LookupContext) -> str | None:
    """The other words must be its kind, or the first word of its group, as in "flowcontrol v1beta3"."""
    if not others:
        name = api_version if "/" in api_version else ""
    elif kind := _kind(others, message, context):
        name = f"{api_version} {kind}"
    else:
        name = f"{''.join(others)}/{api_version}"
    return name if name and lifecycles_called(context.catalog, name.split()) else None


def _kind(words: list[str], message: Message, context: LookupContext) -> str | None:
    """In the singular or the plural, in one word or several, or by a short name such as `pdb`."""
    index = message.index
    typed = index.analyzer.words(" ".join(words))
    names = {letters("".join(words))}
    for span, others in index.vocabulary.synonyms(typed):
        names.update(map(letters, others.values()) if len(span) == len(typed) else ())
    kinds = {each.name.partition(" ")[2] for each in context.catalog.lifecycles if each.category == "api"} - {""}
    for kind in sorted(kinds):
        singular = kind.lower()
        if names & {singular, f"{singular}s", f"{singular}es", f"{singular[:-1]}ies"}:
            return kind
    return None


def about_feature(message: Message, context: LookupContext) -> Asked | None:
    # "Disable node ports" and "seccomp default" are searches.
    asks_of_default = message.has(Cue.ON, Cue.OFF) and (
        message.is_question or message.named or message.says("by default")
    )
    asks_of_arrival = _needs_gate(message) or message.says("yet|can (?:i|we) use|available")
    asks_of_stage = message.has(*_STAGES, Cue.STAGE) or asks_of_default or asks_of_arrival
    asks_of_use = message.is_question and (message.has(*_OF_USE) or message.says("when"))
    if not (asks_of_stage or asks_of_use or message.has(Cue.DEPRECATED, Cue.REMOVED) or message.named):
        return None
    if len(message.named) > 1 or message.is_symptom:
        return None
    topic = {at: word for at, word in message.topic(_UNDERSTOOD).items() if not _SORTS.fullmatch(word)}
    if not topic or any(word.startswith("-") for word in topic.values()):
        return None
    name = _feature_name(message, topic, loosely=asks_of_stage and not message.has(*_OF_AN_END))
    # A program may be part of the name, as in "kubelet tracing", or only say where the feature is.
    without_programs = {at: word for at, word in topic.items() if word not in message.programs}
    if name is None and without_programs and without_programs != topic:
        name = _feature_name(message, without_programs, loosely=False)
    if name is None:
        return None
    claim, negated = _claim(message)
    if message.says("gates?|feature-gates?") and claim in ("removed", "works"):
        negated = claim == "works"
        claim = "gate removed"
    # A provider decides which gates its users may set.
    fact_only = _is_managed(message, context) and claim in ("can be turned off", "can be turned on")
    # A feature that is stable has also reached beta.
    fact_only = fact_only or message.says(f"{_GIVING_UP}|(?:least|reach\\w*) (?:alpha|beta)")
    if claim in _BECOMING and message.says(f"(?:bec[ao]me|did .*(?:go|graduate)|went) .*in {PLACE}"):
        claim = _BECOMING[claim]
    return Asked(" ".join(["feature", name, *message.named]), claim, negated, fact_only)


def about_ungated_feature(message: Message, context: LookupContext) -> Asked | None:
    """Where no note says that a thing with no gate is deprecated, the note that made it stable is the best answer."""
    places = message.topic(_UNDERSTOOD)
    topic = " ".join(message.words[min(places) : max(places) + 1]) if places else ""
    if not (message.asks_yes_or_no and message.has(Cue.DEPRECATED) and topic.replace(" ", "").isalpha()):
        return None
    if not find(message.index, f"{topic} deprecated").weak:
        return None
    promotions = find(message.index, f"{topic} GA")
    return (
        Asked(f"search {topic} GA")
        if promotions.total and not promotions.weak and promotions.order != "closest"
        else None
    )


def _feature_name(message: Message, topic: dict[int, str], loosely: bool) -> str | None:
    """A description will do to ask for a stage. Whether something is gone is answered only for a feature's own name,
    since "the AppArmor annotation" and "in-tree Azure disks" went while features of like names are stable.
    """
    index, words = message.index, " ".join(message.spelt[at] for at in _with_words_between(message, topic))
    if _KEP.fullmatch(words.lower()) or (message.says("kep") and words.isdigit()):
        return f"KEP-{words.lower().removeprefix('kep').strip(' -')}"
    with_cues = " ".join(message.spelt[min(topic) : max(topic) + 1])  # As in "pod security admission".
    with_word_before = f"{message.words[min(topic) - 1]} {words}" if min(topic) else words  # As in "in place resize".
    readings = dict.fromkeys([words, with_cues, with_word_before])
    feature = _gate_among(message, topic) or next(
        filter(None, (feature_called(each, index) for each in readings)), None
    )
    if feature is None and is_gate_shaped(words, index):
        return words if message.has(*_OF_A_STAGE) and message.is_question else None  # The lookup says it is unknown.
    if feature is None and loosely:
        feature = feature_described(words, index)
    return feature.gate if feature else None


def _with_words_between(message: Message, topic: dict[int, str]) -> list[int]:
    """A word that is plain elsewhere counts within a name, as in "topology aware routing"."""
    cued = {at for cue in _UNDERSTOOD for at in message.cues.get(cue, ())} | message.places.keys()
    return [
        at for at in range(min(topic), max(topic) + 1) if at not in cued and not _SORTS.fullmatch(message.words[at])
    ]


def _gate_among(message: Message, topic: dict[int, str]) -> Feature | None:
    """A gate's name may begin or end with cue words, as in "cluster trust bundles". The longest name wins."""
    for before, after in product(range(_AROUND_A_NAME, -1, -1), repeat=2):
        words = message.spelt[max(min(topic) - before, 0) : max(topic) + 1 + after]
        if feature := gate_spelt("".join(words), message.index, typos=before == after == 0):
            return feature
    return None


def _needs_gate(message: Message) -> bool:
    is_needed = message.has(Cue.MUST) and message.says("gate|feature-gate|feature flag|enable|turn")
    return is_needed or message.says("gated")


def _claim(message: Message) -> tuple[Claim, bool]:
    """What is asked of the thing, and whether its opposite is."""
    # An end comes first, since a name may hold one of the other cues, as "seccomp default" does.
    if message.has(Cue.DEPRECATED):
        return "deprecated", False
    if message.has(Cue.REMOVED, Cue.BREAK, Cue.CEASE) or (message.has(Cue.ENDED) and not message.has(Cue.REFUSED)):
        return "removed", False
    if message.says("without (?:\\S+ ){0,3}(?:gates?|feature-gates?|flags?)"):
        return "on by default", False
    if message.says("locked"):
        return "can be turned off", True
    if message.says(_TURNING_ON):
        return "can be turned on", False
    if message.says(f"{_LEAVING} beta"):
        return "stable", False
    if message.has(Cue.OFF) and message.has(Cue.ALLOWED):
        return "can be turned off", False
    if _needs_gate(message) or message.has(Cue.OFF):
        return "on by default", True
    if stage := next((claim for cue, claim in _STAGES.items() if message.has(cue)), None):
        return stage, message.says(f"{_LEAVING} alpha")
    if message.has(Cue.ON) or message.says(f"on (?:in|on|for) {PLACE}"):
        return "on by default", False
    asks_if_mature = message.has(Cue.SAFE, Cue.READY) and not message.says("usable")
    return ("stable" if asks_if_mature else "works"), message.has(Cue.REFUSED)
