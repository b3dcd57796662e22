"""Finds the noun phrases in a sentence that name identifiers, with the words on either side of each.

Take "kubelet: removed the deprecated `--a` and `--b` flags in v1.30". Its one phrase has the names `--a` and `--b`,
and the words "the deprecated flag". Before it is "kubelet : removed", and after it is "in v1.30".
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from bot.analysis.components import respell_components
from bot.analysis.mentions import category_of
from bot.model.topics import PROGRAMS

NAME = "§"  # Marks a name among the words.
COMMAND = "·"  # Joins a command into one word: kubectl·run.

_SUBCOMMANDS = (
    "alpha|annotate|api-resources|apply|attach|auth|autoscale|certificate|certs|cluster-info|completion|config|convert"
    "|cordon|cp|create|debug|delete|describe|diff|drain|edit|events|exec|explain|expose|get|init|join|kubeconfig"
    "|kustomize|label|logs|patch|plugin|port-forward|proxy|replace|reset|rolling-update|rollout|run|scale|set|taint"
    "|token|top|uncordon|upgrade|version|wait"
)
_COMMAND = re.compile(
    rf"(?<=[`'\"])kube(?:ctl|adm) (?:{_SUBCOMMANDS})(?:[ /|][a-z][a-z-]*){{0,6}}(?=[`'\"]| -)"
    rf"|\bkube(?:ctl|adm) (?:{_SUBCOMMANDS})\b(?:[ /|](?:{_SUBCOMMANDS}|phase|plan|node|images)\b){{0,6}}"
)
_GATE = re.compile(r"(?<!-)\bfeature[- ]?(?:gate|flag)s?\b|`?--feature-gates`? flags\b", re.I)
_FLAG_LIST = r"(?<=flags \()`?--[\w-]+`?(?:(?:,| and|, and) `?--[\w-]+`?)+\)"
_ASIDE = re.compile(rf" ?\((?![^() ]+,? (?:and )?[^() ]+,|{_FLAG_LIST})[^()]*\)")  # Any but a list of names.
_SHORTHAND_OR_PLACEHOLDER = re.compile(r"/`?-[a-zA-Z]\b`?|(?<= )`?<[\w -]{1,40}>`?")
_QUOTED_PLURAL = re.compile(r"(`[a-z]+-[a-z]+s`)")  # A flag such as `api-servers`, as no program's name is plural.
_TOKEN = re.compile(
    rf"[`\"']([A-Za-z][\w.-]{{0,80}})[`\"'](?!\w)|(-+>|=>|[,;:]|(?:[\w.*=|{COMMAND}-]+|\[\*?\]|/(?!-))++|/)(?:'s\b)?"
)

_SINGULARS = {
    **dict.fromkeys(("flag", "flags", "argument", "arguments", "arg", "args", "cli"), "flag"),
    **dict.fromkeys(("option", "options", "parameter", "parameters", "setting", "settings"), "option"),
    **dict.fromkeys(("gate", "gates"), "gate"),
    **dict.fromkeys(("metric", "metrics", "series"), "metric"),
    **dict.fromkeys(("label", "labels", "annotation", "annotations", "taint", "taints"), "label"),
    **dict.fromkeys(("field", "fields"), "field"),
    **dict.fromkeys(("api", "apis"), "api"),
}
NOUNS = frozenset(_SINGULARS.values())
_QUALIFIERS = """feature features alpha beta deprecated command line command-line commandline config configuration
    version versions group groups name names node pod service experimental startup mode counter gauge
    histogram summary kubeadm-specific"""
_TRAILING = NOUNS | PROGRAMS | frozenset(_QUALIFIERS.split())
_FUNCTION_WORDS = """, ; : / -> and or but so that which who when if while where because since as than then now also
    about after against along at before behind between by for from in including into like of on over per through to
    under using via with within without is are was were be been being has have had will would can could may must should
    not no do does use uses set sets pass see specify e.g i.e instead"""
_VERBS = re.compile(
    r"(?:remov|delet|(?:un-?)?deprecat|renam|replac|introduc|promot|graduat|enabl|disabl|chang|mov|expos|restor|updat|increas"
    r"|decreas|reduc|rais|provid|ignor|requir|defin|configur|creat|mak|retir|eliminat|deferr?)(?:e|es|ed|ing)?"
    r"|(?:add|re-?add|lock|unlock|mark|switch|turn|bump|lower|revert|fix|allow|support|accept|implement|emit|honor"
    r"|respect|prevent|report|show|stop|keep)(?:s|es|ed|ing)?|drop(?:s|ped|ping)?|made|off|back"
)
_STOPS = frozenset(_FUNCTION_WORDS.split())
_JOINERS = frozenset({",", "and", "or", "/"})
_ADJECTIVES = frozenset({"deprecated", "locked", "graduated", "ignored"})
_AUXILIARIES = frozenset({"is", "are", "was", "were", "has", "have", "will", "would", "can", "should", "must", "now"})
_SUCCESSION = frozenset({"favor", "favour", "use", "instead", "equivalents"})
_PRODUCTS = frozenset({"vSphere", "vSAN", "gRPC", "cAdvisor", "iSCSI"})  # They have the shape of a field.
_HYPHENATED = re.compile(r"(?!sub-|non-|long-)[a-z]{3,}(?:-[a-z0-9]{3,})+")
_MAX_PHRASE = 9  # Words before the first name.


@dataclass(frozen=True, slots=True)
class NounPhrase:
    names: tuple[str, ...]
    before: str  # These three are in lower case, except for names.
    words: frozenset[str]  # Its own words besides the names, with nouns reduced to those in NOUNS.
    after: str


def split_words(sentence: str) -> list[str]:
    """Reduces a sentence to words in one spelling each, with every name marked by NAME."""
    text = _GATE.sub("gate", sentence) if "eature" in sentence else sentence
    if "(" in text:
        text = _ASIDE.sub("", text).replace("(", " : ")
    if "/" in text or "<" in text:
        text = _SHORTHAND_OR_PLACEHOLDER.sub("", text)
    parts = _QUOTED_PLURAL.split(text) if "s`" in text else [text]
    parts[::2] = map(respell_components, parts[::2])  # The quoted plurals are at the odd places.
    text = "".join(parts)
    if "kubectl " in text or "kubeadm " in text:
        text = _COMMAND.sub(lambda command: command[0].replace(" ", COMMAND), text)
    return [word for quoted, bare in _TOKEN.findall(text) if (word := _word(quoted or bare, bool(quoted)))]


@lru_cache(maxsize=1 << 15)
def _word(token: str, quoted: bool) -> str:
    token = token.rstrip(".")
    lowered = token.lower()
    if token in PROGRAMS or COMMAND in token or lowered in ("ga", "beta", "alpha", "stable", "gaed", "true", "false"):
        return lowered
    if token.endswith(">"):
        return "->"
    if token in _PRODUCTS:
        return lowered
    if category_of(token) or (quoted and not re.match(r"v\d", token)):
        return NAME + token
    return _SINGULARS.get(lowered, lowered) if token != "-" else ";"


def find_noun_phrases(words: list[str]) -> list[NounPhrase]:
    words = _bring_list_forward(_mark_bare_flags(words))
    phrases = []
    position = 0
    while position < len(words):
        if words[position][0] != NAME:
            position += 1
            continue
        start, end = _phrase_start(words, position), _phrase_end(words, position)
        names = tuple(word[1:] for word in words[position:end] if word[0] == NAME)
        own_words = frozenset(word for word in words[start:end] if word[0] != NAME)
        phrases.append(NounPhrase(names, " ".join(words[:start]), own_words, " ".join(words[end:])))
        position = end
    return phrases


def _mark_bare_flags(words: list[str]) -> list[str]:
    """Older notes write "the some-name flag", with no dashes or quotes."""
    if "flag" not in words:
        return words
    marked = list(words)
    for index, word in enumerate(words):
        next_to_flag = "flag" in words[max(index - 1, 0) : index + 2]
        if next_to_flag and word not in _TRAILING and _HYPHENATED.fullmatch(word):
            marked[index] = NAME + word
    return marked


def _bring_list_forward(words: list[str]) -> list[str]:
    """Rewrites "these flags are removed: A, B" as "these flags A, B are removed"."""
    following = words.index("following") if "following" in words else -1
    if following < 0 and ":" not in words:
        return words
    # Find the noun that announces the list, such as "flags", or the last of "command line flags".
    noun = next((index for index in range(following + 1, len(words)) if words[index] in NOUNS), len(words))
    while noun + 1 < len(words) and words[noun + 1] in NOUNS:
        noun += 1
    if any(word[0] == NAME for word in words[max(noun - 1, 0) : noun + 2]):
        return words  # The noun has its name beside it already.
    # The list starts after a colon, or else it is the names that end a sentence with "following".
    names = [index for index in range(noun + 1, len(words)) if words[index][0] == NAME]
    first = next((index for index in names if words[index - 1] == ":"), None)
    if first is None and following >= 0 and names and ":" not in words[noun:]:
        first = names[0] if _phrase_end(words, names[0]) == len(words) else None
    if first is None:
        return words
    end = _phrase_end(words, first)
    if end < len(words) and words[end] in _AUXILIARIES:
        return words  # The item is a sentence of its own.
    between = [word for word in words[noun + 1 : first] if word != ":"]
    if "following" not in words[: noun + 1] and not _SUCCESSION.isdisjoint(between):
        return words  # The list is of what replaces them.
    return [*words[: noun + 1], *words[first:end], *between, ";", *words[end:]]


def _phrase_start(words: list[str], position: int) -> int:
    """Takes in the articles, adjectives and nouns before the name, back to a verb or a preposition."""
    start = position
    while start > 0 and position - start < _MAX_PHRASE:
        word = words[start - 1]
        if word in _ADJECTIVES:
            if start == 1 or words[start - 2] in _STOPS - {"and", ",", "for", "now"}:
                break  # It is the verb.
        elif word == "and" and start > 1 and words[start - 2] in _ADJECTIVES and start < position:
            pass  # "the deprecated and unused flag"
        elif word in ("for", "about", ",") and start == position and start > 1 and words[start - 2] == "gate":
            pass  # "the gate for X"
        elif word in _STOPS or word[0] == NAME or _VERBS.fullmatch(word):
            break
        start -= 1
    return start


def _phrase_end(words: list[str], position: int) -> int:
    """Takes in the nouns that follow, and any names that are joined on by commas or "and"."""
    end = position + 1
    while True:
        while end < len(words) and words[end] in _TRAILING:
            end += 1
        ahead = end
        while ahead < len(words) and (words[ahead] in _JOINERS or (ahead > end and words[ahead] == "the")):
            ahead += 1
        if ahead == end or ahead == len(words) or words[ahead][0] != NAME:
            return end
        if words[end:ahead] == [",", "and"] and sum(word[0] == NAME for word in words[position:end]) == 1:
            return end  # Two names need no comma, so a new clause begins.
        end = ahead + 1
