"""Work on many stills, several at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from ..pipeline import thread_count
from ..progress import Progress, counted

T = TypeVar("T")
R = TypeVar("R")
MAX_THREADS = 4
"""Stills that are worked on at once. The search of a large photograph takes 200 MB."""


def for_each(work: Callable[[T], R], stills: Sequence[T], stage: str, progress: Progress) -> list[R]:
    """Return the results of `work` in order. Its first error, in that order, is raised here."""
    pool = ThreadPoolExecutor(thread_count(MAX_THREADS))
    # The limit holds for the whole process, so one thread's leaving it must not lift it for the others.
    with threadpool_limits(1):
        try:
            return list(counted(pool.map(work, stills), stage, len(stills), progress))
        finally:
            pool.shutdown(cancel_futures=True)
