"""How long a morph takes, beside the usual OpenCV loop over triangles: `python -m benchmarks.morph_speed`."""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from demo_scenes import TAKES
from eigenrig.core.files.point_files import write_points
from eigenrig.core.footage import open_footage
from eigenrig.core.footage.colour import converted
from eigenrig.core.footage.writing import write_frames
from eigenrig.core.morphing import Pairs, Picture, blend, correspond, interpolate
from eigenrig.core.morphing.shot import Mesh
from eigenrig.core.morphing.triangulated import Triangulated
from eigenrig.core.points import Tracks, numbered_names

from .common import DATA, EIGENRIG, print_header, print_row, timed, timed_process
from .morph_data import Marked, still

FULL_HD = (1920, 1080)
ULTRA_HD = (3840, 2160)
FRAMES = 48
CLIP_RUNS = (("_##.exr", "#.exr", 4), (".mp4", "m.mp4", 12), (".mp4", "m.mp4", 72))


def portraits() -> list[Marked]:
    """Return two London portraits, with their 189 points, stretched to 1080p."""
    return [
        replace(p, rgb=cv2.resize(p.rgb, FULL_HD), xy=(p.xy + 0.5) * FULL_HD / p.rgb.shape[1::-1] - 0.5)
        for p in (still(DATA / "london" / name) for name in ("014_03.jpg", "030_03.jpg"))
    ]


def triangle_loop(a: np.ndarray, b: np.ndarray, mesh: Triangulated, share: float) -> np.ndarray:
    """The peer: warp, mix and mask the box round each triangle of two float32 pictures."""
    result = np.zeros_like(a)
    limit = np.subtract(mesh.size, 1)
    shapes = [(mesh.middle + side * mesh.half).clip(0, limit) for side in (-1, 1, 2 * share - 1)]
    for face in mesh.faces:
        *sources, target = (shape[face].astype(np.float32) for shape in shapes)
        x, y, width, height = cv2.boundingRect(target)
        target -= (x, y)
        warped = []
        for picture, corners in zip((a, b), sources):
            left, top, across, down = cv2.boundingRect(corners)
            matrix = cv2.getAffineTransform(corners - np.array([left, top], np.float32), target)
            part = picture[top : top + down, left : left + across]
            warped.append(cv2.warpAffine(part, matrix, (width, height), borderMode=cv2.BORDER_REFLECT_101))
        mask = cv2.fillConvexPoly(np.zeros_like(warped[0]), target.astype(np.int32), (1, 1, 1))
        box = result[y : y + height, x : x + width]
        box[:] = box * (1 - mask) + ((1 - share) * warped[0] + share * warped[1]) * mask
    return result.astype(np.uint8)


@threadpool_limits.wrap(limits=1, user_api="blas")  # as the job does
def frame(folder: Path) -> None:
    a, b = portraits()
    pairs = Pairs(a.xy, b.xy)
    match, mesh = correspond(a.rgb, b.rgb, pairs), Triangulated.through(FULL_HD, pairs)
    warp, floats = match.warp(0.4, 0.4), [p.rgb.astype(np.float32) for p in (a, b)]
    maps = [(p.rgb, places.rows().copy()) for p, places in ((a, warp.a), (b, warp.b))]

    def floor() -> np.ndarray:
        first, second = (cv2.remap(rgb, places, None, cv2.INTER_LINEAR) for rgb, places in maps)
        return cv2.addWeighted(first, 0.6, second, 0.4, 0)

    def ours(dtype: type, channels: int, how: Mesh = match, filter: str = "linear") -> Callable[[], object]:
        first, second = (Picture(converted(p.rgb, dtype, channels)) for p in (a, b))
        first.pixels[0, 0, 3:] = 0  # an alpha channel that is all opaque costs nothing
        return lambda: blend(first, second, how.warp(0.4, 0.4), filter=filter)

    work = {
        "Per-triangle OpenCV loop": lambda: triangle_loop(floats[0], floats[1], mesh, 0.4),
        "Floor: two remaps and a blend, maps given": floor,
        "Eigenrig": ours(np.uint8, 3),
        "Eigenrig, cubic filter": ours(np.uint8, 3, filter="cubic"),
        "Eigenrig, 8 bits with alpha": ours(np.uint8, 4),
        "Eigenrig, 16 bits": ours(np.uint16, 3),
        "Eigenrig, float": ours(np.float32, 3),
        "Eigenrig, triangles": ours(np.uint8, 3, mesh),
    }
    cores = cv2.getNumThreads()
    for threads, clock in ((1, "processor"), (cores, "clock")):
        cv2.setNumThreads(threads)
        # The rounds take turns, so that a busy moment spoils no single entry.
        times = np.min([[getattr(timed(one), clock) for one in work.values()] for _ in range(6)], axis=0)
        print_header(
            f"One frame, {threads} thread(s)", "ms", "Speed against the loop", "Time against the floor"
        )
        for name, taken in zip(work, times):
            print_row(name, f"{1000 * taken:.0f}", f"{times[0] / taken:.1f}", f"{taken / times[1]:.1f}")
    once = {
        "points alone": lambda: interpolate(FULL_HD, pairs),
        "points and refinement": lambda: correspond(a.rgb, b.rgb, pairs),
        "no points": lambda: correspond(a.rgb, b.rgb),
    }
    print(
        "\nMatching, in processor seconds:",
        *(f"{name} {min(timed(one).processor for _ in range(2)):.2f};" for name, one in once.items()),
    )


def command(folder: Path) -> None:
    a, b = portraits()
    for name, picture in (("a", a), ("b", b)):
        cv2.imwrite(str(folder / f"{name}.png"), picture.rgb[..., ::-1])
        points = Tracks.from_keys(numbered_names(len(picture.xy)), [1], picture.xy[None])
        write_points(folder / f"{name}.csv", points)

    def script() -> None:
        first, second = (cv2.imread(str(folder / f"{name}.png")).astype(np.float32) for name in "ab")
        mesh = Triangulated.through(FULL_HD, Pairs(a.xy, b.xy))
        for i, share in enumerate(np.linspace(0, 1, FRAMES).tolist()):
            cv2.imwrite(str(folder / f"loop{i}.png"), triangle_loop(first, second, mesh, share))

    peer = timed(script)
    print_header(f"{FRAMES} frames to", "Processor s", "Elapsed s", "Against the loop", "Peak MB")
    print_row("PNG, with the loop and `cv2.imwrite`", f"{peer.processor:.1f}", f"{peer.clock:.1f}", 1.0, "")
    inputs = [folder / "a.png", folder / "b.png", "--points", folder / "a.csv", folder / "b.csv"]
    for name, output in {"PNG": "#.png", "EXR": "#.exr", "H.264": "m.mp4", "ProRes": "m.mov"}.items():
        spent = timed_process(EIGENRIG, "morph", *inputs, "--count", FRAMES, "-o", folder / output)
        cells = (spent.processor, spent.clock, peer.clock / spent.clock)
        print_row(name, *(f"{cell:.1f}" for cell in cells), f"{spent.megabytes:.0f}")


def clips(folder: Path) -> None:
    """The demo takes, enlarged to 4K; the EXR ones are float with alpha."""
    for name in ("a1", "b1"):
        clip = open_footage(TAKES / f"{name}.mp4")
        write_frames(folder / f"{name}.mp4", (cv2.resize(f.rgb(), ULTRA_HD) for f in clip.read()))
        deep = (converted(cv2.resize(f.rgb(), ULTRA_HD), np.float32, 4) for f in clip.read(range(1, 5)))
        write_frames(folder / f"{name}_##.exr", deep)
    print_header("Two 4K clips", "To", "Frames", "Processor s", "Peak MB")
    for source, output, count in CLIP_RUNS:
        sources = (folder / f"{name}{source}" for name in ("a1", "b1"))
        spent = timed_process(EIGENRIG, "morph", *sources, "--count", count, "-o", folder / output)
        suffixes = (Path("a" + name).suffix for name in (source, output))
        print_row(*suffixes, count, f"{spent.processor:.0f}", f"{spent.megabytes:.0f}")


def main() -> None:
    parts = {part.__name__: part for part in (frame, command, clips)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for name in [only] if only else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
