"""Walker's comparison on real clips: squared texture error on held-out frames, at 10 modes.

`python -m benchmarks.appearance FOLDER`, where FOLDER has clips, each beside a `CLIP.ref.csv` of landmarks.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from eigenrig.core.appearance.building import build_model, marker_error
from eigenrig.core.appearance.evaluation import eigenface_tracks, held_out_errors
from eigenrig.core.appearance.fitting import fit_footage
from eigenrig.core.appearance.keys import MAX_TEXTURED
from eigenrig.core.files.point_files import read_points
from eigenrig.core.footage import Footage, Pictures, open_footage
from eigenrig.core.geometry.procrustes import transform
from eigenrig.core.geometry.triangles import signed_areas
from eigenrig.core.points import Tracks
from eigenrig.core.tracking import track_features

from .common import print_header, print_row

MODES = 10
MAX_FRAMES = 400
MARGIN = 1.15
"""The outline's size against that of the first frame's landmarks."""


def real_clips(folder: Path) -> Iterator[tuple[str, Footage, Tracks]]:
    """Yield each clip's name, footage and reference landmarks."""
    for table in sorted(folder.glob("*.ref.csv")):
        footage = open_footage(str(table).removesuffix(".ref.csv"))
        yield table.name.partition(".")[0], footage, read_points(table).take(slice(MAX_FRAMES))


def found_tracks(footage: Footage, reference: Tracks) -> Tracks:
    """Track the features within an outline round the first frame's landmarks."""
    first = reference.xy[0]
    corners = first.mean(axis=0) + MARGIN * (first - first.mean(axis=0))
    outline = np.zeros(footage.size[::-1], np.uint8)
    cv2.fillConvexPoly(outline, cv2.convexHull(corners.astype(np.int32)), (1,))
    return track_features(footage, outline > 0, frames=reference.frames.tolist())


def texture_errors(footage: Footage, tracks: Tracks, reference: Tracks) -> list[float]:
    """Return the errors of our model, the eigenface, the reference's model, and ours with all its modes."""
    compared = {"ours": tracks, "eigenface": eigenface_tracks(reference), "reference": reference}
    errors = held_out_errors(footage, compared, [MODES, MAX_TEXTURED])
    return [*(each.texture[0] for each in errors.values()), errors["ours"].texture[1]]


def replay(footage: Footage, tracks: Tracks) -> str:
    """Return the default model's keys, its distance from the markers, and its folded triangles."""
    model, performance = build_model(footage, tracks)
    folds = np.sum(signed_areas(model.shape(performance.values), model.frame.triangles) <= 0)
    return f"{len(model.key_names)} | {marker_error(model, performance, tracks):.2f} | {folds}"


def fit_error(footage: Footage, tracks: Tracks) -> float:
    """Return the mean pixels from the markers of the second half, fitted by the model of the first."""
    half = len(tracks.frames) // 2
    model, later = build_model(footage, tracks.take(slice(half)))[0], tracks.take(slice(half, None))
    fitted = fit_footage(model, Pictures([frame.rgb() for frame in footage.read(later.frames)]))
    mesh = transform(fitted.poses, model.shape(fitted.values))
    return float(np.linalg.norm(mesh - later.xy, axis=2)[later.visible].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    errors = ("Ours", "Eigenface", "Reference", "Of eigenface", "All modes", "Of reference")
    print_header("Clip", *errors, "Keys", "Pixels", "Folds", "Fit")
    for name, footage, reference in real_clips(parser.parse_args().folder):
        tracks = found_tracks(footage, reference)
        ours, eigenface, marked, least = texture_errors(footage, tracks, reference)
        print_row(
            name,
            *(f"{error:.1f}" for error in (ours, eigenface, marked)),
            *(f"{ratio:.2f}" for ratio in (ours / eigenface, least / eigenface, ours / marked)),
            replay(footage, tracks),
            f"{fit_error(footage, tracks):.2f}",
        )


if __name__ == "__main__":
    main()
