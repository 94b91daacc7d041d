import json

import av
import cv2
import numpy as np
import pytest

from eigenrig.core.errors import InputError
from eigenrig.core.footage import open_footage
from eigenrig.core.footage.writing import write_frames


def shown_number(grey):
    height, width = grey.shape
    return sum(int(grey[height // 2, int((bit + 0.5) * width / 12)] > 128) << bit for bit in range(12))


def ramp(count, size=(64, 48)):
    rng = np.random.default_rng(0)
    return [
        np.clip(rng.normal(20 + 4 * i, 6, (*size[::-1], 3)), 0, 255).astype(np.uint8) for i in range(count)
    ]


def test_every_format_gives_what_blender_shows(data):
    for name, expected in json.loads((data / "formats/expected.json").read_text()).items():
        path = data / "formats" / name
        footage = open_footage({"sequence_from": str(path)} if "/" in name else path)
        turns, numbers = expected["quarter_turns_ccw_to_upright"], expected["numbers"]
        assert list(footage.size) == expected["size"], name
        read = [shown_number(np.rot90(frame.grey(), turns)) for frame in footage.read()]
        assert (read[:3] if name.startswith("gap") else read) == numbers, name
        jumps = [len(numbers), len(numbers) // 2 + 1, 2, len(numbers) - 1]
        found = [shown_number(np.rot90(footage.frame(n).grey(), turns)) for n in jumps]
        assert found == [numbers[n - 1] for n in jumps], name
        if name != "hlg.mov":
            rgb = np.rot90(footage.frame().rgb(), turns).astype(int)
            patches = [rgb[int(0.9 * rgb.shape[0]), int(x * rgb.shape[1])] for x in (0.1, 0.3, 0.5)]
            assert np.abs(np.subtract(patches, expected["patches"])).max() <= 4, name


def test_real_movies_have_blenders_length_and_seek_exactly(data, blender):
    for path in [*data.glob("other/*"), *(p for p in data.glob("faces/*") if p.suffix != ".csv")]:
        footage, clip = open_footage(path), blender.data.movieclips.load(str(path))
        assert (footage.size, len(footage.frames)) == (tuple(clip.size), clip.frame_duration), path.name
        number = min(len(footage.frames), 70) - 3
        *_, streamed = footage.read(range(1, number + 1))
        assert np.array_equal(footage.frame(number).grey(), streamed.grey()), path.name


@pytest.mark.parametrize("name", ["every_frame_a_key.mov", "one_key.mp4"])
def test_frames_far_apart_are_those_of_a_whole_read(tmp_path, name):
    write_frames(tmp_path / name, (np.full((16, 16, 3), 4 * i, np.uint8) for i in range(60)))
    footage = open_footage(tmp_path / name)
    levels = [frame.grey()[0, 0] for frame in footage.read()]
    assert [frame.grey()[0, 0] for frame in footage.read(range(2, 61, 19))] == levels[1::19]


def test_a_sequence_in_other_letter_case_is_found_where_the_disk_finds_it(tmp_path):
    for name in ("shot_1.png", "shot_2.png"):
        cv2.imwrite(str(tmp_path / name), np.zeros((4, 6), np.uint8))
    if not (tmp_path / "Shot_1.PNG").exists():
        with pytest.raises(InputError, match="no pictures"):
            open_footage(tmp_path / "Shot_#.PNG")
    else:
        assert open_footage(tmp_path / "Shot_#.PNG").frames == [1, 2]


def test_webm_keeps_its_alpha(data):
    assert open_footage(data / "other/transparent.webm").frame(20).native().shape == (200, 200, 4)


def test_sequences_keep_their_numbering_across_gaps(tmp_path):
    for number in (8, 9, 12):
        cv2.imwrite(str(tmp_path / f"take2_{number}.png"), np.full((4, 6), number, np.uint8))
    for source in (tmp_path, tmp_path / "take2_##.png"):
        assert [(f.number, f.grey()[0, 0]) for f in open_footage(source).read()] == [(1, 8), (2, 9), (5, 12)]
    assert open_footage({"sequence_from": str(tmp_path / "take2_9.png")}).frames == [1, 4]
    assert open_footage(tmp_path / "take2_9.png").frames == [1]


@pytest.mark.parametrize("name", ["junk.mp4", "junk.png", "junk.exr", "missing.mov", "none####.png"])
def test_unreadable_footage_is_named(tmp_path, name):
    if name.startswith("junk"):
        (tmp_path / name).write_bytes(b"not footage" * 50)
    with pytest.raises(InputError, match=name):
        open_footage(tmp_path / name)


def test_a_frame_of_another_size_is_named(tmp_path):
    cv2.imwrite(str(tmp_path / "1.png"), np.zeros((4, 6), np.uint8))
    cv2.imwrite(str(tmp_path / "2.png"), np.zeros((5, 6), np.uint8))
    with pytest.raises(InputError, match=r"2\.png is 6x5"):
        list(open_footage(tmp_path).read())


def test_a_truncated_movie_is_not_padded(tmp_path):
    write_frames(tmp_path / "whole.mkv", ramp(50))
    whole = (tmp_path / "whole.mkv").read_bytes()
    (tmp_path / "half.mkv").write_bytes(whole[: len(whole) // 2])
    assert len(list(open_footage(tmp_path / "whole.mkv").read())) == 50
    with pytest.raises(InputError, match="cut short"):
        list(open_footage(tmp_path / "half.mkv").read())


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.avi", {})])
def test_a_truncated_movie_with_an_index_is_refused_on_opening(tmp_path, name, options):
    with av.open(str(tmp_path / name), "w", options=options) as container:
        stream = container.add_stream("mjpeg", rate=24, width=64, height=48, pix_fmt="yuvj420p")
        for pixels in ramp(50):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
    assert len(open_footage(tmp_path / name).frames) == 50
    whole = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) * 3 // 4])
    with pytest.raises(InputError, match="cut short"):
        open_footage(tmp_path / name)


def test_padding_chooses_between_files_of_one_number(tmp_path):
    for name in ("a1", "a2", "a001", "a002", "a003"):
        cv2.imwrite(str(tmp_path / f"{name}.png"), np.zeros((4, 6), np.uint8))
    for source in (
        tmp_path / "a###.png",
        tmp_path / "a%03d.png",
        {"sequence_from": str(tmp_path / "a001.png")},
    ):
        assert [file.stem for file in open_footage(source).files] == ["a001", "a002", "a003"]
    with pytest.raises(InputError, match="have the same number"):
        open_footage(tmp_path)


def test_a_gap_is_called_a_missing_file(tmp_path):
    for number in (1, 3):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.zeros((4, 6), np.uint8))
    with pytest.raises(InputError, match="no frame 2: that file of the sequence is missing"):
        open_footage(tmp_path).frame(2)


def test_a_movie_whose_tags_are_not_utf8_opens(takes, tmp_path):
    movie = (takes / "a1.mp4").read_bytes()
    assert b"Lavf" in movie and b"VideoHandler" in movie
    path = tmp_path / "latin.mp4"
    path.write_bytes(movie.replace(b"Lavf", b"Lav\xe9").replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert open_footage(path).frame(2).grey().shape == (480, 640)
