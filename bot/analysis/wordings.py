"""The wordings that tell of breakage without naming an identifier, such as "is now rejected"."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from bot.analysis.phrases import Phrase
from bot.model.analysis import Effect

# A note that opens with "Fixed" mostly describes the bug, and one that opens with "Added" what one may opt in to.
Opening = Literal["fix", "addition"]

_WORD = r"(?:\S{1,80} )"
_THE_DEFAULT = r"(?<!by )\bdefault"  # The noun, and not "by default".
_SETTING = r"\b(?:flag|field|label|annotation|gate|command|option|api|plugin)s?\b"
_UNCONDITIONAL = r"(?![^.]{0,80} when )"  # What no longer happens "when…" is a mended bug.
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


class Wording(NamedTuple):
    """One way in which a note may break something, with the phrases that say so."""

    effect: Effect
    reason: str
    phrases: Sequence[Phrase]
    not_after: tuple[Opening, ...] = ("fix", "addition")  # A note that opens like this is not tried.
    is_removal: bool = False
    stops_cluster: bool = False  # It counts even in a note that is mainly about an installation script.

    @property
    def cues(self) -> frozenset[str]:
        return frozenset(cue for phrase in self.phrases for cue in phrase.cues)

    def found_in(self, text: str) -> bool:
        return any(phrase.found_in(text) for phrase in self.phrases)


def _removal(effect: Effect, reason: str, things: str, example: str, stops_cluster: bool = False) -> Wording:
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
    return Wording(effect, reason, [active, passive], ("fix",), is_removal=True, stops_cluster=stops_cluster)


# The worst come first, since the first that matches gives a note its reason.
WORDINGS = (
    Wording("start", "can stop a component from starting", [
        Phrase("to start,not start", r"(?<!pod )(?<!pods )(?:will|now) (?:(?:\w+ )?(?:fails?|refuses?) to|not) start",
               "the kubelet will refuse to start on a raft.", "such pods will not start twice."),
    ], stops_cluster=True),
    Wording("start", "makes an error fatal", [
        Phrase("exit", r"(?:now|will) (?:just )?exits? with", "it now exits with an error.", "it logs its exit."),
    ], stops_cluster=True),
    _removal("gate", "removes a feature gate", r"feature[- ]?(?:gate|flag)s?", "feature gate",
             stops_cluster=True),
    Wording("api", "stops serving an API", [
        Phrase("longer serve", r"(?:is|are) no longer served\b",
               "the kite api is no longer served.", "the hint no longer served a purpose."),
        Phrase("longer be served", r"no longer be served\b(?! (?:in|from|starting|by|after|as)\b)",
               "the kite api will no longer be served.", "the kite api will no longer be served in v1.99."),
    ], not_after=(), stops_cluster=True),
    _removal("flag", "removes a flag", r"flags?|command[- ]line (?:option|argument)s?", "sail flags"),
    _removal("api", "removes an API version", r"\S{0,80}v\d(?:alpha|beta)\d|api (?:version|group)s?", "v1beta7"),
    Wording("support", "drops support", [
        Phrase(_ACTIVE_CUES, rf"{_REMOVES} {_ADJECTIVE}{{0,5}}?support\b",
               "dropped support for steam.", "removed a limit on the support of steam."),
        Phrase(_PASSIVE_CUES, rf"support\b[^.;]{{0,160}}?{_WAS_REMOVED}",
               "support for steam is now removed.", "support for steam will be removed."),
        Phrase("support", r"(?<!will )no longer (?:has )?support",
               "the kubelet no longer supports steam.", "a later release will no longer support steam."),
        Phrase("support", r"now only supports?", "the proxy now only supports sails.", "it now also supports sails."),
    ], not_after=("fix",), is_removal=True),
    _removal(
        "support", "removes a plugin, driver or mode",
        r"plugins?|drivers?|(?:cloud ?)?providers?|modes?|admission controllers?|backends?|add-?ons?|cipher suites?",
        "volume plugin",
    ),
    Wording("minimum", "raises a minimum version", [
        Phrase("minimum", rf"minimum {_WORD}{{0,4}}version\b[^.]{{0,60}}(?:now|to|is) v?\d",
               "the minimum kernel version is now 6.1.", "prints the minimum kernel version."),
        Phrase("minim", rf"(?:rais|bump|increas|updat)\w+ (?:the )?minim(?:um|al) {_WORD}{{0,3}}version",
               "raised the minimum engine version.", "raised the minimum speed."),
    ]),
    Wording("default", "turns a default off", [
        Phrase("by default", r"(?:now|been|will be|to) (?:disabled|(?:switched |turned )?off) by default",
               "rowing is now disabled by default.", "rowing is alpha, and disabled by default."),
        Phrase("by default",
               r"(?:^|[.:] |and |by |^\S+ )(?:disabl(?:e|es|ed|ing)|turn(?:s|ed)? off) [^.]{1,90}by default",
               "disabled the tide cache by default.", "a flag can now disable the cache that is on by default."),
        Phrase("by default", r"no longer (?:[\w-]+ ){1,10}by default",
               "oars are no longer shipped by default.", "it no longer leaks. oars are shipped by default."),
        Phrase("to alpha", r"(?:back|reverted) to alpha", "rowing goes back to alpha.", "rowing comes to alpha."),
    ], not_after=("addition",)),
    Wording("rejection", "rejects what was accepted", [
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
        Phrase("disallow,forbid,reject", r"(?:^|[.:] )(?:disallow|forbid|reject)(?:s|ed)? ",
               "disallow masts on rafts.", "explains why it rejects masts."),
    ], not_after=("addition",)),
    Wording("requirement", "adds a requirement", [
        Phrase("now requir,now need,now mandatory", r"\bnow (?:requires?|required|needs?|mandatory)\b",
               "a compass is now required.", "a compass is now optional."),
        Phrase("must", r"\bmust now\b|\bnow must\b", "crews must now sign in.", "crews may now sign in."),
        Phrase("must", r"must (?:be )?(?:updat|upgrad|migrat|switch|grant|drain)|must change\b",
               "nodes must be drained first.", "names must be short."),
        # Where a note opens with what must be, that is its news. Further on, it is how to use a new feature.
        Phrase("must", r"^(?!fix)(?:(?!\. ).){0,200}\bmust (?:be (?:set|specified)|explicitly|have|include|specify)\b",
               "kites must have a string.", "kites are beta. to fly one, you must have a string."),
    ], not_after=("addition",)),
    Wording("behavior", "warns of changed behavior", [
        Phrase("breaking change", r"(?<!non-)(?<!not a )(?<!no )breaking change",
               "this is a breaking change.", "this is not a breaking change."),
        Phrase("break", r"(?:may|might|will|could|can) break\b", "this may break scripts.", "this will not break it."),
        Phrase("compatib",
               r"backwards?[- ]incompatible|not backwards?[- ]compatible",
               "the format is not backward compatible.", "the format is backward compatible."),
        Phrase("behavio",
               rf"this (?:fix )?changes {_WORD}{{0,3}}behavio",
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
    ], not_after=("addition",)),
    Wording("default", "changes a default", [
        Phrase("default", r"\b(?:chang|decreas|reduc|lower|switch|increas|rais|"
               rf"bump)\w* {_WORD}{{0,3}}?{_THE_DEFAULT}s?\b",
               "lowered the default timeout.", "changed rowing by default."),
        # A word in -able or -ed describes the default, and gives no new value.
        Phrase("default",
               rf"{_THE_DEFAULT}\b[^.;]{{0,70}}?\b(?:(?:is|are) now (?!\w+(?:able|ted)\b)|changed (?:from|to))",
               "the default speed is now 9.", "the default speed is now configurable."),
        Phrase("default",
               rf"{_THE_DEFAULT}\b[^.;]{{0,70}}?\b(?:is|was|been|has) "
               r"(?:changed|(?:in|de)creased|reduced|raised|lowered)",
               "the default speed has been reduced.", "by default the speed is reduced in fog."),
        Phrase("default", r"\bnow (?:be |the )?default(?:s|ed)?\b|no longer default|new default",
               "the rudder now defaults to port.", "the rudder still defaults to port."),
        Phrase("by default", r"by default,? (?:now|instead)",
               "it sails by default now.", "it still sails by default."),
        # A feature that only turns on offers something, and takes nothing away.
        Phrase("by default",
               rf"\bnow (?:(?!enabl|allow|on |beta|available|active|visible|ga ){_WORD}){{1,7}}by default",
               "the proxy now sails west by default.", "sailing is now enabled by default."),
    ]),
    _removal("label", "removes a label or annotation", r"labels?|annotations?|taints?|tolerations?", "hull label"),
    _removal(
        "permission", "removes a permission",
        r"permissions?|(?:cluster ?)?role(?: ?binding)?s?|rbac rules?|system:masters", "cluster role",
    ),
    Wording("eviction", "changes when pods are killed or evicted", [
        Phrase("kill,evict", r"\b(?:now|will)(?: also| now)? (?:kills?|evicts?|be (?:oom[- ]?)?(?:killed|evicted))\b",
               "the kubelet now evicts idle crews.", "the kubelet now logs why it evicts."),
        Phrase("killed,evicted",
               r"\b(?:causes?|now) [^.]{0,90}?(?<!not )\b(?:be|are|is) (?:[^.]{0,40} and )?"
               r"(?:oom[- ]?)?(?:killed|evicted)\b",
               "this causes the whole crew to be killed.", "now idle crews will not be evicted."),
    ]),
    _removal(
        "field", "removes a field or option",
        r"fields?|options?|parameters?|settings?|env(?:ironment)? var\w*", "mast field",
    ),
    _removal(
        "feature", "removes an API or feature",
        r"apis?|resource(?= from the \S+ api)|endpoints?|ports?|features?|ability", "tide endpoint",
    ),
    Wording("behavior", "ends an earlier behavior", [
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
    ]),
    Wording("image", "changes an image or its registry", [
        Phrase("distroless", r"\b(?:switch|now|uses|mov|chang)[^.]{0,90}\b(?:to|on|new|a) \W?distroless",
               "the proxy moved to a distroless image.", "patched the distroless image."),
    ]),
    Wording("behavior", "turns a new behavior on by default", [
        # Most features that turn on only offer something new. These words tell of one that replaces or restricts.
        Phrase("by default",
               r"^(?=.*(?:enabl\w+|\bon|active)(?: \S+){0,4} by default)"
               r".*(?:instead|migration|legacy|strict|\benforc|now validates|evict|security\b|will (?:start|now))",
               "sails are enabled by default, and are used instead of oars.", "sails are enabled by default."),
    ]),
    _removal("metric", "removes a metric", r"metrics?", "wave metrics"),
    Wording("metric", "changes a metric's name or labels", [
        Phrase("metric", r"\b(?:renam|replac)\w+ [^.]{0,120}\bmetrics?\b(?![- ]server)",
               "renamed the wave metrics.", "replaced the image of metrics-server."),
        Phrase("metric", r"\bmetrics?\b[^.]{0,120}(?:renamed|replaced|changed (?:from|to))",
               "the wave metric was renamed.", "the wave metric was promoted."),
        Phrase("metric", r"\b(?:remov|drop|chang)\w+ [^.]{0,60}(?:labels?|names?|buckets?|units?)\b[^.]{0,90}metric",
               "changed the buckets of the wave metric.", "documented the buckets of the wave metric."),
    ]),
    _removal("command", "removes a command", r"(?:sub-?)?(?:commands?|phases?)|kubectl \w+", "dock subcommand"),
    Wording("rename", "renames a setting or command", [
        Phrase("renam", rf"\brenam\w+ [^.]{{0,90}}{_SETTING}|{_SETTING}[^.]{{0,90}}renamed",
               "renamed the mast option.", "renamed a test."),
        Phrase("the name", r"changed? the names? of", "changed the name of the pier.", "logs the name of the pier."),
    ]),
    Wording("feature", "removes a deprecated feature", [
        Phrase("deprecated", rf"{_REMOVES} (?:the )?(?:\S{{1,80}} )?deprecated",
               "removed the long deprecated rowing.", "removed a mention of the deprecated rowing."),
        Phrase("deprecated", rf"deprecated [^.]{{0,90}}{_WAS_REMOVED}",
               "the deprecated rowing is now removed.", "the deprecated rowing will be removed."),
    ], not_after=("fix",), is_removal=True),
)  # fmt: skip
