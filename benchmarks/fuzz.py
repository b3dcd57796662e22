"""Fuzzes check's readers. It needs `pip install atheris`, and is no part of CI.

`python -m benchmarks.fuzz CORPUS_FOLDER -max_total_time=600` takes libFuzzer's options. The texts of the readers'
tests are the seeds. Keep each crash as one of those tests.
"""

import ast
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["bot.check"]):
    from bot.check.readers import terraform  # noqa: F401  (It is imported on first use, too late for coverage.)
    from bot.check.readers.files import File, read_files
    from bot.check.readers.text import clean, decode
    from bot.errors import BadInput

_TESTS = Path(__file__).parent.parent / "tests/check"
_WANTED = {"etcd_old_seconds", "old_total", "AppArmor", "oldField", "example.io/"}
_SHORTEST_SEED = 20


def _read(content: bytes) -> None:
    """Any input gives a refusal, or places that are lines of it."""
    lines = clean(decode(content) or "").count("\n") + 1
    for name in ("input", "main.tf") if b"=" in content else ("input",):
        try:
            found = read_files([File(name, content)], _WANTED)
        except BadInput:
            return
        places = found.of("api", "flag", "gate", "name")
        assert all(1 <= place.line <= lines for place in places), places


def _seed(corpus: Path) -> None:
    corpus.mkdir(exist_ok=True)
    nodes = (node for file in sorted(_TESTS.glob("*.py")) for node in ast.walk(ast.parse(file.read_text())))
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    texts += [file.read_text() for file in sorted(_TESTS.glob("healthy/*"))]
    for number, text in enumerate(text for text in texts if len(text) >= _SHORTEST_SEED):
        (corpus / f"seed-{number}").write_bytes(text.encode(errors="replace"))


if __name__ == "__main__":
    _seed(Path(sys.argv[1]))
    atheris.Setup([sys.argv[0], "-timeout=20", "-max_len=2048", *sys.argv[1:]], _read)
    atheris.Fuzz()
