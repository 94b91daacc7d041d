from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenrig.core.appearance import texture_model
from eigenrig.core.appearance.building import build_model, marker_error
from eigenrig.core.appearance.folds import steady_triangles, unfold
from eigenrig.core.appearance.model_file import load_model, save_model
from eigenrig.core.cli import main
from eigenrig.core.errors import InputError
from eigenrig.core.files.point_files import write_points
from eigenrig.core.footage import Pictures
from eigenrig.core.geometry.triangles import signed_areas
from eigenrig.core.points import Tracks


@pytest.fixture(scope="module")
def built(sheet):
    return build_model(sheet.footage, sheet.tracks)


def replay_error(model, performance, pictures, row):
    size = pictures[0].shape[1::-1]
    picture, mask = model.synthesise(
        performance.values[row], performance.poses[row], size, performance.lighting[row]
    )
    return np.sqrt(np.mean((picture * 255 - pictures[row])[mask] ** 2))


def test_the_model_replays_its_clip(sheet, built):
    assert marker_error(*built, sheet.tracks) < 0.5
    assert max(replay_error(*built, sheet.pictures, row) for row in range(24)) < 4


def test_two_modes_recover_two_bends_in_standard_deviations(sheet):
    values = build_model(sheet.footage, sheet.tracks, modes=2)[1].values
    np.testing.assert_allclose(np.cov(values.T), np.eye(2), atol=0.01)
    bends = sheet.bends - sheet.bends.mean(axis=0)
    np.testing.assert_allclose(values @ np.linalg.lstsq(values, bends, rcond=None)[0], bends, atol=0.05)


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("count", [1, 5])
def test_the_number_of_keys_is_as_asked(sheet, local, count):
    model, performance = build_model(sheet.footage, sheet.tracks, local=local, modes=count)
    assert len(set(model.key_names)) == len(model.shape_modes) == performance.values.shape[1] == count


def test_encoding_inverts_synthesis(built):
    model, values = built[0], built[1].values[:3]
    found = model.encode(model.shape(values), model.texture(values).reshape(3, -1))
    np.testing.assert_allclose(found, values, atol=1e-3)


def test_frames_outside_the_sample_are_replayed_too(sheet, monkeypatch):
    monkeypatch.setattr(texture_model, "MAX_SAMPLES", 10)
    built = build_model(sheet.footage, sheet.tracks)
    assert max(replay_error(*built, sheet.pictures, row) for row in range(24)) < 4


@pytest.mark.parametrize("samples", [12, 400])
def test_an_occluder_and_hidden_points_stay_out_of_the_model(sheet, monkeypatch, samples):
    monkeypatch.setattr(texture_model, "MAX_SAMPLES", samples)
    pictures, xy, visible = (
        [p.copy() for p in sheet.pictures],
        sheet.tracks.xy.copy(),
        sheet.tracks.visible.copy(),
    )
    for row in range(14, 20):
        left = 26 + 7 * (row - 14)
        pictures[row][35:65, left : left + 22] = (0, 255, 0)
        visible[row] = ~((xy[row] >= (left, 35)) & (xy[row] < (left + 22, 65))).all(axis=1)
    xy[~visible] = 5
    built = build_model(Pictures(pictures), replace(sheet.tracks, xy=xy, visible=visible))
    assert marker_error(*built, sheet.tracks) < 0.5
    assert max(replay_error(*built, sheet.pictures, row) for row in range(24)) < 7


def test_tracks_that_never_share_a_frame_are_joined_through_the_others(sheet):
    xy = sheet.tracks.xy.copy()
    xy[12:, 7], xy[:12, 12] = np.nan, np.nan
    built = build_model(sheet.footage, Tracks.from_keys(sheet.tracks.names, sheet.tracks.frames, xy))
    assert marker_error(*built, sheet.tracks) < 0.5


def test_noisy_tracks_get_as_many_keys_as_they_need():
    rng = np.random.default_rng(0)
    grid = np.stack(np.meshgrid(np.arange(8), np.arange(7)), -1).reshape(-1, 2) * 12 + 10
    tracks = Tracks.from_keys(map(str, range(56)), range(1, 121), grid + rng.normal(0, 1, (120, 56, 2)))
    model, performance = build_model(
        Pictures(rng.integers(0, 255, (120, 100, 110), np.uint8)), tracks, resolution=32
    )
    assert len(model.key_names) > len(model.texture_modes)
    assert marker_error(model, performance, tracks) < 0.5


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("blank", [False, True])
def test_one_frame_gives_a_model_with_no_keys(sheet, tmp_path, blank, local):
    footage = Pictures([sheet.pictures[0] * (not blank)])
    save_model(tmp_path / "m.npz", *build_model(footage, sheet.tracks.take(slice(1)), local=local))
    model, performance = load_model(tmp_path / "m.npz")
    assert model.key_names == ()
    assert replay_error(model, performance, [footage.frame().rgb()], 0) < 3


@given(st.integers(0, 10_000), st.integers(4, 25))
def test_no_triangle_folds(seed, count):
    rng = np.random.default_rng(seed)
    mean, modes, values = (
        rng.uniform(0, 100, (count, 2)),
        rng.normal(0, 3, (5, count, 2)),
        rng.normal(size=(8, 5)),
    )
    triangles = steady_triangles(mean, mean + np.tensordot(values, modes, 1))
    shapes = mean + np.tensordot(unfold(values, mean, modes, triangles), modes, 1)
    assert signed_areas(shapes, triangles).min() > 0
    assert len(np.unique(triangles)) == count


def test_the_file_holds_the_model_exactly(built, tmp_path):
    save_model(tmp_path / "a.npz", *built)
    model, performance = load_model(tmp_path / "a.npz")
    np.testing.assert_allclose(
        model.texture(performance.values), built[0].texture(built[1].values), atol=1e-5
    )
    np.testing.assert_array_equal(model.shape(performance.values), built[0].shape(built[1].values))


@pytest.mark.parametrize("name", ["triangles", "texture_points", "shape_modes", "texture_modes", "values"])
def test_arrays_that_do_not_fit_are_refused(built, tmp_path, name):
    save_model(tmp_path / "a.npz", *built)
    with np.load(tmp_path / "a.npz") as arrays:
        np.savez(tmp_path / "b.npz", **{**arrays, name: arrays[name][1:] + np.int16(1000)})
    with pytest.raises(InputError, match=r"b\.npz.*damaged"):
        load_model(tmp_path / "b.npz")


def test_crossing_markers_are_reported_with_their_frame(sheet, sheet_folder, tmp_path, capsys):
    xy = sheet.tracks.xy.copy()
    xy[16] = xy[16, np.random.default_rng(0).permutation(20)]
    write_points(tmp_path / "t.csv", replace(sheet.tracks, xy=xy))
    assert main(["model", f"{sheet_folder}/##.png", f"{tmp_path}/t.csv", "-o", f"{tmp_path}/m.npz"]) == 0
    assert "check frame 17" in capsys.readouterr().out


def test_the_command_is_deterministic(sheet_folder, tmp_path):
    for name in "ab":
        assert (
            main(
                [
                    "model",
                    f"{sheet_folder}/##.png",
                    f"{sheet_folder}/tracks.csv",
                    "-o",
                    f"{tmp_path}/{name}.npz",
                ]
            )
            == 0
        )
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.take(points=slice(2)), "3 to 1000 tracks"),
        (lambda t: replace(t, xy=t.xy[..., [0, 0]]), "span no area"),
        (lambda t: replace(t, xy=t.xy * 0), "different places"),
        (lambda t: replace(t, xy=t.xy * 20), "outside"),
        (lambda t: replace(t, frames=t.frames + 5), "no frame 25"),
    ],
)
def test_bad_tracks_get_one_message(sheet, sheet_folder, tmp_path, capsys, change, cause):
    write_points(tmp_path / "bad.csv", change(sheet.tracks))
    assert (
        main(["model", f"{sheet_folder}/##.png", f"{tmp_path}/bad.csv", "-o", f"{tmp_path}/out/m.npz"]) == 1
    )
    message = capsys.readouterr().err
    assert "bad.csv" in message and cause in message
    assert not (tmp_path / "out").exists()


def test_undoing_a_fold_takes_no_key_off_its_slider():
    mean, modes = np.array([(0.0, 0), (10, 0), (5, 10)]), np.zeros((2, 3, 2))
    modes[0, 2, 1], modes[1, 2, 1] = -3, 0.5
    values = unfold(np.array([[9.0, 9.9]]), mean, modes, np.array([[0, 1, 2]]))
    assert np.abs(values).max() <= 10 and (mean + np.tensordot(values[0], modes, 1))[2, 1] > 0
