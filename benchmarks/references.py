"""What `check` makes of upstream's references: `python -m benchmarks.references MIRROR [BIN_FOLDER...]`.

Each folder holds one minor's real programs, which are asked about every flag that `check` says they refuse.
"""

import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path

from benchmarks.data import load_catalog
from bot.check.finding import Severity
from bot.check.readers.files import File
from bot.check.report import check
from bot.model.catalog import Catalog
from bot.model.reference import Reference
from bot.model.version import Version

_Uses = dict[str, str]  # The subject that a finding would have, by the one-line document that uses it.


def _kinds(reference: Reference) -> _Uses:
    kinds = reference.api.kinds if reference.api else ()
    return {f"{{apiVersion: {k.api_version}, kind: {k.kind}}}": f"{k.api_version} {k.kind}" for k in kinds}


def _flags(reference: Reference) -> _Uses:
    return {f"{component} {name}": name for component, page in reference.flags.items() for name in page.flags}


def _metrics(reference: Reference) -> _Uses:
    metrics = reference.metrics.metrics if reference.metrics else {}
    series = {name + "".join(metric.suffixes[:1]): name for name, metric in metrics.items() if "_" in name}
    return {f"{{record: a, expr: 'rate({each}[5m])'}}": name for each, name in series.items()}


def _judged(catalog: Catalog, minor: int, uses: _Uses) -> dict[str, Severity]:
    """The worst finding on each use, in an upgrade to that minor. Each is a file of its own."""
    if not uses:
        return {}
    files = [File(str(index), text.encode()) for index, text in enumerate(uses)]
    texts, found = list(uses), check(catalog, Version(minor - 1), Version(minor), files).findings
    own = ((texts[int(finding.file)], finding) for finding in reversed(found))
    return {text: finding.severity for text, finding in own if finding.subject == uses[text]}


def _measure(catalog: Catalog, name: str, uses: Callable[[Reference], _Uses]) -> bool:
    covered = [(minor, used) for minor, reference in catalog.references.items() if (used := uses(reference))]
    left, current, missed, false = 0, 0, [], []
    for (_, before), (minor, after) in pairwise(covered):
        gone = {text: subject for text, subject in before.items() if text not in after}
        left += len(gone)
        missed += [f"1.{minor}: {text}" for text in gone.keys() - _judged(catalog, minor, gone).keys()]
    for minor, used in covered:
        current += len(used)
        false += [text for text, got in _judged(catalog, minor, used).items() if got == "breaks"]
    print(f"{name}: {left - len(missed)} of {left} that left are found; {len(false)} of {current:,} listed break")
    _list("missed", missed)
    _list("listed, and said to break", set(false))
    return not missed and (not false or uses is _flags)  # Pages list unreal flags, so the programs judge those.


def _against_programs(catalog: Catalog, folder: Path) -> bool:
    version = re.search(r"v1\.(\d+)", _run(folder / "kubelet"))
    assert version, f"{folder} has no kubelet that tells its version"
    minor = int(version[1])
    uses = {text: name for reference in catalog.references.values() for text, name in _flags(reference).items()}
    components = {text.split()[0] for text in uses}
    noted = (event for event in catalog.events if event.category == "flag")
    uses |= {f"{each} {event.name}": event.name for event in noted for each in components & {*event.components}}
    breaking = [text for text, got in _judged(catalog, minor, uses).items() if got == "breaks"]
    taken = [text for text in breaking if "unknown flag" not in _run(folder / text.split()[0], f"{uses[text]}=1")]
    print(f"1.{minor}'s programs: they take {len(taken)} of the {len(breaking)} flags that are said to break")
    _list("taken", taken)
    return not taken


def _run(program: Path, *flags: str) -> str:
    """With `--version`, a program parses its flags and starts nothing."""
    done = subprocess.run([program, *flags, "--version"], capture_output=True, text=True, timeout=60, check=False)
    return done.stdout + done.stderr


def _list(label: str, items: Iterable[str]) -> None:
    for item in sorted(items):
        print(f"  {label}: {item}")


def main(mirror: Path, folders: list[Path]) -> int:
    catalog = load_catalog(mirror)
    met = [
        _measure(catalog, name, uses) for name, uses in (("kinds", _kinds), ("flags", _flags), ("metrics", _metrics))
    ]
    met += [_against_programs(catalog, folder) for folder in folders]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(folder) for folder in sys.argv[2:]]))
