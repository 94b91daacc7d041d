"""How quick the tracker is: `python -m benchmarks.tracking_speed [speed] [scale]`."""

import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from benchmarks import tracking_data as data
from benchmarks.common import EIGENRIG, Spent, print_header, print_row, timed, timed_process
from benchmarks.tracking_data import CACHE
from benchmarks.tracking_peers import PEERS, eigenrig, load_with_markers
from eigenrig.core.files.point_files import write_points
from eigenrig.core.footage import open_footage
from eigenrig.core.points import Tracks

FRAMES, PHOTO = 300, 7
NOISE = 0.7
"""Grey levels: little enough that H.264 at 1080p has the bit rate of an ordinary camera."""


def command(path: Path, keys: Tracks, *options: str) -> Spent:
    """Run the whole `eigenrig track` command."""
    write_points(CACHE / "keys.csv", keys)
    return timed_process(
        EIGENRIG, "track", path, "--points", CACHE / "keys.csv", "-o", CACHE / "tracks.csv", *options
    )


def operator(path: Path, keys: Tracks) -> None:
    import bpy

    import eigenrig.addon

    clip = load_with_markers(path, keys)
    eigenrig.addon.register()
    bpy.ops.eigenrig.track(clip=clip.name)
    eigenrig.addon.unregister()


def speed() -> None:
    import bpy  # noqa: F401  Loading Blender is not part of any tracker's time.

    print_header("Frames a second", "176x144, 26 points", "1080p, 100 points", "4K, 100 points")
    small = next(case for case in data.faces() if case.name == "carphone")
    large = [
        data.warped(f"{size[1]}p", PHOTO, 100, size=size, count=count, noise=NOISE) for size, count in SIZES
    ]
    ways: dict[str, Callable[[Path, Tracks], object]] = {
        "Decoding alone": lambda path, _: [frame.grey().shape for frame in open_footage(path).read()],
        "Blender, default": PEERS["Blender, default"],
        "Lucas-Kanade": PEERS["Lucas-Kanade"],
        "Eigenrig, Python": eigenrig,
        "Eigenrig, command": command,
        "Eigenrig, operator": operator,
    }
    for name, way in ways.items():
        cases = (small, *large)
        times = [timed(way, case.path, case.keys()).clock for case in cases]
        print_row(name, *(f"{len(case.truth.frames) / took:.0f}" for case, took in zip(cases, times)))


def looped(path: Path, count: int) -> Path:
    """Return a long movie: the first 50 frames of one, forwards and back, with its packets repeated."""
    import av

    from eigenrig.core.footage.writing import write_frames

    once, long = CACHE / f"{path.stem}-once.mp4", CACHE / f"{path.stem}-x{count}.mp4"
    if not long.exists():
        pictures = [frame.rgb() for frame in islice(open_footage(path).read(), 51)]
        write_frames(once, pictures[:-1] + pictures[:0:-1], fps=25)
        with av.open(str(long), "w") as output:
            for turn in range(count // 100):
                with av.open(str(once)) as source:
                    video = source.streams.video[0]
                    stream = output.streams.video[0] if turn else output.add_stream_from_template(video)
                    for packet in (packet for packet in source.demux(video) if packet.size):
                        packet.pts, packet.dts = (
                            packet.pts + turn * video.duration,
                            packet.dts + turn * video.duration,
                        )
                        packet.stream = stream
                        output.mux(packet)
    return long


def scale() -> None:
    print_header("1080p, whole command", "processor ms a frame", "peak MB")
    for frames, points in ((500, 100), (5000, 1000), (5000, 100)):
        case = data.warped("1080p", PHOTO, points, size=SIZES[0][0], count=FRAMES, noise=NOISE)
        spent = command(looped(case.path, frames), case.keys())
        print_row(
            f"{frames} frames, {len(case.truth.names)} points",
            f"{1000 * spent.processor / frames:.1f}",
            f"{spent.megabytes:.0f}",
        )


SIZES = (((1920, 1080), FRAMES), ((3840, 2160), 100))

if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "scale"):
        {"speed": speed, "scale": scale}[part]()
