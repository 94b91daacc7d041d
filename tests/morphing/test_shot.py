import cv2
import numpy as np
import pytest

from eigenrig.core.errors import InputError
from eigenrig.core.footage import Pictures
from eigenrig.core.footage.colour import converted
from eigenrig.core.morphing import Pairs, Picture, Region, Settings, Shot, Source, average, blend, interpolate
from eigenrig.core.morphing.timing import Timing
from eigenrig.core.points import Tracks

FORMATS = [("u1", 3), ("u1", 4), ("u2", 3), ("u2", 4), ("f4", 3), ("f4", 4)]


def still(pixels, *places):
    points = Tracks.from_keys([f"p{i}" for i in range(len(places))], [1], [places]) if places else None
    return Source(Pictures([pixels]), points)


def flat(*colour, size=(32, 24)):
    return np.full((*size[::-1], len(colour)), colour, np.uint8)


def frames(sources, **settings):
    return list(Shot(sources, Settings(**{"refine": False} | settings)).frames())


def noise(seed, dtype, channels):
    values = np.random.default_rng(seed).random((37, 53, channels))
    values[:9, :, 3:] = 0
    return (values * [40, 1, 1, 1][:channels] if dtype == "f4" else values * np.iinfo(dtype).max).astype(
        dtype
    )


def centre_of(picture):
    weight = picture[..., 0] / picture[..., 0].sum()
    return np.array(
        [weight.sum(axis=0) @ np.arange(weight.shape[1]), weight.sum(axis=1) @ np.arange(len(weight))]
    )


def dot(x, y):
    ys, xs = np.mgrid[:64, :96]
    return np.dstack([np.exp(-((xs - x) ** 2 + (ys - y) ** 2) / 18)] * 3).astype(np.float32)


@pytest.mark.parametrize(("dtype", "channels"), FORMATS)
def test_the_ends_are_the_sources_and_a_picture_morphed_with_itself_stays(dtype, channels):
    a, b = noise(0, dtype, channels), noise(1, dtype, channels)
    first, _, last = frames([still(a, (20, 20)), still(b, (25, 15))], count=3)
    assert np.array_equal(first, a) and np.array_equal(last, b)
    for frame in frames([still(a), still(a)], count=4, refine=True):
        assert frame.dtype == a.dtype and np.array_equal(frame, a)


@pytest.mark.parametrize("options", [{}, {"warp": "triangles"}, {"filter": "cubic"}])
def test_a_large_picture_morphed_with_itself_stays(options):
    a = np.random.default_rng(0).integers(0, 256, (701, 903, 3), np.uint8)
    source = still(a, (100.3, 200.7), (500, 300), (700, 650))
    assert np.array_equal(frames([source, source], count=4, **options)[1], a)


def test_light_is_mixed_not_code_values():
    for dtype in ("u1", "u2"):
        black, white = (converted(flat(v, v, v), dtype, 3) for v in (0, 255))
        middle = frames([still(black), still(white)], count=3)[1]
        assert middle / np.iinfo(dtype).max == pytest.approx(0.7354, abs=0.002)


def test_the_colour_under_transparency_does_not_bleed():
    middle = frames([still(flat(255, 0, 0, 255)), still(flat(0, 255, 0, 0))], count=3)[1]
    assert middle[5, 5].tolist() == [255, 0, 0, 128]


def test_the_deepest_source_sets_the_format():
    deep = noise(0, "u2", 4)
    first, _, last = frames([still(noise(1, "u1", 3)), still(deep)], count=3)
    assert (
        np.array_equal(first[..., :3], noise(1, "u1", 3).astype("u2") * 257) and first[..., 3].min() == 65535
    )
    assert np.array_equal(last, deep)


@pytest.mark.parametrize("warp", ["smooth", "triangles"])
def test_shape_follows_its_curve_and_warp_only_keeps_the_colours(warp):
    sources = [still(dot(30, 30), (30, 30)), still(dot(60, 40) * 0, (60, 40))]
    result = frames(sources, count=3, shape="1:0,2:0.2,3:1", dissolve=0, warp=warp)
    peaks = [np.unravel_index(frame[..., 0].argmax(), (64, 96))[::-1] for frame in result]
    assert peaks == [(30, 30), (36, 32), (60, 40)]
    assert min(frame.max() for frame in result) > 0.95


@pytest.mark.parametrize("area", [np.arange(32) < np.full((24, 1), 8), ["p0", "p1"]])
def test_a_region_dissolves_on_its_own(area):
    sources = [still(flat(v, v, v), (4, 2), (4, 20)) for v in (0, 255)]
    first, middle, last = frames(sources, count=3, regions=[Region(area, dissolve="1:0,2:1")])
    assert (first.max(), middle[10, 4, 0], middle[10, 25, 0], last.min()) == (0, 255, 188, 255)


def test_a_chain_passes_through_each_source():
    result = frames([still(flat(v, 0, 0)) for v in (10, 200, 50, 120)], count=9, shape="ease")
    assert [result[i][0, 0, 0] for i in (0, 3, 5, 8)] == [10, 200, 50, 120]
    assert 50 < result[4][0, 0, 0] < 200


@pytest.mark.parametrize(("fit", "corner"), [("fill", 200), ("stretch", 200), ("fit", 0)])
def test_other_aspects_are_framed(fit, corner):
    last = frames([still(flat(9, 9, 9)), still(flat(200, 0, 0, size=(50, 90)))], count=2, fit=fit)[1]
    assert (last.shape, last[0, 0, 0], last[12, 16, 0]) == ((24, 32, 3), corner, 200)


def test_points_follow_a_source_into_the_frame():
    large = np.kron(dot(60, 40), np.ones((2, 2, 1), np.float32))
    middle = frames([still(dot(40, 30), (40, 30)), still(large, (120.5, 80.5))], count=3)[1]
    assert centre_of(middle) == pytest.approx([50, 35], abs=0.3)


def test_clips_play_at_their_own_rate_or_are_stretched():
    slow, quick = (Pictures([flat(10 * i, 0, 0) for i in range(count)]) for count in (5, 20))
    slow.fps, quick.fps = 12, 24

    def shown(**settings):
        return [
            layer.shown.tolist()
            for layer in Shot([Source(slow), Source(quick, start=3)], Settings(**settings)).layers
        ]

    assert shown() == [[1, 2, 3, 4, 5], [3, 5, 7, 9, 11]]
    assert shown(count=7)[0] == [1, 2, 3, 4, 5, 5, 5]
    assert shown(count=3, retime=True) == [[1, 3, 5], [3, 11, 20]]


def test_moving_clips_stay_matched_between_keys_and_pieces_equal_the_whole(texture, bent, bulge):
    a, swings = texture(3), 9 * np.sin(np.arange(9) * np.pi / 8)
    shot = Shot([Source(Pictures([bent(a, (side * s, 3 * side)) for s in swings])) for side in (1, -1)])
    steps = list(shot.steps())
    # Frame 5 is furthest from both matched frames, and bent by 18 pixels against them.
    in_a = np.random.default_rng(0).uniform(0.2, 0.8, (50, 2)) * shot.size
    in_b = steps[4].mesh.carry(in_a, 0, 1)
    assert np.linalg.norm(bulge(in_a, (9, 3)) - bulge(in_b, (-9, -3)), axis=1).mean() < 0.5
    assert np.array_equal(list(shot.frames([4, 5])), [shot.pixels(s, shot.warp(s)) for s in steps[3:5]])


@pytest.mark.parametrize("refine", [False, True])
def test_the_average_has_the_mean_shape_and_no_ghosts(refine):
    places = [(40, 30), (52, 28), (46, 38)]
    sources = [still(dot(*place), *[place] * (not refine)) for place in places]
    result = average(sources, Settings(refine=refine))
    assert centre_of(result) == pytest.approx(np.mean(places, axis=0), abs=0.6)
    assert result.max() > 0.9


@pytest.mark.parametrize("curve", ["bouncy", "2", "nan", "3:0,1:1", "1:0,x:1", "1:0:3", "1:0,2", [0, 1]])
def test_a_bad_curve_is_refused(curve):
    with pytest.raises(InputError, match="curve"):
        Timing.of(5, 2).shares(curve)


@pytest.mark.parametrize("filter", ["linear", "cubic"])
def test_an_alpha_channel_that_is_all_opaque_changes_nothing(filter):
    pictures = [
        cv2.resize(p, (64, 48)) for p in np.random.default_rng(0).integers(0, 256, (2, 6, 8, 3), "u1")
    ]
    warp = interpolate((64, 48), Pairs(np.array([[30.0, 20.0]]), np.array([[35.0, 23.0]]))).warp(0.4, 0.3)
    plain = blend(*map(Picture, pictures), warp, filter=filter)
    opaque = blend(*(Picture(cv2.cvtColor(p, cv2.COLOR_RGB2RGBA)) for p in pictures), warp, filter=filter)
    assert (opaque[..., 3] == 255).all()
    assert np.abs(opaque[..., :3].astype(int) - plain).max() <= 1
