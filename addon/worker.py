"""A job in a child process, seen from Blender. The other side is `core.__main__`."""

import errno
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from .. import core
from ..core.errors import InputError
from ..core.files.output import remove_unfinished
from ..core.jobs import Report

GRACE = 2.0
"""Seconds that a cancelled job gets to remove its unfinished files before it is killed."""


class Worker:
    """Owns a scratch folder and, once started, the process that works in it."""

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="eigenrig-", ignore_cleanup_errors=True)
        self.folder = Path(self._scratch.name)
        self._process: subprocess.Popen[bytes] | None = None
        self.stage, self.fraction = "Starting", 0.0
        self._stage_start = (time.monotonic(), 0.0)
        self._stage_end: float | None = None

    @property
    def seconds_left(self) -> float | None:
        """Counts down from the estimate that the stage's last step gave."""
        return None if self._stage_end is None else max(self._stage_end - time.monotonic(), 0)

    def start(self, job: str, arguments: dict[str, Any]) -> None:
        request = json.dumps({"job": job, "arguments": arguments}, default=os.fspath)
        (self.folder / "request.json").write_text(request, "utf-8")
        # An extension cannot be imported by name outside Blender, so the child runs `core` from its folder.
        paths = [str(Path(core.__file__).parents[1]), *sys.path]
        with (self.folder / "log.txt").open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-s", "-P", "-m", "core", str(self.folder)],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(paths), **_bytecode_cache()},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    def poll(self) -> bool:
        """Update the progress, and return whether the job has ended."""
        with suppress(OSError, ValueError):  # not there yet, or being written
            stage, done, total = json.loads((self.folder / "progress.json").read_text("utf-8"))
            now, fraction = time.monotonic(), done / max(total, 1)
            began, first = self._stage_start
            if stage != self.stage or fraction < self.fraction:
                self._stage_start, self._stage_end = (now, fraction), None
            elif fraction > self.fraction and now - began > 1:
                self._stage_end = now + (now - began) * (1 - fraction) / (fraction - first)
            self.stage, self.fraction = stage, fraction
        return self._process is not None and self._process.poll() is not None

    def result(self) -> Report:
        """Wait for the job; return its report, or raise its error."""
        assert self._process is not None
        if (code := self._process.wait()) == errno.ENOSPC:
            raise OSError(code, os.strerror(code), str(self.folder.parent))
        if code:
            log = self.folder / "log.txt"
            text = log.read_text("utf-8", "replace").strip() if log.exists() else ""
            print(text, file=sys.stderr)
            cause = (
                text.splitlines()[-1] if text and code == 1 else "it was killed, perhaps for lack of memory"
            )
            raise InputError(f"The job stopped unexpectedly ({cause}); nothing was changed, so try again")
        result = json.loads((self.folder / "result.json").read_text("utf-8"))
        if "error" in result:
            raise InputError(result["error"])
        return result["report"]

    def close(self) -> None:
        """Stop the process if it still runs, and remove the folder."""
        if self._process is not None and self._process.stdin is not None:
            self._process.stdin.close()
            try:
                self._process.wait(GRACE)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
        remove_unfinished(self.folder / "journal.txt")
        self._scratch.cleanup()


def _bytecode_cache() -> dict[str, str]:
    """Return the variables that keep compiled modules in the extension's own user folder.

    Blender's folder, with numpy in it, is often read-only, and compiling triples the time that a job
    takes to start. Blender removes this folder with the extension.
    """
    package = __name__.removesuffix(".addon.worker")
    if not package.startswith("bl_ext."):
        return {}
    folder = bpy.utils.extension_path_user(package, path="bytecode", create=True)
    # Each module's whole path is repeated in there, which on a Windows drive passes 260 characters.
    unlimited = "\\\\?\\" if folder[1:2] == ":" else ""
    return {"PYTHONPYCACHEPREFIX": unlimited + folder, "PYTHONDONTWRITEBYTECODE": ""}
