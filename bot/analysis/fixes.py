"""Which fixes are serious, and which releases a fix blames.

How much harm a mended fault did, by the words of its fix. Worst first.
"""

import re

from bot.analysis.phrases import Phrase, wording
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


_NEAR = r"(?:[^.]|\.\S){0,90}?"
_WORKLOAD = r"\b(?:pods?|containers?|jobs?|statefulsets?|daemonsets?|deployments?|workloads?|volumes?|pvcs?|nodes?)\b"
_SERVER = r"(?:kubelet|api ?server|controller[- ]manager|scheduler|kube-proxy|control[- ]plane|etcd)"
_DIES = r"(?:panic|crash|deadlock|\bhang|segfault|nil pointer|oom\b|start-?up fail|fail\w* to (?:re)?start)"

AT_UPGRADE = wording(
    100, "start", "is set off by the upgrade",
    Phrase("upgrad", r"\b(?:when|while|during|after|on|upon) (?:an? |the )?(?:\w+ ){0,2}upgrad",
           "pods restarted when upgrading the control plane.", "upgraded the rudder."),
    Phrase("upgrad", r"upgrades?\W{0,2}(?:\w+ ){0,3}(?:fail|hang)|(?:block|prevent|br[eo]a?k)\w* (?:\w+ ){0,3}upgrad",
           "a lock that blocked every upgrade.", "the upgrade prints its plan."),
)  # fmt: skip

HARMS = (
    AT_UPGRADE,
    wording(
        85, "behavior", "loses data",
        Phrase("loss,lost,corrupt,wip",
               r"data (?:\w+ ){0,3}(?:loss|lost)|loss of (?:\w+ )?data|corrupt"
               r"|wip(?:e[sd]?|ing) (?:\w+ )?(?:data|disk)",
               "the cargo data could be lost.", "the connection could be lost."),
    ),
    wording(
        75, "start", "takes a component down",
        Phrase("panic,crash,deadlock,hang,segfault,nil pointer,oom,start",
               rf"{_SERVER}{_NEAR}{_DIES}|{_DIES}{_NEAR}{_SERVER}",
               "the scheduler could panic in fog.", "the scheduler changed its log line."),
    ),
    wording(
        75, "eviction", "stops workloads",
        Phrase("pod,container,job,set,deployment,workload,volume,pvc,node",
               rf"{_WORKLOAD}{_NEAR}(?:stuck|\bfail|not (?:be )?(?:start|schedul|run|mount|creat)|from (?:being|\w+ing)"
               rf"|killed|evicted|detached|restarted|unschedulable|not ?ready|pending)"
               rf"|(?:unmount|evict|kill|restart|recreat|rollout|(?:fail\w*|unable) to|starting|running)"
               rf"{_NEAR}{_WORKLOAD}",
               "pods with two hulls got stuck.", "pods with two hulls got a better event."),
        Phrase("traffic,connect,packet,dns",
               rf"(?:traffic|connect\w+|packets?|dns){_NEAR}(?:drop|\blos[st]|broke|fail|time ?out|reset|blackhol)"
               rf"|(?:drop|\blos[set]|br[eo]a?k|blackhol)\w*{_NEAR}(?:traffic|connectivity|packets)",
               "traffic to the pier was dropped.", "traffic to the pier is counted."),
    ),
    wording(
        55, "behavior", "makes something fail",
        Phrase("fail,error,reject,panic,crash,deadlock,stuck,hang,unable,prevent,broke,race,pod,container",
               r"\b(?:fail|errors?\b|reject|panic|crash|deadlock|stuck|hang|unable|prevented|broken?\b|race\b)"
               r"|regression (?:\w+ ){1,3}(?:pods|containers)",
               "docking could fail on sundays.", "docking is sorted by name."),
    ),
    wording(
        45, "behavior", "wastes resources",
        Phrase("leak,performance,latenc,cpu,memory,delay,slow,unbounded",
               r"leak|performance|latenc|\bcpu\b|memory|delay|slow|unbounded",
               "a goroutine leak at the pier.", "a typo at the pier."),
    ),
)  # fmt: skip

# What only reports on a cluster, or only builds it, does the cluster no harm.
COSMETIC = wording(
    10, "metric", "is cosmetic",
    Phrase("metric,log,warn,annotation,spam,message,event,completion,flagz,statusz",
           r"\b(?:metrics?|logs?|logging|warn(?:ed|ings?)?|annotation|(?:log)?spam|messages?|completion|flagz|statusz)\b"
           r"|\bemit\w* events",
           "a spurious warning about oars.", "a spurious rollout of crews."),
    Phrase("test,build,doc,typo", r"\b(?:tests?|build|docs?|documentation|typo)\b",
           "the docking test was flaky.", "the latest docking was slow."),
)  # fmt: skip
