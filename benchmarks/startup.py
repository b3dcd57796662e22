"""A first `check` with no REDIS_URL, and later ones: `python -m benchmarks.startup MIRROR --released PROGRAM`."""

import os
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.harness import PROGRAM, argument_parser

_MANIFEST = "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\n"
_LATER_ROUNDS = 11
_PACKAGES_SHOWN = 12
_IMPORT_TIME = re.compile(r"^import time:\s+(\d+) \|\s+\d+ \|\s+(\w+)", re.M)


class _Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    errors: str


def _check(program: str, mirror: Path, home: str, **more: str) -> _Run:
    env = {"PATH": os.environ["PATH"], "K8SNOTES_MIRROR": str(mirror), "K8SNOTES_DATA_DIR": home} | more
    command = [program, "check", "--from", "1.24", "--to", "1.25", "-"]
    started, cpu_before = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run(command, input=_MANIFEST, cwd=home, env=env, capture_output=True, text=True, check=False)
    if done.returncode != 1:
        raise SystemExit(f"{program} did not find the removed API:\n{done.stderr}")
    return _Run(time.perf_counter() - started, sum(os.times()[2:4]) - cpu_before, done.stderr)


def _report(title: str, pairs: list[tuple[_Run, _Run]], target: float) -> None:
    clock = median(ours.seconds / theirs.seconds for ours, theirs in pairs)
    cpu = median(ours.cpu_seconds / theirs.cpu_seconds for ours, theirs in pairs)
    seconds = median(ours.cpu_seconds for ours, _ in pairs)
    print(f"{title}: {clock:.2f} times the release's time, and {cpu:.2f} of its CPU ({seconds:.2f} s); target {target}")


def _report_imports(run: _Run) -> None:
    """They are most of a later run, so this shows where to look when it grows."""
    microseconds: Counter[str] = Counter()
    for own, package in _IMPORT_TIME.findall(run.errors):
        microseconds[package] += int(own)
    slowest = microseconds.most_common(_PACKAGES_SHOWN)
    print("imports:", ", ".join(f"{package} {own / microseconds.total():.0%}" for package, own in slowest))


def _main(mirror: Path, released: str) -> None:
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        # The two programs take turns, so that a busy moment weighs on both.
        pairs = [(_check(PROGRAM, mirror, ours), _check(released, mirror, theirs)) for _ in range(1 + _LATER_ROUNDS)]
        _report("first check", pairs[:1], 1.2)
        _report("later checks", pairs[1:], 0.6)
        _report_imports(_check(PROGRAM, mirror, ours, PYTHONPROFILEIMPORTTIME="1"))


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    options = parser.parse_args()
    if not options.released:
        parser.error("--released names the baseline")
    _main(options.mirror, options.released)
