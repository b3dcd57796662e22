"""Reads what a note says has happened to the flags, gates, metrics, APIs, labels and fields that it names.

`noun_phrases.py` finds the names in a sentence, and `grammar.py` what the verbs do to them. This settles what kind of
thing each name is, whose it is, and what replaces it.
"""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.analysis.components import (
    CONFIG_GROUPS,
    labelled_components,
    named_components,
    prefix_component,
)
from bot.analysis.grammar import Claim, object_claims, subject_claims
from bot.analysis.mentions import category_of, without_exceptions
from bot.analysis.noun_phrases import COMMAND, NAME, NOUNS, NounPhrase, find_noun_phrases, split_words
from bot.analysis.phrases import has_any
from bot.analysis.text import NoteText, plain, sentences
from bot.model.analysis import Statement
from bot.model.change import Change
from bot.model.lifecycle import Category, Event, Step, maturity
from bot.model.topics import PROGRAMS, SERVERS
from bot.model.version import Version

_NAMELIKE = re.compile(r"[`_]|--|[a-z][A-Z]|/v\d|\.io/|flag|gate|[A-Z]{2}[a-z]")
_CUES = (
    "remov", "drop", "delet", "retir", "longer", "deprecat", "renam", "replac", "supersed", "lock", "uncondition",
    "always", "default", "set to", "turned", "add ", "adds", "added", "adding", "introduc", "new ", "restor", "beta",
    " ga ", "to ga", "now ga", "is ga", "as ga", "stable", "general", "->", "becomes", "to alpha", "abled the",
    " gone",
)  # fmt: skip
# "The gate will be removed" refers back to a name.
_REFERS_BACK = re.compile(
    r"\b(?:the|this|these) (?:corresponding |associated )?(gate|flag|metric)(?= (?:is|are|was|w|ha))"
)
_SUCCESSOR = re.compile(r"(?:\b(?:use|using|favou?r of|to|by|with|becomes|as)|->)$")
_SUCCESSION = re.compile(
    r"\b(?:use|using|favou?r of|(?:migrate|switch|convert|renamed) to|(?:replac|supersed)\w+ \w+)$"
)
_STANDS_IN = re.compile(r"instead|(?:can|should) (?:now )?be used")
_OWNER = re.compile(r"\b(?:from|for|in|of|to|on) ((?:(?:the|both|and|,|commands?|(?:kube|cloud-)\S+)(?: |$))+)")
_SUBCOMMAND = re.compile(r"(?:from|for|in) (?:the )?§?([a-z|/-]+)(?: (?:sub)?commands?\b|$| ;)")
_OTHER_PROGRAM = re.compile(
    r"\be2e|\btest|-gen\b|kube-up|\bscripts?\b|\.sh\b|\bbinary\b|federation|kubefed|hyperkube|kubemark|kube-dns"
    r"|\betcd\b(?! ?[-_])|addon|heapster|autoscaler:"
)
_CALLED_GATE = re.compile(r"gate (?:\w+ ){1,2}renamed from$|the gate (?:\w+ ){1,3}removed|removed from (?:the )?gate")
_OLD_NAME_KEPT = re.compile(r"deprecat|alias|accepted|\bstill\b|backwards?[- ]compat|continue")
_OPENS_WITH_FIX = re.compile(r"(?:[\w` -]{0,40}: )?(?:fix|resolv)")
_OPENS_WITH_ADDED = re.compile(r"(?:[\w` -]{0,40}: )?(?:add|introduc)")
_REVERT = re.compile(r"\W*revert", re.I)
_METRIC_LIKE = re.compile(
    r"^(?:apiserver|kubelet|kubeproxy|scheduler|etcd)_|_(?:total|(?:micro|milli)?seconds|bytes|count|info|ratio)$"
)
# Sets of flags that notes call by one name.
_KLOG_FLAGS = (
    "--add-dir-header, --alsologtostderr, --log-backtrace-at, --log-dir, --log-file, --log-file-max-size, "
    "--logtostderr, --one-output, --skip-headers, --skip-log-headers, --stderrthreshold"
)
_FLAG_GROUPS = (
    (re.compile(r"`?\bklog`? flags"), _KLOG_FLAGS),
    (re.compile(r"\binsecure flags"), "--address, --port"),
)
_NOT_NAMES = frozenset({"IPv4", "IPv6", "Deprecated", "apiVersion"})

# Deprecations that name a configuration format by a bare version, or a label only in passing.
_IS_DEPRECATED = r"(?:is|are|has been|have been) (?:(?:now|officially|marked|as) )*deprecated"
_VERSION = r"v\d(?:(?:alpha|beta)\d)?"
_FORMAT = re.compile(
    rf"(?<![\w/.])({_VERSION}) (?:(?:API|config\w*|format|version) )*{_IS_DEPRECATED}"
    rf"|[Dd]eprecate[sd]? (?:the )?({_VERSION}) (?:API|config)"
)
_KEY = r"((?:[a-z0-9-]+\.)*(?:kubernetes|k8s)\.io/(?:[\w.-]*\w)?)"
_KEYS = re.compile(
    rf"\bdeprecated (?:\w+ )?(?:annotation|label)s? (?:\(prefix )?{_KEY}|(?:annotations|labels)\[{_KEY}\]: deprecated"
    rf"|(?:(?P<successor>[\w.]++) replaces the|\bthe) deprecated {_KEY} (?:annotation|label)"
)
_BY_TOPIC = re.compile(rf"(\w+) (?:annotations|labels) {_IS_DEPRECATED}")


def landed_in(change: Change) -> Version | None:
    """The `.0` that first has a change, or else its first patch. None if it never shipped."""
    finals = [release.final for release in change.releases if release.minor not in change.reverted or release.patch]
    return min(finals, key=lambda version: (version.patch > 0, version), default=None)


def read_statements(note: NoteText) -> tuple[Statement, ...]:
    change, text = note.change, note.plain
    may_state = has_any(note.lower, _CUES) and _NAMELIKE.search(text) and not _REVERT.match(text)
    if not may_state or (version := landed_in(change)) is None:
        return ()
    found: dict[tuple[str, Step, tuple[str, ...]], Statement] = {}
    text, excepted = without_exceptions(text)
    for statement in _StatementReader(change, _spell_out_flag_groups(text), version.minor).statements():
        if statement.name in excepted and statement.step in ("removed", "deprecated"):
            continue
        # Several sentences may each tell a part of one step, such as its date and its replacement.
        key = (statement.name, statement.step, statement.commands)
        first = found.setdefault(key, statement)
        found[key] = replace(
            first,
            replacement=first.replacement or statement.replacement,
            value=first.value or statement.value,
            due=first.due or statement.due,
            guessed=first.guessed and statement.guessed,
        )
    steps = {(statement.name, statement.step) for statement in found.values()}
    return tuple(statement for statement in found.values() if not _is_background(statement, steps))


def _is_background(statement: Statement, steps: set[tuple[str, Step]]) -> bool:
    if statement.step == "default-changed" and statement.category != "gate":
        # "The new field is on by default" changes no default that anyone has relied on.
        return any((statement.name, step) in steps for step in ("added", "beta", "ga"))
    # "It was deprecated long ago", said of what the note removes.
    return statement.step == "deprecated" and (statement.name, "removed") in steps and not statement.due


def _spell_out_flag_groups(text: str) -> str:
    if "flags" in text and "--" not in text.partition(".")[0]:
        for group, flags in _FLAG_GROUPS:
            text = group.sub(f"flags {flags}", text)
    return text


class _StatementReader:
    """Reads one note. A sentence may refer to names in the sentences around it, so it keeps all their phrases."""

    def __init__(self, change: Change, text: str, minor: int) -> None:
        self._change = change
        self._text = text
        self._lowered = text.lower()
        self._minor = minor
        self._prefix = prefix_component(text)
        self._phrases: list[NounPhrase] = []

    def statements(self) -> Iterator[Statement]:
        claimed: list[tuple[int, list[Claim]]] = []
        for sentence in sentences(self._text):
            if not _NAMELIKE.search(sentence):
                continue
            previous: list[Claim] = []
            for phrase in find_noun_phrases(self._fill_in_name(split_words(sentence))):
                as_object, as_subject = object_claims(phrase), subject_claims(phrase)
                if not as_object and not as_subject and phrase.before.endswith(" and") and _OWNER.match(phrase.after):
                    as_object = previous  # "removed --a from X and --b from Y"
                claimed.append((len(self._phrases), as_object + as_subject))
                self._phrases.append(phrase)
                previous = as_object
        for index, claims in claimed:
            for claim in claims:
                yield from self._apply(claim, index)

    def _fill_in_name(self, words: list[str]) -> list[str]:
        """Puts the name into "the gate will be removed", where the note has named only one."""
        reference = _REFERS_BACK.search(line := " ".join(words)) if self._phrases else None
        if reference is None or NAME in line[: reference.start()]:
            return words
        noun = reference[1]
        names = {name for known in self._phrases for name in known.names if self._category(name, known) == noun}
        if len(names) != 1:
            return words
        return f"{line[: reference.end()]} {NAME}{names.pop()}{line[reference.end() :]}".split()

    def _apply(self, claim: Claim, index: int) -> Iterator[Statement]:
        phrase = self._phrases[index]
        for position, name in enumerate(phrase.names):
            category = self._category(name, phrase)
            gives_a_value = claim.step == "default-changed" and claim.value not in ("true", "false")
            if gives_a_value and category == "gate" and "gate" not in phrase.words:
                category = "field"  # A gate is only ever true or false.
            if category is None or name in _NOT_NAMES:
                continue
            statement = Statement(_spelled(name, category), category, claim.step, value=claim.value)
            if claim.step in ("removed", "deprecated", "renamed"):
                statement = replace(
                    statement, value=None, replacement=self._successor(index, position, category, claim)
                )
            if settled := self._settle(statement, claim, phrase):
                yield settled

    def _settle(self, statement: Statement, claim: Claim, phrase: NounPhrase) -> Statement | None:
        """Corrects the step from the rest of the note, and adds whose identifier it is. None drops the statement."""
        category = statement.category
        if claim.step == "removed" and category in ("field", "label") and _OPENS_WITH_FIX.match(self._lowered):
            return None  # The bug was that objects lost it.
        is_for_later = claim.minor > self._minor if claim.minor else claim.future
        if claim.step == "removed" and is_for_later:
            statement = replace(statement, step="deprecated", due=claim.minor)
        elif claim.step == "renamed":
            if statement.replacement is None:
                return None
            if category == "flag" and (claim.value == "replaced" or _OLD_NAME_KEPT.search(self._lowered)):
                statement = replace(statement, step="deprecated")

        if category == "gate":
            return self._settle_gate(statement, phrase)
        if category in ("api", "label"):  # These can be turned on or off, but have no other value and no lock.
            has_a_value = statement.step == "default-changed" and statement.value not in ("true", "false")
            return None if has_a_value or statement.step == "locked" else statement
        return self._with_owners(statement, phrase)

    def _settle_gate(self, statement: Statement, phrase: NounPhrase) -> Statement:
        is_off = statement.step == "default-changed" and statement.value == "false"
        if is_off and _OPENS_WITH_ADDED.match(self._lowered):
            statement = replace(statement, step="added")  # It is new, so it was never on.
        if self._is_about("kubeadm"):  # These two have gates of their own.
            statement = replace(statement, components=("kubeadm",))
        elif self._prefix == "client-go":
            statement = replace(statement, components=("client-go",))
        called_gate = "gate" in phrase.words or _CALLED_GATE.search(phrase.before) or _CALLED_GATE.search(phrase.after)
        return replace(statement, guessed=not called_gate)

    def _with_owners(self, statement: Statement, phrase: NounPhrase) -> Statement | None:
        owners = self._owners(phrase)
        components = tuple(dict.fromkeys(owner.partition(" ")[0] for owner in owners))
        if statement.category != "flag":
            return replace(statement, components=components)
        if self._prefix == "kubeadm" and (components != ("kubeadm",) or self._names_server(phrase)):
            return None  # kubeadm has changed what it passes to a component, which still has the flag.
        return replace(statement, components=components, commands=tuple(owner for owner in owners if " " in owner))

    def _category(self, name: str, phrase: NounPhrase) -> Category | None:
        """What a name is, by its shape and by the nouns beside it."""
        shape, nouns = category_of(name), phrase.words & NOUNS
        if shape == "label" and "plugin" in phrase.words:  # A provisioner has the shape of a label.
            return None
        if shape in ("flag", "api", "label"):
            return shape
        if shape == "metric":
            is_metric = "metric" in nouns or (not nouns and ("metric" in self._lowered or _METRIC_LIKE.search(name)))
            return "metric" if is_metric else None
        if "gate" in nouns:
            return "gate" if name.isalnum() and not name.islower() else None
        if name.islower() and "." not in name and (nouns & {"flag"} or ("option" in nouns and "-" in name)):
            return "flag"
        if "field" in nouns or (shape == "field" and nouns <= {"option", "flag"}):
            return "field"
        if shape == "gate" and nouns <= {"option", "flag"}:
            return "field" if "option" in nouns else "gate"
        return None

    def _successor(self, index: int, position: int, category: Category, claim: Claim) -> str | None:
        """The name in a following phrase that replaces this one. In two lists of equal length, names pair up."""
        old = self._phrases[index]
        cue = _SUCCESSOR if claim.step == "renamed" else _SUCCESSION
        following = self._phrases[index + 1 : index + 4]
        if old.after.startswith("->") and following and following[0].names == old.names:
            return None  # A table of new names also lists those that stay.
        new = next((new for new in following if not set(new.names) & set(old.names)), None)
        if new is None or len(new.names) not in (1, len(old.names)):
            return None
        pointed = cue.search(new.before[-30:]) or _STANDS_IN.match(new.after)
        name = new.names[position if len(new.names) > 1 else 0]
        alike = category_of(name) == category_of(old.names[position]) or self._category(name, new) == category
        return _spelled(name, category) if pointed and alike else None

    def _owners(self, phrase: NounPhrase) -> tuple[str, ...]:
        """The programs or commands that the phrase, its sentence, the note or else its labels point to."""
        from_whom = _OWNER.search(phrase.after.partition(NAME)[0].partition(" ;")[0])  # "…from the kubelet"
        owners = _programs(sorted(phrase.words)) + _programs(from_whom[1].split() if from_whom else ())
        if not owners:
            owners = self._implied_owners(phrase)
        if owners in (["kubectl"], ["kubeadm"]):
            owners = self._commands(owners[0], phrase) or owners
        # "kubectl run" says more than "kubectl" does.
        with_a_command = {owner.partition(" ")[0] for owner in owners if " " in owner}
        return tuple(owner for owner in dict.fromkeys(owners) if owner not in with_a_command)

    def _implied_owners(self, phrase: NounPhrase) -> list[str]:
        nearby = f"{self._lowered[:40]} {phrase.before} {phrase.after[:60]}"
        if not self._prefix and _OTHER_PROGRAM.search(nearby):
            return []
        if subject := _sole(_programs(phrase.before.split()[:3])):
            return subject
        if self._prefix:
            return [self._prefix]
        if ", ".join(phrase.names) == _KLOG_FLAGS:
            return [*sorted(SERVERS), "kubectl"]
        return _sole(named_components(self._text)) or _sole(labelled_components(self._change))

    def _commands(self, program: str, phrase: NounPhrase) -> list[str]:
        if short := _SUBCOMMAND.match(phrase.after):
            return _programs([f"{program}{COMMAND}{short[1]}"]) if not short[1].startswith("kube") else []
        in_sentence = _programs(f"{phrase.before} {phrase.after}".split())
        found = [name for name in in_sentence if " " in name] or _programs(split_words(self._text))
        return [name for name in found if name.startswith(f"{program} ")]

    def _is_about(self, component: str) -> bool:
        return self._prefix == component or named_components(self._lowered) == (component,)

    def _names_server(self, phrase: NounPhrase) -> bool:
        return bool(set(named_components(f"{phrase.before} {phrase.after}")) - {"kubeadm", "kubectl"})


def _programs(words: Sequence[str]) -> list[str]:
    """The programs and commands among some words, with `kubeadm init/join` as two."""
    found = []
    for word in words:
        stem, _, last = word.rpartition(COMMAND)
        if stem:
            found += [f"{stem.replace(COMMAND, ' ')} {choice}" for choice in re.split(r"[/|]", last)]
        elif word in PROGRAMS:
            found.append(word)
    return found


def _sole(components: Sequence[str]) -> list[str]:
    """The one program among them, or nothing if there are several to choose from."""
    programs = list(dict.fromkeys(name for name in components if name.partition(" ")[0] in PROGRAMS))
    return programs if len(programs) == 1 else []


def _spelled(name: str, category: Category) -> str:
    if category == "flag" and not name.startswith("--"):
        return f"--{name}"
    if category == "gate":
        return name[0].upper() + name[1:]
    if category == "field" and name.isalnum() and name[1:2].islower():
        return name[0].lower() + name[1:]  # As YAML spells it, where the note has Go's spelling.
    return name.lstrip(".")


def worded_deprecations(changes: Sequence[Change]) -> Iterator[Event]:
    """Of configuration formats, which notes name by a bare version, and of labels that they only call deprecated."""
    topics: dict[str, Change] = {}
    for change in changes:
        version = landed_in(change) if "eprecate" in change.text and change.prs else None
        if version is None:
            continue
        text = " ".join(plain(change.text).replace("`", "").split())
        group = None if "output" in text else CONFIG_GROUPS.get(prefix_component(text) or "")  # A group of its own.
        if group and (found := _FORMAT.search(text)):
            old = found[1] or found[2]
            newer = [each for each in re.findall(rf"\b{_VERSION}\b(?!\.\d)", text) if maturity(each) > maturity(old)]
            successor = f"{group}/{newer[0]}" if newer else None
            yield Event(f"{group}/{old}", "api", "deprecated", version, change.url, (), successor, change=change.id)
        for topic in _BY_TOPIC.findall(text):
            topics.setdefault(topic.lower(), change)
        for match in _KEYS.finditer(text):
            key = match[1] or match[2] or match[4]
            # "The AppArmor annotations are deprecated" dates a key that only a later note spells out.
            first = next((topics[word] for word in key.split(".")[:2] if word in topics and word != "beta"), change)
            dated = first is not change or bool(match[2])
            event = Event(key, "label", "deprecated", landed_in(first) or version, first.url, change=first.id)
            yield replace(event, replacement=match["successor"], exact=dated)
