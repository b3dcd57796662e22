"""`works`: whether an API, a flag or a metric works on a minor, and what replaces it."""

from bot.commands.arguments import choose_version, split_version
from bot.commands.command import Lookup, LookupContext, Result
from bot.errors import BadInput
from bot.model.version import Version
from bot.render.availability import availability_answer, availability_json, availability_replies
from bot.reports.availability import API_VERSION, availability, lifecycles_called, newest_described, worth_telling

_MOST_WORDS = 4  # A flag, and a command such as `kubeadm upgrade node`.


async def _works(rest: str, context: LookupContext) -> Result:
    name, word = split_version(rest, context)
    catalog = context.catalog
    lifecycles = lifecycles_called(catalog, name.split())
    if not lifecycles:
        causes = "It may be misspelt, belong to another program, or have gone with no note."
        raise BadInput(f"Unknown: no reference that was read has {name}. {causes} For notes, try: search {name}")
    chosen = choose_version(word, context, "target") if word else None
    version = chosen.version if chosen else Version(newest_described(catalog, lifecycles))
    whole_kind = lifecycles[0].category == "api" and not API_VERSION.match(name.lower())
    found = worth_telling([availability(catalog, each, version) for each in lifecycles], whole_kind)
    return Result(
        lambda: availability_answer(found, version.minor, name, f"works {rest}"),
        lambda: [availability_json(each, version.minor) for each in found],
        lambda: availability_replies(found),
    )


def _fits(rest: str, context: LookupContext) -> bool:
    words = split_version(rest, context)[0].split()
    if not words or len(words) > _MOST_WORDS or context.loaded is None:
        return False
    return words[0].startswith("--") or bool(
        API_VERSION.fullmatch(words[0]) or lifecycles_called(context.catalog, words)
    )


WORKS = Lookup("works", "", "", _works, _fits)
