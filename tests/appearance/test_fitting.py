import json

import cv2
import numpy as np
import pytest

from eigenrig.core.appearance.building import build_model, marker_error
from eigenrig.core.appearance.evaluation import eigenface_tracks, held_out_errors
from eigenrig.core.appearance.fitting import fit_footage, fit_tracks
from eigenrig.core.appearance.performance import read_performance
from eigenrig.core.cli import main
from eigenrig.core.errors import InputError
from eigenrig.core.files.point_files import read_points
from eigenrig.core.footage import Pictures, open_footage
from eigenrig.core.points import Tracks


@pytest.fixture(scope="module")
def model(sheet):
    return build_model(sheet.footage, sheet.tracks)[0]


def test_a_darker_larger_take_is_found_and_followed_across_a_gap(model, sheets):
    other = sheets(16, phase=2, shift=(9, -6))
    pictures = [cv2.resize(cv2.convertScaleAbs(p, alpha=0.6), None, fx=2, fy=2) for p in other.pictures]
    pictures[8] = np.zeros_like(pictures[8])
    performance = fit_footage(model, Pictures(pictures))
    assert np.flatnonzero(performance.confidence == 0).tolist() == [8]
    xy = other.tracks.xy * 2 + 0.5
    xy[8] = np.nan
    assert marker_error(model, performance, Tracks.from_keys(model.names, other.tracks.frames, xy)) < 0.6
    np.testing.assert_allclose(performance.lighting[:, 0], 0.6, atol=0.05)


def test_a_subject_that_comes_between_two_searches_is_fitted_from_its_first_frame(model, sheet):
    performance = fit_footage(model, Pictures([0 * sheet.pictures[0]] * 2 + list(sheet.pictures[:8])))
    assert np.flatnonzero(performance.confidence == 0).tolist() == [0, 1]


def test_markers_give_the_same_keys_as_building_did(sheet):
    model, built = build_model(sheet.footage, sheet.tracks, modes=2)
    np.testing.assert_allclose(fit_tracks(model, sheet.footage, sheet.tracks).values, built.values, atol=0.03)


def test_footage_without_the_subject_is_refused(model):
    noise = cv2.GaussianBlur(np.random.default_rng(5).integers(0, 255, (96, 128), np.uint8), None, 2)
    with pytest.raises(InputError, match="not found"):
        fit_footage(model, Pictures([noise]))


def test_the_commands_report_and_fit(sheet_folder, tmp_path, capsys):
    clip, tracks = f"{sheet_folder}/##.png", f"{sheet_folder}/tracks.csv"
    options = ["--params", f"{tmp_path}/built.csv", "--report", "--reference", tracks, "--json"]
    assert main(["model", clip, tracks, "-o", f"{tmp_path}/m.npz", *options]) == 0
    errors = json.loads(capsys.readouterr().out)["errors"]
    assert errors["These tracks"] == errors["Reference landmarks"] != errors["Eigenface"]
    assert cv2.imread(f"{tmp_path}/m.report.png").std() > 10
    assert main(["fit", f"{tmp_path}/m.npz", clip, "-o", f"{tmp_path}/fitted.csv"]) == 0
    built, fitted = (read_performance(tmp_path / name) for name in ("built.csv", "fitted.csv"))
    np.testing.assert_allclose(fitted.values[:, :2], built.values[:, :2], atol=0.15)
    np.testing.assert_allclose(fitted.poses[:, :, 2], built.poses[:, :, 2], atol=0.2)


def test_modelling_shape_beats_an_eigenface(sheet):
    errors = held_out_errors(
        sheet.footage, {"ours": sheet.tracks, "eigenface": eigenface_tracks(sheet.tracks)}, [0, 2]
    )
    assert errors["ours"].picture[1] < errors["eigenface"].picture[1] / 4
    assert errors["ours"].shape[1] < 0.1 < errors["ours"].shape[0]


def test_a_blink_during_a_turn_is_not_taken_for_an_occluder(takes):
    footage, tracks, row = open_footage(takes / "a1.mp4"), read_points(takes / "a1.points.csv"), 28
    assert not tracks.visible[row].all()
    model, played = build_model(footage, tracks, resolution=160)
    picture, _ = model.synthesise(played.values[row], played.poses[row], footage.size, played.lighting[row])
    x, y = tracks.named(["lid_lower_l"]).xy[row, 0].astype(int)
    errors = (255 * picture - footage.frame(row + 1).rgb())[y - 25 : y, x - 12 : x + 12]
    assert np.abs(errors).mean() < 15


def test_local_keys_each_move_one_region(takes):
    tracks = read_points(takes / "a1.points.csv")
    model, performance = build_model(open_footage(takes / "a1.mp4"), tracks, local=True, resolution=96)
    assert marker_error(model, performance, tracks) < 0.5
    assert model.key_names[:2] == ("Head turn", "Head nod")
    truth = np.genfromtxt(takes / "a1.values.csv", delimiter=",", names=True)
    for channel, track, far in (
        ("blink_l", "lid_upper_l", "lid_upper_r"),
        ("brow_up_r", "brow_", "brow_mid_l"),
        ("jaw_open", "lip_lower", "brow_mid_l"),
    ):
        likeness = [abs(np.corrcoef(values, truth[channel])[0, 1]) for values in performance.values.T]
        key = int(np.argmax(likeness))
        assert likeness[key] > 0.95 and track in model.key_names[key]
        assert not model.shape_modes[key, model.names.index(far)].any()
        assert not model.texture_modes[key][model.frame.share(np.array([model.names.index(far)])) > 0.9].any()
