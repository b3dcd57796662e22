"""How much a note or a bug matters, on one scale that every command sorts by.

A priority starts from the kind of harm, and moves with how many clusters it reaches. `reports/priority.py` adjusts it
for one cluster. `benchmarks.reports` measures the effect of changing a number here.
"""

from collections.abc import Sequence

from bot.analysis.phrases import Phrase
from bot.analysis.text import NoteText
from bot.model.analysis import SEVERE, Effect, NoteAnalysis
from bot.model.topics import is_rarely_used

_PRIORITY_OF_EFFECT: dict[Effect | None, int] = {
    # A component or a workload stops.
    "start": 72, "eviction": 72,
    # Something that the cluster depends on is gone.
    "support": 66, "minimum": 66, "api": 64, "flag": 64, "label": 64,
    # The cluster runs, but behaves differently.
    "default": 60, "behavior": 56, "requirement": 56, "image": 56, "permission": 54, "rejection": 52,
    # Only those who chose a setting notice.
    "gate": 52, "field": 50, "feature": 50, "lock": 48,
    # Upstream marks the note, but its wording names no harm.
    None: 46,
    # Dashboards and scripts break.
    "metric": 42, "command": 40, "rename": 40,
}  # fmt: skip

_UPSTREAM_WARNS_BONUS = 16  # Upstream lists it under "Urgent Upgrade Notes" or "Known Issues".
_RARELY_USED_PENALTY = 24  # Few clusters have Windows nodes, DRA or an in-tree storage driver.
_ALPHA_PENALTY = 14  # An alpha is off unless someone turned it on.
_KUBEADM_PENALTY = 8  # Not every cluster was set up with kubeadm.
_KUBECTL_PENALTY = 16  # kubectl is upgraded separately from the cluster.
_SIDE_REMARK_PENALTY = 20  # The breaking change is not what the note is about.
_REVERT_PENALTY = 22  # Going back to the old behavior breaks few.
_BACKPORT_PENALTY = 6  # Upstream considered it safe for a patch release.
_LARGEST_REACH_BONUS = 26  # Without a limit, long notes would win by mentioning everything.
_OPENING = 200  # A note says what it is about within this many characters, and mentions much in passing later.

_ALPHA = Phrase(
    "alpha,experimental", r"(?<!\.)alpha(?!\.)|experimental",
    "the v1alpha1 kite is gone.", "the toys.alpha.kubernetes.io annotation is gone.",
)  # fmt: skip
_KEEPS_OLD_BEHAVIOR = Phrase(
    "revert,kept,no longer has any effect,no action",
    r"^(?:[\w-]+: )?revert|\bis kept\b|no longer has any effect|no action (?:is )?required",
    "reverted the new anchor.", "set it to revert the anchor.",
)  # fmt: skip

# What shows that a note reaches many clusters or hits them hard, each with its bonus.
_REACH_BONUSES = (
    # The note says what stops.
    (16, Phrase("start,functional,unschedulable,unexpected,disrupt,downtime,outage",
                r"(?:not|fails? to|refuses? to|unable to) start|start-?up fail|non-functional\.|unschedulable pods"
                r"|unexpected behavio|disrupt(?!ion ?budget)|downtime|outage",
                "nodes will not start on rafts.", "a disruption budget starts sooner.")),
    # It is about what every node runs on.
    (10, Phrase("runtime,cri,cgroup,containerd,docker,kernel,iptables",
                r"container runtime|\bcri\b|cgroup|containerd|docker|kernel|iptables",
                "the container runtime must speak v9.", "a critical fix.")),
    # It is about who may connect.
    (10, Phrase("cert,credential,kubeconfig,rbac,permission,token,authoriz,tls,cipher,admin.conf",
                r"certificates?\b|credential|kubeconfig|\brbac\b|permissions?\b|tokens?\b|authoriz|\btls\b|cipher"
                r"|admin\.conf",
                "old certificates are refused.", "certain hulls are refused.")),
    # It offers a way back, which upstream keeps only where it expects someone to need it.
    (8, Phrase("enable,back,behavio,opt,=false,revert,temporar",
               r"re-?enable|turn it back|(?:old|previous|legacy|prior) behavio|opt[- ]out|=false|to revert|temporar",
               "it can be re-enabled for now.", "it can be enabled.")),
    # It is about ordinary workloads.
    (6, Phrase("pod,container,secret,service,volume,probe,ingress,webhook,job,set,label,taint,image,dn",
               r"\b(?:pod|container|secret|service|volume|probe|ingress|webhook|(?:cron)?job|(?:stateful|daemon)set"
               r"|label|taint|image|dn)s?\b",
               "probes now time out.", "the tripod now folds.")),
)  # fmt: skip


def note_priority(note: NoteText, analysis: NoteAnalysis, breaks_in_side_remark: bool) -> int:
    """For a note that is urgent, breaking or a deprecation."""
    if analysis.developer_only:
        return 0
    priority = _PRIORITY_OF_EFFECT[analysis.effect] - _tool_penalty(analysis.components)

    opening = note.lower[:_OPENING]
    if is_rarely_used(opening):
        priority -= _RARELY_USED_PENALTY
    elif _ALPHA.found_in(opening):
        priority -= _ALPHA_PENALTY
    reach = sum(bonus for bonus, phrase in _REACH_BONUSES if phrase.found_in(note.lower))
    priority += min(reach, _LARGEST_REACH_BONUS)

    if note.change.urgent:  # Upstream's own warning outweighs our reasons for doubt.
        return priority + _UPSTREAM_WARNS_BONUS
    if breaks_in_side_remark:
        priority -= _SIDE_REMARK_PENALTY
    if analysis.regression or _KEEPS_OLD_BEHAVIOR.found_in(note.lower):
        priority -= _REVERT_PENALTY
    if note.change.backported:
        priority -= _BACKPORT_PENALTY
    return priority


def harm_for_most_clusters(note: NoteText, harm: int) -> int:
    """Lowers the priority of a bug's harm if few clusters use the part that it is in."""
    return harm - _RARELY_USED_PENALTY if is_rarely_used(note.lower) else harm


def fix_priority(note: NoteText, analysis: NoteAnalysis, harm: int) -> int:
    """`harm` is the priority of what the bug does, such as losing data."""
    if note.change.cves:
        return SEVERE
    if analysis.developer_only or analysis.chore:
        return 0
    priority = harm - _tool_penalty(analysis.components)
    return priority + _UPSTREAM_WARNS_BONUS if note.change.known_issue else priority


def _tool_penalty(components: Sequence[str]) -> int:
    if tuple(components) == ("kubectl",):
        return _KUBECTL_PENALTY
    if components and components[0] == "kubeadm":
        return _KUBEADM_PENALTY
    return 0
