"""The sentences in which `addon`, `check` and `scan` give a project's word on a Kubernetes minor."""

from bot.catalog.compatibility import Compatibility, Life
from bot.model.compatibility import Minors, includes
from bot.model.projects import Project
from bot.model.version import MinorRange, minor_name
from bot.text import few, listed

# How a project's word reads in a sentence, and how it reads with "not".
_VERBS = {
    "supported": ("is supported on", "is not supported on"),
    "tested": ("is tested on", "is not tested on"),
    "recommended": ("is recommended for", "is not recommended for"),
    "works": ("works on", "is not known to work on"),
}


def statement(found: Compatibility) -> str:
    """What the project says of the pair, or why that is not known."""
    subject, minor, row = f"{found.project.name} {found.version}", minor_name(found.minor), found.row
    does, does_not = _VERBS[found.project.word]
    if found.answer == "unknown":
        return _why_unknown(found)
    if row is None:
        return f"{subject} {does_not} Kubernetes {minor}."
    if found.answer == "incompatible":
        failing = next(each for each in row.fails if each.includes(found.minor))
        if failing.oldest == 0 and failing.newest is not None:
            return f"{subject} needs Kubernetes {minor_name(failing.newest + 1)} or later."
        return f"{subject} does not work on Kubernetes {_range_text(failing)}."
    if found.answer == "supported":
        patch = f", from {found.needs_patch} on" if found.needs_patch else ""
        whole_range = minors_text(row.fits)
        return f"{subject} {does} Kubernetes {minor}{'' if whole_range == minor else f' ({whole_range})'}{patch}."
    expected = " The project expects it to work." if includes(row.expected, found.minor) else ""
    return f"{subject} {does} Kubernetes {minors_text(row.fits)}, and not {minor}.{expected}"


def _why_unknown(found: Compatibility) -> str:
    name, minor = found.project.name, minor_name(found.minor)
    subject = f"{name} {found.version}"
    if not found.version:
        return f"No version of {name} is named, so its support of {minor} was not checked."
    if found.why_unknown == "no table":
        return f"No source that was read says which Kubernetes versions {subject} supports."
    if found.why_unknown == "version not listed":
        return f"What was read of {name}'s table lacks {found.version}, so it is not known to support {minor}."
    if found.row is None:
        return f"{name}'s table has no row for Kubernetes {minor}."
    listing = range_sentence(found.project, found.version, found.row.fits).removesuffix(".")
    if found.why_unknown == "open range":
        return f"{listing}, but that was written before {minor}."
    return f"{listing}, and its table does not list {minor} yet."


def range_sentence(project: Project, version: str, minors: Minors) -> str:
    return f"{project.name} {version} {_VERBS[project.word][0]} Kubernetes {minors_text(minors)}."


def life_sentence(project: Project, life: Life, subject: str = "It") -> str:
    """Empty while the end is not near."""
    if project.retired:
        return f"{project.name} was retired in {project.retired.day:%B %Y}, and gets no more security fixes."
    if life.ended and life.end_of_life:
        return f"{subject} reached its end of life on {life.end_of_life}."
    if life.ended:
        return f"{subject} is past its end of life."
    return f"{subject} reaches its end of life on {life.end_of_life}." if life.ends_soon else ""


def advice(found: Compatibility) -> str:
    """Empty if there is nothing to do, or nothing is known."""
    if found.project.retired:
        meanwhile = f" Until then, {found.move_to.version} lists {minor_name(found.minor)}." if found.move_to else ""
        return found.project.retired.advice + meanwhile
    if found.move_to:
        return _move(found)

    name, minor = found.project.name, minor_name(found.minor)
    sentences = []
    if found.row and found.is_too_new and found.is_a_risk:
        opening = f"Test it on {minor}, or go" if found.answer == "untested" else "Go"
        return f"{opening} on to Kubernetes {minor_name(found.row.fits[0].oldest)}."
    if found.answer in ("untested", "incompatible") and not found.is_too_new:
        sentences.append(f"No later {name} is known to list {minor}.")
    if found.maintained and (found.life.ended or found.life.ends_soon):
        sentences.append(f"Still maintained: {few(found.maintained)}.")
    elif found.maintained and sentences:
        sentences.append(f"The newest is {found.maintained[-1]}.")
    elif found.life.ended or found.life.ends_soon:
        sentences.append(f"Look for a later {name}: none that lasts is known.")
    return " ".join(sentences)


def _move(found: Compatibility) -> str:
    assert found.move_to
    chosen, first = found.move_to, found.first_fitting
    target = f"{found.project.name} {chosen.version}"
    if first is None and found.row and found.is_too_new:
        return f"Run {target}, or go on to Kubernetes {minor_name(found.row.fits[0].oldest)}."

    is_upgrade = found.start is not None and found.start != found.minor
    both = f"both {minor_name(found.start or 0)} and {minor_name(found.minor)}"
    moves_first = is_upgrade and found.fits_start
    sentences = [f"Move to {target} first, which lists {both}." if moves_first else f"Move to {target}."]
    if chosen.life.ended:
        others = "list both" if moves_first else "fit"
        sentences.append(f"That is past its end of life, as are all that are known to {others}.")
    elif chosen.life.ends_soon:
        sentences.append(f"That reaches its end of life on {chosen.life.end_of_life}.")
    elif found.answer != "supported" and first and first != chosen and first.life.ended:
        sentences.append(f"Version {first.version} is the first that fits, but is past its end of life.")
    if is_upgrade and not moves_first:
        sentences.append(f"No later version lists {both}, so upgrade the two in step.")
    return " ".join(sentences)


def minors_text(minors: Minors) -> str:
    return listed([_range_text(each) for each in minors]) or "no version"


def _range_text(minors: MinorRange) -> str:
    if minors.oldest == minors.newest:
        return minor_name(minors.oldest)
    if minors.oldest == 0 and minors.newest is not None:
        return f"{minor_name(minors.newest)} and earlier"
    return str(minors)
