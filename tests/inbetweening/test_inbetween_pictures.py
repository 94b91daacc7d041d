import cv2
import numpy as np
import pytest

from benchmarks.inbetween_shots import line_distance, warped_shot
from demo_scenes.drawings import Line, draw, figure, key_poses
from eigenrig.core.footage import Pictures
from eigenrig.core.inbetweening import Key, Matches, Reel, Shot, Spacing, match_keys
from eigenrig.core.inbetweening.drawings import DrawingMotion
from eigenrig.core.inbetweening.fields import as_xy
from eigenrig.core.inbetweening.photos import PhotoMotion
from eigenrig.core.points import Tracks


def frames(keys, between=1, **spacing):
    return list(
        Shot(Reel.of([Pictures([key]) for key in keys], between=between), Spacing(**spacing)).frames()
    )


def error(a, b):
    return np.sqrt(np.mean((a.astype(float) - b) ** 2))


def ball(x, y):
    picture = np.full((150, 200, 3), 255, np.uint8)
    return cv2.circle(picture, (round(16 * x), round(16 * y)), 16 * 9, (200, 30, 30), -1, cv2.LINE_AA, 4)


def centre(picture):
    moments = cv2.moments(255 - picture[..., 1])
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


def arm(angle):
    return draw(
        [
            Line(
                120 + 100j + np.exp(1j * angle) * np.array([-14j, 300 - 14j, 330, 300 + 14j, 14j]),
                (40, 90, 200),
            )
        ],
        scale=0.4,
    )


def test_a_far_warp_is_followed(texture):
    shot = warped_shot(texture(1, (320, 240)), 1, (320, 240), apart=35)
    made = frames([shot[0], shot[-1]], 3, paths="straight")
    assert max(error(a, b) for a, b in zip(made, shot[::2])) < 6 < error(shot[0], shot[4]) / 5


def test_what_passes_in_front_covers_and_uncovers(texture):
    def scene(x):
        picture = texture(2, (320, 240))
        picture[90:150, x : x + 60] = texture(3, (60, 60), 4)
        return picture

    made = frames([scene(60), scene(180)], 3)
    for picture, x in zip(made[1:], (90, 120, 150)):
        assert np.mean(np.abs(picture - scene(x).astype(int)).max(axis=2) > 30) < 0.01


def test_guides_settle_what_the_pictures_leave_open(texture):
    tile = texture(4, (40, 120))
    a = np.tile(tile, (1, 5, 1))
    b, places = np.roll(a, 30, axis=1), np.array([40 + 30j, 120 + 40j, 80 + 90j])
    alone, guided = (
        match_keys(Key(a), Key(b), guides).frame(0.5, None) for guides in (None, Matches(places, places + 30))
    )
    assert error(alone, np.roll(a, -5, axis=1)) < 4
    assert error(guided, np.roll(a, 15, axis=1)) < 4


def test_a_turning_photograph_keeps_its_size(texture):
    def turned(degrees):
        return cv2.warpAffine(
            texture(5, (300, 300)), cv2.getRotationMatrix2D((150, 150), degrees, 1), (300, 300)
        )[70:230, 70:230]

    arc, straight = (
        frames([turned(0), turned(50)], paths=paths)[1][20:-20, 20:-20] for paths in ("arc", "straight")
    )
    assert error(arc, turned(25)[20:-20, 20:-20]) < 5 < error(straight, turned(25)[20:-20, 20:-20]) / 3


def test_a_drawn_arm_swings_on_an_arc_unless_paths_are_straight():
    arc, straight = (frames([arm(0), arm(1.3)], 3, paths=paths) for paths in ("arc", "straight"))
    assert max(line_distance(arc[i], arm(1.3 * i / 4)) for i in (1, 2, 3)) < 0.5
    area = [np.count_nonzero(picture[..., 0] < 128) for picture in (arm(0), arc[2], straight[2])]
    assert area[1] / area[0] == pytest.approx(1, abs=0.05)
    assert area[2] / area[0] == pytest.approx(np.cos(0.65) ** 2, abs=0.08)


@pytest.mark.parametrize("style", ["wire", "colour"])
def test_a_figure_has_one_crisp_line(style):
    first, last = key_poses(4)
    keys = [draw(figure(pose), style) for pose in (first, last)]
    made, truth = frames(keys)[1], draw(figure((first + last) / 2), style)
    assert line_distance(made, truth) < 0.5 < line_distance(keys[0], truth) / 4
    solid = [np.count_nonzero(picture.max(axis=2) < 70) for picture in (made, truth)]
    assert solid[0] / solid[1] == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("lean", [0, 0.15])
def test_guides_on_the_feet_make_the_legs_cross(lean):
    def walker(t):
        hip, swing = 320 + 250j, 0.45 * (1 - 2 * t)
        feet = hip + 175j * np.exp(1j * np.array([swing, -swing - lean]))
        body = Line(np.array([hip, 320 + 130j, 220 + 180j]))
        return draw([body, *(Line(np.array([hip, foot, foot + 25])) for foot in feet)]), feet

    (a, first), (b, last) = walker(0), walker(1)
    b = b if lean else a
    feet = Tracks.from_keys(["left", "right"], [1, 2], as_xy(np.array([first, last])))
    _, made, _ = Shot(Reel.of([Pictures([a]), Pictures([b])], between=1), points=feet).frames()
    assert line_distance(made, walker(0.5)[0]) < 1 < line_distance(a, walker(0.5)[0]) / 20


def test_a_guided_foot_leaves_the_ground_in_place():
    poses = key_poses(104)
    guides = Matches(*(np.array([line.places[0] for line in figure(pose)]) for pose in poses))
    motion = match_keys(*(Key(draw(figure(pose))) for pose in poses), guides)
    assert line_distance(motion.frame(0.5, motion.web.arcs), draw(figure(poses.mean(axis=0)))) < 0.2


def test_a_drawn_part_hides_the_line_behind_it():
    def scene(x):
        square = x + 240j + 70 * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
        return draw(
            [Line(np.array([30 + 240j, 610 + 240j])), Line(square, (220, 60, 60))], scale=0.5, width=4
        )

    for made, x in zip(frames([scene(200), scene(400)], 3)[1:], (250, 300, 350)):
        assert np.count_nonzero(np.abs(made - scene(x).astype(int)).max(axis=2) > 110) < 60


def test_the_flat_shape_that_nothing_covers_is_in_front():
    def scene(t):
        picture = np.full((180, 240, 3), (150, 200, 250), np.uint8)
        picture[125:] = (80, 160, 70)
        cv2.circle(picture, (int(60 + 80 * t), 115), 28, (240, 200, 40), -1, cv2.LINE_AA)
        return cv2.rectangle(picture, (100, int(60 + 12 * t)), (130, int(150 + 12 * t)), (120, 40, 150), -1)

    for made, t in zip(frames([scene(0), scene(1)], 3)[1:], (0.25, 0.5, 0.75)):
        assert np.count_nonzero(np.abs(made - scene(t).astype(int)).max(axis=2) > 60) < 80


@pytest.mark.parametrize(("dtype", "top"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
@pytest.mark.parametrize("look", ["photo", "drawing"])
def test_alpha_and_depth_are_kept(dtype, top, look):
    def cel(x):
        alpha = (255 - ball(x, 70)[..., 1:2]) / 225
        colour = np.array([0, 0, 1.0]) * (alpha if dtype is np.float32 else alpha > 0)
        return (np.dstack([colour, alpha]) * top).astype(dtype)

    made = match_keys(Key(cel(80)), Key(cel(100)), look=look).frame(0.5, None)
    assert made.dtype == dtype
    assert error(made[..., 3], cel(90)[..., 3]) < 0.015 * top
    assert made[made[..., 3] > 0.5 * top][:, :2].max() <= 0.01 * top


def test_paths_curve_through_three_keys():
    def thrown(t):
        return np.array([30 + 70 * t, 30 + 90 * (t - 1) ** 2])

    keys = [ball(*thrown(t)) for t in range(3)]
    assert centre(frames(keys)[1]) == pytest.approx(thrown(0.5), abs=1)
    assert centre(frames(keys, paths="straight")[1]) == pytest.approx((thrown(0) + thrown(1)) / 2, abs=1)


def test_an_easing_overrules_the_pace_of_the_keys_around():
    keys = [ball(x, 70) for x in (30, 50, 150)]
    assert centre(frames(keys)[3])[0] < 95
    assert centre(frames(keys, ease="linear")[3])[0] == pytest.approx(100, abs=0.5)
    assert centre(frames(keys, ease="ease-in")[3])[0] == pytest.approx(75, abs=0.5)
    assert [centre(x)[0] for x in frames(keys[1:], 2, chart=[-0.1, 1.2])[1:3]] == pytest.approx(
        [40, 170], abs=0.7
    )


def test_the_method_suits_the_keys(pan):
    assert isinstance(match_keys(Key(pan(0)), Key(pan(4))), PhotoMotion)
    assert isinstance(match_keys(Key(arm(0)), Key(arm(0.2))), DrawingMotion)


@pytest.mark.parametrize("size", [(1, 1), (7, 3), (9, 701)])
@pytest.mark.parametrize("look", ["auto", "drawing"])
def test_any_size_and_blank_keys_work(size, look):
    noise, blank = (
        np.random.default_rng(0).integers(0, 255, (*size, 3), np.uint8),
        np.full((*size, 3), 9, np.uint8),
    )
    for a, b in ((noise, noise[::-1]), (blank, noise), (blank, blank + 20)):
        motion = match_keys(Key(a), Key(b), look=look)
        assert motion.frame(0.5, motion.web.arcs).shape == a.shape
    assert (motion.frame(0.5, None) == 19).all()
