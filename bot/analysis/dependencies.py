"""Notes that update Go, a library, or a program that Kubernetes ships with."""

import re

from bot.analysis.phrases import has_any
from bot.analysis.text import NoteText
from bot.model.analysis import Chore, Update
from bot.model.change import Change

_LONGEST_CHORE = 220  # A longer note goes on to say what the update changes.
_OPENING = 160  # An update is what its note is about, so it is within this many characters.

_NEW_GO = re.compile(
    r"(?:built|build|builds|compiled) (?:kubernetes )?(?:with|using) go"
    r"|(?:updat|upgrad|bump)\w* (?:[\w-]+ ){0,3}go(?:1\.\d|(?:lang)? (?:version |toolchain )?(?:to |from )?(?:go)?v?\d)"
)
_NEW_DEPENDENCY = re.compile(
    r"(?:[\w -]{0,30}: )?(?:updat|upgrad|bump)\w* .{0,90}?"
    r"(?:\bto |\bversion |[:@ ]v(?=\d))(?:[\w-]+[ :-]){0,2}v?\d+\.\d"
    r"|(?:[\w./-]+ ){1,4}(?:is |are |was |has been )?(?:updated|upgraded|bumped) to (?:version |use )?v?\d+\.\d"
    r"|(?:cluster[- ]autoscaler|coredns|etcd) (?:version )?v?\d+\.\d"
)
_HAS_NUMBER = re.compile(r"\.\d")

# How notes spell each of the bundled projects.
_SPELLINGS = {
    "etcd": r"etcd",
    "CoreDNS": r"coredns",
    "pause": r"pause",
    "CNI plugins": r"cni(?:[ -]plugins?)?",
    "cri-tools": r"cri-?tools",
    "kustomize": r"kustomize",
    "Go": r"go(?:lang)?",
}
_PROJECT = "|".join(f"({spelling})" for spelling in _SPELLINGS.values())
_FILLER = r"(?:images?|version|server|container|dependency|has|have|been|is|was|now|updated?|upgraded?|bump(?:ed)?|to)"
_NUMBER = r"\d{1,2}\.\d{1,3}(?:\.\d{1,3})?"
_PROJECT_AND_VERSION = re.compile(
    rf"(?<![\w-])(?:{_PROJECT})[: ]{{0,2}}(?:{_FILLER} ){{0,5}}(?:from v?{_NUMBER} to )?"
    rf"v?(?P<number>{_NUMBER})(?!\.?\d|-?(?:alpha|beta|rc))"
)
_UPDATE_WORDS = (
    "updat", "upgrad", "bump", "built ", "now install", "now include", "start using", "started using", "default",
)  # fmt: skip
_NOT_THE_PROGRAM = re.compile(r"\b(?:client|librar|publishing|rules|setcap|go-runner|bug|if)")


def find_chore(note: NoteText) -> Chore | None:
    """Whether the note says no more than that Go or a dependency has a new version."""
    text = note.lower
    if len(text) > _LONGEST_CHORE or note.change.urgent or "." not in text or "no longer" in text:
        return None
    if "go" in text and _NEW_GO.search(text):
        return "go"
    if _HAS_NUMBER.search(text) and _NEW_DEPENDENCY.match(text):
        return "dependency"
    return None


def find_update(change: Change) -> Update | None:
    """Reads "Updated etcd to v3.5.9", but not "Updated the etcd client library to v3.5.9"."""
    opening = change.text[:_OPENING].partition("\n")[0].lower().replace("`", "").replace("[", "")
    if not (_HAS_NUMBER.search(opening) and has_any(opening, _UPDATE_WORDS)):
        return None
    match = _PROJECT_AND_VERSION.search(opening)
    if match is None or _NOT_THE_PROGRAM.search(opening, 0, match.end()):
        return None
    project = next(name for name, spelled in zip(_SPELLINGS, match.groups(), strict=False) if spelled)
    return Update(project, tuple(map(int, match["number"].split("."))))
