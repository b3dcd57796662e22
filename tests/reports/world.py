"""An invented run of releases, 1.40 to 1.43, with one of each thing that a report tells of."""

from datetime import date

from bot.catalog.events import find_events
from bot.model.analysis import Breaking, Fix, NoteAnalysis
from bot.model.chosen import ChosenVersion
from bot.model.lifecycle import ApiRemoval, GateList, GateSpec, Replacement
from bot.model.source import Freshness
from bot.model.support import Affected, Cve, ScheduledMinor
from bot.model.version import Version, parse_version
from bot.reports.upgrade import build_report
from tests.builders import NOW, catalog, change

GUIDE = "https://example.com/guide"


def regression(pr, text, releases, *introduced_in):
    fix = Fix(serious="regression", regression=True, introduced_in=tuple(map(Version.parse, introduced_in)))
    return change(pr, text, releases, analysis=NoteAnalysis(fix=fix))


CHANGES = (
    change(
        1,
        "Drain nodes first.",
        "1.41.0",
        urgent=True,
        deprecation=True,
        sigs=("node",),
        analysis=NoteAnalysis(("kubelet",), priority=62),
    ),
    change(
        2,
        "Renamed a Go helper.",
        "1.41.0",
        analysis=NoteAnalysis(breaking=Breaking("behavior", "renames a function"), audience="developers"),
    ),
    change(
        3,
        "Removed `--knob`.",
        "1.41.0",
        sigs=("auth",),
        analysis=NoteAnalysis(breaking=Breaking("flag", "removes a flag"), priority=64),
    ),
    change(4, "Deprecated widgets.", "1.42.0", deprecation=True, sigs=("node",)),
    change(
        5,
        "kubeadm: edit your file.",
        "1.41.0",
        urgent=True,
        analysis=NoteAnalysis(("kubeadm",), audience="self-hosted"),
    ),
    change(6, "Stopped losing volumes.", "1.40.2 1.41.3 1.42.0", analysis=NoteAnalysis(fix=Fix(serious="data loss"))),
    change(7, "Tidied an old backport.", "1.40.1"),
    change(8, "Fixed a 1.41 regression that restarted pods when upgrading.", "1.41.2 1.42.0"),
    change(9, "Fixed a 1.41 regression in secrets.", "1.43.1"),
    change(10, "Fixed a 1.41 regression in a metric.", "1.41.5 1.42.0"),
    change(11, "Fixed a 1.42.1 regression in probes.", "1.42.2 1.43.0"),
    change(12, "Now built with Go 1.30.2.", "1.40.1 1.41.2"),
    change(13, "Now built with Go 1.30.3.", "1.40.2 1.41.3"),
    change(14, "Updated etcd to v4.0.1.", "1.40.0"),
    change(15, "Updated `etcd` to `v4.1.0`.", "1.41.0"),
    change(16, "Updated the etcd client library to v4.9.9.", "1.41.0"),
    change(17, "Taints flap. See https://github.com/kubernetes/kubernetes/pull/18.", "1.42.0", known_issue=True),
    change(18, "Steadied taints.", "1.42.1"),
)
ON, OFF = GateSpec(41, True, False, "Beta"), GateSpec(39, False, False, "Alpha")
GATE_LISTS = (
    GateList(40, {"Gone": (OFF,), "Flips": (OFF,)}),
    *(GateList(minor, {"Flips": (OFF, ON), "Fresh": (ON,)}) for minor in (41, 42, 43)),
)
WORLD = catalog(
    *CHANGES,
    releases="1.40.3 1.41.6",
    support=(ScheduledMinor(40, date(2026, 2, 1)), ScheduledMinor(41, date(2026, 4, 1))),
    cve_feed_date=NOW.date(),
    gate_lists=GATE_LISTS,
    events=find_events((), GATE_LISTS, ()),
    api_removals=(
        ApiRemoval("toys/v1beta1", "Kite", 41, GUIDE, (Replacement("toys/v1beta2", 39),)),
        ApiRemoval("toys/v1beta2", "Kite", 43, GUIDE, (Replacement("toys/v1", 42),)),
    ),
    cves=(
        Cve(
            "CVE-2031-0001", "A hole", "https://example.com/1", "High", (Version(40, 2), Version(41, 2)),
            (Affected(Version(40), Version(40, 1)), Affected(Version(41), Version(41, 1))),
        ),
        Cve("CVE-2031-0002", "A riddle", "https://example.com/2"),
    ),
)  # fmt: skip


def chosen(text):
    typed = parse_version(text)
    return ChosenVersion(typed.version, typed.provider)


def report(start, target, known=WORLD, freshness=None, **options):
    return build_report(known, chosen(start), chosen(target), freshness or Freshness(NOW), NOW, **options)


def prs(items):
    return [getattr(item, "change", item).prs[0] for item in items]


def ids(exposures):
    return [exposure.cve.id for exposure in exposures]
