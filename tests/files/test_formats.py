import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eigenrig.core.errors import InputError
from eigenrig.core.files.formats import FORMATS
from eigenrig.core.files.plate import Plate
from eigenrig.core.files.point_files import read_points, write_points
from eigenrig.core.points import Tracks

PLATE = Plate((640, 360), 25.0)
NAMED = [name for name, kind in FORMATS.items() if not kind.one_frame]
AWKWARD = (
    "=1+1",
    "'=x",
    "@SUM(A1)",
    'say "hi"',
    "{open",
    "a}",
    "[exit]$x\\",
    "<b>&amp;",
    "a,b;c|d\te",
    "ü 鼻",
    "nan",
)
one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)


def path_for(folder, format):
    return folder / f"points{FORMATS[format].suffix}"


def round_trip(folder, format, tracks, plate=PLATE):
    write_points(path_for(folder, format), tracks, plate, format=format)
    return read_points(path_for(folder, format), plate)


@st.composite
def some_tracks(draw):
    name = st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"]), min_size=1, max_size=6).map(
        str.strip
    )
    names = draw(st.lists(name.filter(bool) | st.sampled_from(AWKWARD), min_size=1, max_size=4, unique=True))
    frames = sorted(draw(st.sets(st.integers(1, 40), min_size=1, max_size=6)))
    rng, shape = np.random.default_rng(draw(st.integers(0, 999))), (len(frames), len(names))
    present, visible, keyed = rng.random((3, *shape)) < 0.7
    present[0] = visible[0] = present[:, 0] = visible[:, 0] = True
    xy = np.where(present[..., None], rng.uniform(-20, 700, (*shape, 2)), np.nan)
    keyed, visible = keyed & visible & present, visible & present
    confidence = np.where(keyed, 1, rng.random(shape) * visible)
    return Tracks(tuple(names), np.array(frames), xy, visible, confidence, keyed)


@pytest.mark.parametrize("format", NAMED)
@one_folder
@given(tracks=some_tracks())
def test_points_and_names_survive_a_round_trip(tmp_path, format, tracks):
    back = round_trip(tmp_path, format, tracks)
    assert (back.names, back.frames.tolist()) == (tracks.names, tracks.frames.tolist())
    np.testing.assert_array_equal(back.visible, tracks.visible)
    kept = tracks.visible if format in ("dlib", "deeplabcut-labels") else tracks.present
    np.testing.assert_array_equal(back.present, kept)
    np.testing.assert_allclose(back.xy[kept], tracks.xy[kept], rtol=0, atol=0.5 if format == "dlib" else 6e-4)
    if format in ("table", "nuke", "after-effects"):
        np.testing.assert_array_equal(back.keyed, tracks.keyed)
        np.testing.assert_allclose(back.confidence, tracks.confidence, atol=2e-3)


@pytest.mark.parametrize("format", ["pts", "asf", "tem"])
@one_folder
@given(xy=st.lists(st.tuples(st.floats(-50, 5000), st.floats(-50, 5000)), min_size=1, max_size=8))
def test_landmarks_survive_a_round_trip(tmp_path, format, xy):
    tracks = Tracks.from_keys([str(i) for i in range(len(xy))], [1], [xy])
    np.testing.assert_allclose(round_trip(tmp_path, format, tracks).xy[0], xy, atol=1e-6)


@pytest.mark.parametrize(
    ("format", "written"),
    [
        ("table", "3,a,0.0,0.0,"),
        ("pts", "\n1.000000 1.000000\n"),
        ("tem", "\n0.000000\t0.000000\n"),
        ("asf", "\t0.0000000000\t0.0000000000\t"),
        ("dlib", "<part name=\"a\" x='0' y='0'/>"),
        ("deeplabcut", "\n0,,,\n1,,,\n2,0.0,0.0,1.0\n"),
        ("deeplabcut-labels", "/img0002.png,0.0,0.0\n"),
        ("nuke", '"a" {curve x3 0.5} {curve x3 359.5}'),
        ("after-effects", "\tFrame\tX pixels\tY pixels\t\n\t2\t0.5\t0.5\t\n"),
    ],
)
def test_the_first_pixel_of_frame_3_is_where_each_format_has_it(tmp_path, format, written):
    write_points(path_for(tmp_path, format), Tracks.from_keys(["a"], [3], [[[0, 0]]]), PLATE, format=format)
    assert written in path_for(tmp_path, format).read_text()


@pytest.mark.parametrize("format", NAMED)
def test_awkward_names_stay_text(tmp_path, format):
    tracks = Tracks.from_keys(AWKWARD, [1, 2], np.ones((2, len(AWKWARD), 2)))
    assert round_trip(tmp_path, format, tracks).names == AWKWARD
    text = path_for(tmp_path, format).read_text("utf-8")
    if FORMATS[format].suffix == ".csv":
        assert not [
            cell for row in csv.reader(text.splitlines()) for cell in row if cell.startswith(("=", "@"))
        ]
    if format == "nuke":
        assert r'"\[exit\]\$x\\"' in text and r'"\{open"' in text


@pytest.mark.parametrize("format", FORMATS)
@settings(one_folder, max_examples=80)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.data()), min_size=1, max_size=3))
def test_a_damaged_file_is_read_soundly_or_refused_by_name(tmp_path, format, edits):
    frames = [1] if FORMATS[format].one_frame else [1, 2, 5]
    tracks = Tracks.from_keys(["a", "b"], frames, np.arange(4.0 * len(frames)).reshape(-1, 2, 2))
    write_points(path := path_for(tmp_path, format), tracks, PLATE, format=format)
    text = path.read_bytes()
    pieces = [
        *(bytes([c]) for c in b'{}"\\,;\t\n<>-.x09 \0\xff'),
        b"",
        b"nan",
        b"1e999",
        b"9" * 30,
        "²".encode(),
    ]
    for place, length, data in edits:
        at = int((1 - place**2) * len(text))
        text = text[:at] + data.draw(st.sampled_from(pieces)) + (text[at + length :] if length < 12 else b"")
    path.write_bytes(text)
    try:
        back = read_points(path, PLATE)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert back.frames[0] >= 1 and (np.diff(back.frames) > 0).all() and np.nanmax(np.abs(back.xy)) < 1e10
        assert len(set(back.names)) == len(back.names) and all(back.names)
        assert (
            back.visible <= back.present
        ).all() and 0 <= back.confidence.min() <= back.confidence.max() <= 1


def test_real_files_of_other_programs(data):
    folder = data / "point-files"
    assert read_points(folder / "takeo.pts").xy[0, 0].tolist() == pytest.approx([31.310345, 98.612347])
    assert read_points(data / "london/001_03.tem").xy[0, [0, 188]].tolist() == [[565, 632], [897, 709]]
    assert read_points(data / "imm-face/01-1m.asf").xy[0, 0] == pytest.approx(
        [0.35763609 * 640, 0.64077979 * 480]
    )
    labels = read_points(folder / "CollectedData_Mackenzie.csv")
    assert labels.names[:3] == ("Hand", "Finger1", "Tongue") and labels.frames[:2].tolist() == [6, 21]
    assert labels.keyed[:2, 2].tolist() == [False, True] and labels.xy[0, 0, 0] == 185.25173502386923
    layer = read_points(folder / "movement.txt")
    assert (layer.names, layer.frames[-1], layer.xy[0, 0].tolist()) == (("Position",), 10, [232.5, 74])
    nuke = read_points(folder / "track_nuke8.nk", (1280, 720))
    assert (len(nuke.names), nuke.frames[0], nuke.frames[-1]) == (5, 175, 382)
    assert nuke.xy[0, 0].tolist() == [496.5, 326.5] and nuke.keyed[:2, 0].tolist() == [True, False]


def test_the_nuke_node_has_the_columns_that_nuke_writes(data, tmp_path):
    def columns(path):
        text = " ".join(path.read_text().split())
        return text[text.index("{ { 5 1 20") : text.index("{ {curve")]

    write_points(tmp_path / "a.nk", Tracks.from_keys(["a"], [1], [[[0, 0]]]), PLATE)
    assert columns(tmp_path / "a.nk") == columns(data / "point-files/track_nuke8.nk")


def test_nuke_numbers_a_sequence_as_its_files_are(tmp_path):
    plate = Plate((64, 48), pictures={n: tmp_path / f"take2_{1000 + n}.exr" for n in (1, 2, 4)})
    tracks = Tracks.from_keys(["a"], [1, 4], np.zeros((2, 1, 2)))
    assert round_trip(tmp_path, "nuke", tracks, plate).frames.tolist() == [1, 4]
    assert read_points(tmp_path / "points.nk", (64, 48)).frames.tolist() == [1001, 1004]
    with pytest.raises(InputError, match="has frame 1001, but the footage starts at 2001"):
        read_points(tmp_path / "points.nk", replace(plate, first_frame=2001))


def test_deeplabcut_analysis_of_several_animals(tmp_path):
    (tmp_path / "a.csv").write_text(
        "scorer,s,s,s,s,s,s\nindividuals,m1,m1,m1,m2,m2,m2\nbodyparts,nose,nose,nose,nose,nose,nose\n"
        "coords,x,y,likelihood,x,y,likelihood\n0,1,2,1.0,3,4,0.01\n1,5,6,0.9,,,\n"
    )
    tracks = read_points(tmp_path / "a.csv")
    assert (tracks.names, tracks.frames.tolist()) == (("m1.nose", "m2.nose"), [1, 2])
    assert tracks.visible.tolist() == [[True, False]] * 2 and not tracks.keyed.any()


def test_labels_find_their_pictures_by_name(tmp_path):
    (tmp_path / "a.csv").write_text(
        "scorer,,,s,s\nbodyparts,,,nose,nose\ncoords,,,x,y\n"
        "labeled-data,v,img005.png,1,2\nlabeled-data,v,img020.png,3,4\n"
    )
    assert read_points(tmp_path / "a.csv", PLATE).frames.tolist() == [6, 21]
    extracted = Plate((64, 48), pictures={1: tmp_path / "img005.png", 16: tmp_path / "img020.png"})
    assert read_points(tmp_path / "a.csv", extracted).frames.tolist() == [1, 16]
    still = Plate((64, 48), pictures={1: tmp_path / "img020.png"})
    assert read_points(tmp_path / "a.csv", still).xy.tolist() == [[[3, 4]]]


def test_dlib_itself_reads_what_is_written_and_the_reverse(tmp_path):
    metadata = pytest.importorskip("dlib").image_dataset_metadata
    tracks = Tracks.from_keys(AWKWARD[:7], [1, 2], np.arange(28).reshape(2, 7, 2))
    write_points(tmp_path / "a.xml", tracks)
    dataset = metadata.load_image_dataset_metadata(str(tmp_path / "a.xml"))
    parts = dataset.images[1].boxes[0].parts
    assert [[parts[name].x, parts[name].y] for name in tracks.names] == tracks.xy[1].tolist()
    write_points(tmp_path / "a.xml", tracks := replace(tracks, names=tuple("abcdefü")))
    metadata.save_image_dataset_metadata(
        metadata.load_image_dataset_metadata(str(tmp_path / "a.xml")), str(tmp_path / "b.xml")
    )
    np.testing.assert_array_equal(read_points(tmp_path / "b.xml").named(tracks.names).xy, tracks.xy)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.pts", "version: 1\nn_points: 3\n{\n1 2\n3 4\n}", "states 3 points but holds 2"),
        ("a.pts", "version: 1\nn_points: 1\n{\n1 2\n3 4\n}", "states 1 points but holds more"),
        ("a.tem", "2\n1 2\nnan 4\n0", "line 3: x is 'nan'"),
        ("a.asf", "1\n0 4 0.5 0.5 0 0 0", "needs the size of the picture"),
        ("a.xml", "<svg/>", "not dlib's XML"),
        ("a.nk", "Blur {\n size 2\n}", "no Tracker node"),
        ("a.txt", "Adobe After Effects 8.0 Keyframe Data\n", "cut short"),
    ],
)
def test_a_wrong_file_is_told_why(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_points(tmp_path / name)


def test_after_effects_keyframes_survive_spaces_that_do_not_break(tmp_path):
    tracks, path = Tracks.from_keys(["a\xa0b"], [1], [[[10, 20]]]), tmp_path / "a.txt"
    write_points(path, tracks, (64, 48))
    path.write_text(path.read_text("utf-8").replace("Feature C", "Feature\xa0C"), "utf-8")
    assert read_points(path).names == tracks.names
