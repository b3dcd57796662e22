"""Runs one job of `apart`, and writes its result and its error."""

import gc
import os
import pickle
import sys
import traceback

from msgspec import msgpack

from bot.errors import Failure
from bot.model.catalog import Catalog
from bot.sync.subprocesses import end_with_parent

_NICENESS = 10  # On a single core, acks come first.


def _run() -> tuple[object, Exception | None]:
    gc.disable()  # Modules and the catalog live as long as the process.
    function, packed, arguments = pickle.load(sys.stdin.buffer)
    catalog = msgpack.decode(packed, type=Catalog)
    gc.freeze()
    gc.enable()
    try:
        return function(catalog, *arguments), None
    except Failure as failure:
        return None, failure
    except Exception:  # The parent logs it, in its own log's format.
        return None, RuntimeError(traceback.format_exc())


if __name__ == "__main__":
    end_with_parent()
    os.nice(_NICENESS)
    pickle.dump(_run(), sys.stdout.buffer)
