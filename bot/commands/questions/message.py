"""A short message, taken apart into the things that it names, its cues, and the words that are left."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from bot.commands.arguments import names_version, split_subject
from bot.commands.command import LookupContext
from bot.commands.questions.cues import (
    CUE_WORDS,
    CUES_BY_STEMS,
    LONGEST_CUE,
    NO_CUES,
    OF_TROUBLE,
    PLAIN_STEMS,
    PLAIN_WORDS,
    PROGRAMS,
    SHORTHAND,
    Cue,
)
from bot.model.projects import PROVIDERS
from bot.model.version import TypedVersion, looks_like_version, parse_version
from bot.render.reply import Claim
from bot.search.index import SearchIndex
from bot.search.off_topic import is_everyday
from bot.search.terms import stem

PLACE = "@"  # Stands among the words where a version or a cluster was named.

_MOST_WORDS = 30
_LONGEST = 360  # In characters.
_JOINERS = re.compile(r"->|=>|→|(?<=\d)(?:\.\.+|-)(?=v?1\.\d)")
_VERSUS = re.compile(r"(?<=\d) v\.? (?=v?1\.\d)")
_LISTED_VERSIONS = re.compile(r"(?<=\d)[/,](?=v?1\.\d)")
_APOSTROPHE = re.compile(r"(?:(?<=n)['’]t|['’](?:s|re|ve|ll|d|m))\b")
_NUMBERED = re.compile(r"\b(?:(?:pr|pull request) #?(?=\d)|(cve) (\d{4})[ -](?=\d))", re.I)
_PREFIXED_VERSION = re.compile(rf"(k8s|kubernetes|{'|'.join(PROVIDERS)})-?(v?1\.\d.*)", re.I)
_PUNCTUATION = "()[],.;:!?'‘’`"
_CLOUDS = {"aws": "eks", "amazon": "eks", "gcp": "gke", "google": "gke", "azure": "aks"}
_PROVIDER_OF = {name.lower(): name.lower() for name in PROVIDERS} | _CLOUDS
_PR_DIGITS = 6  # A shorter number may be a port.
_VERBS = frozenset(
    {"is", "are", "am", "was", "were", "do", "does", "did", "has", "have", "can", "could", "will", "would", "should"}
    | {"must", "may", "any", "anything", "isn", "aren", "doesn", "don", "isnt", "arent", "doesnt", "cant"}
)
_PRONOUNS = frozenset({"i", "we", "it", "that", "this", "there", "they"})
_OPEN_WORDS = frozenset({"what", "whats", "which", "when", "whens", "why", "how", "who", "where"})
_APPROVALS = frozenset({"ok", "okay", "fine", "safe", "possible", "allowed", "supported", "compatible"})
_YEAR = re.compile(r"20\d\d")
_CONDITIONS = frozenset({"if", "because", "without"})
_KNOWN_WORDS = sorted(CUE_WORDS | PLAIN_WORDS | _VERBS | _OPEN_WORDS)
_KNOWN_STEMS = frozenset(map(stem, _KNOWN_WORDS))
_KEYWORDS = 2  # Among so few words, only these cues ask something, as in "sidecars stable" and "latest version".
_ASKING_ALONE = (
    Cue.ALPHA, Cue.BETA, Cue.STABLE, Cue.STAGE, Cue.DEPRECATED, Cue.REMOVED, Cue.REPLACEMENT, Cue.SKEW, Cue.BEHIND,
    Cue.NEWEST, Cue.NEXT, Cue.DOWNGRADE, Cue.SKIP, Cue.STEP, Cue.SUPPORT, Cue.ENDED, Cue.RELEASED, Cue.MOVE, Cue.OURS,
)  # fmt: skip
_OPENING = 3  # Further in, "when" and "which" mostly open a clause.
_USES_OF_A_TYPO = 3  # The notes have typos too, but seldom the same one more often.
_ANY_TYPO_FROM = 5  # In a shorter word, only two swapped letters count as a typo.


class Asked(NamedTuple):
    """The lookup that answers a message, and what the message asks of its result."""

    command: str  # As a user would type it.
    claim: Claim | None = None
    negated: bool = False  # It asks the opposite, as "is 1.31 EOL" does of "supported".
    fact_only: bool = False  # What is asked may differ from the claim, so the fact goes without a Yes or No.
    yes_or_no: bool = False  # Otherwise the claim only picks the fact to open with.


@dataclass(slots=True)
class Message:
    text: str
    index: SearchIndex
    words: list[str] = field(default_factory=list)  # In lower case, with typos in cue words mended.
    spelt: list[str] = field(default_factory=list)  # The same words as they were typed.
    places: dict[int, str] = field(default_factory=dict)  # The versions and clusters, by their position in `words`.
    subjects: list[str] = field(default_factory=list)  # `#123` or `CVE-2025-1234`.
    provider: str = ""
    cues: dict[Cue, list[int]] = field(default_factory=dict)  # The positions of each cue's words.
    stray: set[int] = field(default_factory=set)  # The positions of words that a second reading passes over.
    last_clause: int = 0  # The position at which it begins.

    @property
    def named(self) -> list[str]:
        """The versions and clusters, in order."""
        return list(dict.fromkeys(self.places.values()))

    @property
    def versions(self) -> dict[str, TypedVersion]:
        return {word: typed for word in self.named if (typed := parse_version(word))}

    @property
    def clusters(self) -> list[str]:
        return [word for word in self.named if not parse_version(word)]

    @property
    def programs(self) -> dict[str, str]:
        """The program that each word names, or helps to name."""
        found = {self.words[at]: name for cue, name in PROGRAMS.items() for at in self.cues.get(cue, ())}
        if self.says("(?:kube-)?api[- ]?server"):
            found |= {self.words[at]: "kube-apiserver" for at in self.cues[Cue.SERVER]}
        return found | {word: word for word in self.words if word == "kubeadm"}

    @property
    def ends(self) -> list[str]:
        """An upgrade's start and target. A cluster is the start; else "from" and "to" decide, or else their age."""
        versions, clusters = list(self.versions), self.clusters
        if clusters:
            return [clusters[0], *(versions[-1:] or clusters[1:2])]
        if len(versions) > 2:  # A stop on the way is named too.
            versions.sort(key=lambda word: self.versions[word].version)
            return [versions[0], versions[-1]]
        before = [self.words[at - 1] if at else "" for at in self.places]
        if {"from", "to"}.isdisjoint(before) and not self.has(Cue.DOWNGRADE):
            return sorted(versions, key=lambda word: self.versions[word].version)
        is_reversed = len(before) == 2 and (before[1] == "from" or (before[0] == "to" and before[1] != "to"))
        return versions[::-1] if is_reversed else versions

    def has(self, *cues: Cue) -> bool:
        return not self.cues.keys().isdisjoint(cues)

    def says(self, pattern: str) -> bool:
        """For the few meanings that hang on a word's ending or on its neighbour."""
        return re.search(rf"(?<!\S)(?:{pattern})(?!\S)", " ".join(self.words)) is not None

    def topic(self, understood: Collection[Cue]) -> dict[int, str]:
        """The words, by position, that are neither plain nor among those cues."""
        taken = {at for cue in understood for at in self.cues.get(cue, ())} | self.places.keys() | self.stray
        return {at: word for at, word in enumerate(self.words) if at not in taken and not self._is_plain(word)}

    def asked_topic(self, understood: Collection[Cue]) -> dict[int, str]:
        """The topic without the words that set the scene, as in "our chart has batch/v1beta1, will it apply on 1.30".

        The last clause must ask about what came before it. That is for a message whose names leave no doubt.
        """
        topic, last_words = self.topic(understood), self.words[self.last_clause :]
        has_cue = any(at >= self.last_clause for cue in understood for at in self.cues.get(cue, ()))
        refers_back = PLACE not in last_words or not {"it", "that", "they"}.isdisjoint(last_words)
        if not (self.is_question and has_cue and refers_back) or self.has(*OF_TROUBLE):
            return topic
        return {at: word for at, word in topic.items() if at >= self.last_clause or not word.isalpha()}

    def everyday_words(self) -> dict[int, str]:
        """Words with no cue that name nothing in Kubernetes, as "boss" does, and that are not what is asked about."""
        objects = {at + 1 for at in self.cues.get(Cue.WORKS, ())}  # As in "does 1.33 support arm".
        return {
            at: word
            for at, word in self.topic(list(Cue)).items()
            if _YEAR.fullmatch(word) or (is_everyday(word, self.index) and at not in objects)
        }

    def _is_plain(self, word: str) -> bool:
        return (
            stem(word) in PLAIN_STEMS
            or word in _VERBS
            or word in _PROVIDER_OF
            or self.index.vocabulary.is_ignored(word)
        )

    def command(self, *words: str) -> str:
        """A command that ends with the provider, if one was named. A cluster has a provider of its own."""
        is_of_clusters = self.clusters and not any(map(parse_version, words))
        return " ".join([*words, "on", self.provider] if self.provider and not is_of_clusters else words)

    @property
    def asks_if_amiss(self) -> bool:
        """As "is it risky" does. In "roll back if it goes wrong", the trouble is only a reason."""
        if self.has(Cue.ALLOWED):
            return False
        condition = next((at for at, word in enumerate(self.words) if word in _CONDITIONS and at), len(self.words))
        return self.says("too") or any(at < condition for cue in OF_TROUBLE for at in self.cues.get(cue, ()))

    @property
    def is_symptom(self) -> bool:
        """That Jobs work on 1.34 is no answer to "why do jobs fail on 1.34"."""
        if self.says(r"(?:stop\w*|lost|quit) (?:in|on|after|when)|did \w+ stop working"):
            return True
        return self.says(r"why|how (?:to|do|can)|fail\w*|reject\w*|refus\w*|not \w+ing")

    @property
    def is_keywords(self) -> bool:
        """Most searches are such words, which name and ask nothing, so no route needs to look at them."""
        names_something = self.places or self.subjects or self.provider or not all(map(str.isalpha, self.words))
        asks_by_cue = self.has(*_ASKING_ALONE) if len(self.words) <= _KEYWORDS else bool(self.cues)
        return not (asks_by_cue or names_something or self.is_question or self.says("plans?|roadmap|clusters"))

    @property
    def is_question(self) -> bool:
        opens_with_verb = not _VERBS.isdisjoint(self.words[:1])
        return opens_with_verb or self.asks_yes_or_no or "?" in self.text or not _OPEN_WORDS.isdisjoint(self.words)

    @property
    def asks_yes_or_no(self) -> bool:
        """A choice, as in "alpha or beta", and a negative question have no clear yes or no."""
        words = self.words[:-2] if self.words[-2:] == ["or", "not"] else self.words
        if not words or "or" in words or "not" in words:
            return False
        if words[0] in _VERBS and words[1:2] != ["you"]:
            return True
        if 0 in self.cues.get(Cue.NEWEST, ()) or words == [PLACE, "latest"]:
            return False  # "Newest 1.34?" asks for a patch.
        is_open = not _OPEN_WORDS.isdisjoint([*words[:_OPENING], words[-1]]) or words[-1] == "date"
        if is_open or self.says(r"(?:which|what) \w+|how (?:many|much|long|far)"):
            return False
        is_inverted = any(verb in _VERBS and after in _PRONOUNS for verb, after in pairwise(words))
        is_inverted = is_inverted or (self.last_clause > 0 and not _VERBS.isdisjoint(words[self.last_clause :][:1]))
        is_bare = not self.provider and all(word == PLACE or self._is_plain(word) for word in words)
        is_asked = ("?" in self.text and not is_bare) or "if" in words or "whether" in words
        is_terse = self.says(f"{PLACE} (?:still )?(?:affected|vulnerable)")
        return (
            is_inverted
            or is_asked
            or is_terse
            or words[0] in _APPROVALS
            or words[-1] in (*_APPROVALS, "yet", "anymore")
        )


def read_message(text: str, context: LookupContext) -> Message | None:
    """None for a text that is too long for a question, or that has a search's own syntax."""
    if "\n" in text or '"' in text or len(text) > _LONGEST or len(text.split()) > _MOST_WORDS:
        return None
    message = Message(text, context.snapshot.index)
    if not text.replace(" ", "").isalpha():
        text = _LISTED_VERSIONS.sub(" and ", _JOINERS.sub(" to ", _APOSTROPHE.sub("", text)))
        text = _VERSUS.sub(" vs ", text)
        text = _NUMBERED.sub(lambda found: f"cve-{found[2]}-" if found[1] else "#", text)
    ends_clause = False
    for token in text.split():
        if ends_clause:
            message.last_clause = len(message.words)
        ends_clause = token.endswith((",", ".", ";"))
        word = token.strip(_PUNCTUATION)
        prefixed = None if context.cluster(word) else _PREFIXED_VERSION.fullmatch(word)
        for part in prefixed.groups() if prefixed else filter(None, [word]):
            _add(message, part, context)
    if any(":" in word for word in (*message.words, *message.named)):  # A filter, or a line from a log.
        return None
    _find_cues(message)
    # In "1.28 to 1.30 without touching 1.29", the words before the third version say to leave it out.
    if len(message.versions) == 3 and "without" in message.words:
        message.cues.setdefault(Cue.SKIP, []).extend(range(message.words.index("without"), max(message.places)))
    return message


def _add(message: Message, spelt: str, context: LookupContext) -> None:
    word = SHORTHAND.get(spelt.lower(), spelt.lower())
    if subject := _subject(word):
        message.subjects.append(subject)
        return
    index = message.index
    is_known = stem(word) in _KNOWN_STEMS or index.vocabulary.is_ignored(word) or bool(index.english.uses(word))
    is_known = is_known or index.frequency(stem(word)) > _USES_OF_A_TYPO
    # A near miss of a cluster's name counts too, so that the lookup can say which cluster was meant.
    is_cluster = context.cluster(word) or (not (is_known or looks_like_version(word)) and names_version(word, context))
    if is_cluster or parse_version(word):
        message.places[len(message.words)] = word
        word = PLACE
    elif word in _PROVIDER_OF:
        message.provider = _PROVIDER_OF[word]
    elif word.isalpha() and not is_known:
        word = _mended(word)
    message.words.append(word)
    message.spelt.append(spelt)


def _subject(word: str) -> str | None:
    if word.isalpha() or (word.isdigit() and len(word) != _PR_DIGITS):
        return None
    name = split_subject(word)[0]
    return f"#{name}" if isinstance(name, int) else name


def _mended(word: str) -> str:
    """The cue word or plain word that is one typo away, if there is one."""
    from rapidfuzz import distance, process  # Slow to import, and most messages have no typo.

    near = [found for found, _, _ in process.extract(word, _KNOWN_WORDS, scorer=distance.OSA.distance, score_cutoff=1)]
    swapped = [found for found in near if sorted(found) == sorted(word)]
    others = [found for found in near if found[0] == word[0] and len(word) >= _ANY_TYPO_FROM]
    return next(iter(swapped + others), word)


def _find_cues(message: Message) -> None:
    stems, start = [word if word in NO_CUES else stem(word) for word in message.words], 0
    while start < len(stems):
        ends = range(min(start + LONGEST_CUE, len(stems)), start, -1)
        end = next((end for end in ends if tuple(stems[start:end]) in CUES_BY_STEMS), start + 1)
        for cue in CUES_BY_STEMS.get(tuple(stems[start:end]), ()):
            message.cues.setdefault(cue, []).extend(range(start, end))
        start = end
