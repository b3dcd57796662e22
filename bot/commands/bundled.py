"""`bundled`: the etcd, CoreDNS and other versions that a release ships with."""

from bot.catalog.bundled import Bundle, bundles
from bot.commands.arguments import choose_version, names_version
from bot.commands.command import Lookup, LookupContext, Result
from bot.errors import BadInput
from bot.model.chosen import ChosenVersion
from bot.render.answer import Answer, Block, Line, Text, bold, joined, link, plain
from bot.render.sections import Depth, not_checked, share_row, small_print

BUNDLED_NAMES = {
    "etcd": "etcd",
    "coredns": "CoreDNS",
    "pause": "pause",
    "cni": "CNI plugins",
    "cri-tools": "cri-tools",
    "crictl": "cri-tools",
    "kustomize": "kustomize",
    "go": "Go",
    "golang": "Go",
}
_BOUNDS = {"exactly": "", "at least": " or later", "at most": " or earlier"}


async def _bundled(rest: str, context: LookupContext) -> Result:
    if not _fits(rest, context):
        raise BadInput("Give a version, and perhaps a project, as in: bundled 1.34 etcd")
    word, *named = rest.lower().split()
    chosen = choose_version(word, context, "target")
    wanted = list(dict.fromkeys(BUNDLED_NAMES[name] for name in named or BUNDLED_NAMES))
    known = {
        bundle.project: bundle for bundle in bundles(context.catalog, chosen.version, whole_minor=bool(chosen.assumed))
    }
    found = [known[project] for project in wanted if project in known]
    gaps = [f"No source that was read gives its {project}." for project in wanted if project not in known]
    json = {"version": str(chosen.version), "bundled": [bundle._asdict() for bundle in found], "gaps": gaps}
    return Result(lambda: _answer(chosen, found, gaps, rest), lambda: [json])


def _answer(chosen: ChosenVersion, found: list[Bundle], gaps: list[str], rest: str) -> Answer:
    versions = [[f"{each.project} ", link(each.version, each.url), _BOUNDS[each.bound]] for each in found]
    name = bold(f"Kubernetes {chosen.version.line if chosen.assumed else chosen.version}")
    line: Line = [name, " ships with ", joined(versions, ", ") or "versions that are not known", "."]
    newest = f"That is as of the newest patch of {chosen.version.line}." if chosen.assumed else ""
    caveats = dict.fromkeys(bundle.caveat for bundle in found)
    managed = f"{chosen.provider} picks its own versions." if chosen.provider else ""
    blocks: list[Block] = [Text(line), *small_print(newest, *caveats, managed)]
    blocks += [*not_checked(gaps, Depth.SCREEN), share_row(f"bundled {rest}")]
    return Answer(plain(line), blocks)


def _fits(rest: str, context: LookupContext) -> bool:
    word, *named = rest.lower().split() or [""]
    return bool(word) and names_version(word, context) and all(name in BUNDLED_NAMES for name in named)


BUNDLED = Lookup("bundled", "bundled 1.34 etcd", "The etcd or CoreDNS that a version ships with", _bundled, _fits)
