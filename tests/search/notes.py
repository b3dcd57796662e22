"""An invented catalog, with enough routine notes for word frequencies to mean something."""

from functools import cache

from bot.model.analysis import Breaking, Fix, NoteAnalysis
from bot.model.lifecycle import ApiRemoval, Event, GateList, Replacement
from bot.model.version import Version
from bot.search.finder import find
from bot.search.index import SearchIndex
from tests.builders import catalog, change

GUIDE = "https://example.com/deprecation-guide/#v1-33"


def event(name, category, step, version, pr=None, **fields):
    url = f"https://github.com/kubernetes/kubernetes/pull/{pr}" if pr else "https://example.com/list"
    return Event(name, category, step, Version.parse(version), url, change=pr and str(pr), **fields)


ROUTINE = [
    change(900 + n, f"Fixed a fault in the {part} when a pod is {state}.", "1.32.1", sigs=(sig,), kinds=("bug",))
    for n, (part, sig, state) in enumerate(
        (part, sig, state)
        for part, sig in (("scheduler", "scheduling"), ("proxy", "network"), ("controller", "apps"))
        for state in ("pending", "running", "evicted", "deleted", "created", "updated", "labelled", "restarted")
    )
]
CATALOG = catalog(
    change(
        1, "Serving certificates are rotated a day before they expire.", "1.33.0", sigs=("auth",), areas=("kubelet",)
    ),
    change(2, "A certificate may name the rotation of the moon, among many things.", "1.33.0", sigs=("node",)),
    change(3, "A StatefulSet can keep its PersistentVolumeClaims.", "1.34.0", sigs=("apps",), kinds=("feature",)),
    change(4, "The HPA has a tolerance.", "1.34.0", authors=("Example",), wordings=("Autoscalers gain leeway.",)),
    change(5, "Added `--drain-grace` to the kubelet.", "1.32.0"),
    change(6, "Added `--drain-grace-limit`, so that a drain has grace.", "1.34.0"),
    change(7, "Removed the deprecated `--drain-grace` flag, and two more besides.", "1.34.0", urgent=True),
    change(8, "Added `spec.widgetPolicy.maxWidgets` behind the `WidgetQuotaPolicy` gate.", "1.32.0"),
    change(9, "`WidgetQuotaPolicy` is now generally available to every cluster that there is.", "1.33.0"),
    change(10, "The gizmo plugin is deprecated, and will be removed.", "1.34.0", deprecation=True),
    change(11, "The gizmo plugin, long out of favour with its users, is no\nlonger supported.", "1.33.0"),
    change(12, "Updated lantern to v3.5.9.", "1.34.0", analysis=NoteAnalysis(chore="dependency")),
    change(13, "The client of lantern gives up on a member that has gone quiet.", "1.32.0"),
    change(
        14,
        "Sockets are no longer leaked.",
        "1.33.2 1.34.1",
        prs=(14, 15),
        analysis=NoteAnalysis(fix=Fix(serious="regression", regression=True)),
    ),
    change(16, "Escaping a sandbox is prevented.", "1.34.1", cves=("CVE-2030-1234",)),
    change(17, f"Beta APIs that were due are no longer served. See {GUIDE}", "1.33.0"),
    change(18, "Renamed `lamp_size_bytes` to `lamp_storage_bytes`.", "1.33.0"),
    change(
        19,
        "Renamed `lamp_storage_bytes` to `lamp_bytes`.",
        "1.34.0",
        analysis=NoteAnalysis(breaking=Breaking("metric", "renames a metric")),
    ),
    change(20, "A sidecar may sleep.", "1.35.0-alpha.1"),
    change(21, "Quorum is checked.", "1.32.0"),
    change(22, "Quorum is checked.", "1.34.0"),
    change(23, "Quorum is checked.", "1.34.0", urgent=True),
    *ROUTINE,
    gate_lists=(GateList(34, {"Sidecat": ()}),),
    api_removals=(
        ApiRemoval("toys/v1beta1", "Marble", 33, GUIDE, (Replacement("toys/v1", 30),)),
        ApiRemoval("games/v1beta1", "SpinningTop", 33, GUIDE, ()),
    ),
    events=(
        event("--drain-grace", "flag", "added", "1.32.0", 5, components=("kubelet",)),
        event("WidgetQuotaPolicy", "gate", "added", "1.32.0", 8),
        event("--drain-grace", "flag", "removed", "1.33.0", components=("kube-proxy",)),
        event("WidgetQuotaPolicy", "gate", "ga", "1.33.0", 9),
        event("WidgetQuotaPolicy", "gate", "locked", "1.33.0", 9, value="true"),
        event("toys/v1beta1 Marble", "api", "removed", "1.33.0", replacement="toys/v1"),
        event("lamp_size_bytes", "metric", "renamed", "1.33.0", 18, replacement="lamp_storage_bytes"),
        event("lamp_storage_bytes", "metric", "renamed", "1.34.0", 19, replacement="lamp_bytes"),
        event("--drain-grace", "flag", "removed", "1.34.0", 7, components=("kubelet",)),
        event("--wait", "flag", "removed", "1.33.0", components=("kubectl",), commands=("kubectl run",)),
        event("--wait", "flag", "removed", "1.33.0", components=("kubectl",), commands=("kubectl cp",)),
        event("--plan", "flag", "removed", "1.32.0"),
        event("--plan", "flag", "added", "1.33.0", components=("kubelet",)),
        event("NewestThing", "gate", "added", "1.34.0"),
    ),
)


@cache
def index():
    return SearchIndex.open(CATALOG, None)


def search(text, **options):
    return find(index(), text, **options)


def found(text, **options):
    return [each.prs[0] for each in search(text, **options).ranked]


def in_a_log(error, lines=30):
    routine = 'I0312 09:14:{:02}.118734 2211 sync.go:42] "Pod updated" pod="shop/web-7d9f8b6c4d-x2k9p" ip="10.0.3.17"'
    log = [routine.format(second) for second in range(lines)]
    return "\n".join([*log[:10], f"E0312 09:14:10.000001 2211 run.go:74] {error}", *log[10:]])
