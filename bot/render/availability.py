"""Whether an API, a flag or a metric works on one minor, as an answer and as JSON."""

from collections.abc import Sequence

from bot.lists import grouped
from bot.model.lifecycle import Event, Lifecycle
from bot.model.version import minor_name
from bot.render.answer import Answer, Bullets, Button, Line, Text, bold, code, link, plain
from bot.render.change import citation
from bot.render.reply import Claim, Replies, Reply
from bot.render.sections import share_row, small_print
from bot.render.slack import Json
from bot.render.timeline import use_instead
from bot.reports.availability import Availability
from bot.text import some

_NAMES_SHOWN = 4
_ROWS_SHOWN = 10
_STAGES: tuple[Claim, ...] = ("alpha", "beta", "stable")
_WORKS = {"works": True, "off": False, "removed": False, "not yet": False, "unknown": None}


def availability_answer(found: Sequence[Availability], minor: int, name: str, command: str) -> Answer:
    """Kinds or programs that fare alike share a line."""
    groups = grouped(found, lambda each: plain(_fate(each, minor)))
    rows = [[_subject([each.lifecycle for each in group]), _fate(group[0], minor)] for group in groups.values()]
    headline: Line = rows[0]
    if len({each.status for each in found}) > 1:
        headline = [f"It depends on the {'kind' if found[0].lifecycle.category == 'api' else 'program'}. ", rows[0]]
    is_optional = any(each.status == "works" and _stage(each) == "beta" for each in found)
    remark = "A recent beta API may need turning on in --runtime-config." if is_optional else ""
    controls = share_row(command, [Button("Its notes", f"search {name}")])
    return Answer(plain(headline), [Text(headline), Bullets(rows[1:_ROWS_SHOWN]), *small_print(remark), controls])


def availability_replies(found: Sequence[Availability]) -> Replies:
    """Where kinds or programs differ, there is no one answer."""

    def agreed(answers: set[bool | None]) -> Reply:
        return Reply(answers.pop() if len(answers) == 1 else None)

    replies: dict[Claim, Reply] = {
        "works": agreed({_WORKS[each.status] for each in found}),
        "removed": agreed({None if each.status == "unknown" else each.status == "removed" for each in found}),
        "on by default": Reply(False if all(_is_off(each) for each in found) else None),
        "deprecated": agreed({_is_deprecated(each) for each in found}),
    }
    for stage in _STAGES if found[0].lifecycle.category == "api" else ():
        replies[stage] = agreed({_WORKS[each.status] and _stage(each) == stage for each in found})
    return replies


def availability_json(found: Availability, minor: int) -> Json:
    lifecycle, source = found.lifecycle, found.removal or found.deprecation or found.listing
    return {
        "name": lifecycle.name,
        "category": lifecycle.category,
        "component": lifecycle.command or lifecycle.component or None,
        "version": minor_name(minor),
        "status": found.status,
        "deprecated_in": found.deprecation.version.line if found.deprecation else None,
        "removed_in": found.removal.version.line if found.removal else None,
        "replacement": found.replacement.name if found.replacement else None,
        "url": source.url if source else None,
    }


def _is_off(found: Availability) -> bool:
    """No alpha API is served by default. No source that is read tells of a beta API, or of a flag's default."""
    return _WORKS[found.status] is False or _stage(found) == "alpha"


def _is_deprecated(found: Availability) -> bool | None:
    if found.deprecation or found.status == "removed":
        return True
    # The guide dates a removal, and not the deprecation before it.
    return False if found.status == "works" and not found.removal else None


def _stage(found: Availability) -> str | None:
    if found.lifecycle.category != "api":
        return None
    return next((stage for stage in ("alpha", "beta") if stage in found.lifecycle.name), "stable")


def _subject(alike: Sequence[Lifecycle]) -> Line:
    first = alike[0]
    if len({each.name for each in alike}) == 1:
        owners = [each.command or each.component for each in alike if each.component]
        return [code(first.name), f" ({some(owners, _NAMES_SHOWN)})" if owners else ""]
    versions = list(dict.fromkeys(each.name.partition(" ")[0] for each in alike))
    kinds = list(dict.fromkeys(each.name.partition(" ")[2] for each in alike))
    return [code(some(versions, _NAMES_SHOWN)), f" ({some(kinds, _NAMES_SHOWN)})"]


def _fate(found: Availability, minor: int) -> Line:
    """What follows the name: how it stands in the minor, the source, and what to use instead."""
    here, removal, listing = minor_name(minor), found.removal, found.listing
    listed: Line = [" (", link(listing.source, listing.url), ")"] if listing else ""
    if found.status == "not yet":
        return [" ", bold(f"is not in {here}"), f": it arrives in {minor_name(found.arrival or 0)}", listed, "."]
    if found.status == "removed" and removal:
        lacking = f", so {here} lacks it" if removal.version.minor < minor else ""
        return [" was ", bold(f"{removal.step} {_when(removal)}"), _cited(removal), f"{lacking}.", _advice(found)]
    if removal and removal.version.minor <= minor:
        hidden = ". No note says whether it is refused, or only hidden."
        return [f" left the reference {_when(removal)}", _cited(removal), hidden, _advice(found)]
    if found.status == "works":
        opening: list[Line] = [" ", bold(f"works on {here}"), listed if listing and listing.minor == minor else ""]
        opening += [" if it is turned on in --runtime-config"] if _stage(found) == "alpha" else []
    elif found.status == "off":
        opening = [" ", bold(f"does not work on {here}"), " unless it is turned on"]
    elif listing:
        opening = [f" is in {minor_name(listing.minor)}", listed, f", but no source that was read speaks for {here}"]
    else:
        opening = [f" is in no reference that was read for {here}"]
    return [opening, ".", _prospects(found, minor), _advice(found)]


def _prospects(found: Availability, minor: int) -> Line:
    sentences: list[Line] = []
    for event in found.lifecycle.events:
        if event.category == "value" and event.step == "default-changed" and event.version.minor <= minor:
            sentences.append([f" It is off by default since {event.version.line}", _cited(event), "."])
    if deprecation := found.deprecation:
        sentences.append([" It is ", bold(f"deprecated since {deprecation.version.line}"), _cited(deprecation), "."])
    if removal := found.removal:
        fate = "hidden or removed" if removal.maybe_hidden else removal.step
        sentences.append([" It is ", bold(f"{fate} {_when(removal)}"), _cited(removal), "."])
    elif not deprecation:
        sentences.append(" No deprecation or removal is on record.")
    return sentences


def _advice(found: Availability) -> Line:
    if found.replacement:
        return [" ", use_instead(found.replacement)]
    removal = found.lifecycle.api_removal
    if removal and removal.advice:
        return f" {removal.advice.rstrip('.')}."
    return " No replacement is on record." if found.removal else ""


def _when(event: Event) -> str:
    return f"{'in' if event.exact else 'in about'} {event.version.line}"


def _cited(event: Event) -> Line:
    return [" (", citation(event.url, event.source), ")"]
