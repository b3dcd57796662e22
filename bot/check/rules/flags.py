"""Flags that a component has lost, is going to lose or never had."""

from collections.abc import Iterable, Iterator
from functools import cache

from msgspec.structs import replace

from bot.catalog.references import advised_flag, is_going
from bot.check.finding import Finding
from bot.check.upgrade import Upgrade, nearest
from bot.check.usage import COMPONENTS, NO_PROGRAM, UNNAMED, WITH_SUBCOMMANDS, Usage, setting_name
from bot.model.lifecycle import ENDINGS, Event, Lifecycle
from bot.model.version import minor_name

_AS_FIELD = "it is given as a field, which the tool may not pass on"


def with_real_names(flags: list[Usage], upgrade: Upgrade) -> list[Usage]:
    """A field such as kOps' `podCIDR` does not show where its flag has dashes. One that is no flag is left out."""
    listed = (name for pages in upgrade.flag_pages.values() for page in pages for name in page.flags)
    noted = (event.name for event in upgrade.catalog.events if event.category == "flag")
    names = {setting_name(name): name for name in (*noted, *listed)} if any(each.as_field for each in flags) else {}
    named = []
    for flag in flags:
        if not flag.as_field:
            named.append(flag)
        elif name := names.get(setting_name(flag.name)):
            named.append(replace(flag, name=name, uncertainty=flag.uncertainty or _AS_FIELD))
    return named


def judge_flags(flags: Iterable[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    limits = [each for each in upgrade.catalog.restrictions if each.outcome == "limited"]
    supported = {(each.name, value) for each in limits for value in each.values}

    @cache
    def finding(name: str, component: str, subcommand: tuple[str, ...], kept: bool, sure: bool) -> Finding | None:
        if component == UNNAMED:
            return _for_any_component(name, kept, upgrade)
        lifecycle = upgrade.catalog.lifecycle("flag", name, " ".join((component, *subcommand)))
        found = _for_component(lifecycle, kept, upgrade) or _unattributed(name, component, upgrade)
        return found or (_by_page(name, component, upgrade) if sure else None)

    for flag in flags:
        kept, sure = (flag.name, flag.value) in supported, not flag.uncertainty
        if found := finding(flag.name, flag.component, flag.subcommand, kept, sure):
            yield found.at(flag, NO_PROGRAM if flag.component == UNNAMED else "")


def _for_component(flag: Lifecycle, value_is_kept: bool, upgrade: Upgrade) -> Finding | None:
    component, on_target = flag.component, flag.state_at(upgrade.target)
    replacement = flag.replacement(upgrade.target)
    advice = f"Use {replacement.name} instead." if replacement else None
    if on_target.removal:
        return _gone(on_target.removal, component, advice, upgrade)
    if changed := next((e for e in reversed(flag.events) if e.step == "locked" and upgrade.crosses(e)), None):
        problem = f"Since {changed.version.line}, {component} limits its value."
        return upgrade.finding("review", changed, problem, "Compare yours with the note.")
    if coming := flag.removal_after(upgrade.target):
        state, fate = ("listed", "hidden or removed") if coming.maybe_hidden else ("accepted", "removed")
        problem = f"Still {state} in {upgrade.target.line}, but {fate} from {_whose(coming, component)}"
        return upgrade.finding("later", coming, f"{problem} in {coming.version.line}.", advice or "Plan to delete it.")
    if on_target.deprecation and not value_is_kept:  # If its value is kept, upstream deprecated the other values.
        return _deprecated(flag, on_target.deprecation, advice, upgrade)
    return None


def _deprecated(flag: Lifecycle, event: Event, advice: str | None, upgrade: Upgrade) -> Finding:
    """It is for review if it may be gone though no note says so."""
    component, target, page = flag.component, upgrade.target, upgrade.flag_page(flag.component)
    problem = f"Deprecated in {_whose(event, component)} since {event.version.line}"
    due = max((e.due for e in flag.events if e.due and event.version <= e.version <= target.final), default=0)
    left_page = page and event.name not in page.flags and event.version.minor < page.minor
    if page and left_page and not _was_put_back(event.name, upgrade):
        problem += f", and not in the {minor_name(page.minor)} reference: it is hidden or refused."
    elif upgrade.start.minor < due <= target.minor and not (page and page.minor >= due):
        problem += f", and due for removal in {minor_name(due)}; no note says that it went."
    else:
        problem += f", and due for removal in {minor_name(due)}." if due > target.minor else "."
        return upgrade.finding("later", event, problem, advice or "Plan to do without it.")
    return upgrade.finding("review", event, problem, advice or _try_it(component, upgrade))


def _was_put_back(name: str, upgrade: Upgrade) -> bool:
    """A removal that was reverted shows that a flag which no page lists is only hidden."""
    reverted = (change for change in upgrade.catalog.changes if change.reverted and "emove" in change.text)
    return any(f"`{name}`" in change.text for change in reverted)


def _gone(event: Event, component: str, advice: str | None, upgrade: Upgrade) -> Finding:
    minor = event.version.minor
    if event.maybe_hidden:
        problem = (
            f"Left the reference of {component} {'in' if event.exact else 'by'} {minor_name(minor)}. "
            "No note says whether it is refused, or only hidden."
        )
        return upgrade.finding("review", event, problem, advice or _try_it(component, upgrade))
    problem = f"Removed from {_whose(event, component)} in {minor_name(minor)}.{upgrade.already(minor)}"
    harm = "the command will fail" if component in WITH_SUBCOMMANDS else f"{component} will not start"
    return upgrade.unless_withdrawn(upgrade.finding("breaks", event, problem, advice or f"Delete it, or {harm}."))


def _by_page(name: str, component: str, upgrade: Upgrade) -> Finding | None:
    """For a flag with no event to go by. Pages omit hidden flags, so one that is on none is only for review."""
    page = upgrade.flag_page(component)
    if page is None:
        return None
    pages = upgrade.flag_pages[component]
    if flag := page.flags.get(name):
        if not (is_going(flag) and is_going(pages[-1].flags.get(name, flag))):
            return None
        successor = advised_flag(flag)
        advice = f"Use {successor} instead." if successor else "Plan to do without it."
        problem = f"The {minor_name(page.minor)} reference of {component} marks it as deprecated."
        return Finding("later", name, page.minor, problem, advice, page.url, source="flag reference")
    if upgrade.is_named_after(page.minor, name):
        return None
    first = next((later.minor for later in pages if later.minor > page.minor and name in later.flags), None)
    problem = f"Not in the {minor_name(page.minor)} reference of {component}"
    problem += f"; it first appears in {minor_name(first)}." if first else ", though that omits some real flags."
    meant = None if first else nearest(name, page.flags)
    advice = f"Did you mean {meant}?" if meant else _try_it(component, upgrade)
    return Finding("review", name, page.minor, problem, advice, page.url, source="flag reference")


def _try_it(component: str, upgrade: Upgrade) -> str:
    return f"Try it on {component} {upgrade.target.line} before you upgrade."


def _for_any_component(name: str, value_is_kept: bool, upgrade: Upgrade) -> Finding | None:
    """For a flag whose program is not named: the worst that befalls a flag of this name.

    A component that refuses it on the start could not be running with it, so the flag is not that component's.
    """
    lifecycles = (upgrade.catalog.lifecycle("flag", name, each) for each in COMPONENTS if each not in WITH_SUBCOMMANDS)
    accepted = (flag for flag in lifecycles if not flag.state_at(upgrade.start).removal)
    findings = filter(None, (_for_component(flag, value_is_kept, upgrade) for flag in accepted))
    worst = max(findings, key=lambda finding: (finding.severity == "breaks", finding.minor), default=None)
    return worst or _unattributed(name, "your program", upgrade)


def _unattributed(name: str, component: str, upgrade: Upgrade) -> Finding | None:
    """A removal whose note names no program, unless this program's page still lists the flag afterwards."""
    page = upgrade.flag_page(component)
    for event in upgrade.catalog.lifecycle("flag", name).events:
        if event.step in ENDINGS and upgrade.crosses(event):
            if page and page.minor >= event.version.minor and event.name in page.flags:
                continue
            problem = f"A note of {event.version.line} removes a flag of this name, and does not say whose."
            return upgrade.finding("review", event, problem, f"See whether it is that of {component}.")
    return None


def _whose(event: Event, component: str) -> str:
    return " and ".join(event.commands[:3]) or component
