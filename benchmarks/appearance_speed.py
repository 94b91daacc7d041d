"""The cost of a puppet: building beside tracking and decoding, fitting, and playing it in Blender.

`python -m benchmarks.appearance_speed CLIP`, where `CLIP.ref.csv` has the first frame's landmarks.
"""

import argparse
import multiprocessing
import resource
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from eigenrig.core import jobs
from eigenrig.core.appearance.fitting import fit_footage
from eigenrig.core.appearance.model_file import load_model
from eigenrig.core.files.point_files import read_points, write_points
from eigenrig.core.footage import Pictures, open_footage
from eigenrig.core.progress import silent

from .appearance import found_tracks
from .common import timed

PLAYED = 200
"""Frames that are fitted, and that Blender steps through."""


def decode(clip: str) -> None:
    for frame in open_footage(clip).read():
        frame.rgb()


def track(clip: str, output: Path) -> None:
    write_points(output, found_tracks(open_footage(clip), read_points(f"{clip}.ref.csv")))


def measured(work: Callable[..., Any], *arguments: Any) -> tuple[float, float]:
    """Return the processor's seconds, over all threads, and this process's peak megabytes."""
    return timed(work, *arguments).processor, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def frames_a_second(clip: str, tracks: Path) -> float:
    """Return how fast Blender evaluates the puppet: its curves, shape keys and material's drivers."""
    import bpy

    import eigenrig.addon
    from eigenrig.addon import markers

    eigenrig.addon.register()
    loaded = bpy.data.movieclips.load(str(Path(clip).absolute()))
    markers.write_tracks(loaded, loaded.tracking.objects.active, read_points(tracks).take(slice(PLAYED)))
    bpy.ops.eigenrig.build_model(clip=loaded.name)
    return PLAYED / timed(list, map(bpy.context.scene.frame_set, range(1, PLAYED + 1))).processor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip")
    clip = parser.parse_args().clip
    print("| Step | Processor seconds | Peak MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        tracks, model = Path(folder, "tracks.npz"), Path(folder, "model.npz")
        build = {"clip": clip, "tracks": tracks, "output": model}
        steps: dict[str, tuple] = {
            "Decoding to RGB": (decode, clip),
            "Tracking": (track, clip, tracks),
            "Building, local keys": (jobs.run, "model", build | {"local": True}, silent),
            "Building": (jobs.run, "model", build, silent),
        }
        for name, step in steps.items():
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                seconds, peak = fresh.submit(measured, *step).result()
            print(f"| {name} | {seconds:.1f} | {peak:.0f} |", flush=True)
        pictures = Pictures([frame.rgb() for frame in open_footage(clip).read(range(1, PLAYED + 1))])
        seconds = measured(fit_footage, load_model(model)[0], pictures)[0]
        print(f"Fitting with no markers runs at {PLAYED / seconds:.0f} frames a second.")
        print(f"Blender evaluates the puppet at {frames_a_second(clip, tracks):.0f} frames a second.")


if __name__ == "__main__":
    main()
