"""Which fixes are serious, and which releases a fix blames."""

import re

from bot.model.change import Change
from bot.model.version import Version

_FIXES = re.compile(
    r"\b(?:fix|resolv|prevent|avoid|address|correct|mitigat|repair|revert|eliminat|restor)|no longer|\bbug\b"
    r"|\b(?:not|n't) (?:\w+ )?(?:panic|crash|hang)"
)
_REGRESSION = re.compile(
    r"(?<!prevent )(?<!avoid )(?<!prevent performance )(?<!observing a )(?<!ing )\bregress(?:ion|ed)"
)
_FIXED_REGRESSION = re.compile(r"\bfixing (?:a )?regression (?!detected)")
# Worst first. Each has words that spare most notes its pattern.
_FAULTS = [
    (reason, cues, re.compile(pattern))
    for reason, cues, pattern in (
        (
            "data loss",
            ("loss", "lose", "lost", "corrupt", "wipe"),
            r"data (?:\w+ ){0,3}(?:loss|lost|corrupt)|los(?:s of|e|es|ing) (?:\w+ )?data"
            r"|wip(?:e[sd]?|ing) (?:\w+ )?(?:data|disk|volume)"
            r"|(?:file ?system|disk|volume|storage|state|checkpoint|etcd) corruption|corrupt(?:s|ing)\b",
        ),
        ("deadlock", ("dead", "livelock"), r"dead[- ]?lock|livelock"),
        ("panic", ("panic", "nil ", "null ", "npe"), r"panic|\b(?:nil|null) (?:pointer|deref|map|ref)|\bnpe\b"),
        (
            "crash",
            ("crash", "segf", "segm", "fatal", "concurrent map"),
            r"(?<![\w-])crash(?!-?loop ?back)|segfault|segmentation fault|(?<!-)fatal error|concurrent map",
        ),
        (
            "failure to upgrade",
            ("upgrad",),
            r"upgrades?\W{0,2}(?:\w+ ){0,3}(?:fail|hang)|(?:fail\w*|unable) (?:to|during) (?:\w+ )?upgrad"
            r"|(?:block|prevent|br[eo]a?k)\w* (?:\w+ ){0,3}upgrad",
        ),
        (
            "failure to start",
            ("start",),
            r"(?:fail\w*|unable|refus\w+) (?:to|at|on|during) (?:re)?start"
            r"|(?:not|n't|never) (?:be (?:re)?started|(?:re)?start)\b"
            r"(?! (?:a|an|the|with|if|when|until|unless)\b)|from (?:re)?starting|start-?up (?:fail|error|crash)",
        ),
        ("hang", ("hang", "hung"), r"\b(?:hangs?|hanging|hung)\b"),
    )
]

_V = r"v?1\.\d{1,2}(?:\.(?:\d{1,2}|x))?(?:-(?:alpha|beta|rc)\.?\d)?\+?(?![\d])"
_VERSIONS = rf"{_V}(?:(?:, ?| ?/ ?|,? and |,? or ){_V}){{0,5}}"
_RELEASE = r"(?:(?:the|default|kubernetes|k8s|release|releases|versions?|kube[\w-]+) ){0,3}"
_BLAME = re.compile(
    rf"(?<!go )(?<!go)(?<![\w.])({_VERSIONS}) (?:[\w-]+ ){{0,2}}?(?:regression|bug\b)"
    rf"|regressions? (?:in [\w-]+ )?(?:in|from|since|with|of|as of|starting (?:in|with)) {_RELEASE}({_VERSIONS})"
    rf"|(?:introduced|regressed|broken|broke|(?:bug|issue) (?:is |was )?(?:present|began))(?: by \S+)? "
    rf"(?:in|since|with) {_RELEASE}({_VERSIONS})"
)
# Once a note is known to fix a regression, this is enough.
_AFFECTED = re.compile(
    rf"\bin {_RELEASE}(?!{_V} pre-)({_V})(?:(?<=\+)| (?:configurations|and (?:later|newer|above)|if|when|where|that))"
)
_QUOTED = re.compile(r'"[^"]{0,300}"')
_PARTS = re.compile(r"1\.(\d+)(?:\.(\d+))?")


def fixes_regression(change: Change, text: str) -> bool:
    """`text` is the change's plain text in lower case, without backticks, here and below."""
    if "regression" in change.kinds:
        return True
    said = "regress" in text and (_REGRESSION.search(text) or _FIXED_REGRESSION.search(text))
    return bool(said) and _is_fix(change, text)


def find_fault(change: Change, text: str) -> str | None:
    """The worst kind of fault that the change says it fixes."""
    for reason, cues, pattern in _FAULTS:
        for cue in cues:
            if cue in text:
                if pattern.search(text):
                    return reason if _is_fix(change, text) else None
                break
    return None


def find_blames(change: Change, text: str, regression: bool) -> tuple[Version, ...]:
    """The releases in which the fixed fault began. A version that is not before the fix is another program's."""
    if "1." not in text or not change.releases or not (regression or change.known_issue or _FIXES.search(text, 0, 80)):
        return ()
    text = _QUOTED.sub("", text)  # A quoted message may name any version.
    matches = list(_BLAME.finditer(text)) or (list(_AFFECTED.finditer(text)) if regression else [])
    named = {
        Version(int(minor), int(patch or 0))
        for match in matches
        for minor, patch in _PARTS.findall(match[match.lastindex or 0])
    }
    fixed = max(change.releases).final
    return tuple(sorted(version for version in named if version <= fixed))


def _is_fix(change: Change, text: str) -> bool:
    return "bug" in change.kinds or _FIXES.search(text) is not None
