"""Questions that name only versions, clusters or a provider, and those about a CVE or a pull request."""

from bot.commands.command import LookupContext
from bot.commands.questions.about_calendars import about_calendars
from bot.commands.questions.about_upgrades import about_hops
from bot.commands.questions.cues import OF_CONTENTS, OF_FAULTS, PROGRAMS, Cue
from bot.commands.questions.message import PLACE, Asked, Message
from bot.model.projects import project_named
from bot.model.version import Version, minor_name

# A program other than the API server is a topic: "kubelet regressions in 1.34" is a search.
_TOPICS = (*PROGRAMS, Cue.BUNDLED)
_UNDERSTOOD = tuple(cue for cue in Cue if cue not in _TOPICS)
# These leave so little doubt that a word or two of some other matter may come with them.
_UNMISTAKABLE = (Cue.DOWNGRADE, Cue.SKIP, Cue.SAFE, Cue.ENDED)
_MOST_STRAY = 2


def about_fix(message: Message, context: LookupContext) -> Asked | None:
    if len(message.subjects) != 1 or not message.words:
        return None
    (subject,) = message.subjects
    asks_of_fix = (
        message.has(Cue.FIX, Cue.AFFECTED, Cue.CVE, Cue.SAFE, Cue.UNSAFE, Cue.RISK)
        or message.named
        or message.says("patched")
    )
    topic = set(message.topic(_UNDERSTOOD).values()) - {"explain", "details", "detail", "info", "severity"}
    if len(topic) > (_MOST_STRAY if asks_of_fix else 0):
        return None
    is_of_fleet = _is_about_fleet(message, context) or (context.watches and message.says("who|i"))
    if message.says("how .*(?:mitigate|work ?around)|mitigations?|workarounds?") or not (message.named or is_of_fleet):
        return Asked(f"show {subject}", "has the change" if _says_fixed(message) else None)
    # Of an upgrade, it is the target that has the fix or lacks it.
    named = message.ends[-1:] if len(message.named) == 2 and message.says(f"to {PLACE}") else message.named
    command = message.command("fixed", subject, *named) if named else f"fixed {subject}"
    if message.has(Cue.SAFE, Cue.FINE, Cue.UNAFFECTED):
        return Asked(command, "affected", negated=True)
    # To "have" a CVE is to be affected, and to have a pull request is not.
    is_harm = message.has(Cue.AFFECTED, Cue.CVE, Cue.RISK, Cue.UNSAFE, Cue.REGRESSION) or subject.startswith("CVE")
    if is_harm and not _says_fixed(message):
        # A word that is not understood may be the very thing that is asked.
        is_unclear = bool(topic) and not message.has(Cue.AFFECTED, Cue.CVE, Cue.RISK)
        return Asked(command, "affected", fact_only=is_unclear or message.has(Cue.CEASE))
    return Asked(command, "has the change", negated=message.has(Cue.MUST) or message.says("lack\\w*|missing|without"))


def _says_fixed(message: Message) -> bool:
    return message.says(r"fix\w*|patch\w*|resolved|backport\w*|land\w*|ship\w*")


def about_versions(message: Message, context: LookupContext) -> Asked | None:
    if message.subjects or _has_topic(message):
        return None
    of_fleet = _is_about_fleet(message, context)
    if asked := about_hops(message) or about_calendars(message, of_fleet):
        return asked
    if message.named or of_fleet:
        return _about_notes(message, context)
    asks_for_news = message.has(Cue.NEWS) and message.has(Cue.NEWEST) and message.says("k8s|kubernetes|releases?")
    return Asked("release") if asks_for_news else None


def _is_about_fleet(message: Message, context: LookupContext) -> bool:
    return bool(context.watches) and (message.has(Cue.OURS) or message.says("clusters"))


def _has_topic(message: Message) -> bool:
    """Whether words are left that make it a search. A question may have stray words that no note uses."""
    topic = message.topic(_UNDERSTOOD)
    if message.has(Cue.RELEASED, Cue.DATE, Cue.NEWS) or message.says(f"{PLACE} shipped$"):
        topic = {at: word for at, word in topic.items() if not word.startswith("ship")}
    if message.has(Cue.SKIP, Cue.DOWNGRADE):  # The rules are the same with kubeadm, and whatever the occasion.
        asked = message.asked_topic(_UNDERSTOOD) if len(message.named) > 1 else topic
        topic = {at: word for at, word in topic.items() if word != "kubeadm" and (at in asked or project_named(word))}
    words = [word for word in topic.values() if word != "free" and not (word.isdigit() and message.has(Cue.SKIP))]
    if not words:
        return False
    is_object = message.has(Cue.WORKS) and not message.has(*_UNMISTAKABLE)  # As in "does 1.33 support swap".
    if not message.named or not message.cues or is_object or any(_is_subject(word, message) for word in words):
        return True
    if message.has(*_UNMISTAKABLE) and message.is_question and len(words) <= _MOST_STRAY:
        return False
    return not message.is_question or any(map(message.index.speller.knows, words))


def _is_subject(word: str, message: Message) -> bool:
    """The version is its own in "istio 1.24", and only the setting in "is swap safe in 1.34"."""
    if not word.isalpha() or project_named(word):
        return True
    return message.says(f"{word} (?:from |to )?{PLACE}|{word} (?:.* )?(?:in|on|with) {PLACE}")


def _about_notes(message: Message, context: LookupContext) -> Asked | None:
    """What a version breaks, which bugs it has, or what it brings."""
    named = message.named
    if _asks_whether_to_leave(message):
        return Asked(_risks_command(message, context), "safe", negated=True)
    is_move = message.has(Cue.MOVE, Cue.COMPARE, Cue.READY) or message.says(f"to {PLACE}")
    if message.has(Cue.BREAK, Cue.REMOVED):
        return _upgrade(message, context)
    if message.has(Cue.BEST) and not message.has(*OF_CONTENTS):
        return _best_patch(message, context)
    # "Is 1.34 stable" asks about its bugs, and "what is stable in 1.34" about its features.
    is_itself_stable = message.says(f"{PLACE} (?:(?:is|be|already|now|considered|the|a) )*stable")
    if is_itself_stable or (message.has(*OF_FAULTS) and not message.says("bug fix(?:es)?|bugs .*fixed")):
        return _risks(message, context, is_move)
    if message.has(*OF_CONTENTS) or message.says(f"(?:what|whats)(?: is)? in {PLACE}"):
        return _contents(message, context)
    if named and (
        message.has(Cue.FINE, Cue.SKIP)
        or (message.says("should") and message.has(Cue.MOVE, Cue.WORKS))
        or message.says(f"(?:should|can) \\w+ run {PLACE}")
    ):
        return _risks(message, context, is_move)
    if is_move or len(named) == 2:
        return _upgrade(message, context)
    if len(named) == 1 and (message.is_question or message.says("about")) and not message.asks_yes_or_no:
        return Asked(f"{'latest' if message.clusters else 'release'} {named[0]}")
    return None


def _asks_whether_to_leave(message: Message) -> bool:
    """As in "should we move off 1.34.1", where a fault of the version makes the answer Yes."""
    is_left = len(message.named) == 1 and message.says(f"(?:from|off|off of|leave|(?:to|we|i) patch) {PLACE}")
    is_weighed = message.asks_yes_or_no and (message.has(Cue.MUST) or message.says("should|worth|time"))
    return is_left and is_weighed and not message.has(Cue.BREAK, *OF_FAULTS, *OF_CONTENTS)


def _risks_command(message: Message, context: LookupContext) -> str:
    """Whoever asks whether a minor is safe would install its newest patch."""
    newest, versions = context.catalog.notes_up_to, message.versions
    words = [str(newest.get(typed.version.minor, word)) if typed.bare else word for word, typed in versions.items()]
    return message.command("risks", *words) if words else " ".join(["risks", *message.clusters])


def _risks(message: Message, context: LookupContext, is_move: bool) -> Asked | None:
    """A move to a new minor has the upgrade's risks. One patch has its own, whether it is run or only wanted."""
    versions = message.versions
    is_one_patch = len(versions) == 1 and not any(typed.bare for typed in versions.values())
    weighs_a_move = len(message.named) == 2 and message.says("should|worth") and not message.has(*OF_FAULTS)
    names_a_move = (is_move and message.named) or (versions and message.clusters)
    is_left = is_move and message.says(f"(?:from|off) {PLACE}") and len(message.named) == 1
    if weighs_a_move or is_left or (names_a_move and not is_one_patch):
        return _upgrade(message, context)
    command = _risks_command(message, context)
    asks_if_free = message.has(Cue.UNAFFECTED) or message.says("(?:safe|secure) (?:from|against)|free")
    if message.has(Cue.CVE) or (message.says("security") and not message.says("safe|ok|okay|fine|good")):
        return Asked(command, "has CVEs", negated=asks_if_free)
    if message.has(Cue.REGRESSION):
        return Asked(command, "has regressions", negated=asks_if_free)
    # "Should we upgrade 1.34.1" may mean to it or from it.
    is_unclear = message.says(f"(?:upgrade|update|bump) {PLACE}")
    return Asked(command, "safe", negated=message.has(Cue.UNSAFE, Cue.RISK, Cue.SKIP), fact_only=is_unclear)


def _best_patch(message: Message, context: LookupContext) -> Asked | None:
    """The risks of a minor's first release name the patch to take, with the reason."""
    if not message.versions or not all(typed.bare for typed in message.versions.values()):
        return _risks(message, context, is_move=False)
    target = max(typed.version for typed in message.versions.values())
    return Asked(message.command("risks", str(target)), "safe", fact_only=True)


def _contents(message: Message, context: LookupContext) -> Asked | None:
    if message.clusters or len(message.versions) != 1 or message.says(f"(?:since|from) {PLACE}"):
        return _upgrade(message, context) if message.versions else None
    ((word, typed),) = message.versions.items()
    if typed.bare and message.has(Cue.STABLE, Cue.ON):
        return Asked(f"release {word} section:{'stable' if message.has(Cue.STABLE) else 'on'}")
    if message.has(Cue.DEPRECATED):
        return Asked(f"release {typed.version} section:deprecations")
    return Asked(f"release {word}")


def _upgrade(message: Message, context: LookupContext) -> Asked | None:
    ends = message.ends
    if not message.clusters:
        ends.sort(key=lambda word: message.versions[word].version)
    if len(ends) == 1 and message.versions:
        version = message.versions[ends[0]].version
        if message.says(f"(?:from|off|leaving|since) {PLACE}"):
            ends.append(minor_name(version.minor + 1))
        elif version.patch and not message.has(Cue.MOVE):
            asks_of_harm = message.has(Cue.BREAK, Cue.REMOVED)
            return Asked(message.command("risks", *ends), "has regressions" if asks_of_harm else "safe")
        else:
            ends.insert(0, _start_for(version, message, context))
    if not ends:
        return None
    command = message.command("upgrade", *ends)
    if not message.asks_yes_or_no or message.has(Cue.COMPARE, Cue.BEHIND):
        return Asked(command)
    if message.has(Cue.BREAK, Cue.REMOVED, Cue.REGRESSION, Cue.RISK, Cue.UNSAFE, Cue.REFUSED):
        return Asked(command, "breaks")
    if message.has(*OF_CONTENTS) and not message.has(Cue.STABLE):
        return Asked(command)
    return Asked(command, "worth it" if message.says("should|worth|recommended") else "ready")


def _start_for(target: Version, message: Message, context: LookupContext) -> str:
    """The channel's own cluster if it has just one that is behind, else the newest patch of the minor before."""
    if len(context.watches) == 1 and context.watches[0].version.minor < target.minor and message.has(Cue.OURS):
        return context.watches[0].name
    return str(context.catalog.notes_up_to.get(target.minor - 1) or minor_name(target.minor - 1))
