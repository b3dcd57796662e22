"""How bare topics open, and which messages are declined: python -m benchmarks.topics MIRROR.

All the files are model-labelled, and were written before their answers were read. The held-out ones are never tuned on.
"""

import argparse
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.data import load_catalog
from bot.commands.search import current_features
from bot.render.search import results_answer
from bot.search.finder import find
from bot.search.index import SearchIndex

_RECENT_MINOR = 24
_STAGE = re.compile(r"\b(?:alpha|beta|GA|stable|deprecated)\b")

Row = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mirror", type=Path)
    report(SearchIndex.open(load_catalog(parser.parse_args().mirror), None))


def report(index: SearchIndex) -> None:
    checks: dict[str, Callable[[Row, SearchIndex], bool]] = {
        "topics": _opens_well,
        "held-out-topics": _opens_well,
        "off-topic": _shows_no_note,
        "held-out-off-topic": _shows_no_note,
        "plain-searches": _is_searched,
    }
    for name, passes in checks.items():
        rows = [json.loads(line) for line in Path(__file__).with_name(f"{name}.jsonl").read_text().splitlines()]
        missed = [row["query"] for row in rows if not passes(row, index)]
        print(f"{name:20}{len(rows) - len(missed)}/{len(rows)}")
        if not name.startswith("held-out"):
            print(*(f"  missed: {query}\n" for query in missed), sep="", end="")


def _opens_well(row: Row, index: SearchIndex) -> bool:
    """The first line has the stage of one of the topic's gates. A topic with no gate has a recent note first."""
    results = find(index, row["query"])
    if not row["gates"]:
        return bool(results.ranked) and results.ranked[0].releases[-1].minor >= _RECENT_MINOR
    first_line = results_answer(results, index.catalog, (), current_features(results, index)).summary
    return bool(_STAGE.search(first_line)) and not set(row["gates"]).isdisjoint(re.findall(r"\w+", first_line))


def _shows_no_note(row: Row, index: SearchIndex) -> bool:
    results = find(index, row["query"])
    return results.declined or not results.total


def _is_searched(row: Row, index: SearchIndex) -> bool:
    return not find(index, row["query"]).declined


if __name__ == "__main__":
    main()
