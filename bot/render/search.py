"""A page of search results."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from msgspec import json

from bot.catalog.cves import worst_first
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.sig import sig_title
from bot.model.version import Version, minor_name
from bot.model.watch import Watch
from bot.render.answer import Answer, Aside, Block, Button, Controls, Line, Menu, Text, bold, code, joined, plain
from bot.render.change import badges, change_json, change_line, shipped, sig_names
from bot.render.feature import feature_headline
from bot.render.fixed import states_line
from bot.render.slack import MESSAGE_SIZE, to_blocks
from bot.render.timeline import explanation_block, timeline_blocks
from bot.reports.feature import FeatureHistory
from bot.reports.fixed import Subject
from bot.search.filters import ALL_VERSIONS, Constraint
from bot.search.finder import PAGE, Retry, SearchResults, without
from bot.search.query import LONGEST_QUERY
from bot.text import and_more, counted, some

# A page is tried at each of these sizes until it fits: the characters of a note, and the options of a menu.
_SIZES = ((280, 8), (200, 5), (120, 3), (60, 0))
_ROOM_FOR_HINTS = 500  # Hints may be added to any answer.
# A plain page within these limits always fits. Measuring it would mean rendering most searches twice.
_SAFE_QUERY_LENGTH = 40
_SAFE_DETAILS_LENGTH = 1800
_LINK_LENGTH = 150
_FEATURE_LENGTH = 600
_SHOWN_QUERY = 100
_MOST_NAMED = 3


def results_answer(
    results: SearchResults,
    catalog: Catalog,
    watches: Sequence[Watch] = (),
    features: Sequence[FeatureHistory] = (),
    reserved: int = 0,
) -> Answer:
    """A page of five fits in one Slack message, which is all that an acknowledgement or a click can carry.

    So many bytes of the message are `reserved` for blocks that the caller adds.
    """
    if results.declined:
        return _declined(results)
    today = [Text(feature_headline(each), Button("History", f"feature {each.feature.gate}")) for each in features]
    opening: list[Block] = [*map(explanation_block, results.explanations), *today]
    if not (features and _has_unasked_gate(results)):
        opening += timeline_blocks(results.timeline)
    summary: Line = ""
    if results.retry:
        summary = _retried(results, results.retry)
        opening.append(Text(summary))
        results = results.retry.results
    headline = _headline(results)
    about: list[Block] = [Text(headline)]
    if remarks := list(_remarks(results, catalog)):
        about.append(Aside(joined(remarks, " ")))
    best = None if opening else _best_note(results)
    details = {change: _details(change, results, catalog, watches) for change in results.page}
    needs_fitting = results.size <= PAGE and bool(reserved or summary or _may_be_too_long(results, details, len(today)))
    for excerpt_length, menu_options in _SIZES:
        blocks = [] if best else [*opening, *about]
        for change, detail in details.items():
            lead = _lead(change, results) if change is best else ""
            line = [lead, change_line(change, excerpt_length, results.query.highlights)]
            blocks += [Text(line, Button("Full note", f"show {change.id}")), Aside(detail)]
            blocks += about if change is best else []
        blocks += [Controls(row) for row in (list(_buttons(results)), list(_menus(results, menu_options))) if row]
        if not needs_fitting or len(json.encode(to_blocks(blocks))) <= MESSAGE_SIZE - _ROOM_FOR_HINTS - reserved:
            break
    if best:
        summary = [_lead(best, results), change_line(best, _SIZES[1][0], results.query.highlights), " ·"]
    return Answer(plain(today[0].body if today else joined([summary, headline], " ")), blocks)


def _best_note(results: SearchResults) -> Change | None:
    """The note to open with. A weak match is no answer, nor is one for a word that was not typed."""
    if results.weak or results.page_number > 1 or results.order == "newest" or results.query.corrections:
        return None
    return next(iter(results.page), None)


def _lead(best: Change, results: SearchResults) -> Line:
    match = "Closest note" if results.order == "closest" else "Best match"
    return [bold(f"{match}, from {shipped(best).partition(' · ')[0]}:"), " "]


def _declined(results: SearchResults) -> Answer:
    line = ["No release data answers that. Try a topic, such as ", code("cert rotation"), ", or paste an error."]
    button = Button("Show weak matches", f"search {ALL_VERSIONS} {results.request}", "replace")
    return Answer(plain(line), [Text(line), Controls([button])] if results.total else [Text(line)])


def _has_unasked_gate(results: SearchResults) -> bool:
    """To someone who did not name the gate, its own steps, such as "deprecated", would read as its feature's."""
    return any(event.category == "gate" and event.name not in results.request.text for event in results.timeline[:1])


def _may_be_too_long(results: SearchResults, details: dict[Change, str], features: int) -> bool:
    if results.timeline or results.explanations or len(str(results.request)) > _SAFE_QUERY_LENGTH:
        return True
    length = sum(len(detail) + _LINK_LENGTH * change.text.count("://") for change, detail in details.items())
    return length + features * _FEATURE_LENGTH > _SAFE_DETAILS_LENGTH


def results_json(typed: str, results: SearchResults, features: Sequence[FeatureHistory] = ()) -> dict[str, Any]:
    """`results` always obey the filters, which scripts rely on. What a retry found is under `retry`."""
    retry = results.retry
    return {
        "query": typed,
        "total": results.total,
        "results": [change_json(change) | {"fixes": _fixes_json(change, results)} for change in results.page],
        "searched": str(results.request),
        "weak": results.weak and results.total > 0,
        "off_topic": results.off_topic,
        "cut": results.request.cut,
        "corrections": results.query.corrections,
        "emptied_by": [str(constraint) for constraint, _ in results.emptied_by],
        "answers": [plain(explanation_block(explanation).body) for explanation in results.explanations],
        "features": [{"gate": each.feature.gate, "summary": plain(feature_headline(each))} for each in features],
        "timeline": [
            {"name": event.name, "step": event.step, "version": str(event.version), "url": event.url}
            | {"basis": event.source, "maybe_hidden": event.maybe_hidden}
            for event in results.timeline
        ],
        "gaps": _gaps(results),
        "retry": retry and {"without": list(map(str, retry.dropped))} | results_json(typed, retry.results),
    }


def _fixes_json(change: Change, results: SearchResults) -> dict[str, str] | None:
    versions = _later_fix(change, results)
    return {"fault_of": str(versions[0]), "fixed_in": str(versions[1])} if versions else None


def _later_fix(change: Change, results: SearchResults) -> tuple[Version, Version] | None:
    """The range's target and the release that has this fix, if the target still has the bug."""
    unfixed = next((each.unfixed for each in results.constraints if each.unfixed), None)
    return (unfixed.target, unfixed.fixes[change.id]) if unfixed and change.id in unfixed.fixes else None


def _retried(strict: SearchResults, retry: Retry) -> Line:
    """The gaps are repeated, since "nothing in that version" may only mean that it was not checked."""
    dropped = (["the exact phrase " if each.phrase else "", code(str(each))] for each in retry.dropped)
    return [
        f"Nothing{' good' if strict.total else ''} matches with ",
        joined(dropped, " and "),
        ", so this was ",
        bold(f"searched again without {'them' if len(retry.dropped) > 1 else 'it'}"),
        ".",
        [f" ⚠️ {gap}" for gap in _gaps(strict)[:_MOST_NAMED] if gap not in _gaps(retry.results)],
    ]


def _headline(results: SearchResults) -> Line:
    asked = str(results.request)
    if len(asked) > _SHOWN_QUERY:
        asked = asked[:_SHOWN_QUERY] + "…"
    subject = "that text" if results.condensed else code(asked)
    total = results.total
    if not total:
        return [bold("No release note matches"), " ", subject]
    page = results.page_number
    place = f" · page {page} of {results.pages:,}" if page > 1 else ""
    if results.weak:
        return [bold("Only weak matches"), " for ", subject, place]
    if results.order == "closest":
        return [bold("The closest changes" if total > 1 else "The closest change"), " to ", subject, place]
    partial = sum(change.id in results.missing_words for change in results.ranked)
    count = f"{total - partial:,} changes match" if total - partial > 1 else "1 change matches"
    in_part = f", and {partial} in part" if partial else ""
    order = ", newest first" if results.order == "newest" else ""
    return [bold(count), " ", subject, in_part, order, place]


def _remarks(results: SearchResults, catalog: Catalog) -> Iterator[Line]:
    query = results.query
    if results.request.cut:
        yield f"Only the first {LONGEST_QUERY:,} characters were read; the rest was cut."
    if results.condensed and results.request.text:
        yield ["Searched for its distinctive words: ", code(results.request.text), "."]
    for typed, meant in list(query.corrections.items())[:_MOST_NAMED]:
        yield ["No note has ", code(typed), ", so it was corrected to ", code(meant), "."]
    absent = [*query.unknown_names, *query.unknown_words]
    if absent and (not query.is_sentence or not results.total):
        yield ["No note has ", joined(map(code, absent[:_MOST_NAMED]), " or "), "."]
    yield from _why_empty(results)
    if results.preferred_minors:
        lines = ", ".join(minor_name(minor) for minor in results.preferred_minors[-8:])
        yield f"Notes of {lines} are preferred, for this channel's watched clusters."
    yield from (constraint.notice for constraint in results.constraints if constraint.notice)
    if gaps := _gaps(results):
        yield " ".join(f"⚠️ {gap}" for gap in gaps[:_MOST_NAMED]) + and_more(len(gaps) - _MOST_NAMED)
    if not results.total and not results.emptied_by and catalog.notes_up_to:
        yield _coverage(catalog)
        yield ["Try fewer or other words, a flag, a feature gate or a ", code("#PR"), "."]


def _coverage(catalog: Catalog) -> str:
    oldest, latest = min(catalog.notes_up_to), max(catalog.notes_up_to)
    partial = [
        minor_name(minor)
        for minor in range(oldest, latest + 1)
        if catalog.origins.get(Version(minor)) == "json" or minor not in catalog.notes_up_to
    ]
    gap = f" The notes of {some(partial, _MOST_NAMED)} are incomplete or missing." if partial else ""
    changes = counted(len(catalog.changes), "change")
    searched = f"Searched {changes} from {minor_name(oldest)} to {catalog.notes_up_to[latest]}."
    return f"{searched}{gap} Not every change has a note."


def _why_empty(results: SearchResults) -> Iterator[Line]:
    match = "full match" if results.total else "match"
    if results.emptied_by and not results.emptied_by[0][1]:
        filters = joined((code(str(each)) for each, _ in results.emptied_by), " and ")
        yield [filters, f" together exclude every {match}."]
        return
    for constraint, count in results.emptied_by[:_MOST_NAMED]:
        found = "" if results.query.is_sentence else f": {count:,} without it"
        if constraint.phrase:
            yield ["None has the exact phrase ", code(str(constraint)), "."]
        else:
            yield ["The filter ", code(str(constraint)), f" excludes every {match}{found}."]


def _gaps(results: SearchResults) -> list[str]:
    return list(dict.fromkeys([*results.gaps, *(gap for each in results.constraints for gap in each.gaps)]))


@lru_cache(maxsize=4096)
def _facts(change: Change) -> str:
    return " · ".join(filter(None, (*badges(change), shipped(change), sig_names(change))))


def _details(change: Change, results: SearchResults, catalog: Catalog, watches: Sequence[Watch]) -> str:
    facts = _facts(change)
    if kep := results.keps.get(change.id):
        facts += f" · {kep[:_SHOWN_QUERY]}"
    if versions := _later_fix(change, results):
        facts = f"🐞 A fault of {versions[0]}, fixed in {versions[1]} · {facts}"
    if lacking := results.missing_words.get(change.id):
        facts += f" · lacks “{' '.join(lacking)[:60]}”"
    clusters = _in_clusters(change, catalog, watches) if watches else ""
    return f"{facts}\n{clusters}" if clusters else facts


def _in_clusters(change: Change, catalog: Catalog, watches: Sequence[Watch]) -> str:
    """As `fixed` would answer. It is empty where no cluster may lack the change, which is most of the time."""
    fixed = (cve for cve in catalog.cves if cve.id in change.analysis.fixed_cves) if change.cves else ()
    cve = min(fixed, key=worst_first, default=None)
    subject = Subject(cve.id, [], cve) if cve else Subject(0, [change])
    return states_line(catalog, subject, watches, only_if_lacking=True)


def _buttons(results: SearchResults) -> Iterator[Button]:
    request = results.request
    command, page = f"search {request}", results.page_number
    if page > 1:
        yield Button("Previous", f"search page:{page - 1} {request}", "replace")
    if page < results.pages:
        yield Button("Next page", f"search page:{page + 1} {request}", "replace")
    # A constraint can be undone if it left nothing, or if a menu may have added it.
    undoable = [each for each, count in results.emptied_by if count]
    undoable += (each for each in results.constraints if each not in undoable and _has_menu(each))
    for constraint in undoable[:_MOST_NAMED]:
        if wider := str(without(request, [constraint])):
            label = "Without quotes" if constraint.phrase else f"Without {constraint}"
            yield Button(label, f"search {wider}", "replace")
    if results.preferred_minors:
        yield Button("All versions", f"search {ALL_VERSIONS} {request}", "replace")
    if results.total or results.explanations or results.timeline:
        yield Button("Share", command if page == 1 else f"search page:{page} {request}", "share")


def _has_menu(constraint: Constraint) -> bool:
    return any(each.name in ("sig", "kind", "v") for each in constraint.filters)


def _menus(results: SearchResults, most: int) -> Iterator[Menu]:
    """They offer what the best full matches have, so no choice is empty."""
    none_is_full = results.order == "closest" and not results.query.is_sentence  # A filter cannot improve these.
    request, changes = results.request, [change for change in results.ranked if change.id not in results.missing_words]
    if len(changes) <= 1 or none_is_full or not most:
        return
    used = {each.name for each in request.filters if each != ALL_VERSIONS and "," not in each.value}
    command = f"search {request}"
    if "sig" not in used and (sigs := _commonest([sig for change in changes for sig in change.sigs], most)):
        yield Menu("SIG", command, [(sig_title(sig), f"sig:{sig}") for sig in sigs])
    if "kind" not in used and (kinds := _commonest([kind for change in changes for kind in change.kinds], most)):
        yield Menu("Kind", command, [(kind, f"kind:{kind}") for kind in kinds])
    minors = sorted({release.minor for change in changes for release in change.releases}, reverse=True)
    if "v" not in used and len(minors) > 1:
        names = map(minor_name, minors[: most + most // 2])
        yield Menu("Version", command, [(name, f"v:{name}") for name in names])


def _commonest(values: list[str], most: int) -> list[str]:
    return [value for value, _ in Counter(values).most_common(most)]
