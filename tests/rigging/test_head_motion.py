from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from eigenrig.core.files.point_files import write_points
from eigenrig.core.rigging.head import project
from eigenrig.core.rigging.regions import separate_regions
from eigenrig.core.rigging.skeleton import skeleton_of
from eigenrig.core.rigging.stabilising import stabilise
from eigenrig.core.rigging.take_files import read_stabilised


def rotation_error(take, mask):
    found = Rotation.from_matrix(take.motion.rotation @ take.motion.rotation[0].T)
    return np.degrees((found * mask.rotations.inv()).magnitude()).max()


def steady_drift(take):
    """Pixels by which the rows of the nose and the mouth, which never deform, move within the head."""
    return np.abs(take.points - take.points.mean(axis=0))[:, 12:24, :2].max() * 640


@settings(max_examples=5)
@given(st.floats(0, 6))
def test_the_rotation_is_recovered_and_steady_points_stay_still(performed, phase):
    mask = performed(phase=phase)
    take = stabilise([mask.take])
    assert rotation_error(take, mask) < 2
    assert steady_drift(take) < 0.7


def test_points_beyond_those_that_lead_get_their_own_depth(performed, monkeypatch):
    monkeypatch.setattr("eigenrig.core.rigging.factorisation.LEADING_POINTS", 22)
    mask = performed()
    take = stabilise([mask.take])
    assert rotation_error(take, mask) < 3
    assert steady_drift(take) < 1.5


def test_a_nod_does_not_open_the_jaw(filmed):
    time = np.arange(80)
    jaw, nod = np.sin(time / 3).clip(0) * (time >= 40), 15 * np.sin(time / 6.4) * (time < 40)
    bones = skeleton_of(
        stabilise([filmed(np.outer(jaw, (1, 0, 0)), np.outer(nod, (1, 0, 0)), 0.1).take]), 640, 1
    )
    opening = -bones.offsets[:, 24:, 1].mean(axis=1)
    np.testing.assert_allclose(opening / opening.max(), jaw, atol=0.05)


def test_a_jaw_alone_does_not_nod_the_head(performed):
    mask = performed(turn=(0, 0, 0))
    assert rotation_error(stabilise([mask.take]), mask) < 1


def test_hidden_and_stray_markers_do_not_turn_the_head(performed):
    mask, rng = performed(), np.random.default_rng(0)
    xy = mask.take.tracks.xy.copy()
    visible = rng.random(xy.shape[:2]) > 0.1
    xy[~visible] = 0
    xy[rng.random(visible.shape) < 0.005] += 15
    take = stabilise([replace(mask.take, tracks=replace(mask.take.tracks, xy=xy, visible=visible))])
    assert rotation_error(take, mask) < 3


def test_the_points_project_back_onto_the_markers(performed):
    mask = performed(noise=1.0)
    take = stabilise([mask.take])
    shown = project(take.points, take.motion, take.head.perspective) * 640 + (319.5, 239.5)
    assert np.abs(shown - mask.take.tracks.xy).mean() < 0.1


@pytest.mark.parametrize("frames", [1, 2, 7])
@pytest.mark.parametrize("points", [[0, 5, 14, 26], [0, 1, 2, 3], list(range(30))])
def test_tiny_takes_give_finite_bones(performed, frames, points):
    take = performed(noise=0).take
    bones = skeleton_of(
        stabilise([replace(take, tracks=take.tracks.take(slice(frames), np.array(points)))]), 640
    )
    assert np.isfinite(bones.offsets).all() and np.abs(bones.offsets).max() < 60


def test_regions_keep_the_lids_and_the_jaw_apart(performed):
    regions = separate_regions(stabilise([performed().take]).points[..., :2])
    label = {point: index for index, region in enumerate(regions) for point in region}
    assert label[7] == label[8] and label[9] == label[10]
    assert len({label[8], label[9], label[26]}) == 3


def test_a_stabilised_take_is_kept_until_a_marker_moves(performed, tmp_path):
    tracks, files = performed().take.tracks, [{"tracks": tmp_path / "t.npz", "size": (640, 480), "name": "t"}]
    results, stages = [], []
    for nudge in (0, 0, 0.5):
        tracks.xy[3, 2] += nudge
        write_points(tmp_path / "t.npz", tracks)
        stages.append([])
        results.append(asdict(read_stabilised(files, tmp_path, lambda *stage: stages[-1].append(stage))))
    assert [bool(steps) for steps in stages] == [True, False, True]
    np.testing.assert_equal(results[1], results[0])
