"""The words that tell what a message asks about the things that it names."""

from enum import Enum

from bot.search.terms import stem


class Cue(Enum):
    """Words and set phrases, in any of their endings. One may belong to several cues, and the longest one wins."""

    # Moving between versions.
    MOVE = "upgrade, update, move, bump, migrate, switch, roll, patch to, go to, go from, get to"
    SKIP = """skip, straight, direct, directly, jump, leap, leapfrog, shortcut,
        bypass, at once, one go, one step, one shot,
        one hop, one upgrade, single"""
    STEP = """hop, step, stop at, stop on, through, intermediate, one by one, at a time, sequential, how many, path,
        route, order"""
    DOWNGRADE = "downgrade, rollback, roll back, go back, move back, back to, back on, revert, undo"
    COMPARE = "vs, versus, compare, comparison, difference, different, diff, delta, better, worse, safer"
    BREAK = """break, breakage, blow up, choke, watch out, look out, action required, blocker, block, incompatible,
        prepare, gotcha, pitfall, caveat, surprise, stop working, go wrong, need to change, need to do, need to know,
        need to fix, have to change, should know, should i know, should we know, checklist, impact, urgent"""
    READY = "ready, ready for"

    # The calendars.
    NEWEST = """latest, newest, most recent, current, up to date, last patch, last release, last version, final,
        highest, freshest, top version, top patch"""
    BEHIND = "behind, outdated, out of date, lag, trail, older, old, newer, newer than, ahead, later than"
    NEXT = "next, upcoming, another, more patches"
    DATE = "when, date, what day, eta, due, schedule, how old"
    RELEASED = "out, come out, came out, available, offer, launch, land, publish, exist, yet, cut, live on"
    SUPPORT = "support, maintain, maintenance, alive, get patches, get security, receive, still get, still patch"
    ENDED = """eol, eos, end of life, end of support, out of support, unsupported, expire, expiry, retire, dead,
        obsolete, sunset, how long, how much longer, how much time, too old, stop patching, force upgrade, run out,
        deadline, life"""
    EXTENDED = "extended, lts, long term, pay"

    # A version's faults.
    SAFE = """safe, secure, production ready, prod ready, reliable, solid, trust, healthy, usable, recommend,
        painless"""
    FINE = "ok, okay, fine, good, alright, all right, take, install, deploy, worth, keep, pin, stay on"
    UNSAFE = """unsafe, risky, dangerous, buggy, broken, bad, scary, nasty, avoid, wait, hold off, steer clear,
        stay away, worry, concern, wrong, trouble, red flag, showstopper"""
    REGRESSION = "regression, bug, issue, problem, known issue"
    CVE = "cve, cves, vulnerable, vulnerability, vuln, exposed, security issue, security problem"
    RISK = "risk"
    BEST = "safest, best, lowest safe, minimum safe, earliest safe, first safe, oldest safe, which patch, what patch"
    FIX = "fix, resolve, mitigate, backport, include, contain, land"
    AFFECTED = "affect, impact, hit, apply, lack, miss, care, exploit, exploitable, unpatched"
    UNAFFECTED = "unaffected, immune, free of, free from, clean, clear, protect, cover"

    # What a release holds.
    NEWS = """new, change, highlight, changelog, release note, note, overview, summary, summarise, summarize, tldr,
        tl;dr, add, bring, feature, api, flag, gate"""
    BUNDLED = "bundle, bake, ship, come with, built, build, compile, dependency, kubeadm, image, plugin, pull, default"

    # How far a feature has got, and what became of an API or a flag.
    STABLE = "ga, stable, graduate, generally available, general availability, production ready, prod ready, promote"
    BETA = "beta"
    ALPHA = "alpha, experimental"
    STAGE = "stage, status, state, maturity, kep, feature state"
    ON = "default, on by default, enabled by default, enabled, turned on, switched on, out of the box"
    OFF = "off, off by default, disabled by default, disabled, turned off, switch off, opt in, behind a, false, locked"
    WORKS = """work, use, rely, handle, understand, serve, accept, valid, exist, available, present, still, support,
        usable, around, apply, export, expose, emit, scrape, alert on, monitor, recognise, recognize"""
    DEPRECATED = "deprecated, going away, goes away, obsolete"
    REMOVED = "removed, gone, dropped, killed, dead, go away, went away, stop working"
    REPLACEMENT = "replace, instead, successor, alternative, migrate, what happened"

    # Programs whose versions may differ.
    SERVER = "apiserver, kube-apiserver, api server, api-server, server, control plane, control-plane, master, cluster"
    KUBELET = "kubelet, node, node pool, nodepool, node group, nodegroup, worker, worker node, data plane"
    KUBE_PROXY = "kube-proxy, kube proxy, kubeproxy"
    KUBECTL = "kubectl, client"
    CONTROLLER_MANAGER = "kube-controller-manager, controller-manager, controller manager, kcm"
    SCHEDULER = "kube-scheduler, scheduler"
    SKEW = "skew, compatible, compatibility, mismatch, match, same, apart, gap, oldest, minimum, how far, order, policy"

    # The question's own form.
    ALLOWED = "can, could, possible, allow, permit, able, doable, feasible, let"
    MUST = "must, need, have to, has to, require, necessary"
    OURS = "we, our, us, my, fleet"
    REFUSED = """unsupported, incompatible, unavailable, missing from, absent, forbidden, disallowed, invalid, reject,
        refuse, fail, bad idea"""
    NO_LONGER = "no longer"
    CEASE = "stop, lose, lost, cease, quit"


PROGRAMS = {
    Cue.KUBE_PROXY: "kube-proxy",
    Cue.KUBECTL: "kubectl",
    Cue.CONTROLLER_MANAGER: "kube-controller-manager",
    Cue.SCHEDULER: "kube-scheduler",
    Cue.KUBELET: "kubelet",
}
OF_FAULTS = (Cue.SAFE, Cue.UNSAFE, Cue.REGRESSION, Cue.CVE, Cue.RISK)
# These ask whether something is amiss, so that a thing which is allowed gets a No.
OF_TROUBLE = (Cue.UNSAFE, Cue.REGRESSION, Cue.RISK, Cue.BREAK, Cue.REFUSED)
OF_CONTENTS = (Cue.NEWS, Cue.FIX, Cue.DEPRECATED, Cue.STABLE, Cue.ON, Cue.BETA, Cue.ALPHA)

SHORTHAND = {
    "w/": "with", "w/o": "without", ">": "to", "&": "and", "+": "and", "til": "until", "b4": "before",
    "rn": "now", "atm": "now", "ver": "version", "cp": "control-plane", "abt": "about", "btw": "between",
    "thru": "through",
}  # fmt: skip
# These share a stem with a cue, and mean something else.
NO_CUES = frozenset({"deployment", "deployments"})

# Words that give a question no topic, besides those that search ignores.
PLAIN_WORDS = frozenset(
    """
    actually after against already anybody around aware aws azure backwards before between big biggest both cheers
    cleanly come completely correctly currently day days definitely doing done during else end ends enough exactly
    expect far finally find first five four fully give go goes going got guys happen heard hi honestly idea important
    interesting k8s key know known kube kubernetes last lately leave left let line list long longer look main major many
    max maximum minor minors moment more most much normally notable number off officially okay once only open other over
    past patch patches people period plan planning prod production properly quick reach reason recently release releases
    remain report right roughly run running see seen serious show since soon staging standard stay stop stuff sure talk
    technically tell thing things think three till time today tomorrow tonight top two under until up upstream version
    versions way week weekend went whens window within without wondering year
    """.split()  # noqa: SIM905
)
PLAIN_STEMS = frozenset(map(stem, PLAIN_WORDS))


def _phrases() -> dict[tuple[str, ...], list[Cue]]:
    found: dict[tuple[str, ...], list[Cue]] = {}
    for cue in Cue:
        for phrase in cue.value.split(","):
            found.setdefault(tuple(map(stem, phrase.split())), []).append(cue)
    return found


CUES_BY_STEMS = _phrases()
LONGEST_CUE = max(map(len, CUES_BY_STEMS))
CUE_WORDS = frozenset(word for cue in Cue for word in cue.value.replace(",", " ").split())
