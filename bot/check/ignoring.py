"""Findings that the user has chosen to live with."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache

from bot.check.finding import CheckReport

_COMMENT = re.compile(r"(?:#|//)[ \t]{0,9}k8snotes:[ \t]{0,9}ignore[ \t=:]+(.{1,500})", re.I)
_REASON = re.compile(r"\s(?:--|#|//)(?:\s|$)|\s\(")
_SUBJECT = re.compile(r"[\w*./:-]++(?: [\w*./:-]++)?")


def ignored_by_comments(text: str) -> list[str]:
    """The subjects of each `# k8snotes: ignore A, B -- a reason`."""
    lists = (_REASON.split(found, maxsplit=1)[0] for found in _COMMENT.findall(text))
    names = (" ".join(name.strip(" \t\"'`").split()) for listed in lists for name in listed.split(","))
    return [name for name in names if _SUBJECT.fullmatch(name)]


def ignoring(
    report: CheckReport, subjects: Iterable[str], by_file: Mapping[str, list[str]] | None = None
) -> CheckReport:
    """Sets aside the findings about `subjects`, and about those that their own file lists."""
    everywhere, by_file = list(subjects), by_file or {}

    @cache
    def is_ignored(subject: str, file: str) -> bool:
        return any(names_subject(pattern, subject) for pattern in everywhere + by_file.get(file, []))

    kept = [each for each in report.findings if not is_ignored(each.subject, each.file)]
    ignored = [each for each in report.findings if is_ignored(each.subject, each.file)]
    return replace(report, findings=kept, ignored=report.ignored + ignored)


def names_subject(pattern: str, subject: str) -> bool:
    """The whole subject or one of its words, in any letter case. `*` is any text, and a flag needs no dashes."""
    pattern = " ".join(pattern.lower().split()).lstrip("-").replace("[", "[[]")
    return any(fnmatchcase(name.lower().lstrip("-"), pattern) for name in (subject, *subject.split()))
