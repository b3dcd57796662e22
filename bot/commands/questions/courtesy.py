"""The polite words around a command."""

import re

from bot.commands.command import Lookup, LookupContext
from bot.render.answer import Answer, code, notice

_LONGEST = 300  # Anything longer was pasted, and its words are not ours to drop.
_HELLO = r"(?:hi+|hey+|hello|hiya|howdy|yo|greetings|good (?:morning|afternoon|evening|day)|morning)"
_WHOM = r"(?: (?:there|all|team|folks|everyone|bot|@?k8snotes))?"
_THANKS = (
    r"(?:(?:many |ok,? |great,? )?thanks(?: a lot| so much| again| in advance)?"
    r"|thank you(?: (?:very|so) much)?|thx|ty|cheers)"
)
_PLEASE = r"(?:please|pls|plz)"
_EMOJI = r"(?::[\w+-]{1,30}:|[\U0001F300-\U0001FAFF\u2600-\u27BF\ufe0f])"
_OPENING = re.compile(
    rf"(?:(?:(?:{_HELLO}|{_THANKS}){_WHOM}|{_PLEASE}|quick question|(?:can|could|would) you(?: run)?|{_EMOJI})"
    r"(?:[,.!:]*\s+(?:- )?|[,!]+))+",
    re.I,
)
_CLOSING = re.compile(rf"(?:[,\s]+(?:{_THANKS}|{_PLEASE}|{_EMOJI})[.!?]*)+$", re.I)
_SMALL_TALK = re.compile(
    rf"(?:(?:(?:{_HELLO}|{_THANKS}){_WHOM}|{_PLEASE}|{_EMOJI}|ok(?:ay)?|cool|great|nice|perfect|awesome|got it|bye"
    r"|good (?:night|bot|job)|how are you|(?:that|this) (?:help(?:s|ed)|works|worked|did it)|lol|appreciate it"
    r"|(?:that['’]?s |that (?:is|was) )?(?:very |really |super )?(?:helpful|useful)"
    r"|makes sense|sounds good|will do)[,.!?\s]*){1,6}",
    re.I,
)


def is_small_talk(text: str) -> bool:
    return len(text) <= _LONGEST and _SMALL_TALK.fullmatch(text) is not None


def without_greetings(text: str) -> str:
    opening = _OPENING.match(text[:_LONGEST])
    text = text[opening.end() :] if opening else text
    if len(text) > _LONGEST or "\n" in text or text.lower().startswith(("search ", "check ")):
        return text
    return _CLOSING.sub("", text)


async def _greet(rest: str, context: LookupContext) -> Answer:
    return notice("👋 Ask about a release or paste an error, or say ", code("help"), " for examples.")


GREETING = Lookup("greeting", "", "", _greet)
