"""What every benchmark shares: the data's place, the clocks, and Markdown tables."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from typing import Any

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
EIGENRIG = Path(sys.executable).with_name("eigenrig")
_STARTER = """
import os, sys, time
start, quiet = time.perf_counter(), [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(status != 0)
"""
"""Linux counts in a process's peak the memory of the one that started it, so this small one does."""


@dataclass(frozen=True)
class Spent:
    clock: float
    """Seconds that passed."""
    processor: float
    """Seconds of all threads and child processes together, which other programs hardly disturb."""
    megabytes: float = float("nan")
    """The peak memory, where the work was a process of its own."""


def timed(work: Callable[..., object], *arguments: Any, **options: Any) -> Spent:
    def clocks() -> tuple[float, float]:
        return time.perf_counter(), time.process_time() + sum(getrusage(RUSAGE_CHILDREN)[:2])

    before = clocks()
    work(*arguments, **options)
    return Spent(*(now - then for now, then in zip(clocks(), before)))


def timed_process(*words: object, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> Spent:
    """Run a program, given by its path, such as `EIGENRIG`."""
    command = [sys.executable, "-I", "-S", "-c", _STARTER, *map(str, words)]
    return Spent(*map(float, subprocess.check_output(command, cwd=cwd, env=env).split()))


def print_header(*columns: str) -> None:
    print("\n| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
