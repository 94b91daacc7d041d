"""Accuracy of eigen-points on stills: `python -m benchmarks.eigenpoints [cascade] [paper] [dlib]`."""

import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eigenrig.core.eigenpoints import Placer
from eigenrig.core.eigenpoints.cascade import search
from eigenrig.core.geometry.pyramid import Pyramid

from .common import print_header, print_row
from .eigenpoints_data import PROTOCOLS, Shot, learn_from, place_on

Method = Callable[[list[Shot], list[Shot]], np.ndarray]
"""Learns from the first shots, and returns the (M, N, 2) points that it places on the second."""


def ours(method: str) -> Method:
    def placed(train: list[Shot], test: list[Shot]) -> np.ndarray:
        placer = learn_from(train, method)
        return np.array([place_on(placer, shot.grey).xy[0] for shot in test])

    return placed


def row(name: str, method: Method, protocols: list[str]) -> None:
    """Print the mean error over all points, and in brackets that of the median picture."""
    cells = []
    for protocol in protocols:
        gaps = [method(train, test) - [shot.xy for shot in test] for train, test in PROTOCOLS[protocol]()]
        errors = np.linalg.norm(np.concatenate(gaps), axis=2).mean(axis=1)
        cells.append(f"{errors.mean():.2f} ({np.median(errors):.2f})")
    print_row(name, *cells)


def cascade() -> None:
    print_header("Pixels", *PROTOCOLS)
    row("Cascade", ours("cascade"), list(PROTOCOLS))


def dlib() -> None:
    from .eigenpoints_dlib import SETTINGS, place_dlib, train_dlib

    protocols = list(PROTOCOLS)[:3]
    print_header("Pixels", *protocols)
    for number, settings in enumerate(SETTINGS, 1):
        method = lambda train, test: place_dlib(train_dlib(train, settings), test)  # noqa: B023, E731
        row(f"dlib, setting {number}", method, protocols)


def paper() -> None:
    protocols = list(PROTOCOLS)[:3]
    print_header("Pixels", *protocols)
    for method in ("approximate", "exact"):
        row(f"Paper, {method}", ours(method), protocols)
    train, test = PROTOCOLS["Same people"]()[0]
    placers = {method: learn_from(train, method) for method in ("approximate", "exact")}
    starts = [search(placers["exact"], Pyramid(shot.grey)).xy for shot in test]
    print_header("Features located by", "Estimator", "Feature location", "Points")
    for locating, name in (("approximate", "The coupled image subspace"), ("exact", "Eigen-features")):
        for estimating in placers:
            errors = _crossed(placers[locating], placers[estimating], test, starts)
            print_row(name, estimating, *(f"{error:.2f}" for error in errors))


def _crossed(locating: Placer, estimating: Placer, test: list[Shot], starts: list[np.ndarray]) -> np.ndarray:
    """Return the errors of location and of points, with the locators of one placer put in another."""
    assert locating.paper and estimating.paper
    pairs = zip(locating.paper.features, estimating.paper.features)
    crossed = replace(estimating.paper, features=tuple(replace(b, locator=a.locator) for a, b in pairs))
    errors = []
    for shot, start in zip(test, starts):
        xy, locations = crossed.estimate(Pyramid(shot.grey), start)
        gaps = locations - crossed.locations(shot.xy), xy - shot.xy
        errors.append([np.linalg.norm(gap, axis=1).mean() for gap in gaps])
    return np.mean(errors, axis=0)


if __name__ == "__main__":
    parts = {"cascade": cascade, "paper": paper, "dlib": dlib}
    for part in sys.argv[1:] or parts:
        parts[part]()
