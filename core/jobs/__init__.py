"""One function per user task, from files to files, called by the CLI and by the add-on's worker.

The job NAME is the function NAME of the module `jobs.NAME`. Its arguments are what JSON can hold,
plus `progress`. It returns a `Report`, or raises InputError or OSError having written nothing.
"""

import gc
import os
from importlib import import_module
from typing import Any

from ..progress import Progress

Report = dict[str, Any]
"""What a job did, as JSON can hold it. "message" is a sentence for the user."""


def start_process(name: str) -> None:
    """Import a job as quickly as possible, in a process that is there for nothing else."""
    # Every job keeps linear algebra to one thread; the others would only spin as each library loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Modules last as long as the process, so collecting garbage need not look at them, nor again at exit.
    gc.disable()
    import_module(f".{name}", __name__)
    gc.freeze()
    gc.enable()


def run(name: str, arguments: dict[str, Any], progress: Progress) -> Report:
    """Run a job, importing only what that job needs."""
    job = getattr(import_module(f".{name}", __name__), name)
    return job(**arguments, progress=progress)
