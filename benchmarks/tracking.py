"""How right the trackers are: `python -m benchmarks.tracking [SET ...]`. Prints Markdown tables.

The peers' tracks are kept in `out/benchmarks`, since they take most of the time and do not change.
"""

import sys
from collections.abc import Callable, Iterable
from dataclasses import replace

import cv2
import numpy as np

from benchmarks import tracking_data as data
from benchmarks.common import print_header, print_row
from benchmarks.tracking_data import CACHE, Case
from benchmarks.tracking_peers import PEERS, eigenrig
from eigenrig.core.files.point_files import read_points, write_points
from eigenrig.core.footage import open_footage
from eigenrig.core.footage.writing import write_frames
from eigenrig.core.points import Tracks
from eigenrig.core.tracking import follow


def peer_tracks(name: str, case: Case) -> Tracks:
    kept = CACHE / "peers" / f"{name} on {case.name}.npz"
    if not kept.exists():
        write_points(kept, PEERS[name](case.path, case.keys()))
    return read_points(kept)


def results(cases: list[Case]) -> Iterable[tuple[str, list[Tracks]]]:
    for name in PEERS:
        yield name, [peer_tracks(name, case) for case in cases]
    yield "Eigenrig", [eigenrig(case.path, case.keys()) for case in cases]


def with_five_keys(case: Case, tracks: Tracks) -> Tracks:
    """Add four keys, one at a time, each on the frame with the most wrong points."""
    rows = [0]
    for _ in range(4):
        wrong = (case.errors(tracks) > case.tolerance).sum(axis=1)
        wrong[rows] = -1
        rows.append(int(wrong.argmax()))
        tracks = eigenrig(case.path, case.keys(tuple(rows)))
    return tracks


def faces() -> None:
    cases = list(data.faces())
    found = dict(results(cases))
    found["Eigenrig, five keys"] = [with_five_keys(*pair) for pair in zip(cases, found["Eigenrig"])]
    print_header("Points right, %", *(case.name for case in cases), "mean")
    for name, tracks in found.items():
        shares = [case.share(one) for case, one in zip(cases, tracks)]
        print_row(name, *(f"{share:.0f}" for share in shares), f"{np.mean(shares):.1f}")
    print_header("Lips: r / gain", *(case.name for case in cases))
    for name, tracks in found.items():
        print_row(name, *("{:.2f} / {:.2f}".format(*case.lips(one)) for case, one in zip(cases, tracks)))


def exact(groups: dict[str, list[Case]]) -> None:
    """Print the share within 1 and 2 px and the median error of each group of clips."""
    print_header("% within 1 px / 2 px / median px", *groups)
    for by_group in zip(*(results(cases) for cases in groups.values())):
        cells = []
        for cases, (_, tracks) in zip(groups.values(), by_group):
            errors = np.concatenate(
                [case.errors(one)[case.truth.visible] for case, one in zip(cases, tracks)]
            )
            shares = (f"{100 * np.mean(errors <= pixels):.1f}" for pixels in (1, 2))
            cells.append(" / ".join([*shares, f"{np.median(errors):.2f}"]))
        print_row(by_group[0][0], *cells)


def house() -> None:
    case = data.house()
    print_header("House", "median px", "markers lost")
    for name, (tracks,) in results([case]):
        print_row(name, f"{case.median(tracks):.2f}", np.isinf(case.errors(tracks)).sum())


def loops() -> None:
    """Play 100 frames of each real face forwards and back ten times."""
    print_header("Ten loops: points right, %", "first loop", "last loop")
    for case in data.faces():
        footage = open_footage(case.path)
        pictures = [frame.rgb() for frame in footage.read(footage.frames[:100])]
        order = np.tile(np.r_[0 : len(pictures) - 1, len(pictures) - 1 : 0 : -1], 10)
        clip = CACHE / f"loops-{case.name}.mp4"
        if not clip.exists():
            write_frames(clip, (pictures[i] for i in order))
        truth = case.truth.on_frames(np.arange(1, len(pictures) + 1)).take(order)
        looped = replace(case, truth=replace(truth, frames=np.arange(1, len(order) + 1)))
        right = (looped.errors(eigenrig(clip, case.keys())) <= case.tolerance).reshape(10, -1)
        print_row(case.name, *(f"{100 * right[i].mean():.1f}" for i in (0, -1)))


def still() -> None:
    """Hold the first frame of each real face for 100 frames, under noise of 4 grey levels."""
    print_header("Still subject", "jitter, px rms", "worst point")
    rng = np.random.default_rng(0)
    for case in data.faces():
        picture, frames = open_footage(case.path).frame().rgb(), CACHE / f"still-{case.name}" / "###.png"
        if not frames.parent.exists():
            grains = (rng.normal(0, 4, picture.shape[:2])[..., None].repeat(3, 2) for _ in range(100))
            write_frames(frames, (cv2.add(picture, grain, dtype=cv2.CV_8U) for grain in grains))
        jitter = np.linalg.norm(follow(open_footage(frames), case.keys()).xy[1:].std(axis=0), axis=1)
        print_row(case.name, f"{np.sqrt(np.mean(jitter**2)):.3f}", f"{jitter.max():.3f}")


SETS: dict[str, Callable[[], None]] = {
    "faces": faces,
    "photographs": lambda: exact({motion: list(data.photographs(motion)) for motion in data.MOTIONS}),
    "heads": lambda: exact({"Demo heads": list(data.heads())}),
    "house": house,
    "loops": loops,
    "still": still,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or SETS:
        SETS[name]()
