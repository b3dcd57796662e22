"""Wordings that tell of breakage without naming an identifier, worst first.

Wordings that tell of a changed default.

Wordings that tell of a removal without naming an identifier.
"""

from bot.analysis.phrases import Opening, Phrase, Wording, wording
from bot.model.analysis import Effect

_ACTIVE_CUES = "remov,drop"
_PASSIVE_CUES = "removed,dropped,turned off,longer avail,longer support,longer serv"
# After a participle, as in "deprecated and removed", the verb is passive and what follows is not its object.
_REMOVES = (
    r"(?:^|[.:;,-] |(?<!ed )\band |\bhas |\bwe )(?:also |completely |finally )?"
    r"(?:remov(?:e|es|ed|ing)|drop(?:s|ped)?|removal of)"
)
_CONDITION = r"(?:during|at|when|if|unless|from)"  # What is dropped on a condition is data, and not a feature.
_WAS_REMOVED = (
    r"(?:is|are|was|were|been) "
    r"(?:(?:now|also|being|(?:complete|entire|final|ful|official|permanent|total)ly|deprecated and) ){0,2}"
    rf"(?:removed|dropped(?! {_CONDITION})|turned off(?! by default)|no longer (?:available|supported|served))\b"
)
_ADJECTIVE = r"(?:(?!(?:from|for|in|of|to|on|when|if|that|which|with) )[^\s;:]{1,80} )"
_ASIDE = r"(?:(?!(?:is|are|when|if|where|can|to) )\S{0,80}[^\s.;:] ){0,14}?"
# In "an API call" or "the metrics server", the first noun only describes the second.
_ENDS_THE_NOUN = r"(?![\w-]| (?:call|request|controller|server|client|handler|check)s?\b)"


def _removal(impact: int, effect: Effect, reason: str, things: str, example: str) -> Wording:
    """A removal of one of `things`, in the active voice or the passive. `example` is such a thing."""
    thing = rf"(?:{things}){_ENDS_THE_NOUN}"
    active = Phrase(
        _ACTIVE_CUES,
        rf"{_REMOVES} {_ADJECTIVE}{{0,6}}?{thing}(?![^.]{{0,40}} (?:when|if|unless) )",
        f"removed the old {example}.",
        f"removes the old {example} when a ship docks.",
    )
    passive = Phrase(
        _PASSIVE_CUES,
        rf"(?:^|[.:;-] ){_ADJECTIVE}{{0,8}}?{thing},? {_ASIDE}{_WAS_REMOVED}",
        f"the old {example} has been removed.",
        f"the old {example} will be removed one day.",
    )
    return wording(impact, effect, reason, active, passive, not_after=("fix",), removal=True)


REMOVALS = (
    _removal(85, "gate", "removes a feature gate", r"feature[- ]?(?:gate|flag)s?", "feature gate"),
    _removal(80, "flag", "removes a flag", r"flags?|command[- ]line (?:option|argument)s?", "sail flags"),
    _removal(80, "api", "removes an API version", r"\S{0,80}v\d(?:alpha|beta)\d|api (?:version|group)s?", "v1beta7"),
    wording(
        80, "support", "drops support",
        Phrase(_ACTIVE_CUES, rf"{_REMOVES} {_ADJECTIVE}{{0,5}}?support\b",
               "dropped support for steam.", "removed a limit on the support of steam."),
        Phrase(_PASSIVE_CUES, rf"support\b[^.;]{{0,160}}?{_WAS_REMOVED}",
               "support for steam is now removed.", "support for steam will be removed."),
        Phrase("support", r"(?<!will )no longer (?:has )?support",
               "the kubelet no longer supports steam.", "a later release will no longer support steam."),
        Phrase("support", r"(?:is|are) (?:now unsupported|not supported any ?more)",
               "oars are not supported any more.", "oars are not supported yet."),
        Phrase("support", r"now only supports?", "the proxy now only supports sails.", "it now also supports sails."),
        not_after=("fix",), removal=True,
    ),
    _removal(
        75, "support", "removes a plugin, driver or mode",
        r"plugins?|drivers?|(?:cloud ?)?providers?|modes?|admission controllers?|backends?|add-?ons?|cipher suites?",
        "volume plugin",
    ),
    _removal(60, "label", "removes a label or annotation", r"labels?|annotations?|taints?|tolerations?", "hull label"),
    _removal(
        60, "permission", "removes a permission",
        r"permissions?|(?:cluster ?)?role(?: ?binding)?s?|rbac rules?|system:masters", "cluster role",
    ),
    _removal(
        55, "field", "removes a field or option",
        r"fields?|options?|parameters?|settings?|env(?:ironment)? var\w*", "mast field",
    ),
    _removal(
        55, "feature", "removes an API or feature",
        r"apis?|resource(?= from the \S+ api)|endpoints?|ports?|features?|ability", "tide endpoint",
    ),
    _removal(45, "metric", "removes a metric", r"metrics?", "wave metrics"),
    _removal(40, "command", "removes a command", r"(?:sub-?)?(?:commands?|phases?)|kubectl \w+", "dock subcommand"),
)  # fmt: skip

REMOVES_DEPRECATED = wording(
    40, "feature", "removes a deprecated feature",
    Phrase("deprecated", rf"{_REMOVES} (?:the )?(?:\S{{1,80}} )?deprecated",
           "removed the long deprecated rowing.", "removed a mention of the deprecated rowing."),
    Phrase("deprecated", rf"deprecated [^.]{{0,90}}{_WAS_REMOVED}",
           "the deprecated rowing is now removed.", "the deprecated rowing will be removed."),
    not_after=("fix",), removal=True,
)  # fmt: skip


_DEFAULT_WORDINGS_ANY = r"(?:\S{1,80} )"
_THE_DEFAULT = r"(?<!by )\bdefault"  # The noun, and not "by default".

TURNS_OFF = wording(
    70, "default", "turns a default off",
    Phrase("by default", r"(?:now|been|will be|to) (?:disabled|(?:switched |turned )?off) by default",
           "rowing is now disabled by default.", "rowing is alpha, and disabled by default."),
    Phrase("by default", r"(?:is|are|but) switched off by default",
           "rowing stays, but switched off by default.", "rowing is switched on by default."),
    Phrase("by default", r"(?:^|[.:] |and |by |^\S+ )(?:disabl(?:e|es|ed|ing)|turn(?:s|ed)? off) [^.]{1,90}by default",
           "disabled the tide cache by default.", "a flag can now disable the cache that is on by default."),
    Phrase("by default", r"no longer (?:[\w-]+ ){1,10}by default",
           "oars are no longer shipped by default.", "it no longer leaks. oars are shipped by default."),
    Phrase("to alpha", r"(?:back|reverted) to alpha", "rowing goes back to alpha.", "rowing comes to alpha."),
    not_after=("novelty",),
)  # fmt: skip

CHANGES_DEFAULT = wording(
    65, "default", "changes a default",
    Phrase("default", r"\b(?:chang|decreas|reduc|lower|switch|increas|rais|"
           rf"bump)\w* {_DEFAULT_WORDINGS_ANY}{{0,3}}?{_THE_DEFAULT}s?\b",
           "lowered the default timeout.", "changed rowing by default."),
    # A word in -able or -ed describes the default, and gives no new value.
    Phrase("default", rf"{_THE_DEFAULT}\b[^.;]{{0,70}}?\b(?:(?:is|are) now (?!\w+(?:able|ted)\b)|changed (?:from|to))",
           "the default speed is now 9.", "the default speed is now configurable."),
    Phrase("default",
           rf"{_THE_DEFAULT}\b[^.;]{{0,70}}?\b(?:is|was|been|has) (?:changed|(?:in|de)creased|reduced|raised|lowered)",
           "the default speed has been reduced.", "by default the speed is reduced in fog."),
    Phrase("default", r"\bnow (?:be |the )?default(?:s|ed)?\b|no longer default|new default",
           "the rudder now defaults to port.", "the rudder still defaults to port."),
    Phrase("default", r"\bdefault(?:s|ed)? to [^.]{0,60}instead",
           "it defaults to sails instead of oars.", "it defaults to sails. use oars instead."),
    Phrase("by default", r"by default,? (?:now|instead)|\bchanged to (?!be enabled)[^.]{1,60} by default",
           "the proxy changed to sail by default.", "sailing changed to be enabled by default."),
    # A feature that only turns on offers something, and takes nothing away.
    Phrase("by default",
           rf"\bnow (?:(?!enabl|allow|on |beta|available|active|visible|ga ){_DEFAULT_WORDINGS_ANY}){{1,7}}by default",
           "the proxy now sails west by default.", "sailing is now enabled by default."),
)  # fmt: skip

TURNS_ON = wording(
    50, "behavior", "turns a new behavior on by default",
    # Most features that turn on only offer something new. These words tell of one that replaces or restricts.
    Phrase("by default",
           r"^(?=.*(?:enabl\w+|\bon|active)(?: \S+){0,4} by default)"
           r".*(?:instead|migration|legacy|strict|\benforc|now validates|evict|security\b|will (?:start|now))",
           "sails are enabled by default, and are used instead of oars.", "sails are enabled by default."),
)  # fmt: skip


__all__ = ["CUES", "WORDINGS", "Opening", "Wording"]

_ANY = r"(?:\S{1,80} )"
_SETTING = r"\b(?:flag|field|label|annotation|gate|command|option|api|plugin)s?\b"
_UNCONDITIONAL = r"(?![^.]{0,80} when )"  # What no longer happens "when…" is a mended bug.

_FATAL = (
    wording(
        90, "start", "can stop a component from starting",
        Phrase("to start,not start", r"(?<!pod )(?<!pods )(?:will|now) (?:(?:\w+ )?(?:fails?|refuses?) to|not) start",
               "the kubelet will refuse to start on a raft.", "such pods will not start twice."),
        Phrase("to start", r"\band fails to start (?:if|unless)",
               "it checks the hull and fails to start if it leaks.", "it logs why a ship fails to start."),
    ),
    wording(
        90, "start", "makes an error fatal",
        Phrase("exit", r"(?:now|will) (?:just )?exits? with", "it now exits with an error.", "it logs its exit."),
        Phrase("fatal", r"is now (?:a )?fatal", "a missing mast is now fatal.", "a missing mast is not fatal."),
        Phrase("now cause", r"now causes? [^.]{0,40}to (?:fail|exit)",
               "a bad tide now causes the proxy to fail.", "a bad tide now causes a retry."),
    ),
    wording(
        85, "api", "stops serving an API",
        Phrase("longer serve", r"(?:is|are) no longer served\b|no longer serves? [^.]{0,60}(?:\bapis?\b|v\d|endpoint)",
               "the kite api is no longer served.", "the hint no longer served a purpose."),
        Phrase("longer be served", r"no longer be served\b(?! (?:in|from|starting|by|after|as)\b)",
               "the kite api will no longer be served.", "the kite api will no longer be served in v1.99."),
        not_after=(),
    ),
)  # fmt: skip

_DEMANDS = (
    wording(
        75, "minimum", "raises a minimum version",
        Phrase("minimum", rf"minimum {_ANY}{{0,4}}version\b[^.]{{0,60}}(?:now|to|is) v?\d",
               "the minimum kernel version is now 6.1.", "prints the minimum kernel version."),
        Phrase("now requir,will requir", rf"(?:now|will) requires? {_ANY}{{0,4}}v?\d+\.\d",
               "the proxy now requires kernel 6.1.", "the proxy now requires less memory."),
        Phrase("minim", rf"(?:rais|bump|increas|updat)\w+ (?:the )?minim(?:um|al) {_ANY}{{0,3}}version",
               "raised the minimum engine version.", "raised the minimum speed."),
    ),
    TURNS_OFF,
    wording(
        70, "rejection", "rejects what was accepted",
        Phrase("reject,prohibit,disallow,forbid,refuse",
               r"\b(?:now|will) (?:be |\w+ly )?(?:(?:reject|prohibit|disallow)(?:s|ed)?|forbid(?:s|den)?|refuses?)\b",
               "two hulls are now rejected.", "two hulls were rejected by mistake."),
        Phrase("now ",
               r"\bnow (?:den(?:y|ies|ied)|fails?|errors (?:out|if|when|on|for)|enforce[sd]|immutable"
               r"|only (?:allow|accept|permit)s?)\b",
               "docking now errors if the pier is full.", "slow tides are now errors that get retried."),
        Phrase("an error", r"\bnow (?:returns?|throws?|results? in|causes?) an error\b",
               "an empty name now returns an error.", "an empty name now returns a warning."),
        Phrase("no longer",
               r"no longer (?:be )?(?:allow(?:s|ed)?|accept(?:s|ed)?|permit(?:s|ted)?|valid|possible|tolerates?)\b"
               r"|can no longer\b",
               "blank flags are no longer accepted.", "blank flags are no longer logged."),
        Phrase("changed", r"(?:^|: )changed [^.]{1,60} to (?:restrict|reject|require)\b",
               "changed the kubelet to require a compass.", "changed the kubelet to offer a compass."),
        Phrase("strict,tighten",
               r"stricter|tighten|strict(?:ly)? (?:validat|decod|deserializ)|(?:validat|decod)\w+ strictly",
               "tide files are validated strictly.", "tides come in strict order."),
        Phrase("validation", r"^add\w* validation (?:to|that) (?:reject|forbid|disallow)",
               "added validation to reject bare kites.", "added validation metrics."),
        Phrase("admission", r"\bdenied admission|\badmission (?:levels? |plugins? )?(?:now )?block(?:s|ed)?\b",
               "the baseline admission level blocks masts.", "the admission plugin logs blocked masts."),
        Phrase("disallow,forbid,reject", r"(?:^|[.:] )(?:disallow|forbid|reject)(?:s|ed)? ",
               "disallow masts on rafts.", "explains why it rejects masts."),
        not_after=("novelty",),
    ),
    wording(
        70, "requirement", "adds a requirement",
        Phrase("now requir,now need,now mandatory", r"\bnow (?:requires?|required|needs?|mandatory)\b",
               "a compass is now required.", "a compass is now optional."),
        Phrase("must", r"\bmust now\b|\bnow must\b", "crews must now sign in.", "crews may now sign in."),
        Phrase("must", r"must (?:be )?(?:updat|upgrad|migrat|switch|grant|drain)|must change\b",
               "nodes must be drained first.", "names must be short."),
        Phrase("to be upgraded", r"(?<!that )(?<!which )needs? to be upgraded",
               "old engines need to be upgraded.", "lists the nodes that need to be upgraded."),
        Phrase("must be set", r"\bis required and must be set",
               "the port is required and must be set.", "the port is optional and may be set."),
        # Where a note opens with what must be, that is its news. Further on, it is how to use a new feature.
        Phrase("must", r"^(?!fix)(?:(?!\. ).){0,200}\bmust (?:be (?:set|specified)|explicitly|have|include|specify)\b",
               "kites must have a string.", "kites are beta. to fly one, you must have a string."),
        not_after=("novelty",),
    ),
)  # fmt: skip

_BEHAVIORS = (
    wording(
        65, "behavior", "warns of changed behavior",
        Phrase("breaking change", r"(?<!non-)(?<!not a )(?<!no )breaking change",
               "this is a breaking change.", "this is not a breaking change."),
        Phrase("break", r"(?:may|might|will|could|can) break\b", "this may break scripts.", "this will not break it."),
        Phrase("compatib",
               r"backwards?[- ]incompatible|not backwards?[- ]compatible|is incompatible with (?:the )?previous",
               "the format is not backward compatible.", "the format is backward compatible."),
        Phrase("behavio",
               r"\b(?:this|a) change (?:in|of) behaviou?r|(?:this|a) behaviou?r(?:al)? change"
               rf"|this (?:fix )?changes {_ANY}{{0,3}}behavio",
               "this changes the docking behavior.", "there is no change in behavior."),
        Phrase("behavio",
               r"(?:restore|keep|retain|preserve|get|to) (?:the )?(?:old|previous|legacy|prior|original) behavio",
               "set the gate to restore the old behavior.", "the old behavior was a bug."),
        # After a participle, it dates what went wrong, and is no advice.
        Phrase("before up,prior to up",
               r"(?:(?<!ed )|\bbe \w+ed )(?:before|prior to) "
               r"(?:upgrading|updating (?:a|the|your) (?:cluster|kube|node))",
               "you should stow the oars before upgrading.", "mends kites created prior to upgrading."),
        Phrase("downgrad", r"downgrad\w+\*? [^;]{0,150}is \*?not\*? (?:supported|possible)",
               "downgrading to 1.98 is not supported.", "downgrading to 1.98 is supported."),
        Phrase("users ", r"\busers (?:may|might|will) (?:see|notice) (?:an? )?increase",
               "users may see an increase in restarts.", "users will see a new column."),
        Phrase("opt out,opt-out", r"\b(?:to|can|may) opt[- ]out (?:of|from) (?:this|the new)",
               "you can opt out of this with a gate.", "pods may opt out of rowing."),
        Phrase("if you", r"if you (?:\w+ )?(?:rely|relied|depend)|if you were [^.]{0,300}you (?:should|must|need)",
               "if you rely on the order, sort it.", "if you like, sort it."),
        not_after=("novelty",),
    ),
    CHANGES_DEFAULT,
    wording(
        60, "eviction", "changes when pods are killed or evicted",
        Phrase("kill,evict", r"\b(?:now|will)(?: also| now)? (?:kills?|evicts?|be (?:oom[- ]?)?(?:killed|evicted))\b",
               "the kubelet now evicts idle crews.", "the kubelet now logs why it evicts."),
        Phrase("killed,evicted",
               r"\b(?:causes?|now) [^.]{0,90}?(?<!not )\b(?:be|are|is) (?:[^.]{0,40} and )?"
               r"(?:oom[- ]?)?(?:killed|evicted)\b",
               "this causes the whole crew to be killed.", "now idle crews will not be evicted."),
    ),
)  # fmt: skip

_LESSER = (
    wording(
        50, "behavior", "ends an earlier behavior",
        Phrase("stop",
               r"(?:^|: )stop(?:s|ped)? (?:propagat|serv|sett|publish|creat|popul|expos|support|add|generat|mount)"
               r"\w*ing",
               "stop publishing the tide table.", "stop logging the tide table."),
        Phrase("no longer",
               r"no longer (?:be )?(?:automatically |auto-)?(?:creat|generat|popul|propagat|expos|publish|install|mount"
               r"|grant|honou?r|respect|function|includ|provid|appl|ship|follow|mirror|configur|manag|deploy|writ|enabl"
               r"|listen)(?!\w* (?:an? |the )?(?:unused|unnecessary|duplicate|spurious))",
               "it no longer creates the anchor.", "it no longer creates an unused anchor."),
        Phrase("no longer", rf"no longer (?:serializ|clear|remov|delet)\w+ {_UNCONDITIONAL}",
               "it no longer deletes old logs.", "it no longer deletes logs when the disk is empty."),
        Phrase("ignored,dropped", r"\bnow (?:be )?(?:ignored|dropped)\b",
               "the hint is now ignored.", "the hint is no longer ignored."),
        Phrase("no longer",
               r"no longer (?:be )?(?:sets?|add(?:s|ed)?|opens?|holds?|works?|falls? back|attempts? to|pass(?:es|ed)?"
               rf"|ha(?:s|ve) (?:any )?effect|available|able to)\b{_UNCONDITIONAL}",
               "the proxy no longer opens the hatch.", "the proxy no longer opens the hatch when it rains."),
    ),
    wording(
        50, "image", "changes an image or its registry",
        Phrase("distroless", r"\b(?:switch|now|uses|mov|chang)[^.]{0,90}\b(?:to|on|new|a) \W?distroless",
               "the proxy moved to a distroless image.", "patched the distroless image."),
        Phrase("registry.k8s", r"\b(?:mov|switch|chang|migrat)\w+ [^.]{0,90}registry\.k8s",
               "images moved to registry.k8s.io.", "a new image is on registry.k8s.io."),
    ),
    TURNS_ON,
    wording(
        45, "metric", "changes a metric's name or labels",
        Phrase("metric", r"\b(?:renam|replac)\w+ [^.]{0,120}\bmetrics?\b(?![- ]server)",
               "renamed the wave metrics.", "replaced the image of metrics-server."),
        Phrase("metric", r"\bmetrics?\b[^.]{0,120}(?:renamed|replaced|changed (?:from|to))",
               "the wave metric was renamed.", "the wave metric was promoted."),
        Phrase("metric", r"\b(?:remov|drop|chang)\w+ [^.]{0,60}(?:labels?|names?|buckets?|units?)\b[^.]{0,90}metric",
               "changed the buckets of the wave metric.", "documented the buckets of the wave metric."),
        Phrase("metric", r"\bmetrics? [^.]{0,30}no longer (?:has|have|includ|report|behav|expos)",
               "the wave metric no longer has a pier.", "the wave metric no longer leaks."),
    ),
    wording(
        40, "rename", "renames a setting or command",
        Phrase("renam", rf"\brenam\w+ [^.]{{0,90}}{_SETTING}|{_SETTING}[^.]{{0,90}}renamed",
               "renamed the mast option.", "renamed a test."),
        Phrase("the name", r"changed? the names? of", "changed the name of the pier.", "logs the name of the pier."),
        Phrase("label has been", r"\blabel has been (?:updated|changed) to \S+/",
               "the label has been changed to toys.io/hull.", "the label has been changed to lower case."),
    ),
)  # fmt: skip

# Among equal impacts, the first to match gives the reason.
WORDINGS = tuple(
    sorted((*REMOVALS, *_FATAL, *_DEMANDS, *_BEHAVIORS, *_LESSER, REMOVES_DEPRECATED), key=lambda each: -each.impact)
)
CUES = frozenset(cue for each in WORDINGS for cue in each.cues)
