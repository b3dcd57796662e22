"""The memory of a check on the costliest inputs: `python -m benchmarks.check_memory MIRROR [MIB]`.

Each input is as large as a Slack snippet may be, unless MIB says otherwise. It is checked in a new process with no
cap on its memory, so the figures show what the readers' own limits allow. In the bot, the cap stops a process that
would take more than the bot can spare.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from msgspec import msgpack

from benchmarks.check import manifests
from benchmarks.data import load_catalog
from bot.check.readers.files import File
from bot.check.report import check
from bot.errors import BadInput
from bot.model.catalog import Catalog
from bot.model.version import Version
from bot.sync.subprocesses import CHECK_MEMORY_MIB

_RESOURCE = """\
resource "kubernetes_manifest" "web" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "web-${var.stage}", labels = { app = "web" } }
    spec       = { replicas = 3, template = { spec = { containers = [{ name = "web", args = ["--port=80"] }] } } }
  }
}
"""
_POD = "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n"
_ITEM = '{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}},\n'
# By file name: how each starts, what it repeats, and how it ends.
_INPUTS = {
    "manifests.yaml": ("", manifests(5).decode() + "---\n", ""),
    "list.json": ('{"apiVersion": "v1", "kind": "List", "items": [\n', _ITEM, "{}]}"),
    "resources.tf": ("", _RESOURCE, ""),
    "one-block.tf": ("locals {\n  a = [", "1,", "]\n}\n"),
    "numbers.json": ("[", "10,", "1]"),
    "keys.yaml": (_POD, "  - {image: ab}\n", ""),
    "findings.yaml": (_POD, "  - imagePul: a\n", ""),
    "template.yaml": ("{{ if .a }}\n", "- a: {{ .b }}\n", ""),
    "flags.sh": ("", "kubelet --feature-gates=PodIndexLabel=true\n", ""),
    "words.sh": ("echo --a", " bc", ""),
}


def _measure(packed_catalog: bytes, name: str, size: int) -> str:
    catalog = msgpack.decode(packed_catalog, type=Catalog)
    start, repeated, end = (part.encode() for part in _INPUTS[name])
    file = File(name, start + repeated * ((size - len(start) - len(end)) // len(repeated)) + end)
    try:
        outcome = f"{len(check(catalog, Version(34), Version(35), [file]).findings):,} findings"
    except BadInput as error:
        outcome = f"refused: {error}"
    status = Path("/proc/self/status").read_text()  # `ru_maxrss` would start from the parent's peak.
    peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    return f"{name:<15} {peak:4.0f} MiB {time.process_time():5.1f} s  {outcome}"


def main(mirror: Path, mib: float) -> None:
    packed_catalog = msgpack.encode(load_catalog(mirror))
    print(f"Inputs of {mib:g} MiB. In the bot, a check's process is capped at {CHECK_MEMORY_MIB} MiB.")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in _INPUTS:
            print(pool.submit(_measure, packed_catalog, name, int(mib * 2**20)).result(), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 4)
