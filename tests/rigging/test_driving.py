import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from eigenrig.core.errors import InputError
from eigenrig.core.rigging.controls import Control
from eigenrig.core.rigging.driving import drive
from eigenrig.core.rigging.stabilising import stabilise
from eigenrig.core.rigging.suggestions import suggest


def slider(poses, low=0.0, high=1.0, side=0.0):
    return Control(
        "slider",
        "VALUE",
        np.array(poses, float)[:, None],
        np.zeros(1),
        np.array([low]),
        np.array([high]),
        side,
    )


def free(kind, poses):
    width = np.shape(poses)[1]
    return Control(
        "free",
        kind,
        np.array(poses, float),
        np.array(poses[0], float),
        np.full(width, -np.inf),
        np.full(width, np.inf),
    )


@pytest.fixture(scope="module")
def two_takes(performed, filmed):
    """Take 0 mixes everything. Take 1 holds, in turn: nothing, each expression, both lids, half a jaw."""
    posed = filmed(
        [(0, 0, 0), *np.eye(3), (0, 1, 1), (0.5, 0, 0)], np.outer([0, 1, -1, 2, 0, -2], (2, 6, 1)), 0.1
    )
    mask = performed()
    return stabilise([mask.take, posed.take]), mask.values


def driven(two_takes, frames, controls, **options):
    return np.hstack(drive(two_takes[0], [(1, frame) for frame in frames], controls, **options).channels)


def test_expressions_combine_without_an_example_of_both(two_takes):
    found = driven(two_takes, [1, 2, 3, 4], [slider(row) for row in np.eye(4)[1:]])
    np.testing.assert_allclose(found, two_takes[1], atol=0.05)


def test_sided_controls_wink_although_only_a_blink_was_posed(two_takes):
    found = driven(two_takes, [1, 2, 5], [slider([0, 0, 1], side=side) for side in (-1, 1)])
    assert np.sqrt(np.mean((found - two_takes[1][:, 1:]) ** 2)) < 0.05


def test_a_one_sided_control_bends_at_its_example(two_takes):
    found = driven(two_takes, [1, 6, 2, 3, 4], [slider([0, 0, 1, 0, 0])])[:, 0]
    np.testing.assert_allclose(found, (2 * two_takes[1][:, 0] - 1).clip(0), atol=0.12)


def test_gain_scales_and_limits_hold(two_takes):
    found = driven(two_takes, [1, 2, 3, 4], [slider([0, 1, 0, 0], high=1.2)], gain=2)[:, 0]
    np.testing.assert_allclose(found, (2 * two_takes[1][:, 0]).clip(0, 1.2), atol=0.06)


def test_gain_scales_from_a_controls_own_rest_if_no_pose_is_wholly_neutral(two_takes):
    controls = [slider(poses) for poses in ([0.5, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1])]
    found = driven(two_takes, [6, 2, 3, 4], controls, gain=0.5)
    np.testing.assert_allclose(found, two_takes[1] / 2, atol=0.05)


def test_smoothing_calms_the_curve_but_keeps_the_poses(two_takes):
    frames, values = [1, 5, 30, 60], [0.1, 0.9, 0.33, 0.2]
    rough, calm = (
        drive(two_takes[0], [(0, f) for f in frames], [slider(values)], smoothing=s).channels[0][:, 0]
        for s in (0, 3)
    )
    assert np.abs(np.diff(calm, 2)).mean() < 0.7 * np.abs(np.diff(rough, 2)).mean()
    np.testing.assert_allclose(calm[np.array(frames) - 1], values, atol=1e-9)


def test_a_rotation_takes_the_short_way_at_an_even_pace(two_takes):
    end = Rotation.from_rotvec([0, 150, 0], degrees=True).as_quat(scalar_first=True)
    found = driven(
        two_takes, [1, 2, 3, 4], [free("QUATERNION", [(1, 0, 0, 0), -end, (1, 0, 0, 0), (1, 0, 0, 0)])]
    )
    angles = Rotation.from_quat(found, scalar_first=True).as_rotvec(degrees=True)
    np.testing.assert_allclose(angles, np.outer(two_takes[1][:, 0], (0, 150, 0)), atol=5)


@pytest.mark.parametrize(("start", "end", "travel"), [(170, -170, 20), (0, 400, 400)])
def test_an_euler_angle_crosses_half_a_turn(two_takes, start, end, travel):
    found = driven(
        two_takes, [1, 2, 3, 4], [free("XYZ", np.radians(np.outer([start, end, start, start], (0, 0, 1))))]
    )
    np.testing.assert_allclose(
        np.degrees(found[:, 2]), start + travel * two_takes[1][:, 0], atol=0.04 * travel
    )


@given(st.integers(0, 10_000), st.sampled_from(["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "QUATERNION"]))
def test_rotations_come_back_in_the_channels_that_were_posed(seed, kind):
    poses = np.random.default_rng(seed).uniform(-0.7, 0.7, (4, 3))
    if kind == "QUATERNION":
        poses = Rotation.from_rotvec(poses).as_quat(scalar_first=True)
    else:
        poses += np.random.default_rng(seed).uniform(-4, 4, 3)
    control = free(kind, poses)
    np.testing.assert_allclose(control.channels(control.coordinates(1), 1), poses, atol=1e-6)


def test_a_posed_head_bone_follows_the_head(performed):
    mask, frames = performed(), np.array([1, 6, 13, 18, 27, 36, 45, 53, 66, 80])
    poses = mask.rotations.as_quat(scalar_first=True)[frames - 1]
    result = drive(stabilise([mask.take]), [(0, f) for f in frames], [free("QUATERNION", poses)])
    assert result.follows == ["the head"]
    assert (
        np.degrees(
            (Rotation.from_quat(result.channels[0], scalar_first=True) * mask.rotations.inv()).magnitude()
        ).max()
        < 1.5
    )


def test_a_slider_that_was_posed_to_the_turn_follows_the_head_and_a_jaw_does_not(performed):
    mask, frames = performed(), np.array([1, 6, 13, 18, 27, 36, 45, 53, 66, 80])
    wanted = np.column_stack([mask.rotations.as_rotvec(degrees=True)[:, 1] / 20, mask.values[:, 0]])
    by_eye = wanted[frames - 1] * np.random.default_rng(0).normal(1, 0.05, (len(frames), 2))
    result = drive(stabilise([mask.take]), [(0, f) for f in frames], [slider(each, -1) for each in by_eye.T])
    assert [tracks == "the head" for tracks in result.follows] == [True, False]
    assert np.sqrt(np.mean((np.hstack(result.channels) - wanted) ** 2)) < 0.05


@given(st.integers(0, 10_000), st.integers(2, 30), st.integers(2, 6))
@settings(max_examples=15)
def test_any_poses_of_any_take_come_out_exactly(performed, seed, count, poses):
    random = np.random.default_rng(seed)
    take = stabilise([performed(count, noise=1.0).take])
    frames = random.permutation(count)[:poses] + 1
    posed = random.uniform(size=(2, len(frames)))
    looks = random.normal(size=(*take.visible.shape, 8)).astype(np.float32)
    found = np.hstack(
        drive(take, [(0, f) for f in frames], list(map(slider, posed)), looks=lambda: looks).channels
    )
    np.testing.assert_allclose(found[frames - 1], posed.T, atol=1e-9)
    assert ((found >= 0) & (found <= 1)).all()


def test_four_suggested_poses_are_enough_for_three_expressions(performed):
    mask = performed()
    take = stabilise([mask.take])
    frames = suggest(take, [], 4)
    controls = [slider(column) for column in mask.values[np.array(frames) - 1].T]
    found = np.hstack(drive(take, [(0, frame) for frame in frames], controls).channels)
    assert np.sqrt(np.mean((found - mask.values) ** 2)) < 0.03


def test_a_pose_on_an_untracked_frame_is_refused(two_takes):
    with pytest.raises(InputError, match="frame 99"):
        driven(two_takes, [1, 99], [slider([0, 1])])
