"""Overlap of decoding, computing and encoding."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def thread_count(most: int = 1024) -> int:
    """Return how many threads to work on: as many as OpenCV may use, and from 1 to `most`."""
    import cv2

    return max(1, min(cv2.getNumThreads(), most))


def prefetch(items: Iterable[T], depth: int = 4) -> Generator[T]:
    """Yield `items`, which a thread computes up to `depth` ahead. Its errors are raised here."""
    source = iter(items)
    end: Any = object()
    pool = ThreadPoolExecutor(1)
    try:
        ahead = deque(pool.submit(next, source, end) for _ in range(depth))
        while (item := ahead.popleft().result()) is not end:
            ahead.append(pool.submit(next, source, end))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)


def map_ahead(function: Callable[[Any], T], items: Iterable[Any], threads: int) -> Generator[T]:
    """Yield `function` of each item in order, computing as many at once as there are `threads`."""
    pool = ThreadPoolExecutor(threads)
    try:
        ahead: deque[Future[T]] = deque()
        for item in items:
            ahead.append(pool.submit(function, item))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
