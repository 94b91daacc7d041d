import json

import cv2
import numpy as np
import pytest

from eigenrig.core.cli import main
from eigenrig.core.files.point_files import read_points, write_points


@pytest.fixture
def convert(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = main(["convert", *map(str, arguments), "--json"])
        printed = capsys.readouterr()
        return json.loads(printed.out) if code == 0 else printed.err.splitlines()[-1]

    return run


@pytest.mark.parametrize("output", ["a.nk", "a.txt", "a.xml", "CollectedData_me.csv", "each/####.pts"])
def test_a_take_goes_out_and_comes_back(convert, takes, output):
    clip = ("--footage", takes / "a1.mp4")
    report = convert(takes / "a1.points.csv", *clip, "--frames", "11-14", "-o", output)
    assert (report["points"], report["frames"]) == (45, 4)
    convert(*report["files"], *clip, "-o", "back.csv")
    back, truth = read_points("back.csv"), read_points(takes / "a1.points.csv").take(slice(10, 14))
    assert back.frames.tolist() == [11, 12, 13, 14]
    back = back if output.endswith(".pts") else back.named([n for n in truth.names if n in back.names])
    truth = truth if output.endswith(".pts") else truth.named(back.names)
    assert np.abs(back.xy - truth.xy)[truth.visible].max() <= (0.5 if output == "a.xml" else 1e-3)


def test_a_star_that_the_shell_left_alone_stands_for_files(convert, takes):
    convert(takes / "a1.points.csv", "--frames", "1-3", "-o", "take [2]/####.pts")
    assert convert("take [2]/*.pts", "-o", "back.csv")["frames"] == 3
    assert "none/*.pts" in convert("none/*.pts", "-o", "back.csv").replace("\\", "/")


def test_stills_of_several_sizes_go_through_one_xml(convert, tmp_path):
    (tmp_path / "faces").mkdir()
    for name, side in (("bob", 40), ("ann", 20)):
        cv2.imwrite(f"faces/{name}.jpg", np.zeros((side, side), np.uint8))
        (tmp_path / f"faces/{name}.asf").write_text("1\n0 4 0.5 0.25 0 0 0\n")
    convert("faces", "-o", "set/all.xml")
    assert 'file="../faces/ann.jpg"' in (tmp_path / "set/all.xml").read_text()
    assert convert("set/all.xml", "--format", "tem", "-o", "faces/")["files"] == [
        "faces/ann.tem",
        "faces/bob.tem",
    ]
    assert read_points("faces/bob.tem").xy.tolist() == [[[20, 10]]]


def test_pieces_of_a_table_are_joined(convert, takes):
    whole = read_points(takes / "a1.points.csv")
    write_points("late.csv", whole.take(slice(30, None)))
    write_points("early.csv", whole.take(slice(31)))
    convert("late.csv", "early.csv", "-o", "all.csv")
    joined = read_points("all.csv")
    for field in ("names", "frames", "xy", "visible", "keyed"):
        np.testing.assert_array_equal(getattr(joined, field), getattr(whole, field))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.csv -o a.csv", "a.csv: this job already uses that file"),
        ("a.csv -o new/a.nk", "a.nk: this format needs the size of the picture"),
        ("a.csv -o new/a.pts", "a.pts: this format holds one frame, not 2"),
        ("a.csv -o new/####.pts", "0002.pts: point 'b' has no position on frame 2"),
        ("a.csv --format dlib -o new/", "this format holds all frames in one file"),
        ("a.csv --frames 5-6 -o new/b.csv", "a.csv has no points on frames 5 to 6"),
        ("a.csv other.csv -o new/b.csv", "point 'a' has two positions on frame 2"),
        ("none.csv -o new/b.csv", "none.csv: No such file"),
    ],
)
def test_a_refusal_leaves_the_disk_alone(convert, tmp_path, arguments, message):
    (tmp_path / "a.csv").write_text("frame,point,x,y\n1,a,1,2\n1,b,3,4\n2,a,5,6\n")
    (tmp_path / "other.csv").write_text("frame,point,x,y\n2,a,7,8\n")
    assert message in convert(*arguments.split())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "other.csv"]
