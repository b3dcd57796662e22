"""The report that `scan` prints in a terminal."""

from collections.abc import Iterator

from bot.model.chosen import ChosenVersion
from bot.model.inventory import HELM_CONFIG_MAPS, HELM_RELEASES, ClusterInventory
from bot.render.answer import Answer, Aside, Block, Bullets, Text, bold, code
from bot.render.cluster import finding_sections, outcome
from bot.reports.cluster import Judgement
from bot.text import counted

_OBJECTS_SHOWN = 10  # The JSON has all.


def scan_answer(judgement: Judgement, target: ChosenVersion) -> Answer:
    start = ChosenVersion(judgement.start, judgement.inventory.provider)
    summary = f"{start} → {target}, {outcome(judgement)}"
    blocks: list[Block] = [Text(bold(summary)), *finding_sections(judgement.findings, _OBJECTS_SHOWN)]
    if judgement.ignored:
        blocks.append(Text([bold("Ignored: "), ", ".join(each.subject for each in judgement.ignored), "."]))
    blocks.append(Text([bold("Read: "), "; ".join(_what_was_read(judgement.inventory)), "."]))
    blocks += Text(bold("Not checked")), Bullets(judgement.unseen + judgement.caveats + judgement.gaps)
    if judgement.unsettled:
        notes = counted(judgement.unsettled, "urgent note on this path is", "urgent notes on this path are")
        blocks.append(
            Text([notes, " beyond what a scan can settle. See ", code(f"upgrade {start.word} {target.word}"), "."])
        )
    if target.assumed:
        blocks.append(Aside(target.assumed))
    return Answer(summary, blocks)


def _what_was_read(cluster: ClusterInventory) -> Iterator[str]:
    releases = [cluster.read[name] for name in (HELM_RELEASES, HELM_CONFIG_MAPS) if name in cluster.read]
    yield counted(sum(cluster.read.values()) - sum(releases), "object")
    if releases:
        yield counted(sum(releases), "Helm release")
    if components := sorted({use.component for use in cluster.settings}):
        yield f"the settings of {', '.join(components)}"
    if add_ons := sorted({f"{use.product} {use.version}".strip() for use in cluster.add_ons}):
        yield ", ".join(add_ons)
