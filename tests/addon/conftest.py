import shutil
from pathlib import Path

import pytest


@pytest.fixture
def project(blender, tmp_path):
    """A saved file in `tmp_path` with a tracked take, its puppet and its placer, and an untracked take."""
    for name in ("scene.blend", "take.mp4", "take.csv", "placer.npz"):
        shutil.copy(Path(__file__).parents[1] / "fixtures" / "v1" / name, tmp_path)
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    blender.context.scene.active_clip = blender.data.movieclips["take.mp4"]
    other = blender.data.movieclips.load(str(shutil.copy(tmp_path / "take.mp4", tmp_path / "other.mp4")))
    other.use_fake_user = True
    return blender
