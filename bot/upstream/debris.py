"""Clears a note's text of what came along from a PR's template, a YAML file or hand-written HTML."""

import re

_TEMPLATE = re.compile(
    r"(?:^[ *-]{0,12}(?:#{1,4} |\*\*)?|#{2,4} )"
    r"(?:Additional documentation,? e\.g\.|Special notes for your reviewer|Does this PR introduce a user-facing)"
    r"|^ {0,12}<!--",
    re.M,
)
_HTML = {"<code>": "`", "</code>": "`", "<strong>": "**", "</strong>": "**", "<em>": "*", "</em>": "*", "&#35;": "#"}
_HTML_TAG = re.compile("|".join(_HTML) + r"|<img [^<>]{0,500}>|<!--[^<>]{0,500}-->")
_BLANK_LINES = re.compile(r"\n{3,}")
_ESCAPED_BREAK = re.compile(r"`[^`]{0,500}`|(?<![\w\\\"'])((?:\\n)+)")
_PLACEHOLDER = re.compile(r"(?:non[ew]|no[et]?|note|na|tbd|todo|nil|releasenotes?)*")


def is_placeholder(text: str) -> bool:
    return len(text) < 40 and _PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", text.lower())) is not None


def tidy(text: str) -> str:
    if "<" in text or "&#" in text:
        text = _HTML_TAG.sub(lambda tag: _HTML.get(tag[0], ""), text.replace(" </code>", "</code> "))
    if ("\n" in text or "##" in text or "<!--" in text) and (template := _TEMPLATE.search(text)):
        text = text[: template.start()]
    if "\\n" in text:
        text = _ESCAPED_BREAK.sub(lambda found: found[0].replace("\\n", "\n") if found[1] else found[0], text)
    if "\n" in text:
        text = _BLANK_LINES.sub("\n\n", "\n".join(line.rstrip() for line in text.split("\n")))
    text = text.strip()
    if text.count("```") % 2:  # One end of the template's `release-note` block.
        text = text.removesuffix("```").removeprefix("```release-note").strip()
    if text.endswith("..") and not text.endswith("..."):
        text = text[:-1]  # A full stop on each side of the citation.
    return _unquoted(text)


def _unquoted(text: str) -> str:
    """Undoes the YAML quoting that the release team's edits sometimes leave in."""
    if text.startswith(("|\n", "|-\n", ">-\n")):
        return text.partition("\n")[2].strip()
    quote = text[:1]
    if quote not in ("'", '"'):
        return text
    inner = text[1:].removesuffix(f"{quote}.").removesuffix(quote)
    escaped = "''" if quote == "'" else '\\"'
    # If the next quotation mark closes a quotation, as in `"kubectl get" now...`, the first one is the author's.
    following = re.search(rf"(?<![\w{quote}]){quote}|{quote}(?!\w)", inner.replace(escaped, "_"))
    if following and following.string[following.start() - 1] not in " \n(=":
        return text
    return inner.replace(escaped, quote).strip()
