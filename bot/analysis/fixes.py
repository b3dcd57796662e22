"""Whether a note fixes a bug, how serious the bug is, and in which release it began."""

import re

from bot.analysis.phrases import Phrase, has_any
from bot.analysis.priority import fix_priority, harm_for_most_clusters
from bot.analysis.text import NoteText, lower_case, plain
from bot.model.analysis import UNKNOWN_HARM, Fix, NoteAnalysis
from bot.model.change import Change
from bot.model.version import Version
from bot.text import split_sentences

_OPENS_WITH_FIX = re.compile(r"(?:^|: )(?:fix|resolv)")
_FIX_WORDS = re.compile(
    r"\b(?:fix|resolv|prevent|avoid|address|correct|mitigat|repair|revert|eliminat|restor)|no longer|\bbug\b"
    r"|\b(?:not|n't) (?:\w+ )?(?:panic|crash|hang)"
)
_REGRESSION = Phrase(
    "regress", r"(?<!prevent )(?<!avoid )(?<!prevent performance )(?<!observing a )(?<!ing )\bregress(?:ion|ed)",
    "fixed a regression in tides.", "turn it off to prevent regressions.",
)  # fmt: skip

# The failures that make a fix serious, worst first.
_SERIOUS_FAILURES = {
    "data loss": Phrase(
        "loss,lost,corrupt", r"data (?:\w+ ){0,3}(?:loss|lost)|(?:data|file ?system|etcd) (?:\w+ ){0,3}corrupt",
        "the cargo data could be lost.", "the connection could be lost."),
    "deadlock": Phrase("dead", r"dead[- ]?lock", "two tides could deadlock.", "the deadline is kept."),
    "panic": Phrase(
        "panic,nil ,null ", r"panic|\b(?:nil|null) (?:pointer|deref|map|ref)",
        "a nil pointer at the pier.", "a null value at the pier."),
    "crash": Phrase(
        "crash,segf,segm,fatal,concurrent map",
        r"(?<![\w-])crash(?!-?loop ?back)|segfault|segmentation fault|(?<!-)fatal error|concurrent map",
        "the kubelet could crash.", "the crashloopbackoff message."),
    "failure to upgrade": Phrase(
        "upgrad",
        r"upgrades?\W{0,2}(?:\w+ ){0,3}(?:fail|hang)|(?:fail\w*|unable) (?:to|during) (?:\w+ )?upgrad"
        r"|(?:block|prevent|br[eo]a?k)\w* (?:\w+ ){0,3}upgrad",
        "a lock that blocked every upgrade.", "the upgrade prints its plan."),
    "failure to start": Phrase(
        "start",
        r"(?:fail\w*|unable|refus\w+) (?:to|at|on|during) (?:re)?start"
        r"|(?:not|n't|never) (?:be (?:re)?started|(?:re)?start)\b"
        r"(?! (?:a|an|the|with|if|when|until|unless)\b)|from (?:re)?starting|start-?up (?:fail|error|crash)",
        "pods failed to start at sea.", "names that do not start with a letter."),
    "hang": Phrase("hang,hung", r"\b(?:hangs?|hanging|hung)\b", "docking could hang.", "docking has changed."),
}  # fmt: skip

# The priority of each kind of harm.
_SET_OFF_BY_UPGRADE = 100  # Taking a later patch afterwards is too late.
_LOSES_DATA = 85
_STOPS_SOMETHING = 75  # A component, a workload or its traffic.
_MAKES_SOMETHING_FAIL = 55
_WASTES_RESOURCES = 45
_COSMETIC_HARM = 10

_NEAR = r"(?:[^.]|\.\S){0,90}?"  # Within the same sentence.
_WORKLOAD = r"\b(?:pods?|containers?|jobs?|statefulsets?|daemonsets?|deployments?|workloads?|volumes?|pvcs?|nodes?)\b"
_SERVER = r"(?:kubelet|api ?server|controller[- ]manager|scheduler|kube-proxy|control[- ]plane|etcd)"
_DIES = r"(?:panic|crash|deadlock|\bhang|segfault|nil pointer|oom\b|start-?up fail|fail\w* to (?:re)?start)"
# Worst first.
_HARMS = (
    (_LOSES_DATA, Phrase(
        "loss,lost,corrupt", r"data (?:\w+ ){0,3}(?:loss|lost)|corrupt",
        "a corrupt ledger.", "a lost connection.")),
    (_STOPS_SOMETHING, Phrase(
        "panic,crash,deadlock,hang,segfault,nil pointer,oom,start", rf"{_SERVER}{_NEAR}{_DIES}|{_DIES}{_NEAR}{_SERVER}",
        "the scheduler could panic in fog.", "the scheduler changed its log line.")),
    (_STOPS_SOMETHING, Phrase(
        "stuck,fail,not ,from ,killed,evicted,detached,restarted,unschedulable,notready,pending",
        rf"{_WORKLOAD}{_NEAR}(?:stuck|\bfail|not (?:be )?(?:start|schedul|run|mount|creat)|from (?:being|\w+ing)"
        r"|killed|evicted|detached|restarted|unschedulable|not ?ready|pending)",
        "pods with two hulls got stuck.", "pods with two hulls got a better event.")),
    (_STOPS_SOMETHING, Phrase(
        "unmount,evict,kill,restart,recreat,rollout,fail,unable,starting,running",
        rf"(?:unmount|evict|kill|restart|recreat|rollout|(?:fail\w*|unable) to|starting|running){_NEAR}{_WORKLOAD}",
        "fog could evict idle pods.", "fog could restart the horn.")),
    (_STOPS_SOMETHING, Phrase(
        "traffic,connect,packet,dns",
        rf"(?:traffic|connect\w+|packets?|dns){_NEAR}(?:drop|\blos[st]|broke|fail|time ?out|reset|blackhol)"
        rf"|(?:drop|\blos[set]|br[eo]a?k|blackhol)\w*{_NEAR}(?:traffic|connectivity|packets)",
        "traffic to the pier was dropped.", "traffic to the pier is counted.")),
    (_MAKES_SOMETHING_FAIL, Phrase(
        "fail,error,reject,panic,crash,deadlock,stuck,hang,unable,prevented,broke,race,regression",
        r"\b(?:fail|errors?\b|reject|panic|crash|deadlock|stuck|hang|unable|prevented|broken?\b|race\b)"
        r"|regression (?:\w+ ){1,3}(?:pods|containers)",
        "docking could fail on sundays.", "docking is sorted by name.")),
    (_WASTES_RESOURCES, Phrase(
        "leak,performance,latenc,cpu,memory,delay,slow,unbounded",
        r"leak|performance|latenc|\bcpu\b|memory|delay|slow|unbounded",
        "a goroutine leak at the pier.", "a typo at the pier.")),
)  # fmt: skip
_DURING_UPGRADE = Phrase(
    "upgrad",
    r"\b(?:when|while|during|after|on|upon) (?:an? |the )?(?:\w+ ){0,2}upgrad(?:e[sd]?|ing)\b"
    r"|upgrades?\W{0,2}(?:\w+ ){0,3}(?:fail|hang)|(?:block|prevent|br[eo]a?k)\w* (?:\w+ ){0,3}upgrad",
    "pods restarted when upgrading the control plane.", "a panic when no upgradeconfiguration is given.",
)  # fmt: skip
# What only reports on a cluster, or only builds it, does the cluster no harm.
_COSMETIC = Phrase(
    "metric,log,warn,annotation,spam,message,event,completion,flagz,statusz,test,build,doc,typo",
    r"\b(?:metrics?|logs?|logging|warn(?:ed|ings?)?|annotation|(?:log)?spam|messages?|completion|flagz|statusz"
    r"|tests?|build|docs?|documentation|typo)\b|\bemit\w* events",
    "a spurious warning about oars.", "the latest docking was spurious.",
)  # fmt: skip
# What follows these words is a cause or a condition, and not the thing that was wrong.
_CAUSE = re.compile(r" (?:caused by|because|due to|even (?:when|if)) ")

_VERSION = r"v?1\.\d{1,2}(?:\.(?:\d{1,2}|x))?(?:-(?:alpha|beta|rc)\.?\d)?\+?(?![\d])"
_VERSIONS = rf"{_VERSION}(?:(?:, ?| ?/ ?|,? and |,? or ){_VERSION}){{0,5}}"
_RELEASE = r"(?:(?:the|default|kubernetes|k8s|release|releases|versions?|kube[\w-]+) ){0,3}"
# "A 1.33 regression", "a regression in 1.33" or "introduced in 1.33".
_BEGAN_IN = re.compile(
    rf"(?<!go )(?<!go)(?<![\w.])({_VERSIONS}) (?:[\w-]+ ){{0,2}}?(?:regression|bug\b)"
    rf"|regressions? (?:in [\w-]+ )?(?:in|from|since|with|of|as of|starting (?:in|with)) {_RELEASE}({_VERSIONS})"
    rf"|(?:introduced|regressed|broken|broke|(?:bug|issue) (?:is |was )?(?:present|began))(?: by \S+)? "
    rf"(?:in|since|with) {_RELEASE}({_VERSIONS})"
)
# "In 1.33 and later" is enough, once a note is known to fix a regression.
_SEEN_IN = re.compile(
    rf"\bin {_RELEASE}(?!{_VERSION} pre-)({_VERSION})"
    r"(?:(?<=\+)| (?:configurations|and (?:later|newer|above)|if|when|where|that))"
)
_PROMISED = re.compile(r"\b(?:fix|resolved|included)[\w ]{0,30}? (?:in|for) (v?1\.\d{1,2}\.\d{1,3})\b")
_QUOTED = re.compile(r'"[^"]{0,300}"')
_MINOR_AND_PATCH = re.compile(r"1\.(\d+)(?:\.(\d+))?")
_OPENING = 80  # Characters.

# The kinds that can name a regression, by how a note in lower case spells them.
_KINDS = {
    kind.lower(): kind
    for kind in (
        "StatefulSet", "DaemonSet", "ReplicaSet", "CronJob", "EndpointSlice", "ConfigMap", "PersistentVolumeClaim",
        "PersistentVolume", "CustomResourceDefinition", "ResourceClaim", "ResourceQuota", "HorizontalPodAutoscaler",
        "PodDisruptionBudget", "NetworkPolicy", "ValidatingAdmissionPolicy", "CSI", "DRA", "HPA", "CRD",
    )
}  # fmt: skip


def find_fix(note: NoteText, analysis: NoteAnalysis) -> Fix | None:
    change, text = note.change, note.lower
    # A backport's wording often names the release in which the bug began, where the final wording does not.
    wordings = [text, *(lower_case(plain(wording)) for wording in change.wordings)]
    regression = "regression" in change.kinds or any(_names_regression(change, wording) for wording in wordings)
    introduced_in = _introduced_in(change, wordings, regression)
    failure = _serious_failure(change, text)
    if not (regression or introduced_in or _is_fix(note, analysis, failure)):
        return None

    harm = next((priority for priority, phrase in _HARMS if phrase.found_in(text)), UNKNOWN_HARM)
    cosmetic = harm < _STOPS_SOMETHING and not failure and _is_cosmetic(text)
    does_harm = not cosmetic and (harm > UNKNOWN_HARM or "regress" in text)
    during_upgrade = does_harm and _DURING_UPGRADE.found_in(text)
    if during_upgrade:
        harm = _SET_OFF_BY_UPGRADE
    harm = _COSMETIC_HARM if cosmetic else harm_for_most_clusters(note, harm)

    serious = failure
    # A regression in a log line is not serious. One in a metric is, since alerts depend on metrics.
    if regression and not failure and (not cosmetic or "metric" in text):
        serious = "regression"
    return Fix(
        harm=_name_harm(note, failure, regression),
        serious=None if change.known_issue else serious,  # Such an entry fixes nothing.
        regression=regression,
        introduced_in=introduced_in,
        promised_in=tuple(map(Version.parse, _PROMISED.findall(text))) if change.known_issue else (),
        during_upgrade=during_upgrade,
        failure=bool(serious) or harm >= _MAKES_SOMETHING_FAIL,
        cosmetic=cosmetic and not change.cves,
        priority=fix_priority(note, analysis, harm),
    )


def _is_fix(note: NoteText, analysis: NoteAnalysis, failure: str | None) -> bool:
    change, text = note.change, note.lower
    labelled = "bug" in change.kinds
    if change.cves or change.known_issue or (labelled and failure):
        return True
    if has_any(text, ("fix", "resolv")) and _OPENS_WITH_FIX.search(text):
        return True
    # Upstream labels some removals as bugs, and a cluster that they have yet to break is not affected by any bug.
    # It backports only fixes, though, whatever else they change.
    if analysis.breaking and not change.backported:
        return False
    return bool(failure) or (labelled and not analysis.chore)


def _speaks_of_fixing(change: Change, text: str) -> bool:
    return "bug" in change.kinds or _FIX_WORDS.search(text) is not None


def _names_regression(change: Change, text: str) -> bool:
    return _REGRESSION.found_in(text) and _speaks_of_fixing(change, text)


def _serious_failure(change: Change, text: str) -> str | None:
    """The worst failure that the note says it fixes. "Added a metric that counts panics" fixes none."""
    for failure, phrase in _SERIOUS_FAILURES.items():
        if phrase.found_in(text):
            return failure if _speaks_of_fixing(change, text) else None
    return None


def _is_cosmetic(text: str) -> bool:
    """Whether the thing that was wrong is a log line or the like. Logging that slows the scheduler is real harm."""
    if not _COSMETIC.found_in(text) or has_any(text, ("performance", "slow")):
        return False
    return _COSMETIC.found_in(_CAUSE.split(split_sentences(text)[0])[0])


def _introduced_in(change: Change, wordings: list[str], regression: bool) -> tuple[Version, ...]:
    """The releases in which the bug began, from the first wording that names any."""
    for text in wordings:
        if "1." not in text or not (regression or change.known_issue or _FIX_WORDS.search(text, 0, _OPENING)):
            continue
        # A version that comes after the fix is another program's.
        if named := [version for version in _versions_named(text, regression) if version <= change.releases[-1].final]:
            return tuple(named)
    return ()


def _versions_named(text: str, regression: bool) -> list[Version]:
    text = _QUOTED.sub("", text)  # A quoted message may name any version.
    matches = list(_BEGAN_IN.finditer(text))
    if regression and not matches:
        matches = list(_SEEN_IN.finditer(text))
    versions = set()
    for match in matches:
        for minor, patch in _MINOR_AND_PATCH.findall(match[match.lastindex or 0]):
            versions.add(Version(int(minor), int(patch or 0)))
    return sorted(versions)


def _name_harm(note: NoteText, failure: str | None, regression: bool) -> str:
    """A short phrase to follow "fixes": "a StatefulSet regression", "a panic", "data loss".

    A failure gets no subject, since what a note names first is often not what failed.
    """
    if note.change.cves:
        return "a vulnerability"
    if failure:
        return failure if failure == "data loss" else f"a {failure}"
    if regression and (kind := _first_kind(note.lower)):
        return f"{'an' if kind.startswith(('E', 'HPA')) else 'a'} {kind} regression"
    return "a regression" if regression else "a bug"


def _first_kind(text: str) -> str | None:
    for word in text.partition(". ")[0].split():
        if kind := _KINDS.get(word.strip(".,:()").removesuffix("s")):
            return kind
    return None
