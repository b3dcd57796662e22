"""How often a question of fact is answered by the headline: python -m benchmarks.questions MIRROR.

The questions and their answers are model-labelled, from upstream's files of August 2026. Each set was written
before its answers were read, and the router was mended afterwards. So only a new set tells how new wording fares.
"""

import argparse
import asyncio
import json
import re
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.baselines import FRESH_QUERIES, HELD_OUT, TUNING_QUESTIONS, read_cases
from benchmarks.data import load_catalog
from bot.commands.command import LookupContext
from bot.commands.lookups import look_up
from bot.commands.questions.routing import route
from bot.errors import Failure
from bot.model.ledger import Ledger
from bot.model.source import Freshness
from bot.model.version import Version
from bot.model.watch import Watch
from bot.search.index import SearchIndex
from bot.sync.snapshot import Snapshot

QUESTIONS = Path(__file__).with_name("fact-questions.jsonl")
_OF_A_SEARCH = re.compile("changes? match|closest changes|weak matches")
NOW = datetime(2026, 9, 1, tzinfo=UTC)
CLUSTERS = (
    Watch("C1", "prod", Version(34, 1), NOW),
    Watch("C1", "eks-eu", Version(32, 3), NOW, provider="EKS"),
    Watch("C1", "gke-prod", Version(33, 3), NOW, provider="GKE"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mirror", type=Path)
    catalog = load_catalog(parser.parse_args().mirror)
    snapshot = Snapshot("", catalog, Ledger(), lambda: SearchIndex.open(catalog, None))
    context = LookupContext(snapshot, Freshness(NOW), NOW, CLUSTERS)
    asyncio.run(score_questions(context))
    count_searches(context)


async def score_questions(context: LookupContext) -> None:
    cases = [json.loads(line) for line in QUESTIONS.read_text().splitlines()]
    right: Counter[int] = Counter()
    for case in cases:
        try:
            headline = (await look_up(case["query"], context)).headline
        except Failure as error:
            headline = str(error)
        if _answers(headline, case):
            right[case["set"]] += 1
        else:
            print(f"  missed: {case['query']} → {headline}")
    for number, total in Counter(case["set"] for case in cases).items():
        print(f"Set {number}: {right[number]} of {total} questions of fact are answered by the headline")


def _answers(headline: str, case: dict[str, Any]) -> bool:
    """It opens with Yes or No only if it should, and has each of the words that the answer needs."""
    verdict = re.match(r"(Yes|No|Unknown)[:.,]", headline)
    if (verdict[1].lower() if verdict else None) != case.get("verdict") or _OF_A_SEARCH.search(headline):
        return False
    return all(re.search(rf"(?<![\d.]){re.escape(words.strip())}(?!\d)", headline, re.I) for words in case["says"])


def count_searches(context: LookupContext) -> None:
    """Lists the searches of the ranking benchmark that are taken for questions of fact, for a person to judge."""
    searches = [case.query for file in (FRESH_QUERIES, TUNING_QUESTIONS, *HELD_OUT) for case in read_cases(file)]
    searched = 0
    for text in searches:
        asked = route(text, context)
        if asked is None or asked.command.startswith("search "):
            searched += 1
        else:
            print(f"  not searched: {text} → {asked.command}")
    print(f"{searched} of {len(searches)} searches are searched")


if __name__ == "__main__":
    main()
