"""The whole pipeline on the demo takes: `python -m demo_scenes.run_demo [FOLDER]`.

Finds and tracks features on one take, builds its puppet, places the same points on a second take, and morphs
into another character. Leaves demo.blend and preview.mp4. No point is placed by hand.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy
import cv2
import numpy as np
from bpy.types import MovieClip, Scene

from eigenrig.addon import markers
from eigenrig.addon.clips import source_of
from eigenrig.addon.demo import outline_head
from eigenrig.core.footage import open_footage
from eigenrig.core.footage.preview import draw_points
from eigenrig.core.footage.writing import write_frames

from . import TAKES
from .saving import save_file, start_file


def run_pipeline(folder: Path) -> tuple[MovieClip, MovieClip, Scene, Scene]:
    """Press the buttons that a user would. Returns the tracked and the placed clip, and the two scenes."""
    folder.mkdir(parents=True, exist_ok=True)
    tracked, placed, other = (
        bpy.data.movieclips.load(shutil.copy(TAKES / f"{name}.mp4", folder)) for name in ("a1", "a2", "b1")
    )
    operators, puppet, morph = bpy.ops.eigenrig, bpy.context.scene, bpy.data.scenes.new("Morph")
    puppet.name, puppet.active_clip = "Puppet", tracked
    outline_head(tracked)
    operators.track(clip=tracked.name)
    operators.build_model(clip=tracked.name)
    operators.learn_points(clip=tracked.name)
    operators.place_points(clip=placed.name)
    with bpy.context.temp_override(scene=morph, view_layer=morph.view_layers[0]):
        operators.morph(clip=tracked.name, target=other.name, ease=True)
    for clip in (tracked, placed, other):
        clip.use_fake_user = True
    return tracked, placed, puppet, morph


def with_markers(clip: MovieClip) -> Iterator[np.ndarray]:
    tracks = markers.read_tracks(clip, list(clip.tracking.objects.active.tracks))
    for row, frame in enumerate(open_footage(source_of(clip)).read(tracks.frames)):
        yield draw_points(frame.rgb(), tracks, row)


def rendered(scene: Scene, folder: Path) -> Iterator[np.ndarray]:
    """Render a scene. Its materials only emit, so one sample is the whole picture."""
    scene.render.engine, scene.render.filepath = "CYCLES", str(folder / "####.png")
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 1, False, 0.01
    scene.render.use_persistent_data, scene.render.image_settings.compression = True, 0
    bpy.ops.render.render(animation=True, scene=scene.name)
    return (frame.rgb() for frame in open_footage(folder).read())


def captioned(picture: np.ndarray, caption: str) -> np.ndarray:
    picture = np.pad(picture, ((40, 0), (0, 0), (0, 0)))
    return cv2.putText(picture, caption, (12, 28), cv2.FONT_HERSHEY_DUPLEX, 0.8, (255,) * 3, 1, cv2.LINE_AA)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("out/demo"))
    folder = parser.parse_args().folder.absolute()
    start_file()
    tracked, placed, puppet, morph = run_pipeline(folder / "takes")
    save_file(folder / "demo.blend", portable=True)
    with tempfile.TemporaryDirectory() as scratch:
        panes = {
            "Tracked": with_markers(tracked),
            "Puppet": rendered(puppet, Path(scratch, "puppet")),
            "Placed on a new take": with_markers(placed),
            "Morph": rendered(morph, Path(scratch, "morph")),
        }
        sheets = (list(map(captioned, pictures, panes)) for pictures in zip(*panes.values()))
        write_frames(
            folder / "preview.mp4", (np.vstack([np.hstack(s[:2]), np.hstack(s[2:])]) for s in sheets)
        )
    print(f"Wrote {folder / 'demo.blend'} and {folder / 'preview.mp4'}")


if __name__ == "__main__":
    main()
