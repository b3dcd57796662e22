"""`python -m handlers` is `k8snotes` for hosts that install the requirements but not the project."""

import os
from pathlib import Path

from handlers.cli.app import main

# The process that parses the notes has to find the project too.
_ROOT = str(Path(__file__).resolve().parent.parent)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, (_ROOT, os.environ.get("PYTHONPATH"))))
main()
