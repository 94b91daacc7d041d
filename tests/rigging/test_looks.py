from dataclasses import replace

import numpy as np
import pytest

from benchmarks import rig_accuracy as takes
from demo_scenes import KEYS, TAKES
from eigenrig.core.appearance.looker import Looker
from eigenrig.core.appearance.looks import read_looks
from eigenrig.core.footage import Pictures
from eigenrig.core.geometry.shapes import whole_shapes
from eigenrig.core.rigging.stabilising import Take, stabilise


@pytest.fixture(scope="module")
def take():
    return stabilise([Take(takes.truth_of("a1"), (640, 480))])


def test_a_blink_with_no_marker_on_the_lid_is_read_from_the_picture():
    names = [name for name in takes.truth_of("b1").names if "lid_upper" not in name]
    pair = tuple(tracks.named(names) for tracks in takes.exact("b"))
    seen, unseen = (takes.driven("b", pair, picture=use) - takes.values_of("b2") for use in (True, False))
    blinks = [KEYS.index("blink_l"), KEYS.index("blink_r")]
    assert np.sqrt(np.mean(seen**2)) < 0.05 < 0.15 < np.sqrt(np.mean(unseen[:, blinks] ** 2))
    assert np.abs(seen[takes.HEAD_ONLY]).max() < 0.05


def test_an_occluder_that_hides_the_markers_stays_out_of_the_looks():
    truth, pictures = takes.truth_of("a2"), [frame.rgb().copy() for frame in takes.footage_of("a2").read()]
    for row in range(8, 14):
        left, top = truth.named(["lid_lower_l"]).xy[row, 0].astype(int) - 45
        pictures[row][top : top + 90, left : left + 90] = 30
        truth.visible[row] &= np.abs(truth.xy[row] - (left + 45, top + 45)).max(axis=1) > 45
    looks = read_looks(stabilise([Take(truth, (640, 480))]), [Pictures(pictures)])
    change = np.linalg.norm(looks[:, truth.names.index("lid_lower_l")], axis=1)
    assert change[8:14].max() < change[27] / 3  # a blink


def test_a_blink_that_hides_the_markers_is_no_occluder():
    truth = takes.truth_of("a2")
    truth.visible[26:31] &= [not name.startswith(("lid", "eye")) for name in truth.names]
    looks = read_looks(stabilise([Take(truth, (640, 480))]), [takes.footage_of("a2")])
    change = np.linalg.norm(looks[:, truth.names.index("lid_lower_r")], axis=1)
    assert change[27] > 0.7 * change[56] > 3 * change[:26].max()  # two blinks


def test_points_that_were_only_found_and_placed_drive_a_turning_take():
    errors = takes.driven("a", takes.found("a")) - takes.values_of("a2")
    assert np.sqrt(np.mean(errors**2)) < 0.05 and np.abs(errors[takes.HEAD_ONLY]).max() < 0.05


def test_looks_are_kept_for_the_same_footage_and_no_other(take, tmp_path):
    stages = []
    for clip in ("a1", "a1", "a2"):
        stages.append([])
        looks = read_looks(
            take, [takes.footage_of(clip)], cache=tmp_path, progress=lambda *s: stages[-1].append(s)
        )
    assert [bool(steps) for steps in stages] == [True, False, True]
    np.testing.assert_array_equal(looks, read_looks(take, [takes.footage_of("a2")], cache=tmp_path))


def test_missing_footage_leaves_the_markers_and_a_note(take):
    looker = Looker(take, [str(TAKES / "gone.mp4")])
    assert looker() is None and "gone.mp4" in looker.note


def test_a_point_that_hides_on_a_turn_goes_on_turning():
    truth = takes.truth_of("a1")
    filled = whole_shapes(replace(truth, xy=np.where(truth.visible[..., None], truth.xy, 0)))
    assert np.linalg.norm(filled.xy - truth.xy, axis=2)[~truth.visible].mean() < 10
