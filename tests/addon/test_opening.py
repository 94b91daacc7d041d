"""Open Clip."""

import numpy as np
import pytest

from eigenrig.core.footage.writing import write_frames


@pytest.fixture
def movie(tmp_path):
    write_frames(tmp_path / "own.mp4", np.zeros((5, 48, 64, 3), np.uint8), fps=30000 / 1001)
    return str(tmp_path / "own.mp4")


def timing(scene):
    return scene.frame_end, round(scene.render.fps / scene.render.fps_base, 2)


def test_a_new_scene_takes_the_clips_timing(blender, movie):
    blender.ops.eigenrig.open_clip(filepath=movie)
    assert blender.context.scene.active_clip.name == "own.mp4"
    assert timing(blender.context.scene) == (5, 29.97)


def test_an_animated_scene_keeps_its_timing(blender, movie):
    blender.ops.object.empty_add()
    blender.context.object.keyframe_insert("location")
    blender.ops.eigenrig.open_clip(filepath=movie)
    assert timing(blender.context.scene) == (250, 24)


def test_a_frame_rate_that_was_chosen_stays(blender, movie):
    blender.context.scene.render.fps = 60
    blender.ops.eigenrig.open_clip(filepath=movie)
    assert timing(blender.context.scene) == (250, 60)


def test_a_saved_file_names_the_clip_by_a_relative_path(blender, movie, tmp_path):
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    blender.ops.eigenrig.morph_open(filepath=movie)
    assert blender.context.scene.eigenrig_morph.target.filepath == "//own.mp4"


@pytest.mark.parametrize("name", ["junk.mp4", "missing.png", "s#.png"])
def test_a_file_that_is_no_footage_is_named_and_adds_no_clip(blender, tmp_path, name):
    (tmp_path / "junk.mp4").write_text("junk")
    write_frames(tmp_path / "s#.png", [np.zeros((8, 8, 3), np.uint8)])
    with pytest.raises(RuntimeError, match=name):
        blender.ops.eigenrig.open_clip(filepath=str(tmp_path / name))
    assert not blender.data.movieclips
