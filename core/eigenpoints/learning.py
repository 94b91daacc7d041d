"""Learning a placer from examples."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..errors import InputError
from ..geometry.pyramid import Pyramid
from ..progress import Progress, counted, silent
from .cascade import search
from .clutter import clutter
from .examples import Example, reconciled
from .features import learn_features
from .finder import learn_finder
from .fitting import LEVELS, Level, PatchModel, example_patches, learn_level
from .placer import Placer
from .shapes import Freedom
from .stages import PLANS, learn_stage
from .training import TrainingSet, training_set, with_helper_points

METHODS = ("cascade", "exact", "approximate")
MAX_THREADS = 4
"""Parts learned at once; each holds its own training data."""
CHANCE_TRIALS, CHANCE_SIDE = 4, 160
"""Pictures of clutter on which a new placer is tried, and their pixels a side."""


def learn(examples: Sequence[Example], *, method: str = "cascade", progress: Progress = silent) -> Placer:
    """Learn to place the points that are marked on the examples."""
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}; choose from {', '.join(METHODS)}")
    examples = reconciled(examples)
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS))
    # The matrices are small: threads gain more on whole parts, and results do not depend on their number.
    with threadpool_limits(1):
        try:
            placer = _learn_parts(examples, method, pool, progress)
            return replace(placer, chance=_chance(placer, pool))
        finally:
            pool.shutdown(cancel_futures=True)


def _learn_parts(examples: tuple[Example, ...], method: str, pool: Executor, progress: Progress) -> Placer:
    training = with_helper_points(training_set(examples))
    zooms, diagonals = np.array([(example.zoom, example.diagonal) for example in examples]).T
    cascade = method == "cascade"
    paper = [] if cascade else [pool.submit(learn_features, training, exact=method == "exact")]
    finder = pool.submit(learn_finder, training, zooms, diagonals)
    stages = [pool.submit(learn_stage, training, plan) for plan in PLANS if cascade]
    levels = [pool.submit(_level, training, *level) for level in LEVELS]
    parts: list[Future[Any]] = [*paper, finder, *stages, *levels]
    for part in counted(parts, "Learning", len(parts), progress):
        part.result()
    return Placer(
        method,
        examples,
        len(training.shapes) > len(examples),
        finder.result(),
        PatchModel(training.mean, tuple(level.result() for level in levels)),
        tuple(stage.result() for stage in stages),
        paper[0].result() if paper else None,
        chance=np.zeros(len(LEVELS)),
    )


def _chance(placer: Placer, pool: Executor) -> np.ndarray:
    """A flexible model, or a plain subject, finds a likeness in anything; measure how much."""
    pictures = [Pyramid(clutter(CHANCE_SIDE, np.random.default_rng(seed))) for seed in range(CHANCE_TRIALS)]
    fits = zip(pictures, pool.map(lambda picture: search(placer, picture), pictures))
    levels = range(len(LEVELS))
    return np.mean([[placer.model.fit(p, fit.xy, i, 0).score for i in levels] for p, fit in fits], axis=0)


def _level(training: TrainingSet, resolution: float, freedom: Freedom) -> Level:
    canvas, rows, patches = example_patches(training, resolution)
    return learn_level(canvas, training.mean, training.shapes[rows], patches, training.marked[rows], freedom)
