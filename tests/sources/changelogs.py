"""Invented changelog text, in upstream's formats."""

from bot.sources.changelog import read_changelog

PULL = "https://github.com/kubernetes/kubernetes/pull"


def cite(pr, author="example"):
    return f"([#{pr}]({PULL}/{pr}), [@{author}](https://github.com/{author}))"


def notes_of(body):
    return read_changelog(f"# v1.40.0\n\n{body}", 40).releases[0].notes
