"""Reads what one note says has happened to the identifiers that it names.

The names that a note spares: "all but `--a`", "only `--a` is kept".

Deprecations that a note words without the shape of an identifier as its verb's subject or object.
"""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.analysis.components import (
    CONFIG_GROUPS,
    PROGRAMS,
    SERVERS,
    labelled_components,
    named_components,
    prefix_component,
)
from bot.analysis.grammar import Claim, object_claims, subject_claims
from bot.analysis.mentions import COMMAND, NAME, NOUNS, Mention, category_of, find_mentions, split_words
from bot.analysis.phrases import has_any
from bot.analysis.text import NoteText, plain, sentences
from bot.model.analysis import Statement
from bot.model.change import Change
from bot.model.lifecycle import Category, Event, Step, maturity
from bot.model.version import Version

_NAME = r"`[\w./-]{1,80}`|--[a-z][\w-]{0,80}"
_NAMES = rf"(?:{_NAME})(?:(?:,| and|, and) (?:{_NAME})){{0,8}}"
_EXCEPTION = re.compile(
    rf",? (?:except(?: for)?|other than|apart from|but not|with the exception of) (?:the )?({_NAMES}),?"
    rf"|(?:[,;]? (?:and |but )?only |(?<=\()only |\bOnly )({_NAMES}) "
    r"(?:(?:is|are) (?:kept|retained|still \w+)|remains?|stays?)"
)
_EXCEPTIONS_CUES = ("except", "other than", "apart from", "but not", "nly `", "nly --")


def without_exceptions(text: str) -> tuple[str, set[str]]:
    """The text without those clauses, which would pass for the start of a list, and the names in them."""
    if not any(cue in text for cue in _EXCEPTIONS_CUES):
        return text, set()
    spared = {name.strip("`") for match in _EXCEPTION.finditer(text) for name in re.findall(_NAME, match[0])}
    return _EXCEPTION.sub("", text), spared


_NAMELIKE = re.compile(r"[`_]|--|[a-z][A-Z]|/v\d|\.io/|flag|gate|[A-Z]{2}[a-z]")
_CUES = (
    "remov", "drop", "delet", "retir", "longer", "deprecat", "renam", "replac", "supersed", "lock", "uncondition",
    "always", "default", "set to", "turned", "add ", "adds", "added", "adding", "introduc", "new ", "restor", "beta",
    " ga ", "to ga", "now ga", "is ga", "as ga", "stable", "general", "->", "becomes", "to alpha", "abled the",
    " gone",
)  # fmt: skip
_ANAPHOR = re.compile(r"\b(?:the|this|these) (?:corresponding |associated )?(gate|flag|metric)(?= (?:is|are|was|w|ha))")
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
_KEPT = re.compile(r"deprecat|alias|accepted|\bstill\b|backwards?[- ]compat|continue")
_FIX = re.compile(r"(?:[\w` -]{0,40}: )?(?:fix|resolv)")
_NOVELTY = re.compile(r"(?:[\w` -]{0,40}: )?(?:add|introduc)")
_REVERT = re.compile(r"\W*revert", re.I)
_METRIC_LIKE = re.compile(
    r"^(?:apiserver|kubelet|kubeproxy|scheduler|etcd)_|_(?:total|(?:micro|milli)?seconds|bytes|count|info|ratio)$"
)
# Sets of flags that notes call by one name.
_KLOG_FLAGS = (
    "--add-dir-header, --alsologtostderr, --log-backtrace-at, --log-dir, --log-file, --log-file-max-size, "
    "--logtostderr, --one-output, --skip-headers, --skip-log-headers, --stderrthreshold"
)
_FAMILIES = (
    (re.compile(r"`?\bklog`? flags"), _KLOG_FLAGS),
    (re.compile(r"\binsecure flags"), "--address, --port"),
)
_NOT_NAMES = frozenset({"IPv4", "IPv6", "Deprecated", "apiVersion"})


def landed_in(change: Change) -> Version | None:
    """The `.0` that first has a change, or else its first patch. None if it never shipped."""
    finals = [release.final for release in change.releases if release.minor not in change.reverted or release.patch]
    return min(finals, key=lambda version: (version.patch > 0, version), default=None)


def read_statements(note: NoteText) -> tuple[Statement, ...]:
    change, text = note.change, note.plain
    version = landed_in(change)
    if version is None or not (has_any(note.lower, _CUES) and _NAMELIKE.search(text)) or _REVERT.match(text):
        return ()
    found: dict[tuple[str, Step, tuple[str, ...]], Statement] = {}
    text, spared = without_exceptions(text)
    for statement in _Note(change, _spell_out_families(text), version.minor).statements():
        if statement.name in spared and statement.step in ("removed", "deprecated"):
            continue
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


def _spell_out_families(text: str) -> str:
    if "flags" in text and "--" not in text.partition(".")[0]:
        for family, flags in _FAMILIES:
            text = family.sub(f"flags {flags}", text)
    return text


class _Note:
    def __init__(self, change: Change, text: str, minor: int) -> None:
        self._change, self._text, self._minor = change, text, minor
        self._lowered = text.lower()
        self._prefix = prefix_component(text)
        self._mentions: list[Mention] = []

    def statements(self) -> Iterator[Statement]:
        claimed: list[tuple[int, list[Claim]]] = []
        for sentence in filter(_NAMELIKE.search, sentences(self._text)):
            previous: list[Claim] = []
            for mention in find_mentions(self._resolve_anaphor(split_words(sentence))):
                as_object, as_subject = object_claims(mention), subject_claims(mention)
                if not as_object and not as_subject and mention.lead.endswith(" and") and _OWNER.match(mention.rest):
                    as_object = previous  # "removed --a from X and --b from Y"
                claimed.append((len(self._mentions), as_object + as_subject))
                self._mentions.append(mention)
                previous = as_object
        for index, claims in claimed:
            for claim in claims:
                yield from self._apply(claim, index)

    def _resolve_anaphor(self, words: list[str]) -> list[str]:
        """Puts the name into "the gate will be removed", where the note has named only one."""
        anaphor = _ANAPHOR.search(line := " ".join(words)) if self._mentions else None
        if anaphor is None or NAME in line[: anaphor.start()]:
            return words
        noun = anaphor[1]
        names = {name for known in self._mentions for name in known.names if self._category(name, known) == noun}
        if len(names) != 1:
            return words
        return f"{line[: anaphor.end()]} {NAME}{names.pop()}{line[anaphor.end() :]}".split()

    def _apply(self, claim: Claim, index: int) -> Iterator[Statement]:
        mention = self._mentions[index]
        for position, name in enumerate(mention.names):
            category = self._category(name, mention)
            if (
                claim.step == "default-changed"
                and claim.value not in ("true", "false")
                and "gate" not in mention.phrase
            ):
                category = "field" if category == "gate" else category or ("flag" if "-" in name else None)
            if category is None or name in _NOT_NAMES:
                continue
            statement = Statement(_spelled(name, category), category, claim.step, value=claim.value)
            if claim.step in ("removed", "deprecated", "renamed"):
                statement = replace(
                    statement, value=None, replacement=self._successor(index, position, category, claim)
                )
            if checked := self._checked(statement, claim, mention):
                yield checked

    def _checked(self, statement: Statement, claim: Claim, mention: Mention) -> Statement | None:
        """Settles the tense, and whose identifier it is."""
        category = statement.category
        if claim.step == "removed" and category in ("field", "label") and _FIX.match(self._lowered):
            return None  # The bug was that objects lost it.
        if claim.step == "removed" and (claim.minor > self._minor if claim.minor else claim.future):
            statement = replace(statement, step="deprecated", due=claim.minor)
        elif claim.step == "renamed":
            if statement.replacement is None:
                return None
            if category == "flag" and (claim.value == "replaced" or _KEPT.search(self._lowered)):
                statement = replace(statement, step="deprecated")
        if category == "gate":
            if (statement.step, statement.value) == ("default-changed", "false") and _NOVELTY.match(self._lowered):
                statement = replace(statement, step="added")  # It is new, so it was never on.
            program = "kubeadm" if self._is_about("kubeadm") else "client-go" if self._prefix == "client-go" else None
            called = "gate" in mention.phrase or _CALLED_GATE.search(mention.lead) or _CALLED_GATE.search(mention.rest)
            return replace(statement, components=(program,) if program else (), guessed=not called)
        if category in ("api", "label"):
            switched = statement.step != "default-changed" or statement.value in ("true", "false")
            return statement if switched and statement.step != "locked" else None
        owners = self._owners(mention)
        components = tuple(dict.fromkeys(owner.partition(" ")[0] for owner in owners))
        if category != "flag":
            return replace(statement, components=components)
        if self._prefix == "kubeadm" and (components != ("kubeadm",) or self._names_server(mention)):
            return None  # kubeadm has changed what it passes to a component, which still has the flag.
        return replace(statement, components=components, commands=tuple(owner for owner in owners if " " in owner))

    def _category(self, name: str, mention: Mention) -> Category | None:
        shape, nouns = category_of(name), mention.phrase & NOUNS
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
        old = self._mentions[index]
        cue = _SUCCESSOR if claim.step == "renamed" else _SUCCESSION
        following = self._mentions[index + 1 : index + 4]
        if old.rest.startswith("->") and following and following[0].names == old.names:
            return None  # A table of new names also lists those that stay.
        new = next((new for new in following if not set(new.names) & set(old.names)), None)
        if new is None or len(new.names) not in (1, len(old.names)):
            return None
        pointed = cue.search(new.lead[-30:]) or new.lead.endswith("->") or _STANDS_IN.match(new.rest)
        name = new.names[position if len(new.names) > 1 else 0]
        alike = category_of(name) == category_of(old.names[position]) or self._category(name, new) == category
        return _spelled(name, category) if pointed and alike else None

    def _owners(self, mention: Mention) -> tuple[str, ...]:
        """The programs or commands that the phrase, its sentence, the note or else its labels point to."""
        after = _OWNER.search(mention.rest.partition(NAME)[0].partition(" ;")[0])
        owners = _programs(sorted(mention.phrase)) + _programs(after[1].split() if after else ())
        nearby = f"{self._lowered[:40]} {mention.lead} {mention.rest[:60]}"
        if not owners and (" binary" in nearby if self._prefix else _OTHER_PROGRAM.search(nearby)):
            return ()
        owners = owners or _sole(_programs(mention.lead.split()[:3])) or ([self._prefix] if self._prefix else [])
        if not owners and ", ".join(mention.names) == _KLOG_FLAGS:
            owners = [*sorted(SERVERS), "kubectl"]
        owners = owners or _sole(named_components(self._text)) or _sole(labelled_components(self._change))
        if owners in (["kubectl"], ["kubeadm"]):
            owners = self._commands(owners[0], mention) or owners
        commanded = {owner.partition(" ")[0] for owner in owners if " " in owner}
        return tuple(owner for owner in dict.fromkeys(owners) if owner not in commanded)

    def _commands(self, program: str, mention: Mention) -> list[str]:
        if short := _SUBCOMMAND.match(mention.rest):
            return _programs([f"{program}{COMMAND}{short[1]}"]) if not short[1].startswith("kube") else []
        in_sentence = _programs(f"{mention.lead} {mention.rest}".split())
        found = [name for name in in_sentence if " " in name] or _programs(split_words(self._text))
        return [name for name in found if name.startswith(f"{program} ")]

    def _is_about(self, component: str) -> bool:
        return self._prefix == component or named_components(self._lowered) == (component,)

    def _names_server(self, mention: Mention) -> bool:
        return bool(set(named_components(f"{mention.lead} {mention.rest}")) - {"kubeadm", "kubectl"})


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


_IS_DEPRECATED = r"(?:is|are|has been|have been) (?:(?:now|officially|marked|as) )*deprecated"
_VERSION = r"v\d(?:(?:alpha|beta)\d)?"
_FORMAT = re.compile(
    rf"(?<![\w/.])({_VERSION}) (?:(?:API|config\w*|format|version) )*{_IS_DEPRECATED}"
    rf"|[Dd]eprecate[sd]? (?:the )?({_VERSION}) (?:API|config)"
)
_KEY = r"((?:[a-z0-9-]+\.)*(?:kubernetes|k8s)\.io/(?:[\w.-]*\w)?)"
_KEYS = re.compile(
    rf"\bdeprecated (?:\w+ )?(?:annotation|label)s? (?:\(prefix )?{_KEY}|(?:annotations|labels)\[{_KEY}\]: deprecated"
)
_BY_TOPIC = re.compile(rf"(\w+) (?:annotations|labels) {_IS_DEPRECATED}")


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
            key = match[1] or match[2]
            # "The AppArmor annotations are deprecated" dates a key that only a later note spells out.
            first = next((topics[word] for word in key.split(".")[:2] if word in topics and word != "beta"), change)
            dated = first is not change or bool(match[2])
            yield Event(
                key, "label", "deprecated", landed_in(first) or version, first.url, change=first.id, exact=dated
            )
