"""Questions that name a program: the skew that it allows, or the version of it that Kubernetes ships with."""

import re

from bot.commands.bundled import BUNDLED_NAMES
from bot.commands.command import LookupContext
from bot.commands.questions.cues import OF_TROUBLE, PROGRAMS, Cue
from bot.commands.questions.message import PLACE, Asked, Message
from bot.model.version import looks_like_version

_OF_A_PAIR = (Cue.SUPPORT, Cue.WORKS, Cue.FINE, Cue.SAFE, Cue.ALLOWED, Cue.MUST, Cue.OURS, Cue.STEP, Cue.MOVE)
_OF_SKEW = (*PROGRAMS, *_OF_A_PAIR, Cue.SERVER, Cue.SKEW, Cue.BEHIND, Cue.COMPARE, Cue.NEWEST, Cue.SKIP)
_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5} | {str(number): number for number in range(1, 10)}
_MOST_STRAY = 2  # Two programs with a version each leave little doubt, so a few other words may come with them.


def about_skew(message: Message, context: LookupContext) -> Asked | None:
    cue = next((cue for cue in PROGRAMS if message.has(cue)), None)
    if cue is None and not message.says("skew"):
        return None
    program, named = PROGRAMS[cue or Cue.KUBELET], message.named
    understood = (*_OF_SKEW, *(OF_TROUBLE if len(named) == 2 and message.has(Cue.SERVER) else [Cue.REFUSED]))
    topic = [word for word in message.topic(understood).values() if word not in _NUMBERS]
    # "kubelet 1.33 to 1.34" is the upgrade of one program.
    has_server = message.has(Cue.SERVER) or message.clusters or message.provider
    is_pair = len(named) == 2 and bool(has_server or not message.says(f"{PLACE} to {PLACE}|from {PLACE} .*to {PLACE}"))
    is_sure = is_pair and has_server and message.asks_yes_or_no and all(word.isalpha() for word in topic)
    if len(topic) > (_MOST_STRAY if is_sure else 0) or len(named) > 2:
        return None
    if is_pair:
        own, server = _own_and_server(message, cue or Cue.KUBELET)
        must_move = message.has(Cue.MUST) and message.has(Cue.MOVE)
        return Asked(
            message.command("skew", program, own, "server", server), "allowed", message.asks_if_amiss or must_move
        )
    if message.has(Cue.SKIP) and (
        len(named) == 2 or message.is_question
    ):  # The rule against skipping is the control plane's.
        return Asked(message.command("skew", program))
    if not (message.has(Cue.SKEW, Cue.BEHIND) or message.is_question) or len(named) == 2:
        return None
    if named:
        return _with_one_version(message, program, cue)
    if not (message.has(Cue.SKEW, Cue.BEHIND) or (message.has(Cue.SERVER) and message.has(Cue.MOVE, Cue.COMPARE))):
        return None
    if not message.asks_yes_or_no:
        return Asked(message.command("skew", program))
    count = next((_NUMBERS[word] for word in message.words if word in _NUMBERS), 1)
    is_ahead = message.says("newer|ahead|later|higher") or _goes_first(message, cue)
    is_ahead = is_ahead != (message.has(Cue.BEHIND) and _server_is_subject(message, cue))
    command = message.command("skew", program, str(count), "ahead" if is_ahead else "behind")
    return Asked(command, "allowed", negated=message.has(Cue.MUST) or message.asks_if_amiss)


def _own_and_server(message: Message, program: Cue) -> tuple[str, str]:
    """Programs and versions come in the same order. With no server named, the program's is the one beside it."""
    first, second = message.named
    if message.clusters:
        return (second, first) if first in message.clusters else (first, second)
    if message.has(Cue.SERVER) and message.has(program):
        return (second, first) if _server_is_subject(message, program) else (first, second)
    at = message.cues.get(program, [0])[-1]
    own = message.places[min(message.places, key=lambda place: (abs(place - at), place < at))]
    return own, second if own == first else first


def _server_is_subject(message: Message, program: Cue | None) -> bool:
    if program is None or not message.has(Cue.SERVER):
        return False
    return message.cues[Cue.SERVER][0] < message.cues[program][0]


def _goes_first(message: Message, program: Cue | None) -> bool:
    """As in "can I upgrade the nodes before the control plane"."""
    return message.says("before|first") and not _server_is_subject(message, program)


def _with_one_version(message: Message, program: str, cue: Cue | None) -> Asked | None:
    """In "which API servers take kubelet 1.30" the version is the program's, and otherwise the server's."""
    at, word = next(iter(message.places.items()))
    is_own = cue is not None and not message.clusters and (at - 1 in message.cues[cue] or at + 1 in message.cues[cue])
    if is_own:
        asks_of_server = message.has(Cue.SERVER, Cue.SKEW)
        return Asked(message.command("skew", program, word)) if asks_of_server else None
    asks_of_version = message.has(Cue.SKEW, Cue.BEHIND) or message.says("versions?|which")
    return Asked(message.command("skew", program, "server", word)) if asks_of_version else None


def about_bundled(message: Message, context: LookupContext) -> Asked | None:
    if len(message.named) != 1:
        return None
    # "Go" is mostly a verb.
    is_language = message.says(
        r"go (?:version|toolchain|compiler)|(?:version of|which|what) go|go .*(?:built|compiled)"
    )
    names = [word for word in message.words if word in BUNDLED_NAMES and (word != "go" or is_language)]
    understood = (Cue.BUNDLED, Cue.WORKS, Cue.FIX, Cue.FINE, Cue.OURS, Cue.MUST, Cue.SERVER, Cue.SAFE, Cue.NEWEST)
    others = [word for word in message.topic(understood).values() if word not in names]
    if any(not looks_like_version(word) and word not in ("toolchain", "compiler", "container") for word in others):
        return None
    if not names and not message.says(r"bundle[sd]?|dependencies|ships? with|comes? with"):
        return None
    # In "coredns 1.12", the version is not Kubernetes'. etcd and pause have no 1.x to confuse it with.
    if any(message.says(f"{re.escape(name)} {PLACE}") for name in names if name not in ("etcd", "pause")):
        return None
    if not (message.is_question or message.has(Cue.BUNDLED) or message.says("versions?|toolchain")):
        return None
    word = message.named[0]
    if message.provider and word in message.versions and not message.versions[word].provider:
        word += f"-{message.provider}"
    return Asked(" ".join(["bundled", word, *dict.fromkeys(names)]))
