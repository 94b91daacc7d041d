import json

import numpy as np
import pytest

from demo_scenes.drawings import draw, face, figure, key_poses
from eigenrig.core.cli import main
from eigenrig.core.footage import Pictures, open_footage
from eigenrig.core.footage.writing import write_frames
from eigenrig.core.inbetweening import Reel


@pytest.fixture
def run(tmp_path, capsys):
    """Runs the command, and returns its report and its frames by file name."""

    def command(*arguments, out="out"):
        assert (
            main(["inbetween", *map(str, arguments), "--json", "-o", str(tmp_path / out / "####.png")]) == 0
        )
        return json.loads(capsys.readouterr().out), [
            frame.native() for frame in open_footage(tmp_path / out).read()
        ]

    return command


def close(a, b):
    return np.abs(a.astype(int) - b)[8:-8, 8:-8].mean() < 2.5


def test_stills_come_out_unchanged_with_the_frames_between(run, save, pan):
    _, made = run(*(save(f"{name}.png", pan(x)) for name, x in zip("abc", (0, 12, 24))), "--between", 2)
    assert len(made) == 7
    assert all(np.array_equal(made[i], pan(4 * i)) for i in (0, 3, 6))
    assert all(close(made[i], pan(4 * i)) for i in range(7))


def test_gaps_in_the_numbers_are_filled(run, save, pan, tmp_path):
    files = [save(f"keys/pose_{number:03d}.png", pan(3 * number)) for number in (11, 13, 19)]
    for i, keys in enumerate((files, [tmp_path / "keys"], [tmp_path / "keys" / "pose_###.png"])):
        report, made = run(*keys, out=f"out{i}")
        assert report["keys"] == [1, 3, 9]
        assert all(close(picture, pan(3 * number)) for number, picture in enumerate(made, 11))


def test_numbers_that_are_only_padded_to_eight_digits_are_frames(run, save, pan):
    report, _ = run(save("00000001.png", pan(0)), save("00000005.png", pan(6)))
    assert report["keys"] == [1, 5]


def test_dates_in_names_are_no_frame_numbers(run, save, pan):
    report, _ = run(save("20240131.png", pan(0)), save("20240201.png", pan(6)))
    assert report["keys"] == [1, 3]


def test_only_some_files_of_a_sequence_have_alpha(run, save, pan, tmp_path):
    for i in range(3):
        save(f"clip/{i}.png", np.dstack([pan(6 * i), np.full((120, 160, i % 2), 255, np.uint8)]))
    _, made = run(tmp_path / "clip", "--between", 1)
    assert [close(picture[..., :3], pan(3 * i)) for i, picture in enumerate(made)] == [True] * 5


def test_the_holds_of_a_compressed_clip_are_found(run, pan, tmp_path):
    shown = [0, 0, 2, 2, 4, 4, 4, 7, 7, 7, 10, 10]
    write_frames(tmp_path / "twos.mp4", [pan(3 * i) for i in shown], fps=30)
    report, made = run(tmp_path / "twos.mp4")
    assert (report["keys"], report["fps"], len(made)) == ([1, 3, 5, 8, 11], 30, 12)
    assert all(np.abs(made[i] - pan(3 * i).astype(int)).mean() < 6 for i in range(11))


def test_a_pause_keeps_its_length(pan):
    twos = Pictures([pan(3 * i) for i in [0, 0, 1, 1, 2, 2, *[3] * 8, 4, 4]])
    assert Reel.of([twos]).times.tolist() == [1, 3, 5, 7, 9, 11, 13, 15]
    ones = Pictures([pan(3 * i) for i in [0, 1, 2, 2, 3, 4]])
    assert Reel.of([ones], between=1).count == 11
    assert Reel.of([ones]).times.tolist() == [1, 2, 3, 5, 6]


def test_a_slow_fade_is_no_hold(pan):
    assert Reel.of([Pictures([pan(0) // 2 + i for i in range(40)])], between=1).count == 79


def test_a_clip_slows_down(run, save, pan, tmp_path):
    for i in range(3):
        save(f"clip/{i}.png", pan(10 * i))
    _, made = run(tmp_path / "clip", "--slow", 2.5)
    assert len(made) == 6
    assert all(close(picture, pan(4 * i)) for i, picture in enumerate(made))


def test_nothing_blends_across_a_cut(run, save, pan, texture):
    pose = key_poses(0)[0]
    pictures = [pan(0), pan(6), texture(7, (160, 120)), draw(face(pose), "ink", scale=0.25, width=5)]
    report, made = run(*(save(f"{i}.png", picture) for i, picture in enumerate(pictures)), "--between", 1)
    assert report["cuts"] == [5, 7]
    assert close(made[1], pan(3))
    assert np.array_equal(made[3], pictures[1])
    assert np.array_equal(made[5], pictures[2])
    drawn = [
        save(f"{one.__name__}.png", draw(one(pose), "ink", scale=0.5, width=4)) for one in (face, figure)
    ]
    assert run(*drawn, out="drawn")[0]["cuts"] == [3]
    assert run(*drawn, "--no-cuts", out="forced")[0]["cuts"] == []


def test_the_pieces_equal_the_whole_run(run, save, pan):
    keys = [
        save(f"k{i}.png", pan(x, y)) for i, (x, y) in enumerate([(0, 0), (8, 9), (25, 12), (31, 0), (45, 5)])
    ]
    _, whole = run(*keys, "--between", 2)
    for piece in ("9-13", "1-4", "5-5", "6-8"):
        _, pieces = run(*keys, "--between", 2, "--frames", piece, out="pieces")
    assert np.array_equal(pieces, whole)


def test_points_guide(run, save, texture, tmp_path):
    tiles = np.tile(texture(4, (40, 120)), (1, 5, 1))
    rows = [
        f"{frame},p{x},{x + 30 * (frame - 1)},{y}"
        for frame in (1, 2)
        for x, y in ((40, 30), (120, 40), (80, 90))
    ]
    (tmp_path / "points.csv").write_text("\n".join(["frame,point,x,y", *rows]))
    _, made = run(
        save("a.png", tiles), save("b.png", np.roll(tiles, 30, axis=1)), "--points", tmp_path / "points.csv"
    )
    assert close(made[1], np.roll(tiles, 15, axis=1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a1.png"], "a1.png is only one key"),
        (["a1.png", "gone.png"], "gone.png: no such file"),
        (["a1.png", "small.png"], "small.png is 80x120"),
        (["a1.png", "a2.png", "--between", "-1"], "0 or more"),
        (["a1.png", "a2.png", "--between", "10000000000"], "the limit is"),
        (["a1.png", "a2.png", "--slow", "nan"], "1 or more"),
        (["a1.png", "a2.png", "--spacing", "0.2,9"], "shares of the way"),
        (["a1.png", "a2.png", "--frames", "2-9"], "frames 1 to 3"),
        (["a1.png", "a2.png", "--points", "one.csv"], "one.csv: no point is given on two keys"),
        (["a1.png", "a2.png", "--points", "spot.csv"], "spot.csv: the points all lie on one spot on a2.png"),
        (["a#.png", "--points", "spot.csv"], "spot.csv: the points all lie on one spot on frame 2"),
        (["a#.png", "--step", "2", "--between", "1"], "a step of 2 leaves only one key"),
        (["a1.png", "a2.png", "-o", "a#.png"], "already uses that file"),
        (["a1.png", "a2.png", "-o", "out.gif"], "give a movie"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(
    arguments, message, save, pan, tmp_path, monkeypatch, capsys
):
    for name, picture in (("a1.png", pan(0)), ("a2.png", pan(5)), ("small.png", pan(0)[:, :80])):
        save(name, picture)
    (tmp_path / "one.csv").write_text("frame,point,x,y\n1,nose,20,20\n")
    rows = "".join(f"1,p{i},{20 * i},{9 * i * i}\n2,p{i},0.{i},0.5\n" for i in range(3))
    (tmp_path / "spot.csv").write_text(f"frame,point,x,y\n{rows}")
    monkeypatch.chdir(tmp_path)
    assert main(["inbetween", "-o", "out/##.png", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 5
