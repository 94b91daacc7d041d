import json

import cv2
import numpy as np
import pytest

from eigenrig.core.cli import main
from eigenrig.core.eigenpoints import load_placer, save_placer
from eigenrig.core.errors import InputError
from eigenrig.core.files.point_files import read_points, write_points
from eigenrig.core.jobs.place import place
from eigenrig.core.points import Tracks


@pytest.fixture
def saved(placer, tmp_path):
    save_placer(tmp_path / "head.npz", placer)
    return tmp_path / "head.npz"


def run(*arguments):
    return main([str(argument) for argument in arguments])


def test_stills_are_learned_by_the_papers_method_and_placed(head, greys, tmp_path, capsys):
    truth, marked = head[1], tmp_path / "marked"
    marked.mkdir()
    for row in (0, 14):
        cv2.imwrite(str(marked / f"{row}.png"), greys[row])
        write_points(marked / f"{row}.csv", Tracks.from_keys(truth.names, [1], truth.xy[[row]]))
    stills = tmp_path / "new.png", tmp_path / "empty.png"
    for path, picture in zip(stills, (greys[3], greys[3] * 0)):
        cv2.imwrite(str(path), picture)
    assert run("learn", marked, "--method", "exact", "-o", tmp_path / "p.npz") == 0
    assert run("place", tmp_path / "p.npz", *stills, "-o", f"{tmp_path}/out/") == 0
    assert f"not found on 1, starting with {stills[1]}" in capsys.readouterr().out
    placed = read_points(tmp_path / "out" / "new.csv")
    assert placed.names == truth.names
    assert np.linalg.norm(placed.xy - truth.xy[3], axis=2).mean() < 2
    assert not read_points(tmp_path / "out" / "empty.csv").visible.any()


def test_part_of_a_clip_is_placed_with_a_preview_and_a_frame_suggested(saved, takes, tmp_path, capsys):
    table, preview = tmp_path / "a.csv", tmp_path / "a.mp4"
    assert run("place", saved, takes / "a2.mp4", "--frames", "3-8", "-o", table, "--preview", preview) == 0
    assert read_points(table).frames.tolist() == [3, 4, 5, 6, 7, 8]
    assert preview.stat().st_size > 1000
    capsys.readouterr()
    assert run("suggest", table, "--json") == 0
    assert json.loads(capsys.readouterr().out)["frames"][0] in range(6, 9)


def test_bad_input_names_the_file_and_writes_nothing(saved, takes, tmp_path, capsys):
    clip, out = takes / "a1.mp4", tmp_path / "out" / "x.csv"
    (tmp_path / "cut.npz").write_bytes(saved.read_bytes()[:5000])
    cases = {
        "a1.mp4: no points found": ("learn", clip),
        "gone.png: no such file": ("learn", tmp_path / "gone.png"),
        "cut.npz: not an Eigenrig placer": ("place", tmp_path / "cut.npz", clip),
        "a1.mp4 has no frame 99": ("place", saved, clip, "--start", 99),
    }
    for message, arguments in cases.items():
        assert run(*arguments, "-o", out) == 1
        assert message in capsys.readouterr().err
    assert not out.parent.exists()


def test_a_format_of_one_frame_is_refused_before_any_work(saved, takes, tmp_path):
    stages = []
    with pytest.raises(InputError, match=r"a\.pts: this format holds one frame, not 72"):
        place(saved, [takes / "a1.mp4"], tmp_path / "a.pts", progress=lambda *step: stages.append(step))
    assert not stages


def test_a_placer_survives_its_file(saved, tmp_path):
    save_placer(tmp_path / "again.npz", load_placer(saved))
    with np.load(saved) as first, np.load(tmp_path / "again.npz") as second:
        np.testing.assert_equal(dict(second), dict(first))


@pytest.mark.parametrize("name", ["model.mean", "stages.1.estimator", "chance", "examples.grey"])
def test_arrays_that_do_not_fit_together_are_refused(saved, name):
    with np.load(saved) as file:
        arrays = dict(file)
    np.savez(saved, **arrays | {name: arrays[name][:-1]})
    with pytest.raises(InputError, match="damaged"):
        load_placer(saved)
