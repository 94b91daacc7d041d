"""The add-on's worker: `python -m core FOLDER` runs the job that FOLDER/request.json describes.

It keeps FOLDER/progress.json up to date and leaves FOLDER/result.json. When its standard input
closes, because Blender cancelled the job or has gone, it stops and removes the folder.
"""

import _thread
import errno
import json
import os
import shutil
import signal
import sys
import threading
import time
from pathlib import Path

from . import jobs
from .errors import InputError, describe
from .files import output

PROGRESS_INTERVAL = 0.1
"""Seconds between updates: as often as the panel is drawn."""
PATIENCE = 3.0
"""Seconds that an abandoned job gets to unwind, in case it is deep in one long computation."""


def stop_when_input_closes(folder: Path) -> None:
    # On Windows a read that blocks on descriptor 0 stalls the loading of libraries, so move it.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(lifeline, 1)
        _thread.interrupt_main()
        time.sleep(PATIENCE)
        tidy_up(folder)
        os._exit(1)

    # Blender may have been started with interrupts ignored, and its children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=watch, daemon=True).start()


def tidy_up(folder: Path) -> None:
    output.remove_unfinished(folder / "journal.txt")
    shutil.rmtree(folder, ignore_errors=True)


def work(folder: Path) -> None:
    request = json.loads((folder / "request.json").read_text("utf-8"))
    output.journal, due = folder / "journal.txt", 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal due
        if done == 0 or time.monotonic() >= due:  # a new stage may have no further step to show
            due = time.monotonic() + PROGRESS_INTERVAL
            (folder / "progress.json").write_text(json.dumps([stage, done, total]), "utf-8")

    jobs.start_process(request["job"])
    result: dict[str, object]
    try:
        result = {"report": jobs.run(request["job"], request["arguments"], progress)}
    except (InputError, OSError, MemoryError) as error:
        result = {"error": describe(error)}
    (folder / "result.json").write_text(json.dumps(result), "utf-8")


if __name__ == "__main__":
    try:
        stop_when_input_closes(Path(sys.argv[1]))
        work(Path(sys.argv[1]))
    except KeyboardInterrupt:
        tidy_up(Path(sys.argv[1]))
        sys.exit(128 + signal.SIGINT)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # nothing can be written, so the exit code tells
            sys.exit(errno.ENOSPC)
        raise
