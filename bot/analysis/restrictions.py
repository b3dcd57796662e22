"""Reads what a note says outright of a value, a field or a permission, where the name that holds it stays."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from bot.analysis.components import named_components
from bot.analysis.phrases import has_any
from bot.analysis.statements import landed_in
from bot.analysis.text import plain, sentences
from bot.model.analysis import Restriction, RestrictionOutcome, RestrictionTopic
from bot.model.change import Change
from bot.model.topics import SERVERS

_CUES = (
    "plugin", "volume type", "storage driver", "admission", "mode", "value", "now only", "=", "in-tree", "permission",
    "security",
)  # fmt: skip
# Earlier notes call plugins removed that are still there, or that only left a set-up script.
_FIRST_TRUSTED_MINOR = 19
_ASIDE = re.compile(r" ?\([^()]*\)")
_NAME = r"[`\"']?[A-Za-z][\w-]*[`\"']?"
_NAMES = rf"{_NAME}(?:(?:,| and|, and) {_NAME}){{0,8}}"
_IN_TREE = r"(?:in-?tree )?"
_CHOICES: dict[RestrictionTopic, tuple[tuple[str, ...], re.Pattern[str]]] = {
    "volume type": (
        ("volume", "storage", "kubernetes.io/"),
        re.compile(
            rf"\b{_IN_TREE}(?:volume plugin (?={_NAME} support)|(?:\w+ ){{1,3}}(?:plugin|driver) [`\"]kubernetes\.io/)"
            rf"(?P<after>{_NAME})"
            rf"|(?<![\w-])(?!the |in-?tree )(?P<before>{_NAMES}) {_IN_TREE}"
            r"(?:(?:storage|volume) )+(?:plugin|driver|type)s?",
            re.I,
        ),
    ),
    "admission plugin": (
        ("admission",),
        re.compile(
            rf"admission (?:plugin|controller)s? (?P<after>(?=[`\"']|[A-Z]){_NAMES})"
            rf"|(?<![\w-])(?P<before>(?=[`\"']|[A-Z][a-z]+[A-Z]){_NAMES}) admission (?:plugin|controller)s?"
        ),
    ),
    "proxy mode": (("proxy",), re.compile(rf"(?<![\w-])(?P<before>(?=[`\"']){_NAME}) (?:proxy[ -])?mode\b(?P<after>)")),
}
_ASSIGNED = re.compile(r"`?(--[a-z][\w-]*)=[\"']?([a-z][\w./-]*\w)[\"']?`?(?: (?:flag|option|value|reconciler))?")
_PROVIDER = re.compile(r"in-tree (?:cloud provider for (\w+)|(\w+) cloud provider)")
_PROVIDER_VALUES = {"gcp": "gce"}  # Where the flag's value is not the cloud's name.
_ALL_PROVIDERS = re.compile(r"[Ii]n-tree cloud providers")
_TAKE_CLOUD_PROVIDER = ("kubelet", "kube-controller-manager")
_ADJECTIVES = r"(?:(?:the|deprecated|beta|alpha|legacy|in-?tree|last|remaining|support for) )*"
_ADVERBS = r"(?:(?:now|also|been|\w+ly) )*"
# From a name to its verb: "X, deprecated since 1.21, is", "X support has been", "X which was deprecated … is now".
_IS = rf"^(?: support| in [\w`-]+)?(?:,[^,]*,| which [^,]*?)? (?:is|are|was|were|has|have) {_ADVERBS}"
# Each outcome, with the words before the name in the active voice and those after it in the passive.
_VERBS: tuple[tuple[RestrictionOutcome, re.Pattern[str], re.Pattern[str]], ...] = (
    (
        "refused",
        re.compile(rf"(?:^|: )(?:remove[sd]?|drop(?:s|ped)?) {_ADJECTIVES}$", re.I),
        re.compile(
            rf"{_IS}(?:(?:deprecated and )?removed|no longer (?:supported|accepted|valid)|invalid)\b"
            r"(?! (?:when|if|unless|by default))|^ became non-functional"
        ),
    ),
    (
        "disabled",
        re.compile(rf"(?:^|: )disable[sd]? {_ADJECTIVES}$", re.I),
        re.compile(rf"{_IS}(?:disabled|(?:switched|turned) off) by default"),
    ),
    (
        "deprecated",
        re.compile(rf"(?:^|: )deprecate[sd]? {_ADJECTIVES}$", re.I),
        re.compile(rf"{_IS}(?:going )?deprecated|^(?: in [\w`-]+)? as deprecated"),
    ),
)
_ELSEWHERE = re.compile(r"(?: [a-z]+){0,4}? from (?!Kubernetes|the code)")  # As from the default set of plugins.
_FOR_GOOD = re.compile(
    r"no (?:option|way) to (?:turn|(?:re-?)?enable)|can(?:not| no longer) be (?:turned back|(?:re-?)?enabled)"
    r"|completely|entirely|non-functional|no longer supported"
)
_FLAG = re.compile(r"--[a-z][\w-]*")
_QUOTED = re.compile(r"[`\"']([a-z][\w./-]*)[`\"']")
_ONLY = re.compile(
    r"\bnow only (?:supports?|accepts?|allows?) (?:the (?:default )?values? (?:of )?)?(?=[`\"'])"
    r"|\bonly (?:valid|supported|accepted) values? (?:(?:for|of) [^,]{0,60}? )?(?:is|are) (?:now )?(?=[`\"'])"
)
_OTHERS_INVALID = re.compile(r"(?:All|Any) other values? (?:is|are) (?:now )?(?:invalid|rejected|an error)")
_BLOCKED = re.compile(
    r"\b(?:block|forbid|disallow|reject)\w* (?:(?:setting|using|use of|the) )*`\.?([\w.]+)`(?: fields?)?"
    r"(?: (?:on|in|of) ([^.]*))?"
)
_POD_SECURITY = re.compile(r"pod ?security (?:admission|standard|level)|podsecurity:", re.I)
_SUBRESOURCE = re.compile(r"`([a-z]+/[a-z]+)`")
_REQUIRES = re.compile(r"\b(?<!Previously, )requires? (?:the )?`([a-z]+)` (?:permission|verb)")
_GRANTED = re.compile(r"must be granted ((?:`[a-z:-]+`(?:/| or )?)+) on `([a-z]+)(/[a-z]+)`")


def find_restrictions(changes: Iterable[Change]) -> tuple[Restriction, ...]:
    """Oldest first."""
    found: dict[Restriction, None] = {}
    for change in changes:
        lowered = change.text.lower()
        if not has_any(lowered, _CUES) or change.advisory or change.analysis.developer_only:
            continue
        if (version := landed_in(change)) and change.prs and not lowered.startswith(("revert", "fix", "kubeadm")):
            template = Restriction("flag value", "", "refused", version, change.id)
            for restriction in _read(plain(change.text), template):
                if version.minor >= _FIRST_TRUSTED_MINOR or restriction.outcome == "deprecated":
                    found[restriction] = None
    return tuple(sorted(found, key=lambda each: each.version))


def _read(text: str, template: Restriction) -> Iterator[Restriction]:
    parts = [_ASIDE.sub("", sentence) for sentence in sentences(text)]
    for sentence, following in zip(parts, [*parts[1:], ""], strict=True):
        yield from _choices(sentence, text, template)
        if "--" in sentence or "in-tree" in sentence.lower():
            components = tuple(name for name in named_components(text) if name in SERVERS)
            yield from _flag_values(sentence, following, replace(template, components=components))
        if "`" in sentence:
            yield from _blocked_fields(sentence, template)
            yield from _permissions(sentence, text, template)


def _outcome(sentence: str, phrase: re.Match[str]) -> RestrictionOutcome | None:
    """What the sentence does to the phrase, as its verb's object or subject."""
    before, after = sentence[: phrase.start()], sentence[phrase.end() :]
    if _ELSEWHERE.match(after):
        return None
    return next((outcome for outcome, active, passive in _VERBS if active.search(before) or passive.match(after)), None)


def _choices(sentence: str, text: str, template: Restriction) -> Iterator[Restriction]:
    lowered = sentence.lower()
    for topic, (cues, pattern) in _CHOICES.items():
        if not has_any(lowered, cues):
            continue
        for phrase in pattern.finditer(sentence):
            outcome = _outcome(sentence, phrase)
            if topic == "volume type" and outcome in ("refused", "disabled"):
                # Most in-tree plugins went while their volumes kept working, through a CSI driver.
                if _FOR_GOOD.search(text):
                    outcome = "refused"
                elif outcome == "refused":
                    continue
            for name in re.findall(r"[\w-]+", phrase["before"] or phrase["after"]):
                if outcome and name != "and":
                    yield replace(template, topic=topic, name=name.replace("-", "").lower(), outcome=outcome)


def _flag_values(sentence: str, following: str, template: Restriction) -> Iterator[Restriction]:
    for phrase in _ASSIGNED.finditer(sentence):
        if (outcome := _outcome(sentence, phrase)) and outcome != "disabled":
            yield replace(template, name=phrase[1], outcome=outcome, values=(phrase[2],))
    yield from _cloud_providers(sentence, template)
    yield from _only_values(sentence, following, template)


def _cloud_providers(sentence: str, template: Restriction) -> Iterator[Restriction]:
    """An in-tree cloud provider is a value of `--cloud-provider`, though notes seldom name the flag."""
    flag = replace(template, name="--cloud-provider", components=_TAKE_CLOUD_PROVIDER)
    provider = _PROVIDER.search(sentence)
    if provider and _outcome(sentence, provider) == "refused":
        cloud = (provider[1] or provider[2]).lower()
        yield replace(flag, values=(_PROVIDER_VALUES.get(cloud, cloud),))
    if (providers := _ALL_PROVIDERS.search(sentence)) and _outcome(sentence, providers) == "disabled":
        yield replace(flag, outcome="disabled", values=("external", ""))


def _only_values(sentence: str, following: str, template: Restriction) -> Iterator[Restriction]:
    """Reads "`--a` now only accepts `b`", and "`--a` may be `b`. Any other value is invalid"."""
    if only := _ONLY.search(sentence):
        flags, allowed = _FLAG.findall(sentence, 0, only.end()), _QUOTED.findall(sentence, only.end())
    elif _OTHERS_INVALID.match(following):
        flags, allowed = _FLAG.findall(sentence), _QUOTED.findall(sentence)
    else:
        return
    if "empty" in sentence:
        allowed.append("")
    if allowed:
        yield from (replace(template, name=flag, outcome="limited", values=tuple(allowed)) for flag in flags)


def _blocked_fields(sentence: str, template: Restriction) -> Iterator[Restriction]:
    if (blocked := _BLOCKED.search(sentence)) and _POD_SECURITY.search(sentence) and "no longer" not in sentence:
        places = tuple(word.removesuffix("s") for word in re.findall(r"[a-z]{4,}", (blocked[2] or "").lower()))
        yield replace(template, topic="pod security", name=blocked[1], values=places)


def _permissions(sentence: str, text: str, template: Restriction) -> Iterator[Restriction]:
    if required := _REQUIRES.search(sentence):
        for resource in _SUBRESOURCE.findall(sentence, 0, required.start()):
            yield replace(template, topic="permission", name=resource, values=(required[1],), needed_on=resource)
    elif (granted := _GRANTED.search(sentence)) and "status" in text:  # Writing a status takes a further grant.
        verbs = tuple(re.findall(r"[a-z:-]{3,}", granted[1]))
        yield replace(
            template, topic="permission", name=f"{granted[2]}/status", values=verbs, needed_on=granted[2] + granted[3]
        )
