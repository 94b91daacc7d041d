import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from demo_scenes.drawings import PIXEL, Line, as_strokes, face, figure, key_poses, redrawn
from eigenrig.core.errors import InputError
from eigenrig.core.inbetweening import Spacing
from eigenrig.core.inbetweening.strokes import Drawing, Tween, inbetweens


def between(*keys, step=2, **spacing):
    numbered = {i * step: key for i, key in enumerate(keys)}
    return dict(inbetweens(numbered, range(max(numbered)), Spacing(**spacing)))


def line(start, end, count=10):
    return np.linspace([start.real, 0, start.imag], [end.real, 0, end.imag], count)


@pytest.mark.parametrize("subject", [face, figure])
def test_strokes_pair_up_whatever_their_order_direction_and_points(subject):
    right = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        (a, first), (b, second) = (redrawn(subject(pose), rng, 1.0) for pose in key_poses(seed))
        partners = Tween(as_strokes(a), as_strokes(b)).partners
        right.append((partners >= 0) & (second[partners] == first))
    assert np.mean(right) > 0.97


def test_the_middle_lies_on_the_true_drawing():
    rng, poses = np.random.default_rng(0), key_poses(0)
    made = between(*(as_strokes(redrawn(figure(pose), rng)[0]) for pose in poses))[1].points["position"]
    truth = [
        np.r_[one.places, one.places[:1]] if one.fill else one.places for one in figure(poses.mean(axis=0))
    ]
    dense = as_strokes(
        [Line(np.interp(np.linspace(0, len(z) - 1, 500), np.arange(len(z)), z)) for z in truth]
    )
    assert np.linalg.norm(made[::5, None] - dense.points["position"], axis=2).min(axis=1).mean() < 0.8 * PIXEL


def test_a_stroke_swings_round_its_end():
    keys = [Drawing.of([line(0, end)]) for end in (2, 2 * np.exp(1.2j))]
    for frame, made in between(*keys, step=4).items():
        assert made.points["position"] == pytest.approx(line(0, 2 * np.exp(0.3j * frame)), abs=0.02)
    assert between(*keys, paths="straight")[1].points["position"] == pytest.approx(
        line(0, 1 + np.exp(1.2j)), abs=0.01
    )


def test_a_corner_meets_its_corner():
    keys = [Drawing.of([np.r_[line(0, x)[:-1], line(x, x + 2j)]]) for x in (1, 2)]
    made = between(*keys)[1].points["position"]
    assert np.minimum(np.abs(made[:, 2]), np.abs(made[:, 0] - 1.5)).max() < 0.04


def test_a_lone_stroke_follows_its_neighbours_and_fades():
    box = [line(0, 2), line(2, 2 + 1j), line(2 + 1j, 1j), line(1j, 0)]
    a, b = (
        Drawing.of([*box, line(0.5 + 0.5j, 0.8 + 0.6j)]),
        Drawing.of([one + np.array([4, 0, 0]) for one in box]),
    )
    for keys, frame in (((a, b), 1), ((b, a), 3)):
        made = between(*keys, step=4)[frame]
        assert made.lines()[4] == pytest.approx(line(1.5 + 0.5j, 1.8 + 0.6j), abs=0.01)
        assert made.points["opacity"][:, 0] == pytest.approx([1] * 40 + [0.75] * 10)


def test_paths_curve_through_three_keys():
    keys = [Drawing.of([line(z, z + 0.3)]) for z in (0, 1 + 1j, 2)]
    assert between(*keys)[1].points["position"][0] == pytest.approx([0.5, 0, 0.75], abs=0.01)


def test_a_lone_stroke_takes_no_attribute_from_a_stranger():
    square = np.r_[line(0, 1), line(1 + 1j, 1j)]
    made = between(Drawing.of([square, line(3j, 1 + 3j)]), Drawing.of([square + 0.1], [True]))[1]
    assert not made.column("cyclic")[1]


def test_a_point_with_no_position_is_refused_with_its_frame():
    with pytest.raises(InputError, match="frame 2: it has a point with no finite position"):
        between(Drawing.of([line(0, 1)]), Drawing.of([line(0, np.nan)]))


def test_equal_and_empty_keys_hold():
    a, empty = Drawing.of([line(0, 1)]), Drawing(np.zeros(1, int), {"position": np.empty((0, 3))})
    assert between(a, a, empty, a) == {}


strokes = st.lists(
    st.tuples(st.lists(st.tuples(*[st.integers(-3, 3)] * 3), min_size=1, max_size=5), st.booleans()),
    min_size=1,
    max_size=4,
)


@settings(max_examples=40)
@given(strokes, strokes)
def test_any_two_drawings_give_a_finite_one_that_starts_on_the_first(first, second):
    a, b = (
        Drawing.of([np.array(points, float) for points, _ in one], [closed for _, closed in one])
        for one in (first, second)
    )
    tween = Tween(a, b)
    assert np.abs(tween.drawing(0.4, tween.web.arcs).points["position"]).max() < 100
    start = tween.drawing(0, tween.web.arcs).points["position"]
    assert np.linalg.norm(a.points["position"][:, None] - start, axis=2).min(axis=1).max() < 3.1
