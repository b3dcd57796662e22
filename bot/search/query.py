"""What a user typed: its `name:value` filters and "exact phrases", and what its wording asks for."""

import html
import re
from collections.abc import Callable
from typing import NamedTuple

from bot.errors import BadInput
from bot.model.sig import parse_sig

LONGEST_QUERY = 4000
_MOST_FILTERS = 12
_LONGEST_WITH_PHRASES = 300  # In a longer text, quotes were pasted and not typed.
_MOST_PHRASES = 4
_FEW_WORDS = 8  # With more, the text is likely a log, whose `kind:Pod` and quotes are not meant for us.

_FILTER = re.compile(
    r"(?<!\S)(?:(?P<name>sig|kind|is|component|author|v|from|to|page):|sig[-/](?=[a-z-]+(?!\S)))"
    r"(?P<value>(?:(?<=sig:)sig +)?(?:(?<=[: ])(?:api|cloud|cluster|contributor|k8s) "
    r'(?:machinery|provider|lifecycle|experience|infra)\b|"[^"\n]{1,80}"|[^\s"]{1,80}))(?!\S)',
    re.I,
)
_PHRASE = re.compile(r'(?<![^\s(])"([^"\n]*[^\W_][^"\n]*)"(?!\w)')
_PULL_REQUEST = re.compile(r"(?:https?://)?github\.com/kubernetes/kubernetes/pull/(\d{1,9})\S*")
_LOG_WORDS = re.compile(
    r"\b(?:error|err|failed|fatal|unknown|unrecognized|invalid|cannot|unable|warning|no matches"
    r"|forbidden|denied|refused|violat\w+"
    r"|not (?:found|allowed|permitted|supported|registered|ready)|already exists|does not exist|timed out"
    r"|couldn't|can't|unsupported|unauthorized|exceeded|panic|exception)\b|\w ?: |=\s",
    re.I,
)

# What Slack and macOS do to text on its way from the keyboard or the clipboard.
_CHARACTERS = str.maketrans(
    {
        **dict.fromkeys("“”„‟«»", '"'),
        **dict.fromkeys("‘’‚‛", "'"),
        **dict.fromkeys("\u2010\u2011\u2212", "-"),
        **dict.fromkeys("\u00a0\u2007\u2009\u202f", " "),
        **dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff"),
        "…": "...",
    }
)
_LINK = re.compile(r"<(?P<address>(?:https?://|mailto:)[^\s<>|]+)(?:\|(?P<label>[^<>]*))?>")
_FLAG_DASH = re.compile(r"(?<![\w)])[—–]-?(?=[A-Za-z])")
_JOINING_DASH = re.compile(r"(?<=\w)–(?=\w)")
_FENCE = re.compile(r"`{3,}")
_DECORATION = re.compile(r"<[@#!][\w^]{1,40}(?:\|[^<>]{0,80})?>|(?<![\w:])(?::[a-z+][a-z0-9_-]{1,40}:)+(?![\w:])")
_HTML_QUOTE = re.compile(r"&(?:quot|#34|#39|apos);")

# The words with which a query asks about each step in a feature's life.
_STEP_WORDS = {
    "removed": r"(?<!gets )(?<!get )(?:remov(?:ed|al)|dropped)|gone|no longer",
    "deprecated": r"deprecat\w+",
    "ga": r"(?:go |went )?(?:ga|stable)|graduat\w+|generally available|general availability",
    "beta": r"beta",
    "alpha": r"alpha",
    "added": r"added|introduced",
    "renamed": r"renamed?|new name|replaced|replacement for|use instead of",
    "locked": r"locked",
    "default-changed": r"defaults? (?:\w+ ){0,2}chang\w+|chang\w+ (?:\w+ ){0,2}defaults?|new default|by default",
}
_STEPS = tuple(_STEP_WORDS)
# It has one group for each step, in the order of the table.
_ANY_STEP = re.compile(
    r"(?<![\w-])(?:" + "|".join(f"({words})" for words in _STEP_WORDS.values()) + r")(?![\w-])", re.I
)
_UPDATES = re.compile(
    r"\b(?:go(?:lang)?|bump\w*|updat\w+|upgraded|dep(?:s|endenc\w+)|versions?|built|v?\d+\.\d+)\b", re.I
)
_LEAVING = r"go(?:ing|es)? away|being (?:removed|dropped|retired)|phased out|sunset\w*|on (?:its|the) way out"
_IDIOMS = (
    (re.compile(rf"\b(?:{_LEAVING})\b", re.I), "deprecated"),
    (re.compile(r"\b(?:went away|(?:taken|ripped|pulled|torn) out|retired|killed off)\b", re.I), "removed"),
    (re.compile(r"\b(?:production|prod)[ -]ready\b|\bready for prod\w*|\bout of beta\b", re.I), "stable"),
    (
        re.compile(
            r"\bstill (?:there|around|a thing|exists?|works?|available|supported|usable|served)\b"
            r"|\b(?:(?:in|since|from) )?(?:which|what) (?:k8s |kubernetes )?(?:version|release)"
            r"(?=\W*$| (?:did|was|is|has)\b)"
            r"|\b(?:is it possible|is there a way|any way) to\b|\bwhat happened to\b|\bstatus of\b",
            re.I,
        ),
        "",
    ),
)
_ASKS_IF_GONE = re.compile(rf"\b(?:still|any ?more|gone|removed|dropped|what happened to|{_LEAVING})\b", re.I)
_FAILURE = re.compile(
    r"\b(?:bugs?|fix\w*|regress\w+|crash(?:es|ed|ing)?|panic\w*|leak\w*|race|deadlock\w*|stuck|hang(?:s|ing)?|dies|died"
    r"|fail(?:s|ing)|errors?|broken?|breaks|wrong|high (?:cpu|memory)|not working|stopped|missing|lost|flak\w+"
    r"|failed to|unable|can(?:no|')?t|won'?t|denied|forbidden|refused|invalid|suddenly|crash ?loop\w*|exception|fatal"
    r"|(?:after|since) (?:\w+ ){0,3}(?:upgrad|updat|mov)\w+)\b",
    re.I,
)


class Filter(NamedTuple):
    name: str
    value: str  # Alternatives have commas between them.

    def __str__(self) -> str:
        return f"{self.name}:{self.value}"


class SearchRequest(NamedTuple):
    text: str = ""  # Without its filters. Phrases are still there, in their quotes.
    filters: tuple[Filter, ...] = ()
    page: int = 1
    cut: bool = False  # It was longer than LONGEST_QUERY.

    def __str__(self) -> str:
        return " ".join([*map(str, self.filters), *self.text.split()])

    @property
    def phrases(self) -> list[str]:
        """The quoted phrases. Error messages quote names too, so what looks like a log has none."""
        if '"' not in self.text or len(self.text) > _LONGEST_WITH_PHRASES:
            return []
        outside = _PHRASE.sub(" ", self.text)
        if len(outside.split()) > _FEW_WORDS or _LOG_WORDS.search(outside):
            return []
        return _PHRASE.findall(self.text)[:_MOST_PHRASES]

    def has(self, *names: str) -> bool:
        return any(each.name in names for each in self.filters)

    def without(self, *filters: Filter) -> "SearchRequest":
        return SearchRequest(self.text, tuple(kept for kept in self.filters if kept not in filters))


def parse_request(typed: str, check: Callable[[Filter], Filter]) -> SearchRequest:
    """`check` gives a filter's usual spelling, or raises BadInput. In a log, a filter that it refuses is text."""
    typed = typed.strip()
    text = _PULL_REQUEST.sub(r"#\1", typed[:LONGEST_QUERY].encode(errors="replace").decode())
    pasted = len(_FILTER.sub("", text).split()) > _FEW_WORDS
    quoted = [] if pasted else [range(*phrase.span()) for phrase in _PHRASE.finditer(text)]
    filters: list[Filter] = []

    def take_filter(match: re.Match[str]) -> str:
        name, value = (match["name"] or "sig").lower(), match["value"].strip('"').lower()
        if any(match.start() in span for span in quoted):
            return match[0]
        if not match["name"] and (pasted or not parse_sig(value)):  # `sig-node` is a filter only when it is typed.
            return match[0]
        try:
            filters.append(_page(value) if name == "page" else check(Filter(name, value)))
        except BadInput:
            if pasted:
                return match[0]
            raise
        return ""

    text = _FILTER.sub(take_filter, text).strip()
    pages = [int(each.value) for each in filters if each.name == "page"]
    kept = tuple(dict.fromkeys(each for each in filters if each.name != "page"))
    if len(kept) > _MOST_FILTERS:
        raise BadInput(f"A search takes at most {_MOST_FILTERS} filters, and this one has {len(kept)}.")
    return SearchRequest(text, kept, pages[-1] if pages else 1, len(typed) > LONGEST_QUERY)


def as_words(text: str) -> str:
    """Keeps what was read as text from being read as a filter or a phrase when a button runs it again."""
    return _FILTER.sub(lambda match: re.sub("[:/-]", " ", match[0], count=1), text.replace('"', "'"))


def _page(value: str) -> Filter:
    if not re.fullmatch(r"[1-9][0-9]{0,4}", value):
        raise BadInput(f"page:{value} is not a page: they are numbered from 1.")
    return Filter("page", value)


def undo_formatting(text: str) -> str:
    """The text as it was typed: no curly quotes, em dashes for `--`, entities, auto-links or backticks.

    Line breaks and indentation are kept. Entities are decoded once, so call this once for a text.
    """
    text = _LINK.sub(_as_typed, text.translate(_CHARACTERS))
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    text = _JOINING_DASH.sub("-", _FLAG_DASH.sub("--", text)).replace("—>", "->")
    return _FENCE.sub("\n", text).replace("`", "").strip("\n")


def undecorated(text: str) -> str:
    """Without mentions and emoji, and with the quotes that an alert's template turned into entities."""
    return _HTML_QUOTE.sub(lambda entity: html.unescape(entity[0]), _DECORATION.sub(" ", text))


def _as_typed(link: re.Match[str]) -> str:
    """Slack labels a link that it made itself with what was typed. A pasted pull request keeps its address."""
    return link["address"] if not link["label"] or "/pull/" in link["address"] else link["label"]


def without_idioms(query: str) -> str:
    """Puts idioms in the words that notes use: "going away" becomes "deprecated", and "still there" is dropped."""
    for idiom, meaning in _IDIOMS:
        query = idiom.sub(meaning, query)
    return query


def asks_if_gone(query: str) -> bool:
    """Whether it asks if a thing is still there. Its removal answers that, or else its deprecation."""
    return bool(_ASKS_IF_GONE.search(query))


def looks_like_log(text: str) -> bool:
    """Whether it has the words or the colons of a program's error. People say "can't" too, so that does not count."""
    return bool(_LOG_WORDS.search(text.replace("can't", "").replace("couldn't", "")))


def describes_failure(query: str) -> bool:
    return bool(_FAILURE.search(query))


def steps_asked(query: str) -> set[str]:
    return {_STEPS[match.lastindex - 1] for match in _ANY_STEP.finditer(query) if match.lastindex}


def without_steps(query: str) -> str:
    return _ANY_STEP.sub("", query)


def asks_for_updates(query: str) -> bool:
    """Whether Go version bumps and dependency updates are what is wanted."""
    return bool(_UPDATES.search(query))
